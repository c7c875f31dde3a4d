//! A fake clock, signer and hook, and the code that plays a scenario against them.

use std::cell::{Cell, RefCell};
use std::path::Path;
use std::pin::pin;
use std::time::Duration;

use csrkit::{Authority, AwsLc, CLIENT, Credential, KeyType, Options, Signer, SigningKey, Template, Timestamp};
use getrandom::SysRng;
use tokio::sync::watch;
use tokio::time::{Instant, sleep, timeout_at};

use super::backends::Backend;
use crate::client::Connection;
use crate::requester::rotate::environment::{Environment, HookRun};
use crate::requester::rotate::failure::{Failure, FailureKind};
use crate::requester::rotate::manager::Manager;
use crate::requester::rotate::settings::{Names, Rotation};
use crate::requester::rotate::store::{CERTIFICATE, KEY};
use crate::runtime::Error;

const START: i64 = 1_800_000_000;

/// Times are seconds from the start. There is no jitter, so a certificate is due at 70 percent of its lifetime.
pub(super) struct Scenario {
    pub(super) name: &'static str,
    pub(super) lifetime: u64,
    pub(super) events: &'static [(u64, Event)],
    pub(super) duration: u64,
    pub(super) expected: Record,
    /// What the Secret's store does instead, such as where the folder's store repairs from its copy in memory.
    pub(super) expected_of_secret: Option<Record>,
}

#[derive(Debug, PartialEq)]
pub(super) struct Record {
    /// When the signer was asked.
    pub(super) requests: Vec<u64>,
    pub(super) hook_runs: usize,
    /// For how many seconds the store held no valid certificate with its key and the wanted name.
    pub(super) downtime: u64,
    /// Which CA has issued the certificate that is stored at the end.
    pub(super) issuer: Ca,
}

/// Two CAs with the same name, as in a rotation.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Ca {
    Old,
    New,
}

#[derive(Clone, Copy)]
pub(super) enum Answer {
    IssueAfter(u64),
    Refuse,
    Outage,
}

#[derive(Clone, Copy)]
pub(super) enum Event {
    Signer(Answer),
    SignWith(Ca),
    /// Writes the file of `--certificate-authority`.
    Trust(&'static [Ca]),
    HookTakes(u64),
    HookFails,
    Restart,
    RestartWithName(&'static str),
    Delete,
    Damage,
    /// Someone else stores a good certificate.
    Overwrite,
    LoseNextRace,
}

struct World {
    started: Instant,
    cas: [(Signer, SigningKey); 2],
    signing_ca: Cell<Ca>,
    answer: Cell<Answer>,
    hook_seconds: Cell<u64>,
    hook_fails: Cell<bool>,
    requests: RefCell<Vec<u64>>,
    hook_runs: Cell<usize>,
}

impl World {
    fn new(lifetime: u64) -> Self {
        let new_ca = || {
            let key = new_key();
            let ca = Authority::create("CA", None, &key, Timestamp::from_unix(START).unwrap(), &mut SysRng).unwrap();
            (Signer::new(ca.max_duration(Duration::from_secs(lifetime))), key)
        };
        Self {
            started: Instant::now(),
            cas: [new_ca(), new_ca()],
            signing_ca: Ca::Old.into(),
            answer: Answer::IssueAfter(0).into(),
            hook_seconds: 0.into(),
            hook_fails: false.into(),
            requests: RefCell::default(),
            hook_runs: 0.into(),
        }
    }

    fn ca_pem(&self, ca: Ca) -> String {
        self.cas[ca as usize].0.authority().certificate_pem()
    }

    fn sign(&self, template: &Template, key: &SigningKey) -> Credential {
        let (signer, ca_key) = &self.cas[self.signing_ca.get() as usize];
        let pem = template.prepare_request(key.public_key()).unwrap().sign(key, &mut SysRng).unwrap();
        let request = csrkit::read(pem.as_bytes()).unwrap().single().unwrap();
        let decision = signer.decide(&request, &options(), self.now().unwrap(), &mut SysRng, &AwsLc).unwrap();
        let issued = decision.into_unsigned().unwrap().sign(ca_key, &mut SysRng).unwrap();
        Credential::read(issued.certificate.pem.as_bytes(), key.to_pem().as_bytes(), &AwsLc).unwrap()
    }

    /// Returns whether the agent must restart.
    fn apply(&self, event: Event, backend: &impl Backend, template: &mut Template, ca_file: &Path) -> bool {
        match event {
            Event::Signer(answer) => self.answer.set(answer),
            Event::SignWith(ca) => self.signing_ca.set(ca),
            Event::Trust(cas) => {
                std::fs::write(ca_file, String::from_iter(cas.iter().map(|ca| self.ca_pem(*ca)))).unwrap();
            }
            Event::HookTakes(seconds) => self.hook_seconds.set(seconds),
            Event::HookFails => self.hook_fails.set(true),
            Event::Restart => {}
            Event::RestartWithName(name) => template.dns_names = vec![name.into()],
            Event::Delete => backend.delete(),
            Event::Damage => backend.damage(),
            Event::Overwrite => backend.overwrite(&self.sign(template, &new_key())),
            Event::LoseNextRace => backend.lose_next_race(),
        }
        matches!(event, Event::Restart | Event::RestartWithName(_))
    }
}

impl Environment for World {
    fn now(&self) -> Result<Timestamp, Error> {
        Ok(Timestamp::from_unix(START + self.started.elapsed().as_secs().cast_signed())?)
    }

    async fn issue(
        &self,
        template: &Template,
        key: &SigningKey,
        _: Option<&Credential>,
        _: &RefCell<String>,
    ) -> Result<Credential, Failure> {
        self.requests.borrow_mut().push(self.started.elapsed().as_secs());
        match self.answer.get() {
            Answer::IssueAfter(seconds) => sleep(Duration::from_secs(seconds)).await,
            Answer::Refuse => return Err(FailureKind::Refused.with(Error::NoCertificate("denied".into()))),
            Answer::Outage => return Err(Error::Outage("unreachable".into()).into()),
        }
        Ok(self.sign(template, key))
    }

    fn start_hook(&self) -> Option<HookRun> {
        self.hook_runs.set(self.hook_runs.get() + 1);
        let (seconds, fails) = (self.hook_seconds.get(), self.hook_fails.get());
        Some(tokio::spawn(async move {
            sleep(Duration::from_secs(seconds)).await;
            if fails { Err("the hook failed".into()) } else { Ok(()) }
        }))
    }
}

/// Plays the scenario. Each second starts with its events, and ends with a look at what a server would read.
pub(super) async fn run(scenario: &Scenario, backend: &impl Backend) -> Record {
    let world = World::new(scenario.lifetime);
    let folder = tempfile::tempdir().unwrap();
    let ca_file = folder.path().join("cas.crt");
    let mut template = Template::new("app");
    template.dns_names = vec!["a.example.com".into()];
    let apply_events = |second: u64, template: &mut Template| {
        let mut must_restart = false;
        for (_, event) in scenario.events.iter().filter(|(time, _)| *time == second) {
            must_restart |= world.apply(*event, backend, template, &ca_file);
        }
        must_restart
    };
    let stored = || Credential::read(&backend.read(CERTIFICATE)?, &backend.read(KEY)?, &AwsLc).ok();

    let (mut second, mut downtime) = (0, 0);
    apply_events(0, &mut template);
    while second < scenario.duration {
        let names = template.clone();
        let settings = settings(backend, &names, &ca_file);
        let (_sender, receiver) = watch::channel(Ok(names.clone()));
        let store = backend.open(&settings, &names, world.now().unwrap());
        let mut manager = Manager::new(&settings, store, &world, receiver, 0).unwrap();
        let mut running = pin!(manager.run());
        while second < scenario.duration {
            let end_of_second = world.started + Duration::from_millis(second * 1000 + 990);
            if let Ok(result) = timeout_at(end_of_second, &mut running).await {
                panic!("{}: the agent ended with {result:?}", scenario.name);
            }
            if stored().is_none_or(|stored| stored.check_fit(&names, &options(), world.now().unwrap()).is_err()) {
                downtime += 1;
            }
            second += 1;
            tokio::time::advance(Duration::from_millis(10)).await;
            if apply_events(second, &mut template) {
                break;
            }
        }
    }
    let is_issuer =
        |ca: &Ca| stored().unwrap().check_trust(world.ca_pem(*ca).as_bytes(), &options(), world.now().unwrap()).is_ok();
    let issuer = [Ca::Old, Ca::New].into_iter().find(is_issuer).unwrap();
    Record { requests: world.requests.take(), hook_runs: world.hook_runs.get(), downtime, issuer }
}

fn new_key() -> SigningKey {
    SigningKey::generate(KeyType::Ed25519, &mut SysRng, &AwsLc).unwrap()
}

fn options() -> Options {
    Options::new().signer(CLIENT)
}

pub(super) fn settings(backend: &impl Backend, template: &Template, ca_file: &Path) -> Rotation {
    Rotation {
        connection: Connection::default(),
        bootstrap_kubeconfig: None,
        force: false,
        names: Names::Fixed(template.clone()),
        options: options(),
        asks_requester: false,
        key_type: KeyType::Ed25519,
        place: backend.place(),
        certificate_authority: ca_file.exists().then(|| ca_file.into()),
        issued_by: None,
        exec: Vec::new(),
        metrics_address: None,
        once: false,
        timeout: Duration::from_secs(900),
        spelling: |_| None,
    }
}
