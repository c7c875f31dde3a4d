//! The kind of an object that does not state it. The API and its clients leave it out of the items of a list.

use alloc::string::String;

use serde_json::value::RawValue;
use zeroize::Zeroizing;

use super::armor;
use super::json::{field, fields};

/// The kind of an object that has nothing but `data` in base64, which both kinds may have.
pub(super) const SECRET_OR_CONFIG_MAP: &str = "Secret or ConfigMap";

/// The kind that the object's fields show, if it is one that holds certificates. Requests and the objects beside a
/// pod's request are recognised where they are read.
pub(super) fn infer_kind(object: &str, spec: Option<&str>) -> Option<&'static str> {
    match spec.filter(|spec| spec.starts_with('{')) {
        Some(spec) => infer_from_spec(spec),
        None => infer_from_data(object),
    }
}

fn infer_from_spec(spec: &str) -> Option<&'static str> {
    // The search for the word spares every listed request one more parse.
    let has = |names: [&str; 2]| names.iter().any(|name| spec.contains(name) && fields(spec).contains_key(*name));
    if has(["trustBundle", "trust_bundle"]) {
        Some("ClusterTrustBundle")
    } else if has(["issuerRef", "issuer_ref"]) && fields(spec).contains_key("request") {
        Some("CertificateRequest")
    } else {
        None
    }
}

fn infer_from_data(object: &str) -> Option<&'static str> {
    let top = fields(object);
    let mapping = |name: &str| field(&top, name).map(RawValue::get).filter(|value| value.starts_with('{'));
    let is_base64 = |value: &RawValue| {
        let text = serde_json::from_str::<String>(value.get()).map(Zeroizing::new);
        text.is_ok_and(|text| armor::decode_base64(&text, false).is_some())
    };
    if mapping("stringData").is_some() || mapping("data").is_some() && field(&top, "type").is_some() {
        return Some("Secret");
    }
    // Other programs' answers, such as Vault's, have a `data` too.
    mapping("metadata")?;
    if mapping("binaryData").is_some() || !fields(mapping("data")?).into_values().all(is_base64) {
        Some("ConfigMap")
    } else {
        Some(SECRET_OR_CONFIG_MAP)
    }
}
