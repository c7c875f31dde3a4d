//! One request's way through the rules, from its bytes to its report.

use alloc::boxed::Box;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::checked::{not_served, withholding};
use super::options::Options;
use super::signer::{Builtin, Objection, suggest_signer};
use super::spec::{Spec, check_named_signer};
use super::{advice, metadata, oddities, parsing, validation};
use crate::crypto::Crypto;
use crate::error::InputError;
use crate::input::{Api, ParsedManifest, Request, Submission};
use crate::report::{Alternative, Code, Finding, Grant, Permit, Report, RequestInfo, Stage, State, Verdict};
use crate::text::quoted;
use crate::x509::{Csr, Proof, USAGE_NAMES, Usages};

impl Request {
    /// Says what Kubernetes would do with the request, and everything that must change.
    ///
    /// A manifest's spec is judged whatever its state. The error is for a damaged PEM block in a
    /// file of several, and for options that are wrong or contradict the manifest.
    pub fn check(&self, options: &Options, crypto: &dyn Crypto) -> Result<Report, InputError> {
        let Submission { der, mut findings, manifest } = self.open()?;
        let csr = der
            .as_deref()
            .and_then(|der| Csr::parse(der).map_err(|cause| findings.push(parsing::unparsable(cause))).ok());
        let proof = csr.as_ref().map_or(Proof::Unverifiable, |csr| csr.prove(crypto));
        let case = Case { csr: csr.as_ref(), proof, manifest: manifest.as_ref(), read_findings: &findings, options };

        let spec = case.spec();
        let Outcome { verdict, stage, message, findings } = case.judge(&spec);
        if verdict != Verdict::Invalid || manifest.is_none() {
            check_named_signer(options, &spec)?;
        }
        let withheld = manifest.as_ref().and_then(|manifest| withholding(manifest, &spec, options));
        if verdict != Verdict::Invalid && case.serves(&spec) && (withheld.is_none() || !self.is_list_item()) {
            spec.check_agreement(options)?;
        }

        let is_guess = manifest.is_none() && options.signer.is_none();
        let alternatives = if is_guess { case.alternatives(&spec) } else { Vec::new() };
        let request = csr.as_ref().map(|csr| RequestInfo::new(csr, proof));
        let permit = match (verdict, withheld) {
            _ if is_guess => Permit::SignerNotNamed,
            (Verdict::Accepted | Verdict::Failed, Some(reason)) => Permit::Withheld(Box::new(reason)),
            (Verdict::Accepted, None) => csr.and_then(|csr| grant(csr, &spec)).map_or(Permit::Denied, Permit::Granted),
            _ => Permit::Denied,
        };
        Ok(Report {
            verdict,
            summary: verdict.summary(manifest.as_ref().map(|manifest| manifest.state)),
            message,
            stage,
            findings,
            request,
            signer_name: Some(spec.signer_name).filter(|name| !name.is_empty()),
            usages: spec.usages,
            expiration_seconds: spec.expiration_seconds,
            alternatives,
            requester: spec.requester,
            state: manifest.as_ref().map(|manifest| manifest.state),
            name: manifest.and_then(|manifest| manifest.metadata.name),
            source: self.source(),
            permit,
        })
    }
}

/// All that is known of a request, whichever signer it is put to.
struct Case<'a> {
    csr: Option<&'a Csr<'a>>,
    proof: Proof,
    manifest: Option<&'a ParsedManifest>,
    read_findings: &'a [Finding],
    options: &'a Options,
}

struct Outcome {
    verdict: Verdict,
    stage: Stage,
    message: String,
    findings: Vec<Finding>,
}

impl Case<'_> {
    fn spec(&self) -> Spec {
        match (self.manifest, &self.options.signer) {
            (Some(manifest), _) => Spec::of_manifest(manifest, self.csr, self.options),
            (None, Some(signer)) => Spec::of_bare(signer, self.options),
            (None, None) => Spec::of_bare(self.csr.map_or(Builtin::Client, Builtin::best_fit).name(), self.options),
        }
    }

    fn serves(&self, spec: &Spec) -> bool {
        self.options.signer.as_ref().is_none_or(|named| *named == spec.signer_name)
    }

    fn alternatives(&self, guess: &Spec) -> Vec<Alternative> {
        let others = Builtin::CURRENT.into_iter().map(Builtin::name).filter(|name| *name != guess.signer_name);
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
            _ if !self.serves(spec) => {
                let named = self.options.signer.as_deref().unwrap_or_default();
                outcome.leave_alone(not_served(&spec.signer_name, named));
            }
            Some(signer) => {
                let refusal = self.csr.and_then(|csr| signer.admission(csr));
                outcome.object(Verdict::Forbidden, Stage::Admission, refusal);
                outcome.object(
                    Verdict::Failed,
                    Stage::Signer,
                    signer.objections(self.csr, &usages_for_signer(spec, signer)),
                );
                outcome.findings.extend(self.csr.map(|csr| oddities::findings(csr, spec, signer)).unwrap_or_default());
            }
            None if outcome.findings.iter().any(|finding| finding.field == "spec.signerName") => {}
            None => outcome.leave_alone(self.unknown_signer(spec)),
        }
        let warnings: Vec<Finding> = outcome.findings.extract_if(.., |finding| !finding.is_error()).collect();
        outcome.findings.extend(warnings);
        outcome
    }

    fn validate(&self, spec: &Spec) -> Outcome {
        let mut findings = self.read_findings.to_vec();
        findings.extend(self.csr.map(|csr| parsing::findings(csr, self.proof, spec.signer())).unwrap_or_default());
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
        let naming_the_field = |(index, finding): (usize, &Finding)| match if index < about_request {
            "spec.request"
        } else {
            &finding.field
        } {
            field if finding.message.contains(field) => finding.message.clone(),
            field => format!("{field}: {}", finding.message),
        };
        Outcome { verdict, stage, message: errors.map(naming_the_field).collect::<Vec<_>>().join("; "), findings }
    }

    fn unknown_signer(&self, spec: &Spec) -> Finding {
        let is_approved = self.manifest.is_some_and(|manifest| manifest.state == State::Approved);
        let (name, wait) =
            (quoted(&spec.signer_name), if is_approved { "the request is approved but not issued: " } else { "" });
        if !spec.signer_name.starts_with("kubernetes.io/") {
            let message =
                format!("{wait}Kubernetes does not sign for {name}, so only a controller for that signer can");
            let help = "make sure that such a controller runs in the cluster and may sign for this name; approval alone issues nothing";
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
            (self.verdict, self.stage, self.message) = (verdict, stage, message);
        }
    }
}

/// The usages as they will be once validation's findings are mended, so that no fault is told twice.
fn usages_for_signer(spec: &Spec, signer: Builtin) -> Vec<&str> {
    let asked = spec.usages.iter().map(String::as_str);
    match spec.api {
        _ if spec.usages.is_empty() => signer.usual_usages().to_vec(),
        Some(Api::V1beta1) => asked.collect(),
        _ => asked
            .filter_map(|usage| if USAGE_NAMES.contains(&usage) { Some(usage) } else { advice::meant_usage(usage) })
            .collect(),
    }
}

fn grant(csr: Csr<'_>, spec: &Spec) -> Option<Box<Grant>> {
    Some(Box::new(Grant {
        subject: csr.subject,
        alt_names: csr.alt_names,
        key: csr.key.ok()?,
        usages: Usages::from_names(&spec.usages),
        expiration_seconds: spec.expiration_seconds.map(i64::unsigned_abs),
    }))
}
