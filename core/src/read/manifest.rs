//! A CertificateSigningRequest object, decoded as the API server decodes it.

use alloc::borrow::Cow;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use serde_json::{Map, Value};

use super::fields::{self, Fields};
use super::request_field;
use crate::objects::{Condition, CsrStatus};
use crate::report::{Code, Finding, Help};
use crate::request::{API_V1, API_V1BETA1, Api, KIND, Metadata, ParsedManifest, Submission};
use crate::text::quoted;

/// `needs_type` says whether a missing `apiVersion` or `kind` is a finding.
pub(super) fn parse(object: Map<String, Value>, needs_type: bool) -> Submission<'static> {
    let mut findings = Vec::new();
    let mut top = Fields::new("", object);
    let api = read_type(&mut top, needs_type, &mut findings);
    let mut metadata = Fields::new("metadata.", top.object("metadata"));
    let has_uid = metadata.string("uid").is_some_and(|uid| !uid.is_empty());
    let metadata = read_metadata(metadata, &mut findings);
    let status = top.any("status").unwrap_or_default();

    let mut spec = Fields::new("spec.", top.object("spec"));
    let request = spec.any("request");
    let signer_name = spec.string("signerName");
    let usages = spec.strings("usages");
    let username = spec.string("username").filter(|name| !name.is_empty());
    // The field came with v1.22, when v1beta1 was gone.
    let expiration_seconds = if api == Api::V1 {
        let help = "write it without quotes or a unit: one day is 86400";
        spec.typed("expirationSeconds", "a whole number of seconds", help, whole_number)
    } else {
        None
    };
    spec.string("uid");
    let groups = spec.strings("groups").unwrap_or_default();
    spec.typed("extra", "a mapping of lists of strings", "remove it: the API server fills it in", |extra| {
        fields::object(extra)?.into_values().try_for_each(|values| fields::strings(values).map(drop))
    });
    findings.extend(top.finish().into_iter().chain(spec.finish()));

    let is_from_cluster = has_uid
        || is_set(&status["conditions"])
        || is_set(&status["certificate"])
        || is_set(&status) && !status.is_object();
    let status = read_status(&status);
    let manifest = ParsedManifest {
        api,
        metadata,
        signer_name,
        usages,
        expiration_seconds,
        username,
        groups,
        state: status.state(),
        conditions: status.conditions,
        is_from_cluster,
        findings,
    };
    let (der, findings) = request_field::read(request);
    Submission { der: der.map(Cow::Owned), findings, manifest: Some(manifest) }
}

fn read_metadata(mut fields: Fields, findings: &mut Vec<Finding>) -> Metadata {
    let mut text = |key| fields.string(key).filter(|text| !text.is_empty());
    let name = text("name");
    let generate_name = text("generateName");
    for key in ["namespace", "resourceVersion", "selfLink"] {
        text(key);
    }
    let metadata = Metadata {
        name,
        generate_name,
        labels: fields.string_map("labels"),
        annotations: fields.string_map("annotations"),
        finalizers: fields.strings("finalizers").unwrap_or_default(),
    };
    fields.skip(&[
        "creationTimestamp",
        "deletionGracePeriodSeconds",
        "deletionTimestamp",
        "generation",
        "managedFields",
        "ownerReferences",
    ]);
    findings.extend(fields.finish());
    metadata
}

fn read_type(top: &mut Fields, needs_type: bool, findings: &mut Vec<Finding>) -> Api {
    let mut api = Api::V1;
    for (key, right) in [("apiVersion", API_V1), ("kind", KIND)] {
        let help = || Help::command("set it", format!("{key}: {right}"));
        match top.string(key).as_deref().unwrap_or_default() {
            given if given == right => {}
            API_V1BETA1 if right == API_V1 => api = Api::V1beta1,
            "" if !needs_type => {}
            "" => {
                let message = format!("the manifest has no {key}, without which kubectl refuses it");
                findings.push(Code::ApiVersion.warning(key, message, help()));
            }
            given => {
                let message = format!("no cluster has a request with {key} {}", quoted(given));
                findings.push(Code::ApiVersion.error(key, message, help()).naming_field());
            }
        }
    }
    api
}

/// kubectl passes numbers through a float, so 3600.0 is as good as 3600.
fn whole_number(value: Value) -> Option<i64> {
    let number = value.as_f64()?;
    Some(number as i64).filter(|whole| *whole as f64 == number)
}

fn is_set(value: &Value) -> bool {
    match value {
        Value::Null => false,
        Value::String(text) => !text.is_empty(),
        Value::Array(values) => !values.is_empty(),
        _ => true,
    }
}

fn read_status(status: &Value) -> CsrStatus {
    let text = |value: &Value| match value {
        Value::String(text) => text.clone(),
        // YAML reads an unquoted True as a boolean.
        Value::Bool(true) => "True".into(),
        other if is_set(other) => format!("{other}"),
        _ => String::new(),
    };
    let condition = |found: &Value| Condition {
        r#type: text(&found["type"]),
        status: text(&found["status"]),
        reason: text(&found["reason"]),
        message: text(&found["message"]),
        last_update_time: ["lastUpdateTime", "lastTransitionTime"]
            .iter()
            .find_map(|key| text(&found[key]).parse().ok()),
    };
    CsrStatus {
        conditions: status["conditions"].as_array().into_iter().flatten().map(condition).collect(),
        certificate: text(&status["certificate"]).into(),
    }
}
