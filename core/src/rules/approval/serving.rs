//! Kubelet serving requests. A node can edit its own addresses, so having one proves little.

use alloc::format;
use alloc::string::String;
use core::net::IpAddr;

use super::{Approver, Nodes};
use crate::input::ParsedManifest;
use crate::report::RequestInfo;
use crate::rules::kubelet::NODE_GROUP;
use crate::rules::names::is_host_name;
use crate::rules::policy::{Requester, is_api_server_name};
use crate::text::quoted;

impl Approver {
    /// The first reason why the request must stay pending.
    pub(super) fn check_serving(
        &self,
        request: &RequestInfo,
        manifest: &ParsedManifest,
        nodes: &Nodes,
    ) -> Result<(), String> {
        let requester = Requester(manifest.username.as_deref());
        let node = requester.node().filter(|_| requester.0 == Some(&request.common_name)).ok_or_else(|| {
            format!(
                "the requester {} is not the node {} that the request names",
                quoted(requester.0.unwrap_or_default()),
                quoted(&request.common_name)
            )
        })?;
        if !manifest.groups.iter().any(|group| group == NODE_GROUP) {
            return Err(format!("the requester is not in the group {NODE_GROUP}"));
        }
        for name in &request.dns_names {
            if let Some(what) = never_a_nodes(name) {
                return Err(format!("the DNS name {} is {what}, which no node may have", quoted(name)));
            }
            if !name.eq_ignore_ascii_case(node)
                && !self.node_dns_names.iter().any(|pattern| pattern.matches(name, requester))
            {
                return Err(format!(
                    "the DNS name {} is not the node's name, and matches no pattern for nodes (--node-dns-name)",
                    quoted(name)
                ));
            }
        }
        let in_range = |address: IpAddr| self.node_ip_ranges.iter().any(|range| range.contains(&address));
        if let Some(address) = request.ip_addresses.iter().find(|address| !address.parse().is_ok_and(in_range)) {
            return Err(format!("the address {address} lies in no range for nodes (--node-ip-range)"));
        }
        if !nodes.contains(node) {
            return Err(format!("there is no Node {node}"));
        }
        for name in request.dns_names.iter().chain(&request.ip_addresses) {
            if !nodes.has_address(node, name) {
                return Err(format!("{} is not among the addresses of the Node {node}", quoted(name)));
            }
            if let Some(other) = nodes.rival(node, name) {
                return Err(format!("{} also belongs to the Node {}", quoted(name), quoted(other)));
            }
        }
        Ok(())
    }
}

fn never_a_nodes(name: &str) -> Option<&'static str> {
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
