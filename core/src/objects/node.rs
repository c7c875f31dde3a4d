//! The little that an approver and a kubelet need of a Node: `k8s.io/api/core/v1/types.go`.

use alloc::collections::BTreeMap;
use alloc::string::String;
use alloc::vec::Vec;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::fields::or_default;

/// A node writes its own addresses. The largest cloud machines have about 750.
const MAX_ADDRESSES: usize = 1024;
const MAX_ADDRESS_BYTES: usize = 32 << 10;

/// A Node. It deserialises from the API's JSON, and from Python's client, which spells these fields the same.
#[derive(Clone, Debug, Deserialize)]
pub struct Node {
    kind: Option<String>,
    metadata: Metadata,
    #[serde(default, deserialize_with = "or_default")]
    status: Status,
}

#[derive(Clone, Debug, Deserialize)]
struct Metadata {
    name: Option<String>,
    namespace: Option<String>,
    labels: Option<BTreeMap<String, IgnoredAny>>,
}

#[derive(Clone, Debug, Default, Deserialize)]
struct Status {
    addresses: Option<Vec<Address>>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
struct Address {
    r#type: String,
    address: String,
}

impl Node {
    /// Its name, which is empty if it has none.
    pub fn name(&self) -> &str {
        self.metadata.name.as_deref().unwrap_or_default()
    }

    /// Yields the type and the value of each address.
    pub fn addresses(&self) -> impl Iterator<Item = (&str, &str)> {
        let listed = self.status.addresses.iter().flatten().map(|entry| (&*entry.r#type, &*entry.address));
        let count = Self::count_within_limits(listed.clone().map(|(_, address)| address));
        listed.take(count)
    }

    /// Returns how many of a Node's first addresses are read.
    pub(crate) fn count_within_limits<'a>(addresses: impl Iterator<Item = &'a str>) -> usize {
        let mut bytes = 0;
        let fits = |address: &&str| {
            bytes += address.len();
            bytes <= MAX_ADDRESS_BYTES
        };
        addresses.take(MAX_ADDRESSES).take_while(fits).count()
    }

    pub(crate) fn has_label(&self, key: &str) -> bool {
        self.metadata.labels.as_ref().is_some_and(|labels| labels.contains_key(key))
    }

    /// Objects of any kind deserialise as a Node, and the items of a list do not state theirs.
    pub(crate) fn is_of_another_kind(&self) -> bool {
        self.kind.as_ref().is_some_and(|kind| !matches!(kind.as_str(), "" | "Node"))
            || self.metadata.namespace.as_ref().is_some_and(|namespace| !namespace.is_empty())
    }
}
