//! Files as people bring them.

use csrkit::{Authority, InputErrorKind, Options, Portable, Verdict};
use serde_json::{Value, json};

use crate::common::*;

/// The same text as editors, shells and Windows would save it.
fn saved_variants(text: &str) -> Vec<(&'static str, Vec<u8>)> {
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    let crlf = text.replace('\n', "\r\n");
    let marked = || "\u{feff}".encode_utf16().chain(crlf.encode_utf16());
    vec![
        ("CRLF", crlf.clone().into()),
        ("byte order mark", format!("\u{feff}{text}").into()),
        ("UTF-16LE", marked().flat_map(u16::to_le_bytes).collect()),
        ("UTF-16BE", marked().flat_map(u16::to_be_bytes).collect()),
        ("no final newline", text.trim_end().into()),
        ("blank lines around", format!("\n\n{text}\n\n").into()),
        ("trailing spaces", text.replace('\n', " \n").into()),
    ]
}

fn outcome(entry: &Value, bytes: &[u8]) -> Result<Value, String> {
    if entry["kind"] == "ca" {
        let key = file(&format!("inputs/{}", entry["key"].as_str().unwrap()));
        let ca = Authority::with_key(bytes, &key, None, &Portable).map_err(|error| error.to_string())?;
        sign(file("inputs/manifest-user.yaml"), &Options::new(), &ca).map_err(|error| error.to_string())?;
        return Ok(json!({ "signs": true }));
    }
    let request = csrkit::read(bytes).and_then(csrkit::Requests::single).map_err(|error| error.to_string())?;
    if entry["expect"]["error_mentions"].is_array() {
        return Err(request.check(&Options::new(), &Portable).unwrap().message);
    }
    let info = request.inspect(&Portable).unwrap();
    Ok(json!({
        "common_name": info.common_name,
        "organizations": info.organizations,
        "dns_names": info.dns_names,
        "ip_addresses": info.ip_addresses,
    }))
}

#[test]
fn every_sample_gives_the_result_in_its_index_however_it_is_saved() {
    let index: Vec<Value> = serde_json::from_slice(&file("inputs/index.json")).unwrap();
    assert_eq!(index.len(), 43);
    for entry in &index {
        let original = file(&format!("inputs/{}", entry["file"].as_str().unwrap()));
        let variants = str::from_utf8(&original).map(saved_variants).unwrap_or_default();
        for (how, bytes) in [("as it is", original)].into_iter().chain(variants) {
            let (result, what) = (outcome(entry, &bytes), format!("{}, {how}", entry["file"]));
            match entry["expect"]["error_mentions"].as_array() {
                None => assert_eq!(result.as_ref(), Ok(&entry["expect"]), "{what}"),
                Some(phrases) => {
                    let message = result.expect_err(&what).to_lowercase();
                    assert!(
                        phrases.iter().any(|phrase| message.contains(phrase.as_str().unwrap())),
                        "{what}: {message}"
                    );
                }
            }
        }
    }
}

#[test]
fn a_request_is_found_however_it_was_copied() {
    let pem = text("inputs/csr-kubelet-serving.pem");
    let prefixed = |prefix: &str| pem.lines().map(|line| format!("{prefix}{line}\n")).collect::<String>();
    let copies = [
        json!(pem).to_string(),
        json!({ "csr": pem.replace('\n', "\r\n") }).to_string().replace('/', "\\/").replace('+', "\\u002b"),
        json!(json!(pem).to_string()).to_string(),
        format!("My CertificateSigningRequest: fails: why?\n{pem}"),
        pem.replace('\n', " "),
        pem.replace('\n', ""),
        pem.replace(['\n', ' '], ""),
        pem.replace('\n', "\r"),
        pem.replace('\n', "\n\n"),
        prefixed("> "),
        prefixed("\u{a0}\t"),
        format!("[root@node ~]# cat node.csr\n{}[root@node ~]# ", pem.trim_end()),
        format!("csr: |\n{}", prefixed("  ")),
        format!("\"{}\"", base64(&pem)),
        format!("{}%", base64(&pem)),
        base64(base64(&pem)),
        base64(der_of(&pem)).trim_end_matches('=').into(),
    ];
    let clean = request(&pem).inspect(&Portable).unwrap();
    for copy in copies {
        let report = check(&copy, &Options::new());
        assert_eq!((report.verdict, report.request.as_ref()), (Verdict::Accepted, Some(&clean)), "{copy}");
    }
}

#[test]
fn a_bare_file_that_kubernetes_could_not_read_is_only_warned_about() {
    for (name, expected) in [
        ("csr-keytool.pem", &["request-not-pem"][..]),
        ("csr-bom-crlf.pem", &["request-not-pem"]),
        ("csr-binary.der", &["request-not-pem"]),
        ("csr-indented.pem", &["request-not-pem"]),
        ("csr-after-its-key.pem", &["request-not-pem", "private-key"]),
        ("csr-with-text-dump.pem", &["extension-ignored"]),
        ("csr-base64-of-pem.txt", &[]),
    ] {
        let report = check(file(&format!("inputs/{name}")), &Options::new());
        assert_eq!((report.verdict, &codes(&report)[..]), (Verdict::Accepted, expected), "{name}");
    }
    assert_eq!(check(file("inputs/csr-no-attributes.pem"), &Options::new()).verdict, Verdict::Invalid);
}

#[test]
fn requests_are_found_among_other_documents_with_their_lines() {
    let user = text("inputs/manifest-user.yaml");
    let item = manifest(text("inputs/csr-kubelet-serving.pem"), "example.com/a", &["server auth"]);
    let input = format!("kind: Namespace\n{user}---\n---\nkind: List\nitems:\n- kind: Pod\n- {item}\n");
    let requests = csrkit::read(input.as_bytes()).unwrap().in_file("all.yaml");
    let found: Vec<_> = requests.iter().map(|request| (request.source().to_string(), request.is_list_item())).collect();
    assert_eq!(found, [("all.yaml:4".into(), false), ("all.yaml:19".into(), true)]);
    assert_eq!(requests.skipped(), 2);

    for json in [format!("{item}\n{item}"), format!("[{item}, {item}]"), format!("{{\"items\": [{item}, {item},]}}")] {
        assert_eq!(csrkit::read(json.as_bytes()).unwrap().len(), 2);
    }
}

#[test]
fn an_empty_list_is_fine_but_other_content_is_named() {
    for list in ["apiVersion: v1\nitems: []\nkind: List\n", r#"{"kind":"CertificateSigningRequestList","items":null}"#]
    {
        assert!(csrkit::read(list.as_bytes()).unwrap().is_empty());
    }
    let config_map = json!({ "kind": "ConfigMap", "data": { "a": text("inputs/csr-kubelet-serving.pem") } });
    for (input, holds) in [
        (config_map.to_string().into_bytes(), "1 of kind \"ConfigMap\""),
        (br#"{"kind": "PodList", "items": [{}]}"#.into(), "Pod"),
        (b" \n".into(), "empty"),
        (b"hello, world.".into(), "other text"),
        (der_of(&text("inputs/ca-p256.crt")), "is a certificate"),
        (der_of(&text("inputs/key-p384-sec1.pem")), "is a private key"),
        (base64(text("inputs/key-rsa-pkcs8.pem")).into(), "is a private key"),
    ] {
        let error = read_error(input);
        assert_eq!(error.kind(), InputErrorKind::NoRequest);
        assert!(error.to_string().contains(holds), "{error}");
    }
}

#[test]
fn a_private_key_is_noticed_wherever_it_hides() {
    let (key, user) = (text("inputs/key-ed25519.pem"), text("inputs/manifest-user.yaml"));
    let wrapped = base64(&key).as_bytes().chunks(20).map(String::from_utf8_lossy).collect::<Vec<_>>().join("\n    ");
    for input in [
        format!("{user}{key}"),
        key.replace("-----END", ""),
        "Private-Key: (256 bit)\npriv:\n    04:80:68".into(),
        base64(der_of(&key)),
        json!({ "data": { "tls.key": base64(&key) } }).to_string(),
        format!("spec:\n  request: {wrapped}\n  signerName: a"),
    ] {
        assert!(csrkit::contains_private_key(input.as_bytes()), "{input}");
    }
    assert!(!csrkit::contains_private_key(format!("{user}{}", text("inputs/ca-p256.crt")).as_bytes()));
}

#[test]
fn a_damaged_block_does_not_spoil_the_others() {
    let good = text("inputs/csr-kubelet-serving.pem");
    let requests = csrkit::read(format!("{good}{}{good}", text("inputs/csr-first-lines.pem")).as_bytes()).unwrap();
    let readable: Vec<bool> =
        requests.iter().map(|request| request.check(&Options::new(), &Portable).is_ok()).collect();
    assert_eq!(readable, [true, false, true]);

    let without_begin = csrkit::read(format!("{good}{}", &good[1..]).as_bytes()).unwrap();
    assert!(without_begin[1].inspect(&Portable).unwrap_err().to_string().contains("BEGIN line"));
    assert!(read_error(format!("{}---\n{good}", text("inputs/manifest-user.yaml"))).to_string().contains("bare PEM"));
    assert_eq!(csrkit::read(format!("{0} {0}\n", base64(&good)).as_bytes()).unwrap().len(), 2);
}

#[test]
fn yaml_means_what_it_means_to_kubectl() {
    let user = text("inputs/manifest-user.yaml");
    let lifetime = |written: &str| {
        let report = check(user.replace("28800", written), &Options::new());
        (report.verdict == Verdict::Accepted).then_some(report.expiration_seconds)
    };
    for (written, seconds) in
        [("3_600", 3600), ("3600.0", 3600), ("1e3", 1000), ("0x400", 1024), ("01200", 640), ("0900", 900)]
    {
        assert_eq!(lifetime(written), Some(Some(seconds)), "{written}");
    }
    assert_eq!(lifetime("~"), Some(None));
    for refused in ["0600", "\"3600\"", "1h", "3600.5", "2147483648", "yes"] {
        assert_eq!(lifetime(refused), None, "{refused}");
    }

    let merged = |merge: &str| check(user.replace("  usages:", &format!("  {merge}\n  usages:")), &Options::new());
    assert_eq!(merged("<<: {expirationSeconds: 700}").expiration_seconds, Some(700));
    assert_eq!(
        merged("<<: [&a {expirationSeconds: 700}, {}, {expirationSeconds: 800}, *a]").expiration_seconds,
        Some(700)
    );
    assert_eq!(merged("<<: {usages: [any]}").usages, ["client auth"]);
}

#[test]
fn yaml_that_would_lose_part_of_a_manifest_is_refused() {
    let user = text("inputs/manifest-user.yaml").replace("---\n", "");
    for (input, cause) in [
        (format!("{user}{user}"), "---"),
        (format!("{user}\0status: {{}}"), "NUL"),
        (format!("{user}\tstatus: ["), "line"),
    ] {
        let error = read_error(input).to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn a_client_object_may_have_snake_case_keys_and_no_kind() {
    let object = json!({
        "api_version": null,
        "kind": null,
        "metadata": { "name": "a", "generate_name": null, "labels": { "team_name": "b" } },
        "spec": { "request": base64(text("inputs/csr-user-two-groups.pem")), "signer_name": csrkit::CLIENT, "usages": ["client auth"], "expiration_seconds": 600 },
    });
    let request = csrkit::read_object(&object.to_string()).unwrap().single().unwrap();
    let report = request.check(&Options::new(), &Portable).unwrap();
    assert_eq!((report.verdict, codes(&report), report.expiration_seconds), (Verdict::Accepted, vec![], Some(600)));
    assert_eq!(
        json!(request.to_manifest(&report).unwrap())["metadata"],
        json!({ "name": "a", "labels": { "team_name": "b" } })
    );
    assert_eq!(
        check(object.to_string(), &Options::new()).verdict,
        Verdict::Invalid,
        "a file is judged as kubectl sends it"
    );
}
