//! Creating a request, and waiting for its certificate.

use std::time::Duration;

use csrkit::{
    ApprovalAction, Approver, AwsLc, Credential, NewRequest, Nodes, Options, SigningKey, State, Template, Timestamp,
};
use tokio::sync::mpsc::unbounded_channel;
use tokio::time::{Instant, sleep_until};

use crate::client::api::Api;
use crate::client::csr::{CSRS, Csr};
use crate::client::error::ApiError;
use crate::client::events::{CANNOT_SIGN, NOT_APPROVED, Subject};
use crate::client::object::Object;
use crate::runtime::Error;

/// After this long, a controller that leaves a request waiting has explained why in an Event.
const FIRST_EVENT_CHECK: Duration = Duration::from_secs(2);
const EVENT_CHECK_INTERVAL: Duration = Duration::from_secs(60);

/// A request, with what its certificate must fit.
#[derive(Clone, Copy)]
pub struct Order<'a> {
    pub request: &'a NewRequest,
    pub template: &'a Template,
    pub options: &'a Options,
    pub key: &'a SigningKey,
}

/// What a request is waiting for.
#[derive(Clone, Default, PartialEq)]
pub struct Waiting {
    /// An approved request waits for its signer.
    pub is_approved: bool,
    /// The controller's or the policy's explanation.
    pub reason: Option<String>,
}

impl Order<'_> {
    /// Creates the request, or finds the one that an earlier call has created. Returns None if a request of that name
    /// asks for something else.
    pub(crate) async fn create(self, api: &Api) -> Result<Option<Csr>, ApiError> {
        let csr = match api.create(CSRS, "", &self.request.manifest).await {
            Err(error) if error.is_conflict() => api.get_csr(&self.request.name).await?.ok_or(error)?,
            created => Csr::read(created?)?,
        };
        Ok(self.request.is_same_as(&csr.request, &AwsLc).then_some(csr))
    }

    /// Waits for the certificate. It goes on after a failed watch if the error `is_retried`. The error is
    /// [`Error::NoCertificate`] if this request will never bring one.
    pub(crate) async fn wait(
        self,
        api: &Api,
        mut csr: Csr,
        is_retried: fn(&ApiError) -> bool,
        mut on_wait: impl FnMut(&Waiting),
    ) -> Result<Credential, Error> {
        let (sender, mut changes) = unbounded_channel::<Result<Option<Object>, ApiError>>();
        let key = csr.object.key.clone();
        let watch_status = async {
            let mut waiting = Waiting { is_approved: csr.state() == State::Approved, reason: None };
            let (mut reported, mut next_event_check) = (None, Instant::now() + FIRST_EVENT_CHECK);
            loop {
                if let Some(credential) = self.outcome(&csr)? {
                    return Ok(credential);
                }
                if !waiting.is_approved && csr.state() == State::Approved {
                    waiting = Waiting { is_approved: true, reason: None };
                    next_event_check = Instant::now() + FIRST_EVENT_CHECK;
                }
                if reported.as_ref() != Some(&waiting) {
                    on_wait(reported.insert(waiting.clone()));
                }
                tokio::select! {
                    Some(change) = changes.recv() => match change {
                        Ok(Some(newer)) if newer.uid == csr.object.uid => {
                            csr = Csr::read(newer).map_err(ApiError::from)?;
                        }
                        Ok(_) => return Err(Error::NoCertificate(format!("the request {} was deleted", key.name))),
                        Err(error) if is_retried(&error) => {}
                        Err(error) => return Err(error.into()),
                    },
                    () = sleep_until(next_event_check) => {
                        waiting.reason = self.find_reason(api, &csr).await;
                        next_event_check = Instant::now() + EVENT_CHECK_INTERVAL;
                    }
                }
            }
        };
        tokio::select! {
            never = api.follow_one(CSRS, &key, |change| drop(sender.send(change))) => match never {},
            outcome = watch_status => outcome,
        }
    }

    /// Few requesters may read Events, so without one the reason comes from the policy that they were given.
    async fn find_reason(self, api: &Api, csr: &Csr) -> Option<String> {
        let subject = Subject { resource: CSRS, key: csr.object.key.clone(), uid: csr.object.uid.clone() };
        let reason = if csr.state() == State::Approved { CANNOT_SIGN } else { NOT_APPROVED };
        api.warning(&subject, reason).await.ok().flatten().or_else(|| {
            let approver = Approver::new().policy(self.options.policy.clone()?);
            let decision = approver.decide(&csr.request, &Nodes::new(), &AwsLc).ok()?;
            (decision.action == ApprovalAction::Wait).then_some(decision.message)
        })
    }

    fn outcome(self, csr: &Csr) -> Result<Option<Credential>, Error> {
        let name = &self.request.name;
        let status = &csr.status;
        let refused = |kind: &str, verb: &str| {
            let conditions = status.conditions.iter().filter(|condition| condition.r#type == kind);
            let why = conditions.flat_map(|condition| [&*condition.reason, &condition.message]);
            let why: Vec<&str> = why.filter(|part| !part.is_empty()).collect();
            Err(Error::NoCertificate(format!("the request {name} {verb}: {}", why.join(": "))))
        };
        match status.state() {
            State::Denied => return refused("Denied", "was denied"),
            State::Failed => return refused("Failed", "failed"),
            // As the kubelet does, take no certificate that nobody has approved.
            State::Issued if status.conditions.iter().any(|condition| condition.r#type == "Approved") => {}
            _ => return Ok(None),
        }
        let accept = || {
            let credential = Credential::read(&status.certificate, self.key.to_pem().as_bytes(), &AwsLc)?;
            credential.check_fit(self.template, self.options, Timestamp::now()?).map(|()| Some(credential))
        };
        accept()
            .map_err(|error| Error::NoCertificate(format!("the answer to the request {name} is of no use: {error}")))
    }
}

impl Waiting {
    /// Describes the request, such as with `is not approved`.
    pub(crate) fn describe(&self) -> String {
        let state = if self.is_approved { "is approved, but not signed" } else { "is not approved" };
        self.reason.as_ref().map_or(state.into(), |reason| format!("{state}: {reason}"))
    }
}
