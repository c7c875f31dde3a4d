//! Who is approved without a person.

use csrkit::{ApprovalAction, ApprovalDecision, Approver, KUBELET_CLIENT, KUBELET_SERVING, Nodes, Policy, Portable};
use serde_json::{Value, json};

use crate::common::*;

const NODE: &str = "system:node:node-1";

fn asked_by(mut manifest: Value, username: &str, group: &str) -> Value {
    manifest["spec"]["username"] = username.into();
    manifest["spec"]["groups"] = json!([group, "system:authenticated"]);
    manifest
}

fn serving(names: &str) -> Value {
    let pem = new_request(&format!("-subj /O=system:nodes/CN={NODE} -addext 'subjectAltName={names}'"));
    asked_by(manifest(pem, KUBELET_SERVING, &["digital signature", "server auth"]), NODE, "system:nodes")
}

fn decide(approver: &Approver, manifest: &Value, nodes: &Nodes) -> ApprovalDecision {
    approver.decide(&request(manifest.to_string()), nodes, &Portable).unwrap()
}

fn for_nodes() -> Approver {
    let approver = Approver::new().node_ip_range("10.0.0.0/8").unwrap().node_ip_range("fd00::/8").unwrap();
    ["{node}.nodes.example.com", "{node}.*.svc", "*.shared.example.com"]
        .iter()
        .fold(approver, |approver, name| approver.node_dns_name(name).unwrap())
}

#[test]
fn a_serving_request_is_approved_only_for_what_is_the_nodes_alone() {
    let mut nodes = Nodes::new();
    nodes.set("node-10", ["node-10", "10.0.0.10", "a.shared.example.com"]);
    let claimed = "node-1 Node-1.nodes.example.com 10.0.0.1 FD00:0::1 node-10 10.0.0.10 192.0.2.1 a.shared.example.com \
        node-10.nodes.example.com localhost kubernetes.default.svc kubernetes node-1.shop.svc *.shared.example.com";
    nodes.set("node-1", claimed.split_whitespace());

    let good = serving("DNS:node-1,DNS:node-1.nodes.example.com,IP:10.0.0.1,IP:fd00::1");
    assert_eq!(decide(&for_nodes(), &good, &nodes).action, ApprovalAction::Approve);
    for (manifest, reason) in [
        (serving("DNS:node-10"), "not the node's name"),
        (serving("DNS:node-10.nodes.example.com"), "not the node's name"),
        (serving("DNS:a.shared.example.com"), "also belongs to the Node \"node-10\""),
        (serving("DNS:b.shared.example.com"), "not among the addresses"),
        (serving("IP:10.0.0.1,IP:10.0.0.10"), "also belongs to"),
        (serving("IP:10.0.0.2"), "not among the addresses"),
        (serving("IP:192.0.2.1"), "no range"),
        (serving("DNS:localhost"), "is localhost"),
        (serving("DNS:kubernetes"), "the API server's"),
        (serving("DNS:kubernetes.default.svc"), "the API server's"),
        (serving("DNS:node-1.shop.svc"), "a Service's"),
        (serving("DNS:*.shared.example.com"), "a wildcard"),
        (serving("DNS:node-1,email:a@b"), "signer's rules"),
        (asked_by(good.clone(), "system:node:node-10", "system:nodes"), "is not the node"),
        (asked_by(good.clone(), NODE, "others"), "not in the group"),
    ] {
        let decision = decide(&for_nodes(), &manifest, &nodes);
        assert!(decision.action == ApprovalAction::Wait && decision.message.contains(reason), "{reason}: {decision:?}");
    }

    nodes.remove("node-10");
    assert_eq!(decide(&for_nodes(), &serving("IP:10.0.0.10"), &nodes).action, ApprovalAction::Approve);
    assert!(decide(&for_nodes(), &good, &Nodes::new()).message.contains("no Node"));
    assert_eq!(decide(&Approver::new(), &good, &nodes).action, ApprovalAction::Ignore);
}

#[test]
fn a_kubelet_client_request_is_reviewed_as_in_kubernetes() {
    let manifest = manifest(
        new_request(&format!("-subj /O=system:nodes/CN={NODE}")),
        KUBELET_CLIENT,
        &["digital signature", "client auth"],
    );
    let reviews = |manifest: &Value| {
        let decision = decide(&Approver::new().kubelet_clients(true), manifest, &Nodes::new());
        (decision.action, decision.reviews.iter().map(|review| review.subresource).collect::<Vec<_>>())
    };
    assert_eq!(
        reviews(&asked_by(manifest.clone(), NODE, "system:nodes")),
        (ApprovalAction::Review, vec!["selfnodeclient", "nodeclient"])
    );
    let mut first = asked_by(manifest, "system:bootstrap:abcdef", "system:bootstrappers");
    assert_eq!(reviews(&first), (ApprovalAction::Review, vec!["nodeclient"]));
    first["status"] = json!({ "conditions": [{ "type": "Denied", "status": "True" }] });
    assert_eq!(reviews(&first), (ApprovalAction::Ignore, vec![]));
}

#[test]
fn an_own_signer_approves_whom_its_policy_names() {
    let action = |approve: &str, common_name: &str, username: &str, group: &str| {
        let file = format!(
            "{{version: 1, signers: [{{name: a.b/c, usages: {{required: [any]}}, commonNames: [a], {approve}}}]}}"
        );
        let manifest =
            asked_by(manifest(new_request(&format!("-subj /CN={common_name}")), "a.b/c", &["any"]), username, group);
        decide(&Approver::new().policy(Policy::read(file.as_bytes()).unwrap()), &manifest, &Nodes::new()).action
    };
    let members = "approve: {groups: [members], users: ['system:serviceaccount:etcd:*']}";
    assert_eq!(action(members, "a", "someone", "members"), ApprovalAction::Approve);
    assert_eq!(action(members, "a", "system:serviceaccount:etcd:x", "others"), ApprovalAction::Approve);
    assert_eq!(action(members, "a", "system:serviceaccount:etcd2:x", "others"), ApprovalAction::Wait);
    assert_eq!(action(members, "b", "someone", "members"), ApprovalAction::Wait);
    assert_eq!(action("approve: {users: ['*']}", "a", "system:anonymous", "others"), ApprovalAction::Wait);
    assert_eq!(action("approve: {users: ['s*']}", "a", "system:anonymous", "others"), ApprovalAction::Wait);
    assert_eq!(action("approve: {users: ['*']}", "a", "kubernetes", "others"), ApprovalAction::Approve);
    assert_eq!(action("", "a", "someone", "members"), ApprovalAction::Wait);
}

#[test]
fn an_approver_names_the_signers_that_it_decides_on() {
    let names = |approver: Approver| Vec::from_iter(approver.signer_names().map(String::from));
    let with = |rules| Approver::new().policy(own_policy(rules).unwrap());
    assert_eq!(names(with("")), [""; 0]);
    assert_eq!(names(with("approve: {users: [a]}")), [OWN_SIGNER]);
    assert_eq!(names(with("approve: {groups: [a]}").kubelet_clients(true)), [KUBELET_CLIENT, OWN_SIGNER]);
    assert_eq!(names(for_nodes()), [KUBELET_SERVING]);
}

#[test]
fn nodes_tell_of_a_change_and_keep_each_others_claims() {
    let mut nodes = Nodes::new();
    assert!(nodes.set("node-1", ["10.0.0.1"]) && !nodes.set("node-1", ["::ffff:10.0.0.1"]));
    let alone = nodes.clone();
    assert!(nodes.set("node-2", ["10.0.0.1"]) && nodes.set("node-2", ["10.0.0.2"]));
    nodes.remove("node-2");
    assert_eq!(nodes, alone);
}

#[test]
fn no_node_gets_a_name_that_is_no_hosts_own() {
    for (name, what) in [("a..b", "malformed"), ("10.0.0.1", "malformed"), ("localhost.localdomain", "localhost")] {
        let message = decide(&for_nodes(), &serving(&format!("DNS:{name}")), &Nodes::new()).message;
        assert!(message.contains(&format!("is {what}")), "{message}");
    }
}
