//! The leader's loop: watch requests and Nodes, and keep the API server busy.

use std::cell::RefCell;
use std::convert::Infallible;
use std::fmt::Debug;
use std::pin::pin;
use std::time::Duration;

use csrkit::{KUBELET_SERVING, Nodes};
use futures_util::stream::FuturesUnordered;
use futures_util::{Stream, StreamExt};
use k8s_openapi::api::core::v1::Node;
use kube::runtime::watcher::{self, Event};
use kube::{Resource, ResourceExt};
use serde::de::DeserializeOwned;
use tokio::sync::Notify;
use tracing::warn;

use crate::api::{Api, Csr, PAGE_SIZE};
use crate::handler::{Handler, has_condition};
use crate::material::Material;
use crate::metrics::Metrics;
use crate::queue::{Next, Queue};

/// Enough writes at once to keep the API server and etcd's batching busy.
const AT_ONCE: usize = 32;
const PAUSE_AFTER_ERROR: Duration = Duration::from_secs(1);

pub(crate) async fn work(
    api: &Api,
    metrics: &Metrics,
    material: &RefCell<Material>,
    reloaded: &Notify,
    chain: bool,
) -> Infallible {
    let needs_nodes = material.borrow().needs_nodes();
    let nodes = RefCell::new(Nodes::new());
    let handler = &Handler { api, metrics, material, nodes: &nodes, chain };
    let (mut csr_events, mut node_events) = (pin!(watch::<Csr>(api)), pin!(watch::<Node>(api)));
    let (mut queue, mut running) = (Queue::default(), FuturesUnordered::new());
    // The Nodes of a list that is still coming in. Until the first is whole there is none, and nothing is approved.
    let (mut listed, mut has_nodes) = (Nodes::new(), false);

    loop {
        while running.len() < AT_ONCE
            && let Some((name, json, mut history)) = queue.start()
        {
            running.push(async move {
                let next = match serde_json::from_slice(&json) {
                    Ok(csr) if needs_nodes && !has_nodes && depends_on_nodes(&csr) => Next::Wait,
                    Ok(csr) => handler.handle(csr, &mut history).await,
                    Err(_) => Next::Forget,
                };
                (name, json, history, next)
            });
        }
        tokio::select! {
            Some((name, json, history, next)) = running.next() => queue.finish(name, &json, history, next),
            Some(event) = csr_events.next() => match event {
                Event::Init => queue.clear(),
                Event::InitApply(csr) | Event::Apply(csr) => enqueue(&mut queue, csr),
                Event::Delete(csr) => queue.remove(&csr.name_any()),
                Event::InitDone => metrics.set_ready(),
            },
            Some(event) = node_events.next(), if needs_nodes => {
                has_nodes |= matches!(event, Event::InitDone);
                if follow_node(event, &mut nodes.borrow_mut(), &mut listed) {
                    queue.wake_all(true);
                }
            }
            Some(()) = queue.wake_next_retry() => {}
            () = reloaded.notified() => queue.wake_all(false),
        }
    }
}

fn watch<K>(api: &Api) -> impl Stream<Item = Event<K>>
where
    K: Resource<DynamicType = ()> + Clone + Debug + DeserializeOwned + Send + 'static,
{
    watcher::watcher(api.all::<K>(), watcher::Config::default().page_size(PAGE_SIZE)).filter_map(|event| async {
        if let Err(error) = &event {
            warn!(%error, "cannot watch {}", K::plural(&()));
            tokio::time::sleep(PAUSE_AFTER_ERROR).await;
        }
        event.ok()
    })
}

/// Only spares work and memory: the core refuses a request in any of these states too.
fn enqueue(queue: &mut Queue, mut csr: Csr) {
    let has_certificate =
        csr.status.as_ref().and_then(|status| status.certificate.as_ref()).is_some_and(|pem| !pem.0.is_empty());
    if has_certificate || has_condition(&csr, "Denied") || has_condition(&csr, "Failed") {
        return queue.remove(&csr.name_any());
    }
    // The API server keeps its own when an update has none.
    csr.metadata.managed_fields = None;
    queue.put(&csr.name_any(), serde_json::to_vec(&csr).unwrap_or_default(), depends_on_nodes(&csr));
}

fn depends_on_nodes(csr: &Csr) -> bool {
    csr.spec.signer_name == KUBELET_SERVING && !has_condition(csr, "Approved")
}

/// Whether any address has changed.
fn follow_node(event: Event<Node>, nodes: &mut Nodes, listed: &mut Nodes) -> bool {
    match event {
        Event::Init => *listed = Nodes::new(),
        Event::InitApply(node) => drop(set_node(listed, &node)),
        Event::InitDone => {
            *nodes = std::mem::take(listed);
            return true;
        }
        Event::Apply(node) => return set_node(nodes, &node),
        Event::Delete(node) => {
            nodes.remove(&node.name_any());
            return true;
        }
    }
    false
}

pub(crate) fn set_node(nodes: &mut Nodes, node: &Node) -> bool {
    let addresses = node.status.iter().flat_map(|status| status.addresses.iter().flatten());
    nodes.set(&node.name_any(), addresses.map(|entry| entry.address.as_str()))
}
