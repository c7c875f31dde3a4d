//! Asking the API server who we are, and who may do what.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::api::Api;
use super::error::ApiError;
use super::object::Resource;

const GROUP: &str = "authorization.k8s.io";
pub(crate) const ACCESS_REVIEWS: Resource = Resource::v1(GROUP, "SubjectAccessReview", "subjectaccessreviews");
const SELF_ACCESS_REVIEWS: Resource = Resource::v1(GROUP, "SelfSubjectAccessReview", "selfsubjectaccessreviews");
const SELF_REVIEWS: Resource = Resource::v1("authentication.k8s.io", "SelfSubjectReview", "selfsubjectreviews");

/// A user, as read from a request's `spec` and written to an access review's.
#[derive(Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct User {
    #[serde(rename(deserialize = "username"))]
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
        let status = self.review(SELF_REVIEWS, json!({})).await?;
        Ok(status["userInfo"]["username"].as_str().unwrap_or_default().into())
    }

    pub(crate) async fn allows(&self, user: &User, action: Action<'_>) -> Result<bool, ApiError> {
        let mut spec = json!(user);
        spec["resourceAttributes"] = json!(action);
        Ok(self.review(ACCESS_REVIEWS, json!({ "spec": spec })).await?["allowed"] == true)
    }

    pub(crate) async fn allows_us(&self, action: Action<'_>) -> Result<bool, ApiError> {
        let question = json!({ "spec": { "resourceAttributes": action } });
        Ok(self.review(SELF_ACCESS_REVIEWS, question).await?["allowed"] == true)
    }

    async fn review(&self, resource: Resource, mut question: Value) -> Result<Value, ApiError> {
        question["apiVersion"] = resource.api_version().into();
        question["kind"] = resource.kind.into();
        Ok(self.create(resource, "", question).await?.decode::<Review>()?.status)
    }
}
