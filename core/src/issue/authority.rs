//! A CA: its certificate, and the longest lifetime that it grants.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::time::Duration;

use crate::crypto::{Crypto, PublicKey, SigningKey};
use crate::error::InputError;
use crate::input::{CA_KEY, read_certificates, read_private_keys};
use crate::time::{DAY, Timestamp};
use crate::x509::{ParsedCertificate, pem};

/// kube-controller-manager's default for `--cluster-signing-duration`.
const DEFAULT_MAX_DURATION: Duration = Duration::from_secs(365 * DAY);

const NOUN: &str = "CA certificate";

/// A certificate authority. It holds no key, so the key may live anywhere.
#[derive(Clone, Debug)]
pub struct Authority {
    /// The CA's own certificate, and those above it that its file holds.
    pub(crate) lineage: Vec<ParsedCertificate>,
    pub(super) key: PublicKey,
    /// From the CA's own certificate upwards, without the root.
    pub(super) intermediates_pem: String,
    pub(super) max_duration: Duration,
    /// The file's other CAs with the same key, and its other ways up, for while this one is not valid.
    twins: Vec<Self>,
}

impl Authority {
    /// For a key that stays elsewhere: the first CA certificate of a PEM or DER file.
    pub fn new(certificate_file: &[u8]) -> Result<Self, InputError> {
        let certificates = read_certificates(certificate_file, NOUN)?;
        Self::choose(certificates.iter(), &certificates)
    }

    /// Every CA of a bundle, for a key that stays elsewhere to pick from with [`Authority::verify_signature`].
    /// There is at least one, and those that last longest come first.
    pub fn from_bundle(certificate_file: &[u8]) -> Result<Vec<Self>, InputError> {
        let certificates = read_certificates(certificate_file, NOUN)?;
        Self::choose(certificates.iter(), &certificates)?;
        let in_order = longest_lasting_first(&certificates);
        Ok(in_order.into_iter().filter_map(|one| Self::choose([one].into_iter(), &certificates).ok()).collect())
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
        let certificates = read_certificates(certificate_file, NOUN)?;
        for key in read_private_keys(key_file, password, CA_KEY)? {
            let public = key.public_key();
            // A CA that was renewed with its old key is there twice.
            let mut owners = longest_lasting_first(&certificates);
            owners.retain(|certificate| certificate.has_key(&public));
            if !owners.is_empty() {
                return Ok((Self::choose(owners.into_iter(), &certificates)?, SigningKey::new(key, crypto)?));
            }
        }
        Err(InputError::authority(match &certificates[..] {
            [only] => format!("the key does not match the CA certificate {}", only.name()),
            all => format!("the key does not match any of the {} certificates in the CA file", all.len()),
        }))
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

    /// The CA's own certificate, and then the intermediates above it. This is what a CA file holds.
    pub fn chain_pem(&self) -> String {
        if self.intermediates_pem.is_empty() { self.certificate_pem() } else { self.intermediates_pem.clone() }
    }

    /// The CA's subject, such as `CN=kubernetes`.
    pub fn subject(&self) -> String {
        self.certificate().subject.describe()
    }

    /// The CA's end, past which no certificate of its lasts.
    pub fn not_after(&self) -> Timestamp {
        self.certificate().not_after
    }

    /// The CA's key. Its [`PublicKey::scheme`] says how a certificate must be signed.
    pub fn public_key(&self) -> &PublicKey {
        &self.key
    }

    /// Whether trusting this CA means trusting what `other` signs: it is the same, or stands above it.
    #[doc(hidden)]
    pub fn vouches_for(&self, other: &Self, crypto: &dyn Crypto) -> bool {
        other.lineage.iter().any(|link| link.has_key(&self.key) || link.is_signed_by(self.certificate(), crypto))
    }

    pub(crate) fn certificate(&self) -> &ParsedCertificate {
        &self.lineage[0]
    }

    pub(crate) fn check_key(&self, key: &SigningKey) -> Result<(), InputError> {
        check_key(&self.key, key)
    }

    /// This CA, unless it or one above it is not valid at `now`, and the file has a better one with the same key.
    pub(crate) fn valid_at(&self, now: Timestamp) -> &Self {
        let is_valid = |link: &ParsedCertificate| (link.not_before..link.not_after).contains(&now);
        let all = || [self].into_iter().chain(&self.twins);
        let whole = all().find(|ca| ca.lineage.iter().all(is_valid));
        whole.or_else(|| all().find(|ca| is_valid(ca.certificate()))).unwrap_or(self)
    }

    /// The first candidate that can sign; failing that, what is wrong with the first.
    fn choose<'a>(
        candidates: impl Iterator<Item = &'a ParsedCertificate>,
        file: &[ParsedCertificate],
    ) -> Result<Self, InputError> {
        let mut first_error = None;
        for certificate in candidates {
            match Self::alone(lineage(certificate, file.iter())) {
                Ok(ca) => {
                    // A renewed CA stands before its old self or after it.
                    let ways_up = |twin| [lineage(twin, file.iter()), lineage(twin, file.iter().rev())];
                    let same_key = file.iter().filter(|twin| twin.has_key(&ca.key));
                    let own_way = || ca.lineage.iter().map(|link| &link.der);
                    let other_ways =
                        same_key.flat_map(ways_up).filter(|way| way.iter().map(|link| &link.der).ne(own_way()));
                    let twins = other_ways.filter_map(|way| Self::alone(way).ok()).collect();
                    return Ok(Self { twins, ..ca });
                }
                Err(problem) => {
                    first_error = first_error.or(Some(format!("the certificate {} {problem}", certificate.name())))
                }
            }
        }
        Err(InputError::authority(first_error.unwrap_or_default()))
    }

    fn alone(lineage: Vec<ParsedCertificate>) -> Result<Self, String> {
        Ok(Self {
            key: signing_key_of(&lineage[0])?,
            intermediates_pem: pem::encode_certificates(lineage.iter().filter(|link| !link.is_self_issued())),
            lineage,
            max_duration: DEFAULT_MAX_DURATION,
            twins: Vec::new(),
        })
    }
}

fn longest_lasting_first(file: &[ParsedCertificate]) -> Vec<&ParsedCertificate> {
    let mut sorted: Vec<&ParsedCertificate> = Vec::new();
    for certificate in file {
        sorted.insert(sorted.partition_point(|earlier| earlier.not_after >= certificate.not_after), certificate);
    }
    sorted
}

/// Kubernetes signs with any certificate, but nobody would trust what these sign.
fn signing_key_of(certificate: &ParsedCertificate) -> Result<PublicKey, String> {
    if let Some(problem) = certificate.why_no_ca() {
        let help = if certificate.is_ca == Some(false) { ". Give the certificate and key of its issuer" } else { "" };
        return Err(format!("{problem}{help}"));
    }
    certificate.key.clone().map_err(|refused| format!("cannot be a CA: {}", refused.problem))
}

fn lineage<'a>(
    certificate: &'a ParsedCertificate,
    file: impl Iterator<Item = &'a ParsedCertificate> + Clone,
) -> Vec<ParsedCertificate> {
    let mut chain: Vec<ParsedCertificate> = Vec::new();
    let mut next = Some(certificate);
    while let Some(link) = next {
        chain.push(link.clone());
        // Cross-signed CAs would otherwise go round for ever.
        let is_new = |parent: &ParsedCertificate| chain.iter().all(|seen| seen.der != parent.der);
        next = file.clone().find(|parent| !link.is_self_issued() && link.is_issued_by(parent) && is_new(parent));
    }
    chain
}

pub(super) fn check_key(public: &PublicKey, key: &SigningKey) -> Result<(), InputError> {
    if key.public_key() == public {
        Ok(())
    } else {
        Err(InputError::authority("the key does not match the CA certificate"))
    }
}
