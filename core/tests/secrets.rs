//! No private key reaches an error, a report or `Debug`.

use csrkit::{
    Approver, Authority, CLIENT, Credential, KeyType, Kubeconfig, KubernetesVersion, Options, PkiFolder,
    PkiInitOptions, PkiRenewOptions, Policy, Portable, Server, SigningKey, Template,
};
use getrandom::SysRng;
use serde_json::json;

use crate::common::*;

const CERTIFICATE: &str = "conformance/ca/ed25519.crt";
const KEY: &str = "conformance/ca/ed25519.key";
/// What stands before the secret in an Ed25519 key.
const HEADER_BYTES: usize = 16;

/// Any nine bytes of the secret in base64, hex or decimal, or in the base64 of the PEM.
fn shows_the_key(shown: &str) -> bool {
    let (pem, der) = (text(KEY), der_of(&text(KEY)));
    let hex = |bytes: &[u8]| bytes.iter().map(|byte| format!("{byte:02x}")).collect();
    let forms = |bytes: &[u8]| [base64(bytes), hex(bytes), format!("{bytes:?}").replace(['[', ']'], "")];
    let digits = &pem.lines().nth(1).unwrap().as_bytes()[HEADER_BYTES * 4 / 3..];
    der[HEADER_BYTES..].windows(9).chain(digits.windows(9)).flat_map(forms).any(|piece| shown.contains(&piece))
}

fn spellings() -> [String; 3] {
    [text(KEY), base64(text(KEY)), base64(der_of(&text(KEY)))]
}

#[test]
fn the_detector_fires() {
    assert!(spellings().iter().all(|key| shows_the_key(&key[..key.len().min(80)])));
    assert!(shows_the_key(&format!("{:?}", der_of(&text(KEY)))) && !shows_the_key(&text(CERTIFICATE)));
}

#[test]
fn debug_shows_no_key_of_whatever_holds_one() {
    let credential = Credential::read(&file(CERTIFICATE), &file(KEY), &Portable).unwrap();
    let kubeconfig = Kubeconfig::new(&Server::new("https://a").unwrap(), &credential).unwrap();
    let mut folder = PkiFolder::new();
    folder.insert("pki/ca.crt", Ok(&file(CERTIFICATE)), None);
    folder.insert("pki/ca.key", Ok(&file(KEY)), None);
    folder.set_password(&file(KEY));
    let (mut init, mut renew) = (PkiInitOptions::default(), PkiRenewOptions::default());
    (init.node, init.advertise_address, renew.cas) = (Some("a".into()), Some("10.0.0.1".into()), Some(folder.clone()));
    let plan = folder.init(&init, now(), &mut SysRng, &Portable).unwrap();
    let both = [file(CERTIFICATE), file(KEY)].concat();
    let ca = Authority::with_key(&both, &both, None, &Portable).unwrap();

    let mut server = Server::new("https://a").unwrap();
    server.certificate_authority = Some(der_of(&text(KEY)));

    let shown = format!("{server:?} {credential:?} {kubeconfig:?} {folder:?} {renew:?} {plan:?} {ca:?}");
    assert!(!shows_the_key(&shown) && !shown.contains("PRIVATE KEY"), "{shown}");
}

#[test]
fn a_key_in_the_place_of_a_word_is_not_repeated() {
    let user = request(file("inputs/csr-user-two-groups.pem"));
    for key in &spellings() {
        let client = Options::new().signer(CLIENT);
        for options in [Options::new().signer(key), client.clone().usages([key])] {
            assert!(user.check(&options, &Portable).unwrap_err().to_string().contains("private key"));
        }
        let errors = [
            csrkit::parse_duration(key).unwrap_err(),
            key.parse::<KeyType>().unwrap_err(),
            key.parse::<KubernetesVersion>().unwrap_err(),
            Approver::new().node_ip_range(key).unwrap_err(),
            Approver::new().node_dns_name(key).unwrap_err(),
            Template::node(key).unwrap_err(),
            Server::new(key).unwrap_err(),
            Authority::create(key, None, &load_ca("p256").1, now(), &mut SysRng).unwrap_err(),
        ];
        let mut named = [Template::new(key), Template::new("a"), Template::new("a")];
        (named[1].organizations, named[2].dns_names) = (vec![key.clone()], vec![key.clone()]);
        for template in named {
            let made = template.request(&load_ca("p256").1, &client, None, &mut SysRng, &Portable);
            assert_eq!(made.unwrap_err().to_string(), "a private key was given in the place of a name");
        }
        let node = request(file("inputs/csr-kubelet-serving.pem"));
        let report = node.check(&Options::new().requester(key), &Portable).unwrap();
        assert!(codes(&report).contains(&"requester-mismatch") && !shows_the_key(&format!("{report:?}")));
        assert!(!shows_the_key(&format!("{errors:?}")), "{errors:?}");
    }
}

#[test]
fn a_key_in_the_place_of_a_file_is_not_repeated_whole_or_damaged() {
    let der = der_of(&text(KEY));
    let damaged = [der[..der.len() - 1].to_vec(), text(KEY).replace("-----END", "").into()];
    for key in spellings().map(String::into_bytes).iter().chain(&damaged).chain([&der]) {
        let as_request = |request: csrkit::Request| {
            let report = request.check(&Options::new(), &Portable).unwrap();
            let manifest = request.to_manifest(&report).map(|manifest| manifest.to_yaml());
            format!("{request:?} {report:?} {manifest:?}")
        };
        let shown = [
            format!("{:?}", csrkit::read(key).map(|found| Vec::from_iter(found.into_iter().map(as_request)))),
            format!("{:?} {:?}", csrkit::inspect_contents(key), csrkit::inspect_certificate(key)),
            format!("{:?} {:?}", Policy::read(key), Kubeconfig::read(key)),
            format!("{:?} {:?}", Authority::new(key), SigningKey::read(key, None, &Portable)),
            format!("{:?}", Authority::with_key(&file("conformance/ca/p256.crt"), key, None, &Portable)),
        ];
        assert!(!shows_the_key(&shown.concat()), "{shown:?}");
    }
}

#[test]
fn a_key_that_is_taken_for_a_path_is_noticed() {
    let in_paths = |name: &str| {
        ["", "keys/", "/etc/Main/"].map(|folder| format!("{folder}{}.key", name.replace("//", "/")).into_bytes())
    };
    let slashes = [&der_of(&text(KEY))[..HEADER_BYTES], &[0xff; 32]].concat();
    let ders = ["p384-sec1", "rsa-pkcs1", "rsa-pkcs8"].map(|name| der_of(&text(&format!("inputs/key-{name}.pem"))));
    let texts = ["inputs/key-ec-parameters.pem", "inputs/ca-and-key-together.pem", "kubeadm/v1.34/admin.conf"];
    assert!(base64(&slashes).contains("//"));
    for key in ders.into_iter().chain([slashes]).chain(texts.map(file)).map(base64) {
        assert!(in_paths(&key).iter().all(|path| csrkit::contains_private_key(path)), "{key}");
    }
    for public in [text(CERTIFICATE), new_request("-subj '/CN=PRIVATE KEY'")] {
        for name in [base64(&public), base64(der_of(&public)), "Music/".repeat(20)] {
            assert!(!in_paths(&name).iter().any(|path| csrkit::contains_private_key(path)), "{name}");
        }
    }
}

#[test]
fn a_comment_that_speaks_of_a_private_key_is_none() {
    assert!(!csrkit::contains_private_key(
        format!("# Never paste a PRIVATE KEY here.\n{}", text(CERTIFICATE)).as_bytes()
    ));
}

#[test]
fn a_request_that_speaks_of_a_private_key_holds_none() {
    for padding in ["", "a", "aa", "aaa", "aaaaaaaaaaaaaaa"] {
        let pem = new_request(&format!("-subj '/CN={padding}PRIVATE KEY'"));
        assert!(!csrkit::contains_private_key(pem.as_bytes()));
        let written = request(&pem).to_manifest(&check(&pem, &Options::new())).unwrap();
        assert_eq!(json!(written)["spec"]["request"], base64(&pem));
    }
}

#[test]
fn a_user_name_that_looks_like_a_key_gets_its_certificate() {
    let name = format!("issuer#M{}", "a".repeat(70));
    let options = Options::new().signer(OWN_SIGNER).policy(own_policy("commonNames: ['*']").unwrap()).requester(&name);
    let request = Template::new(&name).request(&load_ca("p256").1, &options, None, &mut SysRng, &Portable).unwrap();
    assert!(sign(request.pem, &options, &load_ca("p256")).is_ok());
}

#[test]
fn a_condition_that_speaks_of_a_private_key_stays_in_the_manifest() {
    let mut given = manifest(text("inputs/csr-user-two-groups.pem"), CLIENT, &["client auth"]);
    given["status"]["conditions"] = json!([{ "type": "Approved", "message": "PRIVATE KEY is in the HSM" }]);
    let written = request(given.to_string()).to_manifest(&check(given.to_string(), &Options::new())).unwrap();
    assert_eq!(json!(written)["status"]["conditions"], given["status"]["conditions"]);
}

#[test]
fn a_secret_a_kubeconfig_or_a_keystore_is_noticed_whole_or_in_part() {
    use csrkit::SensitiveKind::{Keystore, Kubeconfig, Secret};

    let applied = json!({ "kind": "Secret", "data": { "token": "YQ==" } }).to_string();
    let command = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=a -keyout key -out cert 2>/dev/null
        openssl pkcs12 -export -inkey key -in cert -passout pass:a -out store.p12";
    let folder = scratch("sensitive-kinds");
    shell(&folder, command, b"");
    let keystore = std::fs::read(folder.join("store.p12")).unwrap();
    assert_eq!(csrkit::sensitive_kind(&keystore), Some(Keystore));

    for (input, kind) in [
        ("kind: Secret\ndata:\n  token: YQ==\n".into(), Some(Secret)),
        ("kind: Secret\ndata: {token: YQ==\n  broken: [".into(), Some(Secret)),
        ("data:\r\n  password: YQ==".into(), Some(Secret)),
        ("stringData:\n  password: a".into(), Some(Secret)),
        ("kind: ConfigMap\n---\ntype: Opaque\ndata:\n  password: YQ==".into(), Some(Secret)),
        (json!([{ "metadata": {}, "type": "custom", "data": { "a": "YQ==" } }]).to_string(), Some(Secret)),
        (json!({ "metadata": { "annotations": { "last-applied-configuration": applied } } }).to_string(), Some(Secret)),
        (json!({ "ca.crt": "YQ==", "token": "YQ==" }).to_string(), Some(Secret)),
        ("Type:  kubernetes.io/service-account-token\n\nData\n====\ntoken:  a".into(), Some(Secret)),
        (text("kubeadm/v1.34/admin.conf"), Some(Kubeconfig)),
        ("user:\n  token: a".into(), Some(Kubeconfig)),
        ("client-key-data: YQ==\ntoken: a".into(), Some(Kubeconfig)),
        (format!("kind: ConfigMap\nbinaryData:\n  store: {}", base64(&keystore)), Some(Keystore)),
        (format!("STORE={}", base64([&[0xfe, 0xed, 0xfe, 0xed][..], &[0; 60]].concat())), Some(Keystore)),
        ("kind: ConfigMap\nmetadata:\n  name: a\ndata:\n  a: b".into(), None),
        ("kind: Gateway\ncertificateRefs:\n- kind: Secret\n  name: a".into(), None),
        (text(CERTIFICATE), None),
        (text("../examples/cluster-list.yaml"), None),
        (text("../examples/pod-request.yaml"), None),
        (text("../examples/policies/developers.yaml"), None),
    ] {
        assert_eq!(csrkit::sensitive_kind(input.as_bytes()), kind, "{input}");
    }
}
