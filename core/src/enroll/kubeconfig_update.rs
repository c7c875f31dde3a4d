//! Putting a new credential into a kubeconfig that may hold others.
//!
//! Entries are matched by what they hold and never by their names, which every kubeadm cluster has in common.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use serde_json::{Value, json};
use zeroize::Zeroizing;

use crate::crypto::Portable;
use crate::error::InputError;
use crate::read::{Kubeconfig, Slot, read_certificates};
use crate::report::SecretObject;
use crate::trust::find_path;
use crate::x509::{ParsedCertificate, pem, uri};

const CA_DATA: &str = "certificate-authority-data";
const CREDENTIAL_KEYS: [&str; 4] = ["client-certificate", "client-certificate-data", "client-key", "client-key-data"];

type Groups = BTreeSet<String>;
type FileReader<'a> = &'a dyn Fn(&str) -> Option<Zeroizing<Vec<u8>>>;

/// What [`Kubeconfig::update_credential`] has done.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct KubeconfigUpdate {
    /// The contexts that use the new certificate.
    pub contexts: Vec<String>,
    /// The groups that a replaced certificate has and the new one lacks.
    pub lost_groups: Vec<String>,
    /// The user entries that still hold the credentials with those groups.
    pub kept_users: Vec<String>,
    /// The user entry of the current context, if that context does not use the new certificate.
    pub other_current_user: Option<String>,
}

impl Kubeconfig {
    /// Takes over the client certificate and key of `new`'s current context.
    ///
    /// They replace those of the same user at the same cluster. If there are none, a context is added. Everything
    /// else stays as it is. `has_all_cas` says that `new` names every CA that the server may use, so that an older
    /// one can be dropped before it expires. `read_file` gives the content of a file that either kubeconfig names.
    pub fn update_credential(
        &mut self,
        new: &Self,
        has_all_cas: bool,
        read_file: &dyn Fn(&str) -> Option<Zeroizing<Vec<u8>>>,
    ) -> Result<KubeconfigUpdate, InputError> {
        let (cluster, user) = (new.entry("cluster")?, new.entry("user")?);
        let chain = certificates(user, Slot::Certificate, read_file);
        let Some(certificate) = chain.first() else {
            return Err(InputError::call("the new kubeconfig has no client certificate"));
        };
        let cas = certificates(cluster, Slot::ServerCa, read_file);
        // Tunnels and local clusters reuse addresses, so the CAs count too.
        let has_same_ca = |other: &Value, old_chain: &[ParsedCertificate]| {
            if cas.is_empty() || !names_ca(other) {
                return have_same_issuer(&old_chain[0], certificate)
                    || [&cas[..], &chain[1..]]
                        .into_iter()
                        .any(|cas| find_path(old_chain, cas, &|_| 0, &Portable).is_ok());
            }
            let other_cas = certificates(other, Slot::ServerCa, read_file);
            other_cas.iter().any(|other| cas.iter().any(|ca| ca.raw_key == other.raw_key))
        };
        let groups_in = |context: &str| {
            let other = self.entry_of(context, "cluster").filter(|other| address(other) == address(cluster))?;
            let old_chain = certificates(self.entry_of(context, "user")?, Slot::Certificate, read_file);
            let old = old_chain.first().filter(|old| old.subject.common_name() == certificate.subject.common_name())?;
            has_same_ca(other, &old_chain).then(|| groups(old))
        };

        let mut update = KubeconfigUpdate::default();
        if let Some((old_groups, contexts)) = self.contexts_to_renew(&groups(certificate), &groups_in) {
            update.lost_groups = old_groups.difference(&groups(certificate)).cloned().collect();
            let old_users = if update.lost_groups.is_empty() { BTreeMap::new() } else { self.users_of(&contexts) };
            self.edit_for(&contexts, "user", &|old| replace_credential(old, user));
            // A group may have been left out by mistake, and the old key may be the only way back in.
            update.kept_users = old_users.into_iter().map(|(name, old)| self.keep_user(&name, old)).collect();
            // The new certificate has just been issued, so a CA that ended before its start has expired.
            let may_drop = |old: &ParsedCertificate| has_all_cas || old.not_after < certificate.not_before;
            self.edit_for(&contexts, "cluster", &|old| refresh_cas(old, &cas, &may_drop));
            update.contexts = contexts;
        } else {
            update.contexts.push(self.add_context(new)?);
        }
        let current = self.current_context().filter(|&current| update.contexts.iter().all(|name| name != current));
        let other_user = current.and_then(|current| self.name_in(current, "user"));
        update.other_current_user = other_user.filter(|name| self.entry_named("user", name).is_some()).map(Into::into);
        Ok(update)
    }

    /// The contexts to renew, with their old groups. One user may have several sets of groups.
    ///
    /// `groups_in` answers only for the contexts of the new certificate's user and cluster.
    fn contexts_to_renew(
        &self,
        new: &Groups,
        groups_in: &dyn Fn(&str) -> Option<Groups>,
    ) -> Option<(Groups, Vec<String>)> {
        let mut by_groups = BTreeMap::<Groups, Vec<String>>::new();
        for context in self.names("contexts") {
            if let Some(groups) = groups_in(&context) {
                by_groups.entry(groups).or_default().push(context);
            }
        }
        // With several sets of groups it is unknown which one has changed, so only an equal set is replaced.
        if by_groups.len() == 1 { by_groups.pop_first() } else { by_groups.remove_entry(new) }
    }

    /// Copies of the user entries of these contexts, by name.
    fn users_of(&self, contexts: &[String]) -> BTreeMap<String, SecretObject> {
        let names = contexts.iter().filter_map(|context| self.name_in(context, "user"));
        names.filter_map(|name| Some((name.into(), SecretObject(self.entry_named("user", name)?.clone())))).collect()
    }

    /// Adds a user's old entry under a new name, and returns that name.
    ///
    /// It gets no context, so that a renewal with the right groups finds the user's own contexts again.
    fn keep_user(&mut self, name: &str, mut old: SecretObject) -> String {
        self.add_entry("user", &format!("{name}-previous"), old.0.take())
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

/// Keeps the user's other settings, such as whom it impersonates.
fn replace_credential(user: &mut Value, new: &Value) {
    let Some(user) = user.as_object_mut() else { return };
    for key in CREDENTIAL_KEYS {
        drop(user.remove(key).map(SecretObject));
        user.extend(new.get(key).map(|value| (key.into(), value.clone())));
    }
}

/// Lets embedded CAs follow a rotation: a new one replaces older ones with its name that may be dropped, and any others
/// stay. An entry that has no CA gets the new ones, unless it skips verification, with which kubectl allows none.
fn refresh_cas(cluster: &mut Value, new: &[ParsedCertificate], may_drop: &dyn Fn(&ParsedCertificate) -> bool) {
    let needs_ca = !names_ca(cluster) && cluster["insecure-skip-tls-verify"] != true;
    let old = certificates(cluster, Slot::ServerCa, &|_| None);
    let is_replaced = |old: &ParsedCertificate| {
        new.iter().any(|new| {
            let is_successor = new.subject.describe() == old.subject.describe() && old.not_before < new.not_before;
            new.der == old.der || is_successor && may_drop(old)
        })
    };
    let refreshed = Vec::from_iter(new.iter().chain(old.iter().filter(|old| !is_replaced(old))));
    let is_unchanged =
        BTreeSet::from_iter(refreshed.iter().map(|ca| &ca.der)) == old.iter().map(|ca| &ca.der).collect();
    if (needs_ca || !old.is_empty()) && !is_unchanged {
        cluster[CA_DATA] = pem::encode_base64(pem::encode_certificates(refreshed).as_bytes()).into();
    }
}

/// The entry's certificates. The list is empty if none can be read.
fn certificates(entry: &Value, slot: Slot, read_file: FileReader<'_>) -> Vec<ParsedCertificate> {
    let file = Kubeconfig::embedded_in(entry, slot).ok().flatten().or_else(|| read_file(entry[slot.key()].as_str()?));
    file.and_then(|file| read_certificates(&file, "certificate").ok()).unwrap_or_default()
}

fn groups(certificate: &ParsedCertificate) -> Groups {
    certificate.subject.organizations().map(String::from).collect()
}

/// Compares the identifiers of the issuers' keys, since the issuer's own certificate may not be at hand.
fn have_same_issuer(one: &ParsedCertificate, other: &ParsedCertificate) -> bool {
    let has_key_id = one.issuer_key_id.as_ref().is_some_and(|id| !id.is_empty());
    has_key_id && one.issuer_key_id == other.issuer_key_id && one.raw_issuer == other.raw_issuer
}

fn names_ca(cluster: &Value) -> bool {
    [CA_DATA, Slot::ServerCa.key()].into_iter().any(|key| cluster[key].as_str().is_some_and(|text| !text.is_empty()))
}

fn address(cluster: &Value) -> String {
    let url = uri::without_user(cluster["server"].as_str().unwrap_or_default());
    url.trim_end_matches('/').trim_end_matches(":443").to_ascii_lowercase()
}
