//! The `csrkit` command. It carries bytes to the core and prints what comes back.

mod args;
mod batch;
mod commands;
mod error;
mod inputs;
mod log;
mod output;
mod progress;
mod spelling;
mod view;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches};

use args::{CaCommand, Cli, Command};
use csrkit::Timestamp;
use error::{CommandResult, Error};
use output::Output;

fn main() -> ExitCode {
    let mut output = Output::new();
    // This comes before parsing, since any error about such an argument would print the key.
    let is_key =
        |argument: &[u8]| argument.splitn(2, |byte| *byte == b'=').chain([argument]).any(csrkit::contains_private_key);
    if std::env::args_os().any(|argument| is_key(argument.as_encoded_bytes())) {
        output.error("an argument holds a private key: give the name of its file instead");
        return output.finish();
    }
    let mut command = Cli::command();
    let matches = command.get_matches_mut();
    spelling::learn_flags(&command, &matches);
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.format(&mut command).exit());
    match run(cli, &mut output) {
        Ok(()) => {}
        Err(Error::NoCertificate(why)) => output.refusal(&why),
        Err(Error::Input(error)) => output.error(&error.describe(&spelling::flag)),
        Err(error) => output.error(&error.to_string()),
    }
    output.finish()
}

fn run(Cli { command, now }: Cli, output: &mut Output) -> CommandResult {
    if now.is_some() && command.is_online() {
        return Err("--now is for offline commands: a cluster has its own time".into());
    }
    let time = || now.map_or_else(Timestamp::now, Ok);
    match command {
        Command::Inspect(args) => commands::inspect::run(&args, time()?, output),
        Command::Check(args) => commands::check::run(&args, time()?, output),
        Command::Sign(args) => commands::sign::run(&args, now, output),
        Command::Issue(args) => commands::issue::run(&args, time()?, output),
        Command::Controller(args) => commands::controller::run(&args),
        Command::Approve(args) => commands::approve::run(&args, output),
        Command::Doctor(args) => commands::doctor::run(&args, time()?, output),
        Command::Inventory(args) => commands::inventory::run(&args, time()?, output),
        Command::Ca(CaCommand::New(args)) => commands::ca::new(&args, time()?, output),
        Command::Ca(CaCommand::Request(args)) => commands::ca::request(&args, output),
        Command::Ca(CaCommand::Rotate(args)) => commands::pki::rotate_ca(&args, time()?, output),
        Command::Request(args) => commands::request::run(&args, output),
        Command::Kubeconfig(args) => commands::kubeconfig::run(&args, time()?, output),
        Command::Rotate(args) => commands::rotate::run(&args, output),
        Command::Pki(command) => commands::pki::run(&command, time()?, output),
        Command::Verify(args) => commands::verify::run(&args, time()?, output),
        Command::Revoke(args) => commands::revoke::run(&args, time()?, output),
        Command::Bundle(args) => commands::bundle::run(&args, time()?, output),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "csrkit", &mut script);
            output.result(&String::from_utf8_lossy(&script));
            Ok(())
        }
    }
}
