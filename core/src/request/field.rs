//! `spec.request` without its base64, read as the API server reads it.

use alloc::format;
use alloc::vec;
use alloc::vec::Vec;

use super::secrets::contains_private_key;
use crate::limits;
use crate::report::{Code, Finding, Help};
use crate::x509::pem;

pub(crate) const FIELD: &str = "spec.request";

/// The request's DER if it can be recovered, and what Kubernetes would object to.
pub(crate) type Decoded = (Option<Vec<u8>>, Vec<Finding>);

/// Explains why the bytes are not a request in exact PEM.
pub(crate) type Diagnose = fn(&[u8]) -> Decoded;

pub(crate) fn decode(bytes: &[u8], diagnose: Diagnose) -> Decoded {
    if bytes.len() > limits::REQUEST_BYTES {
        let message = format!("{}", limits::request_too_large());
        return (None, vec![Code::RequestTooLarge.error(FIELD, message, "ask for fewer names in one certificate")]);
    }
    if bytes.trim_ascii().is_empty() {
        let lead = "check that the command meant to fill it in found its file, and ";
        return (None, vec![encoding_error(Code::RequestMissing, "spec.request is missing or empty", lead)]);
    }
    let Some(der) = pem::decode_request(bytes) else { return diagnose(bytes) };
    let is_alone = pem::encode(pem::REQUEST, &der).as_bytes() == bytes;
    let has_key = !is_alone && contains_private_key(bytes);
    (Some(der), Vec::from_iter(has_key.then(|| private_key("beside").into_warning())))
}

/// The diagnosis when no request can be recovered from the bytes.
pub(crate) fn not_pem(bytes: &[u8], cause: &str) -> Decoded {
    let finding = if contains_private_key(bytes) {
        private_key("instead of")
    } else {
        encoding_error(Code::RequestNotPem, &format!("spec.request does not decode to a PEM request: {cause}"), "")
    };
    (None, vec![finding])
}

/// The message must name the field. `lead` comes before the advice to encode the request.
pub(crate) fn encoding_error(code: Code, message: &str, lead: &str) -> Finding {
    let advice = format!("{lead}set spec.request to what this prints");
    code.error(FIELD, message, Help::command(advice, "base64 < REQUEST_FILE | tr -d '\\n'")).naming_field()
}

pub(crate) fn private_key(place: &str) -> Finding {
    let help = Help::command(
        "treat the key as exposed if this manifest was shared or applied, and encode only a request made from a new one",
        "openssl req -new -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout new.key -subj \"/CN=${COMMON_NAME:?}\" -out request.csr",
    );
    Code::PrivateKey.error(FIELD, format!("spec.request holds a private key {place} the request"), help).naming_field()
}
