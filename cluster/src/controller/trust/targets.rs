//! The objects that take a signer's CAs, and what each needs.

use std::collections::BTreeMap;
use std::rc::Rc;

use csrkit::Bundler;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::managers::Managers;
use super::need::{Fill, Need, Slot};
use crate::client::object::{Key, Object, Resource};
use crate::controller::config::TrustBundle;

pub(super) const LABEL: &str = "csrkit/inject-trust";
/// The ConfigMaps whose `data` Kubernetes replaces. The first is in every namespace, and the others in `kube-system`.
const ROOT_CA: &str = "kube-root-ca.crt";
const SYSTEM_CONFIG_MAPS: [&str; 2] =
    ["extension-apiserver-authentication", "kube-apiserver-legacy-service-account-token-tracking"];

/// The fields that we read, of every kind that takes the CAs.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Target {
    metadata: Metadata,
    data: Option<Data>,
    binary_data: Option<Data>,
    immutable: Option<bool>,
    webhooks: Option<Vec<Webhook>>,
    #[serde(default)]
    spec: Spec,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Metadata {
    labels: Labels,
    annotations: Annotations,
}

#[derive(Default, Deserialize)]
struct Labels {
    #[serde(rename = "csrkit/inject-trust")]
    inject_trust: Option<String>,
    #[serde(rename = "kube-aggregator.kubernetes.io/automanaged")]
    automanaged: Option<String>,
}

#[derive(Default, Deserialize)]
struct Annotations {
    #[serde(rename = "csrkit/signer")]
    signer: Option<String>,
}

#[derive(Deserialize)]
struct Data {
    #[serde(rename = "ca.crt")]
    cas: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Spec {
    trust_bundle: Option<String>,
    ca_bundle: Option<String>,
    service: Option<BTreeMap<String, IgnoredAny>>,
    conversion: Option<Conversion>,
}

#[derive(Deserialize)]
struct Conversion {
    webhook: Option<Webhook>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Webhook {
    client_config: Option<ClientConfig>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ClientConfig {
    ca_bundle: Option<String>,
}

impl Target {
    /// For an object that cannot be read, the error says what must change.
    pub(super) fn of(object: &Object) -> Result<Self, Need> {
        object.decode().map_err(|error| Need::ManualFix(format!("it cannot be read: {error}")))
    }

    pub(super) fn is_marked(&self) -> bool {
        self.metadata.labels.inject_trust.as_deref() == Some("true")
    }

    pub(super) fn signer(&self) -> Option<&str> {
        self.metadata.annotations.signer.as_deref()
    }

    /// The CAs of a ClusterTrustBundle or a ConfigMap, in their order. Text that cannot be read holds none.
    pub(super) fn cas(&self) -> Bundler {
        let mut cas = Bundler::new().in_given_order();
        let _ = cas.add(self.pem().as_bytes());
        cas
    }

    pub(super) fn pem(&self) -> &str {
        self.spec.trust_bundle.as_deref().or_else(|| self.data.as_ref()?.cas.as_deref()).unwrap_or_default()
    }

    /// A placeholder such as `Cg==` counts as empty.
    pub(super) fn has_empty_slot(&self, resource: Resource) -> bool {
        self.slots(resource).iter().any(|(_, value)| Bundler::new().add(value.as_bytes()).is_err())
    }

    pub(super) fn need(&self, resource: Resource, object: &Object, trust: &Rc<TrustBundle>) -> Need {
        let mut slots = self.slots(resource);
        if let Some(why) = self.why_not_writable(resource, &object.key, slots.is_empty()) {
            return Need::ManualFix(format!("{why}. Remove the label {LABEL}"));
        }
        let wanted = |slot: &Slot| if matches!(slot, Slot::Base64(_)) { &trust.base64 } else { &trust.pem };
        slots.retain(|(slot, value)| value != wanted(slot));
        let (field, managers) = (field_of(resource), Managers::of(object));
        if slots.is_empty() {
            return managers.entry_to_release(field).map_or(Need::Nothing, Need::Release);
        }
        if self.binary_data.as_ref().is_some_and(|data| data.cas.is_some()) {
            return Need::ManualFix("it has ca.crt in binaryData. Remove that key, so that it can go into data".into());
        }
        if self.immutable == Some(true) {
            return Need::ManualFix("it is immutable. Create it again without immutable: true".into());
        }
        Need::Fill(Fill {
            trust: trust.clone(),
            slots: slots.into_iter().map(|(slot, _)| slot).collect(),
            suspects: managers.suspects(field),
            advice: managers.applier_of(field).map(|applier| advice(resource, applier)),
        })
    }

    fn why_not_writable(&self, resource: Resource, key: &Key, has_no_slot: bool) -> Option<&'static str> {
        let is_system_map = key.namespace == "kube-system" && SYSTEM_CONFIG_MAPS.contains(&key.name.as_str());
        match resource.kind {
            "ConfigMap" if key.name == ROOT_CA || is_system_map => {
                Some("Kubernetes keeps this ConfigMap, so csrkit never writes to it. Use a ConfigMap of your own")
            }
            "APIService" if self.metadata.labels.automanaged.is_some() => {
                Some("Kubernetes keeps this APIService, so csrkit never writes to it")
            }
            _ if !has_no_slot => None,
            "APIService" => Some("it has no spec.service, so it takes no caBundle"),
            "CustomResourceDefinition" => Some("it has no conversion webhook, so it takes no caBundle"),
            _ => Some("it has no webhooks, so it takes no caBundle"),
        }
    }

    /// Returns each field that takes the CAs, with its current value.
    fn slots(&self, resource: Resource) -> Vec<(Slot, &str)> {
        fn of_webhook<'a>(path: &str, webhook: &'a Webhook) -> Option<(Slot, &'a str)> {
            let value = webhook.client_config.as_ref()?.ca_bundle.as_deref();
            Some((Slot::Base64(format!("{path}/clientConfig/caBundle")), value.unwrap_or_default()))
        }
        let Self { data, webhooks, spec, .. } = self;
        match resource.kind {
            "ConfigMap" if data.is_none() => vec![(Slot::Data, "")],
            "ConfigMap" => vec![(Slot::Pem("/data/ca.crt"), self.pem())],
            "ClusterTrustBundle" => vec![(Slot::Pem("/spec/trustBundle"), self.pem())],
            "APIService" if spec.service.is_some() => {
                vec![(Slot::Base64("/spec/caBundle".into()), spec.ca_bundle.as_deref().unwrap_or_default())]
            }
            "CustomResourceDefinition" => {
                let webhook = spec.conversion.as_ref().and_then(|conversion| conversion.webhook.as_ref());
                Vec::from_iter(webhook.and_then(|webhook| of_webhook("/spec/conversion/webhook", webhook)))
            }
            _ => {
                let listed = webhooks.iter().flatten().enumerate();
                listed.filter_map(|(index, webhook)| of_webhook(&format!("/webhooks/{index}"), webhook)).collect()
            }
        }
    }
}

fn field_of(resource: Resource) -> &'static str {
    match resource.kind {
        "ConfigMap" => "ca.crt",
        "ClusterTrustBundle" => "trustBundle",
        _ => "caBundle",
    }
}

fn advice(resource: Resource, applier: &str) -> String {
    let field = field_of(resource);
    let on_crds = ", or fails if the value is a placeholder that is not a certificate";
    let failure = if resource.kind == "CustomResourceDefinition" { on_crds } else { "" };
    format!(
        "the manifest that \"{applier}\" applies sets {field}. Remove the {field} line from that manifest or chart, \
         even if its value is empty. Until then, each upgrade overwrites the CAs for a moment{failure}"
    )
}
