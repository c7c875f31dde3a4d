//! The flags of `pki`.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Subcommand};
use csrkit::{InputError, KeySource, KubernetesVersion, PkiFolder, Zeroizing, parse_duration};
use csrkit_store::{KeyLocation, files};

use super::TextOrJson;
use super::rotation::{STEPS, StepArgs};
use super::shared::{CLUSTER, ClusterArgs, KeyArgs};
use crate::error::Error;
use crate::spelling::argument;

const INIT_EXAMPLES: &str = "\
Examples:
  csrkit pki init /etc/kubernetes --config kubeadm.yaml
  csrkit pki init /etc/kubernetes --node cp-1 --advertise-address 10.0.0.10 --dns api.example.com";

const SIGN_EXAMPLES: &str = "\
Example:
  kubeadm certs generate-csr --config kubeadm.yaml --kubeconfig-dir cp-1 --cert-dir cp-1/pki
  csrkit pki sign cp-1 --ca-dir offline/pki";

const CHECK_EXAMPLES: &str = "\
Example:
  csrkit pki check /etc/kubernetes --warn 60d

Exit status:
  0  no finding is an error (with --strict: there is no finding)
  1  some are
  2  the folder is unreadable, or the call is wrong";

const RENEW_EXAMPLES: &str = "\
Examples:
  csrkit pki renew /etc/kubernetes
  csrkit pki renew /etc/kubernetes apiserver admin.conf --dry-run
  csrkit pki renew /etc/kubernetes ca
  csrkit pki renew /etc/kubernetes --ip 10.0.0.20 --server https://10.0.0.20:6443
  csrkit pki renew /etc/kubernetes --drop-masters --kubeconfig /etc/kubernetes/admin.conf";

#[derive(Subcommand)]
pub(crate) enum PkiCommand {
    /// Make the CAs, certificates, keys and kubeconfigs that the folder lacks
    #[command(after_help = INIT_EXAMPLES)]
    Init(InitArgs),
    /// Sign the output of kubeadm certs generate-csr with the CAs of another folder
    #[command(after_help = SIGN_EXAMPLES)]
    Sign(PkiSignArgs),
    /// Show what is left of each lifetime, and everything that is wrong
    #[command(after_help = CHECK_EXAMPLES)]
    Check(PkiCheckArgs),
    /// Renew certificates with new keys, keeping their subjects and names
    #[command(after_help = RENEW_EXAMPLES)]
    Renew(RenewArgs),
    /// Replace the CAs without an outage, in three steps
    #[command(after_help = STEPS)]
    Rotate(PkiRotateArgs),
}

#[derive(Args)]
pub(crate) struct PkiRotateArgs {
    #[command(flatten)]
    pub(crate) issue: IssueArgs,
    #[command(flatten)]
    pub(crate) step: StepArgs,
    /// Only this one of ca, etcd-ca and front-proxy-ca [default: all that the folder has]
    #[arg(long, value_name = "NAME")]
    pub(crate) ca: Option<String>,
    /// kubeadm's configuration, for its certificatesDir
    #[arg(long, value_name = "FILE")]
    pub(crate) config: Option<PathBuf>,
}

/// The flags that every command that issues certificates has.
#[derive(Args)]
pub(crate) struct IssueArgs {
    /// The folder that stands for /etc/kubernetes, or its pki folder
    #[arg(value_name = "DIR")]
    pub(crate) folder: PathBuf,
    /// The lifetime of the certificates; of CAs only if they alone are renewed [default: 8760h]
    #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
    pub(crate) duration: Option<Duration>,
    #[command(flatten)]
    pub(crate) ca_keys: CaKeyArgs,
}

#[derive(Args)]
pub(crate) struct CaKeyArgs {
    /// The key of ca, etcd-ca or front-proxy-ca, if it is not in the folder: a file, hashivault://NAME, openbao://NAME, pkcs11:URI or exec:PROGRAM; repeat it for more
    #[arg(long, value_name = "NAME=KEY")]
    ca_key: Vec<String>,
    /// A file whose first line is the password of the CAs' keys. `pki init` encrypts new CA keys with it
    #[arg(long, value_name = "FILE")]
    ca_key_password_file: Option<PathBuf>,
}

/// The password and the keys that those flags name. They are read only once, since they may come through a pipe.
pub(crate) struct CaKeys<'a> {
    password: Option<Zeroizing<String>>,
    sources: Vec<(&'a str, KeySource)>,
}

impl CaKeyArgs {
    /// Repeats these flags for a suggested command. Once `read` has accepted their values, none of them is a secret.
    pub(crate) fn spelled(&self) -> String {
        let keys: String = self.ca_key.iter().map(|key| argument("--ca-key", Some(key))).collect();
        keys + &argument("--ca-key-password-file", self.ca_key_password_file.as_ref())
    }

    pub(crate) fn read(&self) -> Result<CaKeys<'_>, Error> {
        let password = self.ca_key_password_file.as_deref().map(files::read_secret).transpose()?;
        let mut sources = Vec::new();
        for given in &self.ca_key {
            let parts = given.split_once('=').filter(|(name, _)| !name.contains([':', '/']));
            let (name, key) = parts.ok_or("write --ca-key as NAME=KEY, such as ca=hashivault://kubernetes")?;
            sources.push((name, KeyLocation::parse(key.as_ref())?.source(password.as_deref().map(String::as_str))?));
        }
        Ok(CaKeys { password, sources })
    }
}

impl CaKeys<'_> {
    pub(crate) fn give_to(&self, folder: &mut PkiFolder) -> Result<(), InputError> {
        if let Some(password) = &self.password {
            folder.set_password(password.as_bytes());
        }
        self.sources.iter().try_for_each(|(name, source)| folder.set_ca_key(name, source.clone()))
    }
}

#[derive(Args)]
#[command(mut_arg("key_type", |flag| flag.help("The type of the keys [default: the configuration's, or else p256]")))]
pub(crate) struct InitArgs {
    /// kubeadm's configuration. The other flags override it, or add to it
    #[arg(long, value_name = "FILE")]
    pub(crate) config: Option<PathBuf>,
    /// The node's name
    #[arg(long, value_name = "NAME", required_unless_present = "config")]
    pub(crate) node: Option<String>,
    /// The address at which its API server is reached
    #[arg(long, value_name = "ADDRESS", required_unless_present = "config")]
    pub(crate) advertise_address: Option<String>,
    /// Another DNS name of the API server; repeat it for more
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    pub(crate) dns: Vec<String>,
    /// Another IP address of the API server; repeat it for more
    #[arg(long, value_name = "ADDRESS", value_delimiter = ',')]
    pub(crate) ip: Vec<String>,
    #[command(flatten)]
    pub(crate) key: KeyArgs,
    /// The release whose subjects to give [default: the configuration's, or else 1.34]
    #[arg(long, value_name = "VERSION")]
    pub(crate) kubernetes_version: Option<KubernetesVersion>,
    #[command(flatten)]
    pub(crate) issue: IssueArgs,
}

#[derive(Args)]
pub(crate) struct PkiSignArgs {
    /// The pki folder that has the CAs and their keys. With --ca-key, the default is DIR
    #[arg(long, value_name = "CAS", required_unless_present = "ca_key")]
    pub(crate) ca_dir: Option<PathBuf>,
    /// kubeadm's configuration, for its certificatesDir
    #[arg(long, value_name = "FILE")]
    pub(crate) config: Option<PathBuf>,
    /// Replace certificates that are there already
    #[arg(long)]
    pub(crate) force: bool,
    #[command(flatten)]
    pub(crate) issue: IssueArgs,
}

#[derive(Args)]
pub(crate) struct PkiCheckArgs {
    /// The folder that stands for /etc/kubernetes, or its pki folder
    #[arg(value_name = "DIR")]
    pub(crate) folder: PathBuf,
    /// Warn of a certificate that ends within this time [default: 30d]
    #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
    pub(crate) warn: Option<Duration>,
    /// kubeadm's configuration, to know every name that should be there
    #[arg(long, value_name = "FILE")]
    pub(crate) config: Option<PathBuf>,
    #[command(flatten)]
    pub(crate) ca_keys: CaKeyArgs,
    /// Treat warnings as errors
    #[arg(long)]
    pub(crate) strict: bool,
    /// How to print the result
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    pub(crate) output: TextOrJson,
}

#[derive(Args)]
#[command(mut_arg("key_type", |flag| flag.help("The type of the new keys [default: that of the old]")))]
pub(crate) struct RenewArgs {
    #[command(flatten)]
    pub(crate) issue: IssueArgs,
    /// What to renew, by kubeadm's names, such as apiserver, etcd-peer or admin.conf; ca, etcd-ca and front-proxy-ca keep their keys [default: all but those]
    #[arg(value_name = "NAME")]
    pub(crate) names: Vec<String>,
    /// Another DNS name, for each renewed certificate that is a server's; repeat it for more
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    pub(crate) dns: Vec<String>,
    /// Another IP address, likewise; repeat it for more
    #[arg(long, value_name = "ADDRESS", value_delimiter = ',')]
    pub(crate) ip: Vec<String>,
    /// The API server's new URL, for the kubeconfigs
    #[arg(long, value_name = "URL")]
    pub(crate) server: Option<String>,
    /// kubeadm's configuration, for its certificatesDir, its names and a new address
    #[arg(long, value_name = "FILE")]
    pub(crate) config: Option<PathBuf>,
    /// Say what would be done, and write nothing
    #[arg(long)]
    pub(crate) dry_run: bool,
    #[command(flatten)]
    pub(crate) key: KeyArgs,
    /// The pki folder that has the CAs' keys, if DIR does not
    #[arg(long, value_name = "CAS")]
    pub(crate) ca_dir: Option<PathBuf>,
    /// Leave system:masters to super-admin.conf, once the cluster confirms that the new subjects have their access
    #[arg(long)]
    pub(crate) drop_masters: bool,
    /// The release whose subjects to move to [default: 1.34]
    #[arg(long, value_name = "VERSION", requires = "drop_masters")]
    pub(crate) kubernetes_version: Option<KubernetesVersion>,
    #[command(flatten)]
    pub(crate) cluster: ClusterArgs,
    /// Do not ask the cluster: the ClusterRoleBindings are there
    #[arg(long, help_heading = CLUSTER, requires = "drop_masters")]
    pub(crate) assume_binding: bool,
}
