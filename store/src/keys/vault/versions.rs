//! The public keys in Vault's description of a transit key.

use std::cmp::Reverse;
use std::fmt;

use base64::prelude::{BASE64_STANDARD, Engine};
use csrkit::{PublicKey, read_public_key};
use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use super::client::{data_of, shortened};

/// This is enough for about 10,000 versions of a 4096-bit RSA key.
pub(super) const MAX_KEY_BYTES: u64 = 10 << 20;
/// A version may also hold a chain of certificates.
const MAX_VERSION_BYTES: usize = 256 << 10;
const MAX_PUBLIC_KEY_BYTES: usize = 4 << 10;

pub(super) struct Version {
    pub(super) number: u64,
    pub(super) key: PublicKey,
}

/// Returns at least one version, the newest first.
pub(super) fn parse(answer: &[u8]) -> Result<Vec<Version>, String> {
    #[derive(Deserialize)]
    struct Key<'a> {
        r#type: &'a str,
        #[serde(borrow)]
        keys: &'a RawValue,
    }
    let malformed = |_| "Vault's answer describes no transit key".to_owned();
    let data: Key = data_of(answer).map_err(malformed)?;
    let mut versions =
        data.keys.deserialize_map(Versions { is_ed25519: data.r#type == "ed25519" }).map_err(malformed)?;
    if versions.is_empty() {
        return Err(format!("a key of the type {:?} cannot be a CA's", shortened(data.r#type)));
    }
    versions.sort_unstable_by_key(|version| Reverse(version.number));
    Ok(versions)
}

/// It keeps only the entries that hold a public key, so the result is never much larger than the answer.
struct Versions {
    is_ed25519: bool,
}

impl Versions {
    fn read(&self, number: &str, entry: &RawValue) -> Option<Version> {
        #[derive(Deserialize)]
        struct Entry {
            public_key: String,
        }
        if entry.get().len() > MAX_VERSION_BYTES {
            return None;
        }
        let Entry { public_key } = serde_json::from_str(entry.get()).ok()?;
        if public_key.len() > MAX_PUBLIC_KEY_BYTES {
            return None;
        }
        let key = if self.is_ed25519 {
            PublicKey::Ed25519(BASE64_STANDARD.decode(public_key).ok()?.try_into().ok()?)
        } else {
            read_public_key(public_key.as_bytes()).ok()?
        };
        Some(Version { number: number.parse().ok()?, key })
    }
}

impl<'de> Visitor<'de> for Versions {
    type Value = Vec<Version>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a key's versions")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Self::Value, A::Error> {
        let mut versions = Vec::new();
        while let Some((number, entry)) = entries.next_entry()? {
            versions.extend(self.read(number, entry));
        }
        Ok(versions)
    }
}
