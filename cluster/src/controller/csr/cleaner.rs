//! Deletes old requests.

use std::convert::Infallible;
use std::time::Duration;

use csrkit::is_due_for_deletion;
use csrkit::objects::{CertificateSigningRequest, ObjectMeta};
use tracing::{info, warn};

use crate::client::csr::{CSRS, Summary};
use crate::client::object::Object;
use crate::controller::context::Context;
use crate::runtime::Error;

const SWEEP_INTERVAL: Duration = Duration::from_secs(3600);
const RETRY_DELAY: Duration = Duration::from_secs(30);

pub(crate) async fn clean(context: &Context<'_>) -> Infallible {
    loop {
        let result = sweep(context).await.inspect_err(|error| warn!(%error, "cannot delete old requests"));
        tokio::time::sleep(if result.is_ok() { SWEEP_INTERVAL } else { RETRY_DELAY }).await;
    }
}

/// If a webhook or a policy protects a request from deletion, this logs it and continues with the others.
async fn sweep(context: &Context<'_>) -> Result<(), Error> {
    let mut due = Vec::new();
    let consider = |object: Object| {
        let Some(Summary { spec, status }) = object.decode_or_pass_over(CSRS) else { return };
        let metadata = ObjectMeta { creation_timestamp: object.created, ..Default::default() };
        let request = CertificateSigningRequest { metadata, status, ..Default::default() };
        // By now the list has told us the server's time, so a clock that runs ahead deletes nothing early.
        if context.now(None).is_ok_and(|now| is_due_for_deletion(&request, now)) {
            due.push((object.key, object.uid, spec.signer_name));
        }
    };
    context.api.list(&CSRS.all(), consider).await?;

    let mut last_failure = None;
    for (key, uid, signer) in due {
        match context.api.delete_csr(&key, &uid).await {
            Ok(()) => {
                context.metrics.count(&signer, "deleted");
                info!(request = %key, signer, "deleted");
            }
            Err(error) if error.is_lost_race() => {}
            Err(error) if error.code.is_none() || error.is_unauthorized() => return Err(error.into()),
            Err(error) => {
                warn!(request = %key, %error, "cannot delete");
                last_failure = last_failure.or(error.is_transient().then_some(error));
            }
        }
    }
    last_failure.map_or(Ok(()), |error| Err(error.into()))
}
