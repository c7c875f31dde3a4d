//! A language-neutral description of the packages' API. A schema of any shape that it lacks stops the generator.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use schemars::generate::{SchemaGenerator, SchemaSettings};
use serde_json::{Map, Value};

/// The field of an options struct that stands for the options of another.
const REST: &str = "..";
const SHORT_SIGNER_NAMES: [&str; 3] = ["client", "kubelet-client", "kubelet-serving"];

pub(crate) struct Api {
    pub(crate) enums: Vec<Enum>,
    pub(crate) unions: Vec<Union>,
    /// Each record comes after those that it holds.
    pub(crate) results: Vec<Record>,
    pub(crate) options: Vec<Record>,
    pub(crate) calls: Vec<Call>,
}

/// A type whose value is one of some strings.
pub(crate) struct Enum {
    pub(crate) name: String,
    pub(crate) doc: String,
    pub(crate) literals: Vec<String>,
}

/// A type whose value is one of several records, with a field `kind` that says which.
pub(crate) struct Union {
    pub(crate) name: String,
    pub(crate) doc: String,
    /// Each variant has its `kind` and the name of its record.
    pub(crate) variants: Vec<(String, String)>,
}

pub(crate) struct Record {
    pub(crate) name: String,
    pub(crate) doc: String,
    pub(crate) fields: Vec<Field>,
}

pub(crate) struct Call {
    /// The name in snake_case.
    pub(crate) name: &'static str,
    /// Each paragraph is one line.
    pub(crate) doc: String,
    pub(crate) arguments: Vec<Field>,
    pub(crate) result: Field,
}

/// A field of a record, or an argument or the result of a call.
pub(crate) struct Field {
    /// The name in JSON.
    pub(crate) name: String,
    pub(crate) doc: String,
    pub(crate) kind: Type,
    pub(crate) is_nullable: bool,
    pub(crate) is_required: bool,
    pub(crate) has_default: bool,
}

pub(crate) enum Type {
    /// One of JSON's own types, or a format that each language spells in its own way, such as `file`.
    Simple(String),
    Named(String),
    List(Box<Self>),
    Map(Box<Self>),
}

/// Collects the types that the calls use.
pub(crate) struct Collector {
    results: SchemaGenerator,
    options: BTreeMap<String, Record>,
    /// The schemas of the enums that options take.
    option_enums: Map<String, Value>,
}

impl Collector {
    pub(crate) fn new() -> Self {
        let results = SchemaSettings::draft2020_12().for_serialize().into_generator();
        Self { results, options: BTreeMap::new(), option_enums: Map::new() }
    }

    pub(crate) fn add<T: JsonSchema>(&mut self) -> Value {
        self.results.subschema_for::<T>().to_value()
    }

    pub(crate) fn add_options<T: JsonSchema>(&mut self, name: &str) -> &Record {
        let root = SchemaSettings::draft2020_12().into_generator().into_root_schema_for::<T>().to_value();
        let mut fields = Vec::new();
        let mut next = Some(&root);
        while let Some(schema) = next {
            let names = schema["properties"].as_object().into_iter().flat_map(Map::keys);
            fields.extend(names.filter(|name| *name != REST).map(|name| Field::of_record(name, schema)));
            next = schema["properties"].get(REST).map(|rest| referent(rest).map_or(rest, |name| &root["$defs"][name]));
        }
        fields.sort_by(|one, other| one.name.cmp(&other.name));
        for name in fields.iter().filter_map(|field| field.kind.named()) {
            self.option_enums.insert(name.into(), root["$defs"][name].clone());
        }
        self.options.entry(name.into()).or_insert(Record { name: name.into(), doc: doc(&root), fields })
    }

    /// Describes an argument or a result. `type_name` is its type as the table of calls spells it.
    pub(crate) fn field<T: JsonSchema>(&mut self, name: &str, type_name: &str) -> Field {
        if name == "options" {
            let is_required = self.add_options::<T>(type_name).fields.iter().any(|field| field.is_required);
            return Field { is_required, ..Field::new(name, &Value::Null, Type::Named(type_name.into())) };
        }
        let schema = self.add::<T>();
        let kind = match type_name {
            "AnyText" => Type::Simple("anyText".into()),
            "ClusterTrustBundle" => Type::Simple("clusterTrustBundle".into()),
            "FileOrObjects" => Type::Simple("fileOrObjects".into()),
            "Seconds" | "FractionalSeconds" => Type::Simple("seconds".into()),
            // An argument may leave out some of a template's fields.
            "Template" if name != "result" => Type::Simple("template".into()),
            "UsageNames" => Type::List(Type::Named("Usage".into()).into()),
            _ => Type::new(&schema),
        };
        Field::new(name, &schema, kind)
    }

    pub(crate) fn finish(self, calls: Vec<Call>) -> Api {
        let signers = [csrkit::CLIENT, csrkit::KUBELET_CLIENT, csrkit::KUBELET_SERVING, csrkit::LEGACY_UNKNOWN];
        let enums = vec![
            Enum::new("SignerName", "A built-in signer.", &[&SHORT_SIGNER_NAMES[..], &signers].concat()),
            Enum::new("Usage", "A usage that the API knows.", csrkit::USAGE_NAMES),
        ];
        let options = self.options.into_values().collect();
        let mut api = Api { enums, unions: Vec::new(), results: Vec::new(), options, calls };
        let definitions = BTreeMap::from_iter(self.option_enums.iter().chain(self.results.definitions()));
        for name in definitions.keys() {
            api.add_type(name, &definitions);
        }
        api
    }
}

impl Api {
    pub(crate) fn is_result(&self, name: &str) -> bool {
        self.results.iter().any(|record| record.name == name)
    }

    pub(crate) fn has_option(&self, options: &str, name: &str) -> bool {
        self.options.iter().any(|record| record.name == options && record.fields.iter().any(|field| field.name == name))
    }

    pub(crate) fn union(&self, name: &str) -> Option<&Union> {
        self.unions.iter().find(|union| union.name == name)
    }

    fn add_type(&mut self, name: &String, definitions: &BTreeMap<&String, &Value>) {
        if self.is_result(name) || self.union(name).is_some() || self.enums.iter().any(|known| known.name == *name) {
            return;
        }
        let schema = definitions[name];
        if schema["type"] == "object" {
            // A result has every field, and only this list keeps their order.
            let fields = Vec::from_iter(items(&schema["required"]).map(|name| Field::of_record(text(name), schema)));
            for held in fields.iter().filter_map(|field| field.kind.named()) {
                self.add_type(&held.into(), definitions);
            }
            self.results.push(Record { name: name.clone(), doc: doc(schema), fields });
        } else if referent(&schema["oneOf"][0]).is_some() {
            let variant = |variant: &Value| {
                let record = referent(variant).expect("each variant of a union is a record");
                (text(&variant["properties"]["kind"]["const"]).into(), record.into())
            };
            let variants = items(&schema["oneOf"]).map(variant).collect();
            self.unions.push(Union { name: name.clone(), doc: doc(schema), variants });
        } else {
            let documented = items(&schema["oneOf"]).map(|variant| &variant["const"]);
            let values = Vec::from_iter(items(&schema["enum"]).chain(documented).map(text));
            self.enums.push(Enum::new(name, &doc(schema), &values));
        }
    }
}

impl Enum {
    fn new(name: &str, doc: &str, values: &[&str]) -> Self {
        let literals = values.iter().map(|value| format!("\"{value}\"")).collect();
        Self { name: name.into(), doc: doc.into(), literals }
    }
}

impl Call {
    pub(crate) fn camel_case_name(&self) -> String {
        let mut words = self.name.split('_');
        let first = String::from(words.next().unwrap_or_default());
        words.fold(first, |name, word| name + &word[..1].to_uppercase() + &word[1..])
    }
}

impl Field {
    fn new(name: &str, schema: &Value, kind: Type) -> Self {
        let is_nullable = schema.get("anyOf").is_some() || schema["type"].is_array();
        let has_default = schema.get("default").is_some();
        Self { name: name.into(), doc: doc(schema), kind, is_nullable, is_required: !is_nullable, has_default }
    }

    fn of_record(name: &str, record: &Value) -> Self {
        let schema = &record["properties"][name];
        let is_required = items(&record["required"]).any(|required| required == name);
        Self { is_required, ..Self::new(name, schema, Type::new(schema)) }
    }
}

impl Type {
    /// A nullable schema has the null second, and this ignores it.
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

    pub(crate) fn is(&self, format: &str) -> bool {
        matches!(self, Self::Simple(simple) if simple == format)
    }

    pub(crate) fn named(&self) -> Option<&str> {
        match self {
            Self::Simple(_) => None,
            Self::Named(name) => Some(name),
            Self::List(inner) | Self::Map(inner) => inner.named(),
        }
    }
}

/// Joins the lines of a doc comment, and keeps its empty lines.
pub(crate) fn paragraphs(lines: &[&str]) -> String {
    let paragraphs = lines.split(|line| line.is_empty()).map(|lines| String::from(lines.concat().trim()));
    Vec::from_iter(paragraphs).join("\n\n")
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
