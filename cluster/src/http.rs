//! `/metrics`, `/healthz` and `/readyz`.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, Response, StatusCode};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::TcpListener;

use crate::runtime::Error;

const PAUSE_AFTER_ERROR: Duration = Duration::from_millis(100);

pub(crate) trait Probes: Send + Sync + 'static {
    const CONTENT_TYPE: &str;

    fn encode(&self) -> String;

    fn is_ready(&self) -> bool;
}

/// Returns once it listens, and serves in the background.
pub(crate) async fn serve(address: SocketAddr, metrics: Arc<impl Probes>) -> Result<(), Error> {
    let listener = TcpListener::bind(address).await.map_err(|error| format!("cannot listen on {address}: {error}"))?;
    tokio::spawn(async move {
        loop {
            let Ok((stream, _)) = listener.accept().await else {
                tokio::time::sleep(PAUSE_AFTER_ERROR).await;
                continue;
            };
            let metrics = metrics.clone();
            let service =
                service_fn(move |request: Request<_>| std::future::ready(answer(request.uri().path(), &*metrics)));
            // The timer closes a connection that sends nothing.
            tokio::spawn(
                http1::Builder::new().timer(TokioTimer::new()).serve_connection(TokioIo::new(stream), service),
            );
        }
    });
    Ok(())
}

fn answer<P: Probes>(path: &str, metrics: &P) -> hyper::http::Result<Response<String>> {
    let plain = |status, text: &str| Response::builder().status(status).body(format!("{text}\n"));
    match path {
        "/metrics" => Response::builder().header("content-type", P::CONTENT_TYPE).body(metrics.encode()),
        "/readyz" if !metrics.is_ready() => plain(StatusCode::SERVICE_UNAVAILABLE, "not ready"),
        "/healthz" | "/readyz" => plain(StatusCode::OK, "ok"),
        _ => plain(StatusCode::NOT_FOUND, "not found"),
    }
}
