//! Makes one pass over the pending requests, for a person or a cron job.

use csrkit::{ApprovalAction, AwsLc, KUBELET_SERVING, Nodes, State};

use crate::client::api::Api;
use crate::client::csr::{CSRS, Csr, Summary, requester_of};
use crate::client::node::{NODES, set_node};
use crate::client::object::Object;
use crate::client::reserved;
use crate::controller::loader::Loader;
use crate::controller::settings::Settings;
use crate::runtime::{Error, block_on};

/// What became of one pending request.
pub enum Ruling {
    /// It was approved, with this message in its condition.
    Approved(String),
    /// It stays pending, for this reason.
    Pending(String),
    /// The API server refused, or did not answer.
    Error(String),
}

/// Calls `report` with the name and the ruling of each pending request that the approver decides on.
pub fn approve_once(settings: &Settings, dry_run: bool, mut report: impl FnMut(&str, Ruling)) -> Result<(), Error> {
    let mut config = Loader::load(settings)?.current;
    if config.approver.signer_names().next().is_none() {
        return Err("there is nothing to approve by: give --node-ip-range, a --policy with approve keys, or the kubelet client signer's CA".into());
    }
    block_on(async {
        let api = Api::connect(&settings.connection).await?;
        let mut nodes = Nodes::new();
        let mut unreadable = None;
        if config.needs_nodes() {
            api.list(&NODES.all(), |node| _ = set_node(&mut nodes, &node)).await?;
            match reserved::read(&api).await {
                Ok(reserved) => config.approver = config.approver.reserved(reserved),
                Err(error) => unreadable = Some(error),
            }
        }

        // Only the keys are kept, because all the requests together may not fit in memory.
        let (signers, mut pending) = (config.signers(), Vec::new());
        let collect_pending = |object: Object| match object.decode() {
            Ok(Summary { spec, status })
                if status.state() != State::Pending || !signers.contains(&spec.signer_name) => {}
            Ok(_) => pending.push(object.key),
            Err(error) => {
                report(&object.uid, Ruling::Error(format!("the request with this UID cannot be read: {error}")))
            }
        };
        api.list(&CSRS.all(), collect_pending).await?;

        for key in pending {
            let ruling = async {
                let Some(object) = api.find(CSRS, &key).await? else { return Ok(None) };
                let csr = Csr::read(object)?;
                let decision = config.approver.decide(&csr.request, &nodes, &AwsLc)?;
                let message = match (decision.action, &unreadable) {
                    (ApprovalAction::Ignore, _) => return Ok::<_, Error>(None),
                    (_, Some(error)) if csr.signer == KUBELET_SERVING => {
                        return Ok(Some(Ruling::Pending(error.message.clone())));
                    }
                    (ApprovalAction::Approve, _) => Some(decision.message.as_str()),
                    (ApprovalAction::Review, _) => {
                        api.first_allowed(&requester_of(&csr.object)?, &decision.reviews).await?
                    }
                    _ => None,
                };
                let Some(message) = message else {
                    return Ok(Some(Ruling::Pending(decision.describe(&settings.spelling))));
                };
                if !dry_run {
                    api.approve(&csr, message).await?;
                }
                Ok(Some(Ruling::Approved(message.into())))
            };
            if let Some(ruling) = ruling.await.unwrap_or_else(|error| Some(Ruling::Error(error.to_string()))) {
                report(&key.name, ruling);
            }
        }
        // A cron job that can approve no serving request must not seem to succeed.
        unreadable.map_or(Ok(()), |error| Err(error.message.into()))
    })
}
