//! A CA: its certificate, those above it, and the longest lifetime that it grants.

use alloc::borrow::Cow;
use alloc::format;
use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec;
use alloc::vec::Vec;
use core::cmp::Reverse;
use core::time::Duration;

use super::unsigned::verified;
use crate::crypto::{Crypto, PublicKey, SigningKey};
use crate::error::{ErrorCode, InputError};
use crate::read::{read_certificates, read_private_keys};
use crate::time::{DAY, Timestamp};
use crate::x509::chain::{End, Next, Step, walk};
use crate::x509::{ParsedCertificate, pem};

/// kube-controller-manager's default for `--cluster-signing-duration`.
const DEFAULT_MAX_DURATION: Duration = Duration::from_secs(365 * DAY);

type CaFile = Arc<[ParsedCertificate]>;

/// A certificate authority. It holds no key, so the key may live anywhere.
#[derive(Clone, Debug)]
pub struct Authority {
    file: CaFile,
    /// The places in the file of the CA's own certificate, and of those above it.
    chain: Vec<usize>,
    key: PublicKey,
    pub(super) max_duration: Duration,
}

impl Authority {
    /// For a key that stays elsewhere: the first CA certificate of a PEM or DER file.
    pub fn new(certificate_file: &[u8]) -> Result<Self, InputError> {
        let file = read(certificate_file)?;
        Self::first_fit(&file, 0..file.len())
    }

    /// Every CA of a bundle. There is at least one, and those that last longest come first.
    pub fn from_bundle(certificate_file: &[u8]) -> Result<Vec<Self>, InputError> {
        let file = read(certificate_file)?;
        Self::first_fit(&file, 0..file.len())?;
        Ok(longest_lasting_first(&file).into_iter().filter_map(|place| Self::at(&file, place).ok()).collect())
    }

    /// A CA and its key, which picks the certificate from a chain or a rotation bundle.
    ///
    /// The key may be PKCS#1, SEC 1 or PKCS#8, which may be encrypted; PEM or DER; and in the
    /// same file as the certificate.
    pub fn with_key(
        certificate_file: &[u8],
        key_file: &[u8],
        password: Option<&[u8]>,
        crypto: &dyn Crypto,
    ) -> Result<(Self, SigningKey), InputError> {
        let file = read(certificate_file)?;
        for key in read_private_keys(key_file, password, "CA key").map_err(InputError::of_ca)? {
            let public = key.public_key();
            if let Some(ca) = Self::owner(&file, |key| *key == public) {
                return Ok((ca?, SigningKey::new(key, crypto)?));
            }
        }
        Err(no_owner(&file))
    }

    /// For a key that stays elsewhere, which picks its certificate by a signature over any `message`.
    pub fn with_signature(
        certificate_file: &[u8],
        message: &[u8],
        signature: &[u8],
        crypto: &dyn Crypto,
    ) -> Result<Self, InputError> {
        let file = read(certificate_file)?;
        let owner = Self::owner(&file, |key| verified(key, message, signature, crypto).is_ok());
        owner.unwrap_or_else(|| Err(no_owner(&file)))
    }

    /// For a key that stays elsewhere: the first CA of the file that has one of these keys.
    pub fn with_public_key(certificate_file: &[u8], keys: &[PublicKey]) -> Result<Self, InputError> {
        let file = read(certificate_file)?;
        let first = file.iter().filter_map(|ca| ca.key.as_ref().ok()).find(|key| keys.contains(key));
        Self::owner(&file, |key| Some(key) == first).unwrap_or_else(|| Err(no_owner(&file)))
    }

    /// The longest lifetime granted, as `--cluster-signing-duration` sets it. The default is 365 days.
    #[must_use]
    pub fn max_duration(mut self, longest: Duration) -> Self {
        self.max_duration = longest;
        self
    }

    /// The CA's own certificate.
    pub fn certificate_pem(&self) -> String {
        pem::encode(pem::CERTIFICATE, &self.certificate().der)
    }

    /// The CA's own certificate, and then those above it, up to the root. This is what a CA file holds.
    pub fn chain_pem(&self) -> String {
        pem::encode_certificates(self.chain())
    }

    /// The CA's subject, such as `CN=kubernetes`.
    pub fn subject(&self) -> String {
        self.certificate().subject.describe()
    }

    /// The CA's end, past which no certificate of its lasts.
    pub fn not_after(&self) -> Timestamp {
        self.certificate().not_after
    }

    /// The earliest end among the CA and those above it at `now`. A custom signer issues nothing past it.
    pub fn chain_not_after(&self, now: Timestamp) -> Timestamp {
        self.valid_at(now).first_to_end().not_after
    }

    /// The CA's key. Its [`PublicKey::scheme`] says how a certificate must be signed.
    pub fn public_key(&self) -> &PublicKey {
        &self.key
    }

    /// Succeeds if `signature` is the CA key's over `message`, in a form that
    /// [`Unsigned::finish`](crate::Unsigned::finish) takes.
    pub fn verify_signature(&self, message: &[u8], signature: &[u8], crypto: &dyn Crypto) -> Result<(), InputError> {
        verified(&self.key, message, signature, crypto).map(drop)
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
        &self.file[self.chain[0]]
    }

    /// The CA's own certificate, and those above it that its file holds.
    pub(crate) fn chain(&self) -> impl Iterator<Item = &ParsedCertificate> {
        self.chain.iter().map(|place| &self.file[*place])
    }

    pub(super) fn first_to_end(&self) -> &ParsedCertificate {
        self.chain().min_by_key(|ca| ca.not_after).unwrap_or(self.certificate())
    }

    /// The chain without its root.
    pub(super) fn intermediates_pem(&self) -> String {
        pem::encode_certificates(self.chain().filter(|link| !link.is_self_issued()))
    }

    pub(super) fn usable_at(&self, now: Timestamp) -> Result<Cow<'_, Self>, InputError> {
        self.check_max_duration()?;
        let ca = self.valid_at(now);
        if now >= ca.not_after() {
            let message = format!("the CA {} expired at {}", ca.certificate().name(), ca.not_after());
            return Err(InputError::new(ErrorCode::CaExpired, message));
        }
        Ok(ca)
    }

    /// This CA, unless it or one above it is not valid at `now`, and the file has a better chain for the same key.
    pub(crate) fn valid_at(&self, now: Timestamp) -> Cow<'_, Self> {
        let is_valid = |link: &ParsedCertificate| (link.not_before..link.not_after).contains(&now);
        if self.chain().all(is_valid) {
            return Cow::Borrowed(self);
        }
        let can_sign = |ca: &ParsedCertificate| ca.has_key(&self.key) && ca.why_no_ca().is_none() && is_valid(ca);
        let own_first = [self.chain[0]].into_iter().chain(0..self.file.len());
        let mut candidates = own_first.filter(|place| can_sign(&self.file[*place]));
        let wholly_valid = candidates.clone().find_map(|place| whole_chain(&self.file, place, is_valid).ok());
        match wholly_valid.or_else(|| candidates.next().map(|place| any_chain(&self.file, place))) {
            Some(chain) => Cow::Owned(Self { chain, ..self.clone() }),
            None => Cow::Borrowed(self),
        }
    }

    /// The CA that has a key, if any certificate has it. A CA that was renewed with its old key is there twice.
    fn owner(file: &CaFile, is_wanted: impl Fn(&PublicKey) -> bool) -> Option<Result<Self, InputError>> {
        let mut places = longest_lasting_first(file);
        places.retain(|place| file[*place].key.as_ref().is_ok_and(&is_wanted));
        (!places.is_empty()).then(|| Self::first_fit(file, places))
    }

    /// The first that can sign; failing that, what is wrong with the first.
    fn first_fit(file: &CaFile, places: impl IntoIterator<Item = usize>) -> Result<Self, InputError> {
        let mut first_problem = None;
        for place in places {
            match Self::at(file, place) {
                Ok(ca) => return Ok(ca),
                Err(problem) => {
                    first_problem.get_or_insert(format!("the certificate {} {problem}", file[place].name()))
                }
            };
        }
        Err(InputError::authority(first_problem.unwrap_or_default()))
    }

    fn at(file: &CaFile, place: usize) -> Result<Self, String> {
        let key = signing_key_of(&file[place])?;
        Ok(Self { file: file.clone(), chain: any_chain(file, place), key, max_duration: DEFAULT_MAX_DURATION })
    }
}

fn read(certificate_file: &[u8]) -> Result<CaFile, InputError> {
    Ok(read_certificates(certificate_file, "CA certificate").map_err(InputError::of_ca)?.into())
}

fn no_owner(file: &[ParsedCertificate]) -> InputError {
    let message = match file {
        [only] => format!("the key does not match the CA certificate {}", only.name()),
        all => format!("the key does not match any of the {} certificates in the CA file", all.len()),
    };
    InputError::new(ErrorCode::KeyMismatch, message)
}

fn longest_lasting_first(file: &[ParsedCertificate]) -> Vec<usize> {
    let mut places = Vec::from_iter(0..file.len());
    places.sort_by_key(|place| Reverse(file[*place].not_after));
    places
}

/// Kubernetes signs with any certificate, but nobody would trust what these sign.
fn signing_key_of(certificate: &ParsedCertificate) -> Result<PublicKey, String> {
    if let Some(problem) = certificate.why_no_ca() {
        let help = if certificate.is_ca == Some(false) { ". Give the certificate and key of its issuer" } else { "" };
        return Err(format!("{problem}{help}"));
    }
    certificate.key.clone().map_err(|refused| format!("cannot be a CA: {}", refused.problem))
}

/// Among CAs that only sign each other no chain is whole, but the limits of those above still hold.
fn any_chain(file: &[ParsedCertificate], start: usize) -> Vec<usize> {
    whole_chain(file, start, |_| true).unwrap_or_else(|longest| longest)
}

/// The first chain of CAs that are fit, up to a root or to one whose issuer the file lacks; or as the error, the
/// longest that was tried. The file is the caller's own, so no signature is checked.
fn whole_chain(
    file: &[ParsedCertificate],
    start: usize,
    is_fit: impl Fn(&ParsedCertificate) -> bool,
) -> Result<Vec<usize>, Vec<usize>> {
    let own = &file[start];
    let is_top = |ca: &ParsedCertificate| ca.is_self_issued() || !file.iter().any(|parent| ca.is_issued_by(parent));
    let mut chain = vec![start];
    if is_top(own) {
        return Ok(chain);
    }
    let end = walk(own, &[file], &mut |Step { chain: above, child, parent, .. }| {
        if parent.der == own.der || !child.is_issued_by(parent) || !is_fit(parent) {
            return Next::Skip;
        }
        let is_whole = is_top(parent);
        if is_whole || above.len() >= chain.len() {
            chain.truncate(1);
            chain.extend(above.iter().filter_map(|ca| file.element_offset(ca)));
        }
        if is_whole { Next::Stop } else { Next::Climb }
    });
    if end == End::Stopped { Ok(chain) } else { Err(chain) }
}
