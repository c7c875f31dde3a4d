//! Custom signers. They refuse whatever their policy does not list.

mod audit;
mod file;
mod judge;
mod overlap;
mod pattern;
mod pattern_list;
mod pods;
mod requester;
mod template;

use alloc::format;
use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::time::Duration;

use ipnet::IpNet;

pub(crate) use pattern::{Kind, Pattern, is_api_server_name, is_reserved_subject};
pub(crate) use pods::PodRules;
pub use requester::Claims;
pub(crate) use requester::Requester;
pub(crate) use template::{SERVICE_SLOTS, Slot, Template};

use self::pattern_list::PatternList;
use crate::error::InputError;
use crate::report::Finding;
use crate::settings::Settings;
use crate::time::{HOUR, describe_duration};

/// The signers that a policy file defines. Cloning it is cheap.
#[derive(Clone, Debug)]
pub struct Policy(Arc<[Arc<CustomSigner>]>);

#[derive(Debug)]
pub(crate) struct CustomSigner {
    pub(crate) name: String,
    pub(crate) max_seconds: Option<u64>,
    required_usages: Vec<String>,
    optional_usages: Vec<String>,
    common_names: PatternList,
    organizations: PatternList,
    dns_names: PatternList,
    ip_ranges: Vec<IpNet>,
    uris: PatternList,
    emails: PatternList,
    /// The allowed key types, such as `p256`. `rsa2048` also allows larger RSA keys.
    keys: Vec<String>,
    pub(crate) approved_users: Vec<Pattern>,
    pub(crate) approved_groups: Vec<Pattern>,
    pub(crate) pods: Option<PodRules>,
    /// The warnings about these rules themselves.
    pub(crate) findings: Vec<Finding>,
}

impl Policy {
    pub(crate) const TITLE: &str = "the policy";

    /// Parses a policy that is written as JSON. An error names its line.
    pub fn from_json(json: &str) -> Result<Self, InputError> {
        Self::from_settings(&Settings::from_json(json, Self::TITLE)?)
    }

    pub(crate) fn from_settings(settings: &Settings) -> Result<Self, InputError> {
        let signers = file::parse(settings)?;
        let findings = audit::findings(&signers);
        let audited = signers.into_iter().zip(findings).map(|(signer, findings)| CustomSigner { findings, ..signer });
        Ok(Self(audited.map(Arc::new).collect()))
    }

    /// Warnings about what the policy grants, such as one name to several namespaces. Show them when you load it.
    pub fn findings(&self) -> impl Iterator<Item = &Finding> {
        self.0.iter().flat_map(|signer| &signer.findings)
    }

    /// The names of its signers, in the file's order. There is at least one.
    pub fn signer_names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|signer| signer.name.as_str())
    }

    /// The names of the signers that answer pods' requests.
    pub fn pod_signer_names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter(|signer| signer.pods.is_some()).map(|signer| signer.name.as_str())
    }

    /// Whether any of its signers allows some Pod of this namespace.
    #[doc(hidden)]
    pub fn serves_namespace(&self, namespace: &str) -> bool {
        self.pod_rules().any(|pods| pods.serves_namespace(namespace))
    }

    /// Whether any pod's names depend on Services.
    pub fn needs_services(&self) -> bool {
        self.pod_rules()
            .any(|pods| pods.needs(&SERVICE_SLOTS) || pods.templates.iter().any(Template::may_name_a_service))
    }

    /// Fails if this signer serves pods, and a CA that grants at most `longest` could issue nothing for them.
    /// The policy's own `maxDuration` was checked when it was loaded.
    pub fn check_signing_duration(&self, signer_name: &str, longest: Duration) -> Result<(), InputError> {
        if longest.as_secs() >= HOUR || !self.pod_signer_names().any(|name| name == signer_name) {
            return Ok(());
        }
        let message = format!(
            "the signer {signer_name} serves pods, whose certificates must last at least an hour, but the signing duration is {}",
            describe_duration(longest)
        );
        Err(InputError::invalid("maxDurationSeconds", message))
    }

    /// Whether a template such as `{pod}-admin.{namespace}.svc` lets any Service bear on a Pod's names.
    #[doc(hidden)]
    pub fn composes_service_names(&self) -> bool {
        self.pod_rules().flat_map(|rules| &rules.templates).any(Template::composes_service_name)
    }

    pub(crate) fn pod_rules(&self) -> impl Iterator<Item = &PodRules> {
        self.0.iter().filter_map(|signer| signer.pods.as_ref())
    }

    /// Whether both come from one reading of a file.
    pub(crate) fn is_same(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    pub(crate) fn signer(&self, name: &str) -> Option<&Arc<CustomSigner>> {
        self.0.iter().find(|signer| signer.name == name)
    }
}

/// Parses a range in CIDR form, or one address. `10.1.2.3/8` is refused, since it could mean either.
pub(crate) fn parse_ip_range(text: &str) -> Option<IpNet> {
    match text.parse::<IpNet>() {
        Ok(range) => (range.trunc() == range).then_some(range),
        Err(_) => text.parse::<core::net::IpAddr>().ok().map(|address| address.to_canonical().into()),
    }
}

fn rsa_bits(key_type: &str) -> Option<usize> {
    key_type.strip_prefix("rsa")?.parse().ok()
}

#[cfg(feature = "schema")]
crate::schema::format_of!(Policy, "policy");
