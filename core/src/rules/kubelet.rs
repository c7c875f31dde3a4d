//! The rules of the two kubelet signers: `ValidateKubeletServingCSR` and `ValidateKubeletClientCSR` in
//! `pkg/apis/certificates/helpers.go`.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use super::advice::{self, ASK_FOR_DEFAULTS, Objection, SERVICE_ADVICE};
use super::builtin::{Builtin, CLIENT, KEY_ENCIPHERMENT, Kubelet, NODE_GROUP, NODE_PREFIX, claims_to_be_a_node};
use super::names::service_name;
use crate::release::KubernetesVersion;
use crate::report::{Code, Finding, Help};
use crate::text::{quoted, quoted_list};
use crate::x509::Csr;

#[derive(Clone, Copy)]
enum Rule {
    Organization,
    CommonName,
    HasHost,
    NoDns,
    NoEmail,
    NoIp,
    NoUri,
    Usages,
}

impl Kubelet {
    pub(super) fn objections(
        self,
        csr: Option<&Csr<'_>>,
        usages: &[&str],
        release: KubernetesVersion,
    ) -> Vec<Objection> {
        let broken = |&(rule, message): &(Rule, &str)| {
            let finding = match rule {
                Rule::Usages => self.check_usages(usages, release),
                rule => self.check_request(rule, csr?),
            }?;
            Some(Objection { message: message.into(), finding })
        };
        self.rules().iter().filter_map(broken).collect()
    }

    /// Lists the rules in Kubernetes' order, each with Kubernetes' message.
    fn rules(self) -> &'static [(Rule, &'static str)] {
        const ORGANIZATION: (Rule, &str) = (Rule::Organization, "subject organization is not system:nodes");
        const COMMON_NAME: (Rule, &str) = (Rule::CommonName, "subject common name does not begin with system:node:");
        const NO_EMAIL: (Rule, &str) = (Rule::NoEmail, "Email subjectAltNames are not allowed");
        const NO_URI: (Rule, &str) = (Rule::NoUri, "URI subjectAltNames are not allowed");
        match self {
            Self::Serving => &[
                ORGANIZATION,
                (Rule::HasHost, "DNS or IP subjectAltName is required"),
                NO_EMAIL,
                NO_URI,
                (Rule::Usages, "usages did not match [digital signature key encipherment server auth]"),
                COMMON_NAME,
            ],
            Self::Client => &[
                ORGANIZATION,
                (Rule::NoDns, "DNS subjectAltNames are not allowed"),
                NO_EMAIL,
                (Rule::NoIp, "IP subjectAltNames are not allowed"),
                NO_URI,
                COMMON_NAME,
                (Rule::Usages, "usages did not match [client auth digital signature key encipherment]"),
            ],
        }
    }

    fn check_usages(self, usages: &[&str], release: KubernetesVersion) -> Option<Finding> {
        let required = Builtin::Kubelet(self).default_usages(release);
        let fits = required.iter().all(|usage| usages.contains(usage))
            && usages.iter().all(|usage| required.contains(usage) || *usage == KEY_ENCIPHERMENT);
        (!fits).then(|| {
            let wanted = if required.contains(&KEY_ENCIPHERMENT) {
                format!("{} on Kubernetes {release}", required.join(", "))
            } else {
                format!("{}, with or without key encipherment", required.join(" and "))
            };
            let message = format!("the usages must be {wanted}, but this request has {}", quoted_list(usages));
            Code::UsagesMismatch.error("spec.usages", message, advice::set_usages(ASK_FOR_DEFAULTS, required))
        })
    }

    fn check_request(self, rule: Rule, csr: &Csr<'_>) -> Option<Finding> {
        let subject = &csr.subject;
        let names = &csr.alt_names;
        let remake = |change: &str| {
            advice::remake(&format!("make the request again {change}"), csr, Some(Builtin::Kubelet(self)))
        };
        let certificate = match self {
            Self::Serving => "a kubelet's serving certificate",
            Self::Client => "a kubelet's client certificate",
        };
        let forbid = |field: &'static str, kind: &str, found: String| {
            let message = format!("{certificate} may have no {kind}, but this request has {found}");
            Code::AltNameForbidden.error(field, message, remake(&format!("without any {kind}")))
        };
        Some(match rule {
            Rule::Organization if !subject.organizations().eq([NODE_GROUP]) => {
                let found = quoted_list(subject.organizations());
                let message =
                    format!("a kubelet's only organization must be {NODE_GROUP}, but this request has {found}");
                let help = self.subject_help(csr, "O=system:nodes alone");
                Code::SubjectOrganization.error("subject.organizations", message, help)
            }
            Rule::CommonName if !subject.common_name().starts_with(NODE_PREFIX) => {
                let found = quoted(subject.common_name());
                let message =
                    format!("a kubelet's common name must start with {NODE_PREFIX}, but this request has {found}");
                let help = self.subject_help(csr, "CN=system:node: and the node's name");
                Code::SubjectCommonName.error("subject.commonName", message, help)
            }
            Rule::HasHost if names.dns.is_empty() && names.ips.is_empty() => Code::AltNameRequired.error(
                "subjectAltName",
                "a kubelet's serving certificate needs a DNS name or an IP address, but this request has neither",
                remake("with the node's names and addresses"),
            ),
            Rule::NoDns if !names.dns.is_empty() => {
                forbid("subjectAltName.dnsNames", "DNS name", quoted_list(&names.dns))
            }
            Rule::NoEmail if !names.emails.is_empty() => {
                forbid("subjectAltName.emailAddresses", "email address", quoted_list(&names.emails))
            }
            Rule::NoIp if !names.ips.is_empty() => {
                let found = quoted_list(names.ips.iter().map(ToString::to_string));
                forbid("subjectAltName.ipAddresses", "IP address", found)
            }
            Rule::NoUri if !names.uris.is_empty() => forbid("subjectAltName.uris", "URI", quoted_list(&names.uris)),
            _ => return None,
        })
    }

    /// A service gets no command, since that would show it how to pose as a node.
    fn subject_help(self, csr: &Csr<'_>, wanted: &str) -> Help {
        if let Some(name) = service_name(csr) {
            return format!("{} is a service, and this signer is for nodes only: {SERVICE_ADVICE}", quoted(name))
                .into();
        }
        let otherwise = match self {
            _ if claims_to_be_a_node(csr) => String::new(),
            Self::Serving => "for a service, use a signer of your own; for a node, ".into(),
            Self::Client => format!("for a user, use the signer {CLIENT}; for a node, "),
        };
        advice::remake(&format!("{otherwise}make the request again with {wanted}"), csr, Some(Builtin::Kubelet(self)))
    }
}
