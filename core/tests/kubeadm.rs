//! kubeadm's folder, compared with what the real one has made.

use csrkit::{
    Authority, CLIENT, CertificateInfo, KeyType, KubeadmConfig, Options, PkiFolder, PkiInitOptions, PkiPlan,
    PkiRenewOptions, Portable, SigningKey, Timestamp,
};
use getrandom::SysRng;

use crate::common::*;

/// A month after the fixtures were made.
fn today() -> Timestamp {
    Timestamp::from_unix(now().unix() + 30 * 86_400).unwrap()
}

fn fixture(name: &str) -> PkiFolder {
    let mut folder = PkiFolder::new();
    for path in folder.paths() {
        if let Ok(content) = std::fs::read(testdata(&format!("kubeadm/{name}/{path}"))) {
            folder.insert(&path, Ok(&content), None);
        }
    }
    folder
}

fn applied(mut folder: PkiFolder, plan: &PkiPlan) -> PkiFolder {
    plan.files.iter().for_each(|file| folder.insert(&file.path, Ok(file.content.as_bytes()), None));
    folder
}

fn findings(folder: &PkiFolder) -> Vec<String> {
    let audit = folder.check(&Default::default(), today(), &Portable).unwrap();
    audit.findings.iter().map(|finding| format!("{} {}", finding.code, finding.field)).collect()
}

/// All that two folders for one node must agree on.
fn outline(folder: &PkiFolder) -> Vec<String> {
    let line = |held: CertificateInfo| {
        format!("{} {} {:?} {:?} {:?}", held.subject, held.issuer, held.dns_names, held.ip_addresses, held.usages)
    };
    let audit = folder.check(&Default::default(), today(), &Portable).unwrap();
    audit.certificates.into_iter().map(|row| line(row.certificate.unwrap())).collect()
}

fn settings(version: &str) -> PkiInitOptions {
    let mut settings = PkiInitOptions::default();
    (settings.node, settings.advertise_address) = (Some("cp-1".into()), Some("192.0.2.10".into()));
    (settings.ip_addresses, settings.kubernetes_version) = (vec!["127.0.0.1".into()], Some(version.parse().unwrap()));
    settings
}

fn made(settings: &PkiInitOptions) -> PkiFolder {
    applied(PkiFolder::new(), &PkiFolder::new().init(settings, today(), &mut SysRng, &Portable).unwrap())
}

fn renew(folder: &PkiFolder, names: &[&str], version: Option<&str>) -> Result<PkiPlan, csrkit::InputError> {
    let mut renewal = PkiRenewOptions::default();
    renewal.names = names.iter().map(|name| name.to_string()).collect();
    (renewal.key_type, renewal.drop_masters) = (Some(KeyType::P256), version.is_some());
    renewal.kubernetes_version = version.map(|version| version.parse().unwrap());
    folder.renew(&renewal, today(), &mut SysRng, &Portable)
}

#[test]
fn init_gives_the_subjects_names_and_usages_of_each_release() {
    assert_eq!(outline(&made(&settings("1.34"))), outline(&fixture("v1.34")));
    let subjects = |folder: &PkiFolder| -> Vec<String> {
        outline(folder).iter().map(|line| line.split('[').take(3).collect()).collect()
    };
    assert_eq!(subjects(&made(&settings("v1.25.3"))), subjects(&fixture("v1.25")));
    let with_group = ["1.29", "1.32.20", "1.33.11", "1.34.7", "1.35.4", "1.36.0"];
    for version in with_group.into_iter().chain(["1.33.12", "1.34.8", "1.35.5", "1.36.1", "1.37.0-rc.1"]) {
        let has_group = with_group.contains(&version);
        assert_eq!(outline(&made(&settings(version)))[1].contains("cluster-admins"), has_group, "{version}");
    }
    assert!(fixture("v1.34").init(&settings("1.34"), today(), &mut SysRng, &Portable).unwrap().files.is_empty());
}

#[test]
fn a_configuration_names_the_api_server() {
    let config =
        "kind: InitConfiguration\nnodeRegistration: {name: CP-1}\nlocalAPIEndpoint: {advertiseAddress: 'fd00::1'}
---\nkind: KubeletConfiguration\n---\nkind: ClusterConfiguration\nencryptionAlgorithm: ECDSA-P384
controlPlaneEndpoint: api.example.com:443\nnetworking: {serviceSubnet: 'fd01::/108,10.96.0.0/12', dnsDomain: k8s.test}
apiServer:\n  certSANs: [10.0.0.1, '*.example.com']\netcd: {external: {endpoints: []}}\n";
    let mut options = PkiInitOptions::default();
    options.config = Some(KubeadmConfig::read(config.as_bytes()).unwrap());
    let lines = outline(&made(&options));
    let names = r#"["*.example.com", "api.example.com", "cp-1", "kubernetes", "kubernetes.default", "kubernetes.default.svc", "kubernetes.default.svc.k8s.test"] ["fd01::1", "fd00::1", "10.0.0.1"]"#;
    assert!(lines[0].contains(names) && lines.iter().all(|line| !line.contains("etcd")), "{lines:#?}");
    let error = KubeadmConfig::read(config.replace("P384", "P999").as_bytes()).unwrap_err();
    assert!(error.to_string().contains("line 8"), "{error}");
}

#[test]
fn sign_completes_kubeadms_requests_and_copies_no_ca_key() {
    let (requests, cas) = (fixture("csrs"), made(&settings("1.34")));
    let plan = requests.sign(&cas, &Default::default(), today(), &mut SysRng, &Portable).unwrap();
    let keys: Vec<&str> = plan.files.iter().map(|file| &*file.path).filter(|path| path.ends_with(".key")).collect();
    assert_eq!(keys, ["pki/sa.key"]);
    let signed = applied(requests, &plan);
    assert_eq!((outline(&signed), findings(&signed)), (outline(&fixture("v1.34")), vec![]));
}

#[test]
fn a_request_that_does_not_fit_its_file_is_not_signed() {
    let cas = made(&settings("1.34"));
    for (path, arguments, code) in [
        ("pki/front-proxy-client.csr", "-subj /CN=front-proxy-client/O=system:masters", "subject-unfit"),
        ("pki/front-proxy-client.csr", "-subj /CN=admin/CN=front-proxy-client", "subject-unfit"),
        (
            "pki/front-proxy-client.csr",
            "-subj /CN=front-proxy-client -addext subjectAltName=DNS:a",
            "alt-name-forbidden",
        ),
        ("pki/apiserver.csr", "-subj /CN=kube-apiserver", "alt-name-required"),
        (
            "pki/etcd/peer.csr",
            "-subj /CN=kubernetes-admin -addext subjectAltName=DNS:kubernetes-admin",
            "subject-unfit",
        ),
        ("pki/etcd/peer.csr", "-subj /CN=jane -addext subjectAltName=DNS:cp-1", "subject-unfit"),
        ("scheduler.conf.csr", "-subj /CN=system:kube-scheduler", "file-missing"),
    ] {
        let mut requests = PkiFolder::new();
        requests.insert(path, Ok(new_request(arguments).as_bytes()), None);
        let plan = requests.sign(&cas, &Default::default(), today(), &mut SysRng, &Portable).unwrap();
        assert!(plan.files.iter().all(|file| file.certificate.is_none()), "{arguments}");
        assert_eq!(plan.findings[0].code, code, "{arguments}");
    }
}

#[test]
fn dropping_masters_asks_for_access_and_makes_the_super_admin_first() {
    let old = fixture("v1.25");
    assert_eq!(findings(&old).iter().filter(|finding| finding.starts_with("subject-privileged")).count(), 4);
    let kept = renew(&old, &[], None).unwrap();
    assert!(kept.access.is_empty());
    assert_eq!(findings(&applied(old.clone(), &kept)), findings(&old));

    for (version, binding) in [("1.34", "kubeadm:cluster-admins"), ("1.37", "kubeadm:apiserver-kubelet-client")] {
        let plan = renew(&old, &["all"], Some(version)).unwrap();
        assert_eq!(plan.files[0].path, "super-admin.conf");
        assert_eq!(plan.access.iter().map(|access| access.resource).collect::<Vec<_>>(), ["nodes", "*"]);
        assert!(plan.access[0].binding.to_yaml().contains(&format!("name: {binding}\n")));
        assert_eq!(findings(&applied(old.clone(), &plan)), [""; 0]);
    }
    assert!(renew(&old, &[], Some("1.28")).is_err() && renew(&old, &["kubelet.conf"], None).is_err());
}

#[test]
fn renewal_does_not_bless_a_strangers_subject() {
    let mut folder = made(&settings("1.34"));
    folder.insert("scheduler.conf", Ok(&file("kubeadm/v1.34/super-admin.conf")), None);
    // Nor does a CA that has only been added to the bundle vouch for it.
    let mut widened = folder.clone();
    let plan = PkiFolder::new().init(&settings("1.34"), today(), &mut SysRng, &Portable).unwrap();
    let [key, ca] = [0, 1].map(|index| plan.files[index].content.as_bytes());
    widened.insert("pki/ca.key", Ok(key), None);
    widened.insert("pki/ca.crt", Ok(&[ca, &file("kubeadm/v1.34/pki/ca.crt")].concat()), None);
    assert!(renew(&widened, &["scheduler.conf"], None).unwrap_err().to_string().contains("another CA"));
    assert!(renew(&folder, &["scheduler.conf"], None).unwrap_err().to_string().contains("another CA"));

    folder.insert("scheduler.conf", Ok(&file("kubeadm/v1.34/scheduler.conf")), None);
    assert_eq!(findings(&folder), ["ca-wrong scheduler.conf"; 2]);
    assert_eq!(findings(&applied(folder.clone(), &renew(&folder, &["scheduler.conf"], None).unwrap())), [""; 0]);
}

#[test]
fn all_passes_over_what_an_external_ca_has_signed() {
    let plan = PkiFolder::new().init(&settings("1.34"), today(), &mut SysRng, &Portable).unwrap();
    let mut folder = PkiFolder::new();
    for file in plan.files.iter().filter(|file| file.path != "pki/etcd/ca.key") {
        folder.insert(&file.path, Ok(file.content.as_bytes()), None);
    }
    let renewed = renew(&folder, &[], None).unwrap();
    assert_eq!(renewed.findings.iter().map(|finding| finding.code).collect::<Vec<_>>(), ["ca-external"; 4]);
    assert_eq!(renewed.restart, ["kube-apiserver", "kube-controller-manager", "kube-scheduler"]);
    assert!(renew(&folder, &["apiserver", "etcd-peer"], None).is_err());
}

#[test]
fn the_audit_looks_at_copies_at_ca_keys_and_at_how_files_are_saved() {
    let mut folder = fixture("v1.34");
    folder.insert("admin.conf.bak", Ok(&file("kubeadm/v1.25/admin.conf")), None);
    folder.insert("pki/etcd/ca.key", Ok(b"lost"), None);
    folder.insert("pki/ca.crt", Ok(&[b"\xef\xbb\xbf", &file("kubeadm/v1.34/pki/ca.crt")[..]].concat()), None);
    let expected = ["file-unreadable pki/etcd/ca.key", "file-encoding pki/ca.crt", "subject-privileged admin.conf.bak"];
    assert_eq!(findings(&folder), expected);
}

#[test]
fn a_ca_under_another_spelling_of_its_path_is_not_made_anew() {
    for path in ["./pki/ca.key", "pki\\ca.key", "ca.key", "/etc/kubernetes/pki/ca.key"] {
        let mut folder = PkiFolder::new();
        folder.insert(path, Ok(&file("kubeadm/v1.34/pki/ca.key")), None);
        let error = folder.init(&settings("1.34"), today(), &mut SysRng, &Portable).unwrap_err();
        assert!(error.to_string().ends_with("must be given as pki/ca.key"), "{error}");
    }
}

#[test]
fn another_intermediate_of_the_same_root_signs_nothing() {
    let (root, root_key) = Authority::throwaway(now(), &mut SysRng, &Portable).unwrap();
    let [own, other] = ["own", "other"].map(|name| {
        let key = SigningKey::generate(KeyType::P256, &mut SysRng, &Portable).unwrap();
        let ca = root.create_intermediate(&root_key, name, None, key.public_key(), now(), &mut SysRng).unwrap();
        let mut cas = fixture("v1.34");
        cas.insert("pki/ca.crt", Ok((ca.chain_pem() + &root.certificate_pem()).as_bytes()), None);
        cas.insert("pki/ca.key", Ok(key.to_pem().as_bytes()), None);
        cas
    });
    let sign = |folder: &PkiFolder, cas| folder.sign(cas, &Default::default(), today(), &mut SysRng, &Portable);
    let node = applied(fixture("csrs"), &sign(&fixture("csrs"), &own).unwrap());
    let renew = |cas: &PkiFolder| {
        let mut options = PkiRenewOptions::default();
        (options.cas, options.key_type) = (Some(cas.clone()), Some(KeyType::P256));
        node.renew(&options, today(), &mut SysRng, &Portable)
    };
    assert!(sign(&node, &own).is_ok() && renew(&own).is_ok());

    let mut renamed = fixture("v1.34");
    renamed.insert("pki/ca.crt", Ok(root.certificate_pem().as_bytes()), None);
    renamed.insert("pki/ca.key", Ok(root_key.to_pem().as_bytes()), None);
    let mut same_key = fixture("csrs");
    let namesake = Authority::create("other", None, &root_key, now(), &mut SysRng).unwrap();
    same_key.insert("pki/ca.crt", Ok(namesake.certificate_pem().as_bytes()), None);

    let mut server = csrkit::Server::new("https://a").unwrap();
    server.certificate_authority = Some(root.certificate_pem().into());
    assert!(renamed.may_be_served_by(&server) && !node.may_be_served_by(&server));
    for refusal in [sign(&node, &other), renew(&other), sign(&same_key, &renamed)] {
        assert_eq!(refusal.unwrap_err().to_string(), "pki/ca.crt is another CA than the one that would sign");
    }
}

#[test]
fn renewing_somebody_elses_certificate_is_a_warning() {
    let read = |name| file(&format!("kubeadm/v1.34/pki/{name}"));
    let (ca, key) = Authority::with_key(&read("ca.crt"), &read("ca.key"), None, &Portable).unwrap();
    let janes = sign(new_request("-subj /CN=jane"), &Options::new().signer(CLIENT), &(ca, key)).unwrap();
    let mut folder = fixture("v1.34");
    folder.insert("pki/apiserver-kubelet-client.crt", Ok(janes.pem.as_bytes()), None);
    let plan = renew(&folder, &["apiserver-kubelet-client"], None).unwrap();
    assert_eq!(Vec::from_iter(plan.findings.iter().map(|finding| finding.code)), ["subject-unfit"]);
}

#[test]
fn a_joining_node_gets_neither_a_new_clusters_names_nor_a_new_ca_unnoticed() {
    let join = "kind: JoinConfiguration\nnodeRegistration: {name: cp-2}\ncontrolPlane: {localAPIEndpoint: {advertiseAddress: 192.0.2.11}}\n";
    assert!(KubeadmConfig::read(join.as_bytes()).unwrap_err().to_string().contains("add the ClusterConfiguration"));

    let (mut folder, mut options) = (PkiFolder::new(), PkiInitOptions::default());
    for path in ["pki/ca.crt", "pki/ca.key", "pki/etcd/ca.crt", "pki/etcd/ca.key", "pki/sa.key", "pki/sa.pub"] {
        folder.insert(path, Ok(&file(&format!("kubeadm/v1.34/{path}"))), None);
    }
    let both = format!("{join}---\nkind: ClusterConfiguration\nencryptionAlgorithm: ECDSA-P256");
    options.config = Some(KubeadmConfig::read(both.as_bytes()).unwrap());
    let plan = folder.init(&options, today(), &mut SysRng, &Portable).unwrap();
    let told = Vec::from_iter(plan.findings.iter().map(|finding| (finding.code, &*finding.field)));
    assert_eq!(told, [("key-created", "pki/front-proxy-ca.crt")]);
}
