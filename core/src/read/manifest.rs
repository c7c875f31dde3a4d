//! A CertificateSigningRequest object, decoded as the API server decodes it.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use serde_json::{Map, Value};

use super::fields::{self, Fields};
use crate::objects::{CertificateSigningRequest, Condition, CsrStatus};
use crate::report::{Code, Finding, Help, State};
use crate::text::quoted;

pub(crate) const KIND: &str = "CertificateSigningRequest";
pub(crate) const API_V1: &str = "certificates.k8s.io/v1";
pub(crate) const API_V1BETA1: &str = "certificates.k8s.io/v1beta1";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Api {
    V1,
    V1beta1,
    /// An API server has taken it, through either.
    Stored,
}

pub(crate) struct ParsedManifest {
    pub(crate) api: Api,
    pub(crate) metadata: Metadata,
    pub(crate) signer_name: Option<String>,
    pub(crate) usages: Option<Vec<String>>,
    pub(crate) expiration_seconds: Option<i64>,
    pub(crate) username: Option<String>,
    pub(crate) groups: Vec<String>,
    pub(crate) state: State,
    pub(crate) conditions: Vec<Condition>,
    pub(crate) is_from_cluster: bool,
    /// About the shape of the object, not its values.
    pub(crate) findings: Vec<Finding>,
}

#[derive(Default)]
pub(crate) struct Metadata {
    pub(crate) name: Option<String>,
    pub(crate) generate_name: Option<String>,
    pub(crate) labels: Vec<(String, String)>,
    pub(crate) annotations: Vec<(String, String)>,
    pub(crate) finalizers: Vec<String>,
    has_uid: bool,
}

impl ParsedManifest {
    /// The manifest, and its `spec.request`.
    pub(super) fn new(object: Map<String, Value>, needs_type: bool) -> (Self, Option<Value>) {
        let mut findings = Vec::new();
        let mut top = Fields::new("", object);
        let api = read_type(&mut top, needs_type, &mut findings);
        let metadata = Metadata::new(top.object("metadata"), &mut findings);
        let status = top.any("status").unwrap_or_default();

        let mut spec = Fields::new("spec.", top.object("spec"));
        let request = spec.any("request");
        let signer_name = spec.string("signerName");
        let usages = spec.strings("usages");
        let username = spec.string("username").filter(|name| !name.is_empty());
        // The field came with v1.22, when v1beta1 was gone.
        let expiration_seconds = (api == Api::V1).then(|| {
            spec.typed(
                "expirationSeconds",
                "a whole number of seconds",
                "write it without quotes or a unit: one day is 86400",
                whole_number,
            )
        });
        spec.string("uid");
        let groups = spec.strings("groups").unwrap_or_default();
        spec.typed("extra", "a mapping of lists of strings", "remove it: the API server fills it in", |extra| {
            fields::object(extra)?.into_values().try_for_each(|values| fields::strings(values).map(drop))
        });
        findings.extend(top.finish().into_iter().chain(spec.finish()));

        let is_from_cluster = metadata.has_uid
            || is_set(&status["conditions"])
            || is_set(&status["certificate"])
            || is_set(&status) && !status.is_object();
        let status = read_status(&status);
        let manifest = Self {
            api,
            metadata,
            signer_name,
            usages,
            expiration_seconds: expiration_seconds.flatten(),
            username,
            groups,
            state: status.state(),
            conditions: status.conditions,
            is_from_cluster,
            findings,
        };
        (manifest, request)
    }
}

impl From<&CertificateSigningRequest> for ParsedManifest {
    fn from(CertificateSigningRequest { metadata, spec, status }: &CertificateSigningRequest) -> Self {
        let unless_empty = |text: &String| Some(text.clone()).filter(|text| !text.is_empty());
        Self {
            api: Api::Stored,
            metadata: Metadata { name: unless_empty(&metadata.name), ..Metadata::default() },
            signer_name: Some(spec.signer_name.clone()),
            usages: Some(spec.usages.clone()),
            expiration_seconds: spec.expiration_seconds,
            username: unless_empty(&spec.username),
            groups: spec.groups.clone(),
            state: status.state(),
            conditions: status.conditions.clone(),
            is_from_cluster: true,
            findings: Vec::new(),
        }
    }
}

impl Metadata {
    fn new(object: Map<String, Value>, findings: &mut Vec<Finding>) -> Self {
        let mut fields = Fields::new("metadata.", object);
        let mut text = |key| fields.string(key).filter(|text| !text.is_empty());
        let name = text("name");
        let generate_name = text("generateName");
        let uid = text("uid");
        for key in ["namespace", "resourceVersion", "selfLink"] {
            text(key);
        }
        let metadata = Self {
            name,
            generate_name,
            labels: fields.string_map("labels"),
            annotations: fields.string_map("annotations"),
            finalizers: fields.strings("finalizers").unwrap_or_default(),
            has_uid: uid.is_some(),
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
}

fn read_type(top: &mut Fields, needs_type: bool, findings: &mut Vec<Finding>) -> Api {
    let mut api = Api::V1;
    for (key, right) in [("apiVersion", API_V1), ("kind", KIND)] {
        let help = || Help::command("set it", format!("{key}: {right}"));
        match top.string(key).as_deref().unwrap_or_default() {
            given if given == right => {}
            API_V1BETA1 if right == API_V1 => api = Api::V1beta1,
            "" if !needs_type => {}
            "" => findings.push(Code::ApiVersion.warning(
                key,
                format!("the manifest has no {key}, without which kubectl refuses it"),
                help(),
            )),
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
        // YAML reads a bare True so.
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
