//! Reading a policy or another file of settings, in YAML or JSON and in any supported encoding.

use serde::de::{Deserialize, Deserializer, Error as _};

use super::file::File;
use super::json;
use super::text::decode_text;
use crate::error::InputError;
use crate::rules::Policy;
use crate::settings::Settings;

impl Settings {
    pub(crate) fn read(file: &[u8], title: &'static str) -> Result<Self, InputError> {
        Self::new(title, file.len(), &|| json::from_text(&decode_text(file)))
    }
}

impl Policy {
    /// Reads a policy file, in YAML or JSON. An error names its line.
    pub fn read(file: &[u8]) -> Result<Self, InputError> {
        Self::from_settings(&Settings::read(file, Self::TITLE)?)
    }
}

impl<'de> Deserialize<'de> for Policy {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        File::deserialize(deserializer)?.parse(Self::read).map_err(D::Error::custom)
    }
}
