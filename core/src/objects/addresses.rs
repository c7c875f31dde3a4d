//! The addresses of a cluster's Services, and of their endpoints.

use alloc::string::String;
use alloc::vec::Vec;

use serde::Deserialize;
use serde_json::Value;

/// The ranges of a ServiceCIDR, the cluster IPs of a Service, or the addresses of an EndpointSlice or of Endpoints.
/// It deserialises from the API's JSON.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(from = "Fields")]
#[doc(hidden)]
pub struct Addresses(pub Vec<String>);

#[derive(Default, Deserialize)]
#[serde(default)]
struct Fields {
    spec: Value,
    endpoints: Value,
    subsets: Value,
}

impl From<Fields> for Addresses {
    fn from(Fields { spec, endpoints, subsets }: Fields) -> Self {
        // The last name is what some releases of Python's client make of the second.
        let mut found = Vec::from_iter(["cidrs", "clusterIPs", "clusterIps"].iter().flat_map(|key| items(&spec[key])));
        for endpoint in items(&endpoints) {
            found.extend(items(&endpoint["addresses"]));
        }
        for subset in items(&subsets) {
            for key in ["addresses", "notReadyAddresses"] {
                found.extend(items(&subset[key]).iter().map(|address| &address["ip"]));
            }
        }
        Self(found.into_iter().filter_map(Value::as_str).map(String::from).collect())
    }
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}
