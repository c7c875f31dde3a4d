//! The leader's loop: watch requests and Nodes, and keep the API server busy.

use std::cell::RefCell;
use std::convert::Infallible;
use std::fmt::Debug;
use std::time::Duration;

use futures_util::stream::FuturesUnordered;
use futures_util::{Stream, StreamExt, stream};
use k8s_openapi::api::core::v1::Node;
use kube::runtime::watcher::{self, Event};
use kube::{Resource, ResourceExt};
use serde::de::DeserializeOwned;
use tokio::sync::Notify;
use tracing::warn;

use super::decide::needs_work;
use super::handler::Handler;
use super::material::Material;
use super::metrics::Metrics;
use super::nodes::NodeView;
use super::queue::{Next, Queue};
use super::reserved::ReservedCache;
use super::settings::Settings;
use crate::client::api::{Api, Csr, PAGE_SIZE, WATCH_TIME};
use crate::client::stored::depends_on_nodes;

/// Enough writes at once to keep the API server and etcd's batching busy.
const AT_ONCE: usize = 16;
const PAUSE_AFTER_ERROR: Duration = Duration::from_secs(1);

pub(crate) async fn work(
    api: &Api,
    metrics: &Metrics,
    material: &RefCell<Material>,
    reloaded: &Notify,
    settings: &Settings,
) -> Infallible {
    let needs_nodes = material.borrow().needs_nodes();
    let nodes = RefCell::new(NodeView::new(needs_nodes));
    let handler = &Handler { api, metrics, material, nodes: &nodes, reserved: ReservedCache::default(), settings };
    let mut csr_events = Box::pin(watch::<Csr>(api, Duration::ZERO));
    let mut node_events = Box::pin(watch::<Node>(api, Duration::ZERO));
    let mut queue = Queue::default();
    let mut running = FuturesUnordered::new();

    loop {
        while running.len() < AT_ONCE
            && let Some((name, json, mut history)) = queue.start()
        {
            running.push(async move {
                let next = match serde_json::from_slice(&json) {
                    Ok(csr) => handler.handle(csr, &mut history).await,
                    Err(_) => Next::Forget,
                };
                (name, json, history, next)
            });
        }
        tokio::select! {
            Some((name, json, history, next)) = running.next() => queue.finish(name, &json, history, next),
            Some(event) = csr_events.next() => match event {
                Ok(Event::Init) => queue.clear(),
                Ok(Event::InitApply(csr) | Event::Apply(csr)) => enqueue(&mut queue, csr),
                Ok(Event::Delete(csr)) => queue.remove(&csr.name_any()),
                Ok(Event::InitDone) => metrics.set_ready(),
                Err(_) => {}
            },
            Some(event) = node_events.next(), if needs_nodes => {
                if event.is_err() {
                    // A watch that resumes never says when it has caught up, but a new list does.
                    node_events = Box::pin(watch(api, PAUSE_AFTER_ERROR));
                }
                if nodes.borrow_mut().follow(event) {
                    queue.wake_all(true);
                }
            }
            Some(()) = queue.wake_next_retry() => {}
            () = reloaded.notified() => queue.wake_all(false),
        }
    }
}

/// Starts after `delay`, and pauses after each error.
fn watch<K>(api: &Api, delay: Duration) -> impl Stream<Item = watcher::Result<Event<K>>> + use<K>
where
    K: Resource<DynamicType = ()> + Clone + Debug + DeserializeOwned + Send + 'static,
{
    let config = watcher::Config::default().page_size(PAGE_SIZE).timeout(WATCH_TIME.as_secs() as u32);
    stream::unfold((Box::pin(watcher::watcher(api.all::<K>(), config)), delay), |(mut events, pause)| async move {
        if !pause.is_zero() {
            tokio::time::sleep(pause).await;
        }
        let event = events.next().await?.inspect_err(|error| warn!(%error, "cannot watch {}", K::plural(&())));
        let pause = if event.is_ok() { Duration::ZERO } else { PAUSE_AFTER_ERROR };
        Some((event, (events, pause)))
    })
}

fn enqueue(queue: &mut Queue, mut csr: Csr) {
    if !needs_work(&csr) {
        return queue.remove(&csr.name_any());
    }
    // The API server keeps its own when an update has none.
    csr.metadata.managed_fields = None;
    queue.put(&csr.name_any(), serde_json::to_vec(&csr).unwrap_or_default(), depends_on_nodes(&csr));
}
