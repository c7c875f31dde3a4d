//! The call that makes a request.

use rand_core::TryCryptoRng;

use super::host::Host;
use super::reader::takes_policy;
use super::signing::{Signed, Signing, external_public_key, read_private_key};
use crate::crypto::PublicKey;
pub use crate::enroll::RequestOptions;
use crate::enroll::Template;
use crate::error::InputError;
use crate::read::File;
use crate::signer::Error;

takes_policy!(RequestOptions, check.policy);

/// Makes a request. For a signer, it also makes the manifest and checks both.
pub fn create_request<R: TryCryptoRng>(
    template: Template,
    key: File,
    options: RequestOptions,
    host: Host<R>,
) -> Result<Signed, Error> {
    let key = read_private_key(&key, options.public_key.as_ref(), host.crypto)?;
    begin(&template, key.public_key(), options)?.sign(&key, host)
}

/// Begins [`create_request`] for an external key.
pub fn begin_request<R>(template: Template, options: RequestOptions, host: Host<R>) -> Result<Signing, InputError> {
    begin(&template, &external_public_key(options.public_key.as_ref(), host.crypto)?, options)
}

fn begin(template: &Template, key: &PublicKey, options: RequestOptions) -> Result<Signing, InputError> {
    Ok(Signing::Request(template.prepare_request(key)?, options))
}
