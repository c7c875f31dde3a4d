//! The reasons to renew a certificate. The renewal agent and the libraries get them from the same function.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::Template;
use super::fitness::{
    FIELD, RENEW, date_problem, has_successor_in, judge_contents, judge_dates, judge_trust, purposes_among,
};
use super::renewal_time::{due_time, due_time_between, intermediates};
use crate::crypto::{Crypto, SigningKey};
use crate::error::InputError;
use crate::read::{Slot, read_certificates_or_kubeconfig};
use crate::report::{Code, Finding};
use crate::text::{near_miss, quoted};
use crate::time::Timestamp;
use crate::trust::find_path;
use crate::x509::{ParsedCertificate, USAGE_NAMES};

/// What [`needs_renewal`] compares a certificate with. Whatever is left out is not checked.
#[derive(Clone, Copy, Default)]
pub struct RenewalOptions<'a> {
    pub(crate) template: Option<&'a Template>,
    pub(crate) usages: &'a [String],
    pub(crate) key: Option<&'a [u8]>,
    pub(crate) ca: Option<&'a [u8]>,
    pub(crate) received: Option<Timestamp>,
}

impl<'a> RenewalOptions<'a> {
    /// Options with which only the file itself is checked: its dates, its encoding, and any key that it holds.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the subject and the names that it must have. It may have more.
    #[must_use]
    pub fn template(self, template: &'a Template) -> Self {
        Self { template: Some(template), ..self }
    }

    /// Sets the usages that were asked for. Only `server auth` and `client auth` count, since TLS peers check those.
    #[must_use]
    pub fn usages(self, usages: &'a [String]) -> Self {
        Self { usages, ..self }
    }

    /// Sets the private key that it must be for.
    #[must_use]
    pub fn key(self, key_file: &'a [u8]) -> Self {
        Self { key: Some(key_file), ..self }
    }

    /// Sets the CAs that must trust it. The first takes over from an older one of the same name.
    #[must_use]
    pub fn ca(self, ca_file: &'a [u8]) -> Self {
        Self { ca: Some(ca_file), ..self }
    }

    /// Sets when it arrived. One that was nearly due by then counts its lifetime from this time.
    #[must_use]
    pub fn received(self, time: Timestamp) -> Self {
        Self { received: Some(time), ..self }
    }
}

/// Returns the reasons to renew a certificate, and nothing if there are none. `csrkit rotate` has the same reasons,
/// apart from a CA that ends early.
///
/// The file has the certificate and any intermediates, or is a TLS Secret or a kubeconfig. An error among the findings
/// means that the certificate does not work, and a warning that it still does. It is due at 70 percent of its lifetime,
/// which ends early if a CA above it does. Use [`renewal_time`](crate::renewal_time) to spread many renewals over time.
///
/// ```
/// use csrkit::{Portable, RenewalOptions, Template, Timestamp, needs_renewal};
///
/// # let certificate = std::fs::read("../testdata/conformance/ca/p256.crt")?;
/// let template = Template::new("web");
/// let options = RenewalOptions::new().template(&template);
/// let reasons = needs_renewal(&certificate, &options, Timestamp::from_unix(1_800_000_000)?, &Portable)?;
/// assert_eq!(reasons[0].message, "the certificate lacks the common name \"web\"");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn needs_renewal(
    certificate_file: &[u8],
    options: &RenewalOptions<'_>,
    now: Timestamp,
    crypto: &dyn Crypto,
) -> Result<Vec<Finding>, InputError> {
    check_usage_names(options.usages)?;
    let chain = read_certificates_or_kubeconfig(certificate_file, Slot::Certificate, "certificate")?;
    let key = options.key.map(|file| SigningKey::read(file, None, crypto));
    let key = key.transpose().map_err(|error| error.with_option("key"))?;
    // A Secret or a kubeconfig has the key that the certificate is used with.
    let key = key.or_else(|| SigningKey::read(certificate_file, None, crypto).ok());
    let cas = options.ca.map(|file| read_certificates_or_kubeconfig(file, Slot::ServerCa, "CA certificate"));
    let cas = cas.transpose().map_err(|error| error.with_option("ca"))?;

    let mut findings = Vec::new();
    if key.is_some_and(|key| !chain[0].has_key(key.public_key())) {
        findings.push(Code::KeyMismatch.error("key", "the certificate is for another key", RENEW));
    }
    // With CAs, the search for a path judges the dates of the intermediates that it needs.
    let invalid = if cas.is_none() { judge_intermediate_dates(&chain, now) } else { None };
    findings.extend(invalid.or_else(|| judge_early_end(&chain, cas.as_deref(), options.received, now, crypto)));
    let requirements = Requirements {
        template: options.template,
        purposes: purposes_among(options.usages.to_vec()),
        trusted: cas.as_deref(),
        issuers: cas.as_deref().map(Issuers::Bundle),
        renew_at: due_time(&chain[0], options.received, 0),
    };
    let reasons = requirements.reasons(&chain, now, crypto).map_err(|error| error.with_option("template"))?;
    findings.extend(reasons.into_iter().map(|reason| reason.finding));
    Ok(findings)
}

/// Reports an intermediate that is not valid now.
fn judge_intermediate_dates(chain: &[ParsedCertificate], now: Timestamp) -> Option<Finding> {
    intermediates(chain).find_map(|link| {
        let (code, problem) = date_problem(link, now)?;
        Some(code.error(FIELD, format!("the intermediate {} {problem}", link.name()), RENEW))
    })
}

/// Reports a CA that ends before the certificate does, once 70 percent of the time until then has passed.
fn judge_early_end(
    chain: &[ParsedCertificate],
    cas: Option<&[ParsedCertificate]>,
    received: Option<Timestamp>,
    now: Timestamp,
    crypto: &dyn Crypto,
) -> Option<Finding> {
    let leaf = &chain[0];
    let is_due = |ca: &ParsedCertificate| {
        let due = due_time_between(leaf.not_before, ca.not_after, received, 0);
        ca.not_after < leaf.not_after && (due..ca.not_after).contains(&now)
    };
    let issuers = match cas {
        None => intermediates(chain).collect(),
        // There may be a path without that CA, as for one that is cross-signed.
        Some(cas) if chain.iter().chain(cas).any(is_due) => {
            let is_unfit = |ca: &&&ParsedCertificate| is_due(ca) || date_problem(ca, now).is_some();
            find_path(chain, cas, &|path| path.iter().filter(is_unfit).count(), crypto).ok()?
        }
        Some(_) => return None,
    };
    let ca = issuers.into_iter().filter(|ca| is_due(ca)).min_by_key(|ca| ca.not_after)?;
    let message = format!("the CA {} ends before the certificate", ca.name());
    Some(Code::RenewalDue.warning(FIELD, message, format!("{RENEW} before {}", ca.not_after)))
}

/// CAs whose first is the one that signs, as a file or parsed.
#[derive(Clone, Copy)]
pub enum Issuers<T> {
    /// Any bundle. Its first CA supersedes only an older CA of the same name.
    Bundle(T),
    /// The CAs of the certificate's own cluster, which may also have dropped its issuer.
    Cluster(T),
    /// The first CA supersedes every other issuer.
    Required(T),
}

/// A reason to ask for a new certificate.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reason {
    /// What kind of reason it is.
    pub kind: ReasonKind,
    /// The details.
    pub finding: Finding,
}

/// The kinds of [`Reason`], from the most urgent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReasonKind {
    /// There is no certificate, or it lacks a name or a usage, or is not valid now.
    Unusable,
    /// Most of its lifetime has passed.
    Due,
    /// The CAs no longer trust it.
    Untrusted,
    /// Another CA has taken over from its issuer.
    Superseded,
}

/// What a certificate must satisfy to be kept.
pub(super) struct Requirements<'a> {
    pub(super) template: Option<&'a Template>,
    pub(super) purposes: Vec<String>,
    pub(super) trusted: Option<&'a [ParsedCertificate]>,
    pub(super) issuers: Option<Issuers<&'a [ParsedCertificate]>>,
    pub(super) renew_at: Timestamp,
}

impl Requirements<'_> {
    /// Returns the reasons in the order of their kinds. It fails only if the template is invalid.
    pub(super) fn reasons(
        &self,
        chain: &[ParsedCertificate],
        now: Timestamp,
        crypto: &dyn Crypto,
    ) -> Result<Vec<Reason>, InputError> {
        let leaf = &chain[0];
        let mut reasons = Vec::new();
        let mut add = |kind, finding| reasons.push(Reason { kind, finding });
        for finding in judge_contents(leaf, self.template, &self.purposes)?.into_iter().chain(judge_dates(leaf, now)) {
            add(ReasonKind::Unusable, finding);
        }
        if (self.renew_at..leaf.not_after).contains(&now) {
            let help = format!("{RENEW} before {}", leaf.not_after);
            add(ReasonKind::Due, Code::RenewalDue.warning(FIELD, "the certificate is due", help));
        }
        if let Some(finding) = self.trusted.and_then(|cas| judge_trust(chain, cas, &self.purposes, now, crypto)) {
            add(ReasonKind::Untrusted, finding);
        }
        if self.issuers.is_some_and(|issuers| issuers.supersede(chain, crypto)) {
            let message = "another CA has taken over from the certificate's";
            let help = "get a new certificate from the first CA of the file";
            add(ReasonKind::Superseded, Code::CaSuperseded.warning("ca", message, help));
        }
        Ok(reasons)
    }
}

impl Reason {
    /// The reason when there is no certificate with its key.
    pub fn missing() -> Self {
        Self::unusable(Code::FileMissing, "there is no certificate".into())
    }

    pub(super) fn unusable(code: Code, message: String) -> Self {
        Self { kind: ReasonKind::Unusable, finding: code.error(FIELD, message, RENEW) }
    }
}

impl<T> Issuers<T> {
    pub(super) fn cas(self) -> T {
        let (Self::Bundle(cas) | Self::Cluster(cas) | Self::Required(cas)) = self;
        cas
    }

    pub(super) fn with_cas<U>(self, cas: U) -> Issuers<U> {
        match self {
            Self::Bundle(_) => Issuers::Bundle(cas),
            Self::Cluster(_) => Issuers::Cluster(cas),
            Self::Required(_) => Issuers::Required(cas),
        }
    }
}

impl Issuers<&[ParsedCertificate]> {
    /// Whether the CA that signs now has taken over from the issuer of this chain.
    pub(super) fn supersede(self, chain: &[ParsedCertificate], crypto: &dyn Crypto) -> bool {
        let is_issued_by = |cas| find_path(chain, cas, &|_| 0, crypto).is_ok();
        match self {
            Self::Required(cas) => !is_issued_by(&cas[..1]),
            Self::Bundle(cas) => has_successor_in(&chain[0], cas, crypto),
            Self::Cluster(cas) => {
                let has_issuers_name = chain.iter().any(|link| link.raw_issuer == cas[0].raw_subject);
                has_issuers_name && !is_issued_by(cas) || has_successor_in(&chain[0], cas, crypto)
            }
        }
    }
}

/// A misspelt usage would go unchecked, and the certificate would seem to have it.
fn check_usage_names(usages: &[String]) -> Result<(), InputError> {
    let Some(unknown) = usages.iter().find(|usage| !USAGE_NAMES.contains(&usage.as_str())) else { return Ok(()) };
    let hint = near_miss(unknown, USAGE_NAMES.iter().copied()).map(|meant| format!(": did you mean {meant}?"));
    Err(InputError::invalid("usages", format!("there is no usage {}{}", quoted(unknown), hint.unwrap_or_default())))
}
