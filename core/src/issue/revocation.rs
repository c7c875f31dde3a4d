//! Revoking certificates.

use alloc::borrow::Cow;
use alloc::collections::BTreeMap;
use alloc::format;
use alloc::vec::Vec;

use rand_core::TryCryptoRng;
use serde::{Serialize, Serializer};

use super::authority::Authority;
use super::unsigned::Unsigned;
use crate::crypto::{Crypto, SigningKey};
use crate::error::InputError;
use crate::read::{Slot, read_certificates_or_kubeconfig, read_crls};
use crate::report::{Code, Finding, RevocationListInfo, RevokedInfo};
use crate::text::{hex, quoted};
use crate::time::Timestamp;
use crate::x509::{Crl, Entry, encode_tbs_list};

const MAX_SERIAL_DIGITS: usize = 40;

/// A CA's revocation list, being made or extended.
#[derive(Debug)]
pub struct Revocations<'a> {
    ca: Cow<'a, Authority>,
    number: Vec<u8>,
    entries: Vec<Entry>,
    /// Where in `entries` each serial is.
    places: BTreeMap<Vec<u8>, usize>,
    findings: Vec<Finding>,
    now: Timestamp,
}

/// A signed revocation list.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct RevocationList {
    /// Version 2 in DER, which every etcd reads.
    #[serde(serialize_with = "as_bytes")]
    #[cfg_attr(feature = "schema", schemars(with = "crate::schema::Bytes"))]
    pub der: Vec<u8>,
    /// What it holds.
    pub info: RevocationListInfo,
    /// The entries that are gone, since their certificates have expired.
    pub dropped: Vec<RevokedInfo>,
    /// Warnings.
    pub findings: Vec<Finding>,
}

impl Authority {
    /// Starts a list, or goes on from one that this CA has signed.
    pub fn revocations(
        &self,
        existing: Option<&[u8]>,
        now: Timestamp,
        crypto: &dyn Crypto,
    ) -> Result<Revocations<'_>, InputError> {
        let ca = self.usable_at(now)?;
        let mut list = Revocations {
            ca,
            number: Vec::new(),
            entries: Vec::new(),
            places: BTreeMap::new(),
            findings: Vec::new(),
            now,
        };
        let Some(file) = existing.filter(|file| !file.is_empty()) else { return Ok(list) };
        let Ok([old]) = <[Crl; 1]>::try_from(read_crls(file)?) else {
            return Err(InputError::call("the file holds several lists, and only one can be written back"));
        };
        let ca = &list.ca;
        if old.raw_issuer != ca.certificate().raw_subject || !old.signature.is_by(ca.public_key(), crypto) {
            let issuer = quoted(&old.issuer.describe());
            let own = ca.certificate().name();
            return Err(InputError::call(format!("the list of {issuer} was not signed by the key of this CA, {own}")));
        }
        if old.has_critical_extension {
            return Err(InputError::call(
                "the list has a critical extension, as a delta or partial list does, which would be lost",
            ));
        }
        list.number = old.number;
        list.places = old.entries.iter().map(|entry| entry.serial.clone()).zip(0..).collect();
        list.entries = old.entries;
        Ok(list)
    }
}

impl Revocations<'_> {
    /// Revokes the first certificate of a file, or a kubeconfig's. This CA must have signed it.
    pub fn add_certificate(&mut self, file: &[u8], crypto: &dyn Crypto) -> Result<RevokedInfo, InputError> {
        let leaf = read_certificates_or_kubeconfig(file, Slot::Certificate, "certificate")?.swap_remove(0);
        let ca = self.ca.certificate();
        if leaf.raw_key == ca.raw_key {
            return Err(InputError::call("this is the CA itself, which is withdrawn by taking it out of the bundle"));
        }
        if !leaf.is_signed_by(ca, crypto) {
            let name = leaf.name();
            let ca = ca.name();
            let message =
                format!("{name} was not signed by the CA {ca}; to list it all the same, give its serial number");
            return Err(InputError::call(message).with_option("serials"));
        }
        self.add(&leaf.serial, Some(leaf.not_after))
    }

    /// Revokes by a serial number in hex, which may have `0x` in front or colons inside. Its entry stays for good.
    pub fn add_serial(&mut self, serial: &str) -> Result<RevokedInfo, InputError> {
        let digits = serial
            .trim()
            .trim_start_matches("0x")
            .trim_start_matches("0X")
            .chars()
            .filter(|c| *c != ':')
            .map(|c| Some(c.to_digit(16)? as u8));
        let digits = digits.collect::<Option<Vec<u8>>>().filter(|digits| !digits.is_empty());
        let significant = digits
            .map(|digits| digits[digits.iter().position(|digit| *digit != 0).unwrap_or(digits.len() - 1)..].to_vec());
        let digits = significant.filter(|digits| digits.len() <= MAX_SERIAL_DIGITS).ok_or_else(|| {
            InputError::invalid(
                "serials",
                format!("{} is no serial number: write it in hex, with at most 40 digits", quoted(serial)),
            )
        })?;
        if serial.len() > 1 && serial.bytes().all(|byte| byte.is_ascii_digit()) {
            let message = format!("the serial {serial} is read as hex, though it could be decimal");
            self.findings.push(Code::SerialAmbiguous.warning(
                "serial",
                message,
                "if it is hex, put 0x in front; if not, convert it",
            ));
        }
        let bytes: Vec<u8> =
            digits.rchunks(2).rev().map(|pair| pair.iter().fold(0, |byte, digit| byte * 16 + digit)).collect();
        self.add(&bytes, None)
    }

    /// Signs the list, without the entries whose certificates are known to have expired.
    pub fn sign<R: TryCryptoRng + ?Sized>(self, key: &SigningKey, rng: &mut R) -> Result<RevocationList, InputError> {
        self.prepare()?.sign(key, rng)
    }

    /// The same list, for a key that stays elsewhere.
    pub fn prepare(mut self) -> Result<Unsigned<RevocationList>, InputError> {
        let ca = self.ca.certificate();
        let key = self.ca.public_key().clone();
        let expired = self.entries.extract_if(.., |entry| entry.certificate_end.is_some_and(|end| end < self.now));
        let dropped = expired.map(|entry| RevokedInfo::new(&entry)).collect();
        let number = successor(self.number);
        let bytes = encode_tbs_list(ca, key.scheme(), &number, &self.entries, self.now)?;

        let mut findings = self.findings;
        let help = "for the API server, take away the user's RBAC bindings, or withdraw the CA";
        findings.push(Code::CrlUnread.warning("crl", "etcd reads this list, but the API server reads no CRL", help));
        if !ca.has_key_usage("crl sign") {
            let message = format!(
                "the CA {} lacks the key usage cRLSign: etcd does not mind, but OpenSSL refuses the list",
                ca.name()
            );
            findings.push(Code::CertificateUsages.warning("ca", message, "for other readers, use a CA that has it"));
        }
        let info = RevocationListInfo {
            issuer: ca.subject.describe(),
            version: 2,
            number: Some(hex(&number)),
            this_update: self.now,
            next_update: Some(ca.not_after),
            entries: self.entries.iter().map(RevokedInfo::new).collect(),
        };
        let result = RevocationList { der: Vec::new(), info, dropped, findings };
        Ok(Unsigned { bytes, key, result, complete: |list, der| list.der = der.into() })
    }

    fn add(&mut self, serial: &[u8], end: Option<Timestamp>) -> Result<RevokedInfo, InputError> {
        if let Some(listed) = self.places.get(serial).map(|place| &mut self.entries[*place]) {
            // A careless CA gives one serial twice, and the entry must outlast both certificates.
            if listed.certificate_end.is_some_and(|known| end.is_none_or(|end| end > known)) {
                *listed = Entry::new(serial, listed.revoked_at, end)?;
            }
            return Ok(RevokedInfo::new(listed));
        }
        let entry = Entry::new(serial, self.now, end)?;
        self.places.insert(serial.into(), self.entries.len());
        Ok(RevokedInfo::new(self.entries.push_mut(entry)))
    }
}

fn as_bytes<S: Serializer>(der: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_bytes(der)
}

fn successor(mut number: Vec<u8>) -> Vec<u8> {
    for byte in number.iter_mut().rev() {
        *byte = byte.wrapping_add(1);
        if *byte != 0 {
            return number;
        }
    }
    number.insert(0, 1);
    number
}
