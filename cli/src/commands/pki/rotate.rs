//! `csrkit pki rotate` and `csrkit ca rotate`.

use std::path::Path;

use csrkit::{AwsLc, Finding, Instruction, PkiPlan, Rotation, RotationStep, Timestamp};
use csrkit_store::{KeyLocation, files};
use getrandom::SysRng;
use serde_json::json;

use super::folder::{Config, Folder, Given, renew_kubelet};
use super::write::{check_links, replace};
use crate::args::{CaRotateArgs, PkiRotateArgs, StepArgs, TextOrJson};
use crate::error::CommandResult;
use crate::output::{Output, Status, json_line};
use crate::view::{FINGERPRINT_CHARS, Screen, shell_word};

const KUBELET_PKI: &str = "/var/lib/kubelet/pki";

/// How to spell this command again, for the next step or for another node.
struct Invocation {
    /// Up to the step.
    here: String,
    /// What must stay the same from step to step.
    flags: String,
    /// Those of the flags that another control plane needs too.
    shared_flags: String,
}

pub(super) fn rotate_pki(args: &PkiRotateArgs, now: Timestamp, output: &mut Output) -> CommandResult {
    let config = Config::read(args.config.as_deref())?;
    let given = Given { path: &args.issue.folder, config: config.as_ref() };
    let _lock = Folder::lock(given)?;
    let mut folder = Folder::read(given)?;
    folder.read_strays();
    folder.read_uptimes();
    let mut options = args.step.options();
    options.ca = args.ca.clone();
    options.duration = args.issue.duration;
    options.cas =
        args.step.ca_dir.as_deref().map(|cas| Folder::read(Given::alone(cas))).transpose()?.map(|cas| cas.files);
    let keys = args.issue.ca_keys.read()?;
    options.cas.iter_mut().chain([&mut folder.files]).try_for_each(|files| keys.give_to(files))?;
    let plan = folder.files.rotate(&options, now, &mut SysRng, &AwsLc)?;
    let shared_flags = flag("--config", args.config.as_deref()) + &args.issue.ca_keys.spelled();
    let invocation = Invocation {
        here: format!("csrkit pki rotate {}", word(&args.issue.folder)),
        flags: flag("--ca", args.ca.as_deref().map(Path::new)) + &shared_flags,
        shared_flags,
    };
    conclude(&folder, plan, &args.step, &invocation, now, output)
}

pub(crate) fn rotate_ca(args: &CaRotateArgs, now: Timestamp, output: &mut Output) -> CommandResult {
    let _lock = files::lock_folder(&args.folder)?;
    let mut folder = Folder::of_ca(&args.folder)?;
    let mut options = args.step.options();
    options.cas = args.step.ca_dir.as_deref().map(Folder::of_ca).transpose()?.map(|cas| cas.files);
    let password = args.key_password_file.as_deref().map(files::read_secret).transpose()?;
    let password = password.as_deref().map(String::as_str);
    for files in options.cas.iter_mut().chain([&mut folder.files]) {
        password.iter().for_each(|password| files.set_password(password.as_bytes()));
    }
    if let Some(key) = &args.key {
        folder.files.set_ca_key("ca", KeyLocation::parse(key.as_os_str())?.source(password)?)?;
    }
    let plan = folder.files.rotate_ca(&options, now, &mut SysRng, &AwsLc).map_err(crate::commands::ca::of_own_key)?;
    let invocation = Invocation {
        here: format!("csrkit ca rotate {}", word(&args.folder)),
        flags: flag("--key-password-file", args.key_password_file.as_deref()),
        shared_flags: String::new(),
    };
    conclude(&folder, plan, &args.step, &invocation, now, output)
}

fn conclude(
    folder: &Folder,
    mut plan: PkiPlan,
    args: &StepArgs,
    invocation: &Invocation,
    now: Timestamp,
    output: &mut Output,
) -> CommandResult {
    let is_refused = plan.findings.iter().any(Finding::is_error);
    if is_refused || plan.rotations.iter().any(|rotation| !rotation.is_complete) {
        output.raise(Status::Refused);
    }
    check_links(folder, &plan.files)?;
    let writes = args.step.is_some() && !args.dry_run && !args.check && !is_refused;
    let backup = if writes { replace(folder, &plan, now)? } else { None };
    folder.spell_remedies(&mut plan.findings);
    plan.instructions.iter_mut().for_each(|instruction| spell(instruction, folder, args, invocation, &plan.rotations));
    let next = next_commands(folder, &plan.rotations, args, invocation);
    if args.output == TextOrJson::Json {
        let PkiPlan { rotations, instructions, findings, restart, remove, files, .. } = &plan;
        let mut files = Vec::from_iter(files.iter().map(|file| &file.path));
        files.sort_unstable();
        files.dedup();
        let backup = backup.as_deref().map(Path::to_string_lossy);
        output.result(&json_line(&json!({
            "rotations": rotations, "files": files, "remove": remove, "backup": backup, "findings": findings,
            "restart": restart, "instructions": instructions, "next": next,
        })));
        return Ok(());
    }
    let screen = Screen::stdout();
    if args.check {
        output.result(&screen.readiness(&plan.findings));
        return Ok(());
    }
    if is_refused {
        output.result(&screen.findings_alone(&plan.findings));
        output.refusal(match args.step {
            Some(RotationStep::Switch) => {
                "nothing was changed, since this node is not ready. If the old CA's key has leaked, add --force"
            }
            _ => "nothing was changed, since that CA may still be in use. If its key has leaked, add --force",
        });
        return Ok(());
    }
    if args.step.is_some() {
        output.result(&screen.plan(if args.dry_run { "would write" } else { "wrote" }, &folder.place(), &plan));
        output.result(&screen.backup(backup.as_deref()));
        output.result(&screen.instructions(if args.dry_run { "You would then" } else { "Now" }, &plan.instructions));
        output.result("\n");
    }
    if !args.dry_run {
        output.result(&screen.rotations(&plan.rotations));
        if args.step.is_none() {
            output.result(&screen.findings(&plan.findings));
        }
        output.result(&screen.next(&next));
    }
    Ok(())
}

/// Adds the commands that are csrkit's own, and gives the others this folder's paths.
fn spell(
    instruction: &mut Instruction,
    folder: &Folder,
    args: &StepArgs,
    invocation: &Invocation,
    rotations: &[Rotation],
) {
    folder.spell_paths(instruction);
    let only = if let [one] = rotations { format!(" --ca {}", one.ca) } else { String::new() };
    let there = |step: RotationStep, undo: bool, ca: &str, has_certificates: bool| {
        let flags = match (step, undo) {
            (RotationStep::Start, false) => " --ca-dir CAS",
            (RotationStep::Switch, _) if has_certificates && !folder.has_keys() => " --ca-dir CAS",
            (RotationStep::Switch, _) => "",
            _ if args.force && instruction.code != "check-nodes" => " --force",
            _ => " --assume-renewed",
        };
        format!("csrkit pki rotate /etc/kubernetes {step}{}{ca}{flags}", if undo { " --undo" } else { "" })
    };
    let Some(step) = args.step else { return };
    let commands = match instruction.code {
        "other-control-planes" => vec![there(step, args.undo, &only, true) + &invocation.shared_flags],
        "workers" => vec![there(step, args.undo, "", false)],
        "joining" => vec![there(RotationStep::Start, false, &only, true) + &invocation.shared_flags],
        "check-nodes" => {
            let next = match step {
                _ if args.undo => there(RotationStep::Start, true, &only, false),
                RotationStep::Start => there(RotationStep::Switch, false, &only, false),
                _ => there(RotationStep::Finish, false, &only, false),
            };
            let expected = rotations.iter().filter_map(|rotation| {
                Some(format!("{}={:.FINGERPRINT_CHARS$}", rotation.ca, rotation.new.as_ref()?.fingerprint))
            });
            vec![format!("{next} --check --expect {}", Vec::from_iter(expected).join(","))]
        }
        "kubelets" => {
            let paths = [KUBELET_PKI, "/etc/kubernetes/kubelet.conf", "/etc/kubernetes/pki/ca.crt"].map(String::from);
            vec![
                renew_kubelet("kubelet-client", "NODE", paths.clone()),
                format!("test ! -e {KUBELET_PKI}/kubelet-server-current.pem ||"),
                format!("  {}", renew_kubelet("kubelet-serving", "NODE", paths)),
            ]
        }
        _ => Vec::new(),
    };
    instruction.commands.extend(commands);
}

/// One for all CAs, if they stand alike. A CA that is not under way counts only if none is, and one whose step is
/// complete only if all are.
fn next_commands(folder: &Folder, rotations: &[Rotation], args: &StepArgs, invocation: &Invocation) -> Vec<String> {
    let Invocation { here, flags, .. } = invocation;
    let is_under_way = |rotation: &&Rotation| rotation.step.is_some() && rotation.next.is_some();
    let under_way: Vec<&Rotation> = rotations.iter().filter(is_under_way).collect();
    let is_interrupted = under_way.iter().any(|rotation| !rotation.is_complete);
    let command = |rotation: &Rotation| {
        let step = rotation.next.unwrap_or(RotationStep::Start);
        let undo = if rotation.is_undoing { " --undo" } else { "" };
        let needs_keys = step == RotationStep::Switch && !folder.has_keys();
        format!("{here} {step}{undo}{flags}{}", flag("--ca-dir", args.ca_dir.as_deref().filter(|_| needs_keys)))
    };
    // Without a name, start would also begin with the CAs that were not meant.
    let starts_others = |first: &Rotation| {
        first.next == Some(RotationStep::Start) && !first.is_undoing && under_way.len() < rotations.len()
    };
    match &under_way[..] {
        [] => Vec::from_iter(args.step.is_none().then(|| format!("{here} start{flags}"))),
        [first, rest @ ..] if rest.iter().all(|other| command(other) == command(first)) && !starts_others(first) => {
            vec![command(first)]
        }
        _ => {
            let due = under_way.iter().filter(|rotation| rotation.is_complete != is_interrupted);
            due.map(|rotation| format!("{} --ca {}", command(rotation), rotation.ca)).collect()
        }
    }
}

fn flag(name: &str, value: Option<&Path>) -> String {
    value.map(|value| format!(" {name} {}", word(value))).unwrap_or_default()
}

fn word(path: &Path) -> String {
    shell_word(&path.to_string_lossy())
}
