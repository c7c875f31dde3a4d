//! Polls files for changes. Unlike inotify, polling cannot lose track of a file, however it is replaced.

use std::path::PathBuf;

use csrkit::Zeroizing;
use csrkit_store::files;

pub(super) type FileContents = Zeroizing<Vec<u8>>;

/// Files that are read together.
pub(super) struct WatchedFiles {
    pub(super) paths: Vec<PathBuf>,
    /// The last contents that were stable, or why they could not be read.
    pub(super) contents: Result<Vec<FileContents>, String>,
    last_seen: Result<Vec<FileContents>, String>,
}

impl WatchedFiles {
    pub(super) fn new(paths: Vec<PathBuf>) -> Self {
        let contents = read(&paths);
        Self { paths, contents: contents.clone(), last_seen: contents }
    }

    /// Returns whether the files have changed. Two polls in a row must agree, since half a file may parse too.
    pub(super) fn poll_change(&mut self) -> bool {
        let before = std::mem::replace(&mut self.last_seen, read(&self.paths));
        let has_changed = before == self.last_seen && self.last_seen != self.contents;
        if has_changed {
            self.contents = before;
        }
        has_changed
    }
}

fn read(paths: &[PathBuf]) -> Result<Vec<FileContents>, String> {
    paths.iter().map(|path| files::read(path).map_err(|error| error.to_string())).collect()
}
