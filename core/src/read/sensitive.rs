//! Noticing a file whose secret values cannot be told from its other text, so that none of it is shown.
//!
//! It goes by appearance and parses nothing, because a broken or partial file holds the same secrets.

use super::armor;
use super::classify::is_java_keystore;
use super::text::SecretText;
use crate::words::words;

words! {
    /// A kind of file that may hold tokens, passwords or keys in any of its values.
    SensitiveKind {
        /// A Kubernetes Secret, or a part of one.
        Secret = "secret",
        /// A kubeconfig, or a part of one.
        Kubeconfig = "kubeconfig",
        /// PKCS#12 or a Java keystore, on its own or in base64 within other text.
        Keystore = "keystore",
    }
}

/// The backslash is for JSON within a string, as in the annotation in which `kubectl apply` repeats an object.
const QUOTES: [char; 3] = ['"', '\'', '\\'];
const SECRET_KEYS: [&str; 5] = ["stringData", "string_data", "tls.key", ".dockerconfigjson", ".dockercfg"];
const KUBECONFIG_KEYS: [&str; 4] = ["client-key-data", "id-token", "refresh-token", "client-secret"];
const LOGIN_KEYS: [&str; 4] = ["token", "password", "exec", "auth-provider"];
const MIN_KEYSTORE_DIGITS: usize = 40;

/// What the input looks like, if it should be kept off a screen as a whole. A private key on its own is found by
/// [`contains_private_key`](crate::contains_private_key) instead.
pub fn sensitive_kind(input: &[u8]) -> Option<SensitiveKind> {
    let text = SecretText::decode(input);
    if looks_like_secret(&text) {
        Some(SensitiveKind::Secret)
    } else if looks_like_kubeconfig(&text) {
        Some(SensitiveKind::Kubeconfig)
    } else if starts_keystore(input) || has_encoded_keystore(&text) {
        Some(SensitiveKind::Keystore)
    } else {
        None
    }
}

fn looks_like_secret(text: &str) -> bool {
    let has_value = |key: &str, test: &dyn Fn(&str) -> bool| values_of(text, key).map(first_word).any(test);
    let is_secret_type = |word: &str| word == "Opaque" || word.contains('/');
    let says_secret = has_value("kind", &|word| word.eq_ignore_ascii_case("Secret") || word == "SecretList")
        || has_value("type", &is_secret_type);
    let says_config_map = has_value("kind", &|word| word.starts_with("ConfigMap"));
    // An item of a list has no kind, and a few copied lines have no type either.
    let has_data = values_of(text, "data").any(|value| says_secret || !says_config_map && starts_mapping(value));
    let is_described = has_any(text, &["Type"]) && text.contains("\n====");
    let is_account_token = has_any(text, &["ca.crt"]) && has_any(text, &["token"]);
    has_data || is_described || is_account_token || has_any(text, &SECRET_KEYS)
}

fn looks_like_kubeconfig(text: &str) -> bool {
    has_any(text, &["clusters"]) && has_any(text, &["cluster"])
        || has_any(text, &["user", "client-certificate-data"]) && has_any(text, &LOGIN_KEYS)
        || has_any(text, &KUBECONFIG_KEYS)
}

fn has_any(text: &str, keys: &[&str]) -> bool {
    keys.iter().any(|key| values_of(text, key).next().is_some())
}

/// Returns the rest of the text after each place where `key` is a key of YAML or JSON.
fn values_of<'a>(text: &'a str, key: &'a str) -> impl Iterator<Item = &'a str> {
    text.match_indices(key).filter_map(move |(at, _)| {
        let before = text[..at].trim_end_matches(QUOTES);
        let starts_key = before.chars().next_back().is_none_or(|c| c.is_whitespace() || matches!(c, '{' | ','));
        let value = text[at + key.len()..].trim_start_matches(QUOTES).trim_start().strip_prefix(':')?;
        (starts_key || before.ends_with("\\n")).then_some(value)
    })
}

fn first_word(value: &str) -> &str {
    let value = value.trim_start().trim_start_matches(QUOTES);
    value.split(|c: char| !c.is_ascii_alphanumeric() && !"./-".contains(c)).next().unwrap_or_default()
}

fn starts_mapping(value: &str) -> bool {
    value.trim_start_matches([' ', '\t', '\u{a0}']).starts_with(['{', '\r', '\n', '#', '&'])
}

fn has_encoded_keystore(text: &str) -> bool {
    let runs = text.split(|c| c == '=' || !armor::is_base64_digit(c)).filter(|run| run.len() >= MIN_KEYSTORE_DIGITS);
    runs.filter_map(|run| armor::decode_base64(run.get(..16)?, false)).any(|start| starts_keystore(&start))
}

/// PKCS#12 is a sequence of the version 3 and another sequence.
fn starts_keystore(bytes: &[u8]) -> bool {
    match bytes {
        [0x30, 0x80, fields @ ..]
        | [0x30, 0x81, _, fields @ ..]
        | [0x30, 0x82, _, _, fields @ ..]
        | [0x30, 0x83, _, _, _, fields @ ..] => fields.starts_with(&[2, 1, 3, 0x30]),
        _ => is_java_keystore(bytes),
    }
}
