//! Reading the names and addresses that belong to Services and API servers. Serving requests are rare, so these are
//! read on demand, and not watched.

use std::time::Instant;

use csrkit::Reserved;
use csrkit::objects::Addresses;
use tokio::sync::Mutex;

use super::api::Api;
use super::error::ApiError;
use super::kinds::SERVICES;
use super::object::{Key, Resource};

pub(crate) const ENDPOINTS: Resource = Resource::core("Endpoints", "endpoints");
pub(crate) const SERVICE_CIDRS: Resource = Resource::v1("networking.k8s.io", "ServiceCIDR", "servicecidrs");
pub(crate) const ENDPOINT_SLICES: Resource = Resource::v1("discovery.k8s.io", "EndpointSlice", "endpointslices");
/// The Service by which pods reach the API server.
pub(crate) const API_SERVICE: &str = "kubernetes";
pub(crate) const API_SERVICE_NAMESPACE: &str = "default";

/// Why serving requests must stay pending.
#[derive(Clone)]
pub(crate) struct Unreadable {
    pub(crate) message: String,
    /// Whether a person must act, as for a missing right.
    pub(crate) is_lasting: bool,
}

/// The last reading, with the time at which it began. Requests that wait for a reading share it.
#[derive(Default)]
pub(crate) struct ReservedCache(Mutex<Option<(Instant, Result<Reserved, Unreadable>)>>);

impl ReservedCache {
    /// Reads again unless the last reading began at a time that `is_recent`.
    pub(crate) async fn get(&self, api: &Api, is_recent: impl Fn(Instant) -> bool) -> Result<Reserved, Unreadable> {
        let mut last = self.0.lock().await;
        if let Some((began, reading)) = &*last
            && is_recent(*began)
        {
            return reading.clone();
        }
        let began = Instant::now();
        let reading = read(api).await;
        *last = Some((began, reading.clone()));
        reading
    }
}

pub(crate) async fn read(api: &Api) -> Result<Reserved, Unreadable> {
    let unreadable = |what: &str, error: ApiError| Unreadable {
        message: format!("cannot read {what}, which no node may claim: {error}"),
        is_lasting: error.is_lasting(),
    };
    let lasting = |message: String| Unreadable { message, is_lasting: true };

    let ranges = service_ranges(api).await.map_err(|error| unreadable("the Services' addresses", error))?;
    let endpoints = api_endpoints(api).await.map_err(|error| unreadable("the API server's addresses", error))?;
    let certificate = api.server_certificate().await.map_err(|error| unreadable("the API server's names", error))?;
    let certificate = certificate.ok_or_else(|| {
        lasting(
            "cannot read the API server's names, which no node may claim: the kubeconfig's server is not https".into(),
        )
    })?;
    Reserved::new(&ranges, &certificate, &endpoints).map_err(|error| lasting(error.to_string()))
}

async fn service_ranges(api: &Api) -> Result<Vec<String>, ApiError> {
    let mut holders: Vec<Addresses> = match api.read_all(&SERVICE_CIDRS.all()).await {
        // Before 1.33 there is no such kind.
        Err(error) if error.is_not_found() => Vec::new(),
        other => other?,
    };
    if holders.is_empty() {
        holders = api.read_all(&SERVICES.all()).await?;
    }
    Ok(holders.into_iter().flat_map(|holder| holder.0).collect())
}

/// Endpoints is deprecated, but on some clusters it is the original and the slices are its mirror.
async fn api_endpoints(api: &Api) -> Result<Vec<String>, ApiError> {
    let slices = ENDPOINT_SLICES.within(API_SERVICE_NAMESPACE).label("kubernetes.io/service-name", API_SERVICE);
    let mut holders: Vec<Addresses> = api.read_all(&slices).await?;
    let endpoints = api.get(ENDPOINTS, &Key::new(API_SERVICE_NAMESPACE, API_SERVICE)).await?;
    holders.extend(endpoints.map(|object| object.decode()).transpose()?);
    Ok(holders.into_iter().flat_map(|holder| holder.0).collect())
}
