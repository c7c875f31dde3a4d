//! Following the file of CAs that is kept as `ca.crt`.

use std::path::Path;

use csrkit::{Authority, Timestamp, printable};
use tracing::{info, warn};

use crate::runtime::Error;
use csrkit_store::files;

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

/// Only the certificates, since the file may hold a key too.
pub(super) fn read(path: &Path) -> Result<String, Error> {
    let cas = Authority::from_bundle(&files::read(path)?).map_err(|error| format!("{}: {error}", path.display()))?;
    let now = Timestamp::now()?;
    if cas.iter().all(|ca| ca.not_after() <= now) {
        return Err(format!("{}: every CA in it has expired", path.display()).into());
    }
    Ok(cas.iter().map(Authority::certificate_pem).collect())
}
