//! A table of many requests, with one line for each, and its summary.

use std::collections::BTreeMap;

use console::{Alignment, measure_text_width, pad_str};
use csrkit::{Finding, Report, printable};

use super::{Outcome, Screen, counted};

/// A longer cell shifts only its own line, and does not widen the column.
const MAX_COLUMN_WIDTH: usize = 48;

pub(crate) struct Row {
    outcome: Outcome,
    /// The request's name, signer and state.
    cells: [String; 3],
    remark: String,
}

/// How many requests ended in each way.
#[derive(Default)]
pub(crate) struct Tally {
    outcomes: BTreeMap<Outcome, usize>,
    with_warnings: usize,
}

impl Row {
    pub(crate) fn new(outcome: Outcome, report: &Report, findings: &[Finding]) -> Self {
        let name = report.name.clone().unwrap_or_else(|| report.source.to_string());
        let signer = report.signer_name.as_deref().unwrap_or("(no signer)");
        let guess = if report.alternatives.is_empty() { "" } else { " (best fit)" };
        let signer = format!("{}{guess}", signer.strip_prefix("kubernetes.io/").unwrap_or(signer));
        let state = report.state.map(|state| state.to_string()).unwrap_or_default();
        let remark = match (report.setback().or(findings.first()), findings.len()) {
            (None, _) => String::new(),
            (Some(only), ..=1) => only.message.clone(),
            (Some(first), count) => format!("{} (and {} more)", first.message, count - 1),
        };
        let cells = [name, signer, state].map(|cell| printable(&cell).into_owned());
        Self { outcome, cells, remark: printable(&remark).into_owned() }
    }
}

impl Tally {
    pub(crate) fn add(&mut self, outcome: Outcome, has_warnings: bool) {
        *self.outcomes.entry(outcome).or_default() += 1;
        self.with_warnings += usize::from(has_warnings);
    }
}

impl Screen {
    pub(crate) fn table(self, rows: &[Row]) -> String {
        let cells_of = |row: &Row| {
            let [name, signer, state] = &row.cells;
            [row.outcome.badge(self), name.clone(), self.dim(signer), self.dim(state)]
        };
        let mut widths = [0; 4];
        for row in rows {
            for (width, cell) in widths.iter_mut().zip(cells_of(row)) {
                *width = measure_text_width(&cell).min(MAX_COLUMN_WIDTH).max(*width);
            }
        }
        let mut table = String::new();
        for row in rows {
            let cells = cells_of(row);
            let padded = cells
                .iter()
                .zip(widths)
                .filter(|(_, width)| *width > 0)
                .map(|(cell, width)| pad_str(cell, width, Alignment::Left, None));
            let line = padded.chain([row.remark.as_str().into()]).collect::<Vec<_>>().join("  ");
            table.extend([line.trim_end(), "\n"]);
        }
        table
    }

    /// Counts the outcomes, and suggests `--verbose` if the rows have left out any details.
    pub(crate) fn summary(self, tally: &Tally, requests: usize, mounts: usize, rows: &[Row]) -> String {
        let total = requests + mounts;
        let errors = total - tally.outcomes.values().sum::<usize>();
        let mut counts: Vec<String> =
            tally.outcomes.iter().map(|(outcome, count)| format!("{count} {}", outcome.word())).collect();
        counts.extend((errors > 0).then(|| format!("{errors} stopped by an error")));
        let mut summary = match (requests, mounts) {
            (_, 0) => counted(requests, "request"),
            (0, _) => counted(mounts, "mounted certificate"),
            _ => format!("{} and {}", counted(requests, "request"), counted(mounts, "mounted certificate")),
        };
        if total > 0 {
            summary += &format!(": {}", counts.join(", "));
        }
        if tally.with_warnings > 0 {
            summary += &format!("; {} with warnings", tally.with_warnings);
        }
        let hint = if rows.iter().any(|row| !row.remark.is_empty()) {
            self.dim(" Add --verbose for every finding and its remedy.")
        } else {
            String::new()
        };
        format!("{}{summary}.{hint}\n", if rows.is_empty() { "" } else { "\n" })
    }
}
