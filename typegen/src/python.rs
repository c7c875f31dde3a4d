//! The wheel's results, as dataclasses, and its options, as TypedDicts.

use crate::model::{Field, Record, Type, Types};

const WIDTH: usize = 96;

const RESULTS_HEAD: &str = r#""""What the calls return."""

import dataclasses
from datetime import datetime
from typing import Any, Literal, TypeAlias

from ._result import Result
"#;

const OPTIONS_HEAD: &str = r#""""The calls' keyword options. None is as good as absent."""

from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta
from typing import TypedDict

from ._inputs import File, PkiFolder
from ._policy import Policy
from ._results import KeyType, Purpose, RotationStep, SignerName, Usage
"#;

pub(crate) fn results(types: &Types) -> String {
    let mut text = String::from(RESULTS_HEAD);
    for union in &types.unions {
        text += &format!(
            "\n{}: TypeAlias = Literal[{}]\n{}",
            union.name,
            union.words.join(", "),
            docstring(&union.doc, "")
        );
    }
    for record in &types.records {
        text += &format!("\n@dataclasses.dataclass(frozen=True, repr=False)\nclass {}(Result):\n", record.name);
        text += &docstring(&record.doc, "    ");
        text.extend(
            record.fields.iter().map(|field| format!("    {}\n{}", result_field(field), docstring(&field.doc, "    "))),
        );
    }
    text
}

pub(crate) fn options(records: &[Record]) -> String {
    let mut text = String::from(OPTIONS_HEAD);
    for Record { name, doc, fields } in records {
        let declare = |is_required| -> String {
            fields.iter().filter(|field| field.is_required == is_required).map(option_field).collect()
        };
        // Python 3.10 can mark keys as required only in a class of their own.
        let mut base = String::from("TypedDict");
        if fields.iter().any(|field| field.is_required) {
            base = format!("_Required{name}");
            text += &format!("\nclass {base}(TypedDict):\n{}", declare(true));
        }
        // `help` shows only the class's docstring, so that one lists the options.
        let bullet = textwrap::Options::new(WIDTH).initial_indent("    - ").subsequent_indent("      ");
        let line = |field: &Field| textwrap::fill(&format!("`{}`: {}", keyword(field), field.doc), &bullet) + "\n";
        let list: String = fields.iter().map(line).collect();
        text +=
            &format!("\nclass {name}({base}, total=False):\n    \"\"\"{doc}\n\n{list}    \"\"\"\n{}", declare(false));
    }
    text
}

fn result_field(field: &Field) -> String {
    let default = match &field.kind {
        _ if !field.has_default => "",
        Type::List(_) => " = dataclasses.field(default_factory=list)",
        _ => " = \"\"",
    };
    format!(
        "{}: {}{}{default}",
        keyword(field),
        result_type(&field.kind),
        if field.is_nullable { " | None" } else { "" }
    )
}

fn option_field(field: &Field) -> String {
    let name = keyword(field);
    let lifetime = if name.ends_with("_seconds") { " | timedelta" } else { "" };
    format!("    {name}: {}{lifetime}{}\n", option_type(&field.kind), if field.is_required { "" } else { " | None" })
}

fn result_type(kind: &Type) -> String {
    match kind {
        Type::Named(name) => name.clone(),
        Type::List(item) => format!("list[{}]", result_type(item)),
        Type::Map(value) => format!("dict[str, {}]", result_type(value)),
        Type::Simple(simple) => match simple.as_str() {
            "text" | "option" => "str",
            "integer" => "int",
            "boolean" => "bool",
            "bytes" => "bytes",
            "time" => "datetime",
            "object" => "dict[str, Any]",
            other => panic!("Python has no type for a result of the kind {other}"),
        }
        .into(),
    }
}

fn option_type(kind: &Type) -> String {
    match kind {
        Type::List(item) => format!("Iterable[{}]", option_type(item)),
        Type::Map(value) => format!("Mapping[str, {}]", option_type(value)),
        Type::Simple(simple) => match simple.as_str() {
            "seconds" => "timedelta".into(),
            "file" => "File".into(),
            "folder" => "PkiFolder".into(),
            "policy" => "Policy | File".into(),
            "signer" => "SignerName | str".into(),
            "usage" => "Usage | str".into(),
            _ => result_type(kind),
        },
        Type::Named(_) => result_type(kind),
    }
}

/// A timedelta needs no unit in its name.
fn keyword(field: &Field) -> String {
    let is_lifetime = matches!(&field.kind, Type::Simple(simple) if simple == "seconds");
    let name = if is_lifetime { field.name.trim_end_matches("Seconds") } else { &field.name };
    name.chars().map(|c| if c.is_uppercase() { format!("_{}", c.to_lowercase()) } else { c.into() }).collect()
}

fn docstring(doc: &str, indent: &str) -> String {
    textwrap::indent(&textwrap::fill(&format!("\"\"\"{doc}\"\"\""), WIDTH), indent) + "\n"
}
