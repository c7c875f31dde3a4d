//! Custom signers: whatever their policy does not list is refused.

use csrkit::{CLIENT, Error, KUBELET_SERVING, LEGACY_UNKNOWN, Options, Policy, Report, Verdict};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::common::*;
use crate::forge::*;

const SHOP: &str = "system:serviceaccount:shop:hook";
const WEBHOOKS: &[u8] = include_bytes!("../../examples/policies/webhooks.yaml");

#[derive(Clone, Copy, Debug)]
enum Field {
    CommonName,
    Organization,
    Dns,
    Uri,
    Email,
}

fn policy(rules: &str) -> Options {
    Options::new().signer(OWN_SIGNER).policy(own_policy(rules).unwrap())
}

fn request_for(field: Field, value: &str) -> Vec<u8> {
    let attribute = |kind| Forged { subject: vec![(kind, UTF8, value.into())], ..Forged::default() };
    let name = |tag| Forged { names: vec![(tag, value.into())], ..Forged::default() };
    match field {
        Field::CommonName => attribute(COMMON_NAME),
        Field::Organization => attribute(ORGANIZATION),
        Field::Email => name(EMAIL),
        Field::Dns => name(DNS),
        Field::Uri => name(URI),
    }
    .der()
}

fn allows(field: Field, pattern: &str, requester: &str, value: &str) -> bool {
    let pattern = serde_json::json!([pattern]);
    let rules = match field {
        Field::CommonName => format!("commonNames: {pattern}"),
        Field::Organization => format!("commonNames: [''], organizations: {pattern}"),
        Field::Dns => format!("commonNames: [''], dnsNames: {pattern}"),
        Field::Uri => format!("commonNames: [''], uris: {pattern}"),
        Field::Email => format!("commonNames: [''], emailAddresses: {pattern}"),
    };
    request(request_for(field, value))
        .check(&policy(&rules).requester(requester), &Gullible)
        .unwrap()
        .into_checked()
        .is_ok()
}

#[test]
fn a_pattern_matches_what_the_manual_says() {
    use Field::*;
    type Values = &'static [&'static str];
    // The pattern, the requester, what is allowed, and what is not.
    let cases: &[(Field, &str, &str, Values, Values)] = &[
        (CommonName, "etcd-member", "", &["etcd-member"], &["Etcd-member", "etcd-members", "an-etcd-member", ""]),
        (CommonName, "*.shop.svc", "", &["a b.shop.svc"], &["api.bank.svc\0.shop.svc", "a\n.shop.svc", "\ta.shop.svc"]),
        (Organization, "*", "", &["on call"], &[" system:masters", "dev ", "\u{a0}dev"]),
        (CommonName, "a*", "", &["ab", "a.b/c"], &["a", "a@b", "a*"]),
        (
            CommonName,
            "*",
            "",
            &["kubernetes-admin", "kubernetes.example.com"],
            &["", "system:admin", "kubeadm:a", "kubernetes", "kubernetes.default.svc"],
        ),
        (CommonName, "{username}", "a@example.com", &["a@example.com"], &["b@example.com"]),
        (CommonName, "{username}", "a*", &["a*"], &["ab"]),
        (CommonName, "{username}", SHOP, &[], &[SHOP]),
        (CommonName, "{serviceAccount}@{namespace}", SHOP, &["hook@shop"], &[]),
        (CommonName, "x{node}", SHOP, &[], &["x", "x{node}"]),
        (Organization, "system:*", "", &[], &["system:masters"]),
        (Organization, "system:monitoring", "", &["system:monitoring"], &[]),
        (
            Dns,
            "*.example.com",
            "",
            &["a.example.com", "A.Example.COM"],
            &[
                "a.b.example.com",
                ".example.com",
                "*.example.com",
                "a b.example.com",
                "-a.example.com",
                "a.example.com.",
            ],
        ),
        (Dns, "*.{namespace}.svc", SHOP, &["hook.shop.svc"], &["hook.shops.svc", "hook.bank.svc", "a.b.shop.svc"]),
        (
            Dns,
            "*.{namespace}.svc",
            "system:serviceaccount:default:a",
            &["hook.default.svc"],
            &["Kubernetes.default.svc"],
        ),
        (Dns, "*.{namespace}.svc", "system:serviceaccount:a.shop:app", &[], &["hook.a.shop.svc"]),
        (Dns, "*.*.*.*.*", "", &["a.b.c.d.e"], &["kubernetes.default.svc.cluster.local"]),
        (Dns, "kubernetes.default", "", &["kubernetes.default"], &[]),
        (Dns, "{node}.example.com", "system:node:node-1", &["node-1.example.com"], &["node-10.example.com"]),
        (
            Uri,
            "spiffe://*.example/ns/*",
            "",
            &["spiffe://a.example/ns/b.c", "SPIFFE://a.example/ns/b"],
            &[
                "spiffe://a.b.example/ns/c",
                "spiffe://a.example/ns/b/c",
                "spiffe://a.example/ns/..",
                "spiffe://a.example/ns/b%2Fc",
                "spiffe://a.example/ns/b?c",
                "spiffe://a.example/ns/b#c",
                "spiffe://u@a.example/ns/b",
            ],
        ),
        (Uri, "spiffe://a/*", "", &["spiffe://a/b.c"], &[]),
        (Uri, "*://a", "", &["a.://a"], &[]),
        (Uri, "https://*", "", &["https://a"], &["https://a:1", "https://a/"]),
        (Uri, "https://{username}.example", "evil.test/", &[], &["https://evil.test/.example"]),
        (Email, "*@example.com", "", &["a.b@example.com"], &["a@b@example.com", "@example.com"]),
        (Email, "{username}@example.com", "a@evil.test", &[], &["a@evil.test@example.com"]),
    ];
    for (field, pattern, requester, allowed, refused) in cases {
        for value in allowed.iter().chain(*refused) {
            assert_eq!(allows(*field, pattern, requester, value), allowed.contains(value), "{pattern} and {value}");
        }
    }
}

#[test]
fn every_broken_rule_is_a_finding_that_shows_what_is_allowed() {
    let pem =
        new_request("-subj /CN=b/O=b/OU=b -addext subjectAltName=DNS:b,IP:192.0.2.1,URI:urn:b,email:b@b,RID:1.2.3");
    let options =
        policy("commonNames: [a], dnsNames: ['*.{namespace}.svc'], ipAddresses: [10.0.0.0/8, '::1'], keys: [p384]");
    let report = check(pem, &options.usages(["client auth"]).requester(SHOP));
    let kinds = "common-name organization subject dns-name ip-address uri email-address other-name key usages";
    assert_eq!(codes(&report), kinds.split(' ').map(|kind| format!("policy-{kind}")).collect::<Vec<_>>());
    assert_eq!(
        (report.verdict, &*report.message),
        (Verdict::Failed, "the signer example.com/own does not allow the common name \"b\"")
    );
    assert!(report.findings[3].help.ends_with("\"*.shop.svc\""));
    assert!(report.findings[4].help.ends_with("10.0.0.0/8 and ::1/128"));
}

#[test]
fn an_rsa_key_must_have_the_least_size() {
    let verdict = |keys: &str| {
        check(
            file("inputs/csr-user-two-groups.pem"),
            &policy(&format!("commonNames: ['*'], organizations: ['*'], {keys}")),
        )
        .verdict
    };
    assert_eq!(
        ["", "keys: [rsa1024]", "keys: [rsa2049]"].map(verdict),
        [Verdict::Accepted, Verdict::Accepted, Verdict::Failed]
    );
}

#[test]
fn the_policy_caps_the_lifetime_and_gives_the_usual_usages() {
    let options = policy("commonNames: [a], maxDuration: 1h");
    for (options, findings) in [(options.clone(), 0), (options.expiration_seconds(7200), 1)] {
        let certificate = sign(new_request("-subj /CN=a"), &options, &load_ca("p256")).unwrap();
        assert_eq!((certificate.not_after.unix() - now().unix(), certificate.findings.len()), (3600, findings));
        assert_eq!(
            csrkit::inspect_certificate(certificate.pem.as_bytes()).unwrap().usages,
            ["digital signature", "server auth"]
        );
    }
}

#[test]
fn of_the_optional_usages_only_digital_signature_is_usual() {
    let file = "{version: 1, signers: [{name: a.b/c, usages: {required: [any], optional: [key encipherment]}}]}";
    let options = Options::new().policy(Policy::read(file.as_bytes()).unwrap()).signer("a.b/c");
    assert_eq!(options.signer_name(), Some("a.b/c"));
    assert_eq!(check(Forged::default().der(), &options).usages, ["any"]);
}

#[test]
fn leaving_out_the_optional_purposes_does_not_gain_them_all() {
    let findings = |listed: &str, asked: &[&str]| {
        let file = format!("{{version: 1, signers: [{{name: a.b/c, commonNames: [a], usages: {{{listed}}}}}]}}");
        let options = Options::new().policy(Policy::read(file.as_bytes()).unwrap()).signer("a.b/c");
        check(new_request("-subj /CN=a"), &options.usages(asked.to_vec()))
    };
    let either = "optional: [signing, server auth, s/mime]";
    let refused = findings(either, &["signing"]);
    assert_eq!((refused.verdict, codes(&refused)), (Verdict::Failed, vec!["policy-usages"]));
    assert!(refused.findings[0].message.contains(r#"usages "server auth" and "s/mime""#));
    for report in [refused, findings(either, &["client auth"])] {
        assert!(report.findings[0].help.ends_with("is for, as in:\nusages: [server auth]"));
    }
    assert_eq!(codes(&findings(either, &["signing", "s/mime"])), [""; 0]);
    for meant in ["required: [signing]", "optional: [signing, server auth, any]"] {
        assert_eq!(codes(&findings(meant, &["signing"])), ["usages-unlimited"]);
    }
}

#[test]
fn a_requester_in_the_call_who_did_not_make_the_request_is_a_warning() {
    let mut manifest = manifest(new_request("-subj /CN=hook.shop.svc"), "example.com/webhook", &["server auth"]);
    let options = Options::new().policy(Policy::read(WEBHOOKS).unwrap()).requester(SHOP);
    for (username, expected) in [(SHOP, &[][..]), ("system:serviceaccount:bank:app", &["requester-mismatch"])] {
        manifest["spec"]["username"] = username.into();
        assert_eq!(codes(&check(manifest.to_string(), &options)), expected);
    }
}

fn signing_verdict(report: Report) -> Verdict {
    match report.into_checked() {
        Ok(_) => Verdict::Accepted,
        Err(Error::Refused(refused)) => refused.report().verdict,
        Err(error) => panic!("{error}"),
    }
}

#[test]
fn signing_takes_the_manifests_word_for_the_requester_only_when_told_to() {
    let anonymous = manifest(new_request("-subj /CN=hook.shop.svc"), "example.com/webhook", &["server auth"]);
    let mut manifest = anonymous.clone();
    manifest["spec"]["username"] = SHOP.into();
    let options = Options::new().policy(Policy::read(WEBHOOKS).unwrap());
    let verdicts = |options: Options| {
        let report = check(manifest.to_string(), &options);
        (report.verdict, signing_verdict(report))
    };
    assert_eq!(verdicts(options.clone().requester(SHOP)), (Verdict::Accepted, Verdict::Accepted));
    assert_eq!(verdicts(options.clone().trust_requester(true)), (Verdict::Accepted, Verdict::Accepted));
    assert_eq!(
        verdicts(options.clone().requester("system:serviceaccount:bank:app")),
        (Verdict::Failed, Verdict::Failed)
    );

    let trusting = options.clone().trust_requester(true);
    for (manifest, options, remedy) in [
        (&manifest, &options, "trustRequester"),
        (&manifest, &options.clone().requester(""), "trustRequester"),
        (&anonymous, &options, "no spec.username"),
        (&anonymous, &trusting, "no spec.username"),
    ] {
        let outcome = check(manifest.to_string(), options).into_checked();
        let Err(Error::Input(error)) = outcome else { panic!("{outcome:?}") };
        assert!(error.describe(&|option| Some(option.into())).contains(remedy), "{error:?}");
    }
    let both = request(manifest.to_string()).check(&trusting.requester(SHOP), &Gullible);
    assert!(both.unwrap_err().to_string().contains("both"));
}

#[test]
fn naming_another_requester_marks_no_request_of_a_cluster_failed() {
    let mut stored = manifest(new_request("-subj /CN=hook.shop.svc"), "example.com/webhook", &["server auth"]);
    stored["spec"]["username"] = SHOP.into();
    stored["status"] = serde_json::json!({ "conditions": [{ "type": "Approved", "status": "True" }] });
    let options = Options::new().policy(Policy::read(WEBHOOKS).unwrap()).requester("system:serviceaccount:bank:app");
    assert_eq!(signing_verdict(check(stored.to_string(), &options)), Verdict::Ignored);
}

#[test]
fn a_request_that_needs_no_placeholder_needs_no_requester() {
    let options = policy("commonNames: [shared, '{username}']");
    assert_eq!(signing_verdict(check(new_request("-subj /CN=shared"), &options)), Verdict::Accepted);
    assert_eq!(signing_verdict(check(new_request("-subj /CN=shared/O=b"), &options)), Verdict::Failed);
}

#[test]
fn a_call_with_a_policy_serves_no_built_in_signer_even_if_it_names_it() {
    let options = Options::new().policy(Policy::read(WEBHOOKS).unwrap());
    let admin = new_request("-subj /O=kubeadm:cluster-admins/CN=admin");
    let in_manifest = |signer| manifest(&admin, signer, &["client auth"]).to_string();
    for (input, options) in [
        (in_manifest(CLIENT), options.clone()),
        (in_manifest(CLIENT), options.clone().signer(CLIENT).requester("alice")),
        (admin.clone(), options.clone().signer("client")),
        (admin.clone(), options.clone().signer(LEGACY_UNKNOWN)),
    ] {
        let report = check(input, &options);
        assert_eq!((report.verdict, report.ok, codes(&report)[0]), (Verdict::Ignored, false, "signer-not-served"));
        assert_eq!(signing_verdict(report), Verdict::Ignored);
    }

    // Nor is another signer's bad request marked Failed.
    let wrong = manifest(&admin, KUBELET_SERVING, &["server auth"]).to_string();
    assert_eq!(signing_verdict(check(wrong, &options.clone().signer(KUBELET_SERVING))), Verdict::Ignored);

    let guessed = check(new_request("-subj /CN=a"), &options);
    assert_eq!(guessed.signer_name.as_deref(), Some("example.com/webhook"));
    assert!(matches!(guessed.into_checked(), Err(Error::Input(_))));
}

#[test]
fn a_user_name_with_a_dot_or_a_capital_matches_nothing_in_a_host_name() {
    use Field::*;
    for (field, pattern) in [
        (Dns, "{username}.example.com"),
        (Dns, "*.{username}.example.com"),
        (Uri, "https://{username}.example.com/"),
        (Uri, "spiffe://{username}.example.com:1/a"),
        (Uri, "mailto:a@{username}.example.com"),
        (Uri, "sip:{username}.example.com"),
        (Uri, "dns:///{username}.example.com"),
        (CommonName, "{username}.example.com"),
        (Email, "admin@{username}.example.com"),
    ] {
        let is_allowed =
            |user, host| allows(field, pattern, user, &pattern.replace("{username}", host).replace('*', "a"));
        assert!(is_allowed("bob", "bob"), "{pattern}");
        for (user, host) in [("www.bob", "www.bob"), ("BOB", "bob"), ("BOB", "BOB")] {
            assert!(!is_allowed(user, host), "{pattern} for {user}");
        }
    }
    let account = "system:serviceaccount:shop:www.app";
    assert!(!allows(Dns, "{serviceAccount}.{namespace}.example", account, "www.app.shop.example"));

    for (field, pattern) in [
        (CommonName, "{username}"),
        (Email, "{username}@example.com"),
        (Uri, "spiffe://example.com/user/{username}"),
        (Uri, "ssh://{username}@example.com"),
    ] {
        assert!(allows(field, pattern, "Bob.Smith", &pattern.replace("{username}", "Bob.Smith")), "{pattern}");
    }
    assert!(allows(Email, "{username}", "Bob@example.com", "Bob@example.com"));
    assert!(allows(Dns, "{node}.example.com", "system:node:a.b", "a.b.example.com"));

    let options = policy("commonNames: [''], dnsNames: ['{username}.example.com']").requester("www.bob");
    let report = request(request_for(Dns, "www.bob.example.com")).check(&options, &Gullible).unwrap();
    assert!(format!("{:?}", report.findings[0]).contains("a dot or a capital"), "{report:?}");
}

#[test]
fn the_api_servers_kubelet_client_is_a_privileged_user() {
    const USER: &str = "kube-apiserver-kubelet-client";
    for pattern in ["*", "kube-*", "{username}"] {
        assert!(!allows(Field::CommonName, pattern, USER, USER), "{pattern}");
    }
    assert!(allows(Field::CommonName, USER, "", USER));
    let report = check(new_request(&format!("-subj /CN={USER}")), &Options::new().signer(CLIENT));
    assert_eq!((report.verdict, codes(&report)), (Verdict::Accepted, vec!["subject-privileged"]));
}

#[test]
fn an_error_in_the_file_is_reported_with_its_line() {
    let start =
        "# custom signers\nversion: 1\nsigners:\n  - name: example.com/a\n    usages:\n      required: [client auth]\n";
    for (file, line, cause) in [
        (format!("{start}    dnsnames:\n    - a\n"), 7, "did you mean dnsNames"),
        (format!("{start}      extra: 1\n"), 7, "unknown key \"extra\""),
        (format!("{start}    uris: []\n    uris: []\n"), 8, "twice"),
        (format!("{start}  - name: example.com/a\n    usages: {{required: [any]}}\n"), 7, "defined twice"),
        (format!("{start}  - name: kubernetes.io/a\n"), 7, "kubernetes.io/"),
        (format!("{start}  - name: example.com/b\n"), 7, "usages is missing"),
        (format!("{start}    commonNames:\n      - a\n      - '{{user}}'\n"), 9, "placeholder"),
        (format!("{start}    commonNames: [no]\n"), 7, "double quotes"),
        (format!("{start}    dnsNames: [*.example.com]\n"), 7, "double quotes"),
        (format!("{start}    dnsNames: example.com\n"), 7, "a list"),
        (format!("{start}    ipAddresses: [10.0.0.0/33]\n"), 7, "range"),
        (format!("{start}    ipAddresses: [10.1.2.3/8]\n"), 7, "range"),
        (format!("{start}    dnsNames: [a.example.com.]\n"), 7, "no well-formed DNS name"),
        (format!("{start}    maxDuration: ~\n"), 7, "a string"),
        (format!("{start}    keys: []\n"), 7, "any key type"),
        (format!("{start}    keys: [dsa]\n"), 7, "key type"),
        (format!("{start}    maxDuration: 1y\n"), 7, "duration"),
        (format!("{start}---\nversion: 1\n"), 8, "second document"),
        (start.replace("client auth", "clientAuth"), 6, "did you mean client auth"),
        (start.replace("version: 1", "version: 2\nnew: true"), 2, "version 1"),
    ] {
        let error = Policy::read(file.as_bytes()).unwrap_err().to_string();
        assert!(error.contains(&format!("line {line}:")) && error.contains(cause), "{error}");
    }
    let as_windows_saves_it: Vec<u8> =
        format!("\u{feff}{}", start.replace('\n', "\r\n")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert!(Policy::read(&as_windows_saves_it).unwrap().signer_names().eq(["example.com/a"]));
}

/// Made of the pieces that mean something to a pattern.
fn nasty(max_pieces: usize) -> impl Strategy<Value = String> {
    let pieces =
        ["a", "b", "a", "b", ".", "*", "@", "/", ":", "?", "#", "..", "%2F", "{username}", "system:", "kubernetes"];
    prop::collection::vec(prop::sample::select(pieces.to_vec()), 1..=max_pieces).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 3000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_user_name_yields_only_itself(username in nasty(3), other in nasty(3)) {
        for value in [&username, &other] {
            let is_reserved = value.starts_with("system:") || value.trim_end_matches('.') == "kubernetes";
            prop_assert_eq!(allows(Field::CommonName, "{username}", &username, value), *value == username && !is_reserved);
            if allows(Field::Dns, "{username}.example", &username, &format!("{value}.example")) {
                prop_assert!(*value == username && !value.contains(['*', '@', '/', ':']));
            }
            if allows(Field::Uri, "spiffe://example/user/{username}", &username, &format!("spiffe://example/user/{value}")) {
                // An empty fragment is not issued.
                let issued = value.strip_suffix('#').unwrap_or(value);
                prop_assert!(issued == username && !issued.contains(['/', '?', '#', '%']) && issued != "..");
            }
        }
    }

    #[test]
    fn a_service_account_stays_in_its_namespace(namespace in nasty(2), account in nasty(2), service in nasty(2), other in nasty(2)) {
        let requester = format!("system:serviceaccount:{namespace}:{account}");
        for asked in [&namespace, &other] {
            let name = format!("{service}.{asked}.svc");
            if allows(Field::Dns, "*.{namespace}.svc", &requester, &name) {
                let labels: Vec<&str> = name.split('.').collect();
                prop_assert_eq!(&labels[1..], [requester.split(':').nth(2).unwrap(), "svc"]);
            }
        }
    }
}
