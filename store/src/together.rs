//! Replacing a certificate and its key, which are two files, as if in one step.
//!
//! Both become links to their old selves by way of one more link. That one is swapped, and then the
//! new files take the links' places. At every moment the two names lead to a pair that matches.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use crate::plain::{Staged, create_folder, naming, swap_link, sync_folder_of};

const STAGE: &str = ".renewing-";

/// The files must exist, on one file system. A link of the user's stays, and its target is replaced.
pub fn replace_together(files: Vec<(PathBuf, Staged)>) -> io::Result<()> {
    let Some((first, _)) = files.first() else { return Ok(()) };
    let prefix = format!("{STAGE}{}-", name_of(first).display());
    let first = home_of(first)?;
    let stage_name = format!("{prefix}{:016x}", getrandom::u64().map_err(io::Error::other)?);
    let folder = first.with_file_name(".");
    let stage = first.with_file_name(&stage_name);
    let old = stage.join("old");
    let new = stage.join("new");
    let side = stage.join("side");
    let spare = stage.join("spare");
    create_folder(&old).and_then(|()| create_folder(&new))?;

    let mut paths = Vec::new();
    for (path, mut staged) in files {
        let path = path.as_path();
        path.canonicalize().and_then(|real| fs::hard_link(real, old.join(name_of(path)))).map_err(naming(path))?;
        staged.path = new.join(name_of(path));
        staged.commit(false)?;
        paths.push((home_of(path)?, name_of(path).to_path_buf()));
    }
    sync_folder_of(&old.join("any"))?;
    swap_link(&side, "old".as_ref(), &spare)?;
    for (path, name) in &paths {
        // Relative where it can be, since a pod mounts the folder elsewhere.
        let way = if path.parent() == first.parent() { stage_name.as_ref() } else { stage.as_path() };
        swap_link(path, &way.join("side").join(name), &spare)?;
    }
    swap_link(&side, "new".as_ref(), &spare)?;
    for (path, name) in &paths {
        let settle = || fs::hard_link(new.join(name), &spare).and_then(|()| fs::rename(&spare, path));
        settle().and_then(|()| sync_folder_of(path)).map_err(naming(path))?;
    }

    // With those that an interrupted run has left, to which nothing leads any more.
    for entry in fs::read_dir(&folder).map_err(naming(&folder))?.flatten() {
        if entry.file_name().to_string_lossy().starts_with(&prefix) {
            fs::remove_dir_all(entry.path()).map_err(naming(&entry.path()))?;
        }
    }
    Ok(())
}

/// Where the user's links lead, but not ours.
fn home_of(path: &Path) -> io::Result<PathBuf> {
    let mut home = std::path::absolute(path)?;
    while let Some(target) = fs::read_link(&home).ok().filter(|target| !target.to_string_lossy().contains(STAGE)) {
        home.metadata().map_err(naming(path))?;
        home = home.with_file_name(target);
    }
    Ok(home)
}

fn name_of(path: &Path) -> &Path {
    path.file_name().map_or(path, Path::new)
}
