//! The steps of [`Signer::decide`](crate::Signer::decide), one at a time. They add no rule of their own.

use rand_core::TryCryptoRng;

use super::checked::{Checked, Error, Refused};
use super::gate;
use crate::crypto::Crypto;
use crate::error::InputError;
use crate::issue::{Authority, Unsigned};
use crate::request::Request;
use crate::rules::{Options, Report, conclude};
use crate::time::Timestamp;

impl Request {
    /// Says what Kubernetes would do with the request, and everything that must change.
    ///
    /// A manifest's spec is judged whatever its state, and what keeps a cluster's request from its
    /// certificate is a warning. A request to a signer that these options do not sign for is not `ok`.
    /// The error is for a damaged PEM block in a file of several, and for options that are wrong or
    /// contradict the manifest.
    pub fn check(&self, options: &Options, crypto: &dyn Crypto) -> Result<Report, InputError> {
        conclude(self, gate::check(self, options.clone(), crypto)?, crypto)
    }
}

impl Report {
    /// The only way to a [`Checked`].
    ///
    /// Signing asks more than checking does. A bare request's signer must have been named, and so
    /// must `legacy-unknown`; a manifest from a cluster must be approved and still waiting. Under a
    /// policy the signer must be one of its own, and a placeholder needs the caller's word for the requester.
    pub fn into_checked(self) -> Result<Checked, Error> {
        let checked = gate::admit(self.into_original())?;
        checked.require_passing(&checked.report.findings, checked.report.facts.options.strict)?;
        Ok(checked)
    }
}

impl Authority {
    /// Lays out the certificate that Kubernetes would issue at `now`. The CA must not have expired.
    /// For a signer of a policy, it also fails if the CA or one above it would make peers reject the certificate.
    pub fn prepare<R: TryCryptoRng + ?Sized>(
        &self,
        checked: &Checked,
        now: Timestamp,
        rng: &mut R,
    ) -> Result<Unsigned, InputError> {
        checked.prepare(self, now, rng).map_err(|error| match error {
            Error::Input(error) => error,
            Error::Refused(refused) => InputError::authority(&refused.report().message),
        })
    }
}

impl Unsigned {
    /// Refuses a certificate that would have any warning. `checked` is what it was prepared from.
    pub fn without_warnings(self, checked: &Checked) -> Result<Self, Refused> {
        checked.require_passing(&self.result.findings, true)?;
        Ok(self)
    }
}
