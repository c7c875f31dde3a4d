//! The detailed view of one request.

use std::time::Duration;

use console::Style;
use csrkit::objects::RequestKind;
use csrkit::{Certificate, Finding, FindingCode, Remedy, Report, RequestInfo, Verdict, describe_duration, printable};

use super::{Outcome, Screen};
use crate::spelling;

const LABEL_WIDTH: usize = 12;
/// These warnings say why a request is ignored, so the report's message would only repeat them.
const REASONS_TO_IGNORE: [FindingCode; 4] =
    [FindingCode::NotWaiting, FindingCode::RequesterMismatch, FindingCode::SignerNotServed, FindingCode::SignerUnknown];

pub(super) type Facts = Vec<(&'static str, String)>;

impl Screen {
    /// Shows the verdict, each finding with its help, and then the request's contents.
    pub(crate) fn report(self, outcome: Outcome, report: &Report) -> String {
        let mut page = self.heading(outcome, report);
        page += &self.hanging("  ", report.summary);
        if matches!(report.verdict, Verdict::Failed | Verdict::Forbidden) {
            page += &self.hanging(&self.dim("  Its message: "), &report.message);
        }
        let gives_reason = |finding: &Finding| finding.is_error() || REASONS_TO_IGNORE.contains(&finding.kind());
        if report.verdict == Verdict::Ignored && !report.findings.iter().any(gives_reason) {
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
                // The API server's validation does not depend on the signer, and the findings have its errors.
                if !matches!(other.verdict, Verdict::Accepted | Verdict::Invalid) {
                    page += &self.hanging("      ", &other.message);
                }
            }
        }
        page
    }

    pub(crate) fn certificate(self, report: &Report, certificate: &Certificate) -> String {
        let mut facts = vec![
            ("serial", certificate.serial.clone()),
            ("valid", format!("{} to {}", certificate.not_before, certificate.not_after)),
            ("renews", certificate.begin_refresh_at.map(|time| time.to_string()).unwrap_or_default()),
        ];
        match report.kind() {
            RequestKind::Csr => {}
            // A pod's names are in no request, so this is the first that anyone sees of them.
            RequestKind::Pod => facts.extend(report.request.iter().flat_map(request_facts)),
        }
        self.heading(Outcome::Issued, report) + &self.facts(facts) + &self.findings(&certificate.findings)
    }

    /// Reports a command's success, with its details.
    pub(crate) fn done(self, action: &str, facts: impl IntoIterator<Item = (&'static str, String)>) -> String {
        format!("{} {}\n{}", self.paint("✓", Style::new().green().bold()), printable(action), self.facts(facts))
    }

    /// Puts a blank line after each finding, for findings that come before other output.
    pub(crate) fn findings_alone(self, findings: &[Finding]) -> String {
        findings.iter().map(|finding| self.finding(finding) + "\n").collect()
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

    /// Puts a blank line before each finding.
    pub(crate) fn findings(self, findings: &[Finding]) -> String {
        findings.iter().map(|finding| format!("\n{}", self.finding(finding))).collect()
    }

    fn finding(self, finding: &Finding) -> String {
        let colour = if finding.is_error() { Style::new().red() } else { Style::new().yellow() };
        let severity = self.paint(finding.severity.as_str(), colour.bold());
        let place = self.dim(&format!("[{}] {}", finding.code, printable(&finding.field)));
        let flag = finding.option.and_then(spelling::flag).map(|flag| format!(" ({flag})")).unwrap_or_default();
        let mut commands = finding.commands.clone();
        if finding.remedy == Some(Remedy::ToManifest) {
            commands.push("csrkit check REQUEST_FILE -o manifest".into());
        }
        let fix = self.fix(&format!("{}{flag}", finding.advice), &commands);
        format!("  {severity} {place}\n{}{fix}", self.hanging("    ", &finding.message))
    }

    pub(super) fn fix(self, advice: &str, commands: &[impl AsRef<str>]) -> String {
        let colon = if commands.is_empty() { "" } else { ":" };
        let mut text = self.hanging(&self.paint("    fix: ", Style::new().cyan()), &format!("{advice}{colon}"));
        // A command is never wrapped, so that it can be copied.
        for command in commands {
            text += &format!("         {}\n", self.paint(&printable(command.as_ref()), Style::new().cyan()));
        }
        text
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
