//! The key of a pod's request, in either of its two forms, and the proof that the kubelet holds it.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use crate::crypto::{Crypto, Hash, PublicKey, Scheme};
use crate::objects::PodRequestSpec;
use crate::report::RequestInfo;
use crate::x509::{Csr, parse_public_key, pem, verifies};

const MOST_BYTES: usize = 10240;

pub(crate) struct PodKey {
    pub(crate) key: PublicKey,
    /// With whatever else a stub holds.
    pub(crate) info: RequestInfo,
    /// The field that it came from.
    pub(crate) field: &'static str,
    /// Whether a stub has a subject, an extension or an attribute.
    pub(crate) asks_for_more: bool,
}

impl PodKey {
    /// The error is why the API server would refuse it.
    pub(crate) fn read(spec: &PodRequestSpec, crypto: &dyn Crypto) -> Result<Self, String> {
        match [&spec.stub, &spec.pkix_public_key, &spec.proof_of_possession].map(|field| !field.is_empty()) {
            [true, false, false] => Self::of_stub(&bytes_of("stubPKCS10Request", &spec.stub)?, crypto),
            [false, true, true] => Self::of_bare_key(spec, crypto),
            _ => Err("exactly one of (stubPKCS10Request) or (pkixPublicKey, proofOfPossession) must be set".into()),
        }
    }

    fn of_stub(der: &[u8], crypto: &dyn Crypto) -> Result<Self, String> {
        let malformed =
            |cause: &dyn core::fmt::Display| format!("stubPKCS10Request must be a valid PKCS#10 CSR: {cause}");
        let csr = Csr::parse(der).map_err(|cause| malformed(&cause))?;
        if let Some(defect) = csr.defects.first() {
            return Err(malformed(&defect.problem));
        }
        Ok(Self {
            key: csr.key.clone().map_err(|refused| refused.problem)?,
            info: RequestInfo::new(&csr, csr.prove(crypto)),
            field: "spec.stubPKCS10Request",
            asks_for_more: !(csr.subject.attributes.is_empty()
                && csr.extensions.is_empty()
                && csr.other_attributes.is_empty()),
        })
    }

    /// The proof is a signature over the Pod's UID, with SHA-256 whatever the key's size.
    fn of_bare_key(spec: &PodRequestSpec, crypto: &dyn Crypto) -> Result<Self, String> {
        let key = parse_public_key(&bytes_of("pkixPublicKey", &spec.pkix_public_key)?)
            .map_err(|cause| format!("pkixPublicKey must be a valid PKIX-serialized public key: {cause}"))?;
        let scheme = match key {
            PublicKey::Rsa { .. } => Scheme::RsaPssAnySalt(Hash::Sha256),
            PublicKey::Ecdsa { .. } => Scheme::Ecdsa(Hash::Sha256),
            PublicKey::Ed25519(_) => Scheme::Ed25519,
        };
        let proof = bytes_of("proofOfPossession", &spec.proof_of_possession)?;
        let is_valid = verifies(&key, scheme, spec.pod_uid.as_bytes(), &proof, crypto);
        let info = RequestInfo::of_key(&key, scheme, is_valid);
        Ok(Self { key, info, field: "spec.proofOfPossession", asks_for_more: false })
    }
}

fn bytes_of(field: &str, base64: &str) -> Result<Vec<u8>, String> {
    let bytes = pem::decode_base64(base64.as_bytes(), b"").ok_or_else(|| format!("{field} is not base64"))?;
    if bytes.len() > MOST_BYTES { Err(format!("{field} has more than {MOST_BYTES} bytes")) } else { Ok(bytes) }
}
