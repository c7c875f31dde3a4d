//! `csrkit pki rotate` and `csrkit ca rotate`.

use std::path::Path;

use csrkit::pki_layout::{KUBELET_CERT_DIR, KUBELET_SERVING_FILE, ROOT};
use csrkit::{AwsLc, Finding, Instruction, InstructionKind, PkiPlan, Rotation, RotationStep, StepCall, Timestamp};
use csrkit_store::{KeyLocation, files};
use getrandom::SysRng;
use serde_json::json;

use super::folder::{Config, Folder, path_word, renew_kubelet};
use super::write::{check_links, replace};
use crate::args::{CaRotateArgs, PkiRotateArgs, StepArgs, TextOrJson};
use crate::error::CommandResult;
use crate::output::{Output, Status, json_line};
use crate::spelling::{self, argument};
use crate::view::{FINGERPRINT_CHARS, Screen};

/// How to spell this command again, for the next step or for another node.
struct Invocation {
    /// The command line up to the step's name.
    here: String,
    /// The flags that must stay the same from step to step.
    flags: String,
    /// The part of `flags` that another control plane needs too.
    shared_flags: String,
}

pub(super) fn rotate_pki(args: &PkiRotateArgs, now: Timestamp, output: &mut Output) -> CommandResult {
    let mut folder = Folder::read_locked(&args.issue.folder, Config::read(args.config.as_deref())?)?;
    folder.read_surroundings();
    let mut options = args.step.options();
    options.ca = args.ca.clone();
    options.duration = args.issue.duration;
    options.cas = Folder::read_cas(args.step.ca_dir.as_deref())?;
    let keys = args.issue.ca_keys.read()?;
    options.cas.iter_mut().chain([&mut folder.files]).try_for_each(|files| keys.give_to(files))?;
    let plan = folder.files.rotate(&options, now, &mut SysRng, &AwsLc)?;
    let shared_flags = argument("--config", args.config.as_deref()) + &args.issue.ca_keys.spelled();
    let invocation = Invocation {
        here: format!("csrkit pki rotate {}", path_word(&args.issue.folder)),
        flags: argument("--ca", args.ca.as_deref()) + &shared_flags,
        shared_flags,
    };
    apply_and_print(&folder, plan, &args.step, &invocation, now, output)
}

pub(crate) fn rotate_ca(args: &CaRotateArgs, now: Timestamp, output: &mut Output) -> CommandResult {
    let _lock = files::lock_folder(&args.folder)?;
    let mut folder = Folder::of_ca(&args.folder)?;
    let mut options = args.step.options();
    options.cas = args.step.ca_dir.as_deref().map(Folder::of_ca).transpose()?.map(|cas| cas.files);
    let password = args.key_password_file.as_deref().map(files::read_secret).transpose()?;
    let password = password.as_deref().map(String::as_str);
    if let Some(password) = password {
        options.cas.iter_mut().chain([&mut folder.files]).for_each(|files| files.set_password(password.as_bytes()));
    }
    if let Some(key) = &args.key {
        folder.files.set_ca_key("ca", KeyLocation::parse(key.as_os_str())?.source(password)?)?;
    }
    let plan = folder.files.rotate_ca(&options, now, &mut SysRng, &AwsLc).map_err(crate::commands::ca::of_own_key)?;
    let invocation = Invocation {
        here: format!("csrkit ca rotate {}", path_word(&args.folder)),
        flags: argument("--key-password-file", args.key_password_file.as_deref()),
        shared_flags: String::new(),
    };
    apply_and_print(&folder, plan, &args.step, &invocation, now, output)
}

fn apply_and_print(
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
    check_links(folder, &plan)?;
    let writes = args.step.is_some() && !args.dry_run && !args.check && !is_refused;
    let backup = if writes { replace(folder, &plan, now)? } else { None };
    folder.spell_remedies(&mut plan.findings);
    for instruction in &mut plan.instructions {
        if let Some(flag) = instruction.option.and_then(spelling::flag) {
            instruction.text += &format!(" The flag for that is {flag}.");
        }
        instruction.commands.extend(csrkit_commands(instruction, invocation, &plan.rotations));
    }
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

/// The `csrkit` commands of an instruction. They are for other nodes, so they have the default paths.
fn csrkit_commands(instruction: &Instruction, invocation: &Invocation, rotations: &[Rotation]) -> Vec<String> {
    if instruction.kind() == InstructionKind::Kubelets {
        let file = |name: &str| if name.starts_with('/') { name.into() } else { format!("{ROOT}/{name}") };
        return vec![
            renew_kubelet("kubelet-client", "NODE", KUBELET_CERT_DIR, file),
            format!("test ! -e {KUBELET_CERT_DIR}/{KUBELET_SERVING_FILE} ||"),
            format!("  {}", renew_kubelet("kubelet-serving", "NODE", KUBELET_CERT_DIR, file)),
        ];
    }
    let Some(call) = instruction.call else { return Vec::new() };
    let mut command = format!("csrkit pki rotate {ROOT} {}{}", step_words(call), argument("--ca", call.ca));
    command.extend(call.needs_cas.then_some(" --ca-dir CAS"));
    command.extend(call.force.then_some(" --force"));
    command.extend(call.assume_renewed.then_some(" --assume-renewed"));
    match instruction.kind() {
        InstructionKind::CheckNodes => {
            let expected = rotations.iter().filter_map(|rotation| {
                Some(format!("{}={:.FINGERPRINT_CHARS$}", rotation.ca, rotation.new.as_ref()?.fingerprint))
            });
            command += &format!(" --check --expect {}", Vec::from_iter(expected).join(","));
        }
        InstructionKind::Workers => {}
        _ => command += &invocation.shared_flags,
    }
    vec![command]
}

fn next_commands(folder: &Folder, rotations: &[Rotation], args: &StepArgs, invocation: &Invocation) -> Vec<String> {
    let Invocation { here, flags, .. } = invocation;
    let calls = folder.files.next_steps(rotations);
    if calls.is_empty() && args.step.is_none() {
        return vec![format!("{here} start{flags}")];
    }
    let command = |call: StepCall| {
        let cas = if call.needs_cas { argument("--ca-dir", args.ca_dir.as_deref()) } else { String::new() };
        format!("{here} {}{flags}{cas}{}", step_words(call), argument("--ca", call.ca))
    };
    calls.into_iter().map(command).collect()
}

fn step_words(call: StepCall) -> String {
    format!("{}{}", call.step, if call.undo { " --undo" } else { "" })
}
