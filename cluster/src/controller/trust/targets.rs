//! The objects that take a signer's CAs, and the patch that each needs.

use std::collections::BTreeMap;

use csrkit::Bundler;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use crate::client::object::{Object, Resource};
use crate::controller::material::Trust;

pub(super) const LABEL: &str = "csrkit/inject-trust";

/// The fields of all those kinds.
#[derive(Deserialize)]
pub(super) struct Target {
    metadata: Metadata,
    data: Option<Data>,
    webhooks: Option<Vec<Webhook>>,
    #[serde(default)]
    spec: Spec,
}

#[derive(Deserialize)]
struct Metadata {
    #[serde(default)]
    annotations: Annotations,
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

    /// A JSON patch, or None if it is current. The patch fails if the object has changed since.
    pub(super) fn patch(&self, resource: Resource, object: &Object, trust: &Trust) -> Option<Value> {
        let set = |path: &str, held: &Option<String>, wanted: &String| {
            (held.as_ref() != Some(wanted)).then(|| json!({ "op": "add", "path": path, "value": wanted }))
        };
        let of_webhook = |path: &str, webhook: &Webhook| {
            set(&format!("{path}/clientConfig/caBundle"), &webhook.client_config.as_ref()?.ca_bundle, &trust.base64)
        };
        let Self { data, webhooks, spec, .. } = self;
        let mut steps = Vec::new();
        match resource.kind {
            "ConfigMap" => steps.extend(match data {
                Some(data) => set("/data/ca.crt", &data.cas, &trust.pem),
                None => Some(json!({ "op": "add", "path": "/data", "value": { "ca.crt": trust.pem } })),
            }),
            "ClusterTrustBundle" => steps.extend(set("/spec/trustBundle", &spec.trust_bundle, &trust.pem)),
            "APIService" if spec.service.is_some() => {
                steps.extend(set("/spec/caBundle", &spec.ca_bundle, &trust.base64))
            }
            _ => {
                let conversion = spec.conversion.as_ref().and_then(|conversion| conversion.webhook.as_ref());
                steps.extend(conversion.and_then(|webhook| of_webhook("/spec/conversion/webhook", webhook)));
                let listed = webhooks.iter().flatten().enumerate();
                steps.extend(listed.filter_map(|(place, webhook)| of_webhook(&format!("/webhooks/{place}"), webhook)));
            }
        }
        let guard = json!({ "op": "replace", "path": "/metadata/resourceVersion", "value": object.resource_version });
        (!steps.is_empty()).then(|| [guard].into_iter().chain(steps).collect())
    }
}
