//! Finds the certificates that the Pods of a file mount.

use alloc::format;
use alloc::vec::Vec;

use serde_json::{Value, json};

use super::client_object::{Origin, parse_object};
use super::documents::{Document, Object, walk};
use super::json;
use super::text::decode_text;
use super::workloads::PodKind;
use crate::error::InputError;
use crate::objects::Pod;
use crate::report::Source;
use crate::request::Mount;

/// Stands in for the name, the UID and the node of a Pod that has yet to get them.
const UNASSIGNED: &str = "unassigned";

impl Mount {
    /// Finds the mounts in a file of Kubernetes objects. The reports show `name` as their file.
    pub fn read_all(input: &[u8], name: &str) -> Result<Vec<Self>, InputError> {
        let text = decode_text(input);
        if !text.contains("podCertificate") {
            return Ok(Vec::new());
        }
        let mut found = Vec::new();
        walk(&json::from_text(&text)?, &mut |document| {
            if let Document::Object(object) = document
                && PodKind::of(&object) == Some(PodKind::Pod)
            {
                found.push(Self::of_pod(&object, name).map_err(|error| error.at(format!("line {}", object.line))));
            }
        })?;
        Ok(found.into_iter().collect::<Result<Vec<_>, _>>()?.concat())
    }

    fn of_pod(object: &Object<'_>, file: &str) -> Result<Vec<Self>, InputError> {
        let wrong_type = |_| InputError::damaged("a field of the Pod has the wrong type");
        let whole = Value::Object(parse_object(object.json, Origin::File)?);
        let mut pod: Pod = serde_json::from_value(whole.clone()).map_err(wrong_type)?;
        if pod.has_ended() {
            return Ok(Vec::new());
        }
        pod.fill_in(["default", UNASSIGNED, UNASSIGNED, "default", UNASSIGNED]);

        let sources = items(&whole["spec"]["volumes"]).flat_map(|volume| items(&volume["projected"]["sources"]));
        let mount = |source: &Value| {
            let request = json!({
                "metadata": { "namespace": pod.namespace() },
                "spec": {
                    "signerName": source["signerName"],
                    "podName": pod.name(),
                    "podUID": pod.uid(),
                    "serviceAccountName": pod.service_account(),
                    "nodeName": pod.node(),
                    "maxExpirationSeconds": source["maxExpirationSeconds"],
                    "unverifiedUserAnnotations": source["userAnnotations"],
                },
            });
            Ok(Self {
                pod: pod.clone(),
                request: serde_json::from_value(request).map_err(wrong_type)?,
                key_type: source["keyType"].as_str().unwrap_or_default().into(),
                source: Source { file: Some(file.into()), line: object.line },
            })
        };
        sources.map(|source| &source["podCertificate"]).filter(|source| !source.is_null()).map(mount).collect()
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}
