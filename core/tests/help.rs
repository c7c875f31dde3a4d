//! A finding's advice and commands, which hosts use without parsing its help.

use csrkit::{CLIENT, Finding, Options};
use serde_json::{Value, json};

use crate::common::*;

fn user_manifest() -> Value {
    manifest(text("inputs/csr-user-two-groups.pem"), CLIENT, &["client auth"])
}

fn first_finding(manifest: &Value) -> Finding {
    check(manifest.to_string(), &Options::new()).findings.remove(0)
}

fn with_usages(usages: &[&str]) -> Value {
    let mut manifest = user_manifest();
    manifest["spec"]["usages"] = json!(usages);
    manifest
}

#[test]
fn the_help_is_the_advice_and_then_one_command_on_each_line() {
    let mut beta = user_manifest();
    beta["apiVersion"] = "certificates.k8s.io/v1beta1".into();
    let finding = first_finding(&beta);
    let signer = format!("  signerName: {CLIENT}");
    assert_eq!(finding.advice, "give the manifest these fields");
    assert_eq!(finding.commands, ["apiVersion: certificates.k8s.io/v1", "spec:", &signer, "  usages: [client auth]"]);
    assert_eq!(finding.help, format!("{}:\n{}", finding.advice, finding.commands.join("\n")));
}

#[test]
fn an_added_command_goes_into_the_help_and_stays_one_line() {
    let finding = first_finding(&with_usages(&["Client Auth"]));
    assert_eq!((&*finding.advice, finding.commands.len()), ("spell it \"client auth\"", 0));

    let finding = finding.with_command("first".into()).with_command("second\nthird".into());
    assert_eq!(finding.advice, "spell it \"client auth\"");
    assert_eq!(finding.commands, ["first", "second\\nthird"]);
    assert_eq!(finding.help, "spell it \"client auth\":\nfirst\nsecond\\nthird");
}

#[test]
fn each_error_in_a_manifest_has_its_command_and_names_its_field_once() {
    let cases = [
        ("/spec/request", json!(""), "spec.request is missing or empty", "base64 <"),
        ("/spec/request", json!(true), "spec.request must be a string of base64", "base64 <"),
        ("/spec/request", json!("$(cat a)"), "spec.request holds a shell substitution", "base64 <"),
        ("/spec/usages", json!([]), "spec.usages is required", "usages: ["),
        ("/spec/signerName", json!(""), "spec.signerName is required", "signerName: "),
        ("/spec/signerName", json!("client"), "spec.signerName: the signer name", "signerName: "),
        ("/metadata/name", json!(""), "metadata.name is required", "metadata: "),
        ("/apiVersion", json!("certificates.k8s.io/v9"), "no cluster has a request with apiVersion", "apiVersion: "),
    ];
    for (pointer, value, message, command) in cases {
        let mut manifest = user_manifest();
        *manifest.pointer_mut(pointer).unwrap() = value;
        let report = check(manifest.to_string(), &Options::new());
        assert!(report.message.starts_with(message), "{}", report.message);
        assert!(matches!(&report.findings[0].commands[..], [only] if only.starts_with(command)), "{report:?}");
    }
}

#[test]
fn a_value_that_spells_a_field_does_not_change_the_form_of_the_message() {
    let report = check(with_usages(&["client auth", "spec.usages"]).to_string(), &Options::new());
    assert_eq!(report.message, "spec.usages: there is no usage \"spec.usages\"");
}
