//! The public half of a token's private key.

use cryptoki::object::{Attribute, AttributeType, KeyType, ObjectClass, ObjectHandle};
use cryptoki::session::Session;
use csrkit::{InputError, PublicKey, read_public_key};
use der::asn1::{AnyRef, BitStringRef, ObjectIdentifier, OctetString, UintRef};
use der::{Decode, Encode};
use spki::{AlgorithmIdentifierRef, SubjectPublicKeyInfoRef};

use super::error::fault;

const RSA: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.2.840.113549.1.1.1");
const EC: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.2.840.10045.2.1");

pub(super) fn of(session: &Session, private: ObjectHandle) -> Result<PublicKey, InputError> {
    use Attribute::{EcParams, EcPoint, KeyType as Type, Modulus, PublicExponent};
    let read = |object, kinds: &[AttributeType]| session.get_attributes(object, kinds).map_err(fault);
    let key = match &read(private, &[AttributeType::KeyType, AttributeType::Modulus, AttributeType::PublicExponent])?[..]
    {
        [Type(KeyType::RSA), Modulus(modulus), PublicExponent(exponent)] => rsa(modulus, exponent),
        [Type(kind), ..] => {
            match &read(public_object(session, private)?, &[AttributeType::EcParams, AttributeType::EcPoint])?[..] {
                [EcParams(curve), EcPoint(point)] => point_encodings(point).find_map(|point| match *kind {
                    KeyType::EC_EDWARDS => point.try_into().ok().map(PublicKey::Ed25519),
                    _ => from_parts(EC, AnyRef::from_der(curve).ok()?, &point),
                }),
                _ => None,
            }
        }
        _ => None,
    };
    key.ok_or_else(|| InputError::key_failed("it is not RSA, P-256, P-384, P-521 or Ed25519", false))
}

/// A private key on a curve does not hold its point. Its public object has the same ID, or the same label.
fn public_object(session: &Session, private: ObjectHandle) -> Result<ObjectHandle, InputError> {
    for name in session.get_attributes(private, &[AttributeType::Id, AttributeType::Label]).map_err(fault)? {
        let is_empty = matches!(&name, Attribute::Id(bytes) | Attribute::Label(bytes) if bytes.is_empty());
        let found = session.find_objects(&[Attribute::Class(ObjectClass::PUBLIC_KEY), name]).map_err(fault)?;
        if found.len() == 1 && !is_empty {
            return Ok(found[0]);
        }
    }
    Err(InputError::key_failed("the token has no public key with its ID or its label", false))
}

/// The standard wraps a point in an OCTET STRING, and some tokens do not.
fn point_encodings(point: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    OctetString::from_der(point).ok().map(|inner| inner.as_bytes().to_vec()).into_iter().chain([point.to_vec()])
}

fn rsa(modulus: &[u8], exponent: &[u8]) -> Option<PublicKey> {
    from_parts(RSA, AnyRef::NULL, &[UintRef::new(modulus).ok()?, UintRef::new(exponent).ok()?].to_der().ok()?)
}

fn from_parts(oid: ObjectIdentifier, parameters: AnyRef<'_>, key: &[u8]) -> Option<PublicKey> {
    let algorithm = AlgorithmIdentifierRef { oid, parameters: Some(parameters) };
    let info = SubjectPublicKeyInfoRef { algorithm, subject_public_key: BitStringRef::from_bytes(key).ok()? };
    read_public_key(&info.to_der().ok()?).ok()
}
