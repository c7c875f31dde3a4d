//! A cluster, for commands that make a few calls and end.

use std::time::Duration;

use csrkit::{Credential, RequiredAccess, Server, State, describe_duration};
use kube::Config;
use tokio::runtime::Runtime;

use super::submit::{Fault, NoCertificate, Order, Waiting};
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

    /// How another user's kubeconfig reaches it. `ca_file` stands in for the CAs that this one trusts.
    pub fn server(&self, ca_file: Option<Vec<u8>>) -> Result<Server, Error> {
        Ok(server_of(&self.config, ca_file)?.without_passwords())
    }

    /// Whom the API server takes us for.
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

    /// Whether it allows every verb.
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

    /// Creates the request, or finds it, and waits for its certificate. The error is a
    /// [`NoCertificate`] if the cluster refuses it, or lets the time pass.
    pub fn submit(
        &self,
        order: Order<'_>,
        approve: bool,
        patience: Duration,
        mut tell: impl FnMut(&Waiting),
    ) -> Result<Credential, Error> {
        let api = &self.api;
        let name = &order.request.name;
        let explain = |fault| -> Error {
            match fault {
                Fault::Api(error) => error.into(),
                Fault::Refused(why) => NoCertificate(why).into(),
                Fault::NameTaken => format!(
                    "a request called {name} exists and asks for something else: delete it, or choose another --name"
                )
                .into(),
            }
        };
        self.runtime.block_on(async {
            let csr = order.place(api).await.map_err(explain)?;
            let approves = approve && csr.state() == State::Pending;
            if approves {
                api.approve(&csr, "Approved by its requester, with csrkit").await?;
            }
            let mut last = Waiting::default();
            let note = |waiting: &Waiting| {
                last = waiting.clone();
                if !approves {
                    tell(waiting);
                }
            };
            let outcome = tokio::time::timeout(patience, order.wait(api, csr, ApiError::is_transient, note)).await;
            outcome.map(|result| result.map_err(explain)).unwrap_or_else(|_| {
                let lack = last.lack();
                Err(NoCertificate(format!("after {} the request {name} {lack}", describe_duration(patience))).into())
            })
        })
    }
}
