//! Writing a request: the CertificationRequestInfo of RFC 2986.

use alloc::vec;
use alloc::vec::Vec;

use der::asn1::{AnyRef, OctetString};
use der::{Decode, Encode, Sequence, Tag};
use x509_cert::ext::Extension;

use super::alt_names::AltNames;
use super::asn1::{encode, tagged};
use super::extension::ALT_NAMES;
use super::name::{EncodedAttribute, Name};
use super::request::EXTENSION_REQUEST;
use super::signed::unencodable;
use crate::crypto::PublicKey;
use crate::error::InputError;

#[derive(Sequence)]
struct ToBeSigned<'a> {
    version: u8,
    subject: AnyRef<'a>,
    key: AnyRef<'a>,
    #[asn1(context_specific = "0", tag_mode = "IMPLICIT")]
    attributes: Vec<EncodedAttribute<'a>>,
}

/// Returns the bytes that the requester signs.
pub(crate) fn encode_request_info(subject: &Name, names: &AltNames, key: &PublicKey) -> Result<Vec<u8>, InputError> {
    let to_der = || {
        let extn_value = OctetString::new(names.encode())?;
        let extensions = encode(&vec![Extension { extn_id: ALT_NAMES, critical: false, extn_value }]);
        let extension_request = EncodedAttribute { kind: EXTENSION_REQUEST, value: tagged(Tag::Set, &extensions) };
        ToBeSigned {
            version: 0,
            subject: tagged(Tag::Sequence, &subject.encode_issued()),
            key: AnyRef::from_der(&key.to_der())?,
            attributes: if names.is_empty() { vec![] } else { vec![extension_request] },
        }
        .to_der()
    };
    to_der().map_err(unencodable)
}
