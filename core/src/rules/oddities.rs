//! Warnings about requests that Kubernetes accepts, although the requester will not get what they expect.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::net::IpAddr;
use core::time::Duration;

use super::advice::{SERVICE_ADVICE, remake, remake_with_new_key};
use super::builtin::{BOOTSTRAP_PREFIX, Builtin, Kubelet, NODE_GROUP, NODE_PREFIX};
use super::names::{is_host_name, service_name};
use super::spec::Spec;
use crate::crypto::{Curve, Hash, PublicKey, Scheme};
use crate::report::{Code, Finding, Help};
use crate::text::{listed, quoted, quoted_list};
use crate::time::describe_duration;
use crate::x509::{Attribute, Csr, Extension, ExtensionValue, Usages};

pub(crate) const MIN_SECURE_RSA_BITS: usize = 2048;

pub(super) fn findings(csr: &Csr<'_>, spec: &Spec) -> Vec<Finding> {
    let case = Case { csr, spec, signer: spec.signer() };
    let rules = [
        Case::service_as_node,
        Case::requester_mismatch,
        Case::empty_identity,
        Case::unlimited_usages,
        Case::weak_key,
        Case::weak_signature,
        Case::invisible_attributes,
        Case::dropped_attributes,
        Case::dropped_names,
        Case::unusable_dns_names,
        Case::rewritten_uri,
        Case::ignored_extensions,
        Case::capped_lifetime,
    ];
    rules.iter().filter_map(|rule| rule(&case)).collect()
}

/// Warns if the call names another requester, since that would give every request of a List this user's names.
pub(super) fn other_requester(username: &str, spec: &Spec) -> Option<Finding> {
    let named = spec.requester.as_deref().filter(|named| *named != username && spec.custom.is_some())?;
    let message =
        format!("the call names the requester {}, but the request was made by {}", quoted(named), quoted(username));
    Some(Code::RequesterMismatch.warning("spec.username", message, "name the requester who holds the request's key"))
}

struct Case<'a> {
    csr: &'a Csr<'a>,
    spec: &'a Spec,
    /// This is None for a custom signer, which refuses much of what the built-in signers silently drop.
    signer: Option<Builtin>,
}

impl Case<'_> {
    fn service_as_node(&self) -> Option<Finding> {
        let poses_as_node = self.node_name().is_some() && self.csr.subject.organizations().eq([NODE_GROUP]);
        if !poses_as_node || self.signer != Some(Builtin::Kubelet(Kubelet::Serving)) {
            return None;
        }
        let message = format!(
            "the service {} poses as a node; careful approvers refuse that, and managed clusters may never sign it",
            quoted(service_name(self.csr)?)
        );
        Some(Code::ServiceAsNode.warning("subject", message, SERVICE_ADVICE))
    }

    fn requester_mismatch(&self) -> Option<Finding> {
        self.node_name()?;
        let requester = self.spec.requester.as_deref()?;
        let common_name = self.csr.subject.common_name();
        let is_bootstrapping =
            self.signer == Some(Builtin::Kubelet(Kubelet::Client)) && requester.starts_with(BOOTSTRAP_PREFIX);
        (requester != common_name && !is_bootstrapping).then(|| {
            let message = format!("the request is for {}, but was made by {}", quoted(common_name), quoted(requester));
            let help = Help::from("approve it only if that requester may act as this node; otherwise deny it")
                .with_commands(self.spec.kubectl("describe csr"));
            Code::RequesterMismatch.warning("spec.username", message, help)
        })
    }

    fn unlimited_usages(&self) -> Option<Finding> {
        let custom = self.spec.custom.as_ref()?;
        if Usages::from_names(&self.spec.usages).purposes().next().is_some() {
            return None;
        }
        let usages: Vec<&str> = self.spec.usages.iter().map(String::as_str).collect();
        (!usages.is_empty() && custom.check_usages(&usages).is_none()).then(|| {
            let message = "with no usage such as server auth or client auth, the certificate is good for every purpose";
            let help = "require the certificate's purpose in the policy's usages";
            Code::UsagesUnlimited.warning("spec.usages", message, help)
        })
    }

    fn empty_identity(&self) -> Option<Finding> {
        let (code, message, change) = if self.node_name() == Some("") {
            let message = "the common name has no node name after system:node:";
            (Code::NodeNameEmpty, message, "make the request again with the node's name")
        } else if self.signer == Some(Builtin::Client) && self.csr.subject.common_name().is_empty() {
            let message = "there is no common name, so the API server will not log this certificate in as anyone";
            (Code::UserNameEmpty, message, "make the request again with the user's name as CN")
        } else {
            return None;
        };
        Some(code.warning("subject.commonName", message, self.remake(change)))
    }

    fn weak_key(&self) -> Option<Finding> {
        let message = match self.csr.key.as_ref().ok()? {
            key @ PublicKey::Rsa { .. } if key.bits() < MIN_SECURE_RSA_BITS => {
                format!("an RSA key of {} bits is too weak, and much TLS software refuses it", key.bits())
            }
            PublicKey::Ecdsa { curve: Curve::P224, .. } => "a P-224 key is weak, and Go's TLS cannot use it".into(),
            _ => return None,
        };
        Some(Code::KeyWeak.warning("key", message, remake_with_new_key(self.csr, self.signer)))
    }

    fn weak_signature(&self) -> Option<Finding> {
        matches!(self.csr.scheme, Ok(Scheme::RsaPkcs1(Hash::Sha1) | Scheme::Ecdsa(Hash::Sha1))).then(|| {
            let message = "the request is signed with SHA-1, which is broken; the certificate will not be";
            let help = self.remake("make the request again with the usual SHA-256");
            Code::SignatureWeak.warning("signature", message, help)
        })
    }

    fn invisible_attributes(&self) -> Option<Finding> {
        let invisible = self.attributes(|attribute| !attribute.visible)?;
        let message =
            format!("Kubernetes cannot see {invisible} because of the ASN.1 type, so it is neither checked nor issued");
        let help = "if it is needed, make the request again with a tool that writes UTF8String";
        Some(Code::SubjectInvisible.warning("subject", message, help))
    }

    fn dropped_attributes(&self) -> Option<Finding> {
        let is_dropped = |Attribute { kind, value, visible, issued, .. }: &Attribute| {
            *visible && !issued && !value.is_empty() && (self.signer.is_some() || kind == "CN")
        };
        let message = format!("the certificate's subject will not have {}", self.attributes(is_dropped)?);
        let help = "do not rely on it: Kubernetes keeps only C, ST, L, street, postalCode, O, OU, and the last CN and serialNumber";
        Some(Code::SubjectDropped.warning("subject", message, help))
    }

    fn dropped_names(&self) -> Option<Finding> {
        let dropped = &self.csr.alt_names.dropped;
        (!dropped.is_empty() && self.signer.is_some()).then(|| {
            let kinds = listed(dropped.iter().copied().map(String::from));
            let message = format!("the certificate will not have the alternative names of kind {kinds}");
            let help = "do not rely on them: Kubernetes keeps only DNS names, IP addresses, email addresses and URIs";
            Code::AltNameDropped.warning("subjectAltName", message, help)
        })
    }

    fn unusable_dns_names(&self) -> Option<Finding> {
        let is_unusable = |name: &&String| name.is_ascii() && (!is_host_name(name) || name.parse::<IpAddr>().is_ok());
        let mut names = self.csr.alt_names.dns.iter().filter(is_unusable).peekable();
        if names.peek().is_none() || matches!(self.signer, None | Some(Builtin::Kubelet(Kubelet::Client))) {
            return None;
        }
        let message = format!("no TLS client will match {} as a DNS name", quoted_list(names));
        let help = self.remake("make the request again with plain host names, and addresses as IP");
        Some(Code::DnsNameUnusable.warning("subjectAltName.dnsNames", message, help))
    }

    fn rewritten_uri(&self) -> Option<Finding> {
        if matches!(self.signer, Some(Builtin::Kubelet(_))) {
            return None;
        }
        let (written, printed) = self.csr.alt_names.rewritten_uris.first()?;
        let message = format!("the URI {} will be issued as {}", quoted(written), quoted(printed));
        let help = "make sure that whatever checks the certificate expects that form";
        Some(Code::UriRewritten.warning("subjectAltName.uris", message, help))
    }

    fn ignored_extensions(&self) -> Option<Finding> {
        let issued = Usages::from_names(&self.spec.usages).names();
        let granted = |usage: &String| issued.contains(&usage.as_str());
        let describe_ignored = |extension: &Extension<'_>| match extension.decoded() {
            ExtensionValue::AltNames | ExtensionValue::KeyIdentifier | ExtensionValue::Ca(false) => None,
            ExtensionValue::Ca(true) => Some("CA:TRUE".into()),
            ExtensionValue::Usages(usages) if usages.iter().all(granted) => None,
            ExtensionValue::Usages(usages) => {
                Some(format!("the usage {}", quoted_list(usages.iter().filter(|usage| !granted(usage)))))
            }
            ExtensionValue::Other => Some(format!("the extension {}", extension.name())),
        };
        let mut ignored = self.csr.extensions.iter().filter_map(describe_ignored).peekable();
        ignored.peek()?;
        let message = format!("the request asks for {}, which the certificate will not have", listed(ignored));
        let help = "do not rely on it: Kubernetes takes only the alternative names from a request's extensions, and the usages from spec.usages";
        Some(Code::ExtensionIgnored.warning("extensions", message, help))
    }

    fn capped_lifetime(&self) -> Option<Finding> {
        let asked = u64::try_from(self.spec.expiration_seconds?).ok()?;
        let longest = self.spec.custom.as_ref()?.max_seconds?;
        (asked > longest).then(|| {
            let words = |seconds| describe_duration(Duration::from_secs(seconds));
            let message =
                format!("the request asks for {}, but the policy grants at most {}", words(asked), words(longest));
            let help = "renew the certificate sooner, or raise the policy's maxDuration";
            Code::LifetimeCapped.warning("spec.expirationSeconds", message, help)
        })
    }

    fn node_name(&self) -> Option<&str> {
        match self.signer {
            Some(Builtin::Kubelet(_)) => self.csr.subject.common_name().strip_prefix(NODE_PREFIX),
            _ => None,
        }
    }

    fn attributes(&self, select: impl Fn(&Attribute) -> bool) -> Option<String> {
        let mut selected = self.csr.subject.attributes.iter().filter(|attribute| select(attribute)).peekable();
        selected.peek()?;
        Some(listed(selected.map(|attribute| format!("{}={}", attribute.kind, quoted(&attribute.value)))))
    }

    fn remake(&self, change: &str) -> Help {
        remake(change, self.csr, self.signer)
    }
}
