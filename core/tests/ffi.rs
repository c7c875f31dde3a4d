//! Reading the bindings' arguments.

use csrkit::ffi::{ApprovalOptions, ErrorDetails, SignManifestOptions, Value, VerifyOptions};
use csrkit::{ErrorCode, InputError, Options, Template};
use serde_json::{Value as Json, json};

use crate::common::{own_policy, text};

pub(crate) fn value(json: Json) -> Value {
    match json {
        Json::Null => Value::Null,
        Json::Bool(flag) => Value::Bool(flag),
        Json::Number(number) => number.as_i64().map_or(Value::Other, Value::Integer),
        Json::String(text) => text.into(),
        Json::Array(items) => Value::List(items.into_iter().map(value).collect()),
        Json::Object(entries) => Value::Map(entries.into_iter().map(|(name, item)| (name, value(item))).collect()),
    }
}

fn shouted(error: &InputError) -> (ErrorCode, String, String) {
    let ErrorDetails { code, option, message, .. } = ErrorDetails::new(error, &str::to_uppercase);
    (code, option.unwrap(), message)
}

#[test]
fn an_error_names_the_option_as_the_host_spells_it_however_deep_its_struct_lies() {
    for (given, code, option, message) in [
        (json!({"chain": 1}), ErrorCode::OptionType, "CHAIN", "CHAIN must be true or false"),
        (json!({"now": 1}), ErrorCode::OptionType, "NOW", "NOW must be a time with its time zone"),
        (json!({"usages": "a"}), ErrorCode::OptionType, "USAGES", "USAGES must be a list"),
        (json!({"usages": [1]}), ErrorCode::OptionType, "USAGES", "USAGES has an entry that must be a string"),
        (json!({"policy": 1}), ErrorCode::OptionType, "POLICY", "POLICY must be text or bytes"),
        (json!({"policy": ""}), ErrorCode::SettingsInvalid, "POLICY", "the policy is empty (POLICY)"),
        (
            json!({"singer": "a"}),
            ErrorCode::OptionUnknown,
            "SINGER",
            "there is no option \"singer\": did you mean signer?",
        ),
        (json!({"..": {}}), ErrorCode::OptionUnknown, "..", "there is no option \"..\""),
        (json!("client"), ErrorCode::OptionType, "OPTIONS", "OPTIONS must be a mapping"),
    ] {
        let error = value(given).read_options::<SignManifestOptions>().unwrap_err();
        assert_eq!(shouted(&error), (code, option.into(), message.into()));
    }
}

#[test]
fn null_is_as_good_as_absent_and_a_required_option_is_missed() {
    let options: Options = value(json!({"strict": null, "policy": null, "signer": "client"})).read_options().unwrap();
    assert_eq!((options.strict, options.signer_name()), (false, Some(csrkit::CLIENT)));
    let missing = Value::Null.read::<VerifyOptions>("options").unwrap_err();
    assert_eq!((missing.code(), missing.option()), (ErrorCode::OptionMissing, Some("purpose")));
    assert!(Value::Null.read::<Template>("template").is_err());
}

#[test]
fn a_parsed_policy_reaches_the_options() {
    let given = Value::Map(vec![("policy".into(), Value::Policy(own_policy("").unwrap()))]);
    assert!(given.read_options::<Options>().unwrap().policy.is_some());
}

#[test]
fn a_key_gets_in_as_a_file_and_nowhere_else() {
    let key = text("inputs/key-p384-sec1.pem");
    assert!(value(json!({"apiServerCertificate": key})).read_options::<ApprovalOptions>().is_ok());
    for given in
        [json!({"nodeIpRanges": [key]}), json!({"nodes": {"a": [key]}}), json!({"nodes": {&key: []}}), json!({&key: 1})]
    {
        let error = value(given).read_options::<ApprovalOptions>().unwrap_err();
        assert_eq!(error.code(), ErrorCode::PrivateKey);
        assert!(!format!("{error:?}").contains("BEGIN"));
    }
}
