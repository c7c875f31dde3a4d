//! Claims and spelt-out wildcards in a policy's patterns.

use csrkit::{Error, Options, Report};
use getrandom::SysRng;
use serde_json::{Value, json};

use crate::common::*;

fn request_for(names: Value) -> String {
    let key = new_key();
    template(names).prepare_request(key.public_key()).unwrap().sign(&key, &mut SysRng).unwrap()
}

fn under(rules: &str) -> Options {
    Options::new().signer(OWN_SIGNER).policy(own_policy(&format!("commonNames: [''], {rules}")).unwrap())
}

fn check_dns(name: &str, options: &Options) -> Report {
    check(request_for(json!({ "dnsNames": [name] })), options)
}

#[test]
fn a_claim_stands_for_one_lower_case_label_of_a_host() {
    let allows =
        |claim, name| check_dns(name, &under("dnsNames: ['{claims.team}.example.com']").claims([("team", claim)])).ok;
    assert!(allows("shop", "shop.example.com"));
    assert!(!allows("shop", "bank.example.com"));
    for claim in ["www.shop", "SHOP", "*", ""] {
        let options = under("dnsNames: ['{claims.team}.example.com']").claims([("team", claim)]);
        assert_eq!(codes(&check_dns(&format!("{claim}.example.com"), &options)), ["policy-dns-name"], "{claim}");
    }
}

#[test]
fn a_claim_with_a_slash_is_refused_in_a_uri_with_the_reason() {
    let options = under("uris: ['spiffe://ci/{claims.repository}']").claims([("repository", "acme/shop")]);
    let report = check(request_for(json!({ "uris": ["spiffe://ci/acme/shop"] })), &options);
    assert_eq!(codes(&report), ["policy-uri"]);
    assert!(report.findings[0].help.ends_with("one path segment"), "{}", report.findings[0].help);
}

#[test]
fn a_claim_that_the_call_lacks_is_named() {
    let report = check_dns("shop", &under("dnsNames: ['{claims.team}']").claims([("project", "shop")]));
    assert!(report.findings[0].help.ends_with("no usable claim \"team\""), "{}", report.findings[0].help);
}

#[test]
fn forgetting_the_claims_is_an_error_and_fails_no_request() {
    let (asked, ca) = (request_for(json!({ "dnsNames": ["shop"] })), load_ca("p256"));
    let options = under("dnsNames: ['{claims.team}']");
    assert!(matches!(sign(&asked, &options, &ca), Err(Error::Input(error)) if error.option() == Some("claims")));
    assert!(matches!(sign(&asked, &options.clone().claims([("other", "shop")]), &ca), Err(Error::Refused(_))));
    assert!(sign(&asked, &options.claims([("team", "shop")]), &ca).is_ok());
}

#[test]
fn the_whole_payload_of_a_token_can_be_the_claims() {
    let payload = r#"{"aud": ["a", "b"], "act": {"team": "bank"}, "none": null, "half": 0.5, "run": 7, "ok": true, "team": "shop"}"#;
    let allows = |claim: &str, name| {
        let mut options = under(&format!("dnsNames: ['{{claims.{claim}}}']"));
        options.claims = serde_json::from_str(payload).unwrap();
        check_dns(name, &options).ok
    };
    assert!(allows("team", "shop") && allows("run", "7") && allows("ok", "true"));
    assert!(!allows("team", "bank") && !allows("aud", "a") && !allows("none", "null"));
}

#[test]
fn debug_output_has_no_value_of_a_claim() {
    assert_eq!(format!("{:?}", Options::new().claims([("email", "jane@example.com")]).claims), r#"["email"]"#);
}

#[test]
fn a_policy_cannot_have_a_nameless_claim_or_approve_by_one() {
    for (rules, cause) in [
        ("dnsNames: ['{claims.}']", "has a placeholder other than"),
        ("dnsNames: ['{claims}']", "has a placeholder other than"),
        ("approve: {users: ['{claims.sub}']}", "an approver gets none"),
    ] {
        let error = own_policy(rules).unwrap_err().to_string();
        assert!(error.contains(cause), "{rules}: {error}");
    }
}

#[test]
fn claims_that_run_together_are_a_finding() {
    for (rules, count) in [
        ("dnsNames: ['{claims.a}-{claims.b}.example.com']", 1),
        ("uris: ['spiffe://ci/{claims.a}-*']", 1),
        ("commonNames: ['{claims.a}/{claims.b}']", 1),
        ("dnsNames: ['{claims.a}.{claims.b}.example.com']", 0),
        ("uris: ['spiffe://ci/{claims.a}/{claims.b}']", 0),
    ] {
        let policy = own_policy(rules).unwrap();
        assert_eq!(policy.findings().filter(|finding| finding.code == "policy-name-shared").count(), count, "{rules}");
    }
}

#[test]
fn a_wildcard_is_allowed_only_where_the_policy_spells_it_out() {
    for (pattern, name, is_allowed) in [
        ("*.example.com", "*.example.com", false),
        ("*.example.com", "a.example.com", true),
        (r"\*.example.com", "*.example.com", true),
        (r"\*.example.com", "*.EXAMPLE.com", true),
        (r"\*.example.com", "a.example.com", false),
        (r"\*.example.com", "*.a.example.com", false),
        (r"\*.*.example.com", "*.*.example.com", false),
        (r"\*.{claims.team}.example.com", "*.default.example.com", true),
        (r"\*.{claims.team}.svc", "*.default.svc", false),
    ] {
        let options = under(&format!("dnsNames: ['{pattern}']")).claims([("team", "default")]);
        assert_eq!(check_dns(name, &options).ok, is_allowed, "{name} under {pattern}");
    }
    let help = &check_dns("*.example.com", &under("dnsNames: ['*.example.com']")).findings[0].help;
    assert!(help.ends_with(r"as in '\*.example.com'"), "{help}");
    assert!(own_policy(r"dnsNames: ['a.\*.example.com']").is_err());
}
