//! Help that several rules share, with the command to type.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::borrow::Borrow;

use super::builtin::{Builtin, Kubelet, MASTERS, NODE_GROUP, NODE_PREFIX};
use super::names::is_host_name;
use crate::report::{Code, Finding, Help};
use crate::text::{near_miss, quoted, shell_word};
use crate::x509::{Csr, USAGE_NAMES};

pub(super) const SERVICE_ADVICE: &str = "Kubernetes has no built-in signer for services, so use one of your own, such as example.com/serving, with a CA of its own";
pub(super) const RUN_A_CONTROLLER: &str =
    "make sure that such a controller runs in the cluster and may sign for this name; approval alone issues nothing";
pub(super) const ASK_FOR_DEFAULTS: &str = "ask for these, which a bare request gets if it names no usage";

const SAME_KEY: &str = "-key KEY_FILE";
const NEW_KEY: &str = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout new.key";

/// A broken rule.
pub(super) struct Objection {
    /// This is Kubernetes' own message, if it has one.
    pub(super) message: String,
    pub(super) finding: Finding,
}

/// Where Kubernetes has no message, the finding's is used.
impl From<Finding> for Objection {
    fn from(finding: Finding) -> Self {
        Self { message: finding.message.clone(), finding }
    }
}

/// Adds to the advice a command that makes the request right for its signer in every way.
pub(super) fn remake(advice: &str, csr: &Csr<'_>, signer: Option<Builtin>) -> Help {
    Help::from(advice).with_commands(openssl_command(if csr.key.is_ok() { SAME_KEY } else { NEW_KEY }, csr, signer))
}

pub(super) fn remake_with_new_key(csr: &Csr<'_>, signer: Option<Builtin>) -> Help {
    Help::from("make the request again with a new key").with_commands(openssl_command(NEW_KEY, csr, signer))
}

pub(super) fn set_usages<T: Borrow<str>>(advice: &str, usages: &[T]) -> Help {
    Help::command(advice, format!("usages: [{}]", usages.join(", ")))
}

pub(super) fn set_signer(advice: &str, signer: &str) -> Help {
    Help::command(advice, format!("signerName: {signer}"))
}

pub(super) fn meant_usage(typed: &str) -> Option<&'static str> {
    near_miss(typed, USAGE_NAMES.iter().copied())
}

pub(super) fn unknown_usage(usage: &str) -> Finding {
    let help = match meant_usage(usage) {
        Some(meant) => format!("spell it \"{meant}\""),
        None => format!("remove it; the usages are: {}", USAGE_NAMES.join(", ")),
    };
    Code::UsageUnknown.error("spec.usages", format!("there is no usage {}", quoted(usage)), help)
}

/// Returns None if the request has a name that is not safe to paste.
fn openssl_command(key: &str, csr: &Csr<'_>, signer: Option<Builtin>) -> Option<String> {
    let subject = subject(csr, signer);
    let utf8 = if subject.is_ascii() { "" } else { " -utf8" };
    // Any word here would be a valid name. The shell refuses to run the command until the variable is set.
    let missing_name =
        if subject.ends_with("/CN=") && csr.subject.common_name().is_empty() { "\"${COMMON_NAME:?}\"" } else { "" };
    let names = match alt_names(csr, signer) {
        names if names.is_empty() => names,
        names => format!(" -addext {}", shell_word(&format!("subjectAltName={names}"))?),
    };
    Some(format!("openssl req -new {key}{utf8} -subj {}{missing_name}{names} -out request.csr", shell_word(&subject)?))
}

fn subject(csr: &Csr<'_>, signer: Option<Builtin>) -> String {
    let part = |(kind, value): (&str, &str)| {
        format!("/{kind}={}", value.replace('\\', "\\\\").replace('/', "\\/").replace('+', "\\+"))
    };
    if let Some(Builtin::Kubelet(_)) = signer {
        return format!("/O={NODE_GROUP}/CN={NODE_PREFIX}{}", node_name(csr));
    }
    let kept =
        csr.subject.issued().into_iter().filter(|attribute| *attribute != ("O", MASTERS) && !attribute.1.is_empty());
    let mut subject: String = kept.map(part).collect();
    if csr.subject.common_name().is_empty() {
        subject.push_str("/CN=");
    }
    subject
}

fn node_name<'a>(csr: &'a Csr<'_>) -> &'a str {
    let common_name = csr.subject.common_name().rsplit(':').next();
    let mut candidates = common_name.into_iter().chain(csr.alt_names.dns.iter().map(String::as_str));
    candidates.find(|name| is_host_name(name) && !name.starts_with('*')).unwrap_or("NODE_NAME")
}

fn alt_names(csr: &Csr<'_>, signer: Option<Builtin>) -> String {
    let names = &csr.alt_names;
    let host = |name: &String| match name.parse::<core::net::IpAddr>() {
        Ok(address) => Some(format!("IP:{address}")),
        Err(_) => is_host_name(name.trim_end_matches('.')).then(|| format!("DNS:{}", name.trim_end_matches('.'))),
    };
    let mut list: Vec<String> =
        names.dns.iter().filter_map(host).chain(names.ips.iter().map(|ip| format!("IP:{ip}"))).collect();
    match signer {
        Some(Builtin::Kubelet(Kubelet::Client)) => list.clear(),
        Some(Builtin::Kubelet(Kubelet::Serving)) if list.is_empty() => list.push(format!("DNS:{}", node_name(csr))),
        Some(Builtin::Kubelet(Kubelet::Serving)) => {}
        _ => {
            // OpenSSL gives other characters a meaning of their own in this list.
            let is_plain = |name: &&String| {
                name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._~:/@+=?&".contains(&byte))
            };
            list.extend(names.emails.iter().filter(is_plain).map(|address| format!("email:{address}")));
            list.extend(names.uris.iter().filter(is_plain).map(|uri| format!("URI:{uri}")));
        }
    }
    list.join(",")
}
