//! The names and addresses of a cluster's Services and API servers, which a node must not claim.

use alloc::collections::BTreeSet;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::net::IpAddr;

use ipnet::IpNet;

use super::nodes::normalised;
use super::rules::{IpRange, parse_option};
use crate::error::InputError;
use crate::read::inspect_certificate;

/// The addresses and names of a cluster's Services and API servers. No kubelet serving request is
/// approved without them.
#[derive(Clone, Debug)]
pub struct Reserved {
    service_ranges: Vec<IpRange>,
    in_certificate: BTreeSet<String>,
    endpoints: BTreeSet<String>,
}

impl Reserved {
    /// - `service_ranges`: `spec.cidrs` of every ServiceCIDR; on a cluster that has none, `spec.clusterIPs`
    ///   of every Service.
    /// - `api_server_certificate`: the one that the API server presents, as PEM or DER.
    /// - `api_server_endpoints`: the addresses behind the Service `kubernetes` in the namespace `default`.
    pub fn new(
        service_ranges: &[String],
        api_server_certificate: &[u8],
        api_server_endpoints: &[String],
    ) -> Result<Self, InputError> {
        // A headless Service's cluster IP is "None".
        let service_ranges = service_ranges.iter().filter(|range| *range != "None");
        let service_ranges: Vec<IpRange> =
            service_ranges.map(|range| parse_option("serviceRanges", range)).collect::<Result<_, _>>()?;
        if service_ranges.is_empty() {
            return Err(InputError::invalid(
                "serviceRanges",
                "there is no Service range, though every cluster has one",
            ));
        }
        let certificate = inspect_certificate(api_server_certificate)?;
        let names = certificate.dns_names.iter().chain(&certificate.ip_addresses);
        let mut reserved = Self { service_ranges, in_certificate: BTreeSet::new(), endpoints: BTreeSet::new() };
        reserved.in_certificate.extend(names.map(|name| normalised(name).into()));
        reserved.endpoints.extend(api_server_endpoints.iter().map(|address| normalised(address).into()));
        Ok(reserved)
    }

    pub(super) fn service_range_of(&self, address: IpAddr) -> Option<&IpNet> {
        self.service_ranges.iter().map(|range| &range.0).find(|range| range.contains(&address))
    }

    /// Describes where the API server uses this name or address, if it does.
    pub(super) fn api_server_claim(&self, name: &str) -> Option<&'static str> {
        let name = normalised(name);
        let wildcard = name.split_once('.').map(|(_, parent)| format!("*.{parent}"));
        if self.in_certificate.contains(&*name) {
            Some("is in the API server's certificate")
        } else if wildcard.is_some_and(|wildcard| self.in_certificate.contains(&wildcard)) {
            Some("is under a wildcard in the API server's certificate")
        } else if self.endpoints.contains(&*name) {
            Some("is an endpoint of the API server")
        } else {
            None
        }
    }
}
