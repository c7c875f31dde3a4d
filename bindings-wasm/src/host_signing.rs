//! Lending the signing to the host.

use std::cell::RefCell;

use csrkit::ffi::Host;
use csrkit::{Crypto, KeySigner, Portable, PublicKey, Scheme};
use getrandom::SysRng;
use zeroize::Zeroizing;

use crate::convert::now;

pub(crate) const HOST: Host<SysRng> = Host { crypto: &Portable, rng: SysRng, clock: now };

/// A provider that records the key that it is given, for the host.
#[derive(Default)]
pub(crate) struct KeyRecorder(pub(crate) RefCell<Option<Zeroizing<Vec<u8>>>>);

/// The host has signed this message itself, with a key that was matched with this one at load.
pub(crate) struct SignedByHost<'a> {
    pub(crate) key: &'a PublicKey,
    pub(crate) message: &'a [u8],
}

impl Crypto for KeyRecorder {
    fn verify(&self, key: &PublicKey, scheme: Scheme, message: &[u8], signature: &[u8]) -> bool {
        Portable.verify(key, scheme, message, signature)
    }

    fn signer(&self, _: &PublicKey, pkcs8: &[u8]) -> Option<Box<dyn KeySigner>> {
        self.0.replace(Some(pkcs8.to_vec().into()));
        None
    }
}

impl Crypto for SignedByHost<'_> {
    fn verify(&self, key: &PublicKey, scheme: Scheme, message: &[u8], signature: &[u8]) -> bool {
        let is_own = self.key == key && self.key.scheme() == scheme && self.message == message;
        is_own || Portable.verify(key, scheme, message, signature)
    }
}
