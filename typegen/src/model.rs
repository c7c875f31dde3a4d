//! The few shapes that the core's schemas have. Any other stops the generator.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value};

/// The field of an options struct that stands for the options of another.
const REST: &str = "..";
const SHORT_SIGNER_NAMES: [&str; 3] = ["client", "kubelet-client", "kubelet-serving"];

pub(crate) struct Types {
    pub(crate) unions: Vec<Union>,
    /// Each comes after those that it holds.
    pub(crate) records: Vec<Record>,
}

/// One of some words.
pub(crate) struct Union {
    pub(crate) name: String,
    pub(crate) doc: String,
    pub(crate) words: Vec<String>,
}

pub(crate) struct Record {
    pub(crate) name: String,
    pub(crate) doc: String,
    pub(crate) fields: Vec<Field>,
}

pub(crate) struct Field {
    /// As in JSON.
    pub(crate) name: String,
    pub(crate) doc: String,
    pub(crate) kind: Type,
    pub(crate) is_nullable: bool,
    pub(crate) is_required: bool,
    pub(crate) has_default: bool,
}

pub(crate) enum Type {
    /// One of JSON's own, or a `format` from the core's `schema.rs`.
    Simple(String),
    Named(String),
    List(Box<Self>),
    Map(Box<Self>),
}

pub(crate) fn generator() -> SchemaSettings {
    SchemaSettings::draft2020_12()
}

impl Types {
    pub(crate) fn new(definitions: &Map<String, Value>) -> Self {
        let signers = [csrkit::CLIENT, csrkit::KUBELET_CLIENT, csrkit::KUBELET_SERVING, csrkit::LEGACY_UNKNOWN];
        let unions = vec![
            Union::new("SignerName", "A built-in signer.", &[&SHORT_SIGNER_NAMES[..], &signers].concat()),
            Union::new("Usage", "A usage that the API knows.", csrkit::USAGE_NAMES),
        ];
        let mut types = Self { unions, records: Vec::new() };
        let mut names = Vec::from_iter(definitions.keys());
        names.sort();
        for name in names {
            types.add(name, definitions);
        }
        types
    }

    fn add(&mut self, name: &str, definitions: &Map<String, Value>) {
        if self.records.iter().any(|known| known.name == name) || self.unions.iter().any(|known| known.name == name) {
            return;
        }
        let schema = &definitions[name];
        if schema["type"] != "object" {
            let variants = items(&schema["oneOf"]).map(|variant| &variant["const"]);
            let words = Vec::from_iter(items(&schema["enum"]).chain(variants).map(text));
            return self.unions.push(Union::new(name, &doc(schema), &words));
        }
        // A result has every field, and only this list keeps their order.
        let fields = Vec::from_iter(items(&schema["required"]).map(|name| Field::new(text(name), schema)));
        for held in fields.iter().filter_map(|field| field.kind.named()) {
            self.add(held, definitions);
        }
        self.records.push(Record { name: name.into(), doc: doc(schema), fields });
    }
}

impl Union {
    fn new(name: &str, doc: &str, words: &[&str]) -> Self {
        Self { name: name.into(), doc: doc.into(), words: words.iter().map(|word| format!("\"{word}\"")).collect() }
    }
}

impl Record {
    pub(crate) fn of_options<T: JsonSchema>(name: &str) -> Self {
        let root = generator().into_generator().into_root_schema_for::<T>().to_value();
        let mut fields = Vec::new();
        let mut next = Some(&root);
        while let Some(schema) = next {
            let names = schema["properties"].as_object().into_iter().flat_map(Map::keys);
            fields.extend(names.filter(|name| *name != REST).map(|name| Field::new(name, schema)));
            next = schema["properties"].get(REST).map(|rest| referent(rest).map_or(rest, |name| &root["$defs"][name]));
        }
        fields.sort_by(|one, other| one.name.cmp(&other.name));
        Self { name: name.into(), doc: doc(&root), fields }
    }
}

impl Field {
    fn new(name: &str, record: &Value) -> Self {
        let schema = &record["properties"][name];
        Self {
            name: name.into(),
            doc: doc(schema),
            kind: Type::new(schema),
            is_nullable: schema.get("anyOf").is_some() || schema["type"].is_array(),
            is_required: items(&record["required"]).any(|required| required == name),
            has_default: schema.get("default").is_some(),
        }
    }
}

impl Type {
    /// Without the null that it may also be, which comes second.
    fn new(schema: &Value) -> Self {
        let schema = schema["anyOf"].get(0).unwrap_or(schema);
        match referent(schema) {
            Some("Duration") => return Self::Simple("seconds".into()),
            Some(name) => return Self::Named(name.into()),
            None => {}
        }
        match text(schema["type"].get(0).unwrap_or(&schema["type"])) {
            "array" => Self::List(Self::new(&schema["items"]).into()),
            "object" => Self::Map(Self::new(&schema["additionalProperties"]).into()),
            "string" => Self::Simple(schema["format"].as_str().unwrap_or("text").into()),
            other => Self::Simple(other.into()),
        }
    }

    fn named(&self) -> Option<&str> {
        match self {
            Self::Simple(_) => None,
            Self::Named(name) => Some(name),
            Self::List(inner) | Self::Map(inner) => inner.named(),
        }
    }
}

fn referent(schema: &Value) -> Option<&str> {
    schema["$ref"].as_str()?.strip_prefix("#/$defs/")
}

fn doc(schema: &Value) -> String {
    schema["description"].as_str().unwrap_or_default().replace('\n', " ")
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("a schema has {value} where the generator knows only a string"))
}
