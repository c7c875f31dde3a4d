//! `csrkit revoke`.

use csrkit::{AwsLc, Timestamp};
use csrkit_store::files::{self, Readers};
use getrandom::SysRng;

use super::verify::parse_certificate;
use crate::args::RevokeArgs;
use crate::error::{self, CommandResult};
use crate::output::Output;
use crate::view::Screen;

pub(crate) fn run(args: &RevokeArgs, now: Timestamp, output: &mut Output) -> CommandResult {
    let (ca, key) = args.ca.load()?.ok_or("a CA is needed")?;
    let _lock = files::lock_folder_of(&args.crl)?;
    let existing = files::read_if_there(&args.crl)?;
    let revocations = ca.revocations(existing.as_deref().map(Vec::as_slice), now, &AwsLc);
    let mut revocations = revocations.map_err(|error| error.at(args.crl.display()))?;

    let by_file =
        args.certificates.iter().map(|path| parse_certificate(path, |file| revocations.add_certificate(file, &AwsLc)));
    let mut outcomes: Vec<_> = by_file.collect();
    outcomes.extend(args.serial.iter().map(|serial| Ok(revocations.add_serial(serial)?)));
    let is_tidying = outcomes.is_empty();
    let mut revoked = Vec::new();
    for outcome in outcomes {
        outcome.map_or_else(|error| output.error(&error::describe(&error)), |entry| revoked.push(entry));
    }
    if revoked.is_empty() && !is_tidying {
        return Ok(());
    }
    let list = revocations.sign(&key, &mut SysRng)?;
    files::write(&args.crl, &list.der, Readers::Everyone, existing.is_some())?;

    let screen = Screen::stderr();
    let facts =
        (revoked.iter().filter(|entry| !list.dropped.contains(entry)).map(|entry| ("revoked", entry.serial.clone())))
            .chain(list.dropped.iter().map(|entry| ("dropped", format!("{}, which has expired", entry.serial))))
            .chain([("entries", list.info.entries.len().to_string())]);
    output.note(&(screen.done(&format!("wrote {}", args.crl.display()), facts) + &screen.findings(&list.findings)));
    Ok(())
}
