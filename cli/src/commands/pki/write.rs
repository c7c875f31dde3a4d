//! Writing a plan's files into a folder.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{fs, io};

use csrkit::{Finding, NewFile, PkiPlan, Timestamp, pki_layout as layout};
use csrkit_store::files::{self, Readers, Staged, UNFINISHED, is_same_file};

use super::folder::Folder;
use crate::error::Error;
use crate::output::{Output, Status};
use crate::view::Screen;

/// Writes the plan's files. If it stops halfway, the error says which files have changed.
pub(super) fn write(folder: &Folder, plan: &PkiPlan) -> Result<(), Error> {
    check_links(folder, plan)?;
    stage_and_commit(folder, &plan.files).map_err(|error| {
        let is_written = |file: &&NewFile| {
            files::read(&folder.path_of(&file.path)).is_ok_and(|content| *content == file.content.as_bytes())
        };
        let written: Vec<&str> = plan.files.iter().filter(is_written).map(|file| file.path.as_str()).collect();
        if written.is_empty() {
            format!("{error}. No file has changed").into()
        } else {
            format!("{error}. Only these files have changed: {}. Run this again to finish", written.join(", ")).into()
        }
    })
}

/// Backs up, writes and deletes. Returns the backup's folder, if there was anything to keep.
pub(super) fn replace(folder: &Folder, plan: &PkiPlan, now: Timestamp) -> Result<Option<PathBuf>, Error> {
    // The folder is locked, so any unfinished file is from a killed run. It may hold a key.
    for entry in folder.places().iter().flat_map(|place| place.read_dir()).flatten().flatten() {
        if entry.file_name().to_string_lossy().starts_with(UNFINISHED) {
            let _ = fs::remove_file(entry.path());
        }
    }
    let touched = plan.files.iter().map(|file| &file.path).chain(&plan.remove).filter(|name| folder.files.has(name));
    let backup = back_up(folder, touched.collect(), now).map_err(|error| format!("{error}. No file has changed"))?;
    let change = || -> Result<(), Error> {
        write(folder, plan)?;
        let remove = |path: PathBuf| fs::remove_file(&path).map_err(files::naming(&path));
        let removed = plan.remove.iter().try_for_each(|name| remove(folder.path_of(name)));
        removed.map_err(|error| format!("{error}. Run this again to finish").into())
    };
    change().map_err(|error| match &backup {
        Some(backup) => format!("{error}. The old files are in {}", backup.display()).into(),
        None => error,
    })?;
    Ok(backup)
}

fn back_up(folder: &Folder, names: BTreeSet<&String>, now: Timestamp) -> io::Result<Option<PathBuf>> {
    let stem = format!("csrkit-backup-{}", now.to_string().replace(['T', ':'], "-").trim_end_matches('Z'));
    let numbered = (1..).map(|number| if number == 1 { stem.clone() } else { format!("{stem}.{number}") });
    let backup = numbered.map(|name| folder.backups.join(name)).find(|path| !path.exists()).unwrap_or_default();
    for name in &names {
        // The copies get the originals' owners and modes, since restoring them brings those back.
        for inner in Path::new(name).ancestors().skip(1).collect::<Vec<_>>().into_iter().rev() {
            let original = folder.path_of(&inner.join(".").to_string_lossy());
            files::create_folder_like(&backup.join(inner), &original)?;
        }
        files::copy(&folder.path_of(name), &backup.join(name))?;
    }
    Ok((!names.is_empty()).then_some(backup))
}

pub(super) fn check_links(folder: &Folder, plan: &PkiPlan) -> Result<(), Error> {
    // Each file is compared with all the others, so its path is resolved only once.
    let mut resolved = BTreeMap::<PathBuf, Option<PathBuf>>::new();
    let mut resolve = |path| resolved.entry(path).or_insert_with_key(|path| path.canonicalize().ok()).clone();
    Ok(plan.check_links(|name, other| {
        let (path, other) = (folder.path_of(name), folder.path_of(other));
        path != other && resolve(path).is_some_and(|real| resolve(other) == Some(real))
    })?)
}

/// No file is renamed into place before all of them are on disk.
fn stage_and_commit(folder: &Folder, new: &[NewFile]) -> io::Result<()> {
    let mut staged = Vec::new();
    for file in new {
        let path = folder.path_of(&file.path);
        let readers = if file.is_secret { Readers::Service } else { Readers::Everyone };
        files::create_folder(&path.with_file_name(""))?;
        staged.push((&file.path, Staged::new(&path, file.content.as_bytes(), readers, folder.files.has(&file.path))?));
    }
    let mut staged = staged.into_iter().peekable();
    let mut written = BTreeSet::new();
    while let Some((name, file)) = staged.next() {
        let is_counterpart = |other: &str| other != name && other == layout::counterpart(name);
        let replaces_pair = |other: &str| is_counterpart(other) && folder.files.has(name) && folder.files.has(other);
        let Some((other_name, other_file)) = staged.next_if(|(other, _)| replaces_pair(other)) else {
            // A rotation's record is written twice, and the second write replaces the first.
            file.commit(!written.insert(name) || folder.files.has(name))?;
            continue;
        };
        let path = folder.path_of(name);
        let other_path = folder.path_of(other_name);
        if is_same_file(&path, &other_path) {
            // The plan puts both the certificate and the key into each of the two.
            file.commit(true)?;
        } else {
            files::replace_together(vec![(path, file), (other_path, other_file)])?;
        }
    }
    Ok(())
}

pub(super) fn report(folder: &Folder, verb: &str, plan: &mut PkiPlan, output: &mut Output) {
    folder.spell_remedies(&mut plan.findings);
    output.note(&Screen::stderr().plan(verb, &folder.place(), plan));
    if plan.findings.iter().any(Finding::is_error) {
        output.raise(Status::Refused);
    }
}
