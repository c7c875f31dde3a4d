//! Describes the certificates, kubeconfigs and revocation lists of a file.

use alloc::collections::BTreeSet;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use serde_json::Value;

use super::armor::Content;
use super::certificates::{read_certificates, read_crls};
use super::kubeconfig::{Kubeconfig, Slot};
use super::scan::{Item, Location, PemSummary, scan};
use crate::crypto::Portable;
use crate::error::InputError;
use crate::report::{CertificateInfo, Contents, KubeconfigInfo, RequestInfo, RevocationListInfo, Unreadable};
use crate::request::{KIND, POD_REQUEST_KIND};
use crate::time::Timestamp;
use crate::x509::{Csr, uri};

/// Only these are named, since a slip such as `token:abc` makes a secret part of a key.
const CREDENTIALS: [&str; 10] = [
    "auth-provider",
    "client-certificate",
    "client-certificate-data",
    "client-key",
    "client-key-data",
    "exec",
    "password",
    "token",
    "tokenFile",
    "username",
];

/// Decodes the first certificate of a PEM or DER file.
pub fn inspect_certificate(file: &[u8]) -> Result<CertificateInfo, InputError> {
    Ok(CertificateInfo::new(&read_certificates(file, "certificate")?[0]))
}

/// Decodes the first revocation list of a PEM or DER file.
pub fn inspect_revocation_list(file: &[u8]) -> Result<RevocationListInfo, InputError> {
    Ok(RevocationListInfo::new(&read_crls(file)?[0]))
}

/// Decodes a kubeconfig's current context.
pub fn inspect_kubeconfig(file: &[u8]) -> Result<KubeconfigInfo, InputError> {
    describe(&Kubeconfig::read(file)?)
}

/// Decodes every context of a kubeconfig, the current one first; or every certificate and revocation list of a file
/// or of its Kubernetes objects, and the requests of cert-manager. It is empty if there is none of those.
/// The objects need no `kind`, which the items of a list lack.
///
/// What cannot be read is [`Contents::Unreadable`], unless nothing can.
pub fn inspect_contents(file: &[u8]) -> Result<Vec<Contents>, InputError> {
    Ok(locate_contents(file)?.into_iter().map(|found| found.contents).collect())
}

/// One thing in a file, and where it is.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Located {
    /// What it is.
    pub contents: Contents,
    /// The line on which it or its object starts.
    pub line: usize,
    /// Its object and field, such as `Secret shop/hook-tls, tls.crt`.
    pub place: Option<String>,
    /// The index of its object in the file, unless that object is a request.
    #[doc(hidden)]
    pub other_object: Option<usize>,
}

impl Located {
    /// Whether the certificate, or the context's client certificate, has expired. Other contents give None.
    #[doc(hidden)]
    pub fn is_expired(&self, now: Timestamp) -> Option<bool> {
        match &self.contents {
            Contents::Certificate(certificate)
            | Contents::Kubeconfig(KubeconfigInfo { certificate: Some(certificate), .. }) => {
                Some(certificate.not_after < now)
            }
            _ => None,
        }
    }
}

/// Does the same as [`inspect_contents`], and also says where each thing is.
pub fn locate_contents(file: &[u8]) -> Result<Vec<Located>, InputError> {
    let mut listing = Listing::default();
    if let Err(error) = scan(file, None, &mut |location, item| listing.add_item(location, item)) {
        listing.add(&Location { line: 1, ..Location::default() }, Err(error));
    }
    match listing.first_error {
        Some(error) if listing.found.iter().all(|one| matches!(one.contents, Contents::Unreadable(_))) => Err(error),
        _ => Ok(listing.found),
    }
}

#[derive(Default)]
struct Listing {
    found: Vec<Located>,
    first_error: Option<InputError>,
    /// The entries that the contexts of the latest kubeconfig use.
    used_entries: BTreeSet<String>,
    /// The fingerprints of the certificates that those contexts show.
    shown: BTreeSet<String>,
    /// Where the current object starts, and the certificates that it has held so far.
    object_start: Location,
    pem: PemSummary,
}

impl Listing {
    fn add_item(&mut self, location: &Location, item: Item) {
        if self.object_start.object != location.object {
            (self.object_start, self.pem) = (location.clone(), PemSummary::default());
        }
        let is_in_context = location.entry.as_ref().is_some_and(|entry| self.used_entries.contains(entry));
        // The requests that Kubernetes signs are left to `read`, so only cert-manager's are listed.
        let lists_requests = location.field == "spec.request";
        let result = match item {
            Item::Kubeconfig(kubeconfig) => return self.add_contexts(location, &kubeconfig),
            Item::Certificate(certificate) => {
                self.pem.add(&certificate);
                let info = CertificateInfo { place: location.place(), ..CertificateInfo::new(&certificate) };
                if is_in_context && self.shown.contains(&info.fingerprint) {
                    return;
                }
                Ok(Contents::Certificate(info))
            }
            Item::RevocationList(crl) => Ok(Contents::RevocationList(RevocationListInfo::new(&crl))),
            Item::Request(der) if lists_requests => {
                let Ok(csr) = Csr::parse(&der) else { return };
                Ok(Contents::Request(RequestInfo::new(&csr, csr.prove(&Portable))))
            }
            Item::Keystore(_) if self.pem.is_repeated_in(location) => return,
            // The context has reported this already.
            Item::Damaged(..) if is_in_context => return,
            Item::Damaged(Content::Certificate | Content::RevocationList | Content::Other, error)
            | Item::MissingBeginLine(error)
            | Item::Keystore(error) => Err(error),
            Item::Damaged(Content::Request, error) if lists_requests => Err(error),
            // In an object, this is more likely a random secret that happens to start as DER does.
            Item::Damaged(Content::UnknownDer, error) if location.object.is_none() => Err(error),
            // PEM may have any text around it.
            Item::SyntaxError(error) if self.found.is_empty() => Err(error),
            _ => return,
        };
        self.add(location, result);
    }

    fn add_contexts(&mut self, location: &Location, kubeconfig: &Kubeconfig) {
        self.used_entries = kubeconfig.used_entries();
        self.shown.clear();
        let current = kubeconfig.current_context().map(String::from);
        let names = kubeconfig.names("contexts");
        let is_current = |name: &String| Some(name) == current.as_ref() || current.is_none() && names.len() == 1;
        let others = Vec::from_iter(names.iter().filter(|name| !is_current(name)));
        if others.len() < names.len() || names.is_empty() || current.is_some() {
            self.add(location, describe(kubeconfig).map(Contents::Kubeconfig));
        }
        // If each context repeated the list of names, the output would grow with their square.
        let without_names = |info| KubeconfigInfo { is_current: false, contexts: Vec::new(), ..info };
        kubeconfig.for_each_context(&others, &mut |single| {
            self.add(location, describe(single).map(without_names).map(Contents::Kubeconfig));
        });
    }

    fn add(&mut self, location: &Location, result: Result<Contents, InputError>) {
        let contents = result.unwrap_or_else(|error| {
            let error = location.locate(error);
            let message = error.to_string();
            self.first_error.get_or_insert(error);
            Contents::Unreadable(Unreadable { message })
        });
        if let Contents::Kubeconfig(context) = &contents {
            let certificates = context.certificate_authorities.iter().chain(&context.certificate);
            self.shown.extend(certificates.map(|certificate| certificate.fingerprint.clone()));
        }
        let other = location.object.as_ref().filter(|object| ![KIND, POD_REQUEST_KIND].contains(&object.kind.as_str()));
        let other_object = other.map(|object| object.index);
        self.found.push(Located { contents, line: location.line, place: location.place(), other_object });
    }
}

fn describe(kubeconfig: &Kubeconfig) -> Result<KubeconfigInfo, InputError> {
    let certificates = |slot: Slot, noun| -> Result<Vec<CertificateInfo>, InputError> {
        // A kubeconfig with no current context still has its list of contexts to show.
        let file = kubeconfig.entry(slot.entry()).is_ok().then(|| kubeconfig.embedded(slot)).transpose()?.flatten();
        let parsed = file.map(|file| read_certificates(&file, noun)).transpose()?.unwrap_or_default();
        Ok(parsed.iter().map(CertificateInfo::new).collect())
    };
    let server = kubeconfig.entry("cluster").ok().and_then(|cluster| cluster["server"].as_str());
    let user = kubeconfig.entry("user").ok().and_then(Value::as_object);
    Ok(KubeconfigInfo {
        context: kubeconfig.current_context().map(String::from),
        is_current: true,
        contexts: kubeconfig.names("contexts"),
        server: server.filter(|url| !url.is_empty()).map(uri::without_user),
        certificate_authorities: certificates(Slot::ServerCa, "kubeconfig's CA")?,
        certificate: certificates(Slot::Certificate, "kubeconfig's certificate")?.into_iter().next(),
        certificate_path: kubeconfig.path(Slot::Certificate).map(String::from),
        credentials: CREDENTIALS
            .into_iter()
            .filter(|key| user.is_some_and(|user| user.contains_key(*key)))
            .map(String::from)
            .collect(),
    })
}
