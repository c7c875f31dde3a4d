//! The certificate that the API server presents, which kube's client does not show.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use hyper::Uri;
use hyper_rustls::MaybeHttpsStream;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::client::legacy::connect::proxy::Tunnel;
use kube::Config;
use kube::client::ConfigExt;
use percent_encoding::percent_decode_str;
use tower::{BoxError, ServiceExt};

/// Connects as the client does, through the same proxy and trusting the same CAs. None without TLS.
pub(crate) async fn server_certificate(config: &Config) -> Result<Option<Vec<u8>>, BoxError> {
    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    let direct = config.rustls_https_connector_with_connector(tcp)?;
    let server = config.cluster_url.clone();
    let Some(proxy) = &config.proxy_url else { return Ok(leaf(&direct.oneshot(server).await?)) };

    let mut tunnel = Tunnel::new(proxy.clone(), direct);
    if let Some(credentials) = basic_auth(proxy) {
        tunnel = tunnel.with_auth(credentials.parse()?);
    }
    Ok(leaf(&config.rustls_https_connector_with_connector(tunnel)?.oneshot(server).await?))
}

fn leaf<T>(stream: &MaybeHttpsStream<T>) -> Option<Vec<u8>> {
    let MaybeHttpsStream::Https(tls) = stream else { return None };
    let (_, session) = tls.inner().get_ref();
    Some(session.peer_certificates()?.first()?.to_vec())
}

fn basic_auth(proxy: &Uri) -> Option<String> {
    let (user_info, _) = proxy.authority()?.as_str().split_once('@')?;
    let decoded: Vec<u8> = percent_decode_str(user_info).collect();
    Some(format!("Basic {}", BASE64_STANDARD.encode(decoded)))
}
