//! The command line.

mod ca;
mod controller;
mod issue;
mod judge;
mod pki;
mod requester;
mod rotation;
mod shared;
mod survey;
mod trust;

pub(crate) use ca::{CaCommand, CaNewArgs, CaRequestArgs, CaRotateArgs};
use clap::{Parser, Subcommand, ValueEnum};
use controller::{APPROVE_EXAMPLES, CONTROLLER_EXAMPLES};
pub(crate) use controller::{ApproveArgs, ControllerArgs};
use csrkit::Timestamp;
pub(crate) use issue::{IssueArgs, IssueFormat};
pub(crate) use judge::{CheckArgs, CheckFormat, InspectArgs, SignArgs, SignFormat};
pub(crate) use pki::{InitArgs, PkiCheckArgs, PkiCommand, PkiRotateArgs, PkiSignArgs, RenewArgs};
pub(crate) use requester::{KubeconfigArgs, RequestArgs, RequestFormat, RotateArgs};
pub(crate) use rotation::StepArgs;
pub(crate) use shared::{Pkcs12Args, SigningArgs};
pub(crate) use survey::{DoctorArgs, InventoryArgs, InventoryFormat};
pub(crate) use trust::{BundleArgs, BundleFormat, RevokeArgs, VerifyArgs};

const EXAMPLES: &str = "\
Examples:
  csrkit check request.csr
  kubectl get csr -o yaml | csrkit check -
  csrkit sign request.csr --signer client --ca-cert ca.crt --ca-key ca.key > user.crt";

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
    /// Show what requests, certificates, kubeconfigs and CRLs hold
    Inspect(InspectArgs),
    /// Say whether Kubernetes would issue requests, and everything that must change
    Check(CheckArgs),
    /// Issue the certificates that Kubernetes would
    Sign(SignArgs),
    /// Make a key and its certificate in one step, with no request
    Issue(IssueArgs),
    /// Sign and approve a cluster's requests, in place of kube-controller-manager or beside it
    #[command(after_help = CONTROLLER_EXAMPLES)]
    Controller(Box<ControllerArgs>),
    /// Approve a cluster's pending requests once, by the controller's rules, and print each decision
    #[command(after_help = APPROVE_EXAMPLES)]
    Approve(Box<ApproveArgs>),
    /// Say why a cluster's requests are stuck, and what fixes them
    Doctor(DoctorArgs),
    /// List the certificates of files and of a cluster, with how long each has left
    Inventory(InventoryArgs),
    /// Make a CA
    #[command(subcommand)]
    Ca(CaCommand),
    /// Make a key and a request that is right for its signer, and perhaps submit it
    Request(RequestArgs),
    /// Write a working kubeconfig for a user, offline or through the cluster
    Kubeconfig(KubeconfigArgs),
    /// Keep a certificate renewed, as the kubelet does
    Rotate(RotateArgs),
    /// Make, sign, check and renew the control plane's certificates, as kubeadm lays them out
    #[command(subcommand)]
    Pki(PkiCommand),
    /// Say whether the API server or etcd would let a certificate in, and as whom
    Verify(VerifyArgs),
    /// Make or extend a revocation list, for etcd
    Revoke(RevokeArgs),
    /// Merge CAs for --client-ca-file, a caBundle or a ClusterTrustBundle
    Bundle(BundleArgs),
    /// Print a shell's completion script
    #[command(after_help = "Example:\n  source <(csrkit completions bash)")]
    Completions { shell: clap_complete::Shell },
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(crate) enum TextOrJson {
    Text,
    Json,
}

impl Command {
    /// Whether the command talks to a cluster, whose clock `--now` cannot replace.
    pub(crate) fn is_online(&self) -> bool {
        match self {
            Self::Controller(_) | Self::Approve(_) | Self::Doctor(_) | Self::Rotate(_) => true,
            Self::Request(args) => args.submission.submit,
            Self::Kubeconfig(args) => args.submission.submit,
            _ => false,
        }
    }
}

fn parse_time(text: &str) -> Result<Timestamp, String> {
    let time: jiff::Timestamp = text.parse().map_err(|_| "write it as RFC 3339, such as 2030-01-31T12:00:00Z")?;
    Timestamp::from_unix(time.as_second()).map_err(|error| error.to_string())
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    #[test]
    fn no_flag_contradicts_another() {
        super::Cli::command().debug_assert();
    }
}
