//! Whether a pending request may be approved.

use std::collections::BTreeMap;

use csrkit::{Approver, AwsLc, Nodes, Reserved};
use pyo3::prelude::*;

use crate::input::Input;
use crate::outcome::{Failure, Wire};
use crate::policy::Policy;

#[pyfunction]
#[expect(clippy::too_many_arguments, reason = "one for each keyword of the call")]
pub(crate) fn decide_approval<'py>(
    py: Python<'py>,
    manifest: &Input,
    policy: Option<&Policy>,
    kubelet_clients: bool,
    node_ip_ranges: Vec<String>,
    node_ip_excludes: Vec<String>,
    node_dns_names: Vec<String>,
    nodes: BTreeMap<String, Vec<String>>,
    control_plane_nodes: Vec<String>,
    reserved: Option<(Vec<String>, Py<Input>, Vec<String>)>,
) -> PyResult<Bound<'py, PyAny>> {
    let decision = py.detach(|| {
        let mut approver = Approver::new().kubelet_clients(kubelet_clients);
        if let Some(policy) = policy {
            approver = approver.policy(policy.0.clone());
        }
        for range in &node_ip_ranges {
            approver = approver.node_ip_range(range)?;
        }
        for range in &node_ip_excludes {
            approver = approver.node_ip_exclude(range)?;
        }
        if let Some((service_ranges, certificate, endpoints)) = &reserved {
            approver = approver.reserved(Reserved::new(service_ranges, &certificate.get().content()?, endpoints)?);
        }
        for pattern in &node_dns_names {
            approver = approver.node_dns_name(pattern)?;
        }
        let mut known = Nodes::new();
        for (name, addresses) in &nodes {
            known.set(name, addresses.iter().map(String::as_str));
        }
        for name in &control_plane_nodes {
            known.set_control_plane(name, true);
        }
        let request = manifest.request()?;
        approver.decide(&request, &known, &AwsLc).map_err(|error| Failure::of(&request, error))
    })?;
    decision.to_python(py)
}
