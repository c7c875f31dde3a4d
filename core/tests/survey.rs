//! The bindings' `diagnose` and `inventory`. `e2e/survey` compares them with the command on a real cluster.

use csrkit::ffi::{self, Checkup, Host, Inventory};
use csrkit::{CLIENT, InputError, KUBELET_CLIENT, KUBELET_SERVING, Portable};
use serde_json::{Value, json};

use crate::common::*;
use crate::ffi::value;

const HOST: Host<'static, ()> = Host { crypto: &Portable, rng: (), clock: || Ok(now()) };

fn diagnose(objects: Value, options: Value) -> Result<Checkup, InputError> {
    ffi::diagnose(value(objects.to_string().into()).read("objects")?, value(options).read("options")?, HOST)
}

fn inventory(inputs: Value) -> Result<Inventory, InputError> {
    ffi::inventory(value(inputs).read("inputs")?, Default::default(), HOST)
}

fn empty_list(kind: &str) -> Value {
    json!({ "kind": format!("{kind}List"), "items": [] })
}

fn pending(signer: &str, arguments: &str, usage: &str) -> Value {
    let mut csr = manifest(new_request(arguments), signer, &["digital signature", usage]);
    csr["metadata"]["creationTimestamp"] = "2026-01-01T00:00:00Z".into();
    csr["spec"]["username"] = "system:node:a".into();
    csr["spec"]["groups"] = json!(["system:nodes"]);
    csr
}

fn gaps(checkup: &Checkup) -> Vec<&str> {
    let what = checkup.unchecked.iter().map(|gap| gap.strip_prefix("could not look at ").unwrap());
    what.map(|gap| gap.split(':').next().unwrap()).collect()
}

#[test]
fn a_cluster_is_healthy_only_if_its_requests_were_given() {
    let nothing = diagnose(json!([]), json!({})).unwrap();
    assert_eq!((nothing.ok, gaps(&nothing)), (false, vec!["certificatesigningrequests", "podcertificaterequests"]));
    let requests = empty_list("CertificateSigningRequest");
    assert!(diagnose(json!([requests, empty_list("PodCertificateRequest")]), json!({})).unwrap().ok);
    assert!(diagnose(requests.clone(), json!({ "kubernetesVersion": "v1.33.1" })).unwrap().ok);
    assert!(!diagnose(requests, json!({ "kubernetesVersion": "v1.34.0" })).unwrap().ok);
}

#[test]
fn whatever_a_diagnosis_needs_and_lacks_is_named() {
    let objects = json!([
        pending(KUBELET_CLIENT, "-subj /O=system:nodes/CN=system:node:a", "client auth"),
        pending(KUBELET_SERVING, "-subj /O=system:nodes/CN=system:node:a -addext subjectAltName=DNS:a", "server auth"),
        pending(CLIENT, "-subj /CN=ann", "client auth"),
    ]);
    let checkup = diagnose(objects.clone(), json!({})).unwrap();
    assert_eq!(
        gaps(&checkup).join(", "),
        "podcertificaterequests, the rules of this release, leases, events, clusterroles, clusterrolebindings, nodes, \
         the Services' addresses, the API server's addresses, the API server's names, subjectaccessreviews"
    );
    assert_eq!(checkup.stuck.len(), 3);
    assert!(checkup.stuck.iter().all(|request| request.help.ends_with(":\nkubectl describe csr csr")));

    let patient = diagnose(objects, json!({ "olderThanSeconds": 1_000_000_000 })).unwrap();
    assert_eq!((patient.stuck.len(), patient.young), (0, 3));
}

#[test]
fn items_without_a_kind_are_known_by_their_fields_in_snake_case() {
    let mut csr =
        pending("", "-subj /O=system:nodes/CN=system:node:a -addext subjectAltName=IP:10.0.0.1", "server auth");
    csr["spec"].as_object_mut().unwrap().remove("signerName");
    csr["spec"]["signer_name"] = KUBELET_SERVING.into();
    (csr["kind"], csr["apiVersion"], csr["status"]) = (Value::Null, Value::Null, json!({ "conditions": null }));
    let objects = json!([
        csr,
        { "metadata": { "name": "a" }, "status": { "node_info": {}, "addresses": [{ "address": "10.0.0.1" }] } },
        { "metadata": { "name": "kubernetes" }, "spec": { "cidrs": ["10.96.0.0/12"] } },
        { "metadata": { "namespace": "default", "name": "kubernetes" }, "subsets": [{ "addresses": [{ "ip": "10.0.0.9" }] }] },
        { "metadata": { "name": "other" }, "spec": { "holder_identity": "a" } },
        { "metadata": { "name": "other" }, "involved_object": {} },
    ]);
    let options = json!({ "kubernetesVersion": "v1.33.1", "apiServerCertificate": text("conformance/ca/p256.crt") });
    let checkup = diagnose(objects, options).unwrap();
    assert_eq!(gaps(&checkup), [""; 0]);
    assert!(checkup.stuck[0].help.ends_with("\ncsrkit approve --dry-run --node-ip-range 10.0.0.0/24"));
}

#[test]
fn a_pod_that_was_not_given_is_not_taken_to_be_gone() {
    let request = json!({
        "kind": "PodCertificateRequest",
        "metadata": { "namespace": "shop", "name": "web-1" },
        "spec": { "signerName": "example.com/workload", "podName": "web", "podUID": "1" },
        "status": { "conditions": [{ "type": "Denied" }] },
    });
    let with_pod = |name: &str, uid: &str| {
        let pod = json!({ "kind": "Pod", "metadata": { "namespace": "shop", "name": name, "uid": uid } });
        let objects = json!([empty_list("CertificateSigningRequest"), request, pod]);
        let checkup = diagnose(objects, json!({ "kubernetesVersion": "v1.35.0" })).unwrap();
        (checkup.stuck.len(), gaps(&checkup).concat())
    };
    assert_eq!(with_pod("other", "2"), (1, "pods in \"shop\"".into()));
    assert_eq!(with_pod("web", "1"), (1, String::new()));
    assert_eq!(with_pod("web", "2"), (0, String::new()));
}

#[test]
fn bad_objects_and_options_are_errors_or_gaps() {
    let error = |objects, options| diagnose(objects, options).unwrap_err();
    for objects in [json!("text"), json!([1]), json!({ "a": "b" })] {
        assert!(error(objects, json!({})).to_string().ends_with("no Kubernetes object"));
    }
    for key in ["continue", "_continue"] {
        let page = json!([{ "kind": "NodeList", "metadata": { key: "next" }, "items": [] }]);
        assert!(error(page, json!({})).to_string().contains("only one page"));
    }
    for option in ["policy", "kubernetesVersion", "apiServerCertificate", "olderThanSeconds"] {
        assert_eq!(error(json!([]), json!({ option: "wrong" })).option(), Some(option));
    }
    let damaged = json!({ "kind": "CertificateSigningRequest", "metadata": { "name": "a" }, "spec": { "usages": 1 } });
    let checkup = diagnose(damaged, json!({ "kubernetesVersion": "1.33" })).unwrap();
    assert_eq!((checkup.ok, gaps(&checkup)), (false, vec!["the CertificateSigningRequest \"a\""]));
}

#[test]
fn a_mapping_is_searched_as_a_folder_and_each_file_of_a_list_must_hold_a_certificate() {
    let files = ["p256.crt", "p384.key"].map(|name| text(&format!("conformance/ca/{name}")));
    let folder = inventory(json!({ "inputs": files, "paths": ["pki/ca.crt", "pki/ca.key"] })).unwrap();
    let [entry] = &folder.certificates[..] else { panic!("{folder:?}") };
    assert_eq!(
        (entry.source.to_string(), entry.findings[0].code, folder.ok),
        ("pki/ca.crt".into(), "key-mismatch", false)
    );

    let list = inventory(json!({ "inputs": files })).unwrap();
    assert_eq!((list.ok, list.unreadable), (false, vec!["file 2: it holds no certificate".into()]));
    for nothing in [json!({}), json!({ "paths": [] })] {
        assert!(!inventory(nothing).unwrap().ok);
    }
    assert!(!inventory(json!({ "inputs": [text("conformance/ca/expired.crt")] })).unwrap().ok);
}

#[test]
fn a_clusters_admins_come_from_its_bindings_or_are_named_as_unchecked() {
    let options = csrkit::Options::new().signer(CLIENT);
    let certificate = sign(new_request("-subj /CN=ann"), &options, &load_ca("p256")).unwrap().pem;
    let secret = json!({ "metadata": { "name": "ann" }, "type": "Opaque", "data": { "tls.crt": base64(certificate) } });
    let everything = json!({ "verbs": ["*"], "api_groups": ["*"], "resources": ["*"] });
    let role = json!({ "metadata": { "name": "root" }, "rules": [everything] });
    let subjects = json!([{ "kind": "User", "name": "ann" }]);
    let binding = json!({ "metadata": { "name": "b" }, "role_ref": { "name": "root" }, "subjects": subjects });
    let of = |objects: Value| inventory(json!({ "objects": objects.to_string() })).unwrap();
    let is_admin =
        |found: &Inventory| found.certificates[0].findings.iter().any(|one| one.code == "subject-privileged");

    let (alone, with_rbac) = (of(json!([secret])), of(json!([secret, role, binding])));
    assert_eq!(alone.certificates[0].source.to_string(), "Secret ann, tls.crt");
    assert_eq!((is_admin(&alone), alone.unchecked.len()), (false, 1));
    assert_eq!((is_admin(&with_rbac), with_rbac.unchecked.len()), (true, 0));
}
