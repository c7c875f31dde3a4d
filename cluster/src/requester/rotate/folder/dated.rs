//! The dated files, each of which holds a certificate and its key.

use std::io;
use std::path::PathBuf;
use std::time::Duration;

use csrkit::{Credential, SigningKey, inspect_certificate};
use k8s_openapi::jiff::Timestamp;
use k8s_openapi::jiff::civil::DateTime;

use super::disk::{is_plain_file, names_in, read_credential, remove_if_there};
use super::state::{StateFile, Written};
use csrkit_store::files::{self, Readers};

const DATE: &str = "-%Y-%m-%d-%H-%M-%S.pem";
/// The current file is kept, and two to go back to.
const MAX_FILES: usize = 3;

pub(super) struct DatedFiles {
    pub(super) folder: PathBuf,
    pub(super) prefix: &'static str,
    pub(super) readers: Readers,
}

impl DatedFiles {
    /// Returns the new file's name.
    pub(super) fn write(&self, credential: &Credential, state: &mut StateFile) -> io::Result<String> {
        let name = self.free_name();
        let file = Written { name: name.clone(), serial: credential.inspect().serial };
        // It is listed first, so that a crash cannot leave a key that is never deleted.
        state.update(|state| {
            state.written.retain(|earlier| earlier.name != name && self.folder.join(&earlier.name).exists());
            state.written.push(file);
        })?;
        files::write(&self.folder.join(&name), credential.to_pem().as_bytes(), self.readers, false)?;
        Ok(name)
    }

    /// Saves someone else's file under a dated name, which it returns. The copy is never pruned.
    pub(super) fn save_copy(&self, content: &[u8]) -> io::Result<String> {
        if let Some(name) = self.names()?.into_iter().find(|name| self.has_content(name, content)) {
            return Ok(name);
        }
        let name = self.free_name();
        files::write(&self.folder.join(&name), content, self.readers, false)?;
        Ok(name)
    }

    /// Returns the name and the contents of the newest file with that key.
    pub(super) fn find(&self, key: &SigningKey) -> io::Result<Option<(String, Credential)>> {
        Ok(self.names()?.into_iter().rev().find_map(|name| {
            let credential = self.read(&name)?;
            (credential.key().public_key() == key.public_key()).then_some((name, credential))
        }))
    }

    pub(super) fn holds(&self, name: &str, credential: &Credential) -> bool {
        // This runs every second, and comparing bytes is much cheaper than checking an RSA key.
        self.has_content(name, credential.to_pem().as_bytes())
            || self.read(name).is_some_and(|found| found.chain_pem() == credential.chain_pem())
    }

    /// Lists the files that are, byte for byte, what `write` would make.
    pub(super) fn in_our_format(&self) -> io::Result<Vec<Written>> {
        let describe = |name: String| {
            let credential = self.read(&name)?;
            let serial = credential.inspect().serial;
            self.has_content(&name, credential.to_pem().as_bytes()).then_some(Written { name, serial })
        };
        Ok(self.names()?.into_iter().filter_map(describe).collect())
    }

    /// Deletes the older of the files that the agent wrote, but never `current`.
    pub(super) fn prune(&self, current: Option<&str>, state: &mut StateFile) -> io::Result<()> {
        let mut written = state.get().written.clone();
        written.retain(|file| self.is_unchanged(file));
        let newest = written.split_off(written.len().saturating_sub(MAX_FILES));
        let mut kept = Vec::new();
        for file in written {
            if Some(file.name.as_str()) == current {
                kept.push(file);
            } else {
                remove_if_there(&self.folder.join(&file.name))?;
            }
        }
        kept.extend(newest);
        state.update(|state| state.written = kept)
    }

    fn is_unchanged(&self, file: &Written) -> bool {
        let path = self.folder.join(&file.name);
        let has_serial = |content: &[u8]| inspect_certificate(content).is_ok_and(|found| found.serial == file.serial);
        self.is_dated(&file.name) && is_plain_file(&path) && files::read(&path).is_ok_and(|held| has_serial(&held))
    }

    fn has_content(&self, name: &str, content: &[u8]) -> bool {
        files::read(&self.folder.join(name)).is_ok_and(|held| *held == content)
    }

    fn read(&self, name: &str) -> Option<Credential> {
        let path = self.folder.join(name);
        read_credential(&path, &path).ok()?
    }

    fn free_name(&self) -> String {
        let mut time = Timestamp::now();
        loop {
            let name = format!("{}{}", self.prefix, time.strftime(DATE));
            if self.folder.join(&name).symlink_metadata().is_err() {
                return name;
            }
            time += Duration::from_secs(1);
        }
    }

    fn names(&self) -> io::Result<Vec<String>> {
        Ok(names_in(&self.folder)?.into_iter().filter(|name| self.is_dated(name)).collect())
    }

    fn is_dated(&self, name: &str) -> bool {
        name.strip_prefix(self.prefix).is_some_and(|date| DateTime::strptime(DATE, date).is_ok())
    }
}
