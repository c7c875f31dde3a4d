//! What the API server asks of a pod's request: `pkg/apis/certificates/validation/validation.go`.

use alloc::format;
use alloc::vec::Vec;
use core::ops::RangeInclusive;

use crate::crypto::{Curve, PublicKey};
use crate::objects::PodCertificateRequest;
use crate::release::{Change, KubernetesVersion};
use crate::report::{Code, Finding, Help};
use crate::request::{KeyFault, PodKey};
use crate::rules::names::{MAX_LABEL_LEN, is_lower_word, is_object_name, signer_name_fault};
use crate::text::quoted;

const VERSIONS: [(&str, Change); 3] = [
    ("certificates.k8s.io/v1", Change::PodRequestStable),
    ("certificates.k8s.io/v1beta1", Change::PodRequestBeta),
    ("certificates.k8s.io/v1alpha1", Change::PodRequestAlpha),
];
const LIFETIMES: RangeInclusive<i64> = 3600..=7_862_400;
const MAX_UID_LEN: usize = 128;

fn fetch() -> Help {
    Help::command("give the request as the kubelet made it", "kubectl get podcertificaterequests -n NAMESPACE -o yaml")
}

/// Validates the key and the proof of possession.
pub(super) fn of_key(key: Result<&PodKey, &KeyFault>) -> Option<Finding> {
    let PodKey { key, info, field, .. } = match key {
        Ok(key) => key,
        Err(KeyFault::Malformed(problem)) => return Some(Code::RequestMalformed.error("spec", problem, fetch())),
        // Only the API server can verify this proof. The signer denies the request.
        Err(KeyFault::Unsupported(_)) => return None,
    };
    let unsupported = |message| Some(Code::KeyUnsupported.error("key", message, fetch()));
    match key {
        PublicKey::Rsa { .. } if ![3072, 4096].contains(&key.bits()) => {
            unsupported("RSA keys must have modulus size 3072 or 4096")
        }
        PublicKey::Ecdsa { curve: Curve::P224, .. } => {
            unsupported("elliptic public keys must use curve P256, P384, or P521")
        }
        _ if info.signature_valid => None,
        _ => {
            let message = format!("the signature in {field} does not verify");
            Some(Code::SignatureInvalid.error("signature", message, fetch()))
        }
    }
}

pub(super) fn of_fields(
    PodCertificateRequest { api_version, metadata, spec, .. }: &PodCertificateRequest,
    release: KubernetesVersion,
) -> Vec<Finding> {
    let is_namespace = is_lower_word(&metadata.namespace) && metadata.namespace.len() <= MAX_LABEL_LEN;
    let has_lifetime = spec.max_expiration_seconds.is_none_or(|seconds| LIFETIMES.contains(&seconds));
    let name = "must be a valid name";
    let rules = [
        ("metadata.namespace", is_namespace, name),
        ("spec.signerName", signer_name_fault(&spec.signer_name).is_none(), "must be of the form example.com/name"),
        ("spec.podName", is_object_name(&spec.pod_name), name),
        ("spec.podUID", (1..=MAX_UID_LEN).contains(&spec.pod_uid.len()), "must have 1 to 128 bytes"),
        ("spec.serviceAccountName", is_object_name(&spec.service_account_name), name),
        ("spec.nodeName", is_object_name(&spec.node_name), name),
        ("spec.maxExpirationSeconds", has_lifetime, "must be in the range [3600, 7862400]"),
    ];
    let broken = rules.into_iter().filter(|(_, holds, _)| !holds);
    let mut findings: Vec<Finding> = broken
        .map(|(field, _, rule)| Code::PodRequestInvalid.error(field, format!("{field} {rule}"), fetch()))
        .collect();
    let fits = |(name, since): &(&str, Change)| (name == api_version || api_version.is_empty()) && release.has(*since);
    if !VERSIONS.iter().any(fits) {
        let message = format!("Kubernetes {release} has no pod's request with apiVersion {}", quoted(api_version));
        findings.push(Code::ApiVersion.error("apiVersion", message, fetch()));
    }
    findings
}
