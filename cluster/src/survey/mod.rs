//! Looking a cluster over once, and changing nothing.

mod doctor;
mod inventory;

use std::cell::{Cell, RefCell};

use csrkit::objects::Rbac;
pub use doctor::Checkup;
use serde::Deserialize;

use crate::client::api::Api;
use crate::client::connection::Connection;
use crate::client::error::ApiError;
use crate::client::kinds::{CLUSTER_ROLE_BINDINGS, CLUSTER_ROLES};
use crate::client::object::{Object, Resource};
use crate::runtime::{Error, new_runtime};

/// Is told the plural of a kind, how many of them are done, and how many there are.
pub type Progress<'a> = &'a dyn Fn(&str, u64, u64);

/// One visit to a cluster. It goes on past whatever it may not read.
pub struct Survey<'a> {
    api: Api,
    /// As the server tells it.
    pub version: String,
    progress: Progress<'a>,
    gaps: RefCell<Vec<String>>,
    runtime: tokio::runtime::Runtime,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Version {
    git_version: String,
}

impl<'a> Survey<'a> {
    pub fn connect(connection: &Connection, progress: Progress<'a>) -> Result<Self, Error> {
        let runtime = new_runtime()?;
        let api = runtime.block_on(Api::connect(connection))?;
        let Version { git_version } = serde_json::from_slice(&runtime.block_on(api.read("/version"))?)
            .map_err(|_| "the server is no API server: it does not tell its version")?;
        Ok(Self { api, version: git_version, progress, gaps: RefCell::default(), runtime })
    }

    /// What could not be looked at, and why.
    pub fn into_gaps(self) -> Vec<String> {
        self.gaps.into_inner()
    }

    fn note_gap(&self, what: &str, cause: impl std::fmt::Display) {
        self.gaps.borrow_mut().push(format!("could not look at {what}: {cause}"));
    }

    fn or_gap<T>(&self, what: &str, result: Result<T, ApiError>) -> Option<T> {
        result.inspect_err(|error| self.note_gap(what, error)).ok()
    }

    /// Returns whether it saw them all.
    async fn each(&self, resource: Resource, mut visit: impl FnMut(Object)) -> bool {
        let done = Cell::new(0);
        let count = |object| {
            done.set(done.get() + 1);
            visit(object);
        };
        let tell = |left| (self.progress)(resource.plural, done.get(), done.get() + left);
        self.or_gap(resource.plural, self.api.list_in_pages(&resource.all(), count, tell).await).is_some()
    }

    /// For a kind that not every cluster has.
    async fn each_if_served(&self, resource: Resource, visit: impl FnMut(Object)) {
        if let Some(Some(served)) = self.or_gap(resource.plural, self.api.discover(resource).await) {
            self.each(served, visit).await;
        }
    }

    async fn rbac(&self) -> Option<Rbac> {
        let roles = self.or_gap(CLUSTER_ROLES.plural, self.api.read_all(&CLUSTER_ROLES.all()).await)?;
        let bindings = self.api.read_all(&CLUSTER_ROLE_BINDINGS.all()).await;
        Some(Rbac { roles, bindings: self.or_gap(CLUSTER_ROLE_BINDINGS.plural, bindings)? })
    }
}
