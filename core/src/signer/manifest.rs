//! The manifest that carries a request to the API server, and its status back.

use alloc::format;
use alloc::string::String;

use serde_json::{Map, Value, json};

use super::checked::{Checked, Refused};
use crate::error::InputError;
use crate::objects::{Condition, RequestKind, StatusChange};
use crate::report::{Manifest, State};
use crate::request::{API_V1, KIND, POD_REQUEST_KIND, Request, contains_private_key};
use crate::rules::{CsrFacts, KindFacts, Report};
use crate::time::Timestamp;
use crate::x509::pem;

const NAME_DIGITS: usize = 12;

impl Request {
    /// The manifest that `report` judged: the request's own, or a new one for a bare request, named
    /// after its key. Either has `spec.request` in its proper form, and no private key. A v1beta1 manifest becomes
    /// v1, unless the release takes it.
    pub fn to_manifest(&self, report: &Report) -> Result<Manifest, InputError> {
        let mut manifest = cleaned(self, self.object()?.map_or_else(|| new_object(report), Ok)?)?;
        if let KindFacts::Csr(CsrFacts { as_v1: Some((signer, usages)), .. }) = &report.facts.kind {
            manifest.0.insert("apiVersion".into(), API_V1.into());
            let spec = manifest.section("spec");
            (spec["signerName"], spec["usages"]) = (json!(signer), json!(usages));
            manifest.0.retain(|_, value| remove_private_keys(value));
        }
        Ok(manifest)
    }

    /// That manifest with its new status, ready for the `status` subresource.
    pub fn with_status(&self, report: &Report, change: &StatusChange) -> Result<Manifest, InputError> {
        self.change_status(self.to_manifest(report)?, change)
    }

    /// The manifest with this PEM as its certificate, ready for the `status` subresource.
    pub fn with_certificate(&self, checked: &Checked, certificate_pem: &str) -> Result<Manifest, InputError> {
        self.with_status(checked.report(), &StatusChange::Certificate(certificate_pem.into()))
    }

    /// The manifest with the Failed condition that Kubernetes would add, ready for the `status`
    /// subresource. None unless the verdict is `failed`: no signer writes anything otherwise.
    pub fn with_failure(&self, refused: &Refused, now: Timestamp) -> Result<Option<Manifest>, InputError> {
        let change = refused.condition(now).map(StatusChange::Condition);
        change.map(|change| self.with_status(refused.report(), &change)).transpose()
    }

    /// A pending manifest with the Approved condition, ready for the `approval` subresource.
    pub fn with_approval(&self, message: &str) -> Result<Manifest, InputError> {
        let object = match (self.open()?.manifest.map(|manifest| manifest.state), self.object()?) {
            (Some(State::Pending), Some(object)) => object,
            (Some(state), _) => {
                return Err(InputError::call(format!("the request is {state}, and only a pending one is approved")));
            }
            (None, _) => return Err(InputError::call("a bare request has no status, so it cannot be approved")),
        };
        self.change_status(cleaned(self, object)?, &StatusChange::Condition(Condition::approved(message)))
    }

    fn change_status(&self, mut manifest: Manifest, change: &StatusChange) -> Result<Manifest, InputError> {
        let status = manifest.section("status");
        *status = change.apply(self.kind(), status.take())?;
        Ok(manifest)
    }
}

/// Adds the type if it is missing, puts `spec.request` into its proper form, and removes any private key.
fn cleaned(request: &Request, mut object: Map<String, Value>) -> Result<Manifest, InputError> {
    object.retain(|key, value| !(matches!(key.as_str(), "apiVersion" | "kind") && (value.is_null() || value == "")));
    object.retain(|_, value| remove_private_keys(value));
    let mut manifest = Manifest(object);
    match request.kind() {
        RequestKind::Csr => {
            // Every supported release serves v1, and a request that states no version was judged as v1.
            manifest.0.entry("apiVersion").or_insert(API_V1.into());
            manifest.0.entry("kind").or_insert(KIND.into());
            let submission = request.open()?;
            if submission.manifest.is_none() || !submission.findings.is_empty() {
                let der = submission.into_der()?;
                let spec = manifest.section("spec");
                // Searching the DER is much faster than searching its two layers of base64.
                if !contains_private_key(&der) {
                    spec["request"] = pem::encode_base64(pem::encode(pem::REQUEST, &der).as_bytes()).into();
                } else if let Value::Object(fields) = spec {
                    fields.remove("request");
                }
            }
        }
        // Clusters serve different versions of these, so none is guessed. The API server then takes that of the URL.
        RequestKind::Pod => _ = manifest.0.entry("kind").or_insert(POD_REQUEST_KIND.into()),
    }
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
        let message = "a manifest needs usages, and only its own signer knows the usual ones: give them";
        return Err(InputError::missing("usages", message));
    }
    let fingerprint = request.key.sha256.as_ref().and_then(|hash| hash.get(..NAME_DIGITS));
    let mut spec = json!({ "signerName": report.signer_name, "usages": report.usages });
    if let Some(seconds) = report.expiration_seconds {
        spec["expirationSeconds"] = seconds.into();
    }
    let metadata = json!({ "name": format!("csr-{}", fingerprint.unwrap_or("request")) });
    Ok(Map::from_iter([("metadata".into(), metadata), ("spec".into(), spec)]))
}
