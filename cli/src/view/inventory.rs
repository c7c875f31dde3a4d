//! Certificates as a table, one row for each however many places it is in.

use std::collections::BTreeMap;

use console::{Alignment, Style, pad_str};
use csrkit::inventory::Entry;
use csrkit::{Finding, FindingCode, printable};

use super::{Screen, counted};

const NAME_WIDTH: usize = 30;
const LIFETIME_WIDTH: usize = 45;
const SHOWN_PLACES: usize = 3;
const COUNTED: [(FindingCode, &str); 6] = [
    (FindingCode::CertificateExpired, "expired"),
    (FindingCode::CertificateExpiring, "ending soon"),
    (FindingCode::CertificateNotYetValid, "not yet valid"),
    (FindingCode::KeyWeak, "with a weak key"),
    (FindingCode::KeyMismatch, "with the wrong key"),
    (FindingCode::SubjectPrivileged, "for a cluster admin"),
];

pub(crate) struct Table {
    screen: Screen,
    is_verbose: bool,
    rows: usize,
    places: usize,
    by_code: BTreeMap<&'static str, usize>,
}

impl Table {
    pub(crate) fn new(is_verbose: bool) -> Self {
        Self { screen: Screen::stdout(), is_verbose, rows: 0, places: 0, by_code: BTreeMap::new() }
    }

    /// The entries are those of one certificate. The first row comes with the heading.
    pub(crate) fn row(&mut self, entries: &[Entry]) -> String {
        let (screen, Entry { certificate, seconds_left, expired, .. }) = (self.screen, &entries[0]);
        let heading = format!("{:NAME_WIDTH$} {:11} {:21} {:11} WHERE", "CERTIFICATE", "EXPIRES", "LIFETIME", "LEFT");
        let mut text = if self.rows == 0 { screen.dim(&heading) + "\n" } else { String::new() };
        let findings = findings_of(entries);
        self.rows += 1;
        self.places += entries.len();
        findings.iter().for_each(|(finding, _)| *self.by_code.entry(finding.code).or_default() += 1);

        let is_about_dates =
            |finding: &Finding| is_about_end(finding) || finding.kind() == FindingCode::CertificateNotYetValid;
        let colour = if *expired {
            Style::new().red()
        } else if findings.iter().any(|(finding, _)| is_about_dates(finding)) {
            Style::new().yellow()
        } else {
            Style::new().green()
        };
        let lifetime = screen.time_left(certificate, *seconds_left, colour);
        let label =
            format!("{} {} ", padded(&printable(&entries[0].name()), NAME_WIDTH), padded(&lifetime, LIFETIME_WIDTH));
        let max_places = if self.is_verbose { usize::MAX } else { SHOWN_PLACES };
        let (shown, hidden) = entries.split_at(max_places.min(entries.len()));
        let mut places = Vec::from_iter(shown.iter().map(|entry| printable(&entry.source.to_string()).into_owned()));
        if !hidden.is_empty() {
            places.push(screen.dim(&format!("and {} more", hidden.len())));
        }
        text += &format!("{label}{}\n", places.join(&format!("\n{:1$}", "", NAME_WIDTH + LIFETIME_WIDTH + 2)));

        // The bar already shows how much time is left.
        for (finding, only_in) in findings.iter().filter(|(finding, _)| self.is_verbose || !is_about_end(finding)) {
            let place = only_in.map(|entry| format!(" ({})", entry.source)).unwrap_or_default();
            text += &screen
                .hanging(&screen.paint("  ! ", Style::new().yellow().bold()), &format!("{}{place}", finding.message));
            text.extend(self.is_verbose.then(|| screen.fix(&finding.advice, &finding.commands)));
        }
        text
    }

    pub(crate) fn summary(&self, unread: usize) -> String {
        let found =
            COUNTED.iter().filter_map(|(code, words)| Some(format!("{} {words}", self.by_code.get(code.as_str())?)));
        let found = Vec::from_iter(found).join(", ");
        let gap = if self.rows == 0 { "" } else { "\n" };
        let found = if found.is_empty() { found } else { format!(": {found}") };
        let unread =
            if unread == 0 { String::new() } else { format!(" {} could not be read.", counted(unread, "other place")) };
        format!("{gap}{} in {}{found}.{unread}\n", counted(self.rows, "certificate"), counted(self.places, "place"))
    }
}

fn is_about_end(finding: &Finding) -> bool {
    matches!(finding.kind(), FindingCode::CertificateExpired | FindingCode::CertificateExpiring)
}

/// Returns each kind of finding once. A finding that only some places have comes with the first of those.
fn findings_of(entries: &[Entry]) -> Vec<(&Finding, Option<&Entry>)> {
    let mut found: Vec<(&Finding, Option<&Entry>)> = Vec::new();
    for (entry, finding) in entries.iter().flat_map(|entry| entry.findings.iter().map(move |finding| (entry, finding)))
    {
        if found.iter().all(|(known, _)| known.kind() != finding.kind()) {
            let is_everywhere = entries.iter().all(|other| other.findings.contains(finding));
            found.push((finding, (!is_everywhere).then_some(entry)));
        }
    }
    found
}

fn padded(text: &str, width: usize) -> String {
    pad_str(text, width, Alignment::Left, None).into()
}
