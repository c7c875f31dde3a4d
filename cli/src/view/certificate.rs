//! Certificates, kubeconfigs and revocation lists, and what `verify` makes of one.

use console::{Color, Style};
use csrkit::{
    CertificateInfo, Contents, KubeconfigInfo, Located, RevocationListInfo, Timestamp, Verification,
    VerificationVerdict, printable,
};

use super::page::Facts;
use super::{Screen, span};

const BAR_WIDTH: i64 = 20;

impl Screen {
    pub(crate) fn contents(self, file: &str, found: &Located, now: Timestamp) -> String {
        let title = found.place.as_ref().map_or(file.into(), |place| format!("{file}: {place}"));
        let (kind, facts) = match &found.contents {
            Contents::Certificate(info) => {
                (if info.is_ca { "CA certificate" } else { "certificate" }, certificate_facts(info, now))
            }
            Contents::Kubeconfig(info) => {
                (if info.is_current { "kubeconfig" } else { "another context" }, kubeconfig_facts(info, now))
            }
            Contents::RevocationList(info) => ("revocation list", list_facts(info)),
            Contents::Request(request) => return self.request(&title, request),
            _ => ("", Vec::new()),
        };
        format!("{}  {}\n{}", self.paint(&printable(&title), Style::new().bold()), self.dim(kind), self.facts(facts))
    }

    pub(crate) fn credential(self, action: &str, info: &CertificateInfo) -> String {
        self.done(action, [("subject", info.subject.clone()), ("serial", info.serial.clone()), validity(info)])
    }

    pub(crate) fn verification(self, file: &str, result: &Verification) -> String {
        let (mark, colour) = match result.verdict {
            VerificationVerdict::Admitted => ('✓', Color::Green),
            VerificationVerdict::Undecided => ('?', Color::Yellow),
            _ => ('✗', Color::Red),
        };
        let badge = self.paint(&format!("{mark} {}", result.verdict), Style::new().fg(colour).bold());
        let facts = [
            ("user", result.user.clone().unwrap_or_default()),
            ("groups", result.groups.join(", ")),
            ("user ID", result.uid.clone().unwrap_or_default()),
            ("subject", result.certificate.subject.clone()),
            ("trusted by", result.issuers.join("; ")),
            validity(&result.certificate),
        ];
        let summary = self.hanging("  ", result.summary);
        let findings = self.findings(&result.findings);
        format!("{badge}  {}\n{summary}{findings}\n{}", self.dim(&printable(file)), self.facts(facts))
    }

    /// Formats the expiry date, a bar for the share of the lifetime that is left, and that time in words.
    pub(super) fn time_left(self, info: &CertificateInfo, left: i64, colour: Style) -> String {
        let whole = (info.not_after.unix() - info.not_before.unix()).max(1);
        let filled = ((left * BAR_WIDTH + whole - 1) / whole).clamp(0, BAR_WIDTH) as usize;
        let bar = self.paint(&"█".repeat(filled), colour.clone()) + &self.dim(&"░".repeat(BAR_WIDTH as usize - filled));
        let left = u64::try_from(left).map_or_else(|_| "expired".into(), span);
        format!("{:11} {bar}  {}", day(info.not_after), self.paint(&left, colour))
    }
}

pub(super) fn day(time: Timestamp) -> String {
    time.to_string().split('T').take(1).collect()
}

fn validity(info: &CertificateInfo) -> (&'static str, String) {
    ("valid", format!("{} to {}", info.not_before, info.not_after))
}

/// Returns the note that follows a certificate's dates if it is not valid now.
fn validity_note(info: &CertificateInfo, now: Timestamp) -> &'static str {
    if info.not_after < now {
        " (EXPIRED)"
    } else if now < info.not_before {
        " (NOT YET VALID)"
    } else {
        ""
    }
}

fn certificate_facts(info: &CertificateInfo, now: Timestamp) -> Facts {
    vec![
        ("subject", if info.subject.is_empty() { "(empty)".into() } else { info.subject.clone() }),
        ("DNS names", info.dns_names.join(", ")),
        ("IP addresses", info.ip_addresses.join(", ")),
        ("emails", info.email_addresses.join(", ")),
        ("URIs", info.uris.join(", ")),
        ("usages", info.usages.join(", ")),
        ("key", info.key.r#type.clone()),
        ("key SHA-256", info.key.sha256.clone().unwrap_or_default()),
        ("issuer", info.issuer.clone()),
        ("serial", info.serial.clone()),
        ("fingerprint", info.fingerprint.clone()),
        ("valid", validity(info).1 + validity_note(info, now)),
    ]
}

fn kubeconfig_facts(info: &KubeconfigInfo, now: Timestamp) -> Facts {
    let others: Vec<&str> =
        info.contexts.iter().filter(|name| Some(*name) != info.context.as_ref()).map(String::as_str).collect();
    let mut facts = vec![
        ("context", info.context.clone().unwrap_or_default()),
        ("others", others.join(", ")),
        ("server", info.server.clone().unwrap_or_default()),
    ];
    for ca in &info.certificate_authorities {
        facts.push(("server's CA", format!("{}, until {}{}", ca.subject, ca.not_after, validity_note(ca, now))));
    }
    facts.push(("logs in with", info.credentials.join(", ")));
    facts.push(("certificate", info.certificate_path.clone().unwrap_or_default()));
    facts.extend(info.certificate.iter().flat_map(|info| certificate_facts(info, now)));
    facts
}

fn list_facts(info: &RevocationListInfo) -> Facts {
    let mut facts = vec![
        ("issuer", info.issuer.clone()),
        ("version", info.version.to_string()),
        ("number", info.number.clone().unwrap_or_default()),
        ("made", info.this_update.to_string()),
        ("next due", info.next_update.map(|time| time.to_string()).unwrap_or_default()),
        ("entries", info.entries.len().to_string()),
    ];
    facts.extend(info.entries.iter().map(|entry| ("revoked", format!("{} at {}", entry.serial, entry.revoked_at))));
    facts
}
