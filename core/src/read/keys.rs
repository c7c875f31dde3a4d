//! Key files.

use alloc::format;
use alloc::vec::Vec;

use der::Decode;
use pkcs8::EncryptedPrivateKeyInfoRef;
use zeroize::Zeroizing;

use super::certificates::{find_private_keys, find_public_keys};
use crate::crypto::{Crypto, KeyError, PrivateKey, PublicKey, SigningKey};
use crate::error::{ErrorCode, InputError};
use crate::x509::parse_public_key;

/// The DER of each public key of a file.
pub(crate) fn read_public_keys(file: &[u8]) -> Result<Vec<Zeroizing<Vec<u8>>>, InputError> {
    find_public_keys(file)
}

/// The first public key of a PEM or DER file, for a private key that stays elsewhere.
pub fn read_public_key(file: &[u8]) -> Result<PublicKey, InputError> {
    parse_public_key(&read_public_keys(file)?[0])
        .map_err(|refused| InputError::damaged(format!("the public key cannot be used: {}", refused.problem)))
}

impl SigningKey {
    /// Reads a file's first key: PKCS#1, SEC 1 or PKCS#8, which may be encrypted; PEM or DER.
    pub fn read(file: &[u8], password: Option<&[u8]>, crypto: &dyn Crypto) -> Result<Self, InputError> {
        let keys = read_private_keys(file, password, "key").map_err(|error| match (error.code(), password) {
            // The calls for a requester's key take no password.
            (ErrorCode::KeyLocked, None) => InputError::damaged("the key is encrypted: decrypt it with openssl pkey"),
            _ => error,
        });
        Self::new(keys?.swap_remove(0), crypto)
    }
}

/// At least one key, in the file's order.
pub(crate) fn read_private_keys(
    file: &[u8],
    password: Option<&[u8]>,
    noun: &str,
) -> Result<Vec<PrivateKey>, InputError> {
    find_private_keys(file, noun)?.iter().map(|der| parse_key(der, password, noun)).collect()
}

fn parse_key(der: &[u8], password: Option<&[u8]>, noun: &str) -> Result<PrivateKey, InputError> {
    let key_error = |error| InputError::damaged(format!("the {noun} is {}", describe(error)));
    let Ok(encrypted) = EncryptedPrivateKeyInfoRef::from_der(der) else {
        return PrivateKey::from_der(der).map_err(key_error);
    };
    let locked = |message| InputError::new(ErrorCode::KeyLocked, message).with_option("password");
    let password = password.ok_or_else(|| locked(format!("the {noun} is encrypted, and no password was given")))?;
    let wrong_password = || locked(format!("the password does not decrypt the {noun}"));
    let plain = encrypted.decrypt(password).map_err(|error| match error {
        pkcs8::Error::EncryptedPrivateKey(pkcs8::pkcs5::Error::DecryptFailed) | pkcs8::Error::Asn1(_) => {
            wrong_password()
        }
        _ => key_error(KeyError::NotAKey),
    })?;
    PrivateKey::from_der(plain.as_bytes())
        .map_err(|error| if error == KeyError::NotAKey { wrong_password() } else { key_error(error) })
}

fn describe(error: KeyError) -> &'static str {
    match error {
        KeyError::NotAKey => {
            "damaged, or in a format or encrypted with a cipher that is not supported. If OpenSSL reads it, convert it: openssl pkcs8 -topk8 -v2 aes-256-cbc -in ca.key -out ca-pkcs8.key"
        }
        KeyError::Unsupported => {
            "of an unsupported type: it must be RSA with two primes and at most 16384 bits, ECDSA on a named curve from P-224 to P-521, or Ed25519"
        }
        KeyError::Inconsistent => "damaged: its numbers do not fit together",
    }
}
