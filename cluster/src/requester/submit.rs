//! Creating a request, and waiting for its certificate.

use std::fmt;

use csrkit::{AwsLc, Credential, NewRequest, Options, SigningKey, State, Template, Timestamp};
use futures_util::StreamExt;
use kube::runtime::watcher::{self, Event};

use crate::client::api::{Api, ApiError, Csr};
use crate::client::stored::{state, status, to_request};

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
#[derive(Clone, Copy, PartialEq)]
pub enum Waiting {
    Approval,
    Signer,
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
        let csr = api.create_or_get(&self.request.name, &self.request.manifest).await?;
        if self.request.is_same_as(&to_request(&csr), &AwsLc) { Ok(csr) } else { Err(Fault::NameTaken) }
    }

    pub(crate) async fn wait(
        self,
        api: &Api,
        mut csr: Csr,
        mut tell: impl FnMut(Waiting),
    ) -> Result<Credential, Fault> {
        let mut events = Box::pin(api.watch_one::<Csr>(&self.request.name));
        let mut told = None;
        let mut is_listed = false;
        loop {
            if let Some(credential) = self.outcome(&csr)? {
                return Ok(credential);
            }
            let waiting = if state(&csr) == State::Approved { Waiting::Signer } else { Waiting::Approval };
            if told.replace(waiting) != Some(waiting) {
                tell(waiting);
            }
            match events.next().await {
                Some(Ok(Event::Init)) => is_listed = false,
                Some(Ok(Event::InitApply(newer) | Event::Apply(newer))) if newer.metadata.uid == csr.metadata.uid => {
                    csr = newer;
                    is_listed = true;
                }
                Some(Ok(Event::InitDone)) if is_listed => {}
                // The watcher starts afresh by itself.
                Some(Err(watcher::Error::WatchError(status))) if status.code == 410 => {}
                Some(Err(error)) => return Err(Fault::Api(error.into())),
                _ => return Err(Fault::Refused(format!("the request {} was deleted", self.request.name))),
            }
        }
    }

    fn outcome(self, csr: &Csr) -> Result<Option<Credential>, Fault> {
        let name = &self.request.name;
        let status = status(csr);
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
