//! Logging in to a token. It locks after a few wrong PINs, so none is tried twice, and none as the last try.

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

/// None stands for the token's PIN pad.
type Pin = Option<Zeroizing<String>>;

/// The logins to one token.
#[derive(Default)]
pub(super) struct Login {
    wrong_pins: Mutex<Vec<Pin>>,
}

/// The right to try one PIN. No other login to the token starts until it is dropped.
pub(super) struct Turn<'a> {
    wrong_pins: MutexGuard<'a, Vec<Pin>>,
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
        match &pin {
            None if !token.protected_authentication_path() => {
                Err(locked("the token needs a PIN: name its file with pin-source=FILE"))
            }
            Some(pin) if pin.is_empty() => Err(locked("its pin-source holds no PIN")),
            _ if wrong_pins.contains(&pin) => Err(locked(WRONG_PIN)),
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
            Err(Error::Pkcs11(PinIncorrect | PinInvalid | PinLenRange, _)) => Err(self.record_wrong_pin()),
            // A module may report a wrong PIN with a general error, which would be retried.
            Err(_) if self.has_cost_a_try() => Err(self.record_wrong_pin()),
            Err(error) => Err(fault(error)),
        }
    }

    fn has_cost_a_try(&self) -> bool {
        !self.had_wrong_pin && self.context.get_token_info(self.slot).is_ok_and(|token| token.user_pin_count_low())
    }

    fn record_wrong_pin(&mut self) -> InputError {
        self.wrong_pins.push(self.pin.clone());
        locked(WRONG_PIN)
    }
}

fn locked(message: &str) -> InputError {
    InputError::new(ErrorCode::KeyLocked, message)
}

/// A pipe gives its PIN only once. Each has a lock of its own, since reading it may block.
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
