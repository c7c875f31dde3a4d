//! `Signer::issue` gives a certificate that works, or says why it would not.

use std::time::Duration;

use csrkit::{Authority, Certificate, Error, IssueOptions, NewCa, Policy, SigningKey, inspect_certificate};
use getrandom::SysRng;
use serde_json::{Value, json};

use crate::common::*;

const DAY: i64 = 86_400;
const BACKDATING: i64 = 300;

fn localhost() -> Value {
    json!({ "dnsNames": ["localhost"] })
}

fn options(fields: Value) -> IssueOptions {
    serde_json::from_value(fields).unwrap()
}

fn with_policy(rules: &str) -> IssueOptions {
    let mut options = IssueOptions::default();
    options.policy = Some(own_policy(rules).unwrap());
    options
}

fn issue_with(names: Value, options: &IssueOptions) -> Result<Certificate, Error> {
    issue(&template(names), new_key().public_key(), options, &load_ca("p256"))
}

/// The codes of the findings, or the option that the call is wrong in.
fn outcome(result: Result<Certificate, Error>) -> String {
    match result {
        Ok(issued) => issued.findings.iter().fold("issued".into(), |text, finding| text + " " + finding.code),
        Err(Error::Refused(refused)) => format!("refused {}", codes(refused.report()).join(" ")),
        Err(Error::Input(error)) => format!("wrong {}", error.option().unwrap_or("call")),
    }
}

fn usages(certificate: &Certificate) -> Vec<String> {
    inspect_certificate(certificate.pem.as_bytes()).unwrap().usages
}

fn new_ca(change: impl FnOnce(&mut NewCa)) -> (Authority, SigningKey) {
    let (mut new_ca, key) = (NewCa::new("example.com", None), new_key());
    change(&mut new_ca);
    let unsigned = new_ca.prepare(key.public_key(), None, now(), &mut SysRng).unwrap();
    (Authority::from_pem(&unsigned.sign(&key, &mut SysRng).unwrap().pem, None).unwrap(), key)
}

#[test]
fn openssl_accepts_a_default_certificate_for_each_of_its_names() {
    let ca = new_ca(|_| {});
    let names = template(json!({ "dnsNames": ["localhost", "*.example.com"], "ipAddresses": ["::1"] }));
    let issued = issue(&names, new_key().public_key(), &IssueOptions::default(), &ca).unwrap();
    assert_eq!(usages(&issued), ["digital signature", "server auth"]);
    assert_eq!(issued.findings, []);

    let folder = scratch("issue-default");
    std::fs::write(folder.join("ca.crt"), ca.0.certificate_pem()).unwrap();
    assert_eq!(shell(&folder, "openssl x509 -outform der", issued.pem.as_bytes()), issued.der());
    for name in ["-verify_hostname localhost", "-verify_hostname a.example.com", "-verify_ip ::1"] {
        let verify =
            format!("openssl verify -x509_strict -purpose sslserver -attime {} -CAfile ca.crt {name}", now().unix());
        assert_eq!(shell(&folder, &verify, issued.pem.as_bytes()), b"stdin: OK\n");
    }
}

#[test]
fn names_that_would_not_work_are_refused() {
    for (names, expected) in [
        (json!({}), "refused alt-name-required"),
        (json!({ "commonName": "localhost" }), "issued alt-name-required"),
        (json!({ "emailAddresses": ["a@example.com"] }), "issued alt-name-required"),
        (json!({ "dnsNames": ["127.0.0.1"] }), "refused dns-name-unusable"),
        (json!({ "dnsNames": ["localhost:8443"] }), "refused dns-name-unusable"),
        (json!({ "dnsNames": ["example.com."] }), "refused dns-name-unusable"),
        (json!({ "dnsNames": ["a.*.example.com"] }), "refused dns-name-unusable"),
        (json!({ "dnsNames": ["*.localhost"] }), "issued dns-name-unusable"),
        (json!({ "dnsNames": ["bücher.example"] }), "wrong call"),
        (json!({ "ipAddresses": ["localhost"] }), "wrong call"),
        (json!({ "uris": ["example.com/a:b"] }), "refused alt-name-malformed"),
        (json!({ "uris": ["spiffe://example.com/a"] }), "issued"),
        (json!({ "dnsNames": ["a"], "emailAddresses": ["a"] }), "refused alt-name-malformed"),
        (json!({ "dnsNames": ["a"], "commonName": "a\n" }), "refused subject-malformed"),
        (json!({ "dnsNames": ["a"], "organizations": ["system:masters"] }), "refused subject-privileged"),
    ] {
        assert_eq!(outcome(issue_with(names.clone(), &IssueOptions::default())), expected, "{names}");
    }
}

#[test]
fn a_common_name_alone_suffices_only_for_a_client() {
    let for_usages =
        |usages| outcome(issue_with(json!({ "commonName": "jane" }), &options(json!({ "usages": usages }))));
    assert_eq!(for_usages(json!(["client auth"])), "issued");
    assert_eq!(for_usages(json!(["client auth", "server auth"])), "issued alt-name-required");
}

#[test]
fn usages_that_would_not_work_or_would_limit_nothing_are_refused() {
    for (usages, expected) in [
        (json!([]), "wrong usages"),
        (json!(["digital signature"]), "wrong usages"),
        (json!(["serverAuth"]), "wrong usages"),
        (json!(["digital signature", "cert sign", "server auth"]), "refused certificate-usages"),
        (json!(["key encipherment", "server auth"]), "refused certificate-usages"),
        (json!(["signing", "key encipherment", "server auth"]), "issued"),
        (json!(["key encipherment", "email protection"]), "issued"),
        (json!(["any"]), "issued certificate-usages"),
    ] {
        assert_eq!(outcome(issue_with(localhost(), &options(json!({ "usages": usages })))), expected, "{usages}");
    }
}

#[test]
fn a_policy_sets_the_default_usages_and_limits_the_others() {
    let under = |allowed: &str, asked: Value| {
        let policy = format!(
            "version: 1\nsigners:\n- {{name: a.b/c, commonNames: [''], dnsNames: [localhost], usages: {allowed}}}"
        );
        let mut options = options(json!({ "usages": asked }));
        options.policy = Some(Policy::read(policy.as_bytes()).unwrap());
        issue_with(localhost(), &options)
    };
    let for_clients = "{required: [client auth], optional: [digital signature]}";
    assert_eq!(usages(&under(for_clients, Value::Null).unwrap()), ["digital signature", "client auth"]);
    assert_eq!(usages(&under("{optional: [server auth, client auth]}", Value::Null).unwrap()), ["server auth"]);
    assert_eq!(outcome(under(for_clients, json!(["client auth", "server auth"]))), "refused policy-usages");
    assert_eq!(outcome(under("{optional: [key encipherment]}", Value::Null)), "wrong usages");
}

#[test]
fn only_a_policy_can_allow_a_weak_key() {
    let pem = shell(&testdata("."), "openssl genrsa 1024 | openssl pkey -pubout", b"");
    let (key, ca) = (csrkit::read_public_key(&pem).unwrap(), load_ca("p256"));
    let with = |options| outcome(issue(&template(localhost()), &key, &options, &ca));
    assert_eq!(with(IssueOptions::default()), "refused key-weak");
    assert_eq!(with(with_policy("commonNames: [''], dnsNames: [localhost]")), "refused policy-key key-weak");
    assert_eq!(with(with_policy("commonNames: [''], dnsNames: [localhost], keys: [rsa1024]")), "issued key-weak");
}

#[test]
fn the_subject_and_the_key_of_the_ca_are_refused() {
    let (ca, options) = (new_ca(|_| {}), IssueOptions::default());
    let same_name = template(json!({ "commonName": "Example.com", "dnsNames": ["example.com"] }));
    let error = issue(&same_name, new_key().public_key(), &options, &ca).unwrap_err();
    assert!(error.to_string().contains("self-signed"), "{error}");
    assert_eq!(outcome(issue(&template(localhost()), ca.1.public_key(), &options, &ca)), "wrong key");
}

#[test]
fn a_name_outside_the_constraints_of_the_ca_is_refused() {
    let ca = new_ca(|ca| {
        ca.permit = vec!["DNS:example.com".into()];
        ca.exclude = vec!["DNS:bank.example.com".into()];
    });
    for (names, expected) in [
        (json!({ "dnsNames": ["shop.example.com"] }), "issued"),
        (localhost(), "refused ca-name-constraint"),
        (json!({ "dnsNames": ["*.example.com"] }), "refused ca-name-constraint"),
        (json!({ "commonName": "example.org", "ipAddresses": ["::1"] }), "refused ca-name-constraint"),
    ] {
        let result = issue(&template(names.clone()), new_key().public_key(), &IssueOptions::default(), &ca);
        assert_eq!(outcome(result), expected, "{names}");
    }
}

#[test]
fn the_lifetime_is_the_shortest_of_the_call_the_policy_and_the_ca() {
    let lasts = |seconds: Option<u64>, mut options: IssueOptions| {
        options.duration = seconds.map(Duration::from_secs);
        let issued = issue_with(localhost(), &options).unwrap();
        (issued.not_after.unix() - now().unix(), outcome(Ok(issued)))
    };
    let (year, capped) = (365 * DAY - BACKDATING, || "issued lifetime-capped".to_string());
    assert_eq!(lasts(None, IssueOptions::default()), (year, "issued".into()));
    assert_eq!(lasts(Some(1), IssueOptions::default()), (1, "issued".into()));
    assert_eq!(lasts(Some(u64::MAX), IssueOptions::default()), (year, capped()));
    assert_eq!(lasts(Some(7200), with_policy("commonNames: [''], dnsNames: ['*'], maxDuration: 1h")), (3600, capped()));
    assert_eq!(outcome(issue_with(localhost(), &options(json!({ "durationSeconds": 0 })))), "wrong durationSeconds");

    let ending = new_ca(|ca| ca.lifetime = Some(Duration::from_secs(3600)));
    let by = |ca, fields| issue(&template(localhost()), new_key().public_key(), &options(fields), ca);
    assert_eq!(by(&ending, json!({})).unwrap().not_after, ending.0.not_after());
    assert_eq!(outcome(by(&ending, json!({ "strict": true }))), "refused lifetime-cut-by-ca");
    let expired = load_ca("expired");
    assert!(by(&expired, json!({})).unwrap_err().to_string().contains("expired"));
}

#[test]
fn what_only_a_policy_would_use_is_an_error_without_one() {
    for (option, value) in [("signer", json!("a.b/c")), ("requester", json!("jane")), ("claims", json!({ "a": "b" }))] {
        assert_eq!(outcome(issue_with(localhost(), &options(json!({ option: value })))), format!("wrong {option}"));
    }
}

#[test]
fn a_policy_with_several_signers_needs_one_to_be_named() {
    let signer = |name, host| json!({ "name": name, "usages": { "required": ["server auth"] }, "commonNames": [""], "dnsNames": [host] });
    let policy = json!({ "version": 1, "signers": [signer("a.b/local", "localhost"), signer("a.b/web", "web")] });
    let named = |name: Option<&str>| {
        let mut options = options(json!({ "signer": name }));
        options.policy = Some(Policy::from_json(&policy.to_string()).unwrap());
        outcome(issue_with(localhost(), &options))
    };
    assert_eq!(named(Some("a.b/local")), "issued");
    assert_eq!(named(Some("a.b/web")), "refused policy-dns-name");
    assert_eq!([named(None), named(Some("client"))], ["wrong signer", "wrong signer"]);
}
