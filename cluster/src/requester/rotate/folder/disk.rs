//! File operations in the certificate folder.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::Path;

use csrkit::{AwsLc, Credential};
use tempfile::NamedTempFile;

use crate::runtime::Error;
use csrkit_store::files::{self, UNFINISHED, naming};

/// The names are sorted.
pub(super) fn names_in(folder: &Path) -> io::Result<Vec<String>> {
    let entries = fs::read_dir(folder).map_err(naming(folder))?.flatten();
    let mut names: Vec<String> = entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
    names.sort_unstable();
    Ok(names)
}

pub(super) fn is_plain_file(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|file| file.is_file())
}

pub(super) fn remove_if_there(path: &Path) -> io::Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        result => result.map_err(naming(path)),
    }
}

pub(super) fn read_credential(certificate: &Path, key: &Path) -> Result<Option<Credential>, Error> {
    let Some(certificate_file) = files::read_if_there(certificate)? else { return Ok(None) };
    let key_file = if key == certificate { certificate_file.clone() } else { files::read(key)? };
    let credential = Credential::read(&certificate_file, &key_file, &AwsLc);
    Ok(Some(credential.map_err(|error| format!("{}: {error}", certificate.display()))?))
}

/// Renames an exact copy over the file, which is never missing, but whose watchers see it removed.
///
/// Kubernetes' servers watch the inode that a link led to. A change of its times would make them
/// reload once, but only a removal or a rename makes them follow the link again. The source is
/// `handleWatchEvent` in apiserver's `dynamiccertificates/dynamic_serving_content.go`.
pub(super) fn replace_inode(path: &Path) -> io::Result<()> {
    if !is_plain_file(path) {
        return Ok(());
    }
    let content = files::read(path)?;
    let replace = || {
        let original = path.metadata()?;
        let mut copy = NamedTempFile::with_prefix_in(UNFINISHED, path.with_file_name("."))?;
        copy.write_all(&content)?;
        copy_metadata(&original, copy.as_file())?;
        copy.as_file().sync_all()?;
        copy.persist(path)?;
        Ok(())
    };
    replace().map_err(naming(path))
}

fn copy_metadata(original: &fs::Metadata, copy: &File) -> io::Result<()> {
    copy.set_modified(original.modified()?)?;
    copy.set_permissions(original.permissions())?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        // Only root may give a file away, and the watchers must be woken all the same.
        let _ = fchown(copy, Some(original.uid()), Some(original.gid()));
    }
    Ok(())
}
