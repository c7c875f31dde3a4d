//! The two CAs of a rotation: finding their keys, and making or taking the new one.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use rand_core::TryCryptoRng;
use zeroize::Zeroizing;

use super::record::{Phase, Record};
use crate::crypto::{Crypto, KeyType, SigningKey};
use crate::error::{ErrorCode, InputError};
use crate::issue::{Authority, CaKey, KeySource, successor_of};
use crate::kubeadm::folder::PkiFolder;
use crate::kubeadm::options::RotateOptions;
use crate::kubeadm::plan::{Planner, check_key_type};
use crate::kubeadm::profile::{CLUSTER_CA, Ca, OWN_CA};
use crate::read::{contains_private_key, read_certificates};
use crate::x509::{ParsedCertificate, pem};

pub(super) struct Found {
    pub(super) authority: Authority,
    pub(super) key: CaKey,
    /// None for a key that the call gives, which is never written.
    pub(super) file: Option<Zeroizing<String>>,
}

impl PkiFolder {
    /// A key's file as it is, so that an encrypted one stays so.
    pub(super) fn key_text(&self, path: &str) -> Result<Zeroizing<String>, InputError> {
        let not_text = |_| InputError::call("a rotation moves keys as text: save this one as PEM");
        Ok(self.parse(path, |file| Ok(String::from(core::str::from_utf8(file).map_err(not_text)?).into()))?)
    }

    /// Looks wherever a rotation may have put it.
    fn find_key(&self, ca: &Ca, chain: &[ParsedCertificate], crypto: &dyn Crypto) -> Result<Option<Found>, InputError> {
        let certificates = pem::encode_certificates(chain);
        let open = |source: &KeySource, file| {
            let (authority, key) = source.open(certificates.as_bytes(), self.password(), crypto)?;
            Ok::<_, InputError>(chain[0].has_key(key.public_key()).then_some(Found { authority, key, file }))
        };
        if let Some(given) = self.given_key(ca) {
            return open(given, None).map_err(|error| error.at(format!("the key given for {}", ca.name)));
        }
        let mut first_error = None;
        for path in [ca.key_path(), ca.new_key_path(), ca.old_key_path()].iter().filter(|path| self.has(path)) {
            let text = self.key_text(path)?;
            match open(&KeySource::File(text.as_bytes().to_vec().into()), Some(text)) {
                Ok(Some(found)) => return Ok(Some(found)),
                Err(error) if error.code() != ErrorCode::KeyMismatch => first_error = Some(error.at(path)),
                _ => {}
            }
        }
        first_error.map_or(Ok(None), Err)
    }

    /// The CA that signs, and any above it: the one that has the folder's key, or else the first.
    pub(super) fn signing_ca(&self, ca: &Ca, crypto: &dyn Crypto) -> Result<Vec<ParsedCertificate>, InputError> {
        let (path, key_path) = (ca.certificate_path(), ca.key_path());
        if self.holds(&path, contains_private_key) {
            return Err(InputError::call(format!("{path} holds a key too: leave that to {key_path} alone")));
        }
        let held = self.certificates(&path)?;
        let file = pem::encode_certificates(&held);
        let authority = match self.has(&key_path) {
            true => Authority::with_key(file.as_bytes(), self.key_text(&key_path)?.as_bytes(), self.password(), crypto)
                .map(|(authority, _)| authority)
                .map_err(|error| error.at(&key_path)),
            false => Authority::new(file.as_bytes()),
        }?;
        let mut chain: Vec<ParsedCertificate> = authority.chain().cloned().collect();
        let is_twin = |one: &ParsedCertificate| one.has_key(authority.public_key()) && one.der != chain[0].der;
        chain.extend(held.into_iter().filter(is_twin).collect::<Vec<_>>());
        Ok(chain)
    }
}

impl<R: TryCryptoRng + ?Sized> Planner<'_, R> {
    pub(super) fn find_key(
        &self,
        ca: &Ca,
        chain: &[ParsedCertificate],
        options: &RotateOptions,
    ) -> Result<Option<Found>, InputError> {
        let mut folders = [&self.folder].into_iter().chain(&options.cas);
        folders.find_map(|folder| folder.find_key(ca, chain, self.crypto).transpose()).transpose()
    }

    /// The record of a new rotation. The new key is planned before it.
    pub(super) fn begin(&mut self, ca: &Ca, options: &RotateOptions) -> Result<Record, InputError> {
        let old = self.folder.signing_ca(ca, self.crypto)?;
        let (mut record, key_file) = match &options.cas {
            Some(cas) => self.take_new(ca, cas, old, options)?,
            None => {
                let (new, key_file) = self.make_new(ca, &old[0], options)?;
                (Record::start(old, new), key_file)
            }
        };
        if record.old[0].raw_key == record.new[0].raw_key {
            let message = format!("the new {} would have the old one's key: give the new CA's", ca.name);
            return Err(InputError::call(message));
        }
        if let Some(cas) = options.cas.as_ref().filter(|_| !options.force) {
            self.folder.check_source(cas, ca, &record)?;
        }
        record.withdrawn.extend(Record::read(&self.folder, ca)?.into_iter().flat_map(|earlier| earlier.withdrawn));
        let key_path = ca.key_path();
        match key_file {
            _ if !self.folder.has(&key_path) => {}
            Some(file) => self.add(ca.new_key_path(), file, true, None),
            None if *ca == CLUSTER_CA && self.folder.given_key(ca).is_some() => {
                return Err(InputError::call(format!(
                    "kube-controller-manager signs with {key_path}, and takes no key from elsewhere: have csrkit's controller sign in its place, and move that file away"
                )));
            }
            None if self.folder.given_key(ca).is_some() => {}
            None => {
                let message = format!("this folder keeps {key_path}, so the other must have {}", ca.new_key_path());
                return Err(InputError::invalid("cas", message));
            }
        }
        Ok(record)
    }

    fn take_new(
        &self,
        ca: &Ca,
        cas: &PkiFolder,
        old: Vec<ParsedCertificate>,
        options: &RotateOptions,
    ) -> Result<(Record, Option<Zeroizing<String>>), InputError> {
        let mut record = self.folder.rotation_from(cas, ca, old, self.crypto)?;
        record.switched_at = (record.phase == Phase::Switched).then_some(self.now);
        Authority::new(pem::encode_certificates(&record.new).as_bytes())?.check_usable(self.now)?;
        let found = if self.folder.has(&ca.key_path()) { self.find_key(ca, &record.new, options)? } else { None };
        Ok((record, found.and_then(|found| found.file)))
    }

    fn make_new(
        &mut self,
        ca: &Ca,
        old: &ParsedCertificate,
        options: &RotateOptions,
    ) -> Result<(Vec<ParsedCertificate>, Option<Zeroizing<String>>), InputError> {
        if !old.is_self_issued() {
            let message =
                format!("{} is an intermediate, so its root must issue the new one: name that one's folder", ca.name);
            return Err(InputError::missing("cas", message));
        }
        let (key, file) = match self.folder.given_key(ca) {
            Some(given) => (given.newest(self.folder.password(), self.crypto)?, None),
            None if self.folder.has(&ca.key_path()) => {
                let (key, file) = self.new_ca_key(ca, old, options.key_type)?;
                (CaKey::Loaded(key), Some(file))
            }
            None => {
                let message = format!(
                    "there is no {}, so no key is made here: name the new CA's folder, or its key",
                    ca.key_path()
                );
                return Err(InputError::missing("cas", message).with_option(if *ca == OWN_CA {
                    "key"
                } else {
                    "caKey"
                }));
            }
        };
        if *ca != OWN_CA {
            check_key_type(KeyType::like(key.public_key()))?;
        }
        let unsigned = successor_of(old, key.public_key(), options.ca_duration, self.now, self.rng)?;
        Ok((read_certificates(key.sign(unsigned, self.rng, self.crypto)?.pem.as_bytes(), "CA")?, file))
    }

    /// It is encrypted if the old one is. A key that lies there already may have leaked, so it is never used.
    fn new_ca_key(
        &mut self,
        ca: &Ca,
        old: &ParsedCertificate,
        key_type: Option<KeyType>,
    ) -> Result<(SigningKey, Zeroizing<String>), InputError> {
        let key_type = key_type.or(old.key.as_ref().ok().map(KeyType::like)).unwrap_or_default();
        let key = SigningKey::generate(key_type, self.rng, self.crypto)?;
        let is_plain = self.folder.holds(&ca.key_path(), |file| SigningKey::read(file, None, self.crypto).is_ok());
        let file = match self.folder.password().filter(|_| !is_plain) {
            Some(password) => key.to_encrypted_pem(password, self.rng)?,
            None if *ca == OWN_CA => key.to_pem(),
            None => key.to_traditional_pem(),
        };
        Ok((key, file))
    }
}
