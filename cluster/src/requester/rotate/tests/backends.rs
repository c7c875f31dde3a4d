//! The two real stores, with the ways in which someone else can interfere with each.

use std::cell::{Cell, RefCell};
use std::fs;
use std::path::PathBuf;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use csrkit::{Credential, Template, Timestamp};
use serde_json::Value;
use tempfile::TempDir;

use crate::client::error::ApiError;
use crate::client::object::Key;
use crate::requester::rotate::folder::FolderStore;
use crate::requester::rotate::secret::{SecretApi, SecretStore};
use crate::requester::rotate::settings::{Place, Rotation};
use crate::requester::rotate::store::{CERTIFICATE, KEY, Store};

pub(super) trait Backend {
    fn new() -> Self;

    fn place(&self) -> Place;

    fn open<'a>(&'a self, settings: &'a Rotation, template: &'a Template, now: Timestamp) -> impl Store;

    /// Reads a file as a server would.
    fn read(&self, name: &str) -> Option<Vec<u8>>;

    fn delete(&self);

    fn damage(&self);

    fn overwrite(&self, credential: &Credential);

    /// Makes the next write a conflict, if the store can have conflicts.
    fn lose_next_race(&self) {}
}

pub(super) struct FolderBackend(TempDir);

impl FolderBackend {
    fn path(&self) -> PathBuf {
        self.0.path().join("pki")
    }
}

impl Backend for FolderBackend {
    fn new() -> Self {
        // The store syncs each write to its disk, which takes no time on a file system in memory.
        Self(TempDir::new_in("/dev/shm").or_else(|_| TempDir::new()).unwrap())
    }

    fn place(&self) -> Place {
        Place::Folder { path: self.path(), key_group: None }
    }

    fn open<'a>(&'a self, settings: &'a Rotation, _: &'a Template, now: Timestamp) -> impl Store {
        FolderStore::open(settings, &self.path(), None, now).unwrap()
    }

    fn read(&self, name: &str) -> Option<Vec<u8>> {
        fs::read(self.path().join(name)).ok()
    }

    fn delete(&self) {
        fs::remove_dir_all(self.path()).unwrap();
    }

    fn damage(&self) {
        for name in [CERTIFICATE, "tls-current.pem"] {
            fs::write(self.path().join(name), "damaged").unwrap();
        }
    }

    fn overwrite(&self, credential: &Credential) {
        let current = self.path().join("tls-current.pem");
        fs::remove_file(&current).unwrap();
        fs::write(current, credential.to_pem().as_bytes()).unwrap();
    }
}

/// An API server that holds one Secret.
#[derive(Default)]
pub(super) struct SecretBackend {
    secret: RefCell<Option<Value>>,
    version: Cell<u32>,
    loses_next_race: Cell<bool>,
}

impl SecretBackend {
    fn store(&self, mut secret: Value) {
        self.version.set(self.version.get() + 1);
        secret["metadata"]["resourceVersion"] = self.version.get().to_string().into();
        self.secret.replace(Some(secret));
    }

    fn edit(&self, name: &str, text: &str) {
        let mut secret = self.secret.take().unwrap();
        secret["data"][name] = BASE64_STANDARD.encode(text).into();
        self.store(secret);
    }
}

impl SecretApi for SecretBackend {
    async fn get_secret(&self, _: &Key) -> Result<Option<Value>, ApiError> {
        Ok(self.secret.borrow().clone())
    }

    async fn put_secret(&self, _: &Key, secret: &Value) -> Result<(), ApiError> {
        if self.loses_next_race.take() {
            self.edit("other", "someone else's");
        }
        let stored = self.secret.borrow().clone().unwrap_or_default();
        if stored["metadata"]["resourceVersion"] != secret["metadata"]["resourceVersion"] {
            return Err(ApiError::new(Some(409), "the object has been modified"));
        }
        self.store(secret.clone());
        Ok(())
    }
}

impl Backend for SecretBackend {
    fn new() -> Self {
        Self::default()
    }

    fn place(&self) -> Place {
        Place::Secret { namespace: "shop".into(), name: "tls".into() }
    }

    fn open<'a>(&'a self, settings: &'a Rotation, template: &'a Template, _: Timestamp) -> impl Store {
        SecretStore::new(settings, template, self, Key::new("shop", "tls"))
    }

    fn read(&self, name: &str) -> Option<Vec<u8>> {
        BASE64_STANDARD.decode(self.secret.borrow().as_ref()?["data"][name].as_str()?).ok()
    }

    fn delete(&self) {
        self.secret.take();
    }

    fn damage(&self) {
        self.edit(CERTIFICATE, "damaged");
    }

    fn overwrite(&self, credential: &Credential) {
        self.edit(CERTIFICATE, &credential.chain_pem());
        self.edit(KEY, &credential.key().to_pem());
    }

    fn lose_next_race(&self) {
        self.loses_next_race.set(true);
    }
}
