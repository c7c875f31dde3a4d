//! The certificate folder, in the kubelet's layout.
//!
//! The next key is saved before its request is made, and removed when its certificate is in place. So
//! after a crash it says which request to go on with, or which dated file to put in place.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::Duration;

use csrkit::{AwsLc, Credential, SigningKey};

use super::dated::DatedFiles;
use super::disk::{is_plain_file, names_in, read_credential, remove_if_there, replace_inode};
use super::pair;
use super::state::{State, StateFile};
use crate::requester::rotate::settings::Kind;
use crate::requester::rotate::store::KEY;
use crate::runtime::Error;
use csrkit_store::files::{self, Readers, Staged, UNFINISHED, naming, swap_link};

const NEXT_KEY: &str = ".key.tmp";
/// A younger temporary file may belong to another agent that is still writing it.
const STALE_TEMP_FILE_AGE: Duration = Duration::from_secs(60);

pub(super) struct Folder {
    pub(super) path: PathBuf,
    pub(super) state: StateFile,
    pub(super) key_readers: Readers,
    dated: DatedFiles,
    lock: File,
}

/// A certificate with its key, and the file that holds it.
pub(super) struct Entry {
    pub(super) credential: Rc<Credential>,
    /// The name of its dated file, once it has one.
    pub(super) file: Option<String>,
}

impl Folder {
    pub(super) fn open(folder: &Path, kind: Kind, key_readers: Readers) -> Result<Self, Error> {
        let prefix = match kind {
            Kind::KubeletClient => "kubelet-client",
            Kind::KubeletServing => "kubelet-server",
            Kind::Other => "tls",
        };
        let folder = std::path::absolute(folder)?;
        let is_new = !lock_path(&folder, prefix).exists();
        let is_new_folder = !folder.exists();
        let lock = lock(&folder, prefix)?;
        if let Readers::Group(group) = key_readers {
            // If we may not give files to this group, fail before any certificate is requested.
            Staged::empty(&folder.join(KEY).with_extension("probe"), key_readers, true)?;
            if is_new_folder {
                files::share(&folder, group)?;
            }
        }
        remove_stale_temp_files(&folder)?;
        let dated = DatedFiles { folder: folder.clone(), prefix, readers: key_readers };
        let path = folder.join(format!(".{prefix}.state.json"));
        let state = if path.exists() {
            StateFile::read(path)?
        } else if is_new {
            StateFile::create(path)?
        } else {
            // Version 1 of the folder has no state. A kubelet writes no `tls` files, so those are the agent's.
            let written = if kind == Kind::Other { dated.in_our_format()? } else { Vec::new() };
            StateFile::new(path, State { written, ..State::default() })
        };
        let opened = Self { path: folder, state, key_readers, dated, lock };
        // The group can read the existing key at once, and need not wait for a renewal.
        if let Readers::Group(group) = key_readers {
            let version = opened.path.join(pair::DATA);
            for path in [opened.current_path(), version.join(KEY), version].iter().filter(|path| path.exists()) {
                files::share(path, group)?;
            }
        }
        Ok(opened)
    }

    /// Makes and locks the folder again, if the lock file was deleted.
    pub(super) fn ensure_locked(&mut self) -> Result<(), Error> {
        if !is_same_file(&self.lock, &lock_path(&self.path, self.dated.prefix)) {
            self.lock = lock(&self.path, self.dated.prefix)?;
        }
        Ok(())
    }

    pub(super) fn current_path(&self) -> PathBuf {
        self.file("-current.pem")
    }

    /// Tries the files in the kubelet's order. A corrupt file is an error, rather than a reason to try the next.
    pub(super) fn load(&self) -> Result<Option<Entry>, Error> {
        for link in [self.current_path(), self.file("-updated.pem")] {
            if let Some(entry) = self.load_link(&link)? {
                return Ok(Some(entry));
            }
        }
        Ok(read_credential(&self.file(".crt"), &self.file(".key"))?
            .map(|credential| Entry { credential: credential.into(), file: None }))
    }

    pub(super) fn load_link(&self, link: &Path) -> Result<Option<Entry>, Error> {
        let file = self.target_of(link);
        let path = file.as_ref().map_or(link.into(), |name| self.path.join(name));
        Ok(read_credential(&path, &path)?.map(|credential| Entry { credential: credential.into(), file }))
    }

    /// Returns the name of the file in this folder that a link points to.
    pub(super) fn target_of(&self, link: &Path) -> Option<String> {
        // The kubelet's links are absolute, so they are broken in a folder that is mounted elsewhere.
        let name = fs::read_link(link).ok()?.file_name()?.to_str()?.to_owned();
        let path = self.path.join(&name);
        (path != link && path.is_file()).then_some(name)
    }

    /// Finds a certificate for the next key, which a crash has kept from becoming the current one.
    pub(super) fn find_interrupted(&self) -> Result<Option<Entry>, Error> {
        let Some(key) = self.next_key()? else { return Ok(None) };
        Ok(self.dated.find(&key)?.map(|(name, credential)| Entry { credential: credential.into(), file: Some(name) }))
    }

    pub(super) fn is_installed(&self, entry: &Entry) -> bool {
        let Some(file) = &entry.file else { return false };
        let target = self.current_path().canonicalize().ok();
        target == self.path.join(file).canonicalize().ok() && self.dated.holds(file, &entry.credential)
    }

    /// Writes the entry's dated file if it has none, and points the current link at it.
    pub(super) fn install(&mut self, entry: &mut Entry) -> Result<(), Error> {
        let current = self.current_path();
        // A plain file under the link's name would be lost in the swap.
        let copy = is_plain_file(&current).then(|| self.dated.save_copy(&files::read(&current)?)).transpose()?;
        let file = match entry.file.iter().chain(&copy).find(|file| self.dated.holds(file, &entry.credential)) {
            Some(file) => file.clone(),
            None => self.dated.write(&entry.credential, &mut self.state)?,
        };
        let file = entry.file.insert(file);
        Ok(swap_link(&current, file.as_ref(), &self.file("-updated.pem"))?)
    }

    /// Makes the servers that watch a superseded file follow the link again.
    pub(super) fn wake_watchers(&self) -> io::Result<()> {
        let superseded = &self.state.get().superseded;
        for name in names_in(&self.path)?.iter().filter(|name| superseded.contains(name)) {
            replace_inode(&self.path.join(name))?;
        }
        Ok(())
    }

    pub(super) fn prune(&mut self) -> io::Result<()> {
        self.dated.prune(self.target_of(&self.current_path()).as_deref(), &mut self.state)
    }

    /// A key that cannot be read was never used in a request, so it counts as none.
    pub(super) fn next_key(&self) -> io::Result<Option<SigningKey>> {
        Ok(files::read_if_there(&self.file(NEXT_KEY))?.and_then(|file| SigningKey::read(&file, None, &AwsLc).ok()))
    }

    pub(super) fn set_next_key(&self, key: Option<&SigningKey>) -> io::Result<()> {
        match key {
            Some(key) => files::write(&self.file(NEXT_KEY), key.to_pem().as_bytes(), Readers::Owner, true),
            None => remove_if_there(&self.file(NEXT_KEY)),
        }
    }

    fn file(&self, ending: &str) -> PathBuf {
        self.path.join(format!("{}{ending}", self.dated.prefix))
    }
}

fn lock_path(folder: &Path, prefix: &str) -> PathBuf {
    folder.join(format!(".{prefix}.lock"))
}

fn lock(folder: &Path, prefix: &str) -> Result<File, Error> {
    files::create_folder(folder)?;
    let path = lock_path(folder, prefix);
    let mut options = File::options();
    // Whoever can open the file can hold the lock.
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let lock = options.append(true).create(true).open(&path).map_err(naming(&path))?;
    // A file system without locks is no reason to go without a certificate.
    if let Err(TryLockError::WouldBlock) = lock.try_lock() {
        return Err(format!("another csrkit keeps the {prefix} certificate of {}", folder.display()).into());
    }
    Ok(lock)
}

fn remove_stale_temp_files(folder: &Path) -> io::Result<()> {
    for name in names_in(folder)?.iter().filter(|name| name.starts_with(UNFINISHED)) {
        let path = folder.join(name);
        let modified = path.metadata().and_then(|file| file.modified());
        if modified.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > STALE_TEMP_FILE_AGE)) {
            let _ = fs::remove_file(path);
        }
    }
    Ok(())
}

#[cfg(unix)]
fn is_same_file(file: &File, path: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    let (Ok(open), Ok(named)) = (file.metadata(), path.metadata()) else { return false };
    open.dev() == named.dev() && open.ino() == named.ino()
}

#[cfg(not(unix))]
fn is_same_file(_: &File, path: &Path) -> bool {
    path.exists()
}
