//! Looking at certificates, kubeconfigs and revocation lists.

use alloc::string::String;
use alloc::vec;
use alloc::vec::Vec;

use serde_json::Value;

use super::armor::Content;
use super::credentials::{holds, read_certificates, read_crls};
use super::kubeconfig::{Kubeconfig, Slot};
use crate::error::InputError;
use crate::report::{CertificateInfo, Contents, KubeconfigInfo, RevocationListInfo};
use crate::x509::uri;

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

/// Decodes a kubeconfig, or every certificate and revocation list of a file. It is empty if the
/// file holds none of those.
pub fn inspect_contents(file: &[u8]) -> Result<Vec<Contents>, InputError> {
    if let Some(kubeconfig) = Kubeconfig::detect(file) {
        return Ok(vec![Contents::Kubeconfig(describe(&kubeconfig?)?)]);
    }
    let mut found = Vec::new();
    if holds(file, Content::Certificate) {
        let certificates = read_certificates(file, "certificate")?;
        found.extend(certificates.iter().map(CertificateInfo::new).map(Contents::Certificate));
    }
    if holds(file, Content::RevocationList) {
        found.extend(read_crls(file)?.iter().map(RevocationListInfo::new).map(Contents::RevocationList));
    }
    Ok(found)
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
        contexts: root["contexts"].as_array().into_iter().flatten().filter_map(|entry| text(&entry["name"])).collect(),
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
