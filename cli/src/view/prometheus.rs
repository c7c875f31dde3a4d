//! An inventory in Prometheus' text format, for node_exporter's textfile collector.

use csrkit::inventory::Entry;
use csrkit::{Timestamp, printable};

const END: &str = "csrkit_certificate_expiration_timestamp_seconds";
const FINDING: &str = "csrkit_certificate_finding";

/// The format wants each metric's samples together, so the findings wait for the end.
#[derive(Default)]
pub(crate) struct Exposition {
    findings: String,
}

impl Exposition {
    pub(crate) fn start(&self) -> String {
        header(END, "When a certificate ends.")
    }

    pub(crate) fn sample(&mut self, entry @ Entry { certificate, source, findings, .. }: &Entry) -> String {
        let labels = [
            ("name", entry.name()),
            ("issuer", certificate.issuer.clone()),
            ("source", source.to_string()),
            ("fingerprint", certificate.fingerprint.clone()),
        ];
        let escaped = |value: &str| printable(value).replace('\\', "\\\\").replace('"', "\\\"");
        let labels = labels.map(|(label, value)| format!("{label}=\"{}\"", escaped(&value))).join(",");
        self.findings
            .extend(findings.iter().map(|finding| format!("{FINDING}{{code=\"{}\",{labels}}} 1\n", finding.code)));
        format!("{END}{{{labels}}} {}\n", certificate.not_after.unix())
    }

    pub(crate) fn end(self, unread: usize, now: Timestamp) -> String {
        let gauge = |name: &str, help, value: String| header(name, help) + &format!("{name} {value}\n");
        header(FINDING, "What is wrong with a certificate, or worth knowing.")
            + &self.findings
            + &gauge("csrkit_inventory_unreadable", "Places that could not be read.", unread.to_string())
            + &gauge("csrkit_inventory_timestamp_seconds", "When this inventory was taken.", now.unix().to_string())
    }
}

fn header(name: &str, help: &str) -> String {
    format!("# HELP {name} {help}\n# TYPE {name} gauge\n")
}
