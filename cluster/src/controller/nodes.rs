//! Following the Nodes' addresses, and knowing when that picture can be trusted.

use csrkit::Nodes;
use k8s_openapi::api::core::v1::Node;
use kube::ResourceExt;
use kube::runtime::watcher::{self, Event};

pub(crate) struct NodeView {
    pub(crate) nodes: Nodes,
    pub(crate) state: NodeState,
}

/// Nothing is approved but from a whole list, with its watch still running.
#[derive(Clone, PartialEq)]
pub(crate) enum NodeState {
    Loading,
    Current,
    Unavailable(String),
}

impl NodeView {
    /// Where no serving request is approved, there is nothing to wait for.
    pub(crate) fn new(is_needed: bool) -> Self {
        Self { nodes: Nodes::new(), state: if is_needed { NodeState::Loading } else { NodeState::Current } }
    }

    /// Whether waiting requests should be looked at again.
    pub(crate) fn follow(&mut self, event: watcher::Result<Event<Node>>) -> bool {
        match event {
            Ok(Event::Init) => {
                *self = Self::new(true);
                false
            }
            Ok(Event::InitApply(node)) => {
                set_node(&mut self.nodes, &node);
                false
            }
            Ok(Event::InitDone) => {
                self.state = NodeState::Current;
                true
            }
            Ok(Event::Apply(node)) => set_node(&mut self.nodes, &node),
            Ok(Event::Delete(node)) => {
                self.nodes.remove(&node.name_any());
                true
            }
            Err(watcher::Error::InitialListFailed(kube::Error::Api(status))) if status.is_forbidden() => {
                self.state = NodeState::Unavailable(status.message);
                true
            }
            Err(_) => {
                self.state = NodeState::Loading;
                false
            }
        }
    }
}

pub(crate) fn set_node(nodes: &mut Nodes, node: &Node) -> bool {
    let addresses = node.status.iter().flat_map(|status| status.addresses.iter().flatten());
    let name = node.name_any();
    let has_new_addresses = nodes.set(&name, addresses.map(|entry| entry.address.as_str()));
    let has_new_role = nodes.set_control_plane(&name, node.labels().contains_key(Nodes::CONTROL_PLANE_LABEL));
    has_new_addresses || has_new_role
}
