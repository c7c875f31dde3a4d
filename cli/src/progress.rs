//! A progress bar, which is shown only on a terminal.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// A bar for anything quicker would only flicker.
const SHOW_AFTER: Duration = Duration::from_millis(200);

/// It clears itself when it is dropped.
pub(crate) struct Progress(ProgressBar);

impl Progress {
    pub(crate) fn new() -> Self {
        let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} {msg}").expect("the template is valid");
        Self(ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear))
    }

    pub(crate) fn show(&self, things: &str, done: u64, total: u64) {
        if self.0.elapsed() >= SHOW_AFTER {
            self.0.update(|state| {
                state.set_len(total);
                state.set_pos(done);
            });
            self.0.set_message(String::from(things));
        }
    }

    /// Takes the bar away while `print` writes.
    pub(crate) fn around(&self, print: impl FnOnce()) {
        if self.0.elapsed() < SHOW_AFTER { print() } else { self.0.suspend(print) }
    }
}
