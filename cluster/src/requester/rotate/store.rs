//! What the renewal loop needs from the place where a certificate is kept.

use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use csrkit::enroll::renewal::Rules;
use csrkit::{Credential, SigningKey, Template};

use super::failure::Failure;
use super::metrics::StoreProbe;
use crate::runtime::Error;

pub(super) const CERTIFICATE: &str = "tls.crt";
pub(super) const KEY: &str = "tls.key";
pub(super) const CA: &str = "ca.crt";

/// A folder or a Secret. It stores and repairs, and never decides whether to renew.
pub(super) trait Store {
    /// How often to call `sync`. The clock is read as often, since it may jump or run on while a machine sleeps.
    const POLL_INTERVAL: Duration;

    /// Repairs what it can, publishes the CAs of `rules`, and says what is stored. While it fails, nothing is renewed.
    async fn sync(&mut self, rules: &Rules<'_>, template: Option<&Template>) -> Result<Snapshot, Failure>;

    /// Replaces the certificate. The next `sync` may complete the work, and shows whether another writer came first.
    async fn save(&mut self, credential: Rc<Credential>, rules: &Rules<'_>) -> Result<(), Error>;

    /// The key of the request in progress. While it is kept, every attempt finds the same request.
    fn next_key(&self) -> Result<Option<SigningKey>, Error>;

    fn set_next_key(&mut self, key: Option<&SigningKey>) -> Result<(), Error>;

    /// Whether the hook must run, because the contents have changed since the last call.
    fn take_change(&mut self) -> bool;

    /// Records that the hook has run, so that a restart does not run it again.
    async fn clear_pending_hook(&mut self) -> Result<(), Error>;

    fn probe(&self) -> Arc<dyn StoreProbe>;
}

pub(super) struct Snapshot {
    pub(super) credential: Option<Rc<Credential>>,
    /// The contents of `ca.crt`, if that file has ever trusted a certificate in this store.
    pub(super) trusted_by: Option<String>,
    /// Whether the certificate belongs to another agent, from which this one is taking over.
    pub(super) is_foreign: bool,
    /// Whether this `sync` has completed a `save`, which an earlier run may have begun.
    pub(super) has_saved: bool,
    /// A repair that has failed, but does not stand in the way of a renewal.
    pub(super) problem: Option<Error>,
}
