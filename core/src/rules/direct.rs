//! Judging a certificate that the CA's holder asks for directly, with no request.
//!
//! Under a policy, the names pass the very rules that a request's would. Without one, they must only be well-formed
//! and unprivileged.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::net::IpAddr;

use super::builtin::{CLIENT_AUTH, DIGITAL_SIGNATURE, SERVER_AUTH};
use super::judge::{Outcome, new_report};
use super::names::{is_plain_dns_name_or_wildcard, is_plain_email, is_plain_text};
use super::options::Options;
use super::policy::{CustomSigner, Requester, is_reserved_subject};
use super::report::Report;
use super::signers::unissuable_uri;
use super::spec::Spec;
use super::{advice, oddities, privilege, validation};
use crate::error::InputError;
use crate::report::{Code, Finding, Severity, Stage, Verdict, errors_first, joined_messages};
use crate::text::{quoted, quoted_list};
use crate::x509::{Csr, ParsedCertificate, Proof, USAGE_NAMES, Usages};

/// `csr` has the subject, the names and the key. Nobody has signed it, since the caller holds the CA.
pub(crate) fn judge_direct(csr: Csr<'_>, mut options: Options, ca: &ParsedCertificate) -> Result<Report, InputError> {
    options.validate()?;
    require_policy(&options)?;
    let signer_name = choose_signer(&options)?;
    let mut spec = Spec { is_direct: true, ..Spec::new(None, signer_name.clone(), Vec::new(), &options) };
    options.signer = Some(signer_name);
    spec.usages = usages(options.usages.take(), spec.custom.as_deref())?;

    let mut findings = validation::of_request(&csr, Proof::Valid, None);
    findings.extend(unissuable_uri(&csr).map(|objection| objection.finding));
    if let Some(custom) = &spec.custom {
        let usages = Vec::from_iter(spec.usages.iter().map(String::as_str));
        let requester = Requester::new(spec.requester.as_deref(), &options.claims);
        findings.extend(custom.objections(Some(&csr), &usages, requester).into_iter().map(|each| each.finding));
        findings.extend(privilege::findings(&csr, None, &spec.usages));
    } else {
        findings.extend(privileged_subject(&csr));
    }
    findings.extend(malformed_name(&csr, spec.custom.is_some()));
    findings.extend(nameless(&csr, &spec.usages));
    findings.extend(shallow_wildcard(&csr));
    findings.extend(unusable_key_usages(&spec.usages));
    findings.extend(usage_any(&spec.usages));
    findings.extend(missing_key_id(ca));
    findings.extend(oddities::findings(&csr, &spec).into_iter().map(|finding| match finding.kind {
        // Only a policy can allow a weak key.
        Code::KeyWeak if spec.custom.is_none() => Finding { severity: Severity::Error, ..finding },
        _ => finding,
    }));
    // Help that shows an openssl command is of no use to a caller who has no request.
    findings.iter_mut().for_each(Finding::clear_commands);

    let findings = errors_first(findings);
    let errors = &findings[..findings.partition_point(Finding::is_error)];
    let (verdict, stage, summary) = match errors {
        [] => (Verdict::Accepted, Stage::Issue, "The CA may issue this certificate."),
        _ => (Verdict::Failed, Stage::Signer, "The CA may not issue this certificate."),
    };
    let outcome = Outcome { verdict, stage, message: joined_messages(errors), findings };
    Ok(Report { summary, ..new_report(outcome, Some(csr), Proof::Unverifiable, None, spec, options) })
}

/// A caller who gives these expects them to limit the names, and only a policy makes them do that.
fn require_policy(options: &Options) -> Result<(), InputError> {
    let option = match options {
        Options { policy: Some(_), .. } => return Ok(()),
        Options { signer: Some(_), .. } => "signer",
        Options { requester: Some(_), .. } => "requester",
        Options { claims, .. } if !claims.is_empty() => "claims",
        _ => return Ok(()),
    };
    Err(InputError::invalid(option, format!("there is no policy, so the {option} would limit nothing")))
}

/// Returns the name of the policy's signer whose rules apply. It is empty if there is no policy.
fn choose_signer(options: &Options) -> Result<String, InputError> {
    let names = options.policy.as_ref().map(|policy| Vec::from_iter(policy.signer_names())).unwrap_or_default();
    match (options.signer.as_deref(), &names[..]) {
        (None, []) => Ok(String::new()),
        (None, [only]) => Ok((*only).into()),
        (Some(named), _) if names.contains(&named) => Ok(named.into()),
        (Some(named), _) => {
            let message = format!("the policy has no signer {}, only {}", quoted(named), quoted_list(names));
            Err(InputError::invalid("signer", message))
        }
        (None, _) => {
            let message = format!("the policy has several signers, so name one of {}", quoted_list(names));
            Err(InputError::missing("signer", message))
        }
    }
}

/// Completes the usages. TLS needs `digital signature`, so it is added unless the caller lists key usages.
fn usages(given: Option<Vec<String>>, custom: Option<&CustomSigner>) -> Result<Vec<String>, InputError> {
    let is_allowed = |usage| custom.is_none_or(|custom| custom.allows_usage(usage));
    let mut usages = given.unwrap_or_else(|| {
        let mut defaults = custom.map(CustomSigner::default_usages).unwrap_or_default();
        if is_allowed(SERVER_AUTH) && !defaults.iter().any(|usage| usage == SERVER_AUTH) {
            defaults.push(SERVER_AUTH.into());
        }
        defaults
    });
    if let Some(unknown) = usages.iter().find(|usage| !USAGE_NAMES.contains(&usage.as_str())) {
        let Finding { message, advice, .. } = advice::unknown_usage(unknown);
        return Err(InputError::invalid("usages", format!("{message}: {advice}")));
    }
    let parsed = Usages::from_names(&usages);
    if parsed.names().len() == parsed.purposes().count() && is_allowed(DIGITAL_SIGNATURE) {
        usages.insert(0, DIGITAL_SIGNATURE.into());
    }
    if usages.is_empty() || custom.is_none() && parsed.purposes().next().is_none() {
        let message = "with no usage such as server auth or client auth, the certificate is good for every purpose";
        return Err(InputError::invalid("usages", message));
    }
    Ok(usages)
}

fn unusable_key_usages(usages: &[String]) -> Option<Finding> {
    let usages = Usages::from_names(usages);
    let names = usages.names();
    let is_for_tls = names.contains(&SERVER_AUTH) || names.contains(&CLIENT_AUTH);
    let has_key_usage = names.len() > usages.purposes().count();
    let (message, help) = if names.contains(&"cert sign") || names.contains(&"crl sign") {
        (
            "the certificate is no CA, so strict peers reject it with the usage cert sign or crl sign",
            "make a CA instead",
        )
    } else if is_for_tls && has_key_usage && !names.contains(&DIGITAL_SIGNATURE) {
        ("TLS 1.3 needs the usage digital signature, and the key usages lack it", "add that usage")
    } else {
        return None;
    };
    Some(Code::CertificateUsages.error("usages", message, help))
}

fn usage_any(usages: &[String]) -> Option<Finding> {
    let usages = Usages::from_names(usages).names();
    let is_for_tls = usages.contains(&SERVER_AUTH) || usages.contains(&CLIENT_AUTH);
    (usages.contains(&"any") && !is_for_tls).then(|| {
        let message =
            "Go takes the usage any for every purpose, but OpenSSL takes it for neither a server nor a client";
        Code::CertificateUsages.warning("usages", message, "list server auth or client auth")
    })
}

fn missing_key_id(ca: &ParsedCertificate) -> Option<Finding> {
    ca.key_id.is_none().then(|| {
        let name = ca.name();
        let message =
            format!("the CA {name} has no key identifier, so strict peers such as Python 3.13 refuse its certificates");
        Code::CaKeyIdMissing.warning("ca", message, "make a new CA")
    })
}

fn privileged_subject(csr: &Csr<'_>) -> Option<Finding> {
    let mut names = csr.subject.organizations().chain([csr.subject.common_name()]);
    let name = names.find(|name| is_reserved_subject(name))?;
    let message = format!("the name {} is Kubernetes' own, and may have rights in a cluster", quoted(name));
    let help = "use another name, or load the CA with a policy that spells this one out";
    Some(Code::SubjectPrivileged.error("subject", message, help))
}

/// A policy refuses malformed names by itself, but may allow an IP address as a DNS name.
fn malformed_name(csr: &Csr<'_>, has_policy: bool) -> Option<Finding> {
    let names = &csr.alt_names;
    if let Some(address) = names.dns.iter().find(|name| name.parse::<IpAddr>().is_ok()) {
        let message = format!("no TLS client will match {} as a DNS name", quoted(address));
        return Some(Code::DnsNameUnusable.error("subjectAltName.dnsNames", message, "give it as an IP address"));
    }
    if has_policy {
        return None;
    }
    if let Some(name) = names.dns.iter().find(|name| !is_plain_dns_name_or_wildcard(name)) {
        let message = format!("no TLS client will match {} as a DNS name", quoted(name));
        let help = "give a plain host name, with no scheme, port or final dot";
        return Some(Code::DnsNameUnusable.error("subjectAltName.dnsNames", message, help));
    }
    if let Some(address) = names.emails.iter().find(|address| !is_plain_email(address)) {
        let message = format!("{} is not an email address", quoted(address));
        return Some(Code::AltNameMalformed.error("subjectAltName.emailAddresses", message, "correct it"));
    }
    if let Some(uri) =
        names.uris.iter().find(|uri| uri.split(['/', '?', '#']).take(1).all(|start| !start.contains(':')))
    {
        let message = format!("the URI {} has no scheme", quoted(uri));
        return Some(Code::AltNameMalformed.error("subjectAltName.uris", message, "correct it"));
    }
    let name = csr.subject.organizations().chain([csr.subject.common_name()]).find(|name| !is_plain_text(name))?;
    let message = format!("the name {} has a control character or an outer space", quoted(name));
    Some(Code::SubjectMalformed.error("subject", message, "remove that"))
}

fn shallow_wildcard(csr: &Csr<'_>) -> Option<Finding> {
    let name = csr.alt_names.dns.iter().find(|name| name.strip_prefix("*.").is_some_and(|rest| !rest.contains('.')))?;
    let message = format!("OpenSSL matches no host with {}, since only one label follows the star", quoted(name));
    Some(Code::DnsNameUnusable.warning("subjectAltName.dnsNames", message, "list the hosts' names"))
}

fn nameless(csr: &Csr<'_>, usages: &[String]) -> Option<Finding> {
    let names = &csr.alt_names;
    let has_usage = |wanted| usages.iter().any(|usage| usage == wanted);
    if names.is_empty() && csr.subject.attributes.is_empty() {
        let message = "the certificate would name nobody";
        return Some(Code::AltNameRequired.error("subjectAltName", message, "give it a name, such as a DNS name"));
    }
    let has_server_name = !names.dns.is_empty() || !names.ips.is_empty() || !names.uris.is_empty();
    if has_server_name || !has_usage(SERVER_AUTH) {
        return None;
    }
    // OpenSSL and Node still fall back on the common name, so this is no error.
    let message = "the certificate is for a server, but has no DNS name or IP address, and Go and browsers ignore its common name";
    let help = "add the names that clients connect to, or ask for the usage client auth alone";
    Some(Code::AltNameRequired.warning("subjectAltName", message, help))
}
