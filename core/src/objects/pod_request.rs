//! A PodCertificateRequest, in any of its three versions: `k8s.io/api/certificates/v1/types.go`.

use alloc::collections::BTreeMap;
use alloc::string::String;
use alloc::vec::Vec;

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use super::Condition;
use super::fields::or_default;
use super::workload::{Meta, Pod};
use crate::report::State;
use crate::time::Timestamp;

/// What a kubelet asks of a signer, for one volume of one pod.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PodCertificateRequest {
    pub(crate) api_version: String,
    pub(crate) metadata: Meta,
    pub(crate) spec: PodRequestSpec,
    #[serde(deserialize_with = "or_default")]
    status: StoredStatus,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct PodRequestSpec {
    pub(crate) signer_name: String,
    pub(crate) pod_name: String,
    #[serde(rename = "podUID")]
    pub(crate) pod_uid: String,
    pub(crate) service_account_name: String,
    pub(crate) node_name: String,
    pub(crate) max_expiration_seconds: Option<i64>,
    /// This field and the next two are still in base64.
    #[serde(deserialize_with = "or_default")]
    pub(crate) pkix_public_key: String,
    #[serde(deserialize_with = "or_default")]
    pub(crate) proof_of_possession: String,
    #[serde(rename = "stubPKCS10Request", deserialize_with = "or_default")]
    pub(crate) stub: String,
    #[serde(deserialize_with = "or_default")]
    pub(crate) unverified_user_annotations: BTreeMap<String, IgnoredAny>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
struct StoredStatus {
    #[serde(deserialize_with = "or_default")]
    conditions: Vec<Condition>,
}

/// A signer's whole answer to a pod's request. It serialises as the `status`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PodRequestStatus {
    conditions: [NewCondition; 1],
    #[serde(flatten)]
    issued: Option<Issuance>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
struct NewCondition {
    r#type: String,
    status: &'static str,
    reason: String,
    message: String,
    last_transition_time: Option<Timestamp>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
struct Issuance {
    certificate_chain: String,
    not_before: Timestamp,
    not_after: Timestamp,
    begin_refresh_at: Timestamp,
}

impl PodCertificateRequest {
    /// The signer that it is for.
    pub fn signer_name(&self) -> &str {
        &self.spec.signer_name
    }

    /// The name of the Pod that it claims to be for, in its own namespace.
    pub fn pod_name(&self) -> &str {
        &self.spec.pod_name
    }

    /// That Pod's UID.
    pub fn pod_uid(&self) -> &str {
        &self.spec.pod_uid
    }

    /// The node that it claims to come from.
    pub fn node_name(&self) -> &str {
        &self.spec.node_name
    }

    /// When the API server stored it.
    pub fn created(&self) -> Option<Timestamp> {
        self.metadata.created
    }

    /// Whether it shows a key. `v1` of the API hides the key of a request from a kubelet before 1.36.
    #[doc(hidden)]
    pub fn has_key(&self) -> bool {
        !self.spec.stub.is_empty() || !self.spec.pkix_public_key.is_empty()
    }

    /// The Pod as the request describes it. That is enough to explain a refusal, but never sign for such a Pod.
    #[doc(hidden)]
    pub fn claimed_pod(&self) -> Pod {
        let PodRequestSpec { pod_name, pod_uid, service_account_name, node_name, signer_name, .. } = &self.spec;
        Pod::without_labels([&self.metadata.namespace, pod_name, pod_uid, service_account_name, node_name], signer_name)
    }

    /// Whether nothing needs its certificate any more. `pod` is what the API server now has under the Pod's name.
    #[doc(hidden)]
    pub fn is_obsolete(&self, pod: Option<&Pod>) -> bool {
        pod.is_none_or(|pod| pod.uid() != self.pod_uid() || pod.has_ended())
    }

    /// Its state. A request gets only one condition, which never changes.
    pub fn state(&self) -> State {
        match self.status.conditions.first().map(|condition| condition.r#type.as_str()) {
            None => State::Pending,
            Some("Issued") => State::Issued,
            Some("Denied") => State::Denied,
            Some(_) => State::Failed,
        }
    }

    pub(crate) fn conditions(&self) -> &[Condition] {
        &self.status.conditions
    }
}

impl PodRequestStatus {
    pub(crate) fn issued(
        chain: &str,
        [not_before, begin_refresh_at, not_after]: [Timestamp; 3],
        now: Timestamp,
    ) -> Self {
        let condition = Condition { last_update_time: Some(now), ..Condition::new("Issued", "Issued", "") };
        let issued = Issuance { certificate_chain: chain.into(), not_before, not_after, begin_refresh_at };
        Self { issued: Some(issued), ..condition.into() }
    }
}

/// A refusal's status has only its condition.
impl From<Condition> for PodRequestStatus {
    fn from(Condition { r#type, reason, message, last_update_time, .. }: Condition) -> Self {
        let condition =
            NewCondition { r#type, status: "True", reason, message, last_transition_time: last_update_time };
        Self { conditions: [condition], issued: None }
    }
}
