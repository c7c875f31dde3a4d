//! The file that says where a CA's rotation stands. It is a stored format, and holds nothing secret.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use serde::{Deserialize, Serialize, Serializer};

use crate::error::InputError;
use crate::kubeadm::folder::{PkiFolder, shares_a_key};
use crate::kubeadm::options::RotationStep;
use crate::kubeadm::profile::Ca;
use crate::read::{decode_text, read_certificates};
use crate::report::CertificateInfo;
use crate::time::Timestamp;
use crate::x509::{ParsedCertificate, pem};

const VERSION: u32 = 1;

/// The state that the files must be in. A step brings them there from wherever an earlier run has stopped.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Phase {
    /// The start has been undone.
    Abandoned,
    #[default]
    Started,
    Switched,
    Finished,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Record {
    pub(super) version: u32,
    pub(super) phase: Phase,
    /// This is false from a step's first write to its last.
    #[serde(rename = "complete")]
    pub(super) is_complete: bool,
    /// The old CA's certificate, and then its issuers. It is empty once the rotation is over.
    #[serde(skip_deserializing, serialize_with = "as_pem")]
    pub(super) old: Vec<ParsedCertificate>,
    #[serde(skip_deserializing, serialize_with = "as_pem")]
    pub(super) new: Vec<ParsedCertificate>,
    /// When the signing CA last changed.
    pub(super) switched_at: Option<Timestamp>,
    /// When the last of the certificates that were replaced at that time expires.
    pub(super) replaced_until: Option<Timestamp>,
    /// Whether the new CA came with another node's record. Only that node prints the instructions for the cluster.
    pub(super) follows: bool,
    /// The hashes of the keys of all CAs that this rotation and earlier ones have withdrawn.
    #[serde(default)]
    pub(super) withdrawn: Vec<String>,
    /// The names of all the CAs that the last step was taken for.
    #[serde(default)]
    pub(super) step_cas: Vec<String>,
}

/// A record's CAs are parsed separately, so that an error can say what is wrong with a certificate.
#[derive(Deserialize)]
struct StoredCas {
    old: String,
    new: String,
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

    pub(super) fn signs_with_new(self) -> bool {
        matches!(self, Self::Switched | Self::Finished)
    }
}

impl Record {
    pub(super) fn start(old: Vec<ParsedCertificate>, new: Vec<ParsedCertificate>) -> Self {
        Self { version: VERSION, old, new, ..Self::default() }
    }

    /// A record of a rotation that is over is ignored if the CA has since been replaced in some other way.
    pub(super) fn read(folder: &PkiFolder, ca: &Ca) -> Result<Option<Self>, InputError> {
        let path = ca.rotation_path();
        if !folder.has(&path) {
            return Ok(None);
        }
        let record = folder.parse(&path, Self::parse)?;
        if folder.ca_certificates(ca).map_or(true, |cas| record.involves(&cas)) {
            Ok(Some(record))
        } else if record.phase.trusts_both() {
            Err(InputError::call(format!("{path} is about other CAs than {} has", ca.certificate_path())))
        } else {
            Ok(None)
        }
    }

    fn parse(file: &[u8]) -> Result<Self, InputError> {
        let text = decode_text(file);
        let (Ok(record @ Self { version: VERSION, .. }), Ok(StoredCas { old, new })) =
            (serde_json::from_str(&text), serde_json::from_str(&text))
        else {
            return Err(InputError::damaged("it is damaged, or from a later version of csrkit"));
        };
        let is_over = record.phase == Phase::Finished && old.is_empty();
        let old = if is_over { Vec::new() } else { read_certificates(old.as_bytes(), "old CA")? };
        Ok(Self { old, new: read_certificates(new.as_bytes(), "new CA")?, ..record })
    }

    pub(super) fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).unwrap_or_default() + "\n"
    }

    /// The step that leads to this phase, and whether it is undone.
    pub(super) fn last_step(&self) -> (RotationStep, bool) {
        match self.phase {
            Phase::Started if self.switched_at.is_some() => (RotationStep::Switch, true),
            phase => (phase.step(), phase == Phase::Abandoned),
        }
    }

    /// The chain of the CA that signs in this phase.
    pub(super) fn signer(&self) -> &[ParsedCertificate] {
        if self.phase.signs_with_new() { &self.new } else { &self.old }
    }

    pub(super) fn non_signer(&self) -> &[ParsedCertificate] {
        if self.phase.signs_with_new() { &self.old } else { &self.new }
    }

    /// The PEM that a bundle must have in this phase. The signer comes first, where kubeadm looks for it.
    pub(super) fn bundle_for(&self, bundle: &[ParsedCertificate]) -> String {
        let signer = self.signer();
        let other = if self.phase.trusts_both() { self.non_signer() } else { &[] };
        let other = other.iter().filter(|ca| signer.iter().all(|own| own.der != ca.der));
        let is_foreign = |ca: &&ParsedCertificate| !self.involves(core::slice::from_ref(ca));
        pem::encode_certificates(signer.iter().chain(other).chain(bundle.iter().filter(is_foreign)))
    }

    pub(super) fn involves(&self, bundle: &[ParsedCertificate]) -> bool {
        shares_a_key(bundle, &self.old) || shares_a_key(bundle, &self.new)
    }
}

/// The SHA-256 of the public key in hex. kubeadm pins a cluster's CA by the same hash.
pub(super) fn key_hash(ca: &ParsedCertificate) -> Option<String> {
    CertificateInfo::new(ca).key.sha256
}

fn as_pem<S: Serializer>(certificates: &[ParsedCertificate], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&pem::encode_certificates(certificates))
}
