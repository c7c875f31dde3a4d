//! A call that waits for its signature, which a loaded key or the host's external key makes.

use alloc::string::String;

use rand_core::TryCryptoRng;
use serde::Serialize;

use super::enroll::SecretText;
use super::host::Host;
use crate::crypto::{AlreadyVerified, Crypto, PublicKey, SigningKey};
use crate::enroll::{NewRequest, PlainRequest, RequestOptions};
use crate::error::InputError;
use crate::issue::Unsigned;
use crate::objects::StatusChange;
use crate::read::{File, read_subject_key};
use crate::report::{Certificate, Manifest};
use crate::request::Request;
use crate::signer::{Decision, Error, Issued};
use crate::trust::RevocationList;

/// A call that has been decided, and only lacks its signature.
#[allow(clippy::large_enum_variant)]
pub enum Signing {
    Certificate(Decision),
    Manifest {
        decision: Decision,
        request: Request,
        /// Whether the CA's intermediates follow the certificate.
        with_chain: bool,
    },
    Ca(Unsigned),
    /// A certificate that has no request, and its private key if that is known.
    Direct(Unsigned<Issued>, Option<SecretText>),
    Request(Unsigned<String>, RequestOptions),
    List(Unsigned<RevocationList>),
}

/// The result of a [`Signing`].
#[derive(Serialize)]
#[serde(untagged)]
#[allow(clippy::large_enum_variant)]
pub enum Signed {
    Certificate(Certificate),
    Manifest(Manifest),
    Ca(String),
    /// The certificate, and the PEM of its key.
    Direct(Certificate, Option<SecretText>),
    Request(NewRequest),
    PlainRequest(PlainRequest),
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
        match self {
            Self::Certificate(Decision::Issue(unsigned))
            | Self::Manifest { decision: Decision::Issue(unsigned), .. } => of(unsigned),
            Self::Certificate(_) | Self::Manifest { .. } => None,
            Self::Ca(unsigned) => of(unsigned),
            Self::Direct(unsigned, _) => of(unsigned),
            Self::Request(unsigned, _) => of(unsigned),
            Self::List(unsigned) => of(unsigned),
        }
    }

    /// Finishes the call with a loaded key.
    pub fn sign<R: TryCryptoRng>(self, key: &SigningKey, host: Host<R>) -> Result<Signed, Error> {
        self.complete(&SignatureSource::Key(key), host)
    }

    /// Verifies the host's signature and finishes the call. The signature may be empty if there was nothing to sign.
    pub fn finish<R: TryCryptoRng>(self, signature: &[u8], host: Host<R>) -> Result<Signed, Error> {
        self.complete(&SignatureSource::External(signature), host)
    }

    /// Finishes the call with a signature that the host has verified, or has made with a key that is known to work.
    pub fn finish_trusted<R: TryCryptoRng>(self, signature: &[u8], host: Host<R>) -> Result<Signed, Error> {
        self.finish(signature, Host { crypto: &AlreadyVerified, ..host })
    }

    fn complete(self, source: &SignatureSource<'_>, host: Host<impl TryCryptoRng>) -> Result<Signed, Error> {
        Ok(match self {
            Self::Certificate(decision) => {
                Signed::Certificate(source.apply(decision.into_unsigned()?, host)?.certificate)
            }
            Self::Manifest { decision: Decision::Fail(refused, failed), request, .. } => {
                Signed::Manifest(request.with_status(refused.report(), &StatusChange::Condition(failed))?)
            }
            Self::Manifest { decision, request, with_chain } => {
                let issued = source.apply(decision.into_unsigned()?, host)?;
                Signed::Manifest(request.with_status(&issued.report, &issued.status(with_chain))?)
            }
            Self::Ca(unsigned) => Signed::Ca(source.apply(unsigned, host)?.chain_pem),
            Self::Direct(unsigned, key) => Signed::Direct(source.apply(unsigned, host)?.certificate, key),
            Self::Request(unsigned, options) if options.is_plain() => {
                Signed::PlainRequest(PlainRequest { pem: source.apply(unsigned, host)? })
            }
            Self::Request(unsigned, RequestOptions { check, name, .. }) => {
                let pem = source.apply(unsigned, host)?;
                Signed::Request(NewRequest::new(pem, &check, name.as_deref(), &AlreadyVerified)?)
            }
            Self::List(unsigned) => Signed::List(source.apply(unsigned, host)?),
        })
    }
}

impl SignatureSource<'_> {
    fn apply<T>(&self, unsigned: Unsigned<T>, mut host: Host<impl TryCryptoRng>) -> Result<T, InputError> {
        match self {
            Self::Key(key) => unsigned.sign(key, &mut host.rng),
            Self::External(signature) => unsigned.finish(signature, host.crypto),
        }
    }
}

/// Reads a key that is given as a file. The option `publicKey` is refused beside it, since it would be ignored.
pub fn read_private_key(file: &File, public_key: Option<&File>, crypto: &dyn Crypto) -> Result<SigningKey, InputError> {
    refuse_public_key(public_key)?;
    file.parse(|file| SigningKey::read(file, None, crypto))
}

pub(super) fn refuse_public_key(public_key: Option<&File>) -> Result<(), InputError> {
    let message = "a public key is given only beside a key that stays elsewhere";
    if public_key.is_some() { Err(InputError::invalid("publicKey", message)) } else { Ok(()) }
}

/// Reads the option `publicKey`, which an external key needs.
pub(super) fn external_public_key(public_key: Option<&File>, crypto: &dyn Crypto) -> Result<PublicKey, InputError> {
    let missing = || InputError::missing("publicKey", "a key that stays elsewhere needs its public half beside it");
    public_key.ok_or_else(missing)?.parse(|file| read_subject_key(file, None, crypto))
}
