//! Which programs on this machine read a folder, and for how long they have run.

use std::fs;
use std::path::Path;
use std::time::Duration;

/// Linux counts a process's start in hundredths of a second.
const MILLISECONDS_PER_TICK: u64 = 10;

/// The name and uptime of each process that has a path below one of `folders` among its arguments. The list is empty
/// without Linux's `/proc`.
pub(super) fn reading(folders: &[&Path]) -> Vec<(String, Duration)> {
    let folders = folders.iter().filter_map(|folder| std::path::absolute(folder).ok());
    let folders: Vec<_> = folders.flat_map(|folder| folder.canonicalize().into_iter().chain([folder])).collect();
    let is_inside = |argument: &str| {
        let path = Path::new(argument.split_once('=').map_or(argument, |(_, value)| value));
        folders.iter().any(|folder| path.starts_with(folder))
    };
    let describe = |process: &Path| {
        let command = String::from_utf8(fs::read(process.join("cmdline")).ok()?).ok()?;
        let mut arguments = command.split('\0');
        let name = Path::new(arguments.next()?).file_name()?.to_str()?;
        if !arguments.any(is_inside) {
            return None;
        }
        // One tick is subtracted, so that rounding never makes a process seem older than it is.
        let ticks = start_of(Path::new("/proc/self"))?.checked_sub(start_of(process)? + 1)?;
        Some((name.into(), Duration::from_millis(ticks * MILLISECONDS_PER_TICK)))
    };
    fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(|entry| describe(&entry.path())).collect()
}

/// The start time is the 22nd field of `stat`. The second field is the name in brackets, which may hold spaces.
fn start_of(process: &Path) -> Option<u64> {
    fs::read_to_string(process.join("stat")).ok()?.rsplit_once(')')?.1.split_whitespace().nth(19)?.parse().ok()
}
