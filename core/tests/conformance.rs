//! Replays what a real Kubernetes did with each recorded request.
//!
//! `CSRKIT_EXTRA_CASES` names more case files, separated as in `PATH`.

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::Duration;

use csrkit::{Authority, Crypto, Error, Options, Portable, Report, SigningKey, Timestamp, Verdict};
use der::asn1::{AnyRef, BitStringRef};
use der::{DateTime, Decode, Encode};
use getrandom::SysRng;
use serde_json::{Value, json};

use crate::common::{self, der_of, file, testdata};

#[test]
fn the_portable_provider_agrees_with_kubernetes() {
    replay_all(&Portable);
}

#[cfg(feature = "aws-lc-rs")]
#[test]
fn the_aws_lc_provider_agrees_with_kubernetes() {
    replay_all(&csrkit::AwsLc);
}

fn replay_all(crypto: &dyn Crypto) {
    let mut files: Vec<(PathBuf, &str)> = [("cases", "v1"), ("found", "v1"), ("v1beta1", "v1beta1")]
        .map(|(name, api)| (testdata(&format!("conformance/{name}.jsonl")), api))
        .into();
    if let Some(extra) = std::env::var_os("CSRKIT_EXTRA_CASES") {
        files.extend(std::env::split_paths(&extra).map(|path| (path, "v1")));
    }
    let mut cas = HashMap::new();
    let mut differences = Vec::new();
    for (path, api) in files {
        let cases = std::fs::read_to_string(&path).unwrap();
        assert!(!cases.is_empty(), "{} is empty", path.display());
        for line in cases.lines() {
            let case: Value = serde_json::from_str(line).unwrap();
            let ca = cas.entry(case["ca"].to_string()).or_insert_with(|| {
                let read = |ending| file(&format!("conformance/ca/{}.{ending}", case["ca"].as_str().unwrap()));
                Authority::with_key(&read("crt"), &read("key"), None, crypto).unwrap()
            });
            if let Err(difference) = replay(&case, api, ca, crypto) {
                differences.push(format!("{}: {difference}", case["name"]));
            }
        }
        println!("{}: {} cases", path.display(), cases.lines().count());
    }
    assert!(differences.is_empty(), "{} differences:\n{}", differences.len(), differences.join("\n"));
}

fn replay(case: &Value, api: &str, (ca, key): &(Authority, SigningKey), crypto: &dyn Crypto) -> Result<(), String> {
    let manifest = json!({
        "apiVersion": format!("certificates.k8s.io/{api}"),
        "kind": "CertificateSigningRequest",
        "metadata": { "name": "csr" },
        "spec": case["spec"],
    });
    let request = common::request(manifest.to_string());
    let options = Options::new().kubernetes_version(if api == "v1" { "1.34" } else { "1.21" }.parse().unwrap());
    let report = request.check(&options, crypto).unwrap();
    compare_report(case, &report)?;
    if report.verdict != Verdict::Accepted {
        return same("a refused request is refused for signing", report.into_checked().is_err(), true);
    }

    let named = options.signer(report.signer_name.as_ref().unwrap());
    let checked = request.check(&named, crypto).unwrap().into_checked().map_err(|error: Error| error.to_string())?;
    let now = case["now"].as_str().map_or(common::now(), |now| {
        Timestamp::from_unix(now.parse::<DateTime>().unwrap().unix_duration().as_secs().cast_signed()).unwrap()
    });
    let ca = ca.clone().max_duration(Duration::from_secs(case["signing_duration_seconds"].as_u64().unwrap()));
    let unsigned = match ca.prepare(&checked, now, &mut SysRng) {
        Err(error) if case["outcome"] == "stuck" && error.to_string().contains("expired") => return Ok(()),
        prepared => prepared.map_err(|error| error.to_string())?,
    };
    same("outcome", "issued", case["outcome"].as_str().unwrap())?;

    let ours = der_of(&unsigned.clone().sign(key, &mut SysRng).unwrap().pem);
    let theirs = der_of(case["certificate"].as_str().unwrap());
    same("certificate", without_random_parts(&ours), without_random_parts(&theirs))?;
    let signature = Vec::<AnyRef>::from_der(&ours).unwrap()[2].decode_as::<BitStringRef>().unwrap();
    unsigned.finish(signature.raw_bytes(), &Portable).map(drop).map_err(|error| error.to_string())
}

fn compare_report(case: &Value, report: &Report) -> Result<(), String> {
    let recorded = case["message"].as_str().unwrap_or_default();
    let expected = match case["outcome"].as_str().unwrap() {
        "issued" => "accepted",
        "stuck" if recorded.contains("expired") => "accepted",
        "stuck" => "failed",
        outcome => outcome,
    };
    same("verdict", report.verdict.as_str(), expected)
        .map_err(|difference| format!("{difference} ({} / {recorded})", report.message))?;
    match case["outcome"].as_str().unwrap() {
        "failed" => same("message", report.message.as_str(), recorded)?,
        "forbidden" => same("message", report.message.as_str(), &recorded[recorded.find("use of").unwrap()..])?,
        "invalid" => {
            for field in ["spec.request", "spec.usages", "spec.signerName", "spec.expirationSeconds"] {
                let is_named = recorded.contains(&format!("{field}:")) || recorded.contains(&format!("{field}["));
                same(
                    field,
                    report.message.starts_with(field) || report.message.contains(&format!(" {field}")),
                    is_named,
                )?;
            }
        }
        _ => {}
    }
    if report.verdict != Verdict::Ignored {
        same("has errors", common::has_fault(report), report.verdict != Verdict::Accepted)?;
    }
    if case["defaulted_signerName"].is_string() {
        same("signer", &json!(report.signer_name), &case["defaulted_signerName"])?;
        same("usages", &json!(report.usages), &case["defaulted_usages"])?;
    }
    Ok(())
}

/// Every signed field but the serial number, and the outer algorithm.
fn without_random_parts(certificate: &[u8]) -> Vec<String> {
    let outer = Vec::<AnyRef>::from_der(certificate).unwrap();
    let mut fields = outer[0].decode_as::<Vec<AnyRef>>().unwrap();
    fields[1] = outer[1];
    fields.iter().map(|field| common::base64(field.to_der().unwrap())).collect()
}

fn same<T: PartialEq + std::fmt::Debug>(what: &str, ours: T, theirs: T) -> Result<(), String> {
    if ours == theirs { Ok(()) } else { Err(format!("{what}: ours {ours:?}, Kubernetes' {theirs:?}")) }
}
