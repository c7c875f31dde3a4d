//! Reading the files of CAs, which may change while the agent runs.

use std::path::Path;

use csrkit::enroll::renewal::publishable_cas;
use csrkit::{Timestamp, Zeroizing, printable};
use csrkit_store::files;
use tracing::{info, warn};

use super::metrics::Metrics;
use super::settings::{Kind, Place, Rotation};
use super::store::CA;
use crate::client::connection::server_of;
use crate::runtime::Error;

/// The file whose CAs are published as `ca.crt`.
pub(super) struct CaFile<'a> {
    source: &'a Path,
    /// The last good CAs.
    pem: String,
    /// Why the file cannot be used at present.
    pub(super) problem: Option<String>,
}

impl<'a> CaFile<'a> {
    /// If the file is already bad, the last good CAs are those that an earlier run has published in the folder.
    pub(super) fn open(settings: &'a Rotation, now: Timestamp) -> Result<Option<Self>, Error> {
        let Some(source) = settings.ca_source() else { return Ok(None) };
        let pem = read(source, now).or_else(|error| match &settings.place {
            Place::Folder { path, .. } => read(&path.join(CA), now).map_err(|_| error),
            Place::Secret { .. } => Err(error),
        })?;
        Ok(Some(Self { source, pem, problem: None }))
    }

    /// Returns the last good CAs. Each new problem counts as one failure.
    pub(super) fn reload(&mut self, now: Timestamp, metrics: &Metrics) -> &str {
        match read(self.source, now) {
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
                    metrics.count_failure();
                    warn!(error = &*printable(&problem), "keeping the last good CAs");
                }
                self.problem = Some(problem);
            }
        }
        &self.pem
    }
}

/// Reads the CAs that say which CA should be signing. A kubelet takes them from its kubeconfig.
pub(super) fn read_issuers(settings: &Rotation) -> Option<Zeroizing<Vec<u8>>> {
    match (settings.issued_by.as_ref().or(settings.certificate_authority.as_ref()), settings.kind()) {
        (Some(path), _) => files::read(path).ok(),
        (None, Kind::Other) => None,
        (None, _) => {
            server_of(&settings.connection.config().ok()?, None).ok()?.certificate_authority.map(Zeroizing::new)
        }
    }
}

pub(super) fn read(path: &Path, now: Timestamp) -> Result<String, Error> {
    Ok(publishable_cas(&files::read(path)?, now).map_err(|error| error.at(path.display()))?)
}
