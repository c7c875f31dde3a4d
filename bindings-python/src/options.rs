//! What a call says about its requests.

use csrkit::Timestamp;
use pyo3::prelude::*;

use crate::outcome::Attempt;
use crate::policy::Policy;

#[pyclass(frozen, module = "csrkit._native")]
pub(crate) struct Options {
    pub(crate) core: csrkit::Options,
    now: Option<Timestamp>,
}

#[pymethods]
impl Options {
    #[new]
    #[expect(clippy::too_many_arguments, reason = "one for each keyword of the call")]
    fn new(
        signer: Option<&str>,
        usages: Option<Vec<String>>,
        expiration_seconds: Option<i64>,
        policy: Option<&Policy>,
        requester: Option<&str>,
        trust_requester: bool,
        ignore_status: bool,
        now: Option<i64>,
    ) -> Attempt<Self> {
        let mut core = csrkit::Options::new().trust_requester(trust_requester).ignore_status(ignore_status);
        if let Some(signer) = signer {
            core = core.signer(signer);
        }
        if let Some(usages) = usages {
            core = core.usages(usages);
        }
        if let Some(seconds) = expiration_seconds {
            core = core.expiration_seconds(seconds);
        }
        if let Some(policy) = policy {
            core = core.policy(policy.0.clone());
        }
        if let Some(requester) = requester {
            core = core.requester(requester);
        }
        Ok(Self { core, now: now.map(Timestamp::from_unix).transpose()? })
    }
}

impl Options {
    pub(crate) fn now(&self) -> Result<Timestamp, csrkit::InputError> {
        self.now.map_or_else(Timestamp::now, Ok)
    }
}
