//! The native contenders: csrkit, rcgen, and the bare cryptography. `rounds.py` has the protocol.

use std::hint::black_box;
use std::path::Path;
use std::time::Instant;
use std::{fs, io};

use aws_lc_rs::rand::SystemRandom;
use aws_lc_rs::signature::{self as lc, EcdsaKeyPair, RsaKeyPair, UnparsedPublicKey, VerificationAlgorithm};
use csrkit::{Authority, AwsLc, KUBELET_SERVING, Options, Signer, Timestamp};
use getrandom::SysRng;
use rcgen::{
    CertificateSigningRequestParams, CustomExtension, ExtendedKeyUsagePurpose, Issuer, KeyPair, KeyUsagePurpose,
};
use time::{Duration, OffsetDateTime};
use x509_parser::certification_request::X509CertificationRequest;
use x509_parser::pem::parse_x509_pem;
use x509_parser::prelude::FromDer;
use x509_parser::public_key::PublicKey;

/// Issues for the request with this index.
type Contender<'a> = Box<dyn Fn(usize) -> String + 'a>;

fn main() {
    for line in io::stdin().lines().map(Result::unwrap) {
        let (name, folder) = line.split_once(' ').unwrap();
        let read = |name| fs::read_to_string(Path::new(folder).join(name)).unwrap();
        let (certificate, key, batch) = (read("ca.crt"), read("ca.key"), read("requests.pem"));
        let requests: Vec<&str> = batch.split_inclusive("-----END CERTIFICATE REQUEST-----\n").collect();
        let issue = match name {
            "csrkit" => with_csrkit(&certificate, &key, &requests),
            "rcgen" => with_rcgen(&certificate, &key, &requests),
            _ => bare(&key, &requests),
        };
        // A key's first signature sets up its blinding.
        issue(0);
        let start = Instant::now();
        let issued: Vec<String> = (0..requests.len()).map(issue).collect();
        let seconds = start.elapsed().as_secs_f64();
        fs::write(Path::new(folder).join("issued.pem"), issued.concat()).unwrap();
        println!("{seconds}");
    }
}

fn with_csrkit<'a>(certificate: &str, key: &str, requests: &'a [&str]) -> Contender<'a> {
    let (ca, key) = Authority::with_key(certificate.as_bytes(), key.as_bytes(), None, &AwsLc).unwrap();
    let signer = Signer::new(ca);
    let options = Options::new().signer(KUBELET_SERVING);
    Box::new(move |index| {
        let request = csrkit::read(requests[index].as_bytes()).unwrap().single().unwrap();
        let decision = signer.decide(&request, &options, Timestamp::now().unwrap(), &mut SysRng, &AwsLc).unwrap();
        decision.into_unsigned().unwrap().sign(&key, &mut SysRng).unwrap().certificate.pem
    })
}

fn with_rcgen<'a>(certificate: &str, key: &str, requests: &'a [&str]) -> Contender<'a> {
    let issuer = Issuer::from_ca_cert_pem(certificate, KeyPair::from_pem(key).unwrap()).unwrap();
    // `IsCa::ExplicitNoCa` would add a key identifier, which Kubernetes' certificates lack.
    let mut no_ca = CustomExtension::from_oid_content(&[2, 5, 29, 19], vec![0x30, 0]);
    no_ca.set_criticality(true);
    Box::new(move |index| {
        // This verifies the signature too.
        let mut request = CertificateSigningRequestParams::from_pem(requests[index]).unwrap();
        let (params, mut serial) = (&mut request.params, [0; 16]);
        getrandom::fill(&mut serial).unwrap();
        params.serial_number = Some(serial.to_vec().into());
        params.not_before = OffsetDateTime::now_utc() - Duration::minutes(5);
        params.not_after = params.not_before + Duration::days(365);
        params.key_usages = vec![KeyUsagePurpose::DigitalSignature];
        params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        params.custom_extensions = vec![no_ca.clone()];
        params.use_authority_key_identifier_extension = true;
        request.signed_by(&issuer).unwrap().pem()
    })
}

/// One signature check and one signature, with everything parsed beforehand. It issues nothing.
fn bare(key: &str, requests: &[&str]) -> Contender<'static> {
    let der_of = |pem: &str| parse_x509_pem(pem.as_bytes()).unwrap().1.contents;
    let proof_of = |pem: &&str| {
        let der = der_of(pem);
        let request = X509CertificationRequest::from_der(&der).unwrap().1;
        let info = &request.certification_request_info;
        let algorithm: &dyn VerificationAlgorithm = match info.subject_pki.parsed().unwrap() {
            PublicKey::RSA(_) => &lc::RSA_PKCS1_2048_8192_SHA256,
            _ => &lc::ECDSA_P256_SHA256_ASN1,
        };
        let key = UnparsedPublicKey::new(algorithm, info.subject_pki.subject_public_key.data.to_vec());
        (key, info.raw.to_vec(), request.signature_value.data.to_vec())
    };
    let proofs: Vec<_> = requests.iter().map(proof_of).collect();
    let rsa = RsaKeyPair::from_pkcs8(&der_of(key));
    let ecdsa = EcdsaKeyPair::from_pkcs8(&lc::ECDSA_P256_SHA256_ASN1_SIGNING, &der_of(key));
    Box::new(move |index| {
        let (key, content, signature) = &proofs[index];
        key.verify(content, signature).unwrap();
        match &rsa {
            Ok(rsa) => {
                rsa.sign(&lc::RSA_PKCS1_SHA256, &SystemRandom::new(), content, black_box(&mut [0; 256])).unwrap()
            }
            Err(_) => _ = black_box(ecdsa.as_ref().unwrap().sign(&SystemRandom::new(), content).unwrap()),
        }
        String::new()
    })
}
