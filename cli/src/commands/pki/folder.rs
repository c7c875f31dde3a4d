//! From the core's paths, such as `pki/ca.crt`, to the files of a folder on disk.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use crate::error::Error;
use csrkit::{Finding, PkiFolder, Remedy};
use csrkit_store::files;

use crate::inputs::{files_below, read_password};
use crate::view::shell_word;

const SIGNS_OF_PKI: [&str; 4] = ["ca.crt", "apiserver.crt", "apiserver.csr", "etcd/ca.crt"];

pub(super) struct Folder {
    /// What stands for `/etc/kubernetes`.
    pub(super) root: PathBuf,
    pki: PathBuf,
    pub(super) files: PkiFolder,
    found: BTreeSet<String>,
}

impl Folder {
    /// With no file read yet.
    pub(super) fn locate(given: &Path) -> Result<Self, Error> {
        given.read_dir().map_err(files::naming(given))?;
        let has = |name: &str| given.join(name).exists();
        let real = given.canonicalize()?;
        if real.ends_with("pki/etcd") {
            return Err(format!("{} is etcd's part of a pki folder: give that folder", given.display()).into());
        }
        let (root, pki): (PathBuf, PathBuf) = match given.parent().filter(|_| given.ends_with("pki")) {
            _ if has("pki") => (given.into(), given.join("pki")),
            Some(parent) => (if parent == "" { ".".into() } else { parent.into() }, given.into()),
            None if real.ends_with("pki") || SIGNS_OF_PKI.into_iter().any(has) => {
                (real.with_file_name(""), given.into())
            }
            None => (given.into(), given.join("pki")),
        };
        Ok(Self { root, pki, files: PkiFolder::new(), found: BTreeSet::new() })
    }

    pub(super) fn read(given: &Path, password_file: Option<&Path>) -> Result<Self, Error> {
        let mut folder = Self::locate(given)?;
        // The second time for the files that the kubeconfigs name.
        for _ in 0..2 {
            folder.files.paths().iter().for_each(|name| folder.read_file(name));
        }
        if let Some(path) = password_file {
            folder.files.set_password(read_password(path)?.as_bytes());
        }
        Ok(folder)
    }

    /// Whether the folder above the certificates is known to be the place for kubeconfigs.
    pub(super) fn has_known_root(&self) -> bool {
        self.pki.ends_with("pki") || self.pki.canonicalize().is_ok_and(|real| real.ends_with("pki"))
    }

    /// Also the copies and leftovers that lie among kubeadm's files.
    pub(super) fn read_strays(&mut self) {
        let beside = self.root.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        let beside = beside.filter(|path| self.has_known_root() && path.is_file()).map(|path| (path, &self.root, ""));
        let name = |(path, folder, prefix): (PathBuf, &PathBuf, &str)| {
            Some(format!(
                "{prefix}{}",
                path.strip_prefix(folder).ok()?.to_str()?.replace(std::path::MAIN_SEPARATOR, "/")
            ))
        };
        let below = files_below(&self.pki).flatten().map(|path| (path, &self.pki, "pki/"));
        let names: Vec<String> =
            beside.chain(below).filter_map(name).filter(|name| !self.found.contains(name)).collect();
        names.iter().for_each(|name| self.read_file(name));
    }

    pub(super) fn path_of(&self, name: &str) -> PathBuf {
        name.strip_prefix("pki/").map_or_else(|| self.root.join(name), |name| self.pki.join(name))
    }

    /// Adds the command for this folder to the help of each finding that has a remedy.
    pub(super) fn spell_remedies(&self, findings: &mut [Finding]) {
        let whole = if self.pki == self.root.join("pki") { &self.root } else { &self.pki };
        let folder = shell_word(&whole.to_string_lossy());
        let admin = shell_word(&self.path_of("admin.conf").to_string_lossy());
        for finding in findings {
            let command = match finding.remedy {
                Some(Remedy::PkiInit) => format!("csrkit pki init {folder} --config kubeadm.yaml"),
                Some(Remedy::PkiSign) => format!("csrkit pki sign {folder} --ca-dir CAS"),
                Some(Remedy::PkiRenew(name)) => format!("csrkit pki renew {folder} {name}"),
                Some(Remedy::DropMasters) => format!("csrkit pki renew {folder} --drop-masters --kubeconfig {admin}"),
                _ => continue,
            };
            finding.help = format!("{}:\n{command}", finding.help);
        }
    }

    /// Waits for any other csrkit that is changing the folder. To be held from reading it to writing it.
    pub(super) fn lock(given: &Path) -> Result<Option<File>, Error> {
        let Self { root, pki, .. } = Self::locate(given)?;
        Ok(files::lock_folder(if pki.exists() { &pki } else { &root })?)
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.found.contains(name)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.found.is_empty()
    }

    fn read_file(&mut self, name: &str) {
        let path = self.path_of(name);
        let read = files::read_unnamed(&path);
        let content = match &read {
            Ok(bytes) => Ok(bytes.as_slice()),
            Err(error) if error.kind() == ErrorKind::NotFound => return,
            Err(error) => Err(error.to_string()),
        };
        self.files.insert(name, content, fs::metadata(&path).ok().and_then(mode));
        self.found.insert(name.into());
    }
}

#[cfg(unix)]
fn mode(file: fs::Metadata) -> Option<u32> {
    Some(std::os::unix::fs::MetadataExt::mode(&file))
}

#[cfg(not(unix))]
fn mode(_: fs::Metadata) -> Option<u32> {
    None
}
