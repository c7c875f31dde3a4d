//! Files that are read on a timer. Unlike a watch, that cannot lose track of a file, however it is replaced.

use std::path::PathBuf;

use csrkit::Zeroizing;
use csrkit_store::files;

pub(super) type File = Zeroizing<Vec<u8>>;

/// Files that are read together.
pub(super) struct Watched {
    pub(super) paths: Vec<PathBuf>,
    pub(super) taken: Result<Vec<File>, String>,
    last_seen: Result<Vec<File>, String>,
}

impl Watched {
    pub(super) fn new(paths: Vec<PathBuf>) -> Self {
        let contents = read(&paths);
        Self { paths, taken: contents.clone(), last_seen: contents }
    }

    /// A change counts only once the files have been stable for a while, since half a file may parse too.
    pub(super) fn has_changed(&mut self) -> bool {
        let before = std::mem::replace(&mut self.last_seen, read(&self.paths));
        let has_changed = before == self.last_seen && self.last_seen != self.taken;
        if has_changed {
            self.taken = before;
        }
        has_changed
    }
}

fn read(paths: &[PathBuf]) -> Result<Vec<File>, String> {
    paths.iter().map(|path| files::read(path).map_err(|error| error.to_string())).collect()
}
