//! Where the token for Vault comes from: the environment, a file, the pod's account or a Vault Proxy.

use std::collections::BTreeMap;
use std::path::PathBuf;

use csrkit::Zeroizing;

use super::client::{Answer, Call, CallError, Client};
use super::environment::Environment;
use super::pod_login::PodLogin;
use super::token_file::{self, read_token};

const POD_TOKEN: &str = "/var/run/secrets/kubernetes.io/serviceaccount/token";
const NO_TOKEN_ADVICE: &str =
    "No token was sent: without a Vault Proxy, a key needs VAULT_TOKEN, or ?token-file=FILE, or in a pod ?role=ROLE";

/// The decoded `name=value` pairs of a key's URI.
pub(super) type Attributes<'a> = BTreeMap<&'a str, String>;

pub(super) enum Login {
    Given(Zeroizing<String>),
    /// It is read for each call, since an agent keeps it fresh.
    File(PathBuf),
    Pod(Box<PodLogin>),
    /// A Vault Proxy or Agent adds its own token. Its address looks the same as that of a server.
    NoToken,
}

impl Login {
    pub(super) fn new(attributes: &Attributes, auth_mount: &str, environment: &Environment) -> Result<Self, String> {
        let file = attributes.get("token-file");
        if let Some(role) = attributes.get("role") {
            if file.is_some() {
                return Err("a key in Vault takes a role or a token-file, but not both".into());
            }
            let jwt_file = attributes.get("jwt-file").map_or(POD_TOKEN, String::as_str);
            return Ok(Self::Pod(PodLogin::new(auth_mount, role.clone(), jwt_file.into()).into()));
        }
        if attributes.contains_key("jwt-file") || attributes.contains_key("auth-mount") {
            return Err("a key's jwt-file and auth-mount need a role".into());
        }
        Ok(if let Some(path) = file {
            Self::File(path.into())
        } else if let Some(token) = environment.get("TOKEN").filter(|token| !token.value.trim().is_empty()) {
            Self::Given(token.value.trim().to_owned().into())
        } else if let Some(path) = environment.get("TOKEN_FILE") {
            Self::File(path.value.into())
        } else {
            token_file::of_last_login(environment)?.map_or(Self::NoToken, Self::File)
        })
    }

    /// Makes the call with the token.
    pub(super) fn call(&self, client: &Client, call: Call) -> Result<Answer, CallError> {
        match self {
            Self::Given(token) => client.call(call.with_token(token)),
            Self::File(path) => client.call(call.with_token(&read_token(path)?)),
            Self::Pod(login) => login.call(client, call),
            Self::NoToken => client.call(call).map_err(|error| {
                let needs_token = error.is_forbidden() || error.vault_says("missing client token");
                if needs_token { error.with_advice(NO_TOKEN_ADVICE) } else { error }
            }),
        }
    }
}
