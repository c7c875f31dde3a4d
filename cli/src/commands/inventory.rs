//! `csrkit inventory`.

use std::io::Read;
use std::path::Path;

use csrkit::inventory::{Inventory, is_named_as_certificate, is_skipped, is_worth_searching};
use csrkit::{AwsLc, Timestamp, Zeroizing};
use csrkit_cluster::Survey;
use csrkit_store::files;
use walkdir::{DirEntry, WalkDir};

use crate::args::{InventoryArgs, InventoryFormat};
use crate::error::CommandResult;
use crate::inputs::{name_of, read_input};
use crate::output::{Output, json_line};
use crate::progress::Progress;
use crate::view::{print_metrics, print_table};

/// This much of a file is enough to distinguish text from a database or a program.
const START_BYTES: u64 = 4096;

pub(crate) fn run(args: &InventoryArgs, now: Timestamp, output: &mut Output) -> CommandResult {
    let progress = Progress::new();
    let show = |things: &str, done, total| progress.show(things, done, total);
    let survey = args.cluster.then(|| Survey::connect(&args.connection.connection(), &show));
    let admins = survey.iter().flatten().map(Survey::admins).next().unwrap_or_default();
    let mut inventory = Inventory::new(now, args.warn, admins, &AwsLc);
    let passed_over = Vec::from_iter(args.paths.iter().flat_map(|path| add_path(&mut inventory, path, &progress)));
    match survey {
        Some(Ok(survey)) => {
            survey.fill(&mut inventory);
            inventory.unreadable.extend(survey.into_gaps());
        }
        // The metrics must still be written, and say so.
        Some(Err(error)) => inventory.unreadable.push(format!("could not look at the cluster: {error}")),
        None => {}
    }
    drop(progress);

    let (gaps, uncompared) = (std::mem::take(&mut inventory.unreadable), inventory.describe_uncompared_keys());
    let mut has_expired = false;
    let entries = inventory.into_entries().inspect(|entry| has_expired |= entry.expired);
    match args.output {
        InventoryFormat::Json => entries.for_each(|entry| output.result(&json_line(&entry))),
        InventoryFormat::Prometheus => print_metrics(entries, gaps.len(), now, |text| output.result(text)),
        InventoryFormat::Text => print_table(entries, args.verbose, gaps.len(), |text| output.result(text)),
    }
    if let Some(warning) = uncompared {
        output.warning(&warning);
    }
    for file in passed_over {
        let message = "it is large and seems to be something else, so it was passed over";
        output.warning(&format!("{}: {message}", file.path().display()));
    }
    output.conclude(has_expired, &gaps);
    Ok(())
}

/// Returns the files that were not worth searching.
fn add_path(inventory: &mut Inventory<'_>, root: &Path, progress: &Progress) -> Vec<DirEntry> {
    if !root.is_dir() {
        add_file(inventory, root, true);
        return Vec::new();
    }
    let is_searched = |entry: &DirEntry| entry.depth() == 0 || !is_skipped(&entry.file_name().to_string_lossy());
    let mut found = Vec::new();
    for entry in WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_searched) {
        match entry {
            Ok(entry) => found.extend(entry.file_type().is_file().then_some(entry)),
            Err(error) if error.loop_ancestor().is_some() => {}
            Err(error) => inventory.unreadable.push(error.to_string()),
        }
    }
    let (found, passed_over): (Vec<_>, _) = found.into_iter().partition(|file| is_wanted(file).unwrap_or(true));
    let mut has_any = false;
    for (done, entry) in (1..).zip(&found) {
        has_any |= add_file(inventory, entry.path(), is_named_as_certificate(&entry.file_name().to_string_lossy()));
        progress.show("files", done, found.len() as u64);
    }
    if !has_any {
        inventory.note_empty(&root.to_string_lossy(), true);
    }
    passed_over
}

fn is_wanted(file: &DirEntry) -> std::io::Result<bool> {
    let mut start = Zeroizing::new(Vec::with_capacity(START_BYTES as usize));
    std::fs::File::open(file.path())?.take(START_BYTES).read_to_end(&mut start)?;
    Ok(is_worth_searching(&file.file_name().to_string_lossy(), file.metadata()?.len(), &start))
}

/// Returns whether it has a certificate, or may have.
fn add_file(inventory: &mut Inventory<'_>, path: &Path, must_have_one: bool) -> bool {
    let (shown, name) = (name_of(path), path.file_name().unwrap_or_default().to_string_lossy());
    let read = |name: &str| files::read_unnamed(&path.with_file_name(name)).map_err(|error| error.to_string());
    let file = read_input(path).map(Zeroizing::new);
    let content = file.as_ref().map(|file| file.as_slice()).map_err(ToString::to_string);
    inventory.add_read_file(&shown, &name, content, &read, must_have_one)
}
