//! Input past the limits is refused by name, and no mutation of a request or a CA panics.

use std::sync::LazyLock;

use csrkit::{Authority, CLIENT, InputErrorKind, Options, Portable, SigningKey, Verdict, limits};
use der::Encode;
use der::asn1::UintRef;
use getrandom::SysRng;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

use crate::common::*;
use crate::forge::*;

const KIND: &str = "kind: CertificateSigningRequest\n";

#[test]
fn input_past_a_limit_is_refused_by_name() {
    let filler = |length| "A".repeat(length);
    let bomb: String = (1..12).map(|n| format!("a{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(9))).collect();
    let wide_bomb = format!("kind: List\nx: &x {}\nitems:\n{}", filler(1 << 20), "- [*x]\n".repeat(400));
    let deep_blocks: String = (0..70).map(|depth| format!("{}a:\n", " ".repeat(depth))).collect();
    for (input, limit) in [
        (filler(limits::INPUT_BYTES + 1), "256 MiB"),
        (
            format!(
                "-----BEGIN CERTIFICATE REQUEST-----\n{}\n-----END CERTIFICATE REQUEST-----\n",
                filler(limits::REQUEST_BYTES)
            ),
            "2 MiB",
        ),
        (format!("{KIND}a: {}", filler(limits::MANIFEST_BYTES)), "4 MiB"),
        (format!("{KIND}a: [[{}]]", "1,".repeat(limits::MANIFEST_BYTES)), "within brackets"),
        (format!("{{\"items\": [{{\"a\": \"{}\"}}]}}", filler(limits::MANIFEST_BYTES)), "4 MiB"),
        (format!("{KIND}items:\n{}", "- {}\n".repeat(1 << 20)), "4 MiB"),
        (format!("a0: &a0 lol\n{bomb}"), "alias"),
        (wide_bomb, "alias"),
        ("[".repeat(100_000), "64 levels"),
        (format!("a: {}", "[".repeat(100_000)), "64 levels"),
        (deep_blocks, "64 levels"),
    ] {
        let error = read_error(&input);
        assert_eq!(error.kind(), InputErrorKind::Limit, "{error}");
        assert!(error.to_string().contains(limit), "{error}");
    }
    let report =
        check(manifest(filler(limits::REQUEST_BYTES + 1), CLIENT, &["client auth"]).to_string(), &Options::new());
    assert_eq!(codes(&report), ["request-too-large"]);
}

#[test]
fn a_list_may_be_larger_than_a_manifest() {
    let item = format!("- {KIND}  a: {}\n", "A".repeat(1 << 20));
    assert_eq!(csrkit::read(format!("kind: List\nitems:\n{}", item.repeat(5)).as_bytes()).unwrap().len(), 5);
}

#[test]
fn an_rsa_modulus_past_the_limit_is_refused_by_name() {
    let number = |bytes: &[u8]| UintRef::new(bytes).unwrap().to_der().unwrap();
    let bits = |bytes: &[u8]| element(0x03, [&[0], bytes].concat());
    let pkcs1 = |last: u8| sequence([vec![6, 9, 42, 134, 72, 134, 247, 13, 1, 1, last, 5, 0]]);
    let judge = |modulus: &[u8]| {
        let key = sequence([pkcs1(1), bits(&sequence([number(modulus), number(&[3])]))]);
        let info = sequence([number(&[0]), sequence([]), key, vec![0xa0, 0]]);
        check(sequence([info, pkcs1(11), bits(&vec![1; modulus.len()])]), &Options::new()).message
    };
    assert!(judge(&[0xff; 2048]).contains("does not verify"));
    assert!(judge(&[1; 2049]).contains("limit for a modulus is 16384 bits"));
}

#[test]
fn a_request_of_27500_names_is_issued() {
    let names: String = (0..27_500).map(|n| format!("DNS.{n}=node-{n:05}.example\n")).collect();
    let config = format!("[req]\nreq_extensions=e\n[e]\nsubjectAltName=@names\n[names]\n{names}");
    let pem = shell(
        &testdata("conformance"),
        "openssl req -new -key ca/p256.key -subj /CN=a -config /dev/stdin",
        config.as_bytes(),
    );
    let certificate =
        sign(manifest(pem, CLIENT, &["client auth"]).to_string(), &Options::new(), &load_ca("p256")).unwrap();
    assert!(der_of(&certificate.pem).windows(18).any(|name| name == b"node-27499.example"));
}

static CA: LazyLock<(Authority, SigningKey)> = LazyLock::new(|| load_ca("p256"));

static SAMPLES: LazyLock<Vec<Vec<u8>>> = LazyLock::new(|| {
    let mut paths: Vec<_> = std::fs::read_dir(testdata("inputs")).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths.iter().map(|path| std::fs::read(path).unwrap()).collect()
});

static REQUESTS: LazyLock<Vec<Vec<u8>>> = LazyLock::new(issued_requests);

/// Where to edit, how many bytes to remove, and what to put there.
fn edits() -> impl Strategy<Value = Vec<(Index, usize, Vec<u8>)>> {
    let tokens = [
        "\n",
        ": ",
        "- ",
        "&a ",
        "*a",
        "<<: ",
        "[",
        "{",
        "\"",
        "\\u",
        "-----",
        "-----BEGIN ",
        "\n-----END ",
        "---\n",
        "é",
        "!!binary ",
        "=",
        "? ",
    ];
    let inserted = prop_oneof![
        prop::collection::vec(any::<u8>(), 0..3),
        prop::sample::select(tokens.to_vec()).prop_map(Vec::from)
    ];
    prop::collection::vec((any::<Index>(), prop_oneof![4 => 0..3usize, 1 => 0..400usize], inserted), 1..5)
}

fn mutate(original: &[u8], edits: Vec<(Index, usize, Vec<u8>)>) -> Vec<u8> {
    let mut bytes = original.to_vec();
    for (at, removed, inserted) in edits {
        let start = at.index(bytes.len() + 1);
        bytes.splice(start..bytes.len().min(start + removed), inserted);
    }
    bytes
}

fn run_through(input: &[u8]) {
    for request in csrkit::read(input).into_iter().flatten() {
        let inspected = request.inspect(&Portable);
        for options in [Options::new(), Options::new().signer(CLIENT)] {
            let Ok(report) = request.check(&options, &Gullible) else { continue };
            assert_eq!(report.request.is_some(), inspected.is_ok());
            assert!(report.verdict == Verdict::Ignored || has_fault(&report) == (report.verdict != Verdict::Accepted));
            assert!(
                report
                    .findings
                    .iter()
                    .all(|finding| !finding.help.is_empty() && csrkit::printable(&finding.message) == finding.message)
            );
            let _ = request.to_manifest(&report).map(|manifest| manifest.to_yaml());
            let decision = csrkit::Signer::new(CA.0.clone()).decide(&request, &options, now(), &mut SysRng, &Gullible);
            assert!(decision.err().is_none_or(|error| error.kind() == csrkit::InputErrorKind::Call));
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 4000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_mutation_of_a_file_panics(sample: Index, edits in edits()) {
        let input = mutate(sample.get::<Vec<u8>>(&SAMPLES), edits);
        run_through(&input);
        let _ = csrkit::read_object(&String::from_utf8_lossy(&input));
        let _ = Authority::with_key(&file("inputs/ca-p256.crt"), &input, None, &Portable);
        let _ = Authority::new(&input);
    }

    #[test]
    fn no_mutation_of_a_request_panics(sample: Index, changes in prop::collection::vec(any::<(Index, u8)>(), 1..4), edits in edits()) {
        let mut der = sample.get(&REQUESTS).clone();
        for (at, byte) in changes {
            *at.get_mut(&mut der) = byte;
        }
        run_through(&der);
        run_through(&mutate(&der, edits));
    }
}
