//! `csrkit request`, and the steps that the other commands of a requester share with it.

use std::time::Duration;

use csrkit::enroll::RequestOptions;
use csrkit::{AwsLc, Credential, NewRequest, SigningKey, Template, printable};
use csrkit_cluster::{Cluster, Order, Waiting};
use getrandom::SysRng;

use super::pkcs12::Pkcs12Writer;
use crate::args::{RequestArgs, RequestFormat};
use crate::error::{CommandResult, Error};
use crate::output::Output;
use crate::view::{Screen, shell_word};

pub(crate) fn run(args: &RequestArgs, output: &mut Output) -> CommandResult {
    let template = args.template.template()?;
    let mut options = RequestOptions { check: args.spec.options()?, name: args.name.clone(), public_key: None };
    options.check.strict = args.strict;
    let cluster =
        args.submission.submit.then(|| Cluster::connect(&args.submission.cluster.connection())).transpose()?;
    if cluster.is_some() && args.output == Some(RequestFormat::Manifest) {
        return Err("with --submit there is a certificate to print, not a manifest: choose -o pem or -o secret".into());
    }
    if args.namespace.is_some() && args.output != Some(RequestFormat::Secret) {
        return Err("--namespace is for -o secret".into());
    }
    let pkcs12 = Pkcs12Writer::new(&args.pkcs12, args.output == Some(RequestFormat::Pkcs12), output)?;
    if let Some(cluster) = &cluster
        && args.spec.lacks_requester()
    {
        options.check = options.check.requester(&cluster.username()?);
    }
    let key = args.key.read_or_generate()?;
    if options.check.signer.is_none() {
        return print_plain(args, &template, &key, output);
    }
    let request = create_request(&template, &key, &options, output)?;
    output.note(&Screen::stderr().findings_alone(&request.report.findings));
    if args.output == Some(RequestFormat::Secret) {
        Credential::check_secret_name(&request.name, args.namespace.as_deref())?;
    }
    let key_file = args.key.stage(&key, args.spec.policy.iter().chain(&args.pkcs12.password_file))?;
    let Some(cluster) = cluster else {
        let result = if args.output == Some(RequestFormat::Pem) { request.pem } else { request.manifest.to_yaml() };
        return args.key.print_and_save(result.as_bytes(), key_file, output);
    };
    if let Some(key_file) = key_file {
        if let Some(name) = &args.name
            && cluster.has_request(name)?
        {
            return Err(format!(
                "a request called {} exists, for another key: delete it, or choose another --name",
                request.name
            )
            .into());
        }
        key_file.commit(args.key.force)?;
    }

    let order = Order { request: &request, template: &template, options: &options.check, key: &key };
    let credential = submit(&cluster, order, false, args.submission.wait, output).inspect_err(|_| {
        if let Some(path) = &args.key.key_out && cluster.is_waiting(&request.name) {
            let path = shell_word(&path.to_string_lossy());
            output.note(&format!("The key is saved. To go on with this request, run the command with --key {path} in place of --key-out.\n"));
        }
    })?;
    match (pkcs12, args.output) {
        (Some(pkcs12), _) => output.bytes(&pkcs12.encode(&credential, Some(&request.name), None)?),
        (_, Some(RequestFormat::Secret)) => {
            output.result(&credential.to_secret(&request.name, args.namespace.as_deref())?)
        }
        _ => output.result(&credential.chain_pem()),
    }
    output.note(&Screen::stderr().credential(&format!("issued {}", request.name), &credential.inspect()));
    Ok(())
}

/// Prints a request for a CA outside Kubernetes. No signer's rules apply to it.
fn print_plain(args: &RequestArgs, template: &Template, key: &SigningKey, output: &mut Output) -> CommandResult {
    if args.output != Some(RequestFormat::Pem) {
        return Err("a manifest needs --signer: name one, or ask for a plain request with -o pem".into());
    }
    let pem = template.prepare_request(key.public_key())?.sign(key, &mut SysRng)?;
    args.key.print_and_save(pem.as_bytes(), args.key.stage(key, [])?, output)
}

/// Makes a request. If the check refuses it, this prints the findings.
pub(super) fn create_request(
    template: &Template,
    key: &SigningKey,
    options: &RequestOptions,
    output: &mut Output,
) -> Result<NewRequest, Error> {
    options.create_request(template, key, &mut SysRng, &AwsLc).map_err(|error| match error {
        csrkit::Error::Input(error) => error.into(),
        csrkit::Error::Refused(refused) => {
            output.note(&Screen::stderr().findings_alone(&refused.report().findings));
            let why = if refused.report().has_errors() {
                "such a request would get no certificate"
            } else {
                &refused.report().message
            };
            Error::NoCertificate(format!("{why}, so nothing was written"))
        }
    })
}

pub(super) fn submit(
    cluster: &Cluster,
    order: Order<'_>,
    approve: bool,
    timeout: Duration,
    output: &mut Output,
) -> Result<Credential, Error> {
    let name = &order.request.name;
    let signer = order.request.report.signer_name.as_deref().unwrap_or_default();
    cluster.submit(order, approve, timeout, |waiting| {
        output.note(&match waiting {
            Waiting { reason: Some(reason), .. } => format!("It waits because {}.\n", printable(reason)),
            // An escaped name would be another request's, so no command is suggested.
            Waiting { is_approved: false, .. } if printable(name) != *name => {
                format!("Waiting for approval, by someone who has the verb approve on the signer {signer}.\n")
            }
            Waiting { is_approved: false, .. } => format!(
                "Waiting for approval, by someone who has the verb approve on the signer {signer}:\n  kubectl certificate approve {}{}\n",
                if name.starts_with('-') { "-- " } else { "" },
                shell_word(name)
            ),
            Waiting { is_approved: true, .. } => format!("{} is approved. Waiting for the signer {signer}.\n", printable(name)),
        });
    })
}
