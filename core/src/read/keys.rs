//! Reading key files.

use alloc::format;
use alloc::vec::Vec;

use super::armor::Content;
use super::certificates::{choose, holds, read_public_keys, select_private_keys};
use super::jwk::Jwk;
use crate::crypto::{Crypto, KeyError, PublicKey, SigningKey};
use crate::error::{ErrorCode, InputError};
use crate::x509::{Csr, Proof};

/// Reads the first public key of a PEM or DER file, or a JWK, for a private key that is kept elsewhere.
pub fn read_public_key(file: &[u8]) -> Result<PublicKey, InputError> {
    match Jwk::detect(file) {
        Some(jwk) => jwk.public_key(),
        None => PublicKey::from_der(&read_public_keys(file)?[0]),
    }
}

pub(crate) fn holds_private_key(file: &[u8]) -> bool {
    Jwk::detect(file).map_or_else(|| holds(file, Content::PrivateKey), |jwk| jwk.is_private())
}

/// Reads the key to certify from a public key, a private key, or a request whose signature is valid.
pub fn read_subject_key(file: &[u8], password: Option<&[u8]>, crypto: &dyn Crypto) -> Result<PublicKey, InputError> {
    if holds_private_key(file) {
        return Ok(read_private_key(file, password, "key", crypto)?.public_key().clone());
    }
    let Ok(requests) = super::read(file) else { return read_public_key(file) };
    let request = requests.single()?;
    let der = request.open()?.into_der()?;
    let csr = Csr::read(&der)?;
    let key = csr.key.clone().map_err(|refused| InputError::damaged(refused.problem))?;
    let is_proven = csr.prove(crypto) == Proof::Valid;
    if is_proven { Ok(key) } else { Err(InputError::damaged("the request's signature is not its key's")) }
}

impl SigningKey {
    /// Reads a file's first key: PKCS#1, SEC 1 or PKCS#8, which may be encrypted, in PEM or DER; or a JWK.
    pub fn read(file: &[u8], password: Option<&[u8]>, crypto: &dyn Crypto) -> Result<Self, InputError> {
        match read_private_key(file, password, "key", crypto) {
            // The calls for a requester's key take no password, so their error must not ask for one.
            Err(error) if error.code() == ErrorCode::KeyLocked && password.is_none() => {
                Err(InputError::damaged("the key is encrypted: decrypt it with openssl pkey"))
            }
            result => result,
        }
    }
}

/// Loads a TLS Secret's own key, or else the first key of the only value that has any. `noun` is what errors call it.
pub(super) fn read_private_key(
    file: &[u8],
    password: Option<&[u8]>,
    noun: &str,
    crypto: &dyn Crypto,
) -> Result<SigningKey, InputError> {
    if let Some(jwk) = Jwk::detect(file) {
        let key = load_key(&jwk.private_key()?, password, noun, crypto)?;
        // Whoever publishes the JWK's public fields would publish another key than the one that signs.
        let is_consistent = !jwk.has_point() || jwk.public_key()? == *key.public_key();
        return if is_consistent { Ok(key) } else { Err(KeyError::Inconsistent.about("JWK")) };
    }
    let found = select_private_keys(file, noun)?;
    let chosen = choose(&found, "keys", |_| true, |a, b| a == b)?;
    load_key(&found[chosen].value, password, noun, crypto)
}

/// Loads at least one key, in the file's order.
pub(super) fn read_private_keys(
    file: &[u8],
    password: Option<&[u8]>,
    noun: &str,
    crypto: &dyn Crypto,
) -> Result<Vec<SigningKey>, InputError> {
    if Jwk::detect(file).is_some() {
        return Ok([read_private_key(file, password, noun, crypto)?].into());
    }
    select_private_keys(file, noun)?.iter().map(|key| load_key(&key.value, password, noun, crypto)).collect()
}

#[allow(unused_variables)]
fn load_key(der: &[u8], password: Option<&[u8]>, noun: &str, crypto: &dyn Crypto) -> Result<SigningKey, InputError> {
    #[cfg(feature = "encrypted-keys")]
    if let Ok(encrypted) = der::Decode::from_der(der) {
        return decrypt(&encrypted, password, noun, crypto);
    }
    #[cfg(not(feature = "encrypted-keys"))]
    if crate::x509::is_encrypted_key(der) {
        let message = format!("the {noun} is encrypted, and this build of csrkit cannot decrypt it: use openssl pkey");
        return Err(InputError::new(ErrorCode::KeyLocked, message));
    }
    SigningKey::load(der, crypto).map_err(|error| error.about(noun))
}

#[cfg(feature = "encrypted-keys")]
fn decrypt(
    encrypted: &pkcs8::EncryptedPrivateKeyInfoRef<'_>,
    password: Option<&[u8]>,
    noun: &str,
    crypto: &dyn Crypto,
) -> Result<SigningKey, InputError> {
    let locked = |message| InputError::new(ErrorCode::KeyLocked, message).with_option("password");
    let password = password.ok_or_else(|| locked(format!("the {noun} is encrypted, and no password was given")))?;
    let wrong_password = || locked(format!("the password does not decrypt the {noun}"));
    let plain = encrypted.decrypt(password).map_err(|error| match error {
        pkcs8::Error::EncryptedPrivateKey(pkcs8::pkcs5::Error::DecryptFailed) | pkcs8::Error::Asn1(_) => {
            wrong_password()
        }
        _ => KeyError::NotAKey.about(noun),
    })?;
    SigningKey::load(plain.as_bytes(), crypto)
        .map_err(|error| if error == KeyError::NotAKey { wrong_password() } else { error.about(noun) })
}
