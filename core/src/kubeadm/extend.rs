//! Extending a CA with the same key and subject, so that all that it has signed stays good.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::time::Duration;

use rand_core::TryCryptoRng;

use super::folder::{PkiFolder, shares_a_key};
use super::plan::Planner;
use super::profile::{CLUSTER_CA, Ca, SIGNING_CERTIFICATE};
use crate::error::InputError;
use crate::issue::{Authority, extension_of};
use crate::read::{contains_private_key, read_certificates};
use crate::report::CertificateInfo;
use crate::x509::{ParsedCertificate, pem};

impl<R: TryCryptoRng + ?Sized> Planner<'_, R> {
    pub(super) fn extend(
        &mut self,
        ca: &'static Ca,
        lifetime: Option<Duration>,
        cas: Option<&PkiFolder>,
    ) -> Result<(), InputError> {
        let path = ca.certificate_path();
        let held = self.folder.certificates(&path)?;
        let (_, key) = cas.unwrap_or(&self.folder).authority(ca, self.crypto)?;
        let own = held.iter().filter(|one| one.has_key(key.public_key())).max_by_key(|one| one.not_after);
        let problem = match own {
            None => "is another CA than the one whose key is given",
            Some(own) if !own.is_self_issued() => "is an intermediate, which only its root can extend",
            Some(_) if self.folder.holds(&path, contains_private_key) => "holds a key too: give that a file of its own",
            Some(_) => "",
        };
        let Some(own) = own.filter(|_| problem.is_empty()) else {
            return Err(InputError::call(format!("{path} {problem}")));
        };
        let new = key.sign(extension_of(own, lifetime, self.now, self.rng)?, self.rng, self.crypto)?.pem;
        let parsed = read_certificates(new.as_bytes(), "CA")?;

        let replaced = |held: &[ParsedCertificate]| {
            let mut all =
                Vec::from_iter(held.iter().map(|one| if one.raw_key == own.raw_key { &parsed[0] } else { one }));
            all.dedup_by(|one, other| one.der == other.der);
            shares_a_key(held, &parsed).then(|| pem::encode_certificates(all))
        };
        self.add(path, replaced(&held).unwrap_or_default().into(), false, Some(CertificateInfo::new(&parsed[0])));
        if *ca == CLUSTER_CA {
            if let Some(file) = self.folder.certificates(SIGNING_CERTIFICATE).ok().and_then(|held| replaced(&held)) {
                self.add(String::from(SIGNING_CERTIFICATE), file.into(), false, None);
            }
            self.rewrite_kubeconfig_cas(replaced);
        }
        self.set_authority(ca, Authority::new(new.as_bytes())?, key);
        Ok(())
    }
}
