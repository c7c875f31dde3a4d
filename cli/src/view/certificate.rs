//! Certificates, kubeconfigs and revocation lists, and what `verify` makes of one.

use console::{Color, Style};
use csrkit::{
    CertificateInfo, Contents, KubeconfigInfo, Located, RevocationListInfo, Timestamp, Verification,
    VerificationVerdict, printable,
};

use super::Screen;
use super::page::Facts;

impl Screen {
    pub(crate) fn contents(self, file: &str, found: &Located, now: Timestamp) -> String {
        let title = found.place.as_ref().map_or(file.into(), |place| format!("{file}: {place}"));
        let (kind, facts) = match &found.contents {
            Contents::Certificate(held) => {
                (if held.is_ca { "CA certificate" } else { "certificate" }, certificate_facts(held, now))
            }
            Contents::Kubeconfig(held) => {
                (if held.is_current { "kubeconfig" } else { "another context" }, kubeconfig_facts(held, now))
            }
            Contents::RevocationList(held) => ("revocation list", list_facts(held)),
            Contents::Request(request) => return self.request(&title, request),
            _ => ("", Vec::new()),
        };
        format!("{}  {}\n{}", self.paint(&printable(&title), Style::new().bold()), self.dim(kind), self.facts(facts))
    }

    pub(crate) fn credential(self, deed: &str, held: &CertificateInfo) -> String {
        self.done(deed, [("subject", held.subject.clone()), ("serial", held.serial.clone()), validity(held)])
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
}

fn validity(held: &CertificateInfo) -> (&'static str, String) {
    ("valid", format!("{} to {}", held.not_before, held.not_after))
}

/// To follow its dates.
fn standing(held: &CertificateInfo, now: Timestamp) -> &'static str {
    if held.not_after < now {
        " (EXPIRED)"
    } else if now < held.not_before {
        " (NOT YET VALID)"
    } else {
        ""
    }
}

fn certificate_facts(held: &CertificateInfo, now: Timestamp) -> Facts {
    vec![
        ("subject", if held.subject.is_empty() { "(empty)".into() } else { held.subject.clone() }),
        ("DNS names", held.dns_names.join(", ")),
        ("IP addresses", held.ip_addresses.join(", ")),
        ("emails", held.email_addresses.join(", ")),
        ("URIs", held.uris.join(", ")),
        ("usages", held.usages.join(", ")),
        ("key", held.key.r#type.clone()),
        ("key SHA-256", held.key.sha256.clone().unwrap_or_default()),
        ("issuer", held.issuer.clone()),
        ("serial", held.serial.clone()),
        ("fingerprint", held.fingerprint.clone()),
        ("valid", validity(held).1 + standing(held, now)),
    ]
}

fn kubeconfig_facts(held: &KubeconfigInfo, now: Timestamp) -> Facts {
    let others: Vec<&str> =
        held.contexts.iter().filter(|name| Some(*name) != held.context.as_ref()).map(String::as_str).collect();
    let mut facts = vec![
        ("context", held.context.clone().unwrap_or_default()),
        ("others", others.join(", ")),
        ("server", held.server.clone().unwrap_or_default()),
    ];
    facts.extend(
        held.certificate_authorities
            .iter()
            .map(|ca| ("server's CA", format!("{}, until {}{}", ca.subject, ca.not_after, standing(ca, now)))),
    );
    facts.push(("logs in with", held.credentials.join(", ")));
    facts.push(("certificate", held.certificate_path.clone().unwrap_or_default()));
    facts.extend(held.certificate.iter().flat_map(|held| certificate_facts(held, now)));
    facts
}

fn list_facts(held: &RevocationListInfo) -> Facts {
    let mut facts = vec![
        ("issuer", held.issuer.clone()),
        ("version", held.version.to_string()),
        ("number", held.number.clone().unwrap_or_default()),
        ("made", held.this_update.to_string()),
        ("next due", held.next_update.map(|time| time.to_string()).unwrap_or_default()),
        ("entries", held.entries.len().to_string()),
    ];
    facts.extend(held.entries.iter().map(|entry| ("revoked", format!("{} at {}", entry.serial, entry.revoked_at))));
    facts
}
