//! What is published for one signer, and what follows from that for signing and for publishing. It calls no API server.

use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use csrkit::{Authority, AwsLc, Bundler, InputError, Timestamp};

use super::location::BundleLocation;
use crate::client::object::Key;
use crate::controller::ca::Ca;
use crate::controller::config::TrustBundle;

/// A publisher puts a deleted bundle back at once, and perhaps not with the CA that signs here.
const WAIT_AFTER_DELETION: Duration = Duration::from_secs(10);

/// What the API server says of a signer's bundles.
#[derive(Default)]
pub(super) enum BundleStatus {
    #[default]
    Loading,
    /// The controller has never been allowed to read the bundles.
    Forbidden(String),
    /// The bundles cannot be read at present.
    Unavailable(String),
    Current(Box<Bundles>),
}

pub(super) struct Bundles {
    pub(super) location: BundleLocation,
    /// The CAs of the object at `location`.
    pub(super) own: Option<Bundler>,
    /// The CAs of all the signer's other bundles, if it has any.
    pub(super) others: Option<Bundler>,
}

/// Why a CA must not sign at present.
#[derive(Clone, PartialEq)]
pub(super) enum Obstacle {
    /// The bundle is loading or about to be restored, so the wait ends by itself.
    Pending,
    Unreadable(String),
    Unpublished(String),
}

#[derive(Default)]
pub(super) struct State {
    publishes: bool,
    status: BundleStatus,
    /// Where the signer's own bundle was, if it was there when it was last read.
    last_seen: Option<Key>,
    deleted_at: Option<Instant>,
    /// Whether the API server refuses to create the fallback ConfigMap.
    cannot_create: bool,
    /// The last file that was fit to publish.
    accepted: Option<Rc<TrustBundle>>,
    /// Why the current file cannot be published.
    refusal: Option<String>,
    /// Verifying a chain checks signatures, so the result is cached for the current second.
    cached_obstacle: Option<(Arc<Ca>, Timestamp, Option<Obstacle>)>,
}

impl State {
    pub(super) fn new(publishes: bool) -> Self {
        Self { publishes, ..Self::default() }
    }

    pub(super) fn set_status(&mut self, status: BundleStatus) {
        if let BundleStatus::Current(bundles) = &status {
            let Bundles { location, own, .. } = &**bundles;
            if own.is_some() {
                (self.deleted_at, self.cannot_create) = (None, false);
            } else if self.last_seen.as_ref() == Some(&location.key) {
                // Deleting the bundle is how a person allows a file that was refused.
                (self.deleted_at, self.accepted) = (Some(Instant::now()), None);
            }
            self.last_seen = own.as_ref().map(|_| location.key.clone());
        }
        (self.status, self.cached_obstacle) = (status, None);
    }

    pub(super) fn note_cannot_create(&mut self) {
        (self.cannot_create, self.cached_obstacle) = (true, None);
    }

    /// Accepts the CA file for publishing, unless it drops the CA that signs according to what is published.
    pub(super) fn review(&mut self, file: &Rc<TrustBundle>, now: Timestamp) {
        let last = self.accepted.as_ref().map(|trust| &trust.cas);
        let (current, override_step) = match &self.status {
            BundleStatus::Loading | BundleStatus::Unavailable(_) => return,
            BundleStatus::Current(bundles) if bundles.own.is_some() => {
                (bundles.own.as_ref(), format!("run: {}", bundles.location.delete_command()))
            }
            _ => (last, "restart the controller".into()),
        };
        self.refusal = current.and_then(|current| file.cas.check_replaces(current, now, &AwsLc).err()).map(|error| {
            format!(
                "{error}. Keep that CA in the file until its certificates have been renewed. \
                 Before you remove it, let a file be published that has the next CA first, as after `csrkit ca rotate DIR switch`. \
                 To publish this file anyway, {override_step}"
            )
        });
        if self.refusal.is_none() && self.accepted.as_ref() != Some(file) {
            (self.accepted, self.cached_obstacle) = (Some(file.clone()), None);
        }
    }

    /// A standby's file may be older than the leader's, so it must not remember one that was once fit to publish.
    pub(super) fn forget_accepted(&mut self) {
        (self.accepted, self.cached_obstacle) = (None, None);
    }

    /// The CAs that the marked objects get.
    pub(super) fn accepted(&self) -> Option<Rc<TrustBundle>> {
        self.accepted.clone()
    }

    /// The CAs that the bundle gets. While a file is refused, a deleted bundle must not come back with the old CAs.
    pub(super) fn for_bundle(&self) -> Option<Rc<TrustBundle>> {
        if self.refusal.is_none() { self.accepted() } else { None }
    }

    pub(super) fn refusal(&self) -> Option<String> {
        self.refusal.clone()
    }

    pub(super) fn is_loading(&self) -> bool {
        matches!(self.status, BundleStatus::Loading)
    }

    pub(super) fn read_problem(&self) -> Option<String> {
        match &self.status {
            BundleStatus::Forbidden(problem) | BundleStatus::Unavailable(problem) => Some(problem.clone()),
            BundleStatus::Loading | BundleStatus::Current(_) => None,
        }
    }

    pub(super) fn missing_root_problem(&self, ca: Option<&Authority>, now: Timestamp) -> Option<String> {
        let checked = match (&self.accepted, &self.status, ca) {
            (Some(trust), ..) => trust.cas.check_roots(now, &AwsLc),
            (None, BundleStatus::Current(bundles), Some(ca)) => {
                let cas = bundles.effective().filter(|cas| cas.check_verifies(ca, now, &AwsLc).is_ok())?;
                cas.check_root_of(ca, now, &AwsLc)
            }
            _ => Ok(()),
        };
        let help = "Append the root's certificate to the CA file that is published: in the chart's Secret, to tls.crt";
        checked.err().map(|error| format!("{error}. {help}"))
    }

    pub(super) fn obstacle(&mut self, ca: &Arc<Ca>, now: Timestamp) -> Option<Obstacle> {
        if let Some((asked, time, answer)) = &self.cached_obstacle
            && Arc::ptr_eq(asked, ca)
            && *time == now
        {
            return answer.clone();
        }
        let answer = self.check(&ca.authority, now).err();
        self.cached_obstacle = Some((ca.clone(), now, answer.clone()));
        answer
    }

    fn check(&self, ca: &Authority, now: Timestamp) -> Result<(), Obstacle> {
        let bundles = match &self.status {
            BundleStatus::Loading => return Err(Obstacle::Pending),
            BundleStatus::Unavailable(error) => return Err(Obstacle::Unreadable(error.clone())),
            BundleStatus::Forbidden(_) => return self.check_accepted(ca, now),
            BundleStatus::Current(bundles) => bundles,
        };
        match bundles.effective() {
            Some(cas) => cas.check_verifies(ca, now, &AwsLc).map_err(|error| self.unpublished(&error, Some(bundles))),
            None if self.cannot_create => self.check_accepted(ca, now),
            None if self.publishes => Err(yet_to_be_published()),
            None if self.deleted_at.is_some_and(|time| time.elapsed() < WAIT_AFTER_DELETION) => Err(Obstacle::Pending),
            None => Ok(()),
        }
    }

    /// A missing right must not stop the signing, so this checks the CA against the accepted file instead.
    fn check_accepted(&self, ca: &Authority, now: Timestamp) -> Result<(), Obstacle> {
        match &self.accepted {
            Some(trust) => trust.cas.check_verifies(ca, now, &AwsLc).map_err(|error| self.unpublished(&error, None)),
            None if self.publishes => Err(yet_to_be_published()),
            None => Ok(()),
        }
    }

    fn unpublished(&self, error: &InputError, bundles: Option<&Bundles>) -> Obstacle {
        let help = match bundles {
            _ if self.publishes => "The controller's log says why the CA file is not published".into(),
            Some(Bundles { location, own: Some(_), .. }) => format!(
                "Give the publisher a CA file with both the old CA and this one, as `csrkit ca rotate` makes it. \
                 If nothing publishes the {location} any more, delete it"
            ),
            _ => "Add this CA to one of the signer's ClusterTrustBundles".into(),
        };
        Obstacle::Unpublished(format!("the signer's CA is not published: {error}. {help}"))
    }
}

impl Bundles {
    /// The marked objects follow csrkit's own bundle, so if that exists, the other bundles do not count.
    fn effective(&self) -> Option<&Bundler> {
        self.own.as_ref().or(self.others.as_ref())
    }
}

fn yet_to_be_published() -> Obstacle {
    Obstacle::Unpublished("the signer's bundle has yet to be published. The controller's log says why".into())
}
