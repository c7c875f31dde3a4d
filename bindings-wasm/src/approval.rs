//! Whether a pending request may be approved.

use csrkit::{Approver, Nodes, Reserved};
use wasm_bindgen::prelude::*;

use crate::convert::{Thrown, to_js};
use crate::policy::Policy;
use crate::request::Request;

/// An approver, and the Nodes that it knows.
#[wasm_bindgen]
pub struct Approval {
    approver: Approver,
    nodes: Nodes,
}

#[wasm_bindgen]
impl Approval {
    #[wasm_bindgen(constructor)]
    pub fn new(
        policy: Option<Policy>,
        kubelet_clients: bool,
        node_ip_ranges: Vec<String>,
        node_ip_excludes: Vec<String>,
        node_dns_names: Vec<String>,
    ) -> Result<Self, Thrown> {
        let mut approver = Approver::new().kubelet_clients(kubelet_clients);
        if let Some(policy) = policy {
            approver = approver.policy(policy.0);
        }
        for range in node_ip_ranges {
            approver = approver.node_ip_range(&range)?;
        }
        for range in node_ip_excludes {
            approver = approver.node_ip_exclude(&range)?;
        }
        for pattern in node_dns_names {
            approver = approver.node_dns_name(&pattern)?;
        }
        Ok(Self { approver, nodes: Nodes::new() })
    }

    #[wasm_bindgen(js_name = addNode)]
    pub fn add_node(&mut self, name: &str, addresses: Vec<String>) {
        self.nodes.set(name, addresses.iter().map(String::as_str));
    }

    #[wasm_bindgen(js_name = addToControlPlane)]
    pub fn add_to_control_plane(&mut self, name: &str) {
        self.nodes.set_control_plane(name, true);
    }

    pub fn reserve(&mut self, ranges: Vec<String>, certificate: &[u8], endpoints: Vec<String>) -> Result<(), Thrown> {
        self.approver = self.approver.clone().reserved(Reserved::new(&ranges, certificate, &endpoints)?);
        Ok(())
    }

    pub fn decide(&self, request: &Request, verified: bool) -> Result<JsValue, Thrown> {
        to_js(&self.approver.decide(&request.core, &self.nodes, &request.crypto(verified))?)
    }
}
