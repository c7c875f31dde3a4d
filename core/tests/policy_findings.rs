//! What a policy is warned about when it is loaded.

use csrkit::{Options, Policy};

use crate::common::*;

const CLIENT: &str = "usages: {required: [client auth]}";
const SHARED: &[&str] = &["policy-name-shared"];
const RENEWS: &[&str] = &["policy-self-renewal"];

fn load(signers: &[&str]) -> Policy {
    let lines = signers.iter().enumerate().map(|(index, rules)| format!("- {{name: example.com/s{index}, {rules}}}\n"));
    Policy::read(format!("version: 1\nsigners:\n{}", String::from_iter(lines)).as_bytes()).unwrap()
}

fn found(signers: &[&str]) -> Vec<&'static str> {
    load(signers).findings().map(|finding| finding.code).collect()
}

fn found_for_pods(accounts: &str, names: &str) -> Vec<&'static str> {
    found(&[&format!(
        "usages: {{required: [server auth, client auth]}}, pods: {{serviceAccounts: [{accounts}], {names}}}"
    )])
}

#[test]
fn a_template_without_the_namespace_is_a_finding_if_its_rule_spans_namespaces() {
    let values = ["{serviceAccount}", "{pod}", "{node}", "{hostname}", "{subdomain}", "postgres"];
    let kinds = ["commonName: 'X'", "dnsNames: ['X.example.com']", "uris: ['https://example.com/X']"];
    let mut templates = Vec::from_iter(kinds.iter().flat_map(|kind| values.map(|value| kind.replace('X', value))));
    templates.extend(["dnsNames: ['{service}']".into(), "uris: ['spiffe://a.b/sa/{serviceAccount}']".into()]);
    for names in &templates {
        for accounts in ["'*:*'", "'shop-*:web'", "'shop:*', 'bank:*'"] {
            assert_eq!(found_for_pods(accounts, names), SHARED, "{accounts} {names}");
        }
        assert_eq!(found_for_pods("'shop:web', 'shop:db-*'", names), [""; 0], "{names}");
    }
}

#[test]
fn two_templates_that_give_two_namespaces_one_name_are_a_finding() {
    for (accounts, names, expected) in [
        ("'*:*'", "dnsNames: ['{pod}.{namespace}.a.b', '{namespace}.{pod}.a.b']", SHARED),
        ("'*:*'", "dnsNames: ['{namespace}.a.b', '{namespace}-admin.a.b']", SHARED),
        ("'*:*'", "dnsNames: ['{pod}.{namespace}.a.b'], commonName: '{namespace}.db.A.b'", SHARED),
        ("'*:*'", "uris: ['https://a.b/{namespace}/{pod}', 'https://a.b/{pod}/{namespace}']", SHARED),
        ("'shop-*:*'", "dnsNames: ['{pod}.{namespace}.a.b', '{namespace}.db.a.b']", &[]),
        ("'*:*'", "dnsNames: ['{pod}.{namespace}.a.b', '{service}.{namespace}.a.b']", &[]),
        ("'*:*'", "dnsNames: ['{pod}.{namespace}.a.b', '{namespace}.{pod}.c.d']", &[]),
        ("'*:*'", "dnsNames: ['{namespace}-web.a.b', '{namespace}-db.a.b']", &[]),
        ("'*:*'", "dnsNames: ['{service}.{namespace}.svc', '{hostname}.{subdomain}.{namespace}']", &[]),
    ] {
        assert_eq!(found_for_pods(accounts, names), expected, "{names}");
    }
}

#[test]
fn a_pattern_that_confuses_namespaces_is_a_finding_unless_only_one_is_approved() {
    for (pattern, approve, expected) in [
        ("{serviceAccount}", "{}", SHARED),
        ("{serviceAccount}", "{groups: ['system:serviceaccounts']}", SHARED),
        ("{serviceAccount}", "{users: ['system:serviceaccount:*:web']}", SHARED),
        ("{namespace}-{serviceAccount}", "{}", SHARED),
        ("{namespace}-*", "{}", SHARED),
        ("{serviceAccount}", "{groups: ['system:serviceaccounts:a'], users: ['system:serviceaccount:a:*']}", &[]),
        ("{serviceAccount}.{namespace}", "{}", &[]),
        ("*.team-{namespace}", "{}", &[]),
        ("{username}", "{}", &[]),
    ] {
        assert_eq!(
            found(&[&format!("{CLIENT}, commonNames: ['{pattern}'], approve: {approve}")]),
            expected,
            "{pattern}"
        );
    }
}

#[test]
fn a_signer_that_approves_the_holders_of_its_certificates_is_a_finding() {
    for (rules, expected) in [
        ("commonNames: [a], organizations: [dev], approve: {groups: [dev]}", RENEWS),
        ("commonNames: [a], organizations: ['dev-*'], approve: {groups: [dev-ops]}", RENEWS),
        ("commonNames: [a], organizations: [dev-ops], approve: {groups: ['dev-*']}", RENEWS),
        ("commonNames: [a], organizations: ['dev-*'], approve: {groups: ['*-ops']}", RENEWS),
        ("commonNames: [a], organizations: ['{namespace}'], approve: {groups: [shop]}", RENEWS),
        ("commonNames: [a], approve: {groups: ['system:authenticated']}", RENEWS),
        ("commonNames: ['{username}'], approve: {users: ['*@example.com']}", RENEWS),
        ("commonNames: ['*'], approve: {users: [alice]}", RENEWS),
        ("commonNames: [a], organizations: ['dev-*'], approve: {groups: ['ops-*']}", &[]),
        ("commonNames: [a], organizations: ['*'], approve: {groups: ['system:serviceaccounts']}", &[]),
        ("commonNames: ['{username}'], approve: {users: ['system:serviceaccount:a:*']}", &[]),
        ("commonNames: [''], organizations: [dev], approve: {groups: [dev]}", &[]),
    ] {
        assert_eq!(found(&[&format!("{CLIENT}, {rules}")]), expected, "{rules}");
        assert_eq!(found(&[&format!("usages: {{required: [server auth]}}, {rules}")]), [""; 0], "{rules}");
    }
}

#[test]
fn signers_that_approve_each_others_groups_are_a_finding_only_in_a_circle() {
    let signer = |issued: &str, approved: &str| {
        format!("{CLIENT}, commonNames: [a], organizations: [{issued}], approve: {{groups: [{approved}]}}")
    };
    assert_eq!(found(&[&signer("a", "b"), &signer("b", "a"), &signer("c", "a")]), RENEWS.repeat(2));
    assert_eq!(found(&[&signer("a", "b"), &signer("b", "c")]), [""; 0]);
}

#[test]
fn a_pods_common_name_that_has_rights_in_the_cluster_is_a_finding() {
    assert_eq!(found_for_pods("'shop:*'", "commonName: 'system:kube-scheduler'"), ["subject-privileged"]);
}

#[test]
fn a_check_repeats_the_findings_of_the_requests_signer() {
    let careless = format!("{CLIENT}, commonNames: [a], approve: {{users: [a]}}");
    let options = Options::new().policy(load(&[&careless, &format!("{CLIENT}, commonNames: [b]")]));
    let report = check(new_request("-subj /CN=a"), &options.clone().signer("example.com/s0"));
    assert_eq!((report.ok, &codes(&report)[..]), (true, RENEWS));
    assert_eq!(codes(&check(new_request("-subj /CN=b"), &options.signer("example.com/s1"))), [""; 0]);
}

#[test]
fn the_example_policies_have_no_finding_even_if_they_serve_every_namespace() {
    let files = Vec::from_iter(std::fs::read_dir(testdata("../examples/policies")).unwrap());
    assert!(!files.is_empty());
    for entry in files {
        let text = std::fs::read_to_string(entry.unwrap().path()).unwrap();
        for text in [text.replace("\"shop:*\"", "\"*:*\""), text] {
            assert_eq!(Policy::read(text.as_bytes()).unwrap().findings().next(), None);
        }
    }
}
