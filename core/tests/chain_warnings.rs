//! A custom signer's certificate carries each warning about its CA once, after those about its lifetime.

use csrkit::{Authority, Options, Policy, Portable, Signer};
use getrandom::SysRng;

use crate::common::{OWN_SIGNER, new_request, now, request, scratch, shell};

#[test]
fn a_usage_that_the_ca_lacks_is_a_trust_warning() {
    let folder = scratch("chain-warnings");
    let make = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=ca -addext extendedKeyUsage=serverAuth \
        -addext basicConstraints=critical,CA:true -not_before 20200101000000Z -not_after 20500101000000Z \
        -keyout ca.key -out ca.crt";
    shell(&folder, make, b"");
    let [certificate, key] = ["ca.crt", "ca.key"].map(|name| std::fs::read(folder.join(name)).unwrap());
    let (ca, key) = Authority::with_key(&certificate, &key, None, &Portable).unwrap();
    let rules = "usages: {required: [any, server auth]}, commonNames: [web]";
    let policy = Policy::read(format!("version: 1\nsigners:\n- {{name: {OWN_SIGNER}, {rules}}}").as_bytes()).unwrap();

    let two_years = 2 * 365 * 24 * 3600;
    let options = Options::new().signer(OWN_SIGNER).policy(policy).expiration_seconds(two_years);
    let request = request(new_request("-subj /CN=web"));
    let decision = Signer::new(ca).decide(&request, &options, now(), &mut SysRng, &Portable).unwrap();
    let issued = decision.into_unsigned().unwrap().sign(&key, &mut SysRng).unwrap();

    let codes = Vec::from_iter(issued.certificate.findings.iter().map(|finding| finding.code));
    assert_eq!(codes, ["lifetime-capped", "certificate-usages"]);
    assert_eq!(Vec::from_iter(issued.trust_warnings().map(|finding| finding.code)), ["certificate-usages"]);
}
