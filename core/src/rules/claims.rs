//! Judging a pod's request whose Pod is not given.

use alloc::vec::Vec;

use super::options::Options;
use super::pod;
use super::report::Report;
use crate::crypto::Crypto;
use crate::error::InputError;
use crate::read::{Request, Workloads};
use crate::report::Code;

/// Judges a pod's request as if its Pod were what the request says.
pub(super) fn judge_claims(request: &Request, options: &Options, crypto: &dyn Crypto) -> Result<Report, InputError> {
    let (object, _) = request.open_for_pod()?.ok_or_else(|| InputError::call("this is no pod's request"))?;
    let workloads = Workloads::new([object.claimed_pod()].into(), Vec::new());
    let mut report = pod::judge(&object, &workloads, request.source(), options.clone(), crypto)?;
    // Without the Pod's labels, nothing is known of its names.
    report.findings.retain(|finding| finding.kind != Code::PodNameless);
    Ok(report)
}
