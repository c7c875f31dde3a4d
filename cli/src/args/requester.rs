//! The flags of `request`, `kubeconfig` and `rotate`.

use std::ffi::OsString;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use clap::{ArgGroup, Args, ValueEnum};
use csrkit::parse_duration;

use super::controller::parse_address;
use super::shared::{CLUSTER, CaArgs, ClusterArgs, KeyArgs, KeyFileArgs, Pkcs12Args, SpecArgs, TemplateArgs};

/// The flags of `request` that mean nothing for a plain request.
const SIGNER_FLAGS: [&str; 7] = ["usages", "duration", "policy", "requester", "name", "strict", "submit"];

const REQUEST_EXAMPLES: &str = "\
Examples:
  csrkit request --signer client --cn jane --org developers --key-out jane.key | kubectl create -f -
  csrkit request --signer kubelet-serving --node w1 --ip 10.0.0.7 --key-out w1.key --submit
  csrkit request --dns www.example.com --key-out www.key -o pem > www.csr

Exit status:
  0  done
  1  the check or the cluster refuses the request, or the wait is over
  2  the call is wrong, or the cluster cannot be asked";

const KUBECONFIG_EXAMPLES: &str = "\
Examples:
  csrkit kubeconfig --cn jane --org developers --out jane.conf --submit --approve
  csrkit kubeconfig --cn ci --out ci.conf --ca-cert ca.crt --ca-key ca.key --server https://k8s:6443";

const ROTATE_EXAMPLES: &str = "\
Examples:
  csrkit rotate --signer kubelet-client --node worker-1 --cert-dir pki \\
    --bootstrap-kubeconfig bootstrap.conf --kubeconfig node.conf
  csrkit rotate --signer kubelet-serving --node worker-1 --cert-dir pki --kubeconfig node.conf
  csrkit rotate --signer example.com/serving --policy policy.yaml --cert-dir tls \\
    --cn web --dns web.shop.svc --exec nginx -s reload
  csrkit rotate --signer example.com/serving --policy policy.yaml --secret shop/web-tls \\
    --dns web.shop.svc --certificate-authority ca.crt";

#[derive(Args)]
#[command(after_help = REQUEST_EXAMPLES)]
#[command(group = ArgGroup::new("for_signer").args(SIGNER_FLAGS).multiple(true).requires("signer"))]
pub(crate) struct RequestArgs {
    #[command(flatten)]
    pub(crate) spec: SpecArgs,
    #[command(flatten)]
    pub(crate) key: KeyFileArgs,
    /// The name of the request, and of the Secret or the PKCS#12 entry [default: made from the key]
    #[arg(long, value_name = "NAME")]
    pub(crate) name: Option<String>,
    /// Treat warnings as errors
    #[arg(long)]
    pub(crate) strict: bool,
    /// What to print [default: manifest; with --submit pem, which is then the certificate]
    #[arg(short, long, value_name = "FORMAT", requires_ifs([("secret", "submit"), ("pkcs12", "submit")]))]
    pub(crate) output: Option<RequestFormat>,
    /// The namespace of the Secret
    #[arg(long, value_name = "NAME")]
    pub(crate) namespace: Option<String>,
    #[command(flatten)]
    pub(crate) pkcs12: Pkcs12Args,
    #[command(flatten)]
    pub(crate) template: TemplateArgs,
    #[command(flatten)]
    pub(crate) submission: SubmitArgs,
}

#[derive(Args)]
#[command(after_help = KUBECONFIG_EXAMPLES, group = ArgGroup::new("way").required(true).args(["ca_cert", "submit"]))]
#[command(mut_arg("ca_cert", |ca| ca.requires("server")))]
pub(crate) struct KubeconfigArgs {
    /// The user
    #[arg(long, value_name = "USER", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    pub(crate) cn: String,
    /// A group; repeat it for more
    #[arg(long, value_name = "GROUP")]
    pub(crate) org: Vec<String>,
    /// Where to write the kubeconfig
    #[arg(long, value_name = "FILE")]
    pub(crate) out: PathBuf,
    /// If the file exists, renew or add this user in it, and keep the rest
    #[arg(long)]
    pub(crate) force: bool,
    /// The lifetime [default: 30d]
    #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
    pub(crate) duration: Option<Duration>,
    #[command(flatten)]
    pub(crate) key: KeyArgs,
    /// The API server's URL [default with --submit: the cluster's]
    #[arg(long, value_name = "URL")]
    pub(crate) server: Option<String>,
    /// The CA of the server's certificate [default: --ca-cert, or with --submit the cluster's]
    #[arg(long, value_name = "FILE")]
    pub(crate) certificate_authority: Option<PathBuf>,
    #[command(flatten)]
    pub(crate) ca: CaArgs,
    /// The longest lifetime that the CA grants [default: 8760h, as in Kubernetes]
    #[arg(long, value_name = "DURATION", value_parser = parse_duration, conflicts_with = "submit")]
    pub(crate) max_duration: Option<Duration>,
    #[command(flatten)]
    pub(crate) submission: SubmitArgs,
    /// Approve the request too
    #[arg(long, help_heading = CLUSTER, conflicts_with = "ca_cert")]
    pub(crate) approve: bool,
}

#[derive(Args)]
#[command(mut_arg("kubeconfig", |flag| flag.requires("submit")), mut_arg("context", |flag| flag.requires("submit")))]
pub(crate) struct SubmitArgs {
    /// Create the request in the cluster, and wait for its certificate
    #[arg(long, help_heading = CLUSTER)]
    pub(crate) submit: bool,
    /// How long to wait
    #[arg(long, value_name = "DURATION", help_heading = CLUSTER, value_parser = parse_duration, default_value = "5m", requires = "submit")]
    pub(crate) wait: Duration,
    #[command(flatten)]
    pub(crate) cluster: ClusterArgs,
}

#[derive(Args)]
#[command(after_help = ROTATE_EXAMPLES, mut_arg("signer", |signer| signer.required(true)))]
#[command(group = ArgGroup::new("place").required(true).args(["cert_dir", "secret"]))]
pub(crate) struct RotateArgs {
    #[command(flatten)]
    pub(crate) spec: SpecArgs,
    /// The folder to keep the certificate in
    #[arg(long, value_name = "DIR")]
    pub(crate) cert_dir: Option<PathBuf>,
    /// The TLS Secret to keep it in, in place of a folder
    #[arg(long, value_name = "NAMESPACE/NAME", value_parser = parse_secret)]
    pub(crate) secret: Option<(String, String)>,
    /// The ID of a group that may read the folder's key too
    #[arg(long, value_name = "GID", conflicts_with = "secret", value_parser = parse_group)]
    pub(crate) key_group: Option<u32>,
    #[command(flatten)]
    pub(crate) key: KeyArgs,
    /// For kubelet-serving: ask even while the node has DNS names but no IP address
    #[arg(long)]
    pub(crate) allow_dns_only: bool,
    /// The CAs to keep as ca.crt; for kubelet-client, those of the server in the new kubeconfig
    #[arg(long, value_name = "FILE")]
    pub(crate) certificate_authority: Option<PathBuf>,
    /// Renew unless the certificate is from the first CA of this file, and fail if the new one is not
    #[arg(long, value_name = "FILE")]
    pub(crate) issued_by: Option<PathBuf>,
    /// End as soon as there is a certificate that is not due
    #[arg(long)]
    pub(crate) once: bool,
    /// How long a request may go unanswered before that counts as a failure [default: 15m; with --once, 5m]
    #[arg(long, value_name = "DURATION", value_parser = parse_duration, default_value = "15m", default_value_if("once", "true", "5m"), hide_default_value = true)]
    pub(crate) wait: Duration,
    /// Where to serve /metrics, /healthz and /readyz, such as 127.0.0.1:8080 or :8080
    #[arg(long, value_name = "ADDRESS", value_parser = parse_address)]
    pub(crate) metrics_address: Option<SocketAddr>,
    /// What to run, with no shell, after each new certificate or ca.crt. It takes the rest of the line
    #[arg(long, value_names = ["PROGRAM", "ARG"], num_args = 1.., allow_hyphen_values = true)]
    pub(crate) exec: Vec<OsString>,
    #[command(flatten)]
    pub(crate) template: TemplateArgs,
    #[command(flatten)]
    pub(crate) cluster: ClusterArgs,
    /// For kubelet-client: what to log in with while there is no certificate. --kubeconfig is then written
    #[arg(long, value_name = "FILE", help_heading = CLUSTER)]
    pub(crate) bootstrap_kubeconfig: Option<PathBuf>,
    /// Take over a --secret that is another's; for kubelet-client, replace a --kubeconfig that is not this node's, keeping a copy
    #[arg(long, help_heading = CLUSTER)]
    pub(crate) force: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(crate) enum RequestFormat {
    Manifest,
    Pem,
    Secret,
    Pkcs12,
}

fn parse_secret(text: &str) -> Result<(String, String), String> {
    let (namespace, name) = text.split_once('/').ok_or("write it as NAMESPACE/NAME, such as shop/web-tls")?;
    csrkit::Credential::check_secret_name(name, Some(namespace)).map_err(|error| error.to_string())?;
    Ok((namespace.into(), name.into()))
}

/// A name would be looked up in this container, and may mean another group in the reader's.
fn parse_group(text: &str) -> Result<u32, &'static str> {
    text.parse().ok().filter(|id| *id != u32::MAX).ok_or("give the group's number, which getent group NAME prints")
}
