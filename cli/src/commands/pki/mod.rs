//! `csrkit pki`.

mod folder;
mod processes;
mod renew;
mod rotate;
mod write;

use csrkit::{AwsLc, KubeadmConfig, PkiCheckOptions, PkiFolder, PkiInitOptions, PkiSignOptions, Timestamp};
use csrkit_store::files;
use folder::{Config, Folder};
use getrandom::SysRng;
pub(crate) use rotate::rotate_ca;
use write::{report, write};

use crate::args::{InitArgs, PkiCheckArgs, PkiCommand, PkiSignArgs, TextOrJson};
use crate::error::CommandResult;
use crate::output::{Output, Status, json_line};
use crate::view::Screen;

pub(crate) fn run(command: &PkiCommand, now: Timestamp, output: &mut Output) -> CommandResult {
    match command {
        PkiCommand::Init(args) => init(args, now, output),
        PkiCommand::Sign(args) => sign(args, now, output),
        PkiCommand::Check(args) => check(args, now, output),
        PkiCommand::Renew(args) => renew::run(args, now, output),
        PkiCommand::Rotate(args) => rotate::rotate_pki(args, now, output),
    }
}

fn init(args: &InitArgs, now: Timestamp, output: &mut Output) -> CommandResult {
    let config = Config::read(args.config.as_deref())?;
    let mut options = PkiInitOptions::default();
    options.config = config.as_ref().map(|config| config.settings.clone());
    options.duration = args.issue.duration;
    options.node = args.node.clone();
    options.advertise_address = args.advertise_address.clone();
    options.dns_names = args.dns.clone();
    options.ip_addresses = args.ip.clone();
    options.key_type = args.key.key_type;
    options.kubernetes_version = args.kubernetes_version;

    let plan_for = |files: &PkiFolder| files.init(&options, now, &mut SysRng, &AwsLc);
    let keys = args.issue.ca_keys.read()?;
    let mut empty = PkiFolder::new();
    keys.give_to(&mut empty)?;
    // The plan comes before the folder is created, so that a wrong call leaves nothing behind.
    let fresh = (!args.issue.folder.exists()).then(|| plan_for(&empty)).transpose()?;
    files::create_folder(&args.issue.folder)?;
    let mut folder = Folder::read_locked(&args.issue.folder, config)?;
    keys.give_to(&mut folder.files)?;
    if folder.is_pki_only {
        let given = args.issue.folder.display();
        return Err(format!("{given} holds certificates, but is not called pki, so the kubeconfigs have no place: give their folder, with a --config whose certificatesDir is this one").into());
    }
    let mut plan = match fresh {
        Some(plan) if folder.files.is_empty() => plan,
        _ => plan_for(&folder.files)?,
    };
    write(&folder, &plan)?;
    report(&folder, "wrote", &mut plan, output);
    Ok(())
}

fn sign(args: &PkiSignArgs, now: Timestamp, output: &mut Output) -> CommandResult {
    let folder = Folder::read_locked(&args.issue.folder, Config::read(args.config.as_deref())?)?;
    let mut cas = Folder::read_cas(args.ca_dir.as_deref())?.unwrap_or_else(|| folder.files.clone());
    args.issue.ca_keys.read()?.give_to(&mut cas)?;
    let mut options = PkiSignOptions::default();
    options.duration = args.issue.duration;
    options.replace = args.force;
    let mut plan = folder.files.sign(&cas, &options, now, &mut SysRng, &AwsLc)?;
    write(&folder, &plan)?;
    report(&folder, "wrote", &mut plan, output);
    Ok(())
}

fn check(args: &PkiCheckArgs, now: Timestamp, output: &mut Output) -> CommandResult {
    let mut folder = Folder::read(&args.folder, Config::read(args.config.as_deref())?)?;
    let mut options = PkiCheckOptions::default();
    options.config = folder.settings();
    options.warn = args.warn;
    options.strict = args.strict;
    args.ca_keys.read()?.give_to(&mut folder.files)?;
    folder.key_flags = args.ca_keys.spelled();
    folder.read_surroundings();
    if let Some(path) = options.config.as_ref().and_then(KubeadmConfig::external_path) {
        folder.read_file(path);
    }
    let mut audit = folder.files.check(&options, now, &AwsLc).map_err(|error| error.at(args.folder.display()))?;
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
