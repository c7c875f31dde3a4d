//! Issuing a certificate from a template, with no request.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::time::Duration;

use rand_core::TryCryptoRng;
use serde::Deserialize;

use super::template::Template;
use crate::crypto::PublicKey;
use crate::error::InputError;
use crate::issue::{Unsigned, canonical};
use crate::rules::{Claims, Options, Policy, judge_direct};
use crate::signer::{Error, Issued, Signer};
use crate::time::{Timestamp, seconds};
use crate::x509::Csr;

/// The options for issuing a certificate with no request.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(inline))]
#[serde(rename_all = "camelCase", default)]
#[non_exhaustive]
pub struct IssueOptions {
    /// What the certificate is for. The default is `server auth`, and whatever a policy requires.
    /// `digital signature` is added unless another key usage is listed.
    #[cfg_attr(feature = "schema", schemars(with = "Option<Vec<crate::schema::Usage>>"))]
    pub usages: Option<Vec<String>>,
    /// The lifetime. The default is the longest that the CA and its policy grant.
    #[serde(rename = "durationSeconds", deserialize_with = "seconds")]
    pub duration: Option<Duration>,
    /// The policy to apply, for a CA that was loaded without one.
    pub policy: Option<Policy>,
    /// The policy's signer whose rules apply. It is needed only if the policy has several.
    pub signer: Option<String>,
    /// The user name that a policy's placeholders stand for.
    pub requester: Option<String>,
    /// Values that you vouch for, such as the claims of a token that you have verified. A policy refers to one as
    /// `{claims.NAME}`.
    pub claims: Claims,
    /// Warnings count as errors, so that nothing is issued.
    pub strict: bool,
}

impl Signer {
    /// Lays out a certificate for `key` with the template's names. The policy applies as it does to a request.
    /// Without a policy, a subject that is Kubernetes' own, such as `system:masters`, is refused.
    pub fn issue<R: TryCryptoRng + ?Sized>(
        &self,
        template: &Template,
        key: &PublicKey,
        options: &IssueOptions,
        now: Timestamp,
        rng: &mut R,
    ) -> Result<Unsigned<Issued>, Error> {
        let options = self.bind(&options.as_check()?)?;
        // The names are encoded and parsed again, so that the rules see exactly what they would in a request.
        let unsigned = template.prepare_request(key)?;
        let csr = Csr::parse_unsigned(unsigned.bytes(), key.scheme())
            .map_err(|cause| InputError::call(format!("the template cannot be encoded: {cause}")))?;
        let ca = self.authority();
        if key == ca.public_key() {
            return Err(InputError::invalid("key", "the key is the CA's own: a certificate needs another").into());
        }
        if canonical(&csr.subject.describe()) == canonical(&ca.subject()) {
            let message = "the subject is the CA's own, so peers would take the certificate for a self-signed one";
            return Err(InputError::call(message).into());
        }
        self.prepare(judge_direct(csr, options, ca.certificate())?, now, rng)
    }
}

impl IssueOptions {
    fn as_check(&self) -> Result<Options, InputError> {
        let Self { usages, duration, policy, signer, requester, claims, strict } = self.clone();
        let options = Options { usages, policy, signer, requester, claims, strict, ..Options::new() };
        match duration {
            None => Ok(options),
            Some(lifetime) if lifetime.as_secs() > 0 => Ok(options.duration(lifetime)),
            Some(_) => Err(InputError::invalid("durationSeconds", "the lifetime must be at least one second")),
        }
    }
}
