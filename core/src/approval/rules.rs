//! The options that limit which names and addresses a node may have.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::str::FromStr;

use ipnet::IpNet;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::error::{ErrorCode, InputError};
use crate::rules::{Kind, Pattern, Requester, parse_ip_range};
use crate::text::quoted;

/// The rules for kubelet serving requests. Every host takes this struct, so a field here is an option of them all.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
pub struct NodeRules {
    /// Where nodes' addresses lie, such as `192.168.10.0/24`. With one or more, kubelet serving requests are decided
    /// on. They wait unless the Service ranges and the API server's certificate and endpoints are all given.
    pub node_ip_ranges: Vec<IpRange>,
    /// Ranges or addresses that no node gets, even inside those.
    pub node_ip_excludes: Vec<IpRange>,
    /// Patterns for nodes' DNS names, such as `{node}.nodes.example.com`. Every name with a dot needs one.
    pub node_dns_names: Vec<DnsPattern>,
}

/// A range in CIDR notation, or a single address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct IpRange(pub(crate) IpNet);

/// A valid pattern for DNS names.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct DnsPattern(String);

impl DnsPattern {
    pub(crate) fn as_str(&self) -> &str {
        &self.0
    }

    pub(super) fn matches(&self, name: &str, requester: Requester<'_>) -> bool {
        Pattern::parse(&self.0, Kind::Dns).is_ok_and(|pattern| pattern.matches(name, requester))
    }
}

impl FromStr for IpRange {
    type Err = InputError;

    fn from_str(text: &str) -> Result<Self, InputError> {
        parse_ip_range(text).map(Self).ok_or_else(|| {
            let message = format!("{} is not an IP range such as 192.168.10.0/24", quoted(text));
            InputError::new(ErrorCode::OptionInvalid, message)
        })
    }
}

impl FromStr for DnsPattern {
    type Err = InputError;

    fn from_str(text: &str) -> Result<Self, InputError> {
        let text = without_trailing_dot(text);
        Pattern::parse(text, Kind::Dns).map_err(|problem| InputError::new(ErrorCode::OptionInvalid, problem))?;
        Ok(Self(text.into()))
    }
}

impl Serialize for IpRange {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&self.0)
    }
}

impl<'de> Deserialize<'de> for IpRange {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
    }
}

impl<'de> Deserialize<'de> for DnsPattern {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
    }
}

#[cfg(feature = "schema")]
crate::schema::format_of!(IpRange, "text");
#[cfg(feature = "schema")]
crate::schema::format_of!(DnsPattern, "text");

/// Parses one value of an option, and names that option in the error.
pub(super) fn parse_option<T: FromStr<Err = InputError>>(option: &'static str, text: &str) -> Result<T, InputError> {
    T::from_str(text).map_err(|error| error.with_option(option))
}

/// A trailing dot names the root of the DNS, and changes nothing.
pub(super) fn without_trailing_dot(name: &str) -> &str {
    name.strip_suffix('.').unwrap_or(name)
}
