//! Approving requests.

use alloc::collections::BTreeMap;
use alloc::string::String;
use alloc::vec::Vec;

use serde::Deserialize;

use super::reader::takes_policy;
use crate::approval::{ApprovalDecision, Approver, NodeRules, Nodes, Reserved};
use crate::crypto::Crypto;
use crate::error::InputError;
use crate::read::File;
use crate::request::Request;
use crate::rules::Policy;

/// Which requests an approver decides on, and by what. It ignores all others.
#[derive(Debug, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", default)]
pub struct ApprovalOptions {
    /// Decide on requests to its signers, by their `approve` keys.
    pub policy: Option<Policy>,
    /// Decide on kubelet client requests, by the reviews that Kubernetes asks for.
    pub kubelet_clients: bool,
    /// The rules for kubelet serving requests. The fields below are the cluster's state that they are applied to.
    #[serde(rename = "..")]
    pub node_rules: NodeRules,
    /// Every Node's name, with the addresses of its status, so that an address which two of them claim is noticed.
    pub nodes: BTreeMap<String, Vec<String>>,
    /// The Nodes labelled `node-role.kubernetes.io/control-plane`, which may share the API server's names.
    pub control_plane_nodes: Vec<String>,
    /// `spec.cidrs` of every ServiceCIDR; on a cluster that has none, `spec.clusterIPs` of every Service.
    pub service_ranges: Option<Vec<String>>,
    /// The certificate that the API server presents, as PEM or DER.
    pub api_server_certificate: Option<File>,
    /// The addresses behind the Service `kubernetes` in the namespace `default`.
    pub api_server_endpoints: Option<Vec<String>>,
}

takes_policy!(ApprovalOptions, policy);

/// Says whether a pending request may be approved.
pub fn decide_approval(
    request: &Request,
    options: ApprovalOptions,
    crypto: &dyn Crypto,
) -> Result<ApprovalDecision, InputError> {
    let mut approver = Approver::new().kubelet_clients(options.kubelet_clients).node_rules(options.node_rules);
    if let Some(policy) = options.policy {
        approver = approver.policy(policy);
    }
    if let Some(ranges) = &options.service_ranges
        && let Some(certificate) = &options.api_server_certificate
        && let Some(endpoints) = &options.api_server_endpoints
    {
        approver = approver.reserved(Reserved::new(ranges, certificate.content()?, endpoints)?);
    }
    let mut nodes = Nodes::new();
    for (name, addresses) in &options.nodes {
        nodes.set(name, addresses.iter().map(String::as_str));
    }
    for name in &options.control_plane_nodes {
        nodes.set_control_plane(name, true);
    }
    approver.decide(request, &nodes, crypto)
}
