//! Finding out which version of a kind the API server serves.

use serde::Deserialize;

use super::api::Api;
use super::error::ApiError;
use super::object::Resource;

#[derive(Deserialize)]
struct ResourceList {
    resources: Vec<Served>,
}

#[derive(Deserialize)]
struct Served {
    name: String,
}

impl Api {
    /// Returns the newest version of the kind, or None if its feature gate or API version is off.
    pub(crate) async fn discover(&self, resource: Resource) -> Result<Option<Resource>, ApiError> {
        for version in ["v1", "v1beta1", "v1alpha1"] {
            if self.serves(Resource { version, ..resource }).await? {
                return Ok(Some(Resource { version, ..resource }));
            }
        }
        Ok(None)
    }

    pub(crate) async fn serves(&self, resource: Resource) -> Result<bool, ApiError> {
        let list: ResourceList = match self.read(&format!("/apis/{}", resource.api_version())).await {
            Err(error) if error.is_not_found() => return Ok(false),
            answer => serde_json::from_slice(&answer?)?,
        };
        Ok(list.resources.iter().any(|served| served.name == resource.plural))
    }
}
