//! Bundles of CAs, for `--client-ca-file`, a `caBundle` or a ClusterTrustBundle.

use alloc::boxed::Box;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::crypto::{Crypto, Portable};
use crate::error::InputError;
use crate::issue::Authority;
use crate::read::{File, Slot, has_ending, holds_certificates, inspect_contents, read_certificates_or_kubeconfig};
use crate::release::{Change, KubernetesVersion};
use crate::report::{CertificateInfo, Code, Contents, Finding, Manifest};
use crate::request::contains_private_key;
use crate::rules::{Options, is_object_name};
use crate::sort::sort_by;
use crate::text::quoted;
use crate::time::Timestamp;
use crate::x509::{ParsedCertificate, pem};

const DEFAULT_NAME: &str = "bundle";
/// In a folder, only the files with these extensions are added.
const CERTIFICATE_EXTENSIONS: [&str; 7] = ["crt", "cer", "cert", "der", "pem", "p7b", "p7c"];

/// The options that leave CAs out of a bundle.
#[derive(Debug, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", default)]
pub struct BundleOptions {
    /// Files of CAs to withdraw.
    pub without: Vec<File>,
    /// Leave out the CAs that have expired.
    pub drop_expired: bool,
    /// The time to use in place of the clock.
    pub now: Option<Timestamp>,
}

/// The options that name a ClusterTrustBundle and choose its API version.
#[derive(Debug, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", default)]
pub struct ClusterTrustBundleOptions {
    /// Its name, if not `bundle`.
    pub name: Option<String>,
    /// The signer that it belongs to, whose name goes in front of its own.
    #[cfg_attr(feature = "schema", schemars(with = "Option<crate::schema::SignerName>"))]
    pub signer: Option<String>,
    /// The cluster's release, if it is too old for `v1`.
    pub kubernetes_version: Option<KubernetesVersion>,
}

/// A source of CAs for a bundle.
pub enum BundleInput<'a> {
    /// A certificate file or a kubeconfig.
    File(File),
    /// A folder's name, and all the files below it, which are read one at a time.
    Folder(String, Box<dyn Iterator<Item = File> + 'a>),
}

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

/// Merges the CAs of files and folders. Any error ends it, because a bundle that lacks a CA locks clients out.
///
/// `warn` gets each finding with the name of its file. `options.now` overrides `now`.
pub fn bundle<'a>(
    inputs: impl IntoIterator<Item = BundleInput<'a>>,
    options: &BundleOptions,
    warn: &mut dyn FnMut(&str, &Finding),
    now: Timestamp,
    crypto: &dyn Crypto,
) -> Result<Bundler, InputError> {
    let mut bundler = Bundler::new();
    let mut report = |file: &File, findings: Vec<Finding>| {
        findings.iter().for_each(|finding| warn(file.name.as_deref().unwrap_or_default(), finding));
    };
    for input in inputs {
        match input {
            BundleInput::File(file) => report(&file, file.parse(|content| bundler.append(content))?),
            BundleInput::Folder(name, files) => bundler.add_folder(&name, files, &mut report)?,
        }
    }
    bundler.put_in_order();
    for file in &options.without {
        report(file, file.parse(|content| bundler.withdraw(content, crypto))?);
    }
    if options.drop_expired {
        bundler.drop_expired(options.now.unwrap_or(now));
    }
    Ok(bundler)
}

impl Bundler {
    /// Creates an empty bundle.
    pub fn new() -> Self {
        Self::default()
    }

    /// Writes a ClusterTrustBundle in the newest API version that this release serves, instead of `v1`.
    #[must_use]
    pub fn kubernetes_version(self, release: KubernetesVersion) -> Self {
        Self { release: Some(release), ..self }
    }

    /// Keeps the CAs in the order in which they are added, which tells an agent that the first has taken over.
    #[must_use]
    pub fn in_given_order(self) -> Self {
        Self { keeps_order: true, ..self }
    }

    /// Returns whether the bundle has a CA with the same key as `ca`.
    pub fn holds(&self, ca: &Authority) -> bool {
        self.cas.iter().any(|held| held.has_key(ca.public_key()))
    }

    /// Adds the CAs of a certificate file or a kubeconfig. The findings say what was left out.
    pub fn add(&mut self, file: &[u8]) -> Result<Vec<Finding>, InputError> {
        let findings = self.append(file)?;
        self.put_in_order();
        Ok(findings)
    }

    /// Leaves the sorting to [`put_in_order`](Self::put_in_order), so that many files need it only once.
    fn append(&mut self, file: &[u8]) -> Result<Vec<Finding>, InputError> {
        let cas = read_certificates_or_kubeconfig(file, Slot::ServerCa, "CA certificate");
        if cas.is_err() && !holds_certificates(file) && contains_private_key(file) && inspect_contents(file).is_ok() {
            return Ok(self.record([left_out("a private key is left out")].into()));
        }
        let mut findings = Vec::new();
        for certificate in cas? {
            if let Some(problem) = certificate.why_no_ca() {
                findings.push(left_out(&format!("{} is left out, as it {problem}", certificate.name())));
            } else if !self.keeps_order || self.cas.iter().all(|known| known.der != certificate.der) {
                self.cas.push(certificate);
            }
        }
        Ok(self.record(findings))
    }

    /// Sorts the CAs and drops the duplicates, unless they keep the given order.
    fn put_in_order(&mut self) {
        if self.keeps_order {
            return;
        }
        let mut named = Vec::from_iter(self.cas.drain(..).map(|ca| (ca.subject.describe(), ca)));
        sort_by(&mut named, |(a_name, a), (b_name, b)| {
            (a_name, a.not_before, &a.der).cmp(&(b_name, b.not_before, &b.der))
        });
        self.cas.extend(named.into_iter().map(|(_, ca)| ca));
        self.cas.dedup_by(|a, b| a.der == b.der);
    }

    fn add_folder(
        &mut self,
        name: &str,
        files: impl Iterator<Item = File>,
        report: &mut dyn FnMut(&File, Vec<Finding>),
    ) -> Result<(), InputError> {
        // An unreadable item may be a CA, so it must cause an error and not be skipped.
        let is_certificate = |item: &Contents| matches!(item, Contents::Certificate(_) | Contents::Unreadable(_));
        let mut is_empty = true;
        for file in files {
            let has_certificates = file.parse(inspect_contents).map(|items| items.iter().any(is_certificate));
            if has_ending(file.name.as_deref().unwrap_or_default(), &CERTIFICATE_EXTENSIONS) {
                if has_certificates? {
                    is_empty = false;
                    report(&file, file.parse(|content| self.append(content))?);
                }
            } else if has_certificates == Ok(true) {
                report(&file, self.record([left_out("it is left out for its ending; name it to add its CAs")].into()));
            }
        }
        if is_empty { Err(InputError::call("the folder holds no certificate").at(name)) } else { Ok(()) }
    }

    /// Withdraws each CA that has the key of one in the file, since any of them vouches for the same
    /// certificates. The findings say if its certificates may still get in.
    pub fn remove(&mut self, file: &[u8]) -> Result<Vec<Finding>, InputError> {
        self.withdraw(file, &Portable)
    }

    fn withdraw(&mut self, file: &[u8], crypto: &dyn Crypto) -> Result<Vec<Finding>, InputError> {
        let withdrawn = read_certificates_or_kubeconfig(file, Slot::ServerCa, "CA certificate")?;
        let is_withdrawn = |ca: &ParsedCertificate| withdrawn.iter().any(|other| other.raw_key == ca.raw_key);
        let count = self.cas.len();
        let mut findings = Vec::new();
        self.cas.retain(|ca| !is_withdrawn(ca));
        if self.cas.len() == count {
            let message = format!("{} is not in the bundle, so nothing is withdrawn", withdrawn[0].name());
            let help = "make sure that this is the CA's own certificate";
            findings.push(Code::BundleUnchanged.warning("ca", message, help));
        }
        for (gone, kept) in withdrawn.iter().flat_map(|gone| self.cas.iter().map(move |kept| (gone, kept))) {
            let relation = match (gone.is_signed_by(kept, crypto), kept.is_signed_by(gone, crypto)) {
                (true, _) if gone.is_ca == Some(true) => "its issuer",
                (_, true) => "its intermediate",
                _ => continue,
            };
            let message =
                format!("certificates from {} still get in, by way of {relation} {}", gone.name(), kept.name());
            findings.push(Code::BundleStillTrusts.warning("ca", message, "withdraw that one too"));
        }
        Ok(self.record(findings))
    }

    /// Drops the CAs that have expired at `now`.
    pub fn drop_expired(&mut self, now: Timestamp) {
        self.cas.retain(|ca| ca.not_after >= now);
    }

    /// Returns the bundle. An empty one is an error, because it would lock everyone out.
    pub fn to_bundle(&self) -> Result<Bundle, InputError> {
        let pem = self.to_pem()?;
        Ok(Bundle {
            base64: pem::encode_base64(pem.as_bytes()),
            pem,
            certificates: self.cas.iter().map(CertificateInfo::new).collect(),
            findings: self.findings.clone(),
        })
    }

    /// Returns a ClusterTrustBundle called `name`, or `bundle`. A signer's name goes in front, as the API demands.
    pub fn to_cluster_trust_bundle(&self, name: Option<&str>, signer: Option<&str>) -> Result<Manifest, InputError> {
        if let Some(old) = self.cas.iter().find(|ca| ca.is_ca != Some(true)) {
            let message = format!("a ClusterTrustBundle takes no version 1 CA, such as {}", old.name());
            return Err(InputError::call(message));
        }
        let options = signer.map(|signer| Options::new().signer(signer));
        let signer = options.as_ref().and_then(Options::signer_name);
        let is_signer = |signer: &str| {
            signer
                .split_once('/')
                .is_some_and(|(domain, path)| domain.contains('.') && is_object_name(domain) && is_object_name(path))
        };
        if let Some(signer) = signer.filter(|signer| !is_signer(signer)) {
            let message = format!("{} is no signer's name, such as example.com/serving", quoted(signer));
            return Err(InputError::call(message));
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

    /// Works like [`to_cluster_trust_bundle`](Self::to_cluster_trust_bundle), with a host's options.
    #[doc(hidden)]
    pub fn into_manifest(mut self, options: &ClusterTrustBundleOptions) -> Result<Manifest, InputError> {
        self.release = options.kubernetes_version;
        self.to_cluster_trust_bundle(options.name.as_deref(), options.signer.as_deref())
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

    fn record(&mut self, findings: Vec<Finding>) -> Vec<Finding> {
        self.findings.extend_from_slice(&findings);
        findings
    }
}

fn left_out(message: &str) -> Finding {
    Code::BundleSkipped.warning("ca", String::from(message), "give only the certificates of CAs")
}
