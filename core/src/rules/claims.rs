//! Judging a pod's request whose Pod is not given.

use alloc::vec::Vec;

use serde_json::json;

use super::options::Options;
use super::pod;
use super::report::Report;
use crate::crypto::Crypto;
use crate::error::InputError;
use crate::input::{Request, Workloads};
use crate::report::Code;

/// Judges a pod's request as if its Pod were what the request says.
pub(super) fn judge_claims(request: &Request, options: &Options, crypto: &dyn Crypto) -> Result<Report, InputError> {
    let (object, _) = request.open_for_pod()?.ok_or_else(|| InputError::call("this is no pod's request"))?;
    let spec = &object.spec;
    let volume = json!({ "projected": { "sources": [{ "podCertificate": { "signerName": spec.signer_name } }] } });
    let claimed = json!({
        "metadata": { "namespace": object.metadata.namespace, "name": spec.pod_name, "uid": spec.pod_uid },
        "spec": { "serviceAccountName": spec.service_account_name, "nodeName": spec.node_name, "volumes": [volume] },
    });
    let claimed =
        serde::Deserialize::deserialize(&claimed).map_err(|_| InputError::damaged("the request describes no Pod"))?;
    let workloads = Workloads::new([claimed].into(), Vec::new());
    let mut report = pod::judge(&object, &workloads, request.source(), options.clone(), crypto)?;
    // Without the Pod's labels, nothing is known of its names.
    report.findings.retain(|finding| finding.code != Code::PodNameless.as_str());
    Ok(report)
}
