//! The calls of `enroll`, with their arguments as a binding passes them.

use alloc::string::String;
use alloc::vec::Vec;

use rand_core::TryCryptoRng;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize, Serializer};
use zeroize::Zeroizing;

use super::host::Host;
use crate::crypto::{KeyType, SigningKey};
use crate::enroll::{self, Credential, RenewalOptions, Server, Template};
use crate::error::InputError;
use crate::read::{File, Kubeconfig};
use crate::report::{Finding, SecretObject};
use crate::time::Timestamp;

/// The options for the template of a node's serving certificate.
#[derive(Debug, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", default)]
pub struct NodeServingOptions {
    /// Let DNS names suffice when the Node has no IP address, as before Kubernetes 1.31.
    pub allow_dns_only: bool,
}

/// The options for choosing the time to renew.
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

/// The options for writing a Secret.
#[derive(Debug, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", default)]
pub struct SecretOptions {
    /// The Secret's namespace.
    pub namespace: Option<String>,
    /// A file with the CAs to put in `ca.crt`. Only its certificates are copied. An `Authority` gives its chain.
    #[cfg_attr(feature = "schema", schemars(with = "Option<crate::schema::CaChain>"))]
    pub ca: Option<File>,
}

/// What a certificate is compared with. Whatever is left out is not checked.
#[derive(Debug, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", default)]
pub struct NeedsRenewalOptions {
    /// The subject and the names that it must have. It may have more.
    #[cfg_attr(feature = "schema", schemars(with = "Option<super::calls::TemplateOption>"))]
    pub template: Option<Template>,
    /// The usages that were asked for. Only `server auth` and `client auth` count, since TLS peers check those.
    #[cfg_attr(feature = "schema", schemars(with = "Vec<crate::schema::Usage>"))]
    pub usages: Vec<String>,
    /// The private key that it must be for.
    pub key: Option<File>,
    /// The CAs that must trust it. The first takes over from an older one of the same name.
    pub ca: Option<File>,
    /// When it arrived. One that was nearly due by then counts its lifetime from this time.
    pub received: Option<Timestamp>,
    /// The time to use in place of the clock.
    pub now: Option<Timestamp>,
}

/// One of a Node's `status.addresses`.
#[derive(Debug, Deserialize)]
pub struct NodeAddress {
    /// Such as `InternalIP` or `Hostname`.
    pub r#type: String,
    /// The address or the name.
    pub address: String,
    /// A later release may add fields.
    #[serde(rename = "..")]
    _others: IgnoredAny,
}

/// Text that holds a private key. It is zeroized when dropped.
pub struct SecretText(pub(super) Zeroizing<String>);

impl Serialize for SecretText {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.0)
    }
}

/// A Secret of type `kubernetes.io/tls`. It serialises as the API's JSON, and is zeroized when dropped.
pub struct TlsSecret(SecretObject);

impl Serialize for TlsSecret {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.0.serialize(serializer)
    }
}

pub fn key_types<R>(_: Host<R>) -> Result<&'static [KeyType], InputError> {
    Ok(KeyType::ALL)
}

pub fn generate_key<R: TryCryptoRng>(key_type: Option<KeyType>, mut host: Host<R>) -> Result<SecretText, InputError> {
    Ok(SecretText(SigningKey::generate(key_type.unwrap_or_default(), &mut host.rng, host.crypto)?.to_pem()))
}

pub fn node_template<R>(name: String, _: Host<R>) -> Result<Template, InputError> {
    Template::node(&name)
}

pub fn node_serving_template<R>(
    name: String,
    addresses: Vec<NodeAddress>,
    options: NodeServingOptions,
    _: Host<R>,
) -> Result<Template, InputError> {
    let addresses = addresses.iter().map(|entry| (entry.r#type.as_str(), entry.address.as_str()));
    Template::node_serving(&name, addresses, options.allow_dns_only)
}

pub fn missing_from<R>(template: Template, certificate: File, _: Host<R>) -> Result<Vec<String>, InputError> {
    certificate.parse(|file| template.missing_from(file))
}

pub fn renewal_time<R: TryCryptoRng>(
    certificate: File,
    options: RenewalTimeOptions,
    mut host: Host<R>,
) -> Result<Timestamp, InputError> {
    certificate.parse(|file| enroll::renewal_time(file, options.received, &mut host.rng))
}

pub fn needs_renewal<R>(
    certificate: File,
    options: NeedsRenewalOptions,
    host: Host<R>,
) -> Result<Vec<Finding>, InputError> {
    let compared = RenewalOptions {
        template: options.template.as_ref(),
        usages: &options.usages,
        key: options.key.as_ref().map(File::content).transpose()?,
        ca: options.ca.as_ref().map(File::content).transpose()?,
        received: options.received,
    };
    enroll::needs_renewal(certificate.content()?, &compared, host.now(options.now)?, host.crypto)
}

pub fn to_kubeconfig<R>(
    certificate: File,
    key: File,
    url: String,
    options: KubeconfigOptions,
    host: Host<R>,
) -> Result<SecretText, InputError> {
    let credential = Credential::read(certificate.content()?, key.content()?, host.crypto)?;
    let server = Server {
        certificate_authority: options.certificate_authority.map(|file| file.content().map(Vec::from)).transpose()?,
        tls_server_name: options.tls_server_name,
        proxy_url: options.proxy_url,
        ..Server::new(&url)?
    };
    Ok(SecretText(Kubeconfig::new(&server, &credential)?.to_yaml()))
}

pub fn to_secret<R>(
    certificate: File,
    key: File,
    name: String,
    options: SecretOptions,
    host: Host<R>,
) -> Result<SecretText, InputError> {
    Ok(SecretText(to_secret_object(certificate, key, name, options, host)?.0.to_yaml()))
}

pub fn to_secret_object<R>(
    certificate: File,
    key: File,
    name: String,
    options: SecretOptions,
    host: Host<R>,
) -> Result<TlsSecret, InputError> {
    let credential = Credential::read(certificate.content()?, key.content()?, host.crypto)?;
    let ca = options.ca.as_ref().map(File::content).transpose()?;
    credential.secret_object(&name, options.namespace.as_deref(), ca).map(TlsSecret)
}
