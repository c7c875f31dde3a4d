//! The chain builder, against Go's and on files made to exhaust it.

use csrkit::{Authority, KeyType, Portable, Purpose, SigningKey, Timestamp, VerificationVerdict, Verifier};
use getrandom::SysRng;
use serde::Deserialize;

use crate::common::{scratch, shell};

#[derive(Deserialize)]
struct Case {
    chain: String,
    roots: String,
    host: String,
    trusted: bool,
}

fn at_gos_time() -> Timestamp {
    Timestamp::from_unix(1_800_000_000).unwrap()
}

#[test]
fn verify_agrees_with_go_on_random_chains() {
    let count: usize = std::env::var("CSRKIT_CHAINS").map_or(2000, |count| count.parse().unwrap());
    let folder = scratch("chains");
    std::fs::write(folder.join("chains.go"), include_str!("chains.go")).unwrap();
    let printed = shell(&folder, &format!("go run chains.go {count}"), b"");
    let cases: Vec<Case> = serde_json::Deserializer::from_slice(&printed).into_iter().map(Result::unwrap).collect();

    for (seed, Case { chain, roots, host, trusted }) in cases.iter().enumerate() {
        let verifier = Verifier::new(roots.as_bytes(), Purpose::Client).unwrap().allowed_hostnames([host]);
        let found = verifier.verify(chain.as_bytes(), at_gos_time()).unwrap();
        assert_eq!(found.verdict == VerificationVerdict::Admitted, *trusted, "seed {seed}: {:?}", found.findings);
    }
    let trusted = cases.iter().filter(|case| case.trusted).count();
    assert!(cases.len() == count && (count / 4..count * 3 / 4).contains(&trusted), "{trusted} of {count}");
}

#[test]
fn a_hundred_cas_that_all_sign_each_other_load_and_verify() {
    let now = at_gos_time();
    let keys = [(); 11].map(|()| SigningKey::generate(KeyType::Ed25519, &mut SysRng, &Portable).unwrap());
    let root = |index: usize| Authority::create(&format!("ca-{index}"), None, &keys[index], now, &mut SysRng).unwrap();
    let mut file = String::new();
    for (issuer, subject) in (0..11).flat_map(|issuer| (0..11).map(move |subject| (issuer, subject))) {
        let name = format!("ca-{subject}");
        if let Ok(crossed) =
            root(issuer).prepare_intermediate(&name, None, keys[subject].public_key(), now, &mut SysRng)
        {
            file += &crossed.sign(&keys[issuer], &mut SysRng).unwrap().pem;
        }
    }
    let cas = Authority::from_bundle(file.as_bytes()).unwrap();
    assert_eq!(cas.len(), 110);
    assert!(cas.iter().all(|ca| ca.check_usable(now).is_ok()));

    let stranger = Authority::throwaway(now, &mut SysRng, &Portable).unwrap().0.certificate_pem();
    let found = Verifier::new(stranger.as_bytes(), Purpose::Client).unwrap().verify(file.as_bytes(), now).unwrap();
    assert!(found.findings[0].message.contains("gives up after trying 100 CAs"), "{:?}", found.findings);
}

#[test]
fn cas_that_only_sign_each_other_still_stand_above_the_one_that_signs() {
    let now = at_gos_time();
    let names = ["own", "a", "b"];
    let keys = names.map(|_| SigningKey::generate(KeyType::Ed25519, &mut SysRng, &Portable).unwrap());
    let signed = |(subject, issuer): (usize, usize)| {
        let ca = Authority::create(names[issuer], None, &keys[issuer], now, &mut SysRng).unwrap();
        let unsigned = ca.prepare_intermediate(names[subject], None, keys[subject].public_key(), now, &mut SysRng);
        unsigned.unwrap().sign(&keys[issuer], &mut SysRng).unwrap().pem
    };
    let file = [(0, 1), (1, 2), (2, 1)].map(signed).concat();
    assert_eq!(Authority::new(file.as_bytes()).unwrap().chain_pem(), file);
}
