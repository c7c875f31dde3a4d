//! Why a cluster's requests are stuck. The caller asks the cluster, and hands over what it could see.
//!
//! This module serves csrkit's command, and may change in any release.

mod causes;
mod diagnosis;
mod facts;
mod kubelet;
mod node_rules;
mod rights;
mod serving;
mod silence;

use alloc::collections::BTreeSet;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::time::Duration;

use causes::Visit;
pub use diagnosis::{Cause, Diagnosis, Fix, Step};
pub use facts::{Case, Cluster};
pub use node_rules::NodeRules;
use rights::Rights;
use serving::Trial;
pub use silence::Lease;

use crate::crypto::Crypto;
use crate::error::InputError;
use crate::objects::CsrStatus;
use crate::report::State;
use crate::rules::{Options, Policy, judge};
use crate::text::kubectl_operand;
use crate::time::Timestamp;

/// What the caller asks.
#[derive(Clone, Debug)]
pub struct Doctor {
    /// The time.
    pub now: Timestamp,
    /// A request that has waited for less is not stuck.
    pub older_than: Duration,
    /// The rules of the cluster's own signers.
    pub policy: Option<Policy>,
    /// The rules for kubelets' serving requests. Without a range, they are fitted to the Nodes.
    pub node_rules: NodeRules,
}

impl Doctor {
    /// An approved request has waited for its signer since the approval.
    pub fn is_overdue(&self, created: Option<Timestamp>, status: &CsrStatus) -> bool {
        let approval = status.conditions.iter().find(|condition| condition.r#type == "Approved");
        let approved = approval.filter(|_| status.state() == State::Approved).and_then(|one| one.last_update_time);
        self.seconds_since(approved.max(created)) >= self.older_than.as_secs()
    }

    /// One result for each case, in their order. A request whose Pod has ended or is gone is not stuck, and has none.
    pub fn diagnose<'a>(
        &'a self,
        cluster: &'a Cluster,
        cases: Vec<Case>,
        crypto: &'a dyn Crypto,
    ) -> Result<impl Iterator<Item = Result<Diagnosis, InputError>> + 'a, InputError> {
        let may_be_eks = cluster.may_be_eks();
        let release = cluster.release.map(|release| if may_be_eks { release } else { release.without_eks() });
        let options = Options { policy: self.policy.clone(), kubernetes_version: release, ..Options::new() };
        let rights = Rights::new(cluster);
        let trial = cluster.nodes.as_ref().map(|(nodes, reserved)| Trial::new(&self.node_rules, nodes, reserved));
        let trial = trial.transpose()?;
        let has_event = |case: &&Case| case.uids.iter().any(|uid| cluster.events.contains_key(uid));
        let heard_of = BTreeSet::from_iter(cases.iter().filter(has_event).map(|case| case.signer_name.clone()));
        let mut fixes = BTreeSet::<Arc<Fix>>::new();

        Ok(cases.into_iter().filter(|case| case.has_pod != Some(false)).map(move |case| {
            let report = judge(&case.request, options.clone(), crypto)?;
            let has_answered = cluster.answering.contains(&case.signer_name);
            let is_heard_of = heard_of.contains(&case.signer_name);
            let (rights, now) = (rights.as_ref(), self.now);
            let visit =
                Visit { case: &case, report: &report, cluster, rights, now, may_be_eks, has_answered, is_heard_of };
            let mut reason = visit.reason(trial.as_ref())?;
            let fix = fixes.get(&reason.fix).cloned().unwrap_or_else(|| reason.fix.into());
            fixes.insert(fix.clone());

            let name = report.name.unwrap_or_default();
            let pod_name = report.pod.as_ref().and_then(|pod| pod.split_once('/')).map(|(_, name)| name);
            let operand = kubectl_operand(pod_name.unwrap_or(&name));
            if operand.is_none() {
                reason.message += "; its name is not safe to paste, so no command names it";
            }
            Ok(Diagnosis {
                operand,
                name,
                pod: report.pod,
                signer_name: case.signer_name,
                requester: report.requester,
                age_seconds: self.seconds_since(case.created),
                cause: reason.cause,
                message: reason.message,
                fix,
            })
        }))
    }

    fn seconds_since(&self, time: Option<Timestamp>) -> u64 {
        (self.now.unix() - time.map_or(0, Timestamp::unix)).max(0).unsigned_abs()
    }
}
