//! Reading what the cluster's Services and API servers hold.
//!
//! Serving requests are rare, so this is read when one needs it, and not watched.

use std::time::Instant;

use csrkit::Reserved;
use futures_util::TryStreamExt;
use k8s_openapi::api::core::v1::{Endpoints, Service};
use k8s_openapi::api::discovery::v1::EndpointSlice;
use kube::api::{ApiResource, DynamicObject, GroupVersionKind, ListParams};
use tokio::sync::Mutex;

use crate::client::api::{Api, ApiError};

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
    let ranges = match service_cidrs(api).await {
        // Before 1.33 there is no such kind.
        Err(error) if error.code == Some(404) => Vec::new(),
        other => other?,
    };
    if !ranges.is_empty() {
        return Ok(ranges);
    }
    let cluster_ips = |service: Service| service.spec.and_then(|spec| spec.cluster_ips).unwrap_or_default();
    api.list::<Service>().map_ok(cluster_ips).try_concat().await
}

/// The API that k8s-openapi is pinned to has no type for these.
async fn service_cidrs(api: &Api) -> Result<Vec<String>, ApiError> {
    let kind = ApiResource::from_gvk(&GroupVersionKind::gvk("networking.k8s.io", "v1", "ServiceCIDR"));
    let objects = kube::Api::<DynamicObject>::all_with(api.client.clone(), &kind);
    let listed = api.call(objects.list(&ListParams::default())).await?;
    let cidrs = listed.iter().filter_map(|object| object.data["spec"]["cidrs"].as_array()).flatten();
    Ok(cidrs.filter_map(|cidr| cidr.as_str()).map(String::from).collect())
}

/// Endpoints is deprecated, but on some clusters it is the original and the slices are its mirror.
async fn api_endpoints(api: &Api) -> Result<Vec<String>, ApiError> {
    let slices = kube::Api::<EndpointSlice>::namespaced(api.client.clone(), API_SERVICE_NAMESPACE);
    let of_api_service = ListParams::default().labels(&format!("kubernetes.io/service-name={API_SERVICE}"));
    let slices = api.call(slices.list(&of_api_service)).await?;
    let mut addresses: Vec<String> =
        slices.into_iter().flat_map(|slice| slice.endpoints).flat_map(|endpoint| endpoint.addresses).collect();

    let endpoints = kube::Api::<Endpoints>::namespaced(api.client.clone(), API_SERVICE_NAMESPACE);
    let endpoints = api.call(endpoints.get_opt(API_SERVICE)).await?;
    for subset in endpoints.and_then(|endpoints| endpoints.subsets).unwrap_or_default() {
        let listed = [subset.addresses, subset.not_ready_addresses].into_iter().flatten().flatten();
        addresses.extend(listed.map(|address| address.ip));
    }
    Ok(addresses)
}
