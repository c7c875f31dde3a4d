//! The rules of the two kubelet signers: `ValidateKubeletServingCSR` and `ValidateKubeletClientCSR` in
//! `pkg/apis/certificates/helpers.go`.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use super::advice::{self, ASK_FOR_DEFAULTS, Objection, SERVICE_ADVICE};
use super::builtin::{Builtin, CLIENT, KEY_ENCIPHERMENT, Kubelet, NODE_GROUP, NODE_PREFIX, claims_to_be_a_node};
use super::names::service_name;
use crate::release::KubernetesVersion;
use crate::report::{Code, Help};
use crate::text::{quoted, quoted_list};
use crate::x509::Csr;

impl Kubelet {
    /// Returns every broken rule, in Kubernetes' order and with Kubernetes' message.
    pub(super) fn objections(
        self,
        csr: Option<&Csr<'_>>,
        usages: &[&str],
        release: KubernetesVersion,
    ) -> Vec<Objection> {
        let usages = self.check_usages(usages, release);
        let Some(csr) = csr else { return Vec::from_iter(usages) };
        let names = &csr.alt_names;
        let organization = self.check_organization(csr);
        let common_name = self.check_common_name(csr);
        let emails = self.forbid(csr, &names.emails, "Email", "email address", "subjectAltName.emailAddresses");
        let uris = self.forbid(csr, &names.uris, "URI", "URI", "subjectAltName.uris");
        match self {
            Self::Serving => {
                let host = self.require_host(csr);
                [organization, host, emails, uris, usages, common_name].into_iter().flatten().collect()
            }
            Self::Client => {
                let dns_names = self.forbid(csr, &names.dns, "DNS", "DNS name", "subjectAltName.dnsNames");
                let addresses = Vec::from_iter(names.ips.iter().map(ToString::to_string));
                let ips = self.forbid(csr, &addresses, "IP", "IP address", "subjectAltName.ipAddresses");
                [organization, dns_names, emails, ips, uris, common_name, usages].into_iter().flatten().collect()
            }
        }
    }

    fn check_usages(self, usages: &[&str], release: KubernetesVersion) -> Option<Objection> {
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
            let help = advice::set_usages(ASK_FOR_DEFAULTS, required);
            let finding = Code::UsagesMismatch.error("spec.usages", message, help);
            let expected = match self {
                Self::Serving => "digital signature key encipherment server auth",
                Self::Client => "client auth digital signature key encipherment",
            };
            Objection { message: format!("usages did not match [{expected}]"), finding }
        })
    }

    fn check_organization(self, csr: &Csr<'_>) -> Option<Objection> {
        (!csr.subject.organizations().eq([NODE_GROUP])).then(|| {
            let found = quoted_list(csr.subject.organizations());
            let message = format!("a kubelet's only organization must be {NODE_GROUP}, but this request has {found}");
            let help = self.subject_help(csr, "O=system:nodes alone");
            let finding = Code::SubjectOrganization.error("subject.organizations", message, help);
            Objection { message: "subject organization is not system:nodes".into(), finding }
        })
    }

    fn check_common_name(self, csr: &Csr<'_>) -> Option<Objection> {
        (!csr.subject.common_name().starts_with(NODE_PREFIX)).then(|| {
            let found = quoted(csr.subject.common_name());
            let message =
                format!("a kubelet's common name must start with {NODE_PREFIX}, but this request has {found}");
            let help = self.subject_help(csr, "CN=system:node: and the node's name");
            let finding = Code::SubjectCommonName.error("subject.commonName", message, help);
            Objection { message: "subject common name does not begin with system:node:".into(), finding }
        })
    }

    fn require_host(self, csr: &Csr<'_>) -> Option<Objection> {
        (csr.alt_names.dns.is_empty() && csr.alt_names.ips.is_empty()).then(|| {
            let message =
                "a kubelet's serving certificate needs a DNS name or an IP address, but this request has neither";
            let help = self.remake(csr, "make the request again with the node's names and addresses");
            let finding = Code::AltNameRequired.error("subjectAltName", message, help);
            Objection { message: "DNS or IP subjectAltName is required".into(), finding }
        })
    }

    /// Objects to any of these alternative names. Kubernetes' message calls them `kind`, and the finding `noun`.
    fn forbid(self, csr: &Csr<'_>, names: &[String], kind: &str, noun: &str, field: &'static str) -> Option<Objection> {
        (!names.is_empty()).then(|| {
            let role = if self == Self::Serving { "serving" } else { "client" };
            let found = quoted_list(names);
            let message = format!("a kubelet's {role} certificate may have no {noun}, but this request has {found}");
            let help = self.remake(csr, &format!("make the request again without any {noun}"));
            let finding = Code::AltNameForbidden.error(field, message, help);
            Objection { message: format!("{kind} subjectAltNames are not allowed"), finding }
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
        self.remake(csr, &format!("{otherwise}make the request again with {wanted}"))
    }

    fn remake(self, csr: &Csr<'_>, change: &str) -> Help {
        advice::remake(change, csr, Some(Builtin::Kubelet(self)))
    }
}
