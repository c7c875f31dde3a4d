//! Vault's Kubernetes login. All signers of a key share one token, and one of them at a time replaces it.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use csrkit::Zeroizing;
use parking_lot::{Mutex, MutexGuard};
use serde::Deserialize;
use serde_json::json;

use super::client::{Answer, Call, CallError, Client, data_of};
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
    /// It is never held during a call to Vault.
    state: Mutex<State>,
    /// The signer that holds it may look up or replace the token.
    turn: Mutex<()>,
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
        Self { path: format!("auth/{mount}/login"), role, jwt_file, state: Mutex::default(), turn: Mutex::default() }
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
        if outcome.is_ok() {
            self.state.lock().schedule.record_success(Instant::now());
        }
        outcome
    }

    pub(super) fn log_out(&mut self, client: &Client) {
        if let Some(token) = self.state.get_mut().token.take() {
            token.revoke(client);
        }
    }

    /// While a login is slow or fails, signers keep using the old token, and Vault judges whether it has expired.
    fn current_token(&self, client: &Client) -> Result<Arc<Token>, CallError> {
        let has_token = self.state.lock().token.is_some();
        let turn = if has_token { self.turn.try_lock() } else { Some(self.turn.lock()) };
        let is_due = self.state.lock().schedule.is_login_due(Instant::now());
        if let Some(turn) = turn
            && is_due
        {
            // The state holds the outcome.
            let _ = self.log_in(client, turn);
        }
        let state = self.state.lock();
        let error = || state.error.clone().unwrap_or_else(|| CallError::outage("it has not logged in yet".into()));
        state.token.clone().ok_or_else(error)
    }

    /// A token to use in place of one that got `refusal`, or else the error to report.
    fn replacement(&self, client: &Client, refused: &Arc<Token>, refusal: CallError) -> Result<Arc<Token>, CallError> {
        let turn = self.turn.lock();
        let current = self.state.lock().token.clone();
        if let Some(newer) = current.filter(|token| !Arc::ptr_eq(token, refused)) {
            return Ok(newer);
        }
        let status = self.status_of(client, refused, &refusal);
        let mut state = self.state.lock();
        state.schedule.record_refusal(Instant::now());
        if state.schedule.should_replace(status, Instant::now()) {
            drop(state);
            return self.log_in(client, turn).inspect(|_| self.state.lock().schedule.record_replacement());
        }
        if status == TokenStatus::Denied {
            return Err(refusal.with_advice("The token is valid, so check the policies of its role"));
        }
        Err(state.error.clone().unwrap_or(refusal))
    }

    fn status_of(&self, client: &Client, token: &Token, refusal: &CallError) -> TokenStatus {
        // Recent versions of Vault say so. Other servers have to be asked.
        if refusal.vault_says("invalid token") {
            return TokenStatus::Invalid;
        }
        let last_lookup = self.state.lock().lookup;
        if let Some((status, _)) = last_lookup.filter(|(_, time)| time.elapsed() < LOOKUP_INTERVAL) {
            return status;
        }
        let status = if token.look_up(client, None).is_some() { TokenStatus::Denied } else { TokenStatus::Unknown };
        self.state.lock().lookup = Some((status, Instant::now()));
        status
    }

    /// Other signers may wait for the new token, but not for the revocation of the old one.
    fn log_in(&self, client: &Client, turn: MutexGuard<()>) -> Result<Arc<Token>, CallError> {
        let outcome = self.request_token(client);
        let mut state = self.state.lock();
        let (token, lease) = outcome.inspect_err(|error| {
            state.schedule.record_failed_login(Instant::now());
            state.error = Some(error.clone());
        })?;
        state.schedule.record_login(lease, Instant::now());
        (state.error, state.lookup) = (None, None);
        let token = Arc::new(token);
        let old = state.token.replace(token.clone());
        drop((state, turn));
        // A gateway may still answer with the same token, which must then stay valid.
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
        // A cache would keep answering with a token that has been revoked.
        let answer = client.call(Call { bypasses_cache: true, ..Call::new(&self.path, Some(&body)) })?;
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
            accessor: String,
        }
        if self.accessor.is_empty() {
            return;
        }
        // A Vault Proxy can put its own token in the place of ours, and that one must not be revoked.
        let found = self.look_up(client, Some(REVOKE_TIMEOUT)).and_then(|answer| data_of(&answer).ok());
        if found.is_some_and(|LookedUp { accessor }| accessor == self.accessor) {
            let body = json!({});
            let call = Call::new("auth/token/revoke-self", Some(&body)).with_token(&self.secret);
            let _ = client.call(Call { timeout: Some(REVOKE_TIMEOUT), ..call });
        }
    }
}
