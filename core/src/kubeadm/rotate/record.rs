//! The file that says where a CA's rotation stands. It is a stored format, and holds nothing secret.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

use crate::error::InputError;
use crate::kubeadm::folder::{PkiFolder, shares_a_key};
use crate::kubeadm::options::RotationStep;
use crate::kubeadm::profile::Ca;
use crate::read::read_certificates;
use crate::report::CertificateInfo;
use crate::time::Timestamp;
use crate::x509::{ParsedCertificate, pem};

const VERSION: u32 = 1;

/// What the files are to say. Each step makes them say it, from wherever an earlier run has stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Phase {
    /// A start is undone.
    Abandoned,
    Started,
    Switched,
    Finished,
}

#[derive(Clone)]
pub(super) struct Record {
    pub(super) phase: Phase,
    /// False from a step's first write to its last.
    pub(super) is_complete: bool,
    /// The CA's own certificate, and then any above it. It is empty once the rotation is over.
    pub(super) old: Vec<ParsedCertificate>,
    pub(super) new: Vec<ParsedCertificate>,
    /// When the CA that does not sign now last did.
    pub(super) switched_at: Option<Timestamp>,
    /// When the last of the certificates that were then replaced ends.
    pub(super) replaced_until: Option<Timestamp>,
    /// Whether the new CA came with another node's record. That node speaks for the cluster.
    pub(super) follows: bool,
    /// The hashes of the keys of all CAs that this rotation and earlier ones have withdrawn.
    pub(super) withdrawn: Vec<String>,
    /// The names of all the CAs that the last step was taken for.
    pub(super) step_cas: Vec<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Stored {
    version: u32,
    phase: Phase,
    complete: bool,
    old: String,
    new: String,
    switched_at: Option<Timestamp>,
    replaced_until: Option<Timestamp>,
    follows: bool,
    #[serde(default)]
    withdrawn: Vec<String>,
    #[serde(default)]
    step_cas: Vec<String>,
}

impl Phase {
    pub(super) fn step(self) -> RotationStep {
        match self {
            Self::Abandoned | Self::Started => RotationStep::Start,
            Self::Switched => RotationStep::Switch,
            Self::Finished => RotationStep::Finish,
        }
    }

    pub(super) fn trusts_both(self) -> bool {
        matches!(self, Self::Started | Self::Switched)
    }
}

impl Record {
    pub(super) fn start(old: Vec<ParsedCertificate>, new: Vec<ParsedCertificate>) -> Self {
        Self {
            phase: Phase::Started,
            is_complete: false,
            old,
            new,
            switched_at: None,
            replaced_until: None,
            follows: false,
            withdrawn: Vec::new(),
            step_cas: Vec::new(),
        }
    }

    pub(super) fn read(folder: &PkiFolder, ca: &Ca) -> Result<Option<Self>, InputError> {
        let path = ca.rotation_path();
        if !folder.has(&path) {
            return Ok(None);
        }
        let record = folder.parse(&path, Self::parse)?;
        let is_in_use = |held: Vec<_>| shares_a_key(&held, &record.new) || shares_a_key(&held, &record.old);
        match folder.certificates(&ca.certificate_path()).map_or(true, is_in_use) {
            true => Ok(Some(record)),
            false if !record.phase.trusts_both() => Ok(None),
            false => Err(InputError::call(format!("{path} is about other CAs than {} has", ca.certificate_path()))),
        }
    }

    fn parse(file: &[u8]) -> Result<Self, InputError> {
        let stored = serde_json::from_str::<Stored>(&crate::read::decode_text(file)).ok();
        let stored = stored.filter(|stored| stored.version == VERSION);
        let stored = stored.ok_or_else(|| InputError::damaged("it is damaged, or from a later version of csrkit"))?;
        let is_over = stored.phase == Phase::Finished && stored.old.is_empty();
        Ok(Self {
            phase: stored.phase,
            is_complete: stored.complete,
            old: if is_over { Vec::new() } else { read_certificates(stored.old.as_bytes(), "old CA")? },
            new: read_certificates(stored.new.as_bytes(), "new CA")?,
            switched_at: stored.switched_at,
            replaced_until: stored.replaced_until,
            follows: stored.follows,
            withdrawn: stored.withdrawn,
            step_cas: stored.step_cas,
        })
    }

    pub(super) fn to_json(&self) -> String {
        let stored = Stored {
            version: VERSION,
            phase: self.phase,
            complete: self.is_complete,
            old: pem::encode_certificates(&self.old),
            new: pem::encode_certificates(&self.new),
            switched_at: self.switched_at,
            replaced_until: self.replaced_until,
            follows: self.follows,
            withdrawn: self.withdrawn.clone(),
            step_cas: self.step_cas.clone(),
        };
        serde_json::to_string_pretty(&stored).unwrap_or_default() + "\n"
    }

    /// The step that leads to this phase, and whether it is undone.
    pub(super) fn last_step(&self) -> (RotationStep, bool) {
        match self.phase {
            Phase::Started if self.switched_at.is_some() => (RotationStep::Switch, true),
            phase => (phase.step(), phase == Phase::Abandoned),
        }
    }

    /// The CA that signs in this phase, and then the other.
    pub(super) fn roles(&self) -> [&[ParsedCertificate]; 2] {
        match self.phase {
            Phase::Abandoned | Phase::Started => [&self.old, &self.new],
            Phase::Switched | Phase::Finished => [&self.new, &self.old],
        }
    }

    /// What a file that holds these CAs must hold. The signer comes first, where kubeadm looks for it.
    pub(super) fn arrange(&self, held: &[ParsedCertificate]) -> String {
        let [signer, other] = self.roles();
        let other = other.iter().filter(|ca| self.phase.trusts_both() && signer.iter().all(|own| own.der != ca.der));
        let is_foreign = |ca: &&ParsedCertificate| !self.concerns(core::slice::from_ref(ca));
        pem::encode_certificates(signer.iter().chain(other).chain(held.iter().filter(is_foreign)))
    }

    pub(super) fn concerns(&self, held: &[ParsedCertificate]) -> bool {
        shares_a_key(held, &self.old) || shares_a_key(held, &self.new)
    }
}

/// The SHA-256 of the public key in hex, which is also what kubeadm pins a cluster's CA by.
pub(super) fn key_hash(ca: &ParsedCertificate) -> Option<String> {
    CertificateInfo::new(ca).key.sha256
}
