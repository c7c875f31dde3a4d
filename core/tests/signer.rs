//! The signer's decisions on typed objects, and signing anything with a key that stays elsewhere.

use csrkit::objects::{CertificateSigningRequest, Condition, CsrSpec, ObjectMeta, StatusChange};
use csrkit::{
    Authority, CLIENT, Decision, ErrorCode, InputErrorKind, KeyType, LEGACY_UNKNOWN, NewRequest, Options, Portable,
    Purpose, Request, Signer, SigningKey, Template, Timestamp, Unsigned, VerificationVerdict, Verifier,
    inspect_certificate, inspect_revocation_list, is_due_for_deletion, read_public_key,
};
use getrandom::SysRng;

use crate::common::{OWN_SIGNER, load_ca, new_request, now, own_policy, request, scratch, shell};

const HOUR: i64 = 3600;

fn later(seconds: i64) -> Timestamp {
    Timestamp::from_unix(now().unix() + seconds).unwrap()
}

fn stored(subject: &str, signer: &str, usage: &str, conditions: &[&str]) -> CertificateSigningRequest {
    let condition =
        |kind: &&str| Condition { r#type: kind.to_string(), last_update_time: Some(now()), ..Condition::approved("") };
    let mut object = CertificateSigningRequest {
        metadata: ObjectMeta { name: "a".into(), uid: "b".into(), creation_timestamp: Some(now()) },
        spec: CsrSpec {
            request: new_request(&format!("-subj {subject}")).into(),
            signer_name: signer.into(),
            usages: vec![usage.into()],
            username: "alice".into(),
            ..CsrSpec::default()
        },
        ..Default::default()
    };
    object.status.conditions = conditions.iter().map(condition).collect();
    object
}

fn decide(object: CertificateSigningRequest, options: &Options) -> Decision {
    Signer::new(load_ca("p256").0).decide(&object.into(), options, now(), &mut SysRng, &Portable).unwrap()
}

fn word(decision: &Decision) -> &'static str {
    match decision {
        Decision::Issue(_) => "issue",
        Decision::Fail(..) => "fail",
        Decision::Refuse(_) => "refuse",
        Decision::Leave(_) => "leave",
    }
}

#[test]
fn a_stored_request_is_issued_failed_refused_or_left() {
    let approved = &["Approved"];
    for (object, expected) in [
        (stored("/CN=alice", CLIENT, "client auth", approved), "issue"),
        (stored("/CN=alice", CLIENT, "server auth", approved), "fail"),
        (stored("/CN=alice/O=system:masters", CLIENT, "client auth", approved), "refuse"),
        (stored("/CN=alice", OWN_SIGNER, "client auth", approved), "leave"),
        (stored("/CN=alice", LEGACY_UNKNOWN, "client auth", approved), "leave"),
        (stored("/CN=alice", CLIENT, "client auth", &[]), "leave"),
        (stored("/CN=alice", CLIENT, "server auth", &[]), "leave"),
        (stored("/CN=alice", CLIENT, "client auth", &["Approved", "Failed"]), "leave"),
        (stored("/CN=alice", CLIENT, "client auth", &["Approved", "Denied"]), "leave"),
    ] {
        assert_eq!(
            word(&decide(object.clone(), &Options::new())),
            expected,
            "{:?}",
            (object.spec.usages, object.status)
        );
    }
}

#[test]
fn the_legacy_signer_issues_a_stored_request_when_it_is_named() {
    let mut object = stored("/CN=alice", LEGACY_UNKNOWN, "server auth", &["Approved"]);
    object.spec.expiration_seconds = Some(HOUR);
    let unsigned = decide(object, &Options::new().signer(LEGACY_UNKNOWN)).into_unsigned().unwrap();
    let issued = unsigned.sign(&load_ca("p256").1, &mut SysRng).unwrap();
    assert_eq!((issued.subject().as_str(), issued.certificate.not_after), ("CN=alice", later(HOUR)));
    assert_eq!(issued.status(false), StatusChange::Certificate(issued.certificate.pem));
}

#[test]
fn a_strict_call_takes_the_warnings_of_the_request_and_of_the_ca_for_errors() {
    let mut strict = Options::new();
    strict.strict = true;
    let sound = stored("/CN=alice", CLIENT, "client auth", &["Approved"]);
    let nameless = stored("/O=developers", CLIENT, "client auth", &["Approved"]);
    let mut too_long = sound.clone();
    too_long.spec.expiration_seconds = Some(400 * 24 * HOUR);

    assert_eq!(word(&decide(sound, &strict)), "issue");
    for object in [nameless.clone(), too_long] {
        assert_eq!(word(&decide(object.clone(), &Options::new())), "issue");
        let Decision::Refuse(refused) = decide(object, &strict) else { panic!() };
        assert!(!refused.report().ok && refused.report().findings.len() == 1);
    }
    let check = |options: &Options| Request::from(nameless.clone()).check(options, &Portable).unwrap();
    assert!(check(&Options::new()).ok && !check(&strict).ok);
    assert!(check(&Options::new()).into_checked().is_ok() && check(&strict).into_checked().is_err());
}

#[test]
fn a_call_cannot_swap_the_policy_of_a_signer() {
    let policy = own_policy("commonNames: [alice]").unwrap();
    let signer = Signer::new(load_ca("p256").0).policy(policy.clone());
    let decide = |signer_name, usage, options| {
        signer.decide(
            &stored("/CN=alice", signer_name, usage, &["Approved"]).into(),
            &options,
            now(),
            &mut SysRng,
            &Portable,
        )
    };
    assert_eq!(word(&decide(OWN_SIGNER, "server auth", Options::new()).unwrap()), "issue");
    assert_eq!(word(&decide(OWN_SIGNER, "server auth", Options::new().policy(policy)).unwrap()), "issue");
    assert_eq!(word(&decide(CLIENT, "client auth", Options::new().signer(CLIENT)).unwrap()), "leave");
    let wider = Options::new().policy(own_policy("commonNames: ['*']").unwrap());
    assert_eq!(decide(OWN_SIGNER, "server auth", wider).unwrap_err().option(), Some("policy"));
}

#[test]
fn a_fault_of_the_ca_is_an_error_of_its_own_kind_and_one_in_another_file_is_not() {
    let object = stored("/CN=alice", CLIENT, "client auth", &["Approved"]);
    let far = later(200 * 365 * 24 * HOUR);
    let expired = Signer::new(load_ca("p256").0)
        .decide(&object.into(), &Options::new(), far, &mut SysRng, &Portable)
        .unwrap_err();
    assert_eq!(
        (expired.code(), expired.kind(), expired.is_transient()),
        (ErrorCode::CaExpired, InputErrorKind::Authority, false)
    );
    assert_eq!(Authority::new(b"junk").unwrap_err().kind(), InputErrorKind::Authority);
    assert_eq!(inspect_certificate(b"junk").unwrap_err().kind(), InputErrorKind::Damaged);
}

#[test]
fn only_a_pending_request_gets_the_approved_condition() {
    let approve =
        |conditions| Request::from(stored("/CN=alice", CLIENT, "client auth", conditions)).with_approval("why");
    let approved = request(approve(&["Other"]).unwrap().to_yaml());
    assert!(approved.check(&Options::new(), &Portable).unwrap().into_checked().is_ok());
    let conditions = &serde_json::json!(approve(&["Other"]).unwrap())["status"]["conditions"];
    assert_eq!([&conditions[0]["type"], &conditions[1]["message"]], ["Other", "why"]);
    assert!(approve(&["Denied"]).is_err());
    assert!(request(new_request("-subj /CN=a")).with_approval("why").is_err());
}

#[test]
fn a_request_is_deleted_when_kubernetes_would_delete_it() {
    let (ca, key) = load_ca("p256");
    let issued = |lifetime| {
        let mut object = stored("/CN=alice", CLIENT, "client auth", &["Approved"]);
        object.spec.expiration_seconds = Some(lifetime);
        let decision =
            Signer::new(ca.clone()).decide(&object.clone().into(), &Options::new(), now(), &mut SysRng, &Portable);
        object.status.certificate =
            decision.unwrap().into_unsigned().unwrap().sign(&key, &mut SysRng).unwrap().certificate.pem.into();
        object
    };
    let with = |conditions| stored("/CN=alice", CLIENT, "client auth", conditions);
    for (object, kept_for) in [
        (with(&[]), 24 * HOUR),
        (with(&["Denied"]), HOUR),
        (with(&["Approved", "Failed"]), HOUR),
        (issued(7 * HOUR), HOUR),
        (issued(600), 600),
        (with(&["Approved"]), 24 * HOUR),
    ] {
        assert_eq!(
            [kept_for, kept_for + 1].map(|age| is_due_for_deletion(&object, later(age))),
            [false, true],
            "{kept_for}"
        );
    }
    assert!(!is_due_for_deletion(&with(&["Reviewed"]), later(1000 * HOUR)));
}

#[test]
fn a_root_an_intermediate_a_request_a_leaf_and_a_list_are_all_signed_by_keys_that_stay_elsewhere() {
    let folder = scratch("elsewhere");
    let [root_key, middle_key, user_key] = ["root", "middle", "user"].map(|name| {
        let key = SigningKey::generate(KeyType::P256, &mut SysRng, &Portable).unwrap();
        std::fs::write(folder.join(name), key.to_pem()).unwrap();
        read_public_key(&shell(&folder, &format!("openssl pkey -in {name} -pubout"), b"")).unwrap()
    });
    let openssl = |key: &str, bytes: &[u8]| shell(&folder, &format!("openssl dgst -sha256 -sign {key}"), bytes);
    fn finish<T: Clone>(unsigned: Unsigned<T>, sign: impl Fn(&[u8]) -> Vec<u8>) -> T {
        assert_eq!(
            unsigned.clone().finish(&sign(b"other bytes"), &Portable).err().unwrap().code(),
            ErrorCode::KeyFailed
        );
        let signature = sign(unsigned.bytes());
        unsigned.finish(&signature, &Portable).unwrap()
    }

    let root = finish(Authority::prepare_root("root", None, &root_key, now(), &mut SysRng).unwrap(), |bytes| {
        openssl("root", bytes)
    })
    .pem;
    let middle =
        Authority::new(root.as_bytes()).unwrap().prepare_intermediate("middle", None, &middle_key, now(), &mut SysRng);
    let bundle = root.clone() + &finish(middle.unwrap(), |bytes| openssl("root", bytes)).pem;
    let middle =
        Authority::with_signature(bundle.as_bytes(), b"probe", &openssl("middle", b"probe"), &Portable).unwrap();
    assert_eq!(middle.subject(), "CN=middle");

    let options = Options::new().signer(CLIENT);
    let pem = finish(Template::new("alice").prepare_request(&user_key).unwrap(), |bytes| openssl("user", bytes));
    let asked = request(NewRequest::new(pem, &options, None, &Portable).unwrap().pem);
    let decision = Signer::new(middle.clone()).decide(&asked, &options, now(), &mut SysRng, &Portable).unwrap();
    let leaf = finish(decision.into_unsigned().unwrap(), |bytes| openssl("middle", bytes)).certificate.chain_pem;

    let mut revocations = middle.revocations(None, now(), &Portable).unwrap();
    revocations.add_certificate(leaf.as_bytes(), &Portable).unwrap();
    let list = finish(revocations.prepare().unwrap(), |bytes| openssl("middle", bytes));
    assert_eq!(inspect_revocation_list(&list.der).unwrap(), list.info);

    let verifier = Verifier::new(root.as_bytes(), Purpose::Client).unwrap();
    let verdicts = [verifier.clone(), verifier.crl(&list.der).unwrap()]
        .map(|one| one.verify(leaf.as_bytes(), now()).unwrap().verdict);
    assert_eq!(verdicts, [VerificationVerdict::Admitted, VerificationVerdict::Refused]);
}
