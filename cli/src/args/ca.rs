//! The flags of `ca`.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Subcommand};
use csrkit::parse_duration;

use super::rotation::{STEPS, StepArgs};
use super::shared::{CaArgs, KeyArgs};

const LIMITS: &str = "What it may certify";

const NEW_EXAMPLES: &str = "\
Examples:
  csrkit ca new --cn webhooks --out webhook-ca
  csrkit ca new --cn webhooks --out webhook-ca --key hashivault://webhooks
  csrkit ca new --cn team-a --out team-a --duration 730d --ca-cert root/ca.crt --ca-key root/ca.key
  csrkit ca new --cn team-a --out team-a --key team-a.csr --path-length 0 --permit DNS:team-a.svc \\
    --ca-cert root/ca.crt --ca-key root/ca.key";

const REQUEST_EXAMPLES: &str = "\
Example:
  csrkit ca request --cn team-a --key hashivault://team-a > team-a.csr";

#[derive(Subcommand)]
#[allow(clippy::large_enum_variant)]
pub(crate) enum CaCommand {
    /// Write a new CA's ca.crt and ca.key; with --ca-cert and --ca-key, an intermediate's
    #[command(after_help = NEW_EXAMPLES)]
    New(CaNewArgs),
    /// Print a request for an intermediate, to take to an offline root in place of its key
    #[command(after_help = REQUEST_EXAMPLES)]
    Request(CaRequestArgs),
    /// Replace a folder's CA without an outage, in three steps
    #[command(after_help = STEPS)]
    Rotate(CaRotateArgs),
}

#[derive(Args)]
pub(crate) struct CaRotateArgs {
    /// A folder that `ca new` has written
    #[arg(value_name = "DIR")]
    pub(crate) folder: PathBuf,
    #[command(flatten)]
    pub(crate) step: StepArgs,
    /// The new CA's key, if it is to stay outside the folder: a file, hashivault://NAME, openbao://NAME, pkcs11:URI or exec:PROGRAM
    #[arg(long, value_name = "KEY", conflicts_with = "key_type")]
    pub(crate) key: Option<PathBuf>,
    /// A file whose first line is the password of the keys. The new one is encrypted if the old one is
    #[arg(long, value_name = "FILE", alias = "ca-key-password-file")]
    pub(crate) key_password_file: Option<PathBuf>,
}

#[derive(Args)]
pub(crate) struct CaNewArgs {
    /// The CA's name
    #[arg(long, value_name = "NAME")]
    pub(crate) cn: String,
    /// The folder to write to
    #[arg(long, value_name = "DIR")]
    pub(crate) out: PathBuf,
    /// The lifetime [default: 3650d]
    #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
    pub(crate) duration: Option<Duration>,
    #[command(flatten)]
    pub(crate) new_key: KeyArgs,
    /// A key that you have, so that no ca.key is written: a file, hashivault://NAME, openbao://NAME, pkcs11:URI or exec:PROGRAM. For an intermediate, also its request or its public key
    #[arg(long, value_name = "KEY", conflicts_with = "key_type")]
    pub(crate) key: Option<PathBuf>,
    /// A file whose first line is the password to encrypt the new key with, or that of --key
    #[arg(long, value_name = "FILE")]
    pub(crate) key_password_file: Option<PathBuf>,
    #[command(flatten)]
    pub(crate) parent: CaArgs,
    /// Replace the files if they exist
    #[arg(long)]
    pub(crate) force: bool,
    /// How many CAs may stand below it [default: as many as its issuer allows]
    #[arg(long, value_name = "N", help_heading = LIMITS)]
    pub(crate) path_length: Option<u8>,
    /// Of this kind of name, only these: DNS:DOMAIN, IP:RANGE, URI:DOMAIN or email:DOMAIN; repeat it for more
    #[arg(long, value_name = "NAMES", help_heading = LIMITS)]
    pub(crate) permit: Vec<String>,
    /// Never these names, in the same form; repeat it for more
    #[arg(long, value_name = "NAMES", help_heading = LIMITS)]
    pub(crate) exclude: Vec<String>,
}

#[derive(Args)]
pub(crate) struct CaRequestArgs {
    /// The CA's name
    #[arg(long, value_name = "NAME")]
    pub(crate) cn: String,
    /// Its key: a file, hashivault://NAME, openbao://NAME, pkcs11:URI or exec:PROGRAM
    #[arg(long, value_name = "KEY")]
    pub(crate) key: PathBuf,
    /// A file whose first line is the password of an encrypted key
    #[arg(long, value_name = "FILE")]
    pub(crate) key_password_file: Option<PathBuf>,
}
