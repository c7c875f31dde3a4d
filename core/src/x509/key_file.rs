//! Writing private keys.

use alloc::string::String;

use der::{Decode, Encode};
use pkcs8::PrivateKeyInfoRef;
use sec1::{EcParameters, EcPrivateKey};
use zeroize::Zeroizing;

use super::pem;
use crate::crypto::{PublicKey, SigningKey};

impl SigningKey {
    /// Returns the key as unencrypted PKCS#8. Store it with mode 0600.
    pub fn to_pem(&self) -> Zeroizing<String> {
        pem::encode("PRIVATE KEY", self.pkcs8()).into()
    }

    /// Returns the key as the kubelet and kubeadm write it: PKCS#1 for RSA, SEC 1 for ECDSA, and otherwise PKCS#8.
    pub(crate) fn to_traditional_pem(&self) -> Zeroizing<String> {
        let traditional = || {
            let info = PrivateKeyInfoRef::from_der(self.pkcs8()).ok()?;
            let inner = info.private_key.as_bytes();
            match self.public_key() {
                PublicKey::Rsa { .. } => Some(pem::encode("RSA PRIVATE KEY", inner)),
                PublicKey::Ecdsa { .. } => {
                    let parameters = Some(EcParameters::NamedCurve(info.algorithm.parameters_oid().ok()?));
                    let named = EcPrivateKey { parameters, ..EcPrivateKey::from_der(inner).ok()? };
                    Some(pem::encode("EC PRIVATE KEY", &Zeroizing::new(named.to_der().ok()?)))
                }
                PublicKey::Ed25519(_) => None,
            }
        };
        traditional().map_or_else(|| self.to_pem(), Zeroizing::new)
    }
}
