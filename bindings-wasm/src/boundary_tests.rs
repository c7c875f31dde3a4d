//! Tests of what crosses the boundary. They run inside a JavaScript engine.

use csrkit::{Crypto, Hash, PublicKey, Scheme};
use js_sys::{Map, Reflect, Uint8Array};
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_test::wasm_bindgen_test;

use crate::authority::{Ca, SignOptions};
use crate::convert::Thrown;
use crate::host_crypto::{Recorder, VerifiedByHost};
use crate::host_signing::SignedByHost;
use crate::request::{CheckOptions, Request, Requests};

const GOOD: &[u8] = include_bytes!("../../examples/kubelet-serving.yaml");
const WRONG: &[u8] = include_bytes!("../../examples/four-mistakes.yaml");

fn request(bytes: &[u8]) -> Request {
    Requests::from_file(bytes).unwrap().single().unwrap()
}

fn at(value: &JsValue, path: &str) -> JsValue {
    path.split('.').fold(value.clone(), |value, key| Reflect::get(&value, &key.into()).unwrap())
}

fn option(name: &str, value: f64) -> JsValue {
    Map::new().set(&name.into(), &value.into()).into()
}

fn throwaway() -> Ca {
    Ca::throwaway(&JsValue::NULL).unwrap()
}

fn signing() -> SignOptions {
    Ca::throwaway(&JsValue::NULL).unwrap().sign_options(&JsValue::NULL, false).unwrap()
}

#[wasm_bindgen_test]
fn a_report_is_a_plain_object_with_nulls_and_numbers() {
    let report =
        request(GOOD).check(&CheckOptions::new(&option("expirationSeconds", 600.0)).unwrap(), &JsValue::FALSE).unwrap();
    assert_eq!(at(&report, "constructor.name"), "Object");
    assert_eq!(at(&report, "request.dnsNames.0"), "worker-1");
    assert_eq!(at(&report, "expirationSeconds").as_f64(), Some(600.0));
    assert!(at(&report, "requester").is_null());
}

#[wasm_bindgen_test]
fn options_of_the_wrong_type_are_an_error() {
    let result = CheckOptions::new(&option("usages", 7.0));
    assert!(matches!(result, Err(Thrown::Input(_))));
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
    let message = b"message";
    let signature = [3; 64];
    let recorder = Recorder::default();
    recorder.verify(&key, Scheme::Ed25519, message, &signature);
    let asked = recorder.0.take();

    let answered = VerifiedByHost::Before(asked.as_ref());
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
    assert_eq!(at(&request(der).inspect(&JsValue::TRUE).unwrap(), "signatureValid"), true);
    assert_eq!(at(&request(&forged).inspect(&JsValue::TRUE).unwrap(), "signatureValid"), false);
}

#[wasm_bindgen_test]
fn a_refusal_has_nothing_to_sign_and_is_thrown_with_its_report() {
    let ca = throwaway();
    let refused = ca.begin(&request(WRONG), &signing(), &JsValue::FALSE).unwrap();
    assert!(refused.bytes().is_none());
    assert_eq!(at(&refused.sign(&ca).unwrap_err().into(), "refused.report.verdict"), "failed");
}

#[wasm_bindgen_test]
fn randomness_comes_from_the_host_and_an_unmatched_signature_is_verified() {
    let ca = throwaway();
    let [first, second, third] = [(); 3].map(|()| ca.begin(&request(GOOD), &signing(), &JsValue::FALSE).unwrap());
    assert_ne!(at(&first.sign(&ca).unwrap(), "serial"), at(&second.sign(&ca).unwrap(), "serial"));
    assert!(third.finish(&[1; 64], false).is_err());
}

#[wasm_bindgen_test]
fn the_key_is_handed_to_the_host_only_once() {
    let mut ca = throwaway();
    assert!(ca.take_pkcs8().is_some());
    assert!(ca.take_pkcs8().is_none());
}
