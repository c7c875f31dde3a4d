//! What the integration tests share.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use csrkit::{
    Authority, Certificate, Error, InputError, IssueOptions, KeyType, Options, Policy, Portable, PublicKey, Report,
    Request, Signer, SigningKey, Template, Timestamp,
};
use getrandom::SysRng;
use serde_json::{Value, json};

pub(crate) const OWN_SIGNER: &str = "example.com/own";

/// Inside the validity of every CA in `testdata` that is meant to be valid.
pub(crate) fn now() -> Timestamp {
    Timestamp::from_unix(1_798_200_000).unwrap()
}

pub(crate) fn testdata(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../testdata").join(path)
}

pub(crate) fn file(path: &str) -> Vec<u8> {
    std::fs::read(testdata(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
}

pub(crate) fn text(path: &str) -> String {
    String::from_utf8(file(path)).unwrap()
}

pub(crate) fn base64(bytes: impl AsRef<[u8]>) -> String {
    BASE64_STANDARD.encode(bytes)
}

pub(crate) fn unbase64(text: &str) -> Vec<u8> {
    BASE64_STANDARD.decode(text).unwrap()
}

pub(crate) fn der_of(pem: &str) -> Vec<u8> {
    unbase64(&pem.lines().filter(|line| !line.starts_with("-----")).collect::<String>())
}

pub(crate) fn request(input: impl AsRef<[u8]>) -> Request {
    csrkit::read(input.as_ref()).unwrap().single().unwrap()
}

pub(crate) fn check(input: impl AsRef<[u8]>, options: &Options) -> Report {
    request(input).check(options, &Portable).unwrap()
}

pub(crate) fn codes(report: &Report) -> Vec<&'static str> {
    report.findings.iter().map(|finding| finding.code).collect()
}

/// Whether Kubernetes would object to anything, whichever signers the call serves.
pub(crate) fn has_fault(report: &Report) -> bool {
    report.findings.iter().any(|finding| finding.is_error() && finding.code != "signer-not-served")
}

pub(crate) fn manifest(pem: impl AsRef<[u8]>, signer: &str, usages: &[&str]) -> Value {
    json!({
        "apiVersion": "certificates.k8s.io/v1",
        "kind": "CertificateSigningRequest",
        "metadata": { "name": "csr" },
        "spec": { "request": base64(pem), "signerName": signer, "usages": usages },
    })
}

pub(crate) fn load_ca(name: &str) -> (Authority, SigningKey) {
    let read = |ending| file(&format!("conformance/ca/{name}.{ending}"));
    Authority::with_key(&read("crt"), &read("key"), None, &Portable).unwrap()
}

pub(crate) fn sign(
    input: impl AsRef<[u8]>,
    options: &Options,
    (ca, key): &(Authority, SigningKey),
) -> Result<Certificate, Error> {
    let decision = Signer::new(ca.clone()).decide(&request(input), options, now(), &mut SysRng, &Portable)?;
    Ok(decision.into_unsigned()?.sign(key, &mut SysRng)?.certificate)
}

pub(crate) fn read_error(input: impl AsRef<[u8]>) -> InputError {
    csrkit::read(input.as_ref()).unwrap_err()
}

/// An empty folder for one test.
pub(crate) fn scratch(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    let _ = std::fs::remove_dir_all(&folder);
    std::fs::create_dir_all(&folder).unwrap();
    folder
}

/// Runs a shell command, OpenSSL as a rule, and gives what it printed.
pub(crate) fn shell(folder: &Path, command: &str, input: &[u8]) -> Vec<u8> {
    let mut child = Command::new("sh")
        .args(["-ec", command])
        .current_dir(folder)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    child.stdin.take().unwrap().write_all(input).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success(), "{command}: {}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

/// A new P-256 request, made by OpenSSL with these arguments.
pub(crate) fn new_request(arguments: &str) -> String {
    let command = format!("openssl req -new -key ca/p256.key {arguments}");
    String::from_utf8(shell(&testdata("conformance"), &command, b"")).unwrap()
}

/// Of one signer, with these further keys.
pub(crate) fn own_policy(rules: &str) -> Result<Policy, InputError> {
    let usages = "usages: {required: [server auth], optional: [digital signature]}";
    Policy::read(format!("version: 1\nsigners:\n- {{name: {OWN_SIGNER}, {usages}, {rules}}}").as_bytes())
}

/// The DER of the corpus's requests that Kubernetes has issued, but for those with odd PEM.
pub(crate) fn issued_requests() -> Vec<Vec<u8>> {
    let der = |line: &str| {
        let case: Value = serde_json::from_str(line).unwrap();
        let is_plain = case["outcome"] == "issued" && !["pem/", "tools/"].iter().any(|family| line.contains(family));
        is_plain.then(|| der_of(&String::from_utf8(unbase64(case["spec"]["request"].as_str().unwrap())).unwrap()))
    };
    text("conformance/cases.jsonl").lines().filter_map(der).collect()
}

/// A template from the JSON that the bindings take.
pub(crate) fn template(fields: Value) -> Template {
    serde_json::from_value(fields).unwrap()
}

/// Issues a certificate with no request.
pub(crate) fn issue(
    template: &Template,
    key: &PublicKey,
    options: &IssueOptions,
    (ca, ca_key): &(Authority, SigningKey),
) -> Result<Certificate, Error> {
    let unsigned = Signer::new(ca.clone()).issue(template, key, options, now(), &mut SysRng)?;
    Ok(unsigned.sign(ca_key, &mut SysRng)?.certificate)
}

pub(crate) fn new_key() -> SigningKey {
    SigningKey::generate(KeyType::P256, &mut SysRng, &Portable).unwrap()
}
