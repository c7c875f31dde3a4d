//! What crosses the boundary, tested inside a JavaScript engine.

use csrkit::{Crypto, Hash, PublicKey, Scheme};
use js_sys::{JSON, Object, Reflect, Uint8Array};
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_test::wasm_bindgen_test;

use crate::authority::Wanted;
use crate::convert::Thrown;
use crate::host_crypto::{Answered, Notebook, SignedByHost};
use crate::{Ca, Request, Requests};

const GOOD: &[u8] = include_bytes!("../../examples/kubelet-serving.yaml");
const WRONG: &[u8] = include_bytes!("../../examples/four-mistakes.yaml");
const NOW: f64 = 1_800_000_000.0;

fn request(bytes: &[u8]) -> Request {
    Requests::from_file(bytes).unwrap().single().unwrap()
}

fn at(value: &JsValue, path: &str) -> JsValue {
    path.split('.').fold(value.clone(), |value, key| Reflect::get(&value, &key.into()).unwrap())
}

fn none() -> JsValue {
    Object::new().into()
}

#[wasm_bindgen_test]
fn a_report_is_a_plain_object_with_nulls_and_numbers() {
    let report = request(GOOD).check(JSON::parse(r#"{"expirationSeconds": 600}"#).unwrap(), None, false).unwrap();
    assert_eq!(at(&report, "constructor.name"), "Object");
    assert_eq!(at(&report, "request.dnsNames.0"), "worker-1");
    assert_eq!(at(&report, "expirationSeconds").as_f64(), Some(600.0));
    assert!(at(&report, "requester").is_null());
}

#[wasm_bindgen_test]
fn options_of_the_wrong_type_are_an_error() {
    let result = request(GOOD).check(JSON::parse(r#"{"usages": 7}"#).unwrap(), None, false);
    assert!(matches!(result, Err(Thrown::InputError(_))));
}

#[wasm_bindgen_test]
fn a_proof_is_in_webcryptos_terms() {
    let proof = request(GOOD).proof().unwrap();
    assert_eq!((at(&proof, "algorithm.namedCurve"), at(&proof, "algorithm.hash")), ("P-256".into(), "SHA-256".into()));
    assert_eq!(at(&proof, "signature").dyn_into::<Uint8Array>().unwrap().length(), 64);
}

#[wasm_bindgen_test]
fn the_hosts_yes_holds_only_for_the_key_message_and_signature_that_it_was_asked_about() {
    let [key, other_key] = [1, 2].map(|byte| PublicKey::Ed25519([byte; 32]));
    let (message, signature) = (b"message", [3; 64]);
    let notebook = Notebook::default();
    notebook.verify(&key, Scheme::Ed25519, message, &signature);
    let asked = notebook.question.take();

    let answered = Answered(asked.as_ref());
    assert!(answered.verify(&key, Scheme::Ed25519, message, &signature));
    assert!(!answered.verify(&other_key, Scheme::Ed25519, message, &signature));
    assert!(!answered.verify(&key, Scheme::Ecdsa(Hash::Sha256), message, &signature));
    assert!(!answered.verify(&key, Scheme::Ed25519, b"another", &signature));
    assert!(!answered.verify(&key, Scheme::Ed25519, message, &[4; 64]));

    let by_host = SignedByHost { key: &key, message };
    assert!(by_host.verify(&key, Scheme::Ed25519, message, &signature));
    assert!(!by_host.verify(&other_key, Scheme::Ed25519, message, &signature));
    assert!(!by_host.verify(&key, Scheme::Ed25519, b"another", &signature));
}

#[wasm_bindgen_test]
fn a_yes_to_a_question_that_was_never_asked_verifies_nothing() {
    let der = include_bytes!("../../testdata/inputs/csr-binary.der");
    let mut forged = der.to_vec();
    *forged.last_mut().unwrap() ^= 1;
    assert_eq!(at(&request(der).inspect(true).unwrap(), "signatureValid"), true);
    assert_eq!(at(&request(&forged).inspect(true).unwrap(), "signatureValid"), false);
}

#[wasm_bindgen_test]
fn a_refusal_is_thrown_with_its_report_and_its_failed_manifest() {
    let Err(thrown) = Ca::throwaway(NOW).unwrap().prepare(&request(WRONG), none(), None, false, NOW, Wanted::Manifest)
    else {
        panic!()
    };
    let thrown = JsValue::from(thrown);
    assert_eq!(at(&thrown, "refused.report.verdict"), "failed");
    assert!(at(&thrown, "refused.manifest").as_string().unwrap().contains("SignerValidationFailure"));
}

#[wasm_bindgen_test]
fn randomness_comes_from_the_host_and_an_unmatched_signature_is_verified() {
    let ca = Ca::throwaway(NOW).unwrap();
    let [first, second] =
        [(); 2].map(|()| ca.prepare(&request(GOOD), none(), None, false, NOW, Wanted::Certificate).unwrap());
    assert_ne!(at(&first.sign(&ca).unwrap(), "serial"), at(&second.sign(&ca).unwrap(), "serial"));
    assert!(first.finish(&[1; 64], false).is_err());
}

#[wasm_bindgen_test]
fn the_key_is_handed_to_the_host_only_once() {
    let mut ca = Ca::throwaway(NOW).unwrap();
    assert!(ca.take_pkcs8().is_some());
    assert!(ca.take_pkcs8().is_none());
}
