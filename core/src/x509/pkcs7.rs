//! The certificates and revocation lists of a PKCS#7 file, as Windows' CAs hand them out: RFC 2315, section 9.1.

use alloc::vec::Vec;

use der::asn1::ObjectIdentifier;

use super::asn1::{Elements, INTEGER, Malformed, SEQUENCE, SET, explicit};
use super::oid::oid;

const SIGNED_DATA: ObjectIdentifier = oid("1.2.840.113549.1.7.2");

/// The DER of each certificate and revocation list in a PKCS#7 file.
pub(crate) struct Pkcs7<'a> {
    pub(crate) certificates: Vec<&'a [u8]>,
    pub(crate) crls: Vec<&'a [u8]>,
}

impl<'a> Pkcs7<'a> {
    pub(crate) fn parse(der: &'a [u8]) -> Result<Self, Malformed> {
        let mut content_info = Elements(der).sequence()?;
        if !content_info.oid()?.is(&SIGNED_DATA) {
            return Err(Malformed::BadValue);
        }
        let mut fields = content_info.any()?.open(explicit(0))?.sequence()?;
        for version_digests_and_content in [INTEGER, SET, SEQUENCE] {
            fields.expect(version_digests_and_content)?;
        }
        let mut list = |number| -> Result<Vec<&[u8]>, Malformed> {
            let items = Elements(fields.optional(explicit(number))?.map_or(&[], |list| list.content));
            items.map(|item| Ok(item?.encoded)).collect()
        };
        Ok(Self { certificates: list(0)?, crls: list(1)? })
    }
}
