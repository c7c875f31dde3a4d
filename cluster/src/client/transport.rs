//! A pool of connections to the API server, with one set of credentials.

use std::sync::Arc;
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use csrkit_store::proxy;
use http_body_util::Full;
use hyper::body::{Bytes, Incoming};
use hyper::header::{AUTHORIZATION, HeaderValue, USER_AGENT};
use hyper::{Request, Response, Uri};
use hyper_rustls::{FixedServerNameResolver, HttpsConnector, HttpsConnectorBuilder, MaybeHttpsStream};
use hyper_util::client::legacy::Client;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::client::legacy::connect::proxy::Tunnel;
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use kube::Config;
use kube::client::ConfigExt;
use kube::client::middleware::{BaseUri, ExtraHeaders};
use percent_encoding::percent_decode_str;
use rustls::InconsistentKeys::KeyMismatch;
use rustls::pki_types::PrivateKeyDer;
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use tokio::net::TcpStream;
use tokio_util::sync::CancellationToken;
use tower::util::BoxCloneSyncService;
use tower::{BoxError, ServiceBuilder, ServiceExt};

use super::credentials::{Credentials, Identity};
use super::error::ApiError;
use super::kubeconfig;

const TIME_TO_CONNECT: Duration = Duration::from_secs(10);
/// A connection that is idle for longer may have died unseen.
const LONGEST_IDLE: Duration = Duration::from_secs(15);
const AGENT: &str = concat!("csrkit/", env!("CARGO_PKG_VERSION"));

/// It leads to the server, directly or through a proxy.
type Route = BoxCloneSyncService<Uri, MaybeHttpsStream<TokioIo<TcpStream>>, BoxError>;

pub(super) struct Transport {
    server: Uri,
    connector: HttpsConnector<Route>,
    client: BaseUri<ExtraHeaders<Client<HttpsConnector<Route>, Full<Bytes>>>>,
    /// Once one connection has gone silent, the others are not worth waiting for.
    pub(super) abandoned: CancellationToken,
}

impl Transport {
    pub(super) fn new(config: &Config, credentials: &Credentials) -> Result<Self, BoxError> {
        let _ = rustls::crypto::aws_lc_rs::default_provider().install_default();
        // kube would read the user's credentials in its own way.
        let mut anonymous = config.clone();
        anonymous.auth_info = Default::default();
        let mut tls = anonymous.rustls_client_config()?;
        let route = route(config, &tls)?;
        if let Some(identity) = &credentials.identity {
            tls.client_auth_cert_resolver = Arc::new(SingleCertAndKey::from(certified_key(identity)?));
        }
        let mut connector = HttpsConnectorBuilder::new().with_tls_config(tls).https_or_http();
        if let Some(name) = &config.tls_server_name {
            let name = name.clone().try_into().map_err(|_| "the kubeconfig's tls-server-name is no host name")?;
            connector = connector.with_server_name_resolver(FixedServerNameResolver::new(name));
        }
        let connector = connector.enable_http1().wrap_connector(route);

        let mut config = config.clone();
        config.headers.push((USER_AGENT, HeaderValue::from_static(AGENT)));
        config.headers.extend(credentials.authorization.clone().map(|value| (AUTHORIZATION, value)));
        let pool = Client::builder(TokioExecutor::new())
            .pool_timer(TokioTimer::new())
            .pool_idle_timeout(LONGEST_IDLE)
            .build(connector.clone());
        let client =
            ServiceBuilder::new().layer(config.base_uri_layer()).layer(config.extra_headers_layer()?).service(pool);
        Ok(Self { server: config.cluster_url, connector, client, abandoned: CancellationToken::new() })
    }

    pub(super) async fn send(&self, request: Request<Full<Bytes>>) -> Result<Response<Incoming>, ApiError> {
        self.client.clone().oneshot(request).await.map_err(|error| ApiError::unreachable(&error))
    }

    /// Fails if `step` takes longer than `limit`. A silent read abandons the whole pool, but a write may only be
    /// waiting for a slow webhook.
    pub(super) async fn unless_silent<T>(
        &self,
        limit: Duration,
        is_read: bool,
        step: impl Future<Output = T>,
    ) -> Result<T, ApiError> {
        let outcome = tokio::time::timeout(limit, self.abandoned.run_until_cancelled(step)).await;
        if outcome.is_err() && is_read {
            self.abandoned.cancel();
        }
        outcome.ok().flatten().ok_or_else(ApiError::silence)
    }

    /// As DER. None if the server is reached without TLS.
    pub(super) async fn server_certificate(&self) -> Result<Option<Vec<u8>>, ApiError> {
        let connection = self.connector.clone().oneshot(self.server.clone()).await;
        let MaybeHttpsStream::Https(tls) = connection.map_err(|error| ApiError::unreachable(&*error))? else {
            return Ok(None);
        };
        let (_, session) = tls.inner().get_ref();
        Ok(session.peer_certificates().and_then(<[_]>::first).map(|leaf| leaf.to_vec()))
    }
}

fn route(config: &Config, tls: &rustls::ClientConfig) -> Result<Route, BoxError> {
    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    tcp.set_nodelay(true);
    tcp.set_connect_timeout(Some(TIME_TO_CONNECT));
    let proxy = match &config.proxy_url {
        Some(proxy) => Some(proxy.clone()),
        None => proxy::of_environment(&config.cluster_url)?,
    };
    let Some(proxy) = proxy else {
        return Ok(Route::new(tcp.map_response(MaybeHttpsStream::Http).map_err(Into::into)));
    };
    if !matches!(proxy.scheme_str(), Some("http" | "https")) {
        return Err("the proxy is of a kind that csrkit cannot use: it takes only HTTP".into());
    }
    let to_proxy = HttpsConnectorBuilder::new().with_tls_config(tls.clone()).https_or_http().enable_http1();
    let mut tunnel = Tunnel::new(proxy.clone(), to_proxy.wrap_connector(tcp));
    if let Some((user_info, _)) = proxy.authority().and_then(|authority| authority.as_str().rsplit_once('@')) {
        let decoded: Vec<u8> = percent_decode_str(user_info).collect();
        tunnel = tunnel.with_auth(format!("Basic {}", BASE64_STANDARD.encode(decoded)).parse()?);
    }
    Ok(Route::new(tunnel.map_err(Into::into)))
}

/// As Go does, this takes a certificate of version 1, and a key in any form under any of the labels.
fn certified_key(Identity { certificate, key }: &Identity) -> Result<CertifiedKey, BoxError> {
    let chain = kubeconfig::certificates("client-certificate", certificate)?.into_iter().map(Into::into).collect();
    let block = pem::parse_many(key).unwrap_or_default().into_iter().find(|block| block.tag().ends_with("PRIVATE KEY"));
    let key = block.and_then(|block| PrivateKeyDer::try_from(block.into_contents()).ok());
    let key = key.ok_or("the client-key holds no unencrypted private key in PEM")?;
    let signer = rustls::crypto::aws_lc_rs::sign::any_supported_type(&key)
        .map_err(|_| "the client-key is damaged, or is not ECDSA, Ed25519, or RSA of 2048 bits or more")?;
    let certified = CertifiedKey::new(chain, signer);
    if certified.keys_match() == Err(KeyMismatch.into()) {
        return Err("the client-key does not belong to the client-certificate".into());
    }
    Ok(certified)
}
