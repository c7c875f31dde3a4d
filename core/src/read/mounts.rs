//! The certificates that Pods mount. Kubernetes soon deletes a pod's request, so often only the Pod can be judged.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use serde_json::{Value, json};

use super::client_object::{Origin, parse_object};
use super::documents::{Document, Object, walk};
use super::json;
use super::request::Request;
use super::text::decode_text;
use super::workloads::PodKind;
use crate::error::InputError;
use crate::objects::{Pod, PodCertificateRequest};
use crate::report::Source;

/// Stands in for the name, the UID and the node of a Pod that has yet to get them.
const UNASSIGNED: &str = "unassigned";

/// A `podCertificate` source of a Pod that has not ended.
#[derive(Clone, Debug)]
pub struct Mount {
    pub(crate) pod: Pod,
    /// The request that its kubelet would make, without a key.
    pub(crate) request: PodCertificateRequest,
    /// As the API spells it, such as `ECDSAP256`.
    pub(crate) key_type: String,
    pub(crate) source: Source,
}

impl Mount {
    /// Finds those of a file of Kubernetes objects. `name` is the file's, for the reports.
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

    /// Leaves out each one that has a request among `requests`, which is judged in its place.
    ///
    /// A request does not name its volume, so a Pod that mounts different certificates of one signer keeps them all.
    pub fn without_requested<'a>(mut mounts: Vec<Self>, requests: impl Iterator<Item = &'a Request>) -> Vec<Self> {
        let key = |PodCertificateRequest { metadata, spec, .. }: &PodCertificateRequest| {
            [&metadata.namespace, &spec.pod_name, &spec.pod_uid, &spec.signer_name].map(String::clone)
        };
        let mut requested = BTreeSet::from_iter(requests.filter_map(|one| Some(key(&one.open_for_pod().ok()??.0))));
        let mut seen = BTreeMap::new();
        for mount in &mounts {
            let spec = &mount.request.spec;
            let wishes = (&mount.key_type, spec.max_expiration_seconds, &spec.unverified_user_annotations);
            if *seen.entry(key(&mount.request)).or_insert(wishes) != wishes {
                requested.remove(&key(&mount.request));
            }
        }
        mounts.retain(|mount| !requested.contains(&key(&mount.request)));
        mounts
    }

    /// Where its Pod was read.
    pub fn source(&self) -> &Source {
        &self.source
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
