//! Finding the cluster, as kubectl does.

use std::path::PathBuf;

use csrkit::Server;
use kube::Config;

use super::kubeconfig;
use crate::runtime::Error;

/// How to find the cluster, and the rate limit for calling it.
#[derive(Clone, Default)]
pub struct Connection {
    /// Without this, `$KUBECONFIG`, the default file or the pod's service account is used.
    pub kubeconfig: Option<PathBuf>,
    pub context: Option<String>,
    /// The calls per second and the burst, if there is a limit.
    pub limit: Option<(f64, u32)>,
}

/// Where a configuration was found. Reading it again never follows a change of the current context.
#[derive(Clone)]
pub(super) enum Origin {
    Kubeconfig { files: Vec<PathBuf>, context: String },
    Pod,
}

impl Connection {
    pub(crate) fn config(&self) -> Result<Config, Error> {
        Ok(self.find()?.0)
    }

    /// A kubeconfig that is named, but broken or missing, never falls back to the pod's own cluster.
    pub(super) fn find(&self) -> Result<(Config, Origin), String> {
        let listed = std::env::var_os("KUBECONFIG").filter(|list| !list.is_empty());
        let usual = std::env::home_dir().map(|home| home.join(".kube/config")).filter(|path| path.exists());
        let files = match (&self.kubeconfig, listed, usual) {
            (Some(path), ..) => vec![path.clone()],
            (None, Some(list), _) => kubeconfig::listed_files(&list)?,
            (None, None, Some(path)) => vec![path],
            (None, None, None) if self.context.is_some() => return Err("--context needs a kubeconfig".into()),
            (None, None, None) => return Ok((in_pod()?, Origin::Pod)),
        };
        let (config, context) = kubeconfig::load(&files, self.context.as_deref())?;
        Ok((config, Origin::Kubeconfig { files, context }))
    }
}

impl Origin {
    /// Returns None for a pipe, which can be read only once.
    pub(super) fn read_again(&self) -> Option<Result<Config, String>> {
        match self {
            Self::Kubeconfig { files, .. } if !files.iter().all(|path| path.is_file()) => None,
            Self::Kubeconfig { files, context } => Some(kubeconfig::load(files, Some(context)).map(|found| found.0)),
            Self::Pod => Some(in_pod()),
        }
    }
}

fn in_pod() -> Result<Config, String> {
    let mut config = Config::incluster().map_err(|error| match std::env::var_os("KUBERNETES_SERVICE_HOST") {
        Some(_) => format!("the pod's account cannot be used: {error}"),
        None => "there is no cluster to talk to: give --kubeconfig, or run in a pod".into(),
    })?;
    // The session reads the CAs again, together with the token.
    config.root_cert_file = None;
    Ok(config)
}

/// Describes the server for a new kubeconfig. `ca_file` replaces the CAs that `config` trusts.
pub(crate) fn server_of(config: &Config, ca_file: Option<Vec<u8>>) -> Result<Server, Error> {
    if config.accept_invalid_certs && ca_file.is_none() {
        return Err("the kubeconfig does not verify the server, so name its CA with --certificate-authority".into());
    }
    let as_pem = |der: &Vec<u8>| pem::encode(&pem::Pem::new("CERTIFICATE", der.clone()));
    let trusted = config.root_cert.as_ref().map(|cas| cas.iter().map(as_pem).collect::<String>().into_bytes());
    let mut server = Server::new(config.cluster_url.to_string().trim_end_matches('/'))?;
    server.certificate_authority = ca_file.or(trusted);
    server.tls_server_name = config.tls_server_name.clone();
    server.proxy_url = config.proxy_url.as_ref().map(ToString::to_string);
    Ok(server)
}
