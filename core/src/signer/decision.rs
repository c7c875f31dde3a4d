//! Deciding on a request. Every host signs through this.

use alloc::format;
use alloc::string::String;

use rand_core::TryCryptoRng;

use super::checked::{Checked, Error, Refused};
use super::gate;
use crate::crypto::Crypto;
use crate::error::InputError;
use crate::issue::{Authority, POD_BACKDATING, Unsigned};
use crate::objects::{Condition, PodRequestStatus, StatusChange};
use crate::report::{Certificate, Code, Finding};
use crate::request::Request;
use crate::rules::{KindFacts, Options, Policy, Report, is_custom_signer};
use crate::time::Timestamp;
use crate::x509::Name;

/// The findings with which a peer may reject a certificate because of its CA.
const TRUST_WARNINGS: [Code; 6] = [
    Code::CaNameConstraint,
    Code::CaNotYetValid,
    Code::CaWrong,
    Code::CertificateMalformed,
    Code::CertificateUsages,
    Code::OutlivesCa,
];

/// A CA, and the signers that it serves. It holds no key, so the key may live anywhere.
#[derive(Clone, Debug)]
pub struct Signer {
    pub(super) authority: Authority,
    pub(super) policy: Option<Policy>,
}

/// What a [`Signer`] does with a request.
#[derive(Clone, Debug)]
#[allow(clippy::large_enum_variant)]
pub enum Decision {
    /// Have the CA's key sign this.
    Issue(Unsigned<Issued>),
    /// It breaks its signer's rules: give it this condition, which is Failed or for a pod Denied.
    Fail(Refused, Condition),
    /// No API server would take it, the call is strict, or it must wait for another policy or CA. There is nothing to
    /// write.
    Refuse(Refused),
    /// It is for another signer, or is not waiting for a certificate.
    Leave(Refused),
}

/// A certificate, with the report on its request.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Issued {
    /// The certificate.
    pub certificate: Certificate,
    /// Its findings are the certificate's, with those that depend on the CA.
    pub report: Report,
    subject: Name,
}

impl Signer {
    /// Makes a signer for the built-in signer names, or for those of a call's policy.
    pub fn new(authority: Authority) -> Self {
        Self { authority, policy: None }
    }

    /// Binds it to the signers of a policy. No call can then add another.
    #[must_use]
    pub fn policy(self, policy: Policy) -> Self {
        Self { policy: Some(policy), ..self }
    }

    /// The CA.
    pub fn authority(&self) -> &Authority {
        &self.authority
    }

    /// Checks a request, and says what to do with it. The error is for a wrong call, or a CA that cannot sign.
    pub fn decide<R: TryCryptoRng + ?Sized>(
        &self,
        request: &Request,
        options: &Options,
        now: Timestamp,
        rng: &mut R,
        crypto: &dyn Crypto,
    ) -> Result<Decision, InputError> {
        let report = gate::check(request, self.bind(options)?, crypto)?;
        match self.prepare(report, now, rng) {
            Ok(unsigned) => Ok(Decision::Issue(unsigned)),
            Err(Error::Input(error)) => Err(error),
            Err(Error::Refused(refused)) => Ok(match refused.condition(now) {
                Some(condition) => Decision::Fail(refused, condition),
                None if refused.is_routine => Decision::Leave(refused),
                None => Decision::Refuse(refused),
            }),
        }
    }

    /// Passes a report through the gate, and lays out its certificate.
    pub(crate) fn prepare<R: TryCryptoRng + ?Sized>(
        &self,
        report: Report,
        now: Timestamp,
        rng: &mut R,
    ) -> Result<Unsigned<Issued>, Error> {
        let checked = gate::admit(report)?;
        let Unsigned { bytes, key, result: certificate, .. } = checked.prepare(&self.authority, now, rng)?;
        checked.require_passing(&certificate.findings, checked.report.facts.options.strict)?;
        let Checked { mut report, subject, .. } = checked;
        report.set_findings(certificate.findings.clone());
        let result = Issued { certificate, report, subject };
        Ok(Unsigned { bytes, key, result, complete: |issued, der| issued.certificate.complete(der) })
    }

    /// Warns if the CA is one of those that an API server trusts for clients, or stands below one. `name` is the
    /// custom signer's, and each trusted CA comes with the name of its owner for the message.
    pub fn shared_ca(&self, name: &str, trusted: &[(&str, &Authority)], crypto: &dyn Crypto) -> Option<Finding> {
        let vouches = |ca: &Authority| {
            let mut chain = self.authority.chain();
            chain.any(|link| link.has_key(ca.public_key()) || link.is_signed_by(ca.certificate(), crypto))
        };
        let (owner, _) = trusted.iter().find(|(_, ca)| vouches(ca))?;
        let message = format!(
            "the signer {name} shares its CA with {owner}, or has one below it, so its client certificates would log in to the API server"
        );
        Some(Code::CaShared.warning("ca", message, "give it a CA of its own"))
    }

    /// Returns the call's options with this signer's policy.
    pub(crate) fn bind(&self, options: &Options) -> Result<Options, InputError> {
        match (&self.policy, &options.policy) {
            (Some(own), Some(given)) if !own.is_same(given) => {
                Err(InputError::invalid("policy", "this CA has a policy, so the call cannot give another"))
            }
            (Some(own), _) => Ok(options.clone().policy(own.clone())),
            (None, _) => Ok(options.clone()),
        }
    }
}

impl Decision {
    /// Returns the certificate to sign, or the refusal. Use this if you write no status.
    pub fn into_unsigned(self) -> Result<Unsigned<Issued>, Refused> {
        match self {
            Self::Issue(unsigned) => Ok(unsigned),
            Self::Fail(refused, _) | Self::Refuse(refused) | Self::Leave(refused) => Err(refused),
        }
    }
}

impl Issued {
    /// What to write into the request's status. With `chain`, the CA's intermediates follow the certificate. They
    /// always follow a pod's, and a custom signer's.
    pub fn status(&self, chain: bool) -> StatusChange {
        let Certificate { pem, chain_pem, not_before, not_after, begin_refresh_at, .. } = &self.certificate;
        match self.report.facts.kind {
            KindFacts::Csr(_) if chain || is_custom_signer(&self.report.facts.spec.signer_name) => {
                StatusChange::Certificate(chain_pem.clone())
            }
            KindFacts::Csr(_) => StatusChange::Certificate(pem.clone()),
            KindFacts::Pod(_) => {
                let times = [*not_before, begin_refresh_at.unwrap_or(*not_before), *not_after];
                StatusChange::Pod(PodRequestStatus::issued(chain_pem, times, not_before.shifted(POD_BACKDATING)))
            }
        }
    }

    /// The warnings about the CA that may keep others from trusting the certificate.
    pub fn trust_warnings(&self) -> impl Iterator<Item = &Finding> {
        self.certificate.findings.iter().filter(|finding| TRUST_WARNINGS.contains(&finding.kind))
    }

    /// The certificate's subject, such as `O=system:nodes, CN=system:node:a`.
    pub fn subject(&self) -> String {
        Name::join(self.subject.issued())
    }
}
