//! How Kubernetes writes bytes, times and empty values in JSON.

use alloc::string::String;
use alloc::vec::Vec;

use serde::{Deserialize, Deserializer, Serializer, de};

use crate::time::Timestamp;
use crate::x509::pem;

/// Reads a time without ever failing, since whoever creates an object can choose some of its times.
/// One before 1970 counts as the start of 1970, and any other unreadable one as absent.
#[doc(hidden)]
pub fn any_time<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Timestamp>, D::Error> {
    Ok(match serde_json::Value::deserialize(from)?.as_str() {
        None | Some("") => None,
        Some(text) if text < "1970" => Timestamp::from_unix(0).ok(),
        Some(text) => text.parse().ok(),
    })
}

/// Go writes a null for an empty list or empty bytes.
pub(super) fn or_default<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(from: D) -> Result<T, D::Error> {
    Option::deserialize(from).map(Option::unwrap_or_default)
}

pub(super) fn from_base64<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<u8>, D::Error> {
    let text: String = or_default(from)?;
    pem::decode_base64(text.as_bytes(), b"").ok_or_else(|| de::Error::custom("the bytes are not in base64"))
}

pub(super) fn as_base64<S: Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&pem::encode_base64(bytes))
}
