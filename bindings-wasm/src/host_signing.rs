//! The providers for calls that sign, in which the JavaScript runtime may make the signature.

use csrkit::ffi::Host;
use csrkit::{Crypto, Portable, PublicKey, Scheme};
use getrandom::SysRng;

use crate::convert::now;

pub(crate) const HOST: Host<SysRng> = Host { crypto: &Portable, rng: SysRng, clock: now };

/// A provider that skips verifying one message, which the runtime has signed with a key that was matched at load.
pub(crate) struct SignedByHost<'a> {
    pub(crate) key: &'a PublicKey,
    pub(crate) message: &'a [u8],
}

impl Crypto for SignedByHost<'_> {
    fn verify(&self, key: &PublicKey, scheme: Scheme, message: &[u8], signature: &[u8]) -> bool {
        let is_own = self.key == key && self.key.scheme() == scheme && self.message == message;
        is_own || Portable.verify(key, scheme, message, signature)
    }
}
