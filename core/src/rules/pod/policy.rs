//! What a controller asks a policy about pods, apart from any request.

use alloc::boxed::Box;
use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::time::Duration;

use super::names::{Names, composed_service_names};
use crate::error::InputError;
use crate::objects::{Pod, Service};
use crate::report::Finding;
use crate::rules::policy::Policy;
use crate::time::{HOUR, describe_duration};
use crate::x509::AltNames;

type ServiceNames = (AltNames, BTreeMap<String, String>);

impl Policy {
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
    pub fn composes_service_names(&self) -> bool {
        self.pod_rules().flat_map(|rules| &rules.templates).any(|template| template.composes_service_name())
    }

    /// The Services that such templates name. A signer must be given those that exist, beside the ones that
    /// [concern](Service::concerns) the Pod, so that it can withhold their names.
    pub fn composed_service_names(&self, pod: &Pod, concerning: &[&Service]) -> Vec<String> {
        let mut names = Vec::new();
        for rules in self.pod_rules() {
            names.append(&mut composed_service_names(rules, pod, concerning));
        }
        names
    }

    /// Returns the Pod's alternative names, and a map from each name that depends on a Service to that Service.
    /// The result is `None` if the signer does not allow the Pod, and an error if the Pod has too many names.
    pub(crate) fn service_names(
        &self,
        signer_name: &str,
        pod: &Pod,
        services: &[&Service],
    ) -> Option<Result<ServiceNames, Box<Finding>>> {
        let rules = self.signer(signer_name)?.pods.as_ref()?;
        if !rules.allows(pod.namespace(), pod.service_account()) {
            return None;
        }
        let names = Names::derive(rules, pod, services);
        Some(names.map(|names| (names.alt_names, names.by_service)))
    }
}
