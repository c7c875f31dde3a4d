//! How a node logs in: with its own certificate while it has one, and otherwise with the bootstrap credentials.

use std::cell::RefCell;
use std::path::{Path, PathBuf};

use csrkit::{CertificateInfo, Kubeconfig, Template, Zeroizing, inspect_certificate};
use kube::Config;
use kube::config::AuthInfo;
use tracing::{info, warn};

use super::settings::Rotation;
use crate::client::connection::{Connection, server_of};
use crate::runtime::Error;
use csrkit_store::files::{self, Readers};

pub(super) struct Login<'a> {
    settings: &'a Rotation,
    /// The link to the node's certificate and key.
    current: PathBuf,
    /// The kubeconfig, as it last was while it named that link.
    last_seen: RefCell<Option<Zeroizing<Vec<u8>>>>,
}

impl<'a> Login<'a> {
    /// Fails now, rather than with the first certificate, if the kubeconfig could not be written.
    pub(super) fn new(settings: &'a Rotation, template: &Template, current: PathBuf) -> Result<Self, Error> {
        let login = Self { settings, current, last_seen: RefCell::default() };
        let configs = login.given_configs()?;
        if let Some(path) = settings.bootstrap_kubeconfig.as_ref().filter(|path| !path.exists()) {
            warn!(file = %path.display(), "there is no such bootstrap kubeconfig");
        }
        let Some(path) = login.kubeconfig_to_write()? else { return Ok(login) };
        login.new_kubeconfig(&configs[0])?;
        if !settings.force && files::read_if_there(path)?.is_some_and(|file| !is_nodes_own(path, &file, template)) {
            return Err(format!(
                "{} is not this node's kubeconfig, and would be replaced by it: give it as --bootstrap-kubeconfig and name a new file, or add --force",
                path.display()
            ).into());
        }
        Ok(login)
    }

    /// Lists the logins to try until the API server accepts one. `held` is the folder's unexpired certificate.
    pub(super) fn configs(&self, held: Option<CertificateInfo>, template: &Template) -> Result<Vec<Config>, Error> {
        let mut configs = self.given_configs()?;
        let path = self.current.to_str().map(String::from);
        let own = AuthInfo { client_certificate: path.clone(), client_key: path, ..AuthInfo::default() };
        let mut as_node = configs[0].clone();
        as_node.auth_info = own;
        configs.retain(|config| {
            !config.auth_info.client_certificate.as_ref().is_some_and(|file| self.is_current(file.as_ref()))
        });
        if let Some(held) = held {
            // Another node's certificate, as in a cloned folder, is the last resort.
            configs.insert(if held.common_name == template.common_name { 0 } else { configs.len() }, as_node);
        }
        if configs.is_empty() {
            return Err("the node has no valid certificate to log in with: give a --bootstrap-kubeconfig".into());
        }
        Ok(configs)
    }

    /// Makes the kubeconfig name the node's certificate. The old file is kept as a backup.
    pub(super) fn write_kubeconfig(&self) -> Result<(), Error> {
        let Some(path) = self.kubeconfig_to_write()? else { return Ok(()) };
        let mut kubeconfig = self.new_kubeconfig(&self.given_configs()?[0])?;
        if let Some(old) = files::read_if_there(path)? {
            kubeconfig = updated_in_place(path, &old, &kubeconfig).unwrap_or(kubeconfig);
            let name =
                |number| path.with_added_extension(if number == 1 { "bak".into() } else { format!("bak{number}") });
            let is_free = |backup: &PathBuf| files::read(backup).ok().is_none_or(|held| held == old);
            files::write(&(1..).map(name).find(is_free).unwrap_or_default(), &old, Readers::Owner, true)?;
        }
        files::create_folder(path.parent().unwrap_or(path))?;
        files::write(path, kubeconfig.to_yaml().as_bytes(), Readers::Owner, true)?;
        info!(file = %path.display(), "wrote the kubeconfig");
        Ok(())
    }

    /// Puts the kubeconfig back if it is deleted. One that is edited is left alone.
    pub(super) fn restore_kubeconfig(&self) -> Result<(), Error> {
        let Some(path) = self.settings.connection.kubeconfig.as_deref() else { return Ok(()) };
        if let Some(file) = files::read_if_there(path)? {
            if self.names_current(path, &file) {
                self.last_seen.replace(Some(file));
            }
        } else if let Some(file) = &*self.last_seen.borrow() {
            files::create_folder(path.parent().unwrap_or(path))?;
            files::write(path, file, Readers::Owner, false)?;
            warn!(file = %path.display(), "restored the kubeconfig");
        }
        Ok(())
    }

    fn new_kubeconfig(&self, config: &Config) -> Result<Kubeconfig, Error> {
        let ca_file = self.settings.certificate_authority.as_deref().map(files::read).transpose()?;
        let current = self.current.to_str().ok_or("a kubeconfig cannot name a folder whose path is not UTF-8")?;
        Ok(Kubeconfig::pointing_to(&server_of(config, ca_file.map(|file| file.to_vec()))?, current)?)
    }

    /// Returns `None` if no kubeconfig was asked for, or if it already names the certificate.
    fn kubeconfig_to_write(&self) -> Result<Option<&'a Path>, Error> {
        let Some(path) = self.settings.connection.kubeconfig.as_deref() else { return Ok(None) };
        let is_right = files::read_if_there(path)?.is_some_and(|file| self.names_current(path, &file));
        Ok((!is_right).then_some(path))
    }

    fn names_current(&self, path: &Path, kubeconfig: &[u8]) -> bool {
        let kubeconfig = Kubeconfig::read(kubeconfig).ok();
        let named = kubeconfig.as_ref().and_then(Kubeconfig::client_certificate_path);
        named.is_some_and(|file| self.is_current(&path.with_file_name(file)))
    }

    fn is_current(&self, file: &Path) -> bool {
        let folder_of = |file: &Path| std::path::absolute(file).ok()?.parent()?.canonicalize().ok();
        file.file_name() == self.current.file_name() && folder_of(file) == folder_of(&self.current)
    }

    /// Reads the kubeconfig and the bootstrap kubeconfig. It fails unless at least one can be read.
    fn given_configs(&self) -> Result<Vec<Config>, Error> {
        let main = &self.settings.connection;
        let bootstrap = &self.settings.bootstrap_kubeconfig;
        let mut connections = Vec::new();
        if bootstrap.is_none() || main.kubeconfig.as_ref().is_some_and(|path| path.exists()) {
            // If there is a bootstrap kubeconfig, `--context` refers to that file.
            let context = if bootstrap.is_some() { None } else { main.context.clone() };
            connections.push(Connection { context, ..main.clone() });
        }
        connections.extend(bootstrap.clone().map(|path| Connection { kubeconfig: Some(path), ..main.clone() }));
        // Either may be broken or gone, as kubeadm removes the bootstrap one.
        let mut configs = Vec::new();
        let mut first_error = None;
        for connection in connections {
            match connection.config() {
                Ok(config) => configs.push(config),
                Err(error) => first_error = first_error.or(Some(error)),
            }
        }
        match first_error {
            Some(error) if configs.is_empty() => Err(error),
            _ => Ok(configs),
        }
    }
}

/// The old file with the new credential, if its current context is this node's at this cluster.
fn updated_in_place(path: &Path, old: &[u8], new: &Kubeconfig) -> Option<Kubeconfig> {
    let mut kubeconfig = Kubeconfig::read_for_update(old).ok()?;
    let current = String::from(kubeconfig.current_context()?);
    let update = kubeconfig.update_credential(new, true, &|name| files::read(&path.with_file_name(name)).ok()).ok()?;
    update.contexts.contains(&current).then_some(kubeconfig)
}

fn is_nodes_own(path: &Path, kubeconfig: &[u8], template: &Template) -> bool {
    let certificate = || {
        let kubeconfig = Kubeconfig::read(kubeconfig).ok()?;
        let named = || Some(files::read(&path.with_file_name(kubeconfig.client_certificate_path()?)).ok()?.to_vec());
        inspect_certificate(&kubeconfig.client_certificate().ok()?.or_else(named)?).ok()
    };
    kubeconfig.is_empty() || certificate().is_some_and(|held| held.common_name == template.common_name)
}
