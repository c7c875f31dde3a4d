//! One problem and its remedy.

use alloc::borrow::Cow;
use alloc::string::String;
use alloc::vec::Vec;

use serde::Serialize;

use super::code::Code;
use super::verdict::Severity;
use crate::text::printable;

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
    /// What to change, as one text: the advice, and then one command on each line.
    pub help: String,
    /// What to change, without the commands.
    pub advice: String,
    /// The lines to type after the advice: shell commands, or lines of a manifest.
    pub commands: Vec<String>,
    /// The option of the call that the help speaks of.
    #[cfg_attr(feature = "schema", schemars(with = "Option<crate::schema::OptionName>"))]
    pub option: Option<&'static str>,
    /// The call that the help speaks of, for a host that can spell it out.
    #[serde(skip)]
    pub remedy: Option<Remedy>,
    #[serde(skip)]
    pub(crate) kind: Code,
    /// Whether the message names the field, so that a report need not repeat it.
    #[serde(skip)]
    pub(crate) names_field: bool,
}

/// A step that fixes a finding.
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
    /// Renew the certificate that has this name in kubeadm.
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

/// What to change, in words that suit every host. A plain string converts to advice without commands.
#[derive(Clone)]
pub(crate) struct Help {
    advice: String,
    commands: Vec<String>,
    option: Option<&'static str>,
    remedy: Option<Remedy>,
}

impl Help {
    /// The advice leads in to one line that the user types: a shell command, or a line of a manifest.
    pub(crate) fn command(advice: impl Into<String>, command: impl Into<String>) -> Self {
        Self::from(advice).with_commands([command.into()])
    }

    pub(crate) fn option(option: &'static str, advice: impl Into<String>) -> Self {
        Self { option: Some(option), ..Self::from(advice) }
    }

    pub(crate) fn remedy(remedy: Remedy, advice: impl Into<String>) -> Self {
        Self { remedy: Some(remedy), ..Self::from(advice) }
    }

    pub(crate) fn with_commands(mut self, commands: impl IntoIterator<Item = String>) -> Self {
        self.commands.extend(commands);
        self
    }
}

impl<T: Into<String>> From<T> for Help {
    fn from(advice: T) -> Self {
        Self { advice: advice.into(), commands: Vec::new(), option: None, remedy: None }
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

    /// Adds one line to the `commands` and to the `help`.
    /// The caller must quote users' text in it for the shell.
    #[must_use]
    pub fn with_command(mut self, command: String) -> Self {
        if self.commands.is_empty() {
            self.help.push(':');
        }
        let command = one_line(command);
        self.help.extend(["\n", &command]);
        self.commands.push(command);
        self
    }

    pub(crate) fn clear_commands(&mut self) {
        self.commands.clear();
        self.help.clone_from(&self.advice);
    }

    /// Declares that the message names the field.
    pub(crate) fn naming_field(self) -> Self {
        Self { names_field: true, ..self }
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
        self.new_error(field.into(), message.into(), help.into())
    }

    /// This is not generic, so that it is compiled only once.
    fn new_error(self, field: Cow<'static, str>, message: String, help: Help) -> Finding {
        let advice = one_line(help.advice);
        let finding = Finding {
            code: self.as_str(),
            severity: Severity::Error,
            field,
            message,
            help: advice.clone(),
            option: help.option,
            remedy: help.remedy,
            kind: self,
            advice,
            commands: Vec::new(),
            names_field: false,
        };
        help.commands.into_iter().fold(finding, Finding::with_command)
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

/// Programs take each further line of `help` for a command, so a line break in a user's text must not start one.
fn one_line(text: String) -> String {
    if let Cow::Owned(escaped) = printable(&text) { escaped } else { text }
}

pub(crate) fn errors_first(mut findings: Vec<Finding>) -> Vec<Finding> {
    let warnings: Vec<Finding> = findings.extract_if(.., |finding| !finding.is_error()).collect();
    findings.extend(warnings);
    findings
}

pub(crate) fn joined_messages(findings: &[Finding]) -> String {
    Vec::from_iter(findings.iter().map(|finding| finding.message.as_str())).join("; ")
}

/// A strict call takes warnings for errors.
pub(crate) fn passes(findings: &[Finding], is_strict: bool) -> bool {
    if is_strict { findings.is_empty() } else { !findings.iter().any(Finding::is_error) }
}
