//! The flags that mean the same in every command.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{ArgGroup, Args};
use csrkit::{
    Authority, AwsLc, CaKey, Claims, DnsPattern, IpRange, KeyType, NodeRules, Options, SigningKey, Template,
    parse_duration, printable,
};
use csrkit_cluster::Connection;
use csrkit_store::KeyLocation;
use csrkit_store::files::{self, Readers, Staged};
use serde::Serialize;
use serde_json::json;

use crate::error::{CommandResult, Error};
use crate::inputs::{parse_file, read_policy};
use crate::output::Output;

pub(super) const CLUSTER: &str = "The cluster";
const NAMES: &str = "What the certificate holds";

/// The signer and the settings that a request is checked against.
#[derive(Args)]
pub(crate) struct SpecArgs {
    /// kubelet-serving, kubelet-client, client, or a signer's full name
    #[arg(long, value_name = "NAME")]
    signer: Option<String>,
    /// A usage such as "client auth", in place of the signer's usual ones; repeat it for more
    #[arg(long = "usage", value_name = "USAGE")]
    usages: Vec<String>,
    /// The lifetime asked for, such as 90m, 8760h or 30d
    #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
    pub(super) duration: Option<Duration>,
    /// A policy file that defines custom signers; requests to other signers are then not signed
    #[arg(long, value_name = "FILE")]
    pub(crate) policy: Option<PathBuf>,
    /// The user name that the policy's placeholders stand for
    #[arg(long, value_name = "USER")]
    requester: Option<String>,
}

#[derive(Args)]
pub(crate) struct ClaimArgs {
    /// A value that you vouch for, which the policy refers to as {claims.NAME}; repeat it for more
    #[arg(long = "claim", value_name = "NAME=VALUE", value_parser = parse_claim, requires = "policy")]
    claims: Vec<(String, String)>,
}

/// The CA that `sign` and `issue` sign with.
#[derive(Args)]
#[command(group = ArgGroup::new("ca").required(true).args(["ca_cert", "test_ca"]))]
pub(crate) struct SigningArgs {
    #[command(flatten)]
    pub(crate) ca: CaArgs,
    /// Sign with a throw-away CA that nothing trusts
    #[arg(long, conflicts_with_all = ["ca_key", "ca_key_password_file"])]
    test_ca: bool,
    /// The longest lifetime that the CA grants [default: 8760h, as in Kubernetes]
    #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
    pub(crate) max_duration: Option<Duration>,
}

#[derive(Args)]
pub(crate) struct CaArgs {
    /// The CA's certificate, alone or in a chain, a bundle, a Secret or PKCS#12
    #[arg(long, value_name = "FILE", requires = "ca_key")]
    pub(crate) ca_cert: Option<PathBuf>,
    /// The CA's key: a file, hashivault://NAME, openbao://NAME, pkcs11:URI or exec:PROGRAM
    #[arg(long, value_name = "KEY", requires = "ca_cert")]
    ca_key: Option<PathBuf>,
    /// A file whose first line is the password of an encrypted key
    #[arg(long, value_name = "FILE", requires = "ca_key")]
    ca_key_password_file: Option<PathBuf>,
}

#[derive(Args)]
pub(crate) struct ClusterArgs {
    /// The cluster [default: $KUBECONFIG, ~/.kube/config, or the pod's account]
    #[arg(long, value_name = "FILE", help_heading = CLUSTER)]
    kubeconfig: Option<PathBuf>,
    /// The kubeconfig's context
    #[arg(long, value_name = "NAME", help_heading = CLUSTER)]
    context: Option<String>,
}

// Each field has the name and the type of one in `NodeRules`, which is filled from it.
#[derive(Args, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct NodeRuleArgs {
    /// Approve kubelet serving requests whose addresses lie in this range; repeat it for more
    #[arg(long = "node-ip-range", value_name = "CIDR", value_delimiter = ',')]
    node_ip_ranges: Vec<IpRange>,
    /// Addresses in that range that no node gets, such as a load balancer's; repeat it for more
    #[arg(long = "node-ip-exclude", value_name = "CIDR", value_delimiter = ',', requires = "node_ip_ranges")]
    node_ip_excludes: Vec<IpRange>,
    /// DNS names that nodes may have, such as {node}.nodes.example.com; every name with a dot needs one. Repeat it for more
    #[arg(long = "node-dns-name", value_name = "PATTERN", requires = "node_ip_ranges")]
    node_dns_names: Vec<DnsPattern>,
}

#[derive(Args)]
#[command(group = ArgGroup::new("names").args(["node", "cn", "dns", "ip", "uri", "email"]).multiple(true).required(true))]
pub(crate) struct TemplateArgs {
    /// A node's name, for its subject: O=system:nodes, CN=system:node:NAME
    #[arg(long, value_name = "NAME", help_heading = NAMES, conflicts_with_all = ["cn", "org"])]
    pub(crate) node: Option<String>,
    /// The common name, which Kubernetes takes for the user
    #[arg(long, value_name = "NAME", help_heading = NAMES)]
    cn: Option<String>,
    /// An organization, which Kubernetes takes for a group; repeat it for more
    #[arg(long, value_name = "GROUP", help_heading = NAMES)]
    org: Vec<String>,
    /// A DNS name; repeat it for more
    #[arg(long, value_name = "NAME", help_heading = NAMES, value_delimiter = ',')]
    dns: Vec<String>,
    /// An IP address; repeat it for more
    #[arg(long, value_name = "ADDRESS", help_heading = NAMES, value_delimiter = ',')]
    ip: Vec<String>,
    /// A URI; repeat it for more
    #[arg(long, value_name = "URI", help_heading = NAMES)]
    uri: Vec<String>,
    /// An email address; repeat it for more
    #[arg(long, value_name = "ADDRESS", help_heading = NAMES)]
    email: Vec<String>,
}

#[derive(Args)]
pub(crate) struct KeyArgs {
    /// The type of a new key [default: p256]
    #[arg(long, value_name = "TYPE", value_parser = key_type())]
    pub(crate) key_type: Option<KeyType>,
}

/// The file of the key to certify, which is new or given.
#[derive(Args)]
#[command(group = ArgGroup::new("key_file").required(true).args(["key_out", "key"]))]
pub(crate) struct KeyFileArgs {
    /// Where to write a new key
    #[arg(long, value_name = "FILE")]
    pub(crate) key_out: Option<PathBuf>,
    /// A key that you have
    #[arg(long, value_name = "FILE", conflicts_with_all = ["key_type", "force"])]
    pub(crate) key: Option<PathBuf>,
    #[command(flatten)]
    new_key: KeyArgs,
    /// Replace the file of --key-out if it exists
    #[arg(long)]
    pub(crate) force: bool,
}

#[derive(Args)]
pub(crate) struct Pkcs12Args {
    /// For -o pkcs12: a file whose first line is the password to encrypt with
    #[arg(long, value_name = "FILE", required_if_eq("output", "pkcs12"))]
    pub(crate) password_file: Option<PathBuf>,
}

impl SpecArgs {
    pub(crate) fn options(&self) -> Result<Options, Error> {
        let mut options = Options::new();
        options.signer = self.signer.clone();
        options.requester = self.requester.clone();
        if !self.usages.is_empty() {
            options = options.usages(&self.usages);
        }
        if let Some(duration) = self.duration {
            options = options.duration(duration);
        }
        if let Some(path) = &self.policy {
            options = options.policy(read_policy(path)?);
        }
        Ok(options)
    }

    pub(crate) fn lacks_requester(&self) -> bool {
        self.policy.is_some() && self.requester.is_none()
    }
}

impl ClaimArgs {
    pub(crate) fn claims(&self) -> Result<Claims, Error> {
        let mut names = BTreeSet::new();
        if let Some((name, _)) = self.claims.iter().find(|(name, _)| !names.insert(name)) {
            return Err(format!("--claim gives {} twice, but a claim has one value", printable(name)).into());
        }
        Ok(self.claims.iter().cloned().collect())
    }
}

impl CaArgs {
    pub(crate) fn files(&self) -> impl Iterator<Item = &PathBuf> {
        [&self.ca_cert, &self.ca_key, &self.ca_key_password_file].into_iter().flatten()
    }

    /// Loads the CA and its key, if they were given.
    pub(crate) fn load(&self) -> Result<Option<(Authority, CaKey)>, Error> {
        let (Some(certificate), Some(key)) = (&self.ca_cert, &self.ca_key) else { return Ok(None) };
        let password = self.ca_key_password_file.as_deref().map(files::read_secret).transpose()?;
        let password = password.as_deref().map(String::as_str);
        let key = KeyLocation::parse(key.as_os_str())?;
        let file = files::read_ca(certificate, password)?;
        let loaded = key.source(password)?.open(&file, password.map(str::as_bytes), &AwsLc);
        Ok(Some(loaded.map_err(|error| key.locate(error, certificate))?))
    }
}

impl ClusterArgs {
    pub(crate) fn connection(&self) -> Connection {
        Connection { kubeconfig: self.kubeconfig.clone(), context: self.context.clone(), limit: None }
    }
}

impl NodeRuleArgs {
    pub(crate) fn rules(&self) -> Result<NodeRules, Error> {
        Ok(serde_json::from_value(json!(self)).map_err(|error| error.to_string())?)
    }
}

impl TemplateArgs {
    pub(crate) fn template(&self) -> Result<Template, Error> {
        let mut template = match &self.node {
            Some(node) => Template::node(node)?,
            None => Template::new(self.cn.as_deref().unwrap_or_default()),
        };
        template.organizations.extend(self.org.iter().cloned());
        template.dns_names = self.dns.clone();
        template.ip_addresses = self.ip.clone();
        template.uris = self.uri.clone();
        template.email_addresses = self.email.clone();
        Ok(template)
    }
}

impl KeyArgs {
    pub(crate) fn generate(&self) -> Result<SigningKey, Error> {
        Ok(SigningKey::generate(self.key_type.unwrap_or_default(), &mut getrandom::SysRng, &AwsLc)?)
    }
}

impl KeyFileArgs {
    pub(crate) fn read_or_generate(&self) -> Result<SigningKey, Error> {
        match &self.key {
            Some(path) => parse_file(path, |file| SigningKey::read(file, None, &AwsLc)),
            None => self.new_key.generate(),
        }
    }

    /// Prepares the new key's file, so that a call fails before it acts if the key could not be kept.
    pub(crate) fn stage<'a>(
        &self,
        key: &SigningKey,
        inputs: impl IntoIterator<Item = &'a PathBuf>,
    ) -> Result<Option<Staged>, Error> {
        let Some(path) = &self.key_out else { return Ok(None) };
        files::check_apart(path, inputs)?;
        // The key replaces the file, so whatever the command prints into the old one would be lost.
        if path.is_file() && files::is_same_file(path, "/dev/stdout".as_ref()) {
            return Err(format!("the output goes to {} too: give the key a file of its own", path.display()).into());
        }
        if !self.force && path.exists() {
            let path = path.display();
            return Err(format!("{path} exists already: use it with --key, or replace it with --force").into());
        }
        Ok(Some(Staged::new(path, key.to_pem().as_bytes(), Readers::Owner, self.force)?))
    }

    /// Prints what the new key is for, and saves the key.
    pub(crate) fn print_and_save(&self, result: &[u8], key_file: Option<Staged>, output: &mut Output) -> CommandResult {
        let Some(key_file) = key_file else { return output.deliver(result) };
        if self.key_out.as_ref().is_some_and(|path| path.exists()) {
            // The old key must stay if the result is lost.
            output.deliver(result).map_err(|_| "the result could not be printed, so the old key was kept")?;
            return Ok(key_file.commit(self.force)?);
        }
        // Whoever reads the result may look for the key at once.
        key_file.commit(self.force)?;
        output.deliver(result)
    }
}

fn parse_claim(text: &str) -> Result<(String, String), &'static str> {
    match text.split_once('=') {
        Some((name, value)) if !name.is_empty() => Ok((name.into(), value.into())),
        _ => Err("write it as NAME=VALUE, such as project=shop"),
    }
}

fn key_type() -> impl TypedValueParser<Value = KeyType> {
    PossibleValuesParser::new(KeyType::ALL.iter().map(|known| known.as_str())).try_map(|name| name.parse::<KeyType>())
}

#[cfg(test)]
mod tests {
    use clap::Command;

    use super::*;
    use crate::spelling::option_name;

    #[test]
    fn every_node_rule_has_a_flag() {
        let rules = json!(NodeRules::default());
        let fields = BTreeSet::from_iter(rules.as_object().unwrap().keys().cloned());
        let flags = BTreeSet::from_iter(NodeRuleArgs::augment_args(Command::new("")).get_arguments().map(option_name));
        assert_eq!(flags, fields);
    }
}
