//! Keeping the files true to the current certificate and CAs.
//!
//! Each step can be done again, so that a crash, a full disk or a deleted file only delays the rest.

use std::io;
use std::time::Duration;

use csrkit::{Credential, Template, Timestamp, printable};
use tokio::sync::watch::Receiver;
use tokio::time::Instant;
use tracing::{error, info, warn};

use super::backoff::{self, Failures};
use super::ca_file;
use super::ca_file::CaFile;
use super::current::{Current, Origin, Reason};
use super::hook::Hook;
use super::login::Login;
use super::metrics::Metrics;
use super::next_key::NextKey;
use super::pair;
use super::settings::Kind;
use super::settings::Names;
use super::settings::Rotation;
use super::settings::Wanted;
use super::store::{Held, Store};
use crate::runtime::Error;

/// For a reader that has followed `..data`, and has yet to open the files behind it.
const TIME_TO_READ: Duration = Duration::from_millis(200);

pub(super) struct Reconciler<'a> {
    settings: &'a Rotation,
    store: &'a Store,
    login: Option<&'a Login<'a>>,
    metrics: &'a Metrics,
    wanted: Receiver<Wanted>,
    ca_file: Option<CaFile<'a>>,
    current: Option<Current>,
    /// Why the files could not be written.
    problem: Option<String>,
    /// How the last run of `--exec` failed.
    exec_problem: Option<String>,
    needs_exec: bool,
    hook: Option<Hook>,
    /// Whether superseded files may be left, by a change or by an earlier run.
    needs_cleanup: bool,
    failures: Failures,
    next_attempt: Instant,
}

impl<'a> Reconciler<'a> {
    pub(super) fn start(
        settings: &'a Rotation,
        store: &'a Store,
        login: Option<&'a Login<'a>>,
        metrics: &'a Metrics,
        wanted: Receiver<Wanted>,
    ) -> Result<Self, Error> {
        let published = store.folder.join(pair::CA);
        let ca_file = settings.ca_source().map(|source| CaFile::open(source, &published)).transpose()?;
        if settings.kind() == Kind::Other {
            pair::check_room(&store.folder, ca_file.is_some())?;
        } else if let Some(path) = &settings.certificate_authority {
            ca_file::read(path)?;
        }
        Ok(Self {
            settings,
            store,
            login,
            metrics,
            wanted,
            ca_file,
            current: load_current(settings, store)?,
            problem: None,
            exec_problem: None,
            needs_exec: store.state.get().exec_pending,
            hook: None,
            needs_cleanup: true,
            failures: Failures::default(),
            next_attempt: Instant::now(),
        })
    }

    pub(super) fn current(&self) -> Option<&Current> {
        self.current.as_ref()
    }

    pub(super) fn cas(&self) -> Option<&str> {
        self.ca_file.as_ref().map(|file| file.pem.as_str())
    }

    /// False while a certificate waits to be put in place.
    pub(super) fn is_stored(&self) -> bool {
        self.current.as_ref().is_none_or(|current| current.is_stored)
    }

    /// Fails if the files, the CAs' source or the program is not as it should be.
    pub(super) fn check_health(&self) -> Result<(), Error> {
        let of_cas = self.ca_file.as_ref().and_then(|file| file.problem.as_ref());
        match self.problem.as_ref().or(self.exec_problem.as_ref()).or(of_cas) {
            Some(problem) => Err(problem.as_str().into()),
            None => Ok(()),
        }
    }

    pub(super) fn reason_to_renew(&self, template: &Template, now: Timestamp) -> Option<Reason> {
        match &self.current {
            Some(current) => current
                .reason_to_renew(template, &self.settings.options, now)
                .or_else(|| ca_file::successor(self.settings, &current.held.credential).map(|_| Reason::Superseded)),
            None => Some(Reason::Needed("there is no certificate".into())),
        }
    }

    pub(super) fn check_replacement(&self, new: &Credential, now: Timestamp) -> Result<(), Error> {
        let old = self.current.as_ref().map(|current| &current.held.credential);
        Ok(ca_file::check_replacement(self.settings, new, old, self.cas(), now)?)
    }

    /// It is put in place by the next call of `reconcile`.
    pub(super) fn accept(&mut self, credential: Credential) -> Result<&Current, Error> {
        let current = Current::new(credential.into(), Origin::Requested, self.store, &self.settings.options)?;
        self.next_attempt = Instant::now();
        let current = current.succeeding(self.current.as_ref());
        Ok(self.current.insert(current))
    }

    /// Looks at the files, and mends what is amiss.
    pub(super) async fn reconcile(&mut self) {
        if let Some(file) = &mut self.ca_file {
            file.reload(|| self.metrics.count_failure());
        }
        if Instant::now() < self.next_attempt {
            return;
        }
        self.problem = self.try_reconcile().await.err().map(|error| error.to_string());
        let Some(problem) = &self.problem else { return self.failures.reset() };
        let pause = self.failures.add(backoff::OUTAGE);
        self.next_attempt = Instant::now() + pause;
        self.metrics.count_failure();
        warn!(error = &*printable(problem), retry_in_seconds = pause.as_secs(), "cannot store");
    }

    async fn try_reconcile(&mut self) -> Result<(), Error> {
        let now = Timestamp::now()?;
        self.store.ensure_locked()?;
        self.adopt_replacement(now)?;
        self.write_current(now)?;
        self.write_pair()?;
        self.write_kubeconfig(now)?;
        self.finish_storing()?;
        self.notify_readers().await
    }

    /// Takes up a certificate that someone else has put in place, if it would do as an answer.
    fn adopt_replacement(&mut self, now: Timestamp) -> Result<(), Error> {
        let old = self.current.as_ref().map(|current| &current.held);
        if !self.is_stored() || old.is_some_and(|old| self.store.is_installed(old)) {
            return Ok(());
        }
        let Ok(Some(found)) = self.store.load_link(&self.store.current_path()) else { return Ok(()) };
        if old.is_some_and(|old| old.credential.chain_pem() == found.credential.chain_pem()) {
            return Ok(());
        }
        let options = &self.settings.options;
        let fits = |template| found.credential.check_fit(template, options, now).is_ok();
        if self.wanted.borrow().as_ref().is_ok_and(fits) && self.check_replacement(&found.credential, now).is_ok() {
            self.record_change(old.and_then(|old| old.file.clone()))?;
            self.current =
                Some(Current::new(found, Origin::Found, self.store, options)?.succeeding(self.current.as_ref()));
        }
        Ok(())
    }

    fn write_current(&mut self, now: Timestamp) -> Result<(), Error> {
        let Some(current) = &mut self.current else { return Ok(()) };
        if let Some(file) = &self.ca_file {
            current.judge_trust(&file.pem, self.store, &self.settings.options, now)?;
        }
        if self.store.is_installed(&current.held) {
            return Ok(());
        }
        let link = self.store.current_path();
        let mut superseded = Vec::from_iter(self.store.target_of(&link));
        if current.is_stored {
            // The link may be gone, or be someone else's, while a server still watches our file.
            superseded.extend(current.held.file.clone());
        }
        self.record_change(superseded)?;
        if let Some(current) = &mut self.current {
            self.store.install(&mut current.held)?;
            if current.is_stored {
                warn!(file = %link.display(), "restored the certificate");
            }
        }
        Ok(())
    }

    fn write_pair(&mut self) -> Result<(), Error> {
        let folder = &self.store.folder;
        let is_stale = |current: &Current| !pair::is_published(folder, &current.held.credential, self.cas());
        if self.settings.kind() != Kind::Other || !self.current.as_ref().is_some_and(is_stale) {
            return Ok(());
        }
        pair::check_room(folder, self.ca_file.is_some())?;
        self.record_change(None)?;
        if let Some(current) = &self.current {
            pair::publish(folder, &current.held.credential, self.cas(), self.store.key_readers)?;
            if current.is_stored {
                info!(folder = %folder.display(), "published the files again");
            }
        }
        Ok(())
    }

    fn write_kubeconfig(&mut self, now: Timestamp) -> Result<(), Error> {
        let (Some(login), Names::Fixed(template)) = (self.login, &self.settings.names) else { return Ok(()) };
        login.restore_kubeconfig()?;
        let Some(current) = &mut self.current else { return Ok(()) };
        // A kubeconfig that works must not be pointed at a certificate that does not.
        if !current.is_in_kubeconfig && current.check_usable(template, &self.settings.options, now).is_ok() {
            login.write_kubeconfig()?;
            login.restore_kubeconfig()?;
            current.is_in_kubeconfig = true;
        }
        Ok(())
    }

    fn finish_storing(&mut self) -> io::Result<()> {
        if self.current.as_ref().is_some_and(|current| !current.is_stored && current.origin == Origin::Requested) {
            self.record_change(None)?;
            self.store.drop_next_key()?;
        }
        if let Some(current) = self.current.as_mut().filter(|current| !current.is_stored) {
            current.is_stored = true;
            current.log_stored(self.ca_file.is_some());
        }
        Ok(())
    }

    /// To be called before the change, so that the readers learn of it even after a crash.
    fn record_change(&mut self, superseded: impl IntoIterator<Item = String>) -> io::Result<()> {
        self.store.state.update(|state| {
            state.exec_pending = true;
            state.superseded.extend(superseded);
            state.superseded.sort_unstable();
            state.superseded.dedup();
        })?;
        self.needs_exec = true;
        self.needs_cleanup = true;
        Ok(())
    }

    /// Tells the servers that watch the files, and then runs `--exec`.
    async fn notify_readers(&mut self) -> Result<(), Error> {
        if self.current.is_none() {
            return Ok(());
        }
        let retired = if self.needs_cleanup { self.retire_old_files().await } else { Ok(()) };
        self.run_program().await?;
        if self.needs_cleanup {
            retired?;
            self.store.state.update(|state| state.superseded.clear())?;
            self.needs_cleanup = false;
        }
        Ok(())
    }

    /// A change during one run of `--exec` is told by the next. Only `--once` waits for the end of a run.
    async fn run_program(&mut self) -> io::Result<()> {
        self.collect_program().await?;
        if self.needs_exec && self.hook.is_none() {
            self.needs_exec = false;
            self.hook = Some(Hook::start(&self.settings.exec));
        }
        self.collect_program().await
    }

    async fn collect_program(&mut self) -> io::Result<()> {
        let waits = self.settings.once || self.settings.exec.is_empty();
        let Some(hook) = self.hook.take_if(|hook| waits || hook.has_ended()) else { return Ok(()) };
        self.exec_problem = hook.outcome().await.err();
        if let Some(problem) = &self.exec_problem {
            error!(error = &*printable(problem), "the program failed");
        }
        // After a failure with `--once`, the next run tries the program again.
        let is_pending = self.needs_exec || self.exec_problem.is_some() && self.settings.once;
        self.store.state.update(|state| state.exec_pending = is_pending)
    }

    async fn retire_old_files(&self) -> io::Result<()> {
        if self.settings.kind() == Kind::Other {
            if self.needs_exec {
                tokio::time::sleep(TIME_TO_READ).await;
            }
            pair::remove_old_versions(&self.store.folder)?;
        }
        self.store.wake_watchers()?;
        self.store.prune()
    }
}

/// The folder's certificate, or a newer one that a crash kept from its place.
fn load_current(settings: &Rotation, store: &Store) -> Result<Option<Current>, Error> {
    let start_of = |held: &Held| held.credential.inspect().not_before;
    let (held, origin) = match (store.load()?, store.find_interrupted()?) {
        (Some(held), Some(older)) if start_of(&held) > start_of(&older) => {
            store.drop_next_key()?;
            (held, Origin::Found)
        }
        (_, Some(newer)) => (newer, Origin::Requested),
        (Some(held), None) => (held, Origin::Found),
        (None, None) => return Ok(None),
    };
    Current::new(held, origin, store, &settings.options).map(Some)
}
