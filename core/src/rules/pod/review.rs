//! The signer's rules for a pod's request.
//!
//! A denial is final for the pod, even on a renewal. So only what can never change is denied, and the rest waits.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::names::Names;
use crate::input::{PodKey, Workloads};
use crate::objects::{Life, Pod, PodCertificateRequest};
use crate::report::{Code, Finding};
use crate::rules::policy::{OwnSigner, PodRules};
use crate::text::{quoted, quoted_list};

const NOT_THE_KUBELETS: &str = "find out who made this request, since the Pod's kubelet did not";

const GIVE_THE_POD: &str = "give the Pod and its Services beside the request, as the cluster has them:\nkubectl get podcertificaterequests,pods,services -n NAMESPACE -o yaml";

#[derive(Default)]
pub(super) struct Review {
    /// Each with the reason of its Denied condition.
    pub(super) denials: Vec<(&'static str, Finding)>,
    /// What leaves the request pending.
    pub(super) obstacles: Vec<Finding>,
    /// None unless the Pod is the request's, and the policy allows it.
    pub(super) names: Option<Names>,
}

impl Review {
    pub(super) fn of(
        request: &PodCertificateRequest,
        key: Option<&PodKey>,
        workloads: &Workloads,
        (signer, rules): (&OwnSigner, &PodRules),
    ) -> Self {
        let mut review = Self::default();
        review.check_wishes(request, key);
        let pod = match find_pod(request, workloads) {
            Ok(pod) => pod,
            Err(missing) => {
                review.obstacles.push(Code::PodMissing.error("spec.podName", missing, GIVE_THE_POD));
                return review;
            }
        };
        if !review.check_claims(request, pod) {
            return review;
        }
        if let Some(mut refusal) = key.and_then(|key| signer.check_key(&key.key)) {
            refusal.help = refusal.help.replace("make the request again with", "give the volume a keyType of");
            review.refuse_by_policy(pod, "UnsupportedKeyType", refusal);
        }
        if !rules.allows(&pod.meta.namespace, &pod.service_account) {
            let account = quoted(&format!("{}:{}", pod.meta.namespace, pod.service_account));
            let message = format!("the signer {} does not allow the service account {account}", signer.name);
            let help = format!("add it to the policy, which allows {}", quoted_list(rules.accounts()));
            let refusal = Code::PolicyServiceAccount.error("spec.serviceAccountName", message, help);
            review.refuse_by_policy(pod, "ServiceAccountNotAllowed", refusal);
            return review;
        }
        review.derive_names(rules, pod, workloads);
        review
    }

    fn check_wishes(&mut self, request: &PodCertificateRequest, key: Option<&PodKey>) {
        if let Some(PodKey { asks_for_more: true, field, .. }) = key {
            let message = "the stub asks for a subject or an extension, but only its key is taken";
            self.denials.push(("InvalidStubRequest", Code::StubNotEmpty.error(*field, message, NOT_THE_KUBELETS)));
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
            self.denials.push(("PodMismatch", Code::PodMismatch.error(field, message, NOT_THE_KUBELETS)));
        };
        for (field, noun, claimed, real) in [
            ("spec.serviceAccountName", "service account", &spec.service_account_name, &pod.service_account),
            ("spec.nodeName", "node", &spec.node_name, &pod.node),
        ] {
            if claimed != real {
                mismatch(field, format!("the Pod's {noun} is {}, not {}", quoted(real), quoted(claimed)));
            }
        }
        if !pod.signers.contains(&spec.signer_name) {
            mismatch("spec.signerName", format!("the Pod mounts no podCertificate of {}", spec.signer_name));
        }
        if pod.life == Life::Ended {
            self.denials
                .push(("PodEnded", Code::PodEnded.error("spec.podName", "the Pod has ended", "delete the request")));
        }
        self.denials.len() == before
    }

    /// A corrected policy must be able to heal a Pod that runs.
    fn refuse_by_policy(&mut self, pod: &Pod, reason: &'static str, finding: Finding) {
        match pod.life {
            Life::Running => self.obstacles.push(finding),
            Life::Starting | Life::Ended => self.denials.push((reason, finding)),
        }
    }

    fn derive_names(&mut self, rules: &PodRules, pod: &Pod, workloads: &Workloads) {
        let names = self.names.insert(Names::derive(rules, pod, &Vec::from_iter(workloads.around(pod))));
        if names.is_empty() {
            names.warnings.retain(|warning| warning.code != Code::ServiceMissing.as_str());
            let (why, help) = match names.lacks_service {
                true => (", since no Service selects it yet", "create the Service, or give it beside the request"),
                false => ("", "give the policy a template that every Pod has values for"),
            };
            let message = format!("the policy gives the Pod no name{why}");
            self.obstacles.push(Code::PodNameless.error("subjectAltName", message, help));
        }
    }
}

/// What is given may be older than the request, so a Pod that is not there is no reason to deny.
fn find_pod<'a>(request: &'a PodCertificateRequest, workloads: &'a Workloads) -> Result<&'a Pod, String> {
    let PodCertificateRequest { metadata, spec, .. } = request;
    let named = Vec::from_iter(workloads.pods_named(&metadata.namespace, &spec.pod_name));
    let name = quoted(&format!("{}/{}", metadata.namespace, spec.pod_name));
    Err(match named.iter().rfind(|pod| pod.meta.uid == spec.pod_uid) {
        Some(pod) if !pod.node.is_empty() => return Ok(pod),
        Some(_) => format!("the Pod {name} is on no node yet"),
        None if named.is_empty() => format!("there is no Pod {name}"),
        None => {
            format!("the Pod {name} has another UID than {}, so it is not the one that asks", quoted(&spec.pod_uid))
        }
    })
}
