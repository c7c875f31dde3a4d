//! Extending a CA's lifetime with the same key and subject, so that everything it has signed stays valid.

use alloc::format;
use alloc::vec::Vec;
use core::time::Duration;

use rand_core::TryCryptoRng;

use super::folder::shares_a_key;
use super::plan::Planner;
use super::profile::{CLUSTER_CA, Ca, SIGNING_CERTIFICATE};
use crate::error::InputError;
use crate::issue::{Authority, extension_of};
use crate::read::read_certificates;
use crate::report::CertificateInfo;
use crate::request::contains_private_key;
use crate::x509::{ParsedCertificate, pem};

impl<R: TryCryptoRng + ?Sized> Planner<'_, R> {
    pub(super) fn extend(&mut self, ca: &'static Ca, lifetime: Option<Duration>) -> Result<(), InputError> {
        let path = ca.certificate_path();
        let bundle = self.folder.certificates(&path)?;
        let (_, key) = self.cas.unwrap_or(&self.folder).authority(ca, self.crypto)?;
        let refuse = |problem: &str| Err(InputError::call(format!("{path} {problem}")));
        let old = match bundle.iter().filter(|cert| cert.has_key(key.public_key())).max_by_key(|cert| cert.not_after) {
            None => return refuse("is another CA than the one whose key is given"),
            Some(old) if !old.is_self_issued() => return refuse("is an intermediate, which only its root can extend"),
            Some(old) => old,
        };
        if self.folder.file_passes(&path, contains_private_key) {
            return refuse("holds a key too: give that a file of its own");
        }
        let new_pem = key.sign(extension_of(old, lifetime, self.now, self.rng)?, self.rng, self.crypto)?.pem;
        let new = read_certificates(new_pem.as_bytes(), "CA")?;

        // A bundle that does not have this CA is left alone.
        let replace_in = |bundle: &[ParsedCertificate]| {
            let replaced = bundle.iter().map(|cert| if cert.raw_key == old.raw_key { &new[0] } else { cert });
            let mut replaced = Vec::from_iter(replaced);
            replaced.dedup_by(|cert, other| cert.der == other.der);
            shares_a_key(bundle, &new).then(|| pem::encode_certificates(replaced))
        };
        let info = CertificateInfo::new(&new[0]);
        self.add_public(&path, replace_in(&bundle).unwrap_or_default()).certificate = Some(info);
        if *ca == CLUSTER_CA {
            if let Some(file) = self.folder.certificates(SIGNING_CERTIFICATE).ok().and_then(|cas| replace_in(&cas)) {
                self.add_public(SIGNING_CERTIFICATE, file);
            }
            self.rewrite_kubeconfig_cas(replace_in);
        }
        self.set_authority(ca, Authority::new(new_pem.as_bytes())?, key);
        Ok(())
    }
}
