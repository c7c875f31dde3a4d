//! The manifest that carries a request to the API server, and its status back.

use alloc::format;
use alloc::string::String;

use serde_json::{Map, Value, json};

use crate::error::InputError;
use crate::objects::{PodRequestStatus, StatusChange};
use crate::read::{API_V1, KIND, POD_REQUEST_KIND, Request, contains_private_key};
use crate::report::{Manifest, State};
use crate::rules::Report;
use crate::x509::pem;

const NAME_DIGITS: usize = 12;

pub(super) fn judged(request: &Request, report: &Report) -> Result<Manifest, InputError> {
    let mut manifest = cleaned(request, request.object()?.map_or_else(|| new_object(report), Ok)?)?;
    if let Some((signer, usages)) = &report.facts.as_v1 {
        manifest.0.insert("apiVersion".into(), API_V1.into());
        let spec = manifest.section("spec");
        (spec["signerName"], spec["usages"]) = (json!(signer), json!(usages));
        manifest.0.retain(|_, value| without_private_keys(value));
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

pub(super) fn changed(mut manifest: Manifest, change: &StatusChange) -> Manifest {
    let is_for_pod = manifest.0.get("kind").is_some_and(|kind| kind == POD_REQUEST_KIND);
    let status = manifest.section("status");
    match change {
        StatusChange::Pod(whole) => *status = json!(whole),
        StatusChange::Condition(only) if is_for_pod => *status = json!(PodRequestStatus::from(only.clone())),
        StatusChange::Certificate(pem) => status["certificate"] = pem::encode_base64(pem.as_bytes()).into(),
        StatusChange::Condition(new) => {
            let mut conditions = status["conditions"].as_array().cloned().unwrap_or_default();
            conditions.retain(|old| old["type"] != new.r#type);
            conditions.push(json!(new));
            status["conditions"] = conditions.into();
        }
    }
    manifest
}

fn cleaned(request: &Request, object: Map<String, Value>) -> Result<Manifest, InputError> {
    let mut manifest = Manifest(object);
    manifest
        .0
        .retain(|key, value| !(matches!(key.as_str(), "apiVersion" | "kind") && (value.is_null() || value == "")));
    if request.is_for_pod() {
        // Clusters serve different versions of these, so none is guessed. The API server then takes that of the URL.
        manifest.0.entry("kind").or_insert(POD_REQUEST_KIND.into());
    } else {
        // Every supported release serves v1, and a request that states no version was judged as v1.
        manifest.0.entry("apiVersion").or_insert(API_V1.into());
        manifest.0.entry("kind").or_insert(KIND.into());
    }
    if !request.is_for_pod()
        && let submission = request.open()?
        && (submission.manifest.is_none() || !submission.findings.is_empty())
    {
        let request = pem::encode(pem::REQUEST, &submission.into_der()?);
        manifest.section("spec")["request"] = pem::encode_base64(request.as_bytes()).into();
    }
    manifest.0.retain(|_, value| without_private_keys(value));
    Ok(manifest)
}

/// A key may also stand in a field of its own, or in the annotation that repeats the whole spec.
/// False if the value itself is one.
fn without_private_keys(value: &mut Value) -> bool {
    match value {
        Value::Object(object) => object.retain(|_, inner| without_private_keys(inner)),
        Value::Array(items) => items.retain_mut(without_private_keys),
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
