//! The key of a pod's request, in either of its two forms, and the proof that the kubelet holds it.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use crate::crypto::{Crypto, Hash, PublicKey, Scheme};
use crate::objects::PodRequestSpec;
use crate::report::RequestInfo;
use crate::x509::{Csr, RefusedKey, parse_public_key, pem, verifies};

const MAX_BYTES: usize = 10240;

pub(crate) struct PodKey {
    pub(crate) key: PublicKey,
    /// The key's description, with whatever else a stub holds.
    pub(crate) info: RequestInfo,
    /// The field that holds the proof of possession.
    pub(crate) field: &'static str,
    /// Whether a stub has a subject, an extension or an attribute.
    pub(crate) requests_extras: bool,
}

/// Why a request has no key that could be certified.
pub(crate) enum KeyFault {
    /// The API server would refuse it, for this reason.
    Malformed(String),
    /// csrkit does not implement this type of key, but a newer API server may accept it.
    Unsupported(String),
}

impl PodKey {
    pub(crate) fn read(spec: &PodRequestSpec, crypto: &dyn Crypto) -> Result<Self, KeyFault> {
        match [&spec.stub, &spec.pkix_public_key, &spec.proof_of_possession].map(|field| !field.is_empty()) {
            [true, false, false] => Self::of_stub(&bytes_of("stubPKCS10Request", &spec.stub)?, crypto),
            [false, true, true] => Self::of_bare_key(spec, crypto),
            _ => Err(KeyFault::Malformed(
                "exactly one of (stubPKCS10Request) or (pkixPublicKey, proofOfPossession) must be set".into(),
            )),
        }
    }

    fn of_stub(der: &[u8], crypto: &dyn Crypto) -> Result<Self, KeyFault> {
        let rule = "stubPKCS10Request must be a valid PKCS#10 CSR";
        let malformed = |cause: &dyn core::fmt::Display| KeyFault::Malformed(format!("{rule}: {cause}"));
        let csr = Csr::parse(der).map_err(|cause| malformed(&cause))?;
        let key = csr.key.clone().map_err(|refused| KeyFault::of_key(refused, rule))?;
        if let Some(defect) = csr.defects.first() {
            return Err(malformed(&defect.problem));
        }
        Ok(Self {
            key,
            info: RequestInfo::new(&csr, csr.prove(crypto)),
            field: "spec.stubPKCS10Request",
            requests_extras: !(csr.subject.attributes.is_empty()
                && csr.extensions.is_empty()
                && csr.other_attributes.is_empty()),
        })
    }

    /// The proof is a signature over the Pod's UID, with SHA-256 whatever the key's size.
    fn of_bare_key(spec: &PodRequestSpec, crypto: &dyn Crypto) -> Result<Self, KeyFault> {
        let key = parse_public_key(&bytes_of("pkixPublicKey", &spec.pkix_public_key)?)
            .map_err(|refused| KeyFault::of_key(refused, "pkixPublicKey must be a valid PKIX-serialized public key"))?;
        let scheme = match key {
            PublicKey::Rsa { .. } => Scheme::RsaPssAnySalt(Hash::Sha256),
            PublicKey::Ecdsa { .. } => Scheme::Ecdsa(Hash::Sha256),
            PublicKey::Ed25519(_) => Scheme::Ed25519,
        };
        let proof = bytes_of("proofOfPossession", &spec.proof_of_possession)?;
        let is_valid = verifies(&key, scheme, spec.pod_uid.as_bytes(), &proof, crypto);
        let info = RequestInfo::of_key(&key, scheme, is_valid);
        Ok(Self { key, info, field: "spec.proofOfPossession", requests_extras: false })
    }
}

impl KeyFault {
    fn of_key(refused: RefusedKey, rule: &str) -> Self {
        if refused.is_unsupported {
            Self::Unsupported(refused.type_name)
        } else {
            Self::Malformed(format!("{rule}: {}", refused.problem))
        }
    }
}

impl From<KeyFault> for String {
    fn from(fault: KeyFault) -> Self {
        match fault {
            KeyFault::Malformed(problem) => problem,
            KeyFault::Unsupported(type_name) => format!("csrkit cannot read a key of type {type_name}"),
        }
    }
}

fn bytes_of(field: &str, base64: &str) -> Result<Vec<u8>, KeyFault> {
    let problem = match pem::decode_base64(base64.as_bytes(), b"") {
        Some(bytes) if bytes.len() <= MAX_BYTES => return Ok(bytes),
        Some(_) => format!("{field} has more than {MAX_BYTES} bytes"),
        None => format!("{field} is not base64"),
    };
    Err(KeyFault::Malformed(problem))
}
