//! A cluster, for commands that make a few calls and end.

use std::time::Duration;

use csrkit::{Credential, RequiredAccess, Server, State, describe_duration};
use k8s_openapi::api::authorization::v1::{ResourceAttributes, SubjectAccessReviewSpec};
use kube::Config;
use tokio::runtime::Runtime;

use super::submit::{Fault, NoCertificate, Order, Waiting};
use crate::client::api::{Api, Csr};
use crate::client::connection::{Connection, server_of};
use crate::client::stored::state;
use crate::runtime::Error;
use crate::runtime::new_runtime;

const PAUSE_AFTER_ERROR: Duration = Duration::from_secs(1);

pub struct Cluster {
    api: Api,
    config: Config,
    runtime: Runtime,
}

impl Cluster {
    pub fn connect(connection: &Connection) -> Result<Self, Error> {
        let runtime = new_runtime()?;
        let config = runtime.block_on(connection.config())?;
        let api = runtime.block_on(Api::new(config.clone(), None))?;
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
        Ok(self.runtime.block_on(self.api.get(name))?.is_some())
    }

    /// Whether the request is there, and may still get its certificate.
    pub fn is_waiting(&self, name: &str) -> bool {
        let is_over = |csr: &Csr| matches!(state(csr), State::Denied | State::Failed);
        self.runtime.block_on(self.api.get(name)).is_ok_and(|found| found.is_some_and(|csr| !is_over(&csr)))
    }

    /// Deletes a request, if we may. Returns whether it did.
    pub fn withdraw(&self, name: &str) -> bool {
        self.runtime.block_on(async { self.api.delete(&self.api.get(name).await.ok()??).await.ok() }).is_some()
    }

    /// Whether it allows every verb.
    pub fn allows(&self, access: &RequiredAccess) -> Result<bool, Error> {
        for verb in access.verbs {
            let attributes = ResourceAttributes {
                verb: Some(verb.to_string()),
                group: Some(access.api_group.into()),
                resource: Some(access.resource.into()),
                subresource: Some(access.subresource.into()),
                ..Default::default()
            };
            let user = Some(access.user.clone());
            let groups = Some(access.groups.clone());
            let spec =
                SubjectAccessReviewSpec { user, groups, resource_attributes: Some(attributes), ..Default::default() };
            if !self.runtime.block_on(self.api.allows(spec))? {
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
        mut tell: impl FnMut(Waiting),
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
            let approves = approve && state(&csr) == State::Pending;
            if approves {
                api.approve(&csr, "Approved by its requester, with csrkit").await?;
            }
            let mut last = Waiting::Approval;
            let wait = async {
                loop {
                    let note = |waiting| {
                        last = waiting;
                        if !approves {
                            tell(waiting);
                        }
                    };
                    match order.wait(api, csr.clone(), note).await {
                        Err(Fault::Api(error)) if error.is_transient() => tokio::time::sleep(PAUSE_AFTER_ERROR).await,
                        result => return result.map_err(explain),
                    }
                }
            };
            let outcome = tokio::time::timeout(patience, wait).await;
            outcome.unwrap_or_else(|_| {
                let lack = if last == Waiting::Approval { "is not approved" } else { "is approved, but not signed" };
                Err(NoCertificate(format!("after {} the request {name} {lack}", describe_duration(patience))).into())
            })
        })
    }
}
