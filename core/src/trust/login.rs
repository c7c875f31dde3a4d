//! Checks whether kubectl can present a kubeconfig's certificate at all.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use crate::crypto::{Crypto, KeyError, SigningKey};
use crate::error::InputError;
use crate::read::{Group, Groups, Kubeconfig, ReadFile, Slot, is_container, is_plain_pem, read_certificates, scan};
use crate::report::{Code, Finding};
use crate::text::offsets_of;
use crate::text::quoted;
use crate::x509::ParsedCertificate;

pub(super) const FIELD: &str = "kubeconfig";
const KEY_HELP: &str = "put in the key that the certificate was requested with, or get a new certificate";

/// Returns the current context's certificate chain, and the reasons why kubectl could not log in with it.
pub(super) fn presented_by(
    kubeconfig: &Kubeconfig,
    read: Option<ReadFile<'_>>,
    crypto: &dyn Crypto,
) -> Result<(Vec<ParsedCertificate>, Vec<Finding>), InputError> {
    let mut faults = kubeconfig.why_kubectl_refuses();
    let file = match (kubeconfig.embedded(Slot::Certificate)?, kubeconfig.path(Slot::Certificate), read) {
        (None, Some(path), Some(read)) => {
            let file = read(path).map_err(|cause| InputError::damaged(format!("{}: {cause}", quoted(path))))?;
            faults.extend((!is_plain_pem(&file)).then(|| format!("the file {} is not plain PEM", quoted(path))));
            file
        }
        _ => kubeconfig.require(Slot::Certificate, "certificate")?,
    };
    if let (Some(path), Some(read)) = (kubeconfig.path(Slot::ServerCa), read) {
        faults.extend(read(path).err().map(|cause| format!("its CA, {}: {cause}", quoted(path))));
    }
    let chain = read_certificates(&file, "certificate")?;
    let findings = faults.into_iter().map(|fault| cannot_load(FIELD, "the kubeconfig", &fault));
    let findings = findings.chain(judge_key(kubeconfig, &chain[0], read, crypto)).collect();
    Ok((chain, findings))
}

/// Checks a TLS Secret's key, because no server starts with a key that does not match its certificate.
pub(super) fn judge_secret(file: &[u8], leaf: &ParsedCertificate, crypto: &dyn Crypto) -> Option<Finding> {
    if !may_hold_a_key(file) {
        return None;
    }
    let mut groups = Groups::default();
    scan(file, None, &mut |location, item| groups.add(location, item)).ok()?;
    groups.list.retain(|group| !group.location.is_incidental);
    let has_leaf =
        |(_, group): &(usize, &Group)| group.certificates.iter().any(|certificate| certificate.der == leaf.der);
    let (own, _) =
        groups.list.iter().enumerate().filter(has_leaf).max_by_key(|(_, group)| group.location.is_own_credential())?;
    let keys = match groups.key_in_other_field(own) {
        Some(key) => Vec::from([key]),
        // If no field is named after the certificate's, any of the keys may be its key.
        None if is_container(file) => groups.list.iter().filter_map(|group| group.key.as_ref()).collect(),
        None => return None,
    };
    let mut fault = None;
    for key in keys {
        fault = Some(match key.key_der().and_then(|der| SigningKey::load(der, crypto)) {
            Ok(key) if leaf.has_key(key.public_key()) => return None,
            Err(KeyError::Unsupported | KeyError::NotImplemented) => return None,
            Ok(_) => (Code::KeyMismatch, "the Secret's key does not match its certificate"),
            Err(_) => (Code::FileUnreadable, "the Secret's key is damaged or empty"),
        });
    }
    fault.map(|(code, message)| code.error("certificate", message, KEY_HELP))
}

/// Returns false for most files that are only certificates in PEM, which then need no second scan. Objects have colons.
fn may_hold_a_key(file: &[u8]) -> bool {
    let has = |text: &str| offsets_of(text.as_bytes(), file).next().is_some();
    !file.starts_with(b"-----BEGIN CERTIFICATE-----") || has(":") || has("KEY")
}

pub(crate) fn cannot_load(field: &str, name: &str, fault: &str) -> Finding {
    let help =
        "fix that; kubectl config set-credentials and set-cluster, with --embed-certs, put PEM files in properly";
    Code::FileEncoding.error(String::from(field), format!("kubectl cannot use {name}: {fault}"), help)
}

fn judge_key(
    kubeconfig: &Kubeconfig,
    leaf: &ParsedCertificate,
    read: Option<ReadFile<'_>>,
    crypto: &dyn Crypto,
) -> Option<Finding> {
    let file = match (kubeconfig.embedded(Slot::Key), kubeconfig.path(Slot::Key), read) {
        (Ok(Some(file)), ..) => Ok(file),
        (Err(error), ..) => Err(format!("{error}")),
        (Ok(None), Some(path), Some(read)) => read(path).map_err(|cause| format!("{}: {cause}", quoted(path))),
        (Ok(None), Some(path), None) => {
            let message = format!("the key is in the file {}, which was not checked", quoted(path));
            return Some(Code::FileMissing.warning(FIELD, message, "make sure that it is the certificate's"));
        }
        (Ok(None), None, _) => {
            let message = "the kubeconfig has no key for its certificate, so kubectl cannot log in";
            return Some(Code::FileMissing.error(FIELD, message, KEY_HELP));
        }
    };
    match file.and_then(|file| SigningKey::read(&file, None, crypto).map_err(|error| format!("{error}"))) {
        Ok(key) if leaf.has_key(key.public_key()) => None,
        Ok(_) => {
            let message = "the kubeconfig's key does not match its certificate, so kubectl cannot log in";
            Some(Code::KeyMismatch.error(FIELD, message, KEY_HELP))
        }
        Err(cause) => Some(Code::FileUnreadable.error(FIELD, format!("kubectl cannot use the key: {cause}"), KEY_HELP)),
    }
}
