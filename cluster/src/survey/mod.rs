//! Reading a cluster's state once, without changing anything.

mod doctor;
mod inventory;

use std::cell::{Cell, RefCell};

use csrkit::objects::Rbac;
use serde::Deserialize;

use crate::client::api::Api;
use crate::client::connection::Connection;
use crate::client::error::ApiError;
use crate::client::kinds::{CLUSTER_ROLE_BINDINGS, CLUSTER_ROLES};
use crate::client::list::Paging;
use crate::client::object::{Object, Resource};
use crate::runtime::{Error, new_runtime};

/// A callback that gets a kind's plural name, the number of objects read so far, and the total.
pub type Progress<'a> = &'a dyn Fn(&str, u64, u64);

/// One pass over a cluster. It skips whatever it is not allowed to read.
pub struct Survey<'a> {
    api: Api,
    /// The version that the server reports.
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
            .map_err(|_| "the server is no API server: it does not report its version")?;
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

    /// Visits each object of a kind, and returns whether the list was complete.
    async fn each(&self, resource: Resource, mut visit: impl FnMut(Object)) -> bool {
        let done = Cell::new(0);
        let count = |object| {
            done.set(done.get() + 1);
            visit(object);
        };
        let report = |left| (self.progress)(resource.plural, done.get(), done.get() + left);
        let listed = self.api.list_in_pages(&resource.all(), Paging::Resumable, count, report).await;
        self.or_gap(resource.plural, listed).is_some()
    }

    /// Like `each`, for a kind that not every cluster serves.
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
