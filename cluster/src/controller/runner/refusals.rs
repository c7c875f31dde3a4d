//! Tracks who was refused recently. One careless tenant raises no alert, but a policy that refuses many does.

use std::collections::HashMap;
use std::rc::Rc;
use std::time::Duration;

use tokio::time::Instant;

/// Kubernetes keeps a pod's request for this long.
const MAX_AGE: Duration = Duration::from_secs(15 * 60);
/// This is far more than an alert needs.
const MAX_REQUESTERS: usize = 1000;

/// The time of the last refusal, by signer and requester.
#[derive(Default)]
pub(super) struct Refusals(HashMap<(Rc<str>, Rc<str>), Instant>);

impl Refusals {
    pub(super) fn add(&mut self, signer: Rc<str>, requester: Rc<str>) {
        let key = (signer, requester);
        if self.0.len() < MAX_REQUESTERS || self.0.contains_key(&key) {
            self.0.insert(key, Instant::now());
        }
    }

    /// Yields each pair of a signer and a requester that it has refused.
    pub(super) fn recent(&mut self) -> impl Iterator<Item = (&str, &str)> {
        self.0.retain(|_, time| time.elapsed() < MAX_AGE);
        self.0.keys().map(|(signer, requester)| (&**signer, &**requester))
    }
}

#[cfg(test)]
mod tests {
    use tokio::time::advance;

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_requester_counts_once_until_its_last_refusal_is_old() {
        let mut refusals = Refusals::default();
        for requester in ["shop", "bank", "shop"] {
            refusals.add("signer".into(), requester.into());
            advance(MAX_AGE / 3).await;
        }
        assert_eq!(refusals.recent().count(), 2);
        advance(MAX_AGE / 3).await;
        assert_eq!(Vec::from_iter(refusals.recent()), [("signer", "shop")]);
    }
}
