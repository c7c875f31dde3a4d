//! Parsing the policy file. It is a stored format, and any unknown key is an error.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use super::pattern::{Kind, Pattern};
use super::pattern_list::PatternList;
use super::pods::PodRules;
use super::{CustomSigner, parse_ip_range, rsa_bits};
use crate::error::InputError;
use crate::rules::advice::meant_usage;
use crate::rules::builtin::is_custom_signer;
use crate::rules::names::signer_name_fault;
use crate::settings::{Entries, Settings, list};
use crate::text::quoted;
use crate::time::parse_duration;
use crate::x509::USAGE_NAMES;

const VERSION: &str = "1";
const DEFAULT_KEYS: [&str; 5] = ["p256", "p384", "p521", "ed25519", "rsa2048"];
const SIGNER_KEYS: &[&str] = &[
    "name",
    "maxDuration",
    "usages",
    "commonNames",
    "organizations",
    "dnsNames",
    "ipAddresses",
    "uris",
    "emailAddresses",
    "keys",
    "approve",
    "pods",
];

pub(super) fn parse(settings: &Settings) -> Result<Vec<CustomSigner>, InputError> {
    let root = settings.root()?;
    // The version is checked first, since a later one may have keys that this one does not know.
    if let Some(version) = root.entry("version")?.filter(|version| version.json() != VERSION) {
        return Err(version.error("this csrkit reads only policies of version 1, written as a number"));
    }
    let top = root.entries(&["version", "signers"])?;
    top.required("version")?;

    let mut signers: Vec<CustomSigner> = Vec::new();
    for node in top.required("signers")?.items()? {
        let signer = signer(&node.entries(SIGNER_KEYS)?)?;
        if signers.iter().any(|earlier| earlier.name == signer.name) {
            return Err(node.error(&format!("the signer {} is defined twice", signer.name)));
        }
        signers.push(signer);
    }
    if signers.is_empty() { Err(root.error("it defines no signer")) } else { Ok(signers) }
}

fn signer(entries: &Entries<'_>) -> Result<CustomSigner, InputError> {
    let patterns = |entries: &Entries<'_>, key, kind| list(entries.get(key), &|text| Pattern::parse(text, kind));
    let names = |key, kind| patterns(entries, key, kind).map(PatternList::new);
    let name = entries.required("name")?.parse(&signer_name)?;
    let usages_node = entries.required("usages")?;
    let usages = usages_node.entries(&["required", "optional"])?;
    let approve = entries.get("approve").map(|approve| approve.entries(&["users", "groups"])).transpose()?;
    let approved = |key| approve.as_ref().map_or(Ok(Vec::new()), |approve| patterns(approve, key, Kind::Identity));
    let mut signer = CustomSigner {
        name,
        max_seconds: entries.even_if_null("maxDuration").map(|node| node.parse(&seconds)).transpose()?,
        required_usages: list(usages.get("required"), &usage)?,
        optional_usages: list(usages.get("optional"), &usage)?,
        common_names: names("commonNames", Kind::Subject)?,
        organizations: names("organizations", Kind::Subject)?,
        dns_names: names("dnsNames", Kind::Dns)?,
        ip_ranges: list(entries.get("ipAddresses"), &|text| {
            parse_ip_range(text)
                .ok_or_else(|| format!("{} is neither an IP address nor a range such as 10.0.0.0/8", quoted(text)))
        })?,
        uris: names("uris", Kind::Uri)?,
        emails: names("emailAddresses", Kind::Email)?,
        keys: entries
            .even_if_null("keys")
            .map_or(Ok(DEFAULT_KEYS.map(String::from).into()), |keys| list(Some(keys), &key_type))?,
        approved_users: approved("users")?,
        approved_groups: approved("groups")?,
        pods: None,
        findings: Vec::new(),
    };
    if signer.required_usages.is_empty() && signer.optional_usages.is_empty() {
        return Err(usages_node.error("no request could pass without any usage"));
    }
    signer.pods = entries.get("pods").map(|node| PodRules::parse(node, &signer)).transpose()?;
    match entries.get("keys") {
        Some(keys) if signer.keys.is_empty() => Err(keys.error("no request could pass without any key type")),
        _ => Ok(signer),
    }
}

fn signer_name(name: &str) -> Result<String, String> {
    let problem = if is_custom_signer(name) {
        signer_name_fault(name)
    } else {
        Some("is under kubernetes.io/, which is Kubernetes' own")
    };
    problem.map_or(Ok(name.into()), |problem| Err(format!("the signer name {} {problem}", quoted(name))))
}

fn seconds(text: &str) -> Result<u64, String> {
    let seconds = parse_duration(text).map_err(|error| error.to_string())?.as_secs();
    if seconds == 0 { Err("maxDuration must be at least one second".into()) } else { Ok(seconds) }
}

fn usage(name: &str) -> Result<String, String> {
    if USAGE_NAMES.contains(&name) {
        return Ok(name.into());
    }
    let hint = meant_usage(name).map(|meant| format!(": did you mean {meant}?")).unwrap_or_default();
    Err(format!("there is no usage {}{hint}", quoted(name)))
}

fn key_type(name: &str) -> Result<String, String> {
    if ["p224", "p256", "p384", "p521", "ed25519"].contains(&name) || rsa_bits(name).is_some() {
        return Ok(name.into());
    }
    Err(format!(
        "there is no key type {}, only p224, p256, p384, p521, ed25519, and rsa with its least size, as in rsa2048",
        quoted(name)
    ))
}
