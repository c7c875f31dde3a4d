//! Whether to renew a certificate, when to try, and whether to accept the answer.
//!
//! Everything here is a pure function of its arguments. It knows nothing of where certificates are stored.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::fmt;

use super::fitness::purposes_among;
use super::renewal_reasons::Requirements;
pub use super::renewal_reasons::{Issuers, Reason, ReasonKind};
use super::renewal_time::due_time;
pub use super::retry::{Attempt, Outcome};
use super::{Credential, Template};
use crate::crypto::Crypto;
use crate::error::InputError;
use crate::issue::Authority;
use crate::read::read_certificates;
use crate::report::Code;
use crate::rules::Options;
use crate::time::Timestamp;
use crate::x509::ParsedCertificate;

const STALE_SIGNER: &str = "the signer still uses a CA that another has taken over from. Give it the CA that now \
    signs, and restart it: that is kube-controller-manager on every control plane, or the Secret of csrkit's \
    controller, which the chart calls csrkit-ca";

/// What certificates are judged against at one moment.
#[derive(Clone, Copy)]
pub struct Rules<'a> {
    /// The signer and the usages to ask for.
    pub options: &'a Options,
    /// The CAs that are published beside the certificate, as `ca.crt`.
    pub published_cas: Option<&'a str>,
    /// The CAs that say which CA should be signing.
    pub issuers: Option<Issuers<&'a [u8]>>,
    /// The current time.
    pub now: Timestamp,
    /// Spreads renewals and retries over time. With zero, a certificate is due at 70 percent of its lifetime.
    pub jitter: u32,
    /// The provider.
    pub crypto: &'a dyn Crypto,
}

/// The certificate in use, and what is known of its history.
#[derive(Clone, Copy)]
pub struct Stored<'a> {
    /// The certificate and its key.
    pub credential: &'a Credential,
    /// When it arrived from the signer, if that is known.
    pub received: Option<Timestamp>,
    /// The CAs that must trust it. Leave out a bundle that never has, since it may hold only the peers' CAs.
    pub trusted_by: Option<&'a str>,
}

/// What to do about a certificate.
#[derive(Clone, Debug)]
pub struct RenewalDecision {
    /// The reasons to renew, in the order of their kinds. It is empty if the certificate is fine.
    pub reasons: Vec<Reason>,
    /// When to look again if there is no reason to renew. Without a certificate, that is now.
    pub renew_at: Timestamp,
    /// When to ask if there is a reason, given the last attempt. It is never in the past.
    pub retry_at: Timestamp,
}

/// Why a new certificate must not be stored.
#[derive(Clone, Debug)]
pub struct Rejection {
    /// Whether the attempt counts as [`Outcome::StaleSigner`].
    pub is_signer_stale: bool,
    /// The explanation.
    pub message: String,
}

impl Rules<'_> {
    /// Decides whether to renew, and when. No back-off outlasts a certificate that is still valid.
    pub fn decide(&self, template: &Template, stored: Option<Stored<'_>>, last: Option<Attempt>) -> RenewalDecision {
        let Some(stored @ Stored { credential, trusted_by, .. }) = stored else {
            let retry_at = last.map_or(self.now, |last| last.urgent().retry_at(None, self.now, self.jitter));
            return RenewalDecision { reasons: [Reason::missing()].into(), renew_at: self.now, retry_at };
        };
        let renew_at = self.renew_at(stored);
        let trusted = trusted_by.map(|cas| read_cas(cas.as_bytes()).unwrap_or_default());
        let issuing = self.issuers.and_then(|issuers| read_cas(issuers.cas()));
        let requirements = Requirements {
            template: Some(template),
            purposes: purposes_among(self.options.asked_usages()),
            trusted: trusted.as_deref(),
            issuers: self.issuers.zip(issuing.as_deref()).map(|(issuers, cas)| issuers.with_cas(cas)),
            renew_at,
        };
        // A Node may have an invalid name among its addresses. The attempt to renew then reports that.
        let reasons = requirements
            .reasons(&credential.chain, self.now, self.crypto)
            .unwrap_or_else(|error| [Reason::unusable(Code::TemplateUnmet, error.to_string())].into());
        // A certificate from the old CA is better than one that is unusable or due, so then the signer is asked again.
        let accepts_any_issuer =
            reasons.iter().any(|reason| matches!(reason.kind, ReasonKind::Unusable | ReasonKind::Due));
        let expiry = Some(credential.chain[0].not_after);
        let retry_at = match last {
            Some(last) if accepts_any_issuer => last.urgent().retry_at(expiry, self.now, self.jitter),
            Some(last) => last.retry_at(expiry, self.now, self.jitter).min(renew_at),
            None => self.now,
        };
        RenewalDecision { reasons, renew_at, retry_at }
    }

    /// When the certificate is due, by the rule of [`renewal_time`](super::renewal_time()).
    pub fn renew_at(&self, stored: Stored<'_>) -> Timestamp {
        due_time(&stored.credential.chain[0], stored.received, self.jitter)
    }

    /// Fails unless the signer's answer is better than the stored certificate, which is renewed for `reasons`.
    pub fn check_answer(
        &self,
        answer: &Credential,
        stored: Option<Stored<'_>>,
        reasons: &[Reason],
    ) -> Result<(), Rejection> {
        let reject = |why: &dyn fmt::Display, is_signer_stale| Rejection {
            is_signer_stale,
            message: format!("the signer's answer is not stored: {why}"),
        };
        self.check_replacement(answer, stored.map(|stored| stored.credential)).map_err(|why| reject(&why, false))?;
        // If the issuer is all that is wrong, an answer with the same fault is no improvement.
        match (reasons.first().map(|reason| reason.kind), stored.and_then(|stored| stored.trusted_by)) {
            (Some(ReasonKind::Untrusted), Some(cas)) => {
                answer.check_trust(cas.as_bytes(), self.options, self.now).map_err(|why| reject(&why, true))
            }
            (Some(ReasonKind::Superseded), _) if self.is_superseded(answer) => Err(reject(&STALE_SIGNER, true)),
            _ => Ok(()),
        }
    }

    /// Fails if `old` works and `new` would not.
    pub fn check_replacement(&self, new: &Credential, old: Option<&Credential>) -> Result<(), InputError> {
        new.check_replaces(old, self.published_cas.map(str::as_bytes), self.options, self.now)?;
        match (self.published_cas, self.issuers) {
            // A kubelet publishes no CAs, but a certificate that its cluster does not trust would lock it out.
            (None, Some(issuers)) => new
                .check_replaces(old, Some(issuers.cas()), self.options, self.now)
                .map_err(|why| InputError::damaged(format!("{why}. Most likely {STALE_SIGNER}"))),
            _ => Ok(()),
        }
    }

    /// Fails unless the certificate has the names and usages, and is valid now.
    pub fn check_usable(&self, template: &Template, credential: &Credential) -> Result<(), InputError> {
        credential.check_fit(template, self.options, self.now)?;
        credential.check_dates(self.now)
    }

    /// Whether these CAs trust the certificate now, for the usages asked for.
    pub fn is_trusted(&self, credential: &Credential, cas: &str) -> bool {
        credential.check_trust(cas.as_bytes(), self.options, self.now).is_ok()
    }

    /// Whether less than a twentieth of the lifetime remains. Its owner would have renewed it with a tenth left.
    pub fn is_abandoned(&self, credential: &Credential) -> bool {
        let (start, end) = (credential.chain[0].not_before.unix(), credential.chain[0].not_after.unix());
        (end - self.now.unix()) * 20 < end - start
    }

    fn is_superseded(&self, credential: &Credential) -> bool {
        let Some(issuers) = self.issuers else { return false };
        read_cas(issuers.cas()).is_some_and(|cas| issuers.with_cas(&*cas).supersede(&credential.chain, self.crypto))
    }
}

fn read_cas(file: &[u8]) -> Option<Vec<ParsedCertificate>> {
    read_certificates(file, "CA certificate").ok()
}

/// The PEM to publish as `ca.crt`. It has only the file's certificates, since the file may hold a key too.
pub fn publishable_cas(file: &[u8], now: Timestamp) -> Result<String, InputError> {
    let cas = Authority::from_bundle(file)?;
    if cas.iter().all(|ca| ca.not_after() <= now) {
        return Err(InputError::authority("every CA in it has expired"));
    }
    Ok(cas.iter().map(Authority::certificate_pem).collect())
}
