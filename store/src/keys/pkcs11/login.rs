//! Logging in to a token. It locks after a few wrong PINs, so we never repeat one, and never use the last attempt.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cryptoki::context::Pkcs11;
use cryptoki::error::{Error, RvError};
use cryptoki::session::{Session, UserType};
use cryptoki::slot::Slot;
use cryptoki::types::AuthPin;
use csrkit::{ErrorCode, InputError, Zeroizing};
use parking_lot::{Mutex, MutexGuard};

use super::error::fault;
use crate::plain::read_secret;

const WRONG_PIN: &str = "the PIN is wrong, and is not tried again";
const SUSPECT_PIN: &str = "the login failed and the token has counted a wrong PIN, so this PIN is not tried again";

/// None stands for the token's PIN pad.
type Pin = Option<Zeroizing<String>>;

/// The logins to one token.
#[derive(Default)]
pub(super) struct Login {
    /// The PINs that failed, each with the reason why it is not tried again.
    wrong_pins: Mutex<Vec<(Pin, &'static str)>>,
}

/// The right to try one PIN. No other login to the token starts until it is dropped.
pub(super) struct Turn<'a> {
    wrong_pins: MutexGuard<'a, Vec<(Pin, &'static str)>>,
    pin: Pin,
    context: &'a Pkcs11,
    slot: Slot,
    had_wrong_pin: bool,
}

impl Login {
    pub(super) fn take_turn<'a>(
        &'a self,
        context: &'a Pkcs11,
        slot: Slot,
        pin_file: Option<&Path>,
    ) -> Result<Turn<'a>, InputError> {
        // The path is not shown, since someone may have put the PIN there.
        let unreadable = |error: io::Error| locked(&format!("its pin-source cannot be read: {}", error.kind()));
        let pin = pin_file.map(read_pin).transpose().map_err(unreadable)?;
        let wrong_pins = self.wrong_pins.lock();
        let token = context.get_token_info(slot).map_err(fault)?;
        if let Some((_, reason)) = wrong_pins.iter().find(|(wrong, _)| *wrong == pin) {
            return Err(locked(reason));
        }
        match &pin {
            None if !token.protected_authentication_path() => {
                Err(locked("the token needs a PIN: name its file with pin-source=FILE"))
            }
            Some(pin) if pin.is_empty() => Err(locked("its pin-source holds no PIN")),
            _ if token.user_pin_final_try() => {
                Err(locked("one more wrong PIN would lock the token: log in once with its own tool"))
            }
            _ => Ok(Turn { wrong_pins, pin, context, slot, had_wrong_pin: token.user_pin_count_low() }),
        }
    }
}

impl Turn<'_> {
    pub(super) fn log_in(&mut self, session: &Session, user: UserType) -> Result<(), InputError> {
        use RvError::{PinExpired, PinIncorrect, PinInvalid, PinLenRange, PinLocked, UserAlreadyLoggedIn};
        match session.login(user, self.pin.as_ref().map(|pin| AuthPin::from(pin.as_str())).as_ref()) {
            Ok(()) | Err(Error::Pkcs11(UserAlreadyLoggedIn, _)) => Ok(()),
            Err(Error::Pkcs11(PinLocked | PinExpired, _)) => Err(locked("the PIN is locked or has expired")),
            Err(Error::Pkcs11(PinIncorrect | PinInvalid | PinLenRange, _)) => Err(self.record_wrong_pin(WRONG_PIN)),
            Err(Error::Pkcs11(code, _)) if may_have_cost_a_try(code, self.has_counted_a_wrong_pin()) => {
                Err(self.record_wrong_pin(SUSPECT_PIN))
            }
            Err(error) => Err(fault(error)),
        }
    }

    fn has_counted_a_wrong_pin(&self) -> bool {
        self.context.get_token_info(self.slot).map_or(self.had_wrong_pin, |token| {
            token.user_pin_count_low() || token.user_pin_final_try() || token.user_pin_locked()
        })
    }

    fn record_wrong_pin(&mut self, reason: &'static str) -> InputError {
        self.wrong_pins.push((self.pin.clone(), reason));
        locked(reason)
    }
}

/// A module may report a wrong PIN with a general error. The token's flags do not tell one wrong PIN from two, so once
/// they show any, only an error that says that the PIN never arrived is safe to retry.
fn may_have_cost_a_try(code: RvError, has_counted_a_wrong_pin: bool) -> bool {
    use RvError::{CryptokiNotInitialized, DeviceRemoved, SessionClosed, SessionHandleInvalid, TokenNotPresent};
    has_counted_a_wrong_pin
        && !matches!(
            code,
            CryptokiNotInitialized | DeviceRemoved | SessionClosed | SessionHandleInvalid | TokenNotPresent
        )
}

fn locked(message: &str) -> InputError {
    InputError::new(ErrorCode::KeyLocked, message)
}

/// The PIN is cached, because a pipe can be read only once. Each file has its own lock, since reading may block.
fn read_pin(path: &Path) -> io::Result<Zeroizing<String>> {
    static FROM_PIPES: Mutex<BTreeMap<PathBuf, Arc<Mutex<Pin>>>> = Mutex::new(BTreeMap::new());
    if path.is_file() {
        return read_secret(path);
    }
    let entry = FROM_PIPES.lock().entry(path.into()).or_default().clone();
    let mut known = entry.lock();
    match &*known {
        Some(pin) => Ok(pin.clone()),
        None => Ok(known.insert(read_secret(path)?).clone()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_general_error_is_not_retried_while_the_token_counts_a_wrong_pin() {
        for code in [RvError::GeneralError, RvError::FunctionFailed, RvError::DeviceError] {
            assert!(may_have_cost_a_try(code, true) && !may_have_cost_a_try(code, false));
        }
        assert!(!may_have_cost_a_try(RvError::DeviceRemoved, true));
    }
}
