//! Writes the Python package's results as dataclasses, and its options as TypedDicts.

use std::collections::BTreeSet;

use crate::model::{Api, Enum, Field, Record, Type};

const WIDTH: usize = 96;

/// The arguments whose name in Python is not the snake_case of their name in JSON.
const RENAMED_ARGUMENTS: [(&str, &str); 2] = [("certificate", "cert"), ("seconds", "duration")];

/// Every generated file starts with these, and `make types` has ruff remove those that it does not use.
const IMPORTS: &str = "
import dataclasses
from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypedDict

from . import _native
from ._arguments import core_options, require_str, template_fields, whole_seconds
from ._inputs import Data, File, Model, PkiFolder, as_file
from ._names import keyword
from ._policy import Policy
from ._result import Result
from ._time import parse_rfc3339
";

pub(crate) fn results(api: &Api) -> String {
    let mut text = docstring("The types that the calls return.", "") + IMPORTS;
    for Enum { name, doc, literals } in &api.enums {
        text += &format!("\n{name}: TypeAlias = Literal[{}]\n{}", literals.join(", "), docstring(doc, ""));
    }
    for Record { name, doc, fields } in &api.results {
        text += &format!("\n@dataclasses.dataclass(frozen=True, repr=False)\nclass {name}(Result):\n");
        text += &docstring(doc, "    ");
        let mut values = Vec::new();
        for field in fields {
            text += &format!("    {}\n{}", result_field(field), docstring(&field.doc, "    "));
            let plain = format!("plain[{:?}]", field.name);
            values.push(convert_field(field, &plain, api).unwrap_or(plain));
        }
        text += &format!("\n    @classmethod\n    def _from_json(cls, plain: Any) -> {name:?}:\n");
        text += &format!("        return cls({})\n", values.join(", "));
    }
    text
}

pub(crate) fn options(api: &Api) -> String {
    let mut text = docstring("The calls' keyword options. An option that is None counts as absent.", "");
    text += &imports(api);
    for Record { name, doc, fields } in &api.options {
        let declare = |is_required| -> String {
            fields.iter().filter(|field| field.is_required == is_required).map(option_field).collect()
        };
        // Python 3.10 can mark keys as required only in a class of their own.
        let mut base = String::from("TypedDict");
        if fields.iter().any(|field| field.is_required) {
            base = format!("_Required{name}");
            text += &format!("\nclass {base}(TypedDict):\n{}", declare(true));
        }
        // `help` shows only the class's docstring, so the docstring lists the options.
        let bullet = textwrap::Options::new(WIDTH).initial_indent("    - ").subsequent_indent("      ");
        let line = |field: &Field| textwrap::fill(&format!("`{}`: {}", keyword(field), field.doc), &bullet) + "\n";
        let list: String = fields.iter().map(line).collect();
        text +=
            &format!("\nclass {name}({base}, total=False):\n    \"\"\"{doc}\n\n{list}    \"\"\"\n{}", declare(false));
    }
    text
}

/// Writes the names that `_names.py` cannot derive by its rule.
pub(crate) fn irregular_names(api: &Api) -> String {
    let options = api.options.iter().flat_map(|record| &record.fields);
    let durations = BTreeSet::from_iter(options.filter(|field| field.kind.is("seconds")).map(keyword));
    let renamed = RENAMED_ARGUMENTS.map(|(json, python)| format!("{json:?}: {python:?}")).join(", ");
    format!("\nDURATIONS = {durations:?}\nRENAMED_ARGUMENTS = {{{renamed}}}\n")
}

pub(crate) fn result_names(api: &Api) -> Vec<&str> {
    let enums = api.enums.iter().map(|each| each.name.as_str());
    enums.chain(api.results.iter().map(|record| record.name.as_str())).collect()
}

pub(crate) fn imports(api: &Api) -> String {
    format!("{IMPORTS}from ._results import {}\n", result_names(api).join(", "))
}

/// Returns the expression that builds a field from the JSON value `plain`, or `None` if it needs no conversion.
pub(crate) fn convert_field(field: &Field, plain: &str, api: &Api) -> Option<String> {
    if field.is_nullable {
        return Some(format!("None if (value := {plain}) is None else {}", convert(&field.kind, "value", api)?));
    }
    convert(&field.kind, plain, api)
}

fn convert(kind: &Type, plain: &str, api: &Api) -> Option<String> {
    Some(match kind {
        Type::List(item) => format!("[{} for item in {plain}]", convert(item, "item", api)?),
        Type::Named(name) if api.is_result(name) => format!("{name}._from_json({plain})"),
        Type::Named(name) if api.union(name).is_some() => {
            format!("_{}[{plain}[\"kind\"]]._from_json({plain})", name.to_uppercase())
        }
        kind if kind.is("option") => format!("keyword({plain})"),
        kind if kind.is("seconds") => format!("timedelta(seconds={plain})"),
        kind if kind.is("time") => format!("parse_rfc3339({plain})"),
        _ => return None,
    })
}

fn result_field(field: &Field) -> String {
    let default = match &field.kind {
        _ if !field.has_default => "",
        Type::List(_) => " = dataclasses.field(default_factory=list)",
        _ => " = \"\"",
    };
    let or_none = if field.is_nullable { " | None" } else { "" };
    format!("{}: {}{or_none}{default}", keyword(field), result_type(&field.kind))
}

fn option_field(field: &Field) -> String {
    let name = keyword(field);
    let lifetime = if name.ends_with("_seconds") { " | timedelta" } else { "" };
    format!("    {name}: {}{lifetime}{}\n", input_type(&field.kind), if field.is_required { "" } else { " | None" })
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
            "object" | "clusterTrustBundle" => "dict[str, Any]",
            other => panic!("Python has no type for a result of the kind {other}"),
        }
        .into(),
    }
}

pub(crate) fn input_type(kind: &Type) -> String {
    match kind {
        Type::List(item) => format!("Iterable[{}]", input_type(item)),
        Type::Map(value) => format!("Mapping[str, {}]", input_type(value)),
        Type::Simple(simple) => match simple.as_str() {
            "file" => "File".into(),
            "fileOrObjects" => "Data".into(),
            "template" => "Template".into(),
            "nodeAddress" => "Mapping[str, str] | Model".into(),
            "folder" => "PkiFolder".into(),
            "policy" => "Policy | File".into(),
            "signer" => "SignerName | str".into(),
            "usage" => "Usage | str".into(),
            _ => result_type(kind),
        },
        Type::Named(_) => result_type(kind),
    }
}

/// Returns a field's name in Python. A timedelta needs no unit in its name.
pub(crate) fn keyword(field: &Field) -> String {
    let name = if field.kind.is("seconds") { field.name.trim_end_matches("Seconds") } else { &field.name };
    name.chars().map(|c| if c.is_uppercase() { format!("_{}", c.to_lowercase()) } else { c.into() }).collect()
}

pub(crate) fn argument_name(argument: &Field) -> String {
    let renamed = RENAMED_ARGUMENTS.iter().find(|(json, _)| *json == argument.name);
    renamed.map_or_else(|| keyword(argument), |(_, python)| String::from(*python))
}

pub(crate) fn docstring(doc: &str, indent: &str) -> String {
    let options = textwrap::Options::new(WIDTH).word_splitter(textwrap::WordSplitter::NoHyphenation);
    let text = format!("\"\"\"{}\"\"\"", doc.replace('\\', "\\\\"));
    textwrap::indent(&textwrap::fill(&text, options), indent) + "\n"
}
