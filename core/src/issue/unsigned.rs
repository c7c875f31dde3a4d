//! Signing in two phases: prepare gives the bytes to sign, and finish takes the signature.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use rand_core::TryCryptoRng;
use serde::Serialize;

use super::authority::{Authority, check_key};
use crate::crypto::{Crypto, PublicKey, SigningKey, der_to_fixed};
use crate::error::InputError;
use crate::report::Finding;
use crate::rules::{Checked, Refused};
use crate::text::hex;
use crate::time::{BACKDATING, Timestamp};
use crate::x509::{AltNames, Draft, Role, Usages, attach, pem, random_serial, sign};

/// A certificate that lacks only its signature.
#[derive(Clone, Debug)]
pub struct Unsigned {
    bytes: Vec<u8>,
    ca_key: PublicKey,
    /// Its `pem` is still empty, and its `chain_pem` has only the intermediates.
    certificate: Certificate,
}

/// An issued certificate.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Certificate {
    /// The certificate alone, as Kubernetes issues it.
    pub pem: String,
    /// The certificate, and then the intermediates of the CA's file.
    pub chain_pem: String,
    /// The serial number, in lower-case hex.
    pub serial: String,
    /// The start: five minutes before it was signed.
    pub not_before: Timestamp,
    /// The end.
    pub not_after: Timestamp,
    /// The request's warnings, and those that depend on the CA.
    pub findings: Vec<Finding>,
}

/// What a certificate certifies, as a signer's rules or kubeadm's profiles have passed it.
pub(crate) struct Leaf<'a> {
    /// The content of its SEQUENCE.
    pub(crate) subject: &'a [u8],
    pub(crate) key: &'a PublicKey,
    pub(crate) usages: Usages,
    pub(crate) alt_names: &'a AltNames,
}

impl Authority {
    /// Lays out the certificate that Kubernetes would issue at `now`. The CA must not have expired.
    pub fn prepare<R: TryCryptoRng + ?Sized>(
        &self,
        checked: &Checked,
        now: Timestamp,
        rng: &mut R,
    ) -> Result<Unsigned, InputError> {
        let grant = &checked.grant;
        let (end, capped) = self.end_of(grant, now);
        let subject = &grant.subject.encode_issued();
        let leaf = Leaf { subject, key: &grant.key, usages: grant.usages, alt_names: &grant.alt_names };
        self.lay_out(&leaf, checked.report().findings.iter().cloned().chain(capped).collect(), now, end, rng)
    }

    pub(crate) fn lay_out<R: TryCryptoRng + ?Sized>(
        &self,
        leaf: &Leaf<'_>,
        mut findings: Vec<Finding>,
        now: Timestamp,
        end: Timestamp,
        rng: &mut R,
    ) -> Result<Unsigned, InputError> {
        self.check_usable(now)?;
        let ca = self.valid_at(now);
        let (not_before, not_after) = (now.shifted(-BACKDATING), end.min(ca.not_after()));
        findings.extend(ca.judge_end(end));
        findings.extend(ca.judge_lineage(leaf, now, not_after));
        let serial = random_serial(rng)?;
        let draft = Draft {
            serial: &serial,
            scheme: self.key.scheme(),
            issuer: &ca.certificate().raw_subject,
            issuer_key_id: ca.certificate().key_id.as_deref(),
            not_before,
            not_after,
            subject: leaf.subject,
            key: leaf.key,
            usages: leaf.usages,
            alt_names: leaf.alt_names,
            role: Role::Leaf,
        };
        let certificate = Certificate {
            pem: String::new(),
            chain_pem: ca.intermediates_pem.clone(),
            serial: hex(&serial),
            not_before,
            not_after,
            findings,
        };
        Ok(Unsigned { bytes: draft.encode()?, ca_key: self.key.clone(), certificate })
    }

    /// Succeeds if `signature` is the CA key's over `message`, in a form that [`Unsigned::finish`] takes.
    pub fn verify_signature(&self, message: &[u8], signature: &[u8], crypto: &dyn Crypto) -> Result<(), InputError> {
        verified(&self.key, message, signature, crypto).map(drop)
    }
}

impl Unsigned {
    /// What the CA's key must sign, with its [`PublicKey::scheme`]. They are not hashed yet.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Refuses a certificate that would have any warning. `checked` is what it was prepared from.
    pub fn without_warnings(self, checked: &Checked) -> Result<Self, Refused> {
        if self.certificate.findings.is_empty() { Ok(self) } else { Err(checked.refuse_for(self.certificate.findings)) }
    }

    /// Signs with the key that was loaded with the CA.
    pub fn sign<R: TryCryptoRng + ?Sized>(self, key: &SigningKey, rng: &mut R) -> Result<Certificate, InputError> {
        check_key(&self.ca_key, key)?;
        let der = sign(&self.bytes, key, rng)?;
        Ok(self.complete(&der))
    }

    /// Takes a signature made elsewhere, and verifies it. For ECDSA it may be DER or `r || s`.
    pub fn finish(self, signature: &[u8], crypto: &dyn Crypto) -> Result<Certificate, InputError> {
        let signature = verified(&self.ca_key, &self.bytes, signature, crypto)?;
        let der = attach(&self.bytes, &self.ca_key, signature)?;
        Ok(self.complete(&der))
    }

    fn complete(mut self, der: &[u8]) -> Certificate {
        self.certificate.pem = pem::encode(pem::CERTIFICATE, der);
        self.certificate.chain_pem.insert_str(0, &self.certificate.pem);
        self.certificate
    }
}

/// The signature as providers have it.
fn verified(key: &PublicKey, message: &[u8], signature: &[u8], crypto: &dyn Crypto) -> Result<Vec<u8>, InputError> {
    let readings = match key {
        PublicKey::Ecdsa { curve, .. } => {
            [(signature.len() == 2 * curve.field_bytes()).then(|| signature.to_vec()), der_to_fixed(*curve, signature)]
        }
        _ => [Some(signature.to_vec()), None],
    };
    readings.into_iter().flatten().find(|reading| crypto.verify(key, key.scheme(), message, reading)).ok_or_else(|| {
        let scheme = key.scheme().describe();
        InputError::authority(format!("the signature does not match the CA certificate's key: it must be {scheme}, by that key, over the bytes given"))
    })
}
