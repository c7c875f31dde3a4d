//! Policies that are given as JSON, which needs no YAML parser.

use csrkit::{ErrorCode, Policy, limits};

const POLICY: &str = r#"{
  "version": 1,
  "signers": [{
    "name": "example.com/a",
    "usages": {"required": ["client auth"]},
    "commonNames": ["a"]
  }]
}"#;

#[test]
fn a_policy_is_parsed_from_json() {
    assert_eq!(Vec::from_iter(Policy::from_json(POLICY).unwrap().signer_names()), ["example.com/a"]);
}

#[test]
fn a_mistake_gets_the_same_error_and_line_as_in_a_file() {
    let cases = [
        (POLICY.replace("commonNames", "commonName"), "the policy, line 6: unknown key"),
        (POLICY.replace("client auth", "client"), "the policy, line 5: there is no usage"),
        (format!("{POLICY}\n{POLICY}"), "the policy, line 9: there is a second document"),
        (String::new(), "the policy is empty"),
        ("[".repeat(100) + &"]".repeat(100), "the policy: the document is nested too deep"),
        (format!("[{}0]", "0,".repeat(limits::MANIFEST_VALUES)), "the policy: the document is too large"),
        (" ".repeat(limits::MANIFEST_BYTES) + POLICY, "the policy is too large"),
    ];
    for (json, start) in cases {
        let error = Policy::from_json(&json).unwrap_err();
        assert!(error.to_string().starts_with(start), "{error}");
        assert_eq!(error, Policy::read(json.as_bytes()).unwrap_err());
    }
}

#[test]
fn anything_but_well_formed_json_is_refused() {
    for text in [&format!("{POLICY} trailing"), &POLICY[..40], "version: 1"] {
        let error = Policy::from_json(text).unwrap_err();
        assert_eq!(error.code(), ErrorCode::SettingsInvalid);
        assert!(error.to_string().starts_with("the policy: the JSON is malformed"), "{error}");
    }
}
