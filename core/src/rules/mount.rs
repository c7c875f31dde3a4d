//! Judging a Pod without its request, by the rules for a pod's request.

use alloc::vec::Vec;

use super::conclusion::conclude_mount;
use super::options::Options;
use super::pod;
use super::report::Report;
use crate::crypto::Crypto;
use crate::error::InputError;
use crate::report::{Code, Finding, Stage, Verdict, errors_first, joined_messages};
use crate::request::{Mount, Workloads};

impl Mount {
    /// Says what the signer would do with the Pod's next request. `workloads` has the Services that may select it.
    ///
    /// The report has no `request`, since there is no key yet, and nothing can be signed from it.
    pub fn check(&self, workloads: &Workloads, options: &Options, crypto: &dyn Crypto) -> Result<Report, InputError> {
        options.validate()?;
        workloads.check_usable()?;
        let services = workloads.related_services(&self.pod, &|concerning| {
            options.policy.as_ref().map_or(Vec::new(), |policy| policy.composed_service_names(&self.pod, concerning))
        });
        let nearby = Workloads::new([self.pod.clone()].into(), services.into_iter().cloned().collect());
        let mut report = pod::judge(&self.request, &nearby, self.source.clone(), options.clone(), crypto)?;

        // The missing key is no fault, and as in a cluster's request, neither is a missing Service.
        let mut findings = core::mem::take(&mut report.findings);
        findings.retain(|finding| ![Code::RequestMalformed, Code::ServiceMissing].contains(&finding.kind));
        let spec = &report.facts.spec;
        if let Some(signer) = &spec.custom
            && spec.is_served(options)
        {
            // The API says `ECDSAP256` where a policy says `p256`.
            let key_type = self.key_type.trim_start_matches("ECDSA").to_ascii_lowercase();
            findings.extend(signer.check_key_type(&key_type, "give the volume a keyType of"));
        }
        report.set_findings(errors_first(findings));

        let mut report = conclude_mount(report);
        let errors = &report.findings[..report.findings.partition_point(Finding::is_error)];
        (report.verdict, report.stage, report.summary) = outcome_of(errors);
        report.message = joined_messages(errors);
        // Pods are mostly given as a cluster's List, so one that uses another signer is always passed over.
        report.facts.is_list_item = true;
        (report.name, report.state) = (report.pod.clone(), None);
        Ok(report)
    }
}

fn outcome_of(errors: &[Finding]) -> (Verdict, Stage, &'static str) {
    let has = |codes: &[Code]| errors.iter().any(|error| codes.contains(&error.kind));
    if errors.is_empty() {
        (Verdict::Accepted, Stage::Issue, "The policy gives this Pod a certificate.")
    } else if has(&[Code::PodRequestInvalid, Code::ApiVersion]) {
        (Verdict::Invalid, Stage::Validation, "The API server would refuse this Pod's request.")
    } else if has(&[Code::AnnotationUnknown]) {
        (Verdict::Failed, Stage::Signer, "The signer would deny this Pod's next request.")
    } else {
        (Verdict::Ignored, Stage::Signer, "This Pod would get no certificate at its next request.")
    }
}
