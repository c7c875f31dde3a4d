//! `csrkit pki renew`.

use crate::error::Error;
use csrkit::{AwsLc, PkiRenewOptions, RequiredAccess, Timestamp};
use csrkit_cluster::Cluster;
use csrkit_cluster::NoCertificate;
use getrandom::SysRng;

use super::folder::{Config, Folder, Given};
use super::write::report;
use super::write::{check_links, replace};
use crate::args::RenewArgs;
use crate::commands::printer::yaml_document;
use crate::error::CommandResult;
use crate::output::Output;
use crate::view::Screen;

pub(super) fn run(args: &RenewArgs, now: Timestamp, output: &mut Output) -> CommandResult {
    let config = Config::read(args.config.as_deref())?;
    let given = Given { path: &args.issue.folder, config: config.as_ref() };
    let _lock = Folder::lock(given)?;
    let mut folder = Folder::read(given)?;
    let mut options = PkiRenewOptions::default();
    options.names = args.names.clone();
    options.duration = args.issue.duration;
    options.key_type = args.key.key_type;
    options.dns_names = args.dns.clone();
    options.ip_addresses = args.ip.clone();
    options.server = args.server.clone();
    options.config = config.as_ref().map(|config| config.settings.clone());
    options.drop_masters = args.drop_masters;
    options.kubernetes_version = args.kubernetes_version;
    options.cas = args.ca_dir.as_deref().map(|cas| Folder::read(Given::alone(cas))).transpose()?.map(|cas| cas.files);
    args.issue.ca_keys.read()?.give_to(options.cas.as_mut().unwrap_or(&mut folder.files))?;
    let mut plan = folder.files.renew(&options, now, &mut SysRng, &AwsLc)?;
    check_links(&folder, &plan.files)?;
    if !args.assume_binding && !plan.access.is_empty() {
        confirm(args, &folder, &plan.access, output)?;
    }

    let mut instructions = std::mem::take(&mut plan.instructions);
    instructions.iter_mut().for_each(|instruction| folder.spell_paths(instruction));
    let restart = plan.restart.join(", ");
    if args.dry_run {
        report(&folder, "would write", plan, output);
        output.note(&if restart.is_empty() {
            String::new()
        } else {
            format!("\nThese would need a restart: {restart}.\n")
        });
        return Ok(());
    }
    let backup = replace(&folder, &plan, now)?;
    let has_admin = plan.files.iter().any(|file| file.path == "admin.conf");
    report(&folder, "wrote", plan, output);
    output.note(&Screen::stderr().backup(backup.as_deref()));
    if !restart.is_empty() {
        output.note(&format!("Now restart: {restart}.\n"));
    }
    if has_admin {
        output.note("Copies of admin.conf, such as ~/.kube/config, still have the old certificate.\n");
    }
    if args.server.is_some() {
        output.note(
            "A new address must also go into the manifests, kubeadm-config, cluster-info and kube-proxy's ConfigMap.\n",
        );
    }
    output.note(&Screen::stderr().instructions("Then", &instructions));
    Ok(())
}

/// Prints the bindings that are missing, or that cannot be confirmed.
fn confirm(args: &RenewArgs, folder: &Folder, needed: &[RequiredAccess], output: &mut Output) -> CommandResult {
    let ask = || -> Result<Vec<&RequiredAccess>, Error> {
        let cluster = Cluster::connect(&args.cluster.connection())?;
        if cluster.server(None).is_ok_and(|server| !folder.files.may_be_served_by(&server)) {
            return Err("the kubeconfig trusts another CA than this folder's, so it is for another cluster".into());
        }
        needed
            .iter()
            .filter_map(|access| cluster.allows(access).map(|yes| (!yes).then_some(access)).transpose())
            .collect()
    };
    let (lacking, why) = match ask() {
        Ok(lacking) if lacking.is_empty() => return Ok(()),
        Ok(lacking) => {
            let files: Vec<&str> = lacking.iter().map(|access| access.path.as_str()).collect();
            let why = format!(
                "the cluster would lock out {}. Apply the binding above, and run this again",
                files.join(" and ")
            );
            (lacking, why)
        }
        Err(error) => (
            needed.iter().collect(),
            format!(
                "the cluster cannot confirm the binding above ({error}). Name it with --kubeconfig, or apply the binding and add --assume-binding"
            ),
        ),
    };
    let mut bindings: Vec<String> = lacking.iter().map(|access| yaml_document(&access.binding)).collect();
    bindings.dedup();
    output.result(&bindings.concat());
    Err(NoCertificate(format!("nothing was changed: {why}")))
}
