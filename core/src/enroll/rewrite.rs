//! Requests and policies written out again from what was parsed, so that they can be passed on.
//!
//! No search finds every secret in a file. So nothing is searched for: only what is listed here is kept.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use der::Decode;
use der::asn1::AnyRef;
use serde_json::{Map, Value, json};

use crate::crypto::Crypto;
use crate::error::InputError;
use crate::read::{read, read_certificates};
use crate::report::{Manifest, State};
use crate::request::{API_V1, API_V1BETA1, Api, KIND, ParsedManifest, Request};
use crate::rules::Policy;
use crate::settings::Settings;
use crate::x509::{Csr, Proof, pem};

const MAX_NAME_LEN: usize = 253;
const MAX_WORDS: usize = 24;
/// A secret of 256 bits takes 43 digits of base64.
const MAX_WORD_LEN: usize = 40;
/// This is the length of a DNS label. A secret of 256 bits takes 64 digits of hex.
const MAX_LOWER_CASE_WORD_LEN: usize = 63;

/// The requests of a file and nothing else of it: bare ones as PEM, and manifests as YAML.
///
/// A manifest keeps its name, uid, request, signer, usages, lifetime, requester, state and certificate.
/// It is an error if any request is damaged, since its bytes may then be anything.
pub fn rewrite_requests(file: &[u8], crypto: &dyn Crypto) -> Result<String, InputError> {
    let requests = read(file)?;
    if requests.is_empty() {
        return Err(InputError::no_request("the input holds no request"));
    }
    let mut text = String::new();
    for (index, request) in requests.iter().enumerate() {
        let with_line = |error: InputError| error.at(request.source());
        let mut submission = request.open().map_err(with_line)?;
        let manifest = submission.manifest.take();
        let pem = submission.into_der().and_then(|der| intact_request(&der, crypto)).map_err(with_line)?;
        let Some(manifest) = manifest else {
            text.push_str(&pem);
            continue;
        };
        if index > 0 {
            text.push_str("---\n");
        }
        text.push_str(&known_fields(request, &manifest, &pem, index + 1).map_err(with_line)?.to_yaml());
    }
    Ok(text)
}

/// A policy file as YAML without its comments. It is an error if it is no policy, or has a value that is no name.
pub fn rewrite_policy(file: &[u8]) -> Result<String, InputError> {
    // The reader refuses every key that it does not know, so the values alone are left to look at.
    Policy::read(file)?;
    let settings = Settings::read(file, "the policy")?;
    let root = settings.root()?;
    let policy: Map<String, Value> = serde_json::from_str(root.json()).map_err(|_| root.error("it is no mapping"))?;
    policy.iter().try_for_each(|(key, value)| require_names(key, value))?;
    Ok(Manifest(policy).to_yaml())
}

/// A request is signed, so it is kept whole or not at all.
fn intact_request(der: &[u8], crypto: &dyn Crypto) -> Result<String, InputError> {
    let csr = Csr::parse(der).map_err(|cause| InputError::damaged(format!("the request cannot be parsed: {cause}")))?;
    // The parser ignores whatever follows the content, the algorithm and the signature.
    if !Vec::<AnyRef<'_>>::from_der(der).is_ok_and(|parts| parts.len() == 3) {
        return Err(InputError::damaged("other bytes follow the request's signature"));
    }
    if csr.prove(crypto) == Proof::Wrong {
        return Err(InputError::damaged("the request's signature does not match its content"));
    }
    Ok(pem::encode(pem::REQUEST, der))
}

fn known_fields(request: &Request, parsed: &ParsedManifest, pem: &str, number: usize) -> Result<Manifest, InputError> {
    let given = Value::Object(request.object()?.unwrap_or_default());
    // A kubelet's bootstrap request is named with a hash, which cannot be told from a key.
    let name = parsed.metadata.name.clone().filter(|name| is_name(name)).unwrap_or_else(|| format!("csr-{number}"));
    let api_version = if parsed.api == Api::V1 { API_V1 } else { API_V1BETA1 };
    let mut manifest = Manifest::new(api_version, KIND, &name);
    if let Some(uid) = given["metadata"]["uid"].as_str().filter(|uid| is_name(uid)) {
        manifest.section("metadata")["uid"] = uid.into();
    }

    let spec = manifest.section("spec");
    spec["request"] = pem::encode_base64(pem.as_bytes()).into();
    let asked = [
        ("signerName", json!(parsed.signer_name)),
        ("usages", json!(parsed.usages)),
        ("expirationSeconds", json!(parsed.expiration_seconds)),
        ("username", json!(parsed.username.as_deref().filter(|name| is_name(name)))),
    ];
    for (key, value) in asked.into_iter().filter(|(_, value)| !value.is_null()) {
        require_names(key, &value)?;
        spec[key] = value;
    }

    let condition = match parsed.state {
        State::Pending => return Ok(manifest),
        State::Approved | State::Issued => "Approved",
        State::Denied => "Denied",
        State::Failed => "Failed",
    };
    let status = manifest.section("status");
    status["conditions"] = json!([{ "type": condition, "status": "True" }]);
    let issued = given["status"]["certificate"].as_str().unwrap_or_default();
    if let Ok(certificates) = read_certificates(issued.as_bytes(), "certificate") {
        status["certificate"] = pem::encode_base64(pem::encode_certificates(&certificates).as_bytes()).into();
    }
    Ok(manifest)
}

fn require_names(key: &str, value: &Value) -> Result<(), InputError> {
    match value {
        Value::Object(object) => object.iter().try_for_each(|(key, inner)| require_names(key, inner)),
        Value::Array(items) => items.iter().try_for_each(|item| require_names(key, item)),
        Value::String(text) if !is_name(text) => {
            Err(InputError::call(format!("a value of {key} is too long to be told from a key")))
        }
        _ => Ok(()),
    }
}

/// Whether the text is a few words on one line, each too short to hold a key.
fn is_name(text: &str) -> bool {
    let is_short = |word: &str| {
        let is_lower_case = !word.contains(|c: char| c.is_ascii_uppercase());
        word.len() <= MAX_WORD_LEN || is_lower_case && word.split('/').all(|part| part.len() <= MAX_LOWER_CASE_WORD_LEN)
    };
    let mut words = text.split(|c: char| !c.is_alphanumeric() && !"+/-_".contains(c)).filter(|word| !word.is_empty());
    text.len() <= MAX_NAME_LEN && !text.contains('\n') && words.clone().count() <= MAX_WORDS && words.all(is_short)
}
