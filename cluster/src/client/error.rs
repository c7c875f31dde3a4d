//! Why a call failed, and whether it can be retried.

use std::fmt;
use std::time::Duration;

use csrkit::printable;
use hyper::StatusCode;
use serde::Deserialize;

/// The server's message may quote a whole object.
const MAX_MESSAGE_CHARS: usize = 1000;
const MAX_RETRY_AFTER_SECONDS: u64 = 60;
/// The messages of etcd and its client for an object that is too large. Both come with status 500.
const TOO_LARGE: [&str; 2] = ["etcdserver: request is too large", "trying to send message larger than max"];
/// The API server's words when a webhook or a ValidatingAdmissionPolicy refuses a write. Either can choose any code.
const ADMISSION_DENIALS: [&str; 2] = ["denied the request", "denied request"];

#[derive(Clone, Debug, Default)]
pub(crate) struct ApiError {
    /// None if the server did not answer.
    pub(crate) code: Option<u16>,
    message: String,
    /// The pause that the server asks for.
    pub(super) retry_after: Option<Duration>,
    /// When a list's snapshot has expired, this token continues from the same object in a new snapshot.
    pub(super) fresh_continue: Option<String>,
    /// Whether the credentials have changed since the call was sent.
    pub(super) has_new_credentials: bool,
}

/// An error as the API server sends it.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Status {
    code: Option<u16>,
    message: String,
    metadata: Option<StatusMeta>,
    details: Option<StatusDetails>,
}

#[derive(Deserialize)]
struct StatusMeta {
    r#continue: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct StatusDetails {
    retry_after_seconds: Option<u64>,
}

impl ApiError {
    pub(crate) fn new(code: Option<u16>, message: &str) -> Self {
        Self { code, message: message.chars().take(MAX_MESSAGE_CHARS).collect(), ..Self::default() }
    }

    /// The body may be no Status object, as when a proxy answers.
    pub(super) fn of_answer(code: StatusCode, retry_after_seconds: Option<u64>, body: &[u8]) -> Self {
        let mut status: Status = serde_json::from_slice(body).unwrap_or_default();
        if status.message.is_empty() {
            status.message = format!("the server answers {code}");
        }
        Self::of_status(Status { code: Some(code.as_u16()), ..status }, retry_after_seconds)
    }

    /// Reads the object of a watch's `ERROR` event.
    pub(super) fn of_event(json: &str) -> serde_json::Result<Self> {
        Ok(Self::of_status(serde_json::from_str(json)?, None))
    }

    fn of_status(Status { code, message, metadata, details }: Status, retry_after_seconds: Option<u64>) -> Self {
        let seconds = retry_after_seconds.or(details.and_then(|details| details.retry_after_seconds));
        Self {
            retry_after: seconds.map(|seconds| Duration::from_secs(seconds.min(MAX_RETRY_AFTER_SECONDS))),
            fresh_continue: metadata.and_then(|metadata| metadata.r#continue).filter(|token| !token.is_empty()),
            ..Self::new(code, &message)
        }
    }

    pub(super) fn oversized() -> Self {
        Self::new(None, "the answer is larger than any object")
    }

    pub(super) fn unreachable(error: &(dyn std::error::Error + 'static)) -> Self {
        let root_cause = std::iter::successors(Some(error), |cause| cause.source()).last().unwrap_or(error);
        // An HTTP/2 stream learns only that its connection has ended, also when a ping went unanswered.
        let broken = root_cause.downcast_ref().and_then(h2::Error::get_io).map(std::io::Error::kind);
        if broken == Some(std::io::ErrorKind::BrokenPipe) {
            return Self::new(None, "the API server does not answer, or has closed the connection");
        }
        Self::new(None, &format!("cannot reach the API server: {root_cause}"))
    }

    pub(crate) fn silence() -> Self {
        Self::new(None, "the API server does not answer")
    }

    /// The server is down or busy.
    pub(crate) fn is_transient(&self) -> bool {
        matches!(self.code, None | Some(408 | 429 | 500..))
    }

    /// The server has done nothing, and expects the same call again.
    pub(crate) fn is_busy(&self) -> bool {
        self.code == Some(429) || self.code == Some(503) && self.retry_after.is_some()
    }

    /// The server no longer has what happened since the version asked for, or has been restored to before it.
    pub(super) fn is_expired(&self) -> bool {
        self.code == Some(410) || self.message.contains("Too large resource version")
    }

    /// The server does not know the credentials.
    pub(crate) fn is_unauthorized(&self) -> bool {
        self.code == Some(401)
    }

    pub(crate) fn is_not_found(&self) -> bool {
        self.code == Some(404)
    }

    pub(crate) fn is_conflict(&self) -> bool {
        self.code == Some(409)
    }

    /// Someone else has changed or deleted the object.
    pub(crate) fn is_lost_race(&self) -> bool {
        self.is_not_found() || self.is_conflict()
    }

    /// Whether the same call will fail again until a person does something.
    pub(crate) fn is_lasting(&self) -> bool {
        matches!(self.code, Some(400 | 403 | 422))
    }

    pub(crate) fn is_admission_denial(&self) -> bool {
        ADMISSION_DENIALS.iter().any(|words| self.message.contains(words))
    }

    /// The object can never be stored.
    pub(crate) fn is_too_large(&self) -> bool {
        self.code == Some(413) || TOO_LARGE.iter().any(|words| self.message.contains(words))
    }

    /// Whether a write may have been stored despite the error.
    pub(crate) fn is_unclear(&self) -> bool {
        matches!(self.code, None | Some(500..)) && !self.is_too_large()
    }
}

impl From<serde_json::Error> for ApiError {
    fn from(error: serde_json::Error) -> Self {
        Self::new(None, &format!("the API server's answer cannot be read: {error}"))
    }
}

impl fmt::Display for ApiError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&printable(&self.message))
    }
}

impl std::error::Error for ApiError {}
