//! A certificate together with its key, and the checks of whether it works.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use serde_json::json;
use zeroize::Zeroizing;

use super::Template;
use crate::crypto::{Crypto, Portable, SigningKey};
use crate::error::InputError;
use crate::read::read_certificates;
use crate::report::{CertificateInfo, SecretObject};
use crate::rules::{CLIENT_AUTH, Options, SERVER_AUTH, is_lower_word, is_object_name};
use crate::text::{listed, quoted};
use crate::time::{MINUTE, Timestamp};
use crate::trust::{find_path, judge_links};
use crate::x509::{ParsedCertificate, pem};

/// How far a signer's clock may be ahead of ours. Kubernetes' signers backdate by as much.
const CLOCK_SKEW: i64 = 5 * MINUTE as i64;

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

    /// Fails if the certificate has expired, or starts later than clock skew explains.
    pub fn check_dates(&self, now: Timestamp) -> Result<(), InputError> {
        match date_problem(&self.chain[0], now) {
            Some(problem) => Err(InputError::damaged(format!("the certificate {problem}"))),
            None => Ok(()),
        }
    }

    /// Fails unless a peer that has the CAs of `ca_file` would trust the certificate for the usages asked for.
    pub fn check_trust(&self, ca_file: &[u8], options: &Options, now: Timestamp) -> Result<(), InputError> {
        let roots = read_certificates(ca_file, "CA certificate")?;
        let purposes = asked_purposes(options);
        let problems = |path: &[&ParsedCertificate]| -> Vec<String> {
            let ca_problems = path.iter().filter_map(|ca| ca_problem(ca, &purposes, now));
            let link_problems = judge_links(&self.chain[0], path).into_iter().map(|finding| finding.message);
            ca_problems.chain(link_problems).collect()
        };
        let problem = match find_path(&self.chain, &roots, &|path| problems(path).len(), &Portable) {
            Ok(path) => problems(&path).into_iter().next(),
            Err(problem) => Some(problem),
        };
        match problem {
            Some(problem) => Err(InputError::damaged(format!("the CA file does not trust the certificate: {problem}"))),
            None => Ok(()),
        }
    }

    /// The CA that has taken over from the certificate's issuer, as PEM. That is the file's first, if it is newer and has
    /// the issuer's name, as after the switch of a rotation.
    pub fn successor_ca(&self, ca_file: &[u8]) -> Option<String> {
        let cas = read_certificates(ca_file, "CA certificate").ok()?;
        self.has_successor_in(&cas, &Portable).then(|| pem::encode_certificates(&cas[..1]))
    }

    pub(super) fn has_successor_in(&self, cas: &[ParsedCertificate], crypto: &dyn Crypto) -> bool {
        let [first, others @ ..] = cas else { return false };
        let is_predecessor = |ca: &&ParsedCertificate| {
            ca.raw_key != first.raw_key && ca.not_before <= first.not_before && first.is_named_after(ca)
        };
        others.iter().filter(is_predecessor).any(|ca| self.chain[0].is_signed_by(ca, crypto))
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
fn asked_purposes(options: &Options) -> Vec<String> {
    options.asked_usages().into_iter().filter(|usage| [CLIENT_AUTH, SERVER_AUTH].contains(&usage.as_str())).collect()
}

fn date_problem(certificate: &ParsedCertificate, now: Timestamp) -> Option<String> {
    if now >= certificate.not_after {
        return Some(format!("expired at {}", certificate.not_after));
    }
    let is_early = now.unix() + CLOCK_SKEW < certificate.not_before.unix();
    is_early
        .then(|| format!("is not valid before {}: check the clocks, here and at the signer", certificate.not_before))
}

fn ca_problem(ca: &ParsedCertificate, purposes: &[String], now: Timestamp) -> Option<String> {
    let missing = purposes.iter().find(|purpose| !ca.has_extended_usage(purpose));
    let problem = date_problem(ca, now)
        .or_else(|| missing.map(|purpose| format!("is not for {purpose}")))
        .or_else(|| ca.why_go_refuses().next().map(|defect| format!("is one that Go refuses: {defect}")))?;
    Some(format!("the CA {} {problem}", ca.name()))
}
