//! Making a request, and checking it before it is sent.

use alloc::string::String;

use rand_core::TryCryptoRng;
use serde::{Deserialize, Serialize};

use super::template::Template;
use crate::crypto::{Crypto, PublicKey, SigningKey};
use crate::error::InputError;
use crate::issue::Unsigned;
use crate::read::{File, read};
use crate::report::Manifest;
use crate::request::Request;
use crate::rules::{Options, Report, judge};
use crate::signer::{Error, Refused};
use crate::x509::{encode_request_info, pem};

/// A new request, which has passed the check.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct NewRequest {
    /// The request.
    pub pem: String,
    /// The manifest's name: the one given, or one made from the key.
    pub name: String,
    /// The object to create.
    pub manifest: Manifest,
    /// The check's report, which may have warnings.
    pub report: Report,
}

/// A new request for no signer in particular. It has no manifest, and no signer's rules were applied to it.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct PlainRequest {
    /// The request.
    pub pem: String,
}

/// The options of a check, and the manifest's name. All but `publicKey` need the option `signer`.
#[derive(Debug, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", default)]
pub struct RequestOptions {
    #[serde(rename = "..")]
    #[allow(missing_docs)]
    pub check: Options,
    /// The manifest's name. Without one it is named after the key.
    pub name: Option<String>,
    /// The public half of a key that stays elsewhere.
    pub public_key: Option<File>,
}

impl RequestOptions {
    /// Makes a request and its manifest, and checks them.
    pub fn create_request<R: TryCryptoRng + ?Sized>(
        &self,
        template: &Template,
        key: &SigningKey,
        rng: &mut R,
        crypto: &dyn Crypto,
    ) -> Result<NewRequest, Error> {
        template.request(key, &self.check, self.name.as_deref(), rng, crypto)
    }

    /// Whether the options say nothing about a signer, so that the request is a [`PlainRequest`].
    pub(crate) fn is_plain(&self) -> bool {
        let Options {
            signer, usages, expiration_seconds, policy, requester, claims, kubernetes_version, strict, ..
        } = &self.check;
        signer.is_none()
            && usages.is_none()
            && expiration_seconds.is_none()
            && policy.is_none()
            && requester.is_none()
            && claims.is_empty()
            && kubernetes_version.is_none()
            && !strict
            && self.name.is_none()
    }
}

impl Template {
    /// Makes the request and checks it with `options`, which must name the signer. It is refused if
    /// its report is not `ok`. Without a `name` it is named after the key.
    pub fn request<R: TryCryptoRng + ?Sized>(
        &self,
        key: &SigningKey,
        options: &Options,
        name: Option<&str>,
        rng: &mut R,
        crypto: &dyn Crypto,
    ) -> Result<NewRequest, Error> {
        NewRequest::new(self.prepare_request(key.public_key())?.sign(key, rng)?, options, name, crypto)
    }

    /// The request's PEM, for a key that stays elsewhere. [`NewRequest::new`] takes it from there.
    pub fn prepare_request(&self, key: &PublicKey) -> Result<Unsigned<String>, InputError> {
        Ok(Unsigned {
            bytes: encode_request_info(&self.subject()?, &self.alt_names()?, key)?,
            key: key.clone(),
            result: String::new(),
            complete: |pem, der| *pem = pem::encode(pem::REQUEST, der),
        })
    }
}

impl NewRequest {
    /// Checks a request that was just made, and gives it its manifest, as [`Template::request`] does.
    #[inline(never)]
    pub fn new(pem: String, options: &Options, name: Option<&str>, crypto: &dyn Crypto) -> Result<Self, Error> {
        if options.signer.is_none() {
            return Err(InputError::missing("signer", "a new request needs a signer").into());
        }
        let bare = read(pem.as_bytes())?.single()?;
        let mut manifest = bare.to_manifest(&check_or_refuse(&bare, options, crypto)?)?;
        if let Some(name) = name {
            manifest.section("metadata")["name"] = name.into();
        }
        // The final check covers the manifest exactly as it is sent, including its name.
        let sent = serde_json::to_string(&manifest).unwrap_or_default();
        let report = check_or_refuse(&read(sent.as_bytes())?.single()?, options, crypto)?;
        if !report.ok {
            let warnings = report.findings.clone();
            return Err(Refused::for_warnings(report, warnings).into());
        }
        Ok(Self { pem, name: report.name.clone().unwrap_or_default(), manifest, report })
    }

    /// Whether `stored`, an object of the same name, asks for the same certificate for the same key.
    pub fn is_same_as(&self, stored: &Request, crypto: &dyn Crypto) -> bool {
        let covers = |all: &[String], some: &[String]| some.iter().all(|usage| all.contains(usage));
        let ours = &self.report;
        stored.check(&Options::new(), crypto).is_ok_and(|theirs| {
            (&theirs.request, &theirs.signer_name, theirs.expiration_seconds)
                == (&ours.request, &ours.signer_name, ours.expiration_seconds)
                && covers(&theirs.usages, &ours.usages)
                && covers(&ours.usages, &theirs.usages)
        })
    }
}

fn check_or_refuse(request: &Request, options: &Options, crypto: &dyn Crypto) -> Result<Report, Error> {
    // Unlike a check, a requester need not serve the signer that it asks.
    let mut report = judge(request, options.clone(), crypto)?;
    // Help that shows an openssl command is of no use to a caller who made the request with csrkit.
    for finding in report.findings.iter_mut().filter(|finding| !finding.field.starts_with("spec.")) {
        finding.clear_commands();
    }
    if report.has_errors() { Err(Refused::by_verdict(report).into()) } else { Ok(report) }
}
