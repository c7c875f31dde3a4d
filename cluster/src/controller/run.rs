//! The controller's life: start, lead, stop.

use std::cell::RefCell;
use std::convert::Infallible;
use std::sync::Arc;

use tokio::sync::Notify;
use tracing::{info, warn};

use super::cleaner;
use super::lease::Candidate;
use super::material::{Loader, Material, POLL};
use super::metrics::Metrics;
use super::permissions;
use super::settings::Settings;
use super::work;
use crate::client::api::Api;
use crate::http;
use crate::runtime::Error;
use crate::runtime::block_on;
use crate::stop;

/// Runs until SIGTERM or Ctrl-C. It logs through `tracing`.
pub fn run_controller(settings: &Settings) -> Result<(), Error> {
    let stop = stop::requested()?;
    block_on(async {
        let loader = Loader::load(settings)?;
        let api = Api::connect(&settings.connection).await?;
        let metrics = Arc::new(Metrics::new());
        if let Some(address) = settings.metrics_address {
            http::serve(address, metrics.clone()).await?;
        }
        let material = RefCell::new(loader.current.clone());
        let reloaded = Notify::new();
        let candidate = settings.election.as_ref().map(|election| Candidate::new(&api, election)).transpose()?;

        let lead = || async {
            info!("leading");
            metrics.set_leader(true);
            tokio::select! {
                never = work::work(&api, &metrics, &material, &reloaded, settings) => never,
                never = cleaner::run(&api, &metrics), if settings.cleans => never,
            }
        };
        let serve = async {
            let started_with = material.borrow().clone();
            announce(&started_with, settings);
            permissions::report_missing(&api, settings, &started_with).await;
            let Some(candidate) = &candidate else { return lead().await };
            loop {
                candidate.win(|| metrics.set_ready()).await;
                tokio::select! {
                    never = lead() => return never,
                    () = candidate.hold() => warn!("no longer leading"),
                }
                metrics.set_leader(false);
            }
        };
        tokio::select! {
            biased;
            _ = stop => info!("stopping"),
            never = keep_loaded(loader, &material, &reloaded, &api, &metrics) => match never {},
            never = serve => match never {},
        }
        if let Some(candidate) = &candidate {
            candidate.release().await;
        }
        Ok(())
    })
}

fn announce(material: &Material, settings: &Settings) {
    let signs: Vec<&str> = material.cas.keys().map(String::as_str).collect();
    let approves: Vec<&str> = material.approver.signer_names().collect();
    info!(signs = signs.join(", "), approves = approves.join(", "), cleans = settings.cleans, "starting");
    if settings.signs && signs.is_empty() {
        warn!("no signer has both a certificate and a key file, so nothing will be signed");
    }
}

/// A standby does this too, so that it takes over with the current files.
async fn keep_loaded(
    mut loader: Loader<'_>,
    material: &RefCell<Material>,
    reloaded: &Notify,
    api: &Api,
    metrics: &Metrics,
) -> Infallible {
    loop {
        loader.current.warn_of_shared_cas(&api.server_cas);
        for (signer, ca) in &loader.current.cas {
            metrics.set_ca_expiry(signer, ca.0.not_after());
        }
        while !loader.reload() {
            tokio::time::sleep(POLL).await;
        }
        material.replace(loader.current.clone());
        reloaded.notify_one();
    }
}
