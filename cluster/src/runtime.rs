//! The error type and the async runtime of every command that talks to a cluster.

use std::{fmt, io};

use csrkit::InputError;

use crate::client::error::ApiError;

/// An error that ends a command, with a message for the user.
#[derive(Debug)]
pub enum Error {
    /// The core cannot use an input. The error may name an option, which the command spells as a flag.
    Input(InputError),
    /// A request was refused, or was not answered in time. This is the only error with exit status 1.
    NoCertificate(String),
    /// The API server is down or busy.
    Outage(String),
    /// The API server does not know the credentials.
    Unauthorized(String),
    Other(String),
}

impl From<ApiError> for Error {
    fn from(error: ApiError) -> Self {
        if error.is_transient() {
            Self::Outage(error.to_string())
        } else if error.is_unauthorized() {
            Self::Unauthorized(error.to_string())
        } else {
            Self::Other(error.to_string())
        }
    }
}

impl From<InputError> for Error {
    fn from(error: InputError) -> Self {
        Self::Input(error)
    }
}

/// Converts errors of which only the message matters.
macro_rules! from_message {
    ($($source:ty),*) => {$(
        impl From<$source> for Error {
            fn from(error: $source) -> Self {
                Self::Other(error.to_string())
            }
        }
    )*};
}

from_message!(&str, String, io::Error, serde_json::Error, getrandom::Error, csrkit::Error, csrkit::Refused);

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Input(error) => error.fmt(f),
            Self::NoCertificate(text) | Self::Outage(text) | Self::Unauthorized(text) | Self::Other(text) => {
                f.write_str(text)
            }
        }
    }
}

/// Gives the command's flag for an option of the core's, if it has one.
pub type Spelling = fn(&str) -> Option<String>;

/// One thread is plenty: the API server is the bottleneck.
pub(crate) fn new_runtime() -> io::Result<tokio::runtime::Runtime> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()
}

pub(crate) fn block_on<T>(work: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
    let runtime = new_runtime()?;
    let result = runtime.block_on(work);
    // A name look-up that hangs must not hold up the exit.
    runtime.shutdown_background();
    result
}
