//! Following a Node's addresses.

use std::convert::Infallible;
use std::time::Duration;

use csrkit::objects::Node;
use csrkit::{Template, printable};
use csrkit_store::Backoff;
use tokio::sync::watch::Sender;
use tracing::warn;

use super::settings::{Names, Rotation};
use crate::client::api::Api;
use crate::client::error::ApiError;
use crate::client::node::NODES;
use crate::client::object::{Key, Object};

const CONNECT_BACKOFF: Backoff = Backoff::new(Duration::from_secs(2), Duration::from_secs(8));

/// Sends the template for the Node's addresses, or why there is none yet.
pub(super) async fn follow(settings: &Rotation, sender: &Sender<Result<Template, String>>) -> Infallible {
    let Names::OfNode { name, allow_dns_only } = &settings.names else { return std::future::pending().await };
    let update = |object: Option<Object>| {
        let node = object.and_then(|object| object.decode_or_pass_over::<Node>(NODES));
        let template = node.ok_or_else(|| format!("there is no node {name}")).and_then(|node| {
            let template = Template::node_serving(name, node.addresses(), *allow_dns_only);
            template.map_err(|error| error.describe(&settings.spelling))
        });
        sender.send_if_modified(|old| std::mem::replace(old, template.clone()) != template);
    };
    let report_error = |error: String| {
        warn!(error = &*printable(&error), "cannot watch the node");
        if sender.borrow().is_err() {
            sender.send_replace(Err(format!("cannot watch the node: {error}"))).ok();
        }
    };

    // The kubeconfig's own certificate may not have been issued yet.
    let mut failures = 0;
    let api = loop {
        match Api::connect(&settings.connection).await {
            Ok(api) => break api,
            Err(error) => report_error(error.to_string()),
        }
        tokio::time::sleep(CONNECT_BACKOFF.delay(failures)).await;
        failures += 1;
    };
    let on_change = |change: Result<_, ApiError>| match change {
        Ok(node) => update(node),
        Err(error) => report_error(error.to_string()),
    };
    api.follow_one(NODES, &Key::named(name), on_change).await
}
