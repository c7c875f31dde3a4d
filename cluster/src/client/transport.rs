//! The connections to the API server that use one set of credentials, and noticing when they have died.
//!
//! A slow call says nothing about its connection, so it is never the evidence. HTTP/2 connections are pinged.
//! HTTP/1.1 has no ping, so while it carries a watch, a cheap call on one long-lived connection stands in for one.

use std::error::Error;
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use csrkit_store::proxy;
use http_body_util::{BodyExt, Full};
use hyper::body::{Bytes, Incoming};
use hyper::header::{AUTHORIZATION, HeaderValue, USER_AGENT};
use hyper::{Request, Response, Uri};
use hyper_rustls::{FixedServerNameResolver, HttpsConnectorBuilder, MaybeHttpsStream};
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::client::legacy::connect::proxy::Tunnel;
use hyper_util::client::legacy::{self, Client};
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use kube::Config;
use kube::client::ConfigExt;
use percent_encoding::percent_decode_str;
use rustls::InconsistentKeys::KeyMismatch;
use rustls::pki_types::PrivateKeyDer;
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use tokio::net::TcpStream;
use tokio::time::{sleep, timeout};
use tokio_util::sync::{CancellationToken, DropGuard};
use tower::util::BoxCloneSyncService;
use tower::{BoxError, ServiceBuilder, ServiceExt};

use super::credentials::{Credentials, Identity};
use super::error::ApiError;
use super::kubeconfig;

/// The API server neither queues nor throttles this path, and lets every user read it.
pub(super) const PROBE_PATH: &str = "/livez";
/// It includes the proxy's tunnel and the TLS handshake.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// Load balancers commonly close a connection that has been idle for a minute.
const IDLE_TIMEOUT: Duration = Duration::from_secs(50);
const PING_INTERVAL: Duration = Duration::from_secs(15);
const PING_TIMEOUT: Duration = Duration::from_secs(10);
const TCP_KEEPALIVE_INTERVAL: Duration = Duration::from_secs(5);
const TCP_KEEPALIVE_RETRIES: u32 = 3;
/// The most that an unread HTTP/2 answer holds in memory.
const STREAM_WINDOW: u32 = 512 << 10;
/// This is large enough that unread answers never stall the others. The windows of the streams bound the memory.
const CONNECTION_WINDOW: u32 = 1 << 30;
/// A server that closes connections to spread its load turns away the calls that are on their way.
const MAX_RESENDS: u32 = 20;
const AGENT: &str = concat!("csrkit/", env!("CARGO_PKG_VERSION"));

/// A connection to the server, directly or through a proxy.
type Socket = MaybeHttpsStream<TokioIo<TcpStream>>;
type Route = BoxCloneSyncService<Uri, Socket, BoxError>;
type Connector = BoxCloneSyncService<Uri, MaybeHttpsStream<Socket>, BoxError>;
type Pool = BoxCloneSyncService<Request<Full<Bytes>>, Response<Incoming>, legacy::Error>;

/// How long the server may take over an answer's head, or over the next part of its body.
#[derive(Clone, Copy)]
pub(super) struct Timeout {
    pub(super) limit: Duration,
    /// Whether a call that times out gives up all the connections, rather than failing alone.
    pub(super) reconnects: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Call,
    Watch,
}

pub(super) struct Transport {
    server: Uri,
    connector: Connector,
    calls: Pool,
    /// Each watch has a connection of its own, so that watches cannot use up the server's limit of streams.
    watches: Pool,
    /// It keeps one connection open, which therefore dies together with the watches' connections.
    probes: Pool,
    probing: Mutex<Weak<DropGuard>>,
    timeout: Timeout,
    /// Cancelled once the connections count as dead.
    pub(super) abandoned: CancellationToken,
}

impl Transport {
    pub(super) fn new(config: &Config, credentials: &Credentials, timeout: Timeout) -> Result<Self, BoxError> {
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
        let connector = connector.enable_all_versions().wrap_connector(route);
        let connector = Connector::new(ServiceBuilder::new().timeout(CONNECT_TIMEOUT).service(connector));

        let mut config = config.clone();
        config.headers.push((USER_AGENT, HeaderValue::from_static(AGENT)));
        config.headers.extend(credentials.authorization.clone().map(|value| (AUTHORIZATION, value)));
        let pool = |max_idle| -> Result<Pool, BoxError> {
            let client = Client::builder(TokioExecutor::new())
                .timer(TokioTimer::new())
                .pool_timer(TokioTimer::new())
                .pool_idle_timeout(IDLE_TIMEOUT)
                .pool_max_idle_per_host(max_idle)
                .http2_keep_alive_interval(PING_INTERVAL)
                .http2_keep_alive_timeout(PING_TIMEOUT)
                .http2_keep_alive_while_idle(true)
                .http2_initial_stream_window_size(STREAM_WINDOW)
                .http2_initial_connection_window_size(CONNECTION_WINDOW)
                // More are opened once the server has told its limit.
                .http2_initial_max_send_streams(1)
                .build(connector.clone());
            let layers = ServiceBuilder::new().layer(config.base_uri_layer()).layer(config.extra_headers_layer()?);
            Ok(Pool::new(layers.service(client)))
        };
        Ok(Self {
            calls: pool(usize::MAX)?,
            watches: pool(0)?,
            probes: pool(1)?,
            server: config.cluster_url,
            connector,
            probing: Mutex::default(),
            timeout,
            abandoned: CancellationToken::new(),
        })
    }

    pub(super) async fn send(
        &self,
        request: &Request<Full<Bytes>>,
        purpose: Purpose,
    ) -> Result<Response<Incoming>, ApiError> {
        let pool = if purpose == Purpose::Watch { &self.watches } else { &self.calls };
        let mut resends = 0;
        loop {
            match pool.clone().oneshot(request.clone()).await {
                Err(error) if resends < MAX_RESENDS && was_turned_away(&error) => resends += 1,
                outcome => return outcome.map_err(|error| ApiError::unreachable(&error)),
            }
        }
    }

    pub(super) async fn in_time<T>(&self, step: impl Future<Output = Result<T, ApiError>>) -> Result<T, ApiError> {
        let Ok(outcome) = timeout(self.timeout.limit, self.unless_abandoned(step)).await else {
            if self.timeout.reconnects {
                self.abandoned.cancel();
            }
            return Err(ApiError::silence());
        };
        outcome?
    }

    pub(super) async fn unless_abandoned<T>(&self, step: impl Future<Output = T>) -> Result<T, ApiError> {
        self.abandoned.run_until_cancelled(step).await.ok_or_else(ApiError::silence)
    }

    /// One probe serves all the watches, and runs for as long as any of them holds what this returns.
    pub(super) fn keep_probing(&self) -> Arc<DropGuard> {
        let mut probing = self.probing.lock().unwrap_or_else(PoisonError::into_inner);
        probing.upgrade().unwrap_or_else(|| {
            let stop = self.abandoned.child_token();
            tokio::spawn(stop.clone().run_until_cancelled_owned(probe(self.probes.clone(), self.abandoned.clone())));
            let guard = Arc::new(stop.drop_guard());
            *probing = Arc::downgrade(&guard);
            guard
        })
    }

    /// Returns the server's certificate as DER, or None if it is reached without TLS.
    pub(super) async fn server_certificate(&self) -> Result<Option<Vec<u8>>, ApiError> {
        let connection = self.connector.clone().oneshot(self.server.clone()).await;
        let MaybeHttpsStream::Https(tls) = connection.map_err(|error| ApiError::unreachable(&*error))? else {
            return Ok(None);
        };
        let (_, session) = tls.inner().get_ref();
        Ok(session.peer_certificates().and_then(<[_]>::first).map(|leaf| leaf.to_vec()))
    }
}

/// Any answer will do, and a failure is left for the watches to see for themselves. Only silence counts.
async fn probe(pool: Pool, abandoned: CancellationToken) {
    let mut request = Request::new(Full::default());
    *request.uri_mut() = Uri::from_static(PROBE_PATH);
    loop {
        let call = pool.clone().oneshot(request.clone());
        let exchange = async {
            let mut body = call.await.ok()?.into_body();
            while body.frame().await?.is_ok() {}
            Some(())
        };
        if timeout(PING_TIMEOUT, exchange).await.is_err() {
            return abandoned.cancel();
        }
        sleep(PING_INTERVAL).await;
    }
}

/// Whether the server is known not to have begun on the call, so that even a write is safe to send again.
fn was_turned_away(error: &(dyn Error + 'static)) -> bool {
    std::iter::successors(Some(error), |&cause| cause.source()).any(|cause| {
        let is_refused = |error: &h2::Error| match error.reason() {
            Some(h2::Reason::NO_ERROR) => error.is_remote() && error.is_go_away(),
            reason => error.is_remote() && reason == Some(h2::Reason::REFUSED_STREAM),
        };
        cause.downcast_ref().is_some_and(is_refused) || cause.downcast_ref().is_some_and(hyper::Error::is_canceled)
    })
}

fn route(config: &Config, tls: &rustls::ClientConfig) -> Result<Route, BoxError> {
    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    tcp.set_nodelay(true);
    // The timeout is divided among a name's addresses, so that a dead one leaves time for the next.
    tcp.set_connect_timeout(Some(CONNECT_TIMEOUT));
    tcp.set_keepalive(Some(PING_INTERVAL));
    tcp.set_keepalive_interval(Some(TCP_KEEPALIVE_INTERVAL));
    tcp.set_keepalive_retries(Some(TCP_KEEPALIVE_RETRIES));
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
