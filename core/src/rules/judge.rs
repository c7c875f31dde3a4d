//! Judging a request's spec: validation, admission, and the signer.

use alloc::boxed::Box;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::advice::Objection;
use super::builtin::{Builtin, EKS_SERVING, LEGACY_UNKNOWN, is_custom_signer, suggest_signer};
use super::options::Options;
use super::policy::Requester;
use super::report::{Alternative, CsrFacts, Facts, Identity, KindFacts, Report, Stored};
use super::signers::unissuable_uri;
use super::spec::{Spec, check_named_signer};
use super::{advice, metadata, oddities, pod, privilege, releases, validation};
use crate::crypto::Crypto;
use crate::error::InputError;
use crate::release::Change;
use crate::report::{Code, Finding, Help, RequestInfo, Source, Stage, State, Verdict, errors_first, passes};
use crate::request::{Api, ParsedManifest, ParsedRequest, Request, Submission};
use crate::text::quoted;
use crate::x509::{Csr, Proof, USAGE_NAMES};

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
        read_findings.push(validation::unparsable(cause));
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
    let outcome = Outcome { verdict, stage, message, findings };
    Ok(Report { alternatives, source, ..new_report(outcome, csr, proof, manifest, spec, options) })
}

/// Makes the report on a CSR, with the facts that the signer's gate decides by.
pub(super) fn new_report(
    Outcome { verdict, stage, message, findings }: Outcome,
    csr: Option<Csr<'_>>,
    proof: Proof,
    manifest: Option<ParsedManifest>,
    spec: Spec,
    options: Options,
) -> Report {
    let state = manifest.as_ref().map(|manifest| manifest.state);
    let requester = manifest.as_ref().and_then(|manifest| manifest.username.clone());
    let from_cluster = manifest.as_ref().filter(|manifest| manifest.is_from_cluster);
    let stored = from_cluster.map(|manifest| Stored {
        state: manifest.state,
        username: requester.clone(),
        conditions: manifest.conditions.clone(),
    });
    let asker = Requester::new(spec.requester.as_deref(), &options.claims);
    let by_policy = spec.custom.as_ref().zip(csr.as_ref());
    let needs_requester = by_policy.is_some_and(|(custom, csr)| custom.needs_requester(csr, asker));
    let lacks_claims = by_policy.is_some_and(|(custom, csr)| custom.lacks_claims(csr, asker));
    let as_v1 = (spec.api == Some(Api::V1beta1) && spec.release.has(Change::BetaRemoved))
        .then(|| validation::in_v1(&spec, csr.as_ref()));
    let kind = KindFacts::Csr(CsrFacts { needs_requester, lacks_claims, as_v1 });
    let request = csr.as_ref().map(|csr| RequestInfo::new(csr, proof));
    let identity =
        csr.and_then(|csr| Some(Identity { subject: csr.subject, alt_names: csr.alt_names, key: csr.key.ok()? }));
    let summary = match verdict {
        Verdict::Accepted if stored.is_none() && findings.iter().any(stops_kubectl) => {
            "The request passes the signer's rules, but kubectl would refuse to create this manifest as it is."
        }
        _ if spec.custom.is_some() => verdict.summary_by_policy(state),
        _ => verdict.summary(state),
    };
    Report {
        verdict,
        summary,
        message,
        stage,
        ok: passes(&findings, options.strict),
        findings,
        request,
        signer_name: (!spec.signer_name.is_empty()).then(|| spec.signer_name.clone()),
        usages: spec.usages.clone(),
        expiration_seconds: spec.expiration_seconds,
        alternatives: Vec::new(),
        name: manifest.and_then(|manifest| manifest.metadata.name),
        requester,
        state,
        source: Source { file: None, line: 1 },
        pod: None,
        facts: Box::new(Facts { stored, identity, ..Facts::new(verdict, spec, options, kind) }),
    }
}

/// The API server would take these, so they are only warnings.
fn stops_kubectl(finding: &Finding) -> bool {
    [Code::ApiVersion, Code::FieldUnknown].contains(&finding.kind)
}

/// The facts about a request that do not depend on its signer.
struct Case<'a> {
    csr: Option<&'a Csr<'a>>,
    proof: Proof,
    manifest: Option<&'a ParsedManifest>,
    read_findings: &'a [Finding],
    options: &'a Options,
}

pub(super) struct Outcome {
    pub(super) verdict: Verdict,
    pub(super) stage: Stage,
    pub(super) message: String,
    pub(super) findings: Vec<Finding>,
}

impl Case<'_> {
    fn spec(&self) -> Spec {
        match (self.manifest, self.options.signer_name()) {
            (Some(manifest), _) => Spec::of_manifest(manifest, self.csr, self.options),
            (None, Some(signer)) => Spec::of_bare(signer, self.options),
            (None, None) => Spec::of_bare(self.best_fit(), self.options),
        }
    }

    fn best_fit(&self) -> &str {
        let errors = |name: &&str| {
            self.judge(&Spec::of_bare(name, self.options)).findings.iter().filter(|finding| finding.is_error()).count()
        };
        let custom = self.options.policy.as_ref().and_then(|policy| policy.signer_names().min_by_key(errors));
        custom.unwrap_or_else(|| self.csr.map_or(Builtin::Client, Builtin::best_fit).name())
    }

    fn alternatives(&self, guess: &Spec) -> Vec<Alternative> {
        let candidates: Vec<&str> = match &self.options.policy {
            Some(policy) => policy.signer_names().collect(),
            None => Builtin::CURRENT.map(Builtin::name).into(),
        };
        let others = candidates.into_iter().filter(|name| *name != guess.signer_name);
        let judge = |name: &str| {
            let Outcome { verdict, message, .. } = self.judge(&Spec::of_bare(name, self.options));
            Alternative { signer_name: name.into(), verdict, message }
        };
        others.map(judge).collect()
    }

    /// The first step that stops the request gives the verdict. The later ones still give findings.
    fn judge(&self, spec: &Spec) -> Outcome {
        let mut outcome = self.validate(spec);
        match spec.signer() {
            _ if !spec.is_served(self.options) => {
                let named = self.options.signer_name().unwrap_or_default();
                outcome.ignore(not_served(&spec.signer_name, named));
            }
            signer if signer.is_some() || spec.custom.is_some() => {
                outcome.reject(Verdict::Forbidden, Stage::Admission, self.admission(spec));
                if let Some(finding) = signer.and_then(|signer| signer.unavailable_on(spec.release)) {
                    outcome.ignore(finding);
                }
                outcome.reject(Verdict::Failed, Stage::Signer, self.objections(spec));
                if let Some(csr) = self.csr {
                    outcome.findings.extend(privilege::findings(csr, signer, &spec.usages));
                    outcome.findings.extend(oddities::findings(csr, spec));
                }
                let username = self.manifest.and_then(|manifest| manifest.username.as_deref());
                outcome.findings.extend(username.and_then(|username| oddities::other_requester(username, spec)));
            }
            _ if outcome.findings.iter().any(|finding| finding.field == "spec.signerName") => {}
            _ => outcome.ignore(self.unknown_signer(spec)),
        }
        outcome.findings.extend(releases::warnings(spec, self.csr, self.manifest));
        Outcome { findings: errors_first(outcome.findings), ..outcome }
    }

    fn admission(&self, spec: &Spec) -> Option<Objection> {
        let (signer, csr) = spec.signer().zip(self.csr)?;
        // The API server overwrites `spec.username`, so only the call can say who would create the request.
        let creator = if self.is_from_cluster() { None } else { self.options.named_requester() };
        signer.admission(csr).or_else(|| signer.node_restriction(csr, creator?, spec.release))
    }

    fn is_from_cluster(&self) -> bool {
        self.manifest.is_some_and(|manifest| manifest.is_from_cluster)
    }

    fn objections(&self, spec: &Spec) -> Vec<Objection> {
        // Judge the usages as they will be once validation's findings are fixed, so that no fault is reported twice.
        let defaults = if spec.usages.is_empty() { spec.default_usages() } else { Vec::new() };
        let is_valid = |usage: &str| spec.takes_any_usage() || USAGE_NAMES.contains(&usage);
        let corrected = |usage| if is_valid(usage) { Some(usage) } else { advice::meant_usage(usage) };
        let usages: Vec<&str> = spec.usages.iter().chain(&defaults).map(String::as_str).filter_map(corrected).collect();

        let mut objections = match &spec.custom {
            Some(custom) => {
                custom.objections(self.csr, &usages, Requester::new(spec.requester.as_deref(), &self.options.claims))
            }
            None => spec.signer().map(|signer| signer.objections(self.csr, &usages, spec.release)).unwrap_or_default(),
        };
        objections.extend(self.csr.and_then(unissuable_uri));
        objections
    }

    fn validate(&self, spec: &Spec) -> Outcome {
        let mut findings = self.read_findings.to_vec();
        if let Some(csr) = self.csr {
            findings.extend(validation::of_request(csr, self.proof, spec.signer()));
            if !self.is_from_cluster() {
                findings.extend(releases::strict_port(csr, spec));
            }
        }
        let parse_findings = findings.len();

        let mut values = validation::of_spec(spec, self.csr);
        if let Some(manifest) = self.manifest {
            values.extend(metadata::findings(&manifest.metadata));
            // A field of the wrong type counts as absent, which is not worth a second finding.
            values
                .retain(|value| !manifest.findings.iter().any(|shape| shape.is_error() && shape.field == value.field));
            findings.extend(manifest.findings.iter().cloned());
        }
        findings.extend(values);

        let (verdict, stage) = match findings.iter().position(Finding::is_error) {
            None => (Verdict::Accepted, Stage::Issue),
            Some(first) if first < parse_findings => (Verdict::Invalid, Stage::Parse),
            Some(_) => (Verdict::Invalid, Stage::Validation),
        };
        let with_field = |(index, finding): (usize, &Finding)| {
            let field = if index < parse_findings { "spec.request" } else { &finding.field };
            if finding.names_field { finding.message.clone() } else { format!("{field}: {}", finding.message) }
        };
        let errors = findings.iter().enumerate().filter(|(_, finding)| finding.is_error());
        Outcome { verdict, stage, message: errors.map(with_field).collect::<Vec<_>>().join("; "), findings }
    }

    fn unknown_signer(&self, spec: &Spec) -> Finding {
        let is_approved = self.manifest.is_some_and(|manifest| manifest.state == State::Approved);
        let name = quoted(&spec.signer_name);
        let wait = if is_approved { "the request is approved but not issued: " } else { "" };
        if is_custom_signer(&spec.signer_name) {
            let message =
                format!("{wait}Kubernetes does not sign for {name}, so only a controller for that signer can");
            let help = match &*spec.signer_name {
                EKS_SERVING => {
                    Help::option("kubernetesVersion", "for EKS, give its version as kubectl version prints it")
                }
                _ => advice::RUN_A_CONTROLLER.into(),
            };
            return Code::SignerUnknown.warning("spec.signerName", message, help);
        }
        let message = format!("{wait}there is no signer {name}, and nobody will ever sign for it");
        let help = match suggest_signer(&spec.signer_name) {
            None | Some(LEGACY_UNKNOWN) => validation::choose_signer(spec, self.csr),
            Some(meant) => advice::set_signer("a spec cannot be edited, so create the request anew", meant),
        };
        Code::SignerUnknown.error("spec.signerName", message, help)
    }
}

impl Outcome {
    /// Adds the findings. The verdict changes only if nothing has stopped the request yet.
    fn reject(&mut self, verdict: Verdict, stage: Stage, objections: impl IntoIterator<Item = Objection>) {
        for Objection { message, finding } in objections {
            if self.verdict == Verdict::Accepted {
                self.verdict = verdict;
                self.stage = stage;
                self.message = message;
            }
            self.findings.push(finding);
        }
    }

    fn ignore(&mut self, reason: Finding) {
        self.reject(Verdict::Ignored, Stage::Signer, [reason.into()]);
    }
}

fn not_served(wanted: &str, served: &str) -> Finding {
    let message =
        format!("the request is for the signer {}, but the call serves only {}", quoted(wanted), quoted(served));
    let help = Help::option("signer", "name the manifest's signer in the call, or none");
    Code::SignerNotServed.warning("spec.signerName", message, help)
}
