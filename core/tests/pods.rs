//! Pods' requests: whose names a pod gets, and what is denied or left pending.

use std::time::Duration;

use csrkit::objects::{Pod, Service};
use csrkit::{Decision, Options, Policy, Portable, Report, Signer, Timestamp, Verdict, inspect_certificate};
use getrandom::SysRng;
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Value, json};

use crate::common::*;

const SIGNER: &str = "example.com/workload";
const STORED: &str = include_str!("../../testdata/stored/v2/pods-policy.yaml");
const EXAMPLE: &str = include_str!("../../examples/pod-request.yaml");

/// A request, its Pod and its Service.
fn objects() -> Value {
    let stub = EXAMPLE.lines().find_map(|line| line.trim().strip_prefix("stubPKCS10Request: "));
    let volume = json!({ "projected": { "sources": [{ "podCertificate": { "signerName": SIGNER } }] } });
    json!([
        {
            "kind": "PodCertificateRequest",
            "metadata": { "namespace": "shop", "name": "req" },
            "spec": {
                "signerName": SIGNER, "podName": "web-0", "podUID": "1", "serviceAccountName": "web",
                "nodeName": "worker", "stubPKCS10Request": stub,
            },
        },
        {
            "kind": "Pod",
            "metadata": { "namespace": "shop", "name": "web-0", "uid": "1", "labels": { "app": "web" } },
            "spec": { "serviceAccountName": "web", "nodeName": "worker", "volumes": [volume] },
        },
        { "kind": "Service", "metadata": { "namespace": "shop", "name": "web" }, "spec": { "selector": { "app": "web" } } },
    ])
}

fn with(changes: &[(&str, Value)]) -> Value {
    let mut objects = objects();
    for (path, value) in changes {
        let (index, keys) = path.split_once('.').unwrap();
        *keys.split('.').fold(&mut objects[index.parse::<usize>().unwrap()], |at, key| &mut at[key]) = value.clone();
    }
    objects
}

fn policy(rest: &str) -> Result<Policy, csrkit::InputError> {
    Policy::read(format!("version: 1\nsigners:\n- {{name: {SIGNER}, {rest}}}").as_bytes())
}

fn judge(objects: &Value) -> Report {
    check(objects.to_string(), &Options::new().policy(Policy::read(STORED.as_bytes()).unwrap()))
}

fn decide(objects: &Value) -> Decision {
    decide_by(Policy::read(STORED.as_bytes()).unwrap(), objects)
}

fn decide_by(policy: Policy, objects: &Value) -> Decision {
    let signer = Signer::new(load_ca("p256").0).policy(policy);
    signer.decide(&request(objects.to_string()), &Options::new(), now(), &mut SysRng, &Portable).unwrap()
}

#[test]
fn the_stored_policy_gives_the_names_that_the_report_shows() {
    let issued = decide(&objects()).into_unsigned().unwrap().sign(&load_ca("p256").1, &mut SysRng).unwrap();
    let (held, shown) =
        (inspect_certificate(issued.certificate.pem.as_bytes()).unwrap(), issued.report.request.unwrap());
    assert_eq!(held.dns_names, ["web.shop.svc", "web.shop.svc.cluster.local"]);
    assert_eq!(
        (&*held.subject, &held.uris[..]),
        ("CN=web-0", &["spiffe://example.com/ns/shop/sa/web".to_string()][..])
    );
    assert_eq!((held.subject, held.dns_names, held.uris), (shown.subject, shown.dns_names, shown.uris));
    assert_eq!([held.not_before, held.not_after].map(|time| time.unix() - now().unix()), [-120, 86_280]);
}

#[test]
fn only_what_can_never_change_is_denied() {
    let started = json!([{ "state": { "running": {} } }]);
    let other_namespace = ["0", "1", "2"].map(|index| format!("{index}.metadata.namespace"));
    let in_bank = other_namespace.iter().map(|path| (path.as_str(), json!("bank")));
    for (changes, outcome, code) in [
        (vec![("1.spec.nodeName", json!("other"))], "denied", "pod-mismatch"),
        (vec![("1.spec.volumes", json!(null))], "denied", "pod-mismatch"),
        (vec![("1.status.phase", json!("Failed"))], "denied", "pod-ended"),
        (vec![("0.spec.unverifiedUserAnnotations", json!({ "a.b/c": "" }))], "denied", "annotation-unknown"),
        (in_bank.clone().collect(), "pending", "policy-service-account"),
        (in_bank.chain([("1.status.initContainerStatuses", started)]).collect(), "pending", "policy-service-account"),
        (vec![("1.spec.nodeName", json!(""))], "pending", "pod-missing"),
        (vec![("1.metadata.uid", json!("2"))], "pending", "pod-missing"),
        (vec![("1.metadata.namespace", json!("bank"))], "pending", "pod-missing"),
        (vec![("0.spec.maxExpirationSeconds", json!(3599))], "pending", "pod-request-invalid"),
        (vec![("0.spec.pkixPublicKey", json!("AA=="))], "pending", "request-malformed"),
        (vec![("0.spec.signerName", json!("example.com/other"))], "left", "signer-unknown"),
        (vec![("0.status.conditions", json!([{ "type": "Issued" }]))], "left", "not-waiting"),
    ] {
        let (found, refused) = match decide(&with(&changes)) {
            Decision::Fail(refused, condition) if condition.r#type == "Denied" => ("denied", refused),
            Decision::Refuse(refused) => ("pending", refused),
            Decision::Leave(refused) => ("left", refused),
            other => panic!("{changes:?}: {other:?}"),
        };
        assert_eq!((found, codes(refused.report())), (outcome, vec![code]), "{changes:?}");
    }
}

#[test]
fn what_another_policy_could_allow_is_an_error_and_is_left_pending() {
    for (rules, code) in [
        ("pods: {serviceAccounts: ['bank:*'], commonName: a}", "policy-service-account"),
        ("keys: [p384], pods: {serviceAccounts: ['shop:*'], commonName: a}", "policy-key"),
        ("pods: {serviceAccounts: ['shop:*'], dnsNames: ['{hostname}.{namespace}.svc']}", "pod-nameless"),
        ("commonNames: [a]", "policy-service-account"),
    ] {
        let policy = policy(&format!("usages: {{required: [server auth]}}, {rules}")).unwrap();
        let Decision::Refuse(refused) = decide_by(policy.clone(), &objects()) else { panic!("{rules}") };
        assert_eq!(codes(refused.report()), [code]);
        let report = check(objects().to_string(), &Options::new().policy(policy));
        assert_eq!((report.ok, codes(&report)), (false, vec![code]), "{rules}");
    }
}

#[test]
fn a_key_of_a_type_that_csrkit_cannot_sign_for_is_denied_in_either_form() {
    let folder = scratch("pod-keys");
    for (algorithm, type_name) in [
        ("ML-DSA-44", "ml-dsa-44"),
        ("ML-DSA-87", "ml-dsa-87"),
        ("SLH-DSA-SHA2-128s", "2.16.840.1.101.3.4.3.20"),
        ("EC -pkeyopt ec_paramgen_curve:secp256k1", "secp256k1"),
    ] {
        let make =
            format!("openssl genpkey -algorithm {algorithm} -out key; openssl pkey -in key -pubout -outform DER");
        let key = base64(shell(&folder, &make, b""));
        let stub = base64(shell(&folder, "openssl req -new -key key -subj / -outform DER", b""));
        let bare = vec![
            ("0.spec.stubPKCS10Request", json!(null)),
            ("0.spec.pkixPublicKey", json!(key)),
            ("0.spec.proofOfPossession", json!("AA==")),
        ];
        for changes in [bare, vec![("0.spec.stubPKCS10Request", json!(stub))]] {
            let Decision::Fail(_, denied) = decide(&with(&changes)) else { panic!("{algorithm}") };
            assert_eq!((&*denied.r#type, &*denied.reason), ("Denied", "UnsupportedKeyType"));
            assert!(denied.message.contains(type_name) && denied.message.contains("ECDSAP256"), "{}", denied.message);
        }
    }
}

#[test]
fn the_refresh_interval_grows_with_the_pods_age_if_a_service_could_add_a_name() {
    let refresh = |policy: &Policy, age: i64, seconds: i64| {
        let created = Timestamp::from_unix(now().unix() - age).unwrap();
        let objects =
            with(&[("1.metadata.creationTimestamp", json!(created)), ("0.spec.maxExpirationSeconds", json!(seconds))]);
        let unsigned = decide_by(policy.clone(), &objects).into_unsigned().unwrap();
        let certificate = unsigned.sign(&load_ca("p256").1, &mut SysRng).unwrap().certificate;
        certificate.begin_refresh_at.unwrap().unix() - certificate.not_before.unix()
    };
    let stored = Policy::read(STORED.as_bytes()).unwrap();
    let ages = [-3600, 0, 480, 3600, 43_080, 999_999];
    assert_eq!(ages.map(|age| refresh(&stored, age, 86_400)), [600, 600, 600, 3720, 43_200, 43_200]);
    assert_eq!(refresh(&stored, 3600, 3600), 1800);
    let fixed = policy("usages: {required: [server auth]}, pods: {serviceAccounts: ['*:*'], commonName: a}").unwrap();
    assert_eq!(refresh(&fixed, 0, 86_400), 43_200);
}

#[test]
fn a_request_that_no_pod_needs_has_no_finding() {
    let answer = |kind: &str, reason: &str| ("0.status.conditions", json!([{ "type": kind, "reason": reason }]));
    let (denied, issued) = (answer("Denied", "PodMismatch"), answer("Issued", "Issued"));
    let (ended, replaced) = (("1.status.phase", json!("Succeeded")), ("1.metadata.uid", json!("2")));
    let (deleted, no_pods) = (("1.metadata.name", json!("other")), ("1.kind", json!("ConfigMap")));
    let (refused, no_services) = (("0.metadata.namespace", json!("bank")), ("2.kind", json!("ConfigMap")));
    for (changes, expected) in [
        (vec![ended.clone()], &[][..]),
        (vec![ended, answer("Denied", "PodEnded")], &[]),
        (vec![deleted.clone()], &[]),
        (vec![deleted.clone(), denied.clone()], &[]),
        (vec![deleted, issued.clone()], &[]),
        (vec![replaced, denied.clone()], &[]),
        (vec![no_pods.clone(), denied.clone()], &[]),
        (vec![no_pods.clone()], &[]),
        (vec![no_pods.clone(), issued.clone()], &[]),
        (vec![no_pods.clone(), refused.clone(), denied.clone()], &[]),
        (vec![("1.metadata.namespace", json!("other")), refused.clone()], &[]),
        // These may still concern a Pod.
        (vec![denied], &["request-denied"]),
        (vec![no_pods.clone(), refused.clone()], &["policy-service-account"]),
        (vec![no_pods.clone(), refused, issued.clone()], &["policy-service-account"]),
        (vec![no_pods.clone(), no_services.clone()], &["pod-missing"]),
        (vec![no_pods, no_services, issued], &["pod-missing"]),
    ] {
        let report = judge(&json!({ "kind": "List", "items": with(&changes) }));
        assert_eq!(codes(&report), expected, "{changes:?}");
        assert!(!expected.is_empty() || report.ok && report.verdict == Verdict::Ignored, "{changes:?}");
    }
}

#[test]
fn a_missing_name_is_explained_and_no_pod_is_replaced_that_would_not_start() {
    let objects = objects();
    let pod: Pod = serde_json::from_value(objects[1].clone()).unwrap();
    let service: Service = serde_json::from_value(objects[2].clone()).unwrap();
    let missing = |ca, policy: &str| {
        let signer = Signer::new(ca).policy(Policy::read(policy.as_bytes()).unwrap());
        signer.missing_names(SIGNER, &pod, &[&service], &|name| name == "web.shop.svc", Some(now()))
    };
    let found = missing(load_ca("p256").0, STORED).unwrap();
    assert_eq!(found.names, ["web.shop.svc.cluster.local"]);
    assert!(found.message.ends_with("after 2026-12-25T12:00:00Z. To get a new certificate now, replace the Pod"));
    assert!(missing(load_ca("p256").0, &STORED.replace("shop:", "bank:")).is_none());

    let make = "openssl req -x509 -key ca/p256.key -subj /CN=ca -addext 'nameConstraints=permitted;DNS:example.com'";
    let constrained = csrkit::Authority::new(&shell(&testdata("conformance"), make, b"")).unwrap();
    let message = missing(constrained, STORED).unwrap().message;
    assert!(message.contains("will stay pending") && !message.contains("replace"), "{message}");
}

#[test]
fn a_pod_with_too_many_names_is_left_pending_and_never_gets_only_some() {
    let with_services = |count: usize, prefix: &str| {
        let mut all = objects().as_array().unwrap()[..2].to_vec();
        all.extend((0..count).map(|number| with(&[("2.metadata.name", json!(format!("{prefix}{number}")))])[2].take()));
        Value::from(all)
    };
    let by = |template: &str| {
        let pods = format!("pods: {{serviceAccounts: ['shop:*'], dnsNames: ['{template}.{{namespace}}.svc']}}");
        policy(&format!("usages: {{required: [server auth]}}, {pods}")).unwrap()
    };
    let long = "s".repeat(60);
    for (template, count, prefix, outcome) in [
        ("{service}", 500, "s", Ok(500)),
        ("{service}", 501, "s", Err("more than 500 Services select the Pod")),
        ("{service}", 324, &long, Ok(324)),
        ("{service}", 325, &long, Err("325 Services select the Pod, and its names take more than 24 KiB")),
        ("{pod}", 600, "s", Ok(1)),
    ] {
        match (decide_by(by(template), &with_services(count, prefix)), outcome) {
            (Decision::Issue(unsigned), Ok(names)) => {
                let pem = unsigned.sign(&load_ca("p256").1, &mut SysRng).unwrap().certificate.pem;
                assert_eq!(inspect_certificate(pem.as_bytes()).unwrap().dns_names.len(), names);
            }
            (Decision::Refuse(refused), Err(start)) => {
                assert_eq!(codes(refused.report()), ["pod-names-too-many"]);
                assert!(refused.report().message.starts_with(start), "{}", refused.report().message);
            }
            _ => panic!("{template} with {count} Services"),
        }
    }
}

#[test]
fn a_signer_for_pods_needs_a_signing_duration_of_an_hour() {
    let stored = Policy::read(STORED.as_bytes()).unwrap();
    let check = |signer, seconds| stored.check_signing_duration(signer, Duration::from_secs(seconds));
    assert_eq!(check(SIGNER, 3599).unwrap_err().option(), Some("maxDurationSeconds"));
    assert!(check(SIGNER, 3600).is_ok() && check(OWN_SIGNER, 600).is_ok());
    let signer = Signer::new(load_ca("p256").0.max_duration(Duration::from_secs(3600))).policy(stored);
    let decision = signer.decide(&request(objects().to_string()), &Options::new(), now(), &mut SysRng, &Portable);
    assert!(matches!(decision, Ok(Decision::Issue(_))));
}

#[test]
fn a_proof_must_verify() {
    let mut stub = unbase64(objects()[0]["spec"]["stubPKCS10Request"].as_str().unwrap());
    *stub.last_mut().unwrap() ^= 1;
    let key = base64(load_ca("p256").0.public_key().to_der());
    let proof = base64(shell(&testdata("conformance"), "openssl dgst -sha256 -sign ca/p256.key", b"1"));
    let bare = [
        ("0.spec.stubPKCS10Request", json!(null)),
        ("0.spec.pkixPublicKey", json!(key)),
        ("0.spec.proofOfPossession", json!(proof)),
    ];
    assert_eq!(judge(&with(&bare)).verdict, Verdict::Accepted);
    let for_another = [&bare[..], &[("0.spec.podUID", json!("2")), ("1.metadata.uid", json!("2"))]].concat();
    for changes in [for_another, vec![("0.spec.stubPKCS10Request", json!(base64(stub)))]] {
        let report = judge(&with(&changes));
        assert_eq!((report.verdict, codes(&report)), (Verdict::Invalid, vec!["signature-invalid"]));
    }
}

#[test]
fn a_signer_for_pods_alone_issues_for_no_other_request() {
    let options = Options::new().signer(SIGNER).policy(Policy::read(STORED.as_bytes()).unwrap());
    let report = check(new_request("-subj / -addext subjectAltName=DNS:web.shop.svc"), &options);
    assert_eq!((report.verdict, report.findings[0].code), (Verdict::Failed, "policy-pods-only"));
}

#[test]
fn a_policy_that_could_give_a_wrong_certificate_is_refused() {
    let both = "usages: {required: [server auth, client auth]}";
    for (signer, pods, complaint) in [
        (both, "uris: ['spiffe://example.com']", "no SPIFFE ID"),
        (both, "uris: ['spiffe://Example.com/a']", "no SPIFFE ID"),
        (both, "uris: ['spiffe://a/{service}']", "exactly one"),
        (both, "uris: ['spiffe://a/b', 'https://a/b']", "no other URI"),
        ("usages: {required: [server auth]}", "uris: ['spiffe://a/b']", "both server auth and client auth"),
        ("usages: {required: [digital signature]}", "commonName: a", "every purpose"),
        ("usages: {required: [server auth]}, maxDuration: 30m", "commonName: a", "under an hour"),
        (both, "dnsNames: ['*.{namespace}.svc']", "has a *"),
        (both, "dnsNames: ['{pod}-{namespace}.example.com']", "two namespaces"),
        (both, "dnsNames: ['{username}.example.com']", "placeholder other than"),
        (both, "commonName: 'system:node:{node}'", "spelt out"),
        (both, "commonName: '{service}'", "one common name"),
        (both, "dnsNames: []", "no name"),
    ] {
        let error = policy(&format!("{signer}, pods: {{serviceAccounts: ['*:*'], {pods}}}")).unwrap_err().to_string();
        assert!(error.contains(complaint) && error.contains("line 3"), "{pods}: {error}");
    }
}

/// Words that would matter in a host name, alone and joined by dots.
fn tricky(max_labels: usize) -> impl Strategy<Value = String> {
    let word = select(&["kubernetes", "default", "svc", "bank", "shop", "cluster", "local", "web", "a-b"][..]);
    prop::collection::vec(word, 1..=max_labels).prop_map(|labels| labels.join("."))
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1500, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_name_or_label_of_a_pod_reaches_into_another_namespace_or_to_the_api_server(
        [namespace, label, selected] in [tricky(1), tricky(1), tricky(1)],
        [pod, account, node] in [tricky(4), tricky(4), tricky(4)],
        [service, hostname] in [tricky(2), tricky(2)],
        service_namespace in prop::option::of(tricky(1)),
    ) {
        let hosts = "'{pod}', '{node}', '{serviceAccount}.{namespace}', '{service}.{namespace}', '{service}.{namespace}.svc', \
            '{pod}.{namespace}.svc.cluster.local', '{hostname}.{subdomain}.{namespace}', '{hostname}.{subdomain}.svc'";
        let pods = format!(
            "serviceAccounts: ['*:*'], commonName: '{{pod}}', dnsNames: [{hosts}], \
             uris: ['spiffe://example.com/ns/{{namespace}}/sa/{{serviceAccount}}']"
        );
        let policy = policy(&format!("usages: {{required: [server auth, client auth]}}, pods: {{{pods}}}")).unwrap();
        let service_namespace = service_namespace.unwrap_or(namespace.clone());
        let changes = [
            ("0.metadata.namespace", &namespace), ("1.metadata.namespace", &namespace),
            ("0.spec.podName", &pod), ("1.metadata.name", &pod),
            ("0.spec.serviceAccountName", &account), ("1.spec.serviceAccountName", &account),
            ("0.spec.nodeName", &node), ("1.spec.nodeName", &node),
            ("1.metadata.labels.app", &label), ("1.spec.hostname", &hostname), ("1.spec.subdomain", &service),
            ("2.metadata.namespace", &service_namespace), ("2.metadata.name", &service),
            ("2.spec.selector.app", &selected), ("2.spec.clusterIP", &"None".into()),
        ];
        let objects = with(&changes.map(|(path, value)| (path, json!(value))));
        let names = check(objects.to_string(), &Options::new().policy(policy)).request.unwrap();

        prop_assert_eq!(names.uris, [format!("spiffe://example.com/ns/{namespace}/sa/{account}")]);
        let is_selected = label == selected && service_namespace == namespace;
        for name in names.dns_names.iter().chain([&names.common_name]) {
            let short = name.strip_suffix(".cluster.local").filter(|short| short.ends_with(".svc")).unwrap_or(name);
            prop_assert!(!["kubernetes", "kubernetes.default", "kubernetes.default.svc"].contains(&short), "{}", name);
            if let Some(in_zone) = short.strip_suffix(".svc") {
                prop_assert_eq!(in_zone.rsplit('.').next(), Some(&*namespace), "{}", name);
            }
            prop_assert!(is_selected || *name == node || *name != format!("{service}.{namespace}.svc"), "{}", name);
        }
    }
}

#[test]
fn no_template_gives_the_name_of_a_service_that_selects_other_pods() {
    let pods =
        "pods: {serviceAccounts: ['*:*'], dnsNames: ['{pod}.{namespace}.svc', '{serviceAccount}.{namespace}.svc']}";
    let options = Options::new().policy(policy(&format!("usages: {{required: [server auth]}}, {pods}")).unwrap());
    let report = check(with(&[("2.spec.selector.app", json!("db"))]).to_string(), &options);
    assert_eq!(codes(&report), ["name-withheld"]);
    assert_eq!(report.request.unwrap().dns_names, ["web-0.shop.svc"]);

    for (label, taken) in
        [("{serviceAccount}-admin", "web-admin"), ("all-{service}", "all-web"), ("{namespace}", "shop")]
    {
        let names = format!("['{label}.{{namespace}}.svc.cluster.local', '{{pod}}.{{namespace}}.svc']");
        let rules =
            format!("usages: {{required: [server auth]}}, pods: {{serviceAccounts: ['*:*'], dnsNames: {names}}}");
        let options = Options::new().policy(policy(&rules).unwrap());
        for (namespace, count) in [("shop", 1), ("bank", 2)] {
            let other = json!({
                "kind": "Service", "metadata": { "namespace": namespace, "name": taken }, "spec": { "selector": { "app": "db" } },
            });
            let all = json!([objects()[0], objects()[1], objects()[2], other]);
            assert_eq!(check(all.to_string(), &options).request.unwrap().dns_names.len(), count, "{label}");
        }
    }
}

#[test]
fn copies_that_differ_are_an_error_and_an_issued_request_outlives_its_pod() {
    let ended = with(&[("1.status.phase", json!("Succeeded")), ("0.status.conditions", json!([{ "type": "Issued" }]))]);
    assert!(judge(&ended).ok);
    let twice = json!([objects()[0], ended[1], objects()[1]]).to_string();
    assert!(request(twice).check(&Options::new(), &Portable).unwrap_err().to_string().contains("copies differ"));
}
