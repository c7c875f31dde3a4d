//! Following the Nodes' addresses, and knowing when that picture can be trusted.

use std::cell::{Ref, RefCell};
use std::convert::Infallible;
use std::time::{Duration, Instant};

use csrkit::Nodes;
use tracing::warn;

use crate::client::node::{NODES, Node};
use crate::client::object::Object;
use crate::client::watch::{AfterLoss, Change};
use crate::controller::context::Context;
use crate::controller::runner::Runner;

/// How long the Nodes may go unwatched before the requests that wait for them are told.
const PATIENCE: Duration = Duration::from_secs(5);

#[derive(Default)]
pub(super) struct NodeView {
    nodes: RefCell<Nodes>,
    state: RefCell<NodeState>,
}

/// Nothing is approved but from a whole list, with its watch still running.
#[derive(Clone, Default, PartialEq)]
pub(super) enum NodeState {
    #[default]
    Loading,
    Current,
    Unavailable(String),
}

impl NodeView {
    pub(super) fn nodes(&self) -> Ref<'_, Nodes> {
        self.nodes.borrow()
    }

    pub(super) fn state(&self) -> NodeState {
        self.state.borrow().clone()
    }

    pub(super) async fn follow(&self, context: &Context<'_>, runner: &Runner<'_>) -> Infallible {
        let part = context.metrics.health.part(NODES.plural);
        let mut lost_since = None;
        let enter = |state: NodeState| {
            if self.state.replace(state.clone()) != state {
                runner.wake("");
            }
        };
        let tell = |change| match change {
            Change::Listing => {
                self.nodes.take();
                if self.state() == NodeState::Current {
                    self.state.replace(NodeState::Loading);
                }
            }
            Change::Listed | Change::Resumed => {
                lost_since = None;
                part.recover();
                enter(NodeState::Current);
            }
            Change::Put(node) => self.apply(&node.key.name, runner, |nodes| set_node(nodes, &node)),
            Change::Deleted(node) => self.apply(&node.key.name, runner, |nodes| remove_node(nodes, &node)),
            Change::Lost(error) => {
                warn!(%error, "cannot watch nodes");
                part.fail(&error);
                if error.is_lasting() || lost_since.get_or_insert_with(Instant::now).elapsed() > PATIENCE {
                    enter(NodeState::Unavailable(format!("cannot watch the Nodes: {error}")));
                } else {
                    self.state.replace(NodeState::Loading);
                }
            }
        };
        context.api.follow(&NODES.all(), AfterLoss::ListAgain, tell).await
    }

    /// A Node's change concerns its own requests, and those of the Nodes that it stood in the way of.
    fn apply(&self, name: &str, runner: &Runner<'_>, change: impl FnOnce(&mut Nodes) -> bool) {
        let mut nodes = self.nodes.borrow_mut();
        let concerned = nodes.rivals(name).chain([name]).map(|node| concern_of(&format!("system:node:{node}")));
        let concerned: Vec<_> = concerned.collect();
        if change(&mut nodes) && self.state() == NodeState::Current {
            concerned.iter().for_each(|concern| runner.wake(concern));
        }
    }
}

/// Only a node's own serving request can be approved.
pub(super) fn concern_of(requester: &str) -> String {
    format!("{requester}/")
}

/// Returns whether anything changed.
pub(super) fn set_node(nodes: &mut Nodes, object: &Object) -> bool {
    let Some(node) = object.decode_or_pass_over::<Node>(NODES) else { return remove_node(nodes, object) };
    let has_new_addresses = nodes.set(&object.key.name, node.addresses().map(|(_, address)| address));
    let has_new_role = nodes.set_control_plane(&object.key.name, node.is_control_plane());
    has_new_addresses || has_new_role
}

fn remove_node(nodes: &mut Nodes, object: &Object) -> bool {
    nodes.remove(&object.key.name);
    true
}
