//! A vendor's module, with its sessions. A process may start each only once, whatever keys it has there.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use cryptoki::context::{CInitializeArgs, CInitializeFlags, Pkcs11};
use cryptoki::error::{Error, RvError};
use cryptoki::mechanism::Mechanism;
use cryptoki::object::{Attribute, AttributeType, ObjectHandle};
use cryptoki::session::{Session, UserType};
use cryptoki::slot::{Slot, TokenInfo};
use csrkit::InputError;
use parking_lot::{Mutex, RwLock};

use super::error::fault;
use super::login::Login;
use super::raw_sign::RawSign;
use super::uri::{Uri, shown};

/// How long a restart waits for the calls in progress.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(2);

/// Each module is loaded under a lock of its own, so that one that hangs holds up no other.
type LazyModule = Arc<Mutex<Option<Arc<Module>>>>;

static MODULES: Mutex<BTreeMap<PathBuf, LazyModule>> = Mutex::new(BTreeMap::new());

struct Module {
    path: PathBuf,
    /// Every call holds it for reading, since none may be in progress during a restart.
    context: RwLock<Pkcs11>,
    idle: Mutex<BTreeMap<Uri, Vec<OpenKey>>>,
    /// The logins, by the token's serial number.
    logins: Mutex<BTreeMap<String, Arc<Login>>>,
}

/// A private key, and a session that is logged in to its token.
pub(super) struct OpenKey {
    pub(super) session: Session,
    pub(super) handle: ObjectHandle,
    /// This is set only for a key with `CKA_ALWAYS_AUTHENTICATE`.
    reauthentication: Option<Reauthentication>,
}

struct Reauthentication {
    login: Arc<Login>,
    context: Pkcs11,
    slot: Slot,
    pin_file: Option<PathBuf>,
    raw: RawSign,
}

impl OpenKey {
    pub(super) fn sign(&self, mechanism: &Mechanism, input: &[u8]) -> Result<Vec<u8>, InputError> {
        let Some(Reauthentication { login, context, slot, pin_file, raw }) = &self.reauthentication else {
            return self.session.sign(mechanism, self.handle, input).map_err(fault);
        };
        // A smart card may forget the PIN at its next command, so the turn lasts until the signature is made.
        let mut turn = login.take_turn(context, *slot, pin_file.as_deref())?;
        self.session.sign_init(mechanism, self.handle).map_err(fault)?;
        turn.log_in(&self.session, UserType::ContextSpecific)?;
        raw.sign(&self.session, input).map_err(fault)
    }
}

/// Runs `work` with the key. If the token has dropped the connection, it connects and tries once more.
pub(super) fn with_key<T>(uri: &Uri, work: impl Fn(&OpenKey) -> Result<T, InputError>) -> Result<T, InputError> {
    let module = Module::get(&uri.module)?;
    match module.attempt(uri, &work) {
        Err(error) if error.is_transient() => {
            module.restart()?;
            module.attempt(uri, &work)
        }
        outcome => outcome,
    }
}

impl Module {
    fn get(path: &Path) -> Result<Arc<Self>, InputError> {
        let real = path.canonicalize().unwrap_or_else(|_| path.into());
        let lazy = MODULES.lock().entry(real.clone()).or_default().clone();
        let mut loaded = lazy.lock();
        if let Some(module) = &*loaded {
            return Ok(module.clone());
        }
        if real.is_dir() {
            return Err(InputError::key_failed(
                "a folder as module-path is not supported: name the module's file",
                false,
            ));
        }
        let unloadable = |error: Error| {
            let given = path.to_string_lossy();
            // The loader's message repeats the path.
            let cause = if given.contains('=') && !real.exists() { "no such file".into() } else { error.to_string() };
            InputError::key_failed(format!("the module {} cannot be loaded: {cause}", shown(&given)), false)
        };
        let context = Pkcs11::new(&real).map_err(unloadable)?;
        initialize(&context)?;
        let module = Self { path: real, context: context.into(), idle: Mutex::default(), logins: Mutex::default() };
        Ok(loaded.insert(module.into()).clone())
    }

    /// After a failure the session is closed, which also ends a signature that was begun in it.
    fn attempt<T>(&self, uri: &Uri, work: impl Fn(&OpenKey) -> Result<T, InputError>) -> Result<T, InputError> {
        let context = self.context.read();
        let idle = self.idle.lock().get_mut(uri).and_then(Vec::pop);
        let key = idle.map_or_else(|| self.connect(&context, uri), Ok)?;
        let result = work(&key)?;
        self.idle.lock().entry(uri.clone()).or_default().push(key);
        Ok(result)
    }

    /// Initializes the module again. Most modules only find a reconnected token after that.
    fn restart(&self) -> Result<(), InputError> {
        let Some(context) = self.context.try_write_for(DRAIN_TIMEOUT) else { return Ok(()) };
        self.idle.lock().clear();
        let _ = context.clone().finalize();
        initialize(&context)
    }

    fn connect(&self, context: &Pkcs11, uri: &Uri) -> Result<OpenKey, InputError> {
        let (slot, token) = find_token(context, uri)?;
        let login = self.logins.lock().entry(token.serial_number().into()).or_default().clone();
        let session = context.open_ro_session(slot).map_err(fault)?;
        if token.login_required() || uri.pin_file.is_some() {
            login.take_turn(context, slot, uri.pin_file.as_deref())?.log_in(&session, UserType::User)?;
        }
        let handle = find_key(&session, uri)?;
        let flags = session.get_attributes(handle, &[AttributeType::AlwaysAuthenticate]).map_err(fault)?;
        let reauthentication = match flags[..] {
            [Attribute::AlwaysAuthenticate(true)] => {
                let raw = RawSign::load(&self.path).map_err(fault)?;
                Some(Reauthentication { login, context: context.clone(), slot, pin_file: uri.pin_file.clone(), raw })
            }
            _ => None,
        };
        Ok(OpenKey { session, handle, reauthentication })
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
    if let Some(name) = uri.library_mismatch(&context.get_library_info().map_err(fault)?) {
        return Err(InputError::key_failed(format!("the module does not match the URI's {name}"), false));
    }
    let slots = context.get_slots_with_token().map_err(fault)?;
    let mut named = slots.into_iter().filter_map(|slot| {
        let (slot_info, token) = (context.get_slot_info(slot).ok()?, context.get_token_info(slot).ok()?);
        (token.token_initialized() && uri.matches_token(slot, &slot_info, &token)).then_some((slot, token))
    });
    match (named.next(), named.next()) {
        (Some(only), None) => Ok(only),
        (None, _) => Err(InputError::key_failed("the module has no such token", true)),
        _ => Err(InputError::key_failed("the module has several such tokens: name one with token= or serial=", false)),
    }
}

fn find_key(session: &Session, uri: &Uri) -> Result<ObjectHandle, InputError> {
    let problem = match (&session.find_objects(&uri.template()).map_err(fault)?[..], &uri.hex_id_hint) {
        ([key], _) => return Ok(*key),
        ([], Some(id)) => format!("the token has no such private key; if the ID is in hex, write it as id={id}"),
        ([], None) => "the token has no such private key".into(),
        _ => "the token has several such keys: name one with object= or id=".into(),
    };
    Err(InputError::key_failed(problem, false))
}
