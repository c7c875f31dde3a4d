//! The options of each call on the requester's side.

use alloc::string::String;
use alloc::vec::Vec;

use rand_core::TryCryptoRng;
use serde::Deserialize;

use super::{NewRequest, Server, Template};
use crate::crypto::{Crypto, SigningKey};
use crate::error::InputError;
use crate::read::File;
use crate::rules::Options;
use crate::signer::Error;
use crate::time::Timestamp;

/// The options of a check, which must name the signer, and the manifest's name.
#[derive(Debug, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", default)]
pub struct RequestOptions {
    #[serde(rename = "..")]
    #[allow(missing_docs)]
    pub check: Options,
    /// The manifest's name. Without one it is named after the key.
    pub name: Option<String>,
    /// The public half of a key that stays elsewhere.
    pub public_key: Option<File>,
}

impl RequestOptions {
    /// Makes a request and its manifest, and checks them.
    pub fn create_request<R: TryCryptoRng + ?Sized>(
        &self,
        template: &Template,
        key: &SigningKey,
        rng: &mut R,
        crypto: &dyn Crypto,
    ) -> Result<NewRequest, Error> {
        template.request(key, &self.check, self.name.as_deref(), rng, crypto)
    }
}

/// For a node's serving certificate.
#[derive(Debug, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", default)]
pub struct NodeServingOptions {
    /// Let DNS names suffice when the Node has no IP address, as before Kubernetes 1.31.
    pub allow_dns_only: bool,
}

/// For the time to renew.
#[derive(Debug, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", default)]
pub struct RenewalTimeOptions {
    /// When the certificate arrived. One that was nearly due by then counts from this time.
    pub received: Option<Timestamp>,
}

/// How a kubeconfig reaches its server.
// It has no `Debug`, since a proxy's URL may hold a password.
#[derive(Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", default)]
pub struct KubeconfigOptions {
    /// A file with the CAs of the server's certificate. Only its certificates are copied.
    pub certificate_authority: Option<File>,
    /// The name to expect in the server's certificate, if not the URL's.
    pub tls_server_name: Option<String>,
    /// The proxy to go through.
    pub proxy_url: Option<String>,
}

impl KubeconfigOptions {
    /// The server at `url`, with these settings.
    pub fn server(self, url: &str) -> Result<Server, InputError> {
        Ok(Server {
            certificate_authority: self.certificate_authority.map(|file| file.content().map(Vec::from)).transpose()?,
            tls_server_name: self.tls_server_name,
            proxy_url: self.proxy_url,
            ..Server::new(url)?
        })
    }
}

/// For a Secret.
#[derive(Debug, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", default)]
pub struct SecretOptions {
    /// Its namespace.
    pub namespace: Option<String>,
}
