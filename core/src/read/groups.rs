//! Groups the scanned certificates of a file or an object, and pairs each group with its private key.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::armor::Content;
use super::scan::{Item, Location, PemSummary, ReadFile, scan_key};
use crate::error::InputError;
use crate::x509::ParsedCertificate;

/// The items of one file, one field of an object, or one entry of a kubeconfig.
#[derive(Default)]
pub(crate) struct Group {
    pub(crate) location: Location,
    pub(crate) certificates: Vec<ParsedCertificate>,
    /// The line of each certificate.
    pub(crate) lines: Vec<usize>,
    pub(crate) key: Option<Item>,
    pub(crate) keystore: Option<InputError>,
}

/// The groups of one object, or of a file that has no objects.
#[derive(Default)]
pub(crate) struct Groups {
    pub(crate) list: Vec<Group>,
    pub(crate) pem: PemSummary,
}

impl Groups {
    pub(crate) fn add(&mut self, location: &Location, item: Item) {
        if !self.list.last().is_some_and(|last| last.location.is_kept_with(location)) {
            self.list.push(Group { location: location.clone(), ..Group::default() });
        }
        let Some(group) = self.list.last_mut() else { return };
        match item {
            Item::Certificate(certificate) => {
                self.pem.add(&certificate);
                group.certificates.push(*certificate);
                group.lines.push(location.line);
            }
            Item::Keystore(error) => group.keystore = Some(error),
            _ if group.key.is_none() && item.content() == Some(Content::PrivateKey) => group.key = Some(item),
            _ => {}
        }
    }

    /// Returns the key in the field that is named after the field of the group at `index`.
    pub(crate) fn key_in_other_field(&self, index: usize) -> Option<&Item> {
        let location = &self.list[index].location;
        // An object's groups follow each other.
        let is_in_object = |other: &&Group| other.location.object == location.object;
        let (before, after) = self.list.split_at(index);
        let others = before.iter().rev().take_while(is_in_object).chain(after.iter().take_while(is_in_object));
        let named = |name: String| others.clone().find(|other| other.location.field == name);
        let other = key_names(&location.field).find_map(named)?;
        Some(other.key.as_ref().unwrap_or(&Item::PlainField))
    }
}

/// Returns the key in the file that is named after the file `name`.
pub(crate) fn key_in_other_file(name: &str, read: ReadFile<'_>) -> Option<Item> {
    key_names(name).find_map(|name| read(&name).ok()).map(|file| scan_key(&file))
}

/// Returns the names that kubeadm, TLS Secrets, cfssl and Istio give a certificate's key.
fn key_names(name: &str) -> impl Iterator<Item = String> {
    let stem = [".crt", ".cert", ".cer", ".pem"].iter().find_map(|ending| name.strip_suffix(ending));
    let of_stem = stem.into_iter().flat_map(|stem| [format!("{stem}.key"), format!("{stem}-key.pem")]);
    of_stem.chain(name.strip_suffix("cert.pem").map(|start| format!("{start}key.pem")))
}
