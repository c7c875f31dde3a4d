//! The steps that judge a spec: validation, admission, and the signer.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::advice::Objection;
use super::builtin::{Builtin, EKS_SERVING, LEGACY_UNKNOWN, suggest_signer};
use super::options::Options;
use super::policy::Requester;
use super::report::Alternative;
use super::signers::unissuable_uri;
use super::spec::Spec;
use super::{advice, metadata, oddities, parsing, privilege, releases, validation};
use crate::report::{Code, Finding, Help, Stage, State, Verdict, errors_first};
use crate::request::ParsedManifest;
use crate::text::quoted;
use crate::x509::{Csr, Proof, USAGE_NAMES};

/// The facts about a request that do not depend on its signer.
pub(super) struct Case<'a> {
    pub(super) csr: Option<&'a Csr<'a>>,
    pub(super) proof: Proof,
    pub(super) manifest: Option<&'a ParsedManifest>,
    pub(super) read_findings: &'a [Finding],
    pub(super) options: &'a Options,
}

pub(super) struct Outcome {
    pub(super) verdict: Verdict,
    pub(super) stage: Stage,
    pub(super) message: String,
    pub(super) findings: Vec<Finding>,
}

impl Case<'_> {
    pub(super) fn spec(&self) -> Spec {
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

    pub(super) fn alternatives(&self, guess: &Spec) -> Vec<Alternative> {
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
    pub(super) fn judge(&self, spec: &Spec) -> Outcome {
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
            Some(custom) => custom.objections(self.csr, &usages, Requester(spec.requester.as_deref())),
            None => spec.signer().map(|signer| signer.objections(self.csr, &usages, spec.release)).unwrap_or_default(),
        };
        objections.extend(self.csr.and_then(unissuable_uri));
        objections
    }

    fn validate(&self, spec: &Spec) -> Outcome {
        let mut findings = self.read_findings.to_vec();
        if let Some(csr) = self.csr {
            findings.extend(parsing::findings(csr, self.proof, spec.signer()));
            if !self.is_from_cluster() {
                findings.extend(releases::strict_port(csr, spec));
            }
        }
        let parse_findings = findings.len();

        let mut values = validation::findings(spec, self.csr);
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
        if !spec.signer_name.starts_with("kubernetes.io/") {
            let message =
                format!("{wait}Kubernetes does not sign for {name}, so only a controller for that signer can");
            let help = match &*spec.signer_name {
                EKS_SERVING => Help::option("kubernetesVersion", "for EKS, give its version as kubectl version prints it"),
                _ => "make sure that such a controller runs in the cluster and may sign for this name; approval alone issues nothing".into(),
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
