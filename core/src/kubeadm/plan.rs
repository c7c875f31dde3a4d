//! What a command would write, and the steps that all of them share.

use alloc::format;
use alloc::rc::Rc;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;
use core::time::Duration;

use rand_core::TryCryptoRng;
use serde::{Serialize, Serializer};
use zeroize::Zeroizing;

use super::access::RequiredAccess;
use super::folder::PkiFolder;
use super::instructions::Instruction;
use super::layout::counterpart;
use super::options::RotationStep;
use super::profile::{CLUSTER_CA, Ca, Profile, SERVICE_ACCOUNT_KEY, SERVICE_ACCOUNT_PUBLIC};
use crate::crypto::{Crypto, KeyType, PublicKey, SigningKey};
use crate::enroll::Credential;
use crate::error::{ErrorCode, InputError};
use crate::issue::{Authority, CaKey, Grant, Lifetime, prepare_certificate};
use crate::read::{Kubeconfig, holds_certificates, inspect_certificate, read_certificates};
use crate::report::{CertificateInfo, Code, Finding};
use crate::request::contains_private_key;
use crate::text::listed;
use crate::time::{DAY, Timestamp};
use crate::trust::is_same_ca;
use crate::x509::{AltNames, ParsedCertificate, Role, pem};

const DEFAULT_LIFETIME: Duration = Duration::from_secs(365 * DAY);

/// What to write into a folder. Nothing has been written yet.
#[derive(Debug, Default, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct PkiPlan {
    /// The files, in the order of writing. A key comes right before its certificate, and the two must be replaced together.
    pub files: Vec<NewFile>,
    /// The paths that are there already, and stay.
    pub kept: Vec<String>,
    /// What is wrong with the rest, or worth knowing. The field is the path.
    pub findings: Vec<Finding>,
    /// The components to restart afterwards.
    pub restart: Vec<&'static str>,
    /// What the cluster must allow before anything is written, or a new identity is locked out.
    pub access: Vec<RequiredAccess>,
    /// The paths to delete, in this order, once the files are written.
    pub remove: Vec<String>,
    /// What a person must do after a change to a CA, in this order.
    pub instructions: Vec<Instruction>,
    /// For a rotation, where each CA then stands.
    pub rotations: Vec<Rotation>,
    /// What a renewal leaves out of date outside the folder.
    #[doc(hidden)]
    #[serde(skip)]
    pub reminders: Vec<&'static str>,
}

/// Where the replacing of one CA stands.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Rotation {
    /// The CA's name.
    pub ca: &'static str,
    /// The last step that was begun, if any.
    pub step: Option<RotationStep>,
    /// This is false if that step was interrupted.
    pub is_complete: bool,
    /// Whether what was interrupted is the undoing of that step.
    pub is_undoing: bool,
    /// The step to take now. There is none after `finish`.
    pub next: Option<RotationStep>,
    /// The CA that is replaced.
    pub old: Option<CertificateInfo>,
    /// The CA that takes its place.
    pub new: Option<CertificateInfo>,
    /// The paths whose certificate is from the old CA, and has not expired.
    pub on_old_ca: Vec<String>,
    /// After `switch`, until when a certificate of the old CA may be in use outside the folder.
    pub in_use_until: Option<Timestamp>,
}

/// One file of a plan. It serialises with its content, which may be a key.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct NewFile {
    /// The path in the folder, such as `pki/apiserver.crt`.
    pub path: String,
    /// The file's text.
    #[serde(serialize_with = "as_text")]
    #[cfg_attr(feature = "schema", schemars(with = "String"))]
    pub content: Zeroizing<String>,
    /// Whether it holds a private key, and so gets mode 0600 if it is new.
    pub is_secret: bool,
    /// The new certificate in it.
    pub certificate: Option<CertificateInfo>,
}

impl PkiPlan {
    /// Fails if writing through a link would replace a file that something else needs, as when `apiserver.key` is
    /// `sa.key`. `are_linked` says whether two different paths lead to the same file.
    #[doc(hidden)]
    pub fn check_links(&self, mut are_linked: impl FnMut(&str, &str) -> bool) -> Result<(), InputError> {
        let known = PkiFolder::new().paths();
        for path in self.files.iter().map(|file| file.path.as_str()) {
            for other in &known {
                let is_combined = *other == counterpart(path);
                // Two pairs may be linked, if both the certificates and the keys are.
                if are_linked(path, other) && !is_combined && !are_linked(&counterpart(path), &counterpart(other)) {
                    let problem = format!("{path} is the same file as {other}, which a new one would break");
                    return Err(InputError::call(format!("{problem}: give each a file of its own")));
                }
            }
        }
        Ok(())
    }
}

/// Builds a plan, and applies each new file to its own copy of the folder so that later steps see it.
pub(super) struct Planner<'a, R: ?Sized> {
    pub(super) plan: PkiPlan,
    pub(super) folder: PkiFolder,
    /// The folder that has the CAs' keys, if they are not in `folder`.
    pub(super) cas: Option<&'a PkiFolder>,
    pub(super) now: Timestamp,
    pub(super) rng: &'a mut R,
    pub(super) crypto: &'a dyn Crypto,
    /// The CAs besides the signer whose certificates are renewed without checking their names.
    pub(super) trusted_issuers: Vec<ParsedCertificate>,
    lifetime: Duration,
    loaded: Vec<(&'static Ca, Rc<(Authority, CaKey)>)>,
}

impl<'a, R: TryCryptoRng + ?Sized> Planner<'a, R> {
    pub(super) fn new(
        folder: &PkiFolder,
        cas: Option<&'a PkiFolder>,
        lifetime: Option<Duration>,
        now: Timestamp,
        rng: &'a mut R,
        crypto: &'a dyn Crypto,
    ) -> Result<Self, InputError> {
        let lifetime = lifetime.unwrap_or(DEFAULT_LIFETIME);
        if lifetime.as_secs() == 0 {
            return Err(InputError::invalid("durationSeconds", "the lifetime must be at least one second"));
        }
        let (plan, folder) = (PkiPlan::default(), folder.clone());
        Ok(Self { plan, folder, cas, now, rng, crypto, trusted_issuers: Vec::new(), lifetime, loaded: Vec::new() })
    }

    pub(super) fn warn(&mut self, code: Code, path: &str, message: impl Into<String>, help: &str) {
        self.plan.findings.push(code.warning(String::from(path), message, help));
    }

    /// Warns if a control plane's folder lacks kubeconfigs of `profiles`, as when it has only the certificates.
    pub(super) fn warn_of_absent_kubeconfigs(&mut self, profiles: impl Iterator<Item = Profile>, outcome: &str) {
        // `super-admin.conf` is optional.
        let expected = profiles.filter(|profile| profile.is_kubeconfig() && *profile != Profile::SuperAdmin);
        let absent = Vec::from_iter(expected.map(Profile::path).filter(|path| !self.folder.has(path)));
        if !absent.is_empty() && self.folder.has(&Profile::ApiServer.path()) {
            let message = format!("the folder lacks {}, {outcome}", listed(absent.iter().cloned()));
            let help = "run this on the folder that has the kubeconfigs, such as /etc/kubernetes. If the certificates are not in its pki folder, add a configuration whose certificatesDir names theirs";
            self.warn(Code::FileMissing, &absent[0], message, help);
        }
    }

    pub(super) fn add_public(&mut self, path: &str, content: String) -> &mut NewFile {
        self.add(path, content.into(), false)
    }

    pub(super) fn add_secret(&mut self, path: &str, content: Zeroizing<String>) -> &mut NewFile {
        if self.folder.mode(path).is_some_and(|mode| mode & 0o004 != 0) {
            let message = "the old key was readable by all, and the new one is for its owner and its group alone";
            let help = "before you restart a service that does not run as root, give the file that service's group";
            self.warn(Code::PermissionsLoose, path, message, help);
        }
        self.add(path, content, true)
    }

    /// Replaces any earlier file of the plan at this path, but keeps the description of its certificate.
    fn add(&mut self, path: &str, content: Zeroizing<String>, is_secret: bool) -> &mut NewFile {
        self.folder.insert(path, Ok(content.as_bytes()), None);
        let earlier = self.plan.files.extract_if(.., |file| file.path == path).last();
        let certificate = earlier.and_then(|file| file.certificate);
        self.plan.files.push_mut(NewFile { path: path.into(), content, is_secret, certificate })
    }

    /// Replaces a cluster's CAs in every kubeconfig for which `rewrite` returns new ones.
    pub(super) fn rewrite_kubeconfig_cas(&mut self, rewrite: impl Fn(&[ParsedCertificate]) -> Option<String>) {
        for (path, mut kubeconfig) in self.folder.kubeconfigs() {
            if kubeconfig.rewrite_cas(|file| rewrite(&read_certificates(file, "CA").ok()?)) {
                self.add_secret(&path, kubeconfig.to_yaml());
            }
        }
    }

    pub(super) fn set_authority(&mut self, ca: &'static Ca, authority: Authority, key: CaKey) {
        self.loaded.insert(0, (ca, Rc::new((authority, key))));
    }

    pub(super) fn new_key(&mut self, key_type: KeyType) -> Result<SigningKey, InputError> {
        check_key_type(key_type).map_err(|error| error.with_option("keyType"))?;
        SigningKey::generate(key_type, self.rng, self.crypto)
    }

    /// Loads the key at `path`, which an interrupted run may have left, or else creates it.
    pub(super) fn key_at(&mut self, path: &str, key_type: KeyType) -> Result<SigningKey, InputError> {
        if self.folder.has(path) {
            return Ok(self.folder.key(path, self.crypto)?);
        }
        let key = self.new_key(key_type)?;
        self.add_secret(path, key.to_traditional_pem());
        Ok(key)
    }

    /// Loads a CA and its key, once for each plan.
    pub(super) fn authority(&mut self, ca: &'static Ca) -> Result<Rc<(Authority, CaKey)>, InputError> {
        if let Some((_, loaded)) = self.loaded.iter().find(|(known, _)| *known == ca) {
            return Ok(loaded.clone());
        }
        let loaded = Rc::new(self.cas.unwrap_or(&self.folder).authority(ca, self.crypto)?);
        self.loaded.push((ca, loaded.clone()));
        Ok(loaded)
    }

    /// Fails unless `cas` has the signer's own name and key. A common root is not enough.
    pub(super) fn check_signer(
        &self,
        ca: &Ca,
        cas: &[ParsedCertificate],
        signer: &Authority,
    ) -> Result<(), InputError> {
        let signer = signer.valid_at(self.now);
        if cas.iter().any(|cert| is_same_ca(cert, signer.certificate())) {
            return Ok(());
        }
        Err(InputError::authority(format!("{} is another CA than the one that would sign", ca.certificate_path())))
    }

    /// Has the profile's CA issue a certificate, and returns its PEM. `subject` is the content of the name's SEQUENCE.
    pub(super) fn issue(
        &mut self,
        profile: Profile,
        subject: Vec<u8>,
        key: &PublicKey,
        alt_names: AltNames,
        extra_usages: &[String],
    ) -> Result<String, InputError> {
        let (ca, ca_key) = &*self.authority(profile.ca())?;
        let (usages, lifetime) = (profile.usages(extra_usages), Lifetime::Exact(self.lifetime));
        let grant = Grant { subject, key: key.clone(), usages, alt_names, role: Role::Leaf, lifetime };
        let unsigned = prepare_certificate(&grant, Some(ca), Vec::new(), self.now, self.rng)?;
        let certificate = ca_key.sign(unsigned, self.rng, self.crypto)?;
        self.plan.findings.extend(certificate.findings.into_iter().map(|finding| at_path(&profile.path(), finding)));
        Ok(certificate.pem)
    }

    /// Adds a certificate, after its key if that is new. A file that held both the certificate and the key still does.
    pub(super) fn add_certificate(
        &mut self,
        profile: Profile,
        pem: String,
        new_key: Option<&SigningKey>,
    ) -> Result<(), InputError> {
        let (path, key_path) = (profile.path(), profile.key_path());
        let info = inspect_certificate(pem.as_bytes())?;
        let combined = |key: &SigningKey| Zeroizing::new([pem.as_str(), &key.to_traditional_pem()].concat());
        if let Some(key) = new_key {
            let is_combined = self.folder.file_passes(&key_path, holds_certificates);
            self.add_secret(&key_path, if is_combined { combined(key) } else { key.to_traditional_pem() });
        }
        let file = match new_key {
            _ if !self.folder.file_passes(&path, contains_private_key) => self.add_public(&path, pem),
            Some(key) => self.add_secret(&path, combined(key)),
            None => self.add_secret(&path, combined(&self.folder.key(&path, self.crypto)?)),
        };
        file.certificate = Some(info);
        Ok(())
    }

    pub(super) fn add_kubeconfig(&mut self, profile: Profile, kubeconfig: &Kubeconfig) -> Result<(), InputError> {
        let info = kubeconfig.client_certificate()?.map(|file| inspect_certificate(&file)).transpose()?;
        self.add_secret(&profile.path(), kubeconfig.to_yaml()).certificate = info;
        Ok(())
    }

    pub(super) fn credential(&self, pem: &str, key: &SigningKey) -> Result<Credential, InputError> {
        Credential::read(pem.as_bytes(), key.to_pem().as_bytes(), self.crypto)
    }

    /// The cluster CA's certificates as PEM, without the key that its file may also hold.
    pub(super) fn cluster_ca_pem(&self) -> Result<String, InputError> {
        Ok(pem::encode_certificates(&self.folder.ca_certificates(&CLUSTER_CA)?))
    }

    pub(super) fn add_service_account_pair(&mut self, key_type: KeyType, has_old_ca: bool) -> Result<(), InputError> {
        if self.folder.has(SERVICE_ACCOUNT_PUBLIC) {
            if self.folder.has(SERVICE_ACCOUNT_KEY) {
                self.plan.kept.push(SERVICE_ACCOUNT_KEY.into());
            } else {
                let message = format!("{SERVICE_ACCOUNT_PUBLIC} has no key");
                let help = "copy it from another control plane";
                self.plan.findings.push(Code::FileMissing.error(SERVICE_ACCOUNT_KEY, message, help));
            }
            return Ok(());
        }
        if has_old_ca && !self.folder.has(SERVICE_ACCOUNT_KEY) {
            let message = "the service-account pair is new, and all control planes of a cluster must have the same";
            let help = "unless the cluster is new too, copy sa.key and sa.pub from a backup or another control plane";
            self.warn(Code::KeyCreated, SERVICE_ACCOUNT_KEY, message, help);
        }
        let public = self.key_at(SERVICE_ACCOUNT_KEY, key_type)?.public_key().to_der();
        self.add_public(SERVICE_ACCOUNT_PUBLIC, pem::encode("PUBLIC KEY", &public));
        Ok(())
    }
}

pub(super) fn check_key_type(key_type: KeyType) -> Result<(), InputError> {
    if key_type == KeyType::Ed25519 {
        let message = "kubeadm and service-account tokens take no Ed25519 key: choose RSA or ECDSA";
        return Err(InputError::new(ErrorCode::OptionInvalid, message));
    }
    Ok(())
}

pub(super) fn key_type_of(certificate: &ParsedCertificate) -> KeyType {
    certificate.key.as_ref().map(KeyType::like).unwrap_or_default()
}

/// Makes the finding refer to a file of the folder.
pub(super) fn at_path(path: &str, finding: Finding) -> Finding {
    Finding { field: String::from(path).into(), ..finding }
}

fn as_text<S: Serializer>(content: &str, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(content)
}

/// Shows only the path, because the content may be a key.
impl fmt::Debug for NewFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "NewFile({})", self.path)
    }
}
