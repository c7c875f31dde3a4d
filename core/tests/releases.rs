//! What depends on the release: against recordings of real ones, and from sources for those that were not run.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use csrkit::{
    Authority, CLIENT, Decision, KUBELET_CLIENT, KUBELET_SERVING, Options, Portable, Report, Signer, Timestamp, Verdict,
};
use getrandom::SysRng;
use serde_json::{Value, json};

use crate::common::{self, file, manifest, request};

const EKS: &str = "v1.33.5-eks-3025e55";
const EKS_SERVING: &str = "beta.eks.amazonaws.com/app-serving";
/// Each case whose outcome follows the Go that built the server, with the last recorded release in which csrkit differs.
const BY_GO: [(&str, &str); 11] = [
    ("attributes/two-extension-requests-both-with-san", "1.24"),
    ("extensions/duplicate-custom", "1.24"),
    ("extensions/duplicate-san", "1.24"),
    ("random/1-3790-uri", "1.24"),
    ("random/1-5235-subject", "1.25"),
    ("random/1-892-subject", "1.25"),
    ("key/rsa2048-exponent-4294967297", "1.31"),
    ("key/rsa512", "1.31"),
    ("encoding/bmp-surrogate-pair", "1.33"),
    ("encoding/t61-latin1", "1.33"),
    (BROKEN_PEM, "1.33"),
];
/// It alone gets no warning.
const BROKEN_PEM: &str = "random/2-7935-pem";
const RECORDED: [&str; 6] = ["1.21", "1.24", "1.25", "1.31", "1.33", "1.34"];

fn lines(path: &str) -> Vec<Value> {
    let text = String::from_utf8(file(&format!("conformance/{path}.jsonl"))).unwrap();
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn on(release: &str) -> Options {
    Options::new().kubernetes_version(release.parse().unwrap())
}

fn codes(report: &Report) -> Vec<&str> {
    report.findings.iter().map(|finding| finding.code).collect()
}

fn check(input: impl ToString, options: &Options) -> Report {
    request(input.to_string()).check(options, &Portable).unwrap()
}

fn example(name: &str) -> String {
    std::fs::read_to_string(format!("../examples/{name}")).unwrap()
}

#[test]
fn each_recorded_release_is_agreed_with_but_for_what_follows_go() {
    let corpus: BTreeMap<String, Value> =
        [lines("cases"), lines("found")].concat().into_iter().map(|case| (case["name"].to_string(), case)).collect();
    let ca = Authority::new(&file("conformance/ca/p256.crt")).unwrap();
    let (mut differing, mut unwarned) = (BTreeSet::new(), BTreeSet::new());
    for release in RECORDED {
        let recording = lines(&format!("releases/{release}"));
        assert!(recording.len() > 380 && recording[0]["gitVersion"].as_str().unwrap().contains(release));
        for recorded in &recording[1..] {
            let case = &corpus[&recorded["name"].to_string()];
            let object =
                json!({ "kind": "CertificateSigningRequest", "metadata": { "name": "csr" }, "spec": case["spec"] });
            let options = recorded["requester"].as_str().into_iter().fold(on(release), Options::requester);
            let report = check(&object, &options);
            let (name, outcome) = (case["name"].as_str().unwrap(), recorded["outcome"].as_str().unwrap());
            if report.verdict.as_str() != outcome.replace("issued", "accepted").replace("stuck", "failed") {
                differing.insert((name, release));
                unwarned.extend((!codes(&report).contains(&"depends-on-go")).then_some(name));
                continue;
            }
            let message = recorded["message"].as_str().unwrap_or(&report.message);
            assert!(message.ends_with(&report.message), "{release} {name}: {message} / {}", report.message);

            let Some(now) = recorded["now"].as_str() else { continue };
            let (now, end): (Timestamp, Timestamp) =
                (now.parse().unwrap(), recorded["not_after"].as_str().unwrap().parse().unwrap());
            let ca = ca.clone().max_duration(Duration::from_secs(case["signing_duration_seconds"].as_u64().unwrap()));
            let checked = report.into_checked().unwrap();
            let key = csrkit::SigningKey::read(&file("conformance/ca/p256.key"), None, &Portable).unwrap();
            let ours = ca
                .prepare(&checked, now, &mut SysRng)
                .map(|unsigned| unsigned.sign(&key, &mut SysRng).unwrap().not_after);
            // Kubernetes 1.21 issues a certificate that is over already, which csrkit refuses to.
            assert_eq!(ours.ok(), (end >= now).then_some(end), "{release} {name}");
        }
    }
    let listed = BY_GO.into_iter().flat_map(|(name, last)| {
        RECORDED.into_iter().filter(move |release| *release <= last).map(move |release| (name, release))
    });
    assert_eq!((differing, unwarned), (listed.collect(), BTreeSet::from([BROKEN_PEM])));
}

#[test]
fn a_bare_request_gets_the_usages_that_its_release_demands() {
    let usages = |release| check(example("kubelet-serving.csr"), &on(release));
    assert_eq!(usages("1.24").usages, ["digital signature", "key encipherment", "server auth"]);
    assert_eq!((usages("1.24").verdict, usages("1.25").usages.len()), (Verdict::Accepted, 2));
}

#[test]
fn a_v1beta1_manifest_is_invalid_after_1_21_and_its_remedy_is_accepted() {
    for (csr, signer) in [("user.csr", CLIENT), ("kubelet-serving.csr", KUBELET_SERVING)] {
        let spec = json!({ "request": common::base64(example(csr)) });
        let old = json!({ "apiVersion": "certificates.k8s.io/v1beta1", "kind": "CertificateSigningRequest", "metadata": { "name": "a" }, "spec": spec });
        assert_eq!(check(&old, &on("1.21")).verdict, Verdict::Accepted);
        assert_eq!(check(&old, &on("1.22")).verdict, Verdict::Invalid);
        let report = check(&old, &Options::new());
        assert_eq!((report.verdict, codes(&report)[0]), (Verdict::Invalid, "api-removed"));
        assert!(!report.findings[1..].iter().any(|finding| finding.is_error()));
        assert!(report.findings[0].help.contains(&format!("certificates.k8s.io/v1\nspec:\n  signerName: {signer}")));

        let new = check(json!(request(old.to_string()).to_manifest(&report).unwrap()), &Options::new());
        assert_eq!((new.verdict, new.signer_name.as_deref(), new.findings), (Verdict::Accepted, Some(signer), vec![]));
    }
}

#[test]
fn a_release_outside_the_known_ones_is_never_judged_in_silence() {
    let report = check(example("kubelet-serving.yaml"), &on("v1.41.2+k3s1"));
    assert_eq!((report.verdict, codes(&report)), (Verdict::Accepted, vec!["release-unknown"]));
    assert_eq!(codes(&check(example("kubelet-serving.yaml"), &on("1.37.9"))), [""; 0]);
    let error = request(example("user.csr")).check(&on("1.20"), &Portable).unwrap_err();
    assert_eq!(error.option(), Some("kubernetesVersion"));
}

#[test]
fn a_lifetime_that_1_21_would_drop_is_told_of() {
    let error = request(example("user.csr")).check(&on("1.21").expiration_seconds(3600), &Portable).unwrap_err();
    assert_eq!(error.option(), Some("expirationSeconds"));
    let mut object = manifest(example("user.csr"), CLIENT, &["client auth"]);
    object["spec"]["expirationSeconds"] = 3600.into();
    assert_eq!(codes(&check(object, &on("1.21"))), ["lifetime-ignored"]);
}

#[test]
fn eks_signs_for_its_own_signer_when_that_is_named_and_for_no_client() {
    let asking = |signer, usage| manifest(example("user.csr"), signer, &["digital signature", usage]);
    for signer in [CLIENT, KUBELET_CLIENT] {
        let report = check(asking(signer, "client auth"), &on(EKS));
        assert_eq!((report.verdict, report.ok), (Verdict::Ignored, false));
        assert!(report.message.contains("by its manual"));
    }
    let serving = asking(EKS_SERVING, "server auth");
    assert_eq!(check(&serving, &on("1.33")).verdict, Verdict::Ignored);
    assert_eq!(check(asking(EKS_SERVING, "client auth"), &on(EKS)).verdict, Verdict::Failed);
    assert!(check(&serving, &on(EKS).signer(EKS_SERVING)).findings[0].message.contains("EKS's manual"));

    let signer = Signer::new(Authority::throwaway(common::now(), &mut SysRng, &Portable).unwrap().0);
    let decide = |options| {
        signer.decide(&request(serving.to_string()), &options, common::now(), &mut SysRng, &Portable).unwrap()
    };
    assert!(matches!(decide(on(EKS)), Decision::Leave(_)));
    assert!(matches!(decide(on(EKS).signer(EKS_SERVING)), Decision::Issue(_)));
}

#[test]
fn a_release_of_eks_distro_has_the_signers_of_kubernetes() {
    let request = manifest(example("user.csr"), CLIENT, &["digital signature", "client auth"]);
    assert_eq!(check(request, &on("v1.28.3-eks-1-28-9")).verdict, Verdict::Accepted);
}

#[test]
fn a_pods_request_is_invalid_before_its_api() {
    let verdict = |release| {
        let requests = csrkit::read(example("pod-request.yaml").as_bytes()).unwrap();
        requests[0].check(&on(release), &Portable).unwrap().verdict
    };
    assert_eq!([verdict("1.33"), verdict("1.37")], [Verdict::Invalid, Verdict::Ignored]);
}
