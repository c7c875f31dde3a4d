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
use crate::kubeadm::plan::{Planner, check_key_type, key_type_of};
use crate::kubeadm::profile::{CLUSTER_CA, Ca, STANDALONE_CA};
use crate::read::read_certificates;
use crate::request::contains_private_key;
use crate::x509::{ParsedCertificate, pem};

/// The content of a key's file. A key that the caller supplies has none, and is never written.
pub(super) type KeyText = Zeroizing<String>;

pub(super) struct FoundKey {
    pub(super) authority: Authority,
    pub(super) key: CaKey,
    pub(super) file: Option<KeyText>,
}

impl PkiFolder {
    /// The unchanged text of a key's file, if the file exists. An encrypted key therefore stays encrypted.
    pub(super) fn key_text(&self, path: &str) -> Result<Option<KeyText>, InputError> {
        let not_text = |_| InputError::call("a rotation moves keys as text: save this one as PEM");
        let read = |file: &[u8]| Ok(String::from(core::str::from_utf8(file).map_err(not_text)?).into());
        Ok(self.has(path).then(|| self.parse(path, read)).transpose()?)
    }

    /// Looks for the key of the chain's first CA, wherever a rotation may have put it.
    fn find_key(
        &self,
        ca: &Ca,
        chain: &[ParsedCertificate],
        crypto: &dyn Crypto,
    ) -> Result<Option<FoundKey>, InputError> {
        let certificates = pem::encode_certificates(chain);
        let open = |source: &KeySource, file| {
            let (authority, key) = source.open(certificates.as_bytes(), self.password(), crypto)?;
            Ok::<_, InputError>(chain[0].has_key(key.public_key()).then_some(FoundKey { authority, key, file }))
        };
        if let Some(given) = self.given_key(ca) {
            return open(given, None).map_err(|error| error.at(format!("the key given for {}", ca.name)));
        }
        let mut last_error = None;
        for path in [ca.key_path(), ca.new_key_path(), ca.old_key_path()] {
            let Some(text) = self.key_text(&path)? else { continue };
            match open(&KeySource::File(text.as_bytes().to_vec().into()), Some(text)) {
                Ok(Some(found)) => return Ok(Some(found)),
                Err(error) if error.code() != ErrorCode::KeyMismatch => last_error = Some(error.at(path)),
                _ => {}
            }
        }
        last_error.map_or(Ok(None), Err)
    }

    /// The chain of the CA that signs, which is the one that has the folder's key, or else the first in the file.
    pub(super) fn signing_ca(&self, ca: &Ca, crypto: &dyn Crypto) -> Result<Vec<ParsedCertificate>, InputError> {
        let (path, key_path) = (ca.certificate_path(), ca.key_path());
        if self.file_passes(&path, contains_private_key) {
            return Err(InputError::call(format!("{path} holds a key too: leave that to {key_path} alone")));
        }
        let bundle = self.certificates(&path)?;
        let file = pem::encode_certificates(&bundle);
        let authority = match self.key_text(&key_path)? {
            Some(key) => {
                let opened = Authority::with_key(file.as_bytes(), key.as_bytes(), self.password(), crypto);
                opened.map_err(|error| error.at(&key_path))?.0
            }
            None => Authority::new(file.as_bytes())?,
        };
        let mut chain: Vec<ParsedCertificate> = authority.chain().cloned().collect();
        let has_same_key = |cert: &ParsedCertificate| cert.has_key(authority.public_key()) && cert.der != chain[0].der;
        chain.extend(bundle.into_iter().filter(has_same_key).collect::<Vec<_>>());
        Ok(chain)
    }
}

impl<R: TryCryptoRng + ?Sized> Planner<'_, R> {
    pub(super) fn find_key(&self, ca: &Ca, chain: &[ParsedCertificate]) -> Result<Option<FoundKey>, InputError> {
        let mut folders = [&self.folder].into_iter().chain(self.cas);
        folders.find_map(|folder| folder.find_key(ca, chain, self.crypto).transpose()).transpose()
    }

    /// Returns the record of a new rotation. The new key is planned first, so that it is written before the record.
    pub(super) fn begin(&mut self, ca: &Ca, options: &RotateOptions) -> Result<Record, InputError> {
        let old = self.folder.signing_ca(ca, self.crypto)?;
        let (mut record, key_file) = match self.cas {
            Some(cas) => self.import_new_ca(ca, cas, old)?,
            None => self.create_new_ca(ca, old, options)?,
        };
        if record.old[0].raw_key == record.new[0].raw_key {
            let message = format!("the new {} would have the old one's key: give the new CA's", ca.name);
            return Err(InputError::call(message));
        }
        if !options.force
            && let Some(cas) = self.cas
        {
            self.folder.check_source(cas, ca, &record)?;
        }
        record.withdrawn.extend(Record::read(&self.folder, ca)?.into_iter().flat_map(|earlier| earlier.withdrawn));
        let key_path = ca.key_path();
        // A folder that does not keep the old key does not get the new one.
        if !self.folder.has(&key_path) {
            return Ok(record);
        }
        if let Some(file) = key_file {
            self.add_secret(&ca.new_key_path(), file);
        } else if self.folder.given_key(ca).is_none() {
            let message = format!("this folder keeps {key_path}, so the other must have {}", ca.new_key_path());
            return Err(InputError::invalid("cas", message));
        } else if *ca == CLUSTER_CA {
            return Err(InputError::call(format!(
                "kube-controller-manager signs with {key_path}, and takes no key from elsewhere: have csrkit's controller sign in its place, and move that file away"
            )));
        }
        Ok(record)
    }

    fn import_new_ca(
        &self,
        ca: &Ca,
        cas: &PkiFolder,
        old: Vec<ParsedCertificate>,
    ) -> Result<(Record, Option<KeyText>), InputError> {
        let mut record = self.folder.rotation_from(cas, ca, old, self.crypto)?;
        record.switched_at = (record.phase == Phase::Switched).then_some(self.now);
        Authority::new(pem::encode_certificates(&record.new).as_bytes())?.check_usable(self.now)?;
        let found = if self.folder.has(&ca.key_path()) { self.find_key(ca, &record.new)? } else { None };
        Ok((record, found.and_then(|found| found.file)))
    }

    fn create_new_ca(
        &mut self,
        ca: &Ca,
        old_chain: Vec<ParsedCertificate>,
        options: &RotateOptions,
    ) -> Result<(Record, Option<KeyText>), InputError> {
        let old = &old_chain[0];
        if !old.is_self_issued() {
            let message =
                format!("{} is an intermediate, so its root must issue the new one: name that one's folder", ca.name);
            return Err(InputError::missing("cas", message));
        }
        let key_path = ca.key_path();
        let (key, file) = match self.folder.given_key(ca) {
            Some(given) => (given.newest(self.folder.password(), self.crypto)?, None),
            None if self.folder.has(&key_path) => {
                // A new key that is in the folder already may have leaked, so it is never reused.
                let key_type = options.key_type.unwrap_or_else(|| key_type_of(old));
                let key = SigningKey::generate(key_type, self.rng, self.crypto)?;
                let file = self.encode_ca_key(ca, &key)?;
                (CaKey::Loaded(key), Some(file))
            }
            None => {
                let message =
                    format!("there is no {key_path}, so no key is made here: name the new CA's folder, or its key");
                return Err(InputError::missing("cas", message).with_option(ca.key_option()));
            }
        };
        if *ca != STANDALONE_CA {
            check_key_type(KeyType::like(key.public_key()))?;
        }
        let unsigned = successor_of(old, key.public_key(), options.ca_duration, self.now, self.rng)?;
        let new = read_certificates(key.sign(unsigned, self.rng, self.crypto)?.pem.as_bytes(), "CA")?;
        Ok((Record::start(old_chain, new), file))
    }

    /// The new key is encrypted if the old one is.
    fn encode_ca_key(&mut self, ca: &Ca, key: &SigningKey) -> Result<KeyText, InputError> {
        let is_plain =
            self.folder.file_passes(&ca.key_path(), |file| SigningKey::read(file, None, self.crypto).is_ok());
        match self.folder.password() {
            Some(password) if !is_plain => key.to_encrypted_pem(password, self.rng),
            _ if *ca == STANDALONE_CA => Ok(key.to_pem()),
            _ => Ok(key.to_traditional_pem()),
        }
    }
}
