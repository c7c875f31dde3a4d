//! The error for input that cannot be judged at all. It has a code, a message and the option at fault.

use alloc::borrow::Cow;
use alloc::boxed::Box;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;

use crate::words::words;

/// Input that cannot be read, a wrong call, or an unusable CA.
///
/// A request that breaks a rule is not an error: it gets a [`Report`](crate::Report).
// It is boxed, so that each `?` moves one word. That makes the WebAssembly smaller.
#[derive(Clone, PartialEq, Eq)]
pub struct InputError(Box<Details>);

#[derive(Clone, PartialEq, Eq)]
struct Details {
    code: ErrorCode,
    message: String,
    /// The first option is at fault. The others are alternatives to it.
    options: Vec<Cow<'static, str>>,
    is_transient: bool,
}

words! {
    /// A stable name for the cause of an error.
    ErrorCode {
        /// The input holds something other than a request.
        NoRequest = "no-request",
        /// The input is damaged, or is not what the call takes there.
        Damaged = "damaged",
        /// A file cannot be opened or read.
        Unreadable = "unreadable",
        /// The input is past a limit.
        TooLarge = "too-large",
        /// A policy or another file of settings has a mistake.
        SettingsInvalid = "settings-invalid",
        /// A private key was given in the place of a name.
        PrivateKey = "private-key",
        /// The call has no such option.
        OptionUnknown = "option-unknown",
        /// An option or an argument is of the wrong type.
        OptionType = "option-type",
        /// The call needs an option that it did not get.
        OptionMissing = "option-missing",
        /// An option's value is wrong, or contradicts another option or the manifest.
        OptionInvalid = "option-invalid",
        /// The call is wrong in another way.
        WrongCall = "wrong-call",
        /// The CA's certificate or key cannot be read, or may not sign this.
        CaUnusable = "ca-unusable",
        /// The CA has expired.
        CaExpired = "ca-expired",
        /// The key is not the CA's.
        KeyMismatch = "key-mismatch",
        /// The CA's key is encrypted, and the password is missing or wrong.
        KeyLocked = "key-locked",
        /// The key gave no signature, or one that does not verify.
        KeyFailed = "key-failed",
        /// The source of randomness does not work.
        NoRandomness = "no-randomness",
    }
}

/// What an [`InputError`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum InputErrorKind {
    /// The input holds something other than a request.
    NoRequest,
    /// The input holds a request or a manifest, but a damaged one.
    Damaged,
    /// The input is past one of the [`limits`](crate::limits).
    Limit,
    /// The call's own arguments are wrong.
    Call,
    /// The CA, its key or the source of randomness cannot sign.
    Authority,
}

impl InputError {
    /// Creates a permanent error with no option at fault.
    pub fn new(code: ErrorCode, message: impl Into<String>) -> Self {
        Self::from_message(code, message.into())
    }

    /// An external key gave no signature. An outage is transient, and a missing permission is not.
    pub fn key_failed(cause: impl Into<String>, is_transient: bool) -> Self {
        Self::new(ErrorCode::KeyFailed, cause).with_transience(is_transient)
    }

    /// The cause.
    pub fn code(&self) -> ErrorCode {
        self.0.code
    }

    /// What the error is about.
    pub fn kind(&self) -> InputErrorKind {
        use ErrorCode as Code;
        match self.0.code {
            Code::NoRequest => InputErrorKind::NoRequest,
            Code::Damaged | Code::Unreadable => InputErrorKind::Damaged,
            Code::TooLarge => InputErrorKind::Limit,
            Code::SettingsInvalid
            | Code::PrivateKey
            | Code::OptionUnknown
            | Code::OptionType
            | Code::OptionMissing
            | Code::OptionInvalid
            | Code::WrongCall => InputErrorKind::Call,
            Code::CaUnusable
            | Code::CaExpired
            | Code::KeyMismatch
            | Code::KeyLocked
            | Code::KeyFailed
            | Code::NoRandomness => InputErrorKind::Authority,
        }
    }

    /// The option at fault, by its name in JSON, such as `expirationSeconds`.
    pub fn option(&self) -> Option<&str> {
        self.0.options.first().map(AsRef::as_ref)
    }

    /// Whether the same call may succeed later.
    pub fn is_transient(&self) -> bool {
        self.0.is_transient
    }

    /// Returns the message, with the options as a host spells them. `spell` returns None for one that the host lacks.
    pub fn describe(&self, spell: &dyn Fn(&str) -> Option<String>) -> String {
        let options: Vec<String> = self.0.options.iter().filter_map(|option| spell(option)).collect();
        match (self.0.code, self.option()) {
            (ErrorCode::OptionType, Some(option)) => {
                format!("{} {}", options.first().map_or(option, String::as_str), self.0.message)
            }
            _ if options.is_empty() || self.0.code == ErrorCode::OptionUnknown => self.0.message.clone(),
            _ => format!("{} ({})", self.0.message, options.join(" or ")),
        }
    }

    /// Says where the cause is, such as in which file.
    #[must_use]
    pub fn at(self, place: impl fmt::Display) -> Self {
        self.prefixed(&format!("{place}: "))
    }

    /// Names the option at fault. Further calls name alternatives to it.
    #[must_use]
    pub fn with_option(mut self, option: impl Into<Cow<'static, str>>) -> Self {
        self.0.options.push(option.into());
        self
    }

    pub(crate) fn no_request(message: impl Into<String>) -> Self {
        Self::new(ErrorCode::NoRequest, message)
    }

    pub(crate) fn damaged(message: impl Into<String>) -> Self {
        Self::new(ErrorCode::Damaged, message)
    }

    pub(crate) fn limit(message: impl Into<String>) -> Self {
        Self::new(ErrorCode::TooLarge, message)
    }

    pub(crate) fn call(message: impl Into<String>) -> Self {
        Self::new(ErrorCode::WrongCall, message)
    }

    pub(crate) fn missing(option: &'static str, message: impl Into<String>) -> Self {
        Self::new(ErrorCode::OptionMissing, message).with_option(option)
    }

    pub(crate) fn invalid(option: &'static str, message: impl Into<String>) -> Self {
        Self::new(ErrorCode::OptionInvalid, message).with_option(option)
    }

    pub(crate) fn authority(message: impl Into<String>) -> Self {
        Self::new(ErrorCode::CaUnusable, message)
    }

    pub(crate) fn no_randomness() -> Self {
        Self::new(ErrorCode::NoRandomness, "the source of randomness does not work").with_transience(true)
    }

    /// Marks the error as found in the files of the signing CA.
    pub(crate) fn of_ca(self) -> Self {
        if self.kind() == InputErrorKind::Authority { self } else { self.with_code(ErrorCode::CaUnusable) }
    }

    pub(crate) fn prefixed(mut self, start: &str) -> Self {
        self.0.message.insert_str(0, start);
        self
    }

    pub(crate) fn with_code(mut self, code: ErrorCode) -> Self {
        self.0.code = code;
        self
    }

    fn with_transience(mut self, is_transient: bool) -> Self {
        self.0.is_transient = is_transient;
        self
    }

    /// This is not generic, so that it is compiled only once.
    fn from_message(code: ErrorCode, message: String) -> Self {
        Self(Box::new(Details { code, message, options: Vec::new(), is_transient: false }))
    }
}

impl fmt::Debug for InputError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Details { code, message, options, is_transient } = &*self.0;
        let mut fields = f.debug_struct("InputError");
        fields.field("code", code).field("message", message).field("options", options);
        fields.field("is_transient", is_transient).finish()
    }
}

impl fmt::Display for InputError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.describe(&|_| None))
    }
}

impl core::error::Error for InputError {}
