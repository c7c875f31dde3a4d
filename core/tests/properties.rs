//! What holds for every certificate, on seeded random requests. x509-cert, OpenSSL and Go read the results.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::sync::LazyLock;
use std::time::Duration;

use csrkit::{
    Authority, CLIENT, Certificate, Decision, Issued, KUBELET_CLIENT, KUBELET_SERVING, LEGACY_UNKNOWN, Options, Policy,
    Signer, SigningKey, Timestamp, Unsigned,
};
use der::Decode;
use der::oid::ObjectIdentifier;
use getrandom::SysRng;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use x509_cert::ext::pkix::name::GeneralName;
use x509_cert::ext::pkix::{BasicConstraints, ExtendedKeyUsage, KeyUsage, SubjectAltName};

use crate::common::*;
use crate::forge::*;

const IP: u8 = 0x87;
const ISSUED_KINDS: [(&[u8], &str); 5] =
    [(COMMON_NAME, "CN"), (ORGANIZATION, "O"), (&[85, 4, 11], "OU"), (&[85, 4, 7], "L"), (&[85, 4, 5], "serialNumber")];
const SURNAME: &[u8] = &[85, 4, 4];

static CA: LazyLock<(Authority, SigningKey)> = LazyLock::new(|| load_ca("p256"));

fn attribute() -> impl Strategy<Value = (&'static [u8], u8, Vec<u8>)> {
    let kinds = [&ISSUED_KINDS.map(|(oid, _)| oid)[..], &[SURNAME, COMMON_NAME, ORGANIZATION, ORGANIZATION]].concat();
    let words = vec!["", "a", "é", "a, O=b", "a\0", "system:masters", "system:nodes", "system:node:a"];
    // UTF8, Printable, T61, IA5, Visible, Universal, BMP, and an OCTET STRING.
    let tags = vec![UTF8, UTF8, 0x13, 0x14, 0x16, 0x1a, 0x1c, 0x1e, 0x04];
    (select(kinds), select(tags), select(words)).prop_map(|(kind, tag, word)| {
        let value = match tag {
            0x1c => word.chars().flat_map(|c| u32::from(c).to_be_bytes()).collect(),
            0x1e => word.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            _ => word.into(),
        };
        (kind, tag, value)
    })
}

fn alt_name() -> impl Strategy<Value = (u8, Vec<u8>)> {
    let text = |tag, words: &[&'static str]| select(words.to_vec()).prop_map(move |word| (tag, word.into()));
    prop_oneof![
        4 => text(DNS, &["a", "A.example", "*.example", "", "a b"]),
        1 => text(EMAIL, &["a@example", ""]),
        1 => text(URI, &["spiffe://a/b", "HTTP://a/b c", "urn:a#", "a://u:%41@b:1/?é"]),
        1 => any::<[u8; 4]>().prop_map(|address| (IP, address.into())),
        1 => any::<Ipv6Addr>().prop_map(|address| (IP, address.octets().into())),
        // A registeredID, and a dNSName that is wrongly constructed.
        1 => select(vec![(0x88, vec![42]), (0xa2, element(0x16, "hidden"))]),
    ]
}

/// A request that is near to what its signer takes.
fn signer_and_request() -> impl Strategy<Value = (&'static str, Forged)> {
    let requested = vec![
        (&[85, 29, 19][..], sequence([element(0x01, [0xff])])),
        (&[85, 29, 15], element(0x03, [1, 0x06])),
        (&[85, 29, 37], sequence([element(0x06, [85, 29, 37, 0])])),
        (&[85, 29, 14], element(0x04, [7; 20])),
        (&[42, 3], vec![5, 0]),
    ];
    let parts = (
        select(vec![CLIENT, KUBELET_CLIENT, KUBELET_SERVING, LEGACY_UNKNOWN]),
        prop::collection::vec((attribute(), any::<prop::sample::Index>()), 0..4),
        prop::collection::vec(alt_name(), 0..3),
        prop::sample::subsequence(requested, 0..=5),
    );
    parts.prop_map(|(signer, attributes, names, extensions)| {
        let mut subject =
            vec![(ORGANIZATION, UTF8, "system:nodes".into()), (COMMON_NAME, UTF8, "system:node:b".into())];
        for (attribute, place) in attributes {
            subject.insert(place.index(subject.len() + 1), attribute);
        }
        (signer, Forged { subject, names, extensions })
    })
}

fn decide(input: impl AsRef<[u8]>, options: &Options, ca: &Authority, now: Timestamp) -> Option<Unsigned<Issued>> {
    match Signer::new(ca.clone()).decide(&request(input), options, now, &mut SysRng, &Gullible) {
        Ok(Decision::Issue(unsigned)) => Some(unsigned),
        _ => None,
    }
}

/// The signature is all zeros, which costs nothing.
fn issue_at(input: impl AsRef<[u8]>, options: &Options, ca: &Authority, now: Timestamp) -> Option<Issued> {
    Some(decide(input, options, ca, now)?.finish(&[0; 64], &Gullible).unwrap())
}

fn issue(input: impl AsRef<[u8]>, options: &Options) -> Option<Issued> {
    issue_at(input, options, &CA.0, now())
}

fn parse(certificate: &Certificate) -> x509_cert::TbsCertificate {
    x509_cert::Certificate::from_der(&der_of(&certificate.pem)).unwrap().tbs_certificate().clone()
}

fn subject_of(certificate: &x509_cert::TbsCertificate) -> Vec<(&'static str, String)> {
    let kind = |oid: ObjectIdentifier| ISSUED_KINDS.iter().find(|(known, _)| *known == oid.as_bytes()).unwrap().1;
    let attributes = certificate.subject().iter();
    attributes.map(|attribute| (kind(attribute.oid), str::from_utf8(attribute.value.value()).unwrap().into())).collect()
}

fn names_of(certificate: &x509_cert::TbsCertificate) -> Vec<(u8, String)> {
    let names = certificate.get_extension::<SubjectAltName>().unwrap().map(|(_, names)| names.0).unwrap_or_default();
    let text = |name| match name {
        GeneralName::DnsName(name) => (DNS, name.to_string()),
        GeneralName::Rfc822Name(address) => (EMAIL, address.to_string()),
        GeneralName::UniformResourceIdentifier(uri) => (URI, uri.to_string()),
        GeneralName::IpAddress(address) => match <[u8; 4]>::try_from(address.as_bytes()) {
            Ok(v4) => (IP, IpAddr::from(v4).to_string()),
            Err(_) => (IP, IpAddr::from(<[u8; 16]>::try_from(address.as_bytes()).unwrap()).to_string()),
        },
        other => panic!("{other:?}"),
    };
    names.into_iter().map(text).collect()
}

/// The same cases in every run.
fn samples<T>(count: usize, strategy: impl Strategy<Value = T>) -> impl Iterator<Item = T> {
    let mut runner = TestRunner::deterministic();
    (0..count).map(move |_| strategy.new_tree(&mut runner).unwrap().current())
}

#[test]
fn nothing_reaches_a_certificate_that_the_checks_did_not_see() {
    let mut issued = 0;
    for (signer, forged) in samples(2000, signer_and_request()) {
        let Some(result) = issue(forged.der(), &Options::new().signer(signer)) else { continue };
        let (seen, certificate) = (result.report.request.unwrap(), parse(&result.certificate));
        issued += 1;

        let (mut subject, names) = (subject_of(&certificate), names_of(&certificate));
        let kept = seen.subject_attributes.iter().filter(|attribute| attribute.issued);
        let mut kept: Vec<_> = kept.map(|attribute| (&*attribute.name, attribute.value.clone())).collect();
        kept.sort();
        subject.sort();
        assert_eq!(subject, kept, "{forged:?}");
        let lists = [(DNS, seen.dns_names), (EMAIL, seen.email_addresses), (IP, seen.ip_addresses), (URI, seen.uris)];
        let listed = lists.into_iter().flat_map(|(tag, list)| list.into_iter().map(move |name| (tag, name)));
        assert_eq!(names, Vec::from_iter(listed), "{forged:?}");

        // Whatever was wished for: key usage, extended usage, basic constraints, the CA's key identifier and names.
        let extensions = certificate.extensions().unwrap().iter().map(|extension| extension.extn_id.as_bytes());
        assert!(extensions.into_iter().all(|oid| matches!(oid, [85, 29, 15 | 37 | 19 | 35 | 17])), "{forged:?}");
        assert!(!certificate.get_extension::<BasicConstraints>().unwrap().unwrap().1.ca);
        assert!(!certificate.get_extension::<KeyUsage>().unwrap().unwrap().1.key_cert_sign());
        let purposes = certificate.get_extension::<ExtendedKeyUsage>().unwrap().map(|(_, usage)| usage.0);
        let purposes = Vec::from_iter(purposes.iter().flatten().map(ToString::to_string)).join(" ");

        // The signer's rules hold for the certificate itself.
        let values = |kind| Vec::from_iter(subject.iter().filter(|pair| pair.0 == kind).map(|pair| pair.1.as_str()));
        let is_node =
            values("O") == ["system:nodes"] && matches!(values("CN")[..], [name] if name.starts_with("system:node:"));
        let are_hosts = !names.is_empty() && names.iter().all(|(tag, _)| [DNS, IP].contains(tag));
        let (server, client) = ("1.3.6.1.5.5.7.3.1", "1.3.6.1.5.5.7.3.2");
        let holds = match signer {
            CLIENT => !values("O").contains(&"system:masters") && purposes == client,
            KUBELET_CLIENT => is_node && names.is_empty() && purposes == client,
            KUBELET_SERVING => is_node && are_hosts && purposes == server,
            _ => purposes.is_empty(),
        };
        assert!(holds, "{signer}: {forged:?}");
    }
    assert!((700..1700).contains(&issued), "{issued}");
}

#[test]
fn openssl_and_go_parse_what_we_issue() {
    let cas = ["p256", "p384", "rsa2048", "ed25519"].map(load_ca);
    let sign = |((signer, forged), (ca, key)): ((&str, Forged), &(Authority, SigningKey))| {
        let unsigned = decide(forged.der(), &Options::new().signer(signer), ca, now())?;
        Some(unsigned.sign(key, &mut SysRng).unwrap().certificate)
    };
    let issued: Vec<Certificate> =
        samples(600, signer_and_request()).zip(cas.iter().cycle()).filter_map(sign).collect();
    let pem: String = issued.iter().map(|certificate| certificate.pem.as_str()).collect();
    assert!(issued.len() > 200);

    let folder = scratch("outside-readers");
    std::fs::write(folder.join("issued.pem"), pem).unwrap();
    let text = shell(&folder, "openssl storeutl -noout -text -certs issued.pem", b"");
    assert!(text.ends_with(format!("Total found: {}\n", issued.len()).as_bytes()));
    std::fs::write(folder.join("serials.go"), include_str!("serials.go")).unwrap();
    let serials = String::from_utf8(shell(&folder, "go run serials.go <issued.pem", b"")).unwrap();
    assert!(serials.lines().eq(issued.iter().map(|certificate| &certificate.serial)));
}

/// The manual's words for a pattern, by trying every split.
fn matches_naively(pattern: &[u8], value: &[u8], not_by_star: &[u8]) -> bool {
    match pattern {
        [] => value.is_empty(),
        [b'*', rest @ ..] => (1..=value.len())
            .take_while(|length| !not_by_star.contains(&value[length - 1]))
            .any(|length| matches_naively(rest, &value[length..], not_by_star)),
        [literal, rest @ ..] => value.first() == Some(literal) && matches_naively(rest, &value[1..], not_by_star),
    }
}

#[test]
fn no_policy_issues_a_name_outside_its_patterns() {
    let piece =
        |pieces: &[&'static str]| prop::collection::vec(select(pieces.to_vec()), 1..4).prop_map(|all| all.concat());
    let patterns = piece(&["a", "b", "*", "*", ".*", ".a", "*.b", "/", "@"]);
    // Mostly the pattern is filled in as it is; else with something before it, after it or in place of a letter.
    let twists = select(vec!["{}", "{}", "{}", "{}", "{}", "b{}", "{}b", "{}.b", "{}/b", "swap"]);
    let fillings = piece(&["a", "a", "a", "b", "B", "c", "c", ".", "*", "@", "/", "?", "#", "%2e", " ", "system:"]);
    let fields = [
        ("commonNames", UTF8, "", &b"*@"[..]),
        ("dnsNames", DNS, "", b"*@."),
        ("emailAddresses", EMAIL, "a@", b"*@"),
        ("uris", URI, "spiffe://a/", b"*@/?#"),
        ("uris", URI, "spiffe://", b"*@/?#"),
    ];
    let mut issued = 0;
    for ((key, tag, start, not_by_star), pattern, filling, twist) in
        samples(5000, (select(fields.to_vec()), patterns, fillings, twists))
    {
        let filled = pattern.replace('*', &filling);
        let twisted = if twist == "swap" { filled.replacen('a', "b", 1) } else { twist.replace("{}", &filled) };
        let (pattern, value) = (format!("{start}{pattern}"), format!("{start}{twisted}").into_bytes());
        let (forged, unnamed) = match tag {
            UTF8 => (Forged { subject: vec![(COMMON_NAME, UTF8, value)], ..Forged::default() }, ""),
            _ => (Forged { names: vec![(tag, value)], ..Forged::default() }, "commonNames: [''],"),
        };
        let Ok(policy) = own_policy(&format!("{unnamed} {key}: ['{pattern}']")) else { continue };
        let Some(result) = issue(forged.der(), &Options::new().signer(OWN_SIGNER).policy(policy)) else { continue };
        let certificate = parse(&result.certificate);
        let subject = subject_of(&certificate).into_iter().map(|(_, value)| (UTF8, value));
        let [(kind, name)] = &Vec::from_iter(subject.chain(names_of(&certificate)))[..] else { panic!("{forged:?}") };
        let name = if tag == DNS { name.to_lowercase() } else { name.clone() };
        assert!(*kind == tag && matches_naively(pattern.as_bytes(), name.as_bytes(), not_by_star), "{pattern}: {name}");
        assert!(!name.starts_with("system:"), "{pattern}: {name}");
        issued += 1;
    }
    assert!((500..3000).contains(&issued), "{issued}");
}

/// Whatever a caller can say, and a manifest too, around requests that some signer would issue.
#[test]
fn under_a_policy_no_call_issues_outside_it() {
    use prop::option::weighted;
    const YEAR: i64 = 365 * 86_400;
    let policy = own_policy(
        "commonNames: ['{username}'], organizations: [dev], dnsNames: ['{username}.example'], maxDuration: 1h",
    );
    let policy = policy.unwrap();

    let signers = || {
        let others = vec![CLIENT, KUBELET_CLIENT, KUBELET_SERVING, LEGACY_UNKNOWN, "client", "example.com/other"];
        prop_oneof![Just(OWN_SIGNER), select(others)]
    };
    let usages = || {
        let others =
            vec![vec!["client auth"], vec!["digital signature", "client auth"], vec!["server auth", "cert sign"]];
        prop_oneof![Just(vec!["digital signature", "server auth"]), select(others)]
    };
    let users = || select(vec!["alice", "alice", "alice", "bob", "system:node:a"]);
    let requests = select(vec![
        ("dev", "alice", None),
        ("dev", "alice", Some("alice.example")),
        ("dev", "alice", Some("bob.example")),
        ("kubeadm:cluster-admins", "alice", None),
        ("system:nodes", "system:node:a", None),
        ("system:nodes", "system:node:a", Some("a")),
    ]);
    let manifests = weighted(0.5, (signers(), usages(), weighted(0.8, users())));
    let calls = (weighted(0.7, signers()), weighted(0.2, usages()), weighted(0.6, users()), any::<[bool; 3]>());

    let (mut issued, mut issued_without_policy) = (0, 0);
    for case in samples(6000, (requests, manifests, calls)) {
        let ((group, user, host), in_manifest, (signer, usages, requester, [trusts, ignores_status, is_long])) =
            case.clone();
        let subject = vec![(ORGANIZATION, UTF8, group.into()), (COMMON_NAME, UTF8, user.into())];
        let forged =
            Forged { subject, names: Vec::from_iter(host.map(|host| (DNS, host.into()))), ..Forged::default() };
        let pem = format!(
            "-----BEGIN CERTIFICATE REQUEST-----\n{}\n-----END CERTIFICATE REQUEST-----\n",
            base64(forged.der())
        );
        let mut input = pem.clone();
        let mut vouched_for = requester;
        if let Some((signer, usages, username)) = in_manifest {
            let mut object = manifest(&pem, signer, &usages);
            object["spec"]["username"] = username.into();
            input = object.to_string();
            if trusts {
                vouched_for = username;
            }
        }

        let mut options = Options::new().trust_requester(trusts).ignore_status(ignores_status);
        options = signer.into_iter().fold(options, Options::signer);
        options = usages.into_iter().fold(options, Options::usages);
        options = requester.into_iter().fold(options, Options::requester);
        if is_long {
            options = options.expiration_seconds(YEAR);
        }
        issued_without_policy += usize::from(issue(&input, &options).is_some());
        let Some(Issued { certificate, .. }) = issue(&input, &options.policy(policy.clone())) else { continue };
        issued += 1;

        let parsed = parse(&certificate);
        let user = vouched_for.unwrap_or_else(|| panic!("nobody vouched for the requester: {case:?}"));
        assert_eq!(subject_of(&parsed), [("O", "dev".into()), ("CN", user.into())], "{case:?}");
        assert!(names_of(&parsed).iter().all(|name| *name == (DNS, format!("{user}.example"))), "{case:?}");
        let usages = csrkit::inspect_certificate(certificate.pem.as_bytes()).unwrap().usages;
        assert_eq!(usages, ["digital signature", "server auth"], "{case:?}");
        assert!(certificate.not_after.unix() <= now().unix() + 3600, "{case:?}");
    }
    assert!(issued > 100 && issued_without_policy > 100, "{issued} and {issued_without_policy}");
}

#[test]
fn no_policy_issues_an_address_outside_its_range() {
    let mut issued = 0;
    for (base, bits, flipped, is_mapped) in samples(500, any::<(u32, u8, u8, bool)>()) {
        let (bits, flipped) = (bits % 32 + 1, flipped % 32);
        let range = Ipv4Addr::from_bits(base >> (32 - bits) << (32 - bits));
        let address = Ipv4Addr::from_bits(base ^ (1 << 31 >> flipped));
        let octets = if is_mapped { address.to_ipv6_mapped().octets().into() } else { address.octets().into() };
        let policy: Policy = own_policy(&format!("commonNames: [''], ipAddresses: ['{range}/{bits}']")).unwrap();
        let forged = Forged { names: vec![(IP, octets)], ..Forged::default() };
        let is_issued = issue(forged.der(), &Options::new().signer(OWN_SIGNER).policy(policy)).is_some();
        assert_eq!(is_issued, flipped >= bits, "{address} and {range}/{bits}");
        issued += usize::from(is_issued);
    }
    assert!((100..400).contains(&issued), "{issued}");
}

#[test]
fn no_lifetime_passes_the_cas_or_any_maximum() {
    let seconds = || prop_oneof![600..700_u64, 28_700..28_900_u64, 600..1_u64 << 31];
    let before_the_end = prop_oneof![-3..3_i64, 0..30_000_i64, 0..1_i64 << 30];
    let longest = prop_oneof![seconds(), 1..600_u64, Just(u64::MAX)];
    let cases = (prop::option::of(seconds()), prop::option::of(seconds()), longest, before_the_end);
    for case @ (asked, by_policy, by_ca, left) in samples(2000, cases) {
        let limit = by_policy.map(|seconds| format!("maxDuration: {seconds}s")).unwrap_or_default();
        let mut options =
            Options::new().signer(OWN_SIGNER).policy(own_policy(&format!("commonNames: [''], {limit}")).unwrap());
        if let Some(seconds) = asked {
            options = options.duration(Duration::from_secs(seconds));
        }
        let ca = CA.0.clone().max_duration(Duration::from_secs(by_ca));
        let now = Timestamp::from_unix(ca.not_after().unix() - left).unwrap();
        let certificate = issue_at(Forged::default().der(), &options, &ca, now).map(|issued| issued.certificate);
        assert_eq!(certificate.is_some(), left > 0, "{case:?}");

        let Some(certificate) = certificate else { continue };
        let end = parse(&certificate).validity().not_after.to_unix_duration().as_secs();
        let granted = end - now.unix().cast_unsigned();
        let least = [asked, by_policy].into_iter().flatten().fold(by_ca, u64::min).min(left.cast_unsigned());
        assert!(granted <= least && granted + 300 >= least && granted > 0, "{granted} for {case:?}");
    }
}

#[cfg(feature = "aws-lc-rs")]
#[test]
fn both_providers_agree() {
    let requests = issued_requests();
    let changes = prop::collection::vec((0..80_usize, 0..8_u8), 0..2);
    let mut valid = 0;
    for (mut der, changes) in samples(1000, (select(requests), changes)) {
        // In and around the signature.
        for (from_the_end, bit) in changes {
            *der.iter_mut().nth_back(from_the_end).unwrap() ^= 1 << bit;
        }
        let pem = format!("-----BEGIN CERTIFICATE REQUEST-----\n{}\n-----END CERTIFICATE REQUEST-----\n", base64(&der));
        let report = |crypto| serde_json::json!(request(&pem).check(&Options::new(), crypto).unwrap());
        let portable = report(&csrkit::Portable);
        assert_eq!(report(&csrkit::AwsLc), portable);
        valid += usize::from(portable["request"]["signatureValid"] == true);
    }
    assert!((300..700).contains(&valid), "{valid}");
}
