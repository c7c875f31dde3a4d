//! The Pods and Services of one namespace, how much memory they take, and which Pods a change concerns.

use std::cell::Cell;
use std::collections::{BTreeMap, HashMap};
use std::ops::Bound;
use std::rc::Rc;

use csrkit::Policy;
use csrkit::objects::{Labels, Pod, Service};

use super::certificate::PodCertificate;
use super::services::{Services, TooCostly, match_cost};

/// The bytes that an entry takes beside its strings: its structs, its places in the maps, and the allocator's overhead.
const POD_OVERHEAD: usize = 320;
const LABEL_SET_OVERHEAD: usize = 144;
/// After more changes than this, every Pod counts as concerned.
const MAX_CHANGED_SERVICES: usize = 32;
/// Every Pod also counts as concerned by a Service larger than this, which would be held outside the budget.
const MAX_CHANGED_SERVICE_BYTES: usize = 4 << 10;
/// A Pod counts as concerned if finding out would take more comparisons of labels than this.
const MAX_COST_PER_POD: usize = 1500;
const PODS_PER_STEP: usize = 128;

#[derive(Default)]
pub(super) struct Namespace {
    pods: BTreeMap<Rc<str>, Box<PodEntry>>,
    /// Each distinct set of labels is stored once. The value is the number of its Pods.
    label_sets: HashMap<Labels, usize>,
    pod_bytes: usize,
    services: Services,
    /// The changes whose Pods have yet to be looked for.
    changes: ChangedServices,
    search: Option<Search>,
    unchecked: BTreeMap<Rc<str>, Check>,
    /// Whether a lookup has given up since the last change to a Service. Any change may let it succeed.
    has_costly_pod: Cell<bool>,
}

#[derive(Default)]
struct PodEntry {
    /// This is None if a certificate was seen before its Pod.
    pod: Option<Pod>,
    certificates: Vec<PodCertificate>,
    /// The number of the latest list that contained it.
    list: u32,
}

/// What to do about the names that a Pod's certificates lack.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Check {
    Report,
    /// Names that a new policy adds are not reported, since that would put an Event on every Pod.
    Accept,
}

/// Services as they were before and after a change.
#[derive(Default)]
struct ChangedServices {
    services: Vec<Rc<Service>>,
    concerns_all: bool,
}

/// A search for the Pods that some changes concern.
struct Search {
    changes: ChangedServices,
    last_pod: Rc<str>,
}

impl Namespace {
    /// An estimate of its memory, which is 0 only if it is empty.
    pub(super) fn bytes(&self) -> usize {
        self.pod_bytes + self.services.bytes()
    }

    pub(super) fn pod(&self, name: &str) -> Option<&Pod> {
        self.pods.get(name)?.pod.as_ref()
    }

    pub(super) fn services_for(&self, pod: &Pod, policy: Option<&Policy>) -> Result<Vec<Rc<Service>>, TooCostly> {
        self.services.for_pod(pod, policy).inspect_err(|_| self.has_costly_pod.set(true))
    }

    /// Returns whether the Pod has changed.
    pub(super) fn set_pod(&mut self, name: &str, new: Option<Pod>, list: u32) -> bool {
        if let Some(entry) = self.pods.get_mut(name)
            && entry.pod == new
        {
            entry.list = list;
            return false;
        }
        let certificates = self.remove_pod(name).map(|old| old.certificates).unwrap_or_default();
        if let Some(mut pod) = new {
            self.intern_labels(&mut pod);
            let entry = PodEntry { pod: Some(pod), certificates, list };
            self.pod_bytes += entry.bytes(name);
            self.pods.insert(name.into(), entry.into());
        }
        true
    }

    pub(super) fn set_service(&mut self, name: &str, new: Option<Service>, list: u32) {
        for service in self.services.set(name, new, list).into_iter().flatten() {
            self.changes.add(service);
            self.changes.concerns_all |= self.has_costly_pod.take();
        }
    }

    /// Removes the Pods that this list did not contain, and returns their names.
    pub(super) fn sweep_pods(&mut self, list: u32) -> Vec<Rc<str>> {
        let unlisted = self.pods.iter().filter(|(_, entry)| entry.list != list && entry.pod.is_some());
        let gone = Vec::from_iter(unlisted.map(|(name, _)| name.clone()));
        for name in &gone {
            self.remove_pod(name);
        }
        gone
    }

    pub(super) fn sweep_services(&mut self, list: u32) {
        for name in self.services.unlisted(list) {
            self.set_service(&name, None, list);
        }
    }

    pub(super) fn has_changed_services(&self) -> bool {
        self.search.is_some() || !self.changes.is_empty()
    }

    /// Takes one short step in the search for the Pods that changed Services concern. Returns `None` at its end.
    ///
    /// With `composes_names`, the policy lets a Service of any name affect a Pod.
    pub(super) fn next_concerned_pods(&mut self, composes_names: bool) -> Option<Vec<Rc<str>>> {
        self.changes.concerns_all |= composes_names && !self.changes.is_empty();
        let Search { changes, last_pod } = self
            .search
            .take()
            .unwrap_or_else(|| Search { changes: std::mem::take(&mut self.changes), last_pod: "".into() });
        let rest = self.pods.range::<str, _>((Bound::Excluded(&*last_pod), Bound::Unbounded));
        let step = Vec::from_iter(rest.take(PODS_PER_STEP));
        let last_pod = step.last()?.0.clone();
        let concerned = step.iter().filter(|(_, entry)| entry.pod.as_ref().is_some_and(|pod| changes.affect(pod)));
        let concerned = Vec::from_iter(concerned.map(|(name, _)| Rc::clone(name)));
        self.search = Some(Search { changes, last_pod });
        concerned.iter().for_each(|name| self.mark_unchecked(name));
        Some(concerned)
    }

    /// A Pod that is starting needs no check, since its first certificate will have all of its names.
    pub(super) fn mark_unchecked(&mut self, name: &str) {
        if let Some((name, entry)) = self.pods.get_key_value(name)
            && (!entry.certificates.is_empty() || entry.pod.as_ref().is_none_or(Pod::is_running))
        {
            self.unchecked.insert(name.clone(), Check::Report);
        }
    }

    /// A change from before the new policy still gets its Event.
    pub(super) fn accept_new_policy(&mut self) {
        for name in self.pods.keys() {
            self.unchecked.entry(name.clone()).or_insert(Check::Accept);
        }
    }

    pub(super) fn has_unchecked(&self) -> bool {
        !self.unchecked.is_empty()
    }

    pub(super) fn next_unchecked(&mut self) -> Option<(Rc<str>, Check)> {
        let (name, check) = self.unchecked.pop_first()?;
        let mut pending = self.search.iter().map(|search| &search.changes).chain([&self.changes]);
        let has_changes = self.pod(&name).is_some_and(|pod| pending.any(|changes| changes.affect(pod)));
        Some((name, if has_changes { Check::Report } else { check }))
    }

    /// If the records grow by more than `room` bytes, they are dropped, and so get no Event.
    pub(super) fn edit_certificates(&mut self, name: &str, room: usize, edit: impl FnOnce(&mut Vec<PodCertificate>)) {
        let before = self.pods.get(name).map_or(0, |entry| entry.bytes(name));
        let entry = self.pods.entry(name.into()).or_default();
        edit(&mut entry.certificates);
        if entry.bytes(name) > before + room {
            entry.certificates = Vec::new();
        }
        self.pod_bytes = self.pod_bytes + entry.bytes(name) - before;
        if entry.pod.is_none() && entry.certificates.is_empty() {
            self.remove_pod(name);
        }
    }

    fn intern_labels(&mut self, pod: &mut Pod) {
        let set = self.label_sets.entry(pod.labels().clone());
        pod.share_labels(set.key());
        let count = set.or_default();
        if *count == 0 {
            self.pod_bytes += LABEL_SET_OVERHEAD + pod.labels().size();
        }
        *count += 1;
    }

    fn release_labels(&mut self, labels: &Labels) {
        let Some(count) = self.label_sets.get_mut(labels) else { return };
        *count -= 1;
        if *count == 0 {
            self.pod_bytes -= LABEL_SET_OVERHEAD + labels.size();
            self.label_sets.remove(labels);
            self.label_sets.shrink_to(2 * self.label_sets.len());
        }
    }

    fn remove_pod(&mut self, name: &str) -> Option<Box<PodEntry>> {
        let entry = self.pods.remove(name)?;
        self.unchecked.remove(name);
        self.pod_bytes -= entry.bytes(name);
        if let Some(pod) = &entry.pod {
            self.release_labels(pod.labels());
        }
        Some(entry)
    }
}

impl PodEntry {
    fn bytes(&self, name: &str) -> usize {
        let certificates: usize = self.certificates.iter().map(PodCertificate::bytes).sum();
        POD_OVERHEAD + name.len() + self.pod.as_ref().map_or(0, Pod::size) + certificates
    }
}

impl ChangedServices {
    fn is_empty(&self) -> bool {
        self.services.is_empty() && !self.concerns_all
    }

    fn add(&mut self, service: Rc<Service>) {
        if self.services.len() == MAX_CHANGED_SERVICES || service.size() > MAX_CHANGED_SERVICE_BYTES {
            *self = Self { services: Vec::new(), concerns_all: true };
        } else if !self.concerns_all {
            self.services.push(service);
        }
    }

    fn affect(&self, pod: &Pod) -> bool {
        self.concerns_all
            || self.services.iter().map(|service| match_cost(service, pod)).sum::<usize>() > MAX_COST_PER_POD
            || self.services.iter().any(|service| service.concerns(pod))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::super::samples::{labels, pod, service};
    use super::*;

    fn with_pods(count: usize) -> Namespace {
        let mut namespace = Namespace::default();
        for number in 0..count {
            let name = format!("p{number}");
            namespace.set_pod(&name, Some(pod("shop", &name, json!({ "app": (number % 300).to_string() }))), 0);
        }
        namespace
    }

    fn select(namespace: &mut Namespace, name: &str, app: Option<&str>) {
        namespace.set_service(name, app.map(|app| service("shop", name, json!({ "app": app }))), 0);
    }

    fn concerned(namespace: &mut Namespace) -> Vec<String> {
        std::iter::from_fn(|| namespace.next_concerned_pods(false)).flatten().map(|name| name.to_string()).collect()
    }

    #[test]
    fn a_change_concerns_the_pods_that_the_service_selected_or_selects() {
        let mut namespace = with_pods(400);
        select(&mut namespace, "web", Some("99"));
        assert_eq!(concerned(&mut namespace), ["p399", "p99"]);
        select(&mut namespace, "web", Some("99"));
        assert!(!namespace.has_changed_services());
        select(&mut namespace, "web", Some("200"));
        assert_eq!(concerned(&mut namespace), ["p200", "p399", "p99"]);
        select(&mut namespace, "web", None);
        assert_eq!(concerned(&mut namespace), ["p200"]);
    }

    #[test]
    fn a_flood_of_changes_is_not_kept() {
        let mut namespace = with_pods(3);
        (0..100).for_each(|number| select(&mut namespace, &format!("s{number}"), Some("none")));
        assert!(namespace.changes.services.is_empty());
        assert_eq!(concerned(&mut namespace).len(), 3);
    }

    #[test]
    fn a_pod_counts_as_concerned_where_a_selector_cannot_rule_it_out_quickly() {
        let (mut namespace, mut selector) = (with_pods(1), labels(200));
        namespace.set_pod("costly", Some(pod("shop", "costly", labels(200))), 0);
        selector["l99"] = "other".into();
        namespace.set_service("long", Some(service("shop", "long", selector)), 0);
        assert_eq!(concerned(&mut namespace), ["costly"]);
        select(&mut namespace, "p0-admin", Some("none"));
        assert_eq!(namespace.next_concerned_pods(true).unwrap().len(), 2);
    }

    #[test]
    fn any_change_concerns_a_pod_whose_lookup_has_given_up() {
        let (mut namespace, costly) = (Namespace::default(), pod("shop", "costly", labels(80_000)));
        select(&mut namespace, "other", Some("none"));
        namespace.set_pod("costly", Some(costly.clone()), 0);
        assert!(concerned(&mut namespace).is_empty() && namespace.services_for(&costly, None).is_err());
        select(&mut namespace, "other", None);
        assert_eq!(concerned(&mut namespace), ["costly"]);
    }

    #[test]
    fn a_new_policy_does_not_hide_a_change_that_came_before_it() {
        let mut namespace = with_pods(2);
        select(&mut namespace, "web", Some("1"));
        namespace.accept_new_policy();
        let checks = Vec::from_iter(std::iter::from_fn(|| namespace.next_unchecked()).map(|(_, check)| check));
        assert_eq!(checks, [Check::Accept, Check::Report]);
    }

    #[test]
    fn all_memory_is_given_back() {
        let mut namespace = with_pods(400);
        assert_eq!(namespace.label_sets.len(), 300);
        select(&mut namespace, "web", Some("1"));
        let add = |all: &mut Vec<_>| PodCertificate::new("", "a", &["name".to_string()]).add_to(all);
        let before = namespace.bytes();
        namespace.edit_certificates("p1", 0, add);
        namespace.edit_certificates("early", 0, add);
        assert_eq!(namespace.bytes(), before);
        namespace.edit_certificates("p1", 1000, add);
        namespace.edit_certificates("early", 1000, add);
        namespace.edit_certificates("early", 0, Vec::clear);
        assert!(namespace.bytes() > before);

        assert_eq!(namespace.sweep_pods(1).len(), 400);
        namespace.sweep_services(1);
        assert_eq!((namespace.bytes(), namespace.pods.len(), namespace.label_sets.len()), (0, 0, 0));
    }
}
