//! Getting a token for Vault: from the environment, from a file, or with the pod's account.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use csrkit::Zeroizing;
use parking_lot::Mutex;
use serde_json::json;

use super::client::{Client, Refusal, variable};
use crate::keys::attributes::Attributes;
use crate::plain::read_secret;

const POD_TOKEN: &str = "/var/run/secrets/kubernetes.io/serviceaccount/token";
/// Many signatures may fail at once, and each login leaves a token behind.
const BETWEEN_LOGINS: Duration = Duration::from_secs(1);

type Token = Zeroizing<String>;

pub(super) enum Login {
    Given(Token),
    /// It is read for each call, since an agent keeps it fresh.
    File(PathBuf),
    Pod(PodLogin),
}

/// Near a role's longest lease, renewing only shrinks it, so this logs in again instead.
pub(super) struct PodLogin {
    path: String,
    role: String,
    jwt_file: PathBuf,
    state: Mutex<Option<Attempt>>,
}

struct Attempt {
    ended: Instant,
    outcome: Result<Token, Refusal>,
    /// None for a token that does not expire.
    lease: Option<Duration>,
}

impl Login {
    pub(super) fn new(attributes: &Attributes, mount: String) -> Result<Self, String> {
        let file = attributes.text("token-file");
        if let Some(role) = attributes.text("role") {
            if file.is_some() {
                return Err("a key in Vault takes a role or a token-file, but not both".into());
            }
            let jwt_file = attributes.text("jwt-file").unwrap_or(POD_TOKEN.into()).into();
            return Ok(Self::Pod(PodLogin {
                path: format!("auth/{mount}/login"),
                role,
                jwt_file,
                state: Mutex::default(),
            }));
        }
        if attributes.text("jwt-file").or(attributes.text("auth-mount")).is_some() {
            return Err("a key's jwt-file and auth-mount need a role".into());
        }
        let usual_file = || Some(std::env::home_dir()?.join(".vault-token")).filter(|path| path.exists());
        let login = file
            .map(|path| Self::File(path.into()))
            .or_else(|| Some(Self::Given(variable("TOKEN")?.trim().to_owned().into())))
            .or_else(|| variable("TOKEN_FILE").map(PathBuf::from).or_else(usual_file).map(Self::File));
        login.ok_or_else(|| "a key in Vault needs VAULT_TOKEN, or ?token-file=FILE, or in a pod ?role=ROLE".into())
    }

    /// A token that Vault has forgotten, as after a restore, is replaced once.
    pub(super) fn with_token<T>(
        &self,
        client: &Client,
        call: impl Fn(&str) -> Result<T, Refusal>,
    ) -> Result<T, Refusal> {
        match self {
            Self::Given(token) => call(token),
            Self::File(path) => call(&read_token(path)?),
            Self::Pod(login) => {
                let token = login.token(client, None)?;
                match call(&token) {
                    Err(refusal) if refusal.status == Some(403) => call(&login.token(client, Some(&token))?),
                    outcome => outcome,
                }
            }
        }
    }
}

impl PodLogin {
    fn token(&self, client: &Client, refused: Option<&Token>) -> Result<Token, Refusal> {
        let mut state = self.state.lock();
        let will_do = |Attempt { ended, outcome, lease }: &&Attempt| match outcome {
            Ok(token) if Some(token) != refused => lease.is_none_or(|lease| ended.elapsed() < lease * 2 / 3),
            _ => ended.elapsed() < BETWEEN_LOGINS,
        };
        if let Some(last) = state.as_ref().filter(will_do) {
            return last.outcome.clone();
        }
        let (outcome, lease) = match self.log_in(client) {
            Ok((token, lease)) => (Ok(token), lease),
            Err(refusal) => (Err(refusal), None),
        };
        state.insert(Attempt { ended: Instant::now(), outcome, lease }).outcome.clone()
    }

    fn log_in(&self, client: &Client) -> Result<(Token, Option<Duration>), Refusal> {
        let body = json!({ "role": self.role, "jwt": *read_token(&self.jwt_file)? });
        let auth = &client.call(&self.path, None, Some(&body))?["auth"];
        let no_token = || Refusal { status: Some(400), message: "Vault's answer to the login holds no token".into() };
        let token = auth["client_token"].as_str().ok_or_else(no_token)?.to_owned().into();
        let seconds = auth["lease_duration"].as_u64().and_then(|seconds| u32::try_from(seconds).ok());
        Ok((token, seconds.filter(|seconds| *seconds > 0).map(|seconds| Duration::from_secs(seconds.into()))))
    }
}

/// An agent may have yet to write it, so a missing one is an outage.
fn read_token(path: &Path) -> Result<Token, Refusal> {
    let lack = |message| Refusal { status: None, message };
    // The path is not shown, since someone may have put the token there.
    let token =
        read_secret(path).map_err(|error| lack(format!("its token's file cannot be read: {}", error.kind())))?;
    if token.trim().is_empty() {
        return Err(lack(format!("{} holds no token", path.display())));
    }
    Ok(token.trim().to_owned().into())
}
