//! Requests outside any manifest: PEM, DER or base64.

use alloc::format;
use alloc::vec;
use alloc::vec::Vec;

use super::armor::{self, Block, Content};
use super::classify::{DAMAGED_DER, der_content};
use super::pasted;
use super::text::decode_text;
use crate::error::InputError;
use crate::limits;
use crate::report::{Code, Finding, Help, Remedy};
use crate::request::secrets::MAX_BASE64_LAYERS;
use crate::x509::{is_der_sequence, pem};

const BASE64_OF_BEGIN: &str = "LS0tLS1CRUdJTi";
/// Beyond this the file is damaged as a whole, and one error says as much as a million.
const MAX_DAMAGED_BLOCKS: usize = 1000;
/// No key and signature fit into less.
const MIN_REQUEST_BYTES: usize = 100;

#[derive(Clone)]
pub(super) struct Bare {
    /// One damaged block does not spoil the others.
    pub(super) der: Result<Vec<u8>, InputError>,
    pub(super) line: usize,
    pub(super) flaw: Option<Flaw>,
    pub(super) base64_layers: u8,
    pub(super) beside_private_key: bool,
}

/// Why the API server would not find the request in these bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Flaw {
    Der,
    NoMarkers,
    ByteOrderMark,
    Label,
    Framing,
    OtherBlockFirst,
}

impl Flaw {
    pub(super) fn problem(self) -> &'static str {
        match self {
            Self::Der => "the request is binary DER, but Kubernetes takes only PEM",
            Self::NoMarkers => "the request lacks its BEGIN and END lines",
            Self::ByteOrderMark => {
                "the request starts with a byte order mark, which hides its BEGIN line from Kubernetes"
            }
            Self::Label => {
                "the request's PEM label is not exactly CERTIFICATE REQUEST, the only one that Kubernetes takes"
            }
            Self::Framing => {
                "the request's PEM lines are indented, joined, escaped or mismatched, so Kubernetes would not find it"
            }
            Self::OtherBlockFirst => "another PEM block comes before the request, and Kubernetes reads only the first",
        }
    }
}

impl Bare {
    fn new(der: Result<Vec<u8>, InputError>, flaw: Option<Flaw>) -> Self {
        Self { der, line: 1, flaw, base64_layers: 0, beside_private_key: false }
    }

    pub(super) fn warnings(&self) -> Vec<Finding> {
        let help = &Help::remedy(
            Remedy::ToManifest,
            "do not put this file into spec.request as it is, but have csrkit make a manifest with the request in its proper form",
        );
        let flaw = self.flaw.map(|flaw| Code::RequestNotPem.warning("spec.request", flaw.problem(), help));
        let twice = (self.base64_layers > 1).then(|| {
            let message = "the request is base64-encoded twice or more, and Kubernetes decodes it once";
            Code::Base64Twice.warning("spec.request", message, help)
        });
        let key = self.beside_private_key.then(|| {
            let help = "keep the key in a file of its own, and share only the request; if others have seen this file, make a new key";
            Code::PrivateKey.warning("spec.request", "there is a private key beside the request", help)
        });
        [flaw, twice, key].into_iter().flatten().collect()
    }

    fn from_block(block: &Block<'_>) -> Self {
        let exact = || pem::decode_request(block.whole.as_bytes());
        let (der, flaw) = if block.whole.len() > limits::REQUEST_BYTES {
            (Err(limits::request_too_large()), None)
        } else if let Some(der) = exact() {
            (Ok(der), (!block.starts_its_line).then_some(Flaw::Framing))
        } else {
            let flaw = if block.label == pem::REQUEST { Flaw::Framing } else { Flaw::Label };
            (block.decode().map(|der| der.to_vec()), Some(flaw))
        };
        Self { line: block.line, ..Self::new(der, flaw) }
    }
}

/// Whether the text is worth trying as a bare request before it is tried as YAML.
pub(super) fn is_plausible(text: &str) -> bool {
    armor::has_blocks(text) || armor::could_be_base64(text)
}

/// Returns at least one request.
pub(super) fn read(bytes: &[u8]) -> Result<Vec<Bare>, InputError> {
    let found = read_layer(bytes, 0)?;
    match &found[..] {
        [Bare { der: Err(error), .. }] => Err(error.clone()),
        _ => Ok(found),
    }
}

fn read_layer(bytes: &[u8], base64_layers: u8) -> Result<Vec<Bare>, InputError> {
    if is_der_sequence(bytes) {
        return read_der(bytes, base64_layers);
    }
    let text = decode_text(bytes);
    if armor::has_blocks(&text) {
        let has_mark = charcode::Encoding::for_bom(bytes).is_some();
        return read_pem(&text, has_mark, base64_layers);
    }
    if base64_layers < MAX_BASE64_LAYERS && armor::could_be_base64(&text) {
        // kubectl's jsonpath prints the requests of a List with spaces between them.
        let words = || text.split_whitespace();
        if words().nth(1).is_some() && words().all(|word| word.starts_with(BASE64_OF_BEGIN)) {
            let each: Result<Vec<_>, _> = words().map(|word| read_layer(word.as_bytes(), base64_layers)).collect();
            return Ok(each?.concat());
        }
        if text.len() > limits::MANIFEST_BYTES {
            return Err(limits::request_too_large());
        }
        let inner = armor::decode_base64(&text, false);
        if let Some(inner) =
            inner.filter(|inner| is_der_sequence(inner) || !inner.is_empty() && is_plausible(&decode_text(inner)))
        {
            return read_layer(&inner, base64_layers + 1);
        }
    }
    Err(unrecognised(&text))
}

fn read_der(der: &[u8], base64_layers: u8) -> Result<Vec<Bare>, InputError> {
    if der.len() > limits::REQUEST_BYTES {
        return Err(limits::request_too_large());
    }
    match der_content(der) {
        Content::Request => {
            let flaw = Some(if base64_layers == 0 { Flaw::Der } else { Flaw::NoMarkers });
            Ok(vec![Bare::new(Ok(der.to_vec()), flaw)])
        }
        Content::UnknownDer => Err(InputError::damaged(DAMAGED_DER)),
        other => Err(wrong_content(other)),
    }
}

fn read_pem(text: &str, has_byte_order_mark: bool, base64_layers: u8) -> Result<Vec<Bare>, InputError> {
    let mut found: Vec<Bare> = Vec::new();
    let mut other = None;
    let mut damaged = 0;
    for block in armor::blocks(text) {
        if block.content == Content::Request {
            let mut bare = Bare { base64_layers, ..Bare::from_block(&block) };
            if found.is_empty() {
                let context =
                    [has_byte_order_mark.then_some(Flaw::ByteOrderMark), other.and(Some(Flaw::OtherBlockFirst))];
                bare.flaw = bare.flaw.or(context.into_iter().flatten().next());
            }
            damaged += usize::from(!bare.der.as_ref().is_ok_and(|der| der.len() >= MIN_REQUEST_BYTES));
            if damaged > MAX_DAMAGED_BLOCKS {
                return Err(bare.der.err().unwrap_or_else(|| InputError::damaged("too many requests are cut short")));
            }
            found.push(bare);
        } else if other.is_none() || block.content == Content::PrivateKey {
            other = Some(block.content);
        }
    }
    // A block whose BEGIN line is damaged must not vanish in silence.
    let end_lines = text.matches("END CERTIFICATE REQUEST").count();
    if !found.is_empty() && end_lines > found.len() {
        found.push(Bare { base64_layers, ..Bare::new(Err(unrecognised(text)), None) });
    }
    if found.is_empty() {
        return Err(other.map_or_else(|| unrecognised(text), wrong_content));
    }
    found.iter_mut().for_each(|bare| bare.beside_private_key = other == Some(Content::PrivateKey));
    Ok(found)
}

fn wrong_content(content: Content) -> InputError {
    let advice = match content {
        Content::PrivateKey => {
            ". Keep it secret, and make a request from it: openssl req -new -key KEY_FILE -subj \"/CN=${COMMON_NAME:?}\" -out request.csr"
        }
        Content::Certificate => {
            ". It has been issued already: give the request, which starts with -----BEGIN CERTIFICATE REQUEST-----"
        }
        _ => "",
    };
    InputError::no_request(format!("this is {}, not a certificate request{advice}", content.describe()))
}

fn unrecognised(text: &str) -> InputError {
    if let Some(message) = pasted::kubectl_view(text) {
        return InputError::no_request(message);
    }
    if text.contains("BEGIN CERTIFICATE REQUEST") || text.contains("END CERTIFICATE REQUEST") {
        return InputError::damaged(
            "a request's BEGIN line is missing or damaged: it must read -----BEGIN CERTIFICATE REQUEST-----, with five plain dashes on each side",
        );
    }
    if text.trim().is_empty() {
        return InputError::no_request("the input is empty: it holds no request");
    }
    let holds = if text.contains('\0') {
        "binary data, or UTF-16 without a byte order mark"
    } else if armor::could_be_base64(text) && text.trim_start().starts_with(BASE64_OF_BEGIN) {
        "base64 that is cut short or damaged"
    } else {
        "other text"
    };
    InputError::no_request(format!(
        "there is no request (PEM, DER or base64) and no CertificateSigningRequest manifest here, only {holds}"
    ))
}
