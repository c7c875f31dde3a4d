//! The API server's validation of an object's metadata: apimachinery's `pkg/api/validation/objectmeta.go`.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::names::{MAX_LABEL_LEN, is_object_name, is_word};
use crate::report::{Code, Finding, Help};
use crate::request::Metadata;
use crate::text::quoted;

const MAX_ANNOTATION_BYTES: usize = 256 * 1024;
const STANDARD_FINALIZERS: [&str; 3] = ["kubernetes", "orphan", "foregroundDeletion"];
const KEY_HELP: &str =
    "use at most 63 letters, digits, dashes, underscores and dots, after an optional prefix such as example.com/";

pub(super) fn findings(metadata: &Metadata) -> Vec<Finding> {
    let mut findings = Vec::new();
    if metadata.name.is_none() && metadata.generate_name.is_none() {
        let message = "metadata.name is required, but missing or empty";
        let help = Help::command("give the object a name", "metadata: {name: my-request}");
        findings.push(Code::MetadataInvalid.error("metadata.name", message, help).naming_field());
    }
    let mut refuse = |field: &'static str, message: String, help: &str| {
        findings.push(Code::MetadataInvalid.error(field, message, help))
    };
    if let Some(name) = metadata.name.as_deref().filter(|name| name.contains(['/', '%']) || [".", ".."].contains(name))
    {
        let message = format!("the name {} cannot be part of a URL path", quoted(name));
        refuse("metadata.name", message, "choose one without / or %, other than . and ..");
    }
    if let Some(prefix) = metadata.generate_name.as_deref().filter(|prefix| prefix.contains(['/', '%'])) {
        let message = format!("the prefix {} cannot be part of a URL path", quoted(prefix));
        refuse("metadata.generateName", message, "choose one without / or %");
    }

    if let Some((key, _)) = metadata.labels.iter().find(|(key, _)| !is_qualified_name(key)) {
        refuse("metadata.labels", format!("the label key {} is malformed", quoted(key)), KEY_HELP);
    }
    if let Some((_, value)) = metadata.labels.iter().find(|(_, value)| !value.is_empty() && !is_short_name(value)) {
        let help = "use at most 63 letters, digits, dashes, underscores and dots, or make it an annotation";
        refuse("metadata.labels", format!("the label value {} is malformed", quoted(value)), help);
    }
    if let Some((key, _)) = metadata.annotations.iter().find(|(key, _)| !is_qualified_name(&key.to_lowercase())) {
        refuse("metadata.annotations", format!("the annotation key {} is malformed", quoted(key)), KEY_HELP);
    }
    if metadata.annotations.iter().map(|(key, value)| key.len() + value.len()).sum::<usize>() > MAX_ANNOTATION_BYTES {
        let help = "shorten them, and use kubectl create instead of kubectl apply";
        refuse("metadata.annotations", "the annotations take more than 256 KiB".into(), help);
    }
    let is_finalizer =
        |name: &str| is_qualified_name(name) && (name.contains('/') || STANDARD_FINALIZERS.contains(&name));
    if let Some(name) = metadata.finalizers.iter().find(|name| !is_finalizer(name)) {
        let message = format!("the finalizer {} is malformed", quoted(name));
        refuse("metadata.finalizers", message, "name it with a domain, as in example.com/cleanup");
    }
    findings
}

fn is_qualified_name(text: &str) -> bool {
    match text.split_once('/') {
        Some((prefix, name)) => is_object_name(prefix) && is_short_name(name),
        None => is_short_name(text),
    }
}

fn is_short_name(text: &str) -> bool {
    text.len() <= MAX_LABEL_LEN && is_word(text, "-_.")
}
