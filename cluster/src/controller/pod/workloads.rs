//! Following Pods and Services, and keeping the little that is needed of them.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::convert::Infallible;

use csrkit::Workloads;
use csrkit::objects::{Pod, Service};
use tracing::warn;

use crate::client::object::{Key, Object};
use crate::client::pods::{PODS, SERVICES};
use crate::controller::context::Context;
use crate::controller::view::{Freshness, Update, View};

/// Some eighty labels. A larger Pod is fetched for each request, and a larger selector gives no name.
const LARGEST_KEPT: usize = 8 << 10;

/// What has changed in the cache.
pub(super) enum Changed {
    Pod(Key),
    Service(Key),
    /// After a new list, or when a watch is lost.
    Everything,
}

pub(super) struct Cache {
    signers: BTreeSet<String>,
    /// Only those that mount a certificate of one of the signers.
    pods: RefCell<BTreeMap<Key, Box<Pod>>>,
    services: RefCell<BTreeMap<Key, Service>>,
    pod_view: View,
    /// None if no name depends on Services.
    service_view: Option<View>,
}

impl Cache {
    pub(super) fn new(signers: BTreeSet<String>, needs_services: bool) -> Self {
        let service_view = needs_services.then(View::default);
        Self {
            signers,
            pods: RefCell::default(),
            services: RefCell::default(),
            pod_view: View::default(),
            service_view,
        }
    }

    pub(super) fn freshness(&self) -> Freshness {
        match (self.pod_view.freshness(), &self.service_view) {
            (Freshness::Current, Some(services)) => services.freshness(),
            (of_pods, _) => of_pods,
        }
    }

    pub(super) fn pod(&self, key: &Key) -> Option<Pod> {
        self.pods.borrow().get(key).map(|pod| (**pod).clone())
    }

    pub(super) fn pod_keys(&self) -> Vec<Key> {
        self.pods.borrow().keys().cloned().collect()
    }

    /// The Pods whose names a Service bears on.
    pub(super) fn pods_concerned_by(&self, key: &Key) -> Vec<Key> {
        let (pods, services) = (self.pods.borrow(), self.services.borrow());
        let Some(service) = services.get(key) else { return Vec::new() };
        let near = in_namespace(&pods, &key.namespace);
        near.filter(|(_, pod)| service.concerns(pod)).map(|(key, _)| key.clone()).collect()
    }

    /// The Services that bear on a Pod's names.
    pub(super) fn services_of(&self, namespace: &str, pod: &Pod) -> Vec<Service> {
        let services = self.services.borrow();
        let near = in_namespace(&services, namespace).map(|(_, service)| service);
        near.filter(|service| service.concerns(pod)).cloned().collect()
    }

    /// A Pod, with the Services that concern it.
    pub(super) fn around(&self, namespace: &str, pod: Option<Pod>) -> Workloads {
        let concerned = pod.as_ref().map(|pod| self.services_of(namespace, pod)).unwrap_or_default();
        Workloads::new(pod.into_iter().collect(), concerned)
    }

    pub(super) async fn follow(&self, context: &Context<'_>, notify: impl Fn(Changed)) -> Infallible {
        let pods = self.pod_view.follow(
            context,
            PODS,
            || notify(Changed::Everything),
            |update| {
                if let Some(key) = apply(&self.pods, update, |object| self.keep_pod(object)) {
                    notify(Changed::Pod(key));
                }
            },
        );
        let Some(view) = &self.service_view else { return pods.await };
        let services = view.follow(
            context,
            SERVICES,
            || notify(Changed::Everything),
            |update| {
                if let Some(key) = apply(&self.services, update, keep_service) {
                    notify(Changed::Service(key));
                }
            },
        );
        tokio::select! {
            never = pods => never,
            never = services => never,
        }
    }

    fn keep_pod(&self, object: &Object) -> Option<Box<Pod>> {
        let pod: Pod = object.decode_or_pass_over(PODS)?;
        let is_ours = pod.signer_names().any(|name| self.signers.contains(name));
        (is_ours && pod.size() <= LARGEST_KEPT).then(|| pod.into())
    }
}

fn in_namespace<'a, T>(kept: &'a BTreeMap<Key, T>, namespace: &'a str) -> impl Iterator<Item = (&'a Key, &'a T)> {
    kept.range(Key::new(namespace, "")..).take_while(move |(key, _)| key.namespace == namespace)
}

impl Changed {
    /// The start of the concerns that it touches.
    pub(super) fn concern(&self) -> String {
        match self {
            Self::Pod(key) => concern_of(key),
            Self::Service(key) => format!("{}/", key.namespace),
            Self::Everything => String::new(),
        }
    }
}

pub(super) fn concern_of(pod: &Key) -> String {
    format!("{}/{}/", pod.namespace, pod.name)
}

fn keep_service(object: &Object) -> Option<Service> {
    let service: Service = object.decode_or_pass_over(SERVICES)?;
    if service.size() > LARGEST_KEPT {
        warn!(name = %object.key, "passing over a Service whose selector is too long");
        return None;
    }
    Some(service)
}

/// Returns the object's key, unless it is known to be as it was.
fn apply<T: PartialEq>(
    kept: &RefCell<BTreeMap<Key, T>>,
    update: Update,
    keep: impl Fn(&Object) -> Option<T>,
) -> Option<Key> {
    let mut kept = kept.borrow_mut();
    let (new, key) = match update {
        Update::Put(object) => (keep(&object), object.key),
        Update::Deleted(object) => (None, object.key),
        Update::Clear => {
            kept.clear();
            return None;
        }
    };
    match new {
        Some(new) if kept.get(&key) == Some(&new) => return None,
        Some(new) => kept.insert(key.clone(), new),
        None => kept.remove(&key),
    };
    Some(key)
}
