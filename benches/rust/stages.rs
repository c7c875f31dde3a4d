//! The stages of one issuance inside the core. The request and the CA are P-256.
//! Generating and loading a key are measured for each algorithm.

use criterion::{BatchSize, Criterion};
use csrkit::{
    Authority, AwsLc, Crypto, KUBELET_SERVING, KeyType, Options, PublicKey, Request, Scheme, Signer, SigningKey,
    Timestamp,
};
use getrandom::SysRng;

const REQUEST: &[u8] = include_bytes!("../../examples/kubelet-serving.csr");
const MANIFEST: &[u8] = include_bytes!("../../examples/kubelet-serving.yaml");

/// Shows what a check costs besides its arithmetic.
struct Trusting;

impl Crypto for Trusting {
    fn verify(&self, _: &PublicKey, _: Scheme, _: &[u8], _: &[u8]) -> bool {
        true
    }
}

fn main() {
    let now = Timestamp::now().unwrap();
    let (ca, key) = Authority::throwaway(now, &mut SysRng, &AwsLc).unwrap();
    let options = Options::new().signer(KUBELET_SERVING);
    let read = |input| csrkit::read(std::hint::black_box(input)).unwrap().single().unwrap();
    let (request, manifest) = (read(REQUEST), read(MANIFEST));
    let signer = Signer::new(ca);
    let decide = |request: &Request, crypto: &dyn Crypto| {
        signer.decide(request, &options, now, &mut SysRng, crypto).unwrap().into_unsigned().unwrap()
    };

    let mut criterion = Criterion::default().configure_from_args();
    criterion.bench_function("read PEM", |bencher| bencher.iter(|| read(REQUEST)));
    criterion.bench_function("read YAML", |bencher| bencher.iter(|| read(MANIFEST)));
    criterion.bench_function("check", |bencher| bencher.iter(|| request.check(&options, &AwsLc).unwrap()));
    criterion.bench_function("decide", |bencher| bencher.iter(|| decide(&request, &AwsLc)));
    criterion.bench_function("decide without verifying", |bencher| bencher.iter(|| decide(&request, &Trusting)));
    criterion.bench_function("decide on a manifest without verifying", |bencher| {
        bencher.iter(|| decide(&manifest, &Trusting))
    });
    criterion.bench_function("sign", |bencher| {
        let prepare = || decide(&request, &Trusting);
        bencher.iter_batched(prepare, |unsigned| unsigned.sign(&key, &mut SysRng).unwrap(), BatchSize::SmallInput);
    });
    for key_type in [KeyType::P256, KeyType::P384, KeyType::P521, KeyType::Ed25519, KeyType::Rsa2048] {
        let generate = || SigningKey::generate(key_type, &mut SysRng, &AwsLc).unwrap();
        let pem = generate().to_pem();
        let load = || SigningKey::read(pem.as_bytes(), None, &AwsLc).unwrap();
        criterion.bench_function(&format!("generate {}", key_type.as_str()), |bencher| bencher.iter(generate));
        criterion.bench_function(&format!("load {}", key_type.as_str()), |bencher| bencher.iter(load));
    }
    criterion.final_summary();
}
