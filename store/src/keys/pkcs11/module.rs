//! A vendor's module, with its sessions. A process may start each only once, whatever keys it has there.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use cryptoki::context::{CInitializeArgs, CInitializeFlags, Pkcs11};
use cryptoki::error::{Error, RvError};
use cryptoki::object::ObjectHandle;
use cryptoki::session::{Session, UserType};
use cryptoki::slot::{Slot, TokenInfo};
use cryptoki::types::AuthPin;
use csrkit::{ErrorCode, InputError, Zeroizing};
use parking_lot::{Mutex, RwLock};

use super::uri::Uri;
use crate::plain::read_secret;

/// For the calls that are on their way to end, before the module is started again.
const TIME_TO_DRAIN: Duration = Duration::from_secs(2);

static MODULES: Mutex<BTreeMap<PathBuf, Arc<Module>>> = Mutex::new(BTreeMap::new());

struct Module {
    /// Every call holds it for reading, since none may be on its way during a restart.
    context: RwLock<Pkcs11>,
    idle: Mutex<BTreeMap<Uri, Vec<(Session, ObjectHandle)>>>,
    /// Each PIN that a token has refused, with that token's serial number. Logins take turns on this lock.
    wrong_pins: Mutex<Vec<(String, Zeroizing<String>)>>,
}

/// Runs `work` with a session that is logged in, and the private key. If the token has dropped the connection, it
/// connects and tries once more.
pub(super) fn with_key<T>(
    uri: &Uri,
    work: impl Fn(&Session, ObjectHandle) -> Result<T, InputError>,
) -> Result<T, InputError> {
    let module = Module::get(&uri.module)?;
    match module.attempt(uri, &work) {
        Err(error) if error.is_transient() => {
            module.restart()?;
            module.attempt(uri, &work)
        }
        outcome => outcome,
    }
}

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

impl Module {
    fn get(path: &Path) -> Result<Arc<Self>, InputError> {
        let mut modules = MODULES.lock();
        let real = path.canonicalize().unwrap_or_else(|_| path.into());
        if let Some(module) = modules.get(&real) {
            return Ok(module.clone());
        }
        let unloadable =
            |error| InputError::key_failed(format!("the module {} cannot be loaded: {error}", path.display()), false);
        let context = Pkcs11::new(&real).map_err(unloadable)?;
        initialize(&context)?;
        let module = Self { context: context.into(), idle: Mutex::default(), wrong_pins: Mutex::default() };
        Ok(modules.entry(real).or_insert(module.into()).clone())
    }

    fn attempt<T>(
        &self,
        uri: &Uri,
        work: impl Fn(&Session, ObjectHandle) -> Result<T, InputError>,
    ) -> Result<T, InputError> {
        let context = self.context.read();
        let idle = self.idle.lock().get_mut(uri).and_then(Vec::pop);
        let (session, key) = idle.map_or_else(|| self.connect(&context, uri), Ok)?;
        let result = work(&session, key)?;
        self.idle.lock().entry(uri.clone()).or_default().push((session, key));
        Ok(result)
    }

    /// Most modules find a token again only after that.
    fn restart(&self) -> Result<(), InputError> {
        let Some(context) = self.context.try_write_for(TIME_TO_DRAIN) else { return Ok(()) };
        self.idle.lock().clear();
        let _ = context.clone().finalize();
        initialize(&context)
    }

    fn connect(&self, context: &Pkcs11, uri: &Uri) -> Result<(Session, ObjectHandle), InputError> {
        let (slot, token) = find_token(context, uri)?;
        let session = context.open_ro_session(slot).map_err(fault)?;
        self.log_in(&session, &token, uri)?;
        match session.find_objects(&uri.template()).map_err(fault)?[..] {
            [key] => Ok((session, key)),
            [] => Err(InputError::key_failed("the token has no such private key", false)),
            _ => Err(InputError::key_failed("the token has several such keys: tell them apart with id=", false)),
        }
    }

    /// A token locks after a few wrong PINs, so none is tried twice, and none as the last try.
    fn log_in(&self, session: &Session, token: &TokenInfo, uri: &Uri) -> Result<(), InputError> {
        let locked = |message: &str| InputError::new(ErrorCode::KeyLocked, message);
        let pin = match &uri.pin_file {
            // The path is not shown, since someone may have put the PIN there.
            Some(path) => Some(
                read_pin(path).map_err(|error| locked(&format!("its pin-source cannot be read: {}", error.kind())))?,
            ),
            None if !token.login_required() => return Ok(()),
            None if token.protected_authentication_path() => None,
            None => return Err(locked("the token needs a PIN: name its file with pin-source=FILE")),
        };
        if pin.as_ref().is_some_and(|pin| pin.is_empty()) {
            return Err(locked("its pin-source holds no PIN"));
        }
        let mut wrong_pins = self.wrong_pins.lock();
        let attempt = (token.serial_number().to_owned(), pin.clone().unwrap_or_default());
        let wrong = || locked("the PIN is wrong, and is not tried again");
        if wrong_pins.contains(&attempt) {
            return Err(wrong());
        }
        if token.user_pin_final_try() {
            return Err(locked("one more wrong PIN would lock the token: log in once with its own tool"));
        }
        match session.login(UserType::User, pin.map(|pin| AuthPin::from(pin.as_str())).as_ref()) {
            Ok(()) | Err(Error::Pkcs11(RvError::UserAlreadyLoggedIn, _)) => Ok(()),
            Err(Error::Pkcs11(RvError::PinIncorrect | RvError::PinInvalid | RvError::PinLenRange, _)) => {
                wrong_pins.push(attempt);
                Err(wrong())
            }
            Err(Error::Pkcs11(RvError::PinLocked | RvError::PinExpired, _)) => {
                Err(locked("the PIN is locked or has expired"))
            }
            Err(error) => Err(fault(error)),
        }
    }
}

/// A pipe gives its PIN only once.
fn read_pin(path: &Path) -> std::io::Result<Zeroizing<String>> {
    static FROM_PIPES: Mutex<BTreeMap<PathBuf, Zeroizing<String>>> = Mutex::new(BTreeMap::new());
    if path.is_file() {
        return read_secret(path);
    }
    match FROM_PIPES.lock().entry(path.into()) {
        Entry::Occupied(known) => Ok(known.get().clone()),
        Entry::Vacant(unread) => Ok(unread.insert(read_secret(path)?).clone()),
    }
}

fn initialize(context: &Pkcs11) -> Result<(), InputError> {
    match context.initialize(CInitializeArgs::new(CInitializeFlags::OS_LOCKING_OK)) {
        Err(Error::Pkcs11(RvError::CryptokiAlreadyInitialized, _)) => Ok(()),
        outcome => outcome.map_err(fault),
    }
}

/// The PIN must not go to a token that it was not meant for.
fn find_token(context: &Pkcs11, uri: &Uri) -> Result<(Slot, TokenInfo), InputError> {
    let slots = context.get_slots_with_token().map_err(fault)?;
    let tokens = slots.into_iter().filter_map(|slot| Some((slot, context.get_token_info(slot).ok()?)));
    let mut named = tokens.filter(|(slot, token)| token.token_initialized() && uri.names_token(*slot, token));
    match (named.next(), named.next()) {
        (Some(only), None) => Ok(only),
        (None, _) => Err(InputError::key_failed("the module has no such token", true)),
        _ => Err(InputError::key_failed("the module has several such tokens: name one with token= or serial=", false)),
    }
}
