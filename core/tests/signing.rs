//! What may be signed, and what comes of it.

use std::time::Duration;

use csrkit::{
    Authority, CLIENT, Certificate, Decision, Error, InputErrorKind, KUBELET_SERVING, LEGACY_UNKNOWN, Options,
    Portable, Signer, Timestamp, Verdict,
};
use getrandom::SysRng;
use serde_json::{Value, json};

use crate::common::*;

fn user() -> Value {
    manifest(text("inputs/csr-user-two-groups.pem"), CLIENT, &["client auth"])
}

fn with_conditions(mut manifest: Value, kinds: &[&str]) -> Value {
    manifest["metadata"]["uid"] = "1".into();
    manifest["status"]["conditions"] = kinds.iter().map(|kind| json!({ "type": kind, "status": "True" })).collect();
    manifest
}

fn outcome(input: impl AsRef<[u8]>, options: &Options) -> Result<Verdict, InputErrorKind> {
    match sign(input, options, &load_ca("p256")) {
        Ok(_) => Ok(Verdict::Accepted),
        Err(Error::Refused(refused)) => Ok(refused.report().verdict),
        Err(Error::Input(error)) => Err(error.kind()),
    }
}

#[test]
fn a_manifest_from_a_cluster_is_signed_only_while_approved() {
    let mut issued = with_conditions(user(), &["Approved"]);
    issued["status"]["certificate"] = "AAAA".into();
    let mut not_true = with_conditions(user(), &["Approved"]);
    not_true["status"]["conditions"][0]["status"] = "False".into();
    let mut denied_by_hand = user();
    denied_by_hand["status"] = json!({ "conditions": [{ "type": "Denied" }] });
    let others = [&[][..], &["Denied"], &["Approved", "Denied"], &["Approved", "Failed"]]
        .map(|kinds| with_conditions(user(), kinds));

    for manifest in [issued, not_true, denied_by_hand].iter().chain(&others).map(Value::to_string) {
        assert_eq!(check(&manifest, &Options::new()).verdict, Verdict::Accepted, "check judges the spec");
        assert_eq!(outcome(&manifest, &Options::new()), Ok(Verdict::Ignored), "{manifest}");
        assert_eq!(outcome(&manifest, &Options::new().ignore_status(true)), Ok(Verdict::Accepted));
    }
    for manifest in [user(), with_conditions(user(), &["Approved"])] {
        assert_eq!(outcome(manifest.to_string(), &Options::new()), Ok(Verdict::Accepted));
    }
}

#[test]
fn a_manifest_never_widens_the_call() {
    let (legacy, user) = (file("inputs/manifest-v1beta1.yaml"), file("inputs/manifest-user.yaml"));
    let old = Options::new().kubernetes_version("1.21".parse().unwrap());
    for (input, options, expected) in [
        (&legacy, old.clone(), Ok(Verdict::Ignored)),
        (&legacy, old.signer(LEGACY_UNKNOWN), Ok(Verdict::Accepted)),
        (&legacy, Options::new().signer(LEGACY_UNKNOWN), Ok(Verdict::Invalid)),
        (&user, Options::new().signer("kubelet-client"), Ok(Verdict::Ignored)),
        (
            &user,
            Options::new().signer("client").usages(["client auth"]).expiration_seconds(28800),
            Ok(Verdict::Accepted),
        ),
        (&user, Options::new().usages(["client auth", "digital signature"]), Err(InputErrorKind::Call)),
        (&user, Options::new().expiration_seconds(3600), Err(InputErrorKind::Call)),
        (&user, Options::new().signer("kubernetes.io/clint"), Err(InputErrorKind::Call)),
        (&user, Options::new().signer("clint"), Err(InputErrorKind::Call)),
        (&file("inputs/csr-user-two-groups.pem"), Options::new(), Err(InputErrorKind::Call)),
    ] {
        assert_eq!(outcome(input, &options), expected, "{options:?}");
    }
}

#[test]
fn editing_a_report_gets_nothing_issued() {
    let mut report = check(file("inputs/csr-user-two-groups.pem"), &Options::new().signer(KUBELET_SERVING));
    report.verdict = Verdict::Accepted;
    report.findings.clear();
    assert!(matches!(report.into_checked(), Err(Error::Refused(_))));
}

#[test]
fn a_lifetime_cut_short_is_a_finding() {
    let codes = |certificate: Certificate| certificate.findings.iter().map(|finding| finding.code).collect::<Vec<_>>();
    let (ca, key) = load_ca("p256");
    let capped = (ca.max_duration(Duration::from_secs(600)), key);
    let certificate = sign(user().to_string(), &Options::new().expiration_seconds(601), &capped).unwrap();
    assert_eq!(certificate.not_after.unix() - now().unix(), 600);
    assert_eq!(codes(certificate), ["lifetime-capped"]);

    let ending = load_ca("short-lived");
    let certificate = sign(user().to_string(), &Options::new(), &ending).unwrap();
    assert_eq!(certificate.not_after, ending.0.not_after());
    assert_eq!(codes(certificate), ["lifetime-cut-by-ca"]);
}

#[test]
fn dates_are_utc_times_until_2049_and_generalized_times_from_2050() {
    let now: Timestamp = "2049-12-31T12:00:00Z".parse().unwrap();
    let (ca, key) = Authority::throwaway(now, &mut SysRng, &Portable).unwrap();
    let options = Options::new().expiration_seconds(86_400);
    let decision = Signer::new(ca).decide(&request(user().to_string()), &options, now, &mut SysRng, &Portable);
    let pem = decision.unwrap().into_unsigned().unwrap().sign(&key, &mut SysRng).unwrap().certificate.pem;

    let dates = shell(&testdata(""), "openssl asn1parse | grep TIME | cut -d: -f3- | tr -d ' '", pem.as_bytes());
    assert_eq!(String::from_utf8(dates).unwrap(), "UTCTIME:491231115500Z\nGENERALIZEDTIME:20500101115500Z\n");
}

/// A root with these extensions, and an intermediate below it that OpenSSL has made with these flags.
fn chain(name: &str, root: &str, root_end: &str, middle: &str) -> (Authority, csrkit::SigningKey) {
    let folder = scratch(name);
    let new = "openssl req -x509 -config /dev/null -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -not_before 20260101000000Z";
    let constraints = if root.contains("basicConstraints") { "" } else { "-addext basicConstraints=CA:TRUE" };
    let command = format!(
        "{new} -subj /CN=root -keyout root.key -out root.crt -not_after {root_end}000000Z {constraints} {root}
        {new} -subj /CN=middle -keyout key -CA root.crt -CAkey root.key -not_after 20300101000000Z -addext basicConstraints=CA:TRUE {middle}
        cat root.crt"
    );
    let file = shell(&folder, &command, b"");
    Authority::with_key(&file, &std::fs::read(folder.join("key")).unwrap(), None, &Portable).unwrap()
}

#[test]
fn a_custom_signer_issues_nothing_that_peers_would_reject_and_a_built_in_one_warns() {
    let (far, names) = ("20300101", "-addext 'nameConstraints=permitted;DNS:example.com'");
    let other_names = "-addext 'nameConstraints=permitted;DNS:example.org'";
    let pem = new_request("-subj /O=system:nodes/CN=system:node:a -addext subjectAltName=DNS:a.example.com");
    let rules = "commonNames: ['system:node:a'], organizations: ['system:nodes'], dnsNames: [a.example.com]";
    let custom = Options::new().signer(OWN_SIGNER).policy(own_policy(rules).unwrap());
    for (root, root_end, middle, code) in [
        ("", far, other_names, "ca-name-constraint"),
        (other_names, far, "", "ca-name-constraint"),
        (names, far, "-addext subjectAltName=DNS:example.org", "ca-name-constraint"),
        ("", far, "-addext extendedKeyUsage=clientAuth", "certificate-usages"),
        ("-addext extendedKeyUsage=clientAuth", far, "", "certificate-usages"),
        ("-addext basicConstraints=CA:TRUE,pathlen:0", far, "", "ca-wrong"),
        ("-addext basicConstraints=CA:FALSE", far, "", "ca-wrong"),
        ("", far, "-sha1", "ca-wrong"),
        ("", far, "-addext 1.2.3=critical,ASN1:NULL", "certificate-malformed"),
        ("", far, "-not_before 20280101000000Z", "ca-not-yet-valid"),
        ("", "20260201", "", "certificate-expired"),
    ] {
        let ca = chain("rejected-chains", root, root_end, middle);
        let decision = Signer::new(ca.0.clone()).decide(&request(&pem), &custom, now(), &mut SysRng, &Portable);
        let Ok(Decision::Refuse(refused)) = decision else { panic!("{root} {middle}: {decision:?}") };
        assert_eq!((refused.report().ok, codes(refused.report())), (false, vec![code]), "{root} {middle}");
        assert_eq!(refused.is_transient(), code == "ca-not-yet-valid");
        assert_eq!(sign(&pem, &custom, &ca).unwrap_err().to_string(), refused.to_string());

        let warnings = sign(&pem, &Options::new().signer(KUBELET_SERVING), &ca).unwrap().findings;
        assert!(matches!(&warnings[..], [only] if !only.is_error()), "{warnings:?}");
    }

    let sound = chain("rejected-chains", &format!("{names} -sha1"), far, "-addext extendedKeyUsage=serverAuth");
    assert_eq!(sign(&pem, &custom, &sound).unwrap().findings, []);
    let ending = sign(&pem, &custom, &chain("rejected-chains", "", "20270101", "")).unwrap();
    assert_eq!(ending.not_after.to_string(), "2027-01-01T00:00:00Z");
}

#[test]
fn an_issued_certificate_can_be_inspected() {
    let options = Options::new().signer(KUBELET_SERVING);
    let certificate = sign(file("inputs/csr-kubelet-serving.pem"), &options, &load_ca("p256")).unwrap();
    let info = csrkit::inspect_certificate(certificate.pem.as_bytes()).unwrap();
    assert_eq!(
        (&info.serial, info.not_before, info.not_after),
        (&certificate.serial, certificate.not_before, certificate.not_after)
    );
    assert_eq!((&*info.subject, &*info.issuer), ("O=system:nodes, CN=system:node:larch-03", "CN=conformance p256 CA"));
    assert_eq!((info.usages.join(", "), info.is_ca), ("digital signature, server auth".into(), false));
    assert_eq!(info.ip_addresses, ["192.0.2.43", "2001:db8:4::2b"]);
}

#[test]
fn a_signature_made_elsewhere_counts_only_if_it_is_the_cas() {
    let checked = check(user().to_string(), &Options::new()).into_checked().unwrap();
    let unsigned = load_ca("p256").0.prepare(&checked, now(), &mut SysRng).unwrap();
    let signed_by = |key: &str| {
        shell(&testdata("conformance/ca"), &format!("openssl dgst -sha256 -sign {key}.key"), unsigned.bytes())
    };

    let der = signed_by("p256");
    let raw = p256::ecdsa::Signature::from_der(&der).unwrap().to_vec();
    let from_der = unsigned.clone().finish(&der, &Portable).unwrap();
    assert_eq!(unsigned.clone().finish(&raw, &Portable).unwrap(), from_der);

    for wrong in [signed_by("no-ski"), vec![], vec![0; 64], der[1..].to_vec()] {
        assert_eq!(unsigned.clone().finish(&wrong, &Portable).unwrap_err().kind(), InputErrorKind::Authority);
    }
    assert!(unsigned.sign(&load_ca("no-ski").1, &mut SysRng).is_err());
}

#[test]
fn the_new_status_is_the_one_that_kubernetes_writes() {
    let approved = with_conditions(user(), &["Approved"]);
    let good = request(approved.to_string());
    let checked = good.check(&Options::new(), &Portable).unwrap().into_checked().unwrap();
    let mut expected = approved.clone();
    expected["status"]["certificate"] = base64("PEM").into();
    assert_eq!(json!(good.with_certificate(&checked, "PEM").unwrap()), expected);

    let failure = |kinds: &[&str]| {
        let mut manifest = with_conditions(user(), kinds);
        manifest["spec"]["usages"] = json!(["server auth"]);
        let wrong = request(manifest.to_string());
        let Err(Error::Refused(refused)) = wrong.check(&Options::new(), &Portable).unwrap().into_checked() else {
            panic!()
        };
        json!(wrong.with_failure(&refused, now()).unwrap())
    };
    let failed = json!({
        "type": "Failed",
        "status": "True",
        "reason": "SignerValidationFailure",
        "message": "invalid usage for client certificate: server auth",
        "lastUpdateTime": "2026-12-25T12:00:00Z",
    });
    assert_eq!(failure(&["Approved"])["status"]["conditions"], json!([approved["status"]["conditions"][0], failed]));
    assert_eq!(failure(&[]), Value::Null, "a pending request is left alone");
}

#[test]
fn any_text_survives_the_yaml() {
    let mut manifest = user();
    let texts = [
        "no",
        "0600",
        "1e3",
        "a: b",
        "a #b",
        "x\nkind: Pod",
        "\u{202e}\u{85}\"\\",
        "",
        " a",
        "<<",
        "~",
        "2024-01-01",
        "é😀",
    ];
    manifest["metadata"]["annotations"] = texts.iter().map(|text| (text.to_string(), json!(text))).collect();
    manifest["status"] = json!({ "nested": [[1, null], {}, [], { "a": [true] }] });
    manifest["status"]["long"] = json!([{ "a ".repeat(600): [1], "b ".repeat(600): { "c": 1 }, "d ".repeat(600): 1 }]);
    let write = |input: &str| request(input).to_manifest(&check(input, &Options::new())).unwrap();
    assert_eq!(json!(write(&write(&manifest.to_string()).to_yaml())), manifest);
}

#[test]
fn a_bare_request_gets_a_manifest_that_kubernetes_takes() {
    let (input, options) = (file("inputs/csr-keytool.pem"), Options::new().signer("client").expiration_seconds(600));
    let manifest = request(&input).to_manifest(&check(&input, &options)).unwrap();
    let report = check(manifest.to_yaml(), &Options::new());
    assert_eq!((report.verdict, codes(&report), report.expiration_seconds), (Verdict::Accepted, vec![], Some(600)));
}
