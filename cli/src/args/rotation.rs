//! The flags of `ca rotate` and `pki rotate`.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use csrkit::{RotateOptions, RotationStep, parse_duration};

use super::TextOrJson;
use super::shared::KeyArgs;

pub(super) const STEPS: &str = "\
Steps:
  start   A new CA exists, and everything trusts both. The old one still signs
  switch  The new one signs, and the folder's certificates are issued again
  finish  The old CA is trusted nowhere in the folder, and its key is only in the backup

Exit status:
  0  done
  1  the step would lock something out, or without a step, one was interrupted
  2  the step is out of order, or the call is wrong";

#[derive(Args)]
#[command(mut_arg("key_type", |flag| flag.help("The type of the new CA's key [default: that of the old]")))]
pub(crate) struct StepArgs {
    /// The step to take [default: only say where the rotation stands]
    #[arg(value_name = "STEP")]
    #[arg(value_parser = PossibleValuesParser::new(["start", "switch", "finish"]).try_map(step_named))]
    pub(crate) step: Option<RotationStep>,
    /// Say what would be done, and write nothing
    #[arg(long)]
    pub(crate) dry_run: bool,
    /// Only say whether this node is ready for another node to take the step. It needs no key
    #[arg(long, conflicts_with = "dry_run")]
    pub(crate) check: bool,
    /// Fail unless the new CAs are these. Each is a CA's name, = and the start of its SHA-256 fingerprint
    #[arg(long, value_name = "NAME=FINGERPRINT", value_delimiter = ',')]
    expect: Vec<String>,
    /// Take start or switch back
    #[arg(long)]
    pub(crate) undo: bool,
    /// A folder with the new CA, or with the key that must sign: that of another node, or an external CA's
    #[arg(long, value_name = "CAS")]
    pub(crate) ca_dir: Option<PathBuf>,
    #[command(flatten)]
    key: KeyArgs,
    /// The new CA's lifetime [default: 3650d]
    #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
    ca_duration: Option<Duration>,
    /// The longest lifetime that the old CA has granted outside the folder [default: 8760h]
    #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
    max_duration: Option<Duration>,
    /// Finish now: every certificate outside the folder has been issued again
    #[arg(long)]
    assume_renewed: bool,
    /// Go on whoever is locked out, as for a leaked key. For start, take the CA of --ca-dir whatever its history
    #[arg(long)]
    pub(crate) force: bool,
    /// How to print where the rotation stands, and what to do next
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    pub(crate) output: TextOrJson,
}

impl StepArgs {
    pub(crate) fn options(&self) -> RotateOptions {
        let mut options = RotateOptions::default();
        options.step = self.step;
        options.undo = self.undo;
        options.check = self.check;
        options.expect = self.expect.clone();
        options.key_type = self.key.key_type;
        options.ca_duration = self.ca_duration;
        options.max_duration = self.max_duration;
        options.assume_renewed = self.assume_renewed;
        options.force = self.force;
        options
    }
}

fn step_named(word: String) -> Result<RotationStep, &'static str> {
    RotationStep::ALL.iter().copied().find(|step| step.as_str() == word).ok_or("there is no such step")
}
