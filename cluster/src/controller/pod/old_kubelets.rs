//! Requests from kubelets before 1.36. They have their key in `pkixPublicKey`, which `v1` of the API does not show.

use std::cell::RefCell;
use std::collections::HashMap;

use csrkit::objects::PodCertificateRequest;

use crate::client::kinds::POD_REQUESTS;
use crate::client::object::{Key, Object, Resource};
use crate::controller::context::Context;
use crate::controller::metrics::Wait;
use crate::controller::runner::{Next, Turn};

/// The last version that shows the key. The server keeps the stored spec when a status is written.
pub(super) const BETA_REQUESTS: Resource = Resource { version: "v1beta1", ..POD_REQUESTS };
const NO_KEY: &str = "the request shows no key, as happens if its kubelet is older than 1.36: upgrade the node, or have the API server serve certificates.k8s.io/v1beta1";
const MAX_CACHED: usize = 512;
const MAX_CACHED_BYTES: usize = 8 << 10;

/// Caches the `v1beta1` objects, so that a waiting request is not fetched for each of its turns.
#[derive(Default)]
pub(super) struct OldKubelets(RefCell<HashMap<Key, Object>>);

impl OldKubelets {
    /// Returns the request as `v1beta1` has it.
    pub(super) async fn read(
        &self,
        context: &Context<'_>,
        shown: &Object,
        turn: &mut Turn<'_>,
    ) -> Result<Object, Next> {
        if let Some(cached) = self.0.borrow().get(&shown.key)
            && cached.resource_version == shown.resource_version
        {
            return Ok(cached.clone());
        }
        let has_key = |object: &Object| object.decode().is_ok_and(|request: PodCertificateRequest| request.has_key());
        match context.api.find(BETA_REQUESTS, &shown.key).await {
            Ok(Some(object)) if object.uid != shown.uid => Err(Next::Forget),
            Ok(Some(object)) if has_key(&object) => Ok(self.cache(object)),
            Ok(Some(_)) => Err(turn.stuck(Wait::CannotSign, NO_KEY, Next::Wait).await),
            Ok(None) => Err(Next::Forget),
            Err(error) if error.is_not_found() => Err(turn.stuck(Wait::CannotSign, NO_KEY, Next::Retry).await),
            Err(error) => Err(turn.retry(Wait::CannotSign, &error.to_string(), error.is_lasting()).await),
        }
    }

    pub(super) fn forget(&self, key: &Key) {
        self.0.borrow_mut().remove(key);
    }

    fn cache(&self, object: Object) -> Object {
        let mut cached = self.0.borrow_mut();
        // There is no notification when a waiting request is deleted.
        if cached.len() == MAX_CACHED {
            cached.clear();
        }
        if object.size() <= MAX_CACHED_BYTES {
            cached.insert(object.key.clone(), object.clone());
        }
        object
    }
}
