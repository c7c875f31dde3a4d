//! What the renewal loop needs from the outside world, apart from its store.

use std::cell::RefCell;

use csrkit::{Credential, SigningKey, Template, Timestamp};
use tokio::task::JoinHandle;

use super::failure::Failure;
use crate::runtime::Error;

/// One run of the hook. Its error is a message for the user.
pub(super) type HookRun = JoinHandle<Result<(), String>>;

/// The clock, the signer and the hook, which tests replace. The loop sleeps on tokio's clock, which tests pause.
pub(super) trait Environment {
    fn now(&self) -> Result<Timestamp, Error>;

    /// Asks for a certificate and waits for it. It writes what it is waiting for to `status`.
    async fn issue(
        &self,
        template: &Template,
        key: &SigningKey,
        current: Option<&Credential>,
        status: &RefCell<String>,
    ) -> Result<Credential, Failure>;

    /// Starts the hook in the background, if there is one.
    fn start_hook(&self) -> Option<HookRun>;
}
