//! The flags of `doctor` and `inventory`.

use std::path::PathBuf;
use std::time::Duration;

use clap::{ArgGroup, Args, ValueEnum};
use csrkit::doctor::CommandFlags;
use csrkit::parse_duration;

use super::TextOrJson;
use super::shared::{CLUSTER, ClusterArgs, NodeRuleArgs};
use crate::spelling::argument;

const DOCTOR_EXAMPLES: &str = "\
Examples:
  csrkit doctor
  csrkit doctor --policy policy.yaml --older-than 10m
  csrkit doctor -o json

Exit status:
  0  no request is stuck
  1  some are
  2  none is seen to be, but something could not be looked at; or the call is wrong";

const INVENTORY_EXAMPLES: &str = "\
Examples:
  csrkit inventory /etc/kubernetes /var/lib/kubelet/pki
  csrkit inventory --cluster --warn 60d
  csrkit inventory ~/.kube/config -o json

Exit status:
  0  no certificate has expired
  1  some have
  2  none is seen to have, but something could not be read; or the call is wrong";

#[derive(Args)]
#[command(after_help = DOCTOR_EXAMPLES)]
pub(crate) struct DoctorArgs {
    /// A request that has waited for less is not stuck
    #[arg(long, value_name = "DURATION", default_value = "1m", value_parser = parse_duration)]
    pub(crate) older_than: Duration,
    /// The policy file of the cluster's custom signers, to judge their requests by
    #[arg(long, value_name = "FILE")]
    pub(crate) policy: Option<PathBuf>,
    /// Show every request, instead of the oldest of each kind
    #[arg(short, long)]
    pub(crate) verbose: bool,
    /// How to print them; json is one stuck request a line
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    pub(crate) output: TextOrJson,
    #[command(flatten, next_help_heading = "The rules to try on serving requests [default: those that fit the Nodes]")]
    pub(crate) node_rules: NodeRuleArgs,
    #[command(flatten)]
    pub(crate) cluster: ClusterArgs,
}

impl DoctorArgs {
    pub(crate) fn command_flags(&self) -> CommandFlags {
        let connection = self.cluster.connection();
        CommandFlags {
            cluster: argument("--kubeconfig", connection.kubeconfig) + &argument("--context", connection.context),
            policy: argument("--policy", self.policy.as_ref()),
        }
    }
}

#[derive(Args)]
#[command(after_help = INVENTORY_EXAMPLES)]
#[command(group = ArgGroup::new("places").args(["paths", "cluster"]).multiple(true).required(true))]
#[command(group = ArgGroup::new("login").args(["kubeconfig", "context"]).multiple(true).requires("cluster"))]
pub(crate) struct InventoryArgs {
    /// A certificate, a kubeconfig, or objects that hold them; a folder to search; or - for standard input
    #[arg(value_name = "PATH")]
    pub(crate) paths: Vec<PathBuf>,
    /// Warn of what ends within this time
    #[arg(long, value_name = "DURATION", default_value = "30d", value_parser = parse_duration)]
    pub(crate) warn: Duration,
    /// Show every place of a certificate, and each finding's remedy
    #[arg(short, long)]
    pub(crate) verbose: bool,
    /// How to print them; json is one line for each certificate and place, and prometheus is for the textfile collector
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    pub(crate) output: InventoryFormat,
    /// Search the cluster's Secrets, ConfigMaps, caBundles, trust bundles and issued requests
    #[arg(long, help_heading = CLUSTER)]
    pub(crate) cluster: bool,
    #[command(flatten)]
    pub(crate) connection: ClusterArgs,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(crate) enum InventoryFormat {
    Text,
    Json,
    Prometheus,
}

#[cfg(test)]
mod tests {
    use clap::{Command, FromArgMatches};
    use csrkit::doctor::DEFAULT_OLDER_THAN;
    use csrkit::inventory::DEFAULT_WARN;

    use super::*;

    fn parsed<T: Args + FromArgMatches>(arguments: &[&str]) -> T {
        T::from_arg_matches(&T::augment_args(Command::new("")).get_matches_from(arguments)).unwrap()
    }

    #[test]
    fn the_defaults_are_those_of_the_libraries() {
        assert_eq!(parsed::<DoctorArgs>(&["doctor"]).older_than, DEFAULT_OLDER_THAN);
        assert_eq!(parsed::<InventoryArgs>(&["inventory", "-"]).warn, DEFAULT_WARN);
    }
}
