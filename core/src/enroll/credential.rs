//! A certificate together with its key, and the checks of whether it works.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use serde_json::json;
use zeroize::Zeroizing;

use super::Template;
use super::fitness::{has_successor_in, judge_contents, judge_dates, judge_trust, purposes_among};
use crate::crypto::{Crypto, Portable, SigningKey};
use crate::error::InputError;
use crate::read::{Slot, read_certificates, read_certificates_or_kubeconfig};
use crate::report::{CertificateInfo, Finding, SecretObject, joined_messages};
use crate::rules::{Options, is_lower_word, is_object_name};
use crate::text::quoted;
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
        Self::from_parts(chain, SigningKey::read(key_file, None, crypto)?)
    }

    /// Like [`read`](Self::read), for a key that is loaded already.
    pub fn with_key(certificate_file: &[u8], key: SigningKey) -> Result<Self, InputError> {
        Self::from_parts(read_certificates(certificate_file, "certificate")?, key)
    }

    fn from_parts(chain: Vec<ParsedCertificate>, key: SigningKey) -> Result<Self, InputError> {
        if !chain[0].has_key(key.public_key()) {
            return Err(InputError::call("the certificate is for another key"));
        }
        Ok(Self { chain, key })
    }

    /// Fails unless the certificate is what was asked for, can be used, and has not expired. A signer
    /// may issue anything, since the API server does not compare it with the request.
    pub fn check_fit(&self, template: &Template, options: &Options, now: Timestamp) -> Result<(), InputError> {
        let leaf = &self.chain[0];
        let mut findings = judge_contents(leaf, Some(template), &purposes_among(options.asked_usages()))?;
        if now >= leaf.not_after {
            findings.extend(judge_dates(leaf, now));
        }
        fail_on(&findings)
    }

    /// Fails if the certificate has expired, or starts later than clock skew explains.
    pub fn check_dates(&self, now: Timestamp) -> Result<(), InputError> {
        fail_on(judge_dates(&self.chain[0], now).as_slice())
    }

    /// Fails unless a peer that has the CAs of `ca_file` would trust the certificate for the usages asked for.
    pub fn check_trust(&self, ca_file: &[u8], options: &Options, now: Timestamp) -> Result<(), InputError> {
        let roots = read_certificates(ca_file, "CA certificate")?;
        fail_on(judge_trust(&self.chain, &roots, &purposes_among(options.asked_usages()), now, &Portable).as_slice())
    }

    /// The CA that has taken over from the certificate's issuer, as PEM. That is the file's first, if it is newer and has
    /// the issuer's name, as after the switch of a rotation.
    pub fn successor_ca(&self, ca_file: &[u8]) -> Option<String> {
        let cas = read_certificates(ca_file, "CA certificate").ok()?;
        has_successor_in(&self.chain[0], &cas, &Portable).then(|| pem::encode_certificates(&cas[..1]))
    }

    /// Fails if `current` is the better one: this one cannot be used yet, or would lose the CA file's trust.
    ///
    /// A CA file that does not trust `current` either is no reason to refuse: it may hold only the peers' CAs.
    pub fn check_replaces(
        &self,
        current: Option<&Self>,
        ca_file: Option<&[u8]>,
        options: &Options,
        now: Timestamp,
    ) -> Result<(), InputError> {
        let Some(current) = current.filter(|current| now < current.chain[0].not_after) else { return Ok(()) };
        // If neither certificate is valid yet, the one that starts earlier ends the outage sooner.
        if current.chain[0].not_before <= self.chain[0].not_before {
            self.check_dates(now)?;
        }
        let Some(ca_file) = ca_file else { return Ok(()) };
        let current_works = current.check_dates(now).is_ok() && current.check_trust(ca_file, options, now).is_ok();
        if current_works { self.check_trust(ca_file, options, now) } else { Ok(()) }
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
        Ok(self.secret_object(name, namespace, None)?.to_yaml())
    }

    /// Like [`to_secret`](Self::to_secret), with the certificates of `ca_file` as `ca.crt`. Nothing else of that file
    /// is copied. They must be CAs, but need not include the issuer, since they may be those of the peers.
    pub fn to_secret_with_ca(
        &self,
        name: &str,
        namespace: Option<&str>,
        ca_file: &[u8],
    ) -> Result<Zeroizing<String>, InputError> {
        Ok(self.secret_object(name, namespace, Some(ca_file))?.to_yaml())
    }

    pub(crate) fn secret_object(
        &self,
        name: &str,
        namespace: Option<&str>,
        ca_file: Option<&[u8]>,
    ) -> Result<SecretObject, InputError> {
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
        if let Some(file) = ca_file {
            let cas = pem::encode_certificates(&read_ca_option(file)?);
            secret.0["data"]["ca.crt"] = pem::encode_base64(cas.as_bytes()).into();
        }
        Ok(secret)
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

/// Reads the option `ca`, which may hold only CAs. A self-signed certificate counts, since a peer can trust it directly.
pub(super) fn read_ca_option(file: &[u8]) -> Result<Vec<ParsedCertificate>, InputError> {
    let cas = read_certificates_or_kubeconfig(file, Slot::ServerCa, "CA certificate");
    let cas = cas.map_err(|error| error.with_option("ca"))?;
    for ca in cas.iter().filter(|ca| !ca.is_self_issued()) {
        if let Some(problem) = ca.why_no_ca() {
            return Err(InputError::invalid("ca", format!("the certificate with the subject {} {problem}", ca.name())));
        }
    }
    Ok(cas)
}

fn fail_on(findings: &[Finding]) -> Result<(), InputError> {
    if findings.is_empty() { Ok(()) } else { Err(InputError::damaged(joined_messages(findings))) }
}
