//! One namespace's Services, indexed so that finding those of a Pod scans no others.

use std::collections::{BTreeMap, HashMap};
use std::hash::BuildHasher;
use std::rc::Rc;

use csrkit::Policy;
use csrkit::limits::POD_SERVICES;
use csrkit::objects::{Pod, Service};

/// The bytes that a Service takes beside its strings: its structs, its places in the maps, and the allocator's overhead.
const SERVICE_OVERHEAD: usize = 512;
/// The comparisons of labels that one lookup may cost, which take a few milliseconds. It is enough to try
/// 10,000 selectors of five labels on a Pod with 30, although the index leaves far fewer to try.
const MAX_LOOKUP_COST: usize = 300_000;
/// Comparing this many more bytes takes as long as another comparison.
const BYTES_PER_COMPARISON: usize = 256;
/// What hashing a label and finding it in the index costs, in comparisons.
const HASH_COST: usize = 4;
/// A Service that is found is tried on the Pod this many more times, most of them in the core.
const LATER_MATCHES: usize = 3;

/// Finding a Pod's Services would take so long that it would hold up the other namespaces.
#[derive(Debug)]
pub(super) struct TooCostly;

#[derive(Default)]
pub(super) struct Services {
    by_name: BTreeMap<Box<str>, Entry>,
    /// A Pod must have every label of a selector, so each Service is filed under the hash of only one.
    by_label: HashMap<u64, Vec<Rc<Service>>>,
    bytes: usize,
}

struct Entry {
    service: Rc<Service>,
    /// This is None if the Service selects nothing.
    label: Option<u64>,
    /// The number of the latest list that contained it.
    list: u32,
}

impl Services {
    pub(super) fn bytes(&self) -> usize {
        self.bytes
    }

    /// Returns the old and the new Service. Both are `None` if nothing has changed.
    pub(super) fn set(&mut self, name: &str, new: Option<Service>, list: u32) -> [Option<Rc<Service>>; 2] {
        if let Some(entry) = self.by_name.get_mut(name)
            && Some(&*entry.service) == new.as_ref()
        {
            entry.list = list;
            return [None, None];
        }
        [self.remove(name), new.map(|service| self.insert(service, list))]
    }

    pub(super) fn unlisted(&self, list: u32) -> Vec<Box<str>> {
        self.by_name.iter().filter(|(_, entry)| entry.list != list).map(|(name, _)| name.clone()).collect()
    }

    /// Returns the Services that concern the Pod. It stops once the core has enough to say that there are too many.
    pub(super) fn for_pod(&self, pod: &Pod, policy: Option<&Policy>) -> Result<Vec<Rc<Service>>, TooCostly> {
        if self.by_name.is_empty() {
            return Ok(Vec::new());
        }
        let mut total_cost = 0;
        let mut spend = |cost: usize| {
            total_cost += cost;
            if total_cost > MAX_LOOKUP_COST { Err(TooCostly) } else { Ok(()) }
        };
        spend(HASH_COST * (pod.labels().count() + 4 * pod.labels().size() / BYTES_PER_COMPARISON))?;
        let related = pod.related_service_names();
        let named = related.iter().filter_map(|name| self.get(name));
        let others = self.candidates(pod).filter(|service| !related.contains(&service.name()));
        let mut found = Vec::new();
        for service in named.chain(others) {
            spend(match_cost(service, pod))?;
            if service.concerns(pod) {
                found.push(service);
            }
            if found.len() > POD_SERVICES + related.len() {
                break;
            }
        }
        if let Some(policy) = policy {
            let concerning = Vec::from_iter(found.iter().map(|service| &***service));
            found.extend(policy.composed_service_names(pod, &concerning).iter().filter_map(|name| self.get(name)));
        }
        spend(found.iter().map(|service| LATER_MATCHES * match_cost(service, pod)).sum())?;
        found.sort_unstable_by(|a, b| a.name().cmp(b.name()));
        found.dedup_by(|a, b| Rc::ptr_eq(a, b));
        Ok(found.into_iter().cloned().collect())
    }

    fn get(&self, name: &str) -> Option<&Rc<Service>> {
        self.by_name.get(name).map(|entry| &entry.service)
    }

    fn candidates<'a>(&'a self, pod: &'a Pod) -> impl Iterator<Item = &'a Rc<Service>> {
        pod.labels().iter().filter_map(|label| self.by_label.get(&self.hash(label))).flatten()
    }

    fn hash(&self, label: (&str, &str)) -> u64 {
        self.by_label.hasher().hash_one(label)
    }

    fn insert(&mut self, service: Service, list: u32) -> Rc<Service> {
        let service = Rc::new(service);
        // The least used label keeps one that all Services share, such as their release's name, from collecting them.
        let labels = service.selector().iter().map(|label| self.hash(label));
        let label = labels.min_by_key(|label| self.by_label.get(label).map_or(0, Vec::len));
        if let Some(label) = label {
            self.by_label.entry(label).or_default().push(service.clone());
        }
        self.bytes += SERVICE_OVERHEAD + service.size();
        self.by_name.insert(service.name().into(), Entry { service: service.clone(), label, list });
        service
    }

    fn remove(&mut self, name: &str) -> Option<Rc<Service>> {
        let Entry { service, label, .. } = self.by_name.remove(name)?;
        self.bytes -= SERVICE_OVERHEAD + service.size();
        if let Some(label) = label
            && let Some(filed) = self.by_label.get_mut(&label)
        {
            filed.retain(|other| !Rc::ptr_eq(other, &service));
            filed.shrink_to(2 * filed.len());
            if filed.is_empty() {
                self.by_label.remove(&label);
                self.by_label.shrink_to(2 * self.by_label.len());
            }
        }
        Some(service)
    }
}

impl TooCostly {
    pub(super) const MESSAGE: &str = "comparing the Pod's labels with the selectors of its namespace's Services would \
        take too long: give the Pod fewer labels, shorten the selectors, or delete Services";
}

/// The most comparisons that [`Service::concerns`] makes: a binary search for each label of the selector.
pub(super) fn match_cost(service: &Service, pod: &Pod) -> usize {
    let (selector, labels) = (service.selector(), pod.labels().count());
    let searches =
        if selector.count() > labels { 0 } else { selector.count() + selector.size() / BYTES_PER_COMPARISON };
    1 + searches * (labels.max(1).ilog2() as usize + 1)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::super::samples::{labels, pod, service};
    use super::*;

    fn add(services: &mut Services, name: &str, selector: Value) {
        services.set(name, Some(service("shop", name, selector)), 0);
    }

    fn names(services: &Services, pod: &Pod) -> Vec<String> {
        services.for_pod(pod, None).unwrap().iter().map(|service| service.name().into()).collect()
    }

    #[test]
    fn the_index_finds_what_a_scan_would() {
        // Each number stands for one way to have or lack three labels with two values.
        let labels = |number: u32| {
            let digits = [("a", number % 3), ("b", number / 3 % 3), ("c", number / 9 % 3)];
            Value::from_iter(
                digits.iter().filter(|(_, digit)| *digit > 0).map(|(key, digit)| (*key, digit.to_string())),
            )
        };
        let (mut services, mut all) = (Services::default(), BTreeMap::new());
        for step in 0..200 {
            let name = format!("s{}", step % 31);
            let new = (step % 5 > 0).then(|| service("shop", &name, labels(step * 7)));
            services.set(&name, new.clone(), 0);
            all.insert(name, new);
            for pod in (0..27).map(|number| pod("shop", "s3", labels(number))) {
                let scanned = all.values().flatten().filter(|service| service.concerns(&pod)).map(Service::name);
                assert_eq!(names(&services, &pod), Vec::from_iter(scanned));
            }
        }
        for name in all.keys() {
            services.set(name, None, 0);
        }
        assert_eq!((services.bytes, services.by_label.len()), (0, 0));
    }

    #[test]
    fn a_label_that_every_selector_has_causes_no_scan() {
        let mut services = Services::default();
        for number in 0..1000 {
            add(&mut services, &format!("s{number}"), json!({ "instance": "shop", "name": number.to_string() }));
        }
        let pod = pod("shop", "web", json!({ "instance": "shop", "name": "7" }));
        assert_eq!(names(&services, &pod), ["s7"]);
        assert!(services.candidates(&pod).count() <= 2);
    }

    #[test]
    fn the_search_stops_past_the_limit_but_keeps_the_services_that_the_pod_is_named_after() {
        let mut services = Services::default();
        for number in 0..2 * POD_SERVICES {
            add(&mut services, &format!("s{number}"), json!({ "app": "web" }));
        }
        add(&mut services, "web", json!({ "app": "other" }));
        let found = names(&services, &pod("shop", "web", json!({ "app": "web" })));
        assert_eq!((found.len(), found.last().unwrap().as_str()), (POD_SERVICES + 6, "web"));
    }

    #[test]
    fn a_lookup_gives_up_whichever_shape_makes_it_costly() {
        for (count, selector, own, selects) in
            [(40, 1000, 1000, false), (10, 1000, 1000, true), (4000, 20, 20, false), (1, 1, 80_000, true)]
        {
            let (mut services, mut selector) = (Services::default(), labels(selector));
            if !selects {
                selector["l9"] = "other".into();
            }
            (0..count).for_each(|number| add(&mut services, &format!("s{number}"), selector.clone()));
            assert!(services.for_pod(&pod("shop", "web", labels(own)), None).is_err(), "{count}");
            assert!(services.for_pod(&pod("shop", "web", json!({ "app": "web" })), None).is_ok());
        }
    }

    #[test]
    fn ten_thousand_usual_services_are_within_the_bound_even_if_the_index_is_of_no_help() {
        let (mut services, mut other) = (Services::default(), labels(5));
        other["l4"] = "other".into();
        (0..9500).for_each(|number| add(&mut services, &format!("other{number}"), other.clone()));
        (0..500).for_each(|number| add(&mut services, &format!("own{number}"), labels(5)));
        assert_eq!(names(&services, &pod("shop", "web", labels(30))).len(), 500);
    }
}
