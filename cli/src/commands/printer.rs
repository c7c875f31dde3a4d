//! Prints the result of each request.

use csrkit::{Finding, Manifest, Report};

use crate::inputs::Inputs;
use crate::output::{Output, Status};
use crate::view::{Outcome, Row, Screen, Tally};

/// The result of one request. It is rendered on a worker thread.
pub(super) struct Handled {
    pub(super) outcome: Outcome,
    pub(super) status: Status,
    pub(super) has_warnings: bool,
    /// The output for programs: PEM, JSON or YAML.
    pub(super) data: String,
    /// The output for people.
    pub(super) rendered: Rendered,
}

pub(super) enum Rendered {
    Nothing,
    Page(String),
    Row(Row),
}

/// Prints the results of `check` or `sign`, and ends a list with its table and summary.
pub(super) struct Printer {
    pub(super) screen: Screen,
    /// Whether the text for people is the result, rather than a note beside it.
    is_result: bool,
    tally: Tally,
    rows: Vec<Row>,
    has_pages: bool,
}

impl Printer {
    pub(super) fn new(is_result: bool) -> Self {
        let screen = if is_result { Screen::stdout() } else { Screen::stderr() };
        Self { screen, is_result, tally: Tally::default(), rows: Vec::new(), has_pages: false }
    }

    pub(super) fn deliver(&mut self, handled: Handled, output: &mut Output) {
        self.tally.add(handled.outcome, handled.has_warnings);
        output.raise(handled.status);
        output.result(&handled.data);
        match handled.rendered {
            Rendered::Nothing => {}
            Rendered::Row(row) => self.rows.push(row),
            Rendered::Page(page) => {
                let gap = if std::mem::replace(&mut self.has_pages, true) { "\n" } else { "" };
                self.print(&format!("{gap}{page}"), output);
            }
        }
    }

    pub(super) fn finish(self, inputs: &Inputs, with_summary: bool, output: &mut Output) {
        if with_summary && inputs.is_list() {
            let gap = if self.has_pages { "\n" } else { "" };
            let table = self.screen.table(&self.rows);
            let summary = self.screen.summary(&self.tally, inputs.items.len(), inputs.mounts.len(), &self.rows);
            self.print(&format!("{gap}{table}{summary}"), output);
        }
        // The Pods and Services were used if any Pod was judged.
        if inputs.mounts.is_empty() {
            note_skipped(inputs.skipped, output);
        }
    }

    fn print(&self, text: &str, output: &mut Output) {
        if self.is_result { output.result(text) } else { output.note(text) }
    }
}

pub(super) fn render(screen: Screen, as_page: bool, outcome: Outcome, report: &Report) -> Rendered {
    if as_page {
        Rendered::Page(screen.report(outcome, report))
    } else {
        Rendered::Row(Row::new(outcome, report, &report.findings))
    }
}

pub(super) fn has_warnings(findings: &[Finding]) -> bool {
    findings.iter().any(|finding| !finding.is_error())
}

pub(super) fn yaml_document(manifest: &Manifest) -> String {
    format!("---\n{}", manifest.to_yaml())
}

pub(super) fn note_skipped(count: usize, output: &mut Output) {
    match count {
        0 => {}
        1 => output.note("Skipped 1 object of another kind.\n"),
        count => output.note(&format!("Skipped {count} objects of other kinds.\n")),
    }
}
