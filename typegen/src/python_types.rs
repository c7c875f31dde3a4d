//! Says which Python types stand for the core's, and which function converts an argument or an option.

use crate::model::{Field, Type};

/// The schema has these as plain text, so their names say that they also take the values of `ipaddress`.
const ADDRESSES: [&str; 6] =
    ["advertiseAddress", "allowedHostnames", "apiServerEndpoints", "ipAddresses", "nodes", "sourceIp"];
const RANGES: [&str; 3] = ["nodeIpExcludes", "nodeIpRanges", "serviceRanges"];
const NAME_CONSTRAINTS: [&str; 2] = ["exclude", "permit"];

pub(crate) struct Input {
    pub(crate) annotation: String,
    /// An expression for a function of the name and the value. There is none if the core reads the value as it is.
    pub(crate) converter: Option<String>,
}

impl Input {
    pub(crate) fn of(field: &Field) -> Self {
        Self::new(&field.name, &field.kind)
    }

    fn new(name: &str, kind: &Type) -> Self {
        let (annotation, converter) = match kind {
            Type::List(item) => return Self::new(name, item).inside("Iterable[", "each"),
            Type::Map(value) => return Self::new(name, value).inside("Mapping[str, ", "each_value"),
            Type::Named(named) if named == "Template" => ("Template", Some("template_fields")),
            Type::Named(named) => (named.as_str(), None),
            Type::Simple(simple) => match simple.as_str() {
                "anyText" => ("str", Some("require_str")),
                "caChain" => ("File", Some("to_ca_chain")),
                "claims" => ("Mapping[str, object]", None),
                "file" if name == "password" => ("Content", Some("to_password")),
                "file" => ("File", Some("to_file")),
                "fileOrObjects" => ("File | Iterable[File]", Some("to_file_or_objects")),
                "folder" => ("PkiFolder | PkiPlan", Some("to_folder")),
                "integer" if name.ends_with("Seconds") => ("int | timedelta", Some("to_seconds")),
                "inventoryInputs" => ("File | Iterable[File]", Some("to_inventory_inputs")),
                "nodeAddress" => ("Mapping[str, Address] | Model", Some("each_value(to_address)")),
                "policy" => ("Policy | File", Some("to_policy")),
                "policyFile" => ("Policy | File", Some("to_policy_file")),
                "seconds" => ("timedelta", Some("whole_seconds")),
                "signer" => ("SignerName | str", None),
                "template" => ("Template", Some("template_fields")),
                "text" if ADDRESSES.contains(&name) => ("Address", Some("to_address")),
                "text" if RANGES.contains(&name) => ("AddressRange", Some("to_range")),
                "text" if NAME_CONSTRAINTS.contains(&name) => ("AddressRange", Some("to_name_constraint")),
                "time" => ("datetime", Some("to_time")),
                "usage" => ("Usage | str", None),
                _ => return Self { annotation: result_type(kind), converter: None },
            },
        };
        Self { annotation: annotation.into(), converter: converter.map(String::from) }
    }

    fn inside(self, opening: &str, combinator: &str) -> Self {
        Self {
            annotation: format!("{opening}{}]", self.annotation),
            converter: self.converter.map(|inner| format!("{combinator}({inner})")),
        }
    }
}

pub(crate) fn result_type(kind: &Type) -> String {
    match kind {
        Type::Named(name) => name.clone(),
        Type::List(item) => format!("list[{}]", result_type(item)),
        Type::Map(value) => format!("dict[str, {}]", result_type(value)),
        Type::Simple(simple) => match simple.as_str() {
            "text" | "anyText" | "option" => "str",
            "integer" => "int",
            "boolean" => "bool",
            "bytes" => "bytes",
            "time" => "datetime",
            "seconds" => "timedelta",
            "object" | "clusterTrustBundle" | "tlsSecret" => "dict[str, Any]",
            other => panic!("Python has no type for a result of the kind {other}"),
        }
        .into(),
    }
}
