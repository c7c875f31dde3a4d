//! One problem and its remedy.

use alloc::borrow::Cow;
use alloc::string::String;
use alloc::vec::Vec;

use serde::Serialize;

use super::code::Code;
use super::verdict::Severity;

/// One problem and its remedy.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Finding {
    /// A stable name for the kind of problem.
    #[cfg_attr(feature = "schema", schemars(with = "Code"))]
    pub code: &'static str,
    /// How much it matters.
    pub severity: Severity,
    /// Where it is: a field of the manifest, such as `spec.usages`, or a part of the request, such
    /// as `subject.organizations`.
    pub field: Cow<'static, str>,
    /// What is wrong.
    pub message: String,
    /// What to change. Whatever follows the first line is to be typed.
    pub help: String,
    /// The option of the call that the help speaks of.
    #[cfg_attr(feature = "schema", schemars(with = "Option<crate::schema::OptionName>"))]
    pub option: Option<&'static str>,
    /// The call that the help speaks of, for a host that can spell it out.
    #[serde(skip)]
    pub remedy: Option<Remedy>,
    #[serde(skip)]
    pub(crate) kind: Code,
}

/// A step that mends a finding.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Remedy {
    /// Make a manifest, which has the request in its proper form.
    ToManifest,
    /// Make what a PKI folder lacks, with these further names and addresses of the API server.
    PkiInit(Vec<String>),
    /// Put a PKI folder's CA into this cluster of the kubeconfig that the finding is about.
    EmbedCa(String),
    /// Give the finding's file this mode.
    Chmod(u32),
    /// Sign the requests of a PKI folder.
    PkiSign,
    /// Renew the certificate that kubeadm calls so.
    PkiRenew(&'static str),
    /// Renew a PKI folder without `system:masters`.
    DropMasters,
    /// Request one of a kubelet's certificates again.
    RenewKubelet {
        /// `kubelet-client` or `kubelet-serving`.
        signer: &'static str,
        /// The node's name.
        node: String,
        /// Where the kubelet keeps its certificates.
        folder: String,
    },
}

/// What to change, in words that suit every host.
#[derive(Clone)]
pub(crate) struct Help {
    text: String,
    option: Option<&'static str>,
    remedy: Option<Remedy>,
}

impl Help {
    pub(crate) fn option(option: &'static str, text: impl Into<String>) -> Self {
        Self { text: text.into(), option: Some(option), remedy: None }
    }

    pub(crate) fn remedy(remedy: Remedy, text: impl Into<String>) -> Self {
        Self { text: text.into(), option: None, remedy: Some(remedy) }
    }
}

impl<T: Into<String>> From<T> for Help {
    fn from(text: T) -> Self {
        Self { text: text.into(), option: None, remedy: None }
    }
}

impl From<&Self> for Help {
    fn from(help: &Self) -> Self {
        help.clone()
    }
}

impl Finding {
    /// The [`code`](Self::code) as an enum, so that the compiler checks a comparison.
    pub fn kind(&self) -> Code {
        self.kind
    }

    /// Whether the severity is [`Severity::Error`].
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// Keeps only the first line of the help.
    pub(crate) fn drop_typed_help(&mut self) {
        self.help = self.help.lines().next().unwrap_or_default().trim_end_matches(':').into();
    }

    pub(crate) fn into_warning(self) -> Self {
        Self { severity: Severity::Warning, ..self }
    }
}

impl Code {
    pub(crate) fn error(
        self,
        field: impl Into<Cow<'static, str>>,
        message: impl Into<String>,
        help: impl Into<Help>,
    ) -> Finding {
        let Help { text: help, option, remedy } = help.into();
        Finding {
            code: self.as_str(),
            severity: Severity::Error,
            field: field.into(),
            message: message.into(),
            help,
            option,
            remedy,
            kind: self,
        }
    }

    pub(crate) fn warning(
        self,
        field: impl Into<Cow<'static, str>>,
        message: impl Into<String>,
        help: impl Into<Help>,
    ) -> Finding {
        self.error(field, message, help).into_warning()
    }
}

pub(crate) fn errors_first(mut findings: Vec<Finding>) -> Vec<Finding> {
    let warnings: Vec<Finding> = findings.extract_if(.., |finding| !finding.is_error()).collect();
    findings.extend(warnings);
    findings
}

/// A strict call takes warnings for errors.
pub(crate) fn passes(findings: &[Finding], is_strict: bool) -> bool {
    if is_strict { findings.is_empty() } else { !findings.iter().any(Finding::is_error) }
}
