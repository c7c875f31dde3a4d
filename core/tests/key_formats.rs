//! `contains_private_key` on PKCS#12 files and JWKs.

use csrkit::contains_private_key;
use serde_json::json;

use crate::common::*;

/// Returns the answer, which must be the same for each way to wrap the file.
fn is_detected(file: &[u8]) -> bool {
    let secret = json!({ "kind": "Secret", "data": { "file": base64(file) } }).to_string();
    let found = contains_private_key(file);
    assert_eq!([base64(file), secret].map(|wrapped| contains_private_key(wrapped.as_bytes())), [found; 2]);
    found
}

#[test]
fn pkcs12_counts_only_if_it_has_a_key() {
    let export = |flags: &str| {
        let command = format!("openssl pkcs12 -export -in p256.crt -passout pass:secret {flags}");
        shell(&testdata("conformance/ca"), &command, b"")
    };
    assert!(is_detected(&export("-inkey p256.key")));
    assert!(is_detected(&export("-inkey p256.key -keypbe NONE -certpbe NONE")));
    assert!(!is_detected(&export("-nokeys")));
    assert!(!is_detected(&export("-nokeys -certpbe NONE")));
    let armoured = format!("-----BEGIN PKCS12-----\n{}\n-----END PKCS12-----\n", base64(export("-inkey p256.key")));
    assert!(contains_private_key(armoured.as_bytes()));
}

#[test]
fn a_jwk_counts_only_if_it_has_a_secret() {
    let number = "nWGxne_9WmC6hEr0kuwsxERJxWl7MmkZcDusAxyuf2A";
    let certificate = base64(der_of(&text("conformance/ca/rsa4096.crt")));
    let public = json!({ "kty": "OKP", "crv": "Ed25519", "kid": "d", "x": number, "x5c": [certificate] });
    let mut private = public.clone();
    private["d"] = number.into();
    for (key, is_secret) in
        [(&public, false), (&private, true), (&json!({ "kty": "oct", "k": number, "alg": "HS256" }), true)]
    {
        let set = json!({ "keys": [public, key] });
        for text in [key.to_string(), format!("{set:#}"), json!({ "file": set.to_string() }).to_string()] {
            assert_eq!(is_detected(text.as_bytes()), is_secret, "{text}");
        }
    }
    assert!(contains_private_key(format!("kty: EC\nd: {number}\n").as_bytes()));
    assert!(!contains_private_key(json!({ "d": number }).to_string().as_bytes()));
}
