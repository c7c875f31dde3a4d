//! The command line.

mod controller;

use std::fs::File;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use clap::{ArgGroup, Args, Parser, Subcommand, ValueEnum};
pub(crate) use controller::ControllerArgs;
use csrkit::{Options, Policy, Timestamp, parse_duration};

use crate::inputs::read_bounded;

const EXAMPLES: &str = "\
Examples:
  csrkit check request.csr
  kubectl get csr -o yaml | csrkit check -
  csrkit sign request.csr --signer client --ca-cert ca.crt --ca-key ca.key > user.crt";

const INSPECT_EXAMPLES: &str = "\
Examples:
  csrkit inspect request.csr
  csrkit inspect requests/ -o json";

const CHECK_EXAMPLES: &str = "\
Examples:
  csrkit check request.csr
  csrkit check request.csr --signer kubelet-serving --duration 30d
  kubectl get csr -o yaml | csrkit check -
  csrkit check request.csr --signer client -o manifest | kubectl create -f -

Exit status:
  0  no finding is an error (with --strict: there is no finding)
  1  some are
  2  an input is unreadable, or the call is wrong";

const SIGN_EXAMPLES: &str = "\
Examples:
  csrkit sign request.yaml --test-ca
  csrkit sign request.csr --signer client --duration 30d --ca-cert ca.crt --ca-key ca.key > user.crt
  kubectl get csr -o yaml | csrkit sign - --ca-cert ca.crt --ca-key ca.key -o manifest |
    kubectl replace --subresource=status -f -

Exit status:
  0  all were signed, but for ignored items of a List
  1  a request got no certificate
  2  an input is unreadable, the call is wrong, or the CA is unusable";

const CONTROLLER_EXAMPLES: &str = "\
Examples:
  csrkit controller --cluster-signing-cert-file ca.crt --cluster-signing-key-file ca.key
  csrkit controller --policy policy.yaml --signer-ca example.com/webhook=ca.crt,ca.key
  csrkit controller --node-ip-range 10.0.0.0/16 --node-dns-name '{node}.nodes.example.com'";

const APPROVE_EXAMPLES: &str = "\
Examples:
  csrkit approve --node-ip-range 10.0.0.0/16 --dry-run
  csrkit approve --policy policy.yaml

It takes the controller's flags, and ignores those for signing, electing and metrics.";

/// Check and sign certificate signing requests exactly as Kubernetes does, offline.
#[derive(Parser)]
#[command(name = "csrkit", version, after_help = EXAMPLES, max_term_width = 110)]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub(crate) command: Command,
    /// An RFC 3339 time to use in place of the clock
    #[arg(long, global = true, value_name = "TIME", value_parser = parse_time, display_order = 100)]
    pub(crate) now: Option<Timestamp>,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Show what requests hold
    #[command(after_help = INSPECT_EXAMPLES)]
    Inspect(InspectArgs),
    /// Say whether Kubernetes would issue requests, and everything that must change
    #[command(after_help = CHECK_EXAMPLES)]
    Check(CheckArgs),
    /// Issue the certificates that Kubernetes would
    #[command(after_help = SIGN_EXAMPLES)]
    Sign(SignArgs),
    /// Sign and approve a cluster's requests, in place of kube-controller-manager or beside it
    #[command(after_help = CONTROLLER_EXAMPLES)]
    Controller(Box<ControllerArgs>),
    /// Approve a cluster's pending requests once, by the controller's rules, and print each decision
    #[command(after_help = APPROVE_EXAMPLES)]
    Approve(Box<ApproveArgs>),
    /// Print a shell's completion script
    #[command(after_help = "Example:\n  source <(csrkit completions bash)")]
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub(crate) struct InspectArgs {
    /// A request or a manifest; a folder to search for them; or - for standard input
    #[arg(value_name = "PATH", required = true)]
    pub(crate) paths: Vec<PathBuf>,
    /// How to print each request; json is one object a line
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    pub(crate) output: InspectFormat,
}

#[derive(Args)]
pub(crate) struct CheckArgs {
    #[command(flatten)]
    pub(crate) requests: RequestArgs,
    /// How to print each report; json is one object a line, and manifest is ready for kubectl create
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    pub(crate) output: CheckFormat,
}

#[derive(Args)]
#[command(group = ArgGroup::new("ca").required(true).args(["ca_cert", "test_ca"]))]
pub(crate) struct SignArgs {
    #[command(flatten)]
    pub(crate) requests: RequestArgs,
    /// The CA's certificate, alone or in a chain or bundle
    #[arg(long, value_name = "FILE", requires = "ca_key")]
    pub(crate) ca_cert: Option<PathBuf>,
    /// The CA's private key
    #[arg(long, value_name = "FILE", requires = "ca_cert", conflicts_with = "test_ca")]
    pub(crate) ca_key: Option<PathBuf>,
    /// A file whose first line is the password of an encrypted key
    #[arg(long, value_name = "FILE", requires = "ca_key", conflicts_with = "test_ca")]
    pub(crate) ca_key_password_file: Option<PathBuf>,
    /// Sign with a throw-away CA that nothing trusts
    #[arg(long)]
    pub(crate) test_ca: bool,
    /// The longest lifetime that the CA grants [default: 8760h, as in Kubernetes]
    #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
    pub(crate) max_duration: Option<Duration>,
    /// Sign a manifest from a cluster even if it is not approved and waiting
    #[arg(long)]
    pub(crate) ignore_status: bool,
    /// Put the CA file's intermediates after each certificate
    #[arg(long)]
    pub(crate) chain: bool,
    /// How many requests to sign at once [default: one for each core]
    #[arg(long, value_name = "N")]
    pub(crate) jobs: Option<NonZeroUsize>,
    /// How to print each result; json is one object a line, and manifest has the new status
    #[arg(short, long, value_name = "FORMAT", default_value = "pem")]
    pub(crate) output: SignFormat,
}

#[derive(Args)]
pub(crate) struct ApproveArgs {
    /// Print the decisions, and approve nothing
    #[arg(long)]
    pub(crate) dry_run: bool,
    #[command(flatten)]
    pub(crate) controller: ControllerArgs,
}

/// What `check` and `sign` share.
#[derive(Args)]
pub(crate) struct RequestArgs {
    /// A request or a manifest; a folder to search for them; or - for standard input
    #[arg(value_name = "PATH", required = true)]
    pub(crate) paths: Vec<PathBuf>,
    /// kubelet-serving, kubelet-client, client, or a signer's full name. Manifests for other signers are ignored
    #[arg(long, value_name = "NAME")]
    signer: Option<String>,
    /// A usage such as "client auth", in place of the signer's usual ones; repeat it for more
    #[arg(long = "usage", value_name = "USAGE")]
    usages: Vec<String>,
    /// The lifetime asked for, such as 90m, 8760h or 30d
    #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
    duration: Option<Duration>,
    /// A policy file that defines own signers
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// The user name that the policy's placeholders stand for. Only check falls back to spec.username
    #[arg(long, value_name = "USER")]
    requester: Option<String>,
    /// Treat warnings as errors
    #[arg(long)]
    pub(crate) strict: bool,
    /// Show every finding of a list, instead of one line a request
    #[arg(short, long)]
    pub(crate) verbose: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(crate) enum InspectFormat {
    Text,
    Json,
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

impl RequestArgs {
    pub(crate) fn options(&self) -> Result<Options, String> {
        let mut options = Options::new();
        if let Some(signer) = &self.signer {
            options = options.signer(signer);
        }
        if !self.usages.is_empty() {
            options = options.usages(&self.usages);
        }
        if let Some(duration) = self.duration {
            options = options.duration(duration);
        }
        if let Some(requester) = &self.requester {
            options = options.requester(requester);
        }
        if let Some(path) = &self.policy {
            let named = |error: &dyn std::error::Error| format!("{}: {error}", path.display());
            let file = File::open(path).and_then(read_bounded).map_err(|error| named(&error))?;
            options = options.policy(Policy::parse(&file).map_err(|error| named(&error))?);
        }
        Ok(options)
    }
}

fn parse_time(text: &str) -> Result<Timestamp, String> {
    let time: jiff::Timestamp = text.parse().map_err(|_| "write it as RFC 3339, such as 2030-01-31T12:00:00Z")?;
    Timestamp::from_unix(time.as_second()).map_err(|error| error.to_string())
}
