//! An error that ends a command. Its variant decides the exit status.

pub(crate) use csrkit_cluster::Error;

use crate::spelling;

pub(crate) type CommandResult = Result<(), Error>;

/// Returns the message, with the flag at fault.
pub(crate) fn describe(error: &Error) -> String {
    match error {
        Error::Input(error) => error.describe(&spelling::flag),
        error => error.to_string(),
    }
}
