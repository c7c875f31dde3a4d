//! Detects that a cluster no longer signs with a CA, from the CAs that its clients are given.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use crate::crypto::PublicKey;
use crate::issue::Authority;

/// The CAs that a cluster's clients trust for its API server, over time. The one that signs comes first.
#[derive(Clone, Debug, Default)]
pub struct ClusterCas {
    current: Vec<Authority>,
    past_signers: Vec<PublicKey>,
}

impl ClusterCas {
    /// Takes the CAs of a kubeconfig or of `kube-root-ca.crt`, in their order.
    pub fn update(&mut self, cas: Vec<Authority>) {
        if let Some(first) = cas.first().filter(|first| !self.past_signers.contains(first.public_key())) {
            self.past_signers.push(first.public_key().clone());
        }
        self.current = cas;
    }

    /// Says what is wrong and what to do, if the cluster has put another CA in the place of `ca`.
    ///
    /// A signer may use an unrelated CA, so `ca` counts as replaced only if it once came first or has the new CA's name.
    pub fn objection(&self, ca: &Authority) -> Option<String> {
        let first = self.current.first().filter(|first| first.public_key() != ca.public_key())?;
        let is_trusted = self.current.iter().any(|trusted| trusted.public_key() == ca.public_key());
        // A kubeconfig that was given both CAs at the start of a rotation still has the old one first.
        let is_ahead = is_trusted && ca.certificate().not_before > first.certificate().not_before;
        let is_replaced = first.certificate().is_named_after(ca.certificate()) && !is_ahead
            || self.past_signers.contains(ca.public_key());
        let state = if is_trusted {
            "the cluster signs with another CA now, and will reject this one's certificates once that rotation ends"
        } else {
            "the cluster has withdrawn this CA, and rejects its certificates"
        };
        let help = "Give the controller the cluster's pki/ca.crt and pki/ca.key. With the chart, they belong in the Secret csrkit-ca";
        is_replaced.then(|| format!("{state}. {help}"))
    }
}
