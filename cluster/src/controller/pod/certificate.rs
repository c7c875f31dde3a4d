//! What is known of a Pod's latest certificate from one signer.

use csrkit::objects::{Pod, PodCertificateRequest, Service};
use csrkit::{MissingNames, Signer, Timestamp, inspect_certificate};
use serde::Deserialize;

use crate::client::object::Object;
use crate::controller::runner::hash;

/// The most Events about the names that one certificate lacks. More would tell the Pod's owner nothing new.
const MAX_REPORTS: u8 = 5;
/// The allocator's overhead for the record and its lists.
const ALLOCATION_OVERHEAD: usize = 48;

/// Texts are kept as short hashes, to save memory. A collision costs an Event, and never affects a certificate.
#[derive(Default)]
pub(super) struct PodCertificate {
    pod_uid: u32,
    signer: u32,
    /// This is None if its request was already deleted. The Pod's names when first seen then count as its own.
    issued: Option<Times>,
    names: Hashes,
    /// The missing names that need no further Event.
    accepted: Hashes,
    reports: u8,
    is_known_over_limit: bool,
}

/// A sorted set of short hashes.
#[derive(Default)]
struct Hashes(Box<[u32]>);

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Times {
    not_before: Timestamp,
    begin_refresh_at: Timestamp,
}

#[derive(Deserialize)]
struct IssuedRequest {
    status: IssuedStatus,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct IssuedStatus {
    certificate_chain: String,
    #[serde(flatten)]
    times: Times,
}

impl PodCertificate {
    pub(super) fn new<'a>(pod_uid: &str, signer: &str, names: impl IntoIterator<Item = &'a String>) -> Self {
        let mut certificate = Self { pod_uid: short_hash(pod_uid), signer: short_hash(signer), ..Self::default() };
        certificate.names.add(names.into_iter().map(|name| short_hash(name)));
        certificate
    }

    /// The names come from the stored request, so those that another replica has issued count too.
    pub(super) fn of_issued(request: &PodCertificateRequest, object: &Object) -> Option<Self> {
        let IssuedRequest { status } = object.decode().ok()?;
        let leaf = inspect_certificate(status.certificate_chain.as_bytes()).ok()?;
        let names = leaf.dns_names.iter().chain(&leaf.uris).chain([&leaf.common_name]);
        Some(Self { issued: Some(status.times), ..Self::new(request.pod_uid(), request.signer_name(), names) })
    }

    pub(super) fn bytes(&self) -> usize {
        size_of::<Self>() + ALLOCATION_OVERHEAD + size_of_val(&*self.names.0) + size_of_val(&*self.accepted.0)
    }

    pub(super) fn is_of(&self, pod: &Pod) -> bool {
        self.pod_uid == short_hash(pod.uid())
    }

    pub(super) fn is_for(&self, pod: &Pod, signer: &str) -> bool {
        self.is_of(pod) && self.signer == short_hash(signer)
    }

    /// A list brings requests in any order, and again after a lost watch.
    pub(super) fn add_to(self, all: &mut Vec<Self>) {
        let is_same = |known: &&mut Self| (known.pod_uid, known.signer) == (self.pod_uid, self.signer);
        let start = |certificate: &Self| certificate.issued.map(|times| times.not_before);
        match all.iter_mut().find(is_same) {
            Some(known) if start(&self) > start(known) => *known = self,
            Some(known) if start(&self) == start(known) => known.names.add(self.names.0),
            Some(_) => {}
            None => {
                all.reserve_exact(1);
                all.push(self);
            }
        }
    }

    /// Returns the names that it lacks, if they are worth an Event.
    pub(super) fn unreported(
        &self,
        signer: &Signer,
        signer_name: &str,
        pod: &Pod,
        services: &[&Service],
    ) -> Option<MissingNames> {
        let refresh_at = self.issued.map(|times| times.begin_refresh_at);
        let missing = signer.missing_names(signer_name, pod, services, &|name| self.names.has(name), refresh_at)?;
        let is_new = if missing.is_over_limit {
            !self.is_known_over_limit
        } else {
            self.reports < MAX_REPORTS && missing.names.iter().any(|name| !self.accepted.has(name))
        };
        is_new.then_some(missing)
    }

    /// Suppresses further Events about these names.
    pub(super) fn accept(&mut self, missing: &MissingNames) {
        self.accepted.add(missing.names.iter().map(|name| short_hash(name)));
        self.is_known_over_limit |= missing.is_over_limit;
    }

    pub(super) fn mark_reported(&mut self, missing: &MissingNames) {
        self.accept(missing);
        self.reports = self.reports.saturating_add(1);
    }
}

impl Hashes {
    fn has(&self, name: &str) -> bool {
        self.0.binary_search(&short_hash(name)).is_ok()
    }

    fn add(&mut self, more: impl IntoIterator<Item = u32>) {
        let mut all = Vec::from_iter(self.0.iter().copied().chain(more));
        all.sort_unstable();
        all.dedup();
        self.0 = all.as_slice().into();
    }
}

fn short_hash(text: &str) -> u32 {
    hash(text) as u32
}
