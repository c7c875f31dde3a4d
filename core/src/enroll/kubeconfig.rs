//! New kubeconfigs.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;
use core::time::Duration;

use serde_json::{Value, json};

use super::Credential;
use crate::error::InputError;
use crate::read::{Kubeconfig, Slot, read_certificates};
use crate::report::SecretObject;
use crate::rules::{CLIENT, Options};
use crate::text::quoted;
use crate::time::DAY;
use crate::x509::{pem, uri};

/// This is short because Kubernetes cannot revoke a certificate.
const DEFAULT_LIFETIME: Duration = Duration::from_secs(30 * DAY);

/// How a kubeconfig reaches its API server.
#[derive(Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Server {
    /// Such as `https://api.example.com:6443`.
    pub url: String,
    /// A file with the CAs of the server's certificate. Only its certificates are copied.
    pub certificate_authority: Option<Vec<u8>>,
    /// The name to expect in the server's certificate, if not the URL's.
    pub tls_server_name: Option<String>,
    /// The proxy to go through.
    pub proxy_url: Option<String>,
}

/// Shows only the address, since the CA's file may hold its key and the URL may hold a password.
impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Server({})", uri::without_user(&self.url))
    }
}

impl Server {
    /// Fails unless the URL is one at which a client certificate can log in.
    pub fn new(url: &str) -> Result<Self, InputError> {
        let has_host =
            url.strip_prefix("https://").is_some_and(|rest| !rest.is_empty() && !rest.starts_with(['/', ':']));
        if !has_host || uri::reprint(url).is_err() {
            return Err(InputError::call(format!(
                "the server {} is no URL of the form https://HOST:PORT",
                quoted(&uri::without_user(url))
            )));
        }
        Ok(Self { url: url.into(), ..Self::default() })
    }

    /// Removes user names and passwords from the URLs, so that they can go into another user's kubeconfig.
    #[must_use]
    pub fn without_passwords(self) -> Self {
        Self { url: uri::without_user(&self.url), proxy_url: self.proxy_url.as_deref().map(uri::without_user), ..self }
    }

    pub(crate) fn to_value(&self) -> Result<Value, InputError> {
        let mut cluster = json!({ "server": self.url });
        let cas = self.certificate_authority.as_ref().map(|file| read_certificates(file, "server's CA")).transpose()?;
        let cas = cas.map(|cas| pem::encode_base64(pem::encode_certificates(&cas).as_bytes()));
        let optional = [
            ("certificate-authority-data", &cas),
            ("tls-server-name", &self.tls_server_name),
            ("proxy-url", &self.proxy_url),
        ];
        for (key, value) in optional {
            if let Some(value) = value {
                cluster[key] = value.as_str().into();
            }
        }
        Ok(cluster)
    }
}

impl Kubeconfig {
    /// What to request a user's certificate with: the client signer, and 30 days unless `lifetime` is given.
    pub fn request_options(lifetime: Option<Duration>) -> Options {
        Options::new().signer(CLIENT).duration(lifetime.unwrap_or(DEFAULT_LIFETIME))
    }

    /// A kubeconfig that embeds the credential. Its entries have the names that kubeadm would give them.
    pub fn new(server: &Server, credential: &Credential) -> Result<Self, InputError> {
        Self::of_user(server.to_value()?, "kubernetes", credential)
    }

    /// A kubeconfig that names a file with the certificate and the key, as the kubelet's does.
    pub fn pointing_to(server: &Server, path: &str) -> Result<Self, InputError> {
        let user = json!({ "client-certificate": path, "client-key": path });
        Ok(Self::named(server.to_value()?, ["default-cluster", "default-auth", "default-context"], user))
    }

    pub(crate) fn of_user(server: Value, cluster: &str, credential: &Credential) -> Result<Self, InputError> {
        let user = credential.inspect().common_name;
        if user.is_empty() {
            return Err(InputError::call("the certificate has no common name, so it logs in as nobody"));
        }
        let mut config = Self::named(server, [cluster, &user, &format!("{user}@{cluster}")], json!({}));
        config.log_in_with(credential)?;
        Ok(config)
    }

    pub(crate) fn log_in_with(&mut self, credential: &Credential) -> Result<(), InputError> {
        self.embed(Slot::Certificate, credential.chain_pem().as_bytes())?;
        self.embed(Slot::Key, credential.key().to_traditional_pem().as_bytes())
    }

    fn named(server: Value, [cluster, user, context]: [&str; 3], login: Value) -> Self {
        Self(SecretObject(json!({
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{ "name": cluster, "cluster": server }],
            "users": [{ "name": user, "user": login }],
            "contexts": [{ "name": context, "context": { "cluster": cluster, "user": user } }],
            "current-context": context,
        })))
    }
}
