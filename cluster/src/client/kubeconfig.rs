//! Kubeconfigs as kubectl takes them, where kube differs: `k8s.io/client-go/tools/clientcmd`.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use csrkit::Zeroizing;
use csrkit_store::files;
use kube::Config;
use kube::config::{AuthInfo, Cluster, Kubeconfig, KubeconfigError};
use secrecy::ExposeSecret;

/// The files of `$KUBECONFIG` that exist.
pub(super) fn listed_files(list: &OsStr) -> Result<Vec<PathBuf>, String> {
    let files: Vec<_> = std::env::split_paths(list).filter(|path| !matches!(path.try_exists(), Ok(false))).collect();
    if files.is_empty() { Err(format!("no file of KUBECONFIG exists: {}", list.display())) } else { Ok(files) }
}

/// Returns the configuration and the name of its context. Of several files, the first to set something wins.
pub(super) fn load(files: &[PathBuf], context: Option<&str>) -> Result<(Config, String), String> {
    let mut merged = Kubeconfig::default();
    for path in files {
        merged = merged.merge(read(path)?).map_err(|error| error.to_string())?;
    }
    let name = context.filter(|name| !name.is_empty()).or(merged.current_context.as_deref());
    let name = name.ok_or("the kubeconfig has no current context: name one with --context")?.to_owned();
    let context = merged.contexts.into_iter().find(|entry| entry.name == name).and_then(|entry| entry.context);
    let context = context.ok_or_else(|| format!("the kubeconfig has no context {name:?}"))?;
    let cluster = merged.clusters.into_iter().find(|entry| entry.name == context.cluster).and_then(|one| one.cluster);
    let cluster = cluster.ok_or_else(|| format!("the kubeconfig has no cluster {:?}", context.cluster))?;
    let user = merged.auth_infos.into_iter().find(|entry| Some(&entry.name) == context.user.as_ref());

    let mut config = config_of(&cluster)?;
    config.auth_info = user.and_then(|entry| entry.auth_info).unwrap_or_default();
    check_user(&config.auth_info).map_err(|fault| format!("the kubeconfig's user {fault}"))?;
    if let Some(plugin) = config.auth_info.exec.as_mut().filter(|plugin| plugin.provide_cluster_info) {
        let authority = authority_of(&cluster)?.map(|file| BASE64_STANDARD.encode(file));
        let cluster = Cluster { certificate_authority_data: authority, ..cluster };
        plugin.cluster = Some((&cluster).try_into().map_err(|error: KubeconfigError| error.to_string())?);
    }
    Ok((config, name))
}

/// What a kubeconfig holds as `KEY-data`, or names as `KEY`.
pub(super) fn content(key: &str, data: Option<&str>, path: Option<&str>) -> Result<Option<Zeroizing<Vec<u8>>>, String> {
    let decode = |data: &str| {
        let decoded = BASE64_STANDARD.decode(Zeroizing::new(data.replace(['\r', '\n'], "")).as_bytes());
        decoded.map(Zeroizing::new).map_err(|_| format!("the kubeconfig's {key}-data is not base64"))
    };
    match (data, path) {
        (Some(_), Some(_)) => Err(format!("the kubeconfig has both {key} and {key}-data")),
        (Some(data), None) => decode(data).map(Some),
        (None, Some(path)) => files::read(path.as_ref()).map(Some).map_err(|error| format!("the {key} {error}")),
        (None, None) => Ok(None),
    }
}

fn read(path: &Path) -> Result<Kubeconfig, String> {
    let absolute = std::path::absolute(path).map_err(|error| error.to_string())?;
    let mut file = Kubeconfig::read_from(absolute).map_err(|error| without_content(path, error))?;
    (file.kind, file.api_version) = (None, None);
    drop_empty([&mut file.current_context]);
    for cluster in file.clusters.iter_mut().filter_map(|entry| entry.cluster.as_mut()) {
        drop_empty([&mut cluster.certificate_authority_data, &mut cluster.proxy_url, &mut cluster.tls_server_name]);
        drop_empty_paths([&mut cluster.certificate_authority]);
    }
    for user in file.auth_infos.iter_mut().filter_map(|entry| entry.auth_info.as_mut()) {
        drop_empty([&mut user.username, &mut user.client_certificate_data]);
        drop_empty([&mut user.impersonate, &mut user.impersonate_uid]);
        drop_empty_paths([&mut user.client_certificate, &mut user.client_key, &mut user.token_file]);
        for secret in [&mut user.token, &mut user.password, &mut user.client_key_data] {
            secret.take_if(|secret| secret.expose_secret().is_empty());
        }
    }
    Ok(file)
}

/// To Go, an empty string is an absent field.
fn drop_empty<const N: usize>(fields: [&mut Option<String>; N]) {
    for field in fields {
        field.take_if(|text| text.is_empty());
    }
}

/// kube has put the kubeconfig's folder before each path, even an empty one.
fn drop_empty_paths<const N: usize>(fields: [&mut Option<String>; N]) {
    for field in fields {
        field.take_if(|path| path.ends_with(std::path::is_separator));
    }
}

/// `proxy_url` is the kubeconfig's alone. The environment's proxy, and its password, are never passed on.
fn config_of(cluster: &Cluster) -> Result<Config, String> {
    let server = cluster.server.as_deref().and_then(|server| server.parse::<hyper::Uri>().ok());
    let server = server.filter(|server| matches!(server.scheme_str(), Some("https" | "http")));
    let mut config = Config::new(server.ok_or("the kubeconfig's server must be a URL that starts with https://")?);
    config.accept_invalid_certs = cluster.insecure_skip_tls_verify == Some(true);
    config.tls_server_name = cluster.tls_server_name.clone();
    let proxy = cluster.proxy_url.as_deref().map(str::parse).transpose();
    config.proxy_url = proxy.map_err(|_| "the kubeconfig's proxy-url is no URL")?;
    if let Some(file) = authority_of(cluster)? {
        if config.accept_invalid_certs {
            return Err("the kubeconfig has both a certificate-authority and insecure-skip-tls-verify".into());
        }
        config.root_cert = Some(certificates("certificate-authority", &file)?);
    }
    Ok(config)
}

fn authority_of(cluster: &Cluster) -> Result<Option<Zeroizing<Vec<u8>>>, String> {
    let Cluster { certificate_authority_data: data, certificate_authority: path, .. } = cluster;
    content("certificate-authority", data.as_deref(), path.as_deref())
}

/// Returns the certificates as DER. There is at least one.
pub(super) fn certificates(key: &str, file: &[u8]) -> Result<Vec<Vec<u8>>, String> {
    let blocks = pem::parse_many(file).unwrap_or_default().into_iter();
    let found: Vec<_> = blocks.filter(|block| block.tag() == "CERTIFICATE").map(pem::Pem::into_contents).collect();
    if found.is_empty() { Err(format!("the {key} holds no certificate in PEM")) } else { Ok(found) }
}

/// Rejects a user with conflicting credentials, as `validateAuthInfo` in kubectl's `validation.go` does.
fn check_user(user: &AuthInfo) -> Result<(), &'static str> {
    let impersonates_more = user.impersonate_uid.is_some()
        || user.impersonate_groups.as_ref().is_some_and(|groups| !groups.is_empty())
        || user.impersonate_user_extra.as_ref().is_some_and(|extra| !extra.is_empty());
    if user.token.is_some() && (user.username.is_some() || user.password.is_some()) {
        Err("has both a token and a user name or password")
    } else if user.exec.is_some() && user.auth_provider.is_some() {
        Err("has both an exec plugin and an auth-provider")
    } else if impersonates_more && user.impersonate.is_none() {
        Err("impersonates groups or a UID, but no user")
    } else {
        user.exec.as_ref().map_or(Ok(()), super::exec_plugin::check)
    }
}

/// The parser quotes the lines around a fault, which may hold a token or a key.
fn without_content(path: &Path, error: KubeconfigError) -> String {
    let path = path.display();
    match error {
        KubeconfigError::Parse(cause) => {
            let place = cause.location().map(|location| format!(" at line {}", location.line()));
            format!("the kubeconfig {path} is malformed{}", place.unwrap_or_default())
        }
        KubeconfigError::ReadConfig(cause, _) => format!("the kubeconfig {path}: {cause}"),
        other => other.to_string(),
    }
}
