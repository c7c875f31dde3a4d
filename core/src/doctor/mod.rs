//! Finds out why a cluster's requests are stuck. The caller reads the cluster, and passes in what it could see.
//!
//! This module serves csrkit's command and bindings, and may change in any release.

mod causes;
mod commands;
mod diagnosis;
mod facts;
mod given;
mod kubelet;
mod leases;
mod objects;
mod rights;
mod serving;

use alloc::collections::BTreeMap;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::time::Duration;

use causes::Context;
pub use commands::{CommandFlags, StuckRequest, argument};
pub use diagnosis::{Cause, Checkup, Diagnosis, Fix, Step};
pub use facts::{Cluster, DiagnoseOptions, OverdueRequest, RequestingPod};
pub use given::ApiServer;
pub use objects::{Event, Lease};

use crate::crypto::Crypto;
use crate::rules::unknown_release;
use crate::sort::sort_by;
use crate::time::MINUTE;

/// A request that has waited for less is not stuck, unless the caller says otherwise.
pub const DEFAULT_OLDER_THAN: Duration = Duration::from_secs(MINUTE);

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
    let mut stuck = Vec::<Diagnosis>::new();
    // This has the index of the last diagnosis with each advice.
    let mut by_advice = BTreeMap::<String, usize>::new();
    for (done, request) in (1..).zip(requests) {
        match context.diagnose(&request, crypto) {
            Ok(mut diagnosis) => {
                // Thousands of requests may have the same fix, which is kept only once.
                if let Some(last) = by_advice.insert(diagnosis.fix.advice.clone(), stuck.len())
                    && stuck[last].fix == diagnosis.fix
                {
                    diagnosis.fix = stuck[last].fix.clone();
                }
                stuck.push(diagnosis);
            }
            Err(error) => gaps.push(error.to_string()),
        }
        progress(done, total);
    }
    sort_by(&mut stuck, |a, b| (a.cause, b.age_seconds, &a.name).cmp(&(b.cause, a.age_seconds, &b.name)));
    let caveat = cluster.release.and_then(unknown_release);
    Checkup { stuck, gaps, caveat, issued: cluster.issued, young: cluster.young, version: cluster.version.clone() }
}
