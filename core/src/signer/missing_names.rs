//! The names that a Pod has gained through its Services since its certificate was issued.

use alloc::collections::BTreeSet;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::decision::Signer;
use crate::issue::violations;
use crate::objects::{Pod, Service};
use crate::rules::PodNames;
use crate::text::quoted_list;
use crate::time::Timestamp;

/// The names that a Pod's Services give it, and that its certificate lacks.
#[doc(hidden)]
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct MissingNames {
    /// The names, in order. There may be none.
    pub names: Vec<String>,
    /// What happens next, and what to do. It is empty if nothing is missing.
    pub message: String,
    /// Whether the Pod now has too many names for a certificate. They are then not listed.
    pub is_over_limit: bool,
}

impl Signer {
    /// Compares a Pod's certificate with what the policy would give it now. Returns `None` if it refuses the Pod.
    ///
    /// `has_name` says what the certificate holds, and `refresh_at` when its kubelet renews it, if that is known.
    #[doc(hidden)]
    pub fn missing_names(
        &self,
        signer_name: &str,
        pod: &Pod,
        services: &[&Service],
        has_name: &dyn Fn(&str) -> bool,
        refresh_at: Option<Timestamp>,
    ) -> Option<MissingNames> {
        let rules = self.policy.as_ref()?.signer(signer_name)?.pods.as_ref()?;
        if !rules.allows(pod.namespace(), pod.service_account()) {
            return None;
        }
        let PodNames { alt_names, by_service: mut missing, .. } = match PodNames::derive(rules, pod, services) {
            Ok(names) => names,
            Err(too_many) => {
                let message = format!(
                    "This Pod's certificate from {signer_name} lacks names, and its renewal will stay pending: {}",
                    too_many.message
                );
                return Some(MissingNames { names: Vec::new(), message, is_over_limit: true });
            }
        };
        missing.retain(|name, _| !has_name(name));
        if missing.is_empty() {
            return Some(MissingNames::default());
        }
        let advice = match self.authority.chain().find_map(|ca| violations(&alt_names, ca)) {
            // A new Pod would not start, so replacing this one is the wrong advice.
            Some(violation) => format!(
                "Its renewal will stay pending until you change the Service, the policy or the CA: {}",
                violation.message
            ),
            None => format!(
                "Clients that use such a name reject the Pod until its kubelet renews the certificate{}. To get a new certificate now, replace the Pod",
                refresh_at.map(|time| format!(", a few minutes after {time}")).unwrap_or_default()
            ),
        };
        let services = BTreeSet::from_iter(missing.values());
        let (noun, verb) = if services.len() == 1 { ("Service", "selects") } else { ("Services", "select") };
        let message = format!(
            "The {noun} {} now {verb} this Pod, but its certificate from {signer_name} lacks {}. {advice}",
            quoted_list(services),
            quoted_list(missing.keys())
        );
        Some(MissingNames { names: missing.into_keys().collect(), message, is_over_limit: false })
    }
}
