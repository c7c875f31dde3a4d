//! One issuance, beside the signature check and the signature that it cannot do without.
//!
//! The request is P-256, with a node's subject, two DNS names and an address; so is the CA.

use std::hint::black_box;
use std::time::{Duration, Instant};

use aws_lc_rs::rand::SystemRandom;
use aws_lc_rs::signature::{
    ECDSA_P256_SHA256_ASN1, ECDSA_P256_SHA256_ASN1_SIGNING, EcdsaKeyPair, KeyPair, UnparsedPublicKey,
};
use criterion::Criterion;
use csrkit::{Authority, AwsLc, KUBELET_SERVING, Options, Timestamp};
use getrandom::SysRng;

const REQUEST: &[u8] = include_bytes!("../examples/kubelet-serving.csr");
const ROUNDS: usize = 200;
const CALLS_PER_ROUND: u32 = 50;

fn main() {
    let now = Timestamp::now().unwrap();
    let (ca, key) = Authority::throwaway(now, &mut SysRng, &AwsLc).unwrap();
    let options = Options::new().signer(KUBELET_SERVING);
    let issue = || {
        let request = csrkit::read(black_box(REQUEST)).unwrap().single().unwrap();
        let checked = request.check(&options, &AwsLc).unwrap().into_checked().unwrap();
        let unsigned = ca.prepare(&checked, now, &mut SysRng).unwrap();
        black_box(unsigned.sign(&key, &mut SysRng).unwrap().pem);
    };

    // Messages of the sizes that a request and a certificate have.
    let (signed, to_sign) = ([1; 200], [2; 380]);
    let [requester, signer] = [(); 2].map(|()| EcdsaKeyPair::generate(&ECDSA_P256_SHA256_ASN1_SIGNING).unwrap());
    let proof = requester.sign(&SystemRandom::new(), &signed).unwrap();
    let bare = || {
        let key = UnparsedPublicKey::new(&ECDSA_P256_SHA256_ASN1, requester.public_key().as_ref());
        key.verify(black_box(&signed), proof.as_ref()).unwrap();
        black_box(signer.sign(&SystemRandom::new(), black_box(&to_sign)).unwrap());
    };

    let mut criterion = Criterion::default().configure_from_args();
    criterion.bench_function("bare verify and sign", |bencher| bencher.iter(bare));
    criterion.bench_function("issuance", |bencher| bencher.iter(issue));
    criterion.final_summary();

    // A machine drifts between two benchmarks, so the ratio comes from interleaved rounds.
    let mut ratios: Vec<f64> = (0..ROUNDS).map(|_| time(issue).div_duration_f64(time(bare))).collect();
    ratios.sort_by(f64::total_cmp);
    println!(
        "issuance takes {:.2} times a bare verify and sign (median of {ROUNDS} interleaved rounds)",
        ratios[ROUNDS / 2]
    );
}

fn time(work: impl Fn()) -> Duration {
    let start = Instant::now();
    (0..CALLS_PER_ROUND).for_each(|_| work());
    start.elapsed()
}
