//! Verification, revocation and bundles, on chains that OpenSSL has made.

use std::path::PathBuf;

use csrkit::{
    Authority, Bundler, Options, Portable, Purpose, Signer, Timestamp, Verification, VerificationVerdict, Verifier,
};
use getrandom::SysRng;

use crate::common::*;

const DAY: i64 = 86_400;
const CA: &str = "basicConstraints=critical,CA:TRUE";
const CLIENT: &str = "extendedKeyUsage=clientAuth";

/// A folder of certificates, each valid from `now()` on.
struct Pki(PathBuf);

impl Pki {
    fn new(name: &str) -> Self {
        let pki = Self(scratch(name));
        pki.make("root", "root", CA);
        pki
    }

    fn make(&self, name: &str, issuer: &str, extensions: &str) -> Vec<u8> {
        self.make_with(name, issuer, extensions, &format!("/CN={name}"), "-not_after 20300101000000Z")
    }

    /// With the intermediates after it.
    fn make_with(&self, name: &str, issuer: &str, extensions: &str, subject: &str, flags: &str) -> Vec<u8> {
        let signer =
            if name == issuer { format!("-key {name}.key") } else { format!("-CA {issuer}.crt -CAkey {issuer}.key") };
        let chain =
            if issuer == "root" || issuer == name { String::new() } else { format!("cat {issuer}.crt >>{name}.crt") };
        let command = format!(
            "cat >extensions
            openssl req -new -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout {name}.key -subj '{subject}' >request
            openssl x509 -req -in request {signer} -extfile extensions -not_before 20260101000000Z {flags} -out {name}.crt
            {chain}"
        );
        shell(&self.0, &command, extensions.replace(" ", "\n").as_bytes());
        self.read(&format!("{name}.crt"))
    }

    fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.0.join(name)).unwrap()
    }

    fn verifier(&self, purpose: Purpose) -> Verifier {
        Verifier::new(&self.read("root.crt"), purpose).unwrap()
    }

    fn errors(&self, leaf: &[u8]) -> Vec<&'static str> {
        errors(&self.verifier(Purpose::Client).verify(leaf, now()).unwrap())
    }

    fn authority(&self, name: &str) -> (Authority, csrkit::SigningKey) {
        let file = [self.read(&format!("{name}.crt")), self.read("root.crt")].concat();
        Authority::with_key(&file, &self.read(&format!("{name}.key")), None, &Portable).unwrap()
    }
}

fn errors(result: &Verification) -> Vec<&'static str> {
    let errors: Vec<_> =
        result.findings.iter().filter(|finding| finding.is_error()).map(|finding| finding.code).collect();
    assert_eq!(errors.is_empty(), result.verdict == VerificationVerdict::Admitted);
    assert_eq!(errors.is_empty(), result.ok);
    errors
}

fn later(days: i64) -> Timestamp {
    Timestamp::from_unix(now().unix() + days * DAY).unwrap()
}

#[test]
fn leaves_that_webpki_refuses_get_in_as_with_go() {
    let pki = Pki::new("odd-leaves");
    for extensions in ["", "extendedKeyUsage=anyExtendedKeyUsage", CA, "certificatePolicies=critical,1.2.3"] {
        assert_eq!(pki.errors(&pki.make("leaf", "root", extensions)), [""; 0], "{extensions}");
    }
    assert_eq!(pki.errors(&pki.read("root.crt")), [""; 0]);
}

#[test]
fn each_fault_of_a_chain_is_found() {
    let pki = Pki::new("chains");
    for (intermediate, expected) in [
        (CA.to_string(), &[][..]),
        ("basicConstraints=CA:FALSE".into(), &["ca-wrong"]),
        (format!("{CA} keyUsage=digitalSignature"), &["ca-wrong"]),
        (format!("{CA} extendedKeyUsage=serverAuth"), &["certificate-usages"]),
        (format!("{CA} nameConstraints=critical,permitted;DNS:example.org"), &["ca-name-constraint"]),
        (format!("{CA} 1.2.3=critical,ASN1:NULL"), &["certificate-malformed"]),
        (format!("{CA} certificatePolicies=critical,1.2.3 inhibitAnyPolicy=critical,0"), &[]),
        (format!("{CA} certificatePolicies=1.2.3,1.2.3"), &["certificate-malformed"]),
        (format!("{CA} policyConstraints=requireExplicitPolicy:0"), &["certificate-policy-unchecked"]),
        (format!("{CA} nameConstraints=excluded;IP:10.0.0.0/255.0.255.0"), &["certificate-malformed"]),
    ] {
        pki.make("middle", "root", &intermediate);
        assert_eq!(
            pki.errors(&pki.make("leaf", "middle", "subjectAltName=DNS:example.com")),
            expected,
            "{intermediate}"
        );
    }
    assert_eq!(pki.errors(&pki.make("leaf", "root", "1.2.3=critical,ASN1:NULL")), ["certificate-malformed"]);
    assert_eq!(pki.errors(&pki.make_with("leaf", "root", CLIENT, "/CN=a", "-days 9999 -sha1")), ["ca-wrong"]);
    assert_eq!(pki.errors(&pki.make_with("leaf", "root", CLIENT, "/O=a", "-days 9999")), ["user-name-empty"]);

    let signed_by_the_old_key = pki.make("old", "root", CLIENT);
    pki.make("root", "root", &format!("{CA},pathlen:0"));
    pki.make("middle", "root", CA);
    assert_eq!(pki.errors(&signed_by_the_old_key), ["ca-wrong"]);
    assert_eq!(pki.errors(&pki.make("leaf", "middle", CLIENT)), ["ca-wrong"]);
}

#[test]
fn signing_warns_of_what_the_cas_above_do_not_allow() {
    let pki = Pki::new("lineage");
    let warnings = |file: &[&[u8]]| {
        let ca = Authority::with_key(&file.concat(), &pki.read("low.key"), None, &Portable).unwrap();
        let issued = sign(new_request("-subj /CN=a"), &Options::new().signer(csrkit::CLIENT), &ca).unwrap();
        (Vec::from_iter(issued.findings.iter().map(|finding| finding.code)), pki.errors(issued.chain_pem.as_bytes()))
    };
    for (extensions, expected) in [
        (format!("{CA},pathlen:1 {CLIENT}"), &[][..]),
        (format!("{CA} extendedKeyUsage=serverAuth"), &["certificate-usages"]),
        (format!("{CA},pathlen:0"), &["ca-wrong"]),
        ("basicConstraints=CA:FALSE".into(), &["ca-wrong"]),
        (format!("{CA} 1.2.3=critical,ASN1:NULL"), &["certificate-malformed"]),
        (format!("{CA} certificatePolicies=1.2.3,1.2.3"), &["certificate-malformed"]),
    ] {
        pki.make("middle", "root", &extensions);
        assert_eq!(warnings(&[&pki.make("low", "middle", CA)]), (expected.into(), expected.into()));
    }

    let current = pki.make("middle", "root", CA);
    pki.make("low", "middle", CA);
    let low = shell(&pki.0, "openssl x509 -in low.crt", b"");
    let [expired, future] = [2026, 2028].map(|year| {
        let dates = format!("-not_before {year}0101000000Z -not_after {year}0201000000Z");
        shell(&pki.0, &format!("openssl x509 -in middle.crt -CA root.crt -CAkey root.key {dates}"), b"")
    });
    assert_eq!(warnings(&[&low, &expired]), (vec!["outlives-ca"], vec!["certificate-expired"]));
    assert_eq!(warnings(&[&low, &future]), (vec!["ca-not-yet-valid"], vec!["certificate-not-yet-valid"]));
    for parents in [[&expired, &current], [&current, &expired], [&future, &current], [&current, &future]] {
        assert_eq!(warnings(&[&low, parents[0], parents[1]]), (vec![], vec![]));
    }
}

#[test]
fn no_intermediate_is_made_that_a_ca_further_up_would_void() {
    let pki = Pki::new("voided");
    let key = csrkit::SigningKey::generate(csrkit::KeyType::P256, &mut SysRng, &Portable).unwrap();
    let refusal = |extensions: &str, end_year: u32| {
        pki.make_with("middle", "root", extensions, "/CN=middle", &format!("-not_after {end_year}0201000000Z"));
        pki.make("low", "middle", CA);
        let (low, own_key) = pki.authority("low");
        let made = low.create_intermediate(&own_key, "next", None, key.public_key(), now(), &mut SysRng);
        made.err().map(|error| error.to_string())
    };
    assert_eq!(refusal(&format!("{CA},pathlen:2"), 2027), None);
    for (extensions, end_year, cause) in [
        (CA, 2026, "expired at 2026-02-01"),
        ("basicConstraints=CA:FALSE", 2027, "is not a CA"),
        (&format!("{CA},pathlen:1"), 2027, "has a path length"),
    ] {
        let message = refusal(extensions, end_year).unwrap();
        assert!(message.contains(&format!("\"CN=middle\" {cause}")), "{message}");
    }
}

#[test]
fn a_signer_shares_a_trusted_ca_that_is_its_own_or_above_it() {
    let pki = Pki::new("vouching");
    for (name, issuer) in [("middle", "root"), ("low", "middle"), ("sibling", "root")] {
        pki.make(name, issuer, CA);
    }
    let [root, middle, low, sibling] =
        ["root", "middle", "low", "sibling"].map(|name| Authority::new(&pki.read(&format!("{name}.crt"))).unwrap());
    let is_shared =
        |own: &Authority, trusted| Signer::new(own.clone()).shared_ca("a", &[("b", trusted)], &Portable).is_some();
    assert_eq!([&root, &middle, &low, &sibling].map(|trusted| is_shared(&low, trusted)), [true, true, true, false]);
    assert!(!is_shared(&middle, &low));
}

#[test]
fn a_certificate_that_go_reads_otherwise_is_not_let_in() {
    let pki = Pki::new("odd-fields");
    let der = der_of(str::from_utf8(&pki.make("leaf", "root", CLIENT)).unwrap());
    let with = |old: &[u8], new: &[u8]| {
        let at = der.windows(old.len()).position(|window| window == old).unwrap();
        [&der[..at], new, &der[at + old.len()..]].concat()
    };
    let (version_3, with_sha256, start) = ([0xa0, 3, 2, 1, 2], [0x3d, 4, 3, 2], b"260101000000Z");
    for odd in [with(&version_3, &[0xa0, 3, 2, 1, 3]), with(&with_sha256, &[0x3d, 4, 3, 3])] {
        assert!(pki.errors(&odd).contains(&"certificate-malformed"));
    }
    assert_eq!(csrkit::inspect_certificate(&with(&version_3, &[0xa0, 3, 2, 1, 0])).unwrap().usages, [""; 0]);
    assert!(csrkit::inspect_certificate(&with(start, b"301301000000Z")).is_err());

    let odd = pki.make("odd", "root", "1.2.3=critical,ASN1:NULL");
    let credential = csrkit::Credential::read(&odd, &pki.read("odd.key"), &Portable).unwrap();
    let refusal = credential.check_fit(&csrkit::Template::new("odd"), &Options::new(), now()).unwrap_err();
    assert!(refusal.to_string().starts_with("Go refuses the certificate"));
}

#[test]
fn an_entry_outlasts_every_certificate_with_its_serial() {
    let pki = Pki::new("same-serial");
    let (ca, key) = pki.authority("root");
    let until =
        |year| pki.make_with("leaf", "root", CLIENT, "/CN=a", &format!("-set_serial 1 -not_after {year}0101000000Z"));
    let mut list = ca.revocations(None, now(), &Portable).unwrap();
    let ends = [2028, 2029, 2028].map(|year| list.add_certificate(&until(year), &Portable).unwrap().not_after.unwrap());
    assert!(ends[0] < ends[1] && ends[1] == ends[2]);
    list.add_serial("1").unwrap();
    list.add_certificate(&until(2030), &Portable).unwrap();
    let entries = list.sign(&key, &mut SysRng).unwrap().info.entries;
    assert_eq!(Vec::from_iter(entries.iter().map(|entry| entry.not_after)), [None]);
}

#[test]
fn an_expired_root_counts_unless_the_bundle_has_it_renewed() {
    let pki = Pki::new("expired-root");
    let leaf = pki.make("leaf", "root", CLIENT);
    let dates = "-not_before 20260101000000Z -not_after 20260201000000Z";
    let expired = shell(&pki.0, &format!("openssl x509 -in root.crt -key root.key {dates}"), b"");
    let judge = |bundle: &[u8]| errors(&Verifier::new(bundle, Purpose::Client).unwrap().verify(&leaf, now()).unwrap());
    assert_eq!(judge(&expired), ["certificate-expired"]);
    assert_eq!(judge(&[expired, pki.read("root.crt")].concat()), [""; 0]);
}

#[test]
fn name_constraints_void_a_certificate_in_verify_and_warn_in_sign() {
    let pki = Pki::new("constraints");
    let rules = "permitted;DNS:example.com,excluded;DNS:secret.example.com,permitted;IP:10.0.0.0/255.0.0.0,\
        permitted;email:.example.com,permitted;email:one@example.org,permitted;URI:.example.com";
    pki.make("root", "root", &format!("{CA} nameConstraints=critical,{rules}"));
    pki.make("middle", "root", CA);
    let ca = pki.authority("middle");
    for (name, is_allowed) in [
        ("DNS:example.com", true),
        ("DNS:a.b.EXAMPLE.com", true),
        ("DNS:badexample.com", false),
        ("DNS:a.secret.example.com", false),
        ("DNS:*.example.com", false),
        ("DNS:*.a.example.com", true),
        ("IP:10.1.2.3", true),
        ("IP:11.1.2.3", false),
        ("IP:::1", false),
        ("email:a@b.example.com", true),
        ("email:a@example.com", false),
        ("email:one@example.org", true),
        ("email:two@example.org", false),
        ("URI:spiffe://user@a.example.com:1/b", true),
        ("URI:spiffe://example.org/a.example.com", false),
        ("URI:urn:example", false),
    ] {
        let request = new_request(&format!("-subj /CN=a -addext 'subjectAltName={name}'"));
        let issued = sign(request, &Options::new().signer("client"), &ca).unwrap();
        let expected = if is_allowed { &[][..] } else { &["ca-name-constraint"] };
        assert_eq!(issued.findings.iter().map(|finding| finding.code).collect::<Vec<_>>(), expected, "{name}");
        assert_eq!(pki.errors(issued.chain_pem.as_bytes()), expected, "{name}");
    }
}

#[test]
fn name_constraints_hold_for_intermediates_and_for_names_with_a_final_dot() {
    let pki = Pki::new("constrained-intermediate");
    pki.make("root", "root", &format!("{CA} nameConstraints=excluded;DNS:example.com"));
    assert_eq!(pki.errors(&pki.make("leaf", "root", "subjectAltName=DNS:a.example.com.")), ["ca-name-constraint"]);
    pki.make("middle", "root", &format!("{CA} subjectAltName=DNS:example.com"));
    assert_eq!(pki.errors(&pki.make("leaf", "middle", CLIENT)), ["ca-name-constraint"]);
}

#[test]
fn a_peer_gets_every_reason_and_dns_is_never_asked() {
    let pki = Pki::new("peers");
    let named = pki.make("member", "root", "subjectAltName=DNS:*.example.com,IP:10.0.0.1");
    let from = |address| pki.verifier(Purpose::Peer).source_ip(address).unwrap();
    let verdict = |verifier: Verifier| verifier.verify(&named, now()).unwrap().verdict;
    assert_eq!(verdict(from("10.0.0.1").allowed_common_names(["other", "member"])), VerificationVerdict::Admitted);
    assert_eq!(verdict(from("10.0.0.2")), VerificationVerdict::Undecided);
    assert_eq!(verdict(from("10.0.0.2").allowed_common_names(["Member"])), VerificationVerdict::Refused);
    for (host, expected) in [
        ("A.example.com.", VerificationVerdict::Admitted),
        ("a.b.example.com", VerificationVerdict::Refused),
        ("member", VerificationVerdict::Refused),
    ] {
        assert_eq!(verdict(from("10.0.0.1").allowed_hostnames([host])), expected, "{host}");
    }

    let wrong = pki.make("stranger", "stranger", "subjectAltName=IP:10.0.0.1 extendedKeyUsage=serverAuth");
    let result = from("10.0.0.2").allowed_common_names(["member"]).verify(&wrong, later(9999)).unwrap();
    let expected =
        ["certificate-expired", "certificate-usages", "ca-wrong", "common-name-not-allowed", "source-ip-mismatch"];
    assert_eq!((errors(&result), result.user), (expected.to_vec(), None));
}

#[test]
fn a_list_grows_and_drops_only_what_is_known_to_have_expired() {
    let pki = Pki::new("revocation");
    let (ca, key) = pki.authority("root");
    let short = pki.make_with("short", "root", CLIENT, "/CN=short", "-not_after 20270201000000Z -set_serial 0x80ff");
    pki.make("middle", "root", CA);
    let below = pki.make("leaf", "middle", CLIENT);

    let mut first = ca.revocations(None, now(), &Portable).unwrap();
    first.add_certificate(&short, &Portable).unwrap();
    first.add_certificate(&pki.read("middle.crt"), &Portable).unwrap();
    let mut by_number = ca.revocations(None, now(), &Portable).unwrap();
    assert_eq!(by_number.add_serial("0x00:80:FF").unwrap().serial, "80ff");
    for spelling in ["abc", "0x00:0A:BC"] {
        assert_eq!(first.add_serial(spelling).unwrap().serial, "0abc");
    }
    assert!(first.add_certificate(&below, &Portable).is_err() && first.add_serial("12g").is_err());
    let first = first.sign(&key, &mut SysRng).unwrap();
    let text = String::from_utf8(shell(&pki.0, "openssl crl -inform DER -CAfile root.crt -text", &first.der)).unwrap();
    assert!(text.contains("Version 2") && text.contains("Serial Number: 80FF"), "{text}");
    let verifier = pki.verifier(Purpose::Peer).crl(&first.der).unwrap();
    for leaf in [&short, &below] {
        assert_eq!(errors(&verifier.verify(leaf, now()).unwrap()), ["certificate-revoked"]);
    }

    let second = ca.revocations(Some(&first.der), later(100), &Portable).unwrap().sign(&key, &mut SysRng).unwrap();
    assert_eq!((&second.dropped[..], &second.info.entries[..]), first.info.entries.split_at(1));
    assert_eq!((first.info.entries.len(), second.info.number.unwrap().as_str()), (3, "02"));
    assert!(pki.authority("middle").0.revocations(Some(&first.der), now(), &Portable).is_err());
}

#[test]
fn a_bundle_is_the_same_however_its_cas_were_given() {
    let pki = Pki::new("merged-bundles");
    let (root, team, leaf) = (pki.read("root.crt"), pki.make("a-team", "root", CA), pki.make("leaf", "root", CLIENT));
    let merge = |files: &[&[u8]]| {
        let mut bundler = Bundler::new();
        let warnings: Vec<_> = files.iter().flat_map(|file| bundler.add(file).unwrap()).collect();
        assert_eq!(bundler.to_bundle().unwrap().findings, warnings);
        (bundler, warnings.len())
    };
    let pem = |bundler: &Bundler| bundler.to_bundle().unwrap().pem.into_bytes();
    let (mut bundler, warnings) =
        merge(&[&root, &leaf, &pki.read("root.key"), &team, &der_of(str::from_utf8(&root).unwrap())]);
    assert_eq!((pem(&bundler), warnings), ([&team[..], &root].concat(), 2));
    assert_eq!(pem(&merge(&[&team, &[root.clone(), pki.read("root.key")].concat()]).0), pem(&bundler));

    assert_eq!(bundler.remove(&team).unwrap()[0].code, "bundle-still-trusts");
    assert_eq!((pem(&bundler), bundler.to_bundle().unwrap().findings.len()), (root, 3));
    bundler.drop_expired(later(9999));
    assert!(bundler.to_bundle().is_err());
}

#[test]
fn a_list_warns_of_what_may_not_be_meant_and_takes_no_strangers_list() {
    let pki = Pki::new("lists");
    let (ca, key) = pki.authority("root");
    let warnings = |(ca, key): &(Authority, csrkit::SigningKey), serial: &str| {
        let mut list = ca.revocations(Some(b""), now(), &Portable).unwrap();
        list.add_serial(serial).ok()?;
        Some(Vec::from_iter(list.sign(key, &mut SysRng).unwrap().findings.iter().map(|finding| finding.code)).join(" "))
    };
    let root = pki.authority("root");
    for serial in ["9", "0x10", "1a", "0", &"f".repeat(40)] {
        assert_eq!(warnings(&root, serial).unwrap(), "crl-unread", "{serial}");
    }
    assert_eq!(warnings(&root, "10").unwrap(), "serial-ambiguous crl-unread");
    assert_eq!([warnings(&root, ""), warnings(&root, &"f".repeat(41))], [None, None]);
    pki.make("middle", "root", &format!("{CA} keyUsage=keyCertSign"));
    assert_eq!(warnings(&pki.authority("middle"), "9").unwrap(), "crl-unread certificate-usages");

    let mut list = ca.revocations(None, now(), &Portable).unwrap();
    assert!(list.add_certificate(&pki.read("root.crt"), &Portable).is_err());
    assert_eq!(list.add_serial("0x000").unwrap().serial, "00");
    let end =
        list.add_certificate(&pki.make_with("a", "root", CLIENT, "/CN=a", "-days 700"), &Portable).unwrap().not_after;
    let list = list.sign(&key, &mut SysRng).unwrap();
    assert_eq!(serde_json::json!(list)["der"], serde_json::json!(list.der));
    let at_the_end = ca.revocations(Some(&list.der), end.unwrap(), &Portable).unwrap().sign(&key, &mut SysRng).unwrap();
    assert_eq!(at_the_end.dropped, []);

    pki.make("root", "root", CA);
    let (namesake, other_key) = pki.authority("root");
    assert!(namesake.revocations(Some(&list.der), now(), &Portable).is_err());
    assert!(ca.revocations(None, now(), &Portable).unwrap().sign(&other_key, &mut SysRng).is_err());
}

#[test]
fn a_server_whose_name_was_not_checked_says_so() {
    let pki = Pki::new("unnamed-server");
    let server = pki.make("server", "root", "subjectAltName=DNS:a.example.com");
    let unchecked = pki.verifier(Purpose::Server).verify(&server, now()).unwrap();
    let [finding] = &unchecked.findings[..] else { panic!("{:?}", unchecked.findings) };
    assert_eq!((finding.code, finding.option), ("hostname-unchecked", Some("allowedHostnames")));
    assert!(finding.message.contains("a.example.com") && unchecked.summary.contains("only if"));

    let checked = pki.verifier(Purpose::Server).allowed_hostnames(["a.example.com"]).verify(&server, now()).unwrap();
    assert!(checked.ok && checked.findings.is_empty());
}

#[test]
fn an_empty_allow_list_or_name_is_an_error() {
    let pki = Pki::new("empty-allow-list");
    let nameless = pki.make_with("leaf", "root", CLIENT, "/O=strangers", "-not_after 20300101000000Z");
    for purpose in [Purpose::Client, Purpose::Server, Purpose::Peer] {
        for list in [vec![], vec![""], vec![" "], vec![","], vec!["member,"], vec!["member", ""]] {
            for (option, verifier) in [
                ("allowedCommonNames", pki.verifier(purpose).allowed_common_names(list.clone())),
                ("allowedHostnames", pki.verifier(purpose).allowed_hostnames(list.clone())),
            ] {
                assert_eq!(verifier.verify(&nameless, now()).unwrap_err().option(), Some(option), "{list:?}");
            }
        }
    }
}
