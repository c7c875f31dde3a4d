//! Finding certificates, keys and revocation lists in a file: PEM, DER, base64, PKCS#7 or Kubernetes objects.

use alloc::format;
use alloc::string::String;
use alloc::vec;
use alloc::vec::Vec;

use der::asn1::{AnyRef, OctetStringRef};
use der::{Decode, Sequence};
use x509_cert::spki::{AlgorithmIdentifierRef, SubjectPublicKeyInfoRef};
use zeroize::Zeroizing;

use super::armor::{self, Block, Content};
use super::embedded::{Embedded, Purpose, each_embedded};
use super::text::decode_text;
use crate::crypto::is_private_key;
use crate::error::{ErrorCode, InputError};
use crate::limits;
use crate::x509::{Crl, ParsedCertificate, Pkcs7, is_der_sequence, is_one_der_value, split_der_value};

type Der = Zeroizing<Vec<u8>>;

/// PKCS#8's EncryptedPrivateKeyInfo, with any cipher.
#[derive(Sequence)]
struct EncryptedKey<'a> {
    cipher: AlgorithmIdentifierRef<'a>,
    key: &'a OctetStringRef,
}

/// One thing of a file that is no Kubernetes object.
pub(super) struct Item {
    pub(super) content: Content,
    pub(super) line: usize,
    /// The error is the rest of a sentence about the file.
    pub(super) der: Result<Der, String>,
}

/// The object and the field are empty for a plain file.
pub(super) struct Found {
    pub(super) der: Der,
    pub(super) object: String,
    pub(super) field: String,
}

/// The DER of each `wanted` thing. There is at least one, and none is damaged.
pub(super) fn find(file: &[u8], wanted: Content, noun: &str) -> Result<Vec<Der>, InputError> {
    Ok(find_with_places(file, wanted, noun)?.into_iter().map(|found| found.der).collect())
}

pub(super) fn find_with_places(file: &[u8], wanted: Content, noun: &str) -> Result<Vec<Found>, InputError> {
    let fail = |problem: &str| InputError::damaged(format!("the {noun} file {problem}"));
    let limit = if wanted == Content::RevocationList { limits::CRL_BYTES } else { limits::MANIFEST_BYTES };
    if file.len() > limit {
        return Err(fail(&format!("is too large: the limit is {} MiB", limit >> 20)).with_code(ErrorCode::TooLarge));
    }
    let mut found = Vec::new();
    let objects = each_embedded(file, &mut |embedded| found.extend(in_embedded(&embedded, wanted)));
    match objects {
        Ok(true) if found.is_empty() => {
            return Err(fail(&format!("has Kubernetes objects, but none of them holds {}", wanted.describe())));
        }
        Ok(true) => {}
        Ok(false) => found = in_plain(file, wanted),
        Err(error) if !armor::has_blocks(&decode_text(file)) => return Err(error),
        // PEM may have any text around it.
        Err(_) => found = in_plain(file, wanted),
    }
    found.into_iter().collect::<Result<_, _>>().map_err(|problem| fail(&problem))
}

/// Whether a file that is no Kubernetes object has such a thing, be it whole or damaged.
pub(super) fn holds(file: &[u8], wanted: Content) -> bool {
    let mut is_there = false;
    each_item(file, &mut |item| is_there |= item.content == wanted);
    is_there
}

/// Whether its contents are inside PKCS#7 or Kubernetes objects.
pub(crate) fn is_container(file: &[u8]) -> bool {
    let is_pkcs7 = |der: &[u8]| Pkcs7::parse(der).is_ok();
    is_pkcs7(file)
        || armor::blocks(&decode_text(file)).any(|block| block.decode().is_ok_and(|der| is_pkcs7(&der)))
        || each_embedded(file, &mut |_| {}) == Ok(true)
}

/// A PKCS#7 container counts as what it carries.
pub(super) fn each_item(file: &[u8], visit: &mut dyn FnMut(Item)) {
    let decoded = (!is_der_sequence(file)).then(|| armor::decode_base64(&decode_text(file), false)).flatten();
    let file = decoded.as_ref().map_or(file, |decoded| decoded);
    if is_der_sequence(file) {
        return match der_content(file) {
            Content::Certificate => each_joined(file, visit),
            content => unpack(Item { content, line: 1, der: Ok(file.to_vec().into()) }, visit),
        };
    }
    let text = Zeroizing::new(decode_text(file).into_owned());
    for block in armor::blocks(&text) {
        unpack(Item { content: block.content, line: block.line, der: decode(&block) }, visit);
    }
}

/// A certificate in DER, and what `cat` has put behind it. OpenSSL's short trust settings are nothing.
fn each_joined(mut file: &[u8], visit: &mut dyn FnMut(Item)) {
    loop {
        let (der, rest) = split_der_value(file);
        let content = Some(der_content(der)).filter(|content| *content != Content::Request);
        unpack(Item { content: content.unwrap_or(Content::Certificate), line: 1, der: Ok(der.to_vec().into()) }, visit);
        let [0x30, 0x81..=0x83, ..] = rest else { return };
        file = rest;
    }
}

/// Whether it has any PEM block or whole DER, of whatever kind.
pub(crate) fn is_pem_or_der(file: &[u8]) -> bool {
    let mut has_any = false;
    each_item(file, &mut |Item { content, der, .. }| {
        has_any |= content != Content::Request || der.map_or(true, |der| is_one_der_value(&der));
    });
    has_any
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
    } else if is_private_key(der) || EncryptedKey::from_der(der).is_ok() {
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

fn decode(block: &Block<'_>) -> Result<Der, String> {
    if block.is_legacy_encrypted() {
        return Err(
            "is encrypted in OpenSSL's old PEM format. Convert it to PKCS#8, which keeps it under a password: \
                    openssl pkcs8 -topk8 -in ca.key -out ca-pkcs8.key"
                .into(),
        );
    }
    block.decode().map_err(|error| format!("cannot be read: {error}"))
}

/// Windows labels PKCS#7 as a CERTIFICATE, so the label says nothing.
fn unpack(item: Item, visit: &mut dyn FnMut(Item)) {
    let Some(container) = item.der.as_ref().ok().and_then(|der| Pkcs7::parse(der).ok()) else { return visit(item) };
    for (content, list) in [(Content::Certificate, container.certificates), (Content::RevocationList, container.crls)] {
        list.into_iter().for_each(|der| visit(Item { content, line: item.line, der: Ok(der.to_vec().into()) }));
    }
}

/// Never empty: if there is nothing, that is the error.
fn in_plain(file: &[u8], wanted: Content) -> Vec<Result<Found, String>> {
    let is_text = armor::has_blocks(&decode_text(file));
    let mut found = Vec::new();
    let mut other = None;
    each_item(file, &mut |Item { content, der, .. }| {
        // Let the parser say what is wrong with DER that fits nothing.
        if content == wanted || content == Content::Request && !is_text {
            found.push(der.map(|der| Found { der, object: String::new(), field: String::new() }));
        } else if content == Content::Container && wanted == Content::Certificate {
            found.push(Err(instead(content, wanted)));
        } else {
            other.get_or_insert(content);
        }
    });
    if !found.is_empty() {
        return found;
    }
    let nothing = || format!("does not hold {} in PEM or DER", wanted.describe());
    vec![Err(other.map_or_else(nothing, |other| instead(other, wanted)))]
}

fn in_embedded(embedded: &Embedded<'_>, wanted: Content) -> Vec<Result<Found, String>> {
    let is_expected = wanted == Content::Certificate && embedded.purpose == Purpose::Certificates;
    let found = match &embedded.content {
        _ if embedded.purpose == Purpose::Request => Vec::new(),
        Some(content) if is_expected || holds(content, wanted) => in_plain(content, wanted),
        None if is_expected => vec![Err("is not base64".into())],
        _ => Vec::new(),
    };
    let locate = |one: Result<Found, String>| match one {
        Ok(one) => Ok(Found { object: embedded.object.into(), field: embedded.field.into(), ..one }),
        Err(problem) => Err(format!("has {}, which {problem}", embedded.place())),
    };
    found.into_iter().map(locate).collect()
}

pub(super) fn instead(found: Content, wanted: Content) -> String {
    let advice = if found == Content::Container {
        "; unpack it first, with openssl pkcs12 -in FILE -nodes or openssl pkcs7 -in FILE -print_certs"
    } else {
        ""
    };
    format!("holds {}, not {}{advice}", found.describe(), wanted.describe())
}
