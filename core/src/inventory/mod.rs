//! Every certificate of some files and objects, and how long each has left. No key is kept.
//!
//! This module serves csrkit's command, and may change in any release.

mod admins;
mod files;

use alloc::boxed::Box;
use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::time::Duration;

pub use admins::Admins;
pub use files::{is_named_as_certificate, is_worth_searching};
use serde::Serialize;

use crate::crypto::{Crypto, Curve, PublicKey};
use crate::read::{HeldKey, Holding, Holdings, ReadFile};
use crate::report::{CertificateInfo, Code, Finding};
use crate::rules::MIN_SECURE_RSA_BITS;
use crate::time::Timestamp;
use crate::x509::ParsedCertificate;

const RENEW: &str = "renew it, or take it out if nothing uses it";

/// Gathers certificates.
pub struct Inventory<'a> {
    now: Timestamp,
    warn: Duration,
    admins: Admins,
    crypto: &'a dyn Crypto,
    kept: Vec<Kept>,
    /// What may hold a certificate and cannot be read, each with where it is.
    pub unreadable: Vec<String>,
    /// How many keys were not compared with their certificates, being encrypted or out of reach.
    pub uncompared_keys: usize,
}

/// One certificate in one place.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "kind", rename = "certificate", rename_all = "camelCase")]
pub struct Entry {
    /// What it holds.
    #[serde(flatten)]
    pub certificate: CertificateInfo,
    /// Where it is.
    pub source: Source,
    /// Whether its end has passed.
    pub expired: bool,
    /// Negative once it has.
    pub seconds_left: i64,
    /// What is worth knowing. Only an expiry is an error.
    pub findings: Vec<Finding>,
}

/// Where a certificate is.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Source {
    /// None for an object of a cluster.
    pub file: Option<String>,
    /// The line on which it or its object starts in that file.
    pub line: Option<usize>,
    /// Its object and field, or its entry of a kubeconfig.
    pub place: Option<String>,
}

/// DER takes a third of the room of what it decodes to.
struct Kept {
    not_after: Timestamp,
    der: Box<[u8]>,
    source: Source,
    /// Those that depend on what it is kept with.
    findings: Box<[Finding]>,
}

impl<'a> Inventory<'a> {
    /// What ends within `warn` of `now` gets a warning.
    pub fn new(now: Timestamp, warn: Duration, admins: Admins, crypto: &'a dyn Crypto) -> Self {
        Self { now, warn, admins, crypto, kept: Vec::new(), unreadable: Vec::new(), uncompared_keys: 0 }
    }

    /// `name` is the last part of `path`, and `read` takes names relative to its folder. Returns whether the file
    /// has any certificate, readable or not.
    pub fn add_file(&mut self, path: &str, name: &str, file: &[u8], read: ReadFile<'_>) -> bool {
        let Holdings { found, mut unreadable } = Holdings::of_file(name, file, read);
        if found.is_empty() && unreadable.is_empty() {
            unreadable.extend(files::damage(name, file).map(String::from));
        }
        let has_any = !found.is_empty() || !unreadable.is_empty();
        self.unreadable.extend(unreadable.iter().map(|cause| format!("{path}: {cause}")));
        found.into_iter().for_each(|holding| self.add(Some(path), holding));
        has_any
    }

    /// For an object from an API server, as JSON.
    pub fn add_object(&mut self, kind: &str, json: &str) {
        let Holdings { found, unreadable } = Holdings::of_object(kind, json);
        self.unreadable.extend(unreadable);
        found.into_iter().for_each(|holding| self.add(None, holding));
    }

    /// Soonest first. The places of one certificate follow each other.
    pub fn into_entries(mut self) -> impl Iterator<Item = Entry> + 'a {
        let mut kept = core::mem::take(&mut self.kept);
        kept.sort_unstable_by(|a, b| (a.not_after, &a.der, &a.source).cmp(&(b.not_after, &b.der, &b.source)));
        kept.dedup_by(|a, b| (&a.der, &a.source) == (&b.der, &b.source));
        kept.into_iter().filter_map(move |Kept { der, source, findings, .. }| {
            let parsed = ParsedCertificate::parse(&der).ok()?;
            let seconds_left = parsed.not_after.unix() - self.now.unix();
            Some(Entry {
                certificate: CertificateInfo { place: source.place.clone(), ..CertificateInfo::new(&parsed) },
                source,
                expired: seconds_left < 0,
                seconds_left,
                findings: self.lifetime(&parsed).into_iter().chain(weak_key(&parsed)).chain(findings).collect(),
            })
        })
    }

    fn add(&mut self, file: Option<&str>, Holding { place, certificates, key }: Holding) {
        let (lines, certificates): (Vec<usize>, Vec<ParsedCertificate>) = certificates.into_iter().unzip();
        self.uncompared_keys += usize::from(matches!(key, Some(HeldKey::Opaque)));
        let mut mismatch = key.and_then(|key| mismatch(&key, &certificates));
        for (line, certificate) in lines.into_iter().zip(&certificates) {
            let admin = self.admins.judge(certificate, &certificates, self.crypto);
            self.kept.push(Kept {
                not_after: certificate.not_after,
                der: certificate.der.as_slice().into(),
                source: Source { file: file.map(String::from), line: file.and(Some(line)), place: place.clone() },
                findings: mismatch
                    .take()
                    .into_iter()
                    .chain(admin.filter(|_| certificate.not_after >= self.now))
                    .collect(),
            });
        }
    }

    fn lifetime(&self, &ParsedCertificate { not_before, not_after, .. }: &ParsedCertificate) -> Option<Finding> {
        if not_after < self.now {
            Some(Code::CertificateExpired.error("notAfter", format!("it expired at {not_after}"), RENEW))
        } else if self.now < not_before {
            let help = "check this machine's clock, and that of its signer";
            Some(Code::CertificateNotYetValid.warning("notBefore", format!("it is not valid until {not_before}"), help))
        } else {
            (not_after < self.now.after(self.warn))
                .then(|| Code::CertificateExpiring.warning("notAfter", format!("it expires at {not_after}"), RENEW))
        }
    }
}

/// As a person would look for it.
impl core::fmt::Display for Source {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        let file = self.file.as_ref().map(|file| match self.line {
            Some(line @ 2..) => format!("{file}:{line}"),
            _ => file.to_string(),
        });
        f.write_str(&Vec::from_iter(file.into_iter().chain(self.place.clone())).join(", "))
    }
}

/// A server presents the first certificate. A CA's key picks its own from a bundle.
fn mismatch(key: &HeldKey, certificates: &[ParsedCertificate]) -> Option<Finding> {
    let first = certificates.first()?;
    let candidates = if first.is_ca == Some(true) { certificates } else { &certificates[..1] };
    let message = match key {
        HeldKey::Read(key) if first.key.is_ok() && !candidates.iter().any(|held| held.has_key(key)) => {
            "the key that is kept with it is not its key"
        }
        HeldKey::Damaged => "the key that is kept with it is damaged or empty",
        HeldKey::Read(_) | HeldKey::Opaque => return None,
    };
    Some(Code::KeyMismatch.warning("key", message, "put its own key back, or get a new certificate"))
}

fn weak_key(certificate: &ParsedCertificate) -> Option<Finding> {
    let message = match &certificate.key {
        Ok(key @ PublicKey::Rsa { .. }) if key.bits() < MIN_SECURE_RSA_BITS => {
            format!("its RSA key of {} bits is too weak", key.bits())
        }
        Ok(PublicKey::Ecdsa { curve: Curve::P224, .. }) => "its P-224 key is weak".into(),
        Ok(_) => return None,
        Err(refused) => refused.problem.clone(),
    };
    Some(Code::KeyWeak.warning("key", message, "get a certificate for a new key"))
}
