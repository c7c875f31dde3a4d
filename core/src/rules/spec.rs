//! The spec to judge: a manifest's after defaulting, or the one that a bare request would get.

use alloc::format;
use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec::Vec;

use super::builtin::{
    Builtin, DIGITAL_SIGNATURE, EKS_SERVING, KEY_ENCIPHERMENT, Kubelet, is_custom_signer, suggest_signer,
};
use super::options::Options;
use super::policy::CustomSigner;
use crate::error::InputError;
use crate::release::{Change, KubernetesVersion};
use crate::report::{Code, Finding, Help};
use crate::request::{Api, ParsedManifest};
use crate::text::{kubectl_command, kubectl_operand, quoted, quoted_list};
use crate::x509::Csr;

#[derive(Clone, Debug)]
pub(crate) struct Spec {
    /// A bare request has no API version.
    pub(crate) api: Option<Api>,
    /// The manifest's `metadata.name`.
    pub(crate) name: Option<String>,
    /// This is empty if the manifest names no signer.
    pub(crate) signer_name: String,
    pub(crate) usages: Vec<String>,
    pub(crate) expiration_seconds: Option<i64>,
    /// The requester that the call names, or else `spec.username`.
    pub(crate) requester: Option<String>,
    /// The signer, if the policy defines it.
    pub(crate) custom: Option<Arc<CustomSigner>>,
    pub(crate) release: KubernetesVersion,
    /// Whether the CA's holder asks for the certificate directly, so that no rule of Kubernetes applies.
    pub(crate) is_direct: bool,
}

impl Spec {
    pub(crate) fn of_bare(signer_name: &str, options: &Options) -> Self {
        let mut spec = Self::new(None, signer_name.into(), Vec::new(), options);
        spec.usages = options.usages.clone().unwrap_or_else(|| spec.default_usages());
        spec
    }

    pub(crate) fn of_manifest(manifest: &ParsedManifest, csr: Option<&Csr<'_>>, options: &Options) -> Self {
        let usages = manifest.usages.clone();
        let signer_name = manifest.signer_name.clone();
        let (usages, signer_name) = match manifest.api {
            Api::V1 | Api::Stored => (usages.unwrap_or_default(), signer_name.unwrap_or_default()),
            Api::V1beta1 => {
                let usages = usages.unwrap_or_else(|| [DIGITAL_SIGNATURE.into(), KEY_ENCIPHERMENT.into()].into());
                let signer_name = signer_name.unwrap_or_else(|| default_signer(csr, &usages).name().into());
                (usages, signer_name)
            }
        };
        let spec = Self::new(Some(manifest.api), signer_name, usages, options);
        let asked = if spec.release.has(Change::ExpirationSeconds) { manifest.expiration_seconds } else { None };
        Self {
            name: manifest.metadata.name.clone(),
            expiration_seconds: asked.or(spec.expiration_seconds),
            requester: spec.requester.or_else(|| manifest.username.clone()),
            ..spec
        }
    }

    /// Returns a kubectl command about this request, or None if no command can name it.
    pub(crate) fn kubectl(&self, verb: &str) -> Option<String> {
        let name = kubectl_operand(self.name.as_deref()?)?;
        Some(kubectl_command(&format!("kubectl {verb}"), &[&name], ""))
    }

    pub(super) fn new(api: Option<Api>, signer_name: String, usages: Vec<String>, options: &Options) -> Self {
        let custom = options.policy.as_ref().and_then(|policy| policy.signer(&signer_name)).cloned();
        Self {
            api,
            name: None,
            signer_name,
            usages,
            expiration_seconds: options.expiration_seconds,
            requester: options.named_requester().map(String::from),
            custom,
            release: options.release(),
            is_direct: false,
        }
    }

    /// An unknown signer has no default usages.
    pub(crate) fn default_usages(&self) -> Vec<String> {
        match (&self.custom, self.signer()) {
            (Some(custom), _) => custom.default_usages(),
            (None, Some(builtin)) => builtin.default_usages(self.release).iter().map(|&usage| usage.into()).collect(),
            (None, None) => Vec::new(),
        }
    }

    /// Whether csrkit's own rules apply. Unlike Kubernetes', they issue nothing that peers would reject.
    pub(crate) fn has_own_rules(&self) -> bool {
        self.custom.is_some() || self.is_direct
    }

    pub(crate) fn signer(&self) -> Option<Builtin> {
        match self.signer_name.as_str() {
            _ if self.custom.is_some() => None,
            EKS_SERVING if self.release.has(Change::EksSigners) => Some(Builtin::EksServing),
            name => Builtin::named(name),
        }
    }

    /// Only v1 validates usages, and a stored request may have come through v1beta1.
    pub(crate) fn takes_any_usage(&self) -> bool {
        matches!(self.api, Some(Api::V1beta1 | Api::Stored))
    }

    /// Whether this is the spec of a bare request whose signer the call does not name.
    pub(crate) fn is_guessed(&self, options: &Options) -> bool {
        self.api.is_none() && options.signer.is_none()
    }

    pub(crate) fn is_served(&self, options: &Options) -> bool {
        options.signer_name().is_none_or(|named| named == self.signer_name)
    }

    /// A policy is all that its CA may issue, so nothing else in the call can add a signer.
    pub(crate) fn outside_policy(&self, options: &Options) -> Option<Finding> {
        let policy = options.policy.as_ref()?;
        if self.custom.is_some() {
            return None;
        }
        let message = format!(
            "the request is for the signer {}, but a CA with this policy signs only for {}",
            quoted(&self.signer_name),
            quoted_list(policy.signer_names())
        );
        let help = "ask one of the policy's signers, or sign without the policy";
        Some(Code::SignerNotServed.warning("spec.signerName", message, help))
    }

    /// These signers issue any subject for any purpose, so they sign only when the call names them.
    pub(crate) fn unnamed_unguarded_signer(&self, options: &Options) -> Option<Finding> {
        if !matches!(self.signer(), Some(Builtin::Legacy | Builtin::EksServing)) || options.signer.is_some() {
            return None;
        }
        let message =
            format!("the signer {} takes any subject, so it signs only when the call names it", self.signer_name);
        let help = Help::option("signer", "if you have checked the request yourself, name that signer in the call");
        Some(Code::SignerNotServed.warning("spec.signerName", message, help))
    }

    /// Fails if the call's usages or lifetime contradict the manifest's, since neither may override the other.
    pub(crate) fn check_agreement(&self, options: &Options) -> Result<(), InputError> {
        let covers = |all: &[String], some: &[String]| some.iter().all(|usage| all.contains(usage));
        if let Some(given) = &options.usages
            && !(covers(given, &self.usages) && covers(&self.usages, given))
        {
            let (given, stated) = (quoted_list(given), quoted_list(&self.usages));
            let message = format!("the usages in the call ({given}) contradict the manifest's ({stated})");
            return Err(InputError::invalid("usages", message));
        }
        if let Some((given, stated)) = options.expiration_seconds.zip(self.expiration_seconds)
            && given != stated
        {
            let message = format!(
                "the lifetime in the call ({given} seconds) contradicts the manifest's expirationSeconds ({stated})"
            );
            return Err(InputError::invalid("expirationSeconds", message));
        }
        Ok(())
    }
}

impl Options {
    /// Returns the usages that a bare request gets with these options.
    pub(crate) fn asked_usages(&self) -> Vec<String> {
        Spec::of_bare(self.signer_name().unwrap_or_default(), self).usages
    }
}

/// Fails on a misspelt signer name, with which the call would ignore every manifest and seem to succeed.
pub(crate) fn check_named_signer(options: &Options, spec: &Spec) -> Result<(), InputError> {
    let Some(name) = options.signer_name() else { return Ok(()) };
    let is_unknown_builtin = !is_custom_signer(name) && Builtin::named(name).is_none();
    if name.contains('/') && (!is_unknown_builtin || name == spec.signer_name) {
        return Ok(());
    }
    let hint = match suggest_signer(name) {
        Some(meant) => format!("did you mean {meant}?"),
        None => "name kubelet-serving, kubelet-client, client, or one in full, such as example.com/serving".into(),
    };
    Err(InputError::invalid("signer", format!("there is no signer {}: {hint}", quoted(name))))
}

/// Follows `DefaultSignerNameFromSpec` in v1.21's `pkg/apis/certificates/v1beta1/defaults.go`.
fn default_signer(csr: Option<&Csr<'_>>, usages: &[String]) -> Builtin {
    let usages: Vec<&str> = usages.iter().map(String::as_str).collect();
    let passes = |kubelet: &Kubelet| {
        csr.is_some_and(|csr| kubelet.objections(Some(csr), &usages, KubernetesVersion::OLDEST).is_empty())
    };
    [Kubelet::Client, Kubelet::Serving].into_iter().find(passes).map_or(Builtin::Legacy, Builtin::Kubelet)
}
