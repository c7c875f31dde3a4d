//! Vault's Kubernetes login. All signers of a key share one token, and one of them at a time replaces it.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use csrkit::Zeroizing;
use parking_lot::{Mutex, MutexGuard};
use serde::Deserialize;
use serde_json::json;

use super::client::{Answer, Call, CallError, Client};
use super::schedule::{Schedule, TokenStatus};
use super::token_file::read_token;

/// Signers that are refused together share one look-up of their token.
const LOOKUP_INTERVAL: Duration = Duration::from_secs(1);
/// A Vault that hangs must not hold up a signature or the exit for the sake of an old token.
const REVOKE_TIMEOUT: Duration = Duration::from_secs(1);

pub(super) struct PodLogin {
    path: String,
    role: String,
    jwt_file: PathBuf,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    token: Option<Arc<Token>>,
    /// Why the last login failed, if it did.
    error: Option<CallError>,
    /// The last look-up of the current token.
    lookup: Option<(TokenStatus, Instant)>,
    schedule: Schedule,
}

struct Token {
    secret: Zeroizing<String>,
    /// It is empty for a batch token, which Vault neither stores nor revokes.
    accessor: String,
}

impl PodLogin {
    pub(super) fn new(mount: &str, role: String, jwt_file: PathBuf) -> Self {
        Self { path: format!("auth/{mount}/login"), role, jwt_file, state: Mutex::default() }
    }

    /// After a 403, the call is made once more if there is a newer token.
    pub(super) fn call(&self, client: &Client, call: Call) -> Result<Answer, CallError> {
        let token = self.current_token(client)?;
        let outcome = match client.call(call.with_token(&token.secret)) {
            Err(error) if error.is_forbidden() => {
                client.call(call.with_token(&self.replacement(client, &token, error)?.secret))
            }
            outcome => outcome,
        };
        // A finished signature does not wait for another signer's login.
        if let (Ok(_), Some(mut state)) = (&outcome, self.state.try_lock()) {
            state.schedule.record_success(Instant::now());
        }
        outcome
    }

    pub(super) fn log_out(&mut self, client: &Client) {
        if let Some(token) = self.state.get_mut().token.take() {
            token.revoke(client);
        }
    }

    fn current_token(&self, client: &Client) -> Result<Arc<Token>, CallError> {
        let mut state = self.state.lock();
        if state.schedule.is_login_due(Instant::now()) {
            if let Ok(token) = self.log_in(client, state) {
                return Ok(token);
            }
            state = self.state.lock();
        }
        // While logins fail, the old token is used until it expires.
        match (&state.token, &state.error) {
            (Some(_), Some(error)) if state.schedule.has_expired(Instant::now()) => Err(error.clone()),
            (Some(token), _) => Ok(token.clone()),
            (None, error) => Err(error.clone().unwrap_or_else(|| CallError::outage("it has not logged in yet".into()))),
        }
    }

    /// A token to use in place of one that got `refusal`, or else the error to report.
    fn replacement(&self, client: &Client, refused: &Arc<Token>, refusal: CallError) -> Result<Arc<Token>, CallError> {
        let mut state = self.state.lock();
        if let Some(newer) = state.token.as_ref().filter(|token| !Arc::ptr_eq(token, refused)) {
            return Ok(newer.clone());
        }
        state.schedule.record_refusal(Instant::now());
        let status = match state.lookup {
            // Vault says so since 1.16. Older versions and OpenBao have to be asked.
            _ if refusal.message.contains("invalid token") => TokenStatus::Invalid,
            Some((status, time)) if time.elapsed() < LOOKUP_INTERVAL => status,
            _ => {
                let status =
                    if refused.look_up(client, None).is_some() { TokenStatus::Denied } else { TokenStatus::Unknown };
                state.lookup = Some((status, Instant::now()));
                status
            }
        };
        if state.schedule.should_replace(status, Instant::now()) {
            let token = self.log_in(client, state)?;
            self.state.lock().schedule.record_replacement();
            return Ok(token);
        }
        if status == TokenStatus::Denied {
            let message = format!("{}. The token is valid, so check the policies of its role", refusal.message);
            return Err(CallError { message, ..refusal });
        }
        Err(state.error.clone().unwrap_or(refusal))
    }

    /// Other signers wait for the new token, but not for the revocation of the old one.
    fn log_in(&self, client: &Client, mut state: MutexGuard<State>) -> Result<Arc<Token>, CallError> {
        let (token, lease) = self.request_token(client).inspect_err(|error| {
            state.schedule.record_failed_login(Instant::now());
            state.error = Some(error.clone());
        })?;
        state.schedule.record_login(lease, Instant::now());
        (state.error, state.lookup) = (None, None);
        let token = Arc::new(token);
        let old = state.token.replace(token.clone());
        drop(state);
        // A Vault Proxy with a cache answers the same login with the same token.
        if let Some(old) = old.filter(|old| old.secret != token.secret) {
            old.revoke(client);
        }
        Ok(token)
    }

    /// Returns the token and its lease.
    fn request_token(&self, client: &Client) -> Result<(Token, Option<Duration>), CallError> {
        #[derive(Deserialize)]
        struct LoggedIn {
            auth: Auth,
        }
        #[derive(Deserialize)]
        struct Auth {
            client_token: String,
            #[serde(default)]
            accessor: String,
            #[serde(default)]
            lease_duration: u64,
        }
        let body = json!({ "role": self.role, "jwt": *read_token(&self.jwt_file)? });
        let answer = client.call(Call::new(&self.path, Some(&body)))?;
        // A login that needs a second factor has an empty token.
        let auth = serde_json::from_slice(&answer).ok().map(|LoggedIn { auth }| auth);
        let auth = auth.filter(|auth| !auth.client_token.is_empty());
        let auth = auth.ok_or_else(|| CallError::permanent("Vault's answer to the login holds no token".into()))?;
        let lease =
            (1..=u32::MAX.into()).contains(&auth.lease_duration).then(|| Duration::from_secs(auth.lease_duration));
        Ok((Token { secret: auth.client_token.into(), accessor: auth.accessor }, lease))
    }
}

impl Token {
    fn look_up(&self, client: &Client, timeout: Option<Duration>) -> Option<Answer> {
        client.call(Call { timeout, ..Call::new("auth/token/lookup-self", None).with_token(&self.secret) }).ok()
    }

    /// If this fails, the token lasts to the end of its lease.
    fn revoke(&self, client: &Client) {
        #[derive(Deserialize)]
        struct LookedUp {
            data: Data,
        }
        #[derive(Deserialize)]
        struct Data {
            accessor: String,
        }
        if self.accessor.is_empty() {
            return;
        }
        // A Vault Proxy can put its own token in the place of ours, and that one must not be revoked.
        let found = self.look_up(client, Some(REVOKE_TIMEOUT)).and_then(|answer| serde_json::from_slice(&answer).ok());
        if found.is_some_and(|LookedUp { data }| data.accessor == self.accessor) {
            let body = json!({});
            let call = Call::new("auth/token/revoke-self", Some(&body)).with_token(&self.secret);
            let _ = client.call(Call { timeout: Some(REVOKE_TIMEOUT), ..call });
        }
    }
}
