//! CertificateSigningRequests: signing, approving and deleting them.

mod approval;
mod cleaner;
mod nodes;
mod once;

use std::collections::BTreeSet;
use std::convert::Infallible;

use approval::Approval;
pub(super) use cleaner::clean;
use csrkit::objects::RequestKind;
use csrkit::{KUBELET_SERVING, State};
pub use once::{Ruling, approve_once};

use super::context::Context;
use super::runner::{Kind, Next, QueueInfo, Runner, Turn};
use super::signing::Signing;
use crate::client::csr::{CSRS, Csr, Summary};
use crate::client::object::Object;

struct Requests<'a> {
    context: &'a Context<'a>,
    signers: BTreeSet<String>,
    approval: Approval<'a>,
}

pub(super) async fn run(context: &Context<'_>) -> Infallible {
    let config = context.config();
    let requests = Requests { context, signers: config.signers(), approval: Approval::new(context) };
    let runner = Runner::new(context, CSRS.all(), config.signers());
    tokio::select! {
        never = runner.run(&requests) => never,
        never = requests.approval.nodes.follow(context, &runner), if config.needs_nodes() => never,
    }
}

impl Kind for Requests<'_> {
    /// This only spares work and memory: the core refuses a request in any other state too.
    fn queue_info(&self, object: &Object) -> Option<QueueInfo> {
        let Summary { spec, status } = object.decode_or_pass_over(CSRS)?;
        let state = status.state();
        let depends_on_nodes = spec.signer_name == KUBELET_SERVING && state == State::Pending;
        if !matches!(state, State::Pending | State::Approved) || !self.signers.contains(&spec.signer_name) {
            return None;
        }
        Some(QueueInfo {
            wake_key: depends_on_nodes.then(|| nodes::wake_key_of(&spec.username).into()),
            signer: spec.signer_name.into(),
            requester: tenant_of(&spec.username).into(),
        })
    }

    async fn handle(&self, object: Object, turn: &mut Turn<'_>) -> Next {
        match Csr::read_or_pass_over(object) {
            Some(csr) if csr.state() == State::Approved => {
                let write = async |change| {
                    self.context.api.change_status(RequestKind::Csr, CSRS, "status", &csr.object, change).await
                };
                let signing = Signing::decide(&csr.request, &csr.signer, csr.object.created, self.context);
                signing.carry_out(self.context, &csr.username, write, turn).await
            }
            Some(csr) if csr.state() == State::Pending => self.approval.approve(&csr, turn).await,
            _ => Next::Forget,
        }
    }
}

/// Whoever owns a namespace can make any number of service accounts, so they all count as one requester.
fn tenant_of(username: &str) -> &str {
    match username.rsplit_once(':') {
        Some((namespace, _)) if username.starts_with("system:serviceaccount:") => namespace,
        _ => username,
    }
}
