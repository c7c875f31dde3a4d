//! The calls to the API server, each within the rate limit and a deadline.

use std::error::Error as _;
use std::fmt::{self, Debug};
use std::time::Duration;

use csrkit::objects::{Condition, StatusChange};
use csrkit::{AccessReview, Authority, Manifest, printable};
use futures_util::{Stream, StreamExt, TryStreamExt, stream};
use hyper::Method;
use k8s_openapi::api::authentication::v1::SelfSubjectReview;
use k8s_openapi::api::authorization::v1::{ResourceAttributes, SubjectAccessReview, SubjectAccessReviewSpec};
use k8s_openapi::api::core::v1::Event;
use k8s_openapi::jiff::Timestamp;
use kube::api::{ListParams, PostParams};
use kube::client::ClientBuilder;
use kube::runtime::watcher;
use kube::{Client, Config, Resource, ResourceExt};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use super::connection::Connection;
use super::credentials;
use super::handshake;
pub(crate) use super::stored::Csr;
use super::stored::change_status;
use super::throttle::Throttle;
use crate::runtime::Error;

pub(crate) const GROUP: &str = "certificates.k8s.io";
pub(crate) const CSRS: &str = "certificatesigningrequests";
/// Where Kubernetes keeps the Events of objects that have no namespace.
pub(crate) const EVENT_NAMESPACE: &str = "default";
pub(crate) const PAGE_SIZE: u32 = 250;
/// How long the server keeps one watch open.
pub(crate) const WATCH_TIME: Duration = Duration::from_secs(60);
const DEADLINE: Duration = Duration::from_secs(30);
/// The API's limit is 1 kB.
const LONGEST_EVENT_CHARS: usize = 900;

pub(crate) struct Api {
    pub(crate) client: Client,
    /// As a rule, they are also those whose clients the API server lets in.
    pub(crate) server_cas: Vec<Authority>,
    config: Config,
    throttle: Option<Throttle>,
}

#[derive(Debug)]
pub(crate) struct ApiError {
    /// None if the server did not answer.
    pub(crate) code: Option<u16>,
    message: String,
}

impl Api {
    pub(crate) async fn connect(connection: &Connection) -> Result<Self, Error> {
        Self::new(connection.config().await?, connection.limit).await
    }

    pub(crate) async fn new(mut config: Config, limit: Option<(f64, u32)>) -> Result<Self, Error> {
        // Callers retry, with the latest version of each request.
        config.default_retry = false;
        // Or a list on a connection that has gone silent would stop all work for ever.
        config.read_timeout = Some(WATCH_TIME + DEADLINE);
        let server_cas = config.root_cert.iter().flatten().filter_map(|der| Authority::new(der).ok()).collect();
        let bearer = credentials::take_over(&mut config).await?;
        let builder = ClientBuilder::try_from(config.clone()).map_err(without_proxy)?;
        let client = match bearer {
            Some(bearer) => bearer.add_to(builder),
            None => builder.build(),
        };
        Ok(Self { client, server_cas, config, throttle: limit.map(|(rate, burst)| Throttle::new(rate, burst)) })
    }

    pub(crate) async fn call<T>(&self, call: impl Future<Output = kube::Result<T>>) -> Result<T, ApiError> {
        if let Some(throttle) = &self.throttle {
            throttle.wait().await;
        }
        within(DEADLINE, call).await
    }

    pub(crate) fn all<K: Resource<DynamicType = ()>>(&self) -> kube::Api<K> {
        kube::Api::all(self.client.clone())
    }

    /// Every object of a kind, a page at a time.
    pub(crate) fn list<K>(&self) -> impl Stream<Item = Result<K, ApiError>>
    where
        K: Resource<DynamicType = ()> + Clone + Debug + DeserializeOwned,
    {
        let next_page = move |params: Option<ListParams>| async move {
            let Some(params) = params else { return Ok::<_, ApiError>(None) };
            let page = self.call(self.all::<K>().list(&params)).await?;
            let next =
                page.metadata.continue_.filter(|token| !token.is_empty()).map(|token| params.continue_token(&token));
            Ok(Some((stream::iter(page.items).map(Ok), next)))
        };
        stream::try_unfold(Some(ListParams::default().limit(PAGE_SIZE)), next_page).try_flatten()
    }

    /// The events of one object.
    pub(crate) fn watch_one<K>(&self, name: &str) -> impl Stream<Item = watcher::Result<watcher::Event<K>>> + use<K>
    where
        K: Resource<DynamicType = ()> + Clone + Debug + DeserializeOwned + Send + 'static,
    {
        let name = name.replace('\\', "\\\\").replace(',', "\\,").replace('=', "\\=");
        let config = watcher::Config::default().fields(&format!("metadata.name={name}"));
        watcher::watcher(self.all(), config.timeout(WATCH_TIME.as_secs() as u32))
    }

    pub(crate) async fn get(&self, name: &str) -> Result<Option<Csr>, ApiError> {
        match self.exchange(Method::GET, path_of(name), &()).await {
            Err(error) if error.code == Some(404) => Ok(None),
            answer => serde_json::from_str(&answer?).map_err(|error| kube::Error::SerdeError(error).into()),
        }
    }

    pub(crate) async fn create_or_get(&self, name: &str, manifest: &Manifest) -> Result<Csr, ApiError> {
        let answer = match self.exchange(Method::POST, Csr::url_path(&(), None), manifest).await {
            Err(error) if error.code == Some(409) => self.exchange(Method::GET, path_of(name), &()).await,
            answer => answer,
        };
        serde_json::from_str(&answer?).map_err(|error| kube::Error::SerdeError(error).into())
    }

    /// As DER. None if the server is reached without TLS.
    pub(crate) async fn server_certificate(&self) -> Result<Option<Vec<u8>>, ApiError> {
        self.call(async { handshake::server_certificate(&self.config).await.map_err(kube::Error::Service) }).await
    }

    pub(crate) async fn username(&self) -> Result<String, ApiError> {
        let question = SelfSubjectReview::default();
        let answer: SelfSubjectReview = self.call(self.all().create(&PostParams::default(), &question)).await?;
        Ok(answer.status.and_then(|status| status.user_info?.username).unwrap_or_default())
    }

    /// The object's resourceVersion makes this lose a race rather than overwrite.
    pub(crate) async fn replace(&self, subresource: &str, csr: &Csr) -> Result<(), ApiError> {
        self.send(Method::PUT, format!("{}/{subresource}", path_of(&csr.name_any())), csr).await
    }

    /// Not a newer request of the same name.
    pub(crate) async fn delete(&self, csr: &Csr) -> Result<(), ApiError> {
        self.send(Method::DELETE, path_of(&csr.name_any()), &json!({ "preconditions": { "uid": csr.uid() } })).await
    }

    /// Leaves the answer unparsed.
    async fn send(&self, method: Method, path: String, body: &impl Serialize) -> Result<(), ApiError> {
        self.exchange(method, path, body).await.map(drop)
    }

    async fn exchange(&self, method: Method, path: String, body: &impl Serialize) -> Result<String, ApiError> {
        let exchange = async {
            let body = if method == Method::GET {
                Vec::new()
            } else {
                serde_json::to_vec(body).map_err(kube::Error::SerdeError)?
            };
            let request = hyper::Request::builder().method(method).uri(path).header("content-type", "application/json");
            self.client.request_text(request.body(body).map_err(kube::Error::HttpError)?).await
        };
        self.call(exchange).await
    }

    pub(crate) async fn approve(&self, csr: &Csr, message: &str) -> Result<(), ApiError> {
        let mut approved = csr.clone();
        change_status(&mut approved, StatusChange::Condition(Condition::approved(message)));
        self.replace("approval", &approved).await
    }

    /// The first of the reviews that allows the requester.
    pub(crate) async fn first_allowed(
        &self,
        csr: &Csr,
        reviews: &[AccessReview],
    ) -> Result<Option<AccessReview>, ApiError> {
        for review in reviews {
            let spec = SubjectAccessReviewSpec {
                user: csr.spec.username.clone(),
                uid: csr.spec.uid.clone(),
                groups: csr.spec.groups.clone(),
                extra: csr.spec.extra.clone(),
                resource_attributes: Some(ResourceAttributes {
                    verb: Some("create".into()),
                    group: Some(GROUP.into()),
                    resource: Some(CSRS.into()),
                    subresource: Some(review.subresource.into()),
                    ..Default::default()
                }),
                ..Default::default()
            };
            if self.allows(spec).await? {
                return Ok(Some(*review));
            }
        }
        Ok(None)
    }

    pub(crate) async fn allows(&self, spec: SubjectAccessReviewSpec) -> Result<bool, ApiError> {
        let question = SubjectAccessReview { spec, ..Default::default() };
        let answer: SubjectAccessReview = self.call(self.all().create(&PostParams::default(), &question)).await?;
        Ok(answer.status.is_some_and(|status| status.allowed))
    }

    /// Named after the request and the reason, so that restarts and other replicas add no second one.
    pub(crate) async fn warn(&self, csr: &Csr, reason: &str, message: &str) -> Result<(), ApiError> {
        let uid = csr.uid().unwrap_or_default();
        let now = Timestamp::now().strftime("%FT%TZ").to_string();
        let event = json!({
            "metadata": { "name": format!("csrkit.{uid}.{}", reason.to_lowercase()) },
            "involvedObject": { "apiVersion": Csr::api_version(&()), "kind": Csr::kind(&()), "name": csr.name_any(), "uid": uid },
            "type": "Warning",
            "reason": reason,
            "message": printable(message).chars().take(LONGEST_EVENT_CHARS).collect::<String>(),
            "source": { "component": "csrkit" },
            "firstTimestamp": now,
            "lastTimestamp": now,
            "count": 1,
        });
        match self.send(Method::POST, Event::url_path(&(), Some(EVENT_NAMESPACE)), &event).await {
            Err(error) if error.code == Some(409) => Ok(()),
            result => result,
        }
    }
}

/// A proxy's URL may hold its password.
fn without_proxy(error: kube::Error) -> Error {
    match error {
        kube::Error::ProxyProtocolDisabled { .. } | kube::Error::ProxyProtocolUnsupported { .. } => {
            "the proxy is of a kind that csrkit cannot use: it takes only HTTP".into()
        }
        other => other.into(),
    }
}

/// A name may hold spaces and question marks, which kube's own calls would not escape.
fn path_of(name: &str) -> String {
    format!("{}/{}", Csr::url_path(&(), None), utf8_percent_encode(name, NON_ALPHANUMERIC))
}

pub(crate) async fn within<T>(deadline: Duration, call: impl Future<Output = kube::Result<T>>) -> Result<T, ApiError> {
    match tokio::time::timeout(deadline, call).await {
        Ok(answer) => Ok(answer?),
        Err(_) => Err(ApiError { code: None, message: "the API server does not answer".into() }),
    }
}

impl From<kube::Error> for ApiError {
    fn from(error: kube::Error) -> Self {
        if let kube::Error::Api(status) = error {
            return Self { code: Some(status.code), message: status.message };
        }
        let root_cause = std::iter::successors(error.source(), |cause| (*cause).source()).last();
        Self { code: None, message: format!("cannot reach the API server: {}", root_cause.unwrap_or(&error)) }
    }
}

impl From<watcher::Error> for ApiError {
    fn from(error: watcher::Error) -> Self {
        use watcher::Error::{InitialListFailed, WatchError, WatchFailed, WatchStartFailed};
        match error {
            InitialListFailed(cause) | WatchStartFailed(cause) | WatchFailed(cause) => cause.into(),
            WatchError(status) => kube::Error::Api(status).into(),
            other => Self { code: None, message: other.to_string() },
        }
    }
}

impl ApiError {
    #[cfg(test)]
    pub(crate) fn with_code(code: Option<u16>) -> Self {
        Self { code, message: String::new() }
    }

    /// The server is down or busy.
    pub(crate) fn is_transient(&self) -> bool {
        matches!(self.code, None | Some(408 | 429 | 500..))
    }

    /// The server does not know the credentials.
    pub(crate) fn is_unauthorized(&self) -> bool {
        self.code == Some(401)
    }

    /// Someone else has changed or deleted the object.
    pub(crate) fn is_lost_race(&self) -> bool {
        matches!(self.code, Some(404 | 409))
    }

    /// Whether the same call will fail again until a person does something.
    pub(crate) fn is_lasting(&self) -> bool {
        matches!(self.code, Some(400 | 403 | 413 | 422))
    }
}

impl fmt::Display for ApiError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&printable(&self.message))
    }
}

impl std::error::Error for ApiError {}
