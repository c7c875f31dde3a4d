//! The folder as the metrics and the readiness probe see it.

use std::path::PathBuf;

use csrkit::{Credential, Timestamp};

use super::disk::read_credential;
use super::layout::Folder;
use crate::requester::rotate::ca_file;
use crate::requester::rotate::metrics::StoreProbe;
use crate::requester::rotate::settings::{Kind, Rotation};
use crate::requester::rotate::store::{CA, CERTIFICATE, KEY};

/// The files that a server reads. Each probe reads them anew, so that its answer cannot be out of date.
pub(super) struct FolderProbe {
    /// The paths of each certificate and its key.
    pairs: Vec<(PathBuf, PathBuf)>,
    ca: Option<PathBuf>,
    kubeconfig: Option<PathBuf>,
}

impl FolderProbe {
    pub(super) fn new(settings: &Rotation, folder: &Folder) -> Self {
        let mut pairs = vec![(folder.current_path(), folder.current_path())];
        if settings.kind() == Kind::Other {
            pairs.push((folder.path.join(CERTIFICATE), folder.path.join(KEY)));
        }
        let ca = settings.publishes_cas().then(|| folder.path.join(CA));
        let kubeconfig =
            if settings.kind() == Kind::KubeletClient { settings.connection.kubeconfig.clone() } else { None };
        Self { pairs, ca, kubeconfig }
    }

    fn is_usable(&self, now: Timestamp) -> bool {
        let Some(credentials) = self.credentials() else { return false };
        credentials.iter().all(|credential| credential.check_dates(now).is_ok())
            && self.ca.as_ref().is_none_or(|path| ca_file::read(path, now).is_ok())
            && self.kubeconfig.as_ref().is_none_or(|path| path.is_file())
    }

    /// Returns `None` if any certificate is missing, damaged, or not for its key.
    fn credentials(&self) -> Option<Vec<Credential>> {
        self.pairs.iter().map(|(certificate, key)| read_credential(certificate, key).ok()?).collect()
    }
}

impl StoreProbe for FolderProbe {
    /// If the files differ, this is the earliest expiry.
    fn expiry(&self) -> Option<Timestamp> {
        self.credentials()?.iter().map(|credential| credential.inspect().not_after).min()
    }

    fn problem(&self, now: Timestamp) -> Option<String> {
        (!self.is_usable(now)).then(|| "a file is missing, damaged or out of date".into())
    }
}
