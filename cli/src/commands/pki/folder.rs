//! From the core's paths, such as `pki/ca.crt`, to the files of a folder on disk.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::net::IpAddr;
use std::path::{Path, PathBuf};

use crate::error::Error;
use csrkit::{Finding, Instruction, KubeadmConfig, PkiFolder, Remedy};
use csrkit_store::files::{self, UNFINISHED};

use super::processes;
use crate::inputs::{files_below, parse_file};
use crate::view::shell_word;

const SIGNS_OF_PKI: [&str; 7] = [
    "ca.crt",
    "apiserver.crt",
    "apiserver.csr",
    "etcd/ca.crt",
    "ca-rotation.json",
    "front-proxy-ca-rotation.json",
    "etcd/ca-rotation.json",
];

/// As kubespray and minikube call it.
const OTHER_NAMES_OF_PKI: [&str; 2] = ["ssl", "certs"];
const KUBECONFIGS: [&str; 4] = ["admin.conf", "kubelet.conf", "controller-manager.conf", "scheduler.conf"];
const DEFAULT_ROOT: &str = "/etc/kubernetes";

pub(super) struct Folder {
    given: PathBuf,
    /// What stands for `/etc/kubernetes`.
    pub(super) root: PathBuf,
    pki: PathBuf,
    /// Whether the root is known to be the place for kubeconfigs.
    pub(super) has_known_root: bool,
    config: Option<PathBuf>,
    pub(super) files: PkiFolder,
    /// Where each backup gets a folder.
    pub(super) backups: PathBuf,
    /// For the commands that are suggested.
    pub(super) key_flags: String,
    found: BTreeSet<String>,
}

/// The folder that a command was given, with kubeadm's configuration if there is one.
#[derive(Clone, Copy)]
pub(super) struct Given<'a> {
    pub(super) path: &'a Path,
    pub(super) config: Option<&'a Config>,
}

pub(super) struct Config {
    path: PathBuf,
    pub(super) settings: KubeadmConfig,
}

impl Config {
    pub(super) fn read(path: Option<&Path>) -> Result<Option<Self>, Error> {
        path.map(|path| Ok(Self { path: path.into(), settings: parse_file(path, KubeadmConfig::read)? })).transpose()
    }
}

impl<'a> Given<'a> {
    pub(super) fn alone(path: &'a Path) -> Self {
        Self { path, config: None }
    }
}

impl Folder {
    /// With no file read yet.
    fn locate(Given { path: given, config }: Given<'_>) -> Result<Self, Error> {
        given.read_dir().map_err(files::naming(given))?;
        let real = given.canonicalize()?;
        if real.ends_with("pki/etcd") {
            return Err(format!("{} is etcd's part of a pki folder: give that folder", given.display()).into());
        }
        let holds_certificates = |folder: &Path| SIGNS_OF_PKI.iter().any(|name| folder.join(name).exists());
        let configured = config.and_then(|config| config.settings.certificates_dir());
        let configured = configured.map(|path| on_this_machine(path, given)).filter(|path| *path != given.join("pki"));
        let inner = OTHER_NAMES_OF_PKI.iter().map(|name| given.join(name)).find(|inner| holds_certificates(inner));
        let has_pki = given.join("pki").exists();
        if let Some(configured) = &configured
            && holds_certificates(&given.join("pki"))
            && configured.canonicalize().ok() != given.join("pki").canonicalize().ok()
        {
            // As with a copy, whose configuration still names the live folder.
            let message = format!(
                "{} has certificates in pki, but the configuration's certificatesDir is {}",
                given.display(),
                configured.display()
            );
            return Err(format!("{message}: move them there, or change that").into());
        }
        let is_pki = !has_pki && (given.ends_with("pki") || real.ends_with("pki") || holds_certificates(given));

        let (root, pki): (PathBuf, PathBuf) = match given.parent() {
            Some(parent) if is_pki && given.ends_with("pki") => {
                (if parent == "" { ".".into() } else { parent.into() }, given.into())
            }
            _ if is_pki => (real.with_file_name(""), given.into()),
            _ if has_pki => (given.into(), configured.unwrap_or_else(|| given.join("pki"))),
            _ => (given.into(), configured.or(inner).unwrap_or_else(|| given.join("pki"))),
        };
        let has_known_root = !is_pki
            || given.ends_with("pki")
            || real.ends_with("pki")
            || KUBECONFIGS.iter().any(|name| root.join(name).exists());
        let mut files = PkiFolder::new();
        if !has_known_root {
            files.set_kubeconfigs_elsewhere();
        }
        let config = config.map(|config| config.path.clone());
        // That is where kubeadm keeps its own.
        let backups = root.join("tmp");
        Ok(Self { root, pki, has_known_root, config, files, backups, ..Self::flat(given) })
    }

    /// Its backups are hidden, or a bundle made of the folder would trust a withdrawn CA again.
    fn flat(path: &Path) -> Self {
        Self {
            given: path.into(),
            root: path.into(),
            pki: path.into(),
            has_known_root: true,
            config: None,
            files: PkiFolder::new(),
            backups: path.join(".backups"),
            key_flags: String::new(),
            found: BTreeSet::new(),
        }
    }

    /// A CA's own folder, with whatever else lies in it.
    pub(super) fn of_ca(path: &Path) -> Result<Self, Error> {
        path.read_dir().map_err(files::naming(path))?;
        let mut folder = Self::flat(path);
        let others =
            files_below(path).flatten().filter_map(|file| Some(file.strip_prefix(path).ok()?.to_str()?.into()));
        let names: BTreeSet<String> = PkiFolder::paths_of_ca().into_iter().chain(others).collect();
        names.iter().for_each(|name| folder.read_file(name));
        Ok(folder)
    }

    pub(super) fn read(given: Given<'_>) -> Result<Self, Error> {
        let mut folder = Self::locate(given)?;
        // A kubeconfig leads to the kubelet's configuration, and that to a certificate.
        for _ in 0..3 {
            folder.files.paths().iter().for_each(|name| folder.read_file(name));
        }
        Ok(folder)
    }

    /// Also the copies and leftovers that lie among kubeadm's files.
    pub(super) fn read_strays(&mut self) {
        let beside = self.root.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        let is_plain = |path: &PathBuf| path.is_file() && !path.to_string_lossy().contains(UNFINISHED);
        let beside = beside.filter(|path| self.has_known_root && is_plain(path)).map(|path| (path, &self.root, ""));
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

    /// Notes how long the programs that read it have run, so that a missed restart shows.
    pub(super) fn read_uptimes(&mut self) {
        for (program, uptime) in processes::reading(&[&self.root, &self.pki]) {
            self.files.set_uptime(&program, uptime);
        }
    }

    /// Where its files are, for people.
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

    /// Adds the command for this folder to the help of each finding that has a remedy.
    pub(super) fn spell_remedies(&self, findings: &mut [Finding]) {
        let word = |path: &Path| shell_word(&path.to_string_lossy());
        let folder = word(if self.pki == self.root.join("pki") { &self.root } else { &self.given });
        let config = self.config.as_deref().map(|path| format!(" --config {}", word(path)));
        let placed = format!("{folder}{}", config.as_deref().unwrap_or_default());
        let keys = &self.key_flags;
        for finding in findings {
            let file = word(&self.path_of(&finding.field));
            let command = match &finding.remedy {
                Some(Remedy::PkiInit(hosts)) => {
                    let flag = |host: &String| {
                        format!(
                            " {}={}",
                            if host.parse::<IpAddr>().is_ok() { "--ip" } else { "--dns" },
                            shell_word(host)
                        )
                    };
                    if config.is_none() {
                        finding.help +=
                            "; have your kubeadm configuration at hand, or give --node and --advertise-address instead";
                    }
                    let config = config.as_deref().unwrap_or(" --config kubeadm.yaml");
                    format!("csrkit pki init {folder}{config}{keys}{}", String::from_iter(hosts.iter().map(flag)))
                }
                Some(Remedy::PkiSign) => format!("csrkit pki sign {placed} --ca-dir CAS"),
                Some(Remedy::PkiRenew(name)) => format!("csrkit pki renew {placed}{keys} {name}"),
                Some(Remedy::DropMasters) => {
                    format!(
                        "csrkit pki renew {placed} --drop-masters --kubeconfig {}",
                        word(&self.path_of("admin.conf"))
                    )
                }
                Some(Remedy::EmbedCa(cluster)) => format!(
                    "kubectl config set-cluster --kubeconfig {file} --certificate-authority {} --embed-certs -- {}",
                    word(&self.path_of("pki/ca.crt")),
                    shell_word(cluster)
                ),
                Some(Remedy::RenewKubelet { signer, node, folder }) => renew_kubelet(
                    signer,
                    &shell_word(node),
                    [folder, "kubelet.conf", "pki/ca.crt"].map(|name| word(&self.path_of(name))),
                ),
                Some(Remedy::Chmod(mode)) => format!("chmod {mode:o} {file}"),
                _ => continue,
            };
            *finding = finding.clone().with_command(command);
        }
    }

    pub(super) fn spell_paths(&self, instruction: &mut Instruction) {
        // Its commands are for another machine.
        if instruction.code == "joining" {
            return;
        }
        for name in ["ca.crt", "ca.key", "ca-signing.crt"] {
            let path = self.pki.join(name);
            let here = shell_word(&std::path::absolute(&path).unwrap_or(path).to_string_lossy());
            let usual = if self.pki == self.root { format!("./{name}") } else { format!("{DEFAULT_ROOT}/pki/{name}") };
            instruction.commands.iter_mut().for_each(|line| *line = line.replace(&usual, &here));
        }
    }

    /// Whether any of its CAs has its key here.
    pub(super) fn has_keys(&self) -> bool {
        self.found.iter().any(|name| name.ends_with("ca.key"))
    }

    /// The folders in which a killed run may have left unfinished files.
    pub(super) fn places(&self) -> [PathBuf; 4] {
        [self.root.clone(), self.root.join("manifests"), self.pki.clone(), self.pki.join("etcd")]
    }

    /// Waits for any other csrkit that is changing the folder. To be held from reading it to writing it.
    pub(super) fn lock(given: Given<'_>) -> Result<Option<File>, Error> {
        let Self { root, pki, .. } = Self::locate(given)?;
        Ok(files::lock_folder(if pki.exists() { &pki } else { &root })?)
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.found.contains(name)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.found.is_empty()
    }

    pub(super) fn read_file(&mut self, name: &str) {
        let path = self.path_of(name);
        let read = match path.metadata() {
            // Reading a pipe would never end.
            Ok(found) if !found.is_file() => Err(io::Error::other("it is not a plain file")),
            _ => files::read_unnamed(&path),
        };
        let content = match &read {
            Ok(bytes) => Ok(bytes.as_slice()),
            Err(error) if error.kind() == ErrorKind::NotFound => return,
            Err(error) => Err(error.to_string()),
        };
        let metadata = fs::metadata(&path).ok();
        if let Some(age) = metadata.as_ref().and_then(|file| file.modified().ok()?.elapsed().ok()) {
            self.files.set_age(name, age);
        }
        self.files.insert(name, content, metadata.and_then(mode));
        self.found.insert(name.into());
    }
}

/// The kubelet keeps running meanwhile, since the signer may be a pod on this very node.
pub(super) fn renew_kubelet(signer: &str, node: &str, [folder, kubeconfig, cas]: [String; 3]) -> String {
    format!(
        "csrkit rotate --signer {signer} --node {node} --cert-dir {folder} --kubeconfig {kubeconfig} --issued-by {cas} --once --exec systemctl restart kubelet"
    )
}

/// A path of the configuration. `root` stands for `/etc/kubernetes`, and may lie in a node's mounted disk.
fn on_this_machine(path: &str, root: &Path) -> PathBuf {
    let path = Path::new(path);
    let disk = root.ends_with("etc/kubernetes").then(|| root.ancestors().nth(2)).flatten();
    match (path.strip_prefix(DEFAULT_ROOT), disk, path.strip_prefix("/")) {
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
