//! Loading, generating and signing with RustCrypto's key types, which zeroize themselves.

use alloc::boxed::Box;
use alloc::vec::Vec;

use der::Decode;
use ecdsa::elliptic_curve::Generate;
use ecdsa::signature::Signer as _;
use ecdsa::signature::hazmat::PrehashSigner;
use pkcs1::RsaPrivateKeyRef;
use pkcs8::{EncodePrivateKey, PrivateKeyInfoRef};
use rsa::traits::PublicKeyParts;
use sha2::Sha256;
use zeroize::Zeroizing;

use super::digest;
use crate::crypto::key_der::KeyFields;
use crate::crypto::{Crypto, Curve, DynRng, Hash, KeyError, KeySigner, KeyType, PublicKey, SigningKey};
use crate::error::InputError;

enum PrivateKey {
    Rsa(rsa::PrivateKey),
    P224(p224::ecdsa::SigningKey),
    P256(p256::ecdsa::SigningKey),
    P384(p384::ecdsa::SigningKey),
    P521(p521::ecdsa::SigningKey),
    Ed25519(ed25519_dalek::SigningKey),
}

/// Loads a key. If `provider` has a faster signer for it, that one signs.
pub(in crate::crypto) fn load(pkcs8: &[u8], provider: &(impl Crypto + ?Sized)) -> Result<SigningKey, KeyError> {
    let private = Box::new(PrivateKey::from_der(pkcs8)?);
    let public = private.public_key();
    let mut key = if let PrivateKey::Rsa(rsa) = &*private {
        // The `rsa` crate ignores the file's CRT values. Encoding the key again corrects any that are wrong.
        let corrected = rsa.to_pkcs8_der().map_err(|_| KeyError::Inconsistent)?;
        SigningKey::from_parts(public, corrected.as_bytes(), private)?
    } else {
        SigningKey::from_parts(public, pkcs8, private)?
    };
    if let Some(signer) = provider.signer(key.public_key(), key.pkcs8()) {
        key.signer = signer;
    }
    Ok(key)
}

/// Draws a new secret from `rng`, and has `provider` load it.
pub(in crate::crypto) fn generate(
    key_type: KeyType,
    rng: &mut DynRng<'_>,
    provider: &(impl Crypto + ?Sized),
) -> Result<SigningKey, InputError> {
    macro_rules! ecdsa {
        ($module:ident, $curve:ident) => {{
            let scalar = Zeroizing::new($module::SecretKey::try_generate_from_rng(rng)?.to_bytes());
            KeyFields::Ecdsa { curve: Curve::$curve, scalar: &scalar }.to_pkcs8(None)
        }};
    }
    let rsa = |rng: &mut DynRng<'_>, bits| {
        let key = rsa::PrivateKey::new(rng, bits).map_err(|_| InputError::no_randomness())?;
        Ok::<_, InputError>(key.to_pkcs8_der().map(|der| der.to_bytes()).map_err(|_| KeyError::Inconsistent))
    };
    let pkcs8 = match key_type {
        KeyType::P256 => ecdsa!(p256, P256),
        KeyType::P384 => ecdsa!(p384, P384),
        KeyType::P521 => ecdsa!(p521, P521),
        KeyType::Ed25519 => {
            let mut seed = Zeroizing::new([0; 32]);
            rng.try_fill_bytes(&mut *seed)?;
            KeyFields::Ed25519 { seed: &seed }.to_pkcs8(None)
        }
        KeyType::Rsa2048 => rsa(rng, 2048)?,
        KeyType::Rsa3072 => rsa(rng, 3072)?,
        KeyType::Rsa4096 => rsa(rng, 4096)?,
    };
    pkcs8.and_then(|pkcs8| provider.load_key(&pkcs8)).map_err(|error| error.about("new key"))
}

/// Returns the public key of a private key's DER, to compare with a certificate's.
///
/// An RSA key's numbers are not checked, because that would take a millisecond.
pub(crate) fn public_key_in(der: &[u8]) -> Result<PublicKey, KeyError> {
    let inner = PrivateKeyInfoRef::from_der(der).map_or(der, |info| info.private_key.as_bytes());
    match RsaPrivateKeyRef::from_der(inner) {
        Ok(key) => Ok(PublicKey::rsa(key.modulus.as_bytes(), key.public_exponent.as_bytes())),
        Err(_) => PrivateKey::from_der(der).map(|key| key.public_key()),
    }
}

impl PrivateKey {
    fn from_der(der: &[u8]) -> Result<Self, KeyError> {
        let key = match KeyFields::parse(der)? {
            KeyFields::Rsa(key) => rsa::PrivateKey::try_from(key).ok().map(Self::Rsa),
            KeyFields::Ecdsa { curve, scalar } => match curve {
                Curve::P224 => ecdsa::SigningKey::from_slice(scalar).ok().map(Self::P224),
                Curve::P256 => ecdsa::SigningKey::from_slice(scalar).ok().map(Self::P256),
                Curve::P384 => ecdsa::SigningKey::from_slice(scalar).ok().map(Self::P384),
                Curve::P521 => ecdsa::SigningKey::from_slice(scalar).ok().map(Self::P521),
            },
            KeyFields::Ed25519 { seed } => Some(Self::Ed25519(ed25519_dalek::SigningKey::from_bytes(seed))),
        };
        key.ok_or(KeyError::Inconsistent)
    }

    fn public_key(&self) -> PublicKey {
        macro_rules! ecdsa {
            ($curve:ident, $key:ident) => {
                PublicKey::Ecdsa {
                    curve: Curve::$curve,
                    point: $key.verifying_key().to_sec1_point(false).as_bytes().to_vec(),
                }
            };
        }
        match self {
            Self::Rsa(key) => {
                PublicKey::rsa(&key.n().to_be_bytes_trimmed_vartime(), &key.e().to_be_bytes_trimmed_vartime())
            }
            Self::P224(key) => ecdsa!(P224, key),
            Self::P256(key) => ecdsa!(P256, key),
            Self::P384(key) => ecdsa!(P384, key),
            Self::P521(key) => ecdsa!(P521, key),
            Self::Ed25519(key) => PublicKey::Ed25519(key.verifying_key().to_bytes()),
        }
    }
}

impl KeySigner for PrivateKey {
    fn sign(&self, message: &[u8]) -> Option<Vec<u8>> {
        macro_rules! ecdsa {
            ($curve:ident, $key:ident, $hash:ident) => {{
                let signature: $curve::ecdsa::Signature = $key.sign_prehash(&digest(Hash::$hash, message)).ok()?;
                Some(signature.to_vec())
            }};
        }
        match self {
            // RSA never signs without randomness, which it needs for blinding.
            Self::Rsa(_) => None,
            Self::P224(key) => ecdsa!(p224, key, Sha256),
            Self::P256(key) => ecdsa!(p256, key, Sha256),
            Self::P384(key) => ecdsa!(p384, key, Sha384),
            Self::P521(key) => ecdsa!(p521, key, Sha512),
            Self::Ed25519(key) => Some(key.try_sign(message).ok()?.to_vec()),
        }
    }

    fn sign_with_rng(&self, message: &[u8], rng: &mut DynRng<'_>) -> Option<Vec<u8>> {
        let Self::Rsa(key) = self else { return self.sign(message) };
        key.sign_with_rng(rng, rsa::Pkcs1v15Sign::new::<Sha256>(), &digest(Hash::Sha256, message)).ok()
    }
}
