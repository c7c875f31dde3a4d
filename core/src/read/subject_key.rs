//! Reading the public key of a new CA, whose private key may stay where it is.

use alloc::format;

use super::armor::Content;
use super::certificates::holds;
use super::keys::{read_private_key, read_public_key};
use crate::crypto::{Crypto, PublicKey};
use crate::error::InputError;
use crate::x509::{Csr, Proof};

/// Reads the key to certify from a public key, a private key, or a request whose signature is valid.
pub fn read_subject_key(file: &[u8], password: Option<&[u8]>, crypto: &dyn Crypto) -> Result<PublicKey, InputError> {
    if holds(file, Content::PrivateKey) {
        return Ok(read_private_key(file, password, "key", crypto)?.public_key().clone());
    }
    let Ok(requests) = super::read(file) else { return read_public_key(file) };
    let request = requests.single()?;
    let der = request.open()?.into_der()?;
    let csr =
        Csr::parse(&der).map_err(|cause| InputError::damaged(format!("the request cannot be parsed: {cause}")))?;
    let key = csr.key.clone().map_err(|refused| InputError::damaged(refused.problem))?;
    let is_proven = csr.prove(crypto) == Proof::Valid;
    if is_proven { Ok(key) } else { Err(InputError::damaged("the request's signature is not its key's")) }
}
