//! The manifest that carries a request to the API server, and its status back.

use alloc::format;
use alloc::string::String;

use serde_json::{Map, Value, json};

use crate::error::InputError;
use crate::objects::{RequestKind, StatusChange};
use crate::report::{Manifest, State};
use crate::request::{API_V1, KIND, POD_REQUEST_KIND, Request, contains_private_key};
use crate::rules::{CsrFacts, KindFacts, Report};
use crate::x509::pem;

const NAME_DIGITS: usize = 12;

pub(super) fn judged(request: &Request, report: &Report) -> Result<Manifest, InputError> {
    let mut manifest = cleaned(request, request.object()?.map_or_else(|| new_object(report), Ok)?)?;
    if let KindFacts::Csr(CsrFacts { as_v1: Some((signer, usages)), .. }) = &report.facts.kind {
        manifest.0.insert("apiVersion".into(), API_V1.into());
        let spec = manifest.section("spec");
        (spec["signerName"], spec["usages"]) = (json!(signer), json!(usages));
        manifest.0.retain(|_, value| remove_private_keys(value));
    }
    Ok(manifest)
}

pub(super) fn pending(request: &Request) -> Result<Manifest, InputError> {
    match (request.open()?.manifest.map(|manifest| manifest.state), request.object()?) {
        (Some(State::Pending), Some(object)) => cleaned(request, object),
        (Some(state), _) => {
            Err(InputError::call(format!("the request is {state}, and only a pending one is approved")))
        }
        (None, _) => Err(InputError::call("a bare request has no status, so it cannot be approved")),
    }
}

pub(super) fn with_status(
    mut manifest: Manifest,
    kind: RequestKind,
    change: &StatusChange,
) -> Result<Manifest, InputError> {
    let status = manifest.section("status");
    *status = change.apply(kind, status.take())?;
    Ok(manifest)
}

fn cleaned(request: &Request, object: Map<String, Value>) -> Result<Manifest, InputError> {
    let mut manifest = Manifest(object);
    manifest
        .0
        .retain(|key, value| !(matches!(key.as_str(), "apiVersion" | "kind") && (value.is_null() || value == "")));
    match request.kind() {
        RequestKind::Csr => {
            // Every supported release serves v1, and a request that states no version was judged as v1.
            manifest.0.entry("apiVersion").or_insert(API_V1.into());
            manifest.0.entry("kind").or_insert(KIND.into());
            let submission = request.open()?;
            if submission.manifest.is_none() || !submission.findings.is_empty() {
                let request = pem::encode(pem::REQUEST, &submission.into_der()?);
                manifest.section("spec")["request"] = pem::encode_base64(request.as_bytes()).into();
            }
        }
        // Clusters serve different versions of these, so none is guessed. The API server then takes that of the URL.
        RequestKind::Pod => _ = manifest.0.entry("kind").or_insert(POD_REQUEST_KIND.into()),
    }
    manifest.0.retain(|_, value| remove_private_keys(value));
    Ok(manifest)
}

/// A key may also stand in a field of its own, or in the annotation that repeats the whole spec.
/// Returns false if the value itself is a key.
fn remove_private_keys(value: &mut Value) -> bool {
    match value {
        Value::Object(object) => object.retain(|_, inner| remove_private_keys(inner)),
        Value::Array(items) => items.retain_mut(remove_private_keys),
        Value::String(text) => return !contains_private_key(text.as_bytes()),
        _ => {}
    }
    true
}

fn new_object(report: &Report) -> Result<Map<String, Value>, InputError> {
    // Such bytes may be anything, a damaged key included.
    let Some(request) = &report.request else {
        return Err(InputError::damaged("the request cannot be parsed, so it gets no manifest"));
    };
    if report.usages.is_empty() {
        return Err(InputError::missing(
            "usages",
            "a manifest needs usages, and only its own signer knows the usual ones: give them",
        ));
    }
    let fingerprint = request.key.sha256.as_ref().and_then(|hash| hash.get(..NAME_DIGITS));
    let mut spec = json!({ "signerName": report.signer_name, "usages": report.usages });
    if let Some(seconds) = report.expiration_seconds {
        spec["expirationSeconds"] = seconds.into();
    }
    let metadata = json!({ "name": format!("csr-{}", fingerprint.unwrap_or("request")) });
    Ok(Map::from_iter([("metadata".into(), metadata), ("spec".into(), spec)]))
}
