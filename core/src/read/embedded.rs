//! The files that Kubernetes objects carry: those of Secrets and ConfigMaps, `caBundle`s, and issued certificates.
//!
//! For trust, only fields that are meant for them are read. Anyone may write a CA into an annotation or a request.

use alloc::format;
use alloc::string::String;

use serde_json::value::RawValue;
use zeroize::Zeroizing;

use super::armor;
use super::documents::{Document, Object, each_element, is_meant_as_request, walk};
use super::json::{self, field, fields};
use super::kinds::SECRET_OR_CONFIG_MAP;
use super::manifest::KIND;
use super::text::decode_text;
use super::workloads::{POD_REQUEST_KIND, PodKind};
use crate::error::InputError;
use crate::text::near_miss;
use crate::x509::is_der_sequence;

/// The key of a TLS Secret's own certificate.
pub(super) const OWN_CERTIFICATE: &str = "tls.crt";

/// How a certificate's PEM starts, in base64.
const ENCODED_START: &str = "LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0t";

/// The kinds whose `data` holds files.
const DATA_KINDS: [&str; 3] = ["Secret", "ConfigMap", SECRET_OR_CONFIG_MAP];

/// One file in an object.
pub(super) struct Embedded<'a> {
    /// Such as `Secret shop/hook-tls`.
    pub(super) object: &'a str,
    /// Such as `tls.crt`, or `webhooks[0].clientConfig.caBundle`.
    pub(super) field: &'a str,
    pub(super) line: usize,
    /// None if it should be base64, and is not.
    pub(super) content: Option<Zeroizing<alloc::vec::Vec<u8>>>,
    pub(super) purpose: Purpose,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Certificates,
    /// That of cert-manager's CertificateRequest.
    Request,
    Anything,
}

#[derive(Clone, Copy)]
enum Encoding {
    Text,
    Base64,
}

impl Embedded<'_> {
    pub(super) fn place(&self) -> String {
        format!("{}, {}", self.object, self.field)
    }
}

/// Visits each file, but no blank one other than a key's. False if this is no file of Kubernetes objects.
pub(super) fn each_embedded(file: &[u8], visit: &mut dyn FnMut(Embedded<'_>)) -> Result<bool, InputError> {
    search(file, false, visit)
}

/// The same, and in objects of other kinds every text that has a certificate, such as a Route's.
pub(super) fn each_embedded_anywhere(file: &[u8], visit: &mut dyn FnMut(Embedded<'_>)) -> Result<bool, InputError> {
    search(file, true, visit)
}

fn search(file: &[u8], is_thorough: bool, visit: &mut dyn FnMut(Embedded<'_>)) -> Result<bool, InputError> {
    if is_der_sequence(file) {
        return Ok(false);
    }
    let text = Zeroizing::new(decode_text(file).into_owned());
    let states_type = (text.contains("apiVersion") || text.contains("api_version")) && text.contains("kind");
    // The items of a list state no type. They are known by `metadata`, or else by a Secret's `data` or `stringData`.
    if !states_type && !["ata:", "ata\":"].iter().any(|key_ending| text.contains(key_ending)) {
        return Ok(false);
    }
    let json = match json::from_text(&text) {
        Ok(json) => Zeroizing::new(json),
        // Other text has those words too, such as OpenSSL's description of a certificate.
        Err(_) if !states_type && !text.trim_start().starts_with(['{', '[']) => return Ok(false),
        Err(error) => return Err(error),
    };
    drop(text);
    let mut has_objects = false;
    walk(&json, &mut |document| match document {
        Document::Object(object) => {
            let kind = kind_of(&object);
            let is_kubernetes = match kind {
                Some(kind) if states_type || DATA_KINDS.contains(&kind) => true,
                _ => fields(object.json).get("metadata").is_some_and(|metadata| metadata.get().starts_with('{')),
            };
            has_objects |= is_kubernetes;
            if is_kubernetes || is_thorough && states_type {
                let name = name_of(kind.unwrap_or(if is_kubernetes { "an object" } else { "a document" }), &object);
                Reader { name, line: object.line, is_thorough, visit }.object(&Object { kind, ..object });
            }
        }
        Document::List(_) => has_objects |= states_type,
        Document::Scalar(_) => {}
    })?;
    Ok(has_objects)
}

fn kind_of<'a>(object: &Object<'a>) -> Option<&'a str> {
    object.kind.or_else(|| match PodKind::of(object) {
        Some(PodKind::Request) => Some(POD_REQUEST_KIND),
        _ => is_meant_as_request(object).then_some(KIND),
    })
}

/// Each run of base64 that starts as a certificate's PEM does, amid other text such as Helm's values, after its line.
pub(super) fn encoded_certificates(text: &str) -> impl Iterator<Item = (usize, &str)> {
    // A file that is nothing but base64 is read as a whole.
    let has_any = text.contains(ENCODED_START) && armor::decode_base64(text, false).is_none();
    (1..).zip(if has_any { text } else { "" }.lines()).flat_map(|(line, words)| {
        let runs = words.split(|c| !armor::is_base64_digit(c));
        runs.filter_map(move |run| Some((line, &run[run.find(ENCODED_START)?..])))
    })
}

/// The same for one object of a known kind.
pub(super) fn each_embedded_in(kind: &str, json: &str, visit: &mut dyn FnMut(Embedded<'_>)) {
    let object = Object { json, api_version: String::new(), kind: Some(kind), spec: None, line: 1, in_list: true };
    Reader { name: name_of(kind, &object), line: object.line, is_thorough: false, visit }.object(&object);
}

struct Reader<'v> {
    name: String,
    line: usize,
    is_thorough: bool,
    visit: &'v mut dyn FnMut(Embedded<'_>),
}

impl Reader<'_> {
    fn object(&mut self, object: &Object<'_>) {
        let top = fields(object.json);
        let section = |name: &str| fields(field(&top, name).map_or("", RawValue::get));
        let mut files = |name: &str, encoding| {
            let mut files = section(name);
            let own = files.remove_entry(OWN_CERTIFICATE);
            for (key, value) in own.into_iter().chain(files) {
                let purpose = if key.ends_with(".crt") { Purpose::Certificates } else { Purpose::Anything };
                self.field(&key, value, encoding, purpose);
            }
        };
        let kind = object.kind.unwrap_or_default();
        let known: &[_] = match near_miss(kind, ["Secret", "ConfigMap", "ClusterTrustBundle"]).unwrap_or(kind) {
            "Secret" | SECRET_OR_CONFIG_MAP => {
                files("stringData", Encoding::Text);
                return files("data", Encoding::Base64);
            }
            "ConfigMap" => {
                files("data", Encoding::Text);
                return files("binaryData", Encoding::Base64);
            }
            "ClusterTrustBundle" => &[("spec", "trustBundle", Encoding::Text, Purpose::Certificates)],
            "PodCertificateRequest" => &[("status", "certificateChain", Encoding::Text, Purpose::Certificates)],
            _ if is_meant_as_request(object) => &[("status", "certificate", Encoding::Base64, Purpose::Certificates)],
            "CertificateRequest" => &[
                ("spec", "request", Encoding::Base64, Purpose::Request),
                ("status", "certificate", Encoding::Base64, Purpose::Certificates),
                ("status", "ca", Encoding::Base64, Purpose::Certificates),
            ],
            _ => {
                let parts = top.iter().filter(|(name, _)| *name != "metadata");
                return parts.for_each(|(name, value)| self.strays(name, value));
            }
        };
        for (name, key, encoding, purpose) in known {
            if let Some(value) = field(&section(name), key) {
                self.field(&format!("{name}.{key}"), value, *encoding, *purpose);
            }
        }
    }

    fn strays(&mut self, path: &str, value: &RawValue) {
        let json = value.get();
        // A CRD's descriptions show made-up ones.
        let has_any = self.is_thorough && (json.contains("CERTIFICATE-----") || json.contains(ENCODED_START));
        if has_any && json.starts_with('"') && !path.ends_with(".description") {
            self.field(path, value, Encoding::Text, Purpose::Anything);
        } else if has_any || json.contains("\"caBundle\"") || json.contains("\"ca_bundle\"") {
            self.ca_bundles(path, json);
        }
    }

    /// Webhook configurations, APIServices, CRDs and many custom resources have them, each at its own depth.
    fn ca_bundles(&mut self, path: &str, json: &str) {
        let mut index = 0;
        // What is no array is an object or a scalar.
        let _ = each_element(json, |element| {
            let element = serde_json::from_str::<&RawValue>(element);
            element.into_iter().for_each(|element| self.strays(&format!("{path}[{index}]"), element));
            index += 1;
        });
        for (key, value) in fields(json).into_iter().filter(|(key, _)| key != "metadata") {
            let path = format!("{path}.{key}");
            if matches!(key.as_str(), "caBundle" | "ca_bundle") && value.get().starts_with('"') {
                let encoding = if armor::has_blocks(value.get()) { Encoding::Text } else { Encoding::Base64 };
                self.field(&path, value, encoding, Purpose::Certificates);
            } else {
                self.strays(&path, value);
            }
        }
    }

    fn field(&mut self, field: &str, value: &RawValue, encoding: Encoding, purpose: Purpose) {
        let Ok(text) = serde_json::from_str::<String>(value.get()).map(Zeroizing::new) else { return };
        let content = match encoding {
            Encoding::Text => Some(text.as_bytes().to_vec().into()),
            Encoding::Base64 => armor::decode_base64(&text, false),
        };
        if field.ends_with(".key") || content.as_ref().is_none_or(|content| !content.trim_ascii().is_empty()) {
            (self.visit)(Embedded { object: &self.name, field, line: self.line, content, purpose });
        }
    }
}

fn name_of(kind: &str, object: &Object<'_>) -> String {
    let metadata = fields(fields(object.json).get("metadata").map_or("", |metadata| metadata.get()));
    let text = |key: &str| serde_json::from_str::<String>(metadata.get(key)?.get()).ok();
    match (text("namespace"), text("name")) {
        (Some(namespace), Some(name)) => format!("{kind} {namespace}/{name}"),
        (None, Some(name)) => format!("{kind} {name}"),
        (_, None) => kind.into(),
    }
}
