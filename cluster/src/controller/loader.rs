//! Loads the CAs and the policy, and reloads them when their files change.

use std::sync::Arc;
use std::time::{Duration, Instant};

use csrkit::{AwsLc, ErrorCode, InputError, KeySource, Policy, Timestamp, is_custom_signer};
use csrkit_store::{KeyLocation, files};
use tracing::{error, info};

use super::bundles::BundleSource;
use super::ca::Ca;
use super::config::LoadedConfig;
use super::key_opener::KeyOpener;
use super::metrics::Metrics;
use super::settings::{CaFiles, Settings};
use super::watched::{FileContents, WatchedFiles};
use crate::runtime::Error;

pub(super) const POLL_INTERVAL: Duration = Duration::from_millis(500);
/// Startup waits this long for a key store, and then continues without the key.
const OPEN_TIMEOUT: Duration = Duration::from_secs(2);
const REOPEN_INTERVAL: Duration = Duration::from_secs(2);

type Opened = Result<Arc<Ca>, InputError>;

pub(super) struct Loader<'a> {
    settings: &'a Settings,
    policy: Option<WatchedFiles>,
    /// Whether the controller could not start with the policy's file as it is now.
    has_bad_policy: bool,
    cas: Vec<CaSource>,
    bundles: Vec<BundleSource>,
    pub(super) current: LoadedConfig,
}

/// One CA, with its watched files: the certificate, the key if that is a file, and the password if there is one.
struct CaSource {
    paths: CaFiles,
    key: KeyLocation,
    files: WatchedFiles,
    signers: Vec<String>,
    /// A thread opens the key, since a store may be slow, and so is decrypting with a password.
    opener: KeyOpener<Opened>,
    /// The last failure, and its time.
    failure: Option<(InputError, Instant)>,
}

impl<'a> Loader<'a> {
    pub(super) fn load(settings: &'a Settings) -> Result<Self, Error> {
        let current = LoadedConfig { approver: settings.approver(None), ..LoadedConfig::default() };
        let policy = settings.policy.clone().map(|path| WatchedFiles::new(vec![path]));
        let published = settings.published().map(|(signer, paths)| BundleSource::new(signer, paths, settings));
        let mut loader =
            Self { settings, policy, has_bad_policy: false, cas: Vec::new(), bundles: published.collect(), current };
        loader.apply_policy()?;
        loader.check_signers_defined()?;
        if !settings.signs {
            return Ok(loader);
        }
        for (signer, paths) in &settings.cas {
            let source = match loader.cas.iter().position(|source| source.paths == *paths) {
                Some(index) => &mut loader.cas[index],
                None => loader.cas.push_mut(CaSource::new(paths, settings)?),
            };
            source.signers.push(signer.clone());
        }
        let deadline = Instant::now() + OPEN_TIMEOUT;
        for source in &mut loader.cas {
            let timeout = if source.key.file().is_some() { Duration::MAX } else { deadline - Instant::now() };
            let no_answer = || Err(InputError::key_failed(format!("{} has yet to answer", source.key), true));
            let opened = source.opener.wait(timeout);
            match opened.clone().unwrap_or_else(no_answer) {
                Err(error) if source.is_fatal_at_startup(&error) => return Err(error.into()),
                outcome => loader.current.cas.extend(source.signers.iter().map(|name| (name.clone(), outcome.clone()))),
            }
            if let Some(opened) = opened {
                source.apply_opened(opened, &mut loader.current, settings);
            }
        }
        Ok(loader)
    }

    /// Reads the files again, and returns whether anything changed.
    pub(super) fn reload(&mut self) -> bool {
        let mut changed = false;
        if self.policy.as_mut().is_some_and(WatchedFiles::poll_change) {
            changed = self.reload_policy();
        }
        for source in &mut self.cas {
            changed |= source.reload(&mut self.current, self.settings);
        }
        for source in &mut self.bundles {
            changed |= source.reload(&mut self.current);
        }
        changed
    }

    /// Sets the gauges of the files that cannot be used as they are now.
    pub(super) fn report_failures(&self, metrics: &Metrics) {
        // A CA that is in use but no longer in its files would be lost at a restart.
        let has_bad_ca = self.cas.iter().any(|source| source.failure.is_some() && source.is_in_use(&self.current));
        metrics.set_reload_failed("policy", self.has_bad_policy);
        metrics.set_reload_failed("ca", has_bad_ca);
        if self.settings.publishes {
            metrics.set_stale("files", self.bundles.iter().filter(|source| source.is_stale).count());
        }
    }

    /// Returns whether the new policy is in use.
    fn reload_policy(&mut self) -> bool {
        self.has_bad_policy = true;
        match self.apply_policy() {
            Ok(files) => info!(files, "reloaded"),
            Err(error) => {
                error!(error, "cannot reload");
                return false;
            }
        }
        // A signer may have been removed on purpose, so it must stop signing even though its CA is still given.
        match self.check_signers_defined() {
            Ok(()) => self.has_bad_policy = false,
            Err(error) => error!(error, "the next start will fail"),
        }
        true
    }

    fn check_signers_defined(&self) -> Result<(), String> {
        match self.settings.cas.keys().find(|name| is_custom_signer(name) && !self.current.defines(name)) {
            Some(signer) => Err(format!("there is a CA for the signer {signer}, but no policy defines it (--policy)")),
            None => Ok(()),
        }
    }

    /// Parses the policy and puts it in use. Returns the file's name.
    fn apply_policy(&mut self) -> Result<String, String> {
        let Some(WatchedFiles { paths, contents, .. }) = &self.policy else { return Ok(String::new()) };
        let name = paths[0].display().to_string();
        let policy = Policy::read(&contents.as_ref()?[0]).map_err(|error| format!("{name}: {error}"))?;
        if self.settings.signs
            && let Some(max_duration) = self.settings.max_duration
        {
            let checked =
                self.settings.cas.keys().try_for_each(|signer| policy.check_signing_duration(signer, max_duration));
            checked.map_err(|error| format!("{name}: {}", error.describe(&self.settings.spelling)))?;
        }
        for finding in policy.findings() {
            let csrkit::Finding { code, message: finding, help, .. } = finding;
            tracing::warn!(file = name, code, finding, help, "the policy has a finding");
        }
        self.current.approver = self.settings.approver(Some(policy.clone()));
        self.current.policy = Some(policy);
        Ok(name)
    }
}

impl CaSource {
    fn new(paths: &CaFiles, settings: &Settings) -> Result<Self, String> {
        let key = KeyLocation::parse(paths.key.as_os_str())?;
        let watched = [Some(&paths.certificate), key.file(), settings.password_file.as_ref()];
        let files = WatchedFiles::new(watched.into_iter().flatten().cloned().collect());
        let mut source =
            Self { paths: paths.clone(), key, files, signers: Vec::new(), opener: KeyOpener::new(), failure: None };
        source.open(settings);
        Ok(source)
    }

    /// A wrong PIN is not fatal, because each restart would try it again until the token locks.
    fn is_fatal_at_startup(&self, error: &InputError) -> bool {
        !error.is_transient() && (self.key.file().is_some() || error.code() != ErrorCode::KeyLocked)
    }

    fn is_in_use(&self, config: &LoadedConfig) -> bool {
        self.signers.iter().all(|signer| config.cas.get(signer).is_some_and(Result::is_ok))
    }

    fn reload(&mut self, config: &mut LoadedConfig, settings: &Settings) -> bool {
        let now = Instant::now();
        if self.files.poll_change() {
            self.failure = None;
            self.opener.abandon();
            self.open(settings);
            return false;
        }
        if let Some(answer) = self.opener.poll(now) {
            // A store that is down fails within its own time limit, so a hang is not transient.
            let hang = |problem| Err(InputError::key_failed(format!("{} {problem}", self.key), false));
            let opened = answer.unwrap_or_else(hang);
            if opened.is_ok() {
                self.opener.abandon();
                info!(files = format!("{} and {}", self.paths.certificate.display(), self.key), "reloaded");
            }
            return self.apply_opened(opened, config, settings);
        }
        // A key store can be fixed with no change to a file, so its failures are retried.
        let is_due = self.key.file().is_none()
            && self.failure.as_ref().is_some_and(|(_, time)| time.elapsed() > REOPEN_INTERVAL);
        if is_due && !self.opener.is_busy(now) {
            self.open(settings);
        }
        false
    }

    /// A working CA is never replaced by an error. Returns whether anything changed.
    fn apply_opened(&mut self, opened: Opened, config: &mut LoadedConfig, settings: &Settings) -> bool {
        let earlier = std::mem::replace(&mut self.failure, opened.clone().err().map(|error| (error, Instant::now())));
        let is_in_use = self.is_in_use(config);
        if let Err(error) = &opened {
            if earlier.is_some_and(|(earlier, _)| earlier == *error) {
                return false;
            }
            let message = if is_in_use { "cannot reload" } else { "cannot open the CA's key" };
            error!(error = error.describe(&settings.spelling), "{message}");
            if is_in_use {
                return false;
            }
        }
        config.cas.extend(self.signers.iter().map(|signer| (signer.clone(), opened.clone())));
        true
    }

    fn open(&mut self, settings: &Settings) {
        let (contents, key, certificate) =
            (self.files.contents.clone(), self.key.clone(), self.paths.certificate.clone());
        let max_duration = settings.max_duration;
        self.opener.start(Instant::now(), move || {
            let contents = contents.map_err(|error| InputError::new(ErrorCode::Unreadable, error));
            let open = |contents| open(contents, &key, max_duration).map_err(|error| key.locate(error, &certificate));
            contents.and_then(open)
        });
    }
}

fn open(contents: Vec<FileContents>, key: &KeyLocation, max_duration: Option<Duration>) -> Opened {
    let (ca_files, password) = contents.split_at(1 + usize::from(key.file().is_some()));
    let password = password.first().map(|file| files::first_line(file));
    let password = password.as_deref().map(String::as_str);
    let unpack = |file: &FileContents| {
        files::open_pkcs12(file.clone(), password)
            .map_err(|error| InputError::new(ErrorCode::CaUnusable, error.to_string()))
    };
    let source = match key {
        KeyLocation::File(_) => KeySource::File(unpack(&ca_files[1])?),
        KeyLocation::Outside(key) => KeySource::Outside(key.clone()),
    };
    let (mut authority, key) = source.open(&unpack(&ca_files[0])?, password.map(str::as_bytes), &AwsLc)?;
    if let Some(max_duration) = max_duration {
        authority = authority.max_duration(max_duration);
    }
    authority.check_usable(Timestamp::now()?)?;
    Ok(Ca::new(authority, key))
}
