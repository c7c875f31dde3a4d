//! A certificate together with its key.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use serde_json::json;
use zeroize::Zeroizing;

use super::Template;
use crate::crypto::{Crypto, SigningKey};
use crate::error::InputError;
use crate::read::read_certificates;
use crate::report::{CertificateInfo, SecretObject};
use crate::rules::{CLIENT_AUTH, Options, SERVER_AUTH, is_lower_word, is_object_name};
use crate::text::{listed, quoted};
use crate::time::Timestamp;
use crate::x509::{ParsedCertificate, pem};

/// A certificate, any intermediates after it, and the key that it is known to be for.
#[derive(Debug)]
pub struct Credential {
    pub(super) chain: Vec<ParsedCertificate>,
    key: SigningKey,
}

impl Credential {
    /// Reads both, which may be one file. It is an error if the first certificate is for another key.
    pub fn read(certificate_file: &[u8], key_file: &[u8], crypto: &dyn Crypto) -> Result<Self, InputError> {
        let chain = read_certificates(certificate_file, "certificate")?;
        let key = SigningKey::read(key_file, None, crypto)?;
        if !chain[0].has_key(key.public_key()) {
            return Err(InputError::call("the certificate is for another key"));
        }
        Ok(Self { chain, key })
    }

    /// Fails unless the certificate is what was asked for, can be used, and has not expired. A signer
    /// may issue anything, since the API server does not compare it with the request.
    pub fn check_fit(&self, template: &Template, options: &Options, now: Timestamp) -> Result<(), InputError> {
        let leaf = &self.chain[0];
        let mut missing = template.missing(leaf)?;
        let purposes = asked_purposes(options).into_iter();
        missing
            .extend(purposes.filter(|usage| !leaf.has_extended_usage(usage)).map(|usage| format!("the usage {usage}")));
        if !missing.is_empty() {
            return Err(InputError::damaged(format!("the certificate lacks {}", listed(missing))));
        }
        if let Some(defect) = leaf.why_go_refuses().next() {
            return Err(InputError::damaged(format!("Go refuses the certificate: {defect}")));
        }
        if now >= leaf.not_after {
            return Err(InputError::damaged(format!("the certificate expired at {}", leaf.not_after)));
        }
        Ok(())
    }

    /// What the certificate holds.
    pub fn inspect(&self) -> CertificateInfo {
        CertificateInfo::new(&self.chain[0])
    }

    /// The certificate and its intermediates.
    pub fn chain_pem(&self) -> String {
        pem::encode_certificates(&self.chain)
    }

    /// The key.
    pub fn key(&self) -> &SigningKey {
        &self.key
    }

    /// One file with the certificates and then the key, as the kubelet keeps them.
    pub fn to_pem(&self) -> Zeroizing<String> {
        [self.chain_pem().as_str(), &self.key.to_traditional_pem()].concat().into()
    }

    /// The YAML of a Secret of type `kubernetes.io/tls`.
    pub fn to_secret(&self, name: &str, namespace: Option<&str>) -> Result<Zeroizing<String>, InputError> {
        Self::check_secret_name(name, namespace)?;
        let mut secret = SecretObject(json!({
            "apiVersion": "v1",
            "kind": "Secret",
            "metadata": { "name": name },
            "type": "kubernetes.io/tls",
            "data": { "tls.crt": pem::encode_base64(self.chain_pem().as_bytes()) },
        }));
        secret.0["data"]["tls.key"] = pem::encode_base64(self.key.to_pem().as_bytes()).into();
        if let Some(namespace) = namespace {
            secret.0["metadata"]["namespace"] = namespace.into();
        }
        Ok(secret.to_yaml())
    }

    /// Fails as [`Credential::to_secret`] would, for callers that have not asked for the certificate yet.
    pub fn check_secret_name(name: &str, namespace: Option<&str>) -> Result<(), InputError> {
        let invalid = |kind: &str, name: &str| {
            Err(InputError::call(format!(
                "no {kind} can be called {}: use lower-case letters, digits and dashes",
                quoted(name)
            )))
        };
        match namespace {
            _ if !is_object_name(name) => invalid("Secret", name),
            Some(namespace) if !is_lower_word(namespace) => invalid("namespace", namespace),
            _ => Ok(()),
        }
    }
}

/// The requested usages that a TLS peer checks.
pub(super) fn asked_purposes(options: &Options) -> Vec<String> {
    options.asked_usages().into_iter().filter(|usage| [CLIENT_AUTH, SERVER_AUTH].contains(&usage.as_str())).collect()
}
