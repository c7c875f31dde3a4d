//! `/metrics`, `/healthz` and `/readyz`, on a thread that no work can hold up.

use std::collections::VecDeque;
use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, Response, StatusCode};
use hyper_util::rt::TokioIo;
use socket2::{Domain, Socket, Type};
use tokio::net::TcpListener;
use tokio::task::JoinHandle;
use tokio::time::{sleep, timeout};

use crate::runtime::{Error, new_runtime};

const PAUSE_AFTER_ERROR: Duration = Duration::from_millis(100);
/// Anyone in the cluster can connect, so a connection is bounded in size, number and time.
const MAX_HEADER_BYTES: usize = 16 << 10;
const MAX_CONNECTIONS: usize = 128;
const CONNECTION_TIMEOUT: Duration = Duration::from_secs(10);
const BACKLOG: i32 = 1024;

pub(crate) trait Probes: Send + Sync + 'static {
    const CONTENT_TYPE: &str;

    fn encode(&self) -> String;

    fn is_alive(&self) -> bool {
        true
    }

    /// The reasons why the process is not ready.
    fn problems(&self) -> Vec<String>;
}

/// Starts the server's thread, and returns once it is listening.
pub(crate) fn serve(address: SocketAddr, probes: Arc<impl Probes>) -> Result<(), Error> {
    let runtime = new_runtime()?;
    let listener = listen(address).map_err(|error| format!("cannot listen on {address}: {error}"))?;
    let listener = {
        let _entered = runtime.enter();
        TcpListener::from_std(listener)?
    };
    std::thread::spawn(move || runtime.block_on(accept(listener, probes)));
    Ok(())
}

/// As in Go, `[::]` takes both kinds of address, or IPv4 alone on a machine that has no IPv6.
fn listen(address: SocketAddr) -> io::Result<std::net::TcpListener> {
    let is_everywhere = address.ip() == Ipv6Addr::UNSPECIFIED;
    let socket = match Socket::new(Domain::for_address(address), Type::STREAM, None) {
        Err(_) if is_everywhere => return listen((Ipv4Addr::UNSPECIFIED, address.port()).into()),
        socket => socket?,
    };
    if is_everywhere {
        socket.set_only_v6(false)?;
    }
    socket.set_reuse_address(cfg!(unix))?;
    socket.set_nonblocking(true)?;
    socket.bind(&address.into())?;
    socket.listen(BACKLOG)?;
    Ok(socket.into())
}

async fn accept(listener: TcpListener, probes: Arc<impl Probes>) {
    let mut open = VecDeque::<JoinHandle<_>>::new();
    loop {
        let Ok((stream, _)) = listener.accept().await else {
            sleep(PAUSE_AFTER_ERROR).await;
            continue;
        };
        // Close the oldest connection. Refusing the newest would let idle connections lock out the kubelet's probe.
        open.retain(|connection| !connection.is_finished());
        if open.len() >= MAX_CONNECTIONS
            && let Some(oldest) = open.pop_front()
        {
            oldest.abort();
        }
        let probes = probes.clone();
        let service = service_fn(move |request: Request<_>| std::future::ready(answer(request.uri().path(), &*probes)));
        let mut server = http1::Builder::new();
        let connection =
            server.keep_alive(false).max_buf_size(MAX_HEADER_BYTES).serve_connection(TokioIo::new(stream), service);
        open.push_back(tokio::spawn(timeout(CONNECTION_TIMEOUT, connection)));
        tokio::task::yield_now().await;
    }
}

fn answer<P: Probes>(path: &str, probes: &P) -> hyper::http::Result<Response<String>> {
    let plain = |status, text: &str| {
        Response::builder().status(status).header("content-type", "text/plain; charset=utf-8").body(format!("{text}\n"))
    };
    match path {
        "/metrics" => Response::builder().header("content-type", P::CONTENT_TYPE).body(probes.encode()),
        "/healthz" | "/readyz" if !probes.is_alive() => plain(StatusCode::SERVICE_UNAVAILABLE, "the work is blocked"),
        "/healthz" => plain(StatusCode::OK, "ok"),
        "/readyz" => match probes.problems().join("\n").as_str() {
            "" => plain(StatusCode::OK, "ok"),
            problems => plain(StatusCode::SERVICE_UNAVAILABLE, &format!("not ready\n{problems}")),
        },
        _ => plain(StatusCode::NOT_FOUND, "not found"),
    }
}
