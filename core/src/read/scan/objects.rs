//! Scans the fields of Kubernetes objects and the entries of kubeconfigs. Annotations are never read.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::rc::Rc;
use alloc::string::String;
use alloc::vec::Vec;

use serde_json::Value;
use serde_json::value::RawValue;
use zeroize::Zeroizing;

use super::item::{Item, ObjectName};
use super::scanner::{BASE64_BEGIN_LINE, Scanner, Visit, scan_key};
use crate::error::{ErrorCode, InputError};
use crate::read::armor::{self, Content};
use crate::read::documents::{Document, Object, each_element, is_meant_as_request, walk};
use crate::read::json::{self, field, fields};
use crate::read::kinds::SECRET_OR_CONFIG_MAP;
use crate::read::kubeconfig::{Kubeconfig, Slot};
use crate::read::text::{LineCounter, SecretText, offset_in};
use crate::read::workloads::PodKind;
use crate::request::{KIND, POD_REQUEST_KIND};
use crate::text::{near_miss, quoted};
use crate::x509::is_der_sequence;

const OTHER_DOCUMENT: &str = "a document";

/// Reads a file by the name that another file gives it, or says why it cannot.
pub type ReadFile<'a> = &'a dyn Fn(&str) -> Result<Zeroizing<Vec<u8>>, String>;

#[derive(Clone, Copy)]
enum Encoding {
    Text,
    Base64,
}

/// What the API says that a field is for.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Certificates,
    Request,
    AnyFile,
    Unknown,
}

/// Visits the items of one object from an API server's list, whose JSON does not state its kind.
pub(crate) fn scan_object(kind: &str, json: &str, visit: Visit<'_>) -> Result<(), InputError> {
    let mut scanner = Scanner::new(visit);
    let object = Object { json, api_version: String::new(), kind: Some(kind), spec: None, line: 1, in_list: true };
    scanner.object(kind, &object, Role::Certificates);
    scanner.finish()
}

impl Scanner<'_> {
    /// Scans the Kubernetes objects of a file, or else the file as a whole.
    pub(super) fn documents(&mut self, file: &[u8]) -> Result<(), InputError> {
        let outcome = if is_der_sequence(file) { Ok(()) } else { self.objects(&SecretText::decode(file)) };
        if self.location.object.is_some() {
            return outcome;
        }
        self.unstructured(file);
        if let Err(error) = outcome {
            self.emit(Item::SyntaxError(error));
        }
        Ok(())
    }

    fn objects(&mut self, text: &str) -> Result<(), InputError> {
        // JSON and YAML have a colon in every object, and PEM has none.
        if !text.contains(':') {
            return Ok(());
        }
        let states_type = (text.contains("apiVersion") || text.contains("api_version")) && text.contains("kind");
        // The items of a list state no type. They are known by `metadata`, or by a Secret's `data` or `stringData`.
        if !states_type && !["ata:", "ata\":"].iter().any(|key_ending| text.contains(key_ending)) {
            return Ok(());
        }
        let json = match json::from_text(text) {
            Ok(json) => Zeroizing::new(json),
            // Other text has those words too, such as OpenSSL's description of a certificate.
            Err(_) if !states_type && !text.trim_start().starts_with(['{', '[']) => return Ok(()),
            Err(error) => return Err(error),
        };
        let mut has_other_documents = false;
        walk(&json, &mut |document| match document {
            Document::Object(object) => match kubernetes_kind(&object, states_type) {
                Some(kind) => self.object(kind, &object, Role::Certificates),
                None => has_other_documents = true,
            },
            Document::Scalar(json) => has_other_documents |= json.starts_with('"'),
            // A List without objects is searched as text, but its annotations and comments must not be trusted.
            Document::List(_) => self.location.is_incidental |= states_type,
        })?;
        // Without any object, the whole file is searched as text instead.
        if !has_other_documents || self.location.object.is_none() {
            return Ok(());
        }
        let mut lines = LineCounter::new(&json);
        walk(&json, &mut |document| match document {
            Document::Object(object) if kubernetes_kind(&object, states_type).is_none() => {
                self.object(OTHER_DOCUMENT, &object, Role::Unknown);
            }
            Document::Scalar(text) => {
                let line = lines.line_at(offset_in(&json, text));
                self.enter_object(OTHER_DOCUMENT, OTHER_DOCUMENT.into(), line);
                self.search("its text", text, Role::Unknown);
            }
            _ => {}
        })
    }

    fn enter_object(&mut self, kind: &str, title: String, line: usize) {
        let index = self.location.object.as_ref().map_or(0, |previous| previous.index + 1);
        self.location.object = Some(Rc::new(ObjectName { index, kind: kind.into(), title }));
        self.location.line = line;
    }

    /// `bundle_role` is the role of any field that is called `caBundle`.
    fn object(&mut self, kind: &str, object: &Object<'_>, bundle_role: Role) {
        let top = fields(object.json);
        let section = |name: &str| fields(field(&top, name).map_or("", RawValue::get));
        let metadata = section("metadata");
        let text = |key: &str| serde_json::from_str::<String>(metadata.get(key)?.get()).ok();
        let title = match (text("namespace"), text("name")) {
            (Some(namespace), Some(name)) => format!("{kind} {namespace}/{name}"),
            (None, Some(name)) => format!("{kind} {name}"),
            (_, None) => kind.into(),
        };
        self.enter_object(kind, title, object.line);

        let known: &[_] = match near_miss(kind, ["Secret", "ConfigMap", "ClusterTrustBundle"]).unwrap_or(kind) {
            "Secret" | SECRET_OR_CONFIG_MAP => return self.files(&top, "stringData", "data"),
            "ConfigMap" => return self.files(&top, "data", "binaryData"),
            "ClusterTrustBundle" => &[("spec", "trustBundle", Encoding::Text, Role::Certificates)],
            POD_REQUEST_KIND => &[("status", "certificateChain", Encoding::Text, Role::Certificates)],
            _ if is_meant_as_request(object) => &[("status", "certificate", Encoding::Base64, Role::Certificates)],
            "CertificateRequest" => &[
                ("spec", "request", Encoding::Base64, Role::Request),
                ("status", "certificate", Encoding::Base64, Role::Certificates),
                ("status", "ca", Encoding::Base64, Role::Certificates),
            ],
            _ => {
                let sections = top.iter().filter(|(name, _)| *name != "metadata");
                return sections.for_each(|(name, value)| self.search(name, value.get(), bundle_role));
            }
        };
        for &(name, key, encoding, role) in known {
            if let Some(value) = field(&section(name), key) {
                self.field(format!("{name}.{key}"), value.get(), encoding, role);
            }
        }
    }

    /// Scans the files of a Secret or a ConfigMap, and then searches its other sections for misplaced ones.
    fn files(&mut self, top: &BTreeMap<String, &RawValue>, text_section: &str, base64_section: &str) {
        let sections = [text_section, base64_section].map(|name| field(top, name).map_or("", RawValue::get));
        let [text_files, mut base64_files] = sections.map(fields);
        // The API server lets `stringData` override `data`.
        base64_files.retain(|name, _| !text_files.contains_key(name));
        for (mut files, encoding) in [(text_files, Encoding::Text), (base64_files, Encoding::Base64)] {
            // A TLS Secret's own certificate comes before its CA.
            for (name, value) in files.remove_entry("tls.crt").into_iter().chain(files) {
                let role = if name.ends_with(".crt") { Role::Certificates } else { Role::AnyFile };
                // The API server stores a null, such as an unset Helm value, as an empty file.
                let json = if value.get() == "null" { "\"\"" } else { value.get() };
                self.field(name, json, encoding, role);
            }
        }
        for (name, value) in top {
            let is_scanned = value.get().starts_with('{') && sections.contains(&value.get());
            if !is_scanned && name != "metadata" {
                self.search(name, value.get(), Role::Unknown);
            }
        }
    }

    /// Searches a value at any depth for `caBundle`s, and for other strings with a certificate, such as a Route's.
    fn search(&mut self, path: &str, json: &str, bundle_role: Role) {
        let markers = ["\"caBundle\"", "\"ca_bundle\"", "CERTIFICATE-----", BASE64_BEGIN_LINE];
        if !markers.iter().any(|marker| json.contains(marker)) {
            return;
        }
        if json.starts_with('"') {
            return self.field(path.into(), json, Encoding::Text, Role::Unknown);
        }
        let mut index = 0;
        // This fails for an object, whose fields are searched next.
        let _ = each_element(json, |element| {
            self.search(&format!("{path}[{index}]"), element, bundle_role);
            index += 1;
        });
        for (key, value) in fields(json) {
            let (path, json) = (format!("{path}.{key}"), value.get());
            match key.as_str() {
                // Dapr's Components keep their settings here. A `caBundle` among such settings is not trusted.
                "metadata" => self.search(&path, json, Role::Unknown),
                // Schemas and descriptions show made-up certificates.
                "annotations" | "openAPIV3Schema" => {}
                "description" if json.starts_with('"') => {}
                "caBundle" | "ca_bundle" if json.starts_with('"') => {
                    let encoding = if armor::has_blocks(json) { Encoding::Text } else { Encoding::Base64 };
                    self.field(path, json, encoding, bundle_role);
                }
                _ => self.search(&path, json, bundle_role),
            }
        }
    }

    fn field(&mut self, name: String, json: &str, encoding: Encoding, role: Role) {
        if !json.starts_with('"') {
            return self.search(&name, json, Role::Unknown);
        }
        let Ok(text) = serde_json::from_str::<String>(json).map(Zeroizing::new) else { return };
        self.location.field = name;
        self.location.is_incidental = matches!(role, Role::Request | Role::Unknown);
        let expected = match role {
            Role::Certificates => Some(Content::Certificate),
            Role::Request => Some(Content::Request),
            Role::AnyFile | Role::Unknown => None,
        };
        let file = match encoding {
            Encoding::Text => Some(Zeroizing::new(text.as_bytes().to_vec())),
            Encoding::Base64 => armor::decode_base64(&text, false),
        };
        let count = self.item_count;
        match file {
            None => self.value(None, |scanner| scanner.damaged(expected.unwrap_or(Content::Other), "it is not base64")),
            Some(file) if file.trim_ascii().is_empty() => self.location.value_number += 1,
            Some(file) => self.value(expected, |scanner| match Kubeconfig::detect(&file) {
                Some(Ok(kubeconfig)) => scanner.kubeconfig(kubeconfig, None),
                _ => scanner.unstructured(&file),
            }),
        }
        if self.item_count == count {
            self.emit(Item::PlainField);
        }
    }

    /// Which entry is meant depends on the context, so all their items are incidental.
    pub(super) fn kubeconfig(&mut self, kubeconfig: Kubeconfig, read: Option<ReadFile<'_>>) {
        let kubeconfig = Rc::new(kubeconfig);
        self.emit(Item::Kubeconfig(kubeconfig.clone()));
        self.location.is_incidental = true;
        for slot in [Slot::Certificate, Slot::ServerCa] {
            for (name, entry) in kubeconfig.each_entry(slot) {
                let Some(file) = load(entry, slot, read) else { continue };
                self.location.entry = Some(name);
                self.value(Some(Content::Certificate), |scanner| match file {
                    Ok(file) => scanner.pem_or_der(&file),
                    Err(error) => scanner.emit(Item::Damaged(Content::Certificate, error)),
                });
                match load(entry, Slot::Key, read) {
                    Some(Ok(file)) => self.emit(scan_key(&file)),
                    Some(Err(error)) if error.code() == ErrorCode::Unreadable => {
                        self.emit(Item::InaccessibleKey(error))
                    }
                    Some(Err(error)) => self.emit(Item::Damaged(Content::PrivateKey, error)),
                    None => {}
                }
            }
        }
        self.location.entry = None;
    }
}

/// Returns what to call the document's kind, if it is a Kubernetes object.
fn kubernetes_kind<'a>(object: &Object<'a>, states_type: bool) -> Option<&'a str> {
    let kind = object.kind.or_else(|| match PodKind::of(object) {
        Some(PodKind::Request) => Some(POD_REQUEST_KIND),
        _ => is_meant_as_request(object).then_some(KIND),
    });
    if kind.is_some_and(|kind| states_type || matches!(kind, "Secret" | "ConfigMap" | SECRET_OR_CONFIG_MAP)) {
        return kind;
    }
    let has_metadata = fields(object.json).get("metadata").is_some_and(|metadata| metadata.get().starts_with('{'));
    has_metadata.then(|| kind.unwrap_or("an object"))
}

/// Returns the file that a kubeconfig's entry embeds, or else the one that it names.
fn load(entry: &Value, slot: Slot, read: Option<ReadFile<'_>>) -> Option<Result<Zeroizing<Vec<u8>>, InputError>> {
    Kubeconfig::embedded_in(entry, slot).transpose().or_else(|| {
        let path = entry[slot.key()].as_str().filter(|path| !path.is_empty())?;
        Some(read?(path).map_err(|cause| InputError::new(ErrorCode::Unreadable, cause).at(quoted(path))))
    })
}
