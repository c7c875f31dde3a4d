//! JSON Web Keys, wherever a key is read.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use csrkit::{Authority, Portable, SigningKey, read_public_key, read_subject_key};
use serde_json::{Value, json};

use crate::common::*;

const RSA_FIELDS: [(&str, &str); 7] = [
    ("n", "modulus"),
    ("d", "privateExponent"),
    ("p", "prime1"),
    ("q", "prime2"),
    ("dp", "exponent1"),
    ("dq", "exponent2"),
    ("qi", "coefficient"),
];

/// Builds the JWK of a test CA's key from the numbers that OpenSSL prints. An RSA number may have a leading zero.
fn jwk(name: &str) -> Value {
    let printed = shell(&testdata("conformance/ca"), &format!("openssl pkey -in {name}.key -text -noout"), b"");
    let printed = String::from_utf8(printed).unwrap();
    let bytes = |label: &str| {
        let lines = printed.lines().skip_while(|line| *line != format!("{label}:")).skip(1);
        let pairs = lines.take_while(|line| line.starts_with(' ')).flat_map(|line| line.trim().split_terminator(':'));
        Vec::from_iter(pairs.map(|pair| u8::from_str_radix(pair, 16).unwrap()))
    };
    let encode = |bytes: &[u8]| BASE64_URL_SAFE_NO_PAD.encode(bytes);
    let (secret, public) = (encode(&bytes("priv")), bytes("pub"));
    match name {
        "ed25519" => json!({ "kty": "OKP", "crv": "Ed25519", "d": secret, "x": encode(&public) }),
        "rsa2048" => {
            let numbers = RSA_FIELDS.map(|(field, label)| (field, encode(&bytes(label))));
            numbers.into_iter().chain([("kty", "RSA".into()), ("e", "AQAB".into())]).collect()
        }
        _ => {
            let (x, y) = public[1..].split_at(public.len() / 2);
            json!({ "kty": "EC", "crv": name.replace('p', "P-"), "d": secret, "x": encode(x), "y": encode(y) })
        }
    }
}

fn changed(name: &str, field: &str, value: Option<Value>) -> Vec<u8> {
    let mut key = jwk(name);
    match value {
        Some(value) => key[field] = value,
        None => _ = key.as_object_mut().unwrap().remove(field),
    }
    key.to_string().into()
}

#[test]
fn a_jwk_is_the_same_key_as_its_pem() {
    for name in ["p256", "p384", "p521", "ed25519", "rsa2048"] {
        let (ca, key) = load_ca(name);
        let (private, public) = (jwk(name).to_string().into_bytes(), changed(name, "d", None));
        let (_, loaded) = Authority::with_key(ca.certificate_pem().as_bytes(), &private, None, &Portable).unwrap();
        assert_eq!(loaded.public_key(), key.public_key(), "{name}");
        assert_eq!(&read_public_key(&public).unwrap(), key.public_key(), "{name}");
        for file in [private, public] {
            assert_eq!(&read_subject_key(&file, None, &Portable).unwrap(), key.public_key(), "{name}");
        }
    }
}

#[test]
fn a_damaged_jwk_is_an_error_that_names_the_cause_and_no_secret() {
    for (name, field, value, cause) in [
        ("p256", "d", None, "a public key"),
        ("p256", "d", Some(json!("AAAA")), "field d"),
        ("p256", "d", Some(json!(7)), "field d"),
        ("p256", "d", Some(json!("A".repeat(43))), "key"),
        ("p256", "crv", Some(json!("secp256k1")), "must be an RSA"),
        ("p256", "kty", Some(json!("oct")), "must be an RSA"),
        ("p256", "x", Some(json!("A".repeat(43))), "JWK is damaged"),
        ("p256", "d", Some(json!("B".repeat(42) + "A")), "do not fit together"),
        ("ed25519", "d", Some(json!("A".repeat(43))), "do not fit together"),
        ("ed25519", "crv", Some(json!("X25519")), "must be an RSA"),
        ("ed25519", "d", Some(json!("!")), "field d"),
        ("rsa2048", "qi", None, "field qi"),
        ("rsa2048", "p", Some(json!("AA")), "key"),
        ("rsa2048", "n", Some(json!("AQAB")), "do not fit together"),
    ] {
        let error = SigningKey::read(&changed(name, field, value), None, &Portable).unwrap_err().to_string();
        assert!(error.contains(cause), "{name}, {field}: {error}");
        assert!(!error.contains(jwk(name)["d"].as_str().unwrap()));
    }
}

#[test]
fn a_public_jwk_with_a_short_or_missing_coordinate_is_an_error() {
    for (name, field, value) in
        [("p256", "y", None), ("p256", "x", Some(json!("AQAB"))), ("ed25519", "x", Some(json!("AQAB")))]
    {
        assert!(read_public_key(&changed(name, field, value)).is_err(), "{name}, {field}");
    }
}
