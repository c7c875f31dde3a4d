//! The contents and the lifetime of a certificate that may be issued.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::time::Duration;

use crate::crypto::PublicKey;
use crate::error::InputError;
use crate::report::{Code, Finding};
use crate::time::{BACKDATING, HOUR, MINUTE, Timestamp, describe_duration};
use crate::x509::{AltNames, ParsedCertificate, Role, Usages};

/// Backdating is added to a lifetime that is shorter than this, and is taken out of any other.
const SHORT_LIFETIME: u64 = 8 * HOUR;
/// The API server allows five minutes, so this leaves three for clock skew and for the write.
pub(crate) const POD_BACKDATING: i64 = 2 * MINUTE as i64;
const EARLIEST_REFRESH: i64 = 10 * MINUTE as i64;
pub(super) const LIFETIME_FIELD: &str = "spec.expirationSeconds";

/// What a signer's rules, a profile of kubeadm's or the maker of a CA has allowed.
#[derive(Clone, Debug)]
pub(crate) struct Grant {
    /// The content of the subject's SEQUENCE.
    pub(crate) subject: Vec<u8>,
    pub(crate) key: PublicKey,
    pub(crate) usages: Usages,
    pub(crate) alt_names: AltNames,
    pub(crate) role: Role,
    pub(crate) lifetime: Lifetime,
}

/// The rule for a certificate's validity period. No certificate outlasts its CA.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Lifetime {
    /// kube-controller-manager's rule: the shortest of the requested lifetime, the policy's limit and the CA's limit.
    Requested { seconds: Option<u64>, policy_limit: Option<u64>, spares_short: bool, is_custom_signer: bool },
    /// This long from now, regardless of the CA's maximum duration.
    Exact(Duration),
    /// The API server's rule for a pod: the certificate starts within five minutes of now, and backdating counts.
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
                let start = if spares_short && granted < SHORT_LIFETIME { now } else { self.start(now) };
                start.after(Duration::from_secs(granted))
            }
        }
    }

    /// Returns whether the whole chain limits the lifetime. Kubernetes' built-in signers consider only the issuer.
    pub(super) fn ends_with_chain(self) -> bool {
        matches!(self, Self::Pod { .. } | Self::Requested { is_custom_signer: true, .. })
    }

    /// Returns when a pod should renew. `cut_by` is the CA whose expiry has shortened the certificate, if any.
    ///
    /// Services mostly appear while a Pod is young, so the wait equals the Pod's age. At least half of the lifetime
    /// remains, to survive an outage.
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

    /// Warns if the CA's limit shortens the lifetime. The rules have already warned of the policy's limit.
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
