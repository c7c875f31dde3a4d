//! One pass of approval, for a person or a cron job.

use std::pin::pin;

use csrkit::{ApprovalAction, Nodes};
use futures_util::TryStreamExt;
use k8s_openapi::api::core::v1::Node;
use kube::ResourceExt;

use super::decide;
use super::handler::approval_message;
use super::material::Loader;
use super::nodes::set_node;
use super::reserved;
use super::settings::Settings;
use crate::client::api::{Api, Csr};
use crate::client::stored::depends_on_nodes;
use crate::runtime::Error;
use crate::runtime::block_on;

/// What became of one pending request.
pub enum Ruling {
    /// With the condition's message.
    Approved(String),
    /// With the reason.
    Pending(String),
    /// The API server refused, or did not answer.
    Error(String),
}

/// Tells `report` the name and the ruling of each pending request that is the approver's business.
pub fn approve_once(settings: &Settings, dry_run: bool, mut report: impl FnMut(&str, Ruling)) -> Result<(), Error> {
    let material = Loader::load(settings)?.current;
    if material.approver.signer_names().next().is_none() {
        return Err("there is nothing to approve by: give --node-ip-range, a --policy with approve keys, or the kubelet client signer's CA".into());
    }
    block_on(async {
        let api = Api::connect(&settings.connection).await?;
        let mut nodes = Nodes::new();
        let mut listed = pin!(api.list::<Node>());
        while material.needs_nodes()
            && let Some(node) = listed.try_next().await?
        {
            set_node(&mut nodes, &node);
        }

        let reading = if material.needs_nodes() { Some(reserved::read(&api).await) } else { None };
        let (reserved, unreadable) = match reading.transpose() {
            Ok(reserved) => (reserved, None),
            Err(unreadable) => (None, Some(unreadable)),
        };

        let mut requests = pin!(api.list::<Csr>());
        while let Some(csr) = requests.try_next().await? {
            let rule = async {
                let decision = decide::approval(&csr, &material, &nodes, reserved.clone(), settings.spelling)?;
                if decision.action == ApprovalAction::Ignore {
                    return Ok::<_, Error>(None);
                }
                if let Some(error) = &unreadable
                    && depends_on_nodes(&csr)
                {
                    return Ok(Some(Ruling::Pending(error.message.clone())));
                }
                let Some(message) = approval_message(&api, &csr, &decision).await? else {
                    return Ok(Some(Ruling::Pending(decision.message)));
                };
                if !dry_run {
                    api.approve(&csr, message).await?;
                }
                Ok(Some(Ruling::Approved(message.into())))
            };
            if let Some(ruling) = rule.await.unwrap_or_else(|error| Some(Ruling::Error(error.to_string()))) {
                report(&csr.name_any(), ruling);
            }
        }
        // A cron job that can approve no serving request must not seem to succeed.
        unreadable.map_or(Ok(()), |error| Err(error.message.into()))
    })
}
