//! One file at a time: reading it, and replacing it in one step.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use csrkit::{Zeroizing, limits, printable};
use tempfile::NamedTempFile;

use crate::access::{self, Readers};

/// The start of the name of a file that is still being written.
pub const UNFINISHED: &str = ".csrkit-";
/// This fits any key, so that the buffer is never reallocated, which would leave a copy behind.
const INITIAL_CAPACITY: usize = 1 << 16;
const PIPE_NOTICE_DELAY: Duration = Duration::from_secs(1);

/// A file that is whole on disk, but does not have its name yet.
pub struct Staged {
    pub(crate) file: NamedTempFile,
    pub(crate) path: PathBuf,
}

/// Reads a key, a certificate or a settings file.
pub fn read(path: &Path) -> io::Result<Zeroizing<Vec<u8>>> {
    read_unnamed(path).map_err(naming(path))
}

/// Like [`read`], but an error does not include the path.
pub fn read_unnamed(path: &Path) -> io::Result<Zeroizing<Vec<u8>>> {
    with_file(path, read_from)
}

/// Opens the file for `read`. If it is a pipe or a device and takes long, it says what it waits for.
pub fn with_file<T>(path: &Path, read: impl FnOnce(File) -> io::Result<T>) -> io::Result<T> {
    if path.metadata()?.is_file() {
        return read(File::open(path)?);
    }
    thread::scope(|scope| {
        let (_until_done, done) = mpsc::channel::<()>();
        scope.spawn(move || {
            if done.recv_timeout(PIPE_NOTICE_DELAY) == Err(RecvTimeoutError::Timeout) {
                let name = path.to_string_lossy();
                let _ = writeln!(io::stderr(), "Waiting for {}, which is a pipe or a device.", printable(&name));
            }
        });
        read(File::open(path)?)
    })
}

/// Reads one byte past the largest limit, so that the core can refuse an endless input.
pub fn read_from(source: impl Read) -> io::Result<Zeroizing<Vec<u8>>> {
    let mut content = Zeroizing::new(Vec::with_capacity(INITIAL_CAPACITY));
    source.take(limits::CRL_BYTES as u64 + 1).read_to_end(&mut content)?;
    Ok(content)
}

/// Reads a password, a PIN or a token from the first line of a file.
pub fn read_secret(path: &Path) -> io::Result<Zeroizing<String>> {
    Ok(first_line(&read(path)?))
}

/// Returns the first line of a file that has already been read.
pub fn first_line(file: &[u8]) -> Zeroizing<String> {
    let text = Zeroizing::new(charcode::UTF_8.decode(file).0.into_owned());
    String::from(text.lines().next().unwrap_or_default()).into()
}

pub fn read_if_there(path: &Path) -> io::Result<Option<Zeroizing<Vec<u8>>>> {
    match read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        result => result.map(Some),
    }
}

impl Staged {
    /// Fails if the file exists and may not be replaced, so that a caller can find out before it acts.
    pub fn empty(path: &Path, readers: Readers, replace: bool) -> io::Result<Self> {
        let stage = || {
            if path == "-" {
                return Err(io::Error::other("name a file: this is not written to standard output"));
            }
            if !replace && path.symlink_metadata().is_ok() {
                return Err(io::Error::new(ErrorKind::AlreadyExists, "it exists already; --force replaces it"));
            }
            // Follow a symbolic link, and never replace a device or a folder.
            let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
            let old = path.metadata().ok();
            if old.as_ref().is_some_and(|old| !old.is_file()) {
                return Err(io::Error::other("it is not a plain file"));
            }
            let folder = path.parent().unwrap_or(&path);
            folder.metadata()?;
            let file = NamedTempFile::with_prefix_in(UNFINISHED, folder)?;
            access::set(file.as_file(), readers, old.as_ref().map(|old| (path.as_path(), old)))?;
            Ok(Self { file, path })
        };
        stage().map_err(naming(path))
    }

    pub fn new(path: &Path, content: &[u8], readers: Readers, replace: bool) -> io::Result<Self> {
        Self::empty(path, readers, replace)?.fill(content)
    }

    pub fn fill(self, content: &[u8]) -> io::Result<Self> {
        let mut file = self.file.as_file();
        file.write_all(content).and_then(|()| file.sync_all()).map_err(naming(&self.path))?;
        Ok(self)
    }

    pub fn commit(self, replace: bool) -> io::Result<()> {
        let moved = if replace { self.file.persist(&self.path) } else { self.file.persist_noclobber(&self.path) };
        moved.map_err(io::Error::from).and_then(|_| sync_folder_of(&self.path)).map_err(naming(&self.path))
    }
}

pub fn write(path: &Path, content: &[u8], readers: Readers, replace: bool) -> io::Result<()> {
    Staged::new(path, content, readers, replace)?.commit(replace)
}

/// The copy has the owner, group and mode of the original, but others can never read a key in it.
pub fn copy(original: &Path, path: &Path) -> io::Result<()> {
    let content = read(original)?;
    let readers = if csrkit::contains_private_key(&content) { Readers::Service } else { Readers::Everyone };
    let staged = Staged::empty(path, Readers::Owner, false)?;
    let like_original = || access::set(staged.file.as_file(), readers, Some((original, &original.metadata()?)));
    like_original().map_err(naming(path))?;
    staged.fill(&content)?.commit(false)
}

/// Not even `--force` replaces a file that the same call reads.
pub fn check_apart<'a>(output: &Path, inputs: impl IntoIterator<Item = &'a PathBuf>) -> io::Result<()> {
    if inputs.into_iter().any(|input| is_same_file(input, output)) {
        return Err(naming(output)(io::Error::other("this call reads that file, so it will not replace it")));
    }
    Ok(())
}

pub fn is_same_file(one: &Path, other: &Path) -> bool {
    one.canonicalize().is_ok_and(|real| other.canonicalize().is_ok_and(|other| other == real))
}

/// Whatever the umask, nobody else may swap the files in a new folder.
pub fn create_folder(path: &Path) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o755);
    builder.recursive(true).create(path).map_err(naming(path))
}

/// A new folder gets the owner, group and mode of `original`.
pub fn create_folder_like(path: &Path, original: &Path) -> io::Result<()> {
    if path.exists() {
        return Ok(());
    }
    create_folder(path)?;
    let like_original = || access::set(&File::open(path)?, Readers::Everyone, Some((original, &original.metadata()?)));
    // Only Unix can open a folder as a file.
    if cfg!(unix) { like_original().map_err(naming(path)) } else { Ok(()) }
}

/// Lets the group with this ID read a file that is there, or enter a folder.
pub fn share(path: &Path, group: u32) -> io::Result<()> {
    File::open(path).and_then(|file| access::give_to_group(&file, group)).map_err(naming(path))
}

/// Locks the file's folder. Hold the lock from reading the file to replacing it, or concurrent changes get lost.
pub fn lock_folder_of(file: &Path) -> io::Result<Option<File>> {
    lock_folder(&file.canonicalize().unwrap_or_else(|_| file.into()).with_file_name("."))
}

/// Waits for any other csrkit that is changing the folder. Returns None where folders cannot be locked.
pub fn lock_folder(path: &Path) -> io::Result<Option<File>> {
    let folder = cfg!(unix).then(|| File::open(path)).transpose().map_err(naming(path))?;
    let Some(folder) = folder else { return Ok(None) };
    if let Err(TryLockError::WouldBlock) = folder.try_lock() {
        let _ = writeln!(io::stderr(), "Waiting for the lock on {}.", printable(&path.to_string_lossy()));
    }
    Ok(folder.lock().is_ok().then_some(folder))
}

/// Points `link` at `target` in one step, by way of the link `staging`.
pub fn swap_link(link: &Path, target: &Path, staging: &Path) -> io::Result<()> {
    #[cfg(unix)]
    let symlink = std::os::unix::fs::symlink;
    #[cfg(windows)]
    let symlink = if link.with_file_name(target).is_dir() {
        std::os::windows::fs::symlink_dir
    } else {
        std::os::windows::fs::symlink_file
    };
    let swap = || {
        if staging.is_symlink() {
            fs::remove_file(staging)?;
        }
        symlink(target, staging)?;
        fs::rename(staging, link)?;
        sync_folder_of(link)
    };
    swap().map_err(naming(link))
}

pub fn naming(path: &Path) -> impl Fn(io::Error) -> io::Error {
    move |error| io::Error::new(error.kind(), format!("{}: {error}", path.display()))
}

pub(crate) fn sync_folder_of(path: &Path) -> io::Result<()> {
    if cfg!(unix) { File::open(path.with_file_name("."))?.sync_all() } else { Ok(()) }
}
