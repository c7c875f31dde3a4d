//! What crosses the boundary, tested inside a JavaScript engine.

use js_sys::{JSON, Object, Reflect, Uint8Array};
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_test::wasm_bindgen_test;

use crate::authority::Wanted;
use crate::convert::Thrown;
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
