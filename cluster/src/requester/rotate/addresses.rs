//! Following a Node's addresses.

use std::convert::Infallible;

use csrkit::{Template, printable};
use futures_util::TryStreamExt;
use k8s_openapi::api::core::v1::Node;
use kube::runtime::watcher::Event;
use tokio::sync::watch::Sender;
use tracing::warn;

use super::backoff::Backoff;
use super::settings::Names;
use super::settings::Rotation;
use super::settings::Wanted;
use crate::client::api::{Api, ApiError};
use crate::runtime::Error;

pub(super) async fn follow(settings: &Rotation, wanted: &Sender<Wanted>) -> Infallible {
    let Names::OfNode { name, allow_dns_only } = &settings.names else { return std::future::pending().await };
    let mut backoff = Backoff::default();
    let update = |node: Option<&Node>| {
        let template = node.ok_or_else(|| format!("there is no node {name}")).and_then(|node| {
            let addresses = node.status.iter().flat_map(|status| status.addresses.iter().flatten());
            let addresses = addresses.map(|entry| (entry.type_.as_str(), entry.address.as_str()));
            Template::node_serving(name, addresses, *allow_dns_only).map_err(|error| error.describe(&settings.spelling))
        });
        wanted.send_if_modified(|old| std::mem::replace(old, template.clone()) != template);
    };
    loop {
        let watch = async {
            // Anew each time, since the kubeconfig's own certificate is rotated too.
            let api = Api::connect(&settings.connection).await?;
            let mut events = Box::pin(api.watch_one::<Node>(name));
            let mut listed = None;
            while let Some(event) = events.try_next().await.map_err(ApiError::from)? {
                match event {
                    Event::Init => listed = None,
                    Event::InitApply(node) => listed = Some(node),
                    Event::InitDone => {
                        backoff.reset();
                        update(listed.as_ref());
                    }
                    Event::Apply(node) => update(Some(&node)),
                    Event::Delete(_) => update(None),
                }
            }
            Ok::<_, Error>(())
        };
        if let Err(error) = watch.await {
            warn!(error = &*printable(&error.to_string()), "cannot watch the node");
            if wanted.borrow().is_err() {
                wanted.send_replace(Err(format!("cannot watch the node: {error}"))).ok();
            }
        }
        tokio::time::sleep(backoff.next_for_outage()).await;
    }
}
