//! `csrkit pki`.

mod folder;
mod renew;
mod write;

use std::path::Path;

use crate::error::Error;
use csrkit::{AwsLc, KubeadmConfig, PkiCheckOptions, PkiFolder, PkiInitOptions, PkiSignOptions, Timestamp};
use csrkit_store::files;
use folder::Folder;
use getrandom::SysRng;
use write::{report, write};

use crate::args::{InitArgs, PkiCheckArgs, PkiCommand, PkiSignArgs, TextOrJson};
use crate::error::CommandResult;
use crate::inputs::{parse_file, read_password};
use crate::output::{Output, Status, json_line};
use crate::view::Screen;

pub(crate) fn run(command: &PkiCommand, now: Timestamp, output: &mut Output) -> CommandResult {
    match command {
        PkiCommand::Init(args) => init(args, now, output),
        PkiCommand::Sign(args) => sign(args, now, output),
        PkiCommand::Check(args) => check(args, now, output),
        PkiCommand::Renew(args) => renew::run(args, now, output),
    }
}

fn init(args: &InitArgs, now: Timestamp, output: &mut Output) -> CommandResult {
    let mut options = PkiInitOptions::default();
    options.config = read_config(args.config.as_deref())?;
    options.duration = args.issue.duration;
    options.node = args.node.clone();
    options.advertise_address = args.advertise_address.clone();
    options.dns_names = args.dns.clone();
    options.ip_addresses = args.ip.clone();
    options.key_type = args.key.key_type;
    options.kubernetes_version = args.kubernetes_version;

    let plan_for = |files: &PkiFolder| files.init(&options, now, &mut SysRng, &AwsLc);
    let password_file = args.issue.ca_key_password_file.as_deref();
    // A wrong call makes no folder.
    let mut fresh = None;
    if !args.issue.folder.exists() {
        let mut empty = PkiFolder::new();
        if let Some(path) = password_file {
            empty.set_password(read_password(path)?.as_bytes());
        }
        fresh = Some(plan_for(&empty)?);
    }
    files::create_folder(&args.issue.folder)?;
    let _lock = Folder::lock(&args.issue.folder)?;
    let folder = Folder::read(&args.issue.folder, password_file)?;
    if !folder.has_known_root() {
        let given = args.issue.folder.display();
        return Err(format!("{given} holds certificates, but is not called pki, so the kubeconfigs have no place: move them into {given}/pki").into());
    }
    let plan = match fresh {
        Some(plan) if folder.is_empty() => plan,
        _ => plan_for(&folder.files)?,
    };
    write(&folder, &plan.files)?;
    report(&folder, "wrote", plan, output);
    Ok(())
}

fn sign(args: &PkiSignArgs, now: Timestamp, output: &mut Output) -> CommandResult {
    let _lock = Folder::lock(&args.issue.folder)?;
    let folder = Folder::read(&args.issue.folder, None)?;
    let cas = Folder::read(&args.ca_dir, args.issue.ca_key_password_file.as_deref())?;
    let mut options = PkiSignOptions::default();
    options.duration = args.issue.duration;
    options.replace = args.force;
    let plan = folder.files.sign(&cas.files, &options, now, &mut SysRng, &AwsLc)?;
    write(&folder, &plan.files)?;
    report(&folder, "wrote", plan, output);
    Ok(())
}

fn check(args: &PkiCheckArgs, now: Timestamp, output: &mut Output) -> CommandResult {
    let mut options = PkiCheckOptions::default();
    options.config = read_config(args.config.as_deref())?;
    options.warn = args.warn;
    options.strict = args.strict;
    let mut folder = Folder::read(&args.folder, None)?;
    folder.read_strays();
    let audit = folder.files.check(&options, now, &AwsLc);
    let mut audit = audit.map_err(|error| error.at(args.folder.display()))?;
    folder.spell_remedies(&mut audit.findings);
    output.result(&match args.output {
        TextOrJson::Text => Screen::stdout().audit(&audit),
        TextOrJson::Json => json_line(&audit),
    });
    if !audit.ok {
        output.raise(Status::Refused);
    }
    Ok(())
}

fn read_config(path: Option<&Path>) -> Result<Option<KubeadmConfig>, Error> {
    path.map(|path| parse_file(path, KubeadmConfig::read)).transpose()
}
