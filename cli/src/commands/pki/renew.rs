//! `csrkit pki renew`.

use csrkit::{AwsLc, PkiRenewOptions, RequiredAccess, Timestamp};
use csrkit_cluster::{Cluster, NoCertificate};
use getrandom::SysRng;

use super::folder::{Config, Folder};
use super::write::{check_links, replace, report};
use crate::args::RenewArgs;
use crate::commands::printer::yaml_document;
use crate::error::{CommandResult, Error};
use crate::output::Output;
use crate::view::Screen;

pub(super) fn run(args: &RenewArgs, now: Timestamp, output: &mut Output) -> CommandResult {
    let mut folder = Folder::read_locked(&args.issue.folder, Config::read(args.config.as_deref())?)?;
    let mut options = PkiRenewOptions::default();
    options.names = args.names.clone();
    options.duration = args.issue.duration;
    options.key_type = args.key.key_type;
    options.dns_names = args.dns.clone();
    options.ip_addresses = args.ip.clone();
    options.server = args.server.clone();
    options.config = folder.settings();
    options.drop_masters = args.drop_masters;
    options.kubernetes_version = args.kubernetes_version;
    options.cas = Folder::read_cas(args.ca_dir.as_deref())?;
    args.issue.ca_keys.read()?.give_to(options.cas.as_mut().unwrap_or(&mut folder.files))?;
    let mut plan = folder.files.renew(&options, now, &mut SysRng, &AwsLc)?;
    check_links(&folder, &plan)?;
    if !args.assume_binding && !plan.access.is_empty() {
        confirm_access(args, &folder, &plan.access, output)?;
    }

    let restart = plan.restart.join(", ");
    if args.dry_run {
        report(&folder, "would write", &mut plan, output);
        if !restart.is_empty() {
            output.note(&format!("\nThese would need a restart: {restart}.\n"));
        }
        return Ok(());
    }
    let backup = replace(&folder, &plan, now)?;
    report(&folder, "wrote", &mut plan, output);
    output.note(&Screen::stderr().backup(backup.as_deref()));
    if !restart.is_empty() {
        output.note(&format!("Now restart: {restart}.\n"));
    }
    plan.reminders.iter().for_each(|reminder| output.note(&format!("{reminder}\n")));
    output.note(&Screen::stderr().instructions("Then", &plan.instructions));
    Ok(())
}

/// Asks the cluster about each access. It fails, and prints the bindings, if any is missing or cannot be confirmed.
fn confirm_access(args: &RenewArgs, folder: &Folder, needed: &[RequiredAccess], output: &mut Output) -> CommandResult {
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
            let files = Vec::from_iter(lacking.iter().map(|access| access.path.as_str())).join(" and ");
            let why = format!("the cluster would lock out {files}. Apply the binding above, and run this again");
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
