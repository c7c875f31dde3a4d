//! The npm package's types.

use crate::model::{Field, Record, Type, Types};

const IMPORTS: &str =
    "import type { Binding, Content, Manifest, Mapping, PkiFolder, PolicyInput } from \"./types.js\";";
const WIDTH: usize = 112;

pub(crate) fn file(results: &Types, options: &[Record]) -> String {
    let mut text = format!("\n{IMPORTS}\n");
    for union in &results.unions {
        text += &format!("\n{}export type {} = {};\n", comment(&union.doc), union.name, union.words.join(" | "));
    }
    for record in &results.records {
        text += &interface(record, result_field);
    }
    for record in options {
        text += &interface(record, option_field);
    }
    text
}

fn interface(record: &Record, declare: fn(&Field) -> String) -> String {
    let fields: String =
        record.fields.iter().map(|field| format!("{}{};\n", comment(&field.doc), declare(field))).collect();
    format!("\n{}export interface {} {{\n{fields}}}\n", comment(&record.doc), record.name)
}

fn result_field(field: &Field) -> String {
    format!(
        "{}: {}{}",
        field.name,
        result_type(&field.kind, &field.name),
        if field.is_nullable { " | null" } else { "" }
    )
}

fn option_field(field: &Field) -> String {
    let name = &field.name;
    let kind = option_type(&field.kind);
    if field.is_required { format!("{name}: {kind}") } else { format!("{name}?: {kind} | undefined") }
}

fn result_type(kind: &Type, field: &str) -> String {
    match kind {
        Type::Named(name) => name.clone(),
        Type::List(item) => format!("{}[]", result_type(item, field)),
        Type::Map(value) => format!("Record<string, {}>", result_type(value, field)),
        Type::Simple(simple) => match (simple.as_str(), field) {
            ("text" | "time" | "option", _) => "string",
            ("integer", _) => "number",
            ("boolean", _) => "boolean",
            ("bytes", _) => "Uint8Array",
            ("object", "manifest") => "Manifest",
            ("object", "binding") => "Binding",
            _ => panic!("TypeScript has no type for the result's field {field}"),
        }
        .into(),
    }
}

fn option_type(kind: &Type) -> String {
    match kind {
        Type::Named(name) => name.clone(),
        Type::List(item) => format!("readonly ({})[]", option_type(item)),
        Type::Map(value) => format!("Mapping<{}>", option_type(value)),
        Type::Simple(simple) => match simple.as_str() {
            "text" => "string",
            "integer" | "seconds" => "number",
            "boolean" => "boolean",
            "time" => "Date | string",
            "file" => "Content",
            "folder" => "PkiFolder",
            "policy" => "PolicyInput",
            // Judging a wrong one is the job of a check, so any string is allowed. Editors still offer the words.
            "signer" => "SignerName | (string & {})",
            "usage" => "Usage | (string & {})",
            other => panic!("TypeScript has no type for an option of the kind {other}"),
        }
        .into(),
    }
}

fn comment(doc: &str) -> String {
    match &textwrap::wrap(doc, WIDTH)[..] {
        [line] if line.is_empty() => String::new(),
        [line] => format!("/** {line} */\n"),
        lines => format!("/**\n * {}\n */\n", lines.join("\n * ")),
    }
}
