//! Lending the arithmetic to the host, whose crypto may be asynchronous while the core is not.
//!
//! The core first runs with a provider that only records what it is asked. JavaScript takes that to the
//! host, and the core then runs again with the answer.

use std::cell::RefCell;

use csrkit::{Crypto, Hash, KeySigner, Portable, PublicKey, Scheme};
use serde::{Serialize, Serializer};
use zeroize::Zeroizing;

/// In WebCrypto's terms. workerd refuses a field that is null.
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

/// A [`SignatureCheck`], as the host takes it.
#[derive(Serialize)]
pub(crate) struct Proof<'a> {
    algorithm: Algorithm,
    /// The point or Ed25519 key; for RSA the modulus.
    key: Bytes<'a>,
    exponent: Option<Bytes<'a>>,
    message: Bytes<'a>,
    signature: Bytes<'a>,
}

struct Bytes<'a>(&'a [u8]);

/// A provider that records the signature or the key that it is given, for the host.
#[derive(Default)]
pub(crate) struct Recorder {
    pub(crate) check: RefCell<Option<SignatureCheck>>,
    pub(crate) pkcs8: RefCell<Option<Zeroizing<Vec<u8>>>>,
}

/// The one signature that the host has verified. The portable provider decides every other.
pub(crate) struct VerifiedByHost<'a>(pub(crate) Option<&'a SignatureCheck>);

/// The host has signed this message itself, with a key that was matched with this one at load.
pub(crate) struct SignedByHost<'a> {
    pub(crate) key: &'a PublicKey,
    pub(crate) message: &'a [u8],
}

impl SignatureCheck {
    /// None if the host has no such algorithm.
    pub(crate) fn proof(&self) -> Option<Proof<'_>> {
        let (key, exponent) = match &self.key {
            PublicKey::Rsa { modulus, exponent, .. } => (Bytes(modulus), Some(Bytes(exponent))),
            PublicKey::Ecdsa { point, .. } => (Bytes(point), None),
            PublicKey::Ed25519(key) => (Bytes(key), None),
            _ => return None,
        };
        let algorithm = Algorithm::new(&self.key, self.scheme)?;
        Some(Proof { algorithm, key, exponent, message: Bytes(&self.message), signature: Bytes(&self.signature) })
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

impl Crypto for Recorder {
    fn verify(&self, key: &PublicKey, scheme: Scheme, message: &[u8], signature: &[u8]) -> bool {
        let check = SignatureCheck { key: key.clone(), scheme, message: message.into(), signature: signature.into() };
        self.check.replace(Some(check));
        false
    }

    fn signer(&self, _: &PublicKey, pkcs8: &[u8]) -> Option<Box<dyn KeySigner>> {
        self.pkcs8.replace(Some(pkcs8.to_vec().into()));
        None
    }
}

impl Crypto for VerifiedByHost<'_> {
    fn verify(&self, key: &PublicKey, scheme: Scheme, message: &[u8], signature: &[u8]) -> bool {
        let is_verified = self.0.is_some_and(|asked| {
            asked.key == *key && asked.scheme == scheme && asked.message == message && asked.signature == signature
        });
        is_verified || Portable.verify(key, scheme, message, signature)
    }
}

impl Crypto for SignedByHost<'_> {
    fn verify(&self, key: &PublicKey, scheme: Scheme, message: &[u8], signature: &[u8]) -> bool {
        let is_own = self.key == key && self.key.scheme() == scheme && self.message == message;
        is_own || Portable.verify(key, scheme, message, signature)
    }
}

impl Serialize for Bytes<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(self.0)
    }
}
