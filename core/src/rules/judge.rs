//! The steps that judge a spec: validation, admission, and the signer.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::advice::Objection;
use super::builtin::{Builtin, EKS_SERVING, suggest_signer};
use super::options::Options;
use super::policy::Requester;
use super::report::Alternative;
use super::signers::unissuable_uri;
use super::spec::Spec;
use super::{advice, metadata, oddities, parsing, privilege, releases, validation};
use crate::read::ParsedManifest;
use crate::report::{Code, Finding, Help, Stage, State, Verdict, errors_first};
use crate::text::quoted;
use crate::x509::{Csr, Proof, USAGE_NAMES};

/// All that is known of a request, whichever signer it is put to.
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
                outcome.leave_alone(not_served(&spec.signer_name, named));
            }
            signer if signer.is_some() || spec.custom.is_some() => {
                outcome.object(Verdict::Forbidden, Stage::Admission, self.admission(spec));
                if let Some(absence) = signer.and_then(|signer| signer.absence(spec.release)) {
                    outcome.leave_alone(absence);
                }
                outcome.object(Verdict::Failed, Stage::Signer, self.objections(spec));
                outcome
                    .findings
                    .extend(self.csr.into_iter().flat_map(|csr| privilege::findings(csr, signer, &spec.usages)));
                outcome.findings.extend(self.csr.map(|csr| oddities::findings(csr, spec)).unwrap_or_default());
                let username = self.manifest.and_then(|manifest| manifest.username.as_deref());
                outcome.findings.extend(username.and_then(|username| oddities::other_requester(username, spec)));
            }
            _ if outcome.findings.iter().any(|finding| finding.field == "spec.signerName") => {}
            _ => outcome.leave_alone(self.unknown_signer(spec)),
        }
        outcome.findings.extend(releases::warnings(spec, self.csr, self.manifest));
        Outcome { findings: errors_first(outcome.findings), ..outcome }
    }

    fn admission(&self, spec: &Spec) -> Option<Objection> {
        let (signer, csr) = spec.signer().zip(self.csr)?;
        // The API server overwrites `spec.username`, so only the call can say who would create it.
        let creator = self.options.named_requester().filter(|_| !self.is_from_cluster());
        signer.admission(csr).or_else(|| signer.node_restriction(csr, creator?, spec.release))
    }

    fn is_from_cluster(&self) -> bool {
        self.manifest.is_some_and(|manifest| manifest.is_from_cluster)
    }

    fn objections(&self, spec: &Spec) -> Vec<Objection> {
        // The usages as they will be once validation's findings are mended, so that no fault is told twice.
        let usual = if spec.usages.is_empty() { spec.default_usages() } else { Vec::new() };
        let mended = |usage| {
            if spec.takes_any_usage() || USAGE_NAMES.contains(&usage) {
                Some(usage)
            } else {
                advice::meant_usage(usage)
            }
        };
        let usages: Vec<&str> = spec.usages.iter().chain(&usual).map(String::as_str).filter_map(mended).collect();

        let mut objections = match &spec.custom {
            Some(custom) => custom.objections(self.csr, &usages, Requester(spec.requester.as_deref())),
            None => spec.signer().map(|signer| signer.objections(self.csr, &usages, spec.release)).unwrap_or_default(),
        };
        objections.extend(self.csr.and_then(unissuable_uri));
        objections
    }

    fn validate(&self, spec: &Spec) -> Outcome {
        let mut findings = self.read_findings.to_vec();
        findings.extend(self.csr.map(|csr| parsing::findings(csr, self.proof, spec.signer())).unwrap_or_default());
        findings.extend(self.csr.filter(|_| !self.is_from_cluster()).and_then(|csr| releases::strict_port(csr, spec)));
        let about_request = findings.len();

        let mut values = validation::findings(spec, self.csr);
        if let Some(manifest) = self.manifest {
            values.extend(metadata::findings(&manifest.metadata));
            // A field of the wrong type counts as absent, which is not worth a finding of its own.
            values
                .retain(|value| !manifest.findings.iter().any(|shape| shape.is_error() && shape.field == value.field));
            findings.extend(manifest.findings.iter().cloned());
        }
        findings.extend(values);

        let errors = findings.iter().enumerate().filter(|(_, finding)| finding.is_error());
        let (verdict, stage) = match errors.clone().next() {
            None => (Verdict::Accepted, Stage::Issue),
            Some((first, _)) => {
                (Verdict::Invalid, if first < about_request { Stage::Parse } else { Stage::Validation })
            }
        };
        let naming_the_field = |(index, finding): (usize, &Finding)| {
            let field = if index < about_request { "spec.request" } else { &finding.field };
            if finding.message.contains(field) {
                finding.message.clone()
            } else {
                format!("{field}: {}", finding.message)
            }
        };
        Outcome { verdict, stage, message: errors.map(naming_the_field).collect::<Vec<_>>().join("; "), findings }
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
        let help = match suggest_signer(&spec.signer_name)
            .and_then(Builtin::named)
            .filter(|signer| *signer != Builtin::Legacy)
        {
            Some(meant) => {
                format!("a spec cannot be edited, so create the request anew with:\nsignerName: {}", meant.name())
            }
            None => validation::choose_signer(spec, self.csr),
        };
        Code::SignerUnknown.error(
            "spec.signerName",
            format!("{wait}there is no signer {name}, and nobody will ever sign for it"),
            help,
        )
    }
}

impl Outcome {
    fn object(&mut self, verdict: Verdict, stage: Stage, objections: impl IntoIterator<Item = Objection>) {
        for Objection { message, finding } in objections {
            self.stop(verdict, stage, message);
            self.findings.push(finding);
        }
    }

    fn leave_alone(&mut self, reason: Finding) {
        self.object(Verdict::Ignored, Stage::Signer, [Objection { message: reason.message.clone(), finding: reason }]);
    }

    fn stop(&mut self, verdict: Verdict, stage: Stage, message: String) {
        if self.verdict == Verdict::Accepted {
            self.verdict = verdict;
            self.stage = stage;
            self.message = message;
        }
    }
}

fn not_served(wanted: &str, served: &str) -> Finding {
    let message =
        format!("the request is for the signer {}, but the call serves only {}", quoted(wanted), quoted(served));
    let help = Help::option("signer", "name the manifest's signer in the call, or none");
    Code::SignerNotServed.warning("spec.signerName", message, help)
}
