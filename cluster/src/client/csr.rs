//! CertificateSigningRequests: as the core has them, and the calls that change them.

use csrkit::objects::{CertificateSigningRequest, Condition, CsrStatus, RequestKind, StatusChange};
use csrkit::{AccessReview, Request, State};
use hyper::Method;
use serde::Deserialize;
use serde_json::{Value, json};

use super::api::Api;
use super::error::ApiError;
use super::object::{Key, Object, Resource};
use super::reviews::{Action, User};

pub(crate) const GROUP: &str = "certificates.k8s.io";
pub(crate) const CSRS: Resource = Resource::v1(GROUP, "CertificateSigningRequest", "certificatesigningrequests");

pub(crate) struct Csr {
    pub(crate) object: Object,
    pub(crate) request: Request,
    pub(crate) signer: String,
    pub(crate) username: String,
    pub(crate) status: CsrStatus,
}

/// A request's signer, requester and status. It leaves out `spec.request`, which may be large.
#[derive(Deserialize)]
pub(crate) struct Summary {
    pub(crate) spec: SpecSummary,
    #[serde(default)]
    pub(crate) status: CsrStatus,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct SpecSummary {
    pub(crate) signer_name: String,
    pub(crate) username: String,
}

impl Csr {
    pub(crate) fn read(object: Object) -> serde_json::Result<Self> {
        Ok(Self::new(object.decode()?, object))
    }

    pub(crate) fn read_or_pass_over(object: Object) -> Option<Self> {
        Some(Self::new(object.decode_or_pass_over(CSRS)?, object))
    }

    fn new(csr: CertificateSigningRequest, object: Object) -> Self {
        let (signer, username) = (csr.spec.signer_name.clone(), csr.spec.username.clone());
        Self { object, signer, username, status: csr.status.clone(), request: csr.into() }
    }

    pub(crate) fn state(&self) -> State {
        self.status.state()
    }
}

/// Returns who made a request. Only an access review needs the `uid` and `extra`, so `Csr` does not decode them.
pub(crate) fn requester_of(request: &Object) -> serde_json::Result<User> {
    #[derive(Deserialize)]
    struct WithRequester {
        spec: User,
    }
    Ok(request.decode::<WithRequester>()?.spec)
}

impl Api {
    pub(crate) async fn get_csr(&self, name: &str) -> Result<Option<Csr>, ApiError> {
        Ok(self.get(CSRS, &Key::named(name)).await?.map(Csr::read).transpose()?)
    }

    pub(crate) async fn approve(&self, csr: &Csr, message: &str) -> Result<(), ApiError> {
        let change = StatusChange::Condition(Condition::approved(message));
        self.change_status(RequestKind::Csr, CSRS, "approval", &csr.object, change).await
    }

    /// Writes the change to a request of any kind. Everything but its status goes back as it came.
    pub(crate) async fn change_status(
        &self,
        kind: RequestKind,
        resource: Resource,
        subresource: &str,
        request: &Object,
        change: StatusChange,
    ) -> Result<(), ApiError> {
        #[derive(Deserialize)]
        struct WithStatus {
            #[serde(default)]
            status: Value,
        }
        let status = change.apply(kind, request.decode::<WithStatus>()?.status);
        let status = status.map_err(|error| ApiError::new(Some(400), &error.to_string()))?;
        let path = format!("{}/{subresource}", resource.path_of(&request.key));
        self.write(Method::PUT, &path, request.with("status", status)?).await.map(drop)
    }

    /// The UID keeps it from deleting a newer request of the same name.
    pub(crate) async fn delete_csr(&self, key: &Key, uid: &str) -> Result<(), ApiError> {
        self.write(Method::DELETE, &CSRS.path_of(key), json!({ "preconditions": { "uid": uid } })).await.map(drop)
    }

    /// Runs the reviews in order, and returns the message of the first that allows the requester.
    pub(crate) async fn first_allowed(
        &self,
        requester: &User,
        reviews: &[AccessReview],
    ) -> Result<Option<&'static str>, ApiError> {
        for review in reviews {
            let action = Action { subresource: review.subresource, ..Action::new("create", CSRS) };
            if self.allows(requester, action).await? {
                return Ok(Some(review.message));
            }
        }
        Ok(None)
    }
}

#[cfg(test)]
mod tests {
    use csrkit::objects::{Pod, Service};
    use k8s_openapi::api::{certificates, core};
    use serde::Serialize;
    use serde::de::DeserializeOwned;
    use serde_json::value::RawValue;

    use super::*;

    /// Takes JSON through a type of k8s-openapi, as a user of kube-rs would have it.
    fn through<Theirs: Serialize + DeserializeOwned, Ours: DeserializeOwned>(object: Value) -> Ours {
        let theirs: Theirs = serde_json::from_value(object).unwrap();
        serde_json::from_value(serde_json::to_value(theirs).unwrap()).unwrap()
    }

    #[test]
    fn the_objects_of_k8s_openapi_convert_to_the_cores() {
        let time = "2027-01-02T03:04:05Z";
        let csr: CertificateSigningRequest = through::<certificates::v1::CertificateSigningRequest, _>(json!({
            "metadata": { "name": "a", "creationTimestamp": time },
            "spec": { "request": "UEVN", "signerName": "example.com/a", "extra": { "a": ["b"] } },
            "status": { "conditions": [{ "type": "Approved", "status": "True", "lastUpdateTime": time }] },
        }));
        assert_eq!((&*csr.spec.request, csr.status.state()), (&b"PEM"[..], State::Approved));
        assert_eq!(
            [csr.metadata.creation_timestamp, csr.status.conditions[0].last_update_time],
            [time.parse().ok(); 2]
        );

        let metadata = json!({ "name": "web", "namespace": "shop", "uid": "1", "labels": { "app": "web" } });
        let pod: Pod = through::<core::v1::Pod, _>(json!({
            "metadata": metadata,
            "spec": { "containers": [], "nodeName": "a", "volumes": [{ "name": "a", "projected": {} }] },
            "status": { "phase": "Running" },
        }));
        let service: Service =
            through::<core::v1::Service, _>(json!({ "metadata": metadata, "spec": { "selector": { "app": "web" } } }));
        assert!(pod.is_running() && pod.is_scheduled() && service.selector() == pod.labels());
    }

    #[test]
    fn an_access_review_gets_the_whole_requester() {
        let spec = json!({ "username": "a", "uid": "1", "groups": ["b"], "extra": { "c": ["d"] }, "request": "UEVN" });
        let csr = json!({ "metadata": {}, "spec": spec }).to_string();
        let csr = Csr::read(Object::new(RawValue::from_string(csr).unwrap()).unwrap()).unwrap();
        let expected = json!({ "user": "a", "uid": "1", "groups": ["b"], "extra": { "c": ["d"] } });
        assert_eq!(json!(requester_of(&csr.object).unwrap()), expected);
    }

    #[test]
    fn deep_metadata_and_odd_times_do_not_hide_a_request() {
        let deep = "[".repeat(200) + &"]".repeat(200);
        let status = r#"{"conditions":[{"type":"Approved","status":"True","lastUpdateTime":"0001-01-01T00:00:00Z"}]}"#;
        let json = format!(r#"{{"metadata":{{"managedFields":{deep}}},"spec":{{"uid":"u"}},"status":{status}}}"#);
        let csr = Csr::read(Object::new(RawValue::from_string(json).unwrap()).unwrap()).unwrap();
        assert_eq!((csr.state(), requester_of(&csr.object).unwrap().uid.as_str()), (State::Approved, "u"));
        assert_eq!(csr.status.conditions[0].last_update_time.unwrap().unix(), 0);
    }
}
