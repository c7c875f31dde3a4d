//! Keeping a Secret true to its CAs, saying when it needs a certificate, and storing one.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use csrkit::{Credential, Template, Timestamp, printable, renewal_time};
use getrandom::SysRng;
use serde_json::json;
use tracing::{info, warn};

use super::object::{Secret, TLS, hash};
use crate::client::api::Api;
use crate::client::object::Key;
use crate::requester::rotate::ca_file::{self, CaFile};
use crate::requester::rotate::metrics::Kept;
use crate::requester::rotate::settings::Rotation;
use crate::requester::submit::NoCertificate;
use crate::runtime::Error;

/// After this long without a read, nothing is known of the Secret.
const MEMORY: Duration = Duration::from_secs(90);
/// An agent that has left this little of a lifetime unrenewed is gone. It would have renewed with a tenth left.
const ABANDONED_PART: i64 = 20;

pub(super) struct Keeper<'a> {
    settings: &'a Rotation,
    template: &'a Template,
    api: Api,
    key: &'a Key,
    /// A hash of what we ask for, which replicas share.
    agent: String,
    pub(super) ca_file: Option<CaFile<'a>>,
    /// What our own file held when the Secret last had its CAs. Replicas whose files differ then write once each.
    published: Option<String>,
    /// `--force` counts until the Secret is ours, so that two such agents do not fight.
    may_force: bool,
    /// The serial of the certificate that was last seen, and when that is due.
    due: Option<(String, Timestamp)>,
    /// Whether we have written since `--exec` last ran.
    pub(super) has_written: bool,
    pub(super) seen: Arc<Seen>,
}

/// For the probes: when the Secret's certificate ends, or why it is of no use.
pub(super) struct Seen(Mutex<(Result<Timestamp, String>, Instant)>);

pub(super) enum Need {
    Due,
    /// Nothing else is wrong, so only a certificate that these CAs trust is any better.
    Trust {
        why: String,
        cas: String,
    },
    /// Likewise, only one from the CA that has taken over from its issuer.
    Superseded,
    Other(String),
}

/// The Secret is not ours to write.
#[derive(Debug)]
pub(super) struct Foreign(String);

impl<'a> Keeper<'a> {
    pub(super) async fn new(settings: &'a Rotation, template: &'a Template, key: &'a Key) -> Result<Self, Error> {
        let Template { common_name, organizations, dns_names, ip_addresses, email_addresses, uris, .. } = template;
        let lists = [organizations, dns_names, ip_addresses, email_addresses, uris].map(BTreeSet::from_iter);
        let asked = json!([settings.options.signer_name(), settings.options.usages, common_name, lists]);
        Ok(Self {
            settings,
            template,
            ca_file: settings.ca_source().map(|source| CaFile::open(source, source)).transpose()?,
            api: Api::connect(&settings.connection).await?,
            key,
            agent: hash(&asked.to_string()),
            published: None,
            may_force: settings.force,
            due: None,
            has_written: false,
            seen: Arc::new(Seen(Mutex::new((Err("the Secret has yet to be read".into()), Instant::now())))),
        })
    }

    /// Reads the Secret, mends its `ca.crt`, and says why it needs a certificate.
    pub(super) async fn look(&mut self) -> Result<(Secret, Option<Need>), Error> {
        loop {
            let mut secret = Secret::read(&self.api, self.key).await.inspect_err(|error| {
                if !error.is_transient() {
                    self.seen.set(Err(error.to_string()));
                }
            })?;
            let now = Timestamp::now()?;
            let is_ours = self.is_ours(&secret, now).inspect_err(|why| self.seen.set(Err(why.0.clone())))?;
            let fit = secret.credential.as_ref().map(|held| {
                held.check_fit(self.template, &self.settings.options, now)
                    .and(held.check_dates(now))
                    .map(|()| held.inspect())
            });
            let fit = fit.map_or(Err("there is no certificate".into()), |fit| fit.map_err(|why| why.to_string()));
            self.seen.set(fit.as_ref().map(|held| held.not_after).map_err(Clone::clone));
            self.has_written |= is_ours && self.owes_program() && secret.note.iter().any(|note| note.exec_pending);
            let need = match fit {
                Err(why) => Some(Need::Other(why)),
                Ok(_) if !is_ours => Some(Need::Other("another has kept the Secret until now".into())),
                Ok(_) => self.need_of(&secret, now)?,
            };
            self.may_force &= !is_ours;
            if !is_ours || !self.lacks_cas(&secret) {
                self.published = self.cas().filter(|_| is_ours).map(String::from);
                return Ok((secret, need));
            }
            let held = secret.credential.take();
            if self.write(&mut secret, held.as_ref(), now).await? {
                info!(secret = %self.key, "stored the CAs");
            }
        }
    }

    /// Unless another agent has been quicker.
    pub(super) async fn store(&mut self, new: Credential) -> Result<(), Error> {
        loop {
            let (mut secret, Some(need)) = self.look().await? else { return Ok(()) };
            let (now, options, cas) = (Timestamp::now()?, &self.settings.options, self.cas());
            let is_better = match need {
                Need::Trust { cas, .. } => new.check_trust(cas.as_bytes(), options, now).map_err(|why| why.to_string()),
                Need::Superseded if let Err(why) = ca_file::check_issuer(self.settings, &new) => Err(why.into()),
                _ => ca_file::check_replacement(self.settings, &new, secret.credential.as_ref(), cas, now),
            };
            is_better.map_err(|why| NoCertificate(format!("the signer's answer is not stored: {why}")))?;
            if cas.is_none() && secret.cas.iter().any(|left| new.check_trust(left.as_bytes(), options, now).is_err()) {
                warn!(secret = %self.key, "its ca.crt does not trust the new certificate: give --certificate-authority");
            }
            secret.set_credential(&new, &self.agent);
            if self.write(&mut secret, Some(&new), now).await? {
                return self.note_certificate(&new, Some(now)).map(drop);
            }
        }
    }

    /// Notes that the program has run, so that the next job does not run it again.
    pub(super) async fn settle(&self) -> Result<(), Error> {
        if self.owes_program() {
            let mut secret = Secret::read(&self.api, self.key).await?;
            if secret.note.as_mut().is_some_and(|note| std::mem::take(&mut note.exec_pending)) {
                secret.write(&self.api, self.key).await?;
            }
        }
        Ok(())
    }

    fn owes_program(&self) -> bool {
        self.settings.once && !self.settings.exec.is_empty()
    }

    /// False if it is ours for the taking.
    fn is_ours(&self, secret: &Secret, now: Timestamp) -> Result<bool, Foreign> {
        let refuse = |why: &str| Err(Foreign(format!("the Secret {} {why}", self.key)));
        let is_abandoned = secret.credential.as_ref().map(Credential::inspect).is_none_or(|held| {
            (held.not_after.unix() - now.unix()) * ABANDONED_PART < held.not_after.unix() - held.not_before.unix()
        });
        match secret.note.as_ref().map(|note| note.agents.iter().position(|agent| *agent == self.agent)) {
            _ if secret.kind() != TLS => {
                refuse("is not of the type kubernetes.io/tls, and no type can be changed: delete it")
            }
            Some(Some(0)) => Ok(true),
            _ if self.may_force => Ok(false),
            None => refuse("was not made by csrkit rotate: add --force to replace its certificate and key"),
            Some(Some(_)) if !is_abandoned => {
                refuse("is kept by an agent that came later, and asks for other names: stop that one, and add --force")
            }
            Some(_) => Ok(false),
        }
    }

    fn need_of(&mut self, secret: &Secret, now: Timestamp) -> Result<Option<Need>, Error> {
        let Some(held) = &secret.credential else { return Ok(None) };
        if now >= self.note_certificate(held, None)? {
            return Ok(Some(Need::Due));
        }
        let cas =
            secret.cas.as_ref().filter(|_| secret.note.iter().any(|note| note.was_trusted) && self.cas().is_some());
        let distrust = cas.and_then(|cas| held.check_trust(cas.as_bytes(), &self.settings.options, now).err());
        if let Some((why, cas)) = distrust.zip(cas) {
            return Ok(Some(Need::Trust { why: why.to_string(), cas: cas.clone() }));
        }
        Ok(ca_file::successor(self.settings, held).map(|_| Need::Superseded))
    }

    /// Returns when it is due, which is drawn once for each certificate.
    fn note_certificate(&mut self, credential: &Credential, received: Option<Timestamp>) -> Result<Timestamp, Error> {
        let held = credential.inspect();
        if let Some((_, due)) = self.due.as_ref().filter(|(serial, _)| *serial == held.serial) {
            return Ok(*due);
        }
        let due = renewal_time(credential.chain_pem().as_bytes(), received, &mut SysRng)?;
        let event = if received.is_some() { "stored" } else { "found" };
        let subject = printable(&held.subject);
        info!(secret = %self.key, serial = held.serial, subject = &*subject, not_after = %held.not_after, renew_at = %due, "{event}");
        Ok(self.due.insert((held.serial, due)).1)
    }

    fn cas(&self) -> Option<&str> {
        self.ca_file.as_ref().map(|file| file.pem.as_str())
    }

    fn lacks_cas(&self, secret: &Secret) -> bool {
        let is_news = self.published.as_deref() != self.cas();
        self.cas().is_some_and(|cas| secret.cas.as_deref() != Some(cas)) && (is_news || !secret.has_cas_of_an_agent())
    }

    /// With our CAs. False if someone else has written first.
    async fn write(&mut self, secret: &mut Secret, held: Option<&Credential>, now: Timestamp) -> Result<bool, Error> {
        if let Some(cas) = self.cas() {
            secret.set_cas(cas);
            let trusts = |held: &Credential| held.check_trust(cas.as_bytes(), &self.settings.options, now).is_ok();
            secret.note.get_or_insert_default().was_trusted |= held.is_some_and(trusts);
        }
        secret.note.get_or_insert_default().exec_pending = self.owes_program();
        match secret.write(&self.api, self.key).await {
            Err(error) if error.is_conflict() => return Ok(false),
            outcome => outcome?,
        }
        self.published = self.cas().map(String::from);
        self.has_written = true;
        Ok(true)
    }
}

impl Seen {
    fn set(&self, seen: Result<Timestamp, String>) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = (seen, Instant::now());
    }

    fn get(&self) -> Result<Timestamp, String> {
        let (seen, time) = self.0.lock().unwrap_or_else(PoisonError::into_inner).clone();
        if time.elapsed() > MEMORY { Err("the Secret cannot be read".into()) } else { seen }
    }
}

impl Kept for Seen {
    fn expiry(&self) -> Option<Timestamp> {
        self.get().ok()
    }

    fn problem(&self, now: Timestamp) -> Option<String> {
        self.get().map_or_else(Some, |end| (end <= now).then(|| "the certificate has expired".into()))
    }
}

impl std::fmt::Display for Foreign {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Foreign {}
