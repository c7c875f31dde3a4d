//! `tls.crt`, `tls.key` and `ca.crt`, laid out as in a Secret's volume: each is a link into `..data`,
//! itself a link, so that one rename swaps them all.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::Path;

use csrkit::{Credential, Zeroizing};

use super::disk::{names_in, remove_if_there};
use crate::requester::rotate::store::{CA, CERTIFICATE, KEY};
use crate::runtime::Error;
use csrkit_store::files::{self, Readers, UNFINISHED, naming, swap_link};

pub(super) const DATA: &str = "..data";
const STAGING: &str = "..link";
const VERSION_PREFIX: &str = "..tls-";

struct PairFile {
    name: &'static str,
    text: Zeroizing<String>,
    readers: Readers,
}

/// Fails if someone else's file has the name of one of the links.
pub(super) fn check_no_foreign_files(folder: &Path, has_ca: bool) -> Result<(), Error> {
    let mut names = [CERTIFICATE, KEY].into_iter().chain(has_ca.then_some(CA));
    match names.find(|name| folder.join(name).symlink_metadata().is_ok() && !is_ours(folder, name)) {
        Some(name) => {
            Err(format!("{} is not csrkit's, which will not replace it: move it away", folder.join(name).display())
                .into())
        }
        None => Ok(()),
    }
}

pub(super) fn is_published(folder: &Path, credential: &Credential, ca: Option<&str>) -> bool {
    let is_there =
        |file: &PairFile| files::read(&folder.join(file.name)).is_ok_and(|held| *held == file.text.as_bytes());
    wanted_files(credential, ca, Readers::Owner).iter().all(is_there)
}

/// Writes a new version of the files, and switches to it. Call `check_no_foreign_files` first.
pub(super) fn publish(
    folder: &Path,
    credential: &Credential,
    ca: Option<&str>,
    key_readers: Readers,
) -> Result<(), Error> {
    let version = format!("{VERSION_PREFIX}{:016x}", getrandom::u64()?);
    if let Err(error) = write_version(folder, &version, &wanted_files(credential, ca, key_readers)) {
        // Otherwise each attempt would leave a key behind.
        if !is_current_version(folder, &version) {
            let _ = remove_version(&folder.join(&version));
        }
        return Err(error.into());
    }
    if ca.is_none() && is_ours(folder, CA) {
        fs::remove_file(folder.join(CA)).map_err(naming(&folder.join(CA)))?;
    }
    Ok(())
}

/// A server watches the file that a link leads to, so it learns of a swap only when that file goes.
pub(super) fn remove_old_versions(folder: &Path) -> io::Result<()> {
    for name in names_in(folder)? {
        let is_version = name.strip_prefix(VERSION_PREFIX).is_some_and(|id| u64::from_str_radix(id, 16).is_ok());
        if is_version && !is_current_version(folder, &name) {
            remove_version(&folder.join(name))?;
        }
    }
    Ok(())
}

fn wanted_files(credential: &Credential, ca: Option<&str>, key_readers: Readers) -> Vec<PairFile> {
    let mut wanted = vec![
        PairFile { name: CERTIFICATE, text: credential.chain_pem().into(), readers: Readers::Everyone },
        PairFile { name: KEY, text: credential.key().to_pem(), readers: key_readers },
    ];
    wanted.extend(ca.map(|ca| PairFile { name: CA, text: ca.to_owned().into(), readers: Readers::Everyone }));
    wanted
}

fn write_version(folder: &Path, version: &str, wanted: &[PairFile]) -> io::Result<()> {
    files::create_folder(&folder.join(version))?;
    for PairFile { name, text, readers } in wanted {
        if let Readers::Group(group) = readers {
            files::share(&folder.join(version), *group)?;
        }
        files::write(&folder.join(version).join(name), text.as_bytes(), *readers, false)?;
        // The links dangle until the last step, so that even the first pair appears atomically.
        if !is_ours(folder, name) {
            swap_link(&folder.join(name), &Path::new(DATA).join(name), &folder.join(STAGING))?;
        }
    }
    swap_link(&folder.join(DATA), version.as_ref(), &folder.join(STAGING))
}

/// If someone else has put a file there, that file and the directory stay.
fn remove_version(version: &Path) -> io::Result<()> {
    if version.is_symlink() || !version.is_dir() {
        return Ok(());
    }
    let is_ours = |name: &&String| [CERTIFICATE, KEY, CA].contains(&name.as_str()) || name.starts_with(UNFINISHED);
    let names = names_in(version)?;
    for name in names.iter().filter(is_ours) {
        remove_if_there(&version.join(name))?;
    }
    match fs::remove_dir(version) {
        Err(error) if error.kind() == ErrorKind::DirectoryNotEmpty => Ok(()),
        result => result.map_err(naming(version)),
    }
}

fn is_current_version(folder: &Path, version: &str) -> bool {
    fs::read_link(folder.join(DATA)).is_ok_and(|target| target.ends_with(version))
}

fn is_ours(folder: &Path, name: &str) -> bool {
    fs::read_link(folder.join(name)).is_ok_and(|target| target == Path::new(DATA).join(name))
}
