//! The constructors of a CA that take whole files, in any encoding.

use alloc::format;
use alloc::vec::Vec;

use rand_core::TryCryptoRng;

use super::certificates::read_certificates;
use super::keys::{read_private_key, read_private_keys, read_subject_key};
use crate::crypto::{Crypto, PublicKey, SigningKey};
use crate::error::InputError;
use crate::issue::{Authority, CaFile, CaKey, KeySource, NewCa, OutsideKey, verify_signature};
use crate::time::Timestamp;

impl Authority {
    /// Reads the first CA certificate of a PEM or DER file. The CA's key may be kept anywhere.
    pub fn new(certificate_file: &[u8]) -> Result<Self, InputError> {
        Self::first_in(&read_ca_file(certificate_file)?)
    }

    /// Reads every CA of a bundle. There is at least one, and those that last longest come first.
    pub fn from_bundle(certificate_file: &[u8]) -> Result<Vec<Self>, InputError> {
        Self::all_in(&read_ca_file(certificate_file)?)
    }

    /// Reads a CA and its key. The key selects the certificate from a chain or a rotation bundle.
    ///
    /// The key may be PKCS#1, SEC 1 or PKCS#8, which may be encrypted; PEM or DER; and in the
    /// same file as the certificate.
    pub fn with_key(
        certificate_file: &[u8],
        key_file: &[u8],
        password: Option<&[u8]>,
        crypto: &dyn Crypto,
    ) -> Result<(Self, SigningKey), InputError> {
        let file = read_ca_file(certificate_file)?;
        let keys = read_private_keys(key_file, password, "CA key", crypto).map_err(InputError::of_ca)?;
        let key = keys.into_iter().find(|key| file.public_keys().any(|public| public == key.public_key()));
        let key = key.ok_or_else(|| file.key_mismatch())?;
        Ok((Self::find_in(&file, |public| public == key.public_key())?, key))
    }

    /// Reads the CA whose external key has made `signature` over `message`, which may be any message.
    pub fn with_signature(
        certificate_file: &[u8],
        message: &[u8],
        signature: &[u8],
        crypto: &dyn Crypto,
    ) -> Result<Self, InputError> {
        Self::find_in(&read_ca_file(certificate_file)?, |key| verify_signature(key, message, signature, crypto).is_ok())
    }

    /// Reads the first CA of the file that has one of these external keys.
    pub fn with_public_key(certificate_file: &[u8], keys: &[PublicKey]) -> Result<Self, InputError> {
        let file = read_ca_file(certificate_file)?;
        let first = file.public_keys().find(|key| keys.contains(key));
        Self::find_in(&file, |key| Some(key) == first)
    }
}

impl KeySource {
    /// Reads the CA that has this key. If a bundle has CAs for several versions of the key, the first of them signs.
    pub fn open(
        &self,
        certificate_file: &[u8],
        password: Option<&[u8]>,
        crypto: &dyn Crypto,
    ) -> Result<(Authority, CaKey), InputError> {
        match self {
            Self::File(file) => {
                Authority::with_key(certificate_file, file, password, crypto).map(|(ca, key)| (ca, CaKey::Loaded(key)))
            }
            Self::Outside(store) => {
                // Read the file first, so that its errors are reported even while the store is down.
                Authority::new(certificate_file)?;
                let ca = Authority::with_public_key(certificate_file, &public_keys(&**store)?)?;
                let key = CaKey::Outside(store.clone(), ca.public_key().clone());
                Ok((ca, key))
            }
        }
    }

    /// Returns a file's first key or a store's newest, for a CA that has no certificate yet.
    pub fn newest(&self, password: Option<&[u8]>, crypto: &dyn Crypto) -> Result<CaKey, InputError> {
        Ok(match self {
            Self::File(file) => CaKey::Loaded(read_private_key(file, password, "CA key", crypto)?),
            Self::Outside(store) => CaKey::Outside(store.clone(), public_keys(&**store)?.swap_remove(0)),
        })
    }
}

impl NewCa {
    /// Creates the CA for `key`. It is a root unless it has an `issuer`.
    ///
    /// Only a root needs its private key. For an intermediate, a file may hold a request or a public key instead.
    #[doc(hidden)]
    pub fn create<R: TryCryptoRng + ?Sized>(
        &self,
        key: &KeySource,
        password: Option<&[u8]>,
        issuer: Option<&(Authority, CaKey)>,
        now: Timestamp,
        rng: &mut R,
        crypto: &dyn Crypto,
    ) -> Result<Authority, InputError> {
        let certificate = if let Some((issuer, issuer_key)) = issuer {
            let public = match key {
                KeySource::File(file) => read_subject_key(file, password, crypto)?,
                KeySource::Outside(store) => public_keys(&**store)?.swap_remove(0),
            };
            issuer_key.sign(self.prepare(&public, Some(issuer), now, rng)?, rng, crypto)?
        } else {
            let key = key.newest(password, crypto)?;
            key.sign(self.prepare(key.public_key(), None, now, rng)?, rng, crypto)?
        };
        Authority::from_pem(&certificate.chain_pem, None)
    }
}

fn read_ca_file(file: &[u8]) -> Result<CaFile, InputError> {
    Ok(CaFile(read_certificates(file, "CA certificate").map_err(InputError::of_ca)?.into()))
}

/// Returns at least one key, the newest first.
fn public_keys(store: &dyn OutsideKey) -> Result<Vec<PublicKey>, InputError> {
    let keys = store.public_keys().map_err(|error| error.of_ca().at(store))?;
    if keys.is_empty() { Err(InputError::key_failed(format!("{store} has no public key"), false)) } else { Ok(keys) }
}
