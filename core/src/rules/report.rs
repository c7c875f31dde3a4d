//! What a check finds.

use alloc::boxed::Box;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;

use serde::Serialize;

use super::options::Options;
use super::spec::Spec;
use crate::crypto::PublicKey;
use crate::objects::{Condition, RequestKind};
use crate::report::{Code, Finding, RequestInfo, Source, Stage, State, Verdict, passes};
use crate::time::Timestamp;
use crate::x509::{AltNames, Name};

/// The findings that say why a cluster's request has no certificate.
const SETBACKS: [Code; 5] =
    [Code::RequestDenied, Code::RequestFailed, Code::ApprovedUnsigned, Code::NoApprover, Code::NotWaiting];

/// What Kubernetes would do with a request, and everything that must change.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Report {
    /// What Kubernetes would do.
    pub verdict: Verdict,
    /// What has happened to the request, or else the verdict, as one plain sentence.
    pub summary: &'static str,
    /// The reason. For `failed` and `forbidden` these are Kubernetes' own words; for `accepted` it is empty.
    pub message: String,
    /// The last stage that the request reaches.
    pub stage: Stage,
    /// Every problem, errors first.
    pub findings: Vec<Finding>,
    /// The decoded request, unless it cannot be parsed.
    pub request: Option<RequestInfo>,
    /// The signer that the request was judged for.
    pub signer_name: Option<String>,
    /// The usages that it was judged with.
    pub usages: Vec<String>,
    /// The lifetime asked for.
    pub expiration_seconds: Option<i64>,
    /// How the other signers (the policy's, if there is one) would judge a bare request whose signer
    /// had to be guessed; else empty.
    pub alternatives: Vec<Alternative>,
    /// The manifest's `metadata.name`.
    pub name: Option<String>,
    /// The manifest's `spec.username`.
    pub requester: Option<String>,
    /// The manifest's state.
    pub state: Option<State>,
    /// Where the request was read.
    pub source: Source,
    /// Whether no finding is an error. A strict call takes warnings for errors too.
    pub ok: bool,
    /// For a PodCertificateRequest, its Pod as `NAMESPACE/NAME`.
    pub pod: Option<String>,
    /// This is private, so that no edit to the fields above can get a request issued.
    #[serde(skip)]
    pub(crate) facts: Box<Facts>,
}

/// How another signer would judge the same request.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Alternative {
    /// The signer.
    pub signer_name: String,
    /// Its verdict.
    pub verdict: Verdict,
    /// Its message.
    pub message: String,
}

/// What the rules have seen. A signer decides by these alone.
#[derive(Clone)]
pub(crate) struct Facts {
    pub(crate) verdict: Verdict,
    pub(crate) spec: Spec,
    pub(crate) options: Options,
    /// This is set only if the manifest comes from a cluster.
    pub(crate) stored: Option<Stored>,
    /// This is unset if the request or its key cannot be read.
    pub(crate) identity: Option<Identity>,
    pub(crate) is_list_item: bool,
    pub(crate) kind: KindFacts,
    /// What the rules said, if a check has since added its conclusions to the report.
    pub(super) original: Option<OriginalReport>,
}

#[derive(Clone)]
pub(super) struct OriginalReport {
    summary: &'static str,
    message: String,
    stage: Stage,
    findings: Vec<Finding>,
}

/// The facts that only one kind of request has.
#[derive(Clone)]
pub(crate) enum KindFacts {
    Csr(CsrFacts),
    Pod(PodFacts),
}

#[derive(Clone)]
pub(crate) struct CsrFacts {
    /// Whether the request has a name that only a placeholder for the requester's user name could allow.
    pub(crate) needs_requester: bool,
    /// Whether the call has no claims, and the request has a name that only a claim could allow.
    pub(crate) lacks_claims: bool,
    /// For a v1beta1 manifest that the release no longer takes, the signer and the usages of its v1 form.
    pub(crate) as_v1: Option<(String, Vec<String>)>,
}

#[derive(Clone, Copy)]
pub(crate) struct PodFacts {
    /// The reason of its Denied condition, if the verdict is `failed`.
    pub(crate) denial_reason: &'static str,
    /// When the Pod was created, if a Service could add a name later. A young Pod then renews sooner.
    pub(crate) age_from: Option<Timestamp>,
    /// Whether the Pod has succeeded or failed.
    pub(crate) has_ended: bool,
    /// Whether the Pod is missing although other Pods or Services are given.
    pub(crate) seems_deleted: bool,
    /// Whether the input has Services but no Pod at all, so that it may just not list Pods.
    pub(crate) may_be_unlisted: bool,
}

/// What an API server has added to a request.
#[derive(Clone)]
pub(crate) struct Stored {
    pub(crate) state: State,
    pub(crate) username: Option<String>,
    pub(crate) conditions: Vec<Condition>,
}

/// All that a certificate takes from the request itself.
#[derive(Clone)]
pub(crate) struct Identity {
    pub(crate) subject: Name,
    pub(crate) alt_names: AltNames,
    pub(crate) key: PublicKey,
}

impl Facts {
    pub(super) fn new(verdict: Verdict, spec: Spec, options: Options, kind: KindFacts) -> Self {
        Self { verdict, spec, options, kind, stored: None, identity: None, is_list_item: false, original: None }
    }
}

impl Stored {
    pub(crate) fn condition(&self, kind: &str) -> Option<&Condition> {
        self.conditions.iter().find(|condition| condition.r#type == kind)
    }
}

impl Report {
    /// The kind of its request.
    #[doc(hidden)]
    pub fn kind(&self) -> RequestKind {
        match self.facts.kind {
            KindFacts::Csr(_) => RequestKind::Csr,
            KindFacts::Pod(_) => RequestKind::Pod,
        }
    }

    /// Whether any finding is an error.
    pub fn has_errors(&self) -> bool {
        self.findings.iter().any(Finding::is_error)
    }

    /// The finding that says why a cluster's request has no certificate, whatever the merits of its spec.
    pub fn setback(&self) -> Option<&Finding> {
        self.findings.iter().find(|finding| SETBACKS.contains(&finding.kind))
    }

    pub(crate) fn set_findings(&mut self, findings: Vec<Finding>) {
        self.ok = passes(&findings, self.facts.options.strict);
        self.findings = findings;
    }

    pub(super) fn save_original(&mut self) {
        let (message, findings) = (self.message.clone(), self.findings.clone());
        self.facts.original = Some(OriginalReport { summary: self.summary, message, stage: self.stage, findings });
    }

    /// Undoes a check's conclusions, so that the signer sees the same report as when it judges the request itself.
    pub(crate) fn into_original(mut self) -> Self {
        let Some(OriginalReport { summary, message, stage, findings }) = self.facts.original.take() else {
            return self;
        };
        self.set_findings(findings);
        Self { verdict: self.facts.verdict, summary, message, stage, ..self }
    }
}

/// Shows no content: a key may have been given in the place of the requester.
impl fmt::Debug for Facts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Facts")
    }
}
