//! Every certificate of some files and objects, and how long each has left. No key is kept.
//!
//! This module serves csrkit's command and bindings, and may change in any release.

mod admins;
mod files;
mod given;

use alloc::boxed::Box;
use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::time::Duration;

pub use admins::Admins;
pub use files::{is_named_as_certificate, is_skipped, is_worth_searching};
use serde::Serialize;

use crate::crypto::{Crypto, Curve, KeyError, PublicKey, SigningKey, public_key_in};
use crate::error::InputError;
use crate::read::{Content, Group, Groups, Item, ReadFile, Visit, key_in_other_file, scan, scan_object};
use crate::report::{CertificateInfo, Code, Finding};
use crate::rules::MIN_SECURE_RSA_BITS;
use crate::sort::sort_by;
use crate::time::{DAY, Timestamp};
use crate::x509::ParsedCertificate;

/// A certificate that ends within this time gets a warning, unless the caller says otherwise.
pub const DEFAULT_WARN: Duration = Duration::from_secs(30 * DAY);
const RENEW: &str = "renew it, or take it out if nothing uses it";

/// Collects the certificates of files and objects.
pub struct Inventory<'a> {
    now: Timestamp,
    warn: Duration,
    admins: Admins,
    crypto: &'a dyn Crypto,
    records: Vec<Record>,
    /// What may hold a certificate and cannot be read, each with where it is.
    pub unreadable: Vec<String>,
    /// How many keys were not compared with their certificates, being encrypted or out of reach.
    uncompared_keys: usize,
}

/// One certificate in one place.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "InventoryEntry"))]
#[serde(rename_all = "camelCase")]
pub struct Entry {
    /// This is always `certificate`.
    pub kind: &'static str,
    /// What it holds.
    #[serde(flatten)]
    pub certificate: CertificateInfo,
    /// Where it is.
    pub source: Source,
    /// Whether its end has passed.
    pub expired: bool,
    /// The seconds until its end, which are negative once that has passed.
    pub seconds_left: i64,
    /// What is worth knowing. Only an expiry is an error.
    pub findings: Vec<Finding>,
}

/// Where a certificate is.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "CertificateSource"))]
pub struct Source {
    /// The file's path. An object of a cluster has none.
    pub file: Option<String>,
    /// The line on which it or its object starts in that file.
    pub line: Option<usize>,
    /// Its object and field, or its entry of a kubeconfig.
    pub place: Option<String>,
}

/// A certificate until the end of the search. It is kept as DER, which takes a third of the memory.
struct Record {
    not_after: Timestamp,
    der: Box<[u8]>,
    source: Source,
    /// The findings that depend on the key and the certificates beside it.
    findings: Box<[Finding]>,
}

/// The file that is being scanned.
#[derive(Clone, Copy)]
struct InputFile<'a> {
    path: &'a str,
    name: &'a str,
    read: ReadFile<'a>,
}

impl<'a> Inventory<'a> {
    /// A certificate that ends within `warn` of `now` gets a warning.
    pub fn new(now: Timestamp, warn: Duration, admins: Admins, crypto: &'a dyn Crypto) -> Self {
        Self { now, warn, admins, crypto, records: Vec::new(), unreadable: Vec::new(), uncompared_keys: 0 }
    }

    /// `name` is the last part of `path`, and `read` takes names relative to its folder. Returns whether the file
    /// has any certificate, readable or not.
    pub fn add_file(&mut self, path: &str, name: &str, file: &[u8], read: ReadFile<'_>) -> bool {
        let counts = (self.records.len(), self.unreadable.len());
        let is_recognised = self.add_items(Some(InputFile { path, name, read }), |visit| scan(file, Some(read), visit));
        if !is_recognised {
            self.unreadable.extend(files::damage(name, file).map(|cause| format!("{path}: {cause}")));
        }
        counts != (self.records.len(), self.unreadable.len())
    }

    /// Like [`add_file`](Self::add_file), for what a host got when it read the file. A failure is noted, and so is
    /// the lack of a certificate if the file `must_have_one`. Returns whether it has a certificate, or may have.
    pub fn add_read_file(
        &mut self,
        path: &str,
        name: &str,
        file: Result<&[u8], String>,
        read: ReadFile<'_>,
        must_have_one: bool,
    ) -> bool {
        match file.map(|file| self.add_file(path, name, file, read)) {
            Err(cause) => self.unreadable.push(format!("{path}: {cause}")),
            Ok(false) if must_have_one => self.note_empty(path, false),
            Ok(has_any) => return has_any,
        }
        true
    }

    /// Adds an object from an API server, given as JSON.
    pub fn add_object(&mut self, kind: &str, json: &str) {
        self.add_items(None, |visit| scan_object(kind, json, visit));
    }

    /// Notes that a file or a folder should have held a certificate, and held none.
    pub fn note_empty(&mut self, path: &str, is_folder: bool) {
        self.unreadable.push(format!("{path}: {} holds no certificate", if is_folder { "the folder" } else { "it" }));
    }

    /// Returns a warning if some keys were not compared with their certificates.
    pub fn describe_uncompared_keys(&self) -> Option<String> {
        let count = self.uncompared_keys;
        (count > 0).then(|| format!("keys that are encrypted or out of reach were not compared: {count}"))
    }

    /// Returns the entries, the soonest end first. The places of one certificate follow each other.
    pub fn into_entries(mut self) -> impl Iterator<Item = Entry> + 'a {
        let mut records = core::mem::take(&mut self.records);
        sort_by(&mut records, |a, b| (a.not_after, &a.der, &a.source).cmp(&(b.not_after, &b.der, &b.source)));
        records.dedup_by(|repeat, kept| {
            let is_repeat = (&repeat.der, &repeat.source) == (&kept.der, &kept.source);
            // Two clusters may each have a Secret of this name, with different keys.
            if is_repeat {
                let added = repeat.findings.iter().filter(|finding| !kept.findings.contains(finding));
                kept.findings = kept.findings.iter().chain(added).cloned().collect();
            }
            is_repeat
        });
        records.into_iter().filter_map(move |Record { der, source, findings, .. }| {
            let parsed = ParsedCertificate::parse(&der).ok()?;
            let seconds_left = parsed.not_after.unix() - self.now.unix();
            Some(Entry {
                kind: "certificate",
                certificate: CertificateInfo { place: source.place.clone(), ..CertificateInfo::new(&parsed) },
                source,
                expired: seconds_left < 0,
                seconds_left,
                findings: self.lifetime(&parsed).into_iter().chain(weak_key(&parsed)).chain(findings).collect(),
            })
        })
    }

    /// Returns whether the scan recognised anything, of whatever kind.
    fn add_items(
        &mut self,
        file: Option<InputFile<'_>>,
        scan: impl FnOnce(Visit<'_>) -> Result<(), InputError>,
    ) -> bool {
        let (mut groups, mut is_recognised) = (Groups::default(), false);
        let outcome = scan(&mut |location, item| {
            if groups.list.last().is_some_and(|last| last.location.object != location.object) {
                self.add_groups(file, &core::mem::take(&mut groups));
            }
            match item {
                Item::Damaged(Content::UnknownDer, _) | Item::SyntaxError(_) => return,
                Item::Damaged(Content::Certificate | Content::Other, error) | Item::MissingBeginLine(error) => {
                    self.note_unreadable(file, &location.locate(error));
                }
                _ => groups.add(location, item),
            }
            is_recognised = true;
        });
        self.add_groups(file, &groups);
        let Err(error) = outcome else { return is_recognised };
        self.note_unreadable(file, &error);
        true
    }

    fn add_groups(&mut self, file: Option<InputFile<'_>>, groups: &Groups) {
        for (index, group @ Group { location, .. }) in groups.list.iter().enumerate() {
            if let Some(error) = &group.keystore
                && !groups.pem.is_repeated_in(location)
            {
                self.note_unreadable(file, &location.locate(error.clone()));
            }
            if group.certificates.is_empty() {
                continue;
            }
            let key_file;
            let key_beside = match file {
                _ if location.is_incidental => None,
                Some(file) if location.object.is_none() => {
                    key_file = key_in_other_file(file.name, file.read);
                    key_file.as_ref()
                }
                _ => groups.key_in_other_field(index),
            };
            self.add_group(file.map(|file| file.path), group, key_beside.or(group.key.as_ref()));
        }
    }

    fn add_group(
        &mut self,
        path: Option<&str>,
        Group { location, certificates, lines, .. }: &Group,
        key: Option<&Item>,
    ) {
        let mut mismatch = key.and_then(|key| self.compare_key(key, certificates));
        for (line, certificate) in lines.iter().zip(certificates) {
            let mut findings = Vec::from_iter(mismatch.take());
            if certificate.not_after >= self.now {
                findings.extend(self.admins.judge(certificate, certificates, self.crypto));
            }
            self.records.push(Record {
                not_after: certificate.not_after,
                der: certificate.der.as_slice().into(),
                source: Source { file: path.map(String::from), line: path.and(Some(*line)), place: location.place() },
                findings: findings.into(),
            });
        }
    }

    /// A server presents the first certificate, so the key must be that one's. A CA's key may be any of a bundle's.
    fn compare_key(&mut self, key: &Item, certificates: &[ParsedCertificate]) -> Option<Finding> {
        let first = certificates.first()?;
        let candidates = if first.is_ca == Some(true) { certificates } else { &certificates[..1] };
        let public_key_of = |der| match first.key {
            // Loading an RSA key would check its numbers, which takes far longer than reading its modulus.
            Ok(PublicKey::Rsa { .. }) => public_key_in(der),
            _ => SigningKey::load(der, self.crypto).map(|key| key.public_key().clone()),
        };
        let message = match key.key_der().and_then(public_key_of) {
            Ok(key) if first.key.is_err() || candidates.iter().any(|candidate| candidate.has_key(&key)) => return None,
            Ok(_) => "the key that is kept with it is not its key",
            Err(KeyError::Unsupported | KeyError::NotImplemented) => {
                self.uncompared_keys += 1;
                return None;
            }
            Err(_) => "the key that is kept with it is damaged or empty",
        };
        Some(Code::KeyMismatch.warning("key", message, "put its own key back, or get a new certificate"))
    }

    fn note_unreadable(&mut self, file: Option<InputFile<'_>>, error: &InputError) {
        self.unreadable.push(file.map_or_else(|| error.to_string(), |file| format!("{}: {error}", file.path)));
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

impl Entry {
    /// Returns what to call the certificate. A pod's certificate has no subject, so another name may stand in.
    pub fn name(&self) -> String {
        let CertificateInfo { common_name, uris, dns_names, ip_addresses, subject, is_ca, .. } = &self.certificate;
        let mut names = [common_name].into_iter().chain(uris).chain(dns_names).chain(ip_addresses).chain([subject]);
        let name = names.find(|name| !name.is_empty()).map_or("(no name)", String::as_str);
        if *is_ca { format!("{name} (CA)") } else { name.into() }
    }
}

/// Shows the file, the line and the place.
impl core::fmt::Display for Source {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        let file = self.file.as_ref().map(|file| match self.line {
            Some(line @ 2..) => format!("{file}:{line}"),
            _ => file.to_string(),
        });
        f.write_str(&Vec::from_iter(file.into_iter().chain(self.place.clone())).join(", "))
    }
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
