//! The files of `/etc/kubernetes`, as a host has read them.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::fmt;
use core::time::Duration;

use serde::{Deserialize, Deserializer};
use zeroize::Zeroizing;

use super::layout;
use super::profile::{
    CAS, CLUSTER_CA, CONTROLLER_MANAGER_POD, Ca, Profile, SERVICE_ACCOUNT_KEY, SERVICE_ACCOUNT_PUBLIC,
    SIGNING_CERTIFICATE,
};
use crate::crypto::{Crypto, SigningKey};
use crate::enroll::Server;
use crate::error::InputError;
use crate::issue::{Authority, CaKey, KeySource};
use crate::read::{self, Kubeconfig, Slot, read_certificates, read_certificates_or_kubeconfig};
use crate::report::{Help, Remedy};
use crate::text::quoted;
use crate::trust::find_path;
use crate::x509::ParsedCertificate;

/// The files of `/etc/kubernetes`, by paths such as `pki/ca.crt` and `admin.conf`.
#[derive(Clone, Default)]
pub struct PkiFolder {
    files: BTreeMap<String, File>,
    password: Option<Zeroizing<Vec<u8>>>,
    /// The keys that the caller supplies, by the CA's name.
    ca_keys: BTreeMap<&'static str, KeySource>,
    pub(super) are_kubeconfigs_elsewhere: bool,
    pub(super) uptime_by_program: BTreeMap<String, Duration>,
    pub(super) age_by_path: BTreeMap<String, Duration>,
    shell_word_by_path: BTreeMap<String, String>,
    init_hint: &'static str,
}

#[derive(Clone)]
struct File {
    content: Result<Zeroizing<Vec<u8>>, String>,
    mode: Option<u32>,
}

/// Why a file cannot be used. The first field is its path.
pub(super) enum FileError {
    Missing(String),
    Unreadable(String, String),
}

impl PkiFolder {
    /// Creates an empty folder.
    pub fn new() -> Self {
        Self::default()
    }

    /// Every path that a host should read. That includes those that the files inserted so far refer to, such as the
    /// kubelet's certificates, so call it again after inserting files.
    pub fn paths(&self) -> Vec<String> {
        let fixed = [SERVICE_ACCOUNT_KEY, SERVICE_ACCOUNT_PUBLIC, CONTROLLER_MANAGER_POD, SIGNING_CERTIFICATE];
        let mut paths = Vec::from(fixed.map(String::from));
        paths.extend(CAS.iter().flat_map(|ca| ca.paths()));
        for profile in Profile::all() {
            paths.extend([profile.path(), profile.key_path(), profile.request_path()]);
        }
        for kubeconfig in Profile::kubeconfigs().filter_map(|profile| self.kubeconfig(profile).ok()) {
            let slots = [Slot::Certificate, Slot::Key, Slot::ServerCa];
            paths.extend(slots.iter().filter_map(|slot| kubeconfig.path(*slot)).map(String::from));
        }
        paths.extend(self.kubelet_config().into_iter().chain(self.kubelet_certificates()));
        paths.sort_unstable();
        paths.dedup();
        paths
    }

    /// Adds a file, with its Unix mode if it has one. For a file that exists but cannot be read, pass the reason.
    pub fn insert(&mut self, path: &str, content: Result<&[u8], String>, mode: Option<u32>) {
        self.files.insert(path.into(), File { content: content.map(|bytes| bytes.to_vec().into()), mode });
    }

    /// Sets the password of the CAs' keys. [`init`](Self::init) encrypts new CA keys with it.
    pub fn set_password(&mut self, password: &[u8]) {
        self.password = Some(password.to_vec().into());
    }

    /// Supplies the key of `ca`, `etcd-ca` or `front-proxy-ca`, in place of the folder's. It is never written there.
    pub fn set_ca_key(&mut self, name: &str, key: KeySource) -> Result<(), InputError> {
        match self.ca_keys.insert(Ca::named(name, "caKey")?.name, key) {
            Some(_) => Err(InputError::invalid("caKey", format!("{name} is given two keys"))),
            None => Ok(()),
        }
    }

    /// Declares that this is only a folder of certificates, as minikube has, so that a check expects no kubeconfigs.
    pub fn set_kubeconfigs_elsewhere(&mut self) {
        self.are_kubeconfigs_elsewhere = true;
    }

    /// Sets how long a program that reads this folder, such as `kubelet` or `etcd`, has been running. Together with
    /// [`set_age`](Self::set_age), this lets a rotation detect a missed restart.
    pub fn set_uptime(&mut self, program: &str, uptime: Duration) {
        let longest = self.uptime_by_program.entry(program.into()).or_default();
        *longest = uptime.max(*longest);
    }

    /// Sets how long ago a file was last written.
    pub fn set_age(&mut self, path: &str, age: Duration) {
        self.age_by_path.insert(path.into(), age);
    }

    /// Sets how the commands of an instruction spell a file, if it is not in its default place.
    #[doc(hidden)]
    pub fn set_shell_word(&mut self, path: &str, word: String) {
        self.shell_word_by_path.insert(path.into(), word);
    }

    /// Sets what the host's `init` command needs. This text ends the advice of each [`Remedy::PkiInit`].
    #[doc(hidden)]
    pub fn set_init_hint(&mut self, hint: &'static str) {
        self.init_hint = hint;
    }

    /// The path as a word of a command. A standalone CA's folder is taken to be the working directory.
    pub(super) fn shell_word(&self, path: &str) -> String {
        let parent = if path.starts_with("pki/") { layout::ROOT } else { "." };
        self.shell_word_by_path.get(path).cloned().unwrap_or_else(|| format!("{parent}/{path}"))
    }

    /// Whether a kubeconfig for `server` may lead to this folder's cluster, going by the CAs that it trusts.
    pub fn may_be_served_by(&self, server: &Server) -> bool {
        let trusted = server.certificate_authority.as_ref().and_then(|file| read_certificates(file, "CA").ok());
        let own = self.ca_certificates(&CLUSTER_CA).unwrap_or_default();
        // Only the lowest CA of each chain counts, because another cluster may have the same root.
        let is_lowest =
            |ca: &&ParsedCertificate| own.iter().all(|other| other.is_self_issued() || !other.is_issued_by(ca));
        let lowest: Vec<ParsedCertificate> = own.iter().filter(is_lowest).cloned().collect();
        trusted.is_none_or(|trusted| shares_a_key(&trusted, &lowest))
    }

    pub(crate) fn set_mode(&mut self, path: &str, mode: u32) {
        if let Some(file) = self.files.get_mut(path) {
            file.mode = Some(mode);
        }
    }

    pub(super) fn remove(&mut self, path: &str) {
        self.files.remove(path);
    }

    /// Every readable kubeconfig with its path, including those that are not kubeadm's.
    pub(super) fn kubeconfigs(&self) -> Vec<(String, Kubeconfig)> {
        let read = |path: String| Some((path.clone(), Kubeconfig::detect(self.content(&path).ok()?)?.ok()?));
        Profile::kubeconfigs().map(Profile::path).chain(self.unknown_files().cloned()).filter_map(read).collect()
    }

    pub(super) fn password(&self) -> Option<&[u8]> {
        self.password.as_deref().map(Vec::as_slice)
    }

    pub(super) fn given_key(&self, ca: &Ca) -> Option<&KeySource> {
        self.ca_keys.get(ca.name)
    }

    pub(super) fn has_key_of(&self, ca: &Ca) -> bool {
        self.given_key(ca).is_some() || self.has(&ca.key_path())
    }

    /// Whether the file's content passes `test`. A missing or unreadable file does not.
    pub(super) fn file_passes(&self, path: &str, test: impl FnOnce(&[u8]) -> bool) -> bool {
        self.parse(path, |file| Ok(test(file))).unwrap_or(false)
    }

    /// Whether no file has been inserted.
    #[doc(hidden)]
    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    /// Whether any file's path passes `test`.
    pub(super) fn has_any(&self, test: impl Fn(&str) -> bool) -> bool {
        self.files.keys().any(|path| test(path))
    }

    pub(super) fn has_ca_key_file(&self) -> bool {
        self.has_any(|path| path.ends_with("ca.key"))
    }

    pub(super) fn has_kubeadm_files(&self) -> bool {
        self.files.len() > self.unknown_files().count() + usize::from(self.has(CONTROLLER_MANAGER_POD))
    }

    /// Whether the file exists, even if it cannot be read.
    #[doc(hidden)]
    pub fn has(&self, path: &str) -> bool {
        self.files.contains_key(path)
    }

    /// The files that have no meaning to kubeadm.
    pub(super) fn unknown_files(&self) -> impl Iterator<Item = &String> {
        let known = self.paths();
        self.files.keys().filter(move |path| !known.contains(path))
    }

    /// Fails if one of kubeadm's files seems to be under another path, such as `./pki/ca.key` or `ca.key`. A plan would
    /// otherwise create that file again, and writing the plan would destroy the original.
    pub(super) fn check_paths(&self) -> Result<(), InputError> {
        let known = Self::new().paths();
        for given in self.unknown_files() {
            let path = given.replace('\\', "/");
            let is_intended = |known: &&String| {
                format!("/{path}").ends_with(&format!("/{known}")) || known.strip_prefix("pki/") == Some(&path)
            };
            if let Some(intended) = known.iter().find(is_intended) {
                return Err(InputError::call(format!("the path {} must be given as {intended}", quoted(given))));
            }
        }
        Ok(())
    }

    /// How to create a profile's certificate again. `hosts` are API server names that the configuration may lack.
    pub(super) fn recreate_help(&self, profile: Profile, hosts: &[String]) -> Help {
        let first = if self.has(&profile.path()) { "move the file away, and " } else { "" };
        if self.has_key_of(profile.ca()) {
            let text = format!("{first}initialise the folder again, which makes only what is missing");
            return Help::remedy(Remedy::PkiInit(hosts.into()), text + self.init_hint);
        }
        let text = format!("{first}have it signed where the CA's key is, from a request of kubeadm certs generate-csr");
        Help::remedy(Remedy::PkiSign, text)
    }

    pub(super) fn mode(&self, path: &str) -> Option<u32> {
        self.files.get(path)?.mode
    }

    pub(super) fn parse<T>(
        &self,
        path: &str,
        parse: impl FnOnce(&[u8]) -> Result<T, InputError>,
    ) -> Result<T, FileError> {
        parse(self.content(path)?).map_err(|error| FileError::Unreadable(path.into(), error.to_string()))
    }

    fn content(&self, path: &str) -> Result<&[u8], FileError> {
        let file = self.files.get(path).ok_or_else(|| FileError::Missing(path.into()))?;
        Ok(file.content.as_ref().map_err(|why| FileError::Unreadable(path.into(), why.clone()))?)
    }

    pub(super) fn certificates(&self, path: &str) -> Result<Vec<ParsedCertificate>, FileError> {
        self.parse(path, |file| read_certificates(file, "certificate"))
    }

    pub(super) fn ca_certificates(&self, ca: &Ca) -> Result<Vec<ParsedCertificate>, FileError> {
        self.certificates(&ca.certificate_path())
    }

    /// The certificates of a file that may also be a kubeconfig.
    pub(super) fn chain_at(&self, path: &str) -> Result<Vec<ParsedCertificate>, FileError> {
        self.parse(path, |file| read_certificates_or_kubeconfig(file, Slot::Certificate, "certificate"))
    }

    pub(super) fn key(&self, path: &str, crypto: &dyn Crypto) -> Result<SigningKey, FileError> {
        self.parse(path, |file| SigningKey::read(file, self.password(), crypto))
    }

    pub(super) fn kubeconfig(&self, profile: Profile) -> Result<Kubeconfig, FileError> {
        self.parse(&profile.path(), Kubeconfig::read)
    }

    /// The profile's certificate, followed by any intermediates.
    pub(super) fn chain_of(&self, profile: Profile) -> Result<Vec<ParsedCertificate>, FileError> {
        self.parse_slot(profile, Slot::Certificate, |file| read_certificates(file, "certificate"))
    }

    pub(super) fn leaf_of(&self, profile: Profile) -> Option<ParsedCertificate> {
        self.chain_of(profile).ok()?.into_iter().next()
    }

    /// The CAs that the profile's kubeconfig trusts for the API server.
    pub(super) fn server_cas_of(&self, profile: Profile) -> Result<Vec<ParsedCertificate>, FileError> {
        self.parse_slot(profile, Slot::ServerCa, |file| read_certificates(file, "CA"))
    }

    pub(super) fn key_of(&self, profile: Profile, crypto: &dyn Crypto) -> Result<SigningKey, FileError> {
        self.parse_slot(profile, Slot::Key, |file| SigningKey::read(file, None, crypto))
    }

    /// Parses a certificate or key from its own file, from the kubeconfig, or from the file that the kubeconfig names.
    fn parse_slot<T>(
        &self,
        profile: Profile,
        slot: Slot,
        parse: impl FnOnce(&[u8]) -> Result<T, InputError>,
    ) -> Result<T, FileError> {
        if !profile.is_kubeconfig() {
            return self.parse(&if slot == Slot::Key { profile.key_path() } else { profile.path() }, parse);
        }
        let kubeconfig = self.kubeconfig(profile)?;
        let unreadable = |why: String| FileError::Unreadable(profile.path(), why);
        match (kubeconfig.embedded(slot).map_err(|error| unreadable(error.to_string()))?, kubeconfig.path(slot)) {
            (Some(file), _) => parse(&file).map_err(|error| unreadable(error.to_string())),
            (None, Some(path)) => self.parse(path, parse),
            (None, None) => Err(unreadable(format!("it has no {}", slot.key()))),
        }
    }

    pub(super) fn authority(&self, ca: &Ca, crypto: &dyn Crypto) -> Result<(Authority, CaKey), InputError> {
        let certificate_path = ca.certificate_path();
        let key_path = ca.key_path();
        let certificate = self.content(&certificate_path).map_err(|error| InputError::from(error).of_ca())?;
        if let Some(key) = self.given_key(ca) {
            return key.open(certificate, self.password(), crypto).map_err(|error| error.at(certificate_path));
        }
        if !self.has(&key_path) {
            let message = format!("there is no {key_path}: the CA is external, so name the folder that has its key");
            return Err(InputError::authority(message).with_option("cas").with_option("caKey"));
        }
        let key = self.content(&key_path).map_err(|error| InputError::from(error).of_ca())?;
        let source = KeySource::File(key.to_vec().into());
        source.open(certificate, self.password(), crypto).map_err(|error| error.at(key_path))
    }
}

/// Whether the chain verifies against one of `cas`, whatever the time.
pub(super) fn leads_to(chain: &[ParsedCertificate], cas: &[ParsedCertificate], crypto: &dyn Crypto) -> bool {
    find_path(chain, cas, &|_| 0, crypto).is_ok()
}

pub(super) fn shares_a_key(some: &[ParsedCertificate], others: &[ParsedCertificate]) -> bool {
    some.iter().any(|cert| others.iter().any(|other| cert.raw_key == other.raw_key))
}

/// Whether `copies` expire before `cas` of the same key, as a kubeconfig's copy does after the CA is extended.
pub(super) fn expires_sooner(copies: &[ParsedCertificate], cas: &[ParsedCertificate]) -> bool {
    let end = |some: &[ParsedCertificate]| some.iter().map(|ca| ca.not_after).max();
    shares_a_key(copies, cas) && end(copies) < end(cas)
}

impl From<FileError> for InputError {
    fn from(error: FileError) -> Self {
        Self::damaged(match error {
            FileError::Missing(path) => format!("{path} is missing"),
            FileError::Unreadable(path, why) => format!("{path}: {why}"),
        })
    }
}

/// Reads a mapping of paths to files.
impl<'de> Deserialize<'de> for PkiFolder {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let given = BTreeMap::<String, read::File>::deserialize(deserializer)?;
        let files = given.into_iter().map(|(path, file)| (path, File { content: file.content, mode: None }));
        Ok(Self { files: files.collect(), ..Self::default() })
    }
}

/// Shows only the paths, because the files may hold keys.
impl fmt::Debug for PkiFolder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.files.keys()).finish()
    }
}

#[cfg(feature = "schema")]
crate::schema::format_of!(PkiFolder, "folder");
