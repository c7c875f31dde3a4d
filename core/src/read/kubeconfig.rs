//! Kubeconfigs: the certificates and the key of the current context.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;

use serde_json::{Map, Value, json};
use zeroize::Zeroizing;

use super::armor::is_plain_pem;
use super::text::SecretText;
use crate::error::InputError;
use crate::report::SecretObject;
use crate::settings::{Node, Settings};
use crate::text::{quoted, quoted_list};
use crate::x509::pem;

const TITLE: &str = "the kubeconfig";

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
    const ALL: [Self; 3] = [Self::Certificate, Self::Key, Self::ServerCa];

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
    /// Reads a kubeconfig in YAML or JSON.
    #[inline(never)]
    pub fn read(file: &[u8]) -> Result<Self, InputError> {
        let settings = Settings::read(file, TITLE)?;
        let object = SecretObject(serde_json::from_str(settings.root()?.json()).unwrap_or_default());
        if object.0["kind"] != "Config" && !object.0["clusters"].is_array() {
            return Err(InputError::damaged("this is no kubeconfig: it has no clusters"));
        }
        Ok(Self(object))
    }

    /// Reads a kubeconfig that will be written back. It fails if anything but comments and layout would be lost.
    /// An empty file is an empty kubeconfig.
    pub fn read_for_update(file: &[u8]) -> Result<Self, InputError> {
        let text = SecretText::decode(file);
        if text.trim().is_empty() {
            return Ok(Self(SecretObject(json!({ "apiVersion": "v1", "kind": "Config" }))));
        }
        if text.contains(char::REPLACEMENT_CHARACTER) {
            return Err(InputError::damaged("the kubeconfig is not valid UTF-8"));
        }
        let config = Self::read(file)?;
        if config.0.0["kind"].as_str().is_some_and(|kind| !matches!(kind, "Config" | "")) {
            return Err(InputError::damaged("this is no kubeconfig: its kind is not Config"));
        }
        // A key may override one that `<<` merges in, so repeats are looked for with `<<` read as an ordinary key.
        let unmerged = Settings::read(Zeroizing::new(text.replace("<<:", "(merge):")).as_bytes(), TITLE)?;
        let root = unmerged.root()?;
        check_keys_are_unique(root, &SecretObject(serde_json::from_str(root.json()).unwrap_or_default()).0)?;
        ["cluster", "user", "context"].into_iter().try_for_each(|kind| config.check_list(kind))?;
        // kubectl loads nothing of a file with one such fault, so a new certificate in it would not work.
        if config.has_other_version() {
            return Err(InputError::damaged("the kubeconfig's apiVersion is not v1"));
        }
        for slot in Slot::ALL {
            for (name, entry) in config.each_entry(slot) {
                Self::embedded_in(entry, slot).map_err(|error| error.at(&name))?;
            }
        }
        Ok(config)
    }

    fn check_list(&self, kind: &str) -> Result<(), InputError> {
        let list = format!("{kind}s");
        if !matches!(self.0.0[&list], Value::Array(_) | Value::Null) {
            return Err(InputError::damaged(format!("the kubeconfig's {list} are not a list")));
        }
        let mut names = BTreeSet::new();
        for entry in self.entries(&list) {
            let Some(name) = entry["name"].as_str() else {
                return Err(InputError::damaged(format!("the kubeconfig has a {kind} whose name is not a string")));
            };
            if !names.insert(name) {
                return Err(InputError::damaged(format!("the kubeconfig has two {list} called {}", quoted(name))));
            }
        }
        Ok(())
    }

    /// Returns None if the file is not meant to be a kubeconfig.
    pub(crate) fn detect(file: &[u8]) -> Option<Result<Self, InputError>> {
        let text = SecretText::decode(file);
        let is_meant = || text.lines().any(|line| line.starts_with("clusters:")) && text.contains("contexts:");
        text.contains("clusters").then(|| Self::read(file)).filter(|read| read.is_ok() || is_meant())
    }

    /// Returns the YAML. Store it with mode 0600.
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

    /// Makes another of its contexts the current one.
    pub fn use_context(&mut self, name: &str) -> Result<(), InputError> {
        if !self.entries("contexts").any(|entry| entry["name"] == name) {
            let known = quoted_list(self.names("contexts"));
            let message = format!("the kubeconfig has no context {}, only {known}", quoted(name));
            return Err(InputError::invalid("context", message));
        }
        self.0.0["current-context"] = name.into();
        Ok(())
    }

    /// The name of the context that kubectl uses by default.
    pub fn current_context(&self) -> Option<&str> {
        self.0.0["current-context"].as_str().filter(|name| !name.is_empty())
    }

    /// Returns the names of its `contexts`, `clusters` or `users`.
    pub(crate) fn names(&self, list: &str) -> Vec<String> {
        self.entries(list).filter_map(|entry| entry["name"].as_str()).map(String::from).collect()
    }

    /// Returns every user or every cluster, with what messages call it.
    pub(super) fn each_entry(&self, slot: Slot) -> impl Iterator<Item = (String, &Value)> {
        let kind = slot.entry();
        self.entries(&format!("{kind}s")).map(move |entry| (entry_title(kind, &entry["name"]), &entry[kind]))
    }

    /// Returns what messages call each user and cluster that a context names.
    pub(super) fn used_entries(&self) -> BTreeSet<String> {
        let titles = |context: &Value| ["user", "cluster"].map(|kind| entry_title(kind, &context["context"][kind]));
        self.entries("contexts").flat_map(titles).collect()
    }

    /// Visits a kubeconfig for each of these contexts, which has only that context, its user and its cluster.
    /// Switching one kubeconfig from context to context would take quadratic time.
    pub(super) fn for_each_context(&self, names: &[&String], visit: &mut dyn FnMut(&Self)) {
        let indexes = ["context", "user", "cluster"].map(|kind| {
            let mut first_by_name = BTreeMap::<String, usize>::new();
            for (index, entry) in self.entries(&format!("{kind}s")).enumerate() {
                first_by_name.entry(entry["name"].as_str().unwrap_or_default().into()).or_insert(index);
            }
            (kind, first_by_name)
        });
        let list_of = |(kind, index): &(&str, BTreeMap<String, usize>), name: &Value| {
            let all = &self.0.0[format!("{kind}s")];
            // A context may leave out the name of the only user or cluster.
            let only = all.as_array().filter(|all| all.len() == 1).map(|_| &0);
            Vec::from_iter(name.as_str().and_then(|name| index.get(name)).or(only).map(|at| all[*at].clone()))
        };
        let [contexts, users, clusters] = &indexes;
        for name in names {
            let context = Value::Array(list_of(contexts, &name.as_str().into()));
            let (user, cluster) = (&context[0]["context"]["user"], &context[0]["context"]["cluster"]);
            let mut single = json!({ "current-context": name });
            single["users"] = Value::Array(list_of(users, user));
            single["clusters"] = Value::Array(list_of(clusters, cluster));
            single["contexts"] = context;
            visit(&Self(SecretObject(single)));
        }
    }

    /// Returns the reasons why kubectl could not log in with the current context, although csrkit can read it.
    pub(crate) fn why_kubectl_refuses(&self) -> Vec<String> {
        let fault = |slot: Slot| {
            let key = slot.key();
            let text = self.entry(slot.entry()).ok()?[format!("{key}-data")].as_str()?;
            let file = self.embedded(slot).ok()??;
            if self.path(slot).is_some() {
                Some(format!("it has both {key} and {key}-data"))
            } else if text.contains(' ') {
                Some(format!("the base64 of its {key}-data has spaces"))
            } else {
                (!is_plain_pem(&file)).then(|| format!("its {key}-data is not plain PEM, encoded in base64 once"))
            }
        };
        Slot::ALL.into_iter().filter_map(fault).chain(self.fault_of_cluster()).collect()
    }

    fn fault_of_cluster(&self) -> Option<String> {
        let Ok(cluster) = self.entry("cluster") else { return Some("its context names no cluster that it has".into()) };
        let server = cluster["server"].as_str().unwrap_or_default();
        let has_ca =
            self.path(Slot::ServerCa).is_some() || self.embedded(Slot::ServerCa).is_ok_and(|file| file.is_some());
        let fault = match &cluster["insecure-skip-tls-verify"] {
            _ if self.has_other_version() => "its apiVersion is not v1",
            _ if server.is_empty() => "its cluster has no server",
            _ if server.starts_with("http://") => "its server is http://, over which no certificate is sent",
            Value::Bool(true) if has_ca => "its cluster has both a CA and insecure-skip-tls-verify",
            Value::Bool(_) | Value::Null => return None,
            _ => "its insecure-skip-tls-verify is neither true nor false",
        };
        Some(fault.into())
    }

    fn entries(&self, list: &str) -> impl Iterator<Item = &Value> + use<'_> {
        self.0.0[list].as_array().into_iter().flatten()
    }

    pub(crate) fn embedded(&self, slot: Slot) -> Result<Option<Zeroizing<Vec<u8>>>, InputError> {
        Self::embedded_in(self.entry(slot.entry())?, slot)
    }

    /// Returns the embedded file, or an error that says where the `noun` is instead.
    pub(crate) fn require(&self, slot: Slot, noun: &str) -> Result<Zeroizing<Vec<u8>>, InputError> {
        self.embedded(slot)?.ok_or_else(|| match self.path(slot) {
            Some(path) => {
                InputError::call(format!("the kubeconfig's {noun} is in the file {}: give that", quoted(path)))
            }
            None => InputError::call(format!("the kubeconfig holds no {noun}")),
        })
    }

    /// Returns the file that a user or a cluster embeds in the slot.
    pub(crate) fn embedded_in(entry: &Value, slot: Slot) -> Result<Option<Zeroizing<Vec<u8>>>, InputError> {
        let key = format!("{}-data", slot.key());
        let damaged = |message| Err(InputError::damaged(message));
        match entry[&key].as_str().unwrap_or_default() {
            "" => Ok(None),
            "DATA+OMITTED" | "REDACTED" => {
                damaged(format!("kubectl config view has left the kubeconfig's {key} out: run it with --raw"))
            }
            text => match pem::decode_base64(text.as_bytes(), b" ") {
                Some(file) => Ok(Some(file.into())),
                None => damaged(format!("the kubeconfig's {key} is not base64")),
            },
        }
    }

    pub(crate) fn path(&self, slot: Slot) -> Option<&str> {
        self.entry(slot.entry()).ok()?[slot.key()].as_str().filter(|path| !path.is_empty())
    }

    /// Embeds a file in place of whatever the slot held or named.
    pub(crate) fn embed(&mut self, slot: Slot, file: &[u8]) -> Result<(), InputError> {
        let entry = self.entry_mut(slot.entry())?;
        entry.remove(slot.key());
        entry.insert(format!("{}-data", slot.key()), pem::encode_base64(file).into());
        Ok(())
    }

    /// Puts what `rewrite` returns in place of each cluster's embedded CAs. Returns whether any changed.
    pub(crate) fn rewrite_cas(&mut self, rewrite: impl Fn(&[u8]) -> Option<String>) -> bool {
        let clusters = self.0.0.get_mut("clusters").and_then(Value::as_array_mut).into_iter().flatten();
        let mut has_changed = false;
        for data in clusters.filter_map(|entry| entry.pointer_mut("/cluster/certificate-authority-data")) {
            let file = data.as_str().and_then(|text| pem::decode_base64(text.as_bytes(), b" ")).unwrap_or_default();
            if let Some(new) = rewrite(&file).filter(|new| new.as_bytes() != file) {
                *data = pem::encode_base64(new.as_bytes()).into();
                has_changed = true;
            }
        }
        has_changed
    }

    pub(crate) fn set_server(&mut self, url: &str) -> Result<(), InputError> {
        self.entry_mut("cluster")?.insert("server".into(), url.into());
        Ok(())
    }

    /// Returns the `user`, `cluster` or `context` with this name.
    pub(crate) fn entry_named(&self, kind: &str, name: &str) -> Option<&Value> {
        self.entries(&format!("{kind}s")).find(|entry| entry["name"] == name).map(|entry| &entry[kind])
    }

    pub(crate) fn entry_named_mut(&mut self, kind: &str, name: &str) -> Option<&mut Value> {
        let entries = self.0.0.get_mut(format!("{kind}s"))?.as_array_mut()?;
        entries.iter_mut().find(|entry| entry["name"] == name)?.get_mut(kind)
    }

    /// Adds a `user`, `cluster` or `context`, and returns its name. That is `wanted`, with a number if it is taken.
    pub(crate) fn add_entry(&mut self, kind: &str, wanted: &str, entry: Value) -> String {
        // A context may name an entry of another file in `$KUBECONFIG`, which a new one here would hide.
        let is_taken = |name: &str| {
            self.entry_named(kind, name).is_some()
                || self.entries("contexts").any(|context| context["context"][kind] == name)
                || kind == "context" && self.current_context() == Some(name)
        };
        let numbered = (2..).map(|number| format!("{wanted}-{number}"));
        let name = [wanted.into()].into_iter().chain(numbered).find(|name| !is_taken(name)).unwrap_or_default();
        let mut named = json!({ "name": name });
        named[kind] = entry;
        match &mut self.0.0[format!("{kind}s")] {
            Value::Array(entries) => entries.push(named),
            absent => *absent = Value::Array([named].into()),
        }
        name
    }

    /// Returns the current context's `user` or `cluster`.
    pub(crate) fn entry(&self, kind: &str) -> Result<&Value, InputError> {
        Ok(&self.0.0[format!("{kind}s")][self.index_of(kind)?][kind])
    }

    fn entry_mut(&mut self, kind: &str) -> Result<&mut Map<String, Value>, InputError> {
        let index = self.index_of(kind)?;
        let entry = self.0.0[format!("{kind}s")][index].get_mut(kind).and_then(Value::as_object_mut);
        entry.ok_or_else(|| InputError::damaged(format!("the kubeconfig's {kind} is empty")))
    }

    fn has_other_version(&self) -> bool {
        self.0.0["apiVersion"].as_str().is_some_and(|version| !matches!(version, "v1" | ""))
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

fn entry_title(kind: &str, name: &Value) -> String {
    format!("the {kind} {}", quoted(name.as_str().unwrap_or_default()))
}

/// Compares the text with its parsed `value`, which keeps only the last of two equal keys.
fn check_keys_are_unique(node: Node<'_>, value: &Value) -> Result<(), InputError> {
    match value {
        Value::Object(object) => {
            let entries = node.entries(&Vec::from_iter(object.keys().map(String::as_str)))?;
            let check =
                |(key, value): (&String, &Value)| entries.get(key).map(|node| check_keys_are_unique(node, value));
            object.iter().filter_map(check).collect()
        }
        Value::Array(values) => {
            node.items()?.into_iter().zip(values).try_for_each(|(node, value)| check_keys_are_unique(node, value))
        }
        _ => Ok(()),
    }
}

impl fmt::Debug for Kubeconfig {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Kubeconfig")
    }
}
