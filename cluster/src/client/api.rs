//! A call to the API server: within the rate limit, retried by one rule, and never waiting on a dead connection.

use std::cell::RefCell;
use std::pin::pin;
use std::sync::Arc;
use std::time::{Duration, Instant};

use csrkit::{Authority, Timestamp};
use http_body_util::{BodyExt, Full};
use hyper::body::{Bytes, Incoming};
use hyper::header::{ACCEPT, CONTENT_TYPE, RETRY_AFTER};
use hyper::{Method, Request, Response, StatusCode};
use kube::Config;
use serde::Serialize;
use tokio::sync::Mutex;
use tokio::time::{sleep, timeout};
use tracing::warn;

use super::connection::{Connection, Origin};
use super::error::ApiError;
use super::object::{Key, Object, Resource};
use super::server_clock::ServerClock;
use super::session::{Doubt, Session};
use super::throttle::Throttle;
use super::transport::Transport;
use crate::runtime::Error;

/// How long the server may say nothing before its connections count as dead.
pub(super) const SILENCE: Duration = Duration::from_secs(20);
/// As many as client-go makes.
const MOST_RETRIES: u32 = 10;
const RETRY_TO_LOG: u32 = 3;
const USUAL_RETRY_SECONDS: u64 = 1;
const LONGEST_RETRY_SECONDS: u64 = 60;
/// The API server takes no body over 3 MiB, but escaping can make an object six times as long.
pub(super) const LARGEST_OBJECT: usize = 20 << 20;
const JSON: &str = "application/json";

pub(crate) struct Api {
    /// As a rule, they are also those whose clients the API server lets in.
    pub(crate) server_cas: Vec<Authority>,
    /// Set if we log in as a pod.
    pub(crate) own_namespace: Option<String>,
    session: Mutex<Session>,
    throttle: Option<Throttle>,
    silence: Duration,
    /// Set while the server cannot be reached, or does not know us.
    outage: RefCell<Option<ApiError>>,
    clock: ServerClock,
}

/// The body of an answer, as it arrives.
pub(super) struct Answer {
    body: Incoming,
    transport: Arc<Transport>,
    silence: Duration,
    is_read: bool,
}

impl Api {
    pub(crate) async fn connect(connection: &Connection) -> Result<Self, Error> {
        let (config, origin) = connection.find()?;
        let mut api = Self::of(Session::open(config, Some(origin)).await?, SILENCE);
        api.throttle = connection.limit.map(|(rate, burst)| Throttle::new(rate, burst));
        Ok(api)
    }

    pub(crate) async fn new(config: Config) -> Result<Self, Error> {
        Ok(Self::of(Session::open(config, None).await?, SILENCE))
    }

    /// One for another thread, with connections of its own and no rate limit.
    pub(crate) async fn fork(&self, silence: Duration) -> Result<Self, Error> {
        let mut session = self.session.lock().await.clone();
        session.reconnect()?;
        Ok(Self::of(session, silence))
    }

    fn of(session: Session, silence: Duration) -> Self {
        let Session { config, origin, .. } = &session;
        Self {
            server_cas: cas_of(config),
            own_namespace: matches!(origin, Some(Origin::Pod)).then(|| config.default_namespace.trim().into()),
            session: Mutex::new(session),
            throttle: None,
            silence,
            outage: RefCell::default(),
            clock: ServerClock::default(),
        }
    }

    pub(crate) fn outage(&self) -> Option<ApiError> {
        self.outage.borrow().clone()
    }

    /// What the server's clock says now, to within about two seconds. None until an answer has had a date.
    pub(crate) fn server_time(&self) -> Option<Timestamp> {
        self.clock.time_at(Instant::now())
    }

    /// The session reads them again from time to time.
    pub(crate) async fn current_server_cas(&self) -> Vec<Authority> {
        cas_of(&self.session.lock().await.config)
    }

    /// Leaves the connections that are open, which may have died unseen.
    pub(crate) async fn reconnect(&self) {
        let _ = self.session.lock().await.reconnect();
    }

    pub(crate) async fn get(&self, resource: Resource, key: &Key) -> Result<Option<Object>, ApiError> {
        match self.read(&resource.path_of(key)).await {
            Err(error) if error.is_not_found() => Ok(None),
            answer => to_object(&answer?).map(Some),
        }
    }

    pub(crate) async fn create(
        &self,
        resource: Resource,
        namespace: &str,
        body: impl Serialize,
    ) -> Result<Object, ApiError> {
        to_object(&self.write(Method::POST, &resource.path(namespace), body).await?)
    }

    pub(crate) async fn read(&self, path: &str) -> Result<Vec<u8>, ApiError> {
        self.open(path).await?.whole().await
    }

    /// A `PATCH` is a JSON patch if the body is a list, and else a merge patch.
    pub(crate) async fn write(&self, method: Method, path: &str, body: impl Serialize) -> Result<Vec<u8>, ApiError> {
        let body = Bytes::from(serde_json::to_vec(&body)?);
        patiently(|| self.call(method.clone(), path, body.clone())).await?.whole().await
    }

    /// For what must not keep its turn while a busy server is waited out.
    pub(super) async fn write_once(&self, method: Method, path: &str, body: impl Serialize) -> Result<(), ApiError> {
        self.call(method, path, serde_json::to_vec(&body)?.into()).await?.whole().await.map(drop)
    }

    pub(super) async fn open(&self, path: &str) -> Result<Answer, ApiError> {
        patiently(|| self.open_once(path)).await
    }

    /// For a caller that must know of any wait.
    pub(super) async fn open_once(&self, path: &str) -> Result<Answer, ApiError> {
        self.call(Method::GET, path, Bytes::new()).await
    }

    /// As DER. None if the server is reached without TLS.
    pub(crate) async fn server_certificate(&self) -> Result<Option<Vec<u8>>, ApiError> {
        let transport = self.with_session(async |session| session.transport().await).await?;
        transport.unless_silent(self.silence, false, transport.server_certificate()).await?
    }

    async fn call(&self, method: Method, path: &str, body: Bytes) -> Result<Answer, ApiError> {
        let is_read = method == Method::GET;
        let media_type = match method {
            Method::PATCH if body.starts_with(b"[") => "application/json-patch+json",
            Method::PATCH => "application/merge-patch+json",
            _ => JSON,
        };
        let request = Request::builder().method(method).uri(path).header(ACCEPT, JSON).header(CONTENT_TYPE, media_type);
        let request = request.body(Full::new(body)).map_err(|error| ApiError::new(Some(400), &error.to_string()))?;
        let outcome = match self.send(request.clone(), is_read).await {
            Err((error, true)) if error.is_unauthorized() => self.send(request, is_read).await,
            outcome => outcome,
        };
        let outcome = outcome.map_err(|(error, _)| error);
        let outage = outcome.as_ref().err().filter(|error| error.code.is_none() && is_read || error.is_unauthorized());
        self.outage.replace(outage.cloned());
        outcome
    }

    /// An error comes with whether the credentials have changed since.
    async fn send(&self, request: Request<Full<Bytes>>, is_read: bool) -> Result<Answer, (ApiError, bool)> {
        if let Some(throttle) = &self.throttle {
            throttle.wait().await;
        }
        let transport =
            self.with_session(async |session| session.transport().await).await.map_err(|error| (error, false))?;
        let exchange = async {
            let response = transport.unless_silent(self.silence, is_read, transport.send(request)).await??;
            self.clock.observe(response.headers(), Instant::now());
            let (status, retry_after) = (response.status(), pause_asked_for(&response));
            let answer =
                Answer { body: response.into_body(), transport: transport.clone(), silence: self.silence, is_read };
            if status.is_success() {
                return Ok(answer);
            }
            let mut error = ApiError::of_answer(status, &answer.whole().await?);
            error.retry_after = retry_after;
            Err(error)
        };
        let error = match exchange.await {
            Ok(answer) => return Ok(answer),
            Err(error) => error,
        };
        let doubt = match error.code {
            None => Doubt::Files,
            Some(401) => Doubt::Credentials,
            Some(_) => return Err((error, false)),
        };
        Err((error, self.with_session(async |session| session.doubt(&transport, doubt).await).await))
    }

    /// A plugin that hangs stops every call, which must not go untold.
    async fn with_session<T>(&self, work: impl AsyncFnOnce(&mut Session) -> T) -> T {
        let mut work = pin!(async { work(&mut *self.session.lock().await).await });
        if let Ok(done) = timeout(self.silence, &mut work).await {
            return done;
        }
        let error = ApiError::new(None, "the exec plugin has yet to give new credentials");
        if self.outage.replace(Some(error.clone())).is_none() {
            warn!(%error, "cannot call the API server");
        }
        work.await
    }
}

/// The one rule for a busy server. It has done nothing, so even a write is safe to repeat.
async fn patiently<F: Future<Output = Result<Answer, ApiError>>>(call: impl Fn() -> F) -> Result<Answer, ApiError> {
    for retry in 1..=MOST_RETRIES {
        match call().await {
            Err(ref error @ ApiError { retry_after: Some(pause), .. }) => {
                if retry == RETRY_TO_LOG {
                    warn!(%error, "the API server is busy");
                }
                sleep(pause).await;
            }
            outcome => return outcome,
        }
    }
    call().await
}

impl Answer {
    /// None at its end.
    pub(super) async fn chunk(&mut self) -> Result<Option<Bytes>, ApiError> {
        let frame = self.transport.unless_silent(self.silence, self.is_read, self.body.frame()).await?;
        let frame = frame.transpose().map_err(|error| ApiError::unreachable(&error))?;
        Ok(frame.map(|frame| frame.into_data().unwrap_or_default()))
    }

    async fn whole(mut self) -> Result<Vec<u8>, ApiError> {
        let mut whole = Vec::new();
        while let Some(chunk) = self.chunk().await? {
            whole.extend_from_slice(&chunk);
            if whole.len() > LARGEST_OBJECT {
                return Err(ApiError::new(None, "the answer is larger than any object"));
            }
        }
        Ok(whole)
    }
}

fn pause_asked_for<B>(response: &Response<B>) -> Option<Duration> {
    let asked = response.headers().get(RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse::<u64>().ok());
    let seconds = match response.status() {
        StatusCode::TOO_MANY_REQUESTS => asked.unwrap_or(USUAL_RETRY_SECONDS),
        StatusCode::SERVICE_UNAVAILABLE => asked?,
        _ => return None,
    };
    Some(Duration::from_secs(seconds.min(LONGEST_RETRY_SECONDS)))
}

fn cas_of(config: &Config) -> Vec<Authority> {
    config.root_cert.iter().flatten().filter_map(|der| Authority::new(der).ok()).collect()
}

fn to_object(answer: &[u8]) -> Result<Object, ApiError> {
    Ok(Object::new(serde_json::from_slice(answer)?)?)
}
