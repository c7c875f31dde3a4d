//! The services that a binding provides to a call, and the error that it gets when the call fails.

use alloc::string::String;

use serde::Serialize;

use crate::crypto::Crypto;
use crate::error::{ErrorCode, InputError, InputErrorKind};
use crate::rules::Options;
use crate::time::Timestamp;

/// The binding's cryptography, randomness and clock.
#[derive(Clone, Copy)]
pub struct Host<'a, R> {
    /// The provider of cryptography.
    pub crypto: &'a dyn Crypto,
    /// The source of randomness.
    pub rng: R,
    /// The clock, which is read only when a call needs the time and was given none.
    pub clock: fn() -> Result<Timestamp, InputError>,
}

impl<R> Host<'_, R> {
    /// Fills in `now` from the clock, unless the caller gave it.
    pub fn with_time(&self, mut options: Options) -> Result<Options, InputError> {
        options.now = Some(self.now(options.now)?);
        Ok(options)
    }

    pub(super) fn now(&self, given: Option<Timestamp>) -> Result<Timestamp, InputError> {
        given.map_or_else(self.clock, Ok)
    }
}

/// The fields of an [`InputError`], with the options spelled as one language does.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ErrorDetails {
    pub message: String,
    pub reason: String,
    pub code: ErrorCode,
    pub option: Option<String>,
    pub is_authority: bool,
    pub transient: bool,
}

impl ErrorDetails {
    /// `spell` turns an option's name in JSON into the language's name for it.
    pub fn new(error: &InputError, spell: &dyn Fn(&str) -> String) -> Self {
        Self {
            message: error.describe(&|option| Some(spell(option))),
            reason: error.describe(&|option| (error.code() == ErrorCode::OptionType).then(|| spell(option))),
            code: error.code(),
            option: error.option().map(spell),
            is_authority: error.kind() == InputErrorKind::Authority,
            transient: error.is_transient(),
        }
    }
}
