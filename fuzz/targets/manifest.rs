//! YAML and JSON. What we write of a manifest must read back as the same.
#![no_main]

use csrkit::{Approver, Nodes, Options, Reserved};
use csrkit_fuzz::{CRYPTO, judge};

const API_SERVER: &[u8] = include_bytes!("../../testdata/conformance/ca/p256.crt");

libfuzzer_sys::fuzz_target!(|text: &str| {
    let reserved = Reserved::new(&["10.96.0.0/12".into()], API_SERVER, &[]).unwrap();
    let approver = Approver::new().kubelet_clients(true).reserved(reserved).node_ip_range("10.0.0.0/8").unwrap();
    for request in [csrkit::read(text.as_bytes()), csrkit::read_object(text)].into_iter().flatten().flatten() {
        let _ = approver.decide(&request, &Nodes::new(), CRYPTO);
        let Some(report) = judge(&request, &Options::new()) else { continue };
        let Ok(written) = request.to_manifest(&report) else { continue };
        let again = csrkit::read(written.to_yaml().as_bytes()).unwrap().single().unwrap();
        let second = judge(&again, &Options::new()).unwrap();
        // A field that holds a key is left out on purpose.
        if report.usages.iter().chain(&report.signer_name).any(|word| csrkit::contains_private_key(word.as_bytes())) {
            continue;
        }
        assert_eq!(
            (second.request, second.usages, second.signer_name),
            (report.request, report.usages, report.signer_name)
        );
    }
});
