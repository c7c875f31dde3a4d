//! Which of a kubeconfig user's credentials are sent. The rules are client-go's, from which kube's differ.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use csrkit::{Timestamp, Zeroizing};
use csrkit_store::files;
use hyper::header::HeaderValue;
use kube::Config;
use kube::config::AuthInfo;
use secrecy::ExposeSecret;

use super::exec_plugin::{self, Status};
use super::kubeconfig::content;

#[derive(Clone, Default, PartialEq)]
pub(super) struct Credentials {
    pub(super) identity: Option<Identity>,
    pub(super) authorization: Option<HeaderValue>,
}

/// A client certificate and its key, as PEM.
#[derive(Clone, PartialEq)]
pub(super) struct Identity {
    pub(super) certificate: Vec<u8>,
    pub(super) key: Zeroizing<Vec<u8>>,
}

/// It goes with credentials that come from an exec plugin.
#[derive(Clone, Copy)]
pub(super) struct PluginLease {
    pub(super) expiry: Option<Timestamp>,
}

/// Reads the files that the user names, or runs its plugin. `kept` is the plugin's last credential, if that is still
/// valid.
pub(super) async fn log_in(
    config: &Config,
    kept: Option<(&Credentials, PluginLease)>,
) -> Result<(Credentials, Option<PluginLease>), String> {
    // Without TLS, anyone on the network could read the credentials, so kubectl sends none
    // (clientcmd/client_config.go).
    if config.cluster_url.scheme_str() != Some("https") {
        return Ok((Credentials::default(), None));
    }
    let user = &config.auth_info;
    let given = Credentials { identity: identity(user)?, authorization: authorization(user)? };
    // With any other credential, kubectl does not run the plugin.
    let plugin = match &user.exec {
        Some(plugin) if given == Credentials::default() => plugin,
        _ => return Ok((given, None)),
    };
    if let Some((credentials, lease)) = kept {
        return Ok((credentials.clone(), Some(lease)));
    }
    let status = exec_plugin::run(plugin).await?;
    let lease = PluginLease { expiry: status.expiration_timestamp };
    Ok((Credentials::of_plugin(status)?, Some(lease)))
}

impl Credentials {
    fn of_plugin(status: Status) -> Result<Self, String> {
        let given = |field: Option<String>| field.filter(|text| !text.is_empty());
        let identity = match (given(status.client_certificate_data), given(status.client_key_data)) {
            (Some(certificate), Some(key)) => {
                Some(Identity { certificate: certificate.into(), key: key.into_bytes().into() })
            }
            (None, None) => None,
            _ => return Err("the exec plugin gave only one of a certificate and its key".into()),
        };
        let authorization = given(status.token).map(|token| header("Bearer", &Zeroizing::new(token))).transpose()?;
        if identity.is_none() && authorization.is_none() {
            return Err("the exec plugin gave neither a token nor a certificate with its key".into());
        }
        Ok(Self { identity, authorization })
    }
}

fn identity(user: &AuthInfo) -> Result<Option<Identity>, String> {
    let (data, path) = (user.client_certificate_data.as_deref(), user.client_certificate.as_deref());
    let Some(certificate) = content("client-certificate", data, path)? else { return Ok(None) };
    let data = user.client_key_data.as_ref().map(ExposeSecret::expose_secret);
    let key = content("client-key", data, user.client_key.as_deref())?;
    let key = key.ok_or("the kubeconfig has a client-certificate, but no client-key")?;
    Ok(Some(Identity { certificate: certificate.to_vec(), key }))
}

fn authorization(user: &AuthInfo) -> Result<Option<HeaderValue>, String> {
    let of_file = user.token_file.as_deref().map(token_of_file).filter(|read| read.is_ok() || user.token.is_none());
    let value = if let Some(read) = of_file {
        read
    } else if let Some(token) = &user.token {
        header("Bearer", token.expose_secret())
    } else if let Some(provider) = &user.auth_provider {
        let token = provider.config.get("id-token");
        header("Bearer", token.ok_or("the kubeconfig's auth-provider has no id-token: use an exec plugin instead")?)
    } else if let Some(name) = &user.username {
        let password = user.password.as_ref().map_or("", ExposeSecret::expose_secret);
        header("Basic", &BASE64_STANDARD.encode(format!("{name}:{password}")))
    } else {
        return Ok(None);
    };
    value.map(Some)
}

fn token_of_file(path: &str) -> Result<HeaderValue, String> {
    let file = files::read(path.as_ref()).map_err(|error| error.to_string())?;
    if file.trim_ascii().is_empty() {
        return Err(format!("{path} holds no token"));
    }
    header("Bearer", &String::from_utf8_lossy(file.trim_ascii()))
}

fn header(scheme: &str, secret: &str) -> Result<HeaderValue, String> {
    let mut header = HeaderValue::try_from(format!("{scheme} {secret}"))
        .map_err(|_| "the token has a line break or another control character in it, or at its end")?;
    header.set_sensitive(true);
    Ok(header)
}
