//! The DER of private keys: PKCS#8, PKCS#1 and SEC 1.
//!
//! Every key passes through here before a provider sees it, so all providers accept the same files and write the
//! same bytes. Nothing here needs arithmetic.

use alloc::format;
use alloc::vec;
use alloc::vec::Vec;

use der::asn1::{ObjectIdentifier, OctetStringRef, UintRef};
use der::{Decode, Encode};
use pkcs1::RsaPrivateKeyRef;
use pkcs8::{AlgorithmIdentifierRef, PrivateKeyInfoRef};
use sec1::EcPrivateKey;
use zeroize::Zeroizing;

use super::Curve;
use super::public_key::bit_length;
use crate::error::InputError;
use crate::limits;

pub(crate) const RSA_OID: ObjectIdentifier = pkcs1::ALGORITHM_OID;
pub(crate) const EC_OID: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.2.840.10045.2.1");
pub(crate) const ED25519_OID: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.3.101.112");

pub(crate) const CURVES: [(ObjectIdentifier, Curve); 4] = [
    (ObjectIdentifier::new_unwrap("1.3.132.0.33"), Curve::P224),
    (ObjectIdentifier::new_unwrap("1.2.840.10045.3.1.7"), Curve::P256),
    (ObjectIdentifier::new_unwrap("1.3.132.0.34"), Curve::P384),
    (ObjectIdentifier::new_unwrap("1.3.132.0.35"), Curve::P521),
];

/// Old tools drop a scalar's leading zeros, but a scalar that is shorter than this has been truncated.
const MIN_SCALAR_BYTES: usize = 24;

/// Why a private key cannot be loaded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum KeyError {
    /// The DER is not PKCS#8, PKCS#1 or SEC 1.
    NotAKey,
    /// csrkit does not support the key's algorithm, curve or size.
    Unsupported,
    /// The key's numbers do not form a valid key.
    Inconsistent,
    /// The provider does not implement the key's algorithm.
    NotImplemented,
}

impl KeyError {
    /// Returns the error for the user. `noun` is what its message calls the key.
    pub(crate) fn about(self, noun: &str) -> InputError {
        let problem = match self {
            Self::NotAKey => {
                "damaged, or in a format or encrypted with a cipher that is not supported. If OpenSSL reads it, convert it: openssl pkcs8 -topk8 -v2 aes-256-cbc -in ca.key -out ca-pkcs8.key"
            }
            Self::Unsupported => {
                "of an unsupported type: it must be RSA with two primes and at most 16384 bits, ECDSA on a named curve from P-224 to P-521, or Ed25519"
            }
            Self::Inconsistent => "damaged: its numbers do not fit together",
            Self::NotImplemented => {
                return InputError::call(format!("the cryptography provider does not implement the {noun}'s type"));
            }
        };
        InputError::damaged(format!("the {noun} is {problem}"))
    }
}

/// The fields of a private key, borrowed from its DER. No provider has checked them yet.
pub(crate) enum KeyFields<'a> {
    Rsa(RsaPrivateKeyRef<'a>),
    Ecdsa { curve: Curve, scalar: &'a [u8] },
    Ed25519 { seed: &'a [u8; 32] },
}

impl<'a> KeyFields<'a> {
    /// Reads PKCS#8, PKCS#1 or SEC 1. The structure decides, since PEM labels are often wrong.
    pub(crate) fn parse(der: &'a [u8]) -> Result<Self, KeyError> {
        let Ok(info) = PrivateKeyInfoRef::from_der(der) else {
            return match Self::parse_pkcs1(der) {
                Err(KeyError::NotAKey) => Self::parse_sec1(der, None),
                result => result,
            };
        };
        let inner = info.private_key.as_bytes();
        match info.algorithm.oid {
            RSA_OID => Self::parse_pkcs1(inner),
            EC_OID => {
                Self::parse_sec1(inner, Some(info.algorithm.parameters_oid().map_err(|_| KeyError::Unsupported)?))
            }
            ED25519_OID => {
                let seed = <&OctetStringRef>::from_der(inner).ok().and_then(|seed| seed.as_bytes().as_array());
                Ok(Self::Ed25519 { seed: seed.ok_or(KeyError::Inconsistent)? })
            }
            _ => Err(KeyError::Unsupported),
        }
    }

    /// Encodes the key as Go does. That is always version 1 of PKCS#8, because WebCrypto refuses version 2.
    pub(crate) fn to_pkcs8(&self, ecdsa_point: Option<&[u8]>) -> Result<Zeroizing<Vec<u8>>, KeyError> {
        let encode = || {
            let (algorithm, inner) = match self {
                Self::Rsa(key) => (pkcs1::ALGORITHM_ID, key.to_der()?),
                Self::Ecdsa { curve, scalar } => {
                    let mut padded = Zeroizing::new(vec![0; curve.field_bytes()]);
                    padded[curve.field_bytes() - scalar.len()..].copy_from_slice(scalar);
                    let key = EcPrivateKey { private_key: &padded, parameters: None, public_key: ecdsa_point };
                    let parameters = CURVES.iter().find(|(_, known)| known == curve).map(|(oid, _)| oid.into());
                    (AlgorithmIdentifierRef { oid: EC_OID, parameters }, key.to_der()?)
                }
                Self::Ed25519 { seed } => {
                    let algorithm = AlgorithmIdentifierRef { oid: ED25519_OID, parameters: None };
                    (algorithm, OctetStringRef::new(*seed)?.to_der()?)
                }
            };
            PrivateKeyInfoRef::new(algorithm, OctetStringRef::new(&Zeroizing::new(inner))?).to_der()
        };
        encode().map(Zeroizing::new).map_err(|_| KeyError::NotAKey)
    }

    fn parse_pkcs1(der: &'a [u8]) -> Result<Self, KeyError> {
        let key = RsaPrivateKeyRef::from_der(der).map_err(|_| KeyError::NotAKey)?;
        let bits = bit_length(key.modulus.as_bytes());
        if key.other_prime_infos.is_some() || bits > limits::RSA_BITS {
            return Err(KeyError::Unsupported);
        }
        // The `rsa` crate requires both of these and AWS-LC neither, so they are checked for every provider.
        let is_half_size = |prime: UintRef<'_>| (bits / 2..=bits.div_ceil(2)).contains(&bit_length(prime.as_bytes()));
        let (exponent, modulus) = (key.private_exponent.as_bytes(), key.modulus.as_bytes());
        let is_exponent_reduced = (exponent.len(), exponent) < (modulus.len(), modulus);
        if !(is_half_size(key.prime1) && is_half_size(key.prime2) && is_exponent_reduced) {
            return Err(KeyError::Inconsistent);
        }
        Ok(Self::Rsa(key))
    }

    fn parse_sec1(der: &'a [u8], outer_curve: Option<ObjectIdentifier>) -> Result<Self, KeyError> {
        let key = EcPrivateKey::from_der(der).map_err(|_| KeyError::NotAKey)?;
        let oid = outer_curve.or(key.parameters.and_then(|parameters| parameters.named_curve()));
        let &(_, curve) = CURVES.iter().find(|(known, _)| Some(*known) == oid).ok_or(KeyError::Unsupported)?;
        // Some tools pad the scalar with a zero, as if it were a signed integer.
        let scalar = key.private_key.strip_prefix(&[0]).unwrap_or(key.private_key);
        if !(MIN_SCALAR_BYTES..=curve.field_bytes()).contains(&scalar.len()) {
            return Err(KeyError::Inconsistent);
        }
        Ok(Self::Ecdsa { curve, scalar })
    }
}
