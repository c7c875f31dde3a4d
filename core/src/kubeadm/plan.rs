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
use super::options::RotationStep;
use super::profile::{Ca, Profile, SERVICE_ACCOUNT_KEY, SERVICE_ACCOUNT_PUBLIC};
use crate::crypto::{Crypto, KeyType, PublicKey, SigningKey};
use crate::enroll::Credential;
use crate::error::{ErrorCode, InputError};
use crate::issue::{Authority, CaKey, Grant, Lifetime, prepare_certificate};
use crate::read::{Kubeconfig, contains_private_key, holds_certificates, inspect_certificate, read_certificates};
use crate::report::{CertificateInfo, Code, Finding};
use crate::time::{DAY, Timestamp};
use crate::x509::{AltNames, ParsedCertificate, Role, Usages, pem};

const DEFAULT_LIFETIME: Duration = Duration::from_secs(365 * DAY);

/// What to write into a folder. Nothing has been written yet.
#[derive(Debug, Default, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct PkiPlan {
    /// In the order of writing. A key comes right before its certificate, and the two must be replaced together.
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
    /// False if that step was interrupted.
    pub is_complete: bool,
    /// Whether what was interrupted is the undoing of that step.
    pub is_undoing: bool,
    /// The step to take now. There is none after `finish`.
    pub next: Option<RotationStep>,
    /// The CA that is replaced.
    pub old: Option<CertificateInfo>,
    /// The one that takes its place.
    pub new: Option<CertificateInfo>,
    /// The paths whose certificate is from the old CA, and has not expired.
    pub on_old_ca: Vec<String>,
    /// After `switch`, until when a certificate of the old CA may be in use outside the folder.
    pub in_use_until: Option<Timestamp>,
}

impl Rotation {
    pub(super) fn idle(ca: &'static str) -> Self {
        Self {
            ca,
            step: None,
            is_complete: true,
            is_undoing: false,
            next: Some(RotationStep::Start),
            old: None,
            new: None,
            on_old_ca: Vec::new(),
            in_use_until: None,
        }
    }
}

/// One file of a plan. It serialises with its content, which may be a key.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct NewFile {
    /// Such as `pki/apiserver.crt`.
    pub path: String,
    /// The text.
    #[serde(serialize_with = "as_text")]
    #[cfg_attr(feature = "schema", schemars(with = "String"))]
    pub content: Zeroizing<String>,
    /// Whether it holds a private key, and so gets mode 0600 if it is new.
    pub is_secret: bool,
    /// The new certificate in it.
    pub certificate: Option<CertificateInfo>,
}

/// What one of kubeadm's certificates says.
pub(super) struct Leaf<'a> {
    /// The content of its SEQUENCE.
    pub(super) subject: &'a [u8],
    pub(super) key: &'a PublicKey,
    pub(super) usages: Usages,
    pub(super) alt_names: &'a AltNames,
}

pub(super) struct Planner<'a, R: ?Sized> {
    pub(super) plan: PkiPlan,
    /// The folder as it will be.
    pub(super) folder: PkiFolder,
    pub(super) now: Timestamp,
    pub(super) rng: &'a mut R,
    pub(super) crypto: &'a dyn Crypto,
    /// Besides the signer, the CAs whose word for a certificate's names is taken.
    pub(super) vouchers: Vec<ParsedCertificate>,
    lifetime: Duration,
    loaded: Vec<(&'static Ca, Rc<(Authority, CaKey)>)>,
}

impl<'a, R: TryCryptoRng + ?Sized> Planner<'a, R> {
    pub(super) fn new(
        folder: &PkiFolder,
        lifetime: Option<Duration>,
        now: Timestamp,
        rng: &'a mut R,
        crypto: &'a dyn Crypto,
    ) -> Result<Self, InputError> {
        // Or the plan would make anew what is there, and writing it would destroy that.
        folder.check_paths()?;
        Self::of_any_paths(folder, lifetime, now, rng, crypto)
    }

    pub(super) fn of_any_paths(
        folder: &PkiFolder,
        lifetime: Option<Duration>,
        now: Timestamp,
        rng: &'a mut R,
        crypto: &'a dyn Crypto,
    ) -> Result<Self, InputError> {
        let lifetime = lifetime.unwrap_or(DEFAULT_LIFETIME);
        if lifetime.as_secs() == 0 {
            return Err(InputError::invalid("durationSeconds", "the lifetime must be at least one second"));
        }
        Ok(Self {
            plan: PkiPlan::default(),
            folder: folder.clone(),
            now,
            rng,
            crypto,
            vouchers: Vec::new(),
            lifetime,
            loaded: Vec::new(),
        })
    }

    pub(super) fn add(
        &mut self,
        path: String,
        content: Zeroizing<String>,
        is_secret: bool,
        certificate: Option<CertificateInfo>,
    ) {
        if is_secret && self.folder.mode(&path).is_some_and(|mode| mode & 0o004 != 0) {
            let message = "the old key was readable by all, and the new one is for its owner and its group alone";
            let help = "before you restart a service that does not run as root, give the file that service's group";
            self.plan.findings.push(Code::PermissionsLoose.warning(path.clone(), message, help));
        }
        self.folder.insert(&path, Ok(content.as_bytes()), None);
        let earlier = self.plan.files.extract_if(.., |file| file.path == path).last();
        let certificate = certificate.or(earlier.and_then(|file| file.certificate));
        self.plan.files.push(NewFile { path, content, is_secret, certificate });
    }

    /// In every kubeconfig, puts what `rewrite` returns in place of a cluster's CAs.
    pub(super) fn rewrite_kubeconfig_cas(&mut self, rewrite: impl Fn(&[ParsedCertificate]) -> Option<String>) {
        for (path, mut kubeconfig) in self.folder.kubeconfigs() {
            if kubeconfig.rewrite_cas(|file| rewrite(&read_certificates(file, "CA").ok()?)) {
                self.add(path, kubeconfig.to_yaml(), true, None);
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

    /// The one at `path`, which an interrupted run may have left; or else a new one.
    pub(super) fn key_at(&mut self, path: &str, key_type: KeyType) -> Result<SigningKey, InputError> {
        if self.folder.has(path) {
            return Ok(self.folder.key(path, self.crypto)?);
        }
        let key = self.new_key(key_type)?;
        self.add(path.into(), key.to_traditional_pem(), true, None);
        Ok(key)
    }

    /// From `cas`, or else from the folder itself. Each is loaded once.
    pub(super) fn authority(
        &mut self,
        ca: &'static Ca,
        cas: Option<&PkiFolder>,
    ) -> Result<Rc<(Authority, CaKey)>, InputError> {
        if let Some((_, loaded)) = self.loaded.iter().find(|(known, _)| *known == ca) {
            return Ok(loaded.clone());
        }
        let loaded = Rc::new(cas.unwrap_or(&self.folder).authority(ca, self.crypto)?);
        self.loaded.push((ca, loaded.clone()));
        Ok(loaded)
    }

    /// The PEM of a certificate from the profile's CA.
    pub(super) fn issue(
        &mut self,
        profile: Profile,
        leaf: &Leaf<'_>,
        cas: Option<&PkiFolder>,
    ) -> Result<String, InputError> {
        let (ca, key) = &*self.authority(profile.ca(), cas)?;
        let grant = Grant {
            subject: leaf.subject.into(),
            key: leaf.key.clone(),
            usages: leaf.usages,
            alt_names: leaf.alt_names.clone(),
            role: Role::Leaf,
            lifetime: Lifetime::Exact(self.lifetime),
        };
        let unsigned = prepare_certificate(&grant, Some(ca), Vec::new(), self.now, self.rng)?;
        let certificate = key.sign(unsigned, self.rng, self.crypto)?;
        self.note(&profile.path(), certificate.findings);
        Ok(certificate.pem)
    }

    /// For the key that is there. If the old certificate's file holds it, so does the new one.
    pub(super) fn add_certificate(&mut self, profile: Profile, pem: String) -> Result<(), InputError> {
        let path = profile.path();
        let info = inspect_certificate(pem.as_bytes())?;
        if self.folder.holds(&path, contains_private_key) {
            let key = self.folder.key(&path, self.crypto)?;
            self.add(path, combined(&pem, &key), true, Some(info));
        } else {
            self.add(path, pem.into(), false, Some(info));
        }
        Ok(())
    }

    /// A file that held both the certificate and its key still does: the two paths may be one file.
    pub(super) fn replace_pair(&mut self, profile: Profile, pem: String, key: &SigningKey) -> Result<(), InputError> {
        let path = profile.path();
        let key_path = profile.key_path();
        let info = inspect_certificate(pem.as_bytes())?;
        let is_key_combined = self.folder.holds(&key_path, holds_certificates);
        self.add(key_path, if is_key_combined { combined(&pem, key) } else { key.to_traditional_pem() }, true, None);
        let is_combined = self.folder.holds(&path, contains_private_key);
        self.add(path, if is_combined { combined(&pem, key) } else { pem.into() }, is_combined, Some(info));
        Ok(())
    }

    pub(super) fn add_kubeconfig(&mut self, profile: Profile, kubeconfig: &Kubeconfig) -> Result<(), InputError> {
        let info = kubeconfig.client_certificate()?.map(|file| inspect_certificate(&file)).transpose()?;
        self.add(profile.path(), kubeconfig.to_yaml(), true, info);
        Ok(())
    }

    pub(super) fn credential(&self, pem: &str, key: &SigningKey) -> Result<Credential, InputError> {
        Credential::read(pem.as_bytes(), key.to_pem().as_bytes(), self.crypto)
    }

    /// Only certificates, though the CA's file may hold its key too.
    pub(super) fn ca_pem(&self, ca: &Ca) -> Result<String, InputError> {
        let certificates: Vec<ParsedCertificate> = self.folder.certificates(&ca.certificate_path())?;
        Ok(pem::encode_certificates(&certificates))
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
            self.plan.findings.push(Code::KeyCreated.warning(SERVICE_ACCOUNT_KEY, message, help));
        }
        let public = self.key_at(SERVICE_ACCOUNT_KEY, key_type)?.public_key().to_der();
        self.add(SERVICE_ACCOUNT_PUBLIC.into(), pem::encode("PUBLIC KEY", &public).into(), false, None);
        Ok(())
    }

    pub(super) fn note(&mut self, path: &str, findings: impl IntoIterator<Item = Finding>) {
        self.plan
            .findings
            .extend(findings.into_iter().map(|finding| Finding { field: String::from(path).into(), ..finding }));
    }
}

pub(super) fn check_key_type(key_type: KeyType) -> Result<(), InputError> {
    if key_type == KeyType::Ed25519 {
        let message = "kubeadm and service-account tokens take no Ed25519 key: choose RSA or ECDSA";
        return Err(InputError::new(ErrorCode::OptionInvalid, message));
    }
    Ok(())
}

fn combined(certificate: &str, key: &SigningKey) -> Zeroizing<String> {
    [certificate, &key.to_traditional_pem()].concat().into()
}

fn as_text<S: Serializer>(content: &str, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(content)
}

/// Shows no content.
impl fmt::Debug for NewFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "NewFile({})", self.path)
    }
}
