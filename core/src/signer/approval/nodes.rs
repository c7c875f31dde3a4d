//! Which Node claims which address.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::string::{String, ToString};
use core::net::IpAddr;

/// A cluster's Nodes, each with the addresses of its status.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Nodes {
    addresses: BTreeMap<String, BTreeSet<String>>,
    /// The Nodes that have each address.
    claimants: BTreeMap<String, BTreeSet<String>>,
    control_plane: BTreeSet<String>,
}

impl Nodes {
    /// The label of a Node that runs an API server. NodeRestriction lets no kubelet set it.
    pub const CONTROL_PLANE_LABEL: &str = "node-role.kubernetes.io/control-plane";

    /// No Nodes.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds or replaces a Node, with its addresses of every type. Returns whether anything changed.
    pub fn set<'a>(&mut self, name: &str, addresses: impl IntoIterator<Item = &'a str>) -> bool {
        let addresses: BTreeSet<String> = addresses.into_iter().map(normalised).collect();
        if self.addresses.get(name) == Some(&addresses) {
            return false;
        }
        self.remove_addresses(name);
        for address in &addresses {
            self.claimants.entry(address.clone()).or_default().insert(name.into());
        }
        self.addresses.insert(name.into(), addresses);
        true
    }

    /// Says whether a Node has the [`CONTROL_PLANE_LABEL`](Self::CONTROL_PLANE_LABEL), and so may share the
    /// API server's names and addresses. Returns whether that changed.
    pub fn set_control_plane(&mut self, name: &str, has_label: bool) -> bool {
        if has_label { self.control_plane.insert(name.into()) } else { self.control_plane.remove(name) }
    }

    /// Forgets a Node.
    pub fn remove(&mut self, name: &str) {
        self.control_plane.remove(name);
        self.remove_addresses(name);
    }

    fn remove_addresses(&mut self, name: &str) {
        for address in self.addresses.remove(name).unwrap_or_default() {
            if self.claimants.get_mut(&address).is_some_and(|nodes| nodes.remove(name) && nodes.is_empty()) {
                self.claimants.remove(&address);
            }
        }
    }

    pub(super) fn contains(&self, node: &str) -> bool {
        self.addresses.contains_key(node)
    }

    pub(super) fn is_control_plane(&self, node: &str) -> bool {
        self.control_plane.contains(node)
    }

    pub(super) fn has_address(&self, node: &str, address: &str) -> bool {
        self.addresses.get(node).is_some_and(|addresses| addresses.contains(&normalised(address)))
    }

    /// Another Node that has this address, or is called so.
    pub(super) fn rival(&self, node: &str, address: &str) -> Option<&str> {
        let address = normalised(address);
        let namesake = self.addresses.get_key_value(&address).map(|(name, _)| name);
        self.claimants
            .get(&address)
            .into_iter()
            .flatten()
            .chain(namesake)
            .map(String::as_str)
            .find(|other| *other != node)
    }
}

pub(super) fn normalised(address: &str) -> String {
    match address.parse::<IpAddr>() {
        Ok(ip) => ip.to_canonical().to_string(),
        Err(_) => address.trim_end_matches('.').to_ascii_lowercase(),
    }
}
