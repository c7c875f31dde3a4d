//! The gate between judging and issuing.

use alloc::boxed::Box;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;

use super::options::Options;
use super::signer::Builtin;
use super::spec::Spec;
use crate::error::InputError;
use crate::input::ParsedManifest;
use crate::report::{Code, Finding, Grant, Permit, Report, Stage, State, Verdict};
use crate::text::{printable, quoted, quoted_list};
use crate::x509::{Csr, Name};

/// A request that has passed every rule, and that the caller may sign.
#[derive(Clone, Debug)]
pub struct Checked {
    report: Report,
    pub(crate) grant: Box<Grant>,
}

/// A request that gets no certificate.
#[derive(Clone, Debug)]
pub struct Refused(Box<Report>);

/// Why there is no certificate. Every host has exactly these two kinds of error.
#[derive(Clone, Debug)]
pub enum Error {
    /// The input, the call or the CA is unusable.
    Input(InputError),
    /// The request was judged, and refused or left alone.
    Refused(Refused),
}

impl Report {
    /// The only way to a [`Checked`].
    ///
    /// Signing asks more than checking does. A bare request's signer must have been named, and so
    /// must `legacy-unknown`; a manifest from a cluster must be approved and still waiting. Under a
    /// policy the signer must be one of its own, and a placeholder needs the caller's word for the requester.
    pub fn into_checked(mut self) -> Result<Checked, Error> {
        match core::mem::replace(&mut self.permit, Permit::Denied) {
            Permit::Granted(grant) => return Ok(Checked { report: self, grant }),
            Permit::WrongCall(error) => return Err(error.into()),
            Permit::Withheld(reason) => {
                self.leave_alone(reason.message.clone());
                self.findings.retain(|finding| finding.code != reason.code);
                self.findings.insert(self.findings.partition_point(Finding::is_error), *reason);
            }
            Permit::Denied => {}
        }
        Err(Error::Refused(Refused::new(self)))
    }

    fn leave_alone(&mut self, message: String) {
        (self.verdict, self.stage, self.message) = (Verdict::Ignored, Stage::Signer, message);
        self.summary = self.verdict.summary(self.state);
    }
}

impl Checked {
    /// The report that it came from.
    pub fn report(&self) -> &Report {
        &self.report
    }

    /// The subject that the certificate will have, such as `O=system:nodes, CN=system:node:a`.
    pub fn subject(&self) -> String {
        Name::join(self.grant.subject.issued())
    }

    pub(crate) fn refuse_for(&self, warnings: Vec<Finding>) -> Refused {
        let mut report = Report { findings: warnings, ..self.report.clone() };
        report.leave_alone("the request has a warning, and the call is strict".into());
        Refused::new(report)
    }
}

impl Refused {
    pub(crate) fn new(report: Report) -> Self {
        Self(Box::new(report))
    }

    /// The verdict, and every finding.
    pub fn report(&self) -> &Report {
        &self.0
    }
}

pub(super) fn signer_not_named() -> InputError {
    InputError::call(
        "a bare request does not say which signer it is for: name the signer (--signer), such as client, kubelet-client, kubelet-serving or one of the policy's",
    )
}

/// A Failed condition is for good, so a slip of the caller's must not become one.
pub(super) fn requester_not_named(csr: &Csr<'_>, spec: &Spec, options: &Options) -> Option<InputError> {
    let is_known = options.requester.is_some() || options.trust_requester && spec.requester.is_some();
    if is_known || !spec.own.as_ref()?.needs_requester(csr) {
        return None;
    }
    let remedy = if spec.requester.is_some() {
        "name the requester (--requester), or take it from spec.username (--trust-requester) if the request comes straight from an API server"
    } else {
        "this request has no spec.username, so name the requester (--requester)"
    };
    Some(InputError::call(format!("the names that {} allows depend on who asks: {remedy}", spec.signer_name)))
}

/// In a batch from a cluster, one requester's name must not mark the requests of all others Failed.
pub(super) fn made_by_another(manifest: &ParsedManifest, csr: &Csr<'_>, spec: &Spec) -> Option<Finding> {
    let (named, maker) = (spec.requester.as_deref()?, manifest.username.as_deref()?);
    if !manifest.is_from_cluster || named == maker || !spec.own.as_ref()?.needs_requester(csr) {
        return None;
    }
    let message = format!("the call is for {}, but the request was made by {}", quoted(named), quoted(maker));
    let help = "name its own requester, or take that from the request (--trust-requester)";
    Some(Code::RequesterMismatch.warning("spec.username", message, help))
}

/// A policy is all that its CA may issue, so nothing else in the call can add a signer.
pub(super) fn outside_policy(spec: &Spec, options: &Options) -> Option<Finding> {
    let policy = options.policy.as_ref().filter(|_| spec.own.is_none())?;
    let message = format!(
        "the request is for the signer {}, but a CA with this policy signs only for {}",
        quoted(&spec.signer_name),
        quoted_list(policy.signer_names())
    );
    let help = "ask one of the policy's signers, or sign without the policy";
    Some(Code::SignerNotServed.warning("spec.signerName", message, help))
}

/// Why this call may not act on a manifest, however good or bad its spec is.
pub(super) fn withholding(manifest: &ParsedManifest, spec: &Spec, options: &Options) -> Option<Finding> {
    if spec.signer() == Some(Builtin::Legacy) && options.signer.is_none() {
        let message =
            format!("the signer {} checks nothing, so it signs only when the call names it", spec.signer_name);
        return Some(Code::SignerNotServed.warning(
            "spec.signerName",
            message,
            "if you have checked the request yourself, name that signer in the call",
        ));
    }
    let help = match manifest.state {
        _ if !manifest.is_from_cluster || options.ignore_status => return None,
        State::Approved => return None,
        State::Pending => {
            "approve it and fetch it again, or have the call ignore the status (--ignore-status):\nkubectl certificate approve NAME"
        }
        _ => "create a new request, or have the call ignore the status (--ignore-status)",
    };
    let message = format!("the request is {}, and only one that is approved and waiting is signed", manifest.state);
    Some(Code::NotWaiting.warning("status", message, help))
}

pub(super) fn not_served(wanted: &str, served: &str) -> Finding {
    let message =
        format!("the request is for the signer {}, but the call serves only {}", quoted(wanted), quoted(served));
    Code::SignerNotServed.warning("spec.signerName", message, "name the manifest's signer in the call, or none")
}

impl From<InputError> for Error {
    fn from(error: InputError) -> Self {
        Self::Input(error)
    }
}

impl fmt::Display for Refused {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.0.verdict, printable(&self.0.message))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Input(error) => error.fmt(f),
            Self::Refused(refused) => refused.fmt(f),
        }
    }
}

impl core::error::Error for Refused {}
impl core::error::Error for Error {}
