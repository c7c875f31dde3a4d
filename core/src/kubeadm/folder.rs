//! The files of `/etc/kubernetes`, as a host has read them.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::fmt;
use core::time::Duration;

use serde::{Deserialize, Deserializer};
use zeroize::Zeroizing;

use super::profile::{
    CAS, CLUSTER_CA, CONTROLLER_MANAGER_POD, Ca, Profile, SERVICE_ACCOUNT_KEY, SERVICE_ACCOUNT_PUBLIC,
    SIGNING_CERTIFICATE,
};
use crate::crypto::{Crypto, SigningKey};
use crate::enroll::Server;
use crate::error::InputError;
use crate::issue::{Authority, CaKey, KeySource};
use crate::read::{self, Kubeconfig, Slot, read_certificates};
use crate::report::{Help, Remedy};
use crate::text::quoted;
use crate::time::Timestamp;
use crate::x509::ParsedCertificate;

/// The files of `/etc/kubernetes`, by paths such as `pki/ca.crt` and `admin.conf`.
#[derive(Clone, Default)]
pub struct PkiFolder {
    files: BTreeMap<String, File>,
    password: Option<Zeroizing<Vec<u8>>>,
    /// By the CA's name.
    ca_keys: BTreeMap<&'static str, KeySource>,
    pub(super) are_kubeconfigs_elsewhere: bool,
    /// By the program's name.
    uptimes: BTreeMap<String, Duration>,
    /// By the file's path.
    ages: BTreeMap<String, Duration>,
}

#[derive(Clone)]
struct File {
    content: Result<Zeroizing<Vec<u8>>, String>,
    mode: Option<u32>,
}

/// Why a file gives nothing.
pub(super) enum Lack {
    Missing(String),
    Unreadable(String, String),
}

impl PkiFolder {
    /// An empty one.
    pub fn new() -> Self {
        Self::default()
    }

    /// Every path that has a meaning, with those that the files inserted so far lead to, such as the kubelet's certificates.
    pub fn paths(&self) -> Vec<String> {
        let mut paths = Vec::from(
            [SERVICE_ACCOUNT_KEY, SERVICE_ACCOUNT_PUBLIC, CONTROLLER_MANAGER_POD, SIGNING_CERTIFICATE]
                .map(String::from),
        );
        paths.extend(CAS.iter().flat_map(|ca| ca.paths()));
        for profile in Profile::ALL {
            paths.extend([profile.path(), profile.key_path(), profile.request_path()]);
            if let Some(Ok(kubeconfig)) = profile.is_kubeconfig().then(|| self.kubeconfig(profile)) {
                paths.extend(
                    [Slot::Certificate, Slot::Key, Slot::ServerCa]
                        .iter()
                        .filter_map(|slot| kubeconfig.path(*slot))
                        .map(String::from),
                );
            }
        }
        paths.extend(self.kubelet_config().into_iter().chain(self.kubelet_certificates()));
        paths.sort_unstable();
        paths.dedup();
        paths
    }

    /// Adds a file, with its Unix mode if it has one; or why a file that is there cannot be read.
    pub fn insert(&mut self, path: &str, content: Result<&[u8], String>, mode: Option<u32>) {
        self.files.insert(path.into(), File { content: content.map(|bytes| bytes.to_vec().into()), mode });
    }

    /// The password of its CAs' keys, if they are encrypted. [`init`](Self::init) encrypts new ones with it.
    pub fn set_password(&mut self, password: &[u8]) {
        self.password = Some(password.to_vec().into());
    }

    /// Gives the key of `ca`, `etcd-ca` or `front-proxy-ca`, in place of the folder's. It is never written there.
    pub fn set_ca_key(&mut self, name: &str, key: KeySource) -> Result<(), InputError> {
        match self.ca_keys.insert(Ca::named(name, "caKey")?.name, key) {
            Some(_) => Err(InputError::invalid("caKey", format!("{name} is given two keys"))),
            None => Ok(()),
        }
    }

    /// Says that these are only a folder of certificates, as minikube has, so that a check does not miss the kubeconfigs.
    pub fn set_kubeconfigs_elsewhere(&mut self) {
        self.are_kubeconfigs_elsewhere = true;
    }

    /// Says how long a program that reads this folder, such as `kubelet` or `etcd`, has been running. Together with
    /// [`set_age`](Self::set_age), this lets a rotation see a restart that was left out.
    pub fn set_uptime(&mut self, program: &str, uptime: Duration) {
        let longest = self.uptimes.entry(program.into()).or_default();
        *longest = uptime.max(*longest);
    }

    /// Says how long ago a file was last written.
    pub fn set_age(&mut self, path: &str, age: Duration) {
        self.ages.insert(path.into(), age);
    }

    pub(super) fn is_seen_running(&self, program: &str) -> bool {
        self.uptimes.contains_key(program)
    }

    /// False if the host has not said.
    pub(super) fn has_run_since_before(&self, program: &str, path: &str) -> bool {
        self.uptimes.get(program).zip(self.ages.get(path)).is_some_and(|(uptime, age)| uptime > age)
    }

    /// Whether a kubeconfig for `server` may lead to this folder's cluster, going by the CAs that it trusts.
    pub fn may_be_served_by(&self, server: &Server) -> bool {
        let trusted = server.certificate_authority.as_ref().and_then(|file| read_certificates(file, "CA").ok());
        let own = self.certificates(&CLUSTER_CA.certificate_path()).unwrap_or_default();
        // Another cluster may have the same root.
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

    /// Those of kubeadm's, and any others that were read.
    pub(super) fn kubeconfigs(&self) -> Vec<(String, Kubeconfig)> {
        let own = Profile::ALL.into_iter().filter(|profile| profile.is_kubeconfig()).map(Profile::path);
        let read = |path: String| Some((path.clone(), Kubeconfig::detect(self.content(&path).ok()?)?.ok()?));
        own.chain(self.strays().cloned()).filter_map(read).collect()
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

    /// False if the file is missing or unreadable.
    pub(super) fn holds(&self, path: &str, test: impl FnOnce(&[u8]) -> bool) -> bool {
        self.parse(path, |file| Ok(test(file))).unwrap_or(false)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.strays().count() + usize::from(self.has(CONTROLLER_MANAGER_POD)) == self.files.len()
    }

    pub(super) fn has(&self, path: &str) -> bool {
        self.files.contains_key(path)
    }

    /// The files that have no meaning to kubeadm.
    pub(super) fn strays(&self) -> impl Iterator<Item = &String> {
        let known = self.paths();
        self.files.keys().filter(move |path| !known.contains(path))
    }

    /// Fails if one of kubeadm's files seems to be there under another path, such as `./pki/ca.key` or `ca.key`.
    pub(super) fn check_paths(&self) -> Result<(), InputError> {
        let known = Self::new().paths();
        for stray in self.strays() {
            let path = stray.replace('\\', "/");
            let is_meant = |known: &&String| {
                format!("/{path}").ends_with(&format!("/{known}")) || known.strip_prefix("pki/") == Some(&path)
            };
            if let Some(meant) = known.iter().find(is_meant) {
                return Err(InputError::call(format!("the path {} must be given as {meant}", quoted(stray))));
            }
        }
        Ok(())
    }

    /// How to get a profile's certificate anew. Its key stays, since `init` uses it again.
    pub(super) fn remake(&self, profile: Profile) -> Help {
        self.remake_for(profile, Vec::new())
    }

    /// The same, with more `hosts` than the configuration gives the API server.
    pub(super) fn remake_for(&self, profile: Profile, hosts: Vec<String>) -> Help {
        let first = if self.has(&profile.path()) { "move the file away, and " } else { "" };
        if self.has_key_of(profile.ca()) {
            return Help::remedy(
                Remedy::PkiInit(hosts),
                format!("{first}initialise the folder again, which makes only what is missing"),
            );
        }
        Help::remedy(
            Remedy::PkiSign,
            format!("{first}have it signed where the CA's key is, from a request of kubeadm certs generate-csr"),
        )
    }

    pub(super) fn mode(&self, path: &str) -> Option<u32> {
        self.files.get(path)?.mode
    }

    pub(super) fn parse<T>(&self, path: &str, parse: impl FnOnce(&[u8]) -> Result<T, InputError>) -> Result<T, Lack> {
        parse(self.content(path)?).map_err(|error| Lack::Unreadable(path.into(), error.to_string()))
    }

    fn content(&self, path: &str) -> Result<&[u8], Lack> {
        let file = self.files.get(path).ok_or_else(|| Lack::Missing(path.into()))?;
        Ok(file.content.as_ref().map_err(|why| Lack::Unreadable(path.into(), why.clone()))?)
    }

    pub(super) fn certificates(&self, path: &str) -> Result<Vec<ParsedCertificate>, Lack> {
        self.parse(path, |file| read_certificates(file, "certificate"))
    }

    pub(super) fn key(&self, path: &str, crypto: &dyn Crypto) -> Result<SigningKey, Lack> {
        self.parse(path, |file| SigningKey::read(file, self.password(), crypto))
    }

    pub(super) fn kubeconfig(&self, profile: Profile) -> Result<Kubeconfig, Lack> {
        self.parse(&profile.path(), Kubeconfig::read)
    }

    /// The certificate, and any intermediates after it.
    pub(super) fn chain_of(&self, profile: Profile) -> Result<Vec<ParsedCertificate>, Lack> {
        self.part_of(profile, Slot::Certificate, |file| read_certificates(file, "certificate"))
    }

    pub(super) fn key_of(&self, profile: Profile, crypto: &dyn Crypto) -> Result<SigningKey, Lack> {
        self.part_of(profile, Slot::Key, |file| SigningKey::read(file, None, crypto))
    }

    /// From a file of its own, from the kubeconfig, or from the file that the kubeconfig names.
    pub(super) fn part_of<T>(
        &self,
        profile: Profile,
        slot: Slot,
        parse: impl FnOnce(&[u8]) -> Result<T, InputError>,
    ) -> Result<T, Lack> {
        if !profile.is_kubeconfig() {
            return self.parse(&if slot == Slot::Key { profile.key_path() } else { profile.path() }, parse);
        }
        let kubeconfig = self.kubeconfig(profile)?;
        let unreadable = |why: String| Lack::Unreadable(profile.path(), why);
        match (kubeconfig.embedded(slot).map_err(|error| unreadable(error.to_string()))?, kubeconfig.path(slot)) {
            (Some(file), _) => parse(&file).map_err(|error| unreadable(error.to_string())),
            (None, Some(path)) => self.parse(path, parse),
            (None, None) => Err(unreadable(format!("it has no {}", slot.key()))),
        }
    }

    pub(super) fn authority(&self, ca: &Ca, crypto: &dyn Crypto) -> Result<(Authority, CaKey), InputError> {
        let certificate_path = ca.certificate_path();
        let key_path = ca.key_path();
        let certificate = self.content(&certificate_path).map_err(|lack| InputError::from(lack).of_ca())?;
        if let Some(key) = self.given_key(ca) {
            return key.open(certificate, self.password(), crypto).map_err(|error| error.at(certificate_path));
        }
        if !self.has(&key_path) {
            let message = format!("there is no {key_path}: the CA is external, so name the folder that has its key");
            return Err(InputError::authority(message).with_option("cas").with_option("caKey"));
        }
        let key = self.content(&key_path).map_err(|lack| InputError::from(lack).of_ca())?;
        KeySource::File(key.to_vec().into())
            .open(certificate, self.password(), crypto)
            .map_err(|error| error.at(key_path))
    }
}

/// A root in common is not enough, nor is the key under another name.
pub(super) fn check_signer(
    ca: &Ca,
    trusted: &[ParsedCertificate],
    signer: &Authority,
    now: Timestamp,
) -> Result<(), InputError> {
    let signer = signer.valid_at(now);
    let own = signer.certificate();
    if trusted.iter().any(|held| (&held.raw_key, &held.raw_subject) == (&own.raw_key, &own.raw_subject)) {
        return Ok(());
    }
    Err(InputError::authority(format!("{} is another CA than the one that would sign", ca.certificate_path())))
}

pub(super) fn shares_a_key(some: &[ParsedCertificate], others: &[ParsedCertificate]) -> bool {
    some.iter().any(|one| others.iter().any(|other| one.raw_key == other.raw_key))
}

/// As a kubeconfig's copy does, once the CA has been renewed with its old key.
pub(super) fn ends_sooner(copies: &[ParsedCertificate], cas: &[ParsedCertificate]) -> bool {
    let end = |some: &[ParsedCertificate]| some.iter().map(|ca| ca.not_after).max();
    shares_a_key(copies, cas) && end(copies) < end(cas)
}

impl From<Lack> for InputError {
    fn from(lack: Lack) -> Self {
        Self::damaged(match lack {
            Lack::Missing(path) => format!("{path} is missing"),
            Lack::Unreadable(path, why) => format!("{path}: {why}"),
        })
    }
}

/// From a mapping of paths to files.
impl<'de> Deserialize<'de> for PkiFolder {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let given = BTreeMap::<String, read::File>::deserialize(deserializer)?;
        let files = given.into_iter().map(|(path, file)| (path, File { content: file.content, mode: None }));
        Ok(Self { files: files.collect(), ..Self::default() })
    }
}

/// Shows no content.
impl fmt::Debug for PkiFolder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.files.keys()).finish()
    }
}

#[cfg(feature = "schema")]
crate::schema::format_of!(PkiFolder, "folder");
