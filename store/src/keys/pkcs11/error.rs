//! A module's errors, and which of them a retry may fix.

use cryptoki::error::{Error, RvError};
use csrkit::InputError;

pub(super) fn fault(error: Error) -> InputError {
    use RvError::{KeyFunctionNotPermitted, KeyTypeInconsistent, MechanismInvalid};
    match error {
        Error::Pkcs11(code, function) => {
            let is_lasting = matches!(code, KeyFunctionNotPermitted | KeyTypeInconsistent | MechanismInvalid);
            InputError::key_failed(format!("the token answers {function:?} with {code:?}"), !is_lasting)
        }
        other => InputError::key_failed(other.to_string(), false),
    }
}
