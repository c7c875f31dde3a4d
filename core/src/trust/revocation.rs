//! Creates and extends certificate revocation lists.

use alloc::borrow::Cow;
use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use rand_core::TryCryptoRng;
use serde::{Deserialize, Serialize, Serializer};

use crate::crypto::{Crypto, SigningKey};
use crate::error::InputError;
use crate::issue::{Authority, Unsigned};
use crate::read::{File, Kubeconfig, Slot, read_certificates_or_kubeconfig, read_crls};
use crate::report::{Code, Finding, RevocationListInfo, RevokedInfo};
use crate::text::{hex, quoted};
use crate::time::Timestamp;
use crate::x509::{Crl, Entry, encode_tbs_list, pem};

const MAX_SERIAL_DIGITS: usize = 40;

/// The options for revoking certificates.
#[derive(Debug, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(inline))]
#[serde(rename_all = "camelCase", default)]
pub struct RevokeOptions {
    /// Certificates or kubeconfigs that this CA has signed.
    pub certificates: Vec<File>,
    /// Serial numbers in hex. Their entries stay for good.
    pub serials: Vec<String>,
    /// The existing list to extend.
    pub crl: Option<File>,
    /// The time to use in place of the clock.
    pub now: Option<Timestamp>,
}

/// A list that is ready to be signed. The host decides whether to sign it if some entries failed.
#[derive(Debug)]
pub struct PreparedRevocation {
    /// The list, with every entry that could be added.
    pub list: Unsigned<RevocationList>,
    /// The result for each certificate, and then for each serial.
    pub entries: Vec<Result<RevokedInfo, InputError>>,
}

/// Opens a path that is named by the kubeconfig at this index of [`RevokeOptions::certificates`].
type ReadNamedFile<'a> = &'a dyn Fn(usize, &str) -> File;

/// A CA's revocation list, being made or extended.
#[derive(Debug)]
pub struct Revocations<'a> {
    ca: Cow<'a, Authority>,
    number: Vec<u8>,
    entries: Vec<Entry<'static>>,
    /// Maps each serial to its index in `entries`.
    indexes: BTreeMap<Vec<u8>, usize>,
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
    /// The same list in PEM, which etcd 3.6 and later do not read.
    pub pem: String,
    /// What it holds.
    pub info: RevocationListInfo,
    /// The entries that are gone, since their certificates have expired.
    pub dropped: Vec<RevokedInfo>,
    /// The warnings about the list.
    pub findings: Vec<Finding>,
}

/// Creates or extends a CA's revocation list.
///
/// A kubelet's kubeconfig only names its certificate's file, so a host that has files gives `read`. `options.now`
/// overrides `now`.
pub fn revoke(
    ca: &Authority,
    options: &RevokeOptions,
    read: Option<ReadNamedFile<'_>>,
    now: Timestamp,
    crypto: &dyn Crypto,
) -> Result<PreparedRevocation, InputError> {
    let mut list = ca.revocations(None, options.now.unwrap_or(now), crypto)?;
    if let Some(crl) = &options.crl {
        crl.parse(|file| list.load(file, crypto))?;
    }
    let mut entries = Vec::new();
    for (index, given) in options.certificates.iter().enumerate() {
        let named = read.and_then(|read| Some(read(index, &certificate_path(given)?)));
        entries.push(named.as_ref().unwrap_or(given).parse(|file| list.add_certificate(file, crypto)));
    }
    entries.extend(options.serials.iter().map(|serial| list.add_serial(serial)));
    Ok(PreparedRevocation { list: list.prepare()?, entries })
}

/// Returns the path of the client certificate, if the file is a kubeconfig that does not embed one.
fn certificate_path(file: &File) -> Option<String> {
    let kubeconfig = file.parse(Kubeconfig::read).ok()?;
    let is_embedded = kubeconfig.embedded(Slot::Certificate).ok()?.is_some();
    if is_embedded { None } else { kubeconfig.path(Slot::Certificate).map(String::from) }
}

impl Authority {
    /// Starts a list, or continues one that this CA has signed.
    pub fn revocations(
        &self,
        existing: Option<&[u8]>,
        now: Timestamp,
        crypto: &dyn Crypto,
    ) -> Result<Revocations<'_>, InputError> {
        let mut list = Revocations {
            ca: self.usable_at(now)?,
            number: Vec::new(),
            entries: Vec::new(),
            indexes: BTreeMap::new(),
            findings: Vec::new(),
            now,
        };
        list.load(existing.unwrap_or_default(), crypto)?;
        Ok(list)
    }
}

impl Revocations<'_> {
    /// Takes over the number and the entries of an existing list. An empty file has none.
    fn load(&mut self, file: &[u8], crypto: &dyn Crypto) -> Result<(), InputError> {
        if file.is_empty() {
            return Ok(());
        }
        let Ok([old]) = <[Crl; 1]>::try_from(read_crls(file)?) else {
            return Err(InputError::call("the file holds several lists, and only one can be written back"));
        };
        if old.raw_issuer != self.ca.certificate().raw_subject || !old.signature.is_by(self.ca.public_key(), crypto) {
            let issuer = quoted(&old.issuer.describe());
            let ca = self.ca.certificate().name();
            return Err(InputError::call(format!("the list of {issuer} was not signed by the key of this CA, {ca}")));
        }
        if old.has_critical_extension {
            let message = "the list has a critical extension, as a delta or partial list does, which would be lost";
            return Err(InputError::call(message));
        }
        for entry in old.entries() {
            self.indexes.insert(entry.serial.to_vec(), self.entries.len());
            self.entries.push(entry.into_owned());
        }
        self.number = old.number;
        Ok(())
    }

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
        let bytes = parse_serial(serial).ok_or_else(|| {
            let message = format!("{} is no serial number: write it in hex, with at most 40 digits", quoted(serial));
            InputError::invalid("serials", message)
        })?;
        if serial.len() > 1 && serial.bytes().all(|byte| byte.is_ascii_digit()) {
            let message = format!("the serial {serial} is read as hex, though it could be decimal");
            let help = "if it is hex, put 0x in front; if not, convert it";
            self.findings.push(Code::SerialAmbiguous.warning("serial", message, help));
        }
        self.add(&bytes, None)
    }

    /// Signs the list, without the entries whose certificates are known to have expired.
    pub fn sign<R: TryCryptoRng + ?Sized>(self, key: &SigningKey, rng: &mut R) -> Result<RevocationList, InputError> {
        self.prepare()?.sign(key, rng)
    }

    /// Returns the list without its signature, for an external key to sign.
    pub fn prepare(mut self) -> Result<Unsigned<RevocationList>, InputError> {
        let ca = self.ca.certificate();
        let key = self.ca.public_key().clone();
        let expired = self.entries.extract_if(.., |entry| entry.certificate_end.is_some_and(|end| end < self.now));
        let dropped = expired.map(|entry| RevokedInfo::new(&entry)).collect();
        let number = increment(self.number);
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
        let result = RevocationList { der: Vec::new(), pem: String::new(), info, dropped, findings };
        Ok(Unsigned { bytes, key, result, complete: RevocationList::complete })
    }

    fn add(&mut self, serial: &[u8], end: Option<Timestamp>) -> Result<RevokedInfo, InputError> {
        if let Some(listed) = self.indexes.get(serial).map(|index| &mut self.entries[*index]) {
            // A careless CA gives one serial twice, and the entry must outlast both certificates.
            if listed.certificate_end.is_some_and(|known| end.is_none_or(|end| end > known)) {
                *listed = Entry::new(serial, listed.revoked_at, end)?;
            }
            return Ok(RevokedInfo::new(listed));
        }
        let entry = Entry::new(serial, self.now, end)?;
        self.indexes.insert(serial.into(), self.entries.len());
        Ok(RevokedInfo::new(self.entries.push_mut(entry)))
    }
}

impl RevocationList {
    fn complete(&mut self, der: &[u8]) {
        self.der = der.into();
        self.pem = pem::encode("X509 CRL", der);
    }
}

/// Returns the serial's big-endian bytes, without leading zeros.
fn parse_serial(serial: &str) -> Option<Vec<u8>> {
    let text = serial.trim().trim_start_matches("0x").trim_start_matches("0X").replace(':', "");
    let digits: Vec<u8> = text.chars().map(|c| Some(c.to_digit(16)? as u8)).collect::<Option<_>>()?;
    // The serial zero keeps its last digit.
    let start = digits.iter().position(|digit| *digit != 0).or(digits.len().checked_sub(1))?;
    let to_byte = |pair: &[u8]| pair.iter().fold(0, |byte, digit| byte * 16 + digit);
    (digits.len() - start <= MAX_SERIAL_DIGITS).then(|| digits[start..].rchunks(2).rev().map(to_byte).collect())
}

fn as_bytes<S: Serializer>(der: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_bytes(der)
}

fn increment(mut number: Vec<u8>) -> Vec<u8> {
    for byte in number.iter_mut().rev() {
        *byte = byte.wrapping_add(1);
        if *byte != 0 {
            return number;
        }
    }
    number.insert(0, 1);
    number
}
