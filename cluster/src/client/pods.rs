//! Pods' requests, and the objects that they are judged by.

use csrkit::objects::{PodRequestStatus, StatusChange};
use hyper::Method;

use super::api::Api;
use super::csr::GROUP;
use super::error::ApiError;
use super::object::{Object, Resource};

pub(crate) const POD_REQUESTS: Resource =
    Resource { group: GROUP, version: "v1", kind: "PodCertificateRequest", plural: "podcertificaterequests" };
pub(crate) const PODS: Resource = Resource::core("Pod", "pods");
pub(crate) const SERVICES: Resource = Resource::core("Service", "services");

impl Api {
    pub(crate) async fn answer_pod(
        &self,
        served: Resource,
        request: &Object,
        change: StatusChange,
    ) -> Result<(), ApiError> {
        let status = match change {
            StatusChange::Pod(status) => status,
            StatusChange::Condition(condition) => PodRequestStatus::from(condition),
            StatusChange::Certificate(_) => {
                return Err(ApiError::new(Some(400), "a pod's certificate needs its times"));
            }
        };
        let path = format!("{}/status", served.path_of(&request.key));
        self.write(Method::PUT, &path, request.with("status", status)?).await.map(drop)
    }
}
