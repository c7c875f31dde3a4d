//! What a requester wants its certificate to say.

use alloc::collections::BTreeSet;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use alloc::{format, vec};
use core::net::{IpAddr, Ipv4Addr};

use serde::{Deserialize, Serialize};

use crate::error::InputError;
use crate::read::read_certificates;
use crate::request::refuse_private_key;
use crate::rules::{NODE_GROUP, NODE_PREFIX, is_object_name};
use crate::sort::sorted_indexes;
use crate::text::quoted;
use crate::x509::{AltNames, Name, ParsedCertificate, uri};

/// The subject and the alternative names of a certificate to ask for.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Template {
    /// The user name.
    pub common_name: String,
    /// The groups.
    pub organizations: Vec<String>,
    /// The DNS names.
    pub dns_names: Vec<String>,
    /// The IP addresses.
    pub ip_addresses: Vec<String>,
    /// The email addresses.
    pub email_addresses: Vec<String>,
    /// The URIs.
    pub uris: Vec<String>,
}

impl Template {
    /// A template with only a common name.
    pub fn new(common_name: &str) -> Self {
        Self { common_name: common_name.into(), ..Self::default() }
    }

    /// A node's subject, which is all that its client certificate holds.
    pub fn node(name: &str) -> Result<Self, InputError> {
        if !is_object_name(name) {
            return Err(InputError::call(format!(
                "no node can be called {}: a node's name has lower-case letters, digits, dashes and dots, and no {NODE_PREFIX} in front",
                quoted(name)
            )));
        }
        Ok(Self { organizations: [NODE_GROUP.into()].into(), ..Self::new(&format!("{NODE_PREFIX}{name}")) })
    }

    /// A node's serving certificate, for the `type` and `address` of each of its `status.addresses`.
    ///
    /// With no IP address there is nothing to ask for yet, and the error says so. `allow_dns_only`
    /// lets one DNS name suffice, as it did before Kubernetes 1.31.
    pub fn node_serving<'a>(
        name: &str,
        addresses: impl IntoIterator<Item = (&'a str, &'a str)>,
        allow_dns_only: bool,
    ) -> Result<Self, InputError> {
        // This follows `addressesToHostnamesAndIPs` in `pkg/kubelet/certificate/kubelet.go`.
        let mut template = Self::node(name)?;
        let mut dns = BTreeSet::<String>::new();
        let mut ips = BTreeSet::<String>::new();
        for (kind, address) in addresses.into_iter().filter(|(_, address)| !address.is_empty()) {
            match (kind, parse_ip(address)) {
                ("Hostname" | "InternalIP" | "ExternalIP", Some(ip)) => ips.insert(ip.to_string()),
                ("Hostname" | "InternalDNS" | "ExternalDNS", _) => dns.insert(address.into()),
                _ => false,
            };
        }
        if ips.is_empty() && (dns.is_empty() || !allow_dns_only) {
            let message = format!("the node {} has no IP address", quoted(name));
            return Err(if dns.is_empty() {
                InputError::call(message)
            } else {
                InputError::missing("allowDnsOnly", format!("{message}, and its DNS names alone do not suffice"))
            });
        }
        template.dns_names.extend(dns);
        template.ip_addresses.extend(ips);
        Ok(template)
    }

    /// What the file's first certificate lacks, each as a phrase such as `the DNS name "a"`. It
    /// satisfies the template if there is nothing. As for the kubelet, it may hold more.
    pub fn missing_from(&self, certificate_file: &[u8]) -> Result<Vec<String>, InputError> {
        self.missing(&read_certificates(certificate_file, "certificate")?[0])
    }

    pub(crate) fn missing(&self, certificate: &ParsedCertificate) -> Result<Vec<String>, InputError> {
        let mut missing = Vec::new();
        let subject = &certificate.subject;
        let wanted = self.alt_names()?;
        let held = &certificate.alt_names;
        let mut add_missing = |kind: &str, value: &str| missing.push(format!("the {kind} {}", quoted(value)));
        if subject.common_name() != self.common_name {
            add_missing("common name", &self.common_name);
        }
        let groups = Vec::from_iter(subject.organizations().map(String::from));
        let [wanted_ips, held_ips] =
            [&wanted, held].map(|names| Vec::from_iter(names.ips.iter().map(IpAddr::to_string)));
        for (kind, names) in [
            ("organization", absent(&self.organizations, &groups, str::to_string)),
            ("DNS name", absent(&wanted.dns, &held.dns, str::to_ascii_lowercase)),
            ("IP address", absent(&wanted_ips, &held_ips, str::to_string)),
            ("email address", absent(&wanted.emails, &held.emails, str::to_string)),
            ("URI", absent(&wanted.uris, &held.uris, str::to_string)),
        ] {
            names.into_iter().for_each(|name| add_missing(kind, name));
        }
        Ok(missing)
    }

    pub(crate) fn subject(&self) -> Result<Name, InputError> {
        if self.organizations.iter().any(String::is_empty) {
            return Err(InputError::call("an organization is empty"));
        }
        self.organizations.iter().chain([&self.common_name]).try_for_each(|name| refuse_private_key(name))?;
        Ok(Name::new(&self.common_name, &unique(&self.organizations)))
    }

    /// The alternative names, normalised as a signer would issue them.
    pub(crate) fn alt_names(&self) -> Result<AltNames, InputError> {
        let invalid =
            |kind: &str, value: &str, why: &str| InputError::call(format!("the {kind} {} {why}", quoted(value)));
        for (kind, names) in
            [("DNS name", &self.dns_names), ("email address", &self.email_addresses), ("URI", &self.uris)]
        {
            names.iter().try_for_each(|name| refuse_private_key(name))?;
            if let Some(name) = names.iter().find(|name| name.is_empty() || !name.is_ascii()) {
                return Err(invalid(
                    kind,
                    name,
                    "is empty or not ASCII: write an international domain in its xn-- form",
                ));
            }
        }
        let mut ips = Vec::new();
        let mut uris = Vec::new();
        for text in &self.ip_addresses {
            ips.push(text.parse::<IpAddr>().map_err(|_| invalid("IP address", text, "is malformed"))?.to_canonical());
        }
        for text in &self.uris {
            uris.push(uri::reprint(text).map_err(|cause| invalid("URI", text, &format!("has {cause}")))?);
        }
        Ok(AltNames {
            dns: unique(&self.dns_names),
            emails: unique(&self.email_addresses),
            ips: unique(&ips),
            uris: unique(&uris),
            ..AltNames::default()
        })
    }
}

/// Keeps the first of equal values.
fn unique<T: Ord + Clone>(values: &[T]) -> Vec<T> {
    let order = sorted_indexes(values.len(), &|a, b| values[a].cmp(&values[b]));
    let mut is_repeat = vec![false; values.len()];
    for pair in order.windows(2) {
        is_repeat[pair[1]] = values[pair[0]] == values[pair[1]];
    }
    values.iter().zip(is_repeat).filter(|(_, is_repeat)| !is_repeat).map(|(value, _)| value.clone()).collect()
}

/// Returns the wanted names that are not held. `normalise` gives both the form in which they are compared.
fn absent<'a>(wanted: &'a [String], held: &[String], normalise: fn(&str) -> String) -> Vec<&'a String> {
    // A signer keeps the order of the names, so usually nothing needs to be looked up.
    if wanted == held {
        return Vec::new();
    }
    let mut known = BTreeSet::new();
    // `collect` would bring a sort along.
    known.extend(held.iter().map(|name| normalise(name)));
    wanted.iter().filter(|name| !known.contains(&normalise(name))).collect()
}

/// Kubernetes reads `010.0.0.1` as decimal, where Rust refuses it.
fn parse_ip(text: &str) -> Option<IpAddr> {
    let with_leading_zeros = || {
        let mut parts = text.split('.').map(|part| if part.starts_with('+') { None } else { part.parse().ok() });
        let address = Ipv4Addr::new(parts.next()??, parts.next()??, parts.next()??, parts.next()??);
        parts.next().is_none().then_some(address.into())
    };
    text.parse().ok().or_else(with_leading_zeros).map(|ip: IpAddr| ip.to_canonical())
}
