//! A custom signer issues under a constrained CA exactly what OpenSSL accepts.

use csrkit::{Authority, CLIENT, Options, Policy, Portable, Signer};
use getrandom::SysRng;

use crate::common::*;

const SIGNER: &str = "example.com/own";

/// `rules` is what the policy must allow for the request.
fn assert_agrees(folder: &str, constraint: &str, request_flags: &str, rules: &str, is_allowed: bool) {
    let folder = scratch(folder);
    let config = format!("[e]\nbasicConstraints=critical,CA:true\nnameConstraints={constraint}\n[corp]\nO=Big Corp\n");
    std::fs::write(folder.join("ca.cnf"), config).unwrap();
    let make = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=ca -config ca.cnf -extensions e -keyout ca.key \
        -not_before 20200101000000Z -not_after 20500101000000Z -out ca.crt";
    shell(&folder, make, b"");
    let [certificate, key] = ["ca.crt", "ca.key"].map(|name| std::fs::read(folder.join(name)).unwrap());
    let ca = Authority::with_key(&certificate, &key, None, &Portable).unwrap();
    let (asked, case) = (new_request(request_flags), format!("{request_flags} under {constraint}"));

    // A built-in signer issues regardless, which gives OpenSSL something to judge.
    let issued = sign(&asked, &Options::new().signer(CLIENT), &ca).unwrap();
    assert!(issued.findings.iter().all(|finding| finding.code != "ca-name-constraint"), "{case}");
    let verify = format!("openssl verify -attime {} -CAfile ca.crt || true", now().unix());
    assert_eq!(shell(&folder, &verify, issued.pem.as_bytes()).ends_with(b"OK\n"), is_allowed, "OpenSSL, on {case}");

    let policy = format!("version: 1\nsigners:\n- {{name: {SIGNER}, usages: {{required: [client auth]}}, {rules}}}");
    let signer = Signer::new(ca.0).policy(Policy::read(policy.as_bytes()).unwrap());
    let decision =
        signer.decide(&request(asked), &Options::new().signer(SIGNER), now(), &mut SysRng, &Portable).unwrap();
    let refusal = decision.into_unsigned().err().map(|error| error.to_string());
    assert_eq!(refusal.is_none(), is_allowed, "{case}: {refusal:?}");
    assert!(refusal.is_none_or(|refusal| refusal.contains("name constraints")), "{case}");
}

#[test]
fn a_common_name_that_looks_like_a_host_is_held_to_the_dns_constraints() {
    let (permits, excludes) = ("permitted;DNS:svc", "excluded;DNS:shop");
    for (constraint, name, alt_name, is_allowed) in [
        (permits, "web.shop", "URI:spiffe://example.com/a", false),
        (permits, "web.shop", "DNS:web.svc", true),
        (permits, "web.shop.SVC", "", true),
        (permits, "web", "", true),
        (permits, "my_web.a-b", "", false),
        (permits, "10.0.0.1", "", false),
        (permits, "web-.shop", "", true),
        (permits, "web.-shop", "", true),
        (permits, "web..shop", "", true),
        (permits, "web.shop.", "", true),
        (permits, "jane@example.com", "", true),
        (excludes, "web.shop", "", false),
        (excludes, "web.workshop", "", true),
        ("permitted;URI:example.com", "web.shop", "", true),
    ] {
        let extension = if alt_name.is_empty() { String::new() } else { format!("-addext subjectAltName={alt_name}") };
        let rules = format!("commonNames: ['{name}'], dnsNames: [web.svc], uris: ['spiffe://example.com/a']");
        assert_agrees("constrained-cn", constraint, &format!("-subj /CN={name} {extension}"), &rules, is_allowed);
    }
}

#[test]
fn a_subject_is_held_to_the_directory_constraints() {
    for (subject, is_inside) in [
        ("/O=Big Corp/CN=web", true),
        ("/O=BIG  corp/CN=web", true),
        ("/O=Other/CN=web", false),
        ("/O=Big Corp/O=Other/CN=web", false),
        ("/CN=web", false),
    ] {
        let (flags, rules) = (format!("-subj '{subject}'"), "commonNames: [web], organizations: ['*']");
        assert_agrees("constrained-subject", "permitted;dirName:corp", &flags, rules, is_inside);
        assert_agrees("constrained-subject", "excluded;dirName:corp", &flags, rules, !is_inside);
    }
}
