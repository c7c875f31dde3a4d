//! A call to the API server: within the rate limit, retried by one rule, and never waiting on a dead connection.

use std::cell::RefCell;
use std::pin::pin;
use std::sync::Arc;
use std::time::{Duration, Instant};

use csrkit::{Authority, Timestamp};
use csrkit_store::Backoff;
use http_body_util::Full;
use hyper::body::Bytes;
use hyper::header::{ACCEPT, CONTENT_TYPE, HeaderValue, RETRY_AFTER};
use hyper::{Method, Request, Version};
use kube::Config;
use serde::Serialize;
use tokio::sync::Mutex;
use tokio::time::{sleep, timeout};
use tracing::warn;

use super::answer::Answer;
use super::connection::{Connection, Origin};
use super::error::ApiError;
use super::object::{Key, Object, Resource};
use super::outage::Outage;
use super::server_clock::ServerClock;
use super::session::Session;
use super::throttle::Throttle;
use super::transport::{PROBE_PATH, Purpose, Timeout, Transport};
use crate::runtime::Error;

/// The API server itself gives up on a call after 60 s, and says why.
const CALL_TIMEOUT: Timeout = Timeout { limit: Duration::from_secs(65), reconnects: false };
/// An exec plugin that takes longer counts as an outage.
const SLOW_LOGIN: Duration = Duration::from_secs(20);
const MAINTENANCE_INTERVAL: Duration = Duration::from_secs(5);
/// This is client-go's limit too.
const MAX_RETRIES: u32 = 10;
const RETRIES_BEFORE_WARNING: u32 = 2;
const BUSY_BACKOFF: Backoff = Backoff::new(Duration::from_millis(250), Duration::from_secs(2));
const JSON: &str = "application/json";

pub(crate) struct Api {
    /// The CAs that verify the server. Usually they also verify its clients.
    pub(crate) server_cas: Vec<Authority>,
    /// The pod's namespace, if we log in with its service account.
    pub(crate) own_namespace: Option<String>,
    session: Mutex<Session>,
    throttle: Option<Throttle>,
    outage: RefCell<Outage>,
    clock: ServerClock,
}

impl Api {
    pub(crate) async fn connect(connection: &Connection) -> Result<Self, Error> {
        let (config, origin) = connection.find()?;
        let mut api = Self::of(Session::open(config, Some(origin), CALL_TIMEOUT).await?);
        api.throttle = connection.limit.map(|(rate, burst)| Throttle::new(rate, burst));
        Ok(api)
    }

    pub(crate) async fn new(config: Config) -> Result<Self, Error> {
        Ok(Self::of(Session::open(config, None, CALL_TIMEOUT).await?))
    }

    /// Creates a client for another thread, with its own connections and no rate limit. A call fails once the server
    /// has been silent for `limit`, and the next call then uses a new connection.
    pub(crate) async fn fork(&self, limit: Duration) -> Result<Self, Error> {
        let mut session = self.session.lock().await.clone();
        session.timeout = Timeout { limit, reconnects: true };
        session.reconnect()?;
        Ok(Self::of(session))
    }

    fn of(session: Session) -> Self {
        let Session { config, origin, .. } = &session;
        Self {
            server_cas: cas_of(config),
            own_namespace: matches!(origin, Some(Origin::Pod)).then(|| config.default_namespace.trim().into()),
            session: Mutex::new(session),
            throttle: None,
            outage: Outage::new(Instant::now()).into(),
            clock: ServerClock::default(),
        }
    }

    /// Returns the error while the server cannot be reached, or rejects our credentials. While any watch runs, this is
    /// at most about a minute old.
    pub(crate) fn outage(&self) -> Option<ApiError> {
        self.outage.borrow().error.clone()
    }

    /// What the server's clock says now, to within about two seconds. None until an answer has had a date.
    pub(crate) fn server_time(&self) -> Option<Timestamp> {
        self.clock.time_at(Instant::now())
    }

    /// Returns the server's CAs, which are read again every 30 s.
    pub(crate) async fn current_server_cas(&self) -> Vec<Authority> {
        let mut session = self.session.lock().await;
        session.reread_if_due().await;
        cas_of(&session.config)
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
        retry_while_busy(|| self.call(method.clone(), path, body.clone(), Purpose::Call)).await?.whole().await
    }

    /// Writes without retries, for callers that must not hold their slot while the server is busy.
    pub(super) async fn write_once(&self, method: Method, path: &str, body: impl Serialize) -> Result<(), ApiError> {
        self.call(method, path, serde_json::to_vec(&body)?.into(), Purpose::Call).await?.whole().await.map(drop)
    }

    pub(super) async fn open(&self, path: &str) -> Result<Answer, ApiError> {
        retry_while_busy(|| self.call(Method::GET, path, Bytes::new(), Purpose::Call)).await
    }

    /// It is not retried here, since the caller must know of any wait.
    pub(super) async fn open_watch(&self, path: &str) -> Result<Answer, ApiError> {
        self.call(Method::GET, path, Bytes::new(), Purpose::Watch).await
    }

    /// Runs beside a watch, and keeps the credentials and the outage up to date while there are no other calls. Returns
    /// once `used` has been replaced, so that the watch can reconnect too.
    pub(super) async fn maintain_until_replaced(&self, used: &Arc<Transport>) {
        loop {
            sleep(MAINTENANCE_INTERVAL).await;
            if self.transport().await.is_ok_and(|current| !Arc::ptr_eq(&current, used)) {
                return;
            }
            let is_check_due = self.outage.borrow_mut().claim_check(Instant::now());
            if is_check_due && let Ok(answer) = self.call(Method::GET, PROBE_PATH, Bytes::new(), Purpose::Call).await {
                let _ = answer.whole().await;
            }
        }
    }

    /// Returns the server's certificate as DER, or None if it is reached without TLS.
    pub(crate) async fn server_certificate(&self) -> Result<Option<Vec<u8>>, ApiError> {
        self.transport().await?.server_certificate().await
    }

    async fn call(&self, method: Method, path: &str, body: Bytes, purpose: Purpose) -> Result<Answer, ApiError> {
        let is_read = method == Method::GET;
        let media_type = match method {
            Method::PATCH if body.starts_with(b"[") => "application/json-patch+json",
            Method::PATCH => "application/merge-patch+json",
            _ => JSON,
        };
        let request = Request::builder()
            .method(method)
            .uri(path)
            .header(ACCEPT, HeaderValue::from_static(JSON))
            .header(CONTENT_TYPE, HeaderValue::from_static(media_type))
            .body(Full::new(body))
            .map_err(|error| ApiError::new(Some(400), &error.to_string()))?;
        let outcome = match self.send(&request, purpose).await {
            Err(error) if error.is_unauthorized() && error.has_new_credentials => self.send(&request, purpose).await,
            outcome => outcome,
        };
        self.outage.borrow_mut().observe(outcome.as_ref().err(), is_read, Instant::now());
        outcome
    }

    async fn send(&self, request: &Request<Full<Bytes>>, purpose: Purpose) -> Result<Answer, ApiError> {
        if let Some(throttle) = &self.throttle {
            throttle.wait().await;
        }
        let transport = self.transport().await?;
        let exchange = async {
            let (head, body) = transport.in_time(transport.send(request, purpose)).await?.into_parts();
            self.clock.observe(&head.headers, Instant::now());
            let answer = Answer { body, transport: transport.clone(), is_http2: head.version == Version::HTTP_2 };
            if head.status.is_success() {
                return Ok(answer);
            }
            let retry_after = head.headers.get(RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse().ok());
            Err(ApiError::of_answer(head.status, retry_after, &answer.whole().await?))
        };
        match exchange.await {
            // A call also gets no answer if either side does not trust the other's certificate.
            Err(mut error) if error.code.is_none() || error.is_unauthorized() => {
                let recheck = async |session: &mut Session| session.recheck(&transport, error.is_unauthorized()).await;
                error.has_new_credentials = self.with_session(recheck).await;
                Err(error)
            }
            outcome => outcome,
        }
    }

    async fn transport(&self) -> Result<Arc<Transport>, ApiError> {
        let transport = self.with_session(async |session| session.transport().await).await;
        transport.inspect_err(|error| self.outage.borrow_mut().error = Some(error.clone()))
    }

    /// A plugin that hangs stops every call, which must be reported.
    async fn with_session<T>(&self, work: impl AsyncFnOnce(&mut Session) -> T) -> T {
        let mut work = pin!(async { work(&mut *self.session.lock().await).await });
        if let Ok(done) = timeout(SLOW_LOGIN, &mut work).await {
            return done;
        }
        let error = ApiError::new(None, "the exec plugin has yet to give new credentials");
        if self.outage.borrow_mut().error.replace(error.clone()).is_none() {
            warn!(%error, "cannot call the API server");
        }
        work.await
    }
}

/// Retries while the server is busy. A busy server has done nothing, so even a write is safe to repeat.
async fn retry_while_busy<F: Future<Output = Result<Answer, ApiError>>>(
    call: impl Fn() -> F,
) -> Result<Answer, ApiError> {
    let mut retries = 0;
    loop {
        match call().await {
            Err(error) if error.is_busy() && retries < MAX_RETRIES => {
                if retries == RETRIES_BEFORE_WARNING {
                    warn!(%error, "the API server is busy");
                }
                sleep(BUSY_BACKOFF.delay(retries).max(error.retry_after.unwrap_or_default())).await;
                retries += 1;
            }
            outcome => return outcome,
        }
    }
}

fn cas_of(config: &Config) -> Vec<Authority> {
    config.root_cert.iter().flatten().filter_map(|der| Authority::new(der).ok()).collect()
}

fn to_object(answer: &[u8]) -> Result<Object, ApiError> {
    Ok(Object::new(serde_json::from_slice(answer)?)?)
}
