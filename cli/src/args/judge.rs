//! The flags of `inspect`, `check` and `sign`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use csrkit::{KubernetesVersion, Options};

use super::TextOrJson;
use super::shared::{ClaimArgs, SigningArgs, SpecArgs};
use crate::error::Error;

const INSPECT_EXAMPLES: &str = "\
Examples:
  csrkit inspect request.csr
  csrkit inspect ~/.kube/config
  csrkit inspect requests/ -o json";

const CHECK_EXAMPLES: &str = "\
Examples:
  csrkit check request.csr
  csrkit check request.csr --signer kubelet-serving --duration 30d
  kubectl get csr -o yaml | csrkit check -
  kubectl get podcertificaterequests,pods,services -n shop -o yaml | csrkit check - --policy policy.yaml
  csrkit check request.csr --signer client -o manifest | kubectl create -f -

Exit status:
  0  no finding is an error (with --strict: there is no finding), but for a List's requests to other signers
  1  some are
  2  an input is unreadable, the call is wrong, or there is nothing to judge a policy by";

const SIGN_EXAMPLES: &str = "\
Examples:
  csrkit sign request.yaml --test-ca
  csrkit sign request.csr --signer client --duration 30d --ca-cert ca.crt --ca-key ca.key > user.crt
  kubectl get csr -o yaml | csrkit sign - --ca-cert ca.crt --ca-key ca.key -o manifest |
    kubectl replace --subresource=status -f -
  kubectl get csr -o yaml | csrkit sign - --policy policy.yaml --trust-requester --ca-cert ca.crt --ca-key ca.key

Exit status:
  0  all were signed, but for ignored items of a List
  1  a request got no certificate
  2  an input is unreadable, the call is wrong, or the CA is unusable";

#[derive(Args)]
#[command(after_help = INSPECT_EXAMPLES)]
pub(crate) struct InspectArgs {
    /// A request, certificate, kubeconfig or CRL, or objects that hold them; a folder to search for them; or - for standard input
    #[arg(value_name = "PATH", required = true)]
    pub(crate) paths: Vec<PathBuf>,
    /// How to print each; json is one object a line
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    pub(crate) output: TextOrJson,
}

#[derive(Args)]
#[command(after_help = CHECK_EXAMPLES)]
pub(crate) struct CheckArgs {
    #[command(flatten)]
    pub(crate) requests: BatchArgs,
    /// How to print each report; json is one object a line, and manifest is ready for kubectl create
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    pub(crate) output: CheckFormat,
}

#[derive(Args)]
#[command(after_help = SIGN_EXAMPLES)]
pub(crate) struct SignArgs {
    #[command(flatten)]
    pub(crate) requests: BatchArgs,
    #[command(flatten)]
    pub(crate) signing: SigningArgs,
    /// Sign a manifest from a cluster even if it is not approved and waiting
    #[arg(long)]
    pub(crate) ignore_status: bool,
    /// Take the requester from spec.username, for requests that come straight from an API server
    #[arg(long, conflicts_with = "requester")]
    pub(crate) trust_requester: bool,
    /// Put the CA file's intermediates after each certificate
    #[arg(long)]
    pub(crate) chain: bool,
    /// How many requests to sign at once [default: one for each core; 16 with a key that is not in a file]
    #[arg(long, value_name = "N")]
    pub(crate) jobs: Option<NonZeroUsize>,
    /// How to print each result; json is one object a line, and manifest has the new status
    #[arg(short, long, value_name = "FORMAT", default_value = "pem")]
    pub(crate) output: SignFormat,
}

/// What `check` and `sign` share.
#[derive(Args)]
pub(crate) struct BatchArgs {
    /// A request or a manifest; a folder to search for them; or - for standard input
    #[arg(value_name = "PATH", required = true)]
    pub(crate) paths: Vec<PathBuf>,
    #[command(flatten)]
    pub(crate) spec: SpecArgs,
    #[command(flatten)]
    claims: ClaimArgs,
    /// The release to judge for, such as 1.31 or as kubectl version prints it [default: 1.37]
    #[arg(long, value_name = "VERSION")]
    kubernetes_version: Option<KubernetesVersion>,
    /// Treat warnings as errors
    #[arg(long)]
    pub(crate) strict: bool,
    /// Show every finding of a list, instead of one line a request
    #[arg(short, long)]
    pub(crate) verbose: bool,
}

impl BatchArgs {
    pub(crate) fn options(&self) -> Result<Options, Error> {
        let mut options = self.spec.options()?;
        options.claims = self.claims.claims()?;
        options.strict = self.strict;
        options.kubernetes_version = self.kubernetes_version;
        Ok(options)
    }
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(crate) enum CheckFormat {
    Text,
    Json,
    Manifest,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(crate) enum SignFormat {
    Pem,
    Json,
    Manifest,
}
