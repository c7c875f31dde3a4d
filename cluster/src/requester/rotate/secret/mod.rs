//! The store for `--secret`. All of its state is in the Secret, so any number of agents may run, and none needs a disk.

mod object;

use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use csrkit::enroll::renewal::{Reason, Rules};
use csrkit::{AwsLc, Credential, SigningKey, Template, Timestamp, Zeroizing};
pub(super) use object::SecretApi;
use object::{Secret, TLS, hash};
use serde_json::json;
use tracing::{info, warn};

use super::failure::{Failure, FailureKind};
use super::metrics::StoreProbe;
use super::settings::Rotation;
use super::store::{Snapshot, Store};
use crate::client::error::ApiError;
use crate::client::object::Key;
use crate::runtime::Error;

/// After this long without a successful read, the agent is no longer ready.
const MAX_READ_AGE: Duration = Duration::from_secs(90);

pub(super) struct SecretStore<'a, A> {
    template: &'a Template,
    api: &'a A,
    key: Key,
    /// A hash of what this agent asks for. Replicas have the same one.
    agent: String,
    /// The Secret as it was last read.
    secret: Option<Secret>,
    /// This stays in memory, since in the Secret it would reach every pod that mounts it.
    next_key: Option<Zeroizing<String>>,
    /// Our CAs when the Secret last had an agent's CAs. Replicas whose files differ then write only once each.
    published: Option<String>,
    /// `--force` applies only until the Secret is ours, so that two such agents do not fight.
    may_force: bool,
    /// A job records a pending hook in the Secret, so that the next job runs it if this one fails.
    records_pending_hook: bool,
    /// Whether this agent has written since the hook last started.
    needs_hook: bool,
    probe: Arc<SecretProbe>,
}

/// The certificate's expiry or why it is unusable, and when that was read.
struct SecretProbe(Mutex<(Result<Timestamp, String>, Instant)>);

impl<'a, A: SecretApi> SecretStore<'a, A> {
    pub(super) fn new(settings: &Rotation, template: &'a Template, api: &'a A, key: Key) -> Self {
        let Template { common_name, organizations, dns_names, ip_addresses, email_addresses, uris, .. } = template;
        let lists = [organizations, dns_names, ip_addresses, email_addresses, uris].map(BTreeSet::from_iter);
        let asked = json!([settings.options.signer_name(), settings.options.usages, common_name, lists]);
        Self {
            template,
            api,
            key,
            agent: hash(&asked.to_string()),
            secret: None,
            next_key: None,
            published: None,
            may_force: settings.force,
            records_pending_hook: settings.once && !settings.exec.is_empty(),
            needs_hook: false,
            probe: Arc::new(SecretProbe(Mutex::new((Err("the Secret has yet to be read".into()), Instant::now())))),
        }
    }

    /// Returns false if this agent may take the Secret over, and an error if it may not.
    fn is_ours(&self, secret: &Secret, rules: &Rules<'_>) -> Result<bool, String> {
        let refuse = |why: &str| Err(format!("the Secret {} {why}", self.key));
        match secret.note.as_ref().map(|note| note.agents.iter().position(|agent| *agent == self.agent)) {
            _ if secret.kind() != TLS => {
                refuse("is not of the type kubernetes.io/tls, and no type can be changed: delete it")
            }
            Some(Some(0)) => Ok(true),
            _ if self.may_force => Ok(false),
            None => refuse("was not made by csrkit rotate: add --force to replace its certificate and key"),
            Some(Some(_)) if secret.credential.as_ref().is_some_and(|it| !rules.is_abandoned(it)) => {
                refuse("is kept by an agent that came later, and asks for other names: stop that one, and add --force")
            }
            Some(_) => Ok(false),
        }
    }

    /// Takes note of a Secret that has just been read.
    fn remember(&mut self, secret: &Secret, is_ours: bool, rules: &Rules<'_>) {
        self.probe.set(match &secret.credential {
            Some(credential) => match rules.check_usable(self.template, credential) {
                Ok(()) => Ok(credential.inspect().not_after),
                Err(why) => Err(why.to_string()),
            },
            None => Err(Reason::missing().finding.message),
        });
        let chain = |secret: &Secret| secret.credential.as_ref().map(|credential| credential.chain_pem());
        match self.secret.replace(secret.clone()) {
            // A replica has renewed, so our own request is no longer needed.
            Some(previous) if is_ours && secret.credential.is_some() && chain(&previous) != chain(secret) => {
                self.next_key = None;
            }
            Some(_) => {}
            None => {
                let is_pending = secret.note.as_ref().is_some_and(|note| note.exec_pending);
                self.needs_hook = is_ours && is_pending && self.records_pending_hook;
            }
        }
    }

    fn lacks_cas(&self, secret: &Secret, cas: Option<&str>) -> bool {
        let have_changed = self.published.as_deref() != cas;
        cas.is_some() && secret.cas.as_deref() != cas && (have_changed || !secret.has_cas_of_an_agent())
    }

    /// Writes the Secret with our CAs.
    async fn write(&mut self, mut secret: Secret, rules: &Rules<'_>) -> Result<(), ApiError> {
        if let Some(cas) = rules.published_cas {
            secret.set_cas(cas);
            let is_trusted = secret.credential.as_ref().is_some_and(|it| rules.is_trusted(it, cas));
            secret.note.get_or_insert_default().was_trusted |= is_trusted;
        }
        secret.note.get_or_insert_default().exec_pending = self.records_pending_hook;
        secret.write(self.api, &self.key).await?;
        self.published = rules.published_cas.map(String::from);
        self.needs_hook = true;
        Ok(())
    }
}

impl<A: SecretApi> Store for SecretStore<'_, A> {
    /// The Secret is polled because a watch would need more rights than to get this one object.
    const POLL_INTERVAL: Duration = Duration::from_secs(2);

    async fn sync(&mut self, rules: &Rules<'_>, _: Option<&Template>) -> Result<Snapshot, Failure> {
        loop {
            let secret = Secret::read(self.api, &self.key).await.inspect_err(|error| {
                if !error.is_transient() {
                    self.probe.set(Err(error.to_string()));
                }
            })?;
            // An agent that has been displaced stands by. One that could never write has been started by mistake.
            let kind = if self.secret.is_some() { FailureKind::Temporary } else { FailureKind::Fatal };
            let is_ours = self.is_ours(&secret, rules).inspect_err(|why| self.probe.set(Err(why.clone())));
            let is_ours = is_ours.map_err(|why| kind.with(why))?;
            self.may_force &= !is_ours;
            self.remember(&secret, is_ours, rules);

            if !is_ours || !self.lacks_cas(&secret, rules.published_cas) {
                self.published = if is_ours { rules.published_cas.map(String::from) } else { None };
                let was_trusted = rules.published_cas.is_some() && secret.note.is_some_and(|note| note.was_trusted);
                let trusted_by = if was_trusted && is_ours { secret.cas } else { None };
                let credential = secret.credential;
                return Ok(Snapshot { credential, trusted_by, is_foreign: !is_ours, has_saved: false, problem: None });
            }
            match self.write(secret, rules).await {
                Ok(()) => info!(secret = %self.key, "stored the CAs"),
                Err(error) if error.is_conflict() => {}
                Err(error) => return Err(error.into()),
            }
        }
    }

    async fn save(&mut self, credential: Rc<Credential>, rules: &Rules<'_>) -> Result<(), Error> {
        let mut secret = self.secret.clone().ok_or("the Secret has yet to be read")?;
        if rules.published_cas.is_none() && secret.cas.as_ref().is_some_and(|cas| !rules.is_trusted(&credential, cas)) {
            warn!(secret = %self.key, "its ca.crt does not trust the new certificate: give --certificate-authority");
        }
        secret.set_credential(credential, &self.agent);
        match self.write(secret, rules).await {
            Ok(()) => self.next_key = None,
            // The key is kept, so the next attempt finds the same answer, unless the other writer has renewed.
            Err(error) if error.is_conflict() => {}
            Err(error) => return Err(error.into()),
        }
        Ok(())
    }

    fn next_key(&self) -> Result<Option<SigningKey>, Error> {
        Ok(self.next_key.as_ref().map(|pem| SigningKey::read(pem.as_bytes(), None, &AwsLc)).transpose()?)
    }

    fn set_next_key(&mut self, key: Option<&SigningKey>) -> Result<(), Error> {
        self.next_key = key.map(SigningKey::to_pem);
        Ok(())
    }

    fn take_change(&mut self) -> bool {
        std::mem::take(&mut self.needs_hook)
    }

    async fn clear_pending_hook(&mut self) -> Result<(), Error> {
        if self.records_pending_hook && !self.needs_hook {
            let mut secret = Secret::read(self.api, &self.key).await?;
            if secret.note.as_mut().is_some_and(|note| std::mem::take(&mut note.exec_pending)) {
                secret.write(self.api, &self.key).await?;
            }
        }
        Ok(())
    }

    fn probe(&self) -> Arc<dyn StoreProbe> {
        self.probe.clone()
    }
}

impl SecretProbe {
    fn set(&self, expiry: Result<Timestamp, String>) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = (expiry, Instant::now());
    }

    fn get(&self) -> Result<Timestamp, String> {
        let (expiry, read_at) = self.0.lock().unwrap_or_else(PoisonError::into_inner).clone();
        if read_at.elapsed() > MAX_READ_AGE { Err("the Secret cannot be read".into()) } else { expiry }
    }
}

impl StoreProbe for SecretProbe {
    fn expiry(&self) -> Option<Timestamp> {
        self.get().ok()
    }

    fn problem(&self, now: Timestamp) -> Option<String> {
        self.get().map_or_else(Some, |end| (end <= now).then(|| "the certificate has expired".into()))
    }
}
