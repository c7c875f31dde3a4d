//! Every certificate of a file or an object, each with the key that is kept for it.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use der::Decode;
use memchr::memmem;
use pkcs8::EncryptedPrivateKeyInfoRef;
use serde_json::Value;
use zeroize::Zeroizing;

use super::armor::{self, Content};
use super::certificates::parse_certificate;
use super::embedded::{Embedded, Purpose, each_embedded_anywhere, each_embedded_in, encoded_certificates};
use super::finder::{Item, each_item, instead};
use super::kubeconfig::{Kubeconfig, Slot};
use super::text::decode_text;
use crate::crypto::{KeyError, PublicKey, public_key_in};
use crate::limits;
use crate::text::quoted;
use crate::x509::{Csr, ParsedCertificate};

/// Reads a file by the name that another gives it, or says why it cannot.
pub type ReadFile<'a> = &'a dyn Fn(&str) -> Result<Zeroizing<Vec<u8>>, String>;

/// The certificates of one file, of one field of an object, or of one entry of a kubeconfig.
pub(crate) struct Holding {
    /// Such as `Secret shop/hook-tls, tls.crt`.
    pub(crate) place: Option<String>,
    /// Each after its line.
    pub(crate) certificates: Vec<(usize, ParsedCertificate)>,
    pub(crate) key: Option<HeldKey>,
}

/// Only the public half is kept.
pub(crate) enum HeldKey {
    Read(PublicKey),
    /// It is encrypted, or of a type that we do not know.
    Opaque,
    Damaged,
}

#[derive(Default)]
pub(crate) struct Holdings {
    pub(crate) found: Vec<Holding>,
    /// What may hold a certificate, and cannot be read.
    pub(crate) unreadable: Vec<String>,
}

/// Where the search stands.
#[derive(Clone, Default)]
struct Spot {
    place: Option<String>,
    /// That of the object, for what lies inside one.
    line: Option<usize>,
}

impl Holdings {
    /// `name` is the file's, without its folder.
    pub(crate) fn of_file(name: &str, file: &[u8], read: ReadFile<'_>) -> Self {
        let (mut holdings, mut fields) = (Self::default(), Vec::new());
        if file.len() > limits::INPUT_BYTES {
            holdings.unreadable.push(limits::input_too_large().to_string());
            return holdings;
        }
        // What is no YAML, such as a template, is searched as text.
        let is_yaml = Kubeconfig::detect(file).is_none()
            && each_embedded_anywhere(file, &mut |field| fields.push(Field::from(field))).is_ok();
        if is_yaml && !fields.is_empty() {
            let objects = fields.chunk_by(|a, b| (&a.object, a.line) == (&b.object, b.line));
            objects.for_each(|object| holdings.object(object));
        } else {
            holdings.file(&Spot::default(), name, file, Some(read), read);
        }
        holdings
    }

    /// For an item of an API server's list, which does not say its kind.
    pub(crate) fn of_object(kind: &str, json: &str) -> Self {
        let (mut holdings, mut fields) = (Self::default(), Vec::new());
        each_embedded_in(kind, json, &mut |field| fields.push(Field::from(field)));
        holdings.object(&fields);
        holdings
    }

    /// An object is a folder of its fields.
    fn object(&mut self, fields: &[Field]) {
        let beside = |name: &str| {
            fields
                .iter()
                .find(|field| field.name == name)
                .and_then(|field| field.content.clone())
                .ok_or_else(String::new)
        };
        let at_start = self.found.len();
        let (stores, others): (Vec<&Field>, _) = fields.iter().partition(|field| field.is_keystore());
        for field in others {
            self.field(field, &beside);
        }
        // cert-manager and trust-manager write the same again as a keystore. A CA alone is no copy of a key's store.
        let pem = Vec::from_iter(self.found[at_start..].iter().flat_map(|holding| &holding.certificates));
        let (has_pem, has_leaf) = (!pem.is_empty(), pem.iter().any(|(_, held)| held.is_ca != Some(true)));
        for store in stores {
            let is_for_trust = store.name.contains("trust") || store.object.starts_with("ConfigMap");
            if !(has_leaf || has_pem && is_for_trust) {
                self.field(store, &beside);
            }
        }
    }

    fn field(&mut self, field: &Field, beside: ReadFile<'_>) {
        let spot = Spot { place: Some(format!("{}, {}", field.object, field.name)), line: Some(field.line) };
        match &field.content {
            Some(file) if field.purpose == Purpose::Certificates => {
                self.expecting(&spot, |holdings| holdings.file(&spot, &field.name, file, None, beside));
            }
            Some(file) => self.file(&spot, &field.name, file, None, beside),
            None => self.fault(&spot, "it is not base64"),
        }
    }

    /// A kubeconfig's files are read with `named`, and a key is looked for with `beside`.
    fn file(&mut self, spot: &Spot, name: &str, file: &[u8], named: Option<ReadFile<'_>>, beside: ReadFile<'_>) {
        match Kubeconfig::detect(file) {
            Some(Ok(kubeconfig)) => self.kubeconfig(spot, &kubeconfig, named),
            _ => {
                self.plain(spot, file, || {
                    key_names(name).find_map(|name| beside(&name).ok()).map(|file| key_in(&file))
                });
                self.encoded(spot, file);
            }
        }
    }

    /// PEM in base64 amid other text, as in Helm's values.
    fn encoded(&mut self, spot: &Spot, file: &[u8]) {
        let text = Zeroizing::new(decode_text(file).into_owned());
        for (line, run) in encoded_certificates(&text) {
            let spot = Spot { line: spot.line.or(Some(line)), ..spot.clone() };
            self.expecting(&spot, |holdings| holdings.plain(&spot, run.as_bytes(), || None));
        }
    }

    fn kubeconfig(&mut self, spot: &Spot, kubeconfig: &Kubeconfig, read: Option<ReadFile<'_>>) {
        let content = |entry: &Value, slot: Slot| {
            let text = |key: &str| entry[key].as_str().filter(|text| !text.is_empty());
            // The reader of items takes base64 as it is.
            let data = text(&format!("{}-data", slot.key())).map(|data| Ok(Zeroizing::new(data.as_bytes().to_vec())));
            data.or_else(|| {
                let path = text(slot.key())?;
                Some(read?(path).map_err(|cause| format!("{}: {cause}", quoted(path))))
            })
        };
        for slot in [Slot::Certificate, Slot::ServerCa] {
            for (name, entry) in kubeconfig.each_entry(slot) {
                let place = spot.place.iter().fold(name, |name, outer| format!("{outer}, {name}"));
                let spot = Spot { place: Some(place), line: spot.line.or(Some(1)) };
                let key = || content(entry, Slot::Key).map(|file| file.map_or(HeldKey::Opaque, |file| key_in(&file)));
                match content(entry, slot) {
                    Some(Ok(file)) => self.expecting(&spot, |holdings| holdings.plain(&spot, &file, key)),
                    Some(Err(cause)) => self.fault(&spot, &cause),
                    None => {}
                }
            }
        }
    }

    fn plain(&mut self, spot: &Spot, file: &[u8], key_beside: impl FnOnce() -> Option<HeldKey>) {
        if is_keystore(file) {
            return self.fault(spot, "it is a Java keystore; unpack it first, with keytool -list -rfc");
        }
        let (mut certificates, mut has_key, faults) = (Vec::new(), false, self.unreadable.len());
        each_item(file, &mut |Item { content, line, der }| match content {
            Content::Certificate => {
                let der = der.map_err(|problem| format!("it {problem}"));
                match der.and_then(|der| parse_certificate(&der, "certificate").map_err(|error| error.to_string())) {
                    Ok(certificate) => certificates.push((spot.line.unwrap_or(line), certificate)),
                    Err(cause) => self.fault(spot, &cause),
                }
            }
            Content::Container => self.fault(spot, &format!("it {}", instead(content, Content::Certificate))),
            Content::Request if der.is_ok_and(|der| is_damaged_der(&der)) && !armor::has_blocks(&decode_text(file)) => {
                self.fault(spot, "it is DER that is cut short or damaged");
            }
            _ => has_key |= content == Content::PrivateKey,
        });
        if memmem::find_iter(file, "-----END CERTIFICATE-----").count() > certificates.len()
            && self.unreadable.len() == faults
        {
            self.fault(spot, "it has a certificate whose BEGIN line is damaged");
        }
        if !certificates.is_empty() {
            let key = key_beside().or_else(|| has_key.then(|| key_in(file)));
            self.found.push(Holding { place: spot.place.clone(), certificates, key });
        }
    }

    fn expecting(&mut self, spot: &Spot, search: impl FnOnce(&mut Self)) {
        let before = (self.found.len(), self.unreadable.len());
        search(self);
        if (self.found.len(), self.unreadable.len()) == before {
            self.fault(spot, "it holds no certificate");
        }
    }

    fn fault(&mut self, spot: &Spot, cause: &str) {
        self.unreadable.push(spot.place.iter().fold(cause.into(), |cause, place| format!("{place}: {cause}")));
    }
}

/// An [`Embedded`] that outlives the walk.
struct Field {
    object: String,
    name: String,
    line: usize,
    content: Option<Zeroizing<Vec<u8>>>,
    purpose: Purpose,
}

impl From<Embedded<'_>> for Field {
    fn from(Embedded { object, field, line, content, purpose }: Embedded<'_>) -> Self {
        Self { object: object.into(), name: field.into(), line, content, purpose }
    }
}

impl Field {
    fn is_keystore(&self) -> bool {
        [".p12", ".pfx", ".jks"].iter().any(|ending| self.name.ends_with(ending))
    }
}

/// Java's JKS and JCEKS.
pub(crate) fn is_keystore(file: &[u8]) -> bool {
    matches!(file, [0xfe, 0xed, 0xfe, 0xed, ..] | [0xce, 0xce, 0xce, 0xce, ..])
}

/// For DER that fits nothing: whether it starts as a certificate, PKCS#7 or PKCS#12 does. Random bytes do not.
fn is_damaged_der(der: &[u8]) -> bool {
    let ([0x30, 0x80, first @ ..] | [0x30, 0x82, _, _, first @ ..] | [0x30, 0x83, _, _, _, first @ ..]) = der else {
        return false;
    };
    matches!(first, [0x30, 0x82, ..] | [0x30, 0x81, _, 0xa0 | 2, ..] | [6, 9, 0x2a, ..] | [2, 1, 3, ..])
        && Csr::parse(der).is_err()
}

/// The names that kubeadm, TLS Secrets, cfssl and Istio give a certificate's key.
fn key_names(name: &str) -> impl Iterator<Item = String> {
    let stem = [".crt", ".cert", ".cer", ".pem"].iter().find_map(|ending| name.strip_suffix(ending));
    let of_stem = stem.into_iter().flat_map(|stem| [format!("{stem}.key"), format!("{stem}-key.pem")]);
    of_stem.chain(name.strip_suffix("cert.pem").map(|start| format!("{start}key.pem")))
}

/// The first of a file that should have one.
fn key_in(file: &[u8]) -> HeldKey {
    let mut first = None;
    each_item(file, &mut |Item { content, der, .. }| {
        if content == Content::PrivateKey && first.is_none() {
            first = der.ok();
        }
    });
    let is_encrypted = memmem::find(file, b"ENCRYPTED").is_some()
        || first.as_ref().is_some_and(|der| EncryptedPrivateKeyInfoRef::from_der(der).is_ok());
    match first.map(|der| public_key_in(&der)) {
        Some(Ok(key)) => HeldKey::Read(key),
        Some(Err(KeyError::Unsupported)) => HeldKey::Opaque,
        _ if is_encrypted => HeldKey::Opaque,
        _ => HeldKey::Damaged,
    }
}
