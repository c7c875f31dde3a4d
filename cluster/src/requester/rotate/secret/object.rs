//! A TLS Secret, and the annotation in which its agents record what they did.

use std::rc::Rc;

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
use crate::requester::rotate::store::{CA, CERTIFICATE, KEY};

pub(super) const TLS: &str = "kubernetes.io/tls";
const ANNOTATION: &str = "csrkit/rotation";
const MAX_AGENTS: usize = 8;
const HASH_BYTES: usize = 9;

/// The API calls that the store makes, which tests replace.
pub(crate) trait SecretApi {
    async fn get_secret(&self, key: &Key) -> Result<Option<Value>, ApiError>;

    /// Creates the Secret, or updates it if it has a resourceVersion. It is a conflict if another writer came first.
    async fn put_secret(&self, key: &Key, secret: &Value) -> Result<(), ApiError>;
}

impl SecretApi for Api {
    async fn get_secret(&self, key: &Key) -> Result<Option<Value>, ApiError> {
        Ok(self.get(SECRETS, key).await?.map(|object| object.without_managed_fields().decode()).transpose()?)
    }

    async fn put_secret(&self, key: &Key, secret: &Value) -> Result<(), ApiError> {
        let (method, path) = match secret["metadata"]["resourceVersion"] {
            Value::Null => (Method::POST, SECRETS.path(&key.namespace)),
            _ => (Method::PUT, SECRETS.path_of(key)),
        };
        self.write(method, &path, secret).await.map(drop)
    }
}

#[derive(Clone)]
pub(super) struct Secret {
    /// The whole object, so that an update keeps what is not ours.
    json: Value,
    /// It is `None` if csrkit did not make the Secret.
    pub(super) note: Option<Note>,
    /// It is `None` if the pair is missing or damaged.
    pub(super) credential: Option<Rc<Credential>>,
    pub(super) cas: Option<String>,
}

/// A stored format. A later version may add fields, and must keep the meaning of these.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Note {
    /// A hash of what each agent asks for. The first keeps the Secret, and has displaced the others.
    pub(super) agents: Vec<String>,
    /// The hash of the `ca.crt` that an agent wrote last.
    pub(super) ca_hash: Option<String>,
    /// Whether a `ca.crt` has trusted the certificate, and so holds more than the peers' CAs.
    pub(super) was_trusted: bool,
    /// Whether a job has written the Secret, and has not run its hook yet.
    pub(super) exec_pending: bool,
}

impl Secret {
    /// A Secret that does not exist is returned as an empty one, which any agent may fill.
    pub(super) async fn read(api: &impl SecretApi, key: &Key) -> Result<Self, ApiError> {
        let Some(json) = api.get_secret(key).await? else {
            let json =
                json!({ "apiVersion": "v1", "kind": SECRETS.kind, "type": TLS, "metadata": { "name": key.name } });
            return Ok(Self { json, note: Some(Note::default()), credential: None, cas: None });
        };
        let file = |name: &str| BASE64_STANDARD.decode(json["data"][name].as_str()?).ok().map(Zeroizing::new);
        let note = json["metadata"]["annotations"][ANNOTATION].as_str();
        Ok(Self {
            note: note.map(|note| serde_json::from_str(note).unwrap_or_default()),
            credential: file(CERTIFICATE)
                .zip(file(KEY))
                .and_then(|(chain, key)| Credential::read(&chain, &key, &AwsLc).ok().map(Rc::new)),
            cas: file(CA).map(|file| String::from_utf8_lossy(&file).into()),
            json,
        })
    }

    pub(super) fn kind(&self) -> &str {
        self.json["type"].as_str().unwrap_or_default()
    }

    pub(super) fn set_credential(&mut self, credential: Rc<Credential>, agent: &str) {
        self.set_file(CERTIFICATE, &credential.chain_pem());
        self.set_file(KEY, &credential.key().to_pem());
        self.credential = Some(credential);
        let agents = &mut self.note.get_or_insert_default().agents;
        agents.retain(|other| other != agent);
        agents.insert(0, agent.into());
        agents.truncate(MAX_AGENTS);
    }

    pub(super) fn set_cas(&mut self, cas: &str) {
        self.set_file(CA, cas);
        self.note.get_or_insert_default().ca_hash = Some(hash(cas));
    }

    /// Returns false if `ca.crt` is missing, or someone else has changed it.
    pub(super) fn has_cas_of_an_agent(&self) -> bool {
        self.cas
            .as_deref()
            .map(hash)
            .is_some_and(|held| self.note.iter().any(|note| note.ca_hash.as_ref() == Some(&held)))
    }

    pub(super) async fn write(mut self, api: &impl SecretApi, key: &Key) -> Result<(), ApiError> {
        self.json["metadata"]["annotations"][ANNOTATION] = serde_json::to_string(&self.note)?.into();
        api.put_secret(key, &self.json).await
    }

    fn set_file(&mut self, name: &str, text: &str) {
        self.json["data"][name] = BASE64_STANDARD.encode(text).into();
    }
}

pub(super) fn hash(text: &str) -> String {
    BASE64_STANDARD.encode(&Sha256::digest(text)[..HASH_BYTES])
}
