//! `csrkit revoke`.

use std::path::Path;

use csrkit::{AwsLc, InputError, Kubeconfig, Timestamp};
use csrkit_store::files::{self, Readers};
use getrandom::SysRng;

use crate::args::RevokeArgs;
use crate::error::{self, CommandResult, Error};
use crate::inputs::parse_file;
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
    let list = key.sign(revocations.prepare()?, &mut SysRng, &AwsLc)?;
    files::write(&args.crl, &list.der, Readers::Everyone, existing.is_some())?;

    let screen = Screen::stderr();
    let facts =
        (revoked.iter().filter(|entry| !list.dropped.contains(entry)).map(|entry| ("revoked", entry.serial.clone())))
            .chain(list.dropped.iter().map(|entry| ("dropped", format!("{}, which has expired", entry.serial))))
            .chain([("entries", list.info.entries.len().to_string())]);
    output.note(&(screen.done(&format!("wrote {}", args.crl.display()), facts) + &screen.findings(&list.findings)));
    Ok(())
}

/// Follows a kubeconfig to the file that it names, as a kubelet's does.
fn parse_certificate<T>(path: &Path, mut parse: impl FnMut(&[u8]) -> Result<T, InputError>) -> Result<T, Error> {
    let first = parse_file(path, |file| {
        let kubeconfig = Kubeconfig::read(file).ok().filter(|held| held.client_certificate() == Ok(None));
        match kubeconfig.as_ref().and_then(Kubeconfig::client_certificate_path) {
            Some(named) => Ok(Err(path.with_file_name(named))),
            None => parse(file).map(Ok),
        }
    })?;
    first.or_else(|named| parse_file(&named, parse))
}
