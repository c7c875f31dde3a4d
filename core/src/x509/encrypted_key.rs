//! Writing a private key under a password.

use alloc::string::String;

use der::Decode;
use pkcs8::PrivateKeyInfoRef;
use pkcs8::pkcs5::pbes2;
use rand_core::TryCryptoRng;
use zeroize::Zeroizing;

use super::pem;
use crate::crypto::SigningKey;
use crate::error::InputError;

/// OWASP's Password Storage Cheat Sheet recommends this many rounds for PBKDF2 with SHA-256.
const PBKDF2_ROUNDS: u32 = 600_000;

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
