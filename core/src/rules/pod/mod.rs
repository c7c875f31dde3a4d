//! From a pod's request to its report.

mod names;
mod review;
mod validation;

use alloc::boxed::Box;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

pub(crate) use names::PodNames;
use review::{POD_ENDED, Review, find_pod};

use super::builtin::NODE_PREFIX;
use super::options::Options;
use super::policy::{PodRules, SERVICE_SLOTS};
use super::releases;
use super::report::{Facts, Identity, KindFacts, PodFacts, Report, Stored};
use super::spec::{Spec, check_named_signer};
use crate::crypto::Crypto;
use crate::error::InputError;
use crate::objects::{Pod, PodCertificateRequest};
use crate::report::{Code, Finding, Help, Source, Stage, State, Verdict, errors_first, joined_messages, passes};
use crate::request::{Api, PodKey, Workloads};
use crate::text::quoted;
use crate::time::DAY;

/// The API's default for `maxExpirationSeconds`.
const DEFAULT_SECONDS: i64 = DAY as i64;
const IS_DENIED: &str = "The signer would deny this request, which is final for its Pod.";
const STAYS_PENDING: &str = "The signer would leave this request pending, until this is fixed.";

pub(super) fn judge(
    request: &PodCertificateRequest,
    workloads: &Workloads,
    source: Source,
    options: Options,
    crypto: &dyn Crypto,
) -> Result<Report, InputError> {
    workloads.check_usable()?;
    let spec = spec_of(request, &options);
    check_named_signer(&options, &spec)?;
    let key = PodKey::read(&request.spec, crypto);
    let key_fault = validation::of_key(key.as_ref());
    let first_stage = if key_fault.is_some() { Stage::Parse } else { Stage::Validation };
    let invalid: Vec<Finding> = key_fault.into_iter().chain(validation::of_fields(request, spec.release)).collect();

    let not_served = why_not_served(request, &spec, &options);
    let Review { denials, obstacles, names } = match (spec.custom.as_deref(), &not_served) {
        (Some(signer), None) => Review::of(request, key.as_ref(), workloads, signer),
        _ => Review::default(),
    };
    let reason = denials.first().map_or("", |(reason, _)| reason);
    let denials: Vec<Finding> = denials.into_iter().map(|(_, finding)| finding).collect();

    let stages = [
        (invalid, Verdict::Invalid, first_stage, Verdict::Invalid.summary(None)),
        (Vec::from_iter(not_served), Verdict::Ignored, Stage::Signer, Verdict::Ignored.summary(None)),
        (denials, Verdict::Failed, Stage::Signer, IS_DENIED),
        (obstacles, Verdict::Ignored, Stage::Signer, STAYS_PENDING),
    ];
    let (verdict, stage, summary, message) = match stages.iter().find(|(findings, ..)| !findings.is_empty()) {
        Some((findings, verdict, stage, summary)) => (*verdict, *stage, *summary, joined_messages(findings)),
        None => (Verdict::Accepted, Stage::Issue, "The policy gives this Pod a certificate.", String::new()),
    };
    let names = names.unwrap_or_default();
    let findings = stages.into_iter().flat_map(|(findings, ..)| findings).chain(names.warnings.iter().cloned());
    let findings = errors_first(findings.chain(releases::unknown(spec.release)).collect());

    let state = request.state();
    let stored =
        (state != State::Pending).then(|| Stored { state, username: None, conditions: request.conditions().into() });
    let pod = facts_of(request, workloads, spec.custom.as_ref().and_then(|signer| signer.pods.as_ref()), reason);
    let (info, identity) = key
        .ok()
        .map(|PodKey { key, info, .. }| {
            let subject = names.subject();
            (info.with_names(&subject, &names.alt_names), Identity { subject, alt_names: names.alt_names, key })
        })
        .unzip();
    Ok(Report {
        verdict,
        summary: if state == State::Issued { "This request has its certificate." } else { summary },
        message,
        stage,
        ok: passes(&findings, options.strict),
        findings,
        request: info,
        signer_name: (!spec.signer_name.is_empty()).then(|| spec.signer_name.clone()),
        usages: spec.usages.clone(),
        expiration_seconds: spec.expiration_seconds,
        alternatives: Vec::new(),
        name: spec.name.clone(),
        requester: None,
        state: Some(state),
        source,
        pod: Some(format!("{}/{}", request.metadata.namespace, request.spec.pod_name)),
        facts: Box::new(Facts { stored, identity, ..Facts::new(verdict, spec, options, KindFacts::Pod(pod)) }),
    })
}

fn facts_of(
    request: &PodCertificateRequest,
    workloads: &Workloads,
    rules: Option<&PodRules>,
    denial_reason: &'static str,
) -> PodFacts {
    let pod = find_pod(request, workloads).ok();
    let namespace = &request.metadata.namespace;
    let is_given = workloads.pods_named(namespace, request.pod_name()).any(|pod| pod.uid() == request.pod_uid());
    // The last Pod of a namespace may be gone, so a Service too is evidence that Pods were listed.
    let lists_pods = !workloads.is_empty();
    let depends_on_services = rules.is_some_and(|rules| rules.needs(&SERVICE_SLOTS));
    PodFacts {
        denial_reason,
        age_from: if depends_on_services { pod.and_then(|pod| pod.created) } else { None },
        has_ended: pod.is_some_and(Pod::has_ended) || request.conditions().iter().any(|one| one.reason == POD_ENDED),
        seems_deleted: lists_pods && !is_given,
        may_be_unlisted: lists_pods && !workloads.has_pods(),
    }
}

fn spec_of(PodCertificateRequest { metadata, spec, .. }: &PodCertificateRequest, options: &Options) -> Spec {
    let base = Spec::new(Some(Api::Stored), spec.signer_name.clone(), Vec::new(), options);
    Spec {
        name: Some(metadata.name.clone()).filter(|name| !name.is_empty()),
        usages: base.custom.iter().flat_map(|signer| &signer.pods).flat_map(|pods| pods.usages.clone()).collect(),
        expiration_seconds: Some(spec.max_expiration_seconds.unwrap_or(DEFAULT_SECONDS)),
        requester: None,
        ..base
    }
}

/// A call that names a requester has its input from that user, who could have written any Pod into it.
fn why_not_served(request: &PodCertificateRequest, spec: &Spec, options: &Options) -> Option<Finding> {
    let name = quoted(&spec.signer_name);
    let other_user =
        options.named_requester().filter(|user| user.strip_prefix(NODE_PREFIX) != Some(request.node_name()));
    let (code, message, help) = if !spec.is_served(options) {
        let help = Help::option("signer", "name the request's signer in the call, or none");
        (Code::SignerNotServed, format!("the request is for the signer {name}, which the call does not serve"), help)
    } else if spec.custom.is_none() {
        let help = Help::option("policy", "give a policy in which this signer has the key pods");
        let message = match options.policy {
            Some(_) => format!("the policy does not define the signer {name}"),
            None => format!("Kubernetes signs for no pod, and no policy says how {name} does"),
        };
        (Code::SignerUnknown, message, help)
    } else {
        let message = format!("the call is for {}, but only its node asks for a pod", quoted(other_user?));
        let help = Help::option("requester", "name no requester for objects from an API server");
        (Code::RequesterMismatch, message, help)
    };
    Some(code.warning("spec.signerName", message, help))
}
