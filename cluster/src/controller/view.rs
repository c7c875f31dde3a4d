//! Following objects that decisions rest on, and knowing when that picture can be trusted.

use std::cell::RefCell;
use std::convert::Infallible;
use std::time::{Duration, Instant};

use tracing::warn;

use super::context::Context;
use crate::client::object::{Object, Resource};
use crate::client::watch::Change;

/// How long they may go unwatched before the requests that wait for them are told.
const PATIENCE: Duration = Duration::from_secs(5);

#[derive(Default)]
pub(super) struct View(RefCell<Freshness>);

/// Nothing is decided but from a whole list, with its watch still running.
#[derive(Clone, Default, PartialEq)]
pub(super) enum Freshness {
    #[default]
    Loading,
    Current,
    Unavailable(String),
}

pub(super) enum Update {
    Clear,
    Put(Object),
    Deleted(Object),
}

impl View {
    pub(super) fn freshness(&self) -> Freshness {
        self.0.borrow().clone()
    }

    pub(super) fn is_current(&self) -> bool {
        *self.0.borrow() == Freshness::Current
    }

    pub(super) async fn follow(
        &self,
        context: &Context<'_>,
        resource: Resource,
        wake_all: impl Fn(),
        mut apply: impl FnMut(Update),
    ) -> Infallible {
        let part = context.metrics.health.part(resource.plural);
        let mut lost_since = None;
        let enter = |freshness: Freshness| {
            if self.0.replace(freshness.clone()) != freshness {
                wake_all();
            }
        };
        let tell = |change| match change {
            Change::Listing => {
                if self.is_current() {
                    self.0.replace(Freshness::Loading);
                }
                apply(Update::Clear);
            }
            Change::Listed | Change::Resumed => {
                lost_since = None;
                part.recover();
                enter(Freshness::Current);
            }
            Change::Put(object) => apply(Update::Put(object)),
            Change::Deleted(object) => apply(Update::Deleted(object)),
            Change::Lost(error) => {
                warn!(%error, "cannot watch {}", resource.plural);
                part.fail(&error);
                if error.is_lasting() || lost_since.get_or_insert_with(Instant::now).elapsed() > PATIENCE {
                    enter(Freshness::Unavailable(format!("cannot watch the {}s: {error}", resource.kind)));
                } else {
                    self.0.replace(Freshness::Loading);
                }
            }
        };
        context.api.follow(&resource.all(), tell).await
    }
}
