//! What the scanner finds, and where.

use alloc::boxed::Box;
use alloc::format;
use alloc::rc::Rc;
use alloc::string::String;
use alloc::vec::Vec;

use zeroize::Zeroizing;

use crate::crypto::KeyError;
use crate::error::InputError;
use crate::read::armor::Content;
use crate::read::kubeconfig::Kubeconfig;
use crate::x509::{Crl, ParsedCertificate, is_encrypted_key};

pub(crate) enum Item {
    Certificate(Box<ParsedCertificate>),
    RevocationList(Box<Crl>),
    /// The DER of a request that can be parsed.
    Request(Vec<u8>),
    PublicKey(Zeroizing<Vec<u8>>),
    /// The DER of a private key, which may be encrypted.
    PrivateKey(Zeroizing<Vec<u8>>),
    /// A private key that may be intact, but is in a file or a cipher that cannot be opened.
    InaccessibleKey(InputError),
    /// PKCS#12 or a Java keystore. The error says how to unpack it.
    Keystore(InputError),
    /// A kubeconfig. The certificates and keys of its entries follow as items of their own.
    Kubeconfig(Rc<Kubeconfig>),
    /// PEM or DER of another kind. For PKCS#7, its contents follow as items of their own.
    Other(Content),
    /// A field of an object in which nothing else was found.
    PlainField,
    /// Something that is meant to have this content, and cannot be read.
    Damaged(Content, InputError),
    /// The body and the END line of a certificate. Go skips such text, so a CA file that has it stays usable.
    MissingBeginLine(InputError),
    /// The file looks like Kubernetes objects but is malformed, as a template is. It was searched as text instead.
    SyntaxError(InputError),
}

impl Item {
    /// What the item is, or would be if it were intact.
    pub(crate) fn content(&self) -> Option<Content> {
        match self {
            Self::Certificate(_) => Some(Content::Certificate),
            Self::RevocationList(_) => Some(Content::RevocationList),
            Self::Request(_) => Some(Content::Request),
            Self::PublicKey(_) => Some(Content::PublicKey),
            Self::PrivateKey(_) | Self::InaccessibleKey(_) => Some(Content::PrivateKey),
            Self::Other(content) | Self::Damaged(content, _) => Some(*content),
            _ => None,
        }
    }

    /// Returns a private key's DER. A key that is encrypted or out of reach counts as unsupported, not as damaged.
    pub(crate) fn key_der(&self) -> Result<&[u8], KeyError> {
        match self {
            Self::PrivateKey(der) if !is_encrypted_key(der) => Ok(der),
            Self::PrivateKey(_) | Self::InaccessibleKey(_) => Err(KeyError::Unsupported),
            _ => Err(KeyError::NotAKey),
        }
    }
}

#[derive(Clone, Default)]
pub(crate) struct Location {
    /// The line on which the item or its object starts.
    pub(crate) line: usize,
    pub(crate) object: Option<Rc<ObjectName>>,
    /// The object's field, such as `tls.crt` or `webhooks[0].clientConfig.caBundle`.
    pub(crate) field: String,
    /// The kubeconfig's entry, such as `the user "admin"`.
    pub(crate) entry: Option<String>,
    /// Items with the same number are in one value, as a certificate and its intermediates are.
    pub(crate) value_number: usize,
    /// Whether the place is not known to be meant for the item. Anyone may have put a CA there, so it is never trusted.
    pub(crate) is_incidental: bool,
}

#[derive(PartialEq)]
pub(crate) struct ObjectName {
    /// The position among the file's objects, which tells apart those with the same name.
    pub(crate) index: usize,
    pub(crate) kind: String,
    /// The kind with any namespace and name, such as `Secret shop/hook-tls`.
    pub(crate) title: String,
}

impl Location {
    /// Names the object, the field and the entry, as in `Secret shop/hook-tls, tls.crt`. A plain file has no place.
    pub(crate) fn place(&self) -> Option<String> {
        match (&self.object, &self.entry) {
            (Some(object), Some(entry)) => Some(format!("{}, {}, {entry}", object.title, self.field)),
            (Some(object), None) => Some(format!("{}, {}", object.title, self.field)),
            (None, entry) => entry.clone(),
        }
    }

    /// Puts the place, if there is one, in front of the error's message.
    pub(crate) fn locate(&self, error: InputError) -> InputError {
        if let Some(place) = self.place() { error.at(place) } else { error }
    }

    /// Whether this is the field for the object's own certificate or key, as opposed to that of a CA.
    pub(crate) fn is_own_credential(&self) -> bool {
        !self.is_incidental && matches!(self.field.as_str(), "tls.crt" | "tls.key" | "status.certificate")
    }

    /// Whether both are in one value, or are plain PEM in the same file or field.
    pub(crate) fn is_kept_with(&self, other: &Self) -> bool {
        self.value_number == other.value_number
            || !self.is_incidental && !other.is_incidental && self.object == other.object && self.field == other.field
    }
}

/// The kinds of certificate that an object holds as PEM. cert-manager and trust-manager repeat those in a keystore.
#[derive(Default)]
pub(crate) struct PemSummary {
    has_certificate: bool,
    has_leaf: bool,
}

impl PemSummary {
    pub(crate) fn add(&mut self, certificate: &ParsedCertificate) {
        self.has_certificate = true;
        self.has_leaf |= certificate.is_ca != Some(true);
    }

    /// Whether the keystore is assumed to be such a copy. A CA alone is no copy of a store with a key.
    pub(crate) fn is_repeated_in(&self, keystore: &Location) -> bool {
        let is_in_config_map = keystore.object.as_ref().is_some_and(|object| object.kind == "ConfigMap");
        let is_for_trust = is_in_config_map || keystore.field.contains("trust");
        [".p12", ".pfx", ".jks"].iter().any(|ending| keystore.field.ends_with(ending))
            && (self.has_leaf || self.has_certificate && is_for_trust)
    }
}
