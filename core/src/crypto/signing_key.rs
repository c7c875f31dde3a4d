//! A private key, ready to sign with the provider that loaded it.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::fmt;

use rand_core::TryCryptoRng;

use super::{Crypto, PrivateKey, PublicKey, Signer};

/// A CA's private key. It is zeroized when dropped, and `Debug` shows only its type.
pub struct SigningKey {
    public: PublicKey,
    holder: Holder,
}

enum Holder {
    Provider(Box<dyn Signer>),
    Portable(Box<PrivateKey>),
}

impl SigningKey {
    pub(crate) fn new(private: PrivateKey, crypto: &dyn Crypto) -> Self {
        let public = private.public_key();
        let holder = match private.to_pkcs8().and_then(|pkcs8| crypto.signer(&public, pkcs8.as_bytes())) {
            Some(signer) => Holder::Provider(signer),
            None => Holder::Portable(Box::new(private)),
        };
        Self { public, holder }
    }

    pub(crate) fn public_key(&self) -> &PublicKey {
        &self.public
    }

    pub(crate) fn sign<R: TryCryptoRng + ?Sized>(&self, message: &[u8], rng: &mut R) -> Option<Vec<u8>> {
        match &self.holder {
            Holder::Provider(signer) => signer.sign(message),
            Holder::Portable(key) => key.sign(message, rng),
        }
    }
}

impl fmt::Debug for SigningKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "SigningKey({})", self.public.type_name())
    }
}
