//! An approved request's turn: sign it, mark it Failed, or say why neither.

use csrkit::Timestamp;
use csrkit::objects::StatusChange;

use super::decide::{self, Signing};
use crate::client::csr::Csr;
use crate::controller::context::Context;
use crate::controller::metrics::Wait;
use crate::controller::runner::{Next, PATIENCE, Turn};

/// Over a second, in which another program may sign for a signer that has no CA here.
const TURNS_FOR_OTHERS: u32 = 3;

pub(super) async fn sign(context: &Context<'_>, csr: &Csr, turn: &mut Turn<'_>) -> Next {
    let material = context.material();
    let signing = Timestamp::now()
        .map(|now| decide::signing(&csr.request, &csr.signer, &material, now))
        .unwrap_or_else(|error| Signing::Retry(error.to_string()));
    match signing {
        Signing::Issue(ca, unsigned) => {
            let issued = match context.sign(&csr.signer, &ca, *unsigned).await {
                Ok(issued) => issued,
                Err(error) => return turn.stuck(Wait::CannotSign, &error.to_string(), Next::Retry).await,
            };
            let write = context.api.change_csr(csr, "status", issued.status(context.settings.chain));
            turn.store(&issued, &csr.requester.user, write).await
        }
        Signing::Fail(condition) => {
            let message = condition.message.clone();
            // The Event comes first, since a Failed request has no next turn.
            if !turn.tell(&condition.reason, &message).await && turn.attempts() < PATIENCE {
                return Next::Retry;
            }
            if let Err(error) = context.api.change_csr(csr, "status", StatusChange::Condition(condition)).await {
                return turn.after_error(Wait::CannotSign, &error).await;
            }
            turn.log("failed", &message);
            Next::Forget
        }
        Signing::Stuck(message) => turn.stuck(Wait::CannotSign, &message, Next::Wait).await,
        Signing::Retry(message) => turn.stuck(Wait::CannotSign, &message, Next::Retry).await,
        Signing::NoCa if !context.settings.signs || !material.defines(&csr.signer) => Next::Forget,
        Signing::NoCa if turn.attempts() < TURNS_FOR_OTHERS => Next::Retry,
        Signing::NoCa => {
            let message =
                format!("the policy defines {}, but the controller has no CA for it (--signer-ca)", csr.signer);
            turn.stuck(Wait::CannotSign, &message, Next::Wait).await
        }
    }
}
