//! What we read of a Node.

use std::collections::BTreeMap;

use csrkit::Nodes;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::object::{Object, Resource};

pub(crate) const NODES: Resource = Resource::core("Node", "nodes");
/// A node writes its own addresses. The largest cloud machines have about 750.
const MAX_ADDRESSES: usize = 1024;
const MAX_ADDRESS_BYTES: usize = 32 << 10;

#[derive(Deserialize)]
pub(crate) struct Node {
    metadata: Metadata,
    #[serde(default)]
    status: Status,
}

#[derive(Deserialize)]
struct Metadata {
    labels: Option<BTreeMap<String, IgnoredAny>>,
}

#[derive(Default, Deserialize)]
struct Status {
    addresses: Option<Vec<Address>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Address {
    r#type: String,
    address: String,
}

impl Node {
    /// Yields the type and the value of each address.
    pub(crate) fn addresses(&self) -> impl Iterator<Item = (&str, &str)> {
        let listed = self.status.addresses.iter().flatten().map(|entry| (&*entry.r#type, &*entry.address));
        let mut bytes = 0;
        listed.take(MAX_ADDRESSES).take_while(move |(_, address)| {
            bytes += address.len();
            bytes <= MAX_ADDRESS_BYTES
        })
    }

    fn is_control_plane(&self) -> bool {
        self.metadata.labels.as_ref().is_some_and(|labels| labels.contains_key(Nodes::CONTROL_PLANE_LABEL))
    }
}

/// Returns whether anything changed.
pub(crate) fn set_node(nodes: &mut Nodes, object: &Object) -> bool {
    let Some(node) = object.decode_or_pass_over::<Node>(NODES) else { return remove_node(nodes, object) };
    let has_new_addresses = nodes.set(&object.key.name, node.addresses().map(|(_, address)| address));
    let has_new_role = nodes.set_control_plane(&object.key.name, node.is_control_plane());
    has_new_addresses || has_new_role
}

pub(crate) fn remove_node(nodes: &mut Nodes, object: &Object) -> bool {
    nodes.remove(&object.key.name);
    true
}
