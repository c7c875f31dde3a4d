//! Writing private keys.

use alloc::string::String;

use der::{Decode, Encode};
use pkcs8::PrivateKeyInfoRef;
use pkcs8::pkcs5::pbes2;
use rand_core::TryCryptoRng;
use sec1::{EcParameters, EcPrivateKey};
use zeroize::Zeroizing;

use super::pem;
use crate::crypto::{PublicKey, SigningKey};
use crate::error::InputError;

/// OWASP's Password Storage Cheat Sheet recommends this many rounds for PBKDF2 with SHA-256.
const PBKDF2_ROUNDS: u32 = 600_000;

impl SigningKey {
    /// Returns the key as unencrypted PKCS#8. Store it with mode 0600.
    pub fn to_pem(&self) -> Zeroizing<String> {
        pem::encode("PRIVATE KEY", self.pkcs8()).into()
    }

    /// Returns the key as the kubelet and kubeadm write it: PKCS#1 for RSA, SEC 1 for ECDSA, and otherwise PKCS#8.
    pub(crate) fn to_traditional_pem(&self) -> Zeroizing<String> {
        let traditional = || {
            let info = PrivateKeyInfoRef::from_der(self.pkcs8()).ok()?;
            let inner = info.private_key.as_bytes();
            match self.public_key() {
                PublicKey::Rsa { .. } => Some(pem::encode("RSA PRIVATE KEY", inner)),
                PublicKey::Ecdsa { .. } => {
                    let parameters = Some(EcParameters::NamedCurve(info.algorithm.parameters_oid().ok()?));
                    let named = EcPrivateKey { parameters, ..EcPrivateKey::from_der(inner).ok()? };
                    Some(pem::encode("EC PRIVATE KEY", &Zeroizing::new(named.to_der().ok()?)))
                }
                PublicKey::Ed25519(_) => None,
            }
        };
        traditional().map_or_else(|| self.to_pem(), Zeroizing::new)
    }
}

#[cfg(feature = "encrypted-keys")]
impl SigningKey {
    /// Returns the key as encrypted PKCS#8, with the algorithms of `openssl pkcs8 -topk8`.
    pub fn to_encrypted_pem<R: TryCryptoRng + ?Sized>(
        &self,
        password: &[u8],
        rng: &mut R,
    ) -> Result<Zeroizing<String>, InputError> {
        if password.is_empty() {
            return Err(InputError::invalid("password", "the password is empty, and would protect no new key"));
        }
        if str::from_utf8(password).is_ok_and(|text| text.contains(char::REPLACEMENT_CHARACTER)) {
            let message = "the password's file is not UTF-8, so part of it was lost in reading: save it as UTF-8";
            return Err(InputError::invalid("password", message));
        }
        let mut random = [[0; 16]; 2];
        rng.try_fill_bytes(random.as_flattened_mut()).map_err(|_| InputError::no_randomness())?;
        let [salt, iv] = random;
        let encrypt = || {
            let scheme = pbes2::Parameters::generate_pbkdf2_sha256_aes256cbc(PBKDF2_ROUNDS, &salt, iv).ok()?;
            PrivateKeyInfoRef::from_der(self.pkcs8()).ok()?.encrypt_with_params(scheme, password).ok()
        };
        let encrypted = encrypt().ok_or_else(|| InputError::authority("the key cannot be encrypted"))?;
        Ok(pem::encode("ENCRYPTED PRIVATE KEY", encrypted.as_bytes()).into())
    }
}
