//! Reading a file that may be a pipe which nobody writes to.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use csrkit::printable;

const NOTICE_DELAY: Duration = Duration::from_secs(1);

/// Opens the file for `read`. If it is a pipe or a device and takes long, it says what it waits for.
pub fn with_file<T>(path: &Path, read: impl FnOnce(File) -> io::Result<T>) -> io::Result<T> {
    if path.metadata()?.is_file() {
        return read(File::open(path)?);
    }
    thread::scope(|scope| {
        let (_until_done, done) = mpsc::channel::<()>();
        scope.spawn(move || {
            if done.recv_timeout(NOTICE_DELAY) == Err(RecvTimeoutError::Timeout) {
                let name = path.to_string_lossy();
                let _ = writeln!(io::stderr(), "Waiting for {}, which is a pipe or a device.", printable(&name));
            }
        });
        read(File::open(path)?)
    })
}
