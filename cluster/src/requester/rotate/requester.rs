//! Asking the cluster for one certificate.

use csrkit::{AwsLc, CertificateInfo, Credential, SigningKey, Template, describe_duration, printable};
use getrandom::SysRng;
use kube::Config;
use tokio::time::timeout;
use tracing::info;

use super::login::Login;
use super::next_key::NextKey;
use super::settings::Names;
use super::settings::Rotation;
use crate::client::api::Api;
use crate::client::error::ApiError;
use crate::requester::submit::{Fault, NoCertificate, Order, Waiting};
use crate::runtime::Error;

pub(super) struct Requester<'a> {
    settings: &'a Rotation,
    store: &'a dyn NextKey,
    login: Option<&'a Login<'a>>,
    /// Set when trying again cannot help.
    pub(super) is_fatal: bool,
    /// What it last waited for, or failed at.
    pub(super) obstacle: String,
}

impl<'a> Requester<'a> {
    pub(super) fn new(settings: &'a Rotation, store: &'a dyn NextKey, login: Option<&'a Login<'a>>) -> Self {
        Self { settings, store, login, is_fatal: false, obstacle: "the API server does not answer".into() }
    }

    /// None if the next key had been used to ask for something else, and is dropped. `held` is the
    /// folder's unexpired certificate.
    pub(super) async fn obtain(
        &mut self,
        template: &Template,
        held: Option<CertificateInfo>,
    ) -> Result<Option<Credential>, Error> {
        let mut configs = match self.login {
            Some(login) => login.configs(held, template)?,
            None => vec![self.settings.connection.config()?],
        };
        loop {
            match self.obtain_with(configs.remove(0), template).await {
                Err(error) if !configs.is_empty() && error.downcast_ref().is_some_and(ApiError::is_unauthorized) => {}
                result => return result,
            }
        }
    }

    async fn obtain_with(&mut self, config: Config, template: &Template) -> Result<Option<Credential>, Error> {
        let api = Api::new(config).await?;
        let mut options = self.settings.options.clone();
        if self.settings.asks_requester {
            options = options.requester(&api.username().await?);
        }
        let saved = self.store.next_key()?;
        let is_new = saved.is_none();
        let key = saved.map_or_else(|| SigningKey::generate(self.settings.key_type, &mut SysRng, &AwsLc), Ok)?;
        let request = template.request(&key, &options, None, &mut SysRng, &AwsLc).map_err(|error| -> Error {
            self.is_fatal = matches!(self.settings.names, Names::Fixed(_));
            match error {
                csrkit::Error::Refused(refused) => NoCertificate(refused.to_string()).into(),
                csrkit::Error::Input(error) => error.into(),
            }
        })?;
        if is_new {
            self.store.save_next_key(&key)?;
        }
        let order = Order { request: &request, template, options: &options, key: &key };
        let name = &request.name;
        let tell = |waiting: &Waiting| {
            let why = waiting.reason.as_ref().map(|reason| format!(" ({reason})")).unwrap_or_default();
            self.obstacle = match waiting.is_approved {
                false => format!("the request needs approval{why}: kubectl certificate approve {name}"),
                true => format!("the request is approved, and waits for its signer{why}"),
            };
            info!(request = name, reason = &*printable(&self.obstacle), "waiting");
        };
        let answer = async { order.wait(&api, order.place(&api).await?, ApiError::is_busy, tell).await };
        // The key is kept, so that the next attempt waits for the same request, which a person may yet approve.
        let Ok(answer) = timeout(self.settings.patience, answer).await else {
            let waited = describe_duration(self.settings.patience);
            return Err(NoCertificate(format!("no answer after {waited}: {}", self.obstacle)).into());
        };
        let refusal = match answer {
            Ok(credential) => return Ok(Some(credential)),
            Err(Fault::Api(error)) => return Err(error.into()),
            Err(Fault::NameTaken) if !is_new => Ok(None),
            Err(Fault::NameTaken) => Err(format!("another request is called {name}").into()),
            Err(Fault::Refused(why)) => Err(NoCertificate(why).into()),
        };
        self.store.drop_next_key()?;
        refusal
    }
}

pub(super) fn is_outage(error: &Error) -> bool {
    error.downcast_ref::<ApiError>().is_some_and(ApiError::is_transient)
}
