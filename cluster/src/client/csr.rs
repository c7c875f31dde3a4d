//! CertificateSigningRequests: as the core has them, and the calls that change them.

use std::collections::BTreeMap;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use csrkit::objects::{CertificateSigningRequest, Condition, CsrSpec, CsrStatus, ObjectMeta, StatusChange};
use csrkit::{AccessReview, Manifest, Request, State, Timestamp};
use hyper::Method;
use serde::{Deserialize, Deserializer};
use serde_json::json;
use serde_json::value::{RawValue, to_raw_value};

use super::api::Api;
use super::error::ApiError;
use super::object::{Key, Object, Resource, any_time};
use super::reviews::{Action, User};

pub(crate) const GROUP: &str = "certificates.k8s.io";
pub(crate) const CSRS: Resource =
    Resource { group: GROUP, version: "v1", kind: "CertificateSigningRequest", plural: "certificatesigningrequests" };

pub(crate) struct Csr {
    pub(crate) object: Object,
    pub(crate) request: Request,
    pub(crate) signer: String,
    pub(crate) requester: User,
    pub(crate) status: CsrStatus,
}

/// Enough to tell whose a request is and how it stands, without decoding what it asks for.
#[derive(Deserialize)]
pub(crate) struct Summary {
    pub(crate) spec: SpecSummary,
    #[serde(default, deserialize_with = "status")]
    pub(crate) status: CsrStatus,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct SpecSummary {
    pub(crate) signer_name: String,
    pub(crate) username: String,
}

#[derive(Deserialize)]
struct Whole {
    spec: Spec,
    #[serde(default, deserialize_with = "status")]
    status: CsrStatus,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Spec {
    #[serde(deserialize_with = "base64")]
    request: Vec<u8>,
    signer_name: String,
    usages: Vec<String>,
    expiration_seconds: Option<i64>,
    username: String,
    uid: String,
    groups: Vec<String>,
    extra: BTreeMap<String, Vec<String>>,
}

#[derive(Deserialize)]
struct Status<C> {
    conditions: Option<Vec<C>>,
    #[serde(default, deserialize_with = "base64")]
    certificate: Vec<u8>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct StoredCondition {
    r#type: String,
    status: String,
    reason: String,
    message: String,
    #[serde(deserialize_with = "any_time")]
    last_update_time: Option<Timestamp>,
}

impl Csr {
    pub(crate) fn read(object: Object) -> serde_json::Result<Self> {
        Ok(Self::new(object.decode()?, object))
    }

    pub(crate) fn read_or_pass_over(object: Object) -> Option<Self> {
        Some(Self::new(object.decode_or_pass_over(CSRS)?, object))
    }

    fn new(Whole { spec, status }: Whole, object: Object) -> Self {
        let Spec { request, signer_name, usages, expiration_seconds, username, uid, groups, extra } = spec;
        let requester = User { user: username.clone(), uid, groups: groups.clone(), extra };
        let signer = signer_name.clone();
        let spec = CsrSpec { request, signer_name, usages, expiration_seconds, username, groups };
        let request = CertificateSigningRequest { metadata: metadata(&object), spec, status: status.clone() }.into();
        Self { object, request, signer, requester, status }
    }

    pub(crate) fn state(&self) -> State {
        self.status.state()
    }

    /// The other conditions go back as they came, since the API server lets no signer change an approval.
    fn changed(&self, change: StatusChange) -> serde_json::Result<Box<RawValue>> {
        #[derive(Deserialize)]
        struct Unread {
            status: Option<Status<Box<RawValue>>>,
        }
        let new = match change {
            StatusChange::Certificate(pem) => {
                return self.object.edited("status", "certificate", Some(BASE64_STANDARD.encode(pem)));
            }
            StatusChange::Condition(new) => new,
            StatusChange::Pod(whole) => return self.object.with("status", whole),
        };
        let stored = self.object.decode::<Unread>()?.status.and_then(|status| status.conditions).unwrap_or_default();
        let others = stored.into_iter().zip(&self.status.conditions).filter(|(_, old)| old.r#type != new.r#type);
        let conditions: Vec<_> = others.map(|(json, _)| json).chain([to_raw_value(&new)?]).collect();
        self.object.edited("status", "conditions", Some(conditions))
    }
}

pub(crate) fn metadata(object: &Object) -> ObjectMeta {
    ObjectMeta { name: object.key.name.clone(), uid: object.uid.clone(), creation_timestamp: object.created }
}

impl Api {
    pub(crate) async fn get_csr(&self, name: &str) -> Result<Option<Csr>, ApiError> {
        Ok(self.get(CSRS, &Key::named(name)).await?.map(Csr::read).transpose()?)
    }

    pub(crate) async fn create_or_get_csr(&self, name: &str, manifest: &Manifest) -> Result<Csr, ApiError> {
        match self.create(CSRS, "", manifest).await {
            Err(error) if error.is_conflict() => self.get_csr(name).await?.ok_or(error),
            created => Ok(Csr::read(created?)?),
        }
    }

    pub(crate) async fn approve(&self, csr: &Csr, message: &str) -> Result<(), ApiError> {
        self.change_csr(csr, "approval", StatusChange::Condition(Condition::approved(message))).await
    }

    pub(crate) async fn change_csr(&self, csr: &Csr, subresource: &str, change: StatusChange) -> Result<(), ApiError> {
        let path = format!("{}/{subresource}", CSRS.path_of(&csr.object.key));
        self.write(Method::PUT, &path, csr.changed(change)?).await.map(drop)
    }

    /// Not a newer request of the same name.
    pub(crate) async fn delete_csr(&self, key: &Key, uid: &str) -> Result<(), ApiError> {
        self.write(Method::DELETE, &CSRS.path_of(key), json!({ "preconditions": { "uid": uid } })).await.map(drop)
    }

    /// The first of the reviews that allows the requester.
    pub(crate) async fn first_allowed(
        &self,
        requester: &User,
        reviews: &[AccessReview],
    ) -> Result<Option<AccessReview>, ApiError> {
        for review in reviews {
            let action = Action { subresource: review.subresource, ..Action::new("create", CSRS) };
            if self.allows(requester, action).await? {
                return Ok(Some(*review));
            }
        }
        Ok(None)
    }
}

fn status<'de, D: Deserializer<'de>>(deserializer: D) -> Result<CsrStatus, D::Error> {
    let Status { conditions, certificate } = Status::deserialize(deserializer)?;
    let convert = |StoredCondition { r#type, status, reason, message, last_update_time }| Condition {
        r#type,
        status,
        reason,
        message,
        last_update_time,
    };
    Ok(CsrStatus { conditions: conditions.into_iter().flatten().map(convert).collect(), certificate })
}

fn base64<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<u8>, D::Error> {
    let text = Option::<String>::deserialize(deserializer)?.unwrap_or_default();
    BASE64_STANDARD.decode(text).map_err(serde::de::Error::custom)
}
