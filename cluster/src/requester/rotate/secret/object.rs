//! A TLS Secret, and the note in which its agents tell each other what they did.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use csrkit::{AwsLc, Credential, Zeroizing};
use hyper::Method;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::client::api::Api;
use crate::client::error::ApiError;
use crate::client::kinds::SECRETS;
use crate::client::object::Key;
use crate::requester::rotate::pair::{CA, CERTIFICATE, KEY};

pub(super) const TLS: &str = "kubernetes.io/tls";
const ANNOTATION: &str = "csrkit/rotation";
const MAX_AGENTS: usize = 8;
const HASH_BYTES: usize = 9;

pub(super) struct Secret {
    /// Whole, so that an update keeps what is not ours.
    json: Value,
    /// None if csrkit did not make it.
    pub(super) note: Option<Note>,
    /// None if it is missing or damaged.
    pub(super) credential: Option<Credential>,
    pub(super) cas: Option<String>,
}

/// A stored format. A later version may add fields, and must keep the meaning of these.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Note {
    /// A hash of what each agent asks for. The first keeps the Secret, and has displaced the others.
    pub(super) agents: Vec<String>,
    /// Of the `ca.crt` that an agent wrote last.
    pub(super) ca_hash: Option<String>,
    /// Whether a `ca.crt` has trusted the certificate, and so holds more than the peers' CAs.
    pub(super) was_trusted: bool,
    /// Whether a job has written it, and has yet to run its program.
    pub(super) exec_pending: bool,
}

impl Secret {
    /// One that is not there yet is ours to make.
    pub(super) async fn read(api: &Api, key: &Key) -> Result<Self, ApiError> {
        let Some(object) = api.get(SECRETS, key).await? else {
            let json =
                json!({ "apiVersion": "v1", "kind": SECRETS.kind, "type": TLS, "metadata": { "name": key.name } });
            return Ok(Self { json, note: Some(Note::default()), credential: None, cas: None });
        };
        let json: Value = object.without_managed_fields().decode()?;
        let file = |name: &str| BASE64_STANDARD.decode(json["data"][name].as_str()?).ok().map(Zeroizing::new);
        let note = json["metadata"]["annotations"][ANNOTATION].as_str();
        Ok(Self {
            note: note.map(|note| serde_json::from_str(note).unwrap_or_default()),
            credential: file(CERTIFICATE)
                .zip(file(KEY))
                .and_then(|(chain, key)| Credential::read(&chain, &key, &AwsLc).ok()),
            cas: file(CA).map(|file| String::from_utf8_lossy(&file).into()),
            json,
        })
    }

    pub(super) fn kind(&self) -> &str {
        self.json["type"].as_str().unwrap_or_default()
    }

    pub(super) fn set_credential(&mut self, credential: &Credential, agent: &str) {
        self.set_file(CERTIFICATE, &credential.chain_pem());
        self.set_file(KEY, &credential.key().to_pem());
        let agents = &mut self.note.get_or_insert_default().agents;
        agents.retain(|other| other != agent);
        agents.insert(0, agent.into());
        agents.truncate(MAX_AGENTS);
    }

    pub(super) fn set_cas(&mut self, cas: &str) {
        self.set_file(CA, cas);
        self.note.get_or_insert_default().ca_hash = Some(hash(cas));
    }

    /// False if `ca.crt` is missing, or someone else has changed it.
    pub(super) fn has_cas_of_an_agent(&self) -> bool {
        self.cas
            .as_deref()
            .map(hash)
            .is_some_and(|held| self.note.iter().any(|note| note.ca_hash.as_ref() == Some(&held)))
    }

    /// In one write, which is a conflict if anyone has written since it was read.
    pub(super) async fn write(&mut self, api: &Api, key: &Key) -> Result<(), ApiError> {
        self.json["metadata"]["annotations"][ANNOTATION] = serde_json::to_string(&self.note)?.into();
        let (method, path) = match self.json["metadata"]["resourceVersion"] {
            Value::Null => (Method::POST, SECRETS.path(&key.namespace)),
            _ => (Method::PUT, SECRETS.path_of(key)),
        };
        api.write(method, &path, &self.json).await.map(drop)
    }

    fn set_file(&mut self, name: &str, text: &str) {
        self.json["data"][name] = BASE64_STANDARD.encode(text).into();
    }
}

pub(super) fn hash(text: &str) -> String {
    BASE64_STANDARD.encode(&Sha256::digest(text)[..HASH_BYTES])
}
