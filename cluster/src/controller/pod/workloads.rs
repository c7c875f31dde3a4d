//! Watches Pods and Services, and wakes the requests that their changes affect.

use std::cell::{RefCell, RefMut};
use std::collections::{BTreeSet, HashMap};
use std::convert::Infallible;
use std::rc::Rc;
use std::time::{Duration, Instant};

use csrkit::Policy;
use csrkit::objects::{Pod, Service};
use futures_util::future::select_all;
use tokio::sync::Notify;
use tokio::time::sleep;

use super::fetches::Fetches;
use super::namespace::Namespace;
use super::services::TooCostly;
use super::store::{BUDGET, Item, Load, ObjectKind, Store};
use crate::client::error::ApiError;
use crate::client::kinds::{PODS, SERVICES};
use crate::client::object::{Key, Object};
use crate::client::watch::Change;
use crate::controller::config::LoadedConfig;
use crate::controller::context::Context;
use crate::controller::view::{Freshness, View};
use crate::time_slice::TimeSlice;

/// How long the cache stays in use after its watch is lost. A certificate from that time may miss a Service's change.
const MAX_STALENESS: Duration = Duration::from_secs(60);
/// Changes to Services are collected for this long, so that a flood of them costs few searches.
const POLL_INTERVAL: Duration = Duration::from_millis(200);
/// Several namespaces are listed at once, so that a huge namespace does not hold up the others.
const MAX_CONCURRENT_LOADS: usize = 4;
/// Kubernetes deletes a request before it reaches this age.
const REQUEST_LIFETIME: Duration = Duration::from_secs(20 * 60);

pub(super) struct Cache<'a> {
    context: &'a Context<'a>,
    signers: BTreeSet<String>,
    store: RefCell<Store>,
    /// The configuration that the store's policy was taken from.
    config: RefCell<Rc<LoadedConfig>>,
    /// Pods that wait in a namespace that is not kept. The watch reports when one ends, so none is read twice.
    tracked: RefCell<HashMap<Key, Tracked>>,
    fetches: Fetches<Result<Option<Pod>, ApiError>>,
    pod_view: View,
    /// This is None if no name depends on Services.
    service_view: Option<View>,
}

struct Tracked {
    uid: Box<str>,
    since: Instant,
    is_confirmed: bool,
}

impl<'a> Cache<'a> {
    pub(super) fn new(context: &'a Context<'a>, signers: BTreeSet<String>, needs_services: bool) -> Self {
        let config = context.config();
        Self {
            context,
            signers,
            store: Store::new(BUDGET, config.policy.clone(), needs_services).into(),
            config: config.into(),
            tracked: RefCell::default(),
            fetches: Fetches::new(),
            pod_view: View::new(PODS, MAX_STALENESS),
            service_view: needs_services.then(|| View::new(SERVICES, MAX_STALENESS)),
        }
    }

    /// Returns the store, updated to the current policy. Do not hold it across an await.
    pub(super) fn store(&self) -> RefMut<'_, Store> {
        let (mut store, config) = (self.store.borrow_mut(), self.context.config());
        if !Rc::ptr_eq(&self.config.replace(config.clone()), &config) {
            store.set_policy(config.policy.clone(), Instant::now());
        }
        store
    }

    /// Stale Pods block no request, since each can be fetched from the API server.
    pub(super) fn freshness(&self) -> Freshness {
        match (self.pod_view.has_listed(), &self.service_view) {
            (false, _) => self.pod_view.freshness(),
            (true, Some(services)) => services.freshness(),
            (true, None) => Freshness::Current,
        }
    }

    pub(super) fn is_in_sync(&self) -> bool {
        self.pod_view.is_in_sync() && self.service_view.as_ref().is_none_or(View::is_in_sync)
    }

    pub(super) fn pod(&self, key: &Key, uid: &str) -> Option<Pod> {
        let store = self.store();
        let pod = store.get(&key.namespace)?.pod(&key.name)?;
        (pod.uid() == uid && self.pod_view.is_current()).then(|| pod.clone())
    }

    /// Returns the Services that affect the Pod's names.
    pub(super) fn services_for(&self, namespace: &str, pod: &Pod) -> Result<Vec<Service>, TooCostly> {
        let store = self.store();
        let Some(namespace) = store.get(namespace) else { return Ok(Vec::new()) };
        let services = namespace.services_for(pod, self.context.config().policy.as_ref())?;
        Ok(services.into_iter().map(Rc::unwrap_or_clone).collect())
    }

    /// Reads the Pod from the API server.
    pub(super) async fn fetch(&self, key: &Key) -> Result<Option<Pod>, ApiError> {
        let read = async {
            let Some(object) = self.context.api.find(PODS, key).await? else { return Ok(None) };
            let mut pod: Pod = object.decode()?;
            pod.retain_signers(self.signers.iter().map(String::as_str));
            Ok(Some(pod))
        };
        self.fetches.share(key, read).await
    }

    /// Call this before reading the Pod, so that its end cannot slip in between.
    pub(super) fn track(&self, key: &Key, uid: &str) {
        let tracked = Tracked { uid: uid.into(), since: Instant::now(), is_confirmed: self.is_alive(key, uid) };
        self.tracked.borrow_mut().insert(key.clone(), tracked);
    }

    /// Call this once a fetch has shown that the Pod exists, and has not ended.
    pub(super) fn confirm(&self, key: &Key, uid: &str) {
        if let Some(tracked) = self.tracked.borrow_mut().get_mut(key) {
            tracked.is_confirmed |= *tracked.uid == *uid;
        }
    }

    /// Whether the Pod has been read, and the watch has not reported its end since.
    pub(super) fn is_alive(&self, key: &Key, uid: &str) -> bool {
        self.pod_view.is_in_sync()
            && self.tracked.borrow().get(key).is_some_and(|tracked| tracked.is_confirmed && *tracked.uid == *uid)
    }

    pub(super) fn untrack(&self, key: &Key) {
        self.tracked.borrow_mut().remove(key);
    }

    pub(super) fn is_tracked(&self, key: &Key, uid: &str) -> bool {
        self.tracked.borrow().get(key).is_some_and(|tracked| *tracked.uid == *uid)
    }

    /// Calls `wake` with a prefix of the wake keys that each change affects.
    pub(super) async fn follow(&self, wake: impl Fn(&str)) -> Infallible {
        let services = async {
            let Some(view) = &self.service_view else { return std::future::pending().await };
            view.follow(self.context, || wake(""), |change| self.apply(ObjectKind::Service, change, &wake)).await
        };
        let pods = self.pod_view.follow(self.context, || wake(""), |change| self.apply(ObjectKind::Pod, change, &wake));
        let loaders = select_all((0..MAX_CONCURRENT_LOADS).map(|_| Box::pin(self.load_namespaces(&wake))));
        tokio::select! {
            never = pods => never,
            never = services => never,
            (never, ..) = loaders => never,
            never = self.find_concerned_pods(&wake) => never,
            never = self.expire_tracked() => never,
        }
    }

    fn apply(&self, kind: ObjectKind, change: Change, wake: &impl Fn(&str)) {
        let (object, exists) = match change {
            Change::Put(object) => (object, true),
            Change::Deleted(object) => (object, false),
            Change::Lost(_) | Change::Resumed => return,
            Change::Listing => return self.store().begin_list(kind),
            Change::Listed => {
                let mut unknown = self.store().end_list(kind);
                if kind == ObjectKind::Pod {
                    unknown.extend(self.tracked.take().into_keys());
                }
                return unknown.iter().for_each(|pod| wake(&wake_key_of(pod)));
            }
        };
        let read = || self.read(kind, exists.then_some(&object));
        let has_changed = self.store().apply(kind, &object.key, read, Instant::now());
        let has_ended = kind == ObjectKind::Pod
            && self.tracked.borrow().contains_key(&object.key)
            && (!exists || object.decode().is_ok_and(|pod: Pod| pod.has_ended()));
        if has_ended {
            self.untrack(&object.key);
        }
        if has_changed || has_ended {
            wake(&wake_key_of(&object.key));
        }
    }

    fn read(&self, kind: ObjectKind, object: Option<&Object>) -> Item {
        match kind {
            ObjectKind::Pod => Item::Pod(object.and_then(|object| self.read_pod(object))),
            ObjectKind::Service => Item::Service(object.and_then(|object| object.decode_or_pass_over(SERVICES))),
        }
    }

    /// Returns `None` unless one of the signers could issue to the Pod.
    fn read_pod(&self, object: &Object) -> Option<Pod> {
        let mut pod: Pod = object.decode_or_pass_over(PODS)?;
        pod.retain_signers(self.signers.iter().map(String::as_str));
        (pod.signer_names().next().is_some() && pod.is_scheduled() && !pod.has_ended()).then_some(pod)
    }

    async fn find_concerned_pods(&self, wake: &impl Fn(&str)) -> Infallible {
        loop {
            sleep(POLL_INTERVAL).await;
            let mut slice = TimeSlice::new();
            let changed = self.store().namespaces_where(Namespace::has_changed_services);
            let composes_names = self.context.config().policy.as_ref().is_some_and(Policy::composes_service_names);
            for name in changed {
                let step = || self.store().get_mut(&name)?.next_concerned_pods(composes_names);
                while let Some(pods) = step() {
                    pods.iter().for_each(|pod| wake(&wake_key_of(&Key::new(&name, pod))));
                    slice.yield_if_spent().await;
                }
            }
        }
    }

    async fn load_namespaces(&self, wake: &impl Fn(&str)) -> Infallible {
        loop {
            let Some(load) = self.store().begin_load(Instant::now()) else {
                sleep(POLL_INTERVAL).await;
                continue;
            };
            let result = self.list_namespace(&load).await.map_err(|error| error.to_string());
            self.store().end_load(&load, result, Instant::now());
            wake(&format!("{}/", load.namespace));
        }
    }

    /// This stops early if the store abandons the list.
    async fn list_namespace(&self, load: &Load) -> Result<(), ApiError> {
        let abandoned = Notify::new();
        let services = self.service_view.as_ref().map(|_| (ObjectKind::Service, SERVICES));
        for (kind, resource) in services.into_iter().chain([(ObjectKind::Pod, PODS)]) {
            let selection = resource.within(&load.namespace);
            let take = |object: Object| {
                let item = self.read(kind, Some(&object));
                if !self.store().apply_loaded(load, &object.key.name, item, Instant::now()) {
                    abandoned.notify_one();
                }
            };
            tokio::select! {
                biased;
                () = abandoned.notified() => break,
                listed = self.context.api.list(&selection, take) => listed?,
            };
        }
        Ok(())
    }

    async fn expire_tracked(&self) -> Infallible {
        loop {
            sleep(REQUEST_LIFETIME / 10).await;
            let mut tracked = self.tracked.borrow_mut();
            tracked.retain(|_, pod| pod.since.elapsed() < REQUEST_LIFETIME);
            tracked.shrink_to_fit();
        }
    }
}

pub(super) fn wake_key_of(pod: &Key) -> String {
    format!("{}/{}/", pod.namespace, pod.name)
}
