//! Uses the Leases to explain why a signer or an approver does not act.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::time::Duration;

use super::diagnosis::{Cause, Reason, Step, describe};
use super::objects::Lease;
use crate::rules::is_object_name;
use crate::text::quoted;
use crate::time::{Timestamp, describe_duration};

/// The holder's clock may differ from ours by this many seconds.
const CLOCK_SKEW: i64 = 30;
const MANAGER_PODS: &str = "--namespace kube-system --selector component=kube-controller-manager";
const CSRKIT_PODS: &str = "--all-namespaces --selector 'app.kubernetes.io/name in (csrkit,csrkit-controller)'";

impl Lease {
    /// The name of kube-controller-manager's Lease.
    pub const MANAGER: &str = "kube-controller-manager";
    /// The namespace of that Lease.
    pub const MANAGER_NAMESPACE: &str = "kube-system";
    /// The default name of csrkit's Lease.
    pub const CSRKIT: &str = "csrkit-controller";

    fn idle_seconds(&self, now: Timestamp) -> Option<i64> {
        Some(now.unix() - self.spec.renew_time.as_ref()?.parse::<Timestamp>().ok()?.unix())
    }

    fn is_held(&self, now: Timestamp) -> bool {
        let is_recent = |idle| idle - CLOCK_SKEW <= self.spec.lease_duration_seconds;
        !self.spec.holder_identity.is_empty() && self.idle_seconds(now).is_some_and(is_recent)
    }

    /// A holder's identity starts with its pod's name. That is validated, because any tenant can write such a Lease.
    fn log_command(&self) -> Option<String> {
        let (namespace, pod) = (&self.metadata.namespace, self.spec.holder_identity.split('_').next()?);
        (is_object_name(namespace) && is_object_name(pod))
            .then(|| format!("kubectl logs --namespace {namespace} {pod}"))
    }

    fn describe(&self, now: Timestamp) -> String {
        let (name, holder) = (&self.metadata.name, &self.spec.holder_identity);
        match self.idle_seconds(now).and_then(|idle| u64::try_from(idle).ok()) {
            _ if self.is_held(now) => format!("{name} runs, as {}", quoted(holder)),
            Some(idle) if !holder.is_empty() => {
                format!("{name} last renewed its Lease {} ago", describe_duration(Duration::from_secs(idle)))
            }
            _ => format!("{name} has given up its Lease"),
        }
    }
}

/// Only a built-in signer can be kube-controller-manager's.
fn candidates(leases: &[Lease], is_built_in: bool) -> impl Iterator<Item = &Lease> {
    leases.iter().filter(move |lease| is_built_in || lease.metadata.name != Lease::MANAGER)
}

/// Says which controllers are running, as the end of a message. `leases` is None if they could not be read.
pub(super) fn who_runs(leases: Option<&[Lease]>, is_built_in: bool, now: Timestamp) -> String {
    let Some(leases) = leases else { return "the Leases could not be read".into() };
    let states = Vec::from_iter(candidates(leases, is_built_in).map(|lease| lease.describe(now)));
    if !states.is_empty() {
        states.join(", and ")
    } else if is_built_in {
        "neither kube-controller-manager nor csrkit has a Lease, so whether they run is not known".into()
    } else {
        "csrkit has no Lease, so whether it runs is not known".into()
    }
}

pub(super) fn silent_signer(leases: Option<&[Lease]>, is_built_in: bool, is_k3s: bool, now: Timestamp) -> Reason {
    let message = format!("it has no certificate; {}", who_runs(leases, is_built_in, now));
    let known = Vec::from_iter(candidates(leases.unwrap_or_default(), is_built_in));
    let running = known.iter().filter(|lease| lease.is_held(now));
    let (managers, ours): (Vec<&Lease>, Vec<&Lease>) = running.partition(|lease| lease.metadata.name == Lease::MANAGER);
    let find_pods = Step::Run(format!("kubectl get pods {}", if is_built_in { MANAGER_PODS } else { CSRKIT_PODS }));
    let (advice, step) = if let Some(lease) = ours.first() {
        let advice =
            "give csrkit's controller a valid CA for this signer, and the right to sign for it. Its log says more";
        (advice, Step::Run(lease.log_command().unwrap_or_else(|| format!("kubectl get pods {CSRKIT_PODS}"))))
    } else if is_built_in && is_k3s {
        let advice = "k3s runs kube-controller-manager inside its server, where it may hold no Lease. Look for csrsigning in the log of the k3s service, on a server node";
        (advice, describe())
    } else if !managers.is_empty() {
        let advice = "give kube-controller-manager a CA that has not expired, with its key, and leave its csrsigning on; or run csrkit's controller. Its log says more";
        (advice, Step::Run(format!("kubectl logs {MANAGER_PODS}")))
    } else if known.is_empty() {
        let advice = "a controller without leader election holds no Lease, so find out whether the one for this signer runs, and whether it has the CA's key";
        (advice, find_pods)
    } else if is_built_in {
        ("start kube-controller-manager or csrkit's controller, with the CA's key", find_pods)
    } else {
        ("start the controller for this signer", find_pods)
    };
    Cause::SignerSilent.because(message, advice, [step])
}

/// Nothing shows that csrkit serves this signer, so the advice names no particular controller.
pub(super) fn silent_third_party_signer(signer: &str, leases: Option<&[Lease]>, now: Timestamp) -> Reason {
    Cause::SignerSilent.because(
        format!("it has no certificate; {}", who_runs(leases, false, now)),
        format!("make sure that the controller for {} runs, has a CA, and may sign for it", quoted(signer)),
        [Step::Run("kubectl get deployments --all-namespaces".into())],
    )
}
