//! Pods' requests, and the objects that they are judged by.

use super::csr::GROUP;
use super::object::Resource;

pub(crate) const POD_REQUESTS: Resource =
    Resource { group: GROUP, version: "v1", kind: "PodCertificateRequest", plural: "podcertificaterequests" };
pub(crate) const PODS: Resource = Resource::core("Pod", "pods");
pub(crate) const SERVICES: Resource = Resource::core("Service", "services");
