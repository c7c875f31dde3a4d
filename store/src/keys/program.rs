//! A signing program, which reaches a key service that we have no client for.
//!
//! What it prints may hold credentials, so none of it is ever shown.

use std::io::{self, Read, Write};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc;
use std::time::Duration;
use std::{fmt, thread};

use csrkit::{Curve, InputError, OutsideKey, PublicKey, read_public_key};

const PATIENCE: Duration = Duration::from_secs(15);
/// Far more than any key or signature.
const LONGEST_OUTPUT: u64 = 1 << 16;

pub(super) struct Program(String);

impl Program {
    pub(super) fn new(program: &str) -> Result<Self, String> {
        if program.is_empty() { Err("exec: names no program".into()) } else { Ok(Self(program.into())) }
    }

    /// A program's failure may be its service's outage, and so counts as transient.
    fn run(&self, verb: &str, algorithm: Option<&str>, input: &[u8]) -> Result<Vec<u8>, InputError> {
        let mut command = Command::new(&self.0);
        command.arg(verb).envs(algorithm.map(|name| ("CSRKIT_ALGORITHM", name)));
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let child = command.spawn().map_err(|error| {
            let is_lasting = matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::PermissionDenied);
            let hint = if self.0.contains(' ') { "; it takes no arguments" } else { "" };
            InputError::key_failed(format!("it cannot be run: {error}{hint}"), !is_lasting)
        })?;

        let (id, input, (sender, outcome)) = (child.id(), input.to_vec(), mpsc::channel());
        thread::spawn(move || sender.send(converse(child, &input)));
        let problem = match outcome.recv_timeout(PATIENCE) {
            Ok(Ok((status, output))) if status.success() => return Ok(output),
            Ok(Ok((status, _))) => format!("{verb} failed with {status}; run it yourself to see why"),
            Ok(Err(error)) => format!("{verb} failed: {error}"),
            Err(_) => {
                kill_with_children(id);
                format!("{verb} gave no answer in {} seconds, and was killed", PATIENCE.as_secs())
            }
        };
        Err(InputError::key_failed(problem, true))
    }
}

impl OutsideKey for Program {
    fn public_keys(&self) -> Result<Vec<PublicKey>, InputError> {
        let key = read_public_key(&self.run("public-key", None, &[])?);
        Ok(vec![
            key.map_err(|_| InputError::key_failed("public-key printed no RSA, ECDSA or Ed25519 public key", false))?,
        ])
    }

    fn sign(&self, key: &PublicKey, message: &[u8]) -> Result<Vec<u8>, InputError> {
        let algorithm = match key {
            PublicKey::Rsa { .. } => "RS256",
            PublicKey::Ecdsa { curve: Curve::P256, .. } => "ES256",
            PublicKey::Ecdsa { curve: Curve::P384, .. } => "ES384",
            PublicKey::Ecdsa { curve: Curve::P521, .. } => "ES512",
            PublicKey::Ed25519(_) => "EdDSA",
            _ => return Err(InputError::key_failed("its type of key has no CSRKIT_ALGORITHM", false)),
        };
        self.run("sign", Some(algorithm), message)
    }
}

impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // It takes no arguments, so what follows a space may be a secret that was meant as one.
        let is_there = std::path::Path::new(&self.0).exists();
        write!(f, "the signing program {}", self.0.split(|c| c == ' ' && !is_there).next().unwrap_or_default())
    }
}

fn converse(mut child: Child, input: &[u8]) -> io::Result<(ExitStatus, Vec<u8>)> {
    // A program that fails without reading is told by its status.
    let _ = child.stdin.take().map(|mut stdin| stdin.write_all(input));
    let mut output = Vec::new();
    let read = child.stdout.take().map(|stdout| stdout.take(LONGEST_OUTPUT).read_to_end(&mut output));
    let status = child.wait()?;
    read.transpose()?;
    Ok((status, output))
}

#[cfg(unix)]
fn kill_with_children(id: u32) {
    use rustix::process::{Pid, Signal, kill_process_group};
    let _ = Pid::from_raw(id.cast_signed()).map(|group| kill_process_group(group, Signal::KILL));
}

#[cfg(not(unix))]
fn kill_with_children(id: u32) {
    let _ = Command::new("taskkill").args(["/F", "/T", "/PID", &id.to_string()]).output();
}
