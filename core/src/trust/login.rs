//! Checks whether kubectl can present a kubeconfig's certificate at all.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use crate::crypto::{Crypto, SigningKey};
use crate::error::InputError;
use crate::read::{
    Kubeconfig, ReadFile, Slot, has_damaged_secret_key, is_container, is_plain_pem, read_certificates,
    read_private_keys,
};
use crate::report::{Code, Finding};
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
    // If it is unclear which of several keys is meant, any of them may match.
    let meant = SigningKey::read(file, None, crypto).map(|key| Vec::from([key]));
    let Ok(keys) = meant.or_else(|_| read_private_keys(file, None, "key", crypto)) else {
        // A key that was left out or is encrypted cannot be compared, and is no fault.
        let damaged = || Code::FileUnreadable.error("certificate", "the Secret's key is damaged", KEY_HELP);
        return has_damaged_secret_key(file).then(damaged);
    };
    let message = "the Secret's key does not match its certificate";
    (is_container(file) && !keys.iter().any(|key| leaf.has_key(key.public_key())))
        .then(|| Code::KeyMismatch.error("certificate", message, KEY_HELP))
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
