//! Reading a JSON Web Key: RFC 7517, with the fields of RFC 7518 and RFC 8037.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use der::Encode;
use der::asn1::UintRef;
use pkcs1::RsaPrivateKeyRef;
use zeroize::Zeroizing;

use super::armor::decode_base64;
use super::json::{Fields, fields};
use super::text::SecretText;
use crate::crypto::{Curve, KeyError, KeyFields, PublicKey};
use crate::error::InputError;

const RSA_FIELDS: [&str; 8] = ["n", "e", "d", "p", "q", "dp", "dq", "qi"];

/// The text of a file that holds one JWK.
pub(crate) struct Jwk<'a>(SecretText<'a>);

enum KeyKind {
    Rsa,
    Ecdsa(Curve),
    Ed25519,
}

impl<'a> Jwk<'a> {
    /// Returns `None` if the file is not a JWK.
    pub(crate) fn detect(file: &'a [u8]) -> Option<Self> {
        let text = SecretText::decode(file);
        let is_jwk = text.trim_start().starts_with('{') && fields(&text).contains_key("kty");
        is_jwk.then_some(Self(text))
    }

    pub(crate) fn is_private(&self) -> bool {
        fields(&self.0).contains_key("d")
    }

    /// Whether it states the public half of an ECDSA or Ed25519 key.
    pub(crate) fn has_point(&self) -> bool {
        fields(&self.0).contains_key("x")
    }

    pub(crate) fn public_key(&self) -> Result<PublicKey, InputError> {
        let fields = fields(&self.0);
        let key = match kind(&fields)? {
            KeyKind::Rsa => PublicKey::rsa(&number(&fields, "n")?, &number(&fields, "e")?),
            KeyKind::Ecdsa(curve) => {
                PublicKey::Ecdsa { curve, point: [&[4][..], &bytes(&fields, "x")?, &bytes(&fields, "y")?].concat() }
            }
            KeyKind::Ed25519 => PublicKey::Ed25519(*bytes(&fields, "x")?.as_array().ok_or_else(|| damaged("x"))?),
        };
        // This applies the checks that a key in DER gets.
        PublicKey::from_der(&key.to_der())
    }

    /// Returns the private key as PKCS#8. No provider has checked it yet.
    pub(crate) fn private_key(&self) -> Result<Zeroizing<Vec<u8>>, InputError> {
        let fields = fields(&self.0);
        let kind = kind(&fields)?;
        if !fields.contains_key("d") {
            return Err(InputError::damaged("the JWK is a public key, not a private one"));
        }
        let secret = bytes(&fields, "d")?;
        let pkcs8 = match kind {
            KeyKind::Rsa => {
                let numbers: Vec<_> = RSA_FIELDS.iter().map(|name| number(&fields, name)).collect::<Result<_, _>>()?;
                to_pkcs1(&numbers).map_err(|_| KeyError::NotAKey).and_then(|der| KeyFields::parse(&der)?.to_pkcs8(None))
            }
            KeyKind::Ecdsa(curve) if secret.len() == curve.field_bytes() => {
                KeyFields::Ecdsa { curve, scalar: &secret }.to_pkcs8(None)
            }
            KeyKind::Ed25519 if let Some(seed) = secret.as_array() => KeyFields::Ed25519 { seed }.to_pkcs8(None),
            _ => return Err(damaged("d")),
        };
        pkcs8.map_err(|error| error.about("JWK"))
    }
}

fn kind(fields: &Fields<'_>) -> Result<KeyKind, InputError> {
    Ok(match (text(fields, "kty").as_str(), text(fields, "crv").as_str()) {
        ("RSA", _) => KeyKind::Rsa,
        ("EC", "P-256") => KeyKind::Ecdsa(Curve::P256),
        ("EC", "P-384") => KeyKind::Ecdsa(Curve::P384),
        ("EC", "P-521") => KeyKind::Ecdsa(Curve::P521),
        ("OKP", "Ed25519") => KeyKind::Ed25519,
        _ => return Err(InputError::damaged("the JWK must be an RSA, P-256, P-384, P-521 or Ed25519 key")),
    })
}

/// The text is empty if the field is absent or not a string.
fn text(fields: &Fields<'_>, name: &str) -> Zeroizing<String> {
    Zeroizing::new(fields.get(name).and_then(|json| serde_json::from_str(json.get()).ok()).unwrap_or_default())
}

fn bytes(fields: &Fields<'_>, name: &str) -> Result<Zeroizing<Vec<u8>>, InputError> {
    let standard = text(fields, name)
        .chars()
        .map(|c| match c {
            '-' => '+',
            '_' => '/',
            other => other,
        })
        .collect::<String>();
    decode_base64(&Zeroizing::new(standard), false).filter(|bytes| !bytes.is_empty()).ok_or_else(|| damaged(name))
}

/// Some libraries write a number with a leading zero, as if it were signed.
fn number(fields: &Fields<'_>, name: &str) -> Result<Zeroizing<Vec<u8>>, InputError> {
    let mut number = bytes(fields, name)?;
    let zeros = number.iter().take_while(|byte| **byte == 0).count();
    number.drain(..zeros);
    Ok(number)
}

/// `numbers` are in the order of [`RSA_FIELDS`].
fn to_pkcs1(numbers: &[Zeroizing<Vec<u8>>]) -> der::Result<Zeroizing<Vec<u8>>> {
    let at = |index: usize| UintRef::new(&numbers[index]);
    let key = RsaPrivateKeyRef {
        modulus: at(0)?,
        public_exponent: at(1)?,
        private_exponent: at(2)?,
        prime1: at(3)?,
        prime2: at(4)?,
        exponent1: at(5)?,
        exponent2: at(6)?,
        coefficient: at(7)?,
        other_prime_infos: None,
    };
    key.to_der().map(Zeroizing::new)
}

fn damaged(field: &str) -> InputError {
    InputError::damaged(format!("the JWK's field {field} is missing or damaged"))
}
