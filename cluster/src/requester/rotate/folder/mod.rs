//! The store for `--cert-dir`. It holds the certificate in memory, and makes the files match.
//!
//! Each step can be repeated, so a crash, a full disk or a deleted file only delays the remaining steps.

mod dated;
mod disk;
mod layout;
mod pair;
mod probe;
mod state;

use std::io;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use csrkit::enroll::renewal::Rules;
use csrkit::{Credential, SigningKey, Template, Timestamp};
use csrkit_store::files::Readers;
use layout::{Entry, Folder};
use probe::FolderProbe;
use tracing::{info, warn};

use super::ca_file;
use super::failure::Failure;
use super::login::Login;
use super::metrics::StoreProbe;
use super::settings::{Kind, Rotation};
use super::store::{CA, Snapshot, Store};
use crate::runtime::Error;

/// A reader that has followed `..data` gets this long to open the files behind it.
const READER_GRACE: Duration = Duration::from_millis(200);

pub(super) struct FolderStore<'a> {
    settings: &'a Rotation,
    folder: Folder,
    /// For a node's client certificate, this keeps the kubeconfig pointed at the folder.
    pub(super) login: Option<&'a Login<'a>>,
    current: Option<Entry>,
    /// Whether `current` is an answer that has not reached all the files yet.
    is_saving: bool,
    is_in_kubeconfig: bool,
    /// Whether `ca.crt` has ever trusted a certificate here, and so holds more than the peers' CAs.
    was_trusted: bool,
    /// Whether superseded files may be left, by a change or by an earlier run.
    needs_cleanup: bool,
    /// Whether the files have changed since the hook last started.
    needs_hook: bool,
    /// Whether the last repair got through all the files. The hook must not see a half-written change.
    is_complete: bool,
}

impl<'a> FolderStore<'a> {
    pub(super) fn open(settings: &'a Rotation, path: &Path, group: Option<u32>, now: Timestamp) -> Result<Self, Error> {
        let folder = Folder::open(path, settings.kind(), group.map_or(Readers::Owner, Readers::Group))?;
        if settings.kind() == Kind::Other {
            pair::check_no_foreign_files(&folder.path, settings.publishes_cas())?;
        }
        let start_of = |entry: &Entry| entry.credential.inspect().not_before;
        let (mut current, mut is_saving) = (folder.load()?, false);
        match folder.find_interrupted()? {
            Some(older) if current.as_ref().is_some_and(|current| start_of(current) > start_of(&older)) => {
                folder.set_next_key(None)?;
            }
            Some(newer) => (current, is_saving) = (Some(newer), true),
            None => {}
        }
        let published = ca_file::read(&folder.path.join(CA), now);
        let was_trusted = current.as_ref().is_some_and(|Entry { credential, .. }| {
            published.is_ok_and(|cas| credential.check_trust(cas.as_bytes(), &settings.options, now).is_ok())
                || folder.state.get().distrusted_serial == Some(credential.inspect().serial)
        });
        Ok(Self {
            needs_hook: folder.state.get().exec_pending,
            settings,
            folder,
            login: None,
            current,
            is_saving,
            is_in_kubeconfig: false,
            was_trusted,
            needs_cleanup: true,
            is_complete: false,
        })
    }

    pub(super) fn current_path(&self) -> PathBuf {
        self.folder.current_path()
    }

    async fn repair(&mut self, rules: &Rules<'_>, template: Option<&Template>) -> Result<(), Error> {
        if let Some(template) = template {
            self.adopt_replacement(rules, template)?;
        }
        self.record_trust(rules)?;
        self.write_current()?;
        self.write_pair(rules)?;
        self.write_kubeconfig(rules, template)?;
        if self.is_saving {
            self.record_change(None)?;
            self.folder.set_next_key(None)?;
            self.is_saving = false;
        }
        self.is_complete = self.current.is_some();
        if self.is_complete && self.needs_cleanup {
            self.clean_up().await?;
        }
        Ok(())
    }

    /// Adopts a certificate that someone else has put in place, if it would be accepted as an answer.
    fn adopt_replacement(&mut self, rules: &Rules<'_>, template: &Template) -> Result<(), Error> {
        let old = self.current.as_ref();
        if self.is_saving || old.is_some_and(|old| self.folder.is_installed(old)) {
            return Ok(());
        }
        let Ok(Some(found)) = self.folder.load_link(&self.folder.current_path()) else { return Ok(()) };
        if old.is_none_or(|old| old.credential.chain_pem() != found.credential.chain_pem())
            && found.credential.check_fit(template, rules.options, rules.now).is_ok()
            && rules.check_replacement(&found.credential, old.map(|old| &*old.credential)).is_ok()
        {
            self.record_change(old.and_then(|old| old.file.clone()))?;
            self.current = Some(found);
            self.is_in_kubeconfig = false;
        }
        Ok(())
    }

    /// This must run before the CAs are published, or a restart would not know that they once trusted the certificate.
    fn record_trust(&mut self, rules: &Rules<'_>) -> io::Result<()> {
        let (Some(current), Some(cas)) = (&self.current, rules.published_cas) else { return Ok(()) };
        let is_trusted = rules.is_trusted(&current.credential, cas);
        self.was_trusted |= is_trusted;
        let serial = (self.was_trusted && !is_trusted).then(|| current.credential.inspect().serial);
        self.folder.state.update(|state| state.distrusted_serial = serial)
    }

    fn write_current(&mut self) -> Result<(), Error> {
        let Some(current) = self.current.as_ref().filter(|it| !self.folder.is_installed(it)) else { return Ok(()) };
        let link = self.folder.current_path();
        let mut superseded = Vec::from_iter(self.folder.target_of(&link));
        if !self.is_saving {
            // The link may be gone, or be someone else's, while a server still watches our file.
            superseded.extend(current.file.clone());
        }
        self.record_change(superseded)?;
        if let Some(current) = &mut self.current {
            self.folder.install(current)?;
        }
        if !self.is_saving {
            warn!(file = %link.display(), "restored the certificate");
        }
        Ok(())
    }

    fn write_pair(&mut self, rules: &Rules<'_>) -> Result<(), Error> {
        let Some(credential) = self.credential() else { return Ok(()) };
        if self.settings.kind() != Kind::Other
            || pair::is_published(&self.folder.path, &credential, rules.published_cas)
        {
            return Ok(());
        }
        pair::check_no_foreign_files(&self.folder.path, rules.published_cas.is_some())?;
        self.record_change(None)?;
        pair::publish(&self.folder.path, &credential, rules.published_cas, self.folder.key_readers)?;
        if !self.is_saving {
            info!(folder = %self.folder.path.display(), "published the files again");
        }
        Ok(())
    }

    fn write_kubeconfig(&mut self, rules: &Rules<'_>, template: Option<&Template>) -> Result<(), Error> {
        let (Some(login), Some(template)) = (self.login, template) else { return Ok(()) };
        login.restore_kubeconfig()?;
        // A kubeconfig that works must not be pointed at a certificate that does not.
        if !self.is_in_kubeconfig && self.credential().is_some_and(|it| rules.check_usable(template, &it).is_ok()) {
            login.write_kubeconfig()?;
            login.restore_kubeconfig()?;
            self.is_in_kubeconfig = true;
        }
        Ok(())
    }

    /// This must run before the change, so that readers learn of it even after a crash.
    fn record_change(&mut self, superseded: impl IntoIterator<Item = String>) -> io::Result<()> {
        self.folder.state.update(|state| {
            state.exec_pending = true;
            state.superseded.extend(superseded);
            state.superseded.sort_unstable();
            state.superseded.dedup();
        })?;
        self.needs_hook = true;
        self.needs_cleanup = true;
        Ok(())
    }

    /// Removes superseded files, which also wakes the servers that watch them.
    async fn clean_up(&mut self) -> io::Result<()> {
        if self.settings.kind() == Kind::Other {
            if self.needs_hook {
                tokio::time::sleep(READER_GRACE).await;
            }
            pair::remove_old_versions(&self.folder.path)?;
        }
        self.folder.wake_watchers()?;
        self.folder.prune()?;
        self.folder.state.update(|state| state.superseded.clear())?;
        self.needs_cleanup = false;
        Ok(())
    }

    fn credential(&self) -> Option<Rc<Credential>> {
        self.current.as_ref().map(|current| current.credential.clone())
    }
}

impl Store for FolderStore<'_> {
    const POLL_INTERVAL: Duration = Duration::from_secs(1);

    async fn sync(&mut self, rules: &Rules<'_>, template: Option<&Template>) -> Result<Snapshot, Failure> {
        self.is_complete = false;
        // Another agent may have taken over a deleted folder, and then its next key is not ours to use.
        self.folder.ensure_locked()?;
        let has_saved = self.is_saving;
        match self.repair(rules, template).await.err() {
            // Asking for another certificate is of no use while the last one cannot be stored.
            Some(error) if self.is_saving => Err(error.into()),
            problem => {
                let trusted_by = if self.was_trusted { rules.published_cas.map(String::from) } else { None };
                Ok(Snapshot { credential: self.credential(), trusted_by, is_foreign: false, has_saved, problem })
            }
        }
    }

    async fn save(&mut self, credential: Rc<Credential>, _: &Rules<'_>) -> Result<(), Error> {
        self.current = Some(Entry { credential, file: None });
        self.is_saving = true;
        self.is_in_kubeconfig = false;
        Ok(())
    }

    fn next_key(&self) -> Result<Option<SigningKey>, Error> {
        Ok(self.folder.next_key()?)
    }

    fn set_next_key(&mut self, key: Option<&SigningKey>) -> Result<(), Error> {
        Ok(self.folder.set_next_key(key)?)
    }

    fn take_change(&mut self) -> bool {
        self.is_complete && std::mem::take(&mut self.needs_hook)
    }

    async fn clear_pending_hook(&mut self) -> Result<(), Error> {
        Ok(self.folder.state.update(|state| state.exec_pending = self.needs_hook)?)
    }

    fn probe(&self) -> Arc<dyn StoreProbe> {
        Arc::new(FolderProbe::new(self.settings, &self.folder))
    }
}
