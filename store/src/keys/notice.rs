//! Warnings for the operator.

use std::collections::BTreeSet;
use std::io::{self, Write};

use parking_lot::Mutex;

/// Writes to the log if the command keeps one, and otherwise to stderr. Several keys may have the same warning.
pub(super) fn warn_once(message: &str) {
    static GIVEN: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    if !GIVEN.lock().insert(message.into()) {
        return;
    }
    if tracing::dispatcher::has_been_set() {
        tracing::warn!("{message}");
    } else {
        let _ = writeln!(io::stderr(), "warning: {message}");
    }
}
