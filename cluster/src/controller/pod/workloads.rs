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

    /// A Pod, with the Services that concern it.
    pub(super) fn around(&self, namespace: &str, pod: Option<Pod>) -> Workloads {
        let services = self.services.borrow();
        let near = services.range(Key::new(namespace, "")..).take_while(|(key, _)| key.namespace == namespace);
        let concerned = near.map(|(_, service)| service).filter(|service| pod.iter().any(|pod| service.concerns(pod)));
        let concerned = concerned.cloned().collect();
        Workloads::new(pod.into_iter().collect(), concerned)
    }

    /// `wake` gets the start of the concerns that a change touches.
    pub(super) async fn follow(&self, context: &Context<'_>, wake: impl Fn(&str)) -> Infallible {
        let pods = self.pod_view.follow(
            context,
            PODS,
            || wake(""),
            |update| {
                if let Some(key) = apply(&self.pods, update, |object| self.keep_pod(object)) {
                    wake(&concern_of(&key));
                }
            },
        );
        let Some(view) = &self.service_view else { return pods.await };
        let services = view.follow(
            context,
            SERVICES,
            || wake(""),
            |update| {
                if let Some(key) = apply(&self.services, update, keep_service) {
                    wake(&format!("{}/", key.namespace));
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
