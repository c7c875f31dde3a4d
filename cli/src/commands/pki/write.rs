//! Writing a plan's files into a folder.

use std::io;
use std::path::PathBuf;

use crate::error::Error;
use csrkit::{Finding, NewFile, PkiFolder, PkiPlan, Timestamp};
use csrkit_store::files::{self, Readers, Staged, is_same_file};

use super::folder::Folder;
use crate::output::{Output, Status};
use crate::view::Screen;

/// If it stops halfway, the error says which files have changed.
pub(super) fn write(folder: &Folder, new: &[NewFile]) -> Result<(), Error> {
    check_links(folder, new)?;
    stage_and_commit(folder, new).map_err(|error| {
        let is_written = |file: &&NewFile| {
            files::read(&folder.path_of(&file.path)).is_ok_and(|held| *held == file.content.as_bytes())
        };
        let written: Vec<&str> = new.iter().filter(is_written).map(|file| file.path.as_str()).collect();
        if written.is_empty() {
            format!("{error}. No file has changed").into()
        } else {
            format!("{error}. Only these files have changed: {}. Run this again to finish", written.join(", ")).into()
        }
    })
}

/// Copies the files that would be replaced, to where kubeadm keeps its own backups.
pub(super) fn back_up(folder: &Folder, new: &[NewFile], now: Timestamp) -> io::Result<PathBuf> {
    let stem = format!("csrkit-backup-{}", now.to_string().replace(['T', ':'], "-").trim_end_matches('Z'));
    let names = (1..).map(|number| if number == 1 { stem.clone() } else { format!("{stem}.{number}") });
    let backup = names.map(|name| folder.root.join("tmp").join(name)).find(|path| !path.exists()).unwrap_or_default();
    for file in new.iter().filter(|file| folder.has(&file.path)) {
        let copy = backup.join(&file.path);
        files::create_folder(&copy.with_file_name(""))?;
        files::write(&copy, &files::read(&folder.path_of(&file.path))?, Readers::Owner, false)?;
    }
    Ok(backup)
}

/// Writing through a link must not replace a key that something else needs, as when `apiserver.key` is `sa.key`.
pub(super) fn check_links(folder: &Folder, new: &[NewFile]) -> Result<(), Error> {
    let is_same = |one: &str, other: &str| is_same_file(&folder.path_of(one), &folder.path_of(other));
    for name in new.iter().map(|file| file.path.as_str()) {
        for other in PkiFolder::new().paths().iter().filter(|other| *other != name && is_same(name, other)) {
            let is_combined = *other == other_half(name);
            let shares_whole_pair = is_same(&other_half(name), &other_half(other));
            if !is_combined && !shares_whole_pair {
                let remedy = "give each a file of its own";
                return Err(format!("{name} is the same file as {other}, which a new one would break: {remedy}").into());
            }
        }
    }
    Ok(())
}

/// Nothing gets its name before everything is on disk.
fn stage_and_commit(folder: &Folder, new: &[NewFile]) -> io::Result<()> {
    let mut staged = Vec::new();
    for file in new {
        let path = folder.path_of(&file.path);
        let readers = if file.is_secret { Readers::Service } else { Readers::Everyone };
        files::create_folder(&path.with_file_name(""))?;
        staged.push((&file.path, Staged::new(&path, file.content.as_bytes(), readers, folder.has(&file.path))?));
    }
    let mut staged = staged.into_iter().peekable();
    while let Some((name, file)) = staged.next() {
        let replaces_pair = |other: &str| other == other_half(name) && folder.has(name) && folder.has(other);
        let Some((other_name, other_file)) = staged.next_if(|(other, _)| replaces_pair(other)) else {
            file.commit(folder.has(name))?;
            continue;
        };
        let path = folder.path_of(name);
        let other_path = folder.path_of(other_name);
        if is_same_file(&path, &other_path) {
            // The plan gives both the certificate and the key to each.
            file.commit(true)?;
        } else {
            files::replace_together(vec![(path, file), (other_path, other_file)])?;
        }
    }
    Ok(())
}

/// A certificate's key, or a key's certificate. A kubeconfig is both.
fn other_half(name: &str) -> String {
    match name.rsplit_once('.') {
        Some((stem, "crt")) => format!("{stem}.key"),
        Some((stem, "key")) => format!("{stem}.crt"),
        _ => name.into(),
    }
}

pub(super) fn report(folder: &Folder, deed: &str, mut plan: PkiPlan, output: &mut Output) {
    folder.spell_remedies(&mut plan.findings);
    output.note(&Screen::stderr().plan(deed, &folder.place(), &plan));
    if plan.findings.iter().any(Finding::is_error) {
        output.raise(Status::Refused);
    }
}
