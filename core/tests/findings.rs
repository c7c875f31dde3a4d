//! The report: every problem at once, each with a remedy that works.

use csrkit::{CLIENT, KUBELET_CLIENT, KUBELET_SERVING, Options, Portable, Report, Severity, Signer, Stage, Verdict};
use getrandom::SysRng;
use serde_json::{Value, json};

use crate::common::*;

const NODE: &str = "-subj /O=system:nodes/CN=system:node:a";
const SERVING: &[&str] = &["digital signature", "server auth"];

fn judge(manifest: &Value) -> Report {
    check(manifest.to_string(), &Options::new())
}

fn user_manifest() -> Value {
    manifest(text("inputs/csr-user-two-groups.pem"), CLIENT, &["client auth"])
}

#[test]
fn four_broken_rules_give_four_findings_and_kubernetes_first_message() {
    let report = check(include_bytes!("../../examples/four-mistakes.yaml"), &Options::new());
    assert_eq!(
        codes(&report),
        ["subject-organization", "alt-name-forbidden", "usages-mismatch", "subject-common-name"]
    );
    assert_eq!((report.verdict, report.stage), (Verdict::Failed, Stage::Signer));
    assert_eq!(report.message, "subject organization is not system:nodes");
    assert!(report.findings.iter().all(|finding| finding.is_error() && finding.help.lines().count() == 2));
}

#[test]
fn findings_of_every_stage_come_at_once() {
    let mut manifest = manifest(new_request("-subj /O=system:masters/CN=a"), CLIENT, &["Client Auth", "server auth"]);
    manifest["spec"]["expirationSeconds"] = 5.into();
    let report = judge(&manifest);
    assert_eq!(codes(&report), ["usage-unknown", "expiration-invalid", "subject-masters", "usages-mismatch"]);
    assert_eq!((report.verdict, report.stage), (Verdict::Invalid, Stage::Validation));
    assert_eq!(report.findings[0].help, "spell it \"client auth\"");
}

#[test]
fn the_command_in_a_remedy_makes_a_request_that_is_accepted() {
    let folder = scratch("remedies");
    std::fs::write(folder.join("KEY_FILE"), file("conformance/ca/p256.key")).unwrap();
    for (signer, arguments, common_name) in [
        (KUBELET_SERVING, "-subj /O=dev/CN=a -addext subjectAltName=email:a@b,IP:192.0.2.1", "system:node:a"),
        (KUBELET_SERVING, NODE, "system:node:a"),
        (KUBELET_CLIENT, "-subj /CN=node:b -addext subjectAltName=DNS:b", "system:node:b"),
        (CLIENT, r#"-utf8 -subj "/O=system:masters/CN=it's \$(touch x) a\/b\+é""#, "it's $(touch x) a/b+é"),
    ] {
        let options = Options::new().signer(signer);
        let help = check(new_request(arguments), &options).findings.remove(0).help;
        shell(&folder, help.lines().nth(1).unwrap(), b"");
        let fixed = check(std::fs::read(folder.join("request.csr")).unwrap(), &options);
        assert_eq!((fixed.verdict, codes(&fixed)), (Verdict::Accepted, vec![]), "{help}");
        assert_eq!(fixed.request.unwrap().common_name, common_name);
    }
}

#[test]
fn the_classic_mistakes_are_named() {
    for (name, verdict, code, words) in [
        ("manifest-approved-failed.yaml", Verdict::Failed, "subject-organization", "is a service"),
        ("manifest-v1-no-signer.yaml", Verdict::Invalid, "signer-missing", "no built-in signer for services"),
        ("manifest-wrapped-base64.yaml", Verdict::Invalid, "base64-wrapped", "tr -d"),
        ("manifest-raw-pem.yaml", Verdict::Invalid, "request-not-base64", "base64 <"),
        ("manifest-copied-from-script.yaml", Verdict::Invalid, "request-placeholder", "shell"),
        ("manifest-failed-pipeline.yaml", Verdict::Invalid, "request-missing", "found its file"),
        ("manifest-approved-not-issued.yaml", Verdict::Ignored, "signer-unknown", "approval alone issues nothing"),
        ("manifest-v1beta1.yaml", Verdict::Invalid, "api-removed", "services"),
    ] {
        let report = check(file(&format!("inputs/{name}")), &Options::new());
        assert_eq!((report.verdict, report.findings[0].code), (verdict, code), "{name}");
        assert!(report.findings[0].help.contains(words), "{name}: {}", report.findings[0].help);
    }
    let twice = judge(&manifest(base64(text("inputs/csr-user-two-groups.pem")), CLIENT, &["client auth"]));
    assert_eq!((codes(&twice), twice.request.unwrap().common_name.as_str()), (vec!["base64-twice"], "build-robot"));
}

#[test]
fn a_private_key_is_named_and_never_shown() {
    let (key, pem) = (text("inputs/key-p384-sec1.pem"), text("inputs/csr-user-two-groups.pem"));
    let secret = key.lines().nth(1).unwrap();
    for (value, verdict) in [
        (key.clone(), Verdict::Invalid),
        (base64(&key), Verdict::Invalid),
        (base64(der_of(&key)), Verdict::Invalid),
        (base64(base64(&key)), Verdict::Invalid),
        (base64(format!("{key}{pem}")), Verdict::Invalid),
        (base64(format!("{pem}{key}")), Verdict::Accepted),
        (base64(format!("{pem}{}", &key[3..])), Verdict::Accepted),
        (base64(format!("{pem}{}", base64(&key))), Verdict::Accepted),
    ] {
        let mut manifest = user_manifest();
        manifest["spec"]["request"] = value.clone().into();
        manifest["spec"]["privateKey"] = key.clone().into();
        manifest["metadata"]["annotations"] = json!({ "kubectl.kubernetes.io/last-applied-configuration": value });
        let (request, report) = (request(manifest.to_string()), judge(&manifest));
        assert_eq!(report.verdict, verdict);
        assert!(codes(&report).contains(&"private-key"), "{report:?}");
        let shown = format!("{request:?} {report:?} {:?}", request.to_manifest(&report));
        assert!(!shown.contains(secret) && !shown.contains(&value), "{shown}");
    }
}

#[test]
fn an_unknown_signer_is_an_error_and_only_one_outside_kubernetes_io_may_be_anothers() {
    let pem = text("inputs/csr-kubelet-serving.pem");
    let typo = judge(&manifest(&pem, "kubernetes.io/kubelet-servng", SERVING));
    assert_eq!((typo.verdict, typo.findings[0].severity), (Verdict::Ignored, Severity::Error));
    assert!(typo.findings[0].help.ends_with(KUBELET_SERVING));
    let own = judge(&manifest(&pem, "example.com/serving", SERVING));
    assert_eq!((own.verdict, own.findings[0].severity), (Verdict::Ignored, Severity::Error));
    assert!(own.is_for_another_signer() && !typo.is_for_another_signer());
}

#[test]
fn a_check_is_ok_only_if_the_same_options_sign_for_the_signer() {
    let pem = new_request("-subj /CN=a");
    let policy = own_policy("commonNames: [a]").unwrap();
    let issued = json!({ "certificate": base64(file("conformance/ca/p256.crt")) });
    let ca = Signer::new(load_ca("p256").0);
    let mut outcomes = Vec::new();
    for (signer, usage) in [
        (CLIENT, "client auth"),
        (OWN_SIGNER, "server auth"),
        ("example.com/other", "client auth"),
        ("kubernetes.io/other", "client auth"),
        ("kubernetes.io/legacy-unknown", "client auth"),
        ("beta.eks.amazonaws.com/app-serving", "server auth"),
    ] {
        for (status, release) in [(json!({}), "1.34"), (issued.clone(), "1.34"), (json!({}), "v1.31.0-eks-1")] {
            let mut manifest = manifest(&pem, signer, &[usage]);
            manifest["status"] = status;
            let plain = Options::new().ignore_status(true).kubernetes_version(release.parse().unwrap());
            for options in [plain.clone(), plain.policy(policy.clone())] {
                for options in [options.clone(), options.clone().signer(CLIENT), options.signer(OWN_SIGNER)] {
                    let report = check(manifest.to_string(), &options);
                    let (ok, has_errors) = (report.ok, report.has_errors());
                    let is_signed = report.into_checked().is_ok();
                    let decision = ca.decide(&request(manifest.to_string()), &options, now(), &mut SysRng, &Portable);
                    assert_eq!(
                        decision.unwrap().into_unsigned().map(drop).map_err(|refused| refused.report().ok),
                        if is_signed { Ok(()) } else { Err(false) }
                    );
                    assert_eq!((ok, !has_errors), (is_signed, is_signed), "{signer} {release} {options:?}");
                    outcomes.push(ok);
                }
            }
        }
    }
    assert!(outcomes.contains(&true) && outcomes.contains(&false));
}

#[test]
fn a_privileged_subject_is_a_warning_but_not_a_kubelets_own() {
    for (subject, fields) in [
        ("/CN=system:kube-controller-manager", &["subject.commonName"][..]),
        ("/CN=system:serviceaccount:shop:web", &["subject.commonName"]),
        ("/CN=a/O=dev/O=system:monitoring", &["subject.organizations"]),
        ("/CN=system:node:a/O=system:nodes", &["subject.organizations", "subject.commonName"]),
        ("/CN=system:nodes/O=system:kube-scheduler/O=system:authenticated", &[]),
    ] {
        let report = check(new_request(&format!("-subj {subject}")), &Options::new().signer(CLIENT));
        assert_eq!(Vec::from_iter(report.findings.iter().map(|finding| &*finding.field)), fields, "{subject}");
        assert!(codes(&report).iter().all(|code| *code == "subject-privileged"));
    }
    for arguments in [NODE, &format!("{NODE} -addext subjectAltName=DNS:a")] {
        assert_eq!(codes(&check(new_request(arguments), &Options::new())), [""; 0]);
    }
}

#[test]
fn oddities_are_accepted_with_a_warning() {
    for (signer, arguments, code) in [
        (CLIENT, "-subj /CN=a -sha1", "signature-weak"),
        (CLIENT, "-subj /O=a", "user-name-empty"),
        (CLIENT, "-subj /CN=a/emailAddress=a@b", "subject-dropped"),
        (CLIENT, "-subj /CN=a/CN=b", "subject-dropped"),
        (CLIENT, "-subj /CN=a/O=kubeadm:cluster-admins", "subject-privileged"),
        (CLIENT, "-subj /CN=a -addext basicConstraints=CA:TRUE", "extension-ignored"),
        (CLIENT, "-subj /CN=a -addext extendedKeyUsage=clientAuth,serverAuth", "extension-ignored"),
        (CLIENT, "-subj /CN=a -addext subjectAltName=RID:1.2.3", "alt-name-dropped"),
        (CLIENT, "-subj /CN=a -addext subjectAltName=DNS:192.0.2.1", "dns-name-unusable"),
        (CLIENT, "-subj /CN=a -addext subjectAltName=URI:HTTP://a", "uri-rewritten"),
        (KUBELET_CLIENT, "-subj /O=system:nodes/CN=system:node:", "node-name-empty"),
        (KUBELET_SERVING, &format!("{NODE} -addext subjectAltName=DNS:hook.team.svc"), "service-as-node"),
    ] {
        let report = check(new_request(arguments), &Options::new().signer(signer));
        assert_eq!((report.verdict, codes(&report)), (Verdict::Accepted, vec![code]), "{arguments}");
    }
    let weak = shell(&scratch("weak"), "openssl req -new -newkey rsa:1024 -nodes -keyout key -subj /CN=a", b"");
    assert_eq!(codes(&check(weak, &Options::new())), ["key-weak"]);
    let met = new_request("-subj /CN=a -addext extendedKeyUsage=clientAuth -addext basicConstraints=CA:FALSE");
    assert_eq!(codes(&check(met, &Options::new())), [""; 0]);
}

#[test]
fn a_requester_that_is_not_the_node_is_warned_about_unless_it_bootstraps() {
    let mut manifest = manifest(new_request(NODE), KUBELET_CLIENT, &["digital signature", "client auth"]);
    for (requester, expected) in
        [("system:node:a", &[][..]), ("system:bootstrap:abcdef", &[]), ("system:node:b", &["requester-mismatch"])]
    {
        manifest["spec"]["username"] = requester.into();
        assert_eq!(codes(&judge(&manifest)), expected, "{requester}");
    }
}

#[test]
fn the_rest_of_a_manifest_is_validated_too() {
    for (section, key, value, code, verdict) in [
        ("metadata", "name", json!(null), "metadata-invalid", Verdict::Invalid),
        ("metadata", "name", json!("a/b"), "metadata-invalid", Verdict::Invalid),
        ("metadata", "name", json!(7), "field-type", Verdict::Invalid),
        ("metadata", "labels", json!({ "a": "b c" }), "metadata-invalid", Verdict::Invalid),
        ("metadata", "annotations", json!({ "a b": "" }), "metadata-invalid", Verdict::Invalid),
        ("spec", "usages", json!("client auth"), "field-type", Verdict::Invalid),
        ("spec", "expirationseconds", json!(600), "field-unknown", Verdict::Accepted),
    ] {
        let mut manifest = user_manifest();
        manifest[section][key] = value;
        let report = judge(&manifest);
        assert_eq!((report.verdict, codes(&report)), (verdict, vec![code]), "{key}");
        assert_eq!(report.findings[0].field, format!("{section}.{key}"));
    }
}

#[test]
fn a_bare_request_gets_the_signer_that_fits_and_hears_from_the_others() {
    for (arguments, signer) in [
        (&format!("{NODE} -addext subjectAltName=DNS:a")[..], KUBELET_SERVING),
        (NODE, KUBELET_CLIENT),
        ("-subj /CN=system:node:a", KUBELET_CLIENT),
        ("-subj /CN=a -addext subjectAltName=DNS:a", CLIENT),
    ] {
        assert_eq!(check(new_request(arguments), &Options::new()).signer_name.unwrap(), signer, "{arguments}");
    }
    let others = check(new_request(NODE), &Options::new()).alternatives;
    let others: Vec<_> = others.iter().map(|other| (other.signer_name.as_str(), other.verdict)).collect();
    assert_eq!(others, [(KUBELET_SERVING, Verdict::Failed), (CLIENT, Verdict::Accepted)]);
}
