//! Reads the Pods and Services that are given beside a pod's request.

use alloc::format;
use alloc::vec::Vec;

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::client_object::{Origin, parse_object};
use super::documents::{Document, Object, is_meant_as_request, walk};
use super::json::fields;
use crate::error::InputError;
use crate::request::{POD_REQUEST_KIND, Workloads};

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

/// serde's own message would repeat the value, which may be a key.
pub(super) fn decode<T: DeserializeOwned>(json: &str, origin: Origin, kind: &str) -> Result<T, InputError> {
    T::deserialize(&Value::Object(parse_object(json, origin)?)).map_err(|_| {
        InputError::damaged(format!("a field of the {kind} has the wrong type, such as a label that is not in quotes"))
    })
}

/// Returns the Pods and Services of the documents, and how many objects those are.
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
