//! The `verify`, `bundle` and `revoke` functions that every host calls.

use std::cell::Cell;

use csrkit::{
    Authority, Bundle, BundleInput, BundleOptions, Bundler, CLIENT, Crypto, Decision, File, InputError, Options,
    Portable, PublicKey, Purpose, RevokeOptions, Scheme, Signer, VerifyOptions,
};
use getrandom::SysRng;
use serde_json::json;

use crate::common::*;

fn named(name: &str, content: impl AsRef<[u8]>) -> File {
    File::named(name.into(), Ok(content.as_ref().to_vec().into()))
}

/// Returns a new CA, and the PEM of a client certificate that it has issued.
fn ca_and_leaf() -> (Authority, String) {
    let (ca, key) = Authority::throwaway(now(), &mut SysRng, &Portable).unwrap();
    let request = request(new_request("-subj /CN=alice"));
    let decision =
        Signer::new(ca.clone()).decide(&request, &Options::new().signer(CLIENT), now(), &mut SysRng, &Portable);
    let Ok(Decision::Issue(unsigned)) = decision else { panic!("the request was not accepted") };
    (ca, unsigned.sign(&key, &mut SysRng).unwrap().certificate.pem)
}

/// Returns the bundle of one folder, and the names of the files that got a warning.
fn bundle_folder(files: Vec<File>) -> (Result<Bundle, InputError>, Vec<String>) {
    let mut warned = Vec::new();
    let folder = BundleInput::Folder("pki".into(), Box::new(files.into_iter()));
    let bundler =
        csrkit::bundle([folder], &BundleOptions::default(), &mut |name, _| warned.push(name.into()), now(), &Portable);
    (bundler.and_then(|bundler| bundler.to_bundle()), warned)
}

#[test]
fn a_folder_contributes_only_files_with_a_certificate_extension() {
    let ((ca, leaf), (other, _)) = (ca_and_leaf(), ca_and_leaf());
    let (bundle, warned) = bundle_folder(vec![
        named("pki/ca.CRT", ca.certificate_pem()),
        named("pki/key.pem", file("inputs/key-p384-sec1.pem")),
        named("pki/leaf.crt", leaf),
        named("pki/notes.txt", "no certificate"),
        named("pki/old.crt/backup", other.certificate_pem()),
        File::named("pki/ca.key".into(), Err("permission denied".into())),
    ]);
    assert_eq!(bundle.unwrap().pem, ca.certificate_pem());
    assert_eq!(warned, ["pki/leaf.crt", "pki/old.crt/backup"]);
}

#[test]
fn a_folder_with_an_unreadable_certificate_or_with_none_is_an_error() {
    let ca = named("pki/ca.crt", ca_and_leaf().0.certificate_pem());
    let unreadable = File::named("pki/team.crt".into(), Err("permission denied".into()));
    assert_eq!(bundle_folder(vec![ca, unreadable]).0.unwrap_err().to_string(), "pki/team.crt: permission denied");
    assert_eq!(bundle_folder(Vec::new()).0.unwrap_err().to_string(), "pki: the folder holds no certificate");
}

#[test]
fn revoke_reports_each_entry_and_follows_a_kubeconfig_only_for_a_host_with_files() {
    let (ca, leaf) = ca_and_leaf();
    let kubeconfig = json!({
        "clusters": [],
        "contexts": [{"name": "a", "context": {"user": "a"}}],
        "users": [{"name": "a", "user": {"client-certificate": "client.pem"}}],
    });
    let options = RevokeOptions {
        certificates: vec![named("foreign.crt", ca_and_leaf().1), named("kubelet.conf", kubeconfig.to_string())],
        serials: ["seven", "0x00:07", "0", ""].map(String::from).into(),
        ..RevokeOptions::default()
    };
    let serials = |prepared: csrkit::PreparedRevocation| {
        Vec::from_iter(prepared.entries.into_iter().map(|entry| entry.map_or("error".into(), |entry| entry.serial)))
    };
    let read = |index: usize, path: &str| {
        assert_eq!((index, path), (1, "client.pem"));
        named(path, &leaf)
    };
    let serial = csrkit::inspect_certificate(leaf.as_bytes()).unwrap().serial;

    let with_files = csrkit::revoke(&ca, &options, Some(&read), now(), &Portable).unwrap();
    assert_eq!(serials(with_files), ["error", &serial, "error", "07", "00", "error"]);
    let without_files = csrkit::revoke(&ca, &options, None, now(), &Portable).unwrap();
    assert_eq!(serials(without_files), ["error", "error", "error", "07", "00", "error"]);
}

#[test]
fn the_time_in_the_options_overrides_the_clock() {
    let (ca, leaf) = ca_and_leaf();
    let is_admitted = |time| {
        let options = VerifyOptions {
            purpose: Purpose::Client,
            allowed_common_names: None,
            allowed_hostnames: None,
            source_ip: None,
            crl: None,
            context: None,
            now: time,
        };
        csrkit::verify(&named("leaf", &leaf), &named("ca", ca.certificate_pem()), options, None, now(), &Portable)
            .unwrap()
            .ok
    };
    assert!(is_admitted(None));
    assert!(!is_admitted(Some("2099-01-01T00:00:00Z".parse().unwrap())));
}

#[test]
fn a_named_context_needs_nothing_of_the_current_one() {
    let (ca, leaf) = ca_and_leaf();
    let mut bundler = Bundler::new();
    bundler.add(ca.certificate_pem().as_bytes()).unwrap();
    let ca_data = bundler.to_bundle().unwrap().base64;
    for current in ["", "local"] {
        let kubeconfig = json!({
            "clusters": [
                {"name": "local", "cluster": {"certificate-authority": "ca.crt"}},
                {"name": "shop", "cluster": {"certificate-authority-data": ca_data}},
            ],
            "contexts": [
                {"name": "local", "context": {"cluster": "local"}},
                {"name": "shop", "context": {"cluster": "shop"}},
            ],
            "current-context": current,
        });
        let (certificate, bundle) = (named("leaf", &leaf), named("config", kubeconfig.to_string()));
        let verify = |context: &str| {
            let options = serde_json::from_value(json!({"purpose": "client", "context": context})).unwrap();
            csrkit::verify(&certificate, &bundle, options, None, now(), &Portable)
        };
        assert!(verify("shop").unwrap().ok);
        assert!(verify("local").is_err());
        assert!(verify("unknown").is_err());
    }
}

#[test]
fn a_revocation_list_is_the_same_as_pem_and_as_der() {
    let (ca, key) = load_ca("p256");
    let mut list = ca.revocations(None, now(), &Portable).unwrap();
    list.add_serial("0xab").unwrap();
    let list = list.sign(&key, &mut SysRng).unwrap();
    assert_eq!(shell(&testdata(""), "openssl crl -outform DER", list.pem.as_bytes()), list.der);
}

#[test]
fn verify_checks_a_signature_only_once_whatever_the_verdict() {
    struct Counting(Cell<usize>);
    impl Crypto for Counting {
        fn verify(&self, key: &PublicKey, scheme: Scheme, message: &[u8], signature: &[u8]) -> bool {
            self.0.set(self.0.get() + 1);
            Portable.verify(key, scheme, message, signature)
        }
    }
    let ((ca, leaf), (namesake, _)) = (ca_and_leaf(), ca_and_leaf());
    for (ca, is_admitted) in [(ca, true), (namesake, false)] {
        let (files, crypto) = ([named("leaf", &leaf), named("ca", ca.certificate_pem())], Counting(Cell::new(0)));
        let options = serde_json::from_value(json!({ "purpose": "client" })).unwrap();
        let verification = csrkit::verify(&files[0], &files[1], options, None, now(), &crypto).unwrap();
        assert_eq!((verification.ok, crypto.0.get()), (is_admitted, 1));
    }
}
