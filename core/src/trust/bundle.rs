//! Bundles of CAs, for `--client-ca-file`, a `caBundle` or a ClusterTrustBundle.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use serde::Serialize;
use serde_json::json;

use crate::crypto::Portable;
use crate::error::InputError;
use crate::issue::Authority;
use crate::read::{Slot, contains_private_key, holds_certificates, inspect_contents, read_certificates_or_kubeconfig};
use crate::release::{Change, KubernetesVersion};
use crate::report::{CertificateInfo, Code, Finding, Manifest};
use crate::rules::{Options, is_object_name};
use crate::text::quoted;
use crate::time::Timestamp;
use crate::x509::{ParsedCertificate, pem};

const DEFAULT_NAME: &str = "bundle";

/// CAs without duplicates, leaves or keys, in the order of their subjects however they were given.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Bundle {
    /// The bundle's file.
    pub pem: String,
    /// The same in base64, as a `caBundle` has it.
    pub base64: String,
    /// What each CA's certificate holds.
    pub certificates: Vec<CertificateInfo>,
    /// What was left out, and what could not be withdrawn.
    pub findings: Vec<Finding>,
}

/// Gathers the CAs of a [`Bundle`].
#[derive(Clone, Debug, Default)]
pub struct Bundler {
    pub(super) cas: Vec<ParsedCertificate>,
    findings: Vec<Finding>,
    release: Option<KubernetesVersion>,
    keeps_order: bool,
}

impl Bundler {
    /// One with no CA yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Has a ClusterTrustBundle written in the newest form that this release serves, and not as `v1`.
    #[must_use]
    pub fn kubernetes_version(self, release: KubernetesVersion) -> Self {
        Self { release: Some(release), ..self }
    }

    /// Keeps the CAs in the order in which they are added, which tells an agent that the first has taken over.
    #[must_use]
    pub fn in_given_order(self) -> Self {
        Self { keeps_order: true, ..self }
    }

    /// Whether it has a CA with that one's key.
    pub fn holds(&self, ca: &Authority) -> bool {
        self.cas.iter().any(|own| own.has_key(ca.public_key()))
    }

    /// Adds the CAs of a certificate file or a kubeconfig. The findings say what was left out.
    pub fn add(&mut self, file: &[u8]) -> Result<Vec<Finding>, InputError> {
        let left_out =
            |message: String| Code::BundleSkipped.warning("ca", message, "give only the certificates of CAs");
        let cas = read_certificates_or_kubeconfig(file, Slot::ServerCa, "CA certificate");
        if cas.is_err() && !holds_certificates(file) && contains_private_key(file) && inspect_contents(file).is_ok() {
            return Ok(self.note([left_out("a private key is left out".into())].into()));
        }
        let mut findings = Vec::new();
        for certificate in cas? {
            if let Some(problem) = certificate.why_no_ca() {
                findings.push(left_out(format!("{} is left out, as it {problem}", certificate.name())));
            } else if self.cas.iter().all(|known| known.der != certificate.der) {
                self.cas.push(certificate);
            }
        }
        if !self.keeps_order {
            self.cas.sort_by_cached_key(rank);
        }
        Ok(self.note(findings))
    }

    /// Withdraws each CA that has the key of one in the file, since any of them vouches for the same
    /// certificates. The findings say if its certificates may still get in.
    pub fn remove(&mut self, file: &[u8]) -> Result<Vec<Finding>, InputError> {
        let withdrawn = read_certificates_or_kubeconfig(file, Slot::ServerCa, "CA certificate")?;
        let is_withdrawn = |ca: &ParsedCertificate| withdrawn.iter().any(|other| other.raw_key == ca.raw_key);
        let count = self.cas.len();
        let mut findings = Vec::new();
        self.cas.retain(|ca| !is_withdrawn(ca));
        if self.cas.len() == count {
            let message = format!("{} is not in the bundle, so nothing is withdrawn", withdrawn[0].name());
            findings.push(Code::BundleUnchanged.warning(
                "ca",
                message,
                "make sure that this is the CA's own certificate",
            ));
        }
        for (gone, kept) in withdrawn.iter().flat_map(|gone| self.cas.iter().map(move |kept| (gone, kept))) {
            let kin = match (gone.is_signed_by(kept, &Portable), kept.is_signed_by(gone, &Portable)) {
                (true, _) if gone.is_ca == Some(true) => "its issuer",
                (_, true) => "its intermediate",
                _ => continue,
            };
            let message = format!("certificates from {} still get in, by way of {kin} {}", gone.name(), kept.name());
            findings.push(Code::BundleStillTrusts.warning("ca", message, "withdraw that one too"));
        }
        Ok(self.note(findings))
    }

    /// Drops the CAs that have expired at `now`.
    pub fn drop_expired(&mut self, now: Timestamp) {
        self.cas.retain(|ca| ca.not_after >= now);
    }

    /// The bundle as it stands. An empty one is an error, as it would lock everyone out.
    pub fn to_bundle(&self) -> Result<Bundle, InputError> {
        let pem = self.to_pem()?;
        Ok(Bundle {
            base64: pem::encode_base64(pem.as_bytes()),
            pem,
            certificates: self.cas.iter().map(CertificateInfo::new).collect(),
            findings: self.findings.clone(),
        })
    }

    /// A ClusterTrustBundle called `name`, or `bundle`. A signer's name goes in front, as the API demands.
    pub fn to_cluster_trust_bundle(&self, name: Option<&str>, signer: Option<&str>) -> Result<Manifest, InputError> {
        if let Some(old) = self.cas.iter().find(|ca| ca.is_ca != Some(true)) {
            return Err(InputError::call(format!(
                "a ClusterTrustBundle takes no version 1 CA, such as {}",
                old.name()
            )));
        }
        let options = signer.map(|signer| Options::new().signer(signer));
        let signer = options.as_ref().and_then(Options::signer_name);
        let is_signer = |signer: &str| {
            signer
                .split_once('/')
                .is_some_and(|(domain, path)| domain.contains('.') && is_object_name(domain) && is_object_name(path))
        };
        if let Some(signer) = signer.filter(|signer| !is_signer(signer)) {
            return Err(InputError::call(format!(
                "{} is no signer's name, such as example.com/serving",
                quoted(signer)
            )));
        }
        let prefix = signer.map(|signer| signer.replace('/', ":") + ":").unwrap_or_default();
        let name = name.map_or(DEFAULT_NAME, |name| name.strip_prefix(&prefix).unwrap_or(name));
        if !is_object_name(name) {
            let rule = "use lower-case letters, digits, dashes and dots";
            return Err(InputError::call(format!("no ClusterTrustBundle can be called {}: {rule}", quoted(name))));
        }
        let mut manifest = Manifest::new(self.api_version()?, "ClusterTrustBundle", &(prefix + name));
        *manifest.section("spec") = json!({ "trustBundle": self.to_pem()? });
        if let Some(signer) = signer {
            manifest.section("spec")["signerName"] = signer.into();
        }
        Ok(manifest)
    }

    fn api_version(&self) -> Result<&'static str, InputError> {
        let forms = [
            (Change::TrustBundleStable, "certificates.k8s.io/v1"),
            (Change::TrustBundleBeta, "certificates.k8s.io/v1beta1"),
            (Change::TrustBundleAlpha, "certificates.k8s.io/v1alpha1"),
        ];
        let served = forms.into_iter().find(|(change, _)| self.release.is_none_or(|release| release.has(*change)));
        let too_old = || InputError::invalid("kubernetesVersion", "Kubernetes has no ClusterTrustBundle before 1.27");
        served.map(|(_, version)| version).ok_or_else(too_old)
    }

    fn to_pem(&self) -> Result<String, InputError> {
        if self.cas.is_empty() {
            return Err(InputError::call("the bundle would hold no CA"));
        }
        Ok(pem::encode_certificates(&self.cas))
    }

    fn note(&mut self, findings: Vec<Finding>) -> Vec<Finding> {
        self.findings.extend_from_slice(&findings);
        findings
    }
}

fn rank(ca: &ParsedCertificate) -> (String, Timestamp, Vec<u8>) {
    (ca.subject.describe(), ca.not_before, ca.der.clone())
}
