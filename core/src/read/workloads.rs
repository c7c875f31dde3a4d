//! Reads the Pods and Services that are given beside a pod's request, and the certificates that the Pods mount.

use alloc::format;
use alloc::vec::Vec;

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::client_object::{Origin, parse_object};
use super::documents::{Document, Object, is_meant_as_request, walk};
use super::json::{fields, from_text};
use super::text::decode_text;
use super::typed;
use crate::error::InputError;
use crate::objects::Pod;
use crate::report::Source;
use crate::request::{Mount, POD_REQUEST_KIND, Workloads};

/// Stands in for the name, the UID and the node of a Pod that has yet to get them.
const UNASSIGNED: &str = "unassigned";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum PodKind {
    Request,
    Pod,
    Service,
}

impl PodKind {
    /// A client library leaves the kind out of a list's items, so they are known by their fields.
    pub(super) fn of(object: &Object<'_>) -> Option<Self> {
        let is_core = ["", "v1"].contains(&object.api_version.as_str());
        match object.kind {
            Some(POD_REQUEST_KIND) => Some(Self::Request),
            Some("Pod") if is_core => Some(Self::Pod),
            Some("Service") if is_core => Some(Self::Service),
            Some(_) => None,
            None => fields(object.spec?).keys().find_map(|key| match key.as_str() {
                "podUID" | "pod_uid" => Some(Self::Request),
                "containers" => Some(Self::Pod),
                "clusterIP" | "cluster_ip" => Some(Self::Service),
                _ => None,
            }),
        }
    }
}

pub(super) fn decode<T: DeserializeOwned>(json: &str, origin: Origin, kind: &str) -> Result<T, InputError> {
    typed::from_value(&Value::Object(parse_object(json, origin)?)).ok_or_else(|| {
        InputError::damaged(format!("a field of the {kind} has the wrong type, such as a label that is not in quotes"))
    })
}

/// Returns the Pods and Services of the documents, and how many objects those are.
#[inline(never)]
pub(super) fn gather(json: &str, origin: Origin) -> Result<(Workloads, usize), InputError> {
    let (mut pods, mut services, mut count, mut first_fault) = (Vec::new(), Vec::new(), 0, None);
    walk(json, &mut |document| {
        let Document::Object(object) = document else { return };
        let added = match PodKind::of(&object) {
            Some(PodKind::Request) | None => return,
            Some(_) if is_meant_as_request(&object) => return,
            Some(PodKind::Pod) => decode(object.json, origin, "Pod").map(|pod| pods.push(pod)),
            Some(PodKind::Service) => decode(object.json, origin, "Service").map(|service| services.push(service)),
        };
        count += 1;
        if let Err(error) = added {
            first_fault.get_or_insert(error.at(format!("line {}", object.line)));
        }
    })?;
    Ok((Workloads::new(pods, services).with_fault(first_fault), count))
}

impl Mount {
    /// Finds the mounts in a file of Kubernetes objects. The reports show `name` as their file.
    pub fn read_all(input: &[u8], name: &str) -> Result<Vec<Self>, InputError> {
        let text = decode_text(input);
        if !text.contains("podCertificate") {
            return Ok(Vec::new());
        }
        let mut found = Vec::new();
        walk(&from_text(&text)?, &mut |document| {
            if let Document::Object(object) = document
                && PodKind::of(&object) == Some(PodKind::Pod)
            {
                found.push(Self::of_pod(&object, name).map_err(|error| error.at(format!("line {}", object.line))));
            }
        })?;
        Ok(found.into_iter().collect::<Result<Vec<_>, _>>()?.concat())
    }

    fn of_pod(object: &Object<'_>, file: &str) -> Result<Vec<Self>, InputError> {
        let wrong_type = || InputError::damaged("a field of the Pod has the wrong type");
        let whole = Value::Object(parse_object(object.json, Origin::File)?);
        let mut pod: Pod = typed::from_value(&whole).ok_or_else(wrong_type)?;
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
                request: typed::from_value(&request).ok_or_else(wrong_type)?,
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
