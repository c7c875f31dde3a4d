//! A pod's request with its Pod and Services, under a policy for pods.
#![no_main]

use std::sync::LazyLock;

use csrkit::{Options, Policy, Verdict};

static OPTIONS: LazyLock<Options> = LazyLock::new(|| {
    Options::new().policy(Policy::read(include_bytes!("../../examples/policies/workloads.yaml")).unwrap())
});

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    csrkit::read_workloads(file);
    for request in csrkit::read(file).into_iter().flatten().filter(csrkit::Request::is_for_pod) {
        let Ok(report) = request.check(&OPTIONS, csrkit_fuzz::CRYPTO) else { continue };
        if let (Verdict::Accepted, Some(names)) = (report.verdict, &report.request) {
            assert!(report.pod.as_ref().unwrap().starts_with("shop/"));
            assert!(names.dns_names.iter().all(|name| name.contains(".shop.svc")), "{names:?}");
            assert!(names.uris.iter().all(|uri| uri.contains("/ns/shop/sa/")), "{names:?}");
        }
    }
});
