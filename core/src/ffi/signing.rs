//! A call that waits for its signature, which a loaded key or the host's external key makes.

use alloc::string::String;

use rand_core::TryCryptoRng;
use serde::Serialize;

use super::host::Host;
use crate::crypto::{Crypto, PublicKey, SigningKey};
use crate::enroll::NewRequest;
use crate::error::InputError;
use crate::issue::Unsigned;
use crate::objects::StatusChange;
use crate::read::{File, read_subject_key};
use crate::report::{Certificate, Manifest};
use crate::request::Request;
use crate::rules::Options;
use crate::signer::{Decision, Error};
use crate::trust::RevocationList;

/// A call that has been decided, and only lacks its signature.
#[derive(Debug)]
pub struct Signing(pub(super) Step);

#[derive(Debug)]
#[allow(clippy::large_enum_variant)]
pub(super) enum Step {
    Certificate(Decision),
    Manifest {
        decision: Decision,
        request: Request,
        /// Whether the CA's intermediates follow the certificate.
        with_chain: bool,
    },
    Ca(Unsigned),
    /// A new request, the options to check it with, and its manifest's name.
    Request(Unsigned<String>, Options, Option<String>),
    List(Unsigned<RevocationList>),
}

/// The result of a [`Signing`].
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

enum SignatureSource<'a> {
    Key(&'a SigningKey),
    External(&'a [u8]),
}

impl Signing {
    /// Returns the key that must sign and the bytes to sign, or `None` if the request gets no certificate.
    pub fn to_sign(&self) -> Option<(&PublicKey, &[u8])> {
        fn of<T>(unsigned: &Unsigned<T>) -> Option<(&PublicKey, &[u8])> {
            Some((&unsigned.key, unsigned.bytes()))
        }
        match &self.0 {
            Step::Certificate(Decision::Issue(unsigned))
            | Step::Manifest { decision: Decision::Issue(unsigned), .. } => of(unsigned),
            Step::Certificate(_) | Step::Manifest { .. } => None,
            Step::Ca(unsigned) => of(unsigned),
            Step::Request(unsigned, ..) => of(unsigned),
            Step::List(unsigned) => of(unsigned),
        }
    }

    /// Finishes the call with a loaded key.
    pub fn sign<R: TryCryptoRng>(self, key: &SigningKey, mut host: Host<R>) -> Result<Signed, Error> {
        self.complete(&SignatureSource::Key(key), &mut host.rng, host.crypto)
    }

    /// Verifies the host's signature and finishes the call. The signature may be empty if there was nothing to sign.
    pub fn finish<R: TryCryptoRng>(self, signature: &[u8], mut host: Host<R>) -> Result<Signed, Error> {
        self.complete(&SignatureSource::External(signature), &mut host.rng, host.crypto)
    }

    fn complete(
        self,
        source: &SignatureSource<'_>,
        rng: &mut impl TryCryptoRng,
        crypto: &dyn Crypto,
    ) -> Result<Signed, Error> {
        Ok(match self.0 {
            Step::Certificate(decision) => {
                Signed::Certificate(source.apply(decision.into_unsigned()?, rng, crypto)?.certificate)
            }
            Step::Manifest { decision: Decision::Fail(refused, failed), request, .. } => {
                Signed::Manifest(request.with_status(refused.report(), &StatusChange::Condition(failed))?)
            }
            Step::Manifest { decision, request, with_chain } => {
                let issued = source.apply(decision.into_unsigned()?, rng, crypto)?;
                Signed::Manifest(request.with_status(&issued.report, &issued.status(with_chain))?)
            }
            Step::Ca(unsigned) => Signed::Ca(source.apply(unsigned, rng, crypto)?.chain_pem),
            Step::Request(unsigned, options, name) => {
                let pem = source.apply(unsigned, rng, crypto)?;
                Signed::Request(NewRequest::new(pem, &options, name.as_deref(), crypto)?)
            }
            Step::List(unsigned) => Signed::List(source.apply(unsigned, rng, crypto)?),
        })
    }
}

impl SignatureSource<'_> {
    fn apply<T>(
        &self,
        unsigned: Unsigned<T>,
        rng: &mut impl TryCryptoRng,
        crypto: &dyn Crypto,
    ) -> Result<T, InputError> {
        match self {
            Self::Key(key) => unsigned.sign(key, rng),
            Self::External(signature) => unsigned.finish(signature, crypto),
        }
    }
}

/// Reads a key that is given as a file. The option `publicKey` is refused beside it, since it would be ignored.
pub(super) fn read_private_key(
    file: &File,
    public_key: Option<&File>,
    crypto: &dyn Crypto,
) -> Result<SigningKey, InputError> {
    refuse_public_key(public_key)?;
    file.parse(|file| SigningKey::read(file, None, crypto))
}

pub(super) fn refuse_public_key(public_key: Option<&File>) -> Result<(), InputError> {
    let refusal = || InputError::invalid("publicKey", "a public key is given only beside a key that stays elsewhere");
    public_key.map_or(Ok(()), |_| Err(refusal()))
}

/// Reads the option `publicKey`, which an external key needs.
pub(super) fn external_public_key(public_key: Option<&File>, crypto: &dyn Crypto) -> Result<PublicKey, InputError> {
    let missing = || InputError::missing("publicKey", "a key that stays elsewhere needs its public half beside it");
    public_key.ok_or_else(missing)?.parse(|file| read_subject_key(file, None, crypto))
}
