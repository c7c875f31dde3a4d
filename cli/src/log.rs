//! The JSON lines of the commands that keep running.
//!
//! A thread of its own writes them, so that a log that nobody reads holds up nothing else.

use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::time::Duration;

use serde_json::{Map, Value, json};
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

/// A requester chooses how long its names are.
const MAX_VALUE_BYTES: usize = 2000;
const WAITING_LINES: usize = 2048;
/// Waking this thread for each line would take a twentieth of the CPU of a busy controller.
const BATCH_INTERVAL: Duration = Duration::from_millis(10);
const TIME_TO_FLUSH: Duration = Duration::from_millis(300);

/// Dropping it waits a moment for the last lines.
pub(crate) struct Log {
    lines: Lines,
    flushed: Receiver<()>,
}

#[derive(Clone)]
struct Lines {
    /// An empty line asks the thread to confirm that all earlier lines are written.
    sender: SyncSender<Vec<u8>>,
    dropped: Arc<AtomicU64>,
}

pub(crate) fn start() -> Log {
    let (sender, waiting) = sync_channel(WAITING_LINES);
    let (confirm, flushed) = sync_channel(1);
    let lines = Lines { sender, dropped: Arc::default() };
    let dropped = lines.dropped.clone();
    std::thread::spawn(move || write_out(&waiting, &dropped, &confirm));

    let writer = lines.clone();
    let format = tracing_subscriber::fmt::layer()
        .json()
        .flatten_event(true)
        .with_target(false)
        .with_current_span(false)
        .with_span_list(false);
    // The libraries' own lines repeat ours, and may quote whole objects.
    let ours = Targets::new().with_target("csrkit_cluster", Level::INFO).with_target("csrkit_store", Level::INFO);
    tracing_subscriber::registry().with(format.with_writer(move || writer.clone())).with(ours).init();
    Log { lines, flushed }
}

fn write_out(waiting: &Receiver<Vec<u8>>, dropped: &AtomicU64, confirm: &SyncSender<()>) {
    for first in waiting {
        let lines = Vec::from_iter([first].into_iter().chain(waiting.try_iter().take(WAITING_LINES)));
        let _ = io::stderr().write_all(&lines.concat());
        if let count @ 1.. = dropped.swap(0, Relaxed) {
            let (timestamp, message) = (jiff::Timestamp::now().to_string(), "dropped lines, since nobody read the log");
            let notice = json!({ "timestamp": timestamp, "level": "WARN", "message": message, "lines": count });
            let _ = io::stderr().write_all(format!("{notice}\n").as_bytes());
        }
        if lines.iter().any(Vec::is_empty) {
            let _ = confirm.send(());
        }
        std::thread::sleep(BATCH_INTERVAL);
    }
}

/// Each write is one whole line.
impl Write for Lines {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        let bounded = if line.len() > MAX_VALUE_BYTES { shortened(line)? } else { line.to_vec() };
        if self.sender.try_send(bounded).is_err() {
            self.dropped.fetch_add(1, Relaxed);
        }
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Drop for Log {
    fn drop(&mut self) {
        if self.lines.sender.try_send(Vec::new()).is_ok() {
            let _ = self.flushed.recv_timeout(TIME_TO_FLUSH);
        }
    }
}

fn shortened(line: &[u8]) -> io::Result<Vec<u8>> {
    let mut fields: Map<String, Value> = serde_json::from_slice(line)?;
    for value in fields.values_mut() {
        if let Some(text) = value.as_str().filter(|text| text.len() > MAX_VALUE_BYTES) {
            let (start, rest) = text.split_at(text.floor_char_boundary(MAX_VALUE_BYTES));
            *value = format!("{start}... ({} more bytes)", rest.len()).into();
        }
    }
    Ok(format!("{}\n", Value::Object(fields)).into_bytes())
}
