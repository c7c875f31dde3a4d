//! Whether a certificate is from the CA that its cluster signs with.

use alloc::string::String;

use super::Credential;
use crate::error::InputError;
use crate::read::read_certificates;
use crate::trust::find_path;
use crate::x509::pem;

impl Credential {
    /// The first CA of the file, as PEM, unless the certificate is from that CA.
    pub fn other_issuer(&self, ca_file: &[u8]) -> Result<Option<String>, InputError> {
        let first = &read_certificates(ca_file, "CA certificate")?[..1];
        Ok(find_path(&self.chain, first, &|_| 0).is_err().then(|| pem::encode_certificates(first)))
    }

    /// Like [`successor_ca`](Self::successor_ca), for the CAs of the certificate's own cluster. Those may also have
    /// dropped its issuer, as after the finish of a rotation.
    pub fn successor_in_cluster(&self, ca_file: &[u8]) -> Option<String> {
        let cas = read_certificates(ca_file, "CA certificate").ok()?;
        let is_dropped = self.chain.iter().any(|held| held.raw_issuer == cas[0].raw_subject)
            && find_path(&self.chain, &cas, &|_| 0).is_err();
        if is_dropped { Some(pem::encode_certificates(&cas[..1])) } else { self.successor_ca(ca_file) }
    }
}
