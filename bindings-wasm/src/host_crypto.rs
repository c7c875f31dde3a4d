//! The providers that have the JavaScript runtime, or host, verify a request's signature.
//!
//! A synchronous host is called from within the core. For any other, the core first runs with a provider that only
//! records what it is asked. JavaScript takes that to the host, and the core then runs again with the answer.

use std::cell::RefCell;

use csrkit::{Crypto, DynRng, Hash, InputError, KeyError, KeyType, PublicKey, Scheme, SigningKey};
use js_sys::Function;
use serde::{Serialize, Serializer};
use wasm_bindgen::JsValue;

use crate::convert::to_js;

/// An algorithm in WebCrypto's terms. Absent fields are left out, because workerd refuses null.
#[derive(Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Algorithm {
    name: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    hash: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    named_curve: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    salt_length: Option<u32>,
}

/// What the core asks a provider: is this the key's signature over this message?
#[derive(Clone)]
pub(crate) struct SignatureCheck {
    key: PublicKey,
    scheme: Scheme,
    message: Vec<u8>,
    signature: Vec<u8>,
}

/// A [`SignatureCheck`] in the form that the host takes.
#[derive(Serialize)]
pub(crate) struct Proof<'a> {
    algorithm: Algorithm,
    /// The ECDSA point, the Ed25519 key or the RSA modulus.
    key: Bytes<'a>,
    exponent: Option<Bytes<'a>>,
    message: Bytes<'a>,
    signature: Bytes<'a>,
}

struct Bytes<'a>(&'a [u8]);

/// A provider that records the signature that it is given, for the host.
#[derive(Default)]
pub(crate) struct Recorder(pub(crate) RefCell<Option<SignatureCheck>>);

/// A provider that accepts what the host has verified, and leaves every other signature to `Portable`.
pub(crate) enum VerifiedByHost<'a> {
    /// The host has already verified this signature, if any.
    Before(Option<&'a SignatureCheck>),
    /// The host's function takes a [`Proof`], and answers synchronously.
    Now(&'a Function),
}

impl SignatureCheck {
    pub(crate) fn proof(&self) -> Option<Proof<'_>> {
        Proof::new(&self.key, self.scheme, &self.message, &self.signature)
    }
}

impl<'a> Proof<'a> {
    /// Returns `None` if the host has no such algorithm.
    fn new(public: &'a PublicKey, scheme: Scheme, message: &'a [u8], signature: &'a [u8]) -> Option<Self> {
        let (key, exponent) = match public {
            PublicKey::Rsa { modulus, exponent, .. } => (Bytes(modulus), Some(Bytes(exponent))),
            PublicKey::Ecdsa { point, .. } => (Bytes(point), None),
            PublicKey::Ed25519(key) => (Bytes(key), None),
            _ => return None,
        };
        let algorithm = Algorithm::new(public, scheme)?;
        Some(Self { algorithm, key, exponent, message: Bytes(message), signature: Bytes(signature) })
    }
}

impl Algorithm {
    pub(crate) fn new(key: &PublicKey, scheme: Scheme) -> Option<Self> {
        let (name, hash, salt_length) = match scheme {
            Scheme::RsaPkcs1(hash) => ("RSASSA-PKCS1-v1_5", Some(hash), None),
            Scheme::RsaPss(hash @ Hash::Sha256) => ("RSA-PSS", Some(hash), Some(32)),
            Scheme::RsaPss(hash @ Hash::Sha384) => ("RSA-PSS", Some(hash), Some(48)),
            Scheme::RsaPss(hash @ Hash::Sha512) => ("RSA-PSS", Some(hash), Some(64)),
            Scheme::Ecdsa(hash) => ("ECDSA", Some(hash), None),
            Scheme::Ed25519 => ("Ed25519", None, None),
            _ => return None,
        };
        let named_curve =
            if let PublicKey::Ecdsa { curve, .. } = key { Some(format!("P-{}", curve.bits())) } else { None };
        Some(Self { name, hash: hash.map(Hash::name), named_curve, salt_length })
    }
}

/// Overrides the default methods for private keys, which would link `Portable` into the small module.
macro_rules! without_private_keys {
    () => {
        fn load_key(&self, _: &[u8]) -> Result<SigningKey, KeyError> {
            Err(KeyError::NotImplemented)
        }

        fn generate_key(&self, _: KeyType, _: &mut DynRng<'_>) -> Result<SigningKey, InputError> {
            Err(InputError::key_failed("this provider only verifies", false))
        }
    };
}

impl Crypto for Recorder {
    without_private_keys!();

    fn verify(&self, key: &PublicKey, scheme: Scheme, message: &[u8], signature: &[u8]) -> bool {
        let check = SignatureCheck { key: key.clone(), scheme, message: message.into(), signature: signature.into() };
        self.0.replace(Some(check));
        false
    }
}

impl Crypto for VerifiedByHost<'_> {
    without_private_keys!();

    fn verify(&self, key: &PublicKey, scheme: Scheme, message: &[u8], signature: &[u8]) -> bool {
        let is_verified = match self {
            Self::Before(verified) => verified.is_some_and(|asked| {
                asked.key == *key && asked.scheme == scheme && asked.message == message && asked.signature == signature
            }),
            Self::Now(verify) => {
                let proof = Proof::new(key, scheme, message, signature).and_then(|proof| to_js(&proof).ok());
                proof.is_some_and(|proof| verify.call1(&JsValue::NULL, &proof).is_ok_and(|answer| answer == true))
            }
        };
        // The small module is never asked about a signature that its host has not verified.
        is_verified || cfg!(feature = "full") && csrkit::Portable.verify(key, scheme, message, signature)
    }
}

impl Serialize for Bytes<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(self.0)
    }
}
