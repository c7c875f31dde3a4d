//! Scans bytes that have no fields: PEM amid any text, DER, base64 and PKCS#7.

use alloc::format;

use super::item::{Item, Location};
use crate::error::InputError;
use crate::limits;
use crate::read::armor::{self, Content};
use crate::read::classify::{DAMAGED_DER, der_content, is_java_keystore, starts_like_certificate};
use crate::read::text::{SecretText, offset_in};
use crate::text::offsets_of;
use crate::x509::{Crl, Csr, Malformed, ParsedCertificate, Pkcs7, is_der_sequence, is_one_der_value, split_der_value};

/// Items beyond these limits are only counted, so that no reader keeps a message for each of millions.
const MAX_DAMAGED: usize = 1000;
const MAX_KEYSTORES: usize = 100_000;

/// A run of this many base64 digits is part of a PEM body, and not a word of a comment.
const MIN_BODY_DIGITS: usize = 32;

/// The start of a certificate's PEM, in base64.
pub(super) const BASE64_BEGIN_LINE: &str = "LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0t";

const JAVA_KEYSTORE: &str = "it is a Java keystore; unpack it first, with keytool -list -rfc";
const CONTAINER: &str = "it is a PKCS#7 or PKCS#12 container; unpack it first, \
    with openssl pkcs12 -in FILE -nodes or openssl pkcs7 -in FILE -print_certs";
const LEGACY_ENCRYPTION: &str = "it is encrypted in OpenSSL's old PEM format. Convert it to PKCS#8, \
    which keeps it under a password: openssl pkcs8 -topk8 -in ca.key -out ca-pkcs8.key";

pub(crate) type Visit<'a> = &'a mut dyn FnMut(&Location, Item);

pub(super) struct Scanner<'a> {
    visit: Visit<'a>,
    pub(super) location: Location,
    pub(super) item_count: usize,
    damaged_count: usize,
    keystore_count: usize,
    /// What the current value must hold, until it is found.
    missing: Option<Content>,
}

/// Returns the first private key of a file that should hold one, or else a damaged item.
pub(crate) fn scan_key(file: &[u8]) -> Item {
    let mut key = None;
    let mut keep_first = |_: &Location, item: Item| {
        if key.is_none() && item.content() == Some(Content::PrivateKey) {
            key = Some(item);
        }
    };
    Scanner::new(&mut keep_first).pem_or_der(file);
    key.unwrap_or_else(|| Item::Damaged(Content::PrivateKey, InputError::damaged("it holds no private key")))
}

impl<'a> Scanner<'a> {
    pub(super) fn new(visit: Visit<'a>) -> Self {
        let location = Location { line: 1, ..Location::default() };
        Self { visit, location, item_count: 0, damaged_count: 0, keystore_count: 0, missing: None }
    }

    pub(super) fn finish(self) -> Result<(), InputError> {
        match self.damaged_count.saturating_sub(MAX_DAMAGED) + self.keystore_count.saturating_sub(MAX_KEYSTORES) {
            0 => Ok(()),
            omitted => Err(InputError::damaged(format!("too many items are unreadable to list: {omitted} more"))),
        }
    }

    pub(super) fn emit(&mut self, item: Item) {
        self.item_count += 1;
        self.missing.take_if(|missing| item.content() == Some(*missing));
        let (count, limit) = match item {
            Item::Damaged(..) | Item::MissingBeginLine(_) => (&mut self.damaged_count, MAX_DAMAGED),
            Item::Keystore(_) => (&mut self.keystore_count, MAX_KEYSTORES),
            _ => return (self.visit)(&self.location, item),
        };
        *count += 1;
        if *count <= limit {
            (self.visit)(&self.location, item);
        }
    }

    pub(super) fn damaged(&mut self, content: Content, cause: &str) {
        self.emit(Item::Damaged(content, InputError::damaged(cause)));
    }

    /// Scans a new value. If that lacks the `expected` content, a damaged item takes its place.
    pub(super) fn value(&mut self, expected: Option<Content>, scan: impl FnOnce(&mut Self)) {
        self.location.value_number += 1;
        self.missing = expected;
        scan(self);
        match self.missing.take() {
            Some(Content::Request) => self.damaged(Content::Request, "it holds no request"),
            Some(content) => self.damaged(content, "it holds no certificate"),
            None => {}
        }
    }

    /// Scans for PEM and DER, and then for certificates in base64 amid other text, as in Helm's values.
    pub(super) fn unstructured(&mut self, file: &[u8]) {
        self.pem_or_der(file);
        if is_der_without(file, BASE64_BEGIN_LINE) {
            return;
        }
        let text = SecretText::decode(file);
        // A file that is nothing but base64 has been scanned as a whole.
        if !text.contains(BASE64_BEGIN_LINE) || armor::decode_base64(&text, false).is_some() {
            return;
        }
        self.location.is_incidental = true;
        for (line, words) in (1..).zip(text.lines()) {
            for run in words.split(|c| !armor::is_base64_digit(c)) {
                let Some(start) = run.find(BASE64_BEGIN_LINE) else { continue };
                self.set_line(line);
                self.location.value_number += 1;
                let count = self.item_count;
                if let Some(decoded) = armor::decode_base64(&run[start..], false) {
                    self.pem(&SecretText::decode(&decoded), false);
                }
                if self.item_count == count {
                    self.damaged(Content::Certificate, "a certificate in base64 is cut short or damaged");
                }
            }
        }
    }

    /// Scans PEM or DER, which may be in base64 as a whole.
    pub(super) fn pem_or_der(&mut self, file: &[u8]) {
        if is_java_keystore(file) {
            return self.emit(Item::Keystore(InputError::damaged(JAVA_KEYSTORE)));
        }
        if is_der_sequence(file) {
            return self.der(file);
        }
        let text = SecretText::decode(file);
        let decoded = if armor::has_blocks(&text) { None } else { armor::decode_base64(&text, false) };
        match decoded {
            Some(der) if is_der_sequence(&der) => self.der(&der),
            Some(pem) => self.pem(&SecretText::decode(&pem), true),
            None => self.pem(&text, true),
        }
    }

    /// An item inside an object or a kubeconfig keeps the line on which that starts.
    fn set_line(&mut self, line: usize) {
        if self.location.object.is_none() && self.location.entry.is_none() {
            self.location.line = line;
        }
    }

    fn pem(&mut self, text: &str, counts_lines: bool) {
        let (mut previous_start, mut previous_body_end) = (0, 0);
        for block in armor::blocks(text) {
            let start = offset_in(text, block.whole);
            self.between_blocks(text.get(previous_body_end..start).unwrap_or_default());
            let body = block.body.unwrap_or(block.whole);
            previous_body_end = offset_in(text, body) + body.len();
            if counts_lines {
                self.set_line(block.line);
            }
            // A key of YAML or JSON before an indented block starts another value, except in a field for one chain.
            let follows_key = !block.starts_its_line && text[previous_start..start].contains(':');
            if follows_key && !self.location.is_own_credential() {
                self.location.value_number += 1;
            }
            previous_start = start;
            // PKCS#7 that cannot be opened hides certificates.
            let content = if block.content == Content::Container { Content::Certificate } else { block.content };
            match block.decode() {
                _ if content == Content::PrivateKey && block.is_legacy_encrypted() => {
                    self.emit(Item::InaccessibleKey(InputError::damaged(LEGACY_ENCRYPTION)));
                }
                Ok(der) if block.content == Content::Container && Pkcs7::parse(&der).is_err() => {
                    self.damaged(content, CONTAINER);
                }
                Ok(der) => self.parse(content, &der),
                Err(_) if content == Content::Other => self.emit(Item::Other(content)),
                Err(error) => self.emit(Item::Damaged(content, error)),
            }
        }
        self.between_blocks(&text[previous_body_end..]);
    }

    fn between_blocks(&mut self, text: &str) {
        if let Some((before, _)) = text.rsplit_once("-----END CERTIFICATE-----")
            && before.split(|c| !armor::is_base64_digit(c)).any(|run| run.len() >= MIN_BODY_DIGITS)
        {
            self.emit(Item::MissingBeginLine(InputError::damaged("it has a certificate whose BEGIN line is damaged")));
        }
    }

    fn der(&mut self, file: &[u8]) {
        // `der_content` would parse a long list only to say what it is.
        if file.len() <= limits::CRL_BYTES
            && let Ok(crl) = Crl::parse(file)
        {
            return self.emit(Item::RevocationList(crl.into()));
        }
        let content = der_content(file);
        if content != Content::Certificate {
            return self.parse(content, file);
        }
        let (first, mut rest) = split_der_value(file);
        self.parse(content, first);
        // `cat` may have put more behind a certificate. OpenSSL's short trust settings do not count.
        while let [0x30, 0x81..=0x83, ..] = rest {
            let der;
            (der, rest) = split_der_value(rest);
            match der_content(der) {
                Content::UnknownDer => self.parse(Content::Certificate, der),
                content => self.parse(content, der),
            }
        }
    }

    fn parse(&mut self, content: Content, der: &[u8]) {
        if der.len() > limits::CRL_BYTES {
            let message = format!("a DER value is too large: the limit is {} MiB", limits::CRL_BYTES >> 20);
            return self.emit(Item::Damaged(content, InputError::limit(message)));
        }
        // Windows labels PKCS#7 as a CERTIFICATE, so it is tried whatever the label says.
        let Ok(pkcs7) = Pkcs7::parse(der) else { return self.emit(parse_item(content, der)) };
        self.emit(Item::Other(Content::Container));
        pkcs7.certificates.iter().for_each(|der| self.emit(parse_item(Content::Certificate, der)));
        pkcs7.crls.iter().for_each(|der| self.emit(parse_item(Content::RevocationList, der)));
    }
}

/// Whether a search for the word can be skipped. Decoding DER as text is slow, since most of it is not UTF-8.
pub(super) fn is_der_without(file: &[u8], word: &str) -> bool {
    is_der_sequence(file) && offsets_of(word.as_bytes(), file).next().is_none()
}

fn parse_item(content: Content, der: &[u8]) -> Item {
    let or_damaged = |noun: &str, parsed: Result<Item, Malformed>| {
        let error = |cause| InputError::damaged(format!("the {noun} cannot be parsed: {cause}"));
        parsed.unwrap_or_else(|cause| Item::Damaged(content, error(cause)))
    };
    match content {
        Content::Certificate => {
            or_damaged("certificate", ParsedCertificate::parse(der).map(|parsed| Item::Certificate(parsed.into())))
        }
        Content::RevocationList => {
            or_damaged("revocation list", Crl::parse(der).map(|parsed| Item::RevocationList(parsed.into())))
        }
        Content::Request => or_damaged("request", Csr::parse(der).map(|_| Item::Request(der.into()))),
        Content::PrivateKey => Item::PrivateKey(der.to_vec().into()),
        Content::PublicKey => Item::PublicKey(der.to_vec().into()),
        Content::Container => Item::Keystore(InputError::damaged(CONTAINER)),
        Content::UnknownDer if starts_like_certificate(der) => {
            Item::Damaged(Content::Certificate, InputError::damaged(DAMAGED_DER))
        }
        Content::UnknownDer if !is_one_der_value(der) => Item::Damaged(content, InputError::damaged(DAMAGED_DER)),
        Content::UnknownDer | Content::Other => Item::Other(content),
    }
}
