//! Checks kubelet serving requests. Kubernetes approves none of these, so the rules are csrkit's own.
//!
//! A node can edit its own addresses, so having an address proves little.

use alloc::format;
use core::net::IpAddr;

use super::decision::ApprovalDecision as Decision;
use super::nodes::Nodes;
use super::reserved::Reserved;
use super::rules::{IpRange, NodeRules, without_trailing_dot};
use crate::report::RequestInfo;
use crate::request::ParsedManifest;
use crate::rules::{NODE_GROUP, Requester, is_api_server_name, is_host_name};
use crate::text::quoted;

impl NodeRules {
    /// Fails with the first reason why the request must stay pending.
    pub(crate) fn check(
        &self,
        request: &RequestInfo,
        manifest: &ParsedManifest,
        nodes: &Nodes,
        reserved: Option<&Reserved>,
    ) -> Result<(), Decision> {
        let requester = Requester::named(manifest.username.as_deref());
        let asks_for_itself = requester.username == Some(&request.common_name);
        let (Some(node), true) = (requester.node(), asks_for_itself) else {
            return Err(Decision::wait(format!(
                "the requester {} is not the node {} that the request names",
                quoted(requester.username.unwrap_or_default()),
                quoted(&request.common_name)
            )));
        };
        if !manifest.groups.iter().any(|group| group == NODE_GROUP) {
            return Err(Decision::wait(format!("the requester is not in the group {NODE_GROUP}")));
        }
        let Some(reserved) = reserved else {
            let reason = "the cluster's Service ranges and the API server's certificate and endpoints were not given, and a node could claim what they hold";
            return Err(Decision::wait(reason).because_of("serviceRanges"));
        };
        let check_api_server_claim = |name: &str| match reserved.api_server_claim(name) {
            Some(claim) if !nodes.is_control_plane(node) => Err(Decision::wait(format!(
                "{} {claim}, and the Node {node} has no label {}",
                quoted(name),
                Nodes::CONTROL_PLANE_LABEL
            ))),
            _ => Ok(()),
        };
        for name in &request.dns_names {
            if let Some(what) = forbidden_node_name(without_trailing_dot(name)) {
                return Err(Decision::wait(format!("the DNS name {} is {what}, which no node may have", quoted(name))));
            }
            check_api_server_claim(name)?;
            self.check_dns_name(without_trailing_dot(name), node, requester)?;
        }
        for text in &request.ip_addresses {
            let address = text.parse().map_err(|_| Decision::wait(format!("{} is no IP address", quoted(text))))?;
            if let Some(range) = reserved.service_range_of(address) {
                return Err(Decision::wait(format!("the address {address} lies in {range}, which is for Services")));
            }
            check_api_server_claim(text)?;
            self.check_address(address)?;
        }
        check_owner(request, node, nodes)
    }

    /// Whoever holds a bootstrap token chooses a node's name, so one with a dot could be anybody's.
    fn check_dns_name(&self, name: &str, node: &str, requester: Requester<'_>) -> Result<(), Decision> {
        let is_node_name = name.eq_ignore_ascii_case(node) && !name.contains('.');
        if is_node_name || self.node_dns_names.iter().any(|pattern| pattern.matches(name, requester)) {
            return Ok(());
        }
        let quoted_name = quoted(name);
        let reason = match name.to_ascii_lowercase().split_once('.') {
            Some((host, domain)) => {
                let host = if host == node { "{node}" } else { "*" };
                let risk = if domain.contains('.') { "" } else { ", and may be a Service's short name" };
                format!(
                    "the DNS name {quoted_name} matches no pattern for nodes{risk}; if such names are for nodes alone, add the pattern '{host}.{domain}'"
                )
            }
            None => format!("the DNS name {quoted_name} is not the node's name, and matches no pattern for nodes"),
        };
        Err(Decision::wait(reason).because_of("nodeDnsNames"))
    }

    fn check_address(&self, address: IpAddr) -> Result<(), Decision> {
        if let Some(IpRange(range)) = self.node_ip_excludes.iter().find(|range| range.0.contains(&address)) {
            let reason = format!("the address {address} lies in {range}, which no node gets");
            return Err(Decision::wait(reason).because_of("nodeIpExcludes"));
        }
        if !self.node_ip_ranges.iter().any(|range| range.0.contains(&address)) {
            let reason = format!("the address {address} lies in no range for nodes");
            return Err(Decision::wait(reason).because_of("nodeIpRanges"));
        }
        Ok(())
    }
}

/// Every name must be this Node's, and no other's.
fn check_owner(request: &RequestInfo, node: &str, nodes: &Nodes) -> Result<(), Decision> {
    if !nodes.contains(node) {
        return Err(Decision::wait(format!("there is no Node {node}")));
    }
    for name in request.dns_names.iter().chain(&request.ip_addresses) {
        if !nodes.has_address(node, name) {
            return Err(Decision::wait(format!("{} is not among the addresses of the Node {node}", quoted(name))));
        }
        if let Some(other) = nodes.rival(node, name) {
            return Err(Decision::wait(format!("{} also belongs to the Node {}", quoted(name), quoted(other))));
        }
    }
    Ok(())
}

/// Describes a name that no node may have, whatever the rules allow.
fn forbidden_node_name(name: &str) -> Option<&'static str> {
    let name = name.to_ascii_lowercase();
    Some(if name.contains('*') {
        "a wildcard"
    } else if !is_host_name(&name) || name.parse::<IpAddr>().is_ok() {
        "malformed"
    } else if name.rsplit('.').next() == Some("localhost") || name == "localhost.localdomain" {
        "localhost"
    } else if is_api_server_name(&name) {
        "the API server's"
    } else if name.split('.').skip(1).any(|label| label == "svc") {
        "a Service's"
    } else {
        return None;
    })
}
