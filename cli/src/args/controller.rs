//! The flags of `controller` and `approve`. Those that kube-controller-manager has mean the same here.

use std::collections::BTreeMap;
use std::net::{SocketAddr, ToSocketAddrs};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use clap::builder::{OsStringValueParser, TypedValueParser};
use clap::{ArgAction, Args};
use csrkit::{CLIENT, KUBELET_CLIENT, KUBELET_SERVING, LEGACY_UNKNOWN, is_custom_signer, parse_duration};
use csrkit_cluster::{CaFiles, Connection, Election, Settings};

use super::shared::{CLUSTER, NodeRuleArgs};
use crate::error::Error;

const CAS: &str = "Signing";
const APPROVAL: &str = "Custom signers and approval";
/// This controller needs broad rights, so `*` leaves it out.
const PUBLISHER: &str = "trustpublishing";
/// Each controller's short and long name.
const CONTROLLERS: [[&str; 2]; 4] = [
    ["csrsigning", "certificatesigningrequest-signing-controller"],
    ["csrapproving", "certificatesigningrequest-approving-controller"],
    ["csrcleaner", "certificatesigningrequest-cleaner-controller"],
    [PUBLISHER; 2],
];
const DEFAULT_BURST: u32 = 30;
const MAX_EVENT_TTL: Duration = Duration::from_hours(365 * 24);

pub(super) const CONTROLLER_EXAMPLES: &str = "\
Examples:
  csrkit controller --cluster-signing-cert-file ca.crt --cluster-signing-key-file ca.key
  csrkit controller --policy policy.yaml --signer-ca example.com/webhook=ca.crt,ca.key
  csrkit controller --node-ip-range 10.0.0.0/16 --node-dns-name '{node}.nodes.example.com'";

pub(super) const APPROVE_EXAMPLES: &str = "\
Examples:
  csrkit approve --node-ip-range 10.0.0.0/16 --dry-run
  csrkit approve --policy policy.yaml

It takes the controller's flags, and ignores those for signing, electing and metrics.";

#[derive(Args)]
pub(crate) struct ApproveArgs {
    /// Print the decisions, and approve nothing
    #[arg(long)]
    pub(crate) dry_run: bool,
    #[command(flatten)]
    pub(crate) controller: ControllerArgs,
}

#[derive(Args)]
pub(crate) struct ControllerArgs {
    /// What to run: csrsigning, csrapproving, csrcleaner and trustpublishing. * is the first three, and -NAME turns one off
    #[arg(
        long,
        value_name = "NAMES",
        value_delimiter = ',',
        allow_hyphen_values = true,
        default_value = "csrsigning,csrapproving"
    )]
    controllers: Vec<String>,
    /// Where to serve /metrics, /healthz and /readyz, such as 127.0.0.1:8080 or :8080
    #[arg(long, value_name = "ADDRESS", value_parser = parse_address)]
    metrics_address: Option<SocketAddr>,

    /// The CA certificate of all four built-in signers
    #[arg(long, value_name = "FILE", help_heading = CAS, value_parser = any_path())]
    cluster_signing_cert_file: Option<PathBuf>,
    /// Its key: a file, hashivault://NAME, openbao://NAME, pkcs11:URI or exec:PROGRAM
    #[arg(long, value_name = "KEY", help_heading = CAS, value_parser = any_path())]
    cluster_signing_key_file: Option<PathBuf>,
    /// The CA certificate of kubernetes.io/kubelet-serving
    #[arg(long, value_name = "FILE", help_heading = CAS, value_parser = any_path())]
    cluster_signing_kubelet_serving_cert_file: Option<PathBuf>,
    /// Its key
    #[arg(long, value_name = "KEY", help_heading = CAS, value_parser = any_path())]
    cluster_signing_kubelet_serving_key_file: Option<PathBuf>,
    /// The CA certificate of kubernetes.io/kube-apiserver-client-kubelet
    #[arg(long, value_name = "FILE", help_heading = CAS, value_parser = any_path())]
    cluster_signing_kubelet_client_cert_file: Option<PathBuf>,
    /// Its key
    #[arg(long, value_name = "KEY", help_heading = CAS, value_parser = any_path())]
    cluster_signing_kubelet_client_key_file: Option<PathBuf>,
    /// The CA certificate of kubernetes.io/kube-apiserver-client
    #[arg(long, value_name = "FILE", help_heading = CAS, value_parser = any_path())]
    cluster_signing_kube_apiserver_client_cert_file: Option<PathBuf>,
    /// Its key
    #[arg(long, value_name = "KEY", help_heading = CAS, value_parser = any_path())]
    cluster_signing_kube_apiserver_client_key_file: Option<PathBuf>,
    /// The CA certificate of kubernetes.io/legacy-unknown
    #[arg(long, value_name = "FILE", help_heading = CAS, value_parser = any_path())]
    cluster_signing_legacy_unknown_cert_file: Option<PathBuf>,
    /// Its key
    #[arg(long, value_name = "KEY", help_heading = CAS, value_parser = any_path())]
    cluster_signing_legacy_unknown_key_file: Option<PathBuf>,
    /// A file whose first line is the password of the encrypted keys
    #[arg(long, value_name = "FILE", help_heading = CAS)]
    ca_key_password_file: Option<PathBuf>,
    /// How many copies of each CA's signing program may run at once
    #[arg(long, value_name = "N", help_heading = CAS, default_value_t = csrkit_store::DEFAULT_MAX_PROGRAMS)]
    pub(crate) max_signing_programs: NonZeroUsize,
    /// The longest lifetime granted [default: 8760h]
    #[arg(long, value_name = "DURATION", help_heading = CAS, value_parser = parse_duration)]
    cluster_signing_duration: Option<Duration>,
    /// Put the CA file's intermediates after the built-in signers' certificates too
    #[arg(long, help_heading = CAS)]
    chain: bool,

    /// A policy file that defines custom signers
    #[arg(long, value_name = "FILE", help_heading = APPROVAL)]
    policy: Option<PathBuf>,
    /// The CA of one of the policy's signers; repeat it for more
    #[arg(long, value_name = "NAME=CERT,KEY", help_heading = APPROVAL)]
    signer_ca: Vec<String>,
    #[command(flatten, next_help_heading = APPROVAL)]
    node_rules: NodeRuleArgs,

    /// The cluster [default: $KUBECONFIG, ~/.kube/config, or the pod's account]
    #[arg(long, value_name = "FILE", help_heading = CLUSTER, value_parser = any_path())]
    kubeconfig: Option<PathBuf>,
    /// The kubeconfig's context
    #[arg(long, value_name = "NAME", help_heading = CLUSTER)]
    context: Option<String>,
    /// The most calls a second [default: no limit]
    #[arg(long, value_name = "N", help_heading = CLUSTER, allow_negative_numbers = true)]
    kube_api_qps: Option<f64>,
    /// How many calls may come at once under that limit
    #[arg(long, value_name = "N", help_heading = CLUSTER, default_value_t = DEFAULT_BURST)]
    kube_api_burst: u32,
    /// The API server's flag of this name: a waiting request's Event is renewed within that time
    #[arg(long, value_name = "DURATION", help_heading = CLUSTER, default_value = "1h", value_parser = parse_duration)]
    event_ttl: Duration,
    /// Work only while holding a Lease, so that there can be several replicas
    #[arg(long, value_name = "BOOL", help_heading = CLUSTER, action = ArgAction::Set, num_args = 0..=1, require_equals = true, default_value = "true", default_missing_value = "true", value_parser = clap::builder::BoolishValueParser::new(), hide_possible_values = true)]
    leader_elect: bool,
    /// The Lease's name
    #[arg(long, value_name = "NAME", help_heading = CLUSTER, default_value = "csrkit-controller")]
    leader_elect_resource_name: String,
    /// The Lease's namespace [default: the pod's own, or kube-system]
    #[arg(long, value_name = "NAME", help_heading = CLUSTER)]
    leader_elect_resource_namespace: Option<String>,
    /// How long after its last renewal another replica takes the Lease
    #[arg(long, value_name = "DURATION", help_heading = CLUSTER, default_value = "15s", value_parser = parse_duration)]
    leader_elect_lease_duration: Duration,
}

impl ControllerArgs {
    pub(crate) fn settings(&self) -> Result<Settings, Error> {
        let [signs, approves, cleans, publishes] = self.enabled()?;
        if self.leader_elect_lease_duration < Duration::from_secs(1) {
            return Err("--leader-elect-lease-duration must be at least 1s".into());
        }
        if !(Duration::from_secs(1)..=MAX_EVENT_TTL).contains(&self.event_ttl) {
            return Err("--event-ttl must be between 1s and 365d".into());
        }
        Ok(Settings {
            connection: Connection {
                kubeconfig: non_empty(&self.kubeconfig),
                context: self.context.clone(),
                limit: self.kube_api_qps.filter(|rate| *rate > 0.0).map(|rate| (rate, self.kube_api_burst)),
            },
            cas: self.cas()?,
            password_file: self.ca_key_password_file.clone(),
            max_duration: self.cluster_signing_duration,
            chain: self.chain,
            policy: self.policy.clone(),
            node_rules: self.node_rules.rules()?,
            signs,
            approves,
            cleans,
            publishes,
            event_ttl: self.event_ttl,
            election: self.leader_elect.then(|| Election {
                namespace: self.leader_elect_resource_namespace.clone(),
                name: self.leader_elect_resource_name.clone(),
                duration: self.leader_elect_lease_duration,
            }),
            metrics_address: self.metrics_address,
            spelling: crate::spelling::flag,
        })
    }

    /// Returns whether each of the [`CONTROLLERS`] runs. As in Kubernetes, the first mention of a name wins.
    fn enabled(&self) -> Result<[bool; 4], Error> {
        let is_known = |item: &str| item == "*" || CONTROLLERS.as_flattened().contains(&item.trim_start_matches('-'));
        if let Some(unknown) = self.controllers.iter().find(|item| !is_known(item)) {
            return Err(format!(
                "{unknown:?} is not in the list of known controllers: csrsigning, csrapproving, csrcleaner, trustpublishing"
            )
            .into());
        }
        Ok(CONTROLLERS.map(|names| {
            let mention = self.controllers.iter().find(|item| names.contains(&item.trim_start_matches('-')));
            let by_star = || names[0] != PUBLISHER && self.controllers.iter().any(|item| item == "*");
            mention.map_or_else(by_star, |item| !item.starts_with('-'))
        }))
    }

    fn cas(&self) -> Result<BTreeMap<String, CaFiles>, Error> {
        let specific = [
            (
                KUBELET_SERVING,
                "kubelet-serving",
                &self.cluster_signing_kubelet_serving_cert_file,
                &self.cluster_signing_kubelet_serving_key_file,
            ),
            (
                KUBELET_CLIENT,
                "kubelet-client",
                &self.cluster_signing_kubelet_client_cert_file,
                &self.cluster_signing_kubelet_client_key_file,
            ),
            (
                CLIENT,
                "kube-apiserver-client",
                &self.cluster_signing_kube_apiserver_client_cert_file,
                &self.cluster_signing_kube_apiserver_client_key_file,
            ),
            (
                LEGACY_UNKNOWN,
                "legacy-unknown",
                &self.cluster_signing_legacy_unknown_cert_file,
                &self.cluster_signing_legacy_unknown_key_file,
            ),
        ];
        let general = (non_empty(&self.cluster_signing_cert_file), non_empty(&self.cluster_signing_key_file));
        let mut cas = BTreeMap::new();
        for (signer, flag, certificate, key) in specific {
            let (certificate, key) = match (non_empty(certificate), non_empty(key)) {
                // Half of the general pair is no error in Kubernetes either: it signs nothing.
                (None, None) => general.clone(),
                _ if general != (None, None) => {
                    return Err("cannot specify --cluster-signing-{cert,key}-file and other --cluster-signing-*-file flags at the same time".into());
                }
                (Some(_), None) => {
                    return Err(format!("\"cluster-signing-{flag}\": cannot specify cert without key").into());
                }
                (None, Some(_)) => {
                    return Err(format!("\"cluster-signing-{flag}\": cannot specify key without cert").into());
                }
                pair => pair,
            };
            cas.extend(certificate.zip(key).map(|(certificate, key)| (signer.into(), CaFiles { certificate, key })));
        }
        for given in &self.signer_ca {
            let (signer, files) = parse_signer_ca(given)?;
            if cas.insert(signer.clone(), files).is_some() {
                return Err(format!("--signer-ca names {signer} twice").into());
            }
        }
        Ok(cas)
    }
}

/// Accepts an empty path too, because kubeadm passes these flags empty when there is no CA key.
fn any_path() -> impl TypedValueParser<Value = PathBuf> {
    OsStringValueParser::new().map(PathBuf::from)
}

fn non_empty(path: &Option<PathBuf>) -> Option<PathBuf> {
    path.clone().filter(|path| !path.as_os_str().is_empty())
}

/// This is not a clap parser, because clap repeats the value in an error, and a key's URI may hold a secret by mistake.
fn parse_signer_ca(text: &str) -> Result<(String, CaFiles), &'static str> {
    let parts = text.split_once('=').and_then(|(name, files)| Some((name, files.split_once(',')?)));
    let (name, (certificate, key)) =
        parts.ok_or("write --signer-ca as NAME=CERT,KEY, such as example.com/serving=ca.crt,ca.key")?;
    if !is_custom_signer(name) {
        return Err("a built-in signer's CA is given by the --cluster-signing-* flags, not by --signer-ca");
    }
    Ok((name.into(), CaFiles { certificate: certificate.into(), key: key.into() }))
}

/// As in Go, `:8080` is every interface.
pub(super) fn parse_address(text: &str) -> Result<SocketAddr, &'static str> {
    let host = if text.starts_with(':') { "[::]" } else { "" };
    format!("{host}{text}")
        .to_socket_addrs()
        .ok()
        .and_then(|mut found| found.next())
        .ok_or("write it as HOST:PORT, such as 127.0.0.1:8080")
}
