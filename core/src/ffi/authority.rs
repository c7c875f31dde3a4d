//! CAs, and signing with one.

use alloc::string::String;
use alloc::vec::Vec;
use core::time::Duration;

use rand_core::TryCryptoRng;
use serde::Deserialize;

use super::host::Host;
use super::reader::TakesPolicy;
use super::signing::{Signed, Signing, Step, outside_key, own_key, refuse_public_key};
use crate::crypto::{Crypto, PublicKey, SigningKey};
use crate::error::InputError;
use crate::issue::{Authority, NewCa};
use crate::read::{File, Request, non_empty, read_subject_key};
use crate::rules::{Options, Policy};
use crate::signer::{Decision, Error, Signer};
use crate::time::{Timestamp, seconds};

/// What a CA may sign, for as long as it is loaded.
#[derive(Debug, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[cfg_attr(feature = "schema", schemars(inline))]
#[serde(rename_all = "camelCase", default)]
struct Limits {
    /// The longest lifetime that the CA grants. The default is 365 days, as in Kubernetes.
    #[serde(rename = "maxDurationSeconds", deserialize_with = "seconds")]
    max_duration: Option<Duration>,
    /// The policy of every sign call, none of which may then give another.
    policy: Option<Policy>,
}

/// For loading a CA.
#[derive(Debug, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", default)]
pub struct AuthorityOptions {
    #[serde(rename = "..")]
    limits: Limits,
    /// For an encrypted CA key.
    pub password: Option<File>,
    /// The public half of a key that stays elsewhere, which picks its CA from a bundle.
    pub public_key: Option<File>,
}

/// For making a CA that nothing trusts.
#[derive(Debug, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", default)]
pub struct ThrowawayOptions {
    #[serde(rename = "..")]
    limits: Limits,
    /// In place of the clock.
    pub now: Option<Timestamp>,
}

/// The options of a check.
#[derive(Debug, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", default)]
pub struct SignOptions {
    #[serde(rename = "..")]
    check: Options,
}

/// The options of signing, for a batch.
#[derive(Debug, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", default)]
pub struct SignManyOptions {
    /// Those of each request.
    #[serde(rename = "..")]
    pub sign: SignOptions,
    /// How many signatures a key that stays elsewhere may be asked for at once.
    pub concurrency: Option<u32>,
}

/// The options of signing, and what goes into the status.
#[derive(Debug, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", default)]
pub struct SignManifestOptions {
    #[serde(rename = "..")]
    sign: SignOptions,
    /// Put the CA file's intermediates after the certificate.
    pub chain: bool,
}

/// For a new CA's certificate.
#[derive(Debug, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", default)]
pub struct NewCaOptions {
    /// The lifetime, if not ten years.
    #[serde(rename = "durationSeconds", deserialize_with = "seconds")]
    pub duration: Option<Duration>,
    /// How many CAs may stand below it. Without one, as many as its issuer allows.
    pub path_length: Option<u32>,
    /// The only names of their kind that it may certify: `DNS:DOMAIN`, `IP:RANGE`, `URI:DOMAIN` or `email:DOMAIN`.
    /// An empty list is an error.
    #[serde(deserialize_with = "non_empty")]
    pub permit: Vec<String>,
    /// Names that it may not certify, in the same form.
    pub exclude: Vec<String>,
    /// The public half of a key that stays elsewhere.
    pub public_key: Option<File>,
    /// In place of the clock.
    pub now: Option<Timestamp>,
}

/// A signer, and its key unless that stays with the host.
#[derive(Debug)]
pub struct Ca {
    signer: Signer,
    key: Option<SigningKey>,
}

/// The PEM of a new self-signed CA.
pub fn create_ca<R: TryCryptoRng>(
    common_name: String,
    key: File,
    options: NewCaOptions,
    mut host: Host<R>,
) -> Result<Signed, Error> {
    let key = own_key(&key, options.public_key.as_ref(), host.crypto)?;
    options.begin(&common_name, key.public_key(), None, &mut host)?.sign(&key, host)
}

/// The same, for a key that stays with the host.
pub fn begin_ca<R: TryCryptoRng>(
    common_name: String,
    options: NewCaOptions,
    mut host: Host<R>,
) -> Result<Signing, InputError> {
    let key = outside_key(options.public_key.as_ref(), host.crypto)?;
    options.begin(&common_name, &key, None, &mut host)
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
        Ok(Signing(Step::Ca(ca.prepare(key, issuer, host.now(self.now)?, &mut host.rng)?)))
    }
}

pub(super) fn load(
    certificate: &File,
    key: &File,
    password: Option<&File>,
    crypto: &dyn Crypto,
) -> Result<(Authority, SigningKey), InputError> {
    let load = || {
        Authority::with_key(certificate.content()?, key.content()?, password.map(File::content).transpose()?, crypto)
    };
    load().map_err(InputError::of_ca)
}

impl Ca {
    /// The key picks its certificate.
    pub fn with_key(
        certificate: &File,
        key: &File,
        options: AuthorityOptions,
        crypto: &dyn Crypto,
    ) -> Result<Self, InputError> {
        refuse_public_key(options.public_key.as_ref())?;
        let (authority, key) = load(certificate, key, options.password.as_ref(), crypto)?;
        Self::new(authority, Some(key), options.limits)
    }

    /// For a key that stays with the host. Its public half picks the CA, or else `choose` does.
    pub fn without_key(
        certificate: &File,
        choose: impl FnOnce(&[u8]) -> Result<Authority, InputError>,
        options: AuthorityOptions,
        crypto: &dyn Crypto,
    ) -> Result<Self, InputError> {
        let key = options.public_key.as_ref().map(|file| outside_key(Some(file), crypto)).transpose()?;
        let authority = certificate.parse(|file| match key {
            Some(key) => Authority::with_public_key(file, &[key]),
            None => choose(file),
        });
        Self::new(authority.map_err(InputError::of_ca)?, None, options.limits)
    }

    /// One that nothing trusts.
    pub fn throwaway<R: TryCryptoRng>(options: ThrowawayOptions, mut host: Host<R>) -> Result<Self, InputError> {
        let (authority, key) = Authority::throwaway(host.now(options.now)?, &mut host.rng, host.crypto)?;
        Self::new(authority, Some(key), options.limits)
    }

    /// Its certificate.
    pub fn authority(&self) -> &Authority {
        self.signer.authority()
    }

    /// Fails if the key stays with the host.
    pub fn key(&self) -> Result<&SigningKey, InputError> {
        self.key.as_ref().ok_or_else(|| InputError::call("the CA was loaded without its key"))
    }

    /// Begins a call that gives the PEM of a new CA below this one, and of the intermediates above it. Without a
    /// `key`, the options have its public half.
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
            None => outside_key(options.public_key.as_ref(), host.crypto),
        };
        options.begin(&common_name, &key?, Some(self.authority()), &mut host)
    }

    /// Begins a call that gives the certificate.
    pub fn sign<R: TryCryptoRng>(
        &self,
        request: &Request,
        options: &SignOptions,
        host: Host<R>,
    ) -> Result<Signing, InputError> {
        Ok(Signing(Step::Certificate(self.decide(request, options, host)?)))
    }

    /// Fails if no request could be signed with these, so that a batch fails as a whole.
    pub fn check_options(&self, options: &SignManyOptions) -> Result<(), InputError> {
        if options.concurrency == Some(0) {
            return Err(InputError::invalid("concurrency", "the concurrency must be at least 1"));
        }
        self.signer.bind(&options.sign.check).map(drop)
    }

    /// Begins a call that gives the manifest with its certificate or its Failed condition.
    pub fn sign_manifest<R: TryCryptoRng>(
        &self,
        request: &Request,
        options: &SignManifestOptions,
        host: Host<R>,
    ) -> Result<Signing, InputError> {
        Ok(Signing(Step::Manifest(self.decide(request, &options.sign, host)?, request.clone(), options.chain)))
    }

    fn decide<R: TryCryptoRng>(
        &self,
        request: &Request,
        options: &SignOptions,
        mut host: Host<R>,
    ) -> Result<Decision, InputError> {
        self.signer.decide(request, &options.check, host.now(options.check.now)?, &mut host.rng, host.crypto)
    }

    fn new(authority: Authority, key: Option<SigningKey>, limits: Limits) -> Result<Self, InputError> {
        let authority = limits.max_duration.into_iter().fold(authority, Authority::max_duration);
        authority.check_max_duration()?;
        Ok(Self { signer: limits.policy.into_iter().fold(Signer::new(authority), Signer::policy), key })
    }
}

impl TakesPolicy for SignManyOptions {
    fn policy_mut(&mut self) -> &mut Option<Policy> {
        self.sign.policy_mut()
    }
}

impl TakesPolicy for AuthorityOptions {
    fn policy_mut(&mut self) -> &mut Option<Policy> {
        &mut self.limits.policy
    }
}

impl TakesPolicy for ThrowawayOptions {
    fn policy_mut(&mut self) -> &mut Option<Policy> {
        &mut self.limits.policy
    }
}

impl TakesPolicy for SignOptions {
    fn policy_mut(&mut self) -> &mut Option<Policy> {
        &mut self.check.policy
    }
}

impl TakesPolicy for SignManifestOptions {
    fn policy_mut(&mut self) -> &mut Option<Policy> {
        self.sign.policy_mut()
    }
}
