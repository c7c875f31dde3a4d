//! Looking at certificates, kubeconfigs and revocation lists.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use serde_json::Value;
use zeroize::Zeroizing;

use super::armor::Content;
use super::certificates::{parse_certificate, parse_crl, read_certificates, read_crls};
use super::embedded::{Embedded, Purpose, each_embedded_anywhere, encoded_certificates};
use super::finder::{Item, each_item, instead};
use super::kubeconfig::{Kubeconfig, Slot};
use super::text::decode_text;
use crate::crypto::Portable;
use crate::error::InputError;
use crate::limits;
use crate::report::{CertificateInfo, Contents, KubeconfigInfo, RequestInfo, RevocationListInfo, Unreadable};
use crate::x509::{Csr, uri};

/// Beyond this the file is damaged as a whole.
const MAX_UNREADABLE: usize = 1000;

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
    let found = locate_contents(file)?;
    Ok(found.into_iter().map(|found| found.contents).collect())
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
}

/// [`inspect_contents`], with where each thing is.
pub fn locate_contents(file: &[u8]) -> Result<Vec<Located>, InputError> {
    if file.len() > limits::INPUT_BYTES {
        return Err(limits::input_too_large());
    }
    let mut search = Search::default();
    if let Some(kubeconfig) = Kubeconfig::detect(file) {
        search.kubeconfig(kubeconfig?);
    } else {
        let objects = each_embedded_anywhere(file, &mut |embedded| search.embedded(&embedded));
        if objects != Ok(true) {
            search = Search::default();
            each_item(file, &mut |item| search.item(item, true));
        }
        // Whatever else the file is, a certificate in it must not go unmentioned.
        if objects == Ok(false) {
            search.encoded(file, true);
        }
        // PEM may have any text around it.
        if search.found.is_empty() {
            objects?;
        }
    }
    match search.errors.first() {
        Some(first) if search.errors.len() == search.found.len() || search.errors.len() > MAX_UNREADABLE => {
            Err(first.clone())
        }
        _ => Ok(search.found),
    }
}

#[derive(Default)]
struct Search {
    found: Vec<Located>,
    errors: Vec<InputError>,
    line: usize,
    place: Option<String>,
}

impl Search {
    fn add(&mut self, result: Result<Contents, InputError>) {
        if self.errors.len() > MAX_UNREADABLE {
            return;
        }
        let mut contents = result.unwrap_or_else(|error| {
            let error = self.place.iter().fold(error, InputError::at);
            let message = error.to_string();
            self.errors.push(error);
            Contents::Unreadable(Unreadable { message })
        });
        if let Contents::Certificate(certificate) = &mut contents {
            certificate.place.clone_from(&self.place);
        }
        self.found.push(Located { contents, line: self.line.max(1), place: self.place.clone() });
    }

    fn item(&mut self, Item { content, line, der }: Item, is_top: bool) {
        if is_top {
            self.line = line;
        }
        let damaged = |problem| InputError::damaged(format!("the file {problem}"));
        let der = der.map_err(damaged);
        self.add(match content {
            Content::Certificate => der
                .and_then(|der| parse_certificate(&der, "certificate"))
                .map(|held| Contents::Certificate(CertificateInfo::new(&held))),
            Content::RevocationList => {
                der.and_then(|der| parse_crl(&der)).map(|crl| Contents::RevocationList(RevocationListInfo::new(&crl)))
            }
            Content::Container => Err(damaged(instead(content, Content::Certificate))),
            _ => return,
        });
    }

    /// PEM in base64 amid other text.
    fn encoded(&mut self, file: &[u8], is_top: bool) {
        let text = Zeroizing::new(decode_text(file).into_owned());
        for (line, run) in encoded_certificates(&text) {
            if is_top {
                self.line = line;
            }
            let before = self.found.len();
            each_item(run.as_bytes(), &mut |item| self.item(item, false));
            if self.found.len() == before {
                self.add(Err(InputError::damaged("a certificate in base64 is cut short or damaged")));
            }
        }
    }

    fn embedded(&mut self, embedded: &Embedded<'_>) {
        self.line = embedded.line;
        self.place = Some(embedded.place());
        let before = self.found.len();
        match (&embedded.content, embedded.purpose) {
            (None, _) => self.add(Err(InputError::damaged("it is not base64"))),
            (Some(file), Purpose::Request) => self.add(request(file)),
            (Some(file), _) => match Kubeconfig::detect(file) {
                Some(Ok(kubeconfig)) => self.kubeconfig(kubeconfig),
                _ => {
                    each_item(file, &mut |item| self.item(item, false));
                    self.encoded(file, false);
                }
            },
        }
        if embedded.purpose == Purpose::Certificates && self.found.len() == before {
            self.add(Err(InputError::damaged("it holds no certificate")));
        }
    }

    fn kubeconfig(&mut self, mut kubeconfig: Kubeconfig) {
        let current = kubeconfig.current_context().map(String::from);
        let names = kubeconfig.names("contexts");
        let is_current = |name: &String| Some(name) == current.as_ref() || current.is_none() && names.len() == 1;
        let others = Vec::from_iter(names.iter().filter(|name| !is_current(name)).cloned());
        if others.len() < names.len() || names.is_empty() || current.is_some() {
            self.add(describe(&kubeconfig).map(Contents::Kubeconfig));
        }
        for name in others {
            let info = kubeconfig.use_context(&name).and_then(|()| describe(&kubeconfig));
            // Each would otherwise repeat the list, which grows with their square.
            let alone = |info| KubeconfigInfo { is_current: false, contexts: Vec::new(), ..info };
            self.add(info.map(alone).map(Contents::Kubeconfig));
        }
        let outer = self.place.take();
        for (entry, file) in kubeconfig.certificates_of_no_context() {
            self.place = Some(outer.iter().fold(entry, |entry, outer| format!("{outer}, {entry}")));
            each_item(file.as_bytes(), &mut |item| self.item(item, false));
        }
        self.place = outer;
    }
}

fn request(file: &[u8]) -> Result<Contents, InputError> {
    let der = super::bare::read(file)?.swap_remove(0).der?;
    let csr =
        Csr::parse(&der).map_err(|cause| InputError::damaged(format!("the request cannot be parsed: {cause}")))?;
    Ok(Contents::Request(RequestInfo::new(&csr, csr.prove(&Portable))))
}

fn describe(kubeconfig: &Kubeconfig) -> Result<KubeconfigInfo, InputError> {
    let text = |value: &Value| value.as_str().filter(|text| !text.is_empty()).map(String::from);
    let certificates = |slot: Slot, noun| -> Result<Vec<CertificateInfo>, InputError> {
        // One with no current context still has its list of contexts to show.
        let file = kubeconfig.entry(slot.entry()).is_ok().then(|| kubeconfig.embedded(slot)).transpose()?.flatten();
        let held = file.map(|file| read_certificates(&file, noun)).transpose()?.unwrap_or_default();
        Ok(held.iter().map(CertificateInfo::new).collect())
    };
    let root = &kubeconfig.0.0;
    let user = kubeconfig.entry("user").ok().and_then(Value::as_object);
    Ok(KubeconfigInfo {
        context: text(&root["current-context"]),
        is_current: true,
        contexts: kubeconfig.names("contexts"),
        server: kubeconfig
            .entry("cluster")
            .ok()
            .and_then(|cluster| text(&cluster["server"]))
            .map(|url| uri::without_user(&url)),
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
