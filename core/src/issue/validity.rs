//! When a certificate starts and ends, as kube-controller-manager works it out.

use alloc::format;
use alloc::vec::Vec;
use core::time::Duration;

use super::authority::Authority;
use crate::error::InputError;
use crate::report::{Code, Finding, Grant};
use crate::time::{BACKDATING, HOUR, Timestamp, describe_duration};

/// From here up the backdating comes out of the lifetime; below, it is added.
const SHORT_LIFETIME: u64 = 8 * HOUR;
const FIELD: &str = "spec.expirationSeconds";

impl Authority {
    /// Fails if the CA could sign nothing at `now`: it has expired, or its maximum duration is zero.
    pub fn check_usable(&self, now: Timestamp) -> Result<(), InputError> {
        let ca = self.valid_at(now).certificate();
        self.check_max_duration()?;
        if now >= ca.not_after {
            return Err(InputError::authority(format!("the CA {} expired at {}", ca.name(), ca.not_after)));
        }
        Ok(())
    }

    /// The part of [`Authority::check_usable`] that needs no clock, and so can be done at load.
    #[doc(hidden)]
    pub fn check_max_duration(&self) -> Result<(), InputError> {
        if self.max_duration.as_secs() == 0 {
            return Err(InputError::authority("the CA's maximum duration must be at least one second"));
        }
        Ok(())
    }

    /// When the certificate would end if its CA did not, and any warning about that.
    pub(super) fn end_of(&self, grant: &Grant, now: Timestamp) -> (Timestamp, Vec<Finding>) {
        let longest = self.max_duration.as_secs();
        let words = |seconds| describe_duration(Duration::from_secs(seconds));
        let mut findings = Vec::new();

        let lifetime = [grant.expiration_seconds, grant.max_seconds].into_iter().flatten().fold(longest, u64::min);
        let is_cas_limit = grant.max_seconds.is_none_or(|policy| policy > longest);
        if let Some(asked) = grant.expiration_seconds.filter(|asked| *asked > longest && is_cas_limit) {
            let message =
                format!("the request asks for {}, but the CA grants at most {}", words(asked), words(longest));
            findings.push(Code::LifetimeCapped.warning(
                FIELD,
                message,
                "renew the certificate sooner, or raise the CA's maximum duration",
            ));
        }

        let counted_from = if lifetime < SHORT_LIFETIME { now } else { now.shifted(-BACKDATING) };
        (counted_from.after(Duration::from_secs(lifetime)), findings)
    }

    /// Warns if a certificate cannot last until `uncut`.
    pub(super) fn judge_end(&self, uncut: Timestamp) -> Option<Finding> {
        let end = self.not_after();
        (uncut > end).then(|| {
            let message =
                format!("the lifetime is cut short: the certificate ends with its CA at {end}, not at {uncut}");
            Code::LifetimeCutByCa.warning(FIELD, message, "renew or replace the CA before then")
        })
    }
}
