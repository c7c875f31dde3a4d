//! A key in the transit engine of Vault or OpenBao.

mod client;
mod environment;
mod login;
mod pod_login;
mod schedule;
mod settings;
mod tls;
mod token_file;
mod transport;
mod versions;

use std::fmt;
use std::time::Instant;

use base64::prelude::{BASE64_STANDARD, Engine};
use client::{Call, Client, data_of};
use csrkit::{Hash, InputError, OutsideKey, PublicKey, Scheme};
use environment::Environment;
pub(super) use environment::Product;
use login::{Attributes, Login};
use parking_lot::Mutex;
use percent_encoding::percent_decode_str;
use serde::Deserialize;
use serde_json::json;
use versions::{MAX_KEY_BYTES, Version};

const ATTRIBUTES: [&str; 5] = ["mount", "token-file", "role", "auth-mount", "jwt-file"];

pub(super) struct VaultKey {
    name: String,
    mount: String,
    client: Client,
    login: Login,
    /// The key's versions as they were last read, the newest first.
    versions: Mutex<Vec<Version>>,
    /// It is locked during a read, so that only one large answer is in memory at a time.
    last_read: Mutex<Option<Read>>,
}

struct Read {
    ended: Instant,
    outcome: Result<(), InputError>,
}

impl VaultKey {
    /// `uri` is what follows the scheme.
    pub(super) fn new(product: Product, uri: &str) -> Result<Self, String> {
        let (name, query) = uri.split_once('?').unwrap_or((uri, ""));
        let name = name.strip_prefix("//").filter(|name| is_name(name));
        let name = name.ok_or("write a key in Vault as hashivault://NAME, and its engine's path as ?mount=PATH")?;
        let attributes = parse_query(query)?;
        let environment = Environment::of_process(product);
        let auth_mount = attributes.get("auth-mount").map_or("kubernetes", String::as_str);
        Ok(Self {
            name: name.into(),
            mount: engine_path(&attributes, &environment)?,
            client: Client::new(&environment)?,
            login: Login::new(&attributes, &checked_path("the key's auth-mount", auth_mount)?, &environment)?,
            versions: Mutex::default(),
            last_read: Mutex::default(),
        })
    }

    fn path(&self, action: &str) -> String {
        format!("{}/{action}/{}", self.mount, self.name)
    }

    /// Callers that arrive during a read share its outcome.
    fn refresh_versions(&self) -> Result<(), InputError> {
        let asked = Instant::now();
        let mut last_read = self.last_read.lock();
        if let Some(read) = last_read.as_ref().filter(|read| read.ended > asked) {
            return read.outcome.clone();
        }
        let outcome = self.read_versions().map(|versions| *self.versions.lock() = versions);
        last_read.insert(Read { ended: Instant::now(), outcome }).outcome.clone()
    }

    fn read_versions(&self) -> Result<Vec<Version>, InputError> {
        let path = self.path("keys");
        let answer = self.login.call(&self.client, Call { max_bytes: MAX_KEY_BYTES, ..Call::new(&path, None) })?;
        versions::parse(&answer).map_err(|cause| InputError::key_failed(cause, false))
    }

    /// By default Vault signs with the latest version, which after a rotation is not the CA's.
    fn version_of(&self, key: &PublicKey) -> Result<u64, InputError> {
        let known = || self.versions.lock().iter().find(|version| version.key == *key).map(|version| version.number);
        if let Some(number) = known() {
            return Ok(number);
        }
        self.refresh_versions()?;
        known().ok_or_else(|| InputError::key_failed("none of its versions is the CA's key any more", false))
    }
}

impl OutsideKey for VaultKey {
    fn public_keys(&self) -> Result<Vec<PublicKey>, InputError> {
        self.refresh_versions()?;
        Ok(self.versions.lock().iter().map(|version| version.key.clone()).collect())
    }

    /// Vault's defaults are PSS, and SHA-256 on every curve.
    fn sign(&self, key: &PublicKey, message: &[u8]) -> Result<Vec<u8>, InputError> {
        let hash = match key.scheme() {
            Scheme::Ecdsa(Hash::Sha384) => "sha2-384",
            Scheme::Ecdsa(Hash::Sha512) => "sha2-512",
            _ => "sha2-256",
        };
        let body = json!({
            "input": BASE64_STANDARD.encode(message),
            "key_version": self.version_of(key)?,
            "hash_algorithm": hash,
            "signature_algorithm": "pkcs1v15",
        });
        let answer = self.login.call(&self.client, Call::new(&self.path("sign"), Some(&body)))?;
        read_signature(&answer).ok_or_else(|| InputError::key_failed("Vault's answer holds no signature", false))
    }
}

fn read_signature(answer: &[u8]) -> Option<Vec<u8>> {
    #[derive(Deserialize)]
    struct Signed {
        /// It has the form `vault:v1:BASE64`.
        signature: String,
    }
    let Signed { signature } = data_of(answer).ok()?;
    BASE64_STANDARD.decode(signature.rsplit(':').next()?).ok()
}

/// A token that csrkit made would otherwise outlive every command and every restart.
impl Drop for VaultKey {
    fn drop(&mut self) {
        if let Login::Pod(login) = &mut self.login {
            login.log_out(&self.client);
        }
    }
}

impl fmt::Display for VaultKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the Vault key {}/{}", self.mount, self.name)
    }
}

/// No error repeats a value, which may be a secret that was put there by mistake.
fn parse_query(query: &str) -> Result<Attributes<'_>, String> {
    let mut found = Attributes::new();
    for pair in query.split([';', '?', '&']).filter(|pair| !pair.is_empty()) {
        let Some((name, value)) = pair.split_once('=').filter(|(name, _)| ATTRIBUTES.contains(name)) else {
            let known = ATTRIBUTES.join(", ");
            return Err(format!("the key's URI takes only {known}. A secret goes into a file, never into a flag"));
        };
        if value.is_empty() || found.insert(name, percent_decode_str(value).decode_utf8_lossy().into()).is_some() {
            return Err(format!("the key's URI must have one value for {name}"));
        }
    }
    Ok(found)
}

/// The URI names one key's engine, so it takes precedence over cosign's variable, which is for all keys.
fn engine_path(attributes: &Attributes, environment: &Environment) -> Result<String, String> {
    match (attributes.get("mount"), environment.unprefixed("TRANSIT_SECRET_ENGINE_PATH")) {
        (Some(path), _) => checked_path("the key's mount", path),
        (None, Some(variable)) => checked_path(&variable.name, &variable.value),
        (None, None) => Ok("transit".into()),
    }
}

fn checked_path(source: &str, path: &str) -> Result<String, String> {
    let path = path.trim().trim_matches('/');
    if path.split('/').all(is_name) { Ok(path.into()) } else { Err(format!("{source} is no path in Vault")) }
}

/// Whether the text can go into a URL without escaping.
fn is_name(text: &str) -> bool {
    !text.trim_matches('.').is_empty()
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_mount_in_the_uri_takes_precedence_over_the_variable() {
        let path = |query, variables| engine_path(&parse_query(query)?, &Environment::of(Product::Vault, variables));
        assert_eq!(path("", "TRANSIT_SECRET_ENGINE_PATH=").unwrap(), "transit");
        assert_eq!(path("", "TRANSIT_SECRET_ENGINE_PATH=/team/keys/").unwrap(), "team/keys");
        assert_eq!(path("mount=own", "TRANSIT_SECRET_ENGINE_PATH=team").unwrap(), "own");
        assert!(path("", "TRANSIT_SECRET_ENGINE_PATH=../sys").unwrap_err().contains("TRANSIT_SECRET_ENGINE_PATH"));
    }
}
