//! Keeps the index of Nodes up to date.

use csrkit::Nodes;
use csrkit::objects::Node;

use super::object::{Object, Resource};

pub(crate) const NODES: Resource = Resource::core("Node", "nodes");

/// Returns whether anything changed.
pub(crate) fn set_node(nodes: &mut Nodes, object: &Object) -> bool {
    let Some(node) = object.decode_or_pass_over::<Node>(NODES) else { return remove_node(nodes, object) };
    nodes.set_node(&node)
}

pub(crate) fn remove_node(nodes: &mut Nodes, object: &Object) -> bool {
    nodes.remove(&object.key.name);
    true
}
