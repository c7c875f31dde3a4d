//! `needs_renewal`, and the Secret that a renewed certificate is kept in.

use std::time::Duration;

use csrkit::{
    Authority, CLIENT, Credential, FindingCode, Options, Portable, RenewalOptions, Severity, SigningKey, Template,
    Timestamp, needs_renewal, renewal_time,
};
use getrandom::SysRng;

use crate::common::*;

const LIFETIME: i64 = 100_000;

fn issued_by(ca: &(Authority, SigningKey)) -> String {
    let request = new_request("-subj /O=dev/CN=ann -addext subjectAltName=DNS:ann.example.com");
    sign(request, &Options::new().signer(CLIENT).expiration_seconds(LIFETIME), ca).unwrap().pem
}

fn after(seconds: i64) -> Timestamp {
    Timestamp::from_unix(now().unix() + seconds).unwrap()
}

fn reasons(certificate: &str, options: &RenewalOptions<'_>, now: Timestamp) -> Vec<&'static str> {
    needs_renewal(certificate.as_bytes(), options, now, &Portable).unwrap().iter().map(|reason| reason.code).collect()
}

#[test]
fn a_certificate_is_due_at_70_percent_and_then_expires() {
    let (certificate, options) = (issued_by(&load_ca("p256")), RenewalOptions::new());
    // It starts five minutes before it was signed.
    let due = LIFETIME * 7 / 10 - 300;
    assert_eq!(reasons(&certificate, &options, after(-601)), ["certificate-not-yet-valid"]);
    assert_eq!(reasons(&certificate, &options, after(due - 1)), [""; 0]);
    assert_eq!(reasons(&certificate, &options, after(due)), ["renewal-due"]);
    assert_eq!(reasons(&certificate, &options, after(LIFETIME)), ["certificate-expired"]);

    let late = options.received(after(due));
    assert_eq!(reasons(&certificate, &late, after(due)), [""; 0]);
}

#[test]
fn each_option_gives_its_own_reason() {
    let certificate = issued_by(&load_ca("p256"));
    let [key, ca, other_key, other_ca] =
        ["p256.key", "p256.crt", "p384.key", "p384.crt"].map(|name| file(&format!("conformance/ca/{name}")));
    let (mut template, usages) = (Template::new("ann"), ["client auth".into(), "key encipherment".into()]);
    template.dns_names.push("ANN.example.com".into());
    let options = RenewalOptions::new().template(&template).usages(&usages).key(&key).ca(&ca);
    assert_eq!(reasons(&certificate, &options, now()), [""; 0]);

    let (other_template, other_usages) = (Template::new("bob"), ["server auth".into()]);
    let options = options.template(&other_template).usages(&other_usages).key(&other_key).ca(&other_ca);
    assert_eq!(
        reasons(&certificate, &options, now()),
        ["key-mismatch", "template-unmet", "certificate-usages", "ca-wrong"]
    );
}

#[test]
fn a_newer_ca_of_the_same_name_supersedes_the_issuer_only_if_it_comes_first() {
    let new_ca = |age: i64| Authority::throwaway(after(-age), &mut SysRng, &Portable).unwrap();
    let (old, new) = (new_ca(60), new_ca(0));
    let [published, switched] = [[&old, &new], [&new, &old]].map(|cas| cas.map(|ca| ca.0.certificate_pem()).concat());
    let options = RenewalOptions::new().ca(published.as_bytes());
    assert_eq!(reasons(&issued_by(&old), &options, now()), [""; 0]);

    let options = options.ca(switched.as_bytes());
    let found = needs_renewal(issued_by(&old).as_bytes(), &options, now(), &Portable).unwrap();
    assert_eq!((found.len(), found[0].kind(), found[0].severity), (1, FindingCode::CaSuperseded, Severity::Warning));
    assert_eq!(reasons(&issued_by(&new), &options, now()), [""; 0]);
}

#[test]
fn an_intermediate_that_ends_first_makes_it_due_unless_the_cas_do_without_it() {
    let ((root, root_key), key) = (load_ca("p256"), new_key());
    let intermediate = |seconds| {
        let lifetime = Some(Duration::from_secs(seconds));
        root.create_intermediate(&root_key, "team", lifetime, key.public_key(), now(), &mut SysRng).unwrap()
    };
    let (brief, lasting) = (intermediate(10_000).certificate_pem(), intermediate(1_000_000));
    let (root, lasting_pem) = (root.certificate_pem(), lasting.certificate_pem());
    let leaf = issued_by(&(lasting, key));
    let chain = leaf.clone() + &brief;
    let none = RenewalOptions::new();
    for (options, expired) in [(none, "certificate-expired"), (none.ca(root.as_bytes()), "ca-wrong")] {
        assert_eq!(reasons(&chain, &options, after(6000)), [""; 0]);
        assert_eq!(reasons(&chain, &options, after(8000)), ["renewal-due"]);
        assert_eq!(reasons(&chain, &options, after(10_000)), [expired]);
    }
    assert_eq!(reasons(&chain, &none.ca(lasting_pem.as_bytes()), after(8000)), [""; 0]);
    assert_eq!(reasons(&leaf, &none.ca(brief.as_bytes()), after(8000)), ["renewal-due"]);
    assert!((after(6000)..after(9000)).contains(&renewal_time(chain.as_bytes(), None, &mut SysRng).unwrap()));
}

#[test]
fn an_unusable_option_is_an_error_and_never_a_pass() {
    let certificate = issued_by(&load_ca("p256"));
    let (mut template, usages) = (Template::new("ann"), ["serverAuth".into()]);
    template.ip_addresses.push("no address".into());
    let none = RenewalOptions::new();
    let all = [none.key(b""), none.ca(b"text"), none.template(&template), none.usages(&usages)];
    let errors = all.map(|options| needs_renewal(certificate.as_bytes(), &options, now(), &Portable).unwrap_err());
    assert_eq!(errors.each_ref().map(|error| error.option().unwrap()), ["key", "ca", "template", "usages"]);
    assert!(errors[3].to_string().ends_with("did you mean server auth?"));
    assert!(needs_renewal(b"", &RenewalOptions::new(), now(), &Portable).is_err());
}

#[test]
fn a_secret_gets_only_the_certificates_of_its_ca_file_and_can_be_judged_again() {
    let key = file("conformance/ca/p256.key");
    let (ca, ca_key) = (text("conformance/ca/p384.crt"), text("conformance/ca/p384.key"));
    let credential = Credential::read(issued_by(&load_ca("p384")).as_bytes(), &key, &Portable).unwrap();
    let secret = credential.to_secret_with_ca("ann", None, [ca_key.as_str(), &ca].concat().as_bytes()).unwrap();
    let copied = secret.lines().find_map(|line| line.trim().strip_prefix("ca.crt: ")).unwrap();
    assert_eq!(unbase64(copied.trim_matches('"')), ca.as_bytes());
    for no_ca in [ca_key, credential.chain_pem()] {
        assert_eq!(credential.to_secret_with_ca("ann", None, no_ca.as_bytes()).unwrap_err().option(), Some("ca"));
    }

    let options = RenewalOptions::new().key(secret.as_bytes()).ca(secret.as_bytes());
    assert_eq!(reasons(&secret, &options, now()), [""; 0]);
}
