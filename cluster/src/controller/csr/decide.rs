//! The approver's decision. It calls no API server.

use csrkit::{ApprovalDecision, AwsLc, InputError, Nodes, Request, Reserved};

use crate::controller::config::LoadedConfig;
use crate::runtime::Spelling;

/// The message names the flag that keeps a request pending.
pub(super) fn approval(
    request: &Request,
    config: &LoadedConfig,
    nodes: &Nodes,
    reserved: Option<Reserved>,
    spelling: Spelling,
) -> Result<ApprovalDecision, InputError> {
    let mut approver = config.approver.clone();
    if let Some(reserved) = reserved {
        approver = approver.reserved(reserved);
    }
    let mut decision = approver.decide(request, nodes, &AwsLc)?;
    if let Some(flag) = decision.option.and_then(spelling) {
        decision.message = format!("{} ({flag})", decision.message);
    }
    Ok(decision)
}
