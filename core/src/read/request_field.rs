//! `spec.request`: read as the API server reads it, and where that fails, what went wrong.

use alloc::format;
use alloc::string::String;
use alloc::vec;
use alloc::vec::Vec;

use serde_json::Value;

use super::armor;
use super::bare::{self, Bare, Flaw};
use super::secrets::contains_private_key;
use crate::limits;
use crate::report::{Code, Finding, Help, Remedy};
use crate::x509::pem;

const FIELD: &str = "spec.request";
const CONVERT: &str = "have csrkit make a manifest for the request, and take spec.request from there";

/// The request's DER if it can be made out at all, and what Kubernetes would object to.
pub(super) fn read(value: Option<Value>) -> (Option<Vec<u8>>, Vec<Finding>) {
    match value.unwrap_or_else(|| "".into()) {
        Value::String(text) => match pem::decode_base64(text.as_bytes(), b"") {
            Some(bytes) => read_decoded(&bytes),
            None => read_undecodable(&text),
        },
        // Go also takes bytes as a list of numbers.
        other => match serde_json::from_value::<Vec<u8>>(other) {
            Ok(bytes) => read_decoded(&bytes),
            Err(_) => (None, vec![encoding_error(Code::FieldType, "spec.request must be a string of base64", "")]),
        },
    }
}

pub(super) fn read_decoded(bytes: &[u8]) -> (Option<Vec<u8>>, Vec<Finding>) {
    if bytes.len() > limits::REQUEST_BYTES {
        let message = format!("{}", limits::request_too_large());
        return (None, vec![Code::RequestTooLarge.error(FIELD, message, "ask for fewer names in one certificate")]);
    }
    if bytes.trim_ascii().is_empty() {
        let lead = "check that the command meant to fill it in found its file, and ";
        return (None, vec![encoding_error(Code::RequestMissing, "spec.request is missing or empty", lead)]);
    }
    let exact = pem::decode_request(bytes);
    let is_alone = exact.as_ref().is_some_and(|der| pem::encode(pem::REQUEST, der).as_bytes() == bytes);
    let has_key = !is_alone && contains_private_key(bytes);
    if exact.is_some() {
        return (exact, Vec::from_iter(has_key.then(|| private_key("beside").into_warning())));
    }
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
        Err(_) if has_key => return (None, vec![private_key("instead of")]),
        Err(cause) => (
            None,
            encoding_error(Code::RequestNotPem, &format!("spec.request does not decode to a PEM request: {cause}"), ""),
        ),
    };
    (der, [finding].into_iter().chain(has_key.then(|| private_key("beside"))).collect())
}

fn read_undecodable(text: &str) -> (Option<Vec<u8>>, Vec<Finding>) {
    // Judge what is inside too, so that one round of fixes is enough.
    let (der, mut findings) = match armor::decode_base64(text, false) {
        Some(bytes) if first_request(&bytes).is_ok() => read_decoded(&bytes),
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

/// The message must name the field. `lead` comes before the advice to encode the request.
fn encoding_error(code: Code, message: &str, lead: &str) -> Finding {
    let advice = format!("{lead}set spec.request to what this prints");
    code.error(FIELD, message, Help::command(advice, "base64 < REQUEST_FILE | tr -d '\\n'")).naming_field()
}

fn private_key(place: &str) -> Finding {
    let help = Help::command(
        "treat the key as exposed if this manifest was shared or applied, and encode only a request made from a new one",
        "openssl req -new -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout new.key -subj \"/CN=${COMMON_NAME:?}\" -out request.csr",
    );
    Code::PrivateKey.error(FIELD, format!("spec.request holds a private key {place} the request"), help).naming_field()
}
