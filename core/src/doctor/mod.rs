//! Finds out why a cluster's requests are stuck. The caller reads the cluster, and passes in what it could see.
//!
//! This module serves csrkit's command, and may change in any release.

mod causes;
mod diagnosis;
mod facts;
mod kubelet;
mod leases;
mod objects;
mod rights;
mod serving;

use alloc::collections::BTreeSet;
use alloc::string::ToString;
use alloc::sync::Arc;
use alloc::vec::Vec;

use causes::Context;
pub use diagnosis::{Cause, Checkup, Diagnosis, Fix, Step};
pub use facts::{Cluster, DiagnoseOptions, OverdueRequest, RequestingPod};
pub use objects::{Event, Lease};

use crate::crypto::Crypto;
use crate::rules::unknown_release;

/// Diagnoses every overdue request. `progress` is called with the number done and the total.
pub fn diagnose(
    mut cluster: Cluster,
    options: &DiagnoseOptions,
    crypto: &dyn Crypto,
    progress: &dyn Fn(u64, u64),
) -> Checkup {
    let mut requests = core::mem::take(&mut cluster.overdue);
    let mut gaps = core::mem::take(&mut cluster.gaps);
    let context = Context::new(&cluster, &requests, options);
    // A request whose Pod has ended or is gone is not stuck.
    requests.retain(|request| request.pod.as_ref().is_none_or(|pod| pod.is_live != Some(false)));

    let total = requests.len() as u64;
    let mut stuck = Vec::new();
    let mut fixes = BTreeSet::<Arc<Fix>>::new();
    for (done, request) in (1..).zip(requests) {
        match context.diagnose(&request, crypto) {
            Ok(mut diagnosis) => {
                // Thousands of requests may have the same fix, which is kept only once.
                diagnosis.fix = fixes.get(&diagnosis.fix).cloned().unwrap_or(diagnosis.fix);
                fixes.insert(diagnosis.fix.clone());
                stuck.push(diagnosis);
            }
            Err(error) => gaps.push(error.to_string()),
        }
        progress(done, total);
    }
    stuck.sort_by(|a, b| (a.cause, b.age_seconds, &a.name).cmp(&(b.cause, a.age_seconds, &b.name)));
    let caveat = cluster.release.and_then(unknown_release);
    Checkup { stuck, gaps, caveat, issued: cluster.issued, young: cluster.young, version: cluster.version.clone() }
}
