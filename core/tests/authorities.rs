//! CAs as people have them. OpenSSL makes the files, and judges what we issue.

use std::path::Path;
use std::time::Duration;

use csrkit::{Authority, Certificate, Crypto, InputError, Options, Portable, Timestamp};
use getrandom::SysRng;

use crate::common::*;

const PROVIDERS: &[&dyn Crypto] = &[
    &Portable,
    #[cfg(feature = "aws-lc-rs")]
    &csrkit::AwsLc,
];
const P256: &str = "-newkey ec -pkeyopt ec_paramgen_curve:P-256";

fn new_ca(folder: &Path, name: &str, arguments: &str) {
    shell(
        folder,
        &format!("openssl req -x509 -nodes -keyout {name}.key -out {name}.crt -subj /CN={name} {arguments}"),
        b"",
    );
}

/// `certificate` and `key` are commands that print the two files.
fn issue(
    folder: &Path,
    certificate: &str,
    key: &str,
    password: Option<&str>,
    crypto: &dyn Crypto,
) -> Result<Certificate, InputError> {
    let (certificate, key) = (shell(folder, certificate, b""), shell(folder, key, b""));
    let (ca, key) = Authority::with_key(&certificate, &key, password.map(str::as_bytes), crypto)?;
    let checked = check(file("inputs/manifest-user.yaml"), &Options::new()).into_checked().unwrap();
    let now = Timestamp::from_unix(std::time::UNIX_EPOCH.elapsed().unwrap().as_secs().cast_signed())?;
    ca.prepare(&checked, now, &mut SysRng)?.sign(&key, &mut SysRng)
}

fn verify(folder: &Path, root: &str, certificate: &Certificate) {
    std::fs::write(folder.join("chain.pem"), &certificate.chain_pem).unwrap();
    shell(folder, &format!("openssl verify -purpose sslclient -CAfile {root} -untrusted chain.pem chain.pem"), b"");
}

#[test]
fn every_key_type_signs_in_every_form() {
    let folder = scratch("key-forms");
    let curves =
        ["P-224", "P-256", "P-384", "P-521"].map(|curve| format!("-newkey ec -pkeyopt ec_paramgen_curve:{curve}"));
    for key_type in curves.iter().map(String::as_str).chain(["-newkey rsa:1024", "-newkey rsa:2048", "-newkey ed25519"])
    {
        new_ca(&folder, "ca", key_type);
        let mut forms = vec![
            "cat ca.key",
            "cat ca.crt ca.key",
            "base64 ca.key",
            "openssl pkey -in ca.key -outform der",
            "openssl pkcs8 -topk8 -in ca.key -nocrypt -outform der",
            "openssl pkcs8 -topk8 -in ca.key -passout pass:word",
            "openssl pkcs8 -topk8 -in ca.key -passout pass:word -v2 des3 -v2prf hmacWithSHA1 -outform der",
        ];
        if key_type.contains("curve") {
            forms.extend([
                "openssl ec -in ca.key -no_public",
                "openssl ec -in ca.key -no_public | openssl pkey",
                "openssl ec -in ca.key -conv_form compressed",
            ]);
        } else if key_type.contains("rsa") {
            forms.push("openssl pkey -in ca.key -traditional");
        }
        for (form, crypto) in forms.iter().flat_map(|form| PROVIDERS.iter().map(move |crypto| (form, *crypto))) {
            let certificate = issue(&folder, "openssl x509 -in ca.crt -outform der", form, Some("word"), crypto);
            verify(&folder, "ca.crt", &certificate.unwrap_or_else(|error| panic!("{key_type}, {form}: {error}")));
        }
    }
}

#[test]
fn the_key_picks_its_certificate_and_the_chain_follows() {
    let folder = scratch("bundles");
    new_ca(&folder, "other", P256);
    new_ca(&folder, "root", P256);
    new_ca(&folder, "middle", &format!("{P256} -CA root.crt -CAkey root.key"));
    new_ca(&folder, "last", &format!("{P256} -CA middle.crt -CAkey middle.key"));
    for (name, links) in [("root", 1), ("middle", 2), ("last", 3)] {
        let certificate =
            issue(&folder, "cat other.crt root.crt last.crt middle.crt", &format!("cat {name}.key"), None, &Portable)
                .unwrap();
        assert_eq!(certificate.chain_pem.matches("BEGIN").count(), links);
        assert!(certificate.chain_pem.starts_with(&certificate.pem));
        verify(&folder, "root.crt", &certificate);
    }
}

#[test]
fn of_a_ca_renewed_with_its_old_key_the_later_certificate_signs() {
    let folder = scratch("renewed");
    new_ca(&folder, "ca", &format!("{P256} -days 1"));
    shell(&folder, "openssl req -x509 -key ca.key -subj /CN=ca -days 900 -out new.crt", b"");
    let bundle = shell(&folder, "cat ca.crt new.crt ca.crt", b"");
    let (ca, key) = Authority::with_key(&bundle, &shell(&folder, "cat ca.key", b""), None, &Portable).unwrap();
    assert_eq!(ca.certificate_pem().into_bytes(), shell(&folder, "cat new.crt", b""));
    assert_eq!(format!("{key:?}"), "SigningKey(p256)");
}

#[test]
fn a_successor_with_the_same_key_does_not_sign_before_its_time() {
    let folder = scratch("successor");
    new_ca(&folder, "ca", P256);
    shell(
        &folder,
        "openssl req -x509 -key ca.key -subj /CN=next -not_before 20900101000000Z -not_after 20990101000000Z -out next.crt",
        b"",
    );
    verify(&folder, "ca.crt", &issue(&folder, "cat next.crt ca.crt", "cat ca.key", None, &Portable).unwrap());
}

#[test]
fn a_self_signed_version_1_certificate_counts_as_a_ca() {
    let folder = scratch("version-1");
    new_ca(&folder, "ca", &format!("{P256} -x509v1 -config /dev/null"));
    assert!(String::from_utf8(shell(&folder, "openssl x509 -in ca.crt -text", b"")).unwrap().contains("Version: 1"));
    verify(&folder, "ca.crt", &issue(&folder, "cat ca.crt", "cat ca.key", None, &Portable).unwrap());
}

#[test]
fn an_unusable_ca_is_refused_with_the_cause() {
    let folder = scratch("unusable");
    new_ca(&folder, "ca", P256);
    new_ca(&folder, "crl", &format!("{P256} -addext keyUsage=cRLSign"));
    new_ca(&folder, "k1", "-newkey ec -pkeyopt ec_paramgen_curve:secp256k1");
    for (certificate, key, cause) in [
        ("cat ca.crt", "openssl ec -in ca.key -aes128 -passout pass:word", "openssl pkcs8 -topk8"),
        ("cat ca.crt", "openssl pkcs8 -topk8 -in ca.key -passout pass:other", "password"),
        ("cat ca.crt", "openssl pkcs8 -topk8 -in ca.key -passout pass:word -v1 PBE-SHA1-3DES", "openssl pkcs8 -topk8"),
        ("cat ca.crt", "openssl pkcs12 -export -in ca.crt -inkey ca.key -passout pass:word", "PKCS#12"),
        ("cat ca.crt", "cat crl.key", "does not match"),
        ("cat ca.key", "cat ca.crt", "holds a private key, not a certificate"),
        ("cat ca.crt", "head -3 ca.key", "truncated"),
        ("cat crl.crt", "cat crl.key", "keyCertSign"),
        ("cat k1.crt", "cat k1.key", "unsupported type"),
        ("true", "cat ca.key", "does not hold a certificate"),
    ] {
        let error = issue(&folder, certificate, key, Some("word"), &Portable).unwrap_err().to_string();
        assert!(error.contains(cause), "{key}: {error}");
    }
}

#[test]
fn a_ca_without_its_key_tells_what_it_is_and_knows_its_signature() {
    let files = ["expired", "p256"].map(|name| file(&format!("conformance/ca/{name}.crt")));
    let cas =
        Authority::from_bundle(&[&files[0][..], &files[1], &file("kubeadm/v1.34/pki/apiserver.crt")].concat()).unwrap();
    assert_eq!(Vec::from_iter(cas.iter().map(|ca| ca.certificate_pem().into_bytes())), [&files[1][..], &files[0]]);
    assert_eq!(cas[0].subject(), "CN=conformance p256 CA");

    let signature = shell(&testdata("conformance/ca"), "openssl dgst -sha256 -sign p256.key", b"a");
    assert_eq!([b"a", b"b"].map(|text| cas[0].verify_signature(text, &signature, &Portable).is_ok()), [true, false]);
    assert!(cas[0].clone().max_duration(Duration::from_millis(999)).check_usable(now()).is_err());
    assert!(Authority::new(&file("kubeadm/v1.34/pki/apiserver.crt")).unwrap_err().to_string().ends_with("its issuer"));
}

#[test]
fn a_new_ca_has_a_name_and_a_lifetime_and_starts_early() {
    let key = load_ca("p256").1;
    let create = |name, lifetime| Authority::create(name, lifetime, &key, now(), &mut SysRng);
    assert!(create("", None).is_err() && create("a", Some(Duration::ZERO)).is_err());
    let ca = create("a", None).unwrap();
    let held = csrkit::inspect_certificate(ca.certificate_pem().as_bytes()).unwrap();
    assert_eq!([held.not_before, held.not_after].map(|time| time.unix() - now().unix()), [-300, 3650 * 86_400]);

    let other_key = load_ca("p384").1;
    let below = |name, own_key, public| ca.create_intermediate(own_key, name, None, public, now(), &mut SysRng);
    assert!(below("b", &key, other_key.public_key()).is_ok());
    assert!(below("a", &key, other_key.public_key()).is_err());
    assert!(below("b", &key, key.public_key()).is_err());
    assert!(below("b", &other_key, other_key.public_key()).is_err());
}

#[test]
fn a_warning_comes_only_once_a_limit_is_passed() {
    let key = load_ca("p256").1;
    let at = |seconds| Timestamp::from_unix(now().unix() + seconds).unwrap();
    let ca = Authority::create("a", Some(Duration::from_secs(3600)), &key, now(), &mut SysRng).unwrap();
    let pem = new_request("-subj /CN=a");
    let warnings = |longest, rules: &str, asked, signed_at| {
        let policy = own_policy(&format!("commonNames: [a], {rules}")).unwrap();
        let options = Options::new().policy(policy).signer(OWN_SIGNER).expiration_seconds(asked);
        let checked = check(&pem, &options).into_checked().unwrap();
        let unsigned =
            ca.clone().max_duration(Duration::from_secs(longest)).prepare(&checked, at(signed_at), &mut SysRng);
        Vec::from_iter(unsigned.unwrap().sign(&key, &mut SysRng).unwrap().findings.iter().map(|finding| finding.code))
    };
    assert_eq!(warnings(600, "", 600, -300), [""; 0]);
    let built_in = check(&pem, &Options::new().signer(csrkit::CLIENT).expiration_seconds(600)).into_checked().unwrap();
    let early = ca.prepare(&built_in, at(-301), &mut SysRng).unwrap().sign(&key, &mut SysRng).unwrap();
    assert_eq!(Vec::from_iter(early.findings.iter().map(|finding| finding.code)), ["ca-not-yet-valid"]);
    assert_eq!(warnings(600, "", 600, 3000), [""; 0]);
    assert_eq!(warnings(600, "", 600, 3001), ["lifetime-cut-by-ca"]);
    assert_eq!(warnings(600, "maxDuration: 10m", 601, 0), ["lifetime-capped"]);
    assert_eq!(warnings(600, "maxDuration: 11m", 601, 0), ["lifetime-capped"]);
}

#[test]
fn another_ca_of_the_bundle_does_not_stand_in_for_an_expired_one() {
    let read = |name: &str| file(&format!("conformance/ca/{name}"));
    let bundle = [read("expired.crt"), read("p256.crt")].concat();
    let (ca, _) = Authority::with_key(&bundle, &read("expired.key"), None, &Portable).unwrap();
    assert!(ca.check_usable(now()).unwrap_err().to_string().contains("expired"));
}
