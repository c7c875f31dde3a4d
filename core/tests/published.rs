//! What a published bundle verifies, with OpenSSL as the judge, and what may replace it.

use std::path::PathBuf;

use csrkit::{Authority, Bundler, CLIENT, KeyType, Options, Portable, SigningKey, Timestamp};
use getrandom::SysRng;

use crate::common::*;

const DAY: i64 = 86_400;

/// CAs that OpenSSL has made. Each name is a file.
struct Cas(PathBuf);

impl Cas {
    fn new(folder: &str) -> Self {
        let cas = Self(scratch(folder));
        let keys = "for key in root other middle lowest sibling; do
            openssl genpkey -algorithm ec -pkeyopt ec_paramgen_curve:P-256 -out $key.key; done";
        shell(&cas.0, keys, b"");
        let under = |issuer: &str| format!("-CA {issuer}.crt -CAkey {issuer}.key");
        for (name, key, subject, flags) in [
            ("root", "root", "root", ""),
            ("extended", "root", "root", "-not_after 20600101000000Z"),
            ("expired", "root", "root", "-not_after 20200102000000Z"),
            ("renamed", "root", "renamed", ""),
            ("new-id", "root", "root", "-addext subjectKeyIdentifier=0102 -addext authorityKeyIdentifier=none"),
            ("constrained", "root", "root", "-addext nameConstraints=permitted\\;DNS:example.org"),
            ("for-servers", "root", "root", "-addext extendedKeyUsage=serverAuth"),
            ("no-room", "root", "root", "-addext basicConstraints=critical,CA:TRUE,pathlen:0"),
            ("namesake", "other", "root", ""),
            ("middle", "middle", "middle", &under("root")),
            ("sibling", "sibling", "middle", &under("root")),
            ("expired-middle", "middle", "middle", &format!("{} -not_after 20200102000000Z", under("root"))),
            ("lowest", "lowest", "lowest", &under("middle")),
        ] {
            let dates = "-not_before 20200101000000Z -not_after 20500101000000Z";
            let command =
                format!("openssl req -x509 -key {key}.key -subj /CN={subject} {dates} {flags} -out {name}.crt");
            shell(&cas.0, &command, b"");
        }
        cas
    }

    fn file(&self, names: &str) -> Vec<u8> {
        names.split(' ').flat_map(|name| std::fs::read(self.0.join(format!("{name}.crt"))).unwrap()).collect()
    }

    fn bundle(&self, names: &str) -> Bundler {
        let mut bundle = Bundler::new().in_given_order();
        bundle.add(&self.file(names)).unwrap();
        bundle
    }

    /// The first of `names` signs.
    fn signer(&self, names: &str) -> (Authority, SigningKey) {
        let key = std::fs::read(self.0.join(format!("{}.key", names.split(' ').next().unwrap()))).unwrap();
        Authority::with_key(&self.file(names), &key, None, &Portable).unwrap()
    }

    fn openssl_accepts(&self, chain: &str, bundle: &str, flags: &str) -> bool {
        std::fs::write(self.0.join("chain.pem"), chain).unwrap();
        std::fs::write(self.0.join("bundle.pem"), self.file(bundle)).unwrap();
        let files = "-no-CApath -no-CAstore -CAfile bundle.pem -untrusted chain.pem chain.pem";
        let command = format!("openssl verify -purpose sslclient -attime {} {flags} {files} || true", now().unix());
        shell(&self.0, &command, b"").ends_with(b"OK\n")
    }
}

#[test]
fn a_bundle_verifies_a_ca_exactly_when_openssl_accepts_its_certificates() {
    let cas = Cas::new("published-verifies");
    let request = new_request("-subj /CN=jane -addext subjectAltName=DNS:example.com");
    // The signer's file, the bundle, whether any of its CAs ends the chain, and whether a root does.
    for (file, bundle, verifies, has_root) in [
        ("root", "root", true, true),
        ("root", "namesake root", true, true),
        ("root", "extended", true, true),
        ("root", "namesake", false, false),
        ("root", "renamed", false, false),
        ("root", "expired", false, false),
        ("root", "new-id", false, false),
        ("root", "constrained", false, false),
        ("root", "for-servers", false, false),
        ("root", "middle", false, false),
        ("middle root", "middle root", true, true),
        ("middle root", "sibling root", true, true),
        ("middle", "root", true, true),
        ("middle", "middle", true, false),
        ("middle root", "middle namesake", true, false),
        ("middle root", "sibling", false, false),
        ("middle", "namesake", false, false),
        ("middle", "expired", false, false),
        ("middle", "no-room", false, false),
        ("lowest middle", "root", true, true),
        ("lowest middle", "middle", true, false),
        ("lowest", "middle root", true, true),
        ("lowest", "root", false, false),
    ] {
        let signer = cas.signer(file);
        let chain = sign(&request, &Options::new().signer(CLIENT), &signer).unwrap().chain_pem;
        let by_openssl = ["-partial_chain", ""].map(|flags| cas.openssl_accepts(&chain, bundle, flags));
        assert_eq!(by_openssl, [verifies, has_root], "OpenSSL, on {file} under {bundle}");
        let trusted = cas.bundle(bundle);
        let by_us = [
            trusted.check_verifies(&signer.0, now(), &Portable).is_ok(),
            trusted.check_root_of(&signer.0, now(), &Portable).is_ok(),
        ];
        assert_eq!(by_us, [verifies, has_root], "{file} under {bundle}");
    }
}

#[test]
fn every_valid_intermediate_of_a_bundle_needs_its_root() {
    let cas = Cas::new("published-roots");
    for (bundle, has_roots) in [
        ("root", true),
        ("lowest middle root", true),
        ("middle sibling expired extended", true),
        ("middle", false),
        ("middle namesake", false),
        ("middle expired", false),
        ("lowest root", false),
    ] {
        assert_eq!(cas.bundle(bundle).check_roots(now(), &Portable).is_ok(), has_roots, "{bundle}");
    }
    let after_its_end = Timestamp::from_unix(now().unix() + 30 * 365 * DAY).unwrap();
    assert!(cas.bundle("middle").check_roots(after_its_end, &Portable).is_ok());
}

#[test]
fn a_file_replaces_a_bundle_only_if_it_verifies_the_ca_that_signs() {
    let cas = Cas::new("published-replaces");
    for (current, file, may) in [
        // Start, switch and finish, and the undoing of each.
        ("root", "root namesake", true),
        ("root namesake", "namesake root", true),
        ("namesake root", "namesake", true),
        ("namesake", "namesake root", true),
        ("root namesake", "root", true),
        // A step was missed, or an old file was restored.
        ("root namesake", "namesake", false),
        ("namesake root", "root", false),
        ("middle root namesake", "namesake", false),
        ("root", "namesake", false),
        ("root", "renamed", false),
        // Another certificate of the same CA.
        ("root", "extended", true),
        ("root", "expired", false),
        ("root", "constrained", false),
        ("constrained", "root", true),
        // Intermediates, which were once published without their root.
        ("middle", "middle", true),
        ("middle", "middle root", true),
        ("middle", "sibling root", true),
        ("middle", "sibling", false),
        ("middle root", "sibling root", true),
        ("middle root", "middle", false),
        ("root middle", "sibling root", true),
        ("lowest middle root", "sibling root", true),
        // What has expired needs no protection.
        ("expired", "namesake", true),
        ("expired-middle root", "namesake", true),
        ("middle expired", "namesake", true),
        ("lowest middle expired", "namesake", true),
        ("expired namesake", "namesake", true),
        ("expired namesake", "renamed", false),
        ("expired extended", "namesake", false),
        ("middle expired extended", "namesake", false),
    ] {
        let checked = cas.bundle(file).check_replaces(&cas.bundle(current), now(), &Portable);
        assert_eq!(checked.is_ok(), may, "{current} to {file}: {checked:?}");
    }
    assert!(cas.bundle("root").check_replaces(&Bundler::new(), now(), &Portable).is_ok());
}

#[test]
fn an_intermediates_file_ends_with_its_root() {
    let (root, root_key) = Authority::throwaway(now(), &mut SysRng, &Portable).unwrap();
    let key = SigningKey::generate(KeyType::P256, &mut SysRng, &Portable).unwrap();
    let ca = root.create_intermediate(&root_key, "below", None, key.public_key(), now(), &mut SysRng).unwrap();
    assert_eq!(ca.chain_pem(), ca.certificate_pem() + &root.certificate_pem());
}
