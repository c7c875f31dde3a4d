//! Creating a request, and waiting for its certificate.

use std::fmt;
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
use crate::client::watch::Change;

/// By then, a controller that leaves a request waiting has said why.
const FIRST_INQUIRY: Duration = Duration::from_secs(2);
const BETWEEN_INQUIRIES: Duration = Duration::from_secs(60);

/// A request was refused, or was not answered in time.
#[derive(Debug)]
pub struct NoCertificate(pub String);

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
    /// It then waits for its signer.
    pub is_approved: bool,
    /// What the controller or the policy says of it.
    pub reason: Option<String>,
}

pub(crate) enum Fault {
    Api(ApiError),
    /// An object of that name asks for something else.
    NameTaken,
    /// This request will never bring a certificate.
    Refused(String),
}

impl Order<'_> {
    /// The object, whether this call made it or an earlier one.
    pub(crate) async fn place(self, api: &Api) -> Result<Csr, Fault> {
        let csr = api.create_or_get_csr(&self.request.name, &self.request.manifest).await?;
        if self.request.is_same_as(&csr.request, &AwsLc) { Ok(csr) } else { Err(Fault::NameTaken) }
    }

    /// It goes on through the errors that it `outlasts`.
    pub(crate) async fn wait(
        self,
        api: &Api,
        mut csr: Csr,
        outlasts: fn(&ApiError) -> bool,
        mut tell: impl FnMut(&Waiting),
    ) -> Result<Credential, Fault> {
        let (sender, mut changes) = unbounded_channel();
        let only_it = CSRS.only(&csr.object.key);
        let judge = async {
            let mut waiting = Waiting { is_approved: csr.state() == State::Approved, reason: None };
            let (mut told, mut is_listed, mut next_inquiry) = (None, false, Instant::now() + FIRST_INQUIRY);
            loop {
                if let Some(credential) = self.outcome(&csr)? {
                    return Ok(credential);
                }
                if !waiting.is_approved && csr.state() == State::Approved {
                    waiting = Waiting { is_approved: true, reason: None };
                    next_inquiry = Instant::now() + FIRST_INQUIRY;
                }
                if told.as_ref() != Some(&waiting) {
                    tell(told.insert(waiting.clone()));
                }
                tokio::select! {
                    change = changes.recv() => match change {
                        Some(Change::Listing) => is_listed = false,
                        Some(Change::Put(newer)) if newer.uid == csr.object.uid => {
                            csr = Csr::read(newer).map_err(ApiError::from)?;
                            is_listed = true;
                        }
                        Some(Change::Listed | Change::Resumed) if is_listed => {}
                        Some(Change::Lost(error)) if outlasts(&error) => {}
                        Some(Change::Lost(error)) => return Err(Fault::Api(error)),
                        _ => return Err(Fault::Refused(format!("the request {} was deleted", self.request.name))),
                    },
                    () = sleep_until(next_inquiry) => {
                        waiting.reason = self.inquire(api, &csr).await;
                        next_inquiry = Instant::now() + BETWEEN_INQUIRIES;
                    }
                }
            }
        };
        tokio::select! {
            never = api.follow(&only_it, |change| drop(sender.send(change))) => match never {},
            outcome = judge => outcome,
        }
    }

    /// Few requesters may read Events, so the policy that they were given speaks too.
    async fn inquire(self, api: &Api, csr: &Csr) -> Option<String> {
        let subject = Subject { resource: CSRS, key: csr.object.key.clone(), uid: csr.object.uid.clone() };
        let reason = if csr.state() == State::Approved { CANNOT_SIGN } else { NOT_APPROVED };
        api.warning(&subject, reason).await.ok().flatten().or_else(|| {
            let approver = Approver::new().policy(self.options.policy.clone()?);
            let decision = approver.decide(&csr.request, &Nodes::new(), &AwsLc).ok()?;
            (decision.action == ApprovalAction::Wait).then_some(decision.message)
        })
    }

    fn outcome(self, csr: &Csr) -> Result<Option<Credential>, Fault> {
        let name = &self.request.name;
        let status = &csr.status;
        let refused = |kind: &str, verb: &str| {
            let conditions = status.conditions.iter().filter(|condition| condition.r#type == kind);
            let why = conditions.flat_map(|condition| [&*condition.reason, &condition.message]);
            let why: Vec<&str> = why.filter(|part| !part.is_empty()).collect();
            Err(Fault::Refused(format!("the request {name} {verb}: {}", why.join(": "))))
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
        accept().map_err(|error| Fault::Refused(format!("the answer to the request {name} is of no use: {error}")))
    }
}

impl Waiting {
    /// What the request is, such as `is not approved`.
    pub(crate) fn lack(&self) -> String {
        let lack = if self.is_approved { "is approved, but not signed" } else { "is not approved" };
        self.reason.as_ref().map_or(lack.into(), |reason| format!("{lack}: {reason}"))
    }
}

impl From<ApiError> for Fault {
    fn from(error: ApiError) -> Self {
        Self::Api(error)
    }
}

impl fmt::Display for NoCertificate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for NoCertificate {}
