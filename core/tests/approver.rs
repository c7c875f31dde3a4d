//! The bindings' approver, which keeps its Nodes between decisions.

use csrkit::ffi::{self, ApprovalOptions, Approver};
use csrkit::{ApprovalAction, KUBELET_SERVING, Nodes, Portable, Request};
use serde_json::{Value, json};

use crate::common::*;
use crate::ffi::value;

fn options(nodes: Value) -> ApprovalOptions {
    let options = json!({
        "nodeIpRanges": ["10.0.0.0/16", "fd00::/8"],
        "nodeDnsNames": ["*"],
        "serviceRanges": ["10.96.0.0/12"],
        "apiServerCertificate": text("conformance/ca/p256.crt"),
        "apiServerEndpoints": ["10.0.0.100"],
        "nodes": nodes,
    });
    value(options).read_options().unwrap()
}

fn serving(names: &str) -> Request {
    let pem = new_request(&format!("-subj /O=system:nodes/CN=system:node:a -addext subjectAltName={names}"));
    let mut csr = manifest(pem, KUBELET_SERVING, &["digital signature", "server auth"]);
    (csr["spec"]["username"], csr["spec"]["groups"]) = ("system:node:a".into(), json!(["system:nodes"]));
    request(csr.to_string())
}

/// As Python's client writes an item of a list.
fn node(name: &str, address: &str, labels: Value) -> String {
    let metadata = json!({ "name": name, "namespace": null, "labels": labels });
    let status = json!({ "addresses": [{ "type": "InternalIP", "address": address }], "node_info": null });
    json!({ "api_version": null, "kind": null, "metadata": metadata, "status": status }).to_string()
}

#[test]
fn decisions_follow_the_nodes_as_they_come_and_go() {
    let (mut approver, request) = (Approver::new(options(json!({}))).unwrap(), serving("IP:10.0.0.1"));
    let message = |approver: &Approver| approver.decide(&request, &Portable).unwrap().message;
    assert_eq!(message(&approver), "there is no Node a");
    approver.set_node(&node("a", "10.0.0.1", Value::Null)).unwrap();
    assert!(message(&approver).starts_with("Auto approving"));
    approver.set_node(&node("b", "10.0.0.1", Value::Null)).unwrap();
    assert!(message(&approver).ends_with("also belongs to the Node \"b\""));
    approver.remove_node("b");
    assert!(message(&approver).starts_with("Auto approving"));
    approver.set_node(r#"{"kind": "Node", "metadata": {"name": "a"}, "status": null}"#).unwrap();
    assert!(message(&approver).contains("is not among the addresses"));
}

#[test]
fn only_a_node_with_the_label_gets_the_api_servers_address() {
    let (mut approver, request) = (Approver::new(options(json!({}))).unwrap(), serving("IP:10.0.0.100"));
    for (labels, action) in
        [(json!({ Nodes::CONTROL_PLANE_LABEL: "" }), ApprovalAction::Approve), (json!({}), ApprovalAction::Wait)]
    {
        approver.set_node(&node("a", "10.0.0.100", labels)).unwrap();
        assert_eq!(approver.decide(&request, &Portable).unwrap().action, action);
    }
}

#[test]
fn anything_but_a_node_is_refused() {
    let mut approver = Approver::new(ApprovalOptions::default()).unwrap();
    for (given, cause) in [
        (json!("a"), "no metadata"),
        (json!({ "type": "ADDED", "object": { "metadata": { "name": "a" } } }), "no metadata"),
        (json!({ "metadata": {}, "items": [] }), "no name"),
        (json!({ "kind": "Namespace", "metadata": { "name": "a" } }), "another kind"),
        (json!({ "metadata": { "namespace": "shop", "name": "a" } }), "another kind"),
        (json!({ "metadata": { "name": "a" }, "status": { "addresses": "10.0.0.1" } }), "wrong type"),
    ] {
        assert!(approver.set_node(&given.to_string()).unwrap_err().to_string().ends_with(cause), "{given}");
    }
}

#[test]
fn one_decision_sees_every_rival_however_it_spells_the_address() {
    let request = serving("IP:10.0.0.1,IP:fd00::1,DNS:web");
    for (name, address, action) in [
        ("b", "10.0.0.2", ApprovalAction::Approve),
        ("b", "::ffff:10.0.0.1", ApprovalAction::Wait),
        ("b", "FD00:0::1", ApprovalAction::Wait),
        ("b", "WEB.", ApprovalAction::Wait),
        ("web", "10.0.0.2", ApprovalAction::Wait),
    ] {
        let nodes = json!({ "a": ["10.0.0.1", "fd00::1", "Web"], name: [address], "c": ["10.0.0.3"] });
        let once = ffi::decide_approval(&request, options(nodes.clone()), &Portable).unwrap();
        assert_eq!(once.action, action, "{address}");
        assert_eq!(once, Approver::new(options(nodes)).unwrap().decide(&request, &Portable).unwrap());
    }
}
