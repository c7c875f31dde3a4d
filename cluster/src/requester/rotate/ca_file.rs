//! Reading the files of CAs, which may change while the agent runs.

use std::path::Path;

use csrkit::enroll::renewal::publishable_cas;
use csrkit::{Timestamp, Zeroizing, printable};
use csrkit_store::files;
use tracing::{info, warn};

use super::metrics::Metrics;
use crate::client::connection::{Connection, server_of};
use crate::runtime::Error;

/// The file of `--certificate-authority` or `--issued-by`, as it was when it was last good.
pub(super) struct CaFile<'a> {
    path: &'a Path,
    /// The CAs as they are published, with those that last longest first.
    pub(super) pem: String,
    /// The file itself, whose order says which CA signs. It is `None` if the file has never been good.
    pub(super) content: Option<Zeroizing<Vec<u8>>>,
    /// Why the file cannot be used at present.
    pub(super) problem: Option<String>,
}

impl<'a> CaFile<'a> {
    /// If the file is already bad, the last good CAs are those that an earlier run has left in `published`.
    pub(super) fn open(path: &'a Path, published: Option<&Path>, now: Timestamp) -> Result<Self, Error> {
        Self::load(path, now).or_else(|error| {
            let pem = published.and_then(|published| read(published, now).ok()).ok_or(error)?;
            Ok(Self { path, pem, content: None, problem: None })
        })
    }

    /// Reads the file again. Each new problem counts as one failure.
    pub(super) fn reload(&mut self, now: Timestamp, metrics: &Metrics) {
        match Self::load(self.path, now) {
            Ok(file) => {
                if file.pem != self.pem {
                    info!(file = %self.path.display(), "the CAs have changed");
                }
                *self = file;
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
    }

    fn load(path: &'a Path, now: Timestamp) -> Result<Self, Error> {
        let content = files::read(path)?;
        let pem = publishable_cas(&content, now).map_err(|error| error.at(path.display()))?;
        Ok(Self { path, pem, content: Some(content), problem: None })
    }
}

/// Reads the CAs that a kubelet's kubeconfig trusts.
pub(super) fn of_kubeconfig(connection: &Connection) -> Option<Zeroizing<Vec<u8>>> {
    server_of(&connection.config().ok()?, None).ok()?.certificate_authority.map(Zeroizing::new)
}

pub(super) fn read(path: &Path, now: Timestamp) -> Result<String, Error> {
    Ok(CaFile::load(path, now)?.pem)
}
