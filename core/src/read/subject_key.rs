//! The key of a CA that is to be, whose private half need not travel.

use alloc::format;

use super::armor::Content;
use super::finder::holds;
use super::keys::{read_private_keys, read_public_key};
use crate::crypto::{Crypto, PublicKey};
use crate::error::InputError;
use crate::x509::{Csr, Proof};

/// The key to certify: that of a request, whose signature must hold, or a public key, or a private key's public half.
pub fn read_subject_key(file: &[u8], password: Option<&[u8]>, crypto: &dyn Crypto) -> Result<PublicKey, InputError> {
    if holds(file, Content::PrivateKey) {
        return Ok(read_private_keys(file, password, "key")?.swap_remove(0).public_key());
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
