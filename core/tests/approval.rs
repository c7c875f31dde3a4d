//! Who is approved without a person.

use csrkit::{
    ApprovalAction, ApprovalDecision, Approver, KUBELET_CLIENT, KUBELET_SERVING, Nodes, Policy, Portable, Reserved,
};
use serde_json::{Value, json};

use crate::common::*;

const NODE: &str = "system:node:node-1";

fn asked_by(mut manifest: Value, username: &str, group: &str) -> Value {
    manifest["spec"]["username"] = username.into();
    manifest["spec"]["groups"] = json!([group, "system:authenticated"]);
    manifest
}

fn serving(names: &str) -> Value {
    serving_of("node-1", names)
}

fn serving_of(node: &str, names: &str) -> Value {
    let user = format!("system:node:{node}");
    let pem = new_request(&format!("-subj /O=system:nodes/CN={user} -addext 'subjectAltName={names}'"));
    asked_by(manifest(pem, KUBELET_SERVING, &["digital signature", "server auth"]), &user, "system:nodes")
}

fn decide(approver: &Approver, manifest: &Value, nodes: &Nodes) -> ApprovalDecision {
    approver.decide(&request(manifest.to_string()), nodes, &Portable).unwrap()
}

fn api_server_certificate() -> String {
    let names = "DNS:control-1,DNS:api.shared.example.com,DNS:*.api.example.com,IP:10.96.0.1,IP:10.0.0.100";
    new_request(&format!("-x509 -subj /CN=kube-apiserver -addext 'subjectAltName={names}'"))
}

fn reserved() -> Reserved {
    let ranges = ["10.96.0.0/12", "fd00:96::/108", "10.200.0.7", "None"].map(String::from);
    Reserved::new(&ranges, api_server_certificate().as_bytes(), &["10.0.0.101".into()]).unwrap()
}

/// The node claims all that it asks for, as any kubelet can.
fn claiming(approver: &Approver, node: &str, name: &str, is_control_plane: bool) -> ApprovalDecision {
    let mut nodes = Nodes::new();
    nodes.set(node, name.split_once(':').map(|(_, value)| value));
    nodes.set_control_plane(node, is_control_plane);
    decide(approver, &serving_of(node, name), &nodes)
}

#[track_caller]
fn assert_waits(decision: &ApprovalDecision, reason: &str) {
    assert!(decision.action == ApprovalAction::Wait && decision.message.contains(reason), "{reason}: {decision:?}");
}

fn for_nodes() -> Approver {
    let approver = Approver::new().node_ip_range("10.0.0.0/8").unwrap().node_ip_range("fd00::/8").unwrap();
    let approver = approver.reserved(reserved());
    ["{node}.nodes.example.com", "{node}.*.svc", "*.shared.example.com"]
        .iter()
        .fold(approver, |approver, name| approver.node_dns_name(name).unwrap())
}

#[test]
fn a_decision_names_its_option_only_if_the_host_can_spell_it() {
    let decision = claiming(&for_nodes(), "node-1", "DNS:other.example.org", false);
    assert_eq!(
        decision.describe(&|option| Some(option.to_uppercase())),
        format!("{} (NODEDNSNAMES)", decision.message)
    );
    assert_eq!(decision.describe(&|_| None), decision.message);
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
        (serving("DNS:node-10.nodes.example.com"), "matches no pattern"),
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
        assert_waits(&decide(&for_nodes(), &manifest, &nodes), reason);
    }

    nodes.remove("node-10");
    assert_eq!(decide(&for_nodes(), &serving("IP:10.0.0.10"), &nodes).action, ApprovalAction::Approve);
    assert!(decide(&for_nodes(), &good, &Nodes::new()).message.contains("no Node"));
    assert_eq!(decide(&Approver::new(), &good, &nodes).action, ApprovalAction::Ignore);
}

#[test]
fn no_node_gets_a_services_address() {
    for address in ["10.96.0.1", "10.111.255.255", "fd00:96::1", "10.200.0.7", "::ffff:10.96.0.1"] {
        for is_control_plane in [false, true] {
            assert_waits(
                &claiming(&for_nodes(), "node-1", &format!("IP:{address}"), is_control_plane),
                "is for Services",
            );
        }
    }
    assert_eq!(claiming(&for_nodes(), "node-1", "IP:10.112.0.0", false).action, ApprovalAction::Approve);
}

#[test]
fn only_a_control_plane_node_shares_the_api_servers_names() {
    let approver = for_nodes().node_dns_name("*.api.example.com").unwrap();
    for (node, name, reason) in [
        ("node-1", "IP:10.0.0.100", "in the API server's certificate"),
        ("node-1", "IP:10.0.0.101", "an endpoint of the API server"),
        ("control-1", "DNS:control-1", "in the API server's certificate"),
        ("node-1", "DNS:API.shared.example.com.", "in the API server's certificate"),
        ("node-1", "DNS:a.api.example.com", "under a wildcard"),
    ] {
        assert_waits(&claiming(&approver, node, name, false), reason);
        assert_eq!(claiming(&approver, node, name, true).action, ApprovalAction::Approve, "{name}");
    }
}

#[test]
fn a_name_with_a_dot_needs_a_pattern_even_if_it_is_the_nodes_own() {
    let own_name = |approver: &Approver, name: &str| claiming(approver, name, &format!("DNS:{name}"), false);
    let dotted = own_name(&for_nodes(), "payments.shop");
    assert_waits(&dotted, "the pattern '*.shop'");
    assert_eq!(dotted.option, Some("nodeDnsNames"));
    assert_waits(&claiming(&for_nodes(), "a", "DNS:a.corp.example", false), "the pattern '{node}.corp.example'");
    for pattern in ["*.ec2.internal", "*.ec2.internal."] {
        let approver = for_nodes().node_dns_name(pattern).unwrap();
        assert_eq!(own_name(&approver, "ip-1.ec2.internal").action, ApprovalAction::Approve);
    }
}

#[test]
fn one_trailing_dot_is_ignored() {
    for name in ["DNS:node-1.", "DNS:node-1.nodes.example.com."] {
        assert_eq!(claiming(&for_nodes(), "node-1", name, false).action, ApprovalAction::Approve, "{name}");
    }
    assert_waits(&claiming(&for_nodes(), "node-1", "DNS:node-1..", false), "malformed");
    assert_waits(&claiming(&for_nodes(), "kubernetes", "DNS:kubernetes.", true), "the API server's");
}

#[test]
fn an_excluded_address_is_no_nodes() {
    let approver = for_nodes().node_ip_exclude("10.0.5.0/24").unwrap().node_ip_exclude("10.0.0.9").unwrap();
    for address in ["IP:10.0.5.1", "IP:10.0.0.9"] {
        assert_waits(&claiming(&approver, "node-1", address, true), "which no node gets");
    }
    assert_eq!(claiming(&approver, "node-1", "IP:10.0.0.8", false).action, ApprovalAction::Approve);
}

#[test]
fn nothing_is_approved_without_knowing_what_is_reserved() {
    let uninformed = Approver::new().node_ip_range("10.0.0.0/8").unwrap();
    assert_waits(&claiming(&uninformed, "node-1", "IP:10.0.0.1", false), "were not given");
    assert!(Reserved::new(&[], api_server_certificate().as_bytes(), &[]).is_err());
    assert!(Reserved::new(&["10.96.0.0/12".into()], b"no certificate", &[]).is_err());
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
