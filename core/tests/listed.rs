//! Objects as the API and its clients list them: without their own `kind` and `apiVersion`.

use csrkit::{
    Bundler, CLIENT, Contents, InputError, Options, Policy, Portable, Requests, inspect_certificate, inspect_contents,
};
use serde_json::{Value, json};

use crate::common::*;

fn pem() -> String {
    text("conformance/ca/p256.crt")
}

/// Each kind that holds certificates, with its fields as the API and as Python's client spell them.
fn holders() -> Vec<(&'static str, Value)> {
    let (pem, encoded) = (pem(), base64(pem()));
    let request = base64(text("../examples/user.csr"));
    vec![
        ("Secret", json!({ "type": "kubernetes.io/tls", "data": { "tls.crt": encoded } })),
        ("Secret", json!({ "type": "Opaque", "data": { "ca": base64(der_of(&pem)) }, "string_data": null })),
        ("Secret", json!({ "data": { "ca.crt": encoded } })),
        ("Secret", json!({ "stringData": { "ca.crt": pem } })),
        ("Secret", json!({ "string_data": { "ca.crt": pem }, "data": null })),
        ("ConfigMap", json!({ "data": { "ca.crt": pem, "debug": "true" } })),
        ("ConfigMap", json!({ "binaryData": { "ca.der": base64(der_of(&pem)) } })),
        ("ConfigMap", json!({ "binary_data": { "ca.crt": encoded }, "data": null })),
        ("ClusterTrustBundle", json!({ "spec": { "signerName": "example.com/a", "trustBundle": pem } })),
        ("ClusterTrustBundle", json!({ "spec": { "signer_name": null, "trust_bundle": pem } })),
        ("CertificateSigningRequest", json!({ "spec": { "request": request }, "status": { "certificate": encoded } })),
        ("PodCertificateRequest", json!({ "spec": { "podUID": "1" }, "status": { "certificateChain": pem } })),
        ("PodCertificateRequest", json!({ "spec": { "pod_uid": "1" }, "status": { "certificate_chain": pem } })),
        ("CertificateRequest", json!({ "spec": { "request": request, "issuerRef": {} }, "status": { "ca": encoded } })),
        ("ValidatingWebhookConfiguration", json!({ "webhooks": [{ "clientConfig": { "caBundle": encoded } }] })),
        ("MutatingWebhookConfiguration", json!({ "webhooks": [{ "client_config": { "ca_bundle": encoded } }] })),
        ("APIService", json!({ "spec": { "caBundle": encoded } })),
    ]
}

fn shapes(kind: &str, mut item: Value) -> [Value; 6] {
    item["metadata"] = json!({ "name": "one" });
    let mut with_nulls = item.clone();
    (with_nulls["kind"], with_nulls["api_version"]) = (Value::Null, Value::Null);
    [
        json!([item]),
        json!([[item]]),
        json!({ "items": [item] }),
        json!({ "apiVersion": "v1", "kind": format!("{kind}List"), "items": [item] }),
        json!({ "api_version": "v1", "kind": format!("{kind}List"), "items": [with_nulls] }),
        item,
    ]
}

fn fingerprints(file: &str) -> Vec<String> {
    let of_certificate = |contents| match contents {
        Contents::Certificate(info) => Some(info.fingerprint),
        Contents::Request(_) => None,
        other => panic!("{other:?} in {file}"),
    };
    inspect_contents(file.as_bytes()).unwrap().into_iter().filter_map(of_certificate).collect()
}

#[test]
fn every_reader_finds_the_certificate_of_every_kind_in_every_shape() {
    let expected = fingerprints(&pem());
    for (kind, item) in holders() {
        for file in shapes(kind, item).map(|shape| shape.to_string()) {
            assert_eq!(fingerprints(&file), expected, "{file}");
            assert_eq!(inspect_certificate(file.as_bytes()).unwrap().fingerprint, expected[0], "{file}");
            let mut bundler = Bundler::new();
            bundler.add(file.as_bytes()).unwrap();
            assert_eq!(bundler.to_bundle().unwrap().certificates[0].fingerprint, expected[0], "{file}");
        }
    }
}

#[test]
fn a_certificate_in_something_unknown_is_shown_but_not_trusted() {
    for file in [
        json!({ "apiVersion": "route.openshift.io/v1", "kind": "Route", "spec": { "tls": { "certificate": pem() } } }),
        json!({ "metadata": { "name": "one" }, "spec": { "tls": { "certificate": pem() } } }),
        json!({ "data": { "tls.crt": base64(pem()) } }),
        json!({ "type": "ADDED", "object": { "metadata": {}, "data": { "tls.crt": base64(pem()) } } }),
    ] {
        assert_eq!(fingerprints(&file.to_string()), fingerprints(&pem()), "{file}");
        assert!(Bundler::new().add(file.to_string().as_bytes()).is_err(), "{file}");
    }
    let annotated = format!("metadata:\n  annotations:\n    note: |\n      {}", pem().replace('\n', "\n      "));
    assert!(Bundler::new().add(annotated.as_bytes()).is_err());
}

#[test]
fn a_damaged_item_is_an_error_and_not_an_empty_result() {
    let secret = |value: &str| json!([{ "metadata": {}, "type": "Opaque", "data": { "tls.crt": value } }]).to_string();
    let whole = secret(&base64(pem()));
    for file in
        [&whole[..40], &secret("not base64!"), &secret(&base64("text")), &format!("a: {}", &base64(pem())[..80])]
    {
        assert!(inspect_contents(file.as_bytes()).is_err(), "{file}");
    }
}

#[test]
fn a_listed_trust_bundle_is_not_taken_for_a_request() {
    let bundle = json!([{ "metadata": {}, "spec": { "signerName": "example.com/a", "trustBundle": pem() } }]);
    let error = csrkit::read_object(&bundle.to_string()).unwrap_err();
    assert!(error.to_string().contains("1 of kind \"ClusterTrustBundle\""), "{error}");
}

#[test]
fn a_pods_request_has_the_version_of_its_typed_list_or_none() {
    let mut options = Options::new();
    options.policy = Some(Policy::read(&file("../examples/policies/workloads.yaml")).unwrap());
    let written = |requests: Result<Requests, InputError>| {
        let request = requests.unwrap().single().unwrap();
        json!(request.to_manifest(&request.check(&options, &Portable).unwrap()).unwrap())
    };
    let mut item = written(csrkit::read(&file("../examples/pod-request.yaml")));
    assert_eq!(item["apiVersion"], "certificates.k8s.io/v1");
    item.as_object_mut().unwrap().retain(|key, _| key != "apiVersion" && key != "kind");
    let mut with_nulls = item.clone();
    (with_nulls["apiVersion"], with_nulls["kind"]) = (Value::Null, Value::Null);

    let beta = json!("certificates.k8s.io/v1beta1");
    for (input, version) in [
        (json!({ "apiVersion": beta, "kind": "PodCertificateRequestList", "items": [item] }), Some(&beta)),
        (json!({ "api_version": beta, "kind": "PodCertificateRequestList", "items": [with_nulls] }), Some(&beta)),
        (json!({ "apiVersion": "v1", "kind": "List", "items": [item] }), None),
        (json!([item]), None),
        (with_nulls, None),
    ] {
        let manifest = written(csrkit::read_object(&input.to_string()));
        assert_eq!((manifest.get("apiVersion"), &manifest["kind"]), (version, &json!("PodCertificateRequest")));
    }
}

#[test]
fn a_listed_request_is_judged_in_the_version_of_its_list() {
    let mut item = manifest(text("../examples/user.csr"), CLIENT, &["client auth"]);
    item.as_object_mut().unwrap().retain(|key, _| key != "apiVersion" && key != "kind");
    let codes = |version: &str| {
        let list = json!({ "apiVersion": version, "kind": "CertificateSigningRequestList", "items": [item] });
        let report = csrkit::read(list.to_string().as_bytes()).unwrap()[0].check(&Options::new(), &Portable).unwrap();
        Vec::from_iter(report.findings.iter().map(|finding| finding.code))
    };
    assert!(codes("certificates.k8s.io/v1").is_empty());
    assert_eq!(codes("certificates.k8s.io/v1beta1"), ["api-removed"]);
}
