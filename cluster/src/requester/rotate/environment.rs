//! What the renewal loop needs apart from its store: the clock, a cluster's signer, and `--exec`.

use std::cell::RefCell;
use std::process::{Command, Stdio};
use std::time::Duration;

use csrkit::{AwsLc, Credential, SigningKey, Template, Timestamp, describe_duration, printable};
use csrkit_store::process::{Children, Process};
use getrandom::SysRng;
use kube::Config;
use tokio::task::JoinHandle;
use tokio::time::timeout;
use tracing::info;

use super::failure::{Failure, FailureKind};
use super::login::Login;
use super::settings::{Names, Rotation};
use crate::client::api::Api;
use crate::client::error::ApiError;
use crate::requester::submit::{Order, Waiting};
use crate::runtime::Error;

const HOOK_TIMEOUT: Duration = Duration::from_secs(60);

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

pub(super) struct RealEnvironment<'a> {
    pub(super) settings: &'a Rotation,
    pub(super) login: Option<&'a Login<'a>>,
}

impl Environment for RealEnvironment<'_> {
    fn now(&self) -> Result<Timestamp, Error> {
        Ok(Timestamp::now()?)
    }

    async fn issue(
        &self,
        template: &Template,
        key: &SigningKey,
        current: Option<&Credential>,
        status: &RefCell<String>,
    ) -> Result<Credential, Failure> {
        let now = self.now()?;
        let mut configs = match self.login {
            Some(login) => login.configs(current.map(Credential::inspect).filter(|it| it.not_after > now), template)?,
            None => vec![self.settings.connection.config()?],
        };
        loop {
            match self.issue_with(configs.remove(0), template, key, status).await {
                Err(Failure { error: Error::Unauthorized(_), .. }) if !configs.is_empty() => {}
                result => return result,
            }
        }
    }

    fn start_hook(&self) -> Option<HookRun> {
        let (program, arguments) = self.settings.exec.split_first()?;
        let name = program.display().to_string();
        let mut command = Command::new(program);
        command.args(arguments).stdin(Stdio::null());
        let process = Process { command, input: Vec::new(), timeout: HOOK_TIMEOUT, children: Children::KeepAfterExit };
        let explain = move |failure| format!("the files are stored, but {name} {failure}");
        Some(tokio::spawn(async move { process.run().await.result.map_err(explain) }))
    }
}

impl RealEnvironment<'_> {
    async fn issue_with(
        &self,
        config: Config,
        template: &Template,
        key: &SigningKey,
        status: &RefCell<String>,
    ) -> Result<Credential, Failure> {
        let api = Api::new(config).await?;
        let mut options = self.settings.options.clone();
        if self.settings.asks_requester {
            options = options.requester(&api.username().await?);
        }
        // A Node's addresses may change, but names from flags would be refused again.
        let kind =
            if matches!(self.settings.names, Names::Fixed(_)) { FailureKind::Fatal } else { FailureKind::Refused };
        let request = template.request(key, &options, None, &mut SysRng, &AwsLc).map_err(|error| match error {
            csrkit::Error::Refused(refused) => kind.with(Error::NoCertificate(refused.to_string())),
            csrkit::Error::Input(error) => kind.with(error),
        })?;
        let order = Order { request: &request, template, options: &options, key };
        let name = &request.name;
        let on_wait = |waiting: &Waiting| {
            let why = waiting.reason.as_ref().map(|reason| format!(" ({reason})")).unwrap_or_default();
            status.replace(if waiting.is_approved {
                format!("the request is approved, and waits for its signer{why}")
            } else {
                format!("the request needs approval{why}: kubectl certificate approve {name}")
            });
            info!(request = name, reason = &*printable(&status.borrow()), "waiting");
        };
        let answer = async {
            let name_taken = || FailureKind::KeyInUse.with(format!("another request is called {name}"));
            let csr = order.create(&api).await?.ok_or_else(name_taken)?;
            order.wait(&api, csr, ApiError::is_busy, on_wait).await.map_err(|error| match error {
                Error::NoCertificate(_) => FailureKind::Refused.with(error),
                _ => error.into(),
            })
        };
        // The failure is temporary, so the next attempt waits for the same request, which a person may yet approve.
        timeout(self.settings.timeout, answer).await.unwrap_or_else(|_| {
            let waited = describe_duration(self.settings.timeout);
            Err(Error::NoCertificate(format!("no answer after {waited}: {}", status.borrow())).into())
        })
    }
}
