//! Each remedy is the one that fits its case, and each limit lies where Kubernetes has it.

use csrkit::{CLIENT, KUBELET_CLIENT, KUBELET_SERVING, LEGACY_UNKNOWN, Options, Report, Stage, Verdict};
use serde_json::{Value, json};

use crate::common::*;
use crate::forge::*;

const NODE: &str = "O=system:nodes CN=system:node:a";
const OWN: &str =
    "commonNames: [a], dnsNames: [a, '*.{namespace}.svc'], uris: ['a://*/*'], emailAddresses: ['*@a', '*@*']";

/// From words such as `CN=a DNS=b`, in which `_` is a space.
fn forged(words: &str) -> Vec<u8> {
    let mut forged = Forged::default();
    for (kind, value) in words.split_whitespace().map(|word| word.split_once('=').unwrap()) {
        let value = Vec::from(value.replace('_', " "));
        match kind {
            "CN" => forged.subject.push((COMMON_NAME, UTF8, value)),
            "O" => forged.subject.push((ORGANIZATION, UTF8, value)),
            "SN" => forged.subject.push((&[85, 4, 4], UTF8, value)),
            "invisibleO" => forged.subject.push((ORGANIZATION, 0x1a, value)),
            "DNS" => forged.names.push((DNS, value)),
            "URI" => forged.names.push((URI, value)),
            "email" => forged.names.push((EMAIL, value)),
            "IP" => forged.names.push((0x87, vec![10, 0, 0, 1])),
            "RID" => forged.names.push((0x88, vec![42])),
            _ => forged.extensions.push((&[42, 3], value)),
        }
    }
    forged.der()
}

fn judged(words: &str, signer: &str, changes: Value, options: &Options) -> Report {
    let pem =
        format!("-----BEGIN CERTIFICATE REQUEST-----\n{}\n-----END CERTIFICATE REQUEST-----\n", base64(forged(words)));
    let purpose = if [KUBELET_SERVING, OWN_SIGNER].contains(&signer) { "server auth" } else { "client auth" };
    let mut manifest = manifest(pem, signer, &["digital signature", purpose]);
    for (path, value) in changes.as_object().unwrap() {
        *path.split('.').fold(&mut manifest, |object, key| &mut object[key]) = value.clone();
    }
    request(manifest.to_string()).check(options, &Gullible).unwrap()
}

/// Under a policy, every request for a built-in signer has a warning.
fn options_for(signer: &str) -> Options {
    if signer.starts_with("kubernetes.io/") { Options::new() } else { own() }
}

fn own() -> Options {
    Options::new().policy(own_policy(&format!("{OWN}, maxDuration: 1h")).unwrap())
}

/// A line for each finding.
fn told(report: &Report) -> String {
    let line = |one: &csrkit::Finding| {
        format!("{} {}: {} | {}\n", one.severity, one.code, one.message, one.help.replace('\n', " "))
    };
    report.findings.iter().map(line).collect()
}

/// One finding for each part, in order.
#[track_caller]
fn assert_told(report: &Report, parts: &[&str], case: &str) {
    let told = told(report);
    let lines = Vec::from_iter(told.split_inclusive('\n'));
    assert!(
        lines.len() == parts.len() && lines.iter().zip(parts).all(|(line, part)| line.contains(part)),
        "{case}:\n{told}"
    );
}

#[test]
fn the_command_keeps_what_is_right_and_fixes_the_rest() {
    let long = format!("CN={}", "a".repeat(996));
    for (signer, words, arguments) in [
        (CLIENT, "O=system:masters O=dev O= CN=a", "-key KEY_FILE -subj '/O=dev/CN=a'"),
        (CLIENT, "O=system:masters", "-key KEY_FILE -subj '/CN='\"${COMMON_NAME:?}\""),
        (CLIENT, "O=system:masters CN=é", "-key KEY_FILE -utf8 -subj '/CN=é'"),
        (CLIENT, &format!("O=system:masters {long}"), "aaa'"),
        (
            CLIENT,
            "O=system:masters CN=a DNS=b. DNS=c_d DNS=::1 IP= email=e@f email=g,h URI=i:j URI=k:l,m",
            "'/CN=a' -addext 'subjectAltName=DNS:b,IP:::1,IP:10.0.0.1,email:e@f,URI:i:j'",
        ),
        (KUBELET_CLIENT, "CN=x:a DNS=b email=c@d", "-subj '/O=system:nodes/CN=system:node:a'"),
        (KUBELET_SERVING, "CN=a_b DNS=*.c DNS=d email=e@f", "node:d' -addext 'subjectAltName=DNS:*.c,DNS:d'"),
        (KUBELET_SERVING, "CN=a_b", "node:NODE_NAME' -addext 'subjectAltName=DNS:NODE_NAME'"),
    ] {
        let help = &judged(words, signer, json!({}), &Options::new()).findings[0].help;
        assert!(help.ends_with(&format!("{arguments} -out request.csr")), "{words}: {help}");
    }
}

#[test]
fn a_command_has_the_real_name_or_is_left_out() {
    for subject in ["CN=a\u{1b}".into(), format!("CN={}", "a".repeat(997))] {
        let report = judged(&format!("O=system:masters {subject}"), CLIENT, json!({}), &Options::new());
        assert_eq!(report.findings[0].help.lines().count(), 1, "{report:?}");
    }
    for (name, command) in [
        ("a b", Some("kubectl delete csr 'a b'")),
        ("-alice", Some("kubectl delete csr -- -alice")),
        ("a\u{1b}", None),
        ("csr/other", None),
    ] {
        let changes = json!({ "metadata.name": name, "status.conditions": [{ "type": "Denied" }] });
        let report = judged("CN=a", CLIENT, changes, &Options::new());
        let denied = report.findings.iter().find(|finding| finding.code == "request-denied").unwrap();
        assert_eq!(denied.help.lines().nth(1), command, "{name:?}");
    }
}

#[test]
fn each_request_hears_what_applies_to_it() {
    let serving = |more: &str| format!("{NODE} {more}");
    for (signer, words, expected) in [
        (KUBELET_SERVING, "CN=a DNS=a", &["for a service, use a signer of your own; for a node", "for a service"][..]),
        (KUBELET_CLIENT, "CN=a", &["for a user, use the signer", "for a user"]),
        (KUBELET_CLIENT, "CN=system:node:a", &["| make the request again with O=system:nodes alone"]),
        (KUBELET_CLIENT, "O=system:nodes", &["| make the request again with CN="]),
        (KUBELET_CLIENT, "O=system:nodes CN=a.b.svc.cluster.local", &["\"a.b.svc.cluster.local\" is a service"]),
        (KUBELET_CLIENT, &serving("DNS=a.b.svc DNS=c_d"), &["a kubelet's client certificate may have no DNS name"]),
        (KUBELET_CLIENT, &serving("URI=A:b"), &["no URI"]),
        (KUBELET_SERVING, &serving("IP= URI=a:b"), &["a kubelet's serving certificate may have no URI"]),
        (KUBELET_SERVING, "O=b CN=system:node:a DNS=a.b.svc", &["subject-organization"]),
        (KUBELET_SERVING, "O=system:masters CN=system:node:a IP=", &["subject-organization"]),
        (KUBELET_SERVING, &serving("DNS=a_b"), &["dns-name-unusable"]),
        (
            CLIENT,
            "CN=system:node: O=system:nodes DNS=a.b.svc SN=",
            &["the group \"system:nodes\"", "the user \"system:node:\""],
        ),
        (CLIENT, "CN=a invisibleO=b", &["subject-invisible: Kubernetes cannot see O=\"b\""]),
        (CLIENT, "CN=a SN=b", &["will not have SN=\"b\""]),
        (CLIENT, "O=a", &["make the request again with the user's name as CN: openssl req"]),
        (CLIENT, "CN=a other=b", &["asks for the extension 1.2.3"]),
        (CLIENT, "CN=a DNS=é", &["alt-name-malformed"]),
        (CLIENT, &format!("CN=a DNS={0}.{0}.{0}.{1}", "a".repeat(63), "a".repeat(61)), &[]),
        (CLIENT, &format!("CN=a DNS={0}.{0}.{0}.{1}", "a".repeat(63), "a".repeat(62)), &["dns-name-unusable"]),
        (OWN_SIGNER, "CN=b CN=a", &["subject-dropped"]),
        (OWN_SIGNER, "CN=a SN=b RID=", &["SN=\"b\" | ask for only what the policy allows: CN and O", "allows none\n"]),
        (OWN_SIGNER, "CN=a O=system:masters", &["allows none\n", "subject-privileged"]),
        (OWN_SIGNER, "CN=b", &["allows: \"a\"\n"]),
        (OWN_SIGNER, "CN=system:a", &["must be spelt out"]),
        (OWN_SIGNER, "CN=a DNS=b_c", &["no pattern allows a malformed name"]),
        (OWN_SIGNER, "CN=a DNS=b.c.svc", &["\"a\" and \"*.{namespace}.svc\"; a placeholder matches only if"]),
        (OWN_SIGNER, "CN=a email=b@a URI=a://b/c", &[]),
        (OWN_SIGNER, "CN=a email=b_c@a", &["malformed"]),
        (OWN_SIGNER, "CN=a email=b@a-", &["malformed"]),
        (OWN_SIGNER, "CN=a email=@a", &["malformed"]),
        (OWN_SIGNER, "CN=a URI=a://b/.", &["dot segment"]),
        (OWN_SIGNER, "CN=a URI=a://b/c%41", &["an escape"]),
    ] {
        assert_told(&judged(words, signer, json!({}), &options_for(signer)), expected, &format!("{signer} {words}"));
    }
}

#[test]
fn each_spec_hears_what_applies_to_it() {
    let beta = "certificates.k8s.io/v1beta1";
    let approved = json!([{ "type": "Approved", "status": "True" }]);
    let host = &format!("{NODE} DNS=a")[..];
    for (signer, words, changes, expected) in [
        (CLIENT, "CN=a", json!({ "spec.usages": [] }), &["usages: [digital signature, client auth]"][..]),
        (OWN_SIGNER, "CN=a", json!({ "spec.usages": [] }), &["usages: [digital signature, server auth]"]),
        ("a.b/c", host, json!({ "spec.usages": [] }), &["usages: [digital signature, server auth]", "signer-unknown"]),
        (
            CLIENT,
            "CN=a",
            json!({ "spec.usages": ["client auth", "server auth"] }),
            &["no built-in signer for services"],
        ),
        (CLIENT, "CN=a", json!({ "spec.usages": ["client auth", "any"] }), &["| ask for these"]),
        (CLIENT, "CN=a", json!({ "spec.usages": ["client auth", "x"] }), &["remove it; the usages are: digital"]),
        (OWN_SIGNER, "CN=a", json!({ "spec.usages": ["digital signature"] }), &["policy-usages"]),
        (OWN_SIGNER, "CN=a", json!({ "spec.usages": ["server auth", "any"] }), &["policy-usages"]),
        (OWN_SIGNER, "CN=a", json!({ "spec.expirationSeconds": 3600 }), &[]),
        (OWN_SIGNER, "CN=a", json!({ "spec.expirationSeconds": 3601 }), &["lifetime-capped"]),
        (OWN_SIGNER, "CN=a DNS=b.c.svc", json!({ "spec.username": "b" }), &[".svc\"\n"]),
        (CLIENT, "CN=a", json!({ "spec.expirationSeconds": 1_u64 << 31 }), &["over the maximum"]),
        (CLIENT, "CN=a", json!({ "spec.username": "b" }), &[]),
        (KUBELET_SERVING, host, json!({ "spec.username": "system:bootstrap:a" }), &["requester-mismatch"]),
        ("", "CN=a", json!({}), &["signerName: kubernetes.io/kube-apiserver-client\n"]),
        ("", "CN=a.b.svc", json!({}), &["signerName: kubernetes.io/kube-apiserver-client\n"]),
        ("", "CN=a", json!({ "spec.usages": ["any"] }), &["signerName: kubernetes.io/kube-apiserver-client\n"]),
        ("", "CN=a.b.svc", json!({ "spec.usages": ["any"] }), &["signerName: example.com/serving"]),
        ("", "CN=a", json!({ "spec.usages": ["server auth"] }), &["signerName: example.com/serving"]),
        ("", host, json!({ "spec.usages": ["server auth"] }), &["signerName: kubernetes.io/kubelet-serving"]),
        ("", &format!("{host}.b.svc"), json!({ "spec.usages": ["server auth"] }), &["signerName: example.com/serving"]),
        ("client", "CN=a", json!({}), &["one slash | name the built-in signer in full"]),
        ("kubelet-servng", "CN=a", json!({}), &["signerName: kubernetes.io/kubelet-serving\n"]),
        ("Kubernetes.io/client", "CN=a", json!({}), &["name the built-in signer in full"]),
        ("a/client", "CN=a", json!({}), &["only one label | write it as a domain"]),
        ("kubernetes.io/legacy", "CN=a", json!({}), &["name the signer that fits"]),
        ("a.b/c", "CN=a", json!({}), &["signer-unknown: Kubernetes does not sign"]),
        ("a.b/c", "CN=a", json!({ "status.conditions": approved }), &["approved but not issued"]),
        (LEGACY_UNKNOWN, "CN=a", json!({}), &["error signer-legacy"]),
        (
            LEGACY_UNKNOWN,
            "CN=a O=system:masters",
            json!({ "apiVersion": beta }),
            &["error api-removed", "subject-privileged"],
        ),
        (
            CLIENT,
            "CN=a",
            json!({ "apiVersion": beta, "spec.usages": ["client auth", "x"] }),
            &["api-removed", "usages-mismatch"],
        ),
        (
            CLIENT,
            "CN=a",
            json!({ "spec.usages": 1, "spec.expirationSeconds": 1 }),
            &["field-type", "expiration-invalid"],
        ),
        (CLIENT, "CN=a", json!({ "metadata.name": null, "metadata.generateName": "a" }), &[]),
        (CLIENT, "CN=a", json!({ "metadata.name": ".." }), &["URL path"]),
        (CLIENT, "CN=a", json!({ "metadata.generateName": "a%" }), &["URL path"]),
        (
            CLIENT,
            "CN=a",
            json!({ "metadata.labels": { "a.b/C_d": "", "e": "f".repeat(63), format!("{}/a", "b".repeat(253)): "a" } }),
            &[],
        ),
        (CLIENT, "CN=a", json!({ "metadata.labels": { "a": "f".repeat(64) } }), &["label value"]),
        (CLIENT, "CN=a", json!({ "metadata.labels": { "A/b": "" } }), &["label key"]),
        (CLIENT, "CN=a", json!({ "metadata.labels": { "a/b_": "" } }), &["label key"]),
        (CLIENT, "CN=a", json!({ "metadata.labels": { format!("{}/a", "b".repeat(254)): "" } }), &["label key"]),
        (CLIENT, "CN=a", json!({ "metadata.annotations": { "A/b": "c".repeat(256 * 1024 - 3) } }), &[]),
        (CLIENT, "CN=a", json!({ "metadata.annotations": { "A/b": "c".repeat(256 * 1024 - 2) } }), &["256 KiB"]),
        (CLIENT, "CN=a", json!({ "metadata.finalizers": ["orphan", "a/b"] }), &[]),
        (CLIENT, "CN=a", json!({ "metadata.finalizers": ["a"] }), &["finalizer"]),
        (CLIENT, "CN=a", json!({ "metadata.finalizers": ["a/"] }), &["finalizer"]),
    ] {
        assert_told(&judged(words, signer, changes, &options_for(signer)), expected, &format!("{signer} {words}"));
    }
}

#[test]
fn the_stage_and_the_message_name_where_an_invalid_request_stops() {
    for (words, changes, stage, start) in [
        ("CN=a DNS=é", json!({}), Stage::Parse, "spec.request: the DNS name"),
        ("CN=a", json!({ "spec.expirationSeconds": 1 }), Stage::Validation, "spec.expirationSeconds: a lifetime"),
        ("CN=a", json!({ "spec.usages": [] }), Stage::Validation, "spec.usages is required"),
    ] {
        let report = judged(words, CLIENT, changes, &Options::new());
        assert!(report.stage == stage && report.message.starts_with(start), "{report:?}");
    }
}

#[test]
fn a_bare_request_needs_usages_only_for_a_signer_that_we_know() {
    for (signer, code) in [(CLIENT, "usages-missing"), (OWN_SIGNER, "usages-missing"), ("a.b/c", "signer-unknown")] {
        let report =
            request(forged("CN=a")).check(&options_for(signer).signer(signer).usages([""; 0]), &Gullible).unwrap();
        assert_eq!(Vec::from_iter(codes(&report).into_iter().filter(|code| *code != "request-not-pem")), [code]);
    }
}

#[test]
fn a_refusal_says_why_the_call_leaves_a_manifest_alone() {
    let refusal = |words, changes, options: &Options| match judged(words, CLIENT, changes, options).into_checked() {
        Err(csrkit::Error::Refused(refused)) => refused,
        other => panic!("{other:?}"),
    };
    let pending = refusal("CN=a SN=b", json!({ "metadata.uid": "1" }), &Options::new());
    assert_eq!(
        (pending.report().stage, codes(pending.report())),
        (Stage::Signer, vec!["not-waiting", "subject-dropped"])
    );
    assert!(told(pending.report()).contains("kubectl describe csr"));
    assert!(pending.to_string().starts_with("ignored: the request is pending"));
    assert_eq!(csrkit::Error::Refused(pending.clone()).to_string(), pending.to_string());

    let denied = refusal("CN=a", json!({ "status.conditions": [{ "type": "Denied" }] }), &Options::new());
    assert!(told(denied.report()).contains("create a new request"));
    let invalid = refusal("CN=a", json!({ "metadata.uid": "1", "spec.usages": [] }), &Options::new().usages(["any"]));
    assert_eq!(invalid.report().verdict, Verdict::Invalid);
    assert_eq!(
        codes(refusal("CN=a", json!({}), &Options::new().signer("a.b/c").usages(["any"])).report()),
        ["signer-not-served"]
    );
}

#[test]
fn a_list_item_that_is_not_waiting_need_not_agree_with_the_call() {
    let mut item = manifest(text("inputs/csr-user-two-groups.pem"), CLIENT, &["client auth"]);
    let agrees = |input: &Value| request(input.to_string()).check(&Options::new().usages(["any"]), &Gullible).is_ok();
    assert!(!agrees(&json!({ "items": [item] })));
    item["metadata"]["uid"] = "1".into();
    assert!(agrees(&json!({ "items": [item] })) && !agrees(&item));
}

#[test]
fn a_strict_call_refuses_a_certificate_with_a_warning() {
    let strictly = |words| {
        let checked = judged(words, CLIENT, json!({}), &Options::new()).into_checked().unwrap();
        let unsigned = load_ca("p256").0.prepare(&checked, now(), &mut getrandom::SysRng).unwrap();
        assert_eq!(checked.subject(), "CN=a");
        unsigned.without_warnings(&checked).err().map(|refused| (refused.report().verdict, codes(refused.report())))
    };
    assert_eq!((strictly("CN=a"), strictly("CN=a SN=b")), (None, Some((Verdict::Ignored, vec!["subject-dropped"]))));
}

#[test]
fn a_strict_refusal_has_the_warnings_that_depend_on_the_ca() {
    let checked = judged("CN=a", CLIENT, json!({}), &Options::new()).into_checked().unwrap();
    let unsigned = load_ca("short-lived").0.prepare(&checked, now(), &mut getrandom::SysRng).unwrap();
    assert_eq!(codes(unsigned.without_warnings(&checked).unwrap_err().report()), ["lifetime-cut-by-ca"]);
}

#[test]
fn a_weak_curve_is_to_be_replaced_by_a_new_key() {
    let command = "openssl req -new -newkey ec -pkeyopt ec_paramgen_curve:P-224 -nodes -keyout key -subj /CN=a";
    let told = told(&check(shell(&scratch("weak-curve"), command, b""), &Options::new()));
    assert!(told.starts_with("warning key-weak: a P-224") && told.contains("P-256 -nodes -keyout new.key"), "{told}");
}

#[test]
fn a_uri_with_two_ports_is_refused_from_1_36() {
    let verdict = |uri: &str, release: &str| {
        let options = Options::new().kubernetes_version(release.parse().unwrap());
        judged(&format!("CN=a URI={uri}"), CLIENT, json!({}), &options).verdict
    };
    assert_eq!(verdict("http://a:1:2/", "1.36"), Verdict::Invalid);
    for (uri, release) in [("http://a:1:2/", "1.35"), ("spiffe://a:1:2/", "1.36"), ("https://u:p@[::1]:2/a:b", "1.36")]
    {
        assert_eq!(verdict(uri, release), Verdict::Accepted, "{uri}");
    }
}
