//! `csrkit kubeconfig`.

use std::path::Path;

use csrkit::enroll::RequestOptions;
use csrkit::{
    Authority, AwsLc, Credential, Kubeconfig, KubeconfigUpdate, Server, Signer, Template, Timestamp, printable,
};
use csrkit_cluster::{Cluster, Order};
use csrkit_store::files::{self, Readers, Staged};
use getrandom::SysRng;

use super::request::{create_request, submit};
use crate::args::KubeconfigArgs;
use crate::error::{CommandResult, Error};
use crate::inputs::parse_file;
use crate::output::Output;
use crate::view::{Screen, shell_word};

pub(crate) fn run(args: &KubeconfigArgs, now: Timestamp, output: &mut Output) -> CommandResult {
    let mut template = Template::new(&args.cn);
    template.organizations = args.org.clone();
    let key = args.key.generate()?;
    let screen = Screen::stderr();
    let options = RequestOptions { check: Kubeconfig::request_options(args.duration), ..RequestOptions::default() };
    let request = create_request(&template, &key, &options, output)?;

    // Everything that can fail is checked first, since a certificate cannot be revoked once it is issued.
    let ca_path = args.certificate_authority.as_ref().or(args.ca.ca_cert.as_ref());
    let ca_file =
        ca_path.map(|path| parse_file(path, |file| Authority::new(file).map(|_| file.to_vec()))).transpose()?;
    let named_server = args.server.as_deref().map(Server::new).transpose()?;
    files::check_apart(&args.out, args.ca.files().chain(&args.certificate_authority))?;
    if !args.force && args.out.symlink_metadata().is_ok() {
        let advice = "--force renews or adds this user in it, and keeps the rest. To start again, delete it first";
        return Err(format!("{}: it exists already; {advice}", args.out.display()).into());
    }
    drop(Staged::empty(&args.out, Readers::Owner, args.force)?);
    read_existing(args)?;

    let (server, credential) = match (args.ca.load()?, named_server) {
        (Some((mut ca, ca_key)), Some(mut server)) => {
            if let Some(longest) = args.max_duration {
                ca = ca.max_duration(longest);
            }
            let signer = Signer::new(ca);
            let bare = csrkit::read(request.pem.as_bytes())?.single()?;
            let unsigned = signer.decide(&bare, &options.check, now, &mut SysRng, &AwsLc)?.into_unsigned()?;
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
            let order = Order { request: &request, template: &template, options: &options.check, key: &key };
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
    let update_note = write(args, &Kubeconfig::new(&server, &credential)?)?;

    output.note(&screen.credential(&format!("wrote {}", args.out.display()), &credential.inspect()));
    output.note(&update_note);
    output.note("\nThe certificate says who this is, and cannot be revoked. Rights come from RBAC");
    // No binding can have these characters in its name. No namespace can be called NAMESPACE.
    output.note(&if args.cn.contains(['/', '%']) || printable(&args.cn) != args.cn {
        ".\n".into()
    } else {
        format!(
            ", such as:\n  kubectl create rolebinding {} --namespace NAMESPACE --clusterrole view --user {}\n",
            shell_word(&format!("view-{}", args.cn)),
            shell_word(&args.cn)
        )
    });
    Ok(())
}

/// The kubeconfig that `--force` updates, if there is one.
fn read_existing(args: &KubeconfigArgs) -> Result<Option<Kubeconfig>, Error> {
    if !args.force {
        return Ok(None);
    }
    let Some(file) = files::read_if_there(&args.out)? else { return Ok(None) };
    let path = args.out.display();
    let refuse = |error| {
        format!("{path} is left as it is, since it cannot be updated safely: {error}. Fix it, or name another file")
    };
    Ok(Some(Kubeconfig::read_for_update(&file).map_err(refuse)?))
}

/// Writes the kubeconfig, and returns what to say about the contexts of a file that was already there.
fn write(args: &KubeconfigArgs, new: &Kubeconfig) -> Result<String, Error> {
    let path = &args.out;
    // It is read again, since it may have changed during the wait for an approval.
    let _lock = if args.force { files::lock_folder_of(path)? } else { None };
    let Some(mut existing) = read_existing(args)? else {
        files::write(path, new.to_yaml().as_bytes(), Readers::Owner, args.force)?;
        return Ok(String::new());
    };
    // In the middle of a rotation, --ca-cert alone does not show which CAs the server still uses.
    let has_all_cas = args.submission.submit || args.certificate_authority.is_some();
    let read_file = |name: &str| files::read(&path.with_file_name("").join(name)).ok();
    let update = existing.update_credential(new, has_all_cas, &read_file)?;
    files::write(path, existing.to_yaml().as_bytes(), Readers::Owner, true)?;
    Ok(describe_contexts(path, &update, existing.current_context()) + &describe_lost_groups(path, &update))
}

fn describe_contexts(path: &Path, update: &KubeconfigUpdate, current: Option<&str>) -> String {
    let contexts = &update.contexts;
    let mut note = format!("\nThe certificate is in {}. The rest of the file is kept.\n", named("context", contexts));
    if contexts.iter().any(|context| Some(context.as_str()) == current) {
        return note;
    }
    note += &Screen::stderr().warning("the file's current context does not use the new certificate");
    if let Some(user) = &update.other_current_user {
        let user = printable(user);
        note += &format!("It uses the user {user}, whose key or token remains in the file for anyone who gets it.\n");
    }
    if let Some(command) = contexts.first().and_then(|context| config_command("use-context", path, context)) {
        note += &format!("To switch to the new certificate:\n{command}");
    }
    note
}

fn describe_lost_groups(path: &Path, update: &KubeconfigUpdate) -> String {
    if update.lost_groups.is_empty() {
        return String::new();
    }
    let groups = named("group", &update.lost_groups);
    let mut note = Screen::stderr().warning(&format!("the new certificate lacks {groups}, which the old one has"));
    note += &format!(
        "The old certificate and key remain in the file as {}, for kubectl --user.\n\
         If this is a mistake, run the command again with every --org. Otherwise, delete them.\n",
        named("user", &update.kept_users)
    );
    note.extend(update.kept_users.iter().filter_map(|user| config_command("delete-user", path, user)));
    note
}

/// Returns a phrase such as "the groups dev, sre".
fn named(noun: &str, names: &[String]) -> String {
    format!("the {noun}{} {}", if names.len() == 1 { "" } else { "s" }, printable(&names.join(", ")))
}

/// Returns `None` if the path or the name is not safe to paste.
fn config_command(verb: &str, path: &Path, name: &str) -> Option<String> {
    let path = path.to_string_lossy();
    (printable(name) == name && printable(&path) == path)
        .then(|| format!("  kubectl config {verb} --kubeconfig {} -- {}\n", shell_word(&path), shell_word(name)))
}
