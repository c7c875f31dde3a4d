//! Where a CA's key is kept: in a file, in Vault, in a PKCS#11 token or behind a signing program.

mod pkcs11;
mod program;
mod vault;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, io};

use csrkit::{ErrorCode, InputError, KeySource, OutsideKey};

use crate::pkcs12::read_ca;
pub use program::{DEFAULT_MAX_PROGRAMS, set_max_programs};

/// The key that a flag names. Parsing one opens no file and calls no store.
#[derive(Clone)]
pub enum KeyLocation {
    File(PathBuf),
    Outside(Arc<dyn OutsideKey>),
}

impl KeyLocation {
    /// No error repeats the text, in which someone may have put a secret.
    pub fn parse(text: &OsStr) -> Result<Self, String> {
        let scheme = text.to_str().and_then(|text| text.split_once(':'));
        Ok(Self::Outside(match scheme {
            Some(("hashivault", rest)) => Arc::new(vault::VaultKey::new(vault::Product::Vault, rest)?),
            Some(("openbao", rest)) => Arc::new(vault::VaultKey::new(vault::Product::OpenBao, rest)?),
            Some((scheme, rest)) if scheme.eq_ignore_ascii_case("pkcs11") => Arc::new(pkcs11::Uri::parse(rest)?),
            Some(("exec", program)) => Arc::new(program::Program::new(program)?),
            Some((_, rest)) if (rest.contains('=') || rest.starts_with("//")) && !Path::new(text).exists() => {
                return Err("a key is a file, hashivault://NAME, openbao://NAME, pkcs11:... or exec:PROGRAM".into());
            }
            _ => return Ok(Self::File(text.into())),
        }))
    }

    pub fn file(&self) -> Option<&PathBuf> {
        if let Self::File(path) = self { Some(path) } else { None }
    }

    /// Adds the names of the CA and its key to an error from loading them. An external key's errors already name it.
    pub fn locate(&self, error: InputError, certificate: &Path) -> InputError {
        let is_its_own = self.file().is_none() && matches!(error.code(), ErrorCode::KeyFailed | ErrorCode::KeyLocked);
        if is_its_own { error } else { error.at(format!("{} and {self}", certificate.display())) }
    }

    /// Reads the key's file, if it has one. That may be PKCS#12, encrypted with `password`.
    pub fn source(&self, password: Option<&str>) -> io::Result<KeySource> {
        Ok(match self {
            Self::File(path) => KeySource::File(read_ca(path, password)?),
            Self::Outside(key) => KeySource::Outside(key.clone()),
        })
    }
}

impl fmt::Display for KeyLocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(path) => path.display().fmt(f),
            Self::Outside(key) => key.fmt(f),
        }
    }
}
