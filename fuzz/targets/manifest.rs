//! YAML and JSON. What we write of a manifest must read back as the same.
#![no_main]

use csrkit::{Approver, Nodes, Options, Request, Reserved};
use csrkit_fuzz::{CRYPTO, judge};

const API_SERVER: &[u8] = include_bytes!("../../testdata/conformance/ca/p256.crt");

libfuzzer_sys::fuzz_target!(|text: &str| {
    let reserved = Reserved::new(&["10.96.0.0/12".into()], API_SERVER, &[]).unwrap();
    let approver = Approver::new().kubelet_clients(true).reserved(reserved).node_ip_range("10.0.0.0/8").unwrap();
    for request in [csrkit::read(text.as_bytes()), csrkit::read_object(text)].into_iter().flatten().flatten() {
        let _ = approver.decide(&request, &Nodes::new(), CRYPTO);
        assert_reads_back(&request, &Options::new());
        assert_reads_back(&request, &Options::new().kubernetes_version("1.21".parse().unwrap()));
    }
});

fn assert_reads_back(request: &Request, options: &Options) {
    let Some(report) = judge(request, options) else { return };
    let Ok(written) = request.to_manifest(&report) else { return };
    let again = csrkit::read(written.to_yaml().as_bytes()).unwrap().single().unwrap();
    let second = judge(&again, options).unwrap();
    assert_eq!(second.request, report.request);
    // A field that holds a key is left out on purpose, and a v1beta1 manifest gets what v1 takes.
    let holds_key = |word: &String| csrkit::contains_private_key(word.as_bytes());
    let is_converted =
        options.kubernetes_version.is_none() && report.findings.iter().any(|finding| finding.field == "apiVersion");
    if !is_converted && !report.usages.iter().chain(&report.signer_name).any(holds_key) {
        assert_eq!((second.usages, second.signer_name), (report.usages, report.signer_name));
    }
}
