//! Writes the npm package's types, and its functions for the table of calls.

use std::collections::BTreeSet;

use crate::model::{Api, Call, Enum, Field, Record, Type, Union};

const TYPES_HEAD: &str = r#"
import type { Binding, Claims, Content, FileInput, Manifest, Mapping, PkiFolder, PolicyInput } from "./types.js";

/** A Secret of type `kubernetes.io/tls`, in the API's JSON. Each value of `data` is in base64. */
export interface TlsSecret {
apiVersion: string;
kind: string;
metadata: { name: string; namespace?: string };
type: string;
data: { "tls.crt": string; "tls.key": string; "ca.crt"?: string };
}
"#;

const CALLS_HEAD: &str = r##"
import * as core from "#wasm";
import { asObjectsFile, wholeSeconds, withCaChain, withHiddenData, withHiddenKeys, withPolicyAsFile } from "./conversions.js";
import { withExportedKey } from "./keys.js";
import { inventoryInputs } from "./inventory-inputs.js";
import type { ClusterTrustBundle, CryptoKeyLike, CryptoKeyPairLike, FileInput, Input, Mapping, NodeAddress, NodeOrConfig, PkiFolder } from "./types.js";
import { invoke } from "./values.js";
"##;

/// A call that has this parameter writes the key into its result, so it also takes a key that WebCrypto can export.
const KEY_PARAMETER: &str = " key: FileInput";

const WIDTH: usize = 112;

pub(crate) fn types(api: &Api) -> String {
    let mut text = String::from(TYPES_HEAD);
    for Enum { name, doc, literals } in &api.enums {
        text += &format!("\n{}export type {name} = {};\n", comment(doc), literals.join(" | "));
    }
    for Union { name, doc, variants } in &api.unions {
        let variants =
            Vec::from_iter(variants.iter().map(|(kind, record)| format!("({{ kind: {kind:?} }} & {record})")));
        text += &format!("\n{}export type {name} = {};\n", comment(doc), variants.join(" | "));
    }
    text.extend(api.results.iter().map(|record| interface(record, result_field)));
    text.extend(api.options.iter().map(|record| interface(record, option_field)));
    text
}

/// Each call is a function of its own, so that a bundler can drop the unused ones.
pub(crate) fn calls(api: &Api) -> String {
    let fields = api.calls.iter().flat_map(|call| call.arguments.iter().chain([&call.result]));
    let names = Vec::from_iter(BTreeSet::from_iter(fields.filter_map(|field| field.kind.named())));
    let functions: String = api.calls.iter().map(|call| function(call, api)).collect();
    format!("{CALLS_HEAD}import type {{ {}, TlsSecret }} from \"./generated.js\";\n{functions}", names.join(", "))
}

fn function(call: &Call, api: &Api) -> String {
    let mut parameters = Vec::new();
    let mut arguments = vec![format!("core.{}", call.name)];
    for Field { name, kind, is_required, .. } in &call.arguments {
        parameters.push(match kind {
            Type::Named(options) if options == "PkiInitOptions" => format!("{name}: {options} & NodeOrConfig"),
            _ => format!("{name}{}: {}", if *is_required { "" } else { "?" }, input_type(kind)),
        });
        arguments.push(match kind {
            kind if kind.is("fileOrObjects") => format!("asObjectsFile({name})"),
            kind if kind.is("inventoryInputs") => format!("inventoryInputs({name})"),
            kind if kind.is("seconds") => format!("wholeSeconds({name})"),
            Type::Named(options) if api.has_option(options, "policy") => format!("withPolicyAsFile({name})"),
            Type::Named(options) if options == "SecretOptions" => format!("withCaChain({name})"),
            _ => name.clone(),
        });
    }
    let native = format!("invoke({})", arguments.join(", "));
    let (body, note) = match &call.result.kind {
        Type::Named(name) if name == "PkiPlan" => (format!("withHiddenKeys({native})"), ""),
        kind if kind.is("tlsSecret") => (format!("withHiddenData({native})"), ""),
        kind if kind.is("seconds") => (format!("wholeSeconds({native})"), "\n\n@returns The number of seconds."),
        kind if kind.is("time") => (native, "\n\n@returns The time in RFC 3339."),
        _ => (native, ""),
    };
    let (name, parameters, result) = (call.camel_case_name(), parameters.join(", "), nullable_type(&call.result));
    let doc = comment(&(call.doc.clone() + note));
    if !parameters.contains(KEY_PARAMETER) {
        return format!("\n{doc}export function {name}({parameters}): {result} {{\nreturn {body};\n}}\n");
    }
    let with_key = |kind: &str| parameters.replace(KEY_PARAMETER, &format!(" key: {kind}"));
    format!(
        "\n/** With an extractable `CryptoKey` or its pair, the result is a promise. */\n\
        export function {name}({}): Promise<{result}>;\n\
        {doc}export function {name}({parameters}): {result};\n\
        export function {name}({}): {result} | Promise<{result}> {{\n\
        return withExportedKey(key, (key) => {body});\n}}\n",
        with_key("CryptoKeyLike | CryptoKeyPairLike"),
        with_key("unknown"),
    )
}

fn interface(record: &Record, declare: fn(&Field) -> String) -> String {
    let fields: String =
        record.fields.iter().map(|field| format!("{}{};\n", comment(&field.doc), declare(field))).collect();
    format!("\n{}export interface {} {{\n{fields}}}\n", comment(&record.doc), record.name)
}

fn result_field(field: &Field) -> String {
    format!("{}: {}", field.name, nullable_type(field))
}

fn nullable_type(field: &Field) -> String {
    result_type(&field.kind, &field.name) + if field.is_nullable { " | null" } else { "" }
}

fn option_field(field: &Field) -> String {
    let name = &field.name;
    // No object stands for a password.
    let kind = if name == "password" { "Content".into() } else { input_type(&field.kind) };
    if field.is_required { format!("{name}: {kind}") } else { format!("{name}?: {kind} | undefined") }
}

fn result_type(kind: &Type, field: &str) -> String {
    match kind {
        Type::Named(name) => name.clone(),
        Type::List(item) => format!("{}[]", result_type(item, field)),
        Type::Map(value) => format!("Record<string, {}>", result_type(value, field)),
        Type::Simple(simple) => match (simple.as_str(), field) {
            ("text" | "time" | "option", _) => "string",
            ("integer" | "seconds", _) => "number",
            ("boolean", _) => "boolean",
            ("bytes", _) => "Uint8Array",
            ("clusterTrustBundle", _) => "ClusterTrustBundle",
            ("tlsSecret", _) => "TlsSecret",
            ("object", "manifest") => "Manifest",
            ("object", "binding") => "Binding",
            _ => panic!("TypeScript has no type for the result's field {field}"),
        }
        .into(),
    }
}

fn input_type(kind: &Type) -> String {
    match kind {
        Type::Named(name) => name.clone(),
        Type::List(item) => format!("readonly ({})[]", input_type(item)),
        Type::Map(value) => format!("Mapping<{}>", input_type(value)),
        Type::Simple(simple) => match simple.as_str() {
            "text" | "anyText" => "string",
            "integer" | "seconds" => "number",
            "boolean" => "boolean",
            "time" => "Date | string",
            "file" | "caChain" => "FileInput",
            "claims" => "Claims",
            "fileOrObjects" => "Input",
            "inventoryInputs" => "Input | readonly Input[] | Mapping<FileInput>",
            "template" => "Partial<Template>",
            "nodeAddress" => "NodeAddress",
            "folder" => "PkiFolder",
            "policy" | "policyFile" => "PolicyInput",
            // Any string is allowed, because a check reports a wrong one. Editors still suggest the known names.
            "signer" => "SignerName | (string & {})",
            "usage" => "Usage | (string & {})",
            other => panic!("TypeScript has no type for an input of the kind {other}"),
        }
        .into(),
    }
}

fn comment(doc: &str) -> String {
    match &textwrap::wrap(doc, textwrap::Options::new(WIDTH).word_splitter(textwrap::WordSplitter::NoHyphenation))[..] {
        [line] if line.is_empty() => String::new(),
        [line] => format!("/** {line} */\n"),
        lines => format!("/**\n * {}\n */\n", lines.join("\n * ")),
    }
}
