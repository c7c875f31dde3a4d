//! The API server's validation of the request, usages, lifetime and signer name:
//! `pkg/apis/certificates/validation/validation.go`.

use alloc::collections::BTreeSet;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::advice::{self, ASK_FOR_DEFAULTS, SERVICE_ADVICE, remake, remake_with_new_key, set_signer, set_usages};
use super::builtin::{Builtin, CLIENT_AUTH, EKS_SERVING, SERVER_AUTH, is_custom_signer, suggest_signer};
use super::names::{service_name, signer_name_fault};
use super::spec::Spec;
use crate::release::Change;
use crate::report::{Code, Finding, Help};
use crate::request::{API_V1, Api};
use crate::text::quoted;
use crate::x509::{Csr, Defect, Malformed, Part, Proof, USAGE_NAMES};

const CUSTOM_SERVING: &str = "example.com/serving";
const MIN_LIFETIME: i64 = 600;
/// This exceeds the number of known usages, so every sensible list is reported in full.
const MAX_USAGE_FINDINGS: usize = 25;

pub(super) fn of_spec(spec: &Spec, csr: Option<&Csr<'_>>) -> Vec<Finding> {
    let mut findings = usages(spec, csr);
    findings.extend(signer_name(spec, csr));
    findings.extend(spec.expiration_seconds.and_then(expiration));
    findings.extend((spec.api == Some(Api::V1beta1)).then(|| beta(spec, csr)));
    findings
}

fn beta(spec: &Spec, csr: Option<&Csr<'_>>) -> Finding {
    let (signer, usages) = in_v1(spec, csr);
    let first_step = if signer == CUSTOM_SERVING { format!("{SERVICE_ADVICE}; then ") } else { String::new() };
    let usages = Vec::from_iter(usages.iter().map(|usage| yaml_word(usage))).join(", ");
    let help = Help::from(format!("{first_step}give the manifest these fields")).with_commands([
        format!("apiVersion: {API_V1}"),
        "spec:".into(),
        format!("  signerName: {}", yaml_word(&signer)),
        format!("  usages: [{usages}]"),
    ]);
    if spec.release.has(Change::BetaRemoved) {
        Code::ApiRemoved.error("apiVersion", "Kubernetes removed v1beta1 in 1.22", help)
    } else {
        Code::ApiRemoved.warning("apiVersion", "Kubernetes 1.21 is the last release that takes v1beta1", help)
    }
}

/// Quotes the text unless it is a known usage or a well-formed signer name.
fn yaml_word(text: &str) -> String {
    let is_plain = USAGE_NAMES.contains(&text) || signer_name_fault(text).is_none();
    if is_plain { text.into() } else { quoted(text) }
}

fn usages(spec: &Spec, csr: Option<&Csr<'_>>) -> Vec<Finding> {
    // A bare request for an unknown signer has no usages, because we do not know that signer's defaults.
    if spec.usages.is_empty() && (spec.api.is_some() || spec.signer().is_some() || spec.custom.is_some()) {
        let signer = spec.signer().or(csr.map(Builtin::best_fit)).unwrap_or(Builtin::Client);
        let help = match &spec.custom {
            Some(custom) => set_usages(ASK_FOR_DEFAULTS, &custom.default_usages()),
            None => set_usages(ASK_FOR_DEFAULTS, signer.default_usages(spec.release)),
        };
        let message = "spec.usages is required, and may not be empty";
        return [Code::UsagesMissing.error("spec.usages", message, help).naming_field()].into();
    }
    if spec.takes_any_usage() {
        return Vec::new();
    }
    let mut seen = BTreeSet::new();
    let fault = |usage: &String| {
        if !seen.insert(usage.clone()) {
            let message = format!("the usage {} is listed more than once", quoted(usage));
            return Some(Code::UsageDuplicate.error("spec.usages", message, "remove the repeat"));
        }
        (!USAGE_NAMES.contains(&usage.as_str())).then(|| advice::unknown_usage(usage))
    };
    spec.usages.iter().filter_map(fault).take(MAX_USAGE_FINDINGS).collect()
}

fn expiration(seconds: i64) -> Option<Finding> {
    let problem = match seconds {
        ..MIN_LIFETIME => "is under the minimum of 600 seconds (10 minutes)",
        _ if i32::try_from(seconds).is_err() => "is over the maximum of 2147483647 seconds (68 years)",
        _ => return None,
    };
    let message = format!("a lifetime of {seconds} seconds {problem}");
    let help = "ask for a lifetime in that range, or for none to get the signer's longest";
    Some(Code::ExpirationInvalid.error("spec.expirationSeconds", message, help))
}

fn signer_name(spec: &Spec, csr: Option<&Csr<'_>>) -> Option<Finding> {
    const FIELD: &str = "spec.signerName";
    let name = &spec.signer_name;
    if name.is_empty() {
        let message = "spec.signerName is required, but missing or empty";
        return Some(Code::SignerMissing.error(FIELD, message, choose_signer(spec, csr)).naming_field());
    }
    match (spec.signer(), spec.api) {
        (Some(Builtin::Legacy), Some(Api::V1)) => {
            let message = format!("the signer {name} is not allowed in {API_V1}");
            Some(Code::SignerLegacy.error(FIELD, message, choose_signer(spec, csr)))
        }
        // The finding about the apiVersion names a signer for v1.
        (Some(Builtin::Legacy), Some(Api::V1beta1)) if spec.release.has(Change::BetaRemoved) => None,
        (Some(Builtin::Legacy), _) => {
            let message = format!("the signer {name} checks nothing, and no cluster since 1.22 takes requests for it");
            Some(Code::SignerLegacy.warning(FIELD, message, choose_signer(spec, csr)))
        }
        (Some(_), _) => None,
        (None, _) => {
            let problem = signer_name_fault(name)?;
            let may_mean_built_in = !name.contains('/') || !is_custom_signer(&name.to_ascii_lowercase());
            let help = match suggest_signer(name) {
                Some(meant) if may_mean_built_in => set_signer("name the built-in signer in full", meant),
                _ => "write it as a domain, one slash and a path, in lower-case letters, digits, dashes and dots: \
                      example.com/my-signer"
                    .into(),
            };
            Some(Code::SignerMalformed.error(FIELD, format!("the signer name {} {problem}", quoted(name)), help))
        }
    }
}

/// Suggests a signer for a request that has no usable one.
pub(super) fn choose_signer(spec: &Spec, csr: Option<&Csr<'_>>) -> Help {
    match fitting_signer(spec, csr) {
        Some(fit) => set_signer("name the signer that fits this request", fit.name()),
        None if spec.release.has(Change::EksSigners) => {
            set_signer("name the signer that EKS's manual gives for services", EKS_SERVING)
        }
        None => set_signer(SERVICE_ADVICE, CUSTOM_SERVING),
    }
}

/// Returns the signer and usages that a v1beta1 manifest needs in v1, which has no defaults and no `legacy-unknown`.
pub(super) fn in_v1(spec: &Spec, csr: Option<&Csr<'_>>) -> (String, Vec<String>) {
    if spec.signer() != Some(Builtin::Legacy) {
        return (spec.signer_name.clone(), spec.usages.clone());
    }
    match fitting_signer(spec, csr) {
        Some(fit) => (fit.name().into(), fit.default_usages(spec.release).iter().map(|&usage| usage.into()).collect()),
        None if spec.release.has(Change::EksSigners) => (EKS_SERVING.into(), spec.usages.clone()),
        None => (CUSTOM_SERVING.into(), spec.usages.clone()),
    }
}

/// Returns None for a service's request, which no built-in signer fits.
fn fitting_signer(spec: &Spec, csr: Option<&Csr<'_>>) -> Option<Builtin> {
    let fit = csr.map_or(Builtin::Client, Builtin::best_fit);
    let asks_for = |usage| spec.usages.iter().any(|asked| asked == usage);
    let names_service = csr.and_then(service_name).is_some();
    let is_server = asks_for(SERVER_AUTH) || !asks_for(CLIENT_AUTH) && names_service;
    (!is_server || fit != Builtin::Client && !names_service).then_some(fit)
}

pub(super) fn unparsable(cause: Malformed) -> Finding {
    let command = "openssl req -new -key KEY_FILE -subj \"/CN=${COMMON_NAME:?}\" -out request.csr";
    let help = Help::command("copy the whole request again, or make a new one", command);
    Code::RequestMalformed.error("spec.request", format!("the request cannot be parsed: {cause}"), help)
}

/// Follows `validateCSR`, which checks that the request parses and that its signature verifies.
pub(super) fn of_request(csr: &Csr<'_>, proof: Proof, signer: Option<Builtin>) -> Vec<Finding> {
    let finding = |Defect { part, problem }: &Defect| {
        let (code, field, change) = match part {
            Part::Key => return Code::KeyUnsupported.error("key", problem, remake_with_new_key(csr, signer)),
            Part::Structure => (Code::RequestMalformed, "spec.request", "make the request again with another tool"),
            Part::Subject => {
                (Code::SubjectMalformed, "subject", "make the request again with a tool that writes UTF8String")
            }
            Part::AltNames => (
                Code::AltNameMalformed,
                "subjectAltName",
                "make the request again without that name; an international name goes in its xn-- form",
            ),
            Part::Extensions => (
                Code::ExtensionMalformed,
                "extensions",
                "make the request again with one subjectAltName, the only extension that counts",
            ),
            Part::SignatureAlgorithm => {
                (Code::SignatureUnsupported, "signature", "make the request again with the usual SHA-256 signature")
            }
        };
        code.error(field, problem, remake(change, csr, signer))
    };
    let wrong_signature = (proof == Proof::Wrong).then(|| {
        let message =
            "the request's signature does not verify: it was changed after signing, or signed with another key";
        let help = remake("a request cannot be edited, so make it again", csr, signer);
        Code::SignatureInvalid.error("signature", message, help)
    });
    csr.defects.iter().map(finding).chain(wrong_signature).collect()
}
