//! A cluster, for commands that make a few calls and end.

use std::time::Duration;

use csrkit::{Credential, RequiredAccess, Server, State, describe_duration};
use kube::Config;
use tokio::runtime::Runtime;

use super::submit::{Order, Waiting};
use crate::client::api::Api;
use crate::client::connection::{Connection, server_of};
use crate::client::csr::Csr;
use crate::client::error::ApiError;
use crate::client::reviews::{Action, User};
use crate::runtime::{Error, new_runtime};

pub struct Cluster {
    api: Api,
    config: Config,
    runtime: Runtime,
}

impl Cluster {
    pub fn connect(connection: &Connection) -> Result<Self, Error> {
        let runtime = new_runtime()?;
        let config = connection.config()?;
        let api = runtime.block_on(Api::new(config.clone()))?;
        Ok(Self { api, config, runtime })
    }

    /// The server's settings for another user's kubeconfig. `ca_file` replaces the CAs of our own.
    pub fn server(&self, ca_file: Option<Vec<u8>>) -> Result<Server, Error> {
        Ok(server_of(&self.config, ca_file)?.without_passwords())
    }

    /// The user name that the API server knows us by.
    pub fn username(&self) -> Result<String, Error> {
        Ok(self.runtime.block_on(self.api.username())?)
    }

    pub fn has_request(&self, name: &str) -> Result<bool, Error> {
        Ok(self.runtime.block_on(self.api.get_csr(name))?.is_some())
    }

    /// Whether the request is there, and may still get its certificate.
    pub fn is_waiting(&self, name: &str) -> bool {
        let is_over = |csr: &Csr| matches!(csr.state(), State::Denied | State::Failed);
        self.runtime.block_on(self.api.get_csr(name)).is_ok_and(|found| found.is_some_and(|csr| !is_over(&csr)))
    }

    /// Deletes a request, if we may. Returns whether it did.
    pub fn withdraw(&self, name: &str) -> bool {
        let delete = async {
            let Csr { object, .. } = self.api.get_csr(name).await.ok()??;
            self.api.delete_csr(&object.key, &object.uid).await.ok()
        };
        self.runtime.block_on(delete).is_some()
    }

    /// Whether the cluster allows every verb of `access`.
    pub fn allows(&self, access: &RequiredAccess) -> Result<bool, Error> {
        let user = User { user: access.user.clone(), groups: access.groups.clone(), ..User::default() };
        let RequiredAccess { api_group: group, resource, subresource, .. } = access;
        for verb in access.verbs {
            let action = Action { verb, group, resource, subresource, ..Action::default() };
            if !self.runtime.block_on(self.api.allows(&user, action))? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Creates the request, or finds it, and waits for its certificate. The error is
    /// [`Error::NoCertificate`] if the cluster refuses it, or does not answer in time.
    pub fn submit(
        &self,
        order: Order<'_>,
        approve: bool,
        timeout: Duration,
        mut on_wait: impl FnMut(&Waiting),
    ) -> Result<Credential, Error> {
        let api = &self.api;
        let name = &order.request.name;
        self.runtime.block_on(async {
            let csr = order.create(api).await?.ok_or_else(|| {
                format!(
                    "a request called {name} exists and asks for something else: delete it, or choose another --name"
                )
            })?;
            let approves = approve && csr.state() == State::Pending;
            if approves {
                api.approve(&csr, "Approved by its requester, with csrkit").await?;
            }
            let mut last = Waiting::default();
            let note = |waiting: &Waiting| {
                last = waiting.clone();
                if !approves {
                    on_wait(waiting);
                }
            };
            let outcome = tokio::time::timeout(timeout, order.wait(api, csr, ApiError::is_transient, note)).await;
            outcome.unwrap_or_else(|_| {
                let state = last.describe();
                Err(Error::NoCertificate(format!("after {} the request {name} {state}", describe_duration(timeout))))
            })
        })
    }
}
