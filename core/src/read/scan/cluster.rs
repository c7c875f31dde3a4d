//! Visits the objects of a cluster by their kinds, from a file or from a client library.

use alloc::format;
use alloc::string::String;

use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use serde_json::{Map, Value};
use zeroize::Zeroizing;

use crate::error::InputError;
use crate::limits;
use crate::objects::Node;
use crate::read::client_object::{Origin, parse_object};
use crate::read::documents::{Document, Object, each_element, is_meant_as_request, walk};
use crate::read::json::{self, field, fields};
use crate::read::text::SecretText;
use crate::read::typed;
use crate::read::workloads::PodKind;
use crate::request::{KIND, POD_REQUEST_KIND};

/// A field that shows an object's kind: its section if it has one, its name, and that kind.
const KIND_BY_FIELD: [(Option<&str>, &str, &str); 12] = [
    (None, "involvedObject", "Event"),
    (None, "roleRef", "ClusterRoleBinding"),
    (None, "rules", "ClusterRole"),
    (None, "aggregationRule", "ClusterRole"),
    (None, "addressType", "EndpointSlice"),
    (None, "subsets", "Endpoints"),
    (Some("spec"), "cidrs", "ServiceCIDR"),
    (Some("spec"), "holderIdentity", "Lease"),
    (Some("spec"), "leaseDurationSeconds", "Lease"),
    (Some("spec"), "renewTime", "Lease"),
    (Some("status"), "nodeInfo", "Node"),
    (Some("status"), "daemonEndpoints", "Node"),
];

/// What [`each_object`] meets.
pub(crate) enum Listed<'a> {
    Object(ClusterObject<'a>),
    /// The start of a list that has only this kind. It may be empty.
    ListOf(&'a str),
}

pub(crate) struct ClusterObject<'a> {
    /// The kind that it states, or that its fields show. It is empty if neither does.
    pub(crate) kind: &'a str,
    /// The keys may be in snake_case.
    pub(crate) json: &'a str,
}

/// Visits the objects of YAML or JSON documents and lists, and fails if there is anything else.
///
/// One page of a list is an error too, since what its other pages hold would seem not to exist.
pub(crate) fn each_object(file: &[u8], visit: &mut dyn FnMut(Listed<'_>)) -> Result<(), InputError> {
    if file.len() > limits::INPUT_BYTES {
        return Err(limits::input_too_large());
    }
    let json = Zeroizing::new(json::from_text(&SecretText::decode(file))?);
    let mut has_other_values = false;
    walk(&json, &mut |document| match document {
        Document::List(Some(kind)) => visit(Listed::ListOf(kind)),
        // An empty YAML document is a null.
        Document::List(None) | Document::Scalar("null") => {}
        Document::Scalar(_) => has_other_values = true,
        Document::Object(object) => match kind_of(&object) {
            Some(kind) => visit(Listed::Object(ClusterObject { kind, json: object.json })),
            None => has_other_values = true,
        },
    })?;
    if has_other_values {
        return Err(InputError::damaged("it holds something that is no Kubernetes object"));
    }
    let mut documents = serde_json::Deserializer::from_str(&json).into_iter::<&RawValue>().flatten();
    if json.contains("continue\"") && documents.any(|document| has_more_pages(document.get())) {
        return Err(InputError::call("a list is only one page of its objects: fetch all pages, and give their items"));
    }
    Ok(())
}

impl ClusterObject<'_> {
    /// Returns its fields under their names in the API, without those that are null.
    pub(crate) fn fields(&self) -> Result<Value, InputError> {
        parse_object(self.json, Origin::Client).map(Map::into)
    }

    /// Decodes what [`fields`](Self::fields) has returned.
    pub(crate) fn decode<T: DeserializeOwned>(&self, fields: &Value) -> Result<T, InputError> {
        typed::from_value(fields).ok_or_else(|| wrong_type(self.kind))
    }

    /// Returns one text of its metadata, which is empty if there is none.
    pub(crate) fn metadata(&self, key: &str) -> String {
        metadata_text(self.json, key)
    }
}

impl Node {
    /// Reads one Node from JSON, in the API's spelling or that of Python's client.
    pub(crate) fn from_json(json: &str) -> Result<Self, InputError> {
        if json.len() > limits::MANIFEST_BYTES {
            return Err(limits::manifest_too_large(1));
        }
        let no_node = |why: &str| InputError::damaged(format!("this is no Node: {why}"));
        let node: Self = serde_json::from_str(json).map_err(|_| {
            if fields(json).contains_key("metadata") { wrong_type("Node") } else { no_node("it has no metadata") }
        })?;
        if node.is_of_another_kind() {
            return Err(no_node("it is a list, or an object of another kind"));
        }
        if node.name().is_empty() { Err(no_node("it has no name")) } else { Ok(node) }
    }
}

/// The API leaves the kind out of the items of a list, and client libraries do not put it back.
fn kind_of<'a>(object: &Object<'a>) -> Option<&'a str> {
    match (object.kind, PodKind::of(object)) {
        (_, Some(PodKind::Request)) => return Some(POD_REQUEST_KIND),
        (_, Some(PodKind::Pod)) => return Some("Pod"),
        (_, Some(PodKind::Service)) => return Some("Service"),
        // Other groups, such as Knative's, have kinds of these names too.
        (Some("Pod" | "Service" | "Node"), _) if object.api_version.contains('/') => return Some(""),
        (Some(kind), _) => return Some(kind),
        (None, _) if is_meant_as_request(object) => return Some(KIND),
        (None, _) => {}
    }
    let top = fields(object.json);
    field(&top, "metadata").filter(|metadata| metadata.get().starts_with('{'))?;
    let has = |section: Option<&str>, name| match section {
        Some(section) => field(&top, section).is_some_and(|section| field(&fields(section.get()), name).is_some()),
        None => field(&top, name).is_some(),
    };
    let kind = KIND_BY_FIELD.iter().find(|(section, name, _)| has(*section, name)).map_or("", |(.., kind)| kind);
    let is_namespaced = || !metadata_text(object.json, "namespace").is_empty();
    Some(match kind {
        "ClusterRole" | "ClusterRoleBinding" if is_namespaced() => kind.trim_start_matches("Cluster"),
        _ => kind,
    })
}

fn has_more_pages(document: &str) -> bool {
    let mut has_more = false;
    // This fails unless the document is an array, in which each element may be a list.
    let _ = each_element(document, |element| has_more |= has_more_pages(element));
    // Python's client has an underscore before the name, which is a keyword there.
    has_more || ["continue", "_continue"].iter().any(|key| !metadata_text(document, key).is_empty())
}

fn metadata_text(object: &str, key: &str) -> String {
    let text = || serde_json::from_str(fields(fields(object).get("metadata")?.get()).get(key)?.get()).ok();
    text().unwrap_or_default()
}

fn wrong_type(kind: &str) -> InputError {
    InputError::damaged(format!("a field of the {kind} has the wrong type"))
}
