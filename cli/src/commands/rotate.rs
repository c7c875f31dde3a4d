//! `csrkit rotate`.

use csrkit::enroll::RequestOptions;
use csrkit::{KUBELET_CLIENT, KUBELET_SERVING, Template};
use csrkit_cluster::{Names, Place, Rotation};

use super::request::create_request;
use crate::args::RotateArgs;
use crate::error::CommandResult;
use crate::log;
use crate::output::Output;

pub(crate) fn run(args: &RotateArgs, output: &mut Output) -> CommandResult {
    let template = args.template.template()?;
    let options = args.spec.options()?;
    let signer = options.signer_name().unwrap_or_default();
    if signer != KUBELET_CLIENT && (args.bootstrap_kubeconfig.is_some() || args.force && args.secret.is_none()) {
        return Err(
            "--bootstrap-kubeconfig and --force are for --signer kubelet-client, and --force for --secret too".into()
        );
    }
    let (names, sample) = match &args.template.node {
        Some(name) if signer == KUBELET_SERVING && template == Template::node(name)? => (
            Names::OfNode { name: name.clone(), allow_dns_only: args.allow_dns_only },
            Template::node_serving(name, [("InternalIP", "192.0.2.1")], false)?,
        ),
        _ if args.allow_dns_only => {
            return Err("--allow-dns-only is for --signer kubelet-serving with --node, and no names of its own".into());
        }
        _ => (Names::Fixed(template.clone()), template),
    };
    // A sample request reports a wrong flag now, rather than when the stored certificate is due.
    let asks_requester = args.spec.lacks_requester();
    let mut findings = Vec::new();
    if !asks_requester {
        let options = RequestOptions { check: options.clone(), ..RequestOptions::default() };
        findings = create_request(&sample, &args.key.generate()?, &options, output)?.report.findings;
    }

    let _log = log::start();
    for finding in findings {
        tracing::warn!(target: "csrkit_cluster", code = finding.code, "{}", finding.message);
    }
    Rotation {
        connection: args.cluster.connection(),
        bootstrap_kubeconfig: args.bootstrap_kubeconfig.clone(),
        force: args.force,
        names,
        options,
        asks_requester,
        key_type: args.key.key_type.unwrap_or_default(),
        place: match args.secret.clone() {
            Some((namespace, name)) => Place::Secret { namespace, name },
            None => Place::Folder { path: args.cert_dir.clone().unwrap_or_default(), key_group: args.key_group },
        },
        certificate_authority: args.certificate_authority.clone(),
        issued_by: args.issued_by.clone(),
        exec: args.exec.clone(),
        metrics_address: args.metrics_address,
        once: args.once,
        timeout: args.wait,
        spelling: crate::spelling::flag,
    }
    .run()
}
