//! `csrkit revoke`.

use csrkit::{AwsLc, File, RevokeOptions, Timestamp};
use csrkit_store::files::{self, Readers};
use getrandom::SysRng;

use crate::args::RevokeArgs;
use crate::error::CommandResult;
use crate::inputs::read_file;
use crate::output::Output;
use crate::spelling;
use crate::view::Screen;

pub(crate) fn run(args: &RevokeArgs, now: Timestamp, output: &mut Output) -> CommandResult {
    let (ca, key) = args.ca.load()?.ok_or("a CA is needed")?;
    let _lock = files::lock_folder_of(&args.crl)?;
    let existing = files::read_if_there(&args.crl)?;
    let options = RevokeOptions {
        certificates: args.certificates.iter().map(|path| read_file(path)).collect(),
        serials: args.serials.clone(),
        crl: existing.map(|content| File::named(args.crl.display().to_string(), Ok(content))),
        now: None,
    };
    let read_named = |index: usize, name: &str| read_file(&args.certificates[index].with_file_name(name));
    let prepared = csrkit::revoke(&ca, &options, Some(&read_named), now, &AwsLc)?;

    // One bad entry must not keep the others from being revoked.
    for error in prepared.entries.iter().filter_map(|entry| entry.as_ref().err()) {
        output.error(&error.describe(&spelling::flag));
    }
    let revoked = Vec::from_iter(prepared.entries.iter().flatten());
    if revoked.is_empty() && !prepared.entries.is_empty() {
        return Ok(());
    }
    let list = key.sign(prepared.list, &mut SysRng, &AwsLc)?;
    files::write(&args.crl, &list.der, Readers::Everyone, options.crl.is_some())?;

    let screen = Screen::stderr();
    let facts =
        (revoked.iter().filter(|entry| !list.dropped.contains(entry)).map(|entry| ("revoked", entry.serial.clone())))
            .chain(list.dropped.iter().map(|entry| ("dropped", format!("{}, which has expired", entry.serial))))
            .chain([("entries", list.info.entries.len().to_string())]);
    output.note(&(screen.done(&format!("wrote {}", args.crl.display()), facts) + &screen.findings(&list.findings)));
    Ok(())
}
