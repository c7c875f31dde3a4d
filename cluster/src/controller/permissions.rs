//! Checking at start what the controller may do, since a missing right would otherwise show only much later.

use std::time::Duration;

use futures_util::future::try_join_all;
use k8s_openapi::api::authorization::v1::{ResourceAttributes, SelfSubjectAccessReview, SelfSubjectAccessReviewSpec};
use kube::api::PostParams;
use tracing::warn;

use super::material::Material;
use super::reserved::{API_SERVICE, API_SERVICE_NAMESPACE};
use super::settings::Settings;
use crate::client::api::{Api, ApiError, CSRS, EVENT_NAMESPACE, GROUP, within};

const DEADLINE: Duration = Duration::from_secs(10);
const PAUSE_AFTER_ERROR: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Default)]
struct Permission<'a> {
    verb: &'a str,
    group: &'a str,
    resource: &'a str,
    subresource: Option<&'a str>,
    name: Option<&'a str>,
    namespace: Option<&'a str>,
}

/// Waits for the API server, if need be. A right that is granted later takes effect without a restart.
pub(crate) async fn report_missing(api: &Api, settings: &Settings, material: &Material) {
    let needed = needed(settings, material);
    let granted = loop {
        match try_join_all(needed.iter().map(|permission| permission.is_granted(api))).await {
            Ok(granted) => break granted,
            Err(error) => {
                warn!(%error, "cannot check the permissions");
                if error.is_lasting() {
                    return;
                }
            }
        }
        tokio::time::sleep(PAUSE_AFTER_ERROR).await;
    };
    for (permission, _) in needed.iter().zip(granted).filter(|(_, granted)| !granted) {
        warn!(permission = permission.describe(), "missing permission");
    }
}

fn needed<'a>(settings: &'a Settings, material: &'a Material) -> Vec<Permission<'a>> {
    let to = |verb, group, resource| Permission { verb, group, resource, ..Default::default() };
    let mut needed = vec![
        to("list", GROUP, CSRS),
        to("watch", GROUP, CSRS),
        Permission { namespace: Some(EVENT_NAMESPACE), ..to("create", "", "events") },
    ];
    let signed: Vec<&str> = material.cas.keys().map(String::as_str).collect();
    let approved: Vec<&str> = material.approver.signer_names().collect();
    for (verb, subresource, signers) in [("sign", "status", &signed), ("approve", "approval", &approved)] {
        needed.extend(
            signers.first().map(|_| Permission { subresource: Some(subresource), ..to("update", GROUP, CSRS) }),
        );
        needed.extend(signers.iter().map(|name| Permission { name: Some(name), ..to(verb, GROUP, "signers") }));
    }
    if approved.contains(&csrkit::KUBELET_CLIENT) {
        needed.push(to("create", "authorization.k8s.io", "subjectaccessreviews"));
    }
    if material.needs_nodes() {
        let namespace = Some(API_SERVICE_NAMESPACE);
        needed.extend([
            to("list", "", "nodes"),
            to("watch", "", "nodes"),
            to("list", "networking.k8s.io", "servicecidrs"),
            to("list", "", "services"),
            Permission { namespace, ..to("list", "discovery.k8s.io", "endpointslices") },
            Permission { namespace, name: Some(API_SERVICE), ..to("get", "", "endpoints") },
        ]);
    }
    needed.extend(settings.cleans.then(|| to("delete", GROUP, CSRS)));
    if let Some(election) = &settings.election {
        let on_lease = |verb, name| Permission {
            name,
            namespace: Some(&election.namespace),
            ..to(verb, "coordination.k8s.io", "leases")
        };
        needed.extend([
            on_lease("create", None),
            on_lease("get", Some(&election.name)),
            on_lease("update", Some(&election.name)),
        ]);
    }
    needed
}

impl Permission<'_> {
    async fn is_granted(self, api: &Api) -> Result<bool, ApiError> {
        if self.is_allowed(api).await? {
            return Ok(true);
        }
        // Admission also takes the right to all of a domain's signers, which RBAC sees as another name.
        match self.name.and_then(|name| name.split_once('/')).filter(|_| self.resource == "signers") {
            Some((domain, _)) => Permission { name: Some(&format!("{domain}/*")), ..self }.is_allowed(api).await,
            None => Ok(false),
        }
    }

    async fn is_allowed(self, api: &Api) -> Result<bool, ApiError> {
        let attributes = ResourceAttributes {
            verb: Some(self.verb.into()),
            group: Some(self.group.into()),
            resource: Some(self.resource.into()),
            subresource: self.subresource.map(String::from),
            name: self.name.map(String::from),
            namespace: self.namespace.map(String::from),
            ..Default::default()
        };
        let spec = SelfSubjectAccessReviewSpec { resource_attributes: Some(attributes), ..Default::default() };
        let question = SelfSubjectAccessReview { spec, ..Default::default() };
        let answer: SelfSubjectAccessReview =
            within(DEADLINE, api.all().create(&PostParams::default(), &question)).await?;
        Ok(answer.status.is_some_and(|status| status.allowed))
    }

    /// Such as `sign signers example.com/serving`.
    fn describe(self) -> String {
        let part =
            |prefix: &str, value: Option<&str>| value.map(|value| format!("{prefix}{value}")).unwrap_or_default();
        format!(
            "{} {}{}{}{}",
            self.verb,
            self.resource,
            part("/", self.subresource),
            part(" ", self.name),
            part(" in namespace ", self.namespace)
        )
    }
}
