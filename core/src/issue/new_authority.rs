//! Creating root and intermediate CAs, and replacing a root with one that has the same constraints.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::time::Duration;

use rand_core::TryCryptoRng;

use super::authority::Authority;
use super::certificate::prepare_certificate;
use super::constraints;
use super::grant::{Grant, Lifetime};
use super::unsigned::Unsigned;
use crate::crypto::{Crypto, KeyType, PublicKey, SigningKey};
use crate::error::{ErrorCode, InputError};
use crate::request::refuse_private_key;
use crate::rules::{MIN_SECURE_RSA_BITS, is_host_name, parse_ip_range};
use crate::text::quoted;
use crate::time::{DAY, Timestamp};
use crate::x509::{AltNames, Name, NameConstraints, ParsedCertificate, Role, Subtree, Usages};

pub(crate) const THROWAWAY_NAME: &str = "csrkit throw-away test CA";
const DEFAULT_LIFETIME: Duration = Duration::from_secs(3650 * DAY);

/// The contents of a new CA's certificate.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct NewCa {
    /// The CA's name.
    pub common_name: String,
    /// The lifetime, which is ten years by default. The CA expires no later than its issuer.
    pub lifetime: Option<Duration>,
    /// How many CAs may be below it in a chain. The default is as many as its issuer allows.
    pub path_length: Option<u8>,
    /// The only names of their kind that it may certify: `DNS:DOMAIN`, `IP:RANGE`, `URI:DOMAIN` or `email:DOMAIN`.
    pub permit: Vec<String>,
    /// Names that it may not certify, in the same form.
    pub exclude: Vec<String>,
}

impl Authority {
    /// Creates a self-signed CA for `key` that can sign certificates and revocation lists. It lasts ten
    /// years unless `lifetime` is given.
    pub fn create<R: TryCryptoRng + ?Sized>(
        common_name: &str,
        lifetime: Option<Duration>,
        key: &SigningKey,
        now: Timestamp,
        rng: &mut R,
    ) -> Result<Self, InputError> {
        let certificate = Self::prepare_root(common_name, lifetime, key.public_key(), now, rng)?.sign(key, rng)?;
        Self::from_pem(&certificate.pem, None)
    }

    /// Creates an intermediate CA for `key`, signed by this CA with `own_key`. It expires no later than this CA.
    pub fn create_intermediate<R: TryCryptoRng + ?Sized>(
        &self,
        own_key: &SigningKey,
        common_name: &str,
        lifetime: Option<Duration>,
        key: &PublicKey,
        now: Timestamp,
        rng: &mut R,
    ) -> Result<Self, InputError> {
        let certificate = self.prepare_intermediate(common_name, lifetime, key, now, rng)?.sign(own_key, rng)?;
        Self::from_pem(&certificate.chain_pem, None)
    }

    /// Creates a self-signed P-256 CA that lasts ten years, and that nothing trusts.
    pub fn throwaway<R: TryCryptoRng + ?Sized>(
        now: Timestamp,
        rng: &mut R,
        crypto: &dyn Crypto,
    ) -> Result<(Self, SigningKey), InputError> {
        let key = SigningKey::generate(KeyType::P256, rng, crypto)?;
        Ok((Self::create(THROWAWAY_NAME, None, &key, now, rng)?, key))
    }

    /// Prepares the certificate of [`Authority::create`], for an external key to sign.
    pub fn prepare_root<R: TryCryptoRng + ?Sized>(
        common_name: &str,
        lifetime: Option<Duration>,
        key: &PublicKey,
        now: Timestamp,
        rng: &mut R,
    ) -> Result<Unsigned, InputError> {
        NewCa::new(common_name, lifetime).prepare(key, None, now, rng)
    }

    /// Prepares the certificate of [`Authority::create_intermediate`], for this CA's external key to sign.
    pub fn prepare_intermediate<R: TryCryptoRng + ?Sized>(
        &self,
        common_name: &str,
        lifetime: Option<Duration>,
        key: &PublicKey,
        now: Timestamp,
        rng: &mut R,
    ) -> Result<Unsigned, InputError> {
        NewCa::new(common_name, lifetime).prepare(key, Some(self), now, rng)
    }

    /// Returns the largest path length that an intermediate of this CA may have, if the chain sets a limit.
    fn max_intermediate_path_length(&self) -> Option<u8> {
        let limits = self.chain().zip(1..).filter_map(|(ca, below)| Some(ca.path_length?.saturating_sub(below)));
        limits.min().map(|limit| u8::try_from(limit).unwrap_or(u8::MAX))
    }

    /// Follows RFC 5280, section 6.1.4.
    fn check_may_have_intermediate(&self, subject: &[u8], now: Timestamp) -> Result<(), InputError> {
        for (ca, below) in self.chain().zip(0..) {
            let refuse = |problem: &str| Err(InputError::authority(format!("the CA {} {problem}", ca.name())));
            if let Some(problem) = ca.why_no_ca() {
                return refuse(problem);
            }
            if now >= ca.not_after {
                return refuse(&format!("expired at {}", ca.not_after))
                    .map_err(|error| error.with_code(ErrorCode::CaExpired));
            }
            if ca.path_length.is_some_and(|allowed| allowed <= below) {
                return refuse("has a path length that allows no further CA");
            }
        }
        if self.chain().any(|ca| ca.raw_subject == subject) {
            return Err(InputError::call("an intermediate needs another name than the CAs above it"));
        }
        Ok(())
    }
}

impl NewCa {
    /// Describes a CA with no constraints.
    pub fn new(common_name: &str, lifetime: Option<Duration>) -> Self {
        Self { common_name: common_name.into(), lifetime, ..Self::default() }
    }

    /// Prepares the CA's certificate for `key`, for the issuer's key to sign. Without an issuer, `key` itself signs.
    ///
    /// The result's `chain_pem` is the new CA's file. It ends with the root, if the issuer's file has that.
    pub fn prepare<R: TryCryptoRng + ?Sized>(
        &self,
        key: &PublicKey,
        issuer: Option<&Authority>,
        now: Timestamp,
        rng: &mut R,
    ) -> Result<Unsigned, InputError> {
        let Some(issuer) = issuer else { return prepare_certificate(&self.grant(key)?, None, Vec::new(), now, rng) };
        let valid = issuer.usable_at(now)?;
        let limit = valid.max_intermediate_path_length();
        let mut grant = Self { path_length: self.path_length.or(limit), ..self.clone() }.grant(key)?;
        valid.check_may_have_intermediate(&grant.subject, now)?;
        if let Some(limit) = limit
            && self.path_length > Some(limit)
        {
            let message = format!("the CAs above allow a path length of at most {limit}");
            return Err(InputError::invalid("pathLength", message));
        }
        if valid.chain().any(|ca| ca.has_key(key)) {
            return Err(InputError::call("an intermediate needs another key than the CAs above it"));
        }
        if let Role::Ca { names, .. } = &mut grant.role {
            *names = constraints::inherit(names, valid.chain())?;
        }
        let mut unsigned = prepare_certificate(&grant, Some(issuer), Vec::new(), now, rng)?;
        // A CA's file is also what its peers trust, and OpenSSL accepts no chain that ends below a root.
        unsigned.result.chain_pem = valid.chain_pem();
        Ok(unsigned)
    }

    pub(crate) fn grant(&self, key: &PublicKey) -> Result<Grant, InputError> {
        let lifetime = self.lifetime.unwrap_or(DEFAULT_LIFETIME);
        if self.common_name.is_empty() {
            return Err(InputError::call("a CA needs a common name"));
        }
        if lifetime.as_secs() == 0 {
            return Err(InputError::invalid("durationSeconds", "a CA needs a lifetime of one second or more"));
        }
        if matches!(key, PublicKey::Rsa { .. }) && key.bits() < MIN_SECURE_RSA_BITS {
            return Err(InputError::call(format!("an RSA key of {} bits is too weak for a CA", key.bits())));
        }
        refuse_private_key(&self.common_name)?;
        let names = NameConstraints {
            permitted: parse_subtrees("permit", &self.permit)?,
            excluded: parse_subtrees("exclude", &self.exclude)?,
        };
        Ok(Grant {
            subject: Name::new(&self.common_name, &[]).encode_issued(),
            key: key.clone(),
            usages: Usages::from_names(&["digital signature", "cert sign", "crl sign"]),
            alt_names: AltNames::default(),
            role: Role::Ca { path_length: self.path_length, names, key_id: None },
            lifetime: Lifetime::Exact(lifetime),
        })
    }
}

/// Parses name constraints in the form that OpenSSL prints.
fn parse_subtrees(option: &'static str, written: &[String]) -> Result<Vec<Subtree>, InputError> {
    let is_domain = |text: &str| {
        let domain = text.strip_prefix('.').unwrap_or(text);
        is_host_name(domain) && !domain.contains('*') && parse_ip_range(domain).is_none()
    };
    let parse = |text: &str| {
        let (kind, base) = text.split_once(':')?;
        match kind.to_ascii_lowercase().as_str() {
            "ip" => parse_ip_range(base).map(Subtree::of_range),
            "dns" if is_domain(base) => Some(Subtree::Dns(base.into())),
            "uri" if is_domain(base) => Some(Subtree::Uri(base.into())),
            "email" if is_domain(base) => Some(Subtree::Email(base.into())),
            _ => None,
        }
    };
    let refuse = |text: &str| {
        let forms = "DNS:example.com, IP:10.0.0.0/8, URI:example.com or email:example.com";
        InputError::invalid(option, format!("{} is no name constraint: write it as {forms}", quoted(text)))
    };
    written.iter().map(|text| parse(text).ok_or_else(|| refuse(text))).collect()
}

/// Prepares a root with a new key to replace `old`.
pub(crate) fn successor_of<R: TryCryptoRng + ?Sized>(
    old: &ParsedCertificate,
    key: &PublicKey,
    lifetime: Option<Duration>,
    now: Timestamp,
    rng: &mut R,
) -> Result<Unsigned, InputError> {
    let mut grant = grant_like(old, key, None, lifetime)?;
    // With no key identifier to go by, OpenSSL takes the first CA of the right name for a certificate's issuer.
    if old.key_id.is_none() {
        grant.subject = Name::new(&format!("{} {}", old.subject.common_name(), now.unix()), &[]).encode_issued();
    }
    prepare_certificate(&grant, None, Vec::new(), now, rng)
}

/// Prepares `old` with a later expiry. The key and its identifier stay, since issued certificates refer to them.
pub(crate) fn extension_of<R: TryCryptoRng + ?Sized>(
    old: &ParsedCertificate,
    lifetime: Option<Duration>,
    now: Timestamp,
    rng: &mut R,
) -> Result<Unsigned, InputError> {
    let key = old.key.as_ref().map_err(|refused| InputError::authority(&refused.problem))?;
    let unsigned =
        prepare_certificate(&grant_like(old, key, old.key_id.clone(), lifetime)?, None, Vec::new(), now, rng)?;
    if unsigned.result.not_after < old.not_after {
        let message = format!("the CA {} lasts until {} already, so this would shorten it", old.name(), old.not_after);
        return Err(InputError::invalid("durationSeconds", message));
    }
    Ok(unsigned)
}

fn grant_like(
    old: &ParsedCertificate,
    key: &PublicKey,
    key_id: Option<Vec<u8>>,
    lifetime: Option<Duration>,
) -> Result<Grant, InputError> {
    if old.name_constraints.has_other_kinds() {
        let message = format!("the CA {} has name constraints that csrkit cannot write", old.name());
        return Err(InputError::authority(message));
    }
    let defaults = NewCa::new("CA", lifetime).grant(key)?;
    let mut usages = if old.key_usages.is_empty() { defaults.usages.names() } else { Vec::new() };
    usages.extend(old.key_usages.iter().chain(&old.extended_usages).map(String::as_str));
    let path_length = old.path_length.and_then(|length| u8::try_from(length).ok());
    Ok(Grant {
        subject: old.raw_subject.clone(),
        usages: Usages::from_names(&usages),
        alt_names: old.alt_names.clone(),
        role: Role::Ca { path_length, names: old.name_constraints.clone(), key_id },
        ..defaults
    })
}
