//! From a request to its report, and to whether it may be issued.

use alloc::boxed::Box;
use alloc::vec::Vec;

use super::checked::{made_by_another, outside_policy, requester_not_named, signer_not_named, withholding};
use super::judge::{Case, Outcome};
use super::options::Options;
use super::parsing;
use super::spec::{Spec, check_named_signer};
use crate::crypto::Crypto;
use crate::error::InputError;
use crate::input::{Request, Submission};
use crate::report::{Grant, Permit, Report, RequestInfo, Verdict};
use crate::x509::{Csr, Proof, Usages};

impl Request {
    /// Says what Kubernetes would do with the request, and everything that must change.
    ///
    /// A manifest's spec is judged whatever its state. The error is for a damaged PEM block in a
    /// file of several, and for options that are wrong or contradict the manifest.
    pub fn check(&self, options: &Options, crypto: &dyn Crypto) -> Result<Report, InputError> {
        options.validate()?;
        let Submission { der, mut findings, manifest } = self.open()?;
        let csr = der
            .as_deref()
            .and_then(|der| Csr::parse(der).map_err(|cause| findings.push(parsing::unparsable(cause))).ok());
        let proof = csr.as_ref().map_or(Proof::Unverifiable, |csr| csr.prove(crypto));
        let case = Case { csr: csr.as_ref(), proof, manifest: manifest.as_ref(), read_findings: &findings, options };

        let spec = case.spec();
        let Outcome { verdict, stage, message, mut findings } = case.judge(&spec);
        if verdict != Verdict::Invalid || manifest.is_none() {
            check_named_signer(options, &spec)?;
        }
        let outside_policy = outside_policy(&spec, options);
        let withheld = outside_policy.clone().or_else(|| withholding(manifest.as_ref()?, &spec, options));
        if verdict != Verdict::Invalid && case.serves(&spec) && (withheld.is_none() || !self.is_list_item()) {
            spec.check_agreement(options)?;
        }
        // An ignored request already has a finding that says why nobody signs it.
        if verdict != Verdict::Ignored && spec.signer().is_some() {
            findings.extend(outside_policy);
        }

        let is_guess = manifest.is_none() && options.signer.is_none();
        let alternatives = if is_guess { case.alternatives(&spec) } else { Vec::new() };
        let request = csr.as_ref().map(|csr| RequestInfo::new(csr, proof));
        let reaches_signer = matches!(verdict, Verdict::Accepted | Verdict::Failed);
        let permit = if is_guess {
            Permit::WrongCall(signer_not_named())
        } else if !reaches_signer {
            Permit::Denied
        } else if let Some(reason) = withheld {
            Permit::Withheld(Box::new(reason))
        } else if let Some(error) = csr.as_ref().and_then(|csr| requester_not_named(csr, &spec, options)) {
            Permit::WrongCall(error)
        } else if verdict == Verdict::Accepted {
            csr.and_then(|csr| grant(csr, &spec)).map_or(Permit::Denied, Permit::Granted)
        } else if let Some(reason) = manifest.as_ref().zip(csr).and_then(|(it, csr)| made_by_another(it, &csr, &spec)) {
            Permit::Withheld(Box::new(reason))
        } else {
            Permit::Denied
        };
        let state = manifest.as_ref().map(|manifest| manifest.state);
        Ok(Report {
            verdict,
            summary: if spec.own.is_some() { verdict.summary_by_policy(state) } else { verdict.summary(state) },
            message,
            stage,
            findings,
            request,
            signer_name: Some(spec.signer_name).filter(|name| !name.is_empty()),
            usages: spec.usages,
            expiration_seconds: spec.expiration_seconds,
            alternatives,
            requester: manifest.as_ref().and_then(|manifest| manifest.username.clone()),
            state,
            name: manifest.and_then(|manifest| manifest.metadata.name),
            source: self.source(),
            permit,
        })
    }
}

fn grant(csr: Csr<'_>, spec: &Spec) -> Option<Box<Grant>> {
    Some(Box::new(Grant {
        subject: csr.subject,
        alt_names: csr.alt_names,
        key: csr.key.ok()?,
        usages: Usages::from_names(&spec.usages),
        expiration_seconds: spec.expiration_seconds.map(i64::unsigned_abs),
        max_seconds: spec.own.as_ref().and_then(|own| own.max_seconds),
    }))
}
