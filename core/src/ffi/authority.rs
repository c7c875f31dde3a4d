//! The calls that create a CA, load one and sign with it.

use alloc::string::String;
use alloc::vec::Vec;
use core::time::Duration;

use rand_core::TryCryptoRng;
use serde::Deserialize;

use super::enroll::SecretText;
use super::host::Host;
use super::reader::takes_policy;
use super::signing::{Signed, Signing, external_public_key, read_private_key, refuse_public_key};
use crate::crypto::{Crypto, KeyType, PublicKey, SigningKey};
use crate::enroll::{self, Template};
use crate::error::InputError;
use crate::issue::{Authority, NewCa, THROWAWAY_NAME};
use crate::read::{File, holds_private_key, non_empty, read_subject_key};
use crate::request::Request;
use crate::rules::{Options, Policy};
use crate::signer::{Decision, Error, Signer};
use crate::time::{Timestamp, seconds};

/// How many signatures an asynchronous external key is asked for at once, unless the caller says otherwise.
pub const DEFAULT_CONCURRENCY: u32 = 32;

/// The limits on what a CA may sign, for as long as it is loaded.
#[derive(Debug, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[cfg_attr(feature = "schema", schemars(inline))]
#[serde(rename_all = "camelCase", default)]
pub(super) struct Limits {
    /// The longest lifetime that the CA grants. The default is 365 days, as in Kubernetes.
    #[serde(rename = "maxDurationSeconds", deserialize_with = "seconds")]
    max_duration: Option<Duration>,
    /// The policy of every sign call, none of which may then give another.
    policy: Option<Policy>,
}

/// The options for loading a CA.
#[derive(Debug, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", default)]
pub struct AuthorityOptions {
    #[serde(rename = "..")]
    pub(super) limits: Limits,
    /// The password of an encrypted CA key.
    pub password: Option<File>,
    /// The public half of an external key. It picks the CA from a bundle.
    pub public_key: Option<File>,
}

/// The options for making a CA that nothing trusts.
#[derive(Debug, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", default)]
pub struct ThrowawayOptions {
    #[serde(rename = "..")]
    limits: Limits,
    /// The time to use in place of the clock.
    pub now: Option<Timestamp>,
}

/// The options for signing a batch.
#[derive(Debug, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", default)]
pub struct SignManyOptions {
    /// The options that apply to each request.
    #[serde(rename = "..")]
    pub sign: Options,
    /// How many signatures an external key may be asked for at once.
    pub concurrency: Option<u32>,
}

/// The options for signing a manifest and writing its status.
#[derive(Debug, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", default)]
pub struct SignManifestOptions {
    #[serde(rename = "..")]
    sign: Options,
    /// Put the CA file's intermediates after the certificate.
    pub chain: bool,
}

/// The options for issuing a certificate with no request.
#[derive(Debug, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", default)]
pub struct IssueOptions {
    #[serde(rename = "..")]
    issue: enroll::IssueOptions,
    /// The key to certify: a private key, a public key, or a request of which only the key is used. Without one, a
    /// new key is made.
    pub key: Option<File>,
    /// The type of the new key. The default is `p256`.
    pub key_type: Option<KeyType>,
    /// The time to use in place of the clock.
    pub now: Option<Timestamp>,
}

/// The options for a new CA's certificate.
#[derive(Debug, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", default)]
pub struct NewCaOptions {
    /// The lifetime. The default is ten years.
    #[serde(rename = "durationSeconds", deserialize_with = "seconds")]
    pub duration: Option<Duration>,
    /// How many CAs may stand below it. The default is as many as its issuer allows.
    pub path_length: Option<u32>,
    /// The only names of their kind that it may certify: `DNS:DOMAIN`, `IP:RANGE`, `URI:DOMAIN` or `email:DOMAIN`.
    /// An empty list is an error.
    #[serde(deserialize_with = "non_empty")]
    pub permit: Vec<String>,
    /// Names that it may not certify, in the same form.
    pub exclude: Vec<String>,
    /// The public half of an external key.
    pub public_key: Option<File>,
    /// The time to use in place of the clock.
    pub now: Option<Timestamp>,
}

/// A signer with its key. An external key is absent here, because the host signs with it.
#[derive(Debug)]
pub struct Ca {
    signer: Signer,
    key: Option<SigningKey>,
}

/// Returns the PEM of a new self-signed CA.
pub fn create_ca<R: TryCryptoRng>(
    common_name: String,
    key: File,
    options: NewCaOptions,
    mut host: Host<R>,
) -> Result<Signed, Error> {
    let key = read_private_key(&key, options.public_key.as_ref(), host.crypto)?;
    options.begin(&common_name, key.public_key(), None, &mut host)?.sign(&key, host)
}

/// Begins [`create_ca`] for an external key.
pub fn begin_ca<R: TryCryptoRng>(
    common_name: String,
    options: NewCaOptions,
    mut host: Host<R>,
) -> Result<Signing, InputError> {
    let key = external_public_key(options.public_key.as_ref(), host.crypto)?;
    options.begin(&common_name, &key, None, &mut host)
}

impl From<ThrowawayOptions> for AuthorityOptions {
    fn from(options: ThrowawayOptions) -> Self {
        Self { limits: options.limits, ..Self::default() }
    }
}

impl NewCaOptions {
    fn begin<R: TryCryptoRng>(
        self,
        common_name: &str,
        key: &PublicKey,
        issuer: Option<&Authority>,
        host: &mut Host<R>,
    ) -> Result<Signing, InputError> {
        let path_length = self.path_length.map(u8::try_from).transpose();
        let path_length = path_length.map_err(|_| InputError::invalid("pathLength", "a path length is at most 255"))?;
        let ca =
            NewCa { path_length, permit: self.permit, exclude: self.exclude, ..NewCa::new(common_name, self.duration) };
        Ok(Signing::Ca(ca.prepare(key, issuer, host.now(self.now)?, &mut host.rng)?))
    }
}

impl Ca {
    /// Loads the CA that `key` belongs to, which may be one of several in the file.
    pub fn with_key(
        certificate: &File,
        key: &File,
        options: AuthorityOptions,
        crypto: &dyn Crypto,
    ) -> Result<Self, InputError> {
        refuse_public_key(options.public_key.as_ref())?;
        let password = options.password.as_ref().map(File::password).transpose();
        let load = || {
            let (certificate, key, password) = (certificate.content()?, key.content()?, password?);
            Authority::with_key(certificate, key, password.as_deref().map(Vec::as_slice), crypto)
        };
        let (authority, key) = load().map_err(InputError::of_ca)?;
        Self::new(authority, Some(key), options.limits)
    }

    /// Loads a CA whose key is external. The option `publicKey` picks it from the file, or else `choose` does.
    pub fn without_key(
        certificate: &File,
        choose: impl FnOnce(&[u8]) -> Result<Authority, InputError>,
        options: AuthorityOptions,
        crypto: &dyn Crypto,
    ) -> Result<Self, InputError> {
        let key = options.public_key.as_ref().map(|file| external_public_key(Some(file), crypto)).transpose()?;
        let authority = certificate.parse(|file| match key {
            Some(key) => Authority::with_public_key(file, &[key]),
            None => choose(file),
        });
        Self::new(authority.map_err(InputError::of_ca)?, None, options.limits)
    }

    /// Makes a CA that nothing trusts.
    pub fn throwaway<R: TryCryptoRng>(options: ThrowawayOptions, mut host: Host<R>) -> Result<Self, InputError> {
        let (authority, key) = Authority::throwaway(host.now(options.now)?, &mut host.rng, host.crypto)?;
        Self::new(authority, Some(key), options.limits)
    }

    /// Begins the certificate of [`throwaway`](Self::throwaway), for a key that cannot sign synchronously.
    pub fn begin_throwaway<R: TryCryptoRng>(
        options: ThrowawayOptions,
        key: &File,
        mut host: Host<R>,
    ) -> Result<Signing, InputError> {
        let key = external_public_key(Some(key), host.crypto)?;
        Ok(Signing::Ca(NewCa::new(THROWAWAY_NAME, None).prepare(&key, None, host.now(options.now)?, &mut host.rng)?))
    }

    /// Returns the CA's certificate.
    pub fn authority(&self) -> &Authority {
        self.signer.authority()
    }

    /// Returns the CA's key. Fails if the key is external.
    pub fn key(&self) -> Result<&SigningKey, InputError> {
        self.key.as_ref().ok_or_else(|| InputError::call("the CA was loaded without its key"))
    }

    /// Hands the key to a host that keeps it apart from the CA.
    pub fn take_key(&mut self) -> Option<SigningKey> {
        self.key.take()
    }

    /// Begins to sign a new CA below this one. The result is its PEM, followed by the intermediates above it. Without
    /// a `key`, the options must have its public half.
    pub fn begin_intermediate<R: TryCryptoRng>(
        &self,
        common_name: String,
        key: Option<File>,
        options: NewCaOptions,
        mut host: Host<R>,
    ) -> Result<Signing, InputError> {
        let key = match key {
            Some(key) => {
                refuse_public_key(options.public_key.as_ref())?;
                key.parse(|file| read_subject_key(file, None, host.crypto))
            }
            None => external_public_key(options.public_key.as_ref(), host.crypto),
        };
        options.begin(&common_name, &key?, Some(self.authority()), &mut host)
    }

    /// Begins to sign a request. The result is the certificate.
    pub fn sign<R: TryCryptoRng>(
        &self,
        request: &Request,
        options: &Options,
        host: Host<R>,
    ) -> Result<Signing, InputError> {
        Ok(Signing::Certificate(self.decide(request, options, host)?))
    }

    /// Begins to issue a certificate with no request. The result is the certificate and its key.
    pub fn issue<R: TryCryptoRng>(
        &self,
        template: &Template,
        options: &IssueOptions,
        mut host: Host<R>,
    ) -> Result<Signing, Error> {
        let with_pem = |key: SigningKey| (key.public_key().clone(), Some(SecretText(key.to_pem())));
        let (key, key_pem) = match (&options.key, options.key_type) {
            (Some(_), Some(_)) => {
                return Err(InputError::invalid("keyType", "a key is given, so no new one is made").into());
            }
            (Some(key), None) if holds_private_key(key.content()?) => {
                with_pem(read_private_key(key, None, host.crypto)?)
            }
            (Some(key), None) => (key.parse(|file| read_subject_key(file, None, host.crypto))?, None),
            (None, kind) => with_pem(SigningKey::generate(kind.unwrap_or_default(), &mut host.rng, host.crypto)?),
        };
        let unsigned = self.signer.issue(template, &key, &options.issue, host.now(options.now)?, &mut host.rng)?;
        Ok(Signing::Direct(unsigned, key_pem))
    }

    /// Fails if no request could be signed with these options, so that a batch fails as a whole.
    pub fn check_options(&self, options: &SignManyOptions) -> Result<(), InputError> {
        if options.concurrency == Some(0) {
            return Err(InputError::invalid("concurrency", "the concurrency must be at least 1"));
        }
        self.signer.bind(&options.sign).map(drop)
    }

    /// Begins to sign a request. The result is its manifest, with the certificate or the Failed condition.
    pub fn sign_manifest<R: TryCryptoRng>(
        &self,
        request: &Request,
        options: &SignManifestOptions,
        host: Host<R>,
    ) -> Result<Signing, InputError> {
        let decision = self.decide(request, &options.sign, host)?;
        Ok(Signing::Manifest { decision, request: request.clone(), with_chain: options.chain })
    }

    fn decide<R: TryCryptoRng>(
        &self,
        request: &Request,
        options: &Options,
        mut host: Host<R>,
    ) -> Result<Decision, InputError> {
        self.signer.decide(request, options, host.now(options.now)?, &mut host.rng, host.crypto)
    }

    fn new(mut authority: Authority, key: Option<SigningKey>, limits: Limits) -> Result<Self, InputError> {
        if let Some(duration) = limits.max_duration {
            authority = authority.max_duration(duration);
        }
        authority.check_max_duration()?;
        let mut signer = Signer::new(authority);
        if let Some(policy) = limits.policy {
            signer = signer.policy(policy);
        }
        Ok(Self { signer, key })
    }
}

takes_policy!(AuthorityOptions, limits.policy);
takes_policy!(IssueOptions, issue.policy);
takes_policy!(SignManifestOptions, sign.policy);
takes_policy!(SignManyOptions, sign.policy);
takes_policy!(ThrowawayOptions, limits.policy);
