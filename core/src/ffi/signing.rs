//! Anything on its way to its signature, which may be the host's to make.

use alloc::string::String;

use rand_core::TryCryptoRng;
use serde::Serialize;

use super::host::Host;
use crate::crypto::{Crypto, PublicKey, SigningKey};
use crate::enroll::NewRequest;
use crate::error::InputError;
use crate::issue::{RevocationList, Unsigned};
use crate::objects::StatusChange;
use crate::read::{File, Request, read_subject_key};
use crate::report::{Certificate, Manifest};
use crate::rules::Options;
use crate::signer::{Decision, Error};

/// A call that has been decided on.
#[derive(Debug)]
pub struct Signing(pub(super) Step);

#[derive(Debug)]
#[allow(clippy::large_enum_variant)]
pub(super) enum Step {
    Certificate(Decision),
    /// With whether the CA's intermediates follow the certificate.
    Manifest(Decision, Request, bool),
    Ca(Unsigned),
    /// With the manifest's name.
    Request(Unsigned<String>, Options, Option<String>),
    List(Unsigned<RevocationList>),
}

/// What such a call gives.
#[derive(Debug, Serialize)]
#[serde(untagged)]
#[allow(missing_docs, clippy::large_enum_variant)]
pub enum Signed {
    Certificate(Certificate),
    Manifest(Manifest),
    Ca(String),
    Request(NewRequest),
    List(RevocationList),
}

enum Seal<'a> {
    Key(&'a SigningKey),
    Signature(&'a [u8]),
}

impl Signing {
    /// The key that must sign, and what. None if there will be no certificate.
    pub fn to_sign(&self) -> Option<(&PublicKey, &[u8])> {
        fn of<T>(unsigned: &Unsigned<T>) -> Option<(&PublicKey, &[u8])> {
            Some((&unsigned.key, unsigned.bytes()))
        }
        match &self.0 {
            Step::Certificate(Decision::Issue(unsigned)) | Step::Manifest(Decision::Issue(unsigned), ..) => {
                of(unsigned)
            }
            Step::Certificate(_) | Step::Manifest(..) => None,
            Step::Ca(unsigned) => of(unsigned),
            Step::Request(unsigned, ..) => of(unsigned),
            Step::List(unsigned) => of(unsigned),
        }
    }

    /// With a key that is loaded.
    pub fn sign<R: TryCryptoRng>(self, key: &SigningKey, mut host: Host<R>) -> Result<Signed, Error> {
        self.seal(&Seal::Key(key), &mut host.rng, host.crypto)
    }

    /// With the host's signature, which is verified. It may be empty if there was nothing [`to_sign`](Self::to_sign).
    pub fn finish<R: TryCryptoRng>(self, signature: &[u8], mut host: Host<R>) -> Result<Signed, Error> {
        self.seal(&Seal::Signature(signature), &mut host.rng, host.crypto)
    }

    fn seal(self, seal: &Seal<'_>, rng: &mut impl TryCryptoRng, crypto: &dyn Crypto) -> Result<Signed, Error> {
        Ok(match self.0 {
            Step::Certificate(decision) => {
                Signed::Certificate(seal.apply(decision.into_unsigned()?, rng, crypto)?.certificate)
            }
            Step::Manifest(Decision::Fail(refused, failed), request, _) => {
                Signed::Manifest(request.with_status(refused.report(), &StatusChange::Condition(failed))?)
            }
            Step::Manifest(decision, request, chain) => {
                let issued = seal.apply(decision.into_unsigned()?, rng, crypto)?;
                Signed::Manifest(request.with_status(&issued.report, &issued.status(chain))?)
            }
            Step::Ca(unsigned) => Signed::Ca(seal.apply(unsigned, rng, crypto)?.chain_pem),
            Step::Request(unsigned, options, name) => {
                Signed::Request(NewRequest::new(seal.apply(unsigned, rng, crypto)?, &options, name.as_deref(), crypto)?)
            }
            Step::List(unsigned) => Signed::List(seal.apply(unsigned, rng, crypto)?),
        })
    }
}

impl Seal<'_> {
    fn apply<T>(
        &self,
        unsigned: Unsigned<T>,
        rng: &mut impl TryCryptoRng,
        crypto: &dyn Crypto,
    ) -> Result<T, InputError> {
        match self {
            Self::Key(key) => unsigned.sign(key, rng),
            Self::Signature(signature) => unsigned.finish(signature, crypto),
        }
    }
}

/// A key that is given as a file. The option `publicKey` would then be dropped in silence.
pub(super) fn own_key(file: &File, public_key: Option<&File>, crypto: &dyn Crypto) -> Result<SigningKey, InputError> {
    refuse_public_key(public_key)?;
    file.parse(|file| SigningKey::read(file, None, crypto))
}

pub(super) fn refuse_public_key(public_key: Option<&File>) -> Result<(), InputError> {
    let refusal = || InputError::invalid("publicKey", "a public key is given only beside a key that stays elsewhere");
    public_key.map_or(Ok(()), |_| Err(refusal()))
}

/// The public half of a key that stays with the host.
pub(super) fn outside_key(public_key: Option<&File>, crypto: &dyn Crypto) -> Result<PublicKey, InputError> {
    let missing = || InputError::missing("publicKey", "a key that stays elsewhere needs its public half beside it");
    public_key.ok_or_else(missing)?.parse(|file| read_subject_key(file, None, crypto))
}
