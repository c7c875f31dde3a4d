//! Findings that depend on the Kubernetes release, or on the version of Go that built the server.

use alloc::format;
use alloc::vec::Vec;

use super::builtin::Builtin;
use super::spec::Spec;
use crate::release::{Change, KubernetesVersion};
use crate::report::{Code, Finding, Help};
use crate::request::ParsedManifest;
use crate::text::quoted;
use crate::x509::{Csr, Quirk, uri};

pub(super) fn warnings(spec: &Spec, csr: Option<&Csr<'_>>, manifest: Option<&ParsedManifest>) -> Vec<Finding> {
    let release = spec.release;
    let mut warnings = Vec::from_iter(unknown(release));
    if manifest.is_some_and(|manifest| manifest.expiration_seconds.is_some()) && !release.has(Change::ExpirationSeconds)
    {
        warnings.push(Code::LifetimeIgnored.warning(
            "spec.expirationSeconds",
            format!("Kubernetes {release} drops expirationSeconds, and grants the signer's longest lifetime"),
            "remove the field, and lower the CA's maximum duration if that is too long",
        ));
    }
    if spec.signer() == Some(Builtin::EksServing) {
        warnings.push(Code::ReleaseUnknown.warning(
            "spec.signerName",
            "this signer's rules are from EKS's manual, and have not been run",
            "give the request a name that does not start with csr-, since users report that such ones stay unsigned",
        ));
    }
    warnings.extend(csr.iter().flat_map(|csr| csr.quirks()).filter_map(|quirk| depends_on_go(quirk, release)));
    warnings
}

pub(crate) fn unknown(release: KubernetesVersion) -> Option<Finding> {
    let newest = KubernetesVersion::NEWEST;
    release.is_too_new().then(|| {
        let message = format!("Kubernetes {release} is newer than csrkit knows, so this is the answer for {newest}");
        Code::ReleaseUnknown.warning("apiVersion", message, Help::option("kubernetesVersion", "update csrkit"))
    })
}

pub(super) fn strict_port(csr: &Csr<'_>, spec: &Spec) -> Option<Finding> {
    let refused = csr.alt_names.uris.iter().find(|name| uri::has_two_ports(name))?;
    spec.release.has(Change::UriPortStrict).then(|| {
        let uri = quoted(refused);
        let message = format!("the URI {uri} has several colons after its host, which Kubernetes refuses from 1.36");
        Code::AltNameMalformed.error("subjectAltName", message, "make the request again with one port, or none")
    })
}

/// csrkit answers as the newer Go does. Returns None if no build of the release uses the older Go.
fn depends_on_go(quirk: Quirk, release: KubernetesVersion) -> Option<Finding> {
    let (field, settled_by, older_go) = match quirk {
        // The certificate may name someone else than was meant, so this is reported for every release.
        Quirk::T61String => (
            "subject",
            None,
            "before 1.25 does not read the subject's T61String as Latin-1, and keeps its bytes or never signs",
        ),
        Quirk::BmpString => ("subject", Some(Change::Go125), "before 1.25 takes this BMPString"),
        Quirk::TimeFraction => {
            ("subject", Some(Change::Go121), "before 1.21 refuses a time with a fraction in the subject")
        }
        Quirk::RsaNumbers => ("key", Some(Change::Go124), "before 1.24 may take this RSA key"),
        Quirk::RepeatedExtension => {
            ("extensions", Some(Change::Go121), "before 1.20 may take an extension that is requested twice")
        }
        Quirk::RewrittenUri => ("subjectAltName.uris", Some(Change::Go121), "before 1.20 may issue the rewritten URI"),
    };
    settled_by.is_none_or(|change| !release.has(change)).then(|| {
        let message = format!("the answer depends on the Go that built the server: one {older_go}");
        let advice = "make the request again with a current tool. This shows the server's goVersion";
        Code::DependsOnGo.warning(field, message, Help::command(advice, "kubectl version -o json"))
    })
}
