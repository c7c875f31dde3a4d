//! Keeping some objects of one kind as they should be.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::convert::Infallible;
use std::time::Duration;

use futures_util::{StreamExt, stream};
use hyper::Method;
use serde_json::Value;
use tokio::sync::Notify;
use tokio::time::{Instant, timeout};
use tracing::{info, warn};

use crate::client::object::{Key, Object, Selection};
use crate::client::watch::Change;
use crate::controller::context::Context;

const AT_ONCE: usize = 16;
const PAUSE: Duration = Duration::from_secs(1);
const PAUSE_FOR_A_PERSON: Duration = Duration::from_secs(15);
/// The least time between writes of one object, should someone else keep undoing them.
const REST: Duration = Duration::from_secs(1);

pub(super) struct Keeper<'a> {
    context: &'a Context<'a>,
    /// What the probes and the metrics call these objects.
    name: String,
    selection: Selection,
    stale: RefCell<BTreeMap<Key, Stale>>,
    has_news: Notify,
    on_refused_create: &'a dyn Fn(),
}

struct Stale {
    write: Write,
    due: Instant,
    /// What has been logged of it.
    error: Option<String>,
}

#[derive(Clone, PartialEq)]
pub(super) enum Write {
    Create(Value),
    Patch(Value),
    /// Why nothing can be written.
    Nothing(String),
}

impl<'a> Keeper<'a> {
    pub(super) fn new(context: &'a Context<'a>, name: String, selection: Selection) -> Self {
        Self { context, name, selection, stale: RefCell::default(), has_news: Notify::new(), on_refused_create: &|| {} }
    }

    /// Calls `react` each time that the API server refuses to create the object, for a reason that lasts.
    pub(super) fn on_refused_create(mut self, react: &'a dyn Fn()) -> Self {
        self.on_refused_create = react;
        self
    }

    /// `needs` is None for an object that is current. `required` is created whenever it is missing.
    pub(super) async fn run(
        self,
        needs: impl Fn(&Object) -> Option<Write>,
        required: Option<(Key, Value)>,
    ) -> Infallible {
        let part = self.context.metrics.health.part(&self.name);
        part.fail("they have yet to be listed");
        let mut is_there = false;
        let create = || required.iter().for_each(|(key, object)| self.set(key, Some(Write::Create(object.clone()))));
        let tell = |change| match change {
            Change::Listing => {
                is_there = false;
                self.stale.borrow_mut().clear();
            }
            Change::Put(object) => {
                is_there = true;
                self.set(&object.key, needs(&object));
            }
            Change::Deleted(object) => {
                self.set(&object.key, None);
                create();
            }
            Change::Listed | Change::Resumed => {
                part.recover();
                if !is_there {
                    create();
                }
            }
            Change::Lost(error) => {
                warn!(%error, "cannot watch {}", self.name);
                part.fail(error);
            }
        };
        tokio::select! {
            never = self.context.api.follow(&self.selection, tell) => never,
            never = self.work() => never,
        }
    }

    fn set(&self, key: &Key, write: Option<Write>) {
        let mut stale = self.stale.borrow_mut();
        let error = stale.remove(key).and_then(|earlier| earlier.error);
        stale.extend(write.map(|write| (key.clone(), Stale { write, due: Instant::now(), error })));
        self.has_news.notify_one();
    }

    async fn work(&self) -> Infallible {
        loop {
            let began = Instant::now();
            let is_due = |(key, stale): (&Key, &Stale)| (stale.due <= began).then(|| key.clone());
            let due: Vec<Key> = self.stale.borrow().iter().filter_map(is_due).collect();
            let has_work = !due.is_empty();
            stream::iter(due).for_each_concurrent(AT_ONCE, |key| self.write(key)).await;
            let failing = self.stale.borrow().values().filter(|stale| stale.error.is_some()).count();
            self.context.metrics.set_stale(&self.name, failing);
            if has_work {
                tokio::time::sleep_until(began + REST).await;
            }
            let _ = timeout(PAUSE, self.has_news.notified()).await;
        }
    }

    async fn write(&self, key: Key) {
        let (api, resource) = (self.context.api, self.selection.resource);
        let Some(write) = self.stale.borrow().get(&key).map(|stale| stale.write.clone()) else { return };
        let outcome = match &write {
            Write::Create(object) => api.write(Method::POST, &resource.path(&key.namespace), object).await,
            Write::Patch(patch) => api.write(Method::PATCH, &resource.path_of(&key), patch).await,
            Write::Nothing(why) => return self.fail(&key, why, PAUSE_FOR_A_PERSON),
        };
        let is_still_wanted = self.stale.borrow().get(&key).is_some_and(|stale| stale.write == write);
        match outcome {
            Ok(_) => {
                info!(kind = resource.kind, name = %key, "published");
                if is_still_wanted {
                    self.stale.borrow_mut().remove(&key);
                }
            }
            // The watch has brought a newer version, or is about to.
            Err(error) if !is_still_wanted || error.is_conflict() => {}
            Err(error) => {
                if error.is_lasting() && matches!(write, Write::Create(_)) {
                    (self.on_refused_create)();
                }
                self.fail(&key, &error.to_string(), if error.is_lasting() { PAUSE_FOR_A_PERSON } else { PAUSE })
            }
        }
    }

    fn fail(&self, key: &Key, error: &str, pause: Duration) {
        let mut all = self.stale.borrow_mut();
        let Some(stale) = all.get_mut(key) else { return };
        stale.due = Instant::now() + pause;
        if stale.error.replace(error.into()).as_deref() != Some(error) {
            warn!(kind = self.selection.resource.kind, name = %key, error, "cannot publish");
        }
    }
}

/// Objects that are no longer kept are not stale.
impl Drop for Keeper<'_> {
    fn drop(&mut self) {
        self.context.metrics.set_stale(&self.name, 0);
    }
}
