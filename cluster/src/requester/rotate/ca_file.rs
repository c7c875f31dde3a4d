//! Following the file of CAs that is kept as `ca.crt`.

use std::path::Path;

use csrkit::{Authority, Credential, Timestamp, Zeroizing, printable};
use tracing::{info, warn};

use super::settings::{Kind, Rotation};
use crate::client::connection::server_of;
use crate::runtime::Error;
use csrkit_store::files;

pub(super) const SUPERSEDED: &str = "another CA has taken over from the certificate's";
const STALE_SIGNER: &str = "the signer still uses a CA that another has taken over from. Give it the CA that now \
    signs, and restart it: that is kube-controller-manager on every control plane, or the Secret of csrkit's \
    controller, which the chart calls csrkit-ca";

pub(super) struct CaFile<'a> {
    source: &'a Path,
    /// The last good CAs.
    pub(super) pem: String,
    /// Why the file is of no use at present.
    pub(super) problem: Option<String>,
}

impl<'a> CaFile<'a> {
    /// If the file is bad already, the last good CAs are those that an earlier run has `published`.
    pub(super) fn open(source: &'a Path, published: &Path) -> Result<Self, Error> {
        let pem = read(source).or_else(|error| read(published).map_err(|_| error))?;
        Ok(Self { source, pem, problem: None })
    }

    /// `count_failure` is called once for each new problem.
    pub(super) fn reload(&mut self, count_failure: impl FnOnce()) {
        match read(self.source) {
            Ok(pem) => {
                if pem != self.pem {
                    info!(file = %self.source.display(), "the CAs have changed");
                }
                self.pem = pem;
                self.problem = None;
            }
            Err(error) => {
                let problem = error.to_string();
                if self.problem.as_ref() != Some(&problem) {
                    count_failure();
                    warn!(error = &*printable(&problem), "keeping the last good CAs");
                }
                self.problem = Some(problem);
            }
        }
    }
}

/// The CAs that tell which one signs, in their file's order. A kubelet's are those of its kubeconfig.
fn issuers(settings: &Rotation) -> Option<Zeroizing<Vec<u8>>> {
    match (settings.issued_by.as_ref().or(settings.certificate_authority.as_ref()), settings.kind()) {
        (Some(path), _) => files::read(path).ok(),
        (None, Kind::Other) => None,
        (None, _) => {
            server_of(&settings.connection.config().ok()?, None).ok()?.certificate_authority.map(Zeroizing::new)
        }
    }
}

/// The CA that should have issued `held`, if another one has.
pub(super) fn successor(settings: &Rotation, held: &Credential) -> Option<String> {
    let cas = issuers(settings)?;
    match settings.kind() {
        _ if settings.issued_by.is_some() => held.other_issuer(&cas).ok()?,
        Kind::Other => held.successor_ca(&cas),
        Kind::KubeletClient | Kind::KubeletServing => held.successor_in_cluster(&cas),
    }
}

/// Fails if `old` is the better certificate. `published` are the CAs that are kept as `ca.crt`.
pub(super) fn check_replacement(
    settings: &Rotation,
    new: &Credential,
    old: Option<&Credential>,
    published: Option<&str>,
    now: Timestamp,
) -> Result<(), String> {
    let check = |cas| new.check_replaces(old, cas, &settings.options, now).map_err(|why| why.to_string());
    check(published.map(str::as_bytes))?;
    // A kubelet keeps no `ca.crt`, but a certificate that its cluster does not trust would lock it out.
    let issuers = issuers(settings).filter(|_| published.is_none());
    check(issuers.as_deref().map(Vec::as_slice)).map_err(|why| format!("{why}. Most likely {STALE_SIGNER}"))
}

/// Fails for an answer from a CA that another has taken over from.
pub(super) fn check_issuer(settings: &Rotation, answer: &Credential) -> Result<(), &'static str> {
    successor(settings, answer).map_or(Ok(()), |_| Err(STALE_SIGNER))
}

/// Only the certificates, since the file may hold a key too.
pub(super) fn read(path: &Path) -> Result<String, Error> {
    let cas = Authority::from_bundle(&files::read(path)?).map_err(|error| format!("{}: {error}", path.display()))?;
    let now = Timestamp::now()?;
    if cas.iter().all(|ca| ca.not_after() <= now) {
        return Err(format!("{}: every CA in it has expired", path.display()).into());
    }
    Ok(cas.iter().map(Authority::certificate_pem).collect())
}
