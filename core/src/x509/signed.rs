//! The envelope that requests, certificates and revocation lists share: content, algorithm, signature.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use der::asn1::{AnyRef, BitStringRef};
use der::{Decode, Encode, Sequence};
use rand_core::TryCryptoRng;
use x509_cert::spki::AlgorithmIdentifierRef;

use super::asn1::{Element, Elements, Malformed, SEQUENCE};
use super::signature::{self, identifier};
use crate::crypto::{Crypto, Hash, PublicKey, Scheme, der_to_fixed, fixed_to_der};
use crate::error::InputError;

#[derive(Sequence)]
struct Signed<'a> {
    content: AnyRef<'a>,
    algorithm: AlgorithmIdentifierRef<'a>,
    signature: BitStringRef<'a>,
}

/// The signature of a certificate or a list that was read, and what it covers.
#[derive(Clone, Debug)]
pub(crate) struct Signature {
    pub(crate) content: Vec<u8>,
    scheme: Result<Scheme, String>,
    pub(crate) signature: Vec<u8>,
}

impl Signature {
    /// Parses the envelope, and also returns the fields of the signed content.
    pub(super) fn open(whole: Element<'_>) -> Result<(Self, Elements<'_>), Malformed> {
        let mut parts = whole.open(SEQUENCE)?;
        let content = parts.expect(SEQUENCE)?;
        let scheme = signature::parse(&parts.algorithm()?);
        let signature = parts.any()?.bits()?.into_owned();
        Ok((Self { content: content.encoded.to_vec(), scheme, signature }, Elements(content.content)))
    }

    pub(crate) fn is_by(&self, key: &PublicKey, crypto: &dyn Crypto) -> bool {
        let verify =
            |scheme: &Scheme| key.fits(*scheme) && verifies(key, *scheme, &self.content, &self.signature, crypto);
        self.scheme.as_ref().is_ok_and(verify)
    }

    pub(crate) fn unknown_algorithm(&self) -> Option<&String> {
        self.scheme.as_ref().err()
    }

    pub(crate) fn uses_sha1(&self) -> bool {
        matches!(self.scheme, Ok(Scheme::RsaPkcs1(Hash::Sha1) | Scheme::Ecdsa(Hash::Sha1)))
    }
}

/// Encodes `content` with its signature. An ECDSA `signature` is `r || s`, as providers return it.
pub(crate) fn attach(content: &[u8], key: &PublicKey, signature: Vec<u8>) -> Result<Vec<u8>, InputError> {
    let signature = if let PublicKey::Ecdsa { .. } = key { fixed_to_der(&signature) } else { Some(signature) };
    let signature = signature.ok_or_else(|| InputError::key_failed("the signature is malformed", false))?;
    let encode = || {
        let content = AnyRef::from_der(content)?;
        let signature = BitStringRef::from_bytes(&signature)?;
        Signed { content, algorithm: identifier(key.scheme()), signature }.to_der()
    };
    encode().map_err(unencodable)
}

/// Verifies a signature from a request, a certificate or a CRL. An ECDSA `signature` is DER.
pub(crate) fn verifies(key: &PublicKey, scheme: Scheme, content: &[u8], signature: &[u8], crypto: &dyn Crypto) -> bool {
    let verify = |signature: &[u8]| crypto.verify(key, scheme, content, signature);
    match key {
        PublicKey::Ecdsa { curve, .. } => der_to_fixed(*curve, signature).is_some_and(|fixed| verify(&fixed)),
        PublicKey::Rsa { modulus, .. } => signature.len() == modulus.len() && verify(signature),
        PublicKey::Ed25519(_) => verify(signature),
    }
}

/// Draws a serial number below 2^128, as Kubernetes does. It has no leading zeros.
pub(crate) fn random_serial<R: TryCryptoRng + ?Sized>(rng: &mut R) -> Result<Vec<u8>, InputError> {
    let mut bytes = [0; 16];
    rng.try_fill_bytes(&mut bytes).map_err(|_| InputError::no_randomness())?;
    let first = bytes.iter().position(|byte| *byte != 0).ok_or_else(InputError::no_randomness)?;
    Ok(bytes[first..].to_vec())
}

pub(super) fn unencodable(error: der::Error) -> InputError {
    InputError::authority(format!("the result cannot be encoded: {error}"))
}
