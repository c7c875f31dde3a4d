//! What a certificate is to say, and for how long.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::time::Duration;

use crate::crypto::PublicKey;
use crate::error::InputError;
use crate::report::{Code, Finding};
use crate::time::{BACKDATING, HOUR, MINUTE, Timestamp, describe_duration};
use crate::x509::{AltNames, ParsedCertificate, Role, Usages};

/// From here up the backdating comes out of the lifetime; below, it is added.
const SHORT_LIFETIME: u64 = 8 * HOUR;
/// It leaves three minutes for clock skew and for the write.
pub(crate) const POD_BACKDATING: i64 = 2 * MINUTE as i64;
const EARLIEST_REFRESH: i64 = 10 * MINUTE as i64;
pub(super) const LIFETIME_FIELD: &str = "spec.expirationSeconds";

/// What a signer's rules, a profile of kubeadm's or the maker of a CA has allowed.
#[derive(Clone, Debug)]
pub(crate) struct Grant {
    /// The content of its SEQUENCE.
    pub(crate) subject: Vec<u8>,
    pub(crate) key: PublicKey,
    pub(crate) usages: Usages,
    pub(crate) alt_names: AltNames,
    pub(crate) role: Role,
    pub(crate) lifetime: Lifetime,
}

/// A grant's own rule for when its certificate ends. None outlasts its CA.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Lifetime {
    /// kube-controller-manager's: the least of what is asked for and what the policy and the CA allow.
    Requested { seconds: Option<u64>, policy_limit: Option<u64>, spares_short: bool, is_custom_signer: bool },
    /// From now, whatever the CA's longest lifetime.
    Exact(Duration),
    /// The API server's for a pod: it starts within five minutes of now, and the backdating counts.
    Pod { seconds: u64, age_from: Option<Timestamp> },
}

impl Lifetime {
    pub(super) fn start(self, now: Timestamp) -> Timestamp {
        now.shifted(if matches!(self, Self::Pod { .. }) { -POD_BACKDATING } else { -BACKDATING })
    }

    /// Follows `PermissiveSigningPolicy` in `pkg/controller/certificates/authority/policies.go`.
    pub(super) fn end(self, now: Timestamp, ca_limit: Duration) -> Timestamp {
        match self {
            Self::Exact(lifetime) => now.after(lifetime),
            Self::Pod { seconds, .. } => self.start(now).after(Duration::from_secs(seconds).min(ca_limit)),
            Self::Requested { seconds, policy_limit, spares_short, .. } => {
                let granted = [seconds, policy_limit].into_iter().flatten().fold(ca_limit.as_secs(), u64::min);
                let start = if spares_short && granted < SHORT_LIFETIME { now } else { now.shifted(-BACKDATING) };
                start.after(Duration::from_secs(granted))
            }
        }
    }

    /// Whether it also ends with the CAs above the issuer. Kubernetes' own signers look at the issuer alone.
    pub(super) fn ends_with_chain(self) -> bool {
        matches!(self, Self::Pod { .. } | Self::Requested { is_custom_signer: true, .. })
    }

    /// When a pod is to renew. Services mostly appear while a Pod is young, so it waits for as long as it has
    /// existed. At least half of the lifetime is left for an outage. `cut_by` is the CA that it ends with, if any.
    pub(super) fn refresh(
        self,
        start: Timestamp,
        end: Timestamp,
        cut_by: Option<&ParsedCertificate>,
    ) -> Result<Option<Timestamp>, InputError> {
        let Self::Pod { age_from, .. } = self else { return Ok(None) };
        let seconds = end.unix() - start.unix();
        if seconds < HOUR as i64 {
            let (name, help) = match cut_by {
                Some(ca) => (format!(" {}", ca.name()), "renew that CA, and put it into the CA's file"),
                None => (String::new(), "raise its maximum duration"),
            };
            return Err(InputError::authority(format!(
                "the CA{name} grants a certificate only until {end}, and a pod's must last an hour: {help}"
            )));
        }
        let now = start.shifted(POD_BACKDATING);
        let by_age = age_from.map_or(i64::MAX, |created| POD_BACKDATING + now.unix() - created.unix());
        Ok(Some(start.shifted(by_age.clamp(EARLIEST_REFRESH, seconds / 2))))
    }

    /// Warns if the CA's limit shortens it. The rules have warned of the policy's.
    pub(super) fn capped_by(self, ca_limit: Duration) -> Option<Finding> {
        let Self::Requested { seconds: Some(asked), policy_limit, .. } = self else { return None };
        let longest = ca_limit.as_secs();
        if asked <= longest || policy_limit.is_some_and(|limit| limit <= longest) {
            return None;
        }
        let asked = describe_duration(Duration::from_secs(asked));
        let message =
            format!("the request asks for {asked}, but the CA grants at most {}", describe_duration(ca_limit));
        let help = "renew the certificate sooner, or raise the CA's maximum duration";
        Some(Code::LifetimeCapped.warning(LIFETIME_FIELD, message, help))
    }
}
