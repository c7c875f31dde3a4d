//! The certificate folder, in the kubelet's layout.
//!
//! The next key is saved before its request is made, and removed when its certificate is in place. So
//! after a crash it says which request to go on with, or which dated file to put in place.

use std::cell::RefCell;
use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use csrkit::{AwsLc, Credential, SigningKey};

use super::dated::DatedFiles;
use super::folder::{is_plain_file, names_in, read_credential, remove_if_there, replace_inode};
use super::next_key::NextKey;
use super::pair;
use super::settings::Kind;
use super::state::{State, StateFile};
use crate::runtime::Error;
use csrkit_store::files::{self, Readers, Staged, UNFINISHED, naming, swap_link};

/// Another agent of the folder may be writing a younger one.
const AGE_OF_LITTER: Duration = Duration::from_secs(60);

pub(super) struct Store {
    pub(super) folder: PathBuf,
    pub(super) state: StateFile,
    pub(super) key_readers: Readers,
    dated: DatedFiles,
    prefix: &'static str,
    lock: RefCell<File>,
}

pub(super) struct Held {
    pub(super) credential: Credential,
    /// The name of its dated file, once it has one.
    pub(super) file: Option<String>,
}

impl From<Credential> for Held {
    fn from(credential: Credential) -> Self {
        Self { credential, file: None }
    }
}

impl Store {
    pub(super) fn open(folder: &Path, kind: Kind, key_readers: Readers) -> Result<Self, Error> {
        let prefix = match kind {
            Kind::KubeletClient => "kubelet-client",
            Kind::KubeletServing => "kubelet-server",
            Kind::Other => "tls",
        };
        let folder = std::path::absolute(folder)?;
        let is_new = !lock_path(&folder, prefix).exists();
        let is_new_folder = !folder.exists();
        let lock = RefCell::new(lock(&folder, prefix)?);
        if let Readers::Group(group) = key_readers {
            // A group that is not ours to give must show before any certificate is asked for.
            Staged::empty(&folder.join(pair::KEY).with_extension("probe"), key_readers, true)?;
            if is_new_folder {
                files::share(&folder, group)?;
            }
        }
        remove_litter(&folder)?;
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
        let store = Self { folder, state, key_readers, dated, prefix, lock };
        // The certificate that is there need not wait for its renewal to be readable.
        let version = store.folder.join(pair::DATA);
        for path in [store.current_path(), version.join(pair::KEY), version] {
            if let Readers::Group(group) = key_readers
                && path.exists()
            {
                files::share(&path, group)?;
            }
        }
        Ok(store)
    }

    /// Makes and locks the folder again, if the lock file was deleted.
    pub(super) fn ensure_locked(&self) -> Result<(), Error> {
        if !is_named(&self.lock.borrow(), &lock_path(&self.folder, self.prefix)) {
            self.lock.replace(lock(&self.folder, self.prefix)?);
        }
        Ok(())
    }

    pub(super) fn current_path(&self) -> PathBuf {
        self.path("-current.pem")
    }

    /// In the kubelet's order. A corrupt file is an error, rather than a reason to try the next.
    pub(super) fn load(&self) -> Result<Option<Held>, Error> {
        for link in [self.current_path(), self.path("-updated.pem")] {
            if let Some(held) = self.load_link(&link)? {
                return Ok(Some(held));
            }
        }
        Ok(read_credential(&self.path(".crt"), &self.path(".key"))?.map(Held::from))
    }

    pub(super) fn load_link(&self, link: &Path) -> Result<Option<Held>, Error> {
        let file = self.target_of(link);
        let path = file.as_ref().map_or(link.into(), |name| self.folder.join(name));
        Ok(read_credential(&path, &path)?.map(|credential| Held { credential, file }))
    }

    /// The name of the folder's file that a link is meant to lead to.
    pub(super) fn target_of(&self, link: &Path) -> Option<String> {
        // The kubelet's links are absolute, and lead astray in a folder that is mounted elsewhere.
        let name = fs::read_link(link).ok()?.file_name()?.to_str()?.to_owned();
        let path = self.folder.join(&name);
        (path != link && path.is_file()).then_some(name)
    }

    /// The certificate that was stored for the next key, if a crash came after that.
    pub(super) fn find_interrupted(&self) -> Result<Option<Held>, Error> {
        let Some(key) = self.next_key()? else { return Ok(None) };
        Ok(self.dated.find(&key)?.map(|(name, credential)| Held { credential, file: Some(name) }))
    }

    pub(super) fn is_installed(&self, held: &Held) -> bool {
        let Some(file) = &held.file else { return false };
        let target = self.current_path().canonicalize().ok();
        target == self.folder.join(file).canonicalize().ok() && self.dated.holds(file, &held.credential)
    }

    /// Does whatever is left to do for it to be the current one.
    pub(super) fn install(&self, held: &mut Held) -> Result<(), Error> {
        let current = self.current_path();
        // A plain file under the link's name would be lost in the swap.
        let copy = is_plain_file(&current).then(|| self.dated.save_copy(&files::read(&current)?)).transpose()?;
        let file = match held.file.iter().chain(&copy).find(|file| self.dated.holds(file, &held.credential)) {
            Some(file) => file.clone(),
            None => self.dated.write(&held.credential, &self.state)?,
        };
        let file = held.file.insert(file);
        Ok(swap_link(&current, file.as_ref(), &self.path("-updated.pem"))?)
    }

    /// Makes the servers that watch a superseded file follow the link again.
    pub(super) fn wake_watchers(&self) -> io::Result<()> {
        let superseded = self.state.get().superseded;
        for name in names_in(&self.folder)?.iter().filter(|name| superseded.contains(name)) {
            replace_inode(&self.folder.join(name))?;
        }
        Ok(())
    }

    pub(super) fn prune(&self) -> io::Result<()> {
        self.dated.prune(self.target_of(&self.current_path()).as_deref(), &self.state)
    }

    fn next_key_path(&self) -> PathBuf {
        self.path(".key.tmp")
    }

    fn path(&self, ending: &str) -> PathBuf {
        self.folder.join(format!("{}{ending}", self.prefix))
    }
}

impl NextKey for Store {
    /// One that cannot be read was never used, and counts as none.
    fn next_key(&self) -> io::Result<Option<SigningKey>> {
        Ok(files::read_if_there(&self.next_key_path())?.and_then(|file| SigningKey::read(&file, None, &AwsLc).ok()))
    }

    fn save_next_key(&self, key: &SigningKey) -> io::Result<()> {
        files::write(&self.next_key_path(), key.to_pem().as_bytes(), Readers::Owner, true)
    }

    fn drop_next_key(&self) -> io::Result<()> {
        remove_if_there(&self.next_key_path())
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

fn remove_litter(folder: &Path) -> io::Result<()> {
    for name in names_in(folder)?.iter().filter(|name| name.starts_with(UNFINISHED)) {
        let path = folder.join(name);
        let modified = path.metadata().and_then(|file| file.modified());
        if modified.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > AGE_OF_LITTER)) {
            let _ = fs::remove_file(path);
        }
    }
    Ok(())
}

#[cfg(unix)]
fn is_named(file: &File, path: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    let (Ok(open), Ok(named)) = (file.metadata(), path.metadata()) else { return false };
    open.dev() == named.dev() && open.ino() == named.ino()
}

#[cfg(not(unix))]
fn is_named(_: &File, path: &Path) -> bool {
    path.exists()
}
