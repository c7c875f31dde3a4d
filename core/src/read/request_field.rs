//! Finds out what went wrong with a `spec.request` that the API server would not read.

use alloc::format;
use alloc::string::String;
use alloc::vec;
use alloc::vec::Vec;

use serde_json::Value;

use super::armor;
use super::bare::{self, Bare, Flaw};
use crate::report::{Code, Help, Remedy};
use crate::request::contains_private_key;
use crate::request::field::{self, Decoded, FIELD, encoding_error, private_key};
use crate::x509::pem;

const CONVERT: &str = "have csrkit make a manifest for the request, and take spec.request from there";

pub(super) fn read(value: Option<Value>) -> Decoded {
    match value.unwrap_or_else(|| "".into()) {
        Value::String(text) => match pem::decode_base64(text.as_bytes(), b"") {
            Some(bytes) => field::decode(&bytes, diagnose),
            None => read_undecodable(&text),
        },
        // Go also takes bytes as a list of numbers.
        other => match serde_json::from_value::<Vec<u8>>(other) {
            Ok(bytes) => field::decode(&bytes, diagnose),
            Err(_) => (None, vec![encoding_error(Code::FieldType, "spec.request must be a string of base64", "")]),
        },
    }
}

pub(super) fn diagnose(bytes: &[u8]) -> Decoded {
    let (der, finding) = match first_request(bytes) {
        Ok(Bare { der, base64_layers: 1.., .. }) => {
            let lead = "a manifest needs it encoded once, so that it starts with LS0tLS1CRUdJTi; ";
            (der.ok(), encoding_error(Code::Base64Twice, "spec.request is base64-encoded twice", lead))
        }
        Ok(Bare { der, flaw, .. }) => {
            let error = |problem| Code::RequestNotPem.error(FIELD, problem, Help::remedy(Remedy::ToManifest, CONVERT));
            let finding = match flaw.unwrap_or(Flaw::Framing) {
                Flaw::Der => {
                    error("spec.request decodes to binary DER, not PEM: the BEGIN and END lines must be encoded too")
                        .naming_field()
                }
                flaw => error(flaw.problem()),
            };
            (der.ok(), finding)
        }
        Err(cause) => return field::not_pem(bytes, &cause),
    };
    (der, [finding].into_iter().chain(contains_private_key(bytes).then(|| private_key("beside"))).collect())
}

fn read_undecodable(text: &str) -> Decoded {
    // Judge what is inside too, so that one round of fixes is enough.
    let (der, mut findings) = match armor::decode_base64(text, false) {
        Some(bytes) if first_request(&bytes).is_ok() => field::decode(&bytes, diagnose),
        _ => (first_request(text.as_bytes()).ok().and_then(|bare| bare.der.ok()), Vec::new()),
    };
    if findings.is_empty() && contains_private_key(text.as_bytes()) {
        if der.is_none() {
            return (None, vec![private_key("instead of")]);
        }
        findings.push(private_key("beside"));
    }
    let finding = if armor::has_blocks(text) {
        encoding_error(Code::RequestNotBase64, "spec.request is plain PEM, but must be that PEM encoded as base64", "")
    } else if pem::decode_base64(text.as_bytes(), b" \t").is_some() {
        let message =
            "the base64 in spec.request has spaces in it, as happens when it is wrapped over several lines of YAML";
        encoding_error(Code::Base64Wrapped, message, "keep it on one line: ")
    } else if text.contains(['$', '`', '{', '<']) {
        let message = "spec.request holds a shell substitution or a placeholder that was never expanded";
        let lead = "only a shell expands it, as in cat <<EOF | kubectl apply -f -; in a file, ";
        encoding_error(Code::RequestPlaceholder, message, lead)
    } else {
        let message =
            "spec.request is not valid base64: it is cut short, lacks its = padding or has other characters in it";
        encoding_error(Code::RequestNotBase64, message, "")
    };
    findings.insert(0, finding);
    (der, findings)
}

fn first_request(bytes: &[u8]) -> Result<Bare, String> {
    let found = bare::read(bytes).map_err(|error| format!("{error}"))?;
    found.into_iter().next().ok_or_else(String::new)
}
