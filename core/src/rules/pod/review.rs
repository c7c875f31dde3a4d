//! The signer's rules for a pod's request.
//!
//! A denial is final for the pod, even on a renewal. So only what can never change is denied. Whatever
//! another policy could allow is left pending.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::names::{PodNames, composed_service_names};
use crate::objects::{Pod, PodCertificateRequest};
use crate::report::{Code, Finding, Help};
use crate::request::{KeyFault, PodKey, Workloads};
use crate::rules::policy::{CustomSigner, PodRules};
use crate::text::{quoted, quoted_list};

/// The reason of the denial for a Pod that has succeeded or failed.
pub(super) const POD_ENDED: &str = "PodEnded";

const FORGED_REQUEST_HELP: &str = "find out who made this request, since the Pod's kubelet did not";

#[derive(Default)]
pub(super) struct Review {
    /// The findings that deny the request, each with the reason for its Denied condition.
    pub(super) denials: Vec<(&'static str, Finding)>,
    /// The findings that leave the request pending.
    pub(super) obstacles: Vec<Finding>,
    /// This is set only if the Pod is the request's, the policy allows it, and its names fit into a certificate.
    pub(super) names: Option<PodNames>,
}

impl Review {
    pub(super) fn of(
        request: &PodCertificateRequest,
        key: Result<&PodKey, &KeyFault>,
        workloads: &Workloads,
        signer: &CustomSigner,
    ) -> Self {
        let mut review = Self::default();
        let Some(rules) = &signer.pods else {
            let message = format!("the policy has no pods rule for the signer {}, so it allows no Pod", signer.name);
            let help = "give this signer the key pods in the policy";
            review.obstacles.push(Code::PolicyServiceAccount.error("spec.signerName", message, help));
            return review;
        };
        review.check_key_type(key, signer);
        review.reject_requested_extras(request, key.ok());
        let pod = match find_pod(request, workloads) {
            Ok(pod) => pod,
            Err(missing) => {
                let advice = "give the Pod and its Services beside the request, as the cluster has them";
                let command = "kubectl get podcertificaterequests,pods,services -n NAMESPACE -o yaml";
                review.obstacles.push(Code::PodMissing.error("spec.podName", missing, Help::command(advice, command)));
                return review;
            }
        };
        if !review.check_claims(request, pod) {
            return review;
        }
        let advice = "add it to the policy's keys, or give the volume a keyType of";
        review.obstacles.extend(key.ok().and_then(|key| signer.check_key_type(&key.key.type_name(), advice)));
        if !rules.allows(pod.namespace(), pod.service_account()) {
            let account = quoted(&format!("{}:{}", pod.namespace(), pod.service_account()));
            let message = format!("the signer {} does not allow the service account {account}", signer.name);
            let help = format!("add it to the policy, which allows {}", quoted_list(rules.accounts()));
            review.obstacles.push(Code::PolicyServiceAccount.error("spec.serviceAccountName", message, help));
            return review;
        }
        review.derive_names(rules, pod, workloads);
        review
    }

    fn check_key_type(&mut self, key: Result<&PodKey, &KeyFault>, signer: &CustomSigner) {
        if let Err(KeyFault::Unsupported(type_name)) = key {
            let message = format!(
                "the signer {} cannot sign for a key of type {type_name}: use ECDSAP256, ECDSAP384, ECDSAP521, ED25519, RSA3072 or RSA4096",
                signer.name
            );
            let help = "change the keyType of the Pod's volume";
            self.denials.push(("UnsupportedKeyType", Code::KeyUnsupported.error("key", message, help)));
        }
    }

    fn reject_requested_extras(&mut self, request: &PodCertificateRequest, key: Option<&PodKey>) {
        if let Some(PodKey { requests_extras: true, field, .. }) = key {
            let message = "the stub asks for a subject or an extension, but only its key is taken";
            self.denials.push(("InvalidStubRequest", Code::StubNotEmpty.error(*field, message, FORGED_REQUEST_HELP)));
        }
        let annotations = &request.spec.unverified_user_annotations;
        if !annotations.is_empty() {
            let message = format!("the signer knows no annotation {}", quoted_list(annotations.keys()));
            let help = "remove userAnnotations from the Pod's volume: only the policy gives names";
            let finding = Code::AnnotationUnknown.error("spec.unverifiedUserAnnotations", message, help);
            self.denials.push(("InvalidUnverifiedUserAnnotations", finding));
        }
    }

    /// Whether the Pod is what the request says, and may still need a certificate.
    fn check_claims(&mut self, PodCertificateRequest { spec, .. }: &PodCertificateRequest, pod: &Pod) -> bool {
        let before = self.denials.len();
        let mut mismatch = |field: &'static str, message: String| {
            self.denials.push(("PodMismatch", Code::PodMismatch.error(field, message, FORGED_REQUEST_HELP)));
        };
        for (field, noun, claimed, real) in [
            ("spec.serviceAccountName", "service account", &spec.service_account_name, pod.service_account()),
            ("spec.nodeName", "node", &spec.node_name, pod.node()),
        ] {
            if claimed != real {
                mismatch(field, format!("the Pod's {noun} is {}, not {}", quoted(real), quoted(claimed)));
            }
        }
        if !pod.signer_names().any(|name| name == spec.signer_name) {
            mismatch("spec.signerName", format!("the Pod mounts no podCertificate of {}", spec.signer_name));
        }
        // Only a denial stops the kubelet from asking again for as long as the Pod object exists.
        if pod.has_ended() {
            let help = "nothing needs to change, since the Pod never runs again";
            self.denials.push((POD_ENDED, Code::PodEnded.error("spec.podName", "the Pod has ended", help)));
        }
        self.denials.len() == before
    }

    fn derive_names(&mut self, rules: &PodRules, pod: &Pod, workloads: &Workloads) {
        let services = workloads.related_services(pod, &|concerning| composed_service_names(rules, pod, concerning));
        let names = match PodNames::derive(rules, pod, &services) {
            Ok(names) => self.names.insert(names),
            Err(too_many) => return self.obstacles.push(*too_many),
        };
        if names.is_empty() {
            names.warnings.retain(|warning| warning.kind != Code::ServiceMissing);
            let (why, help) = if names.lacks_service {
                (", since no Service selects it yet", "create the Service, or give it beside the request")
            } else {
                ("", "give the policy a template that every Pod has values for")
            };
            let message = format!("the policy gives the Pod no name{why}");
            self.obstacles.push(Code::PodNameless.error("subjectAltName", message, help));
        }
    }
}

/// The workloads may be older than the request, so a missing Pod is no reason to deny it.
pub(super) fn find_pod<'a>(request: &'a PodCertificateRequest, workloads: &'a Workloads) -> Result<&'a Pod, String> {
    let PodCertificateRequest { metadata, spec, .. } = request;
    let named = Vec::from_iter(workloads.pods_named(&metadata.namespace, &spec.pod_name));
    let name = quoted(&format!("{}/{}", metadata.namespace, spec.pod_name));
    Err(match named.iter().rfind(|pod| pod.uid() == spec.pod_uid) {
        Some(pod) if !pod.node().is_empty() => return Ok(pod),
        Some(_) => format!("the Pod {name} is on no node yet"),
        None if named.is_empty() => format!("there is no Pod {name}"),
        None => {
            format!("the Pod {name} has another UID than {}, so it is not the one that asks", quoted(&spec.pod_uid))
        }
    })
}
