//! The flags of `issue`.

use clap::{Args, ValueEnum};
use csrkit::{IssueOptions, Options};

use super::shared::{ClaimArgs, KeyFileArgs, Pkcs12Args, SigningArgs, SpecArgs, TemplateArgs};
use crate::error::Error;

const EXAMPLES: &str = "\
Examples:
  csrkit issue --dns localhost --key-out tls.key --ca-cert ca.crt --ca-key ca.key > tls.crt
  csrkit issue --dns web.shop.svc --key-out web.key --ca-cert ca.crt --ca-key ca.key \\
    -o secret --name web-tls --namespace shop | kubectl create -f -
  csrkit issue --cn jane --usage 'client auth' --key-out jane.key --ca-cert ca.crt --ca-key ca.key \\
    -o pkcs12 --password-file password.txt > jane.p12

Exit status:
  0  done
  1  the policy or the CA does not allow the certificate, or it would not work
  2  an input is unreadable, the call is wrong, or the CA is unusable";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("signer", |flag| flag.help("The policy's signer whose rules apply, if it has several")))]
#[command(mut_arg("usages", |flag| flag.help("A usage such as \"client auth\", in place of \"server auth\"; repeat it for more")))]
#[command(mut_arg("policy", |flag| flag.help("A policy file that limits what is issued")))]
pub(crate) struct IssueArgs {
    #[command(flatten)]
    pub(crate) key: KeyFileArgs,
    #[command(flatten)]
    pub(crate) signing: SigningArgs,
    #[command(flatten)]
    pub(crate) spec: SpecArgs,
    #[command(flatten)]
    claims: ClaimArgs,
    /// Treat warnings as errors
    #[arg(long)]
    strict: bool,
    /// What to print; secret and pkcs12 hold the key and the CA too
    #[arg(short, long, value_name = "FORMAT", default_value = "pem")]
    pub(crate) output: IssueFormat,
    /// The name of the Secret, or of the PKCS#12 entry
    #[arg(long, value_name = "NAME", required_if_eq("output", "secret"))]
    pub(crate) name: Option<String>,
    /// The namespace of the Secret
    #[arg(long, value_name = "NAME")]
    pub(crate) namespace: Option<String>,
    #[command(flatten)]
    pub(crate) pkcs12: Pkcs12Args,
    #[command(flatten)]
    pub(crate) template: TemplateArgs,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(crate) enum IssueFormat {
    Pem,
    Json,
    Secret,
    Pkcs12,
}

impl IssueArgs {
    pub(crate) fn options(&self) -> Result<IssueOptions, Error> {
        let Options { signer, usages, policy, requester, .. } = self.spec.options()?;
        let mut options = IssueOptions::default();
        options.signer = signer;
        options.usages = usages;
        options.duration = self.spec.duration;
        options.policy = policy;
        options.requester = requester;
        options.claims = self.claims.claims()?;
        options.strict = self.strict;
        Ok(options)
    }
}
