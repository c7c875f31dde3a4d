//! `csrkit kubeconfig`.

use csrkit::{Authority, AwsLc, Credential, Kubeconfig, Server, Signer, Template, Timestamp};
use csrkit_cluster::Cluster;
use csrkit_cluster::Order;
use csrkit_store::files::{self, Readers, Staged};
use getrandom::SysRng;

use super::request::{make, submit};
use crate::args::KubeconfigArgs;
use crate::error::CommandResult;
use crate::inputs::parse_file;
use crate::output::Output;
use crate::view::{Screen, shell_word};

pub(crate) fn run(args: &KubeconfigArgs, now: Timestamp, output: &mut Output) -> CommandResult {
    let mut template = Template::new(&args.cn);
    template.organizations = args.org.clone();
    let key = args.key.generate()?;
    let screen = Screen::stderr();
    let options = Kubeconfig::request_options(args.duration);
    let request = make(&template, &key, &options, None, output)?;

    // All that can be wrong is found before there is a certificate that nobody could revoke.
    let ca_path = args.certificate_authority.as_ref().or(args.ca.ca_cert.as_ref());
    let ca_file =
        ca_path.map(|path| parse_file(path, |file| Authority::new(file).map(|_| file.to_vec()))).transpose()?;
    let named_server = args.server.as_deref().map(Server::new).transpose()?;
    files::check_apart(&args.out, args.ca.files().chain(&args.certificate_authority))?;
    drop(Staged::empty(&args.out, Readers::Owner, args.force)?);

    let (server, credential) = match (args.ca.load()?, named_server) {
        (Some((ca, ca_key)), Some(mut server)) => {
            let signer = Signer::new(args.max_duration.into_iter().fold(ca, Authority::max_duration));
            let bare = csrkit::read(request.pem.as_bytes())?.single()?;
            let unsigned = signer.decide(&bare, &options, now, &mut SysRng, &AwsLc)?.into_unsigned()?;
            let certificate = ca_key.sign(unsigned, &mut SysRng, &AwsLc)?.certificate;
            output.note(&screen.findings_alone(&certificate.findings));
            server.certificate_authority = ca_file;
            (server, Credential::read(certificate.chain_pem.as_bytes(), key.to_pem().as_bytes(), &AwsLc)?)
        }
        (_, named_server) => {
            output.note(&screen.findings_alone(&request.report.findings));
            let cluster = Cluster::connect(&args.submission.cluster.connection())?;
            let mut server = cluster.server(ca_file)?;
            if let Some(mut other) = named_server {
                other.certificate_authority = server.certificate_authority;
                server = other;
            }
            let order = Order { request: &request, template: &template, options: &options, key: &key };
            let issued = submit(&cluster, order, args.approve, args.submission.wait, output).inspect_err(|_| {
                if cluster.is_waiting(&request.name) {
                    let fate = if cluster.withdraw(&request.name) { "is withdrawn" } else { "is of no more use" };
                    output.note(&format!(
                        "The key is not kept, so the request {fate}. Run this again, perhaps with a longer --wait.\n"
                    ));
                }
            });
            (server, issued?)
        }
    };
    files::write(&args.out, Kubeconfig::new(&server, &credential)?.to_yaml().as_bytes(), Readers::Owner, args.force)?;

    output.note(&screen.credential(&format!("wrote {}", args.out.display()), &credential.inspect()));
    output.note(&format!(
        "\nThe certificate says who this is, and cannot be revoked. Rights come from RBAC, such as:\n  kubectl create rolebinding NAME --namespace NAMESPACE --clusterrole view --user {}\n",
        shell_word(&args.cn)
    ));
    Ok(())
}
