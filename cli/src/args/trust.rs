//! The flags of `verify`, `revoke` and `bundle`.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};
use csrkit::{KubernetesVersion, Purpose};

use super::TextOrJson;
use super::shared::CaArgs;

const VERIFY_EXAMPLES: &str = "\
Examples:
  csrkit verify jane.conf --ca-cert ca.crt --for client
  csrkit verify peer.crt --ca-cert ca.crt --for peer --allowed-cn etcd-member --source-ip 10.0.0.11

Exit status:
  0  it is let in
  1  it is not, or that cannot be told offline
  2  a file is unreadable, or the call is wrong";

const REVOKE_EXAMPLES: &str = "\
Examples:
  csrkit revoke peer.crt --ca-cert ca.crt --ca-key ca.key --crl peers.crl
  csrkit revoke --serial 0x5f3a9c --ca-cert ca.crt --ca-key ca.key --crl peers.crl

With nothing to revoke, it makes an empty list or tidies the one that is there.";

const BUNDLE_EXAMPLES: &str = "\
Examples:
  csrkit bundle pki/ca.crt team-a/ca.crt --out client-cas.crt
  csrkit bundle client-cas.crt --without team-a/ca.crt --out client-cas.crt --force
  csrkit bundle webhook-ca/ca.crt -o base64";

#[derive(Args)]
#[command(after_help = VERIFY_EXAMPLES)]
pub(crate) struct VerifyArgs {
    /// A certificate with any intermediates after it, or a kubeconfig; - for standard input
    #[arg(value_name = "CERT")]
    pub(crate) certificate: PathBuf,
    /// The trusted CAs
    #[arg(long, value_name = "BUNDLE")]
    pub(crate) ca_cert: PathBuf,
    /// What it is presented as: a client of the API server, a server, or a caller at etcd's peer port
    #[arg(long = "for", value_name = "PURPOSE")]
    #[arg(value_parser = PossibleValuesParser::new(["client", "server", "peer"]).try_map(|word| word.parse::<Purpose>()))]
    pub(crate) purpose: Purpose,
    /// The kubeconfig's context [default: its current one]
    #[arg(long, value_name = "NAME")]
    pub(crate) context: Option<String>,
    /// A common name that is let in; repeat it, or use commas, for more
    #[arg(long = "allowed-cn", value_name = "NAME")]
    pub(crate) allowed_common_names: Option<Vec<String>>,
    /// A name or address that it must be valid for; repeat it for more, of which one must fit
    #[arg(long = "allowed-hostname", value_name = "HOST")]
    pub(crate) allowed_hostnames: Option<Vec<String>>,
    /// The address that a peer connects from
    #[arg(long, value_name = "ADDRESS")]
    pub(crate) source_ip: Option<String>,
    /// etcd's revocation list
    #[arg(long, value_name = "FILE")]
    pub(crate) crl: Option<PathBuf>,
    /// How to print the result
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    pub(crate) output: TextOrJson,
}

#[derive(Args)]
#[command(after_help = REVOKE_EXAMPLES, mut_arg("ca_cert", |flag| flag.required(true)))]
pub(crate) struct RevokeArgs {
    /// A certificate or a kubeconfig; - for standard input
    #[arg(value_name = "CERT")]
    pub(crate) certificates: Vec<PathBuf>,
    /// A serial number in hex; repeat it for more
    #[arg(long = "serial", value_name = "HEX")]
    pub(crate) serials: Vec<String>,
    #[command(flatten)]
    pub(crate) ca: CaArgs,
    /// The list to make or extend
    #[arg(long, value_name = "FILE")]
    pub(crate) crl: PathBuf,
}

#[derive(Args)]
#[command(after_help = BUNDLE_EXAMPLES)]
pub(crate) struct BundleArgs {
    /// A file of certificates or a kubeconfig; a folder to search for certificates; or - for standard input
    #[arg(value_name = "PATH", required = true)]
    pub(crate) paths: Vec<PathBuf>,
    /// A file of CAs to withdraw; repeat it for more
    #[arg(long, value_name = "FILE")]
    pub(crate) without: Vec<PathBuf>,
    /// Leave out the CAs that have expired
    #[arg(long)]
    pub(crate) drop_expired: bool,
    /// How to write it; base64 is for a caBundle
    #[arg(short, long, value_name = "FORMAT", default_value = "pem")]
    pub(crate) output: BundleFormat,
    /// The ClusterTrustBundle's name [default: bundle]
    #[arg(long, value_name = "NAME")]
    pub(crate) name: Option<String>,
    /// The ClusterTrustBundle's signer
    #[arg(long, value_name = "NAME")]
    pub(crate) signer: Option<String>,
    /// The cluster's release, if it is too old for a ClusterTrustBundle's v1, which came with 1.37
    #[arg(long, value_name = "VERSION")]
    pub(crate) kubernetes_version: Option<KubernetesVersion>,
    /// Where to write it, in one step [default: standard output]
    #[arg(long, value_name = "FILE")]
    pub(crate) out: Option<PathBuf>,
    /// Replace that file if it exists
    #[arg(long, requires = "out")]
    pub(crate) force: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(crate) enum BundleFormat {
    Pem,
    Base64,
    Clustertrustbundle,
}
