//! Replays what a real Kubernetes did with each recorded request.
//!
//! `CSRKIT_EXTRA_CASES` names more case files, separated as in `PATH`.

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::Duration;

use csrkit::{
    Authority, Crypto, Decision, Error, ErrorCode, Options, Portable, Report, Request, Signer, SigningKey, Timestamp,
    Verdict,
};
use der::asn1::{AnyRef, BitStringRef};
use der::{DateTime, Decode, Encode};
use getrandom::SysRng;
use serde_json::{Value, json};

use crate::common::{self, der_of, file, testdata};

#[test]
fn the_portable_provider_agrees_with_kubernetes() {
    for_each_case(&Portable, replay);
}

#[cfg(feature = "aws-lc-rs")]
#[test]
fn the_aws_lc_provider_agrees_with_kubernetes() {
    for_each_case(&csrkit::AwsLc, replay);
}

#[test]
fn the_documented_steps_agree_with_decide() {
    for_each_case(&Portable, compare_steps);
}

/// A recorded request, with the CA and the time of its recording.
struct Case<'a> {
    recorded: &'a Value,
    request: Request,
    options: Options,
    signer: Signer,
    key: &'a SigningKey,
    now: Timestamp,
    crypto: &'a dyn Crypto,
}

fn for_each_case(crypto: &dyn Crypto, test: fn(Case<'_>) -> Result<(), String>) {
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
            if let Err(difference) = test(load(&case, api, ca, crypto)) {
                differences.push(format!("{}: {difference}", case["name"]));
            }
        }
        println!("{}: {} cases", path.display(), cases.lines().count());
    }
    assert!(differences.is_empty(), "{} differences:\n{}", differences.len(), differences.join("\n"));
}

fn load<'a>(case: &'a Value, api: &str, (ca, key): &'a (Authority, SigningKey), crypto: &'a dyn Crypto) -> Case<'a> {
    let manifest = json!({
        "apiVersion": format!("certificates.k8s.io/{api}"),
        "kind": "CertificateSigningRequest",
        "metadata": { "name": "csr" },
        "spec": case["spec"],
    });
    let request = common::request(manifest.to_string());
    let options = Options::new().kubernetes_version(if api == "v1" { "1.34" } else { "1.21" }.parse().unwrap());
    let now = case["now"].as_str().map_or(common::now(), |now| {
        Timestamp::from_unix(now.parse::<DateTime>().unwrap().unix_duration().as_secs().cast_signed()).unwrap()
    });
    let ca = ca.clone().max_duration(Duration::from_secs(case["signing_duration_seconds"].as_u64().unwrap()));
    Case { recorded: case, request, options, signer: Signer::new(ca), key, now, crypto }
}

fn replay(Case { recorded: case, request, mut options, signer, key, now, crypto }: Case<'_>) -> Result<(), String> {
    let report = request.check(&options, crypto).unwrap();
    compare_report(case, &report)?;
    // The legacy signer signs only when the call names it.
    if matches!(report.verdict, Verdict::Accepted | Verdict::Failed) {
        options.signer.clone_from(&report.signer_name);
    }
    let unsigned = match signer.decide(&request, &options, now, &mut SysRng, crypto) {
        Ok(Decision::Issue(unsigned)) => unsigned,
        Ok(Decision::Fail(_, condition)) => {
            return same("failure", (Verdict::Failed, condition.message), (report.verdict, report.message));
        }
        Ok(Decision::Refuse(refused) | Decision::Leave(refused)) => {
            same("no condition is written", matches!(report.verdict, Verdict::Accepted | Verdict::Failed), false)?;
            return same("refusal", refused.report().verdict, report.verdict);
        }
        Err(error) if case["outcome"] == "stuck" && error.code() == ErrorCode::CaExpired => return Ok(()),
        Err(error) => return Err(error.to_string()),
    };
    same("outcome", "issued", case["outcome"].as_str().unwrap())?;

    let ours = der_of(&unsigned.clone().sign(key, &mut SysRng).unwrap().certificate.pem);
    let theirs = der_of(case["certificate"].as_str().unwrap());
    same("certificate", without_random_parts(&ours), without_random_parts(&theirs))?;
    let signature = Vec::<AnyRef>::from_der(&ours).unwrap()[2].decode_as::<BitStringRef>().unwrap();
    unsigned.finish(signature.raw_bytes(), &Portable).map(drop).map_err(|error| error.to_string())
}

/// Both routes must give the same certificate, the same refusal and status, or the same error.
fn compare_steps(Case { request, options, signer, key, now, crypto, .. }: Case<'_>) -> Result<(), String> {
    let describe = |result: Result<csrkit::Certificate, Error>| match result {
        Ok(certificate) => json!([without_random_parts(&der_of(&certificate.pem)), certificate.findings]),
        Err(Error::Refused(refused)) => json!([refused.report(), request.with_failure(&refused, now).ok()]),
        Err(Error::Input(error)) => json!(error.to_string()),
    };
    let mut strict = options.clone();
    (strict.strict, strict.signer) = (true, request.check(&options, crypto).unwrap().signer_name);
    for options in [options, strict] {
        let by_decide = || {
            let unsigned = signer.decide(&request, &options, now, &mut SysRng, crypto)?.into_unsigned()?;
            Ok(unsigned.sign(key, &mut SysRng)?.certificate)
        };
        let by_steps = || {
            let checked = request.check(&options, crypto)?.into_checked()?;
            let unsigned = signer.authority().prepare(&checked, now, &mut SysRng)?;
            let unsigned = if options.strict { unsigned.without_warnings(&checked)? } else { unsigned };
            Ok(unsigned.sign(key, &mut SysRng)?)
        };
        match (by_steps(), by_decide()) {
            // The steps stop at the request's own warnings, before they see the CA and its warnings or errors.
            (Err(Error::Refused(early)), Err(late)) if options.strict && early.report().verdict == Verdict::Ignored => {
                if let Error::Refused(late) = late {
                    same("warnings", late.report().findings.starts_with(&early.report().findings), true)?;
                }
            }
            (steps, decided) => same("result", describe(steps), describe(decided))?,
        }
    }
    Ok(())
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
