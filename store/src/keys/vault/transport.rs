//! The connections that ureq lacks: to a Unix socket, and over TLS with our own verifier and server name.

use std::io::{self, ErrorKind, Read, Write};
use std::path::PathBuf;

use rustls::pki_types::ServerName;
use rustls::{ClientConnection, StreamOwned};
use socket2::{Domain, SockAddr, Socket, Type};
use ureq::config::Config;
use ureq::http::Uri;
use ureq::unversioned::resolver::{DefaultResolver, ResolvedSocketAddrs, Resolver};
use ureq::unversioned::transport::{
    Buffers, ConnectProxyConnector, ConnectionDetails, Connector, Either, LazyBuffers, NextTimeout, TcpConnector,
    Transport, TransportAdapter,
};
use ureq::{Agent, Error};

use super::tls::Tls;

pub(super) fn socket_agent(config: Config, path: PathBuf) -> Agent {
    Agent::with_parts(config, SocketConnector(path), NoResolver)
}

/// An error in `tls` is reported by each call that needs TLS.
pub(super) fn tcp_agent(config: Config, tls: Result<Tls, String>) -> Agent {
    let connector = ().chain(ConnectProxyConnector::default()).chain(TcpConnector::default()).chain(TlsConnector(tls));
    Agent::with_parts(config, connector, DefaultResolver::default())
}

/// A byte stream that ureq can use as a connection.
trait Stream: Read + Write + Send + Sync + 'static {
    const IS_TLS: bool;

    fn limit_time(&mut self, timeout: NextTimeout) -> Result<(), Error>;

    /// Whether an idle connection can be used again.
    fn is_open(&mut self) -> bool;

    /// The real cause of a failed write, if the server has sent one.
    fn explain(&mut self, error: io::Error) -> io::Error {
        error
    }
}

struct Connection<S> {
    stream: S,
    buffers: LazyBuffers,
}

impl<S> Connection<S> {
    fn new(stream: S, config: &Config) -> Self {
        Self { stream, buffers: LazyBuffers::new(config.input_buffer_size(), config.output_buffer_size()) }
    }
}

impl<S> std::fmt::Debug for Connection<S> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Connection").finish_non_exhaustive()
    }
}

impl<S: Stream> Transport for Connection<S> {
    fn buffers(&mut self) -> &mut dyn Buffers {
        &mut self.buffers
    }

    fn transmit_output(&mut self, amount: usize, timeout: NextTimeout) -> Result<(), Error> {
        self.stream.limit_time(timeout)?;
        let written = self.stream.write_all(&self.buffers.output()[..amount]).and_then(|()| self.stream.flush());
        written.map_err(|error| to_ureq_error(self.stream.explain(error), timeout))
    }

    fn await_input(&mut self, timeout: NextTimeout) -> Result<bool, Error> {
        self.stream.limit_time(timeout)?;
        loop {
            match self.stream.read(self.buffers.input_append_buf()) {
                Ok(amount) => {
                    self.buffers.input_appended(amount);
                    return Ok(amount > 0);
                }
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return Err(to_ureq_error(error, timeout)),
            }
        }
    }

    fn is_open(&mut self) -> bool {
        self.stream.is_open()
    }

    fn is_tls(&self) -> bool {
        S::IS_TLS
    }
}

fn to_ureq_error(error: io::Error, timeout: NextTimeout) -> Error {
    match error.kind() {
        ErrorKind::WouldBlock | ErrorKind::TimedOut => Error::Timeout(timeout.reason),
        _ => error.into(),
    }
}

#[derive(Debug)]
struct TlsConnector(Result<Tls, String>);

type TlsStream = StreamOwned<ClientConnection, TransportAdapter>;

impl<In: Transport> Connector<In> for TlsConnector {
    type Out = Either<In, Connection<TlsStream>>;

    fn connect(&self, details: &ConnectionDetails, chained: Option<In>) -> Result<Option<Self::Out>, Error> {
        let plain = chained.ok_or(Error::ConnectionFailed)?;
        if !details.needs_tls() {
            return Ok(Some(Either::A(plain)));
        }
        let tls = self.0.as_ref().map_err(|error| io::Error::other(error.clone()))?;
        let host = details.uri.host().unwrap_or_default().trim_matches(['[', ']']);
        let name = match &tls.server_name {
            Some(name) => name.clone(),
            None => ServerName::try_from(host.to_owned()).map_err(io::Error::other)?,
        };
        // The handshake happens at the first write, and so within the time that is left for the call.
        let session = ClientConnection::new(tls.config.clone(), name).map_err(io::Error::other)?;
        let stream = StreamOwned::new(session, TransportAdapter::new(plain.boxed(), details.current_time.clone()));
        Ok(Some(Either::B(Connection::new(stream, details.config))))
    }
}

impl Stream for TlsStream {
    const IS_TLS: bool = true;

    fn limit_time(&mut self, timeout: NextTimeout) -> Result<(), Error> {
        self.sock.set_timeout(timeout);
        Ok(())
    }

    fn is_open(&mut self) -> bool {
        self.sock.get_mut().is_open()
    }

    /// In TLS 1.3 a server refuses a client's certificate when the client is already writing its request.
    fn explain(&mut self, error: io::Error) -> io::Error {
        let is_closed = matches!(error.kind(), ErrorKind::BrokenPipe | ErrorKind::ConnectionReset);
        if is_closed
            && self.conn.read_tls(&mut self.sock).is_ok()
            && let Err(alert) = self.conn.process_new_packets()
        {
            return io::Error::new(ErrorKind::InvalidData, alert);
        }
        error
    }
}

#[derive(Debug)]
struct SocketConnector(PathBuf);

impl Connector for SocketConnector {
    type Out = Connection<Socket>;

    fn connect(&self, details: &ConnectionDetails, _: Option<()>) -> Result<Option<Self::Out>, Error> {
        // Unlike the standard library's, this socket can have a timeout while it waits in a full backlog.
        let mut socket = Socket::new(Domain::UNIX, Type::STREAM, None)?;
        socket.limit_time(details.timeout)?;
        socket.connect(&SockAddr::unix(&self.0)?).map_err(|error| to_ureq_error(error, details.timeout))?;
        Ok(Some(Connection::new(socket, details.config)))
    }
}

impl Stream for Socket {
    const IS_TLS: bool = false;

    fn limit_time(&mut self, timeout: NextTimeout) -> Result<(), Error> {
        // To the kernel, less than a microsecond would mean no limit.
        if timeout.after.as_micros() == 0 {
            return Err(Error::Timeout(timeout.reason));
        }
        let limit = timeout.not_zero().map(|limit| *limit);
        Ok(self.set_read_timeout(limit).and_then(|()| self.set_write_timeout(limit))?)
    }

    fn is_open(&mut self) -> bool {
        let probe = self.set_nonblocking(true).and_then(|()| self.read(&mut [0]));
        probe.is_err_and(|error| error.kind() == ErrorKind::WouldBlock) && self.set_nonblocking(false).is_ok()
    }
}

/// A Unix socket has no host name to look up.
#[derive(Debug)]
struct NoResolver;

impl Resolver for NoResolver {
    fn resolve(&self, _: &Uri, _: &Config, _: NextTimeout) -> Result<ResolvedSocketAddrs, Error> {
        Ok(self.empty())
    }
}
