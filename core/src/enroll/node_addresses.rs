//! From a Node's addresses to the names of its serving certificate, as the kubelet has it:
//! `addressesToHostnamesAndIPs` in `pkg/kubelet/certificate/kubelet.go`.

use alloc::collections::BTreeSet;
use alloc::format;
use alloc::string::{String, ToString};
use core::net::{IpAddr, Ipv4Addr};

use super::Template;
use crate::error::InputError;
use crate::text::quoted;

impl Template {
    /// A node's serving certificate, for the `type` and `address` of each of its `status.addresses`.
    ///
    /// With no IP address there is nothing to ask for yet, and the error says so. `allow_dns_only`
    /// lets one DNS name suffice, as it did before Kubernetes 1.31.
    pub fn node_serving<'a>(
        name: &str,
        addresses: impl IntoIterator<Item = (&'a str, &'a str)>,
        allow_dns_only: bool,
    ) -> Result<Self, InputError> {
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
}

/// Kubernetes reads `010.0.0.1` as decimal, where Rust refuses it.
fn parse_ip(text: &str) -> Option<IpAddr> {
    let with_leading_zeros = || {
        let mut parts = text.split('.').map(|part| part.parse::<u8>().ok().filter(|_| !part.starts_with('+')));
        let address = Ipv4Addr::new(parts.next()??, parts.next()??, parts.next()??, parts.next()??);
        parts.next().is_none().then_some(address.into())
    };
    text.parse().ok().or_else(with_leading_zeros).map(|ip: IpAddr| ip.to_canonical())
}
