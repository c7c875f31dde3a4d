//! Watches the Nodes' addresses.

use std::cell::{Ref, RefCell};
use std::convert::Infallible;
use std::time::Duration;

use csrkit::Nodes;

use crate::client::node::{NODES, remove_node, set_node};
use crate::client::watch::Change;
use crate::controller::context::Context;
use crate::controller::runner::Runner;
use crate::controller::view::View;

pub(super) struct NodeView {
    nodes: RefCell<Nodes>,
    pub(super) view: View,
}

impl NodeView {
    /// An approval cannot be undone, so the view may never be stale.
    pub(super) fn new() -> Self {
        Self { nodes: RefCell::default(), view: View::new(NODES, Duration::ZERO) }
    }

    pub(super) fn nodes(&self) -> Ref<'_, Nodes> {
        self.nodes.borrow()
    }

    pub(super) async fn follow(&self, context: &Context<'_>, runner: &Runner<'_>) -> Infallible {
        let apply = |change| match change {
            Change::Listing => drop(self.nodes.take()),
            Change::Listed | Change::Lost(_) | Change::Resumed => {}
            Change::Put(node) => self.apply(&node.key.name, runner, |nodes| set_node(nodes, &node)),
            Change::Deleted(node) => self.apply(&node.key.name, runner, |nodes| remove_node(nodes, &node)),
        };
        self.view.follow(context, || runner.wake(""), apply).await
    }

    /// A change of a Node wakes its own requests, and those of the Nodes that claim one of its addresses.
    fn apply(&self, name: &str, runner: &Runner<'_>, change: impl FnOnce(&mut Nodes) -> bool) {
        let mut nodes = self.nodes.borrow_mut();
        let wake_keys = nodes.rivals(name).chain([name]).map(|node| wake_key_of(&Nodes::user_name(node)));
        let wake_keys: Vec<_> = wake_keys.collect();
        if change(&mut nodes) && self.view.is_current() {
            wake_keys.iter().for_each(|wake_key| runner.wake(wake_key));
        }
    }
}

/// Returns the key that wakes a serving request. The requester is enough, because a node may only ask for itself.
pub(super) fn wake_key_of(requester: &str) -> String {
    format!("{requester}/")
}
