//! What is written out again holds what was parsed, and nothing that came with it.

use csrkit::{CLIENT, Options, Policy, Portable, Report, rewrite_policy};
use serde_json::{Value, json};

use crate::common::{base64, der_of, file, manifest, text};

fn rewrite(input: impl AsRef<[u8]>) -> Result<String, String> {
    csrkit::rewrite_requests(input.as_ref(), &Portable).map_err(|error| error.to_string())
}

fn user() -> String {
    text("../examples/user.csr")
}

fn client_manifest() -> Value {
    manifest(user(), CLIENT, &["client auth"])
}

fn key() -> String {
    text("inputs/key-ed25519.pem")
}

/// PEM, its body, and the secret alone as a JWK, hex and OpenSSL's dump have it.
fn forms_of_a_key() -> [String; 5] {
    let der = der_of(&key());
    let secret = &der[16..];
    let hex = Vec::from_iter(secret.iter().map(|byte| format!("{byte:02x}")));
    let in_jwk = base64(secret).replace('+', "-").replace('/', "_").replace('=', "");
    [key(), base64(&der), in_jwk, hex.concat(), hex.join(":")]
}

#[test]
fn a_bare_request_loses_all_that_surrounds_it() {
    for input in [(key() + &user()).into_bytes(), format!("note\n{}note", user()).into_bytes(), der_of(&user())] {
        assert_eq!(rewrite(input), Ok(user()));
    }
    assert_eq!(rewrite(user() + &key() + &user()), Ok(user().repeat(2)));
}

#[test]
fn a_manifest_loses_all_but_the_listed_fields() {
    let plain = rewrite(client_manifest().to_string()).unwrap();
    let mut laden = client_manifest();
    laden["spec"]["request"] = base64(user() + "secret").into();
    laden["other"] = "secret".into();
    for field in ["annotations", "labels", "managedFields", "other"] {
        laden["metadata"][field] = json!({ "secret": "secret" });
    }
    for field in ["extra", "groups", "uid", "other"] {
        laden["spec"][field] = json!(["secret"]);
    }
    assert_eq!(rewrite(format!("# secret\n{laden}\n---\nkind: Secret\ndata: {{a: secret}}\n")), Ok(plain));

    laden["status"] = json!({ "conditions": [{ "type": "Denied", "message": "secret" }], "certificate": "secret" });
    let denied = rewrite(laden.to_string()).unwrap();
    assert!(denied.contains("type: Denied") && !denied.contains("secret"), "{denied}");
}

#[test]
fn no_field_that_is_kept_carries_a_key() {
    for key in forms_of_a_key() {
        for (section, field) in [("metadata", "name"), ("metadata", "uid"), ("spec", "username")] {
            let mut laden = client_manifest();
            laden[section][field] = key.as_str().into();
            let written = rewrite(laden.to_string()).unwrap();
            assert!(!written.contains(&key[..20]), "{written}");
        }
        for (field, value) in [("signerName", json!(key)), ("usages", json!(["client auth", key]))] {
            let mut laden = client_manifest();
            laden["spec"][field] = value;
            let error = format!("line 1: a value of {field} is too long to be told from a key");
            assert_eq!(rewrite(laden.to_string()), Err(error));
        }
        let policy = text("../examples/policies/developers.yaml").replace("[developers]", &json!([key]).to_string());
        assert!(rewrite_policy(policy.as_bytes()).is_err(), "{key}");
    }
}

#[test]
fn bytes_that_are_no_intact_request_are_refused() {
    let request = der_of(&user());
    let key = der_of(&key());
    let overwritten = [&request[..request.len() - key.len()], &key].concat();
    for (input, cause) in [
        ([&key[..], b"\n"].concat(), "cannot be parsed"),
        ([&request[..], &key].concat(), "other bytes follow"),
        (overwritten, "signature does not match"),
        (b"kind: List\nitems: []".into(), "holds no request"),
    ] {
        let error = rewrite(input).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn a_clusters_list_is_judged_alike() {
    let judged = |input: &[u8]| {
        let essence = |report: Report| {
            json!([report.verdict, report.state, report.message, report.requester, report.usages, report.request])
        };
        let requests = csrkit::read(input).unwrap();
        Vec::from_iter(requests.iter().map(|request| essence(request.check(&Options::new(), &Portable).unwrap())))
    };
    for path in ["../examples/cluster-list.yaml", "../examples/four-mistakes.yaml"] {
        assert_eq!(judged(rewrite(file(path)).unwrap().as_bytes()), judged(&file(path)), "{path}");
    }
}

#[test]
fn a_policy_loses_its_comments_and_keeps_its_rules() {
    let rules = |file: &[u8]| format!("{:?}", Policy::read(file).unwrap());
    for name in ["developers", "etcd-peers", "webhooks"] {
        let given = file(&format!("../examples/policies/{name}.yaml"));
        let written = rewrite_policy(&given).unwrap();
        assert!(!written.contains('#'), "{written}");
        assert_eq!(rules(written.as_bytes()), rules(&given));
    }
    assert!(rewrite_policy(b"token: secret").is_err());
}
