//! Finding the cluster, as kubectl does.

use std::path::PathBuf;

use csrkit::Server;
use kube::Config;
use kube::config::{KubeConfigOptions, Kubeconfig, KubeconfigError};

use crate::runtime::Error;

/// Which cluster, and how fast.
#[derive(Clone, Default)]
pub struct Connection {
    /// None for `$KUBECONFIG`, the usual file or the pod's account.
    pub kubeconfig: Option<PathBuf>,
    pub context: Option<String>,
    /// Calls a second, and how many at once; None for no limit.
    pub limit: Option<(f64, u32)>,
}

impl Connection {
    pub(crate) async fn config(&self) -> Result<Config, Error> {
        let options = KubeConfigOptions { context: self.context.clone(), ..Default::default() };
        let has_usual_file = || std::env::home_dir().is_some_and(|home| home.join(".kube/config").exists());
        // Unlike `Config::infer`, a broken kubeconfig never falls back to the pod's own cluster.
        let config = match &self.kubeconfig {
            Some(path) => {
                Config::from_custom_kubeconfig(Kubeconfig::read_from(path).map_err(without_content)?, &options).await?
            }
            None if options.context.is_some()
                || std::env::var_os("KUBECONFIG").is_some_and(|paths| !paths.is_empty())
                || has_usual_file() =>
            {
                Config::from_kubeconfig(&options).await.map_err(without_content)?
            }
            None => {
                Config::incluster().map_err(|_| "there is no cluster to talk to: give --kubeconfig, or run in a pod")?
            }
        };
        if !matches!(config.cluster_url.scheme_str(), Some("https" | "http")) {
            return Err("the kubeconfig's server must be a URL that starts with https://".into());
        }
        Ok(config)
    }
}

/// The same server, for a new kubeconfig. `ca_file` stands in for the CAs that `config` trusts.
pub(crate) fn server_of(config: &Config, ca_file: Option<Vec<u8>>) -> Result<Server, Error> {
    if config.accept_invalid_certs && ca_file.is_none() {
        return Err("the kubeconfig does not verify the server, so name its CA with --certificate-authority".into());
    }
    let as_pem = |der: &Vec<u8>| pem::encode(&pem::Pem::new("CERTIFICATE", der.clone()));
    let trusted = config.root_cert.as_ref().map(|cas| cas.iter().map(as_pem).collect::<String>().into_bytes());
    let mut server = Server::new(config.cluster_url.to_string().trim_end_matches('/'))?;
    server.certificate_authority = ca_file.or(trusted);
    server.tls_server_name = config.tls_server_name.clone();
    // The environment's proxy, and its password, are this user's own.
    let of_environment =
        ["HTTPS_PROXY", "https_proxy"].map(|name| std::env::var(name).ok().and_then(|url| url.parse().ok()));
    server.proxy_url =
        config.proxy_url.as_ref().filter(|_| !of_environment.contains(&config.proxy_url)).map(ToString::to_string);
    Ok(server)
}

/// The parser quotes the lines around a fault, which may hold a token or a key.
fn without_content(error: KubeconfigError) -> String {
    let KubeconfigError::Parse(cause) = &error else { return error.to_string() };
    let text = cause.to_string();
    let line = text.split("line ").nth(1).and_then(|rest| rest.split(|c: char| !c.is_ascii_digit()).next());
    format!("the kubeconfig is malformed{}", line.map(|line| format!(" at line {line}")).unwrap_or_default())
}
