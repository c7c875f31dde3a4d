//! Kubeconfigs: the certificates and the key of the current context.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;

use serde_json::Value;
use zeroize::Zeroizing;

use super::settings::Settings;
use crate::error::InputError;
use crate::report::SecretObject;
use crate::text::quoted;
use crate::x509::pem;

/// A kubeconfig. It is zeroized when dropped, and `Debug` shows nothing of it.
#[derive(Clone)]
pub struct Kubeconfig(pub(crate) SecretObject);

/// What a context may hold, or name a file for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Slot {
    Certificate,
    Key,
    ServerCa,
}

impl Slot {
    pub(super) fn entry(self) -> &'static str {
        if self == Self::ServerCa { "cluster" } else { "user" }
    }

    pub(crate) fn key(self) -> &'static str {
        match self {
            Self::Certificate => "client-certificate",
            Self::Key => "client-key",
            Self::ServerCa => "certificate-authority",
        }
    }
}

impl Kubeconfig {
    /// Reads one, in YAML or JSON.
    pub fn read(file: &[u8]) -> Result<Self, InputError> {
        let settings = Settings::read(file, "the kubeconfig")?;
        let object = SecretObject(serde_json::from_str(settings.root()?.json()).unwrap_or_default());
        if object.0["kind"] != "Config" && !object.0["clusters"].is_array() {
            return Err(InputError::damaged("this is no kubeconfig: it has no clusters"));
        }
        Ok(Self(object))
    }

    /// None if the file is not meant to be one.
    pub(super) fn detect(file: &[u8]) -> Option<Result<Self, InputError>> {
        let text = super::text::decode_text(file);
        let is_meant = text.lines().any(|line| line.starts_with("clusters:")) && text.contains("contexts:");
        text.contains("clusters").then(|| Self::read(file)).filter(|read| read.is_ok() || is_meant)
    }

    /// The YAML. Store it with mode 0600.
    pub fn to_yaml(&self) -> Zeroizing<String> {
        self.0.to_yaml()
    }

    /// The current context's client certificate, as a file's bytes, if the kubeconfig holds it.
    pub fn client_certificate(&self) -> Result<Option<Vec<u8>>, InputError> {
        Ok(self.embedded(Slot::Certificate)?.map(|file| file.to_vec()))
    }

    /// The file that the current context names for it instead, relative to the kubeconfig's folder.
    pub fn client_certificate_path(&self) -> Option<&str> {
        self.path(Slot::Certificate)
    }

    pub(crate) fn embedded(&self, slot: Slot) -> Result<Option<Zeroizing<Vec<u8>>>, InputError> {
        let key = format!("{}-data", slot.key());
        let decode = |text: &str| {
            pem::decode_base64(text.as_bytes(), b" ")
                .map(Zeroizing::new)
                .ok_or_else(|| InputError::damaged(format!("the kubeconfig's {key} is not base64")))
        };
        self.entry(slot.entry())?[&key].as_str().filter(|text| !text.is_empty()).map(decode).transpose()
    }

    pub(crate) fn path(&self, slot: Slot) -> Option<&str> {
        self.entry(slot.entry()).ok()?[slot.key()].as_str().filter(|path| !path.is_empty())
    }

    /// In place of whatever the slot held or named.
    pub(crate) fn embed(&mut self, slot: Slot, file: &[u8]) -> Result<(), InputError> {
        let kind = slot.entry();
        let index = self.index_of(slot.entry())?;
        let entry = self.0.0[format!("{kind}s")][index].get_mut(kind).and_then(Value::as_object_mut);
        let entry = entry.ok_or_else(|| InputError::damaged(format!("the kubeconfig's {kind} is empty")))?;
        entry.remove(slot.key());
        entry.insert(format!("{}-data", slot.key()), pem::encode_base64(file).into());
        Ok(())
    }

    /// The current context's `user` or `cluster`.
    pub(crate) fn entry(&self, kind: &str) -> Result<&Value, InputError> {
        Ok(&self.0.0[format!("{kind}s")][self.index_of(kind)?][kind])
    }

    fn index_of(&self, kind: &str) -> Result<usize, InputError> {
        let name = match kind {
            "context" => &self.0.0["current-context"],
            _ => &self.entry("context")?[kind],
        };
        let name = name.as_str().unwrap_or_default();
        let entries = self.0.0[format!("{kind}s")].as_array();
        let is_wanted =
            |entry: &Value| entry["name"] == name || name.is_empty() && entries.is_some_and(|all| all.len() == 1);
        entries.and_then(|entries| entries.iter().position(is_wanted)).ok_or_else(|| {
            InputError::damaged(match name {
                "" => format!("the kubeconfig has no current {kind}"),
                name => format!("the kubeconfig has no {kind} {}", quoted(name)),
            })
        })
    }
}

impl fmt::Debug for Kubeconfig {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Kubeconfig")
    }
}
