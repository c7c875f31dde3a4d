//! Putting a new credential into a kubeconfig that may hold others.
//!
//! Entries are matched by what they hold and never by their names, which every kubeadm cluster has in common.

use alloc::collections::BTreeSet;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use serde_json::{Value, json};
use zeroize::Zeroizing;

use crate::error::InputError;
use crate::input::{Kubeconfig, Slot, read_certificates};
use crate::report::SecretObject;
use crate::x509::{ParsedCertificate, pem, uri};

const CA_DATA: &str = "certificate-authority-data";
const CREDENTIAL_KEYS: [&str; 4] = ["client-certificate", "client-certificate-data", "client-key", "client-key-data"];

type FileReader<'a> = &'a dyn Fn(&str) -> Option<Zeroizing<Vec<u8>>>;

impl Kubeconfig {
    /// Takes over the client certificate and key of `new`'s current context, and returns the contexts that use them.
    ///
    /// They replace those of the same user at the same cluster. If there are none, a context is added. Everything
    /// else stays as it is. `read_file` gives the content of a file that either kubeconfig names.
    pub fn update_credential(
        &mut self,
        new: &Self,
        read_file: &dyn Fn(&str) -> Option<Zeroizing<Vec<u8>>>,
    ) -> Result<Vec<String>, InputError> {
        let (cluster, user) = (new.entry("cluster")?, new.entry("user")?);
        let Some(certificate) = certificates(user, Slot::Certificate, read_file).into_iter().next() else {
            return Err(InputError::call("the new kubeconfig has no client certificate"));
        };
        let cas = certificates(cluster, Slot::ServerCa, read_file);
        let is_same_cluster = |other: &Value| {
            // Tunnels and local clusters reuse addresses, so the CAs count too, unless one side names none.
            let shares_ca = || {
                let other_cas = certificates(other, Slot::ServerCa, read_file);
                other_cas.iter().any(|other| cas.iter().any(|ca| ca.raw_key == other.raw_key))
            };
            address(other) == address(cluster) && (cas.is_empty() || !names_ca(other) || shares_ca())
        };
        let contexts = self.contexts_to_renew(&certificate, &is_same_cluster, read_file);
        if contexts.is_empty() {
            return Ok([self.add_context(new)?].into());
        }
        self.edit_for(&contexts, "user", &|old| replace_credential(old, user));
        self.edit_for(&contexts, "cluster", &|old| refresh_cas(old, &cas));
        Ok(contexts)
    }

    /// The contexts of the certificate's user at the cluster. One user may have several sets of groups.
    fn contexts_to_renew(
        &self,
        new: &ParsedCertificate,
        is_same_cluster: &dyn Fn(&Value) -> bool,
        read_file: FileReader<'_>,
    ) -> Vec<String> {
        let groups_in = |context: &str| {
            self.entry_of(context, "cluster").filter(|cluster| is_same_cluster(cluster))?;
            let old = certificates(self.entry_of(context, "user")?, Slot::Certificate, read_file).into_iter().next()?;
            (old.subject.common_name() == new.subject.common_name()).then(|| groups(&old))
        };
        let with_groups = |context: String| Some((groups_in(&context)?, context));
        let candidates = Vec::from_iter(self.names("contexts").into_iter().filter_map(with_groups));
        let sets = BTreeSet::from_iter(candidates.iter().map(|(groups, _)| groups));
        let renewed = if sets.contains(&groups(new)) {
            Some(groups(new))
        } else if sets.len() == 1 {
            sets.first().map(|&only| only.clone())
        } else {
            // Nothing tells which of the sets has changed, so none is replaced.
            None
        };
        candidates.into_iter().filter(|(groups, _)| Some(groups) == renewed.as_ref()).map(|(_, name)| name).collect()
    }

    fn add_context(&mut self, new: &Self) -> Result<String, InputError> {
        let is_first = self.names("contexts").is_empty() && self.current_context().is_none();
        let wanted = |kind: &str| Ok::<_, InputError>(new.entry("context")?[kind].as_str().unwrap_or_default());
        let cluster = new.entry("cluster")?;
        let equal = self.names("clusters").into_iter().find(|name| self.entry_named("cluster", name) == Some(cluster));
        let cluster = match equal {
            Some(name) => name,
            None => self.add_entry("cluster", wanted("cluster")?, cluster.clone()),
        };
        let user = self.add_entry("user", wanted("user")?, new.entry("user")?.clone());
        let name = format!("{}@{cluster}", wanted("user")?);
        let name = self.add_entry("context", &name, json!({ "cluster": cluster, "user": user }));
        if is_first {
            self.use_context(&name)?;
        }
        Ok(name)
    }

    /// Edits the user or the cluster of these contexts. If other contexts share an entry, these get a copy of it.
    fn edit_for(&mut self, contexts: &[String], kind: &str, edit: &dyn Fn(&mut Value)) {
        let names = contexts.iter().filter_map(|context| self.name_in(context, kind));
        for name in BTreeSet::from_iter(names.map(String::from)) {
            let Some(old) = self.entry_named(kind, &name) else { continue };
            let mut edited = SecretObject(old.clone());
            edit(&mut edited.0);
            if edited.0 == *old {
                continue;
            }
            let users = self.names("contexts").into_iter().filter(|context| self.name_in(context, kind) == Some(&name));
            let (ours, others): (Vec<String>, Vec<String>) = users.partition(|context| contexts.contains(context));
            if !others.is_empty() {
                let copy = self.add_entry(kind, &name, edited.0.take());
                for context in ours {
                    if let Some(context) = self.entry_named_mut("context", &context) {
                        context[kind] = copy.as_str().into();
                    }
                }
            } else if let Some(entry) = self.entry_named_mut(kind, &name) {
                // The old entry goes into `edited`, which zeroizes it.
                core::mem::swap(entry, &mut edited.0);
            }
        }
    }

    /// The name of a context's `user` or `cluster`.
    fn name_in(&self, context: &str, kind: &str) -> Option<&str> {
        self.entry_named("context", context)?[kind].as_str()
    }

    fn entry_of(&self, context: &str, kind: &str) -> Option<&Value> {
        self.entry_named(kind, self.name_in(context, kind)?)
    }
}

/// The user's other settings stay, such as whom it impersonates.
fn replace_credential(user: &mut Value, new: &Value) {
    let Some(user) = user.as_object_mut() else { return };
    for key in CREDENTIAL_KEYS {
        drop(user.remove(key).map(SecretObject));
        user.extend(new.get(key).map(|value| (key.into(), value.clone())));
    }
}

/// Lets embedded CAs follow a rotation: a new one replaces older ones with its name, and any others stay.
fn refresh_cas(cluster: &mut Value, new: &[ParsedCertificate]) {
    let old = certificates(cluster, Slot::ServerCa, &|_| None);
    let is_replaced = |old: &ParsedCertificate| {
        new.iter().any(|new| {
            new.der == old.der || new.subject.describe() == old.subject.describe() && old.not_before < new.not_before
        })
    };
    let refreshed = Vec::from_iter(new.iter().chain(old.iter().filter(|old| !is_replaced(old))));
    let is_unchanged =
        BTreeSet::from_iter(refreshed.iter().map(|ca| &ca.der)) == old.iter().map(|ca| &ca.der).collect();
    if !old.is_empty() && !is_unchanged {
        cluster[CA_DATA] = pem::encode_base64(pem::encode_certificates(refreshed).as_bytes()).into();
    }
}

/// Empty if the entry has none that can be read.
fn certificates(entry: &Value, slot: Slot, read_file: FileReader<'_>) -> Vec<ParsedCertificate> {
    let file = Kubeconfig::embedded_in(entry, slot).ok().flatten().or_else(|| read_file(entry[slot.key()].as_str()?));
    file.and_then(|file| read_certificates(&file, "certificate").ok()).unwrap_or_default()
}

fn groups(certificate: &ParsedCertificate) -> BTreeSet<String> {
    certificate.subject.organizations().map(String::from).collect()
}

fn names_ca(cluster: &Value) -> bool {
    [CA_DATA, Slot::ServerCa.key()].into_iter().any(|key| cluster[key].as_str().is_some_and(|text| !text.is_empty()))
}

fn address(cluster: &Value) -> String {
    let url = uri::without_user(cluster["server"].as_str().unwrap_or_default());
    url.trim_end_matches('/').trim_end_matches(":443").to_ascii_lowercase()
}
