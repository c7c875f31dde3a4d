//! Private keys in RustCrypto's types, which zeroize themselves.

use alloc::vec::Vec;

use der::Decode;
use der::asn1::{ObjectIdentifier, OctetStringRef};
use der::oid::AssociatedOid;
use ecdsa::elliptic_curve::Generate;
use ecdsa::signature::Signer as _;
use ecdsa::signature::hazmat::PrehashSigner;
use pkcs8::{EncodePrivateKey, PrivateKeyInfoRef, SecretDocument};
use rand_core::TryCryptoRng;
use rsa::pkcs1::{self, RsaPrivateKeyRef};
use rsa::traits::PublicKeyParts;
use sec1::EcPrivateKey;
use sha2::Sha256;
use zeroize::Zeroizing;

use super::portable::digest;
use super::{Curve, Hash, KeyType, PublicKey};

pub(crate) enum PrivateKey {
    Rsa(rsa::PrivateKey),
    P224(p224::ecdsa::SigningKey),
    P256(p256::ecdsa::SigningKey),
    P384(p384::ecdsa::SigningKey),
    P521(p521::ecdsa::SigningKey),
    Ed25519(ed25519_dalek::SigningKey),
}

#[derive(Debug, PartialEq)]
pub(crate) enum KeyError {
    /// None of PKCS#8, PKCS#1 and SEC 1.
    NotAKey,
    Unsupported,
    Inconsistent,
}

impl PrivateKey {
    /// Reads PKCS#8, PKCS#1 or SEC 1. The structure decides, since PEM labels are often wrong.
    pub(crate) fn from_der(der: &[u8]) -> Result<Self, KeyError> {
        if let Ok(info) = PrivateKeyInfoRef::from_der(der) {
            return Self::from_pkcs8(&info);
        }
        Self::from_pkcs1(der).or_else(|error| match error {
            KeyError::NotAKey => Self::from_sec1(der, None),
            error => Err(error),
        })
    }

    /// For comparing with a certificate. An RSA key's numbers are not checked, which would take a millisecond.
    pub(crate) fn public_key_in(der: &[u8]) -> Result<PublicKey, KeyError> {
        let inner = PrivateKeyInfoRef::from_der(der).map_or(der, |info| info.private_key.as_bytes());
        match RsaPrivateKeyRef::from_der(inner) {
            Ok(key) => Ok(PublicKey::Rsa {
                modulus: key.modulus.as_bytes().into(),
                exponent: key.public_exponent.as_bytes().into(),
            }),
            Err(_) => Self::from_der(der).map(|key| key.public_key()),
        }
    }

    /// Whether this has the structure of a key, without the cost of checking its numbers.
    pub(crate) fn is_encoded_in(der: &[u8]) -> bool {
        PrivateKeyInfoRef::from_der(der).is_ok()
            || RsaPrivateKeyRef::from_der(der).is_ok()
            || EcPrivateKey::from_der(der).is_ok()
    }

    pub(super) fn generate<R: TryCryptoRng + ?Sized>(key_type: KeyType, rng: &mut R) -> Option<Self> {
        let rsa = |rng: &mut R, bits| rsa::PrivateKey::new(rng, bits).ok().map(Self::Rsa);
        match key_type {
            KeyType::P256 => Generate::try_generate_from_rng(rng).ok().map(Self::P256),
            KeyType::P384 => Generate::try_generate_from_rng(rng).ok().map(Self::P384),
            KeyType::P521 => Generate::try_generate_from_rng(rng).ok().map(Self::P521),
            KeyType::Ed25519 => {
                let mut seed = Zeroizing::new([0; 32]);
                rng.try_fill_bytes(&mut *seed).ok()?;
                Some(Self::Ed25519(ed25519_dalek::SigningKey::from_bytes(&seed)))
            }
            KeyType::Rsa2048 => rsa(rng, 2048),
            KeyType::Rsa3072 => rsa(rng, 3072),
            KeyType::Rsa4096 => rsa(rng, 4096),
        }
    }

    /// Computed from the secret: a public part in the file may be absent, or wrong.
    pub(crate) fn public_key(&self) -> PublicKey {
        macro_rules! ecdsa {
            ($curve:ident, $key:ident) => {
                PublicKey::Ecdsa {
                    curve: Curve::$curve,
                    point: $key.verifying_key().to_sec1_point(false).as_bytes().to_vec(),
                }
            };
        }
        match self {
            Self::Rsa(key) => PublicKey::Rsa {
                modulus: key.n().to_be_bytes_trimmed_vartime().into(),
                exponent: key.e().to_be_bytes_trimmed_vartime().into(),
            },
            Self::P224(key) => ecdsa!(P224, key),
            Self::P256(key) => ecdsa!(P256, key),
            Self::P384(key) => ecdsa!(P384, key),
            Self::P521(key) => ecdsa!(P521, key),
            Self::Ed25519(key) => PublicKey::Ed25519(key.verifying_key().to_bytes()),
        }
    }

    pub(super) fn to_pkcs8(&self) -> Option<SecretDocument> {
        match self {
            Self::Rsa(key) => key.to_pkcs8_der(),
            Self::P224(key) => key.to_pkcs8_der(),
            Self::P256(key) => key.to_pkcs8_der(),
            Self::P384(key) => key.to_pkcs8_der(),
            Self::P521(key) => key.to_pkcs8_der(),
            // Without the public part, which would make it a version that WebCrypto refuses.
            Self::Ed25519(key) => {
                ed25519_dalek::pkcs8::KeypairBytes { secret_key: key.to_bytes(), public_key: None }.to_pkcs8_der()
            }
        }
        .ok()
    }

    /// Signs as [`PublicKey::scheme`] says. The randomness blinds RSA.
    pub(super) fn sign<R: TryCryptoRng + ?Sized>(&self, message: &[u8], rng: &mut R) -> Option<Vec<u8>> {
        match self {
            Self::Rsa(key) => {
                key.sign_with_rng(rng, rsa::Pkcs1v15Sign::new::<Sha256>(), &digest(Hash::Sha256, message)).ok()
            }
            _ => self.sign_deterministically(message),
        }
    }

    /// None for RSA.
    pub(super) fn sign_deterministically(&self, message: &[u8]) -> Option<Vec<u8>> {
        macro_rules! ecdsa {
            ($curve:ident, $key:ident, $hash:ident) => {{
                let signature: $curve::ecdsa::Signature = $key.sign_prehash(&digest(Hash::$hash, message)).ok()?;
                Some(signature.to_vec())
            }};
        }
        match self {
            Self::Rsa(_) => None,
            Self::P224(key) => ecdsa!(p224, key, Sha256),
            Self::P256(key) => ecdsa!(p256, key, Sha256),
            Self::P384(key) => ecdsa!(p384, key, Sha384),
            Self::P521(key) => ecdsa!(p521, key, Sha512),
            Self::Ed25519(key) => Some(key.try_sign(message).ok()?.to_vec()),
        }
    }

    fn from_pkcs8(info: &PrivateKeyInfoRef<'_>) -> Result<Self, KeyError> {
        let inner = info.private_key.as_bytes();
        match info.algorithm.oid {
            pkcs1::ALGORITHM_OID => Self::from_pkcs1(inner),
            ecdsa::elliptic_curve::ALGORITHM_OID => {
                Self::from_sec1(inner, Some(info.algorithm.parameters_oid().map_err(|_| KeyError::Unsupported)?))
            }
            ed25519_dalek::pkcs8::ALGORITHM_OID => <&OctetStringRef>::from_der(inner)
                .ok()
                .and_then(|seed| ed25519_dalek::SigningKey::try_from(seed.as_bytes()).ok())
                .map(Self::Ed25519)
                .ok_or(KeyError::Inconsistent),
            _ => Err(KeyError::Unsupported),
        }
    }

    fn from_pkcs1(der: &[u8]) -> Result<Self, KeyError> {
        let key = RsaPrivateKeyRef::from_der(der).map_err(|_| KeyError::NotAKey)?;
        if key.other_prime_infos.is_some() || key.modulus.as_bytes().len() * 8 > crate::limits::RSA_BITS {
            return Err(KeyError::Unsupported);
        }
        rsa::PrivateKey::try_from(key).map(Self::Rsa).map_err(|_| KeyError::Inconsistent)
    }

    fn from_sec1(der: &[u8], curve: Option<ObjectIdentifier>) -> Result<Self, KeyError> {
        let key = EcPrivateKey::from_der(der).map_err(|_| KeyError::NotAKey)?;
        // Some tools pad the scalar with a zero, as if it were a signed integer.
        let scalar = match key.private_key {
            [0, rest @ ..] => rest,
            whole => whole,
        };
        match curve.or(key.parameters.and_then(|parameters| parameters.named_curve())) {
            Some(p224::NistP224::OID) => ecdsa::SigningKey::from_slice(scalar).map(Self::P224),
            Some(p256::NistP256::OID) => ecdsa::SigningKey::from_slice(scalar).map(Self::P256),
            Some(p384::NistP384::OID) => ecdsa::SigningKey::from_slice(scalar).map(Self::P384),
            Some(p521::NistP521::OID) => ecdsa::SigningKey::from_slice(scalar).map(Self::P521),
            _ => return Err(KeyError::Unsupported),
        }
        .map_err(|_| KeyError::Inconsistent)
    }
}
