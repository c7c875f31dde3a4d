//! Text for people. Every value from a request passes through `printable` on its way here.

mod certificate;
mod doctor;
mod folder;
mod inventory;
mod list;
mod page;
mod prometheus;
mod rotation;

pub(crate) use rotation::FINGERPRINT_CHARS;

use console::{Color, Style, Term};
use csrkit::objects::RequestKind;
pub(crate) use csrkit::quote_for_shell as shell_word;
use csrkit::{Report, State, Verdict, printable};
pub(crate) use inventory::print_table;
pub(crate) use list::{Row, Tally};
pub(crate) use prometheus::print_metrics;

const MAX_WIDTH: usize = 110;

/// How one of the two output streams is to be written.
#[derive(Clone, Copy)]
pub(crate) struct Screen {
    has_colour: bool,
    /// This is None in a pipe, where lines are not wrapped.
    width: Option<usize>,
}

impl Screen {
    pub(crate) fn stdout() -> Self {
        Self::new(&Term::stdout())
    }

    pub(crate) fn stderr() -> Self {
        Self::new(&Term::stderr())
    }

    pub(crate) fn error(self, message: &str) -> String {
        format!("{} {}\n", self.paint("error:", Style::new().red().bold()), printable(message))
    }

    pub(crate) fn warning(self, message: &str) -> String {
        format!("{} {}\n", self.paint("warning:", Style::new().yellow().bold()), printable(message))
    }

    fn new(term: &Term) -> Self {
        let size = if term.is_term() { term.size_checked() } else { None };
        let width = size.map(|(_, columns)| usize::from(columns).min(MAX_WIDTH));
        Self { has_colour: term.features().colors_supported(), width }
    }

    fn paint(self, text: &str, style: Style) -> String {
        style.force_styling(self.has_colour).apply_to(text).to_string()
    }

    fn dim(self, text: &str) -> String {
        self.paint(text, Style::new().dim())
    }

    /// Writes `text` after `label`, and wraps it with a hanging indent.
    fn hanging(self, label: &str, text: &str) -> String {
        let text = printable(text);
        let Some(width) = self.width else { return format!("{label}{text}\n") };
        let indent = " ".repeat(console::measure_text_width(label));
        let options = textwrap::Options::new(width.saturating_sub(indent.len()).max(20))
            .break_words(false)
            .word_splitter(textwrap::WordSplitter::NoHyphenation);
        format!("{label}{}\n", textwrap::wrap(&text, options).join(&format!("\n{indent}")))
    }
}

pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Describes a duration in its largest unit alone, such as "3 days".
fn span(seconds: u64) -> String {
    let units = [(86_400, "day"), (3600, "hour"), (60, "minute")];
    let (size, unit) = units.into_iter().find(|(size, _)| seconds >= *size).unwrap_or((1, "second"));
    counted((seconds / size) as usize, unit)
}

/// The word that leads a page or a row, with its mark and colour.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Outcome {
    Issued,
    /// Its spec is not at fault, but it has no certificate.
    Stuck,
    /// A Pod that waits for no certificate now, and would not get its next one.
    Refused,
    Judged(Verdict),
}

impl Outcome {
    /// The request's state takes precedence over the verdict, unless the spec has an error.
    pub(crate) fn of_check(report: &Report) -> Self {
        match (report.kind(), report.state) {
            _ if !report.has_errors() => Self::of_history(report),
            (RequestKind::Pod, None | Some(State::Issued)) => Self::Refused,
            (RequestKind::Pod | RequestKind::Csr, _) => Self::of_verdict(report),
        }
    }

    pub(crate) fn of_history(report: &Report) -> Self {
        match report.state {
            Some(State::Issued) => Self::Issued,
            _ if report.setback().is_some() => Self::Stuck,
            _ => Self::of_verdict(report),
        }
    }

    /// A request that Kubernetes accepts is shown as ignored if this call does not serve its signer.
    fn of_verdict(report: &Report) -> Self {
        match report.verdict {
            Verdict::Accepted if report.has_errors() => Self::Judged(Verdict::Ignored),
            verdict => Self::Judged(verdict),
        }
    }

    fn word(self) -> &'static str {
        match self {
            Self::Issued => "issued",
            Self::Stuck => "stuck",
            Self::Refused => "refused",
            Self::Judged(verdict) => verdict.as_str(),
        }
    }

    fn badge(self, screen: Screen) -> String {
        let (mark, colour) = match self {
            Self::Issued | Self::Judged(Verdict::Accepted) => ('✓', Color::Green),
            Self::Stuck => ('!', Color::Yellow),
            Self::Judged(Verdict::Ignored) => ('-', Color::Yellow),
            Self::Refused | Self::Judged(_) => ('✗', Color::Red),
        };
        screen.paint(&format!("{mark} {}", self.word()), Style::new().fg(colour).bold())
    }
}
