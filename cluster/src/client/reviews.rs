//! Asking the API server who we are, and who may do what.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::api::Api;
use super::error::ApiError;
use super::object::Resource;

pub(crate) const ACCESS_REVIEWS: Resource = Resource {
    group: "authorization.k8s.io",
    version: "v1",
    kind: "SubjectAccessReview",
    plural: "subjectaccessreviews",
};
const OWN_ACCESS_REVIEWS: Resource =
    Resource { kind: "SelfSubjectAccessReview", plural: "selfsubjectaccessreviews", ..ACCESS_REVIEWS };
const OWN_IDENTITY_REVIEWS: Resource =
    Resource { group: "authentication.k8s.io", version: "v1", kind: "SelfSubjectReview", plural: "selfsubjectreviews" };

#[derive(Clone, Default, PartialEq, Eq, Hash, Serialize)]
pub(crate) struct User {
    pub(crate) user: String,
    pub(crate) uid: String,
    pub(crate) groups: Vec<String>,
    pub(crate) extra: BTreeMap<String, Vec<String>>,
}

/// An action to ask about. An empty field matches everything.
#[derive(Clone, Copy, Default, Serialize)]
pub(crate) struct Action<'a> {
    pub(crate) verb: &'a str,
    pub(crate) group: &'a str,
    pub(crate) resource: &'a str,
    pub(crate) subresource: &'a str,
    pub(crate) name: &'a str,
    pub(crate) namespace: &'a str,
}

#[derive(Deserialize)]
struct Review {
    status: Value,
}

impl<'a> Action<'a> {
    pub(crate) fn new(verb: &'a str, resource: Resource) -> Self {
        Self { verb, group: resource.group, resource: resource.plural, ..Self::default() }
    }
}

impl Api {
    pub(crate) async fn username(&self) -> Result<String, ApiError> {
        let status = self.review(OWN_IDENTITY_REVIEWS, json!({})).await?;
        Ok(status["userInfo"]["username"].as_str().unwrap_or_default().into())
    }

    pub(crate) async fn allows(&self, user: &User, action: Action<'_>) -> Result<bool, ApiError> {
        let mut spec = json!(user);
        spec["resourceAttributes"] = json!(action);
        Ok(self.review(ACCESS_REVIEWS, json!({ "spec": spec })).await?["allowed"] == true)
    }

    pub(crate) async fn allows_us(&self, action: Action<'_>) -> Result<bool, ApiError> {
        let question = json!({ "spec": { "resourceAttributes": action } });
        Ok(self.review(OWN_ACCESS_REVIEWS, question).await?["allowed"] == true)
    }

    async fn review(&self, resource: Resource, mut question: Value) -> Result<Value, ApiError> {
        question["apiVersion"] = resource.api_version().into();
        question["kind"] = resource.kind.into();
        Ok(self.create(resource, "", question).await?.decode::<Review>()?.status)
    }
}
