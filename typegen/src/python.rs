//! Writes the Python package's results as dataclasses, and its options as TypedDicts.

use std::collections::BTreeSet;

use crate::model::{Api, Enum, Field, Record, Type};
use crate::python_overloads::OVERLOADS;
use crate::python_types::{Input, result_type};

const WIDTH: usize = 96;

/// The arguments whose name in Python is not the snake_case of their name in JSON.
const RENAMED_ARGUMENTS: [(&str, &str); 2] = [("certificate", "cert"), ("seconds", "duration")];

/// The results whose `pem` is one block. They get a property with its DER, which few callers need.
const RESULTS_WITH_DER: [&str; 3] = ["Certificate", "NewRequest", "PlainRequest"];
const DER_PROPERTY: &str = r#"
    @property
    def der(self) -> bytes:
        """The same as `pem`, in DER."""
        return pem_to_der(self.pem)
"#;

/// With this, `help` shows the names of type aliases and not their long definitions.
pub(crate) const LAZY_ANNOTATIONS: &str = "from __future__ import annotations";

/// Every generated file starts with these, and `make types` has ruff remove those that it does not use.
const IMPORTS: &str = "
import dataclasses
from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta
from typing import Any, Literal, TypeAlias, TypedDict

from . import _native
from ._addresses import Address, AddressRange, to_address, to_name_constraint, to_range
from ._arguments import require_str, template_fields, to_password, to_policy, to_policy_file, to_seconds, to_time, whole_seconds
from ._converters import Converter, each, each_value, unchanged
from ._files import Content, File, PkiFolder, to_ca_chain, to_file, to_file_or_objects, to_folder
from ._inventory_inputs import to_inventory_inputs
from ._json import Model
from ._keywords import core_options
from ._names import keyword
from ._pem import pem_to_der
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
        // Only a record that callers make themselves has defaults.
        let is_argument = fields.iter().all(|field| field.has_default);
        let init = if is_argument { ", init=False" } else { "" };
        text += &format!("\n@dataclasses.dataclass(frozen=True, repr=False{init})\nclass {name}(Result):\n");
        text += &docstring(doc, "    ");
        for field in fields {
            text += &format!("    {}\n{}", result_field(field), docstring(&field.doc, "    "));
        }
        if is_argument {
            text += &constructor(fields);
        }
        if RESULTS_WITH_DER.contains(&name.as_str()) {
            text += DER_PROPERTY;
        }
        text += &from_json(name, fields, api);
    }
    text
}

/// Writes an `__init__` that takes more types than the fields have, and converts them.
fn constructor(fields: &[Field]) -> String {
    let (mut parameters, mut body) = (String::new(), String::new());
    for field in fields {
        let (name, Input { annotation, converter }) = (keyword(field), Input::of(field));
        let (default, converter) = match field.kind {
            Type::List(_) => ("()", converter.or(Some("each(unchanged)".into()))),
            _ => ("\"\"", converter),
        };
        let value = converter.map_or(name.clone(), |converter| format!("{converter}({name:?}, {name})"));
        parameters += &format!(", {name}: {annotation} = {default}");
        body += &format!("        fields[{name:?}] = {value}\n");
    }
    format!("\n    def __init__(self{parameters}) -> None:\n        fields = self.__dict__\n{body}")
}

/// Writes `_from_json`. It fills `__dict__` itself, because a frozen dataclass's `__init__` is several times slower.
fn from_json(name: &str, fields: &[Field], api: &Api) -> String {
    let mut text = format!("\n    @classmethod\n    def _from_json(cls, plain: Any) -> {name:?}:\n");
    text += "        result = object.__new__(cls)\n        fields = result.__dict__\n";
    for field in fields {
        let plain = format!("plain[{:?}]", field.name);
        let value = convert_field(field, &plain, api).unwrap_or(plain);
        text += &format!("        fields[{:?}] = {value}\n", keyword(field));
    }
    text + "        return result\n"
}

pub(crate) fn options(api: &Api) -> String {
    let mut text = docstring("The calls' keyword options. An option that is None counts as absent.", "");
    text += LAZY_ANNOTATIONS;
    text += &imports(api);
    for Record { name, doc, fields } in &api.options {
        // `help` shows only the class's docstring, so the docstring lists the options.
        let bullet = textwrap::Options::new(WIDTH).initial_indent("    - ").subsequent_indent("      ");
        let line = |field: &Field| textwrap::fill(&format!("`{}`: {}", keyword(field), field.doc), &bullet) + "\n";
        let list: String = fields.iter().map(line).collect();
        text += &typed_dict(name, &format!("{doc}\n\n{list}    "), fields.iter(), &[]);
        for overload in OVERLOADS.iter().filter(|overload| overload.options == name) {
            let kept = fields.iter().filter(|field| !overload.omitted.contains(&field.name.as_str()));
            text += &typed_dict(overload.name, overload.doc, kept, overload.required);
        }
    }
    text
}

fn typed_dict<'a>(name: &str, doc: &str, fields: impl Iterator<Item = &'a Field>, also_required: &[&str]) -> String {
    let (mut required, mut optional) = (String::new(), String::new());
    for field in fields {
        let declaration = format!("    {}: {}", keyword(field), Input::of(field).annotation);
        if field.is_required || also_required.contains(&field.name.as_str()) {
            required += &format!("{declaration}\n");
        } else {
            optional += &format!("{declaration} | None\n");
        }
    }
    let body = format!("    \"\"\"{doc}\"\"\"\n{optional}");
    if required.is_empty() {
        return format!("\nclass {name}(TypedDict, total=False):\n{body}");
    }
    // Python 3.10 can mark keys as required only in a class of their own.
    format!("\nclass _Required{name}(TypedDict):\n{required}\nclass {name}(_Required{name}, total=False):\n{body}")
}

pub(crate) fn option_converters(api: &Api) -> String {
    let mut text = docstring("The converter of each option that the core cannot read as it is.", "");
    text += &format!("{IMPORTS}from ._options import {}\n", option_names(api));
    text += "\nCONVERTERS: dict[type, dict[str, Converter]] = {\n";
    for Record { name, fields, .. } in &api.options {
        let entry = |field: &Field| Some(format!("{:?}: {}", keyword(field), Input::of(field).converter?));
        text += &format!("    {name}: {{{}}},\n", Vec::from_iter(fields.iter().filter_map(entry)).join(", "));
    }
    text + "}\n"
}

pub(crate) fn option_names(api: &Api) -> String {
    Vec::from_iter(api.options.iter().map(|record| record.name.as_str())).join(", ")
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
