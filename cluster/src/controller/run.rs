//! Starts the controller's jobs, and stops them on a signal.
//!
//! One thread does the work. The probes, the Lease and the log each have their own, and never wait for it.

use std::convert::Infallible;
use std::mem::discriminant;
use std::rc::Rc;
use std::sync::Arc;

use futures_util::future::join;
use tokio::sync::watch;
use tokio::time::sleep;
use tracing::{info, warn};

use super::config::{LoadedConfig, signer_expiry};
use super::context::Context;
use super::lease::Elector;
use super::loader::{Loader, POLL_INTERVAL};
use super::metrics::Metrics;
use super::role::{Role, while_leading};
use super::settings::Settings;
use super::trust::SignerTrust;
use super::{clock, cluster_ca, csr, key_health, permissions, pod, trust};
use crate::client::api::Api;
use crate::client::csr::CSRS;
use crate::client::kinds::POD_REQUESTS;
use crate::http;
use crate::runtime::{Error, block_on};
use crate::stop;

/// Runs until SIGTERM or Ctrl-C. It logs through `tracing`.
pub fn run_controller(settings: &Settings) -> Result<(), Error> {
    let stop = stop::requested()?;
    block_on(async {
        let loader = Loader::load(settings)?;
        let api = Api::connect(&settings.connection).await?;
        let metrics = Arc::new(Metrics::new());
        let start = metrics.health.part("start");
        start.fail("the API server has yet to answer");
        let config = watch::Sender::new(Rc::new(loader.current.clone()));
        let published =
            settings.signers_with_bundles().map(|name| (name, SignerTrust::new(settings.publishes))).collect();
        let role = watch::Sender::new(Role::Undecided);
        let context = Context { api: &api, settings, metrics: &metrics, config, published, role: role.subscribe() };
        log_startup(&context.config(), settings);
        report_config(&context);
        if let Some(address) = settings.metrics_address {
            http::serve(address, metrics.clone())?;
        }

        let mut elector = None;
        let serve = async {
            permissions::report_missing(&api, settings, &context.config()).await?;
            match &settings.election {
                Some(election) => elector = Some(Elector::start(&api, election, role.clone(), metrics.clone()).await?),
                None => _ = role.send_replace(Role::Leader { until: None }),
            }
            let _ = role.subscribe().wait_for(|role| *role != Role::Undecided).await;
            // The jobs report that they are starting before this ends, so that readiness does not flicker.
            match join(work(&context), async { drop(start) }).await.0 {}
        };
        tokio::select! {
            biased;
            _ = stop => info!("stopping"),
            never = poll_files_and_health(loader, &context) => match never {},
            failure = serve => return failure,
        }
        if let Some(elector) = elector {
            elector.resign().await;
        }
        Ok(())
    })
}

/// Every replica follows the cluster, so that a standby can answer requests at once. Its [`Role`] says when it does.
async fn work(context: &Context<'_>) -> Infallible {
    let Settings { signs, approves, .. } = *context.settings;
    // Requests for other signers are not kept, so they must be listed again when the signers change.
    let answer = context.rerun(LoadedConfig::signers, async || csr::run(context).await);
    let pod_inputs = |config: &LoadedConfig| (config.pod_signers(), config.needs_services());
    let answer_pods = context.rerun(pod_inputs, async || pod::run(context).await);
    tokio::select! {
        never = answer, if signs || approves => never,
        never = answer_pods, if signs => never,
        never = trust::follow_bundles(context) => never,
        never = while_leading(&context.role, async || lead(context).await) => never,
        never = key_health::probe_failed_keys(context), if signs => never,
        never = report_role(context) => never,
        never = clock::watch_skew(context.api, context.metrics) => never,
    }
}

/// Runs the jobs that only one replica does.
async fn lead(context: &Context<'_>) -> Infallible {
    let Settings { signs, cleans, publishes, .. } = *context.settings;
    tokio::select! {
        never = trust::fill_marked(context), if publishes => never,
        never = cluster_ca::watch(context), if signs => never,
        never = csr::clean(context), if cleans => never,
        else => std::future::pending().await,
    }
}

async fn report_role(context: &Context<'_>) -> Infallible {
    let mut roles = context.role.clone();
    let mut last = Role::Undecided;
    loop {
        let role = roles.wait_for(|role| discriminant(role) != discriminant(&last)).await.map(|role| *role);
        let Ok(role) = role else { return std::future::pending().await };
        if matches!(last, Role::Leader { .. }) {
            warn!("no longer leading");
        }
        match role {
            Role::Leader { .. } => info!("leading"),
            Role::StandIn => info!("answering requests, since no leader is known to be ready"),
            Role::Standby | Role::Undecided => info!("standing by"),
        }
        context.metrics.leader.set(matches!(role, Role::Leader { .. }).into());
        last = role;
    }
}

fn log_startup(config: &LoadedConfig, settings: &Settings) {
    let signs: Vec<&str> = config.cas.keys().map(String::as_str).collect();
    let approves: Vec<&str> = config.approver.signer_names().collect();
    let publishes = Vec::from_iter(settings.published().map(|(signer, _)| signer.as_str())).join(", ");
    info!(signs = signs.join(", "), approves = approves.join(", "), publishes, cleans = settings.cleans, "starting");
    if settings.publishes && publishes.is_empty() {
        warn!("no signer has a --signer-ca, so nothing will be published");
    }
    if settings.signs && signs.is_empty() {
        warn!("no signer has both a certificate and a key file, so nothing will be signed");
    }
}

/// Warns of problems in the loaded files, and creates each signer's metrics.
fn report_config(context: &Context<'_>) {
    let Context { api, settings, metrics, .. } = context;
    let config = context.config();
    config.warn_of_shared_cas(&api.server_cas);
    for signer in config.pod_signers() {
        metrics.add_backlog(POD_REQUESTS.kind, &signer);
    }
    for signer in config.signers() {
        metrics.add_signer(&signer);
        metrics.add_backlog(CSRS.kind, &signer);
        match config.cas.get(&signer) {
            Some(ca) => metrics.add_ca(&signer, ca.as_ref().ok().map(|ca| signer_expiry(&signer, ca))),
            None if settings.signs && config.defines(&signer) => {
                warn!(signer, "the policy's signer has no --signer-ca, so its requests will not be signed here");
            }
            None => {}
        }
    }
}

/// A standby does this too, so that it takes over with the current files.
async fn poll_files_and_health(mut loader: Loader<'_>, context: &Context<'_>) -> Infallible {
    let health = &context.metrics.health;
    let [server, cas, trust] = ["API server", "CA", "trust"].map(|name| health.part(name));
    trust.set(context.settings.published().next().map(|_| "the CAs have yet to be read"));
    loop {
        sleep(POLL_INTERVAL).await;
        health.heartbeat();
        if loader.reload() {
            context.config.send_replace(Rc::new(loader.current.clone()));
            report_config(context);
        }
        loader.report_failures(context.metrics);
        server.set(context.api.outage());
        let mut published = context.settings.published();
        let unread = published.find(|(signer, _)| !loader.current.bundles.contains_key(*signer));
        trust.set(unread.map(|(signer, _)| format!("the CAs of {signer} have yet to be read")));
        cas.set(match context.now(None) {
            Ok(now) => loader.current.check_usable(now).err(),
            Err(error) => Some(error.to_string()),
        });
    }
}
