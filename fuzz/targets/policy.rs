//! A policy file, and then its patterns at work.
#![no_main]

use csrkit::{Options, Policy};

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    let Ok(policy) = Policy::read(file) else { return };
    for signer in policy.signer_names() {
        let options = Options::new().signer(signer).policy(policy.clone()).requester("system:serviceaccount:shop:app");
        for request in ["app", "é*", "system:masters"].into_iter().flat_map(csrkit_fuzz::with_each_name) {
            let report = csrkit_fuzz::judge(&request, &options).unwrap();
            let subject = report.request.unwrap().subject;
            let code = if subject.starts_with("CN") { "policy-common-name" } else { "policy-organization" };
            let is_refused = report.findings.iter().any(|finding| [code, "policy-pods-only"].contains(&finding.code));
            if subject.ends_with("=system:masters") && !is_refused {
                assert!(format!("{policy:?}").contains("\"system:masters\""), "it must be spelt out");
            }
        }
    }
});
