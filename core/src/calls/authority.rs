//! CAs, and signing with one.

use alloc::string::String;
use core::time::Duration;

use rand_core::TryCryptoRng;
use serde::Deserialize;

use super::host::Host;
use super::reader::TakesPolicy;
use crate::crypto::{Crypto, SigningKey};
use crate::error::InputError;
use crate::input::{File, Request};
use crate::issue::{Authority, Unsigned};
use crate::objects::StatusChange;
use crate::report::{Certificate, Manifest};
use crate::rules::{Options, Policy};
use crate::signer::{Decision, Error, Issued, Signer};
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
    /// In place of the clock.
    pub now: Option<Timestamp>,
}

/// A signer, and its key unless that stays with the host.
#[derive(Debug)]
pub struct Ca {
    signer: Signer,
    key: Option<SigningKey>,
}

/// One request that has been decided on, and may be waiting for the host's signature.
#[derive(Debug)]
pub struct Signing {
    decision: Decision,
    /// For a call that wants the manifest with its new status.
    request: Option<Request>,
    chain: bool,
}

/// What a sign call gives.
#[derive(Debug, serde::Serialize)]
#[serde(untagged)]
#[allow(missing_docs)]
pub enum Signed {
    Certificate(Certificate),
    Manifest(Manifest),
}

/// The PEM of a new self-signed CA.
pub fn create_ca<R: TryCryptoRng>(
    common_name: String,
    key: File,
    options: NewCaOptions,
    mut host: Host<R>,
) -> Result<String, InputError> {
    let key = read_key(&key, host.crypto)?;
    Ok(Authority::create(&common_name, options.duration, &key, host.now(options.now)?, &mut host.rng)?.chain_pem())
}

pub(super) fn read_key(file: &File, crypto: &dyn Crypto) -> Result<SigningKey, InputError> {
    file.parse(|file| SigningKey::read(file, None, crypto))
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
        let (authority, key) = load(certificate, key, options.password.as_ref(), crypto)?;
        Self::new(authority, Some(key), options.limits)
    }

    /// For a key that stays with the host. `choose` picks the CA from the file.
    pub fn without_key(
        certificate: &File,
        choose: impl FnOnce(&[u8]) -> Result<Authority, InputError>,
        options: AuthorityOptions,
    ) -> Result<Self, InputError> {
        Self::new(certificate.parse(choose).map_err(InputError::of_ca)?, None, options.limits)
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

    /// The PEM of a new CA below this one, and of the intermediates above it.
    pub fn create_intermediate<R: TryCryptoRng>(
        &self,
        common_name: String,
        key: File,
        options: NewCaOptions,
        mut host: Host<R>,
    ) -> Result<String, InputError> {
        let key = read_key(&key, host.crypto)?;
        let now = host.now(options.now)?;
        let unsigned = self.authority().prepare_intermediate(
            &common_name,
            options.duration,
            key.public_key(),
            now,
            &mut host.rng,
        )?;
        Ok(unsigned.sign(self.key()?, &mut host.rng)?.chain_pem)
    }

    /// Begins a call that gives the certificate.
    pub fn sign<R: TryCryptoRng>(
        &self,
        request: &Request,
        options: &SignOptions,
        mut host: Host<R>,
    ) -> Result<Signing, InputError> {
        let decision =
            self.signer.decide(request, &options.check, host.now(options.check.now)?, &mut host.rng, host.crypto)?;
        Ok(Signing { decision, request: None, chain: false })
    }

    /// Fails if no request could be signed with these, so that a batch fails as a whole.
    pub fn check_options(&self, options: &SignOptions) -> Result<(), InputError> {
        self.signer.bind(&options.check).map(drop)
    }

    /// Begins a call that gives the manifest with its certificate or its Failed condition.
    pub fn sign_manifest<R: TryCryptoRng>(
        &self,
        request: &Request,
        options: &SignManifestOptions,
        host: Host<R>,
    ) -> Result<Signing, InputError> {
        Ok(Signing { request: Some(request.clone()), chain: options.chain, ..self.sign(request, &options.sign, host)? })
    }

    fn new(authority: Authority, key: Option<SigningKey>, limits: Limits) -> Result<Self, InputError> {
        let authority = limits.max_duration.into_iter().fold(authority, Authority::max_duration);
        authority.check_max_duration()?;
        Ok(Self { signer: limits.policy.into_iter().fold(Signer::new(authority), Signer::policy), key })
    }
}

impl Signing {
    /// What the CA's key must sign, unless there will be no certificate.
    pub fn bytes(&self) -> Option<&[u8]> {
        match &self.decision {
            Decision::Issue(unsigned) => Some(unsigned.bytes()),
            _ => None,
        }
    }

    /// `sign` is called only if there are [`bytes`](Self::bytes).
    pub fn finish(self, sign: impl FnOnce(Unsigned<Issued>) -> Result<Issued, InputError>) -> Result<Signed, Error> {
        let Some(request) = self.request else {
            return Ok(Signed::Certificate(sign(self.decision.into_unsigned()?)?.certificate));
        };
        let manifest = match self.decision {
            Decision::Issue(unsigned) => {
                let issued = sign(unsigned)?;
                request.with_status(&issued.report, &issued.status(self.chain))?
            }
            Decision::Fail(refused, failed) => {
                request.with_status(refused.report(), &StatusChange::Condition(failed))?
            }
            Decision::Refuse(refused) | Decision::Leave(refused) => return Err(refused.into()),
        };
        Ok(Signed::Manifest(manifest))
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
