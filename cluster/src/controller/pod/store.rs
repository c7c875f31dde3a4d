//! Decides which namespaces are kept in memory, and which must be listed again.
//!
//! A namespace is kept whole or not at all, since a part of its Services would give certificates that lack names.

use std::collections::{BTreeMap, HashSet};
use std::time::{Duration, Instant};

use csrkit::Policy;
use csrkit::objects::{Pod, Service};
use csrkit_store::Backoff;
use tracing::{info, warn};

use super::certificate::PodCertificate;
use super::namespace::Namespace;
use crate::client::object::Key;

/// The total leaves room for the waiting requests and the rest of the controller within the chart's 256 MiB.
pub(super) const BUDGET: Budget = Budget { namespace: 48 << 20, total: 160 << 20 };
const RELOAD_BACKOFF: Backoff = Backoff::new(Duration::from_secs(5), Duration::from_secs(120));

/// The limits on memory, in bytes.
#[derive(Clone, Copy, Default)]
pub(super) struct Budget {
    pub(super) namespace: usize,
    pub(super) total: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum ObjectKind {
    Pod,
    Service,
}

/// An object's new state, which is `None` if the object is deleted or irrelevant.
pub(super) enum Item {
    Pod(Option<Pod>),
    Service(Option<Service>),
}

/// What is known of a namespace.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Status {
    Complete,
    /// No signer allows any of its Pods.
    Unserved,
    /// The policy has begun to serve it, and it has yet to be listed.
    Loading,
    OverBudget,
    /// The namespace was the largest when all together exceeded the total budget.
    Evicted,
    Unlistable(String),
}

#[derive(Default)]
pub(super) struct Store {
    budget: Budget,
    policy: Option<Policy>,
    checks_names: bool,
    /// The namespaces that are complete and not empty, and those that are being listed.
    namespaces: BTreeMap<String, Namespace>,
    bytes: usize,
    /// The served namespaces that must be listed before their Pods can get certificates.
    incomplete: BTreeMap<String, Incomplete>,
    /// The namespaces to list if a new policy serves them, each with the lists during which it was last seen.
    unserved: BTreeMap<String, [u32; 2]>,
    /// For each kind, the number of its latest list of the whole cluster, and whether that is still running.
    lists: [u32; 2],
    is_listing: [bool; 2],
    loads: u64,
}

struct Incomplete {
    status: Status,
    due: Instant,
    failures: u32,
    /// This is false while listing it again would only give the same result.
    may_fit: bool,
    /// Whether a request waits for it.
    is_prioritized: bool,
    load: Option<RunningLoad>,
}

struct RunningLoad {
    number: u64,
    /// The objects that a watch has reported meanwhile. It reports all their later changes, so it overrules the list.
    watched: HashSet<(ObjectKind, String)>,
}

/// One attempt to list a namespace.
pub(super) struct Load {
    pub(super) namespace: String,
    number: u64,
}

impl Store {
    pub(super) fn new(budget: Budget, policy: Option<Policy>, needs_services: bool) -> Self {
        Self { budget, policy, checks_names: needs_services, is_listing: [true, needs_services], ..Self::default() }
    }

    pub(super) fn status(&self, namespace: &str) -> Status {
        match self.incomplete.get(namespace) {
            Some(entry) => entry.status.clone(),
            None if self.namespaces.contains_key(namespace) || self.serves(namespace) => Status::Complete,
            None => Status::Unserved,
        }
    }

    /// Returns `None` if the namespace is empty or incomplete.
    pub(super) fn get(&self, namespace: &str) -> Option<&Namespace> {
        if self.incomplete.contains_key(namespace) { None } else { self.namespaces.get(namespace) }
    }

    /// Like `get`, for a change that adds nothing to the namespace's size.
    pub(super) fn get_mut(&mut self, namespace: &str) -> Option<&mut Namespace> {
        if self.incomplete.contains_key(namespace) { None } else { self.namespaces.get_mut(namespace) }
    }

    pub(super) fn namespaces_where(&self, predicate: impl Fn(&Namespace) -> bool) -> Vec<String> {
        self.namespaces.iter().filter(|(_, namespace)| predicate(namespace)).map(|(name, _)| name.clone()).collect()
    }

    pub(super) fn set_policy(&mut self, policy: Option<Policy>, now: Instant) {
        self.policy = policy;
        for name in Vec::from_iter(self.namespaces.keys().chain(self.incomplete.keys()).cloned()) {
            if !self.serves(&name) {
                self.discard(&name);
                self.incomplete.remove(&name);
                self.unserved.insert(name, self.lists);
            }
        }
        for name in Vec::from_iter(self.unserved.keys().filter(|name| self.serves(name)).cloned()) {
            self.unserved.remove(&name);
            self.incomplete.insert(name, Incomplete::new(now));
        }
    }

    /// Takes an object from a watch, or from its list. `read` is called only if the namespace is kept.
    /// Returns whether a Pod has changed.
    pub(super) fn apply(&mut self, kind: ObjectKind, key: &Key, read: impl FnOnce() -> Item, now: Instant) -> bool {
        if let Some(entry) = self.incomplete.get_mut(&key.namespace) {
            entry.may_fit = true;
            let Some(load) = &mut entry.load else { return false };
            load.watched.insert((kind, key.name.clone()));
        } else if self.status(&key.namespace) == Status::Unserved {
            self.unserved.insert(key.namespace.clone(), self.lists);
            return false;
        }
        self.set(key, read(), now)
    }

    /// A namespace's own list may be older than this one, so it is abandoned.
    pub(super) fn begin_list(&mut self, kind: ObjectKind) {
        self.lists[kind as usize] += 1;
        self.is_listing[kind as usize] = true;
        for (name, entry) in &mut self.incomplete {
            (entry.may_fit, entry.load) = (true, None);
            self.bytes -= self.namespaces.remove(name).map_or(0, |namespace| namespace.bytes());
        }
    }

    /// Removes what the list did not contain, and returns the Pods among that.
    pub(super) fn end_list(&mut self, kind: ObjectKind) -> Vec<Key> {
        let (list, mut gone) = (self.lists[kind as usize], Vec::new());
        for (name, namespace) in &mut self.namespaces {
            match kind {
                ObjectKind::Pod => gone.extend(namespace.sweep_pods(list).iter().map(|pod| Key::new(name, pod))),
                ObjectKind::Service => namespace.sweep_services(list),
            }
        }
        self.namespaces.retain(|_, namespace| namespace.bytes() > 0);
        self.bytes = self.namespaces.values().map(Namespace::bytes).sum();
        self.is_listing[kind as usize] = false;
        if self.is_listing == [false; 2] {
            let lists = self.lists;
            self.unserved.retain(|_, seen| seen[0] == lists[0] || self.checks_names && seen[1] == lists[1]);
        }
        gone
    }

    /// Moves the namespace's list ahead of those that no request waits for.
    pub(super) fn prioritize(&mut self, namespace: &str) {
        if let Some(entry) = self.incomplete.get_mut(namespace) {
            entry.is_prioritized = true;
        }
    }

    pub(super) fn begin_load(&mut self, now: Instant) -> Option<Load> {
        if self.is_listing != [false; 2] {
            return None;
        }
        let ready =
            self.incomplete.iter_mut().filter(|(_, entry)| entry.load.is_none() && entry.may_fit && entry.due <= now);
        let (name, entry) = ready.min_by_key(|(_, entry)| (!entry.is_prioritized, entry.due))?;
        self.loads += 1;
        (entry.may_fit, entry.load) = (false, Some(RunningLoad { number: self.loads, watched: HashSet::new() }));
        Some(Load { namespace: name.clone(), number: self.loads })
    }

    /// Takes an object from a namespace's own list. Returns false once that list has been abandoned.
    pub(super) fn apply_loaded(&mut self, load: &Load, name: &str, item: Item, now: Instant) -> bool {
        let Some(running) = self.running(load) else { return false };
        if !running.watched.contains(&(item.kind(), name.into())) {
            self.set(&Key::new(&load.namespace, name), item, now);
        }
        self.running(load).is_some()
    }

    pub(super) fn end_load(&mut self, load: &Load, result: Result<(), String>, now: Instant) {
        if self.running(load).is_none() {
            return;
        }
        match result {
            Ok(()) => {
                self.incomplete.remove(&load.namespace);
                info!(namespace = load.namespace, "serving a namespace");
            }
            Err(error) => self.suspend(&load.namespace, Status::Unlistable(error), now),
        }
    }

    /// Records of certificates may fill only seven eighths of a budget, so that they never suspend a namespace.
    pub(super) fn edit_certificates(&mut self, pod: &Key, edit: impl FnOnce(&mut Vec<PodCertificate>)) {
        if self.status(&pod.namespace) != Status::Complete {
            return;
        }
        let room = |budget: usize, used: usize| (budget / 8 * 7).saturating_sub(used);
        let (budget, total_room) = (self.budget.namespace, room(self.budget.total, self.bytes));
        self.edit(&pod.namespace, |namespace| {
            namespace.edit_certificates(&pod.name, total_room.min(room(budget, namespace.bytes())), edit);
        });
    }

    fn serves(&self, namespace: &str) -> bool {
        self.policy.as_ref().is_some_and(|policy| policy.serves_namespace(namespace))
    }

    fn running(&self, load: &Load) -> Option<&RunningLoad> {
        self.incomplete.get(&load.namespace)?.load.as_ref().filter(|running| running.number == load.number)
    }

    fn set(&mut self, key: &Key, item: Item, now: Instant) -> bool {
        let (list, checks_names) = (self.lists[item.kind() as usize], self.checks_names);
        let has_pod_changed = self.edit(&key.namespace, |namespace| match item {
            Item::Pod(pod) => {
                let has_changed = namespace.set_pod(&key.name, pod, list);
                if has_changed && checks_names {
                    namespace.mark_unchecked(&key.name);
                }
                has_changed
            }
            Item::Service(service) => {
                namespace.set_service(&key.name, service, list);
                false
            }
        });
        if self.namespaces.get(&key.namespace).is_some_and(|namespace| namespace.bytes() > self.budget.namespace) {
            self.suspend(&key.namespace, Status::OverBudget, now);
        }
        while self.bytes > self.budget.total
            && let Some((largest, _)) = self.namespaces.iter().max_by_key(|(_, namespace)| namespace.bytes())
        {
            self.suspend(&largest.clone(), Status::Evicted, now);
        }
        has_pod_changed
    }

    fn edit<T>(&mut self, name: &str, edit: impl FnOnce(&mut Namespace) -> T) -> T {
        let namespace = self.namespaces.entry(name.into()).or_default();
        let before = namespace.bytes();
        let result = edit(namespace);
        self.bytes = self.bytes + namespace.bytes() - before;
        if namespace.bytes() == 0 {
            self.namespaces.remove(name);
        }
        result
    }

    fn discard(&mut self, name: &str) {
        self.bytes -= self.namespaces.remove(name).map_or(0, |namespace| namespace.bytes());
    }

    fn suspend(&mut self, name: &str, status: Status, now: Instant) {
        self.discard(name);
        let entry = self.incomplete.entry(name.into()).or_insert_with(|| Incomplete::new(now));
        if entry.status != status {
            warn!(namespace = name, reason = status.explain(name), "a namespace's Pods must wait");
        }
        // Only the namespace's own size is sure to stay as it is until a watch reports a change.
        entry.may_fit |= status != Status::OverBudget;
        (entry.status, entry.load, entry.due) = (status, None, now + RELOAD_BACKOFF.delay(entry.failures));
        entry.failures = entry.failures.saturating_add(1);
    }
}

impl Incomplete {
    fn new(now: Instant) -> Self {
        Self { status: Status::Loading, due: now, failures: 0, may_fit: true, is_prioritized: false, load: None }
    }
}

impl Item {
    fn kind(&self) -> ObjectKind {
        match self {
            Self::Pod(_) => ObjectKind::Pod,
            Self::Service(_) => ObjectKind::Service,
        }
    }
}

impl Status {
    /// Returns why the namespace's Pods wait, if it is suspended.
    pub(super) fn explain(&self, namespace: &str) -> Option<String> {
        let remedy = "delete some of its Pods or Services, or shorten their labels and selectors";
        Some(match self {
            Self::Complete | Self::Unserved | Self::Loading => return None,
            Self::OverBudget => format!(
                "the namespace {namespace} needs more than its {} MiB of the signer's memory: {remedy}",
                BUDGET.namespace >> 20
            ),
            Self::Evicted => format!(
                "all namespaces together need more than {} MiB of the signer's memory, and {namespace} is the largest: {remedy}",
                BUDGET.total >> 20
            ),
            Self::Unlistable(error) => format!("cannot list the Pods and Services of {namespace}: {error}"),
        })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::super::samples::{pod, service};
    use super::*;

    /// Each of the tests' Services takes a little more than this.
    const UNIT: usize = 100_000;
    const MINUTE: Duration = Duration::from_secs(60);

    fn policy(namespaces: &str) -> Option<Policy> {
        let pods = format!("{{serviceAccounts: ['{namespaces}:*'], dnsNames: ['{{service}}.{{namespace}}.svc']}}");
        let signer = format!("{{name: a.example/b, usages: {{required: [server auth]}}, pods: {pods}}}");
        Some(Policy::read(format!("version: 1\nsigners: [{signer}]").as_bytes()).unwrap())
    }

    /// A namespace has room for three Services, and all together for five.
    fn store(namespaces: &str) -> Store {
        let mut store = Store::new(Budget { namespace: 4 * UNIT, total: 6 * UNIT }, policy(namespaces), true);
        store.end_list(ObjectKind::Pod);
        store.end_list(ObjectKind::Service);
        store
    }

    fn item(namespace: &str, name: &str) -> Item {
        Item::Service(Some(service(namespace, name, json!({ "a": "a".repeat(UNIT) }))))
    }

    fn put(store: &mut Store, namespace: &str, names: &[&str], now: Instant) {
        for name in names {
            store.apply(ObjectKind::Service, &Key::new(namespace, name), || item(namespace, name), now);
        }
    }

    fn delete(store: &mut Store, namespace: &str, name: &str, now: Instant) {
        store.apply(ObjectKind::Service, &Key::new(namespace, name), || Item::Service(None), now);
    }

    fn finish(store: &mut Store, load: &Load, names: &[&str], now: Instant) {
        for name in names {
            store.apply_loaded(load, name, item(&load.namespace, name), now);
        }
        store.end_load(load, Ok(()), now);
    }

    fn reload(store: &mut Store, names: &[&str], now: Instant) {
        let load = store.begin_load(now).unwrap();
        finish(store, &load, names, now);
    }

    fn services(store: &Store, namespace: &str) -> Vec<String> {
        let pod = pod(namespace, "pod", json!({ "a": "a".repeat(UNIT) }));
        let found = store.get(namespace).unwrap().services_for(&pod, None).unwrap();
        found.iter().map(|service| service.name().into()).collect()
    }

    #[test]
    fn an_unserved_namespace_is_not_even_read_until_a_policy_serves_it() {
        let (mut store, now) = (store("shop"), Instant::now());
        put(&mut store, "shop", &["a"], now);
        store.apply(ObjectKind::Pod, &Key::new("bank", "a"), || unreachable!(), now);
        store.edit_certificates(&Key::new("bank", "a"), |_| unreachable!());
        assert_eq!((store.status("bank"), store.namespaces.len()), (Status::Unserved, 1));

        store.set_policy(policy("*"), now);
        assert_eq!(
            ["shop", "bank", "new"].map(|name| store.status(name)),
            [Status::Complete, Status::Loading, Status::Complete]
        );
        reload(&mut store, &["b"], now);
        assert_eq!(services(&store, "bank"), ["b"]);

        store.set_policy(policy("none"), now);
        assert_eq!((store.bytes, store.status("shop")), (0, Status::Unserved));
        store.set_policy(policy("shop"), now);
        assert_eq!(store.status("shop"), Status::Loading);
    }

    #[test]
    fn a_namespace_over_its_budget_suffers_alone_and_is_listed_again_only_after_a_change() {
        let (mut store, now) = (store("*"), Instant::now());
        put(&mut store, "shop", &["a"], now);
        put(&mut store, "big", &["a", "b", "c", "d"], now);
        assert_eq!((store.status("big"), store.status("shop")), (Status::OverBudget, Status::Complete));
        assert!(store.bytes < 2 * UNIT && store.begin_load(now).is_none());

        reload(&mut store, &["a", "b", "c", "d"], now + MINUTE);
        assert!(store.get("big").is_none() && store.begin_load(now + 60 * MINUTE).is_none());
        delete(&mut store, "big", "d", now + MINUTE);
        assert!(store.begin_load(now + MINUTE).is_none());
        reload(&mut store, &["a", "b", "c"], now + 2 * MINUTE);
        assert_eq!(services(&store, "big"), ["a", "b", "c"]);
    }

    #[test]
    fn over_the_total_budget_the_largest_namespace_waits_until_there_is_room() {
        let (mut store, now) = (store("*"), Instant::now());
        put(&mut store, "big", &["a", "b", "c"], now);
        put(&mut store, "medium", &["a", "b"], now);
        put(&mut store, "small", &["a"], now);
        reload(&mut store, &["a", "b", "c"], now + MINUTE);
        assert_eq!(
            ["big", "medium", "small"].map(|name| store.status(name)),
            [Status::Evicted, Status::Complete, Status::Complete]
        );
        delete(&mut store, "medium", "a", now + MINUTE);
        reload(&mut store, &["a", "b", "c"], now + 2 * MINUTE);
        assert_eq!(store.status("big"), Status::Complete);
    }

    #[test]
    fn the_watch_overrules_the_list_of_a_namespace() {
        let (mut store, now) = (store("none"), Instant::now());
        put(&mut store, "shop", &["old"], now);
        store.set_policy(policy("shop"), now);
        let load = store.begin_load(now).unwrap();
        put(&mut store, "shop", &["new"], now);
        delete(&mut store, "shop", "deleted", now);
        assert!(store.get("shop").is_none());
        finish(&mut store, &load, &["deleted", "old"], now);
        assert_eq!(services(&store, "shop"), ["new", "old"]);
    }

    #[test]
    fn a_list_of_a_namespace_that_fails_or_is_overtaken_leaves_nothing_behind() {
        let (mut store, now) = (store("none"), Instant::now());
        put(&mut store, "shop", &["a"], now);
        store.set_policy(policy("shop"), now);
        let load = store.begin_load(now).unwrap();
        store.apply_loaded(&load, "a", item("shop", "a"), now);
        store.begin_list(ObjectKind::Service);
        finish(&mut store, &load, &["b"], now);
        assert!(store.status("shop") == Status::Loading && store.bytes == 0 && store.begin_load(now).is_none());

        store.end_list(ObjectKind::Service);
        let load = store.begin_load(now).unwrap();
        store.end_load(&load, Err("no".into()), now);
        assert_eq!(store.status("shop"), Status::Unlistable("no".into()));
        reload(&mut store, &["c"], now + MINUTE);
        assert_eq!(services(&store, "shop"), ["c"]);
    }

    #[test]
    fn a_relist_keeps_the_old_objects_until_it_ends() {
        let (mut store, now) = (store("shop"), Instant::now());
        put(&mut store, "shop", &["goes", "stays"], now);
        put(&mut store, "deleted", &["a"], now);
        let before = store.bytes;
        store.begin_list(ObjectKind::Pod);
        store.begin_list(ObjectKind::Service);
        put(&mut store, "shop", &["stays"], now);
        store.end_list(ObjectKind::Pod);
        assert_eq!((services(&store, "shop").len(), store.bytes), (2, before));
        store.end_list(ObjectKind::Service);
        assert_eq!(services(&store, "shop"), ["stays"]);
        assert!(store.bytes < before && store.unserved.is_empty());
    }
}
