//! Providers load and generate the keys. Which one does so changes no result.

use csrkit::rand_core::{TryCryptoRng, TryRng};
use csrkit::{
    Authority, Crypto, DynRng, ErrorCode, InputError, KeyError, KeySigner, KeyType, Portable, PublicKey, Scheme,
    SigningKey, Template, Zeroizing,
};
use getrandom::SysRng;

use crate::common::*;

const PROVIDERS: &[&dyn Crypto] = &[
    &Portable,
    &VerifyOnly,
    #[cfg(feature = "aws-lc-rs")]
    &csrkit::AwsLc,
];
const ALGORITHMS: [&str; 7] = [
    "EC -pkeyopt ec_paramgen_curve:P-224",
    "EC -pkeyopt ec_paramgen_curve:P-256",
    "EC -pkeyopt ec_paramgen_curve:P-384",
    "EC -pkeyopt ec_paramgen_curve:P-521",
    "ED25519",
    "RSA -pkeyopt rsa_keygen_bits:1024",
    "RSA -pkeyopt rsa_keygen_bits:2048",
];

struct VerifyOnly;

impl Crypto for VerifyOnly {
    fn verify(&self, key: &PublicKey, scheme: Scheme, message: &[u8], signature: &[u8]) -> bool {
        Portable.verify(key, scheme, message, signature)
    }
}

/// Repeats one byte, or fails if it has none.
struct FixedRng(Option<u8>);

impl TryRng for FixedRng {
    type Error = std::fmt::Error;

    fn try_next_u32(&mut self) -> Result<u32, Self::Error> {
        csrkit::rand_core::utils::next_word_via_fill(self)
    }

    fn try_next_u64(&mut self) -> Result<u64, Self::Error> {
        csrkit::rand_core::utils::next_word_via_fill(self)
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Self::Error> {
        bytes.fill(self.0.ok_or(std::fmt::Error)?);
        Ok(())
    }
}

impl TryCryptoRng for FixedRng {}

fn openssl(arguments: &str, input: &[u8]) -> Vec<u8> {
    shell(&testdata(""), &format!("openssl {arguments}"), input)
}

fn sign_request(key: &SigningKey, rng: &mut impl TryCryptoRng) -> Result<String, InputError> {
    Template::new("a").prepare_request(key.public_key())?.sign(key, rng)
}

fn signs_validly(key: &SigningKey) -> bool {
    request(sign_request(key, &mut SysRng).unwrap()).is_signature_valid(&Portable)
}

/// Returns the key's PKCS#8 and its public key, or the error, after asserting that all providers agree on them.
fn load_everywhere(der: &[u8]) -> Result<(Vec<u8>, PublicKey), String> {
    let load = |crypto: &&dyn Crypto| match SigningKey::from_der(der, *crypto) {
        Ok(key) => Ok((key.pkcs8().to_vec(), key.public_key().clone())),
        Err(error) => Err(format!("{:?}: {error}", error.code())),
    };
    let mut results = Vec::from_iter(PROVIDERS.iter().map(load));
    results.dedup();
    assert_eq!(results.len(), 1, "{}: {results:?}", base64(der));
    results.remove(0)
}

#[test]
fn every_form_of_a_key_is_written_as_openssl_writes_it() {
    for algorithm in ALGORITHMS {
        let pem = openssl(&format!("genpkey -algorithm {algorithm}"), b"");
        let public = PublicKey::from_der(&openssl("pkey -pubout -outform der", &pem)).unwrap();
        let expected = (der_of(str::from_utf8(&pem).unwrap()), public);
        let mut forms = vec!["pkey -outform der", "pkcs8 -topk8 -nocrypt -outform der"];
        if algorithm.starts_with("EC") {
            forms.extend([
                "ec -no_public -outform der",
                "ec -conv_form compressed -outform der",
                "ec -conv_form hybrid | openssl pkcs8 -topk8 -nocrypt -outform der",
            ]);
        }
        for form in forms {
            let der = openssl(form, &pem);
            assert_eq!(load_everywhere(&der).unwrap(), expected, "{algorithm}, {form}");
            assert!(PROVIDERS.iter().all(|crypto| signs_validly(&SigningKey::from_der(&der, *crypto).unwrap())));
        }
    }
}

#[test]
fn a_damaged_key_has_the_same_result_under_every_provider() {
    for algorithm in ALGORITHMS {
        let pem = openssl(&format!("genpkey -algorithm {algorithm}"), b"");
        for form in ["pkey -outform der", "pkcs8 -topk8 -nocrypt -outform der"] {
            let der = openssl(form, &pem);
            let original = load_everywhere(&der).unwrap();
            // RSA keys are long and slow to load, so only some of their bytes are tried.
            for index in (0..der.len()).step_by(1 + der.len() / 256) {
                let mut damaged = der.clone();
                damaged[index] ^= 1 << (index % 8);
                // A damaged secret is another key, so it must not keep the file's public key.
                if let Ok((pkcs8, public)) = load_everywhere(&damaged) {
                    assert_eq!(pkcs8 == original.0, public == original.1, "{algorithm}, byte {index}");
                }
                assert!(load_everywhere(&der[..index]).is_err());
            }
        }
    }
}

#[test]
fn keys_that_only_some_libraries_accept_are_refused_by_all() {
    let sec1 = |scalar: &[u8]| {
        let p256 = [0xa0, 10, 6, 8, 0x2a, 0x86, 0x48, 0xce, 0x3d, 3, 1, 7];
        let length = u8::try_from(scalar.len()).unwrap();
        [&[0x30, length + 17, 2, 1, 1, 4, length][..], scalar, &p256].concat()
    };
    let odd_rsa = ["unbalanced-primes", "large-private-exponent", "without-primes"]
        .map(|name| der_of(&text(&format!("odd-keys/rsa-{name}.key"))));
    let odd_scalars = [&[0; 32][..], &[0xff; 32], &[1; 23], &[1; 33], &[]].map(sec1);
    for der in odd_rsa.iter().chain(&odd_scalars) {
        assert_eq!(load_everywhere(der).unwrap_err(), "Damaged: the key is damaged: its numbers do not fit together");
    }
    let padded = |zeros| load_everywhere(&sec1(&[vec![0; zeros], vec![1; 31]].concat())).unwrap();
    assert_eq!([padded(0), padded(2)], [padded(1), padded(1)]);

    for algorithm in ["ED448", "EC -pkeyopt ec_paramgen_curve:secp256k1", "RSA -pkeyopt rsa_keygen_primes:3"] {
        let der = openssl(&format!("genpkey -algorithm {algorithm} -outform der"), b"");
        assert!(load_everywhere(&der).unwrap_err().contains("unsupported type"), "{algorithm}");
    }
}

#[test]
fn an_ed25519_key_loses_the_public_part_of_version_2() {
    let v1 = der_of(&text("conformance/ca/ed25519.key"));
    let wrong_public = [&[0x81, 33, 0][..], &[9; 32]].concat();
    let v2 = [&[0x30, 0x51, 2, 1, 1][..], &v1[5..], &wrong_public].concat();
    assert_eq!(load_everywhere(&v2).unwrap(), (v1, load_ca("ed25519").0.public_key().clone()));
}

#[test]
fn every_provider_generates_keys_in_the_form_that_openssl_writes() {
    for key_type in [KeyType::P256, KeyType::P384, KeyType::P521, KeyType::Ed25519, KeyType::Rsa2048] {
        for crypto in PROVIDERS {
            let key = SigningKey::generate(key_type, &mut SysRng, *crypto).unwrap();
            assert_eq!(format!("{key:?}"), format!("SigningKey({})", key_type.as_str()));
            assert_eq!(openssl("pkey", key.to_pem().as_bytes()), key.to_pem().as_bytes());
            assert_eq!(load_everywhere(key.pkcs8()).unwrap(), (key.pkcs8().to_vec(), key.public_key().clone()));
            assert!(signs_validly(&key));
        }
    }
}

#[test]
fn the_portable_provider_takes_its_randomness_from_the_caller() {
    let generate = |key_type, byte| SigningKey::generate(key_type, &mut FixedRng(byte), &Portable);
    for key_type in [KeyType::P256, KeyType::P384, KeyType::P521, KeyType::Ed25519] {
        let [first, again, other] = [1, 1, 0x41].map(|byte| generate(key_type, Some(byte)).unwrap().to_pem());
        assert!(first == again && first != other);
    }
    for key_type in KeyType::ALL {
        assert_eq!(generate(*key_type, None).unwrap_err().code(), ErrorCode::NoRandomness);
    }
    // RSA needs randomness for blinding, and ECDSA is deterministic.
    let signs = |name| sign_request(&load_ca(name).1, &mut FixedRng(None)).is_ok();
    assert_eq!(["rsa2048", "p256"].map(signs), [false, true]);
}

struct FailingSigner;

impl KeySigner for FailingSigner {
    fn sign(&self, _: &[u8]) -> Option<Vec<u8>> {
        None
    }
}

#[test]
fn a_provider_may_supply_only_new_keys_and_signers() {
    struct Partial;
    impl Crypto for Partial {
        fn verify(&self, _: &PublicKey, _: Scheme, _: &[u8], _: &[u8]) -> bool {
            false
        }

        fn signer(&self, key: &PublicKey, pkcs8: &[u8]) -> Option<Box<dyn KeySigner>> {
            assert_eq!(load_everywhere(pkcs8).unwrap(), (pkcs8.to_vec(), key.clone()));
            Some(Box::new(FailingSigner))
        }

        fn generate(&self, key_type: KeyType) -> Option<Zeroizing<Vec<u8>>> {
            (key_type == KeyType::P384).then(|| load_ca("p384").1.pkcs8().to_vec().into())
        }
    }
    let generate = |key_type| SigningKey::generate(key_type, &mut SysRng, &Partial).unwrap();
    assert_eq!(generate(KeyType::P384).public_key(), load_ca("p384").0.public_key());
    let loaded = SigningKey::read(&file("conformance/ca/p256.key"), None, &Partial).unwrap();
    for key in [generate(KeyType::P384), generate(KeyType::P256), loaded] {
        assert_eq!(sign_request(&key, &mut SysRng).unwrap_err().code(), ErrorCode::KeyFailed);
    }
}

#[test]
fn a_provider_that_loads_keys_itself_gets_no_fallback() {
    struct NoKeys;
    impl Crypto for NoKeys {
        fn verify(&self, _: &PublicKey, _: Scheme, _: &[u8], _: &[u8]) -> bool {
            false
        }

        fn load_key(&self, _: &[u8]) -> Result<SigningKey, KeyError> {
            Err(KeyError::NotImplemented)
        }

        fn generate_key(&self, _: KeyType, _: &mut DynRng<'_>) -> Result<SigningKey, InputError> {
            Err(InputError::key_failed("no keys", false))
        }
    }
    let error = SigningKey::read(&file("conformance/ca/p256.key"), None, &NoKeys).unwrap_err();
    assert_eq!(error.to_string(), "the cryptography provider does not implement the key's type");
    assert_eq!(Authority::throwaway(now(), &mut SysRng, &NoKeys).unwrap_err().to_string(), "no keys");
}

#[test]
fn a_ca_is_made_from_der_or_exact_pem() {
    let [p256, p384] = ["p256", "p384"].map(|name| text(&format!("conformance/ca/{name}.crt")));
    let bundle = [p256.as_str(), &text("conformance/ca/p256.key"), &p384].concat();
    let ders = [der_of(&p256), der_of(&p384)];
    for (key, expected) in [(None, &p256), (Some(load_ca("p384").1.public_key()), &p384)] {
        assert_eq!(Authority::from_pem(&bundle, key).unwrap().certificate_pem(), *expected);
        assert_eq!(Authority::from_der(&ders, key).unwrap().certificate_pem(), *expected);
    }
    let mismatch = Authority::from_pem(&bundle, Some(load_ca("p521").1.public_key()));
    assert_eq!(mismatch.unwrap_err().code(), ErrorCode::KeyMismatch);

    let damaged = [&p384[..p384.len() - 40], &p384[40..], &p384.replacen("MII", "M!I", 1)];
    for text in damaged.map(|block| format!("{p256}{block}")).into_iter().chain([String::new()]) {
        assert_eq!(Authority::from_pem(&text, None).unwrap_err().code(), ErrorCode::CaUnusable, "{text}");
    }
    assert_eq!(Authority::from_der(&[&ders[0][..90]], None).unwrap_err().code(), ErrorCode::CaUnusable);
}
