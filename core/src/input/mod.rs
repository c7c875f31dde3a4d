//! From whatever users bring to requests and CAs, or to an error that names the cause.

mod armor;
mod bare;
mod client_object;
mod contents;
mod credentials;
mod documents;
mod fields;
mod kubeconfig;
mod manifest;
mod request;
mod request_field;
mod secrets;
mod settings;
mod yaml;
mod yaml_scalar;

use alloc::borrow::Cow;

pub use contents::{inspect_certificate, inspect_contents, inspect_kubeconfig, inspect_revocation_list};
pub(crate) use credentials::{
    CA_KEY, holds_certificates, read_certificates, read_certificates_or_kubeconfig, read_crls, read_private_keys,
    read_public_keys,
};
pub use kubeconfig::Kubeconfig;
pub(crate) use kubeconfig::Slot;
pub(crate) use manifest::{API_V1, API_V1BETA1, Api, KIND, Metadata, ParsedManifest};
use memchr::memmem;
pub(crate) use request::Submission;
pub use request::{Request, Requests};
pub use secrets::contains_private_key;
pub(crate) use secrets::refuse_key_as_name;
pub(crate) use settings::{Entries, Node, Settings};

use crate::error::{InputError, InputErrorKind};
use crate::limits;
use crate::x509::is_der_sequence;
use documents::Origin;

/// Finds the requests in a file: PEM, DER or base64; a manifest or a List in YAML or JSON; or many
/// of either.
pub fn read(input: &[u8]) -> Result<Requests, InputError> {
    if input.len() > limits::INPUT_BYTES {
        return Err(limits::input_too_large());
    }
    if !is_der_sequence(input) {
        let text = decode_text(input);
        if let Some(requests) = read_manifests(&text)? {
            return Ok(requests);
        }
    }
    bare::read(input).map(Requests::from_bare)
}

/// Finds the requests in an object from a Kubernetes client library, given as JSON. Unlike a
/// file, it may have snake_case keys and no `kind`.
pub fn read_object(json: &str) -> Result<Requests, InputError> {
    if json.len() > limits::INPUT_BYTES {
        return Err(limits::input_too_large());
    }
    documents::split(json.into(), Origin::Client)?.ok_or_else(|| {
        InputError::no_request(
            "the object is no CertificateSigningRequest: it has neither that kind nor a spec.request",
        )
    })
}

/// None if the text is not made of Kubernetes objects, so that it may still be a bare request.
fn read_manifests(text: &str) -> Result<Option<Requests>, InputError> {
    let has = |word: &str| memmem::find(text.as_bytes(), word.as_bytes()).is_some();
    let mut json_error = None;
    if text.trim_start().starts_with(['{', '[']) {
        match documents::split(text.into(), Origin::File) {
            // Like kubectl, read bad JSON as YAML, which allows a trailing comma.
            Err(error) if error.kind() == InputErrorKind::Damaged => json_error = Some(error),
            result => return result,
        }
    }
    let has_keys = ["kind:", "kind\":", "spec:"].into_iter().any(has);
    let names_kind = has_keys && has(KIND);
    if !has_keys && bare::is_plausible(text) {
        return Ok(None);
    }
    match yaml::to_json(text).and_then(|json| documents::split(json, Origin::File)) {
        Err(error) if error.kind() == InputErrorKind::Damaged => {
            if names_kind {
                Err(json_error.unwrap_or(error))
            } else {
                Ok(None)
            }
        }
        result => result,
    }
}

/// UTF-8, or whatever a byte order mark says.
fn decode_text(bytes: &[u8]) -> Cow<'_, str> {
    charcode::UTF_8.decode(bytes).0
}

/// Turns offsets, met in rising order, into line numbers.
struct LineCounter<'a> {
    text: &'a str,
    offset: usize,
    line: usize,
}

impl<'a> LineCounter<'a> {
    fn new(text: &'a str) -> Self {
        Self { text, offset: 0, line: 1 }
    }

    fn line_at(&mut self, offset: usize) -> usize {
        self.line += memchr::memchr_iter(b'\n', &self.text.as_bytes()[self.offset..offset]).count();
        self.offset = offset;
        self.line
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const MARKS: &[&[u8]] = &[b"", b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff", b"\xef\xbb", b"\xff"];

    proptest! {
        #![proptest_config(ProptestConfig { cases: 20_000, failure_persistence: None, ..ProptestConfig::default() })]

        /// encoding_rs is Firefox's decoder. Its legacy tables cannot be left out, so it is only the judge.
        #[test]
        fn text_is_decoded_as_browsers_decode_it(
            mark in prop::sample::select(MARKS),
            rest in prop::collection::vec(prop_oneof![any::<u8>(), 0x80..0xc0_u8, 0xd8..0xf5_u8], 0..24),
        ) {
            let bytes = [mark, &rest].concat();
            prop_assert_eq!(decode_text(&bytes), encoding_rs::UTF_8.decode(&bytes).0);
        }
    }
}
