//! A key in the transit engine of Vault or OpenBao.

mod client;
mod login;

use std::fmt;

use base64::prelude::{BASE64_STANDARD, Engine};
use client::Client;
use csrkit::{Hash, InputError, OutsideKey, PublicKey, Scheme, read_public_key};
use login::Login;
use parking_lot::Mutex;
use serde_json::{Value, json};

use super::attributes::Attributes;

const ATTRIBUTES: [&str; 5] = ["mount", "token-file", "role", "auth-mount", "jwt-file"];

pub(super) struct VaultKey {
    name: String,
    mount: String,
    client: Client,
    login: Login,
    /// As they were last read, the newest first.
    versions: Mutex<Vec<(u64, PublicKey)>>,
}

impl VaultKey {
    /// `uri` is what follows the scheme.
    pub(super) fn new(uri: &str) -> Result<Self, String> {
        let (name, query) = uri.split_once('?').unwrap_or((uri, ""));
        let name = name.strip_prefix("//").filter(|name| is_name(name));
        let name = name.ok_or("write a key in Vault as hashivault://NAME, and its engine's path as ?mount=PATH")?;
        let attributes = Attributes::parse(query, &ATTRIBUTES)?;
        Ok(Self {
            name: name.into(),
            mount: mount(&attributes, "mount", "transit")?,
            client: Client::of_environment()?,
            login: Login::new(&attributes, mount(&attributes, "auth-mount", "kubernetes")?)?,
            versions: Mutex::default(),
        })
    }

    fn call(&self, action: &str, body: Option<&Value>) -> Result<Value, InputError> {
        let path = format!("{}/{action}/{}", self.mount, self.name);
        let mut answer = self.login.with_token(&self.client, |token| self.client.call(&path, Some(token), body))?;
        Ok(answer.get_mut("data").map(Value::take).unwrap_or_default())
    }

    /// Left to itself, Vault would sign with the latest, which after a rotation is not the CA's.
    fn version_of(&self, key: &PublicKey) -> Result<u64, InputError> {
        let known = || self.versions.lock().iter().find(|(_, known)| known == key).map(|(version, _)| *version);
        if known().is_none() {
            self.public_keys()?;
        }
        known().ok_or_else(|| InputError::key_failed("none of its versions is the CA's key any more", false))
    }
}

impl OutsideKey for VaultKey {
    fn public_keys(&self) -> Result<Vec<PublicKey>, InputError> {
        let data = self.call("keys", None)?;
        let read = |(number, version): (&String, &Value)| {
            let text = version["public_key"].as_str()?;
            let key = match data["type"].as_str()? {
                "ed25519" => PublicKey::Ed25519(BASE64_STANDARD.decode(text).ok()?.try_into().ok()?),
                _ => read_public_key(text.as_bytes()).ok()?,
            };
            Some((number.parse().ok()?, key))
        };
        let mut versions: Vec<(u64, PublicKey)> =
            data["keys"].as_object().into_iter().flatten().filter_map(read).collect();
        if versions.is_empty() {
            return Err(InputError::key_failed(format!("a key of the type {} cannot be a CA's", data["type"]), false));
        }
        versions.sort_by_key(|(number, _)| std::cmp::Reverse(*number));
        self.versions.lock().clone_from(&versions);
        Ok(versions.into_iter().map(|(_, key)| key).collect())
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
        let data = self.call("sign", Some(&body))?;
        let signature =
            data["signature"].as_str().and_then(|text| BASE64_STANDARD.decode(text.rsplit(':').next()?).ok());
        signature.ok_or_else(|| InputError::key_failed("Vault's answer holds no signature", false))
    }
}

impl fmt::Display for VaultKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the Vault key {}/{}", self.mount, self.name)
    }
}

fn mount(attributes: &Attributes, attribute: &str, usual: &str) -> Result<String, String> {
    let path = attributes.text(attribute).map_or(usual.into(), |path| path.trim_matches('/').to_owned());
    if path.split('/').all(is_name) { Ok(path) } else { Err(format!("the key's {attribute} is no path in Vault")) }
}

/// It goes into a URL as it is.
fn is_name(text: &str) -> bool {
    !text.trim_matches('.').is_empty()
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte))
}
