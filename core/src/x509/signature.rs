//! Signature algorithm identifiers.

use alloc::format;
use alloc::string::{String, ToString};

use der::asn1::{AnyRef, ObjectIdentifier};
use x509_cert::spki::AlgorithmIdentifierRef;

use super::asn1::{Algorithm, Element, Elements, INTEGER, Malformed, NULL_VALUE, SEQUENCE};
use super::oid::oid;
use crate::crypto::{Hash, Scheme};

const RSA_PSS: ObjectIdentifier = oid("1.2.840.113549.1.1.10");
const MGF1: ObjectIdentifier = oid("1.2.840.113549.1.1.8");

const SCHEMES: [(ObjectIdentifier, Scheme); 10] = [
    (oid("1.2.840.10045.4.3.2"), Scheme::Ecdsa(Hash::Sha256)),
    (oid("1.2.840.10045.4.3.3"), Scheme::Ecdsa(Hash::Sha384)),
    (oid("1.2.840.10045.4.3.4"), Scheme::Ecdsa(Hash::Sha512)),
    (oid("1.2.840.10045.4.1"), Scheme::Ecdsa(Hash::Sha1)),
    (oid("1.2.840.113549.1.1.11"), Scheme::RsaPkcs1(Hash::Sha256)),
    (oid("1.2.840.113549.1.1.12"), Scheme::RsaPkcs1(Hash::Sha384)),
    (oid("1.2.840.113549.1.1.13"), Scheme::RsaPkcs1(Hash::Sha512)),
    (oid("1.2.840.113549.1.1.5"), Scheme::RsaPkcs1(Hash::Sha1)),
    (oid("1.3.14.3.2.29"), Scheme::RsaPkcs1(Hash::Sha1)),
    (oid("1.3.101.112"), Scheme::Ed25519),
];

/// The hashes for RSA-PSS, each with the only salt length that Go accepts for it.
const PSS_HASHES: [(ObjectIdentifier, (Hash, i64)); 3] = [
    (oid("2.16.840.1.101.3.4.2.1"), (Hash::Sha256, 32)),
    (oid("2.16.840.1.101.3.4.2.2"), (Hash::Sha384, 48)),
    (oid("2.16.840.1.101.3.4.2.3"), (Hash::Sha512, 64)),
];

const UNSUPPORTED: [(ObjectIdentifier, &str); 10] = [
    (RSA_PSS, "RSA-PSS with a hash or salt length of its own"),
    (oid("1.2.840.113549.1.1.4"), "RSA with MD5"),
    (oid("1.2.840.113549.1.1.14"), "RSA with SHA-224"),
    (oid("2.16.840.1.101.3.4.3.14"), "RSA with SHA3-256"),
    (oid("1.2.840.10045.4.3.1"), "ECDSA with SHA-224"),
    (oid("2.16.840.1.101.3.4.3.10"), "ECDSA with SHA3-256"),
    (oid("1.2.840.10040.4.3"), "DSA with SHA-1"),
    (oid("2.16.840.1.101.3.4.3.2"), "DSA with SHA-256"),
    (oid("1.3.101.112"), "Ed25519 with parameters"),
    (oid("1.3.101.113"), "Ed448"),
];

/// Returns the scheme. The error is the name of an algorithm that Go does not verify.
pub(super) fn parse(algorithm: &Algorithm<'_>) -> Result<Scheme, String> {
    let scheme = if algorithm.oid.is(&RSA_PSS) {
        pss_hash(algorithm.parameters).ok().flatten().map(Scheme::RsaPss)
    } else {
        algorithm.oid.look_up(&SCHEMES).filter(|scheme| *scheme != Scheme::Ed25519 || algorithm.parameters.is_empty())
    };
    scheme.ok_or_else(|| algorithm.oid.look_up(&UNSUPPORTED).map_or_else(|| algorithm.oid.to_string(), String::from))
}

fn pss_hash(parameters: &[u8]) -> Result<Option<Hash>, Malformed> {
    let mut fields = Elements(parameters).sequence()?;
    let mut required = |number, tag| fields.unwrap_explicit(number, tag)?.ok_or(Malformed::MissingField);
    let hash = Elements(required(0, SEQUENCE)?.encoded).algorithm()?;
    let mask = Elements(required(1, SEQUENCE)?.encoded).algorithm()?;
    let salt_length = required(2, INTEGER)?.small_integer()?;
    let trailer = fields.unwrap_explicit(3, INTEGER)?.map_or(Ok(1), Element::small_integer)?;
    let mask_hash = Elements(mask.parameters).algorithm()?;

    let is_plain = |hash: &Algorithm<'_>| hash.parameters.is_empty() || hash.parameters == NULL_VALUE;
    let is_usual =
        mask.oid.is(&MGF1) && mask_hash.oid == hash.oid && is_plain(&hash) && is_plain(&mask_hash) && trailer == 1;
    Ok(hash.oid.look_up(&PSS_HASHES).filter(|(_, salt)| is_usual && *salt == salt_length).map(|(hash, _)| hash))
}

/// Returns the identifier of a scheme that a CA signs with.
pub(super) fn identifier(scheme: Scheme) -> AlgorithmIdentifierRef<'static> {
    let oid = SCHEMES.iter().find(|(_, known)| *known == scheme).map_or(RSA_PSS, |(oid, _)| *oid);
    AlgorithmIdentifierRef { oid, parameters: matches!(scheme, Scheme::RsaPkcs1(_)).then_some(AnyRef::NULL) }
}

impl Scheme {
    pub(crate) fn describe(self) -> String {
        let (family, hash) = match self {
            Self::RsaPkcs1(hash) => ("RSA", hash),
            Self::RsaPss(hash) | Self::RsaPssAnySalt(hash) => ("RSA-PSS", hash),
            Self::Ecdsa(hash) => ("ECDSA", hash),
            Self::Ed25519 => return "Ed25519".into(),
        };
        format!("{family} with {}", hash.name())
    }
}

impl Hash {
    /// Returns the hash's name in WebCrypto, such as `SHA-256`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Sha1 => "SHA-1",
            Self::Sha256 => "SHA-256",
            Self::Sha384 => "SHA-384",
            Self::Sha512 => "SHA-512",
        }
    }
}
