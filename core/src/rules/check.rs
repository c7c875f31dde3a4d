//! From a request to its report.

use alloc::boxed::Box;
use alloc::vec::Vec;

use super::judge::{Case, Outcome};
use super::options::Options;
use super::report::{CsrFacts, Facts, Identity, KindFacts, Report, Stored};
use super::spec::check_named_signer;
use super::{parsing, pod, validation};
use crate::crypto::Crypto;
use crate::error::InputError;
use crate::release::Change;
use crate::report::{Code, Finding, RequestInfo, Source, Verdict, passes};
use crate::request::{Api, ParsedRequest, Request, Submission};
use crate::x509::{Csr, Proof};

/// Judges the spec, whatever the request's state. Whether it may be signed is for the signer's gate to say.
pub(crate) fn judge(request: &Request, options: Options, crypto: &dyn Crypto) -> Result<Report, InputError> {
    options.validate()?;
    let mut report = match request.parse()? {
        ParsedRequest::Csr(submission) => judge_csr(submission, request.source(), options, crypto),
        ParsedRequest::Pod(object, workloads) => pod::judge(&object, workloads, request.source(), options, crypto),
    }?;
    report.facts.is_list_item = request.is_list_item();
    Ok(report)
}

fn judge_csr(
    submission: Submission<'_>,
    source: Source,
    options: Options,
    crypto: &dyn Crypto,
) -> Result<Report, InputError> {
    let Submission { der, findings: mut read_findings, manifest } = submission;
    let csr = der.as_deref().map(Csr::parse).transpose().unwrap_or_else(|cause| {
        read_findings.push(parsing::unparsable(cause));
        None
    });
    let proof = csr.as_ref().map_or(Proof::Unverifiable, |csr| csr.prove(crypto));
    let case = Case {
        csr: csr.as_ref(),
        proof,
        manifest: manifest.as_ref(),
        read_findings: &read_findings,
        options: &options,
    };

    let spec = case.spec();
    let Outcome { verdict, stage, message, mut findings } = case.judge(&spec);
    if verdict != Verdict::Invalid || manifest.is_none() {
        check_named_signer(&options, &spec)?;
    }
    // An ignored request already has a finding that says why nobody signs it.
    if verdict != Verdict::Ignored && spec.signer().is_some() {
        findings.extend(spec.outside_policy(&options));
    }
    let alternatives = if spec.is_guessed(&options) { case.alternatives(&spec) } else { Vec::new() };

    let state = manifest.as_ref().map(|manifest| manifest.state);
    let requester = manifest.as_ref().and_then(|manifest| manifest.username.clone());
    let from_cluster = manifest.as_ref().filter(|manifest| manifest.is_from_cluster);
    let stored = from_cluster.map(|manifest| Stored {
        state: manifest.state,
        username: requester.clone(),
        conditions: manifest.conditions.clone(),
    });
    let needs_requester =
        spec.custom.as_ref().zip(csr.as_ref()).is_some_and(|(custom, csr)| custom.needs_requester(csr));
    let as_v1 = (spec.api == Some(Api::V1beta1) && spec.release.has(Change::BetaRemoved))
        .then(|| validation::in_v1(&spec, csr.as_ref()));
    let kind = KindFacts::Csr(CsrFacts { needs_requester, as_v1 });
    let summary = match verdict {
        Verdict::Accepted if stored.is_none() && findings.iter().any(stops_kubectl) => {
            "The request passes the signer's rules, but kubectl would refuse to create this manifest as it is."
        }
        _ if spec.custom.is_some() => verdict.summary_by_policy(state),
        _ => verdict.summary(state),
    };
    Ok(Report {
        verdict,
        summary,
        message,
        stage,
        ok: passes(&findings, options.strict),
        findings,
        request: csr.as_ref().map(|csr| RequestInfo::new(csr, proof)),
        signer_name: Some(spec.signer_name.clone()).filter(|name| !name.is_empty()),
        usages: spec.usages.clone(),
        expiration_seconds: spec.expiration_seconds,
        alternatives,
        name: manifest.and_then(|manifest| manifest.metadata.name),
        requester,
        state,
        source,
        pod: None,
        facts: Box::new(Facts { stored, identity: csr.and_then(identity), ..Facts::new(verdict, spec, options, kind) }),
    })
}

/// The API server would take these, so they are only warnings.
fn stops_kubectl(finding: &Finding) -> bool {
    [Code::ApiVersion, Code::FieldUnknown].contains(&finding.kind)
}

fn identity(csr: Csr<'_>) -> Option<Identity> {
    Some(Identity { subject: csr.subject, alt_names: csr.alt_names, key: csr.key.ok()? })
}
