//! SubjectPublicKeyInfo: which keys Go accepts, and how it writes them.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use der::Tag;
use der::asn1::{AnyRef, BitStringRef, ObjectIdentifier, UintRef};
use pkcs1::RsaPublicKeyRef;
use x509_cert::spki::{AlgorithmIdentifierRef, SubjectPublicKeyInfoRef};

use super::asn1::{Algorithm, Element, Elements, Malformed, NULL_VALUE, SEQUENCE, encode, tagged};
use super::defect::Quirk;
use super::oid::{Oid, oid};
use crate::crypto::{CURVES, EC_OID, ED25519_OID, PublicKey, RSA_OID};
use crate::error::InputError;
use crate::limits;

const MIN_RSA_BITS: usize = 1024;

const UNSUPPORTED: [(ObjectIdentifier, &str); 11] = [
    (oid("1.2.840.10040.4.1"), "dsa"),
    (oid("1.2.840.113549.1.1.10"), "rsa-pss"),
    (oid("1.3.101.110"), "x25519"),
    (oid("1.3.101.113"), "ed448"),
    (oid("1.3.132.0.10"), "secp256k1"),
    (oid("1.2.840.10045.3.1.1"), "p192"),
    (oid("1.3.36.3.3.2.8.1.1.7"), "brainpoolP256r1"),
    (oid("1.3.36.3.3.2.8.1.1.11"), "brainpoolP384r1"),
    (oid("2.16.840.1.101.3.4.3.17"), "ml-dsa-44"),
    (oid("2.16.840.1.101.3.4.3.18"), "ml-dsa-65"),
    (oid("2.16.840.1.101.3.4.3.19"), "ml-dsa-87"),
];

/// A key that Kubernetes does not accept.
#[derive(Clone, Debug)]
pub(crate) struct RefusedKey {
    pub(crate) type_name: String,
    pub(crate) problem: String,
    /// Whether its algorithm or curve is one that csrkit does not implement. Such a key may be well formed.
    pub(crate) is_unsupported: bool,
    pub(super) quirk: Option<Quirk>,
}

pub(super) fn parse(info: Element<'_>) -> Result<Result<PublicKey, RefusedKey>, Malformed> {
    let mut fields = info.open(SEQUENCE)?;
    let Algorithm { oid, parameters } = fields.algorithm()?;
    let bytes = fields.any()?.bits()?;
    Ok(if oid.is(&RSA_OID) {
        parse_rsa(parameters, &bytes)
    } else if oid.is(&EC_OID) {
        parse_ecdsa(parameters, &bytes)
    } else if oid.is(&ED25519_OID) {
        match <[u8; 32]>::try_from(&*bytes) {
            Ok(key) if parameters.is_empty() => Ok(PublicKey::Ed25519(key)),
            _ => Err(refused("ed25519", "the Ed25519 key is malformed")),
        }
    } else {
        Err(unsupported(oid))
    })
}

fn parse_rsa(parameters: &[u8], bytes: &[u8]) -> Result<PublicKey, RefusedKey> {
    let positive = |numbers: &mut Elements<'_>| match numbers.any().ok()?.integer().ok()? {
        [0x80..=0xff, ..] | [0] => None,
        [0, magnitude @ ..] | magnitude => Some(magnitude.to_vec()),
    };
    let numbers = Elements(bytes).sequence().ok();
    let (modulus, exponent) = numbers
        .and_then(|mut numbers| positive(&mut numbers).zip(positive(&mut numbers)))
        .ok_or_else(|| refused("rsa", "the RSA key is malformed"))?;

    let is_odd = |number: &[u8]| number.last().is_some_and(|low| low % 2 == 1);
    let exponent_fits =
        is_odd(&exponent) && !matches!(exponent[..], [1] | [0x80..=0xff, _, _, _] | [_, _, _, _, _, ..]);
    let modulus_is_odd = is_odd(&modulus);
    let key = PublicKey::Rsa { modulus, exponent };
    let bits = key.bits();
    let problem = if bits > limits::RSA_BITS {
        format!("the RSA key of {bits} bits is too large: the limit for a modulus is {} bits", limits::RSA_BITS)
    } else if bits < MIN_RSA_BITS {
        format!("the RSA key has {bits} bits, and Kubernetes takes none under {MIN_RSA_BITS}")
    } else if parameters != NULL_VALUE {
        "the RSA key's algorithm lacks its NULL parameters".into()
    } else if !exponent_fits {
        "the RSA key's exponent is not an odd number from 3 to 2147483647".into()
    } else if !modulus_is_odd {
        "the RSA key's modulus is even".into()
    } else {
        return Ok(key);
    };
    let quirk = (bits < MIN_RSA_BITS || !exponent_fits).then_some(Quirk::RsaNumbers);
    Err(RefusedKey { quirk, ..refused(key.type_name(), problem) })
}

fn parse_ecdsa(parameters: &[u8], point: &[u8]) -> Result<PublicKey, RefusedKey> {
    let oid = Elements(parameters)
        .oid()
        .map_err(|_| refused("ecdsa", "the key spells out its curve instead of naming it"))?;
    let curve = oid.look_up(&CURVES).ok_or_else(|| unsupported(oid))?;
    let key = PublicKey::Ecdsa { curve, point: point.to_vec() };
    match point {
        [4, coordinates @ ..] if coordinates.len() == 2 * curve.field_bytes() => Ok(key),
        [2 | 3, ..] => Err(refused(key.type_name(), "the key's point is compressed, which Kubernetes cannot read")),
        _ => Err(refused(key.type_name(), "the key's point is malformed")),
    }
}

fn unsupported(oid: Oid<'_>) -> RefusedKey {
    let name = oid.look_up(&UNSUPPORTED).map_or_else(|| oid.to_string(), String::from);
    let problem = format!("the key is of type {name}, and Kubernetes takes only RSA, P-224 to P-521 and Ed25519");
    RefusedKey { is_unsupported: true, ..refused(name, problem) }
}

fn refused(type_name: impl Into<String>, problem: impl Into<String>) -> RefusedKey {
    RefusedKey { type_name: type_name.into(), problem: problem.into(), is_unsupported: false, quirk: None }
}

impl PublicKey {
    /// Reads a DER SubjectPublicKeyInfo, and fails unless Kubernetes accepts the key.
    pub fn from_der(der: &[u8]) -> Result<Self, InputError> {
        parse_public_key(der)
            .map_err(|refused| InputError::damaged(format!("the public key cannot be used: {}", refused.problem)))
    }

    /// Returns the key as a DER SubjectPublicKeyInfo.
    pub fn to_der(&self) -> Vec<u8> {
        self.encode().expect("the input limits keep every length within DER's")
    }

    fn encode(&self) -> der::Result<Vec<u8>> {
        let pkcs1;
        let (oid, parameters, bytes): (_, _, &[u8]) = match self {
            Self::Rsa { modulus, exponent } => {
                let (modulus, public_exponent) = (UintRef::new(modulus)?, UintRef::new(exponent)?);
                pkcs1 = encode(&RsaPublicKeyRef { modulus, public_exponent });
                (RSA_OID, Some(AnyRef::NULL), &pkcs1)
            }
            Self::Ecdsa { curve, point } => {
                let named = CURVES.iter().find(|(_, known)| known == curve);
                (EC_OID, named.map(|(oid, _)| tagged(Tag::ObjectIdentifier, oid.as_bytes())), point)
            }
            Self::Ed25519(key) => (ED25519_OID, None, key),
        };
        let algorithm = AlgorithmIdentifierRef { oid, parameters };
        Ok(encode(&SubjectPublicKeyInfoRef { algorithm, subject_public_key: BitStringRef::from_bytes(bytes)? }))
    }
}

/// Parses a SubjectPublicKeyInfo that is not part of a request or a certificate.
pub(crate) fn parse_public_key(der: &[u8]) -> Result<PublicKey, RefusedKey> {
    Elements(der).any().and_then(parse).map_err(|cause| refused("unknown", cause.to_string()))?
}
