//! A CA: its certificate, those above it, and the longest lifetime that it grants.

use alloc::borrow::Cow;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::time::Duration;

use super::ca_file::CaFile;
use super::unsigned::verify_signature;
use crate::crypto::{Crypto, PublicKey};
use crate::error::{ErrorCode, InputError};
use crate::limits;
use crate::time::{DAY, Timestamp};
use crate::x509::{ParsedCertificate, pem};

/// kube-controller-manager's default for `--cluster-signing-duration`.
pub(crate) const DEFAULT_MAX_DURATION: Duration = Duration::from_secs(365 * DAY);

/// A certificate authority. It holds no key, so the key may live anywhere.
#[derive(Clone, Debug)]
pub struct Authority {
    file: CaFile,
    /// The indices in `file` of the CA's own certificate, and then of its issuers.
    chain: Vec<usize>,
    key: PublicKey,
    pub(super) max_duration: Duration,
}

impl Authority {
    /// Makes a CA from the DER of its certificate and of any issuers, in any order.
    ///
    /// The CA is the certificate that has `key`, or without a key the first one that can sign.
    pub fn from_der(certificates: &[impl AsRef<[u8]>], key: Option<&PublicKey>) -> Result<Self, InputError> {
        if certificates.is_empty() {
            return Err(InputError::authority("no CA certificate was given"));
        }
        check_size(certificates.iter().map(|der| der.as_ref().len()).sum())?;
        let parsed: Result<_, _> = certificates.iter().map(|der| ParsedCertificate::parse(der.as_ref())).collect();
        let parse_error = |cause| InputError::authority(format!("the CA certificate cannot be parsed: {cause}"));
        let file = CaFile(parsed.map_err(parse_error)?);
        match key {
            Some(key) => Self::find_in(&file, |candidate| candidate == key),
            None => Self::first_in(&file),
        }
    }

    /// Does the same as [`from_der`](Self::from_der) with well-formed PEM. Blocks of other types are skipped.
    pub fn from_pem(text: &str, key: Option<&PublicKey>) -> Result<Self, InputError> {
        check_size(text.len())?;
        let certificates = pem::decode_certificates(text.as_bytes());
        Self::from_der(&certificates.ok_or_else(|| InputError::authority("the CA certificate's PEM is damaged"))?, key)
    }

    /// Sets the longest lifetime that the CA grants, like `--cluster-signing-duration`. The default is 365 days.
    #[must_use]
    pub fn max_duration(mut self, longest: Duration) -> Self {
        self.max_duration = longest;
        self
    }

    /// Returns the CA's own certificate.
    pub fn certificate_pem(&self) -> String {
        pem::encode(pem::CERTIFICATE, &self.certificate().der)
    }

    /// Returns the CA's own certificate, followed by its issuers up to the root. This is what a CA file holds.
    pub fn chain_pem(&self) -> String {
        pem::encode_certificates(self.chain())
    }

    /// Returns the CA's subject, such as `CN=kubernetes`.
    pub fn subject(&self) -> String {
        self.certificate().subject.describe()
    }

    /// Returns when the CA expires. No certificate that it issues lasts longer.
    pub fn not_after(&self) -> Timestamp {
        self.certificate().not_after
    }

    /// Returns the earliest expiry in the chain that is used at `now`. A custom signer's certificates end by then.
    pub fn chain_not_after(&self, now: Timestamp) -> Timestamp {
        self.valid_at(now).first_to_expire().not_after
    }

    /// Returns the CA's public key. Its [`PublicKey::scheme`] says how a certificate must be signed.
    pub fn public_key(&self) -> &PublicKey {
        &self.key
    }

    /// Succeeds if `signature` is the CA key's over `message`, in a form that
    /// [`Unsigned::finish`](crate::Unsigned::finish) takes.
    pub fn verify_signature(&self, message: &[u8], signature: &[u8], crypto: &dyn Crypto) -> Result<(), InputError> {
        verify_signature(&self.key, message, signature, crypto).map(drop)
    }

    /// Fails if the CA could sign nothing at `now`: it has expired, or its maximum duration is zero.
    pub fn check_usable(&self, now: Timestamp) -> Result<(), InputError> {
        self.usable_at(now).map(drop)
    }

    pub(crate) fn check_max_duration(&self) -> Result<(), InputError> {
        if self.max_duration.as_secs() == 0 {
            let error = InputError::authority("the CA's maximum duration must be at least one second");
            return Err(error.with_option("maxDurationSeconds"));
        }
        Ok(())
    }

    pub(crate) fn certificate(&self) -> &ParsedCertificate {
        &self.file.0[self.chain[0]]
    }

    /// Returns the CA's own certificate, followed by those of its issuers that are in its file.
    pub(crate) fn chain(&self) -> impl Iterator<Item = &ParsedCertificate> {
        self.chain.iter().map(|index| &self.file.0[*index])
    }

    pub(super) fn first_to_expire(&self) -> &ParsedCertificate {
        self.chain().min_by_key(|ca| ca.not_after).unwrap_or(self.certificate())
    }

    /// Returns the chain without its root.
    pub(super) fn intermediates_pem(&self) -> String {
        pem::encode_certificates(self.chain().filter(|link| !link.is_self_issued()))
    }

    pub(crate) fn usable_at(&self, now: Timestamp) -> Result<Cow<'_, Self>, InputError> {
        self.check_max_duration()?;
        let ca = self.valid_at(now);
        if now >= ca.not_after() {
            let message = format!("the CA {} expired at {}", ca.certificate().name(), ca.not_after());
            return Err(InputError::new(ErrorCode::CaExpired, message));
        }
        Ok(ca)
    }

    /// Returns this CA. If its chain is not valid at `now`, it uses a better chain for the same key if the file has one.
    pub(crate) fn valid_at(&self, now: Timestamp) -> Cow<'_, Self> {
        let is_valid = |link: &ParsedCertificate| (link.not_before..link.not_after).contains(&now);
        if self.chain().all(is_valid) {
            return Cow::Borrowed(self);
        }
        let can_sign = |ca: &ParsedCertificate| ca.has_key(&self.key) && ca.why_no_ca().is_none() && is_valid(ca);
        let own_first = [self.chain[0]].into_iter().chain(0..self.file.0.len());
        let mut candidates = own_first.filter(|index| can_sign(&self.file.0[*index]));
        let fully_valid = candidates.clone().find_map(|index| self.file.complete_chain(index, is_valid).ok());
        match fully_valid.or_else(|| candidates.next().map(|index| self.file.any_chain(index))) {
            Some(chain) => Cow::Owned(Self { chain, ..self.clone() }),
            None => Cow::Borrowed(self),
        }
    }

    pub(crate) fn first_in(file: &CaFile) -> Result<Self, InputError> {
        Self::first_usable(file, 0..file.0.len())
    }

    /// Returns at least one CA. Those that last longest come first.
    pub(crate) fn all_in(file: &CaFile) -> Result<Vec<Self>, InputError> {
        Self::first_in(file)?;
        Ok(file.longest_lasting_first().into_iter().filter_map(|index| Self::at(file, index).ok()).collect())
    }

    /// Returns the CA whose key matches. If it was renewed with its old key, the certificate that lasts longest wins.
    pub(crate) fn find_in(file: &CaFile, is_match: impl Fn(&PublicKey) -> bool) -> Result<Self, InputError> {
        let mut indices = file.longest_lasting_first();
        indices.retain(|index| file.0[*index].key.as_ref().is_ok_and(&is_match));
        if indices.is_empty() { Err(file.key_mismatch()) } else { Self::first_usable(file, indices) }
    }

    /// Returns the first of these certificates that can sign. If none can, the error describes the first one.
    fn first_usable(file: &CaFile, indices: impl IntoIterator<Item = usize>) -> Result<Self, InputError> {
        let mut first_problem = None;
        for index in indices {
            match Self::at(file, index) {
                Ok(ca) => return Ok(ca),
                Err(problem) => {
                    first_problem.get_or_insert(format!("the certificate {} {problem}", file.0[index].name()))
                }
            };
        }
        Err(InputError::authority(first_problem.unwrap_or_default()))
    }

    /// Refuses a certificate that is not a CA. Kubernetes would sign with it, but nobody would trust the result.
    fn at(file: &CaFile, index: usize) -> Result<Self, String> {
        let certificate = &file.0[index];
        if let Some(problem) = certificate.why_no_ca() {
            let is_leaf = certificate.is_ca == Some(false);
            let help = if is_leaf { ". Give the certificate and key of its issuer" } else { "" };
            return Err(format!("{problem}{help}"));
        }
        let key = certificate.key.clone().map_err(|refused| format!("cannot be a CA: {}", refused.problem))?;
        Ok(Self { file: file.clone(), chain: file.any_chain(index), key, max_duration: DEFAULT_MAX_DURATION })
    }
}

/// Applies the limit of a CA's file, since finding a chain compares each certificate with every other.
fn check_size(bytes: usize) -> Result<(), InputError> {
    if bytes > limits::MANIFEST_BYTES {
        return Err(limits::too_large("the CA certificate", limits::MANIFEST_BYTES, "one CA").of_ca());
    }
    Ok(())
}
