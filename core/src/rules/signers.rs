//! The built-in signers' rules, and the admission rule that guards one of them.

use alloc::collections::BTreeSet;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::advice::{self, Objection, SERVICE_ADVICE};
use super::builtin::{Builtin, CLIENT, CLIENT_AUTH, DIGITAL_SIGNATURE, KEY_ENCIPHERMENT, MASTERS, SERVER_AUTH};
use crate::report::Code;
use crate::text::{quoted, quoted_list};
use crate::x509::{Csr, USAGE_NAMES};

impl Builtin {
    /// Follows `plugin/pkg/admission/certificates/subjectrestriction/admission.go`.
    pub(super) fn admission(self, csr: &Csr<'_>) -> Option<Objection> {
        (self == Self::Client && csr.subject.organizations().any(|group| group == MASTERS)).then(|| Objection {
            message: format!("use of {CLIENT} signer with {MASTERS} group is not allowed"),
            finding: Code::SubjectMasters.error(
                "subject.organizations",
                "the group system:masters bypasses authorization and can never be revoked, so nobody may ask for it",
                advice::remake(
                    "bind a group of your own to cluster-admin instead, and make the request again without it",
                    csr,
                    Some(self),
                ),
            ),
        })
    }

    /// Every broken rule, in Kubernetes' order. Without a request, only the usages are judged.
    pub(super) fn objections(self, csr: Option<&Csr<'_>>, usages: &[&str]) -> Vec<Objection> {
        match self {
            Self::Kubelet(kubelet) => kubelet.objections(csr, usages),
            Self::Client => client_objections(usages),
            Self::Legacy => Vec::from_iter(unknown_usages(usages)),
        }
    }
}

/// Follows `validAPIServerClientUsages` in `pkg/controller/certificates/signer/signer.go`.
fn client_objections(usages: &[&str]) -> Vec<Objection> {
    let mut objections = Vec::new();
    let set_usages = || advice::set_usages(Builtin::Client.usual_usages());
    let refused: Vec<&&str> =
        usages.iter().filter(|usage| ![DIGITAL_SIGNATURE, KEY_ENCIPHERMENT, CLIENT_AUTH].contains(usage)).collect();
    if let Some(first) = refused.first() {
        let help = if usages.contains(&SERVER_AUTH) {
            format!("{SERVICE_ADVICE}; for a client, {}", set_usages())
        } else {
            set_usages()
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
        objections.push(Objection {
            message: format!("missing required usage for client certificate: {CLIENT_AUTH}"),
            finding: Code::UsagesMismatch.error(
                "spec.usages",
                "a client certificate needs the usage \"client auth\"",
                set_usages(),
            ),
        });
    }
    objections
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
    Some(Objection {
        message: message.clone(),
        finding: Code::UriUnissuable.error("subjectAltName.uris", message, help),
    })
}
