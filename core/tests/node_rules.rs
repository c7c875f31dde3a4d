//! The one struct of node rules, as the command line and the bindings fill it.

use csrkit::ffi::{ApprovalOptions, Value};
use csrkit::{ErrorCode, NodeRules};
use serde_json::json;

fn read_option(name: &str, value: &str) -> Result<NodeRules, csrkit::InputError> {
    let options = Value::Map(vec![(name.into(), Value::List(vec![String::from(value).into()]))]);
    options.read_options::<ApprovalOptions>().map(|options| options.node_rules)
}

#[test]
fn each_rule_is_a_top_level_option_of_the_bindings_and_survives_json() {
    for (name, value) in
        [("nodeIpRanges", "10.0.0.0/8"), ("nodeIpExcludes", "fd00::/8"), ("nodeDnsNames", "{node}.example.com")]
    {
        let rules = read_option(name, value).unwrap();
        assert_eq!(json!(rules)[name], json!([value]));
        assert_eq!(serde_json::from_value::<NodeRules>(json!(rules)).unwrap(), rules);

        let error = read_option(name, "not valid").unwrap_err();
        assert_eq!((error.code(), error.option()), (ErrorCode::OptionInvalid, Some(name)));
    }
}

#[test]
fn a_misspelt_rule_is_an_error_and_is_never_ignored() {
    let error = read_option("nodeIpExclude", "10.0.0.1").unwrap_err();
    assert_eq!(error.to_string(), "there is no option \"nodeIpExclude\": did you mean nodeIpExcludes?");
    assert!(serde_json::from_value::<NodeRules>(json!({"nodeIpExclude": ["10.0.0.1"]})).is_err());
}
