//! The requester's side: templates, new keys, requests, kubeconfigs and new CAs.

use std::time::Duration;

use csrkit::{
    Authority, Credential, Error, KeyType, Kubeconfig, NewRequest, Options, Portable, Server, SigningKey, Template,
    Timestamp, inspect_certificate, renewal_time,
};
use getrandom::SysRng;

use crate::common::*;

const DAY: u64 = 86_400;

fn ask(template: &Template, key: &SigningKey, signer: &str) -> Result<NewRequest, Error> {
    template.request(key, &Options::new().signer(signer), None, &mut SysRng, &Portable)
}

fn issued(template: &Template) -> Credential {
    let key = new_key();
    let request = ask(template, &key, "client").unwrap();
    let certificate = sign(&request.pem, &Options::new().signer("client"), &load_ca("p256")).unwrap();
    Credential::read(certificate.pem.as_bytes(), key.to_pem().as_bytes(), &Portable).unwrap()
}

fn everything() -> Template {
    let mut template = Template::new("jané");
    template.organizations = ["b", "a", "b"].map(String::from).into();
    template.dns_names = ["Web.example.com".into()].into();
    template.ip_addresses = ["::ffff:10.0.0.1".into(), "2001:DB8::1".into()].into();
    template.email_addresses = ["jane@example.com".into()].into();
    template.uris = ["SPIFFE://example.com/a b".into()].into();
    template
}

#[test]
fn openssl_reads_the_key_and_verifies_the_request_of_every_type() {
    let folder = scratch("key-types");
    // The larger RSA keys take the same path, and many seconds to find.
    for key_type in &KeyType::ALL[..5] {
        let key = SigningKey::generate(key_type.as_str().parse().unwrap(), &mut SysRng, &Portable).unwrap();
        let request = ask(&everything(), &key, "client").unwrap();
        let info = request.report.request.as_ref().unwrap();
        assert_eq!((info.key.r#type.as_str(), codes(&request.report)), (key_type.as_str(), vec![]));
        assert_eq!(
            shell(
                &folder,
                "tee request.csr | openssl req -verify -noout >&2; openssl req -in request.csr -noout -pubkey",
                request.pem.as_bytes()
            ),
            shell(&folder, "openssl pkey -pubout", key.to_pem().as_bytes())
        );
        assert_eq!(info.subject, "O=a, O=b, CN=jané");
        assert_eq!(info.ip_addresses, ["10.0.0.1", "2001:db8::1"]);
        assert_eq!(info.uris, ["spiffe://example.com/a%20b"]);
    }
}

#[test]
fn a_request_that_would_fail_is_refused_without_advice_to_use_openssl() {
    let Err(Error::Refused(refused)) = ask(&everything(), &new_key(), "kubelet-client") else { panic!() };
    assert_eq!(refused.report().findings.len(), 6);
    assert!(refused.report().findings.iter().all(|finding| !finding.help.contains("openssl")));

    let client = Options::new().signer("client");
    let named = Template::new("a").request(&new_key(), &client, Some("a/b"), &mut SysRng, &Portable);
    assert!(matches!(named, Err(Error::Refused(refused)) if codes(refused.report()) == ["metadata-invalid"]));
}

#[test]
fn a_value_that_no_request_can_hold_is_named() {
    for (field, value) in
        [("ipAddresses", "10.0.0"), ("dnsNames", "bücher.example"), ("dnsNames", ""), ("uris", "http://a..b")]
    {
        let template = serde_json::from_value(serde_json::json!({ "commonName": "a", field: [value] })).unwrap();
        let Err(Error::Input(error)) = ask(&template, &new_key(), "client") else { panic!("{value}") };
        assert!(error.to_string().contains(&format!("\"{value}\"")), "{error}");
    }
    for name in ["", "Node", "system:node:a", "a..b"] {
        assert!(Template::node(name).is_err(), "{name}");
    }
}

#[test]
fn a_second_request_with_the_same_key_has_the_same_name_and_knows_the_first() {
    let (key, template) = (new_key(), Template::new("a"));
    let first = ask(&template, &key, "client").unwrap();
    let stored = request(first.manifest.to_yaml());
    let second = ask(&template, &key, "client").unwrap();
    assert!(second.name == first.name && second.is_same_as(&stored, &Portable));

    let longer = Options::new().signer("client").expiration_seconds(900);
    for other in [
        ask(&Template::new("b"), &key, "client"),
        ask(&template, &new_key(), "client"),
        template.request(&key, &longer, None, &mut SysRng, &Portable),
    ] {
        assert!(!other.unwrap().is_same_as(&stored, &Portable));
    }
}

#[test]
fn a_nodes_addresses_become_names_as_for_the_kubelet() {
    let addresses = [
        ("Hostname", "n1"),
        ("Hostname", "10.0.0.9"),
        ("InternalIP", "010.0.0.10"),
        ("InternalIP", "nonsense"),
        ("ExternalIP", "10.0.0.9"),
        ("ExternalDNS", "10.0.0.1"),
        ("InternalDNS", "a.example.com"),
        ("InternalDNS", ""),
        ("Other", "other"),
    ];
    let template = Template::node_serving("n1", addresses, false).unwrap();
    assert_eq!(template.common_name, "system:node:n1");
    assert_eq!(template.dns_names, ["10.0.0.1", "a.example.com", "n1"]);
    assert_eq!(template.ip_addresses, ["10.0.0.10", "10.0.0.9"]);

    let error = Template::node_serving("n1", [("Hostname", "n1")], false).unwrap_err();
    assert!(error.to_string().contains("has no IP address"));
    assert_eq!(Template::node_serving("n1", [("Hostname", "n1")], true).unwrap().dns_names, ["n1"]);
    assert!(Template::node_serving("n1", [], true).is_err());
}

#[test]
fn a_certificate_may_hold_more_than_its_template_but_not_less() {
    let client = Options::new().signer("client");
    let (full, bare) = (issued(&everything()), issued(&Template::new("other")));
    for template in [everything(), Template::new("jané")] {
        full.check_fit(&template, &client, now()).unwrap();
    }
    let missing = everything().missing_from(bare.chain_pem().as_bytes()).unwrap();
    assert_eq!(missing.len(), 9, "{missing:?}");
    assert!(bare.check_fit(&everything(), &client, now()).unwrap_err().to_string().contains("lacks the common name"));
    assert!(
        full.check_fit(&everything(), &client, full.inspect().not_after).unwrap_err().to_string().contains("expired")
    );
    let serving = Options::new().signer("example.com/serving").usages(["server auth"]);
    assert!(full.check_fit(&everything(), &serving, now()).unwrap_err().to_string().contains("usage server auth"));
    assert!(Credential::read(full.chain_pem().as_bytes(), bare.key().to_pem().as_bytes(), &Portable).is_err());
}

#[test]
fn renewal_times_spread_from_70_to_90_percent() {
    let credential = issued(&Template::new("a"));
    let (pem, info) = (credential.chain_pem(), credential.inspect());
    let percent = |time: Timestamp| {
        100.0 * (time.unix() - info.not_before.unix()) as f64 / (info.not_after.unix() - info.not_before.unix()) as f64
    };
    let drawn: Vec<f64> = (0..500).map(|_| percent(renewal_time(pem.as_bytes(), None, &mut SysRng).unwrap())).collect();
    assert!(drawn.iter().all(|share| (70.0..=90.0).contains(share)));
    assert!(drawn.iter().any(|share| *share < 72.0) && drawn.iter().any(|share| *share > 88.0));
}

#[test]
fn a_kubeconfig_takes_only_the_certificates_of_the_ca_file() {
    let (credential, mut server) = (issued(&Template::new("yes")), Server::new("https://api:6443").unwrap());
    server.certificate_authority = Some(file("inputs/ca-and-key-together.pem"));
    let yaml = Kubeconfig::new(&server, &credential).unwrap().to_yaml();
    let cas = yaml.lines().find_map(|line| line.trim().strip_prefix("certificate-authority-data: ")).unwrap();
    assert!(!csrkit::contains_private_key(&unbase64(cas)) && yaml.contains("name: \"yes\""));

    let held = Kubeconfig::read(yaml.as_bytes()).unwrap().client_certificate().unwrap();
    assert_eq!(held, Some(credential.chain_pem().into_bytes()));
    for url in ["api:6443", "http://api", "https://", "https://a b"] {
        assert!(Server::new(url).is_err(), "{url}");
    }
}

#[test]
fn nothing_secret_is_shown_of_a_kubeconfig() {
    let file = "clusters: [{name: a, cluster: {server: 'https://bob:secret@api:6443'}}]
contexts: [{name: a, context: {cluster: a, user: a}}]\nusers: [{name: a, user: {'token:secret': 1, token: secret}}]";
    let info = csrkit::inspect_kubeconfig(file.as_bytes()).unwrap();
    assert_eq!((info.server.unwrap().as_str(), info.credentials), ("https://api:6443", vec!["token".into()]));
    assert!(!Server::new("bob:secret@api").unwrap_err().to_string().contains("secret"));
}

#[test]
fn openssl_verifies_a_leaf_below_two_new_intermediates() {
    let days = |count| Some(Duration::from_secs(count * DAY));
    let (root_key, upper_key, lower_key) = (new_key(), new_key(), new_key());
    let root = Authority::create("root", days(100), &root_key, now(), &mut SysRng).unwrap();
    let upper = root.create_intermediate(&root_key, "upper", None, upper_key.public_key(), now(), &mut SysRng).unwrap();
    let below_upper =
        |name, key| upper.create_intermediate(key, name, days(9), lower_key.public_key(), now(), &mut SysRng);
    assert!(below_upper("root", &upper_key).is_err() && below_upper("lower", &root_key).is_err());
    let lower = below_upper("lower", &upper_key).unwrap();
    assert_eq!((upper.not_after(), lower.not_after().unix()), (root.not_after(), now().unix() + 9 * DAY as i64));
    let usages = inspect_certificate(lower.chain_pem().as_bytes()).unwrap().usages;
    assert_eq!(usages, ["digital signature", "cert sign", "crl sign"]);

    let folder = scratch("new-cas");
    let ca = Authority::with_key(lower.chain_pem().as_bytes(), lower_key.to_pem().as_bytes(), None, &Portable).unwrap();
    let leaf = sign(new_request("-subj /CN=a"), &Options::new().signer("client"), &ca).unwrap();
    std::fs::write(folder.join("root.crt"), root.chain_pem()).unwrap();
    std::fs::write(folder.join("leaf.crt"), leaf.chain_pem).unwrap();
    shell(
        &folder,
        &format!("openssl verify -attime {} -CAfile root.crt -untrusted leaf.crt leaf.crt", now().unix()),
        b"",
    );
}

#[test]
fn a_path_length_of_zero_allows_no_intermediate() {
    let command = "openssl req -x509 -key ca/p256.key -subj /CN=last -days 9999 -addext basicConstraints=critical,CA:TRUE,pathlen:0";
    let certificate = shell(&testdata("conformance"), command, b"");
    let (ca, key) = Authority::with_key(&certificate, &file("conformance/ca/p256.key"), None, &Portable).unwrap();
    let error = ca.create_intermediate(&key, "next", None, new_key().public_key(), now(), &mut SysRng).unwrap_err();
    assert!(error.to_string().contains("path length"), "{error}");
}
