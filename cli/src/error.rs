//! A fault that ends a command.

use csrkit::InputError;

use crate::spelling;

pub(crate) type Error = Box<dyn std::error::Error>;
pub(crate) type CommandResult = Result<(), Error>;

/// The message, with the flag at fault.
pub(crate) fn describe(error: &Error) -> String {
    match error.downcast_ref::<InputError>() {
        Some(error) => error.describe(&spelling::flag),
        None => error.to_string(),
    }
}
