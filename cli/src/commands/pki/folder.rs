//! Maps the core's paths, such as `pki/ca.crt`, to the files of a folder on disk.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::net::IpAddr;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use csrkit::{Finding, KubeadmConfig, PkiFolder, Remedy, pki_layout as layout};
use csrkit_store::files::{self, UNFINISHED};

use super::processes;
use crate::error::Error;
use crate::inputs::{files_below, parse_file};
use crate::spelling::argument;
use crate::view::shell_word;

const INIT_HINT: &str = "; have your kubeadm configuration at hand, or give --node and --advertise-address instead";

#[derive(Default)]
pub(super) struct Folder {
    given: PathBuf,
    /// The folder that stands for `/etc/kubernetes`.
    root: PathBuf,
    pki: PathBuf,
    /// Whether only the `pki` folder is known, so that the kubeconfigs have no place.
    pub(super) is_pki_only: bool,
    config: Option<Config>,
    pub(super) files: PkiFolder,
    /// The folder in which each backup gets its own.
    pub(super) backups: PathBuf,
    /// The flags that supply the CAs' keys, to repeat in suggested commands.
    pub(super) key_flags: String,
    _lock: Option<File>,
}

/// kubeadm's configuration, which is read only once because it may come through a pipe.
pub(super) struct Config {
    path: PathBuf,
    pub(super) settings: KubeadmConfig,
}

impl Config {
    pub(super) fn read(path: Option<&Path>) -> Result<Option<Self>, Error> {
        path.map(|path| Ok(Self { path: path.into(), settings: parse_file(path, KubeadmConfig::read)? })).transpose()
    }
}

impl Folder {
    /// Finds the folder's parts, and reads no file yet.
    fn locate(given: &Path, config: Option<Config>) -> Result<Self, Error> {
        given.read_dir().map_err(files::naming(given))?;
        let real = given.canonicalize()?;
        if real.ends_with("pki/etcd") {
            return Err(format!("{} is etcd's part of a pki folder: give that folder", given.display()).into());
        }
        let holds_certificates = |folder: &Path| layout::PKI_MARKERS.iter().any(|name| folder.join(name).exists());
        let certificates_dir = config.as_ref().and_then(|config| config.settings.certificates_dir());
        let configured =
            certificates_dir.map(|path| on_this_machine(path, given)).filter(|path| *path != given.join("pki"));
        let inner = layout::PKI_ALIASES.iter().map(|name| given.join(name)).find(|inner| holds_certificates(inner));
        let has_pki = given.join("pki").exists();
        if let Some(configured) = &configured
            && holds_certificates(&given.join("pki"))
            && configured.canonicalize().ok() != given.join("pki").canonicalize().ok()
        {
            // This happens with a copy, whose configuration still names the live folder.
            let (given, configured) = (given.display(), configured.display());
            let message =
                format!("{given} has certificates in pki, but the configuration's certificatesDir is {configured}");
            return Err(format!("{message}: move them there, or change that").into());
        }
        let is_named_pki = given.ends_with("pki") || real.ends_with("pki");
        let holds_kubeconfigs = |folder: &Path| layout::ROOT_MARKERS.iter().any(|name| folder.join(name).exists());
        // If `certificatesDir` is `/etc/kubernetes` itself, the kubeconfigs lie among the certificates.
        let is_also_root = certificates_dir.is_some_and(|path| Path::new(path) == layout::ROOT)
            || holds_kubeconfigs(given) && !holds_kubeconfigs(&real.with_file_name(""));
        let is_pki = !has_pki && (is_named_pki || holds_certificates(given));

        let (root, pki): (PathBuf, PathBuf) = match given.parent() {
            Some(parent) if is_pki && given.ends_with("pki") => {
                (if parent == "" { ".".into() } else { parent.into() }, given.into())
            }
            _ if is_pki && is_also_root && !is_named_pki => (given.into(), given.into()),
            _ if is_pki => (real.with_file_name(""), given.into()),
            _ if has_pki => (given.into(), configured.unwrap_or_else(|| given.join("pki"))),
            _ => (given.into(), configured.or(inner).unwrap_or_else(|| given.join("pki"))),
        };
        let is_pki_only = is_pki && !is_named_pki && !is_also_root && !holds_kubeconfigs(&root);
        let mut files = PkiFolder::new();
        if is_pki_only {
            files.set_kubeconfigs_elsewhere();
        }
        if config.is_none() {
            files.set_init_hint(INIT_HINT);
        }
        // kubeadm keeps its own backups there too.
        let backups = root.join("tmp");
        Ok(Self { given: given.into(), root, pki, is_pki_only, config, files, backups, ..Self::default() })
    }

    /// Reads a standalone CA's folder, with any other files in it.
    pub(super) fn of_ca(path: &Path) -> Result<Self, Error> {
        path.read_dir().map_err(files::naming(path))?;
        // The backups are hidden, or a bundle made of the folder would trust a withdrawn CA again.
        let backups = path.join(".backups");
        let mut folder = Self { given: path.into(), root: path.into(), pki: path.into(), backups, ..Self::default() };
        let others =
            files_below(path).flatten().filter_map(|file| Some(file.strip_prefix(path).ok()?.to_str()?.into()));
        let names: BTreeSet<String> = PkiFolder::paths_of_ca().into_iter().chain(others).collect();
        names.iter().for_each(|name| folder.read_file(name));
        Ok(folder)
    }

    pub(super) fn read(path: &Path, config: Option<Config>) -> Result<Self, Error> {
        let mut folder = Self::locate(path, config)?;
        // A file that has been read may name further files, as a kubeconfig does.
        let mut tried = BTreeSet::new();
        loop {
            let names = Vec::from_iter(folder.files.paths().into_iter().filter(|name| tried.insert(name.clone())));
            if names.is_empty() {
                return Ok(folder);
            }
            names.iter().for_each(|name| folder.read_file(name));
        }
    }

    /// Waits for any other csrkit that is changing the folder, reads it, and keeps it locked until it is dropped.
    pub(super) fn read_locked(path: &Path, config: Option<Config>) -> Result<Self, Error> {
        let Self { root, pki, config, .. } = Self::locate(path, config)?;
        let lock = files::lock_folder(if pki.exists() { &pki } else { &root })?;
        Ok(Self { _lock: lock, ..Self::read(path, config)? })
    }

    /// Reads the folder of `--ca-dir`.
    pub(super) fn read_cas(path: Option<&Path>) -> Result<Option<PkiFolder>, Error> {
        path.map(|path| Ok(Self::read(path, None)?.files)).transpose()
    }

    pub(super) fn settings(&self) -> Option<KubeadmConfig> {
        self.config.as_ref().map(|config| config.settings.clone())
    }

    /// Reads the copies and leftovers among kubeadm's files, and the uptimes that reveal a missed restart.
    pub(super) fn read_surroundings(&mut self) {
        let relative =
            |path: &Path, to: &Path| Some(path.strip_prefix(to).ok()?.to_str()?.replace(MAIN_SEPARATOR, "/"));
        let mut names = Vec::new();
        if !self.is_pki_only {
            let paths = self.root.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
            let plain_files = paths.filter(|path| path.is_file() && !path.to_string_lossy().contains(UNFINISHED));
            names.extend(plain_files.filter_map(|path| relative(&path, &self.root)));
        }
        // If one folder is both, its files are listed already, and the backups below it must not count.
        let below = if self.pki == self.root { self.pki.join("etcd") } else { self.pki.clone() };
        let in_pki = files_below(&below).flatten().filter_map(|path| relative(&path, &self.pki));
        names.extend(in_pki.map(|name| format!("pki/{name}")));
        let known = BTreeSet::from_iter(PkiFolder::new().paths().iter().map(|name| self.path_of(name)));
        names.retain(|name| !self.files.has(name) && !known.contains(&self.path_of(name)));
        names.iter().for_each(|name| self.read_file(name));
        for (program, uptime) in processes::reading(&[&self.root, &self.pki]) {
            self.files.set_uptime(&program, uptime);
        }
    }

    /// Describes where the folder's files are.
    pub(super) fn place(&self) -> String {
        let root = self.root.display();
        if self.pki == self.root.join("pki") || self.pki == Path::new("pki") || self.pki == self.root {
            return root.to_string();
        }
        format!("{root}, with pki/ standing for {}", self.pki.display())
    }

    pub(super) fn path_of(&self, name: &str) -> PathBuf {
        name.strip_prefix("pki/").map_or_else(|| self.root.join(name), |name| self.pki.join(name))
    }

    /// Gives each finding that has a remedy the command that applies it to this folder.
    pub(super) fn spell_remedies(&self, findings: &mut [Finding]) {
        for finding in findings {
            if let Some(command) = self.remedy_command(finding) {
                *finding = finding.clone().with_command(command);
            }
        }
    }

    fn remedy_command(&self, finding: &Finding) -> Option<String> {
        let file = |name: &str| path_word(&self.path_of(name));
        let folder = path_word(if self.pki == self.root.join("pki") { &self.root } else { &self.given });
        let config = argument("--config", self.config.as_ref().map(|config| &config.path));
        let keys = &self.key_flags;
        Some(match finding.remedy.as_ref()? {
            Remedy::PkiInit(hosts) => {
                let config = if self.config.is_some() { &config } else { " --config kubeadm.yaml" };
                let kind = |host: &str| if host.parse::<IpAddr>().is_ok() { "--ip" } else { "--dns" };
                let hosts: String = hosts.iter().map(|host| format!(" {}={}", kind(host), shell_word(host))).collect();
                format!("csrkit pki init {folder}{config}{keys}{hosts}")
            }
            Remedy::PkiSign => format!("csrkit pki sign {folder}{config} --ca-dir CAS"),
            Remedy::PkiRenew(name) => format!("csrkit pki renew {folder}{config}{keys} {name}"),
            Remedy::DropMasters => {
                format!("csrkit pki renew {folder}{config} --drop-masters --kubeconfig {}", file("admin.conf"))
            }
            Remedy::EmbedCa(cluster) => format!(
                "kubectl config set-cluster --kubeconfig {} --certificate-authority {} --embed-certs -- {}",
                file(&finding.field),
                file("pki/ca.crt"),
                shell_word(cluster)
            ),
            Remedy::RenewKubelet { signer, node, folder } => renew_kubelet(signer, &shell_word(node), folder, file),
            Remedy::Chmod(mode) => format!("chmod {mode:o} {}", file(&finding.field)),
            _ => return None,
        })
    }

    /// The folders in which a killed run may have left unfinished files.
    pub(super) fn places(&self) -> [PathBuf; 4] {
        [self.root.clone(), self.root.join("manifests"), self.pki.clone(), self.pki.join("etcd")]
    }

    pub(super) fn read_file(&mut self, name: &str) {
        let path = self.path_of(name);
        self.files.set_shell_word(name, path_word(std::path::absolute(&path).as_ref().unwrap_or(&path)));
        let metadata = path.metadata().ok();
        let read = match &metadata {
            // Reading a pipe would never end.
            Some(found) if !found.is_file() => Err(io::Error::other("it is not a plain file")),
            _ => files::read_unnamed(&path),
        };
        let content = match &read {
            Ok(bytes) => Ok(bytes.as_slice()),
            Err(error) if error.kind() == ErrorKind::NotFound => return,
            Err(error) => Err(error.to_string()),
        };
        if let Some(age) = metadata.as_ref().and_then(|file| file.modified().ok()?.elapsed().ok()) {
            self.files.set_age(name, age);
        }
        self.files.insert(name, content, metadata.and_then(mode));
    }
}

/// The command that renews a kubelet's certificate. `file` spells a path of the core as a shell word.
///
/// The kubelet keeps running meanwhile, since the signer may be a pod on this very node.
pub(super) fn renew_kubelet(signer: &str, node: &str, cert_dir: &str, file: impl Fn(&str) -> String) -> String {
    let [cert_dir, kubeconfig, cas] = [cert_dir, "kubelet.conf", "pki/ca.crt"].map(file);
    format!(
        "csrkit rotate --signer {signer} --node {node} --cert-dir {cert_dir} --kubeconfig {kubeconfig} --issued-by {cas} --once --exec systemctl restart kubelet"
    )
}

pub(super) fn path_word(path: &Path) -> String {
    shell_word(&path.to_string_lossy())
}

/// Resolves a path of the configuration. `root` stands for `/etc/kubernetes`, and may be on a node's mounted disk.
fn on_this_machine(path: &str, root: &Path) -> PathBuf {
    let path = Path::new(path);
    let disk = root.ends_with("etc/kubernetes").then(|| root.ancestors().nth(2)).flatten();
    match (path.strip_prefix(layout::ROOT), disk, path.strip_prefix("/")) {
        (Ok(inside), ..) => root.join(inside),
        (_, Some(disk), Ok(below)) if disk == "" || !path.starts_with(disk) => disk.join(below),
        _ => path.into(),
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
