//! The kinds of key that csrkit makes.

use alloc::format;
use core::str::FromStr;

use super::PublicKey;
use crate::error::InputError;
use crate::text::quoted;
use crate::words::words;

words! {
    /// The algorithm and size of a new key. The default is P-256.
    #[derive(Default, serde::Deserialize)]
    #[allow(missing_docs)]
    KeyType {
        #[default]
        P256 = "p256",
        P384 = "p384",
        P521 = "p521",
        Ed25519 = "ed25519",
        Rsa2048 = "rsa2048",
        Rsa3072 = "rsa3072",
        Rsa4096 = "rsa4096",
    }
}

impl KeyType {
    /// Returns the type closest to this key's that is secure and that kubeadm accepts.
    pub(crate) fn like(key: &PublicKey) -> Self {
        match (key, key.bits()) {
            (PublicKey::Rsa { .. }, ..=2048) => Self::Rsa2048,
            (PublicKey::Rsa { .. }, ..=3072) => Self::Rsa3072,
            (PublicKey::Rsa { .. }, _) => Self::Rsa4096,
            (_, 384) => Self::P384,
            (_, 521) => Self::P521,
            _ => Self::P256,
        }
    }
}

impl FromStr for KeyType {
    type Err = InputError;

    fn from_str(name: &str) -> Result<Self, InputError> {
        Self::ALL.iter().copied().find(|known| known.as_str() == name).ok_or_else(|| {
            let known: alloc::vec::Vec<_> = Self::ALL.iter().map(|known| known.as_str()).collect();
            let message = format!("there is no key type {}: choose from {}", quoted(name), known.join(", "));
            InputError::invalid("keyType", message)
        })
    }
}
