//! `csrkit approve`.

use csrkit::printable;
use csrkit_cluster::{Ruling, Settings};

use crate::args::ApproveArgs;
use crate::error::CommandResult;
use crate::inputs::read_policy;
use crate::output::Output;

pub(crate) fn run(args: &ApproveArgs, output: &mut Output) -> CommandResult {
    // It never signs, so it reads no CA's files.
    let settings = Settings { signs: false, approves: true, ..args.controller.settings()? };
    // This prints the policy's warnings. The approver reads it again and reports any error, so a pipe is left to it.
    if let Some(path) = settings.policy.as_deref().filter(|path| path.is_file()) {
        _ = read_policy(path);
    }
    let mut count = 0;
    csrkit_cluster::approve_once(&settings, args.dry_run, |name, ruling| {
        count += 1;
        let (word, reason) = match ruling {
            Ruling::Approved(message) => (if args.dry_run { "would approve" } else { "approved" }, message),
            Ruling::Pending(reason) => ("pending", reason),
            Ruling::Error(error) => return output.error(&format!("{name}: {error}")),
        };
        output.result(&format!("{word:13}  {}  {}\n", printable(name), printable(&reason)));
        output.flush();
    })?;
    if count == 0 {
        output.note("No request is pending for these signers.\n");
    }
    Ok(())
}
