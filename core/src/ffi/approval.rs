//! Approving requests.

use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;

use serde::Deserialize;
use serde::de::{Deserializer, MapAccess, Visitor};

use super::reader::takes_policy;
use crate::approval::{self, ApprovalDecision, NodeRules, Nodes, Reserved, retain_relevant};
use crate::crypto::Crypto;
use crate::error::InputError;
use crate::objects::Node;
use crate::read::File;
use crate::request::Request;
use crate::rules::Policy;

/// Each Node's name, with its addresses.
type NodeList = Vec<(String, Vec<String>)>;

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
    #[serde(deserialize_with = "entries")]
    #[cfg_attr(feature = "schema", schemars(with = "alloc::collections::BTreeMap<String, Vec<String>>"))]
    pub nodes: NodeList,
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

/// Decides on many requests, and keeps its index of the Nodes between them.
#[derive(Clone, Debug)]
pub struct Approver {
    rules: approval::Approver,
    nodes: Nodes,
}

impl Approver {
    /// Starts with the Nodes of the options, if they have any.
    pub fn new(options: ApprovalOptions) -> Result<Self, InputError> {
        let mut rules =
            approval::Approver::new().kubelet_clients(options.kubelet_clients).node_rules(options.node_rules);
        if let Some(policy) = options.policy {
            rules = rules.policy(policy);
        }
        if let Some(ranges) = &options.service_ranges
            && let Some(certificate) = &options.api_server_certificate
            && let Some(endpoints) = &options.api_server_endpoints
        {
            rules = rules.reserved(Reserved::new(ranges, certificate.content()?, endpoints)?);
        }
        let mut nodes = Nodes::new();
        for (name, addresses) in &options.nodes {
            nodes.set(name, addresses.iter().map(String::as_str));
        }
        for name in &options.control_plane_nodes {
            nodes.set_control_plane(name, true);
        }
        Ok(Self { rules, nodes })
    }

    /// Adds or replaces a Node, from its JSON in the API's spelling or that of Python's client. An error changes nothing.
    pub fn set_node(&mut self, json: &str) -> Result<(), InputError> {
        self.nodes.set_node(&Node::from_json(json)?);
        Ok(())
    }

    /// Forgets a Node, if it is known.
    pub fn remove_node(&mut self, name: &str) {
        self.nodes.remove(name);
    }

    /// Says whether a pending request may be approved.
    pub fn decide(&self, request: &Request, crypto: &dyn Crypto) -> Result<ApprovalDecision, InputError> {
        self.rules.decide(request, &self.nodes, crypto)
    }
}

/// Says whether a pending request may be approved.
pub fn decide_approval(
    request: &Request,
    mut options: ApprovalOptions,
    crypto: &dyn Crypto,
) -> Result<ApprovalDecision, InputError> {
    // For one request, an index of all Nodes would cost far more than the decision.
    if options.nodes.len() > 1 {
        let requester = request.open().ok().and_then(|submission| submission.manifest?.username);
        retain_relevant(&mut options.nodes, requester.as_deref());
    }
    Approver::new(options)?.decide(request, crypto)
}

/// Reads a mapping without sorting it.
fn entries<'de, D: Deserializer<'de>>(deserializer: D) -> Result<NodeList, D::Error> {
    deserializer.deserialize_map(EntriesVisitor)
}

struct EntriesVisitor;

impl<'de> Visitor<'de> for EntriesVisitor {
    type Value = NodeList;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a mapping")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<NodeList, A::Error> {
        let mut nodes = Vec::new();
        while let Some((name, mut addresses)) = map.next_entry::<String, Vec<String>>()? {
            addresses.truncate(Node::count_within_limits(addresses.iter().map(String::as_str)));
            nodes.push((name, addresses));
        }
        Ok(nodes)
    }
}
