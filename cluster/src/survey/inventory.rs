//! Fetching every object that may hold a certificate.

use std::collections::BTreeMap;

use csrkit::inventory::{Admins, Inventory};
use serde::Deserialize;

use super::Survey;
use crate::client::csr::CSRS;
use crate::client::error::ApiError;
use crate::client::kinds::{CA_HOLDERS, CONFIG_MAPS, POD_REQUESTS, SECRETS, TRUST_BUNDLES};
use crate::client::object::Key;

#[derive(Deserialize)]
struct ConfigMap {
    #[serde(default)]
    data: BTreeMap<String, String>,
}

impl Survey<'_> {
    pub fn admins(&self) -> Admins {
        let mut admins = Admins::default();
        self.runtime.block_on(self.rbac()).inspect(|rbac| admins.set_rbac(rbac));
        if let Some(Some(file)) = self.or_gap("the client CAs", self.runtime.block_on(self.client_cas())) {
            _ = admins.set_client_cas(file.as_bytes()).inspect_err(|error| self.note_gap("the client CAs", error));
        }
        admins
    }

    pub fn fill(&self, inventory: &mut Inventory<'_>) {
        self.runtime.block_on(async {
            for resource in [SECRETS, CSRS].into_iter().chain(CA_HOLDERS) {
                self.each(resource, |object| inventory.add_object(resource.kind, object.json())).await;
            }
            for resource in [TRUST_BUNDLES, POD_REQUESTS] {
                self.each_if_served(resource, |object| inventory.add_object(resource.kind, object.json())).await;
            }
        });
    }

    /// Fetches the API server's `--client-ca-file`, which it publishes in a ConfigMap.
    async fn client_cas(&self) -> Result<Option<String>, ApiError> {
        let [namespace, name] = Admins::CLIENT_CA_CONFIG_MAP;
        let published = self.api.find(CONFIG_MAPS, &Key::new(namespace, name)).await?;
        let published: Option<ConfigMap> = published.map(|object| object.decode()).transpose()?;
        Ok(published.and_then(|mut map| map.data.remove(Admins::CLIENT_CA_KEY)))
    }
}
