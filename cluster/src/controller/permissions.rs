//! Checks the controller's permissions at startup, since a missing one would otherwise show only much later.

use std::time::Duration;

use futures_util::future::try_join_all;
use tracing::warn;

use super::config::LoadedConfig;
use super::settings::Settings;
use super::trust::FALLBACK_NAMESPACE;
use crate::client::api::Api;
use crate::client::csr::{CSRS, GROUP};
use crate::client::error::ApiError;
use crate::client::events::{EVENT_NAMESPACE, EVENTS};
use crate::client::kinds::{CA_HOLDERS, CONFIG_MAPS, LEASES, POD_REQUESTS, PODS, SERVICES, TRUST_BUNDLES};
use crate::client::node::NODES;
use crate::client::object::Key;
use crate::client::reserved::{API_SERVICE, API_SERVICE_NAMESPACE, ENDPOINT_SLICES, ENDPOINTS, SERVICE_CIDRS};
use crate::client::reviews::{ACCESS_REVIEWS, Action};
use crate::runtime::Error;

const CALL_TIMEOUT: Duration = Duration::from_secs(10);
const RETRY_DELAY: Duration = Duration::from_secs(1);
const SIGNERS: &str = "signers";

/// Waits for the API server, if need be. A right that is granted later takes effect without a restart.
pub(super) async fn report_missing(api: &Api, settings: &Settings, config: &LoadedConfig) -> Result<(), Error> {
    let lease = settings.election.as_ref().map(|election| election.key(api));
    let api = api.fork(CALL_TIMEOUT).await?;
    let check = async || {
        let mut needed = needed(settings, config, lease.as_ref());
        needed.extend(needed_for_bundles(&api, settings).await?);
        // Make one call first. Concurrent calls would each open a connection, although HTTP/2 needs only one.
        api.serves(CSRS).await?;
        let granted = try_join_all(needed.iter().map(|action| is_granted(&api, *action))).await?;
        Ok::<_, ApiError>((needed, granted))
    };
    let (needed, granted) = loop {
        match check().await {
            Ok(checked) => break checked,
            Err(error) => {
                warn!(%error, "cannot check the permissions");
                if error.is_lasting() {
                    return Ok(());
                }
            }
        }
        tokio::time::sleep(RETRY_DELAY).await;
    };
    for (action, _) in needed.iter().zip(granted).filter(|(_, granted)| !granted) {
        warn!(permission = describe(*action), "missing permission");
    }
    Ok(())
}

fn needed<'a>(settings: &'a Settings, config: &'a LoadedConfig, lease: Option<&'a Key>) -> Vec<Action<'a>> {
    let to = Action::new;
    let follow = |resource| [to("list", resource), to("watch", resource)];
    let mut needed = Vec::new();
    if settings.signs || settings.approves || settings.cleans {
        needed.extend(follow(CSRS));
        needed.extend(["create", "patch"].map(|verb| Action { namespace: EVENT_NAMESPACE, ..to(verb, EVENTS) }));
    }
    if settings.signs && !config.pod_signers().is_empty() {
        needed.extend(
            [POD_REQUESTS, PODS].into_iter().chain(config.needs_services().then_some(SERVICES)).flat_map(follow),
        );
        needed.extend([
            Action { subresource: "status", ..to("update", POD_REQUESTS) },
            to("create", EVENTS),
            to("patch", EVENTS),
        ]);
    }
    if settings.publishes {
        for resource in CA_HOLDERS.into_iter().chain([TRUST_BUNDLES]) {
            needed.extend(follow(resource).into_iter().chain([to("patch", resource)]));
        }
        needed.extend([to("create", TRUST_BUNDLES), to("create", EVENTS), to("patch", EVENTS)]);
        needed.extend(settings.published().map(|(signer, _)| on_signer("attest", signer)));
    }
    let signed: Vec<&str> = config.cas.keys().map(String::as_str).collect();
    let approved: Vec<&str> = config.approver.signer_names().collect();
    for (verb, subresource, signers) in [("sign", "status", &signed), ("approve", "approval", &approved)] {
        needed.extend(signers.first().map(|_| Action { subresource, ..to("update", CSRS) }));
        needed.extend(signers.iter().map(|name| on_signer(verb, name)));
    }
    if approved.contains(&csrkit::KUBELET_CLIENT) {
        needed.push(to("create", ACCESS_REVIEWS));
    }
    if config.needs_nodes() {
        let namespace = API_SERVICE_NAMESPACE;
        needed.extend([
            to("list", NODES),
            to("watch", NODES),
            to("list", SERVICE_CIDRS),
            to("list", SERVICES),
            Action { namespace, ..to("list", ENDPOINT_SLICES) },
            Action { namespace, name: API_SERVICE, ..to("get", ENDPOINTS) },
        ]);
    }
    needed.extend(settings.cleans.then(|| to("delete", CSRS)));
    if let Some(Key { namespace, name }) = lease {
        needed.push(Action { namespace, ..to("create", LEASES) });
        needed.extend(["get", "update"].map(|verb| Action { namespace, name, ..to(verb, LEASES) }));
    }
    needed
}

/// Where a signer's bundle is kept depends on the cluster. A publisher's rights are checked with its others.
async fn needed_for_bundles(api: &Api, settings: &Settings) -> Result<Vec<Action<'static>>, ApiError> {
    if settings.signers_with_bundles().next().is_none() {
        return Ok(Vec::new());
    }
    let served = match api.discover(TRUST_BUNDLES).await {
        // This error must not hide the other missing rights, and it raises an alarm of its own.
        Err(error) if error.is_lasting() => return Ok(Vec::new()),
        found => found?,
    };
    let on_fallback = |verb| Action { namespace: FALLBACK_NAMESPACE, ..Action::new(verb, CONFIG_MAPS) };
    Ok(match (served, settings.publishes) {
        (Some(_), true) => Vec::new(),
        (Some(_), false) => ["list", "watch"].map(|verb| Action::new(verb, TRUST_BUNDLES)).into(),
        (None, true) => vec![on_fallback("create")],
        (None, false) => ["list", "watch"].map(on_fallback).into(),
    })
}

fn on_signer<'a>(verb: &'a str, name: &'a str) -> Action<'a> {
    Action { verb, group: GROUP, resource: SIGNERS, name, ..Action::default() }
}

async fn is_granted(api: &Api, action: Action<'_>) -> Result<bool, ApiError> {
    if api.allows_us(action).await? {
        return Ok(true);
    }
    // Admission also accepts the right to all of a domain's signers, which RBAC sees as another name.
    match action.name.split_once('/') {
        Some((domain, _)) if action.resource == SIGNERS => {
            api.allows_us(Action { name: &format!("{domain}/*"), ..action }).await
        }
        _ => Ok(false),
    }
}

/// Describes an action, such as `sign signers example.com/serving`.
fn describe(Action { verb, resource, subresource, name, namespace, .. }: Action<'_>) -> String {
    let parts = [(" ", resource), ("/", subresource), (" ", name), (" in namespace ", namespace)];
    let present = parts.iter().filter(|(_, value)| !value.is_empty());
    format!("{verb}{}", String::from_iter(present.flat_map(|(separator, value)| [*separator, *value])))
}
