//! Replacing a certificate and its key, which are two files, as if in one step.
//!
//! Each file is replaced by a link that leads to its old contents through one shared link. The shared link is switched
//! to the new contents, and then the new files replace the links. At every moment the two names lead to a matching pair.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use crate::plain::{Staged, create_folder, naming, swap_link, sync_folder_of};

const STAGE: &str = ".renewing-";

/// The files must exist, on one file system. A link of the user's stays, and its target is replaced.
pub fn replace_together(files: Vec<(PathBuf, Staged)>) -> io::Result<()> {
    let Some((first, _)) = files.first() else { return Ok(()) };
    let prefix = format!("{STAGE}{}-", name_of(first).display());
    let first = resolve_user_links(first)?;
    let stage_name = format!("{prefix}{:016x}", getrandom::u64().map_err(io::Error::other)?);
    let folder = first.with_file_name(".");
    let stage = first.with_file_name(&stage_name);
    let old = stage.join("old");
    let new = stage.join("new");
    let switch = stage.join("side");
    let temp_link = stage.join("spare");
    create_folder(&old).and_then(|()| create_folder(&new))?;

    let mut paths = Vec::new();
    for (path, mut staged) in files {
        let path = path.as_path();
        path.canonicalize().and_then(|real| fs::hard_link(real, old.join(name_of(path)))).map_err(naming(path))?;
        staged.path = new.join(name_of(path));
        staged.commit(false)?;
        paths.push((resolve_user_links(path)?, name_of(path).to_path_buf()));
    }
    sync_folder_of(&old.join("any"))?;
    swap_link(&switch, "old".as_ref(), &temp_link)?;
    for (path, name) in &paths {
        // The link is relative where possible, since a pod mounts the folder elsewhere.
        let base = if path.parent() == first.parent() { stage_name.as_ref() } else { stage.as_path() };
        swap_link(path, &base.join("side").join(name), &temp_link)?;
    }
    swap_link(&switch, "new".as_ref(), &temp_link)?;
    for (path, name) in &paths {
        let replace_link = || fs::hard_link(new.join(name), &temp_link).and_then(|()| fs::rename(&temp_link, path));
        replace_link().and_then(|()| sync_folder_of(path)).map_err(naming(path))?;
    }

    // This also removes the staging folders of interrupted runs, since no link leads to them any more.
    for entry in fs::read_dir(&folder).map_err(naming(&folder))?.flatten() {
        if entry.file_name().to_string_lossy().starts_with(&prefix) {
            fs::remove_dir_all(entry.path()).map_err(naming(&entry.path()))?;
        }
    }
    Ok(())
}

/// Follows the user's links, but not those that an interrupted run has left.
fn resolve_user_links(path: &Path) -> io::Result<PathBuf> {
    let mut resolved = std::path::absolute(path)?;
    while let Some(target) = fs::read_link(&resolved).ok().filter(|target| !target.to_string_lossy().contains(STAGE)) {
        resolved.metadata().map_err(naming(path))?;
        resolved = resolved.with_file_name(target);
    }
    Ok(resolved)
}

fn name_of(path: &Path) -> &Path {
    path.file_name().map_or(path, Path::new)
}
