//! Notices that the cluster has replaced a built-in signer's CA, as it does in a rotation.

use std::convert::Infallible;
use std::time::Duration;

use csrkit::ClusterCas;
use tokio::time::sleep;

use super::alarm::{Alarm, Reason};
use super::context::Context;

const CHECK_INTERVAL: Duration = Duration::from_secs(2);
const REPLACED: Reason = Reason { label: "ca-replaced", message: "signing with a CA that the cluster has replaced" };

/// This only raises an alarm, since the built-in signers must issue whatever Kubernetes would.
pub(super) async fn watch(context: &Context<'_>) -> Infallible {
    let signers =
        Vec::from_iter(context.config().cas.keys().filter(|signer| !csrkit::is_custom_signer(signer)).cloned());
    let mut alarms = Vec::from_iter(signers.iter().map(|signer| Alarm::new(context.metrics, signer, REPLACED)));
    let mut cluster = ClusterCas::default();
    loop {
        cluster.update(context.api.current_server_cas().await);
        let config = context.config();
        for (signer, alarm) in signers.iter().zip(&mut alarms) {
            let ca = config.cas.get(signer).and_then(|ca| ca.as_ref().ok());
            alarm.set(ca.and_then(|ca| cluster.objection(&ca.authority)));
        }
        sleep(CHECK_INTERVAL).await;
    }
}
