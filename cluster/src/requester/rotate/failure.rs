//! An error of the renewal loop, with what it means for the next attempt.

use crate::runtime::Error;

pub(super) struct Failure {
    pub(super) error: Error,
    pub(super) kind: FailureKind,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum FailureKind {
    /// The same request may still bring a certificate, so its key is kept.
    Temporary,
    /// The request is over, and the next one needs a new key.
    Refused,
    /// The answer is rejected because it is from an old CA.
    StaleSigner,
    /// The key has already been used to ask for something else.
    KeyInUse,
    /// Trying again cannot help.
    Fatal,
}

impl FailureKind {
    pub(super) fn with(self, error: impl Into<Error>) -> Failure {
        Failure { error: error.into(), kind: self }
    }
}

impl<E: Into<Error>> From<E> for Failure {
    fn from(error: E) -> Self {
        FailureKind::Temporary.with(error)
    }
}
