//! Why a call failed, and what that means for the next.

use std::fmt;
use std::time::Duration;

use csrkit::printable;
use serde::Deserialize;

/// The server's message may quote a whole object.
const LONGEST_MESSAGE_CHARS: usize = 1000;
/// What etcd, and the API server's client of it, say of an object that is too large. Both come with a 500.
const TOO_LARGE: [&str; 2] = ["etcdserver: request is too large", "trying to send message larger than max"];

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct ApiError {
    /// None if the server did not answer.
    pub(crate) code: Option<u16>,
    message: String,
    /// Set if the server is busy, and has done nothing.
    #[serde(skip)]
    pub(crate) retry_after: Option<Duration>,
}

impl ApiError {
    pub(crate) fn new(code: Option<u16>, message: &str) -> Self {
        Self { code, message: message.chars().take(LONGEST_MESSAGE_CHARS).collect(), retry_after: None }
    }

    /// A proxy on the way answers with no Status.
    pub(super) fn of_answer(code: hyper::StatusCode, body: &[u8]) -> Self {
        let status = serde_json::from_slice::<Self>(body).ok().filter(|status| !status.message.is_empty());
        let message = status.map_or_else(|| format!("the server answers {code}"), |status| status.message);
        Self::new(Some(code.as_u16()), &message)
    }

    pub(super) fn unreachable(error: &(dyn std::error::Error + 'static)) -> Self {
        let root_cause = std::iter::successors(Some(error), |cause| cause.source()).last().unwrap_or(error);
        Self::new(None, &format!("cannot reach the API server: {root_cause}"))
    }

    pub(crate) fn silence() -> Self {
        Self::new(None, "the API server does not answer")
    }

    /// The server is down or busy.
    pub(crate) fn is_transient(&self) -> bool {
        matches!(self.code, None | Some(408 | 429 | 500..))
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

    /// The object can never be stored.
    pub(crate) fn is_too_large(&self) -> bool {
        self.code == Some(413) || TOO_LARGE.iter().any(|words| self.message.contains(words))
    }

    /// Whether a write may have been stored all the same.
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
