//! Whether a pending request may be approved.

use std::collections::BTreeMap;

use csrkit::{Approver, AwsLc, Nodes};
use pyo3::prelude::*;

use crate::input::Input;
use crate::outcome::{Failure, Wire};
use crate::policy::Policy;

#[pyfunction]
pub(crate) fn decide_approval<'py>(
    py: Python<'py>,
    manifest: &Input,
    policy: Option<&Policy>,
    kubelet_clients: bool,
    node_ip_ranges: Vec<String>,
    node_dns_names: Vec<String>,
    nodes: BTreeMap<String, Vec<String>>,
) -> PyResult<Bound<'py, PyAny>> {
    let decision = py.detach(|| {
        let mut approver = Approver::new().kubelet_clients(kubelet_clients);
        if let Some(policy) = policy {
            approver = approver.policy(policy.0.clone());
        }
        for range in &node_ip_ranges {
            approver = approver.node_ip_range(range)?;
        }
        for pattern in &node_dns_names {
            approver = approver.node_dns_name(pattern)?;
        }
        let mut known = Nodes::new();
        for (name, addresses) in &nodes {
            known.set(name, addresses.iter().map(String::as_str));
        }
        let request = manifest.request()?;
        approver.decide(&request, &known, &AwsLc).map_err(|error| Failure::of(&request, error))
    })?;
    decision.to_python(py)
}
