//! Results go to stdout, and everything else to stderr. This also keeps the exit status.

use std::io::{self, BufWriter, ErrorKind, Stdout, Write};
use std::process::ExitCode;

use csrkit::printable;
use serde::Serialize;

use crate::error::CommandResult;
use crate::view::Screen;

/// The exit status. The highest one that is raised wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Status {
    Fine = 0,
    Refused = 1,
    Unusable = 2,
}

pub(crate) struct Output {
    /// This is None once writing has failed.
    stdout: Option<BufWriter<Stdout>>,
    status: Status,
    /// A fault of the CA fails every request in the same way, and is printed only once.
    last_error: String,
}

impl Output {
    pub(crate) fn new() -> Self {
        Self {
            stdout: Some(BufWriter::with_capacity(1 << 16, io::stdout())),
            status: Status::Fine,
            last_error: String::new(),
        }
    }

    pub(crate) fn result(&mut self, text: &str) {
        self.bytes(text.as_bytes());
    }

    pub(crate) fn bytes(&mut self, bytes: &[u8]) {
        self.write(|stdout| stdout.write_all(bytes));
    }

    /// Prints a result, and fails unless all of it was written.
    pub(crate) fn deliver(&mut self, bytes: &[u8]) -> CommandResult {
        self.bytes(bytes);
        self.flush();
        if self.stdout.is_some() { Ok(()) } else { Err("the result could not be printed".into()) }
    }

    pub(crate) fn note(&mut self, text: &str) {
        if !text.is_empty() {
            // This keeps the order where both streams are one terminal.
            self.flush();
            let _ = io::stderr().write_all(text.as_bytes());
        }
    }

    pub(crate) fn warning(&mut self, message: &str) {
        self.note(&Screen::stderr().warning(message));
    }

    pub(crate) fn error(&mut self, message: &str) {
        self.raise(Status::Unusable);
        if self.last_error != message {
            self.last_error = message.into();
            self.note(&Screen::stderr().error(message));
        }
    }

    pub(crate) fn refusal(&mut self, message: &str) {
        self.raise(Status::Refused);
        self.note(&Screen::stderr().error(message));
    }

    /// Sets the exit status. A fault that was found takes precedence over anything that could not be checked.
    pub(crate) fn conclude(&mut self, has_found_fault: bool, gaps: &[String]) {
        gaps.iter().for_each(|gap| self.note(&Screen::stderr().error(gap)));
        self.raise(match (has_found_fault, gaps) {
            (true, _) => Status::Refused,
            (false, []) => Status::Fine,
            (false, _) => Status::Unusable,
        });
    }

    pub(crate) fn raise(&mut self, status: Status) {
        self.status = self.status.max(status);
    }

    pub(crate) fn flush(&mut self) {
        self.write(Write::flush);
    }

    pub(crate) fn finish(mut self) -> ExitCode {
        self.flush();
        ExitCode::from(self.status as u8)
    }

    /// After a closed pipe the work goes on unprinted, so that the exit status stays true.
    fn write(&mut self, write: impl FnOnce(&mut BufWriter<Stdout>) -> io::Result<()>) {
        if let Some(Err(error)) = self.stdout.as_mut().map(write) {
            self.stdout = None;
            if error.kind() != ErrorKind::BrokenPipe {
                self.error(&format!("cannot write the results: {error}"));
            }
        }
    }
}

/// One line of JSON that is safe on a terminal too: serde leaves C1 controls and direction marks raw.
pub(crate) fn json_line(value: &impl Serialize) -> String {
    let json = serde_json::to_string(value).expect("the core's types have only string keys");
    if printable(&json) == json {
        return json + "\n";
    }
    let mut line = String::with_capacity(json.len());
    for c in json.chars() {
        if printable(c.encode_utf8(&mut [0; 4])).starts_with(c) {
            line.push(c);
        } else {
            line.extend(c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")));
        }
    }
    line + "\n"
}
