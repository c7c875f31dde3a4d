//! The gate between judging and issuing. It goes by a report's private facts alone.

use alloc::format;

use super::checked::{Checked, Error, Refused};
use crate::crypto::Crypto;
use crate::error::InputError;
use crate::issue::{Grant, Lifetime};
use crate::release::Change;
use crate::report::{Code, Finding, Help, State, Verdict};
use crate::request::Request;
use crate::rules::{CsrFacts, Facts, Identity, KindFacts, Options, PodFacts, Report, judge};
use crate::text::quoted;
use crate::x509::{Role, Usages};

/// Judges the request, and makes sure that the call does not contradict one that it would act on.
pub(super) fn check(request: &Request, options: Options, crypto: &dyn Crypto) -> Result<Report, InputError> {
    let report = judge(request, options, crypto)?;
    let facts @ Facts { verdict, spec, options, .. } = &*report.facts;
    let is_passed_over = request.is_list_item() && why_left_alone(facts).is_some();
    if *verdict != Verdict::Invalid && spec.is_served(options) && !is_passed_over {
        spec.check_agreement(options)?;
    }
    Ok(report)
}

/// Decides whether the call may sign the request. Nothing else makes a [`Checked`].
pub(super) fn admit(mut report: Report) -> Result<Checked, Error> {
    let facts = &*report.facts;
    require_signer(facts)?;
    let is_decided_by_verdict = match facts.kind {
        KindFacts::Csr(_) => true,
        // A pod's request that has its answer is left alone, whatever has happened to its Pod since.
        KindFacts::Pod(_) => not_waiting(facts).is_none(),
    };
    if is_decided_by_verdict && !matches!(facts.verdict, Verdict::Accepted | Verdict::Failed) {
        return Err(Refused::by_verdict(report).into());
    }
    if let Some(reason) = why_left_alone(facts) {
        return Err(Refused::left_alone(report, reason).into());
    }
    if let KindFacts::Csr(CsrFacts { needs_requester: true, .. }) = facts.kind {
        require_requester(facts)?;
        if facts.verdict == Verdict::Failed
            && let Some(reason) = made_by_another(facts)
        {
            return Err(Refused::left_alone(report, reason).into());
        }
    }
    if let KindFacts::Csr(CsrFacts { lacks_claims: true, .. }) = facts.kind {
        require_claims(facts)?;
    }
    if facts.verdict == Verdict::Failed {
        return Err(Refused::by_verdict(report).into());
    }

    let Some(Identity { subject, alt_names, key }) = report.facts.identity.take() else {
        let message = "this report has been used for a certificate already: check the request again";
        return Err(InputError::call(message).into());
    };
    let spec = &report.facts.spec;
    let seconds = spec.expiration_seconds.map(i64::unsigned_abs);
    let policy_limit = spec.custom.as_ref().and_then(|custom| custom.max_seconds);
    let is_custom_signer = spec.has_own_rules();
    let spares_short = is_custom_signer || spec.release.has(Change::ShortLifetimesSpared);
    let lifetime = match report.facts.kind {
        KindFacts::Csr(_) => Lifetime::Requested { seconds, policy_limit, spares_short, is_custom_signer },
        KindFacts::Pod(PodFacts { age_from, .. }) => {
            Lifetime::Pod { seconds: seconds.into_iter().chain(policy_limit).min().unwrap_or_default(), age_from }
        }
    };
    let usages = Usages::from_names(&spec.usages);
    let grant = Grant { subject: subject.encode_issued(), key, usages, alt_names, role: Role::Leaf, lifetime };
    Ok(Checked { report, subject, grant })
}

/// A check guesses the signer of a bare request, but nothing is signed on a guess.
fn require_signer(Facts { spec, options, .. }: &Facts) -> Result<(), InputError> {
    if !spec.is_guessed(options) {
        return Ok(());
    }
    let message = "a bare request does not say which signer it is for: name the signer, such as client, kubelet-client, kubelet-serving or one of the policy's";
    Err(InputError::missing("signer", message))
}

/// Returns why this call may not act on the request, however good or bad its spec is.
fn why_left_alone(facts @ Facts { spec, options, .. }: &Facts) -> Option<Finding> {
    spec.outside_policy(options).or_else(|| spec.unnamed_unguarded_signer(options)).or_else(|| not_waiting(facts))
}

/// Follows `handle` in `pkg/controller/certificates/signer/signer.go`.
fn not_waiting(Facts { spec, stored, options, kind, .. }: &Facts) -> Option<Finding> {
    let state = stored.as_ref()?.state;
    if state == State::Approved || options.ignore_status {
        return None;
    }
    let waiting = match kind {
        KindFacts::Csr(_) => "approved and waiting",
        KindFacts::Pod(_) => "pending",
    };
    let message = format!("the request is {state}, and only one that is {waiting} is signed");
    let help = if state == State::Pending {
        let advice =
            "if its requester may have these names, approve it and fetch it again; or have the call ignore the status";
        Help::option("ignoreStatus", advice).with_commands(spec.kubectl("describe csr"))
    } else {
        Help::option("ignoreStatus", "create a new request, or have the call ignore the status")
    };
    Some(Code::NotWaiting.warning("status", message, help))
}

/// A Failed condition is permanent, so a caller who forgets the requester must get an error instead.
fn require_requester(Facts { spec, options, .. }: &Facts) -> Result<(), InputError> {
    let is_known = options.named_requester().is_some() || options.trust_requester && spec.requester.is_some();
    if is_known {
        return Ok(());
    }
    let missing = |remedy| {
        let message = format!("the names that {} allows depend on who asks: {remedy}", spec.signer_name);
        InputError::missing("requester", message)
    };
    Err(match spec.requester {
        Some(_) => missing(
            "name the requester, or take it from spec.username if the request comes straight from an API server",
        )
        .with_option("trustRequester"),
        None => missing("this request has no spec.username, so name the requester"),
    })
}

/// Forgetting the claims is an error too. A request that comes straight from an API server has none, and just fails.
fn require_claims(Facts { spec, options, .. }: &Facts) -> Result<(), InputError> {
    if options.trust_requester {
        return Ok(());
    }
    let message = format!("the names that {} allows depend on claims, but the call gives none", spec.signer_name);
    Err(InputError::missing("claims", message))
}

/// In a batch from a cluster, one requester's name must not mark the requests of all others Failed.
fn made_by_another(Facts { spec, stored, .. }: &Facts) -> Option<Finding> {
    let named = spec.requester.as_deref()?;
    let creator = stored.as_ref()?.username.as_deref()?;
    if named == creator {
        return None;
    }
    let message = format!("the call is for {}, but the request was made by {}", quoted(named), quoted(creator));
    let help = Help::option("trustRequester", "name its own requester, or take that from the request");
    Some(Code::RequesterMismatch.warning("spec.username", message, help))
}
