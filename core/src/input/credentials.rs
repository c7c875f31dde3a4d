//! Certificate and key files.

use alloc::format;
use alloc::vec;
use alloc::vec::Vec;

use der::Decode;
use der::asn1::AnyRef;
use pkcs8::EncryptedPrivateKeyInfoRef;
use x509_cert::spki::SubjectPublicKeyInfoRef;
use zeroize::Zeroizing;

use super::armor::{self, Content};
use super::kubeconfig::{Kubeconfig, Slot};
use super::text::decode_text;
use crate::crypto::{Crypto, KeyError, PrivateKey, PublicKey, SigningKey};
use crate::error::{ErrorCode, InputError};
use crate::limits;
use crate::text::quoted;
use crate::x509::{Crl, ParsedCertificate, is_der_sequence, parse_public_key};

/// At least one certificate, in the file's order. `noun` is what errors call it.
pub(crate) fn read_certificates(file: &[u8], noun: &str) -> Result<Vec<ParsedCertificate>, InputError> {
    let parse = |der: &Zeroizing<Vec<u8>>| {
        ParsedCertificate::parse(der)
            .map_err(|cause| InputError::damaged(format!("the {noun} cannot be parsed: {cause}")))
    };
    find(file, Content::Certificate, noun)?.iter().map(parse).collect()
}

/// The same, from a kubeconfig's `slot` if that is what the file is.
pub(crate) fn read_certificates_or_kubeconfig(
    file: &[u8],
    slot: Slot,
    noun: &str,
) -> Result<Vec<ParsedCertificate>, InputError> {
    let Some(kubeconfig) = Kubeconfig::detect(file).transpose()? else { return read_certificates(file, noun) };
    let lack = || match kubeconfig.path(slot) {
        Some(path) => InputError::call(format!("the kubeconfig's {noun} is in the file {}: give that", quoted(path))),
        None => InputError::call(format!("the kubeconfig holds no {noun}")),
    };
    read_certificates(&kubeconfig.embedded(slot)?.ok_or_else(lack)?, noun)
}

/// At least one list, in the file's order.
pub(crate) fn read_crls(file: &[u8]) -> Result<Vec<Crl>, InputError> {
    let parse = |der: &Zeroizing<Vec<u8>>| {
        Crl::parse(der).map_err(|cause| InputError::damaged(format!("the revocation list cannot be parsed: {cause}")))
    };
    find(file, Content::RevocationList, "CRL")?.iter().map(parse).collect()
}

/// The DER of each public key of a file.
pub(crate) fn read_public_keys(file: &[u8]) -> Result<Vec<Zeroizing<Vec<u8>>>, InputError> {
    find(file, Content::PublicKey, "public key")
}

/// The first public key of a PEM or DER file, for a private key that stays elsewhere.
pub fn read_public_key(file: &[u8]) -> Result<PublicKey, InputError> {
    parse_public_key(&read_public_keys(file)?[0])
        .map_err(|cause| InputError::damaged(format!("the public key cannot be used: {cause}")))
}

pub(crate) fn holds_certificates(file: &[u8]) -> bool {
    holds(file, Content::Certificate) || Kubeconfig::detect(file).is_some()
}

/// Whether the file has such a thing, be it whole or damaged.
pub(super) fn holds(file: &[u8], wanted: Content) -> bool {
    let decoded = armor::decode_base64(&decode_text(file), false);
    let file = decoded.as_ref().map_or(file, |decoded| decoded);
    if is_der_sequence(file) {
        return der_content(file) == wanted;
    }
    armor::blocks(&decode_text(file)).any(|block| block.content == wanted)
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
    find(file, Content::PrivateKey, noun)?.iter().map(|der| parse_key(der, password, noun)).collect()
}

/// What a DER file holds. One that fits nothing else is taken for a request, however damaged.
pub(super) fn der_content(der: &[u8]) -> Content {
    let is_container = || {
        let fields = Vec::<AnyRef<'_>>::from_der(der).unwrap_or_default();
        fields.first().is_some_and(|first| {
            first.decode_as::<u8>() == Ok(3) || first.decode_as::<der::asn1::ObjectIdentifier>().is_ok()
        })
    };
    if ParsedCertificate::parse(der).is_ok() {
        Content::Certificate
    } else if PrivateKey::is_encoded_in(der) || EncryptedPrivateKeyInfoRef::from_der(der).is_ok() {
        Content::PrivateKey
    } else if SubjectPublicKeyInfoRef::from_der(der).is_ok() {
        Content::PublicKey
    } else if Crl::parse(der).is_ok() {
        Content::RevocationList
    } else if is_container() {
        Content::Container
    } else {
        Content::Request
    }
}

/// The DER of each `wanted` thing in a file of PEM, of DER, or of either in base64, as a Secret has it.
fn find(file: &[u8], wanted: Content, noun: &str) -> Result<Vec<Zeroizing<Vec<u8>>>, InputError> {
    let fail = |problem: &str| InputError::damaged(format!("the {noun} file {problem}"));
    if file.len() > limits::MANIFEST_BYTES {
        return Err(fail("is too large: the limit is 4 MiB").with_code(ErrorCode::TooLarge));
    }
    let instead = |found: Content| {
        let advice = if found == Content::Container {
            "; unpack it first, with openssl pkcs12 -in FILE -nodes or openssl pkcs7 -in FILE -print_certs"
        } else {
            ""
        };
        fail(&format!("holds {}, not {}{advice}", found.describe(), wanted.describe()))
    };
    let decoded = armor::decode_base64(&decode_text(file), false);
    let file = decoded.as_ref().map_or(file, |decoded| decoded);
    if is_der_sequence(file) {
        return match der_content(file) {
            // Let the parser say what is wrong with DER that fits nothing.
            found if found == wanted || found == Content::Request => Ok(vec![Zeroizing::new(file.to_vec())]),
            found => Err(instead(found)),
        };
    }

    let text = Zeroizing::new(decode_text(file).into_owned());
    let mut found = Vec::new();
    for block in armor::blocks(&text).filter(|block| block.content == wanted) {
        if block.is_legacy_encrypted() {
            return Err(fail(
                "is encrypted in OpenSSL's old PEM format. Convert it to PKCS#8, which keeps it under a password: openssl pkcs8 -topk8 -in ca.key -out ca-pkcs8.key",
            ));
        }
        found.push(block.decode().map_err(|error| fail(&format!("cannot be read: {error}")))?);
    }
    if found.is_empty() {
        let other = armor::blocks(&text).next().map(|block| instead(block.content));
        return Err(other.unwrap_or_else(|| fail(&format!("does not hold {} in PEM or DER", wanted.describe()))));
    }
    Ok(found)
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
