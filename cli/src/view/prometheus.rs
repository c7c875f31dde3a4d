//! An inventory in Prometheus' text format, for node_exporter's textfile collector.

use csrkit::inventory::Entry;
use csrkit::{Timestamp, printable};

const END: &str = "csrkit_certificate_expiration_timestamp_seconds";
const FINDING: &str = "csrkit_certificate_finding";

/// Passes the metrics to `print` piece by piece. `unread` is the number of places that could not be read.
pub(crate) fn print_metrics(
    entries: impl Iterator<Item = Entry>,
    unread: usize,
    now: Timestamp,
    mut print: impl FnMut(&str),
) {
    print(&header(END, "When a certificate ends."));
    // The format wants each metric's samples together, so the findings wait for the end.
    let mut findings = header(FINDING, "What is wrong with a certificate, or worth knowing.");
    for entry in entries {
        let labels = labels(&entry);
        print(&format!("{END}{{{labels}}} {}\n", entry.certificate.not_after.unix()));
        for finding in &entry.findings {
            findings += &format!("{FINDING}{{code=\"{}\",{labels}}} 1\n", finding.code);
        }
    }
    print(&findings);
    let mut gauge = |name: &str, help, value: String| print(&format!("{}{name} {value}\n", header(name, help)));
    gauge("csrkit_inventory_unreadable", "Places that could not be read.", unread.to_string());
    gauge("csrkit_inventory_timestamp_seconds", "When this inventory was taken.", now.unix().to_string());
}

fn labels(entry: &Entry) -> String {
    let labels = [
        ("name", entry.name()),
        ("issuer", entry.certificate.issuer.clone()),
        ("source", entry.source.to_string()),
        ("fingerprint", entry.certificate.fingerprint.clone()),
    ];
    let escaped = |value: &str| printable(value).replace('\\', "\\\\").replace('"', "\\\"");
    labels.map(|(label, value)| format!("{label}=\"{}\"", escaped(&value))).join(",")
}

fn header(name: &str, help: &str) -> String {
    format!("# HELP {name} {help}\n# TYPE {name} gauge\n")
}
