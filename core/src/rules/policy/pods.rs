//! A signer's `pods` key says which pods it serves, and has the templates of their names.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::CustomSigner;
use super::pattern::{Kind, Pattern};
use super::requester::Requester;
use super::template::{Slot, Template};
use crate::error::InputError;
use crate::rules::builtin::{CLIENT_AUTH, DIGITAL_SIGNATURE, SERVER_AUTH};
use crate::settings::{Node, list};
use crate::text::quoted;
use crate::time::HOUR;
use crate::x509::Usages;

const KEYS: &[&str] = &["serviceAccounts", "uris", "dnsNames", "commonName"];

#[derive(Debug)]
pub(crate) struct PodRules {
    /// Each pair has the patterns for a service account's namespace and for its name.
    accounts: Vec<[Pattern; 2]>,
    pub(crate) templates: Vec<Template>,
    /// A pod cannot ask for usages, so all pods get these.
    pub(crate) usages: Vec<String>,
}

impl PodRules {
    /// The signer's usages and maximum duration also apply to its pods.
    pub(super) fn parse(node: Node<'_>, signer: &CustomSigner) -> Result<Self, InputError> {
        let entries = node.entries(KEYS)?;
        let accounts = list(Some(entries.required("serviceAccounts")?), &account)?;
        let mut templates = list(entries.get("uris"), &|text| Template::parse(text, Kind::Uri))?;
        let (is_spiffe, uri_count) = (templates.iter().any(Template::is_spiffe), templates.len());
        templates.extend(list(entries.get("dnsNames"), &|text| Template::parse(text, Kind::Dns))?);
        let common_name =
            entries.get("commonName").map(|name| name.parse(&|text| Template::parse(text, Kind::Subject)));
        templates.extend(common_name.transpose()?);

        let usages = usages_of(signer, is_spiffe);
        let has = |usage: &str| usages.iter().any(|granted| granted == usage);
        let problem = if accounts.is_empty() {
            "no pod could pass without any service account"
        } else if templates.is_empty() {
            "a pod would get no name: give uris, dnsNames or a commonName"
        } else if templates.iter().any(|template| template.kind == Kind::Subject && template.has(Slot::Service)) {
            "a pod has one common name, but may have many Services"
        } else if signer.max_seconds.is_some_and(|seconds| seconds < HOUR) {
            "the API server takes no pod certificate of under an hour: raise maxDuration"
        } else if Usages::from_names(&usages).purposes().next().is_none() {
            "a pod's certificate would be good for every purpose: require a usage such as server auth"
        } else if is_spiffe && uri_count > 1 {
            "a certificate with a SPIFFE ID may have no other URI"
        } else if is_spiffe && (!has(SERVER_AUTH) || !has(CLIENT_AUTH) || has("cert sign") || has("crl sign")) {
            "a certificate with a SPIFFE ID needs both server auth and client auth, and neither cert sign nor crl sign"
        } else {
            return Ok(Self { accounts, templates, usages });
        };
        Err(node.error(problem))
    }

    pub(crate) fn allows(&self, namespace: &str, account: &str) -> bool {
        let matches = |[first, second]: &[Pattern; 2]| {
            first.matches(namespace, Requester::UNKNOWN) && second.matches(account, Requester::UNKNOWN)
        };
        self.accounts.iter().any(matches)
    }

    pub(super) fn serves_namespace(&self, namespace: &str) -> bool {
        self.accounts.iter().any(|[pattern, _]| pattern.matches(namespace, Requester::UNKNOWN))
    }

    pub(super) fn spans_namespaces(&self) -> bool {
        self.accounts
            .iter()
            .any(|[namespace, _]| namespace.text.contains('*') || namespace.text != self.accounts[0][0].text)
    }

    /// Returns the service accounts as they are written in the file.
    pub(crate) fn accounts(&self) -> impl Iterator<Item = String> {
        self.accounts.iter().map(|[namespace, name]| format!("{}:{}", namespace.text, name.text))
    }

    pub(crate) fn needs(&self, slots: &[Slot]) -> bool {
        self.templates.iter().any(|template| slots.iter().any(|slot| template.has(*slot)))
    }
}

fn account(text: &str) -> Result<[Pattern; 2], String> {
    let is_pattern = |part: &str| {
        !part.is_empty() && part.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'.' | b'*'))
    };
    match text.split_once(':').filter(|(namespace, name)| is_pattern(namespace) && is_pattern(name)) {
        Some((namespace, name)) => {
            Ok([Pattern::parse(namespace, Kind::Identity)?, Pattern::parse(name, Kind::Identity)?])
        }
        None => Err(format!("{} is not of the form NAMESPACE:NAME, such as shop:web or shop:*", quoted(text))),
    }
}

/// TLS always needs `digital signature`. An optional purpose is granted only if the certificate needs it.
fn usages_of(signer: &CustomSigner, is_spiffe: bool) -> Vec<String> {
    let needs_more = is_spiffe || Usages::from_names(&signer.required_usages).purposes().next().is_none();
    let is_needed = |usage: &&String| needs_more && [SERVER_AUTH, CLIENT_AUTH].contains(&usage.as_str());
    let listed = signer.required_usages.iter().chain(signer.optional_usages.iter().filter(is_needed));
    let names: Vec<&str> = listed.map(String::as_str).chain([DIGITAL_SIGNATURE]).collect();
    Usages::from_names(&names).names().into_iter().map(String::from).collect()
}
