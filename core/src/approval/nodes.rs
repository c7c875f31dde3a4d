//! An index of which Node claims which address.

use alloc::borrow::Cow;
use alloc::collections::{BTreeMap, BTreeSet};
use alloc::format;
use alloc::string::{String, ToString};
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::net::IpAddr;

use crate::objects::Node;
use crate::rules::{BOOTSTRAP_PREFIX, NODE_PREFIX, Requester};
use crate::sort::sort_by;

/// A cluster's Nodes, each with the addresses of its status.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Nodes {
    /// Each list is sorted.
    addresses: BTreeMap<Arc<str>, Vec<Arc<str>>>,
    /// Pairs of an address and a Node that claims it. A node can claim many addresses, so the strings are shared.
    claims: BTreeSet<(Arc<str>, Arc<str>)>,
    control_plane: BTreeSet<String>,
}

impl Nodes {
    /// The label of a Node that runs an API server. NodeRestriction lets no kubelet set it.
    pub const CONTROL_PLANE_LABEL: &str = "node-role.kubernetes.io/control-plane";

    /// Creates an empty set of Nodes.
    pub fn new() -> Self {
        Self::default()
    }

    /// Returns the user name with which a node's kubelet logs in.
    #[doc(hidden)]
    pub fn user_name(node: &str) -> String {
        format!("{NODE_PREFIX}{node}")
    }

    /// Returns whether the user is a node, or a bootstrap token with which a node joins.
    #[doc(hidden)]
    pub fn is_kubelet_user(user: &str) -> bool {
        user.starts_with(NODE_PREFIX) || user.starts_with(BOOTSTRAP_PREFIX)
    }

    /// Adds or replaces a Node, with its addresses of every type. Returns whether anything changed.
    pub fn set<'a>(&mut self, name: &str, addresses: impl IntoIterator<Item = &'a str>) -> bool {
        let mut addresses = Vec::from_iter(addresses.into_iter().map(|address| Arc::<str>::from(normalised(address))));
        sort_by(&mut addresses, Ord::cmp);
        addresses.dedup();
        if self.addresses.get(name) == Some(&addresses) {
            return false;
        }
        self.remove_addresses(name);
        let name = Arc::<str>::from(name);
        self.claims.extend(addresses.iter().map(|address| (address.clone(), name.clone())));
        self.addresses.insert(name, addresses);
        true
    }

    /// Says whether a Node has the [`CONTROL_PLANE_LABEL`](Self::CONTROL_PLANE_LABEL), and so may share the
    /// API server's names and addresses. Returns whether that changed.
    pub fn set_control_plane(&mut self, name: &str, has_label: bool) -> bool {
        if has_label { self.control_plane.insert(name.into()) } else { self.control_plane.remove(name) }
    }

    /// Adds or replaces a Node, with its addresses and its role. Returns whether anything changed.
    pub fn set_node(&mut self, node: &Node) -> bool {
        let has_new_addresses = self.set(node.name(), node.addresses().map(|(_, address)| address));
        let has_new_role = self.set_control_plane(node.name(), node.has_label(Self::CONTROL_PLANE_LABEL));
        has_new_addresses || has_new_role
    }

    /// Forgets a Node.
    pub fn remove(&mut self, name: &str) {
        self.control_plane.remove(name);
        self.remove_addresses(name);
    }

    /// Returns the other Nodes that claim this Node's name or one of its addresses. When this Node changes, their
    /// pending requests may become approvable.
    pub fn rivals<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        let addresses = self.addresses.get(name).into_iter().flatten().cloned().chain([name.into()]);
        addresses.flat_map(|address| self.claimants(address)).filter(move |other| *other != name)
    }

    pub(crate) fn count(&self) -> usize {
        self.addresses.len()
    }

    /// Returns pairs of a Node's name and one of its addresses.
    pub(crate) fn all_addresses(&self) -> impl Iterator<Item = (&str, &str)> {
        self.claims.iter().map(|(address, node)| (&**node, &**address))
    }

    fn claimants(&self, address: Arc<str>) -> impl Iterator<Item = &str> {
        let claims = self.claims.range((address.clone(), Arc::default())..);
        claims.take_while(move |(claimed, _)| *claimed == address).map(|(_, node)| &**node)
    }

    fn remove_addresses(&mut self, name: &str) {
        let Some((name, addresses)) = self.addresses.remove_entry(name) else { return };
        for address in addresses {
            self.claims.remove(&(address, name.clone()));
        }
    }

    pub(super) fn contains(&self, node: &str) -> bool {
        self.addresses.contains_key(node)
    }

    pub(super) fn is_control_plane(&self, node: &str) -> bool {
        self.control_plane.contains(node)
    }

    pub(super) fn has_address(&self, node: &str, address: &str) -> bool {
        self.addresses.get(node).is_some_and(|addresses| addresses.binary_search(&normalised(address).into()).is_ok())
    }

    /// Returns another Node that has this address, or has it as its name.
    pub(super) fn rival(&self, node: &str, address: &str) -> Option<&str> {
        let address = Arc::<str>::from(normalised(address));
        let same_name = self.addresses.get_key_value(&address).map(|(name, _)| &**name);
        self.claimants(address).chain(same_name).find(|other| *other != node)
    }
}

/// Keeps the Nodes that can bear on a request from `requester`: its own, and those that claim one of its addresses.
/// Each has its name and its addresses.
pub(crate) fn retain_relevant(nodes: &mut Vec<(String, Vec<String>)>, requester: Option<&str>) {
    let own_name = Requester::named(requester).node();
    let mut claimed = BTreeSet::<String>::new();
    for (_, addresses) in nodes.iter().filter(|(name, _)| Some(name.as_str()) == own_name) {
        claimed.extend(addresses.iter().map(|address| normalised(address).into()));
    }
    nodes.retain(|(name, addresses)| {
        Some(name.as_str()) == own_name
            || claimed.contains(name)
            || addresses.iter().any(|address| claimed.contains(&*normalised(address)))
    });
}

pub(super) fn normalised(address: &str) -> Cow<'_, str> {
    // An IPv4 address has only one spelling that Rust reads.
    if address.contains(':')
        && let Ok(ip) = address.parse::<IpAddr>()
    {
        return ip.to_canonical().to_string().into();
    }
    let name = address.trim_end_matches('.');
    if name.bytes().any(|byte| byte.is_ascii_uppercase()) { name.to_ascii_lowercase().into() } else { name.into() }
}
