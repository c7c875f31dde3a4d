use csrkit::Bundler;

use super::*;
use crate::controller::config::TrustBundle;
use crate::controller::trust::need::{Fill, Problem};
use crate::controller::trust::write_history::QUIET_PERIOD;

const SECOND: Duration = Duration::from_secs(1);
const EVENT_PERIOD: Duration = Duration::from_secs(1200);
const NONE: StaleCounts = StaleCounts { platform: 0, tenants: 0, tenant_namespaces: 0 };
const PLATFORM: StaleCounts = StaleCounts { platform: 1, ..NONE };
const TENANT: StaleCounts = StaleCounts { tenants: 1, tenant_namespaces: 1, ..NONE };

/// A schedule, a clock, and the versions that an API server would give out.
struct World {
    schedule: Schedule,
    now: Instant,
    version: u32,
}

impl World {
    fn new() -> Self {
        Self { schedule: Schedule::default(), now: Instant::now(), version: 0 }
    }

    fn state_of(&mut self, need: Need) -> ObjectState {
        self.version += 1;
        ObjectState { uid: "uid".into(), version: self.version.to_string(), need }
    }

    fn see(&mut self, key: &Key, need: Need) {
        let seen = self.state_of(need);
        self.schedule.observe(key, seen, self.now);
    }

    fn flood(&mut self, namespace: &str, count: usize, need: &Need) {
        (0..count).for_each(|number| self.see(&Key::new(namespace, &number.to_string()), need.clone()));
    }

    fn start(&mut self) -> Option<Key> {
        self.schedule.start(self.now).map(|job| job.key)
    }

    fn start_all(&mut self) -> Vec<Key> {
        std::iter::from_fn(|| self.start()).collect()
    }

    fn store(&mut self, key: &Key, need: Need) {
        let stored = self.state_of(need);
        self.schedule.finish(key, Outcome::Written(stored), self.now);
    }

    fn pass(&mut self, time: Duration) {
        self.now += time;
        self.schedule.advance(self.now);
    }

    fn stale(&self) -> StaleCounts {
        self.schedule.count_stale(self.now)
    }

    fn reports(&mut self) -> Vec<Report> {
        self.schedule.take_reports(EVENT_PERIOD, self.now)
    }
}

fn fill() -> Need {
    let trust = TrustBundle { cas: Bundler::new(), pem: String::new(), base64: String::new(), object: ().into() };
    Need::Fill(Fill { trust: trust.into(), slots: Vec::new(), suspects: "It is rival".into(), advice: None })
}

fn failure(cause: Cause) -> Outcome {
    Outcome::Failed(Problem { cause, text: "no".into() })
}

#[test]
fn every_way_of_undoing_is_backed_off_counted_steadily_and_reported_once() {
    type Undo = fn(&mut World, &Key);
    let overwrite: Undo = |world, key| {
        world.store(key, Need::Nothing);
        world.see(key, fill());
    };
    let overwrite_before_the_answer: Undo = |world, key| {
        let stored = world.state_of(Need::Nothing);
        world.schedule.observe(key, stored.clone(), world.now);
        world.see(key, fill());
        world.schedule.finish(key, Outcome::Written(stored), world.now);
    };
    let recreate: Undo = |world, key| {
        world.store(key, Need::Nothing);
        world.schedule.observe(key, ObjectState::default(), world.now);
        world.pass(Duration::ZERO);
        world.see(key, fill());
    };
    let revert: Undo = |world, key| world.store(key, fill());
    for (undo, blamed) in
        [(overwrite, "rival"), (overwrite_before_the_answer, "rival"), (recreate, "rival"), (revert, "admission")]
    {
        let (mut world, key) = (World::new(), Key::named("hook"));
        world.see(&key, fill());
        let (mut writes, mut reports) = (0, Vec::new());
        for _ in 0..600 {
            while world.start().is_some() {
                writes += 1;
                undo(&mut world, &key);
            }
            assert_eq!(world.stale(), PLATFORM);
            reports.extend(world.reports());
            world.pass(SECOND);
        }
        assert!((17..=19).contains(&writes), "{writes}");
        assert_eq!(world.schedule.take_undone(), writes);
        assert!(reports.len() == 1 && reports[0].notice.text.contains(blamed));

        world.pass(QUIET_PERIOD * 2);
        world.start().unwrap();
        world.store(&key, Need::Nothing);
        assert_eq!(world.stale(), PLATFORM, "the write has yet to hold");
        world.pass(QUIET_PERIOD);
        assert!(world.schedule.namespaces.is_empty());
    }
}

#[test]
fn a_relist_keeps_the_back_off_and_finds_what_is_gone() {
    let (mut world, key) = (World::new(), Key::new("shop", "ca"));
    world.see(&key, fill());
    while world.start().is_some() {
        world.store(&key, fill());
    }
    world.schedule.begin_relist();
    assert_eq!(world.schedule.unlisted(), std::slice::from_ref(&key));
    world.see(&key, fill());
    assert!(world.schedule.unlisted().is_empty() && world.start().is_none());
    assert_eq!(world.stale(), TENANT);
}

#[test]
fn a_failure_is_the_tenants_only_if_their_own_object_causes_it() {
    for (namespace, cause, counts) in [
        ("shop", Cause::Object, TENANT),
        ("shop", Cause::Platform, PLATFORM),
        ("kube-system", Cause::Object, PLATFORM),
        ("", Cause::Object, PLATFORM),
    ] {
        let (mut world, key) = (World::new(), Key::new(namespace, "ca"));
        world.see(&key, fill());
        world.start().unwrap();
        world.schedule.finish(&key, failure(cause), world.now);
        assert_eq!(world.stale(), counts);

        world.see(&key, fill());
        assert!(world.start().is_none(), "changing an object must not make us spin");
        assert_eq!(world.stale(), counts);
        world.pass(SECOND);
        world.start().unwrap();
        world.store(&key, Need::Nothing);
        assert_eq!(world.stale(), NONE);
    }
}

#[test]
fn a_write_that_hangs_is_the_platforms_fault() {
    let mut world = World::new();
    world.see(&Key::new("shop", "ca"), fill());
    world.start().unwrap();
    assert_eq!(world.stale(), NONE);
    world.pass(GRACE_PERIOD);
    assert_eq!(world.stale(), PLATFORM);
}

#[test]
fn waiting_behind_ones_own_flood_is_not_the_platforms_fault() {
    let mut world = World::new();
    world.flood("flood", 1000, &fill());
    for _ in 0..60 {
        let running = world.start_all();
        world.pass(SECOND);
        assert_eq!(world.stale().platform, 0);
        running.iter().for_each(|key| world.schedule.finish(key, failure(Cause::Object), world.now));
    }
    assert_eq!(world.stale().tenants, 1000);
}

#[test]
fn namespaces_whose_writes_hang_leave_room_for_another() {
    let mut world = World::new();
    for number in 0..20 {
        world.flood(&format!("slow-{number}"), 100, &fill());
        world.start_all();
    }
    let key = Key::new("shop", "ca");
    world.see(&key, fill());
    assert_eq!(world.start_all(), [key]);
}

#[test]
fn a_lost_race_is_followed_by_a_fresh_look_and_endless_ones_count() {
    let (mut world, key) = (World::new(), Key::new("shop", "ca"));
    world.see(&key, fill());
    let mut fetches = Vec::new();
    while let Some(job) = world.schedule.start(world.now) {
        fetches.push(job.write.is_none());
        let outcome = if job.write.is_none() { Outcome::Fetched(world.state_of(fill())) } else { Outcome::LostRace };
        world.schedule.finish(&key, outcome, world.now);
    }
    assert_eq!((fetches, world.stale()), (vec![false, true, false, true, false], TENANT));
}

#[test]
fn a_namespace_beyond_its_budget_is_filled_by_further_lists() {
    let mut world = World::new();
    let count = MAX_TRACKED * 3;
    world.flood("flood", count, &fill());
    let mut unwritten = std::collections::BTreeSet::from_iter((0..count).map(|number| number.to_string()));
    for _ in 0..3 {
        assert_eq!(world.schedule.namespaces["flood"].objects.len(), MAX_TRACKED);
        assert!(world.schedule.start_list(world.now).is_none());
        while let Some(key) = world.start() {
            assert!(unwritten.remove(&key.name));
            world.store(&key, Need::Nothing);
        }
        let Some(namespace) = world.schedule.start_list(world.now) else { break };
        for name in &unwritten {
            let seen = world.state_of(fill());
            world.schedule.observe_listed(&Key::new(&namespace, name), seen, world.now);
        }
        world.schedule.finish_list(&namespace, false, world.now);
    }
    assert_eq!((unwritten.len(), world.stale()), (0, NONE));
}

#[test]
fn many_flooded_namespaces_share_one_budget_and_leave_room_for_another() {
    let (mut world, bad) = (World::new(), Need::ManualFix("it is immutable".into()));
    (0..30).for_each(|number| world.flood(&format!("flood-{number}"), MAX_TRACKED, &bad));
    world.pass(SECOND);
    assert_eq!(world.schedule.tracked, SHARED_TRACKED + 20 * MIN_TRACKED);
    let key = Key::new("shop", "ca");
    world.see(&key, fill());
    assert_eq!(world.start_all(), [key]);
}

#[test]
fn a_flood_of_bad_objects_uses_up_only_its_own_namespaces_reports() {
    let (mut world, bad) = (World::new(), Need::ManualFix("it is immutable".into()));
    world.flood("flood", 500, &bad);
    assert_eq!(world.reports().len(), REPORT_BURST as usize);
    world.flood("shop", 1, &bad);
    assert_eq!(Vec::from_iter(world.reports().into_iter().map(|report| report.key.namespace)), ["shop"]);
    world.pass(REPORT_INTERVAL);
    assert_eq!(world.reports().len(), 1);

    world.pass(EVENT_PERIOD);
    assert!(world.reports().iter().any(|report| report.key.namespace == "shop" && !report.is_new));
}
