//! Requests that are made without reading a file: from typed objects, or from exact PEM or DER.

use csrkit::objects::{CertificateSigningRequest, StatusChange};
use csrkit::{CLIENT, ErrorCode, Issued, Options, Policy, Portable, Request, Signer, Workloads, limits};
use getrandom::SysRng;
use serde_json::{Value, from_value, json};

use crate::common::*;

const USER: &str = "inputs/csr-user-two-groups.pem";
const KEY: &str = "conformance/ca/p256.key";
const POD_REQUEST: &str = include_str!("../../examples/pod-request.yaml");

fn issue(request: &Request, options: &Options) -> Issued {
    let (ca, key) = load_ca("p256");
    let decision = Signer::new(ca).decide(request, options, now(), &mut SysRng, &Portable).unwrap();
    decision.into_unsigned().unwrap().sign(&key, &mut SysRng).unwrap()
}

fn stored(pem: impl AsRef<[u8]>) -> Value {
    let mut object = manifest(pem, CLIENT, &["client auth"]);
    object["metadata"] = json!({ "name": "a", "uid": "1", "creationTimestamp": null, "managedFields": [{}] });
    object["spec"]["groups"] = Value::Null;
    let approved = json!({ "type": "Approved", "status": "True", "lastUpdateTime": "2026-01-01T01:00:00.5+01:00" });
    object["status"] = json!({ "conditions": [approved], "certificate": null, "newField": 1 });
    object
}

#[test]
fn a_csr_deserialises_from_the_apis_json_and_is_issued() {
    let object: CertificateSigningRequest = from_value(stored(file(USER))).unwrap();
    assert_eq!(object.spec.request, file(USER));
    assert_eq!(object.status.conditions[0].last_update_time, "2026-01-01T00:00:00Z".parse().ok());
    assert_eq!(from_value::<CertificateSigningRequest>(json!(object)).unwrap(), object);

    let request = Request::for_csr(object);
    let issued = issue(&request, &Options::new());
    let written = json!(request.with_status(&issued.report, &issued.status(false)).unwrap());
    assert_eq!(written["status"]["certificate"], base64(&issued.certificate.pem));

    for wrong in [json!({ "spec": { "request": "not base64" } }), json!({ "metadata": {} })] {
        assert!(from_value::<CertificateSigningRequest>(wrong).is_err());
    }
}

#[test]
fn a_pods_objects_deserialise_from_the_apis_json_and_are_issued() {
    let signer = "example.com/workload";
    let stub = POD_REQUEST.lines().find_map(|line| line.trim().strip_prefix("stubPKCS10Request: "));
    let metadata =
        json!({ "namespace": "shop", "name": "web", "uid": "1", "creationTimestamp": null, "labels": { "a": "b" } });
    let spec = json!({
        "signerName": signer, "podName": "web", "podUID": "1", "serviceAccountName": "web", "nodeName": "a",
        "stubPKCS10Request": stub, "pkixPublicKey": null, "proofOfPossession": null, "nodeUID": "2",
    });
    let volumes = json!([
        { "projected": { "sources": null } },
        { "projected": { "sources": [{ "podCertificate": { "signerName": signer } }] } },
    ]);
    let pod_spec = json!({ "serviceAccountName": "web", "nodeName": "a", "containers": null, "volumes": volumes });
    let pod = from_value(json!({ "metadata": metadata, "spec": pod_spec, "status": {} })).unwrap();
    let service = from_value(json!({ "metadata": metadata, "spec": { "selector": { "a": "b" } } })).unwrap();
    let object = from_value(json!({ "metadata": metadata, "spec": spec, "status": { "conditions": null } })).unwrap();

    let request = Request::for_pod(object, Workloads::new(vec![pod], vec![service]));
    let issued = issue(&request, &Options::new().policy(Policy::read(&file("stored/v2/pods-policy.yaml")).unwrap()));
    assert!(matches!(issued.status(false), StatusChange::Pod(_)));
    assert_eq!(issued.report.request.unwrap().dns_names[0], "web.shop.svc");
}

#[test]
fn a_stored_request_has_the_findings_of_its_manifest() {
    let (pem, key) = (text(USER), text(KEY));
    let options = Options::new();
    for (field, by_kernel) in [
        (format!("{pem}{key}").into_bytes(), "private-key"),
        (key.into_bytes(), "private-key"),
        (Vec::new(), "request-missing"),
        (der_of(&pem), "request-not-pem"),
        (base64(&pem).into_bytes(), "request-not-pem"),
    ] {
        let object: CertificateSigningRequest = from_value(stored(&field)).unwrap();
        let report = Request::from(object.clone()).check(&options, &Portable).unwrap();
        assert_eq!(report.findings, check(stored(&field).to_string(), &options).findings);
        let exact = Request::for_csr(object).check(&options, &Portable).unwrap();
        assert!(exact.verdict == report.verdict && codes(&exact).contains(&by_kernel), "{exact:?}");
    }
}

#[test]
fn exact_pem_and_der_are_issued_and_anything_else_is_an_error() {
    let (pem, options) = (text(USER), Options::new().signer(CLIENT));
    for request in [Request::from_pem(pem.as_bytes()), Request::from_der(&der_of(&pem))] {
        let report = issue(&request.unwrap(), &options).report;
        assert_eq!(json!(report), json!(check(&pem, &options)));
    }
    for wrong in [format!("  {pem}"), base64(&pem), text(KEY), String::new()] {
        assert_eq!(Request::from_pem(wrong.as_bytes()).unwrap_err().code(), ErrorCode::NoRequest);
    }
    assert_eq!(Request::from_der(&vec![0; limits::REQUEST_BYTES + 1]).unwrap_err().code(), ErrorCode::TooLarge);
    let report = Request::from_der(&der_of(&text(KEY))).unwrap().check(&options, &Portable).unwrap();
    assert_eq!(codes(&report), ["request-malformed"]);
}

#[test]
fn a_pods_request_takes_no_certificate_without_its_times() {
    let request = request(POD_REQUEST);
    let report = request.check(&Options::new(), &Portable).unwrap();
    let error = request.with_status(&report, &StatusChange::Certificate("PEM".into())).unwrap_err();
    assert_eq!(error.code(), ErrorCode::WrongCall);
}

#[test]
fn an_option_that_is_a_private_key_in_any_encoding_is_refused() {
    let pem = text(KEY);
    let utf16 =
        |to_bytes: fn(u16) -> [u8; 2]| Vec::from_iter(format!("\u{feff}{pem}").encode_utf16().flat_map(to_bytes));
    let ders = ["p384-sec1", "rsa-pkcs1", "rsa-pkcs8"].map(|name| der_of(&text(&format!("inputs/key-{name}.pem"))));
    let encoded = ders.into_iter().chain([utf16(u16::to_le_bytes), utf16(u16::to_be_bytes), base64(&pem).into()]);
    let damaged = format!("-----BEGINPRIVATEKEY-----{}", "?".repeat(64));
    for key in encoded.map(base64).chain([damaged]) {
        let error = request(text(USER)).check(&Options::new().usages([&key]), &Portable).unwrap_err();
        assert_eq!(error.code(), ErrorCode::PrivateKey, "{key}");
    }
}
