//! The one signer that every host calls.

use alloc::format;
use alloc::string::String;

use rand_core::TryCryptoRng;

use super::checked::{Checked, Error, Refused};
use super::gate;
use crate::crypto::Crypto;
use crate::error::InputError;
use crate::issue::{Authority, POD_BACKDATING, Unsigned};
use crate::objects::{Condition, PodRequestStatus, StatusChange};
use crate::read::Request;
use crate::report::{Certificate, Code, Finding, Verdict};
use crate::rules::{Options, Policy, Report};
use crate::time::Timestamp;
use crate::x509::Name;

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
    /// One for the built-in signers, or for those of a call's policy.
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
        let prepared =
            gate::admit(report).and_then(|checked| Ok((checked.prepare(&self.authority, now, rng)?, checked)));
        let (Unsigned { bytes, key, result: certificate, .. }, Checked { mut report, subject, .. }) = match prepared {
            Ok(prepared) => prepared,
            Err(Error::Refused(refused)) => return Ok(Decision::without_certificate(refused, now)),
            Err(Error::Input(error)) => return Err(error),
        };
        report.set_findings(certificate.findings.clone());
        if !report.ok {
            return Ok(Decision::Refuse(Refused::for_warnings(report, certificate.findings)));
        }
        let result = Issued { certificate, report, subject };
        Ok(Decision::Issue(Unsigned { bytes, key, result, complete: |issued, der| issued.certificate.complete(der) }))
    }

    /// Warns if the CA is one of those that an API server trusts for clients, or stands below one. `name` is that
    /// of a signer of one's own, and each trusted CA comes with what to call its owner.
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

    /// The call's options under this signer's policy.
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
    /// For a caller that wants a certificate, and writes no status.
    pub fn into_unsigned(self) -> Result<Unsigned<Issued>, Refused> {
        match self {
            Self::Issue(unsigned) => Ok(unsigned),
            Self::Fail(refused, _) | Self::Refuse(refused) | Self::Leave(refused) => Err(refused),
        }
    }

    pub(super) fn without_certificate(refused: Refused, now: Timestamp) -> Self {
        if refused.report().verdict == Verdict::Failed {
            let message = &refused.report().message;
            let condition = match refused.report().facts.pod {
                Some(pod) => Condition { last_update_time: Some(now), ..Condition::new("Denied", pod.denial, message) },
                None => Condition::failed(message, now),
            };
            Self::Fail(refused, condition)
        } else if refused.is_routine {
            Self::Leave(refused)
        } else {
            Self::Refuse(refused)
        }
    }
}

impl Issued {
    /// What to write into the request's status. With `chain`, the CA's intermediates follow the certificate. They
    /// always follow a pod's, and a custom signer's.
    pub fn status(&self, chain: bool) -> StatusChange {
        let Certificate { chain_pem, not_before, not_after, begin_refresh_at, .. } = &self.certificate;
        if let Some(refresh) = *begin_refresh_at {
            let signed = not_before.shifted(POD_BACKDATING);
            return StatusChange::Pod(PodRequestStatus::issued(chain_pem, [*not_before, refresh, *not_after], signed));
        }
        let chain = chain || self.report.signer_name.as_ref().is_some_and(|name| !name.starts_with("kubernetes.io/"));
        StatusChange::Certificate(if chain { &self.certificate.chain_pem } else { &self.certificate.pem }.clone())
    }

    /// The warnings about the CA that may keep others from trusting the certificate.
    pub fn trust_warnings(&self) -> impl Iterator<Item = &Finding> {
        let is_about_ca = |finding: &&Finding| finding.field == "ca" || finding.kind == Code::CaNameConstraint;
        self.certificate.findings.iter().filter(is_about_ca)
    }

    /// The certificate's subject, such as `O=system:nodes, CN=system:node:a`.
    pub fn subject(&self) -> String {
        Name::join(self.subject.issued())
    }
}
