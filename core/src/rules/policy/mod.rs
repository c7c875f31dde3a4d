//! Custom signers. They refuse whatever their policy does not list.

mod audit;
mod file;
mod judge;
mod overlap;
mod pattern;
mod plain;
mod pods;
mod requester;
mod signer;
mod template;

use alloc::sync::Arc;

pub(crate) use pattern::{Kind, Pattern, is_api_server_name};
pub(crate) use pods::PodRules;
pub(crate) use requester::Requester;
pub(crate) use signer::{CustomSigner, parse_ip_range};
pub(crate) use template::{Slot, Template};

use crate::error::InputError;
use crate::report::Finding;
use crate::settings::Settings;

/// The signers that a policy file defines. Cloning it is cheap.
#[derive(Clone, Debug)]
pub struct Policy(Arc<[Arc<CustomSigner>]>);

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
    pub fn serves_namespace(&self, namespace: &str) -> bool {
        self.pod_rules().any(|pods| pods.serves_namespace(namespace))
    }

    /// Whether any pod's names depend on Services.
    pub fn needs_services(&self) -> bool {
        self.pod_rules().any(|pods| {
            pods.needs(&[Slot::Service, Slot::Hostname, Slot::Subdomain])
                || pods.templates.iter().any(Template::may_name_a_service)
        })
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

#[cfg(feature = "schema")]
crate::schema::format_of!(Policy, "policy");
