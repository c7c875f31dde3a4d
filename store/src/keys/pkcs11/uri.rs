//! Which module, token and key a `pkcs11:` URI names.

use std::path::PathBuf;

use cryptoki::object::{Attribute, ObjectClass};
use cryptoki::slot::{Slot, TokenInfo};

use crate::keys::attributes::Attributes;

const ATTRIBUTES: [&str; 10] =
    ["token", "serial", "manufacturer", "model", "slot-id", "object", "id", "type", "module-path", "pin-source"];

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Uri {
    pub(super) module: PathBuf,
    /// None for a token that has a PIN pad, or needs no login.
    pub(super) pin_file: Option<PathBuf>,
    pub(super) token: Option<String>,
    serial: Option<String>,
    manufacturer: Option<String>,
    model: Option<String>,
    slot: Option<String>,
    pub(super) object: Option<String>,
    pub(super) id: Option<Vec<u8>>,
}

impl Uri {
    pub(super) fn parse(text: &str) -> Result<Self, String> {
        let given = Attributes::parse(text, &ATTRIBUTES)?;
        if given.text("object").or(given.text("id")).is_none() {
            return Err("a pkcs11: URI must name its key, with object=LABEL or id=ID".into());
        }
        if given.text("type").is_some_and(|kind| kind != "private") {
            return Err("a pkcs11: URI must name a private key, with type=private or no type".into());
        }
        let as_path = |source: String| source.trim_start_matches("file://").trim_start_matches("file:").into();
        Ok(Self {
            module: given.text("module-path").ok_or("a pkcs11: URI needs ?module-path=FILE")?.into(),
            pin_file: given.text("pin-source").map(as_path),
            token: given.text("token"),
            serial: given.text("serial"),
            manufacturer: given.text("manufacturer"),
            model: given.text("model"),
            slot: given.text("slot-id"),
            object: given.text("object"),
            id: given.bytes("id"),
        })
    }

    pub(super) fn names_token(&self, slot: Slot, token: &TokenInfo) -> bool {
        let facts = [
            (&self.token, token.label()),
            (&self.serial, token.serial_number()),
            (&self.manufacturer, token.manufacturer_id()),
            (&self.model, token.model()),
            (&self.slot, &slot.id().to_string()),
        ];
        facts.iter().all(|(wanted, found)| wanted.as_ref().is_none_or(|wanted| wanted == found))
    }

    /// What to search the token for.
    pub(super) fn template(&self) -> Vec<Attribute> {
        let label = self.object.clone().map(|label| Attribute::Label(label.into()));
        [Attribute::Class(ObjectClass::PRIVATE_KEY)]
            .into_iter()
            .chain(label)
            .chain(self.id.clone().map(Attribute::Id))
            .collect()
    }
}
