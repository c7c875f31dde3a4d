//! The program that runs after each change of the stored files.

use csrkit::printable;
use tracing::error;

use super::environment::{Environment, HookRun};
use super::store::Store;
use crate::runtime::Error;

/// Runs the hook in the background, one run at a time, so that it never delays a renewal.
pub(super) struct Hook {
    running: Option<HookRun>,
    last_result: Result<(), String>,
    /// Whether a failed run stays pending in the store, so that the next job repeats it.
    keeps_failure_pending: bool,
}

impl Hook {
    pub(super) fn new(keeps_failure_pending: bool) -> Self {
        Self { running: None, last_result: Ok(()), keeps_failure_pending }
    }

    /// Starts a run if the store has changed. A change during one run is handled by the next.
    pub(super) async fn poll(&mut self, store: &mut impl Store, environment: &impl Environment) -> Result<(), Error> {
        if let Some(run) = self.running.take_if(|run| run.is_finished()) {
            self.collect(run, store).await?;
        }
        if self.running.is_none() && store.take_change() {
            self.running = environment.start_hook();
            if self.running.is_none() {
                store.clear_pending_hook().await?;
            }
        }
        Ok(())
    }

    /// Waits until the hook has seen every change, and fails if its last run has failed.
    pub(super) async fn finish(&mut self, store: &mut impl Store, environment: &impl Environment) -> Result<(), Error> {
        self.poll(store, environment).await?;
        while let Some(run) = self.running.take() {
            self.collect(run, store).await?;
            self.poll(store, environment).await?;
        }
        Ok(self.last_result.clone()?)
    }

    async fn collect(&mut self, run: HookRun, store: &mut impl Store) -> Result<(), Error> {
        self.last_result = run.await.unwrap_or_else(|error| Err(error.to_string()));
        if let Err(problem) = &self.last_result {
            error!(error = &*printable(problem), "the program failed");
            if self.keeps_failure_pending {
                return Ok(());
            }
        }
        store.clear_pending_hook().await
    }
}
