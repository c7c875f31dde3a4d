//! Writes the Python package's functions, the stubs of their native halves, and its list of exports.

use crate::model::{Api, Call, Field, Record};
use crate::python::{
    LAZY_ANNOTATIONS, argument_name, convert_field, docstring, imports, keyword, option_names, result_names,
};
use crate::python_types::{Input, result_type};

const PACKAGE_HEAD: &str = r#""""Check and sign certificate signing requests exactly as Kubernetes does.

`check` says whether Kubernetes would issue a request, and if not, what must change. An `Authority`
issues the very certificate that Kubernetes would.
"""

from ._native import VERSION as _VERSION
"#;

/// The public names that are written by hand, by module.
const HAND_WRITTEN: [(&str, &str); 11] = [
    ("_approver", "Approver"),
    ("_authority", "Authority"),
    ("_batch", "Results"),
    ("_certificate_and_key", "CertificateAndKey"),
    ("_errors", "AuthorityError, InputError, Refused"),
    ("_files", "PkiFolder"),
    ("_inputs", "Data"),
    ("_pkcs12", "to_pkcs12"),
    ("_policy", "Policy"),
    ("_requests", "approve_manifest, check, check_many, decide_approval, inspect, to_manifest, to_manifest_yaml"),
    ("_signing", "create_ca, create_request, revoke"),
];

pub(crate) fn exports(api: &Api) -> String {
    let calls = Vec::from_iter(api.calls.iter().map(|call| call.name)).join(", ");
    let (options, results) = (option_names(api), result_names(api).join(", "));
    let generated = [("_calls", calls.as_str()), ("_options", &options), ("_results", &results)];
    let mut text = String::from(PACKAGE_HEAD);
    let mut all = Vec::new();
    for (module, names) in generated.into_iter().chain(HAND_WRITTEN) {
        text += &format!("from .{module} import {names}\n");
        all.extend(names.split(", "));
    }
    text + &format!("\n__version__ = _VERSION\n\n__all__ = {all:?}\n")
}

pub(crate) fn stubs(api: &Api) -> String {
    let mut text = format!("# ruff: noqa: N803\n{}\n", imports(api));
    for call in &api.calls {
        let parameters = Vec::from_iter(call.arguments.iter().map(|argument| format!("{}: object", argument.name)));
        let is_converted = convert_field(&call.result, "plain", api).is_some();
        let result = if is_converted { "Any".into() } else { return_type(call, api) };
        text += &format!("def {}({}) -> {result}: ...\n", call.name, parameters.join(", "));
    }
    text
}

pub(crate) fn wrappers(api: &Api) -> String {
    let mut text = docstring("The calls that take and return plain values.", "") + LAZY_ANNOTATIONS;
    text += &format!("{}from ._options import {}\n", imports(api), option_names(api));
    for union in &api.unions {
        let variants = Vec::from_iter(union.variants.iter().map(|(kind, record)| format!("{kind:?}: {record}")));
        text += &format!("\n_{}: dict[str, Any] = {{{}}}\n", union.name.to_uppercase(), variants.join(", "));
    }
    for call in &api.calls {
        let parameters = Vec::from_iter(call.arguments.iter().map(|argument| parameters(argument, api))).join(", ");
        let arguments =
            Vec::from_iter(call.arguments.iter().map(|argument| convert_argument(argument, api))).join(", ");
        let native = format!("_native.{}({arguments})", call.name);
        text += &format!("\ndef {}({parameters}) -> {}:\n", call.name, return_type(call, api));
        text += &docstring(&python_doc(call, api), "    ");
        text += &format!("    return {}\n", convert_field(&call.result, &native, api).unwrap_or(native));
    }
    text
}

fn options_of<'a>(argument: &Field, api: &'a Api) -> Option<&'a Record> {
    api.options.iter().find(|record| argument.kind.named() == Some(&record.name))
}

/// Returns an argument's parameter. A struct of options has a keyword-only parameter for each field.
fn parameters(argument: &Field, api: &Api) -> String {
    let Some(options) = options_of(argument, api) else { return parameter(&argument_name(argument), argument) };
    let keywords = Vec::from_iter(options.fields.iter().map(|field| parameter(&keyword(field), field)));
    format!("*, {}", keywords.join(", "))
}

fn parameter(name: &str, field: &Field) -> String {
    let default = if field.is_required { "" } else { " | None = None" };
    format!("{name}: {}{default}", Input::of(field).annotation)
}

fn return_type(call: &Call, api: &Api) -> String {
    let mut kind = result_type(&call.result.kind);
    // Python has no name for a union, so that `help` shows its members.
    if let Some(union) = call.result.kind.named().and_then(|name| api.union(name)) {
        let records = Vec::from_iter(union.variants.iter().map(|(_, record)| record.as_str()));
        kind = kind.replace(&union.name, &records.join(" | "));
    }
    if call.result.is_nullable { kind + " | None" } else { kind }
}

/// Returns the expression that hands an argument to the native module.
fn convert_argument(argument: &Field, api: &Api) -> String {
    if let Some(options) = options_of(argument, api) {
        let entries = Vec::from_iter(options.fields.iter().map(keyword).map(|name| format!("{name:?}: {name}")));
        return format!("core_options({}, {{{}}})", options.name, entries.join(", "));
    }
    let name = argument_name(argument);
    match Input::of(argument).converter {
        Some(converter) if argument.is_required => format!("{converter}({name:?}, {name})"),
        Some(converter) => format!("None if {name} is None else {converter}({name:?}, {name})"),
        None => name,
    }
}

/// Returns a call's docs, with its arguments, its options and the other calls under their names in Python.
fn python_doc(call: &Call, api: &Api) -> String {
    let records = call.arguments.iter().filter_map(|argument| options_of(argument, api));
    let options = records.flat_map(|record| &record.fields);
    let mut names = Vec::from_iter(options.map(|field| (field.name.clone(), keyword(field))));
    names.extend(call.arguments.iter().map(|argument| (argument.name.clone(), argument_name(argument))));
    names.extend(api.calls.iter().map(|other| (other.camel_case_name(), other.name.into())));
    names.iter().fold(call.doc.clone(), |doc, (json, python)| doc.replace(&format!("`{json}`"), &format!("`{python}`")))
}
