//! The `csrkit` command. It carries bytes to the core and prints what comes back.

mod args;
mod batch;
mod commands;
mod inputs;
mod output;
mod view;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use args::{Cli, Command};
use output::{Output, Status};

/// The system's allocator took a sixth of the controller's time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let mut output = Output::new();
    // Any error about such an argument would repeat it.
    if std::env::args_os().any(|argument| csrkit::contains_private_key(argument.as_encoded_bytes())) {
        output.error("an argument holds a private key: give the name of its file instead");
        return ExitCode::from(2);
    }
    let Cli { command, now } = Cli::parse();
    let result = match command {
        Command::Inspect(args) => commands::inspect::run(&args, &mut output),
        Command::Check(args) => commands::check::run(&args, &mut output),
        Command::Sign(args) => commands::sign::run(&args, now, &mut output),
        Command::Controller(_) | Command::Approve(_) if now.is_some() => {
            Err("--now is for offline commands: a cluster has its own time".into())
        }
        Command::Controller(args) => commands::controller::run(&args),
        Command::Approve(args) => commands::approve::run(&args, &mut output),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "csrkit", &mut script);
            output.result(&String::from_utf8_lossy(&script));
            Ok(())
        }
    };
    if let Err(error) = result {
        output.error(&error.to_string());
    }
    match output.finish() {
        Status::Fine => ExitCode::SUCCESS,
        Status::Refused => ExitCode::from(1),
        Status::Unusable => ExitCode::from(2),
    }
}
