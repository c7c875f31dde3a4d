//! OpenSSL reads the PKCS#12 files that a credential writes.

use csrkit::enroll::Pkcs12Options;
use csrkit::{Credential, IssueOptions, KeyType, Portable, SigningKey};
use getrandom::SysRng;
use serde_json::json;

use crate::common::*;

fn credential(kind: KeyType) -> Credential {
    let key = SigningKey::generate(kind, &mut SysRng, &Portable).unwrap();
    let names = template(json!({ "dnsNames": ["localhost"] }));
    let issued = issue(&names, key.public_key(), &IssueOptions::default(), &load_ca("p256")).unwrap();
    Credential::read(issued.chain_pem.as_bytes(), key.to_pem().as_bytes(), &Portable).unwrap()
}

#[test]
fn the_file_has_the_key_the_certificate_and_only_its_own_ca() {
    let ca = ["p384", "p256", "p256"].map(|name| load_ca(name).0.certificate_pem()).concat();
    for (kind, password) in [(KeyType::P256, "pässword"), (KeyType::Ed25519, ""), (KeyType::Rsa2048, "a b")] {
        let credential = credential(kind);
        let options = Pkcs12Options { password: password.as_bytes(), name: Some("web"), ca: Some(ca.as_bytes()) };
        let file = credential.to_pkcs12(options).unwrap();
        let opened = shell(&testdata("."), &format!("openssl pkcs12 -noenc -passin 'pass:{password}'"), &file);
        assert_eq!(Credential::read(&opened, &opened, &Portable).unwrap().inspect(), credential.inspect());
        let opened = String::from_utf8(opened).unwrap();
        assert_eq!(opened.matches("BEGIN CERTIFICATE").count(), 2);
        assert!(opened.contains("friendlyName: web"), "{opened}");
    }
}

#[test]
fn what_the_file_cannot_hold_is_an_error_that_names_the_option() {
    let (credential, none) = (credential(KeyType::P256), Pkcs12Options::default());
    let (unrelated, leaf) = (file("conformance/ca/p384.crt"), credential.chain_pem());
    for (options, option) in [
        (Pkcs12Options { password: b"\xff", ..none }, "password"),
        (Pkcs12Options { password: b"a\0b", ..none }, "password"),
        (Pkcs12Options { password: "🔑".as_bytes(), ..none }, "password"),
        (Pkcs12Options { name: Some(""), ..none }, "name"),
        (Pkcs12Options { ca: Some(b"no certificate"), ..none }, "ca"),
        (Pkcs12Options { ca: Some(&unrelated), ..none }, "ca"),
        (Pkcs12Options { ca: Some(leaf.as_bytes()), ..none }, "ca"),
    ] {
        assert_eq!(credential.to_pkcs12(options).unwrap_err().option(), Some(option));
    }
}
