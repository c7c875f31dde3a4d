//! The built-in signers' rules, and the admission rule that guards one of them.

use alloc::collections::BTreeSet;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::advice::{self, ASK_FOR_DEFAULTS, Objection, SERVICE_ADVICE};
use super::builtin::{
    Builtin, CLIENT, CLIENT_AUTH, DIGITAL_SIGNATURE, KEY_ENCIPHERMENT, MASTERS, NODE_PREFIX, SERVER_AUTH,
};
use crate::release::{Change, KubernetesVersion};
use crate::report::{Code, Finding};
use crate::text::{quoted, quoted_list};
use crate::x509::{Csr, USAGE_NAMES};

impl Builtin {
    /// Follows `plugin/pkg/admission/certificates/subjectrestriction/admission.go`.
    pub(super) fn admission(self, csr: &Csr<'_>) -> Option<Objection> {
        if self != Self::Client || !csr.subject.organizations().any(|group| group == MASTERS) {
            return None;
        }
        let change = "bind a group of your own to cluster-admin instead, and make the request again without it";
        let finding = Code::SubjectMasters.error(
            "subject.organizations",
            "the group system:masters bypasses authorization and can never be revoked, so nobody may ask for it",
            advice::remake(change, csr, Some(self)),
        );
        Some(Objection { message: format!("use of {CLIENT} signer with {MASTERS} group is not allowed"), finding })
    }

    /// Follows `admitCSR` in `plugin/pkg/admission/noderestriction/admission.go`. `requester` is who would create it.
    pub(super) fn node_restriction(
        self,
        csr: &Csr<'_>,
        requester: &str,
        release: KubernetesVersion,
    ) -> Option<Objection> {
        let applies = matches!(self, Self::Kubelet(_)) && release.has(Change::NodeAsksForItself);
        let common_name = csr.subject.common_name();
        if !applies || !requester.starts_with(NODE_PREFIX) || requester == common_name {
            return None;
        }
        let (node, asked) = (quoted(requester), quoted(common_name));
        let message = format!("NodeRestriction lets {node} ask only for its own name, but the request is for {asked}");
        let help = "make the request again with the node's own name, or have the other node ask";
        let finding = Code::SubjectCommonName.error("subject.commonName", message, help);
        Some(Objection { message: format!("can only create a node CSR with CN={requester}"), finding })
    }

    /// Returns a finding if the platform never signs for this signer.
    pub(super) fn unavailable_on(self, release: KubernetesVersion) -> Option<Finding> {
        let is_for_clients = self.default_usages(release).contains(&CLIENT_AUTH);
        (is_for_clients && release.has(Change::EksSigners)).then(|| {
            Code::SignerUnknown.error(
                "spec.signerName",
                "EKS signs no client certificates, by its manual: once approved, the request waits for ever",
                "log in through IAM, with an access entry, or with a service account's token. EKS Anywhere does sign them: for it, give the version without its suffix",
            )
        })
    }

    /// Returns every broken rule, in Kubernetes' order. Without a request, only the usages are judged.
    pub(super) fn objections(
        self,
        csr: Option<&Csr<'_>>,
        usages: &[&str],
        release: KubernetesVersion,
    ) -> Vec<Objection> {
        match self {
            Self::Kubelet(kubelet) => kubelet.objections(csr, usages, release),
            Self::Client => client_objections(usages, release),
            Self::Legacy => Vec::from_iter(unknown_usages(usages)),
            Self::EksServing => Vec::from_iter(eks_objection(usages, release)),
        }
    }
}

/// Follows `validAPIServerClientUsages` in `pkg/controller/certificates/signer/signer.go`.
fn client_objections(usages: &[&str], release: KubernetesVersion) -> Vec<Objection> {
    let mut objections = Vec::new();
    let set_usages = |advice: &str| advice::set_usages(advice, Builtin::Client.default_usages(release));
    let refused: Vec<&&str> =
        usages.iter().filter(|usage| ![DIGITAL_SIGNATURE, KEY_ENCIPHERMENT, CLIENT_AUTH].contains(usage)).collect();
    if let Some(first) = refused.first() {
        let help = if usages.contains(&SERVER_AUTH) {
            set_usages(&format!("{SERVICE_ADVICE}; for a client, {ASK_FOR_DEFAULTS}"))
        } else {
            set_usages(ASK_FOR_DEFAULTS)
        };
        let message = format!(
            "this signer grants only client auth, digital signature and key encipherment, not {}",
            quoted_list(&refused)
        );
        objections.push(Objection {
            message: format!("invalid usage for client certificate: {first}"),
            finding: Code::UsagesMismatch.error("spec.usages", message, help),
        });
    }
    if !usages.contains(&CLIENT_AUTH) {
        let message = "a client certificate needs the usage \"client auth\"";
        objections.push(Objection {
            message: format!("missing required usage for client certificate: {CLIENT_AUTH}"),
            finding: Code::UsagesMismatch.error("spec.usages", message, set_usages(ASK_FOR_DEFAULTS)),
        });
    }
    objections
}

/// EKS does not publish its message, so this one is ours.
fn eks_objection(usages: &[&str], release: KubernetesVersion) -> Option<Objection> {
    let refused = usages.iter().find(|usage| ![DIGITAL_SIGNATURE, KEY_ENCIPHERMENT, SERVER_AUTH].contains(usage))?;
    let message = format!(
        "by EKS's manual, this signer grants only server auth, digital signature and key encipherment, not {}",
        quoted(refused)
    );
    let help = advice::set_usages(ASK_FOR_DEFAULTS, Builtin::EksServing.default_usages(release));
    Some(Code::UsagesMismatch.error("spec.usages", message, help).into())
}

/// Only v1beta1 lets these through. `keyUsagesFromStrings` in `pkg/controller/certificates/authority/policies.go`
/// then gives this message, and Kubernetes retries for ever.
fn unknown_usages(usages: &[&str]) -> Option<Objection> {
    let unknown: BTreeSet<&str> = usages.iter().copied().filter(|usage| !USAGE_NAMES.contains(usage)).collect();
    let first = unknown.first()?;
    let all: Vec<String> = unknown.iter().map(|usage| quoted(usage)).collect();
    Some(Objection {
        message: format!("unrecognized usage values: [{}]", all.join(" ")),
        finding: advice::unknown_usage(first),
    })
}

/// Kubernetes would fail to parse its own certificate, and retry for ever.
pub(super) fn unissuable_uri(csr: &Csr<'_>) -> Option<Objection> {
    let (written, printed) = csr.alt_names.unissuable_uri()?;
    let message =
        format!("Kubernetes rewrites the URI {} to {}, which it then cannot read", quoted(written), quoted(printed));
    let help = "make the request again with the URI in its plain form, with spaces and other special characters percent-escaped";
    Some(Code::UriUnissuable.error("subjectAltName.uris", message, help).into())
}
