//! One request, in full.

use std::time::Duration;

use console::Style;
use csrkit::{Certificate, Finding, Report, RequestInfo, Verdict, describe_duration, printable};

use super::{Outcome, Screen};
use crate::spelling;

const LABEL_WIDTH: usize = 12;

pub(super) type Facts = Vec<(&'static str, String)>;

impl Screen {
    /// The verdict, each finding with its remedy, and then what was judged.
    pub(crate) fn report(self, outcome: Outcome, report: &Report) -> String {
        let mut page = self.heading(outcome, report);
        page += &self.hanging("  ", report.summary);
        if matches!(report.verdict, Verdict::Failed | Verdict::Forbidden) {
            page += &self.hanging(&self.dim("  Its message: "), &report.message);
        }
        if report.verdict == Verdict::Ignored && report.findings.iter().all(|finding| finding.message != report.message)
        {
            page += &self.hanging(&self.dim("  Because: "), &report.message);
        }
        page += &self.findings(&report.findings);
        page += "\n";
        page += &self.facts(spec_facts(report).into_iter().chain(report.request.iter().flat_map(request_facts)));
        if !report.alternatives.is_empty() {
            page += "\n";
            page += &self.hanging("  ", "No --signer was given, so this is the best fit. The others would judge:");
            for other in &report.alternatives {
                page += &format!("    {}  {}\n", Outcome::Judged(other.verdict).badge(self), other.signer_name);
                if !other.message.is_empty() && other.message != report.message {
                    page += &self.hanging("      ", &other.message);
                }
            }
        }
        page
    }

    pub(crate) fn certificate(self, report: &Report, certificate: &Certificate) -> String {
        let facts = [
            ("serial", certificate.serial.clone()),
            ("valid", format!("{} to {}", certificate.not_before, certificate.not_after)),
            ("renews", certificate.begin_refresh_at.map(|time| time.to_string()).unwrap_or_default()),
        ];
        // A pod's names are in no request, so this is the first that anyone sees of them.
        let derived = report.request.iter().filter(|_| report.pod.is_some()).flat_map(request_facts);
        let facts = facts.into_iter().chain(derived);
        self.heading(Outcome::Issued, report) + &self.facts(facts) + &self.findings(&certificate.findings)
    }

    /// What a command has done, and the facts of it.
    pub(crate) fn done(self, deed: &str, facts: impl IntoIterator<Item = (&'static str, String)>) -> String {
        format!("{} {}\n{}", self.paint("✓", Style::new().green().bold()), printable(deed), self.facts(facts))
    }

    pub(crate) fn findings_alone(self, findings: &[Finding]) -> String {
        self.findings(findings).strip_prefix('\n').map(|text| format!("{text}\n")).unwrap_or_default()
    }

    pub(crate) fn request(self, title: &str, request: &RequestInfo) -> String {
        let extension = |extension: &csrkit::RequestedExtension| {
            let critical = if extension.critical { " (critical)" } else { "" };
            let separator = if extension.value.is_empty() { "" } else { ": " };
            ("extension", format!("{}{critical}{separator}{}", extension.name, extension.value))
        };
        let proof = if request.signature_valid { "valid" } else { "NOT valid to Kubernetes" };
        let mut facts = request_facts(request);
        facts.push(("key SHA-256", request.key.sha256.clone().unwrap_or_default()));
        facts.push(("signature", format!("{}, {proof}", request.signature_algorithm)));
        facts.extend(request.extensions.iter().map(extension));
        facts.push(("attributes", request.attributes.join(", ")));
        self.paint(&printable(title), Style::new().bold()) + "\n" + &self.facts(facts)
    }

    fn heading(self, outcome: Outcome, report: &Report) -> String {
        let name =
            report.name.as_ref().map_or(String::new(), |name| self.paint(&printable(name), Style::new().bold()) + "  ");
        format!("{}  {name}{}\n", outcome.badge(self), self.dim(&printable(&report.source.to_string())))
    }

    pub(crate) fn findings(self, findings: &[Finding]) -> String {
        let mut text = String::new();
        for finding in findings {
            let colour = if finding.is_error() { Style::new().red() } else { Style::new().yellow() };
            let severity = self.paint(finding.severity.as_str(), colour.bold());
            text +=
                &format!("\n  {severity} {}\n", self.dim(&format!("[{}] {}", finding.code, printable(&finding.field))));
            text += &self.hanging("    ", &finding.message);
            let (advice, to_type) = spelling::help(finding);
            text += &self.fix(&advice, &to_type);
        }
        text
    }

    pub(super) fn fix(self, advice: &str, to_type: &[impl AsRef<str>]) -> String {
        // Never wrapped, so that it can be copied.
        let typed = to_type
            .iter()
            .map(|line| format!("         {}\n", self.paint(&printable(line.as_ref()), Style::new().cyan())));
        self.hanging(&self.paint("    fix: ", Style::new().cyan()), advice) + &typed.collect::<String>()
    }

    pub(super) fn facts(self, facts: impl IntoIterator<Item = (&'static str, String)>) -> String {
        let known = facts.into_iter().filter(|(_, value)| !value.is_empty());
        known.map(|(label, value)| self.hanging(&self.dim(&format!("  {label:LABEL_WIDTH$} ")), &value)).collect()
    }
}

fn spec_facts(report: &Report) -> Facts {
    let lifetime = report.expiration_seconds.and_then(|seconds| u64::try_from(seconds).ok()).map(Duration::from_secs);
    vec![
        ("pod", report.pod.clone().unwrap_or_default()),
        ("signer", report.signer_name.clone().unwrap_or_default()),
        ("usages", report.usages.join(", ")),
        ("lifetime", lifetime.map(describe_duration).unwrap_or_default()),
        ("requester", report.requester.clone().unwrap_or_default()),
        ("state", report.state.map(|state| state.to_string()).unwrap_or_default()),
    ]
}

fn request_facts(request: &RequestInfo) -> Facts {
    vec![
        ("subject", if request.subject.is_empty() { "(empty)".into() } else { request.subject.clone() }),
        ("DNS names", request.dns_names.join(", ")),
        ("IP addresses", request.ip_addresses.join(", ")),
        ("emails", request.email_addresses.join(", ")),
        ("URIs", request.uris.join(", ")),
        ("other names", request.other_names.join(", ")),
        ("key", request.key.r#type.clone()),
    ]
}
