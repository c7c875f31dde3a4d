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

/// A finding, with the first place that has it if not all places do.
type PlacedFinding<'a> = (&'a Finding, Option<&'a Entry>);

/// Passes the table to `print` row by row. `unread` is the number of places that could not be read.
pub(crate) fn print_table(
    entries: impl Iterator<Item = Entry>,
    is_verbose: bool,
    unread: usize,
    mut print: impl FnMut(&str),
) {
    let screen = Screen::stdout();
    let mut entries = entries.peekable();
    if entries.peek().is_some() {
        let heading = format!("{:NAME_WIDTH$} {:11} {:21} {:11} WHERE", "CERTIFICATE", "EXPIRES", "LIFETIME", "LEFT");
        print(&(screen.dim(&heading) + "\n"));
    }
    let (mut rows, mut places, mut by_code) = (0, 0, BTreeMap::new());
    while let Some(first) = entries.next() {
        let mut copies = vec![first];
        while let Some(copy) = entries.next_if(|next| next.certificate.fingerprint == copies[0].certificate.fingerprint)
        {
            copies.push(copy);
        }
        let findings = findings_of(&copies);
        print(&row(screen, &copies, &findings, is_verbose));
        rows += 1;
        places += copies.len();
        findings.iter().for_each(|(finding, _)| *by_code.entry(finding.code).or_insert(0) += 1);
    }
    let found = COUNTED.iter().filter_map(|(code, words)| Some(format!("{} {words}", by_code.get(code.as_str())?)));
    let found = Vec::from_iter(found).join(", ");
    let gap = if rows == 0 { "" } else { "\n" };
    let found = if found.is_empty() { found } else { format!(": {found}") };
    let unread =
        if unread == 0 { String::new() } else { format!(" {} could not be read.", counted(unread, "other place")) };
    print(&format!("{gap}{} in {}{found}.{unread}\n", counted(rows, "certificate"), counted(places, "place")));
}

/// The entries are those of one certificate.
fn row(screen: Screen, entries: &[Entry], findings: &[PlacedFinding<'_>], is_verbose: bool) -> String {
    let Entry { certificate, seconds_left, expired, .. } = &entries[0];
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
    let max_places = if is_verbose { usize::MAX } else { SHOWN_PLACES };
    let (shown, hidden) = entries.split_at(max_places.min(entries.len()));
    let mut places = Vec::from_iter(shown.iter().map(|entry| printable(&entry.source.to_string()).into_owned()));
    if !hidden.is_empty() {
        places.push(screen.dim(&format!("and {} more", hidden.len())));
    }
    let mut text = format!("{label}{}\n", places.join(&format!("\n{:1$}", "", NAME_WIDTH + LIFETIME_WIDTH + 2)));

    // The bar already shows how much time is left.
    for (finding, only_in) in findings.iter().filter(|(finding, _)| is_verbose || !is_about_end(finding)) {
        let place = only_in.map(|entry| format!(" ({})", entry.source)).unwrap_or_default();
        text += &screen
            .hanging(&screen.paint("  ! ", Style::new().yellow().bold()), &format!("{}{place}", finding.message));
        text.extend(is_verbose.then(|| screen.fix(&finding.advice, &finding.commands)));
    }
    text
}

fn is_about_end(finding: &Finding) -> bool {
    matches!(finding.kind(), FindingCode::CertificateExpired | FindingCode::CertificateExpiring)
}

/// Returns each kind of finding once.
fn findings_of(entries: &[Entry]) -> Vec<PlacedFinding<'_>> {
    let mut found: Vec<PlacedFinding<'_>> = Vec::new();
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
