//! The caller's random generator as a trait object, because the methods of `dyn Crypto` cannot be generic.

use rand_core::{TryCryptoRng, TryRng};

use crate::error::InputError;

/// The caller's random generator, as a provider receives it.
pub type DynRng<'a> = dyn TryCryptoRng<Error = InputError> + 'a;

/// Gives any generator the error type of a [`DynRng`].
pub(super) struct RngAdapter<R>(pub(super) R);

impl<R: TryRng> TryRng for RngAdapter<R> {
    type Error = InputError;

    fn try_next_u32(&mut self) -> Result<u32, InputError> {
        self.0.try_next_u32().map_err(|_| InputError::no_randomness())
    }

    fn try_next_u64(&mut self) -> Result<u64, InputError> {
        self.0.try_next_u64().map_err(|_| InputError::no_randomness())
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), InputError> {
        self.0.try_fill_bytes(bytes).map_err(|_| InputError::no_randomness())
    }
}

impl<R: TryCryptoRng> TryCryptoRng for RngAdapter<R> {}
