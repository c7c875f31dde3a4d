//! A signing program, which reaches a key service that we have no client for.
//!
//! What it prints may hold credentials. Errors end up in Events that tenants read, so no error repeats any of it.

use std::io::{self, ErrorKind, Write};
use std::num::NonZeroUsize;
use std::process::{Command, Stdio};
use std::sync::OnceLock;
use std::time::Duration;
use std::{env, fmt};

use csrkit::{Curve, InputError, OutsideKey, PublicKey, printable, read_public_key};
use der::{AnyRef, Decode, Tag, Tagged};

use crate::process::{Children, Failure, Process};

const TIMEOUT: Duration = Duration::from_secs(15);
/// The chart asks for fewer, since its pod has a memory limit.
pub const DEFAULT_MAX_PROGRAMS: NonZeroUsize = NonZeroUsize::new(32).unwrap();
/// With this variable set to 1, the stderr of a run that fails is shown to the operator.
const SHOW_STDERR: &str = "CSRKIT_SHOW_PROGRAM_STDERR";

static MAX_PROGRAMS: OnceLock<NonZeroUsize> = OnceLock::new();

/// Sets how many copies of a CA's signing program may run at once. Only the first call has an effect.
pub fn set_max_programs(limit: NonZeroUsize) {
    MAX_PROGRAMS.get_or_init(|| limit);
}

pub(super) struct Program(String);

impl Program {
    pub(super) fn new(program: &str) -> Result<Self, String> {
        if program.is_empty() { Err("exec: names no program".into()) } else { Ok(Self(program.into())) }
    }

    /// Runs the program, and parses its output with `read`. A failure counts as transient, because the service behind
    /// the program may be down.
    fn run<T>(
        &self,
        verb: &str,
        algorithm: Option<&str>,
        input: &[u8],
        read: impl FnOnce(&[u8]) -> Result<T, String>,
    ) -> Result<T, InputError> {
        let shows_stderr = env::var_os(SHOW_STDERR).is_some_and(|value| value == "1");
        let mut command = Command::new(&self.0);
        command.arg(verb).envs(algorithm.map(|name| ("CSRKIT_ALGORITHM", name)));
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        command.stderr(if shows_stderr { Stdio::piped() } else { Stdio::null() });
        let process = Process { command, input: input.into(), timeout: TIMEOUT, children: Children::Kill };
        let output = process.run_blocking();
        let (problem, is_transient) = match output.result.map(|()| read(&output.stdout)) {
            Ok(Ok(answer)) => return Ok(answer),
            Ok(Err(problem)) => (problem, false),
            Err(Failure::Start(error)) => {
                let is_lasting = matches!(error.kind(), ErrorKind::NotFound | ErrorKind::PermissionDenied);
                let hint = if self.0.contains(' ') { "; it takes no arguments" } else { "" };
                return Err(InputError::key_failed(format!("it cannot be run: {error}{hint}"), !is_lasting));
            }
            Err(failure) => (failure.to_string(), true),
        };
        if shows_stderr {
            self.show_stderr(&output.stderr);
            return Err(InputError::key_failed(format!("{verb} {problem}"), is_transient));
        }
        let message = format!("{verb} {problem}; to see its stderr, run csrkit with {SHOW_STDERR}=1");
        Err(InputError::key_failed(message, is_transient))
    }

    /// Writes to the log if the command keeps one, and otherwise to our own stderr.
    fn show_stderr(&self, stderr: &[u8]) {
        let text = String::from_utf8_lossy(stderr.trim_ascii());
        if tracing::dispatcher::has_been_set() {
            tracing::warn!(key = %self, stderr = &*text, "a signing program failed");
        } else {
            let mut ours = io::stderr().lock();
            for line in text.lines() {
                let _ = writeln!(ours, "{}: {}", printable(&self.to_string()), printable(line));
            }
        }
    }
}

impl OutsideKey for Program {
    fn public_keys(&self) -> Result<Vec<PublicKey>, InputError> {
        let key = self.run("public-key", None, &[], |output| {
            read_public_key(output).map_err(|_| "printed no RSA, ECDSA or Ed25519 public key".into())
        })?;
        Ok(vec![key])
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
        self.run("sign", Some(algorithm), message, |output| match output.len() {
            _ if has_form_of_signature(key, output) => Ok(output.to_vec()),
            0 => Err("succeeded, but printed nothing".into()),
            length => Err(format!("printed {length} bytes that are no raw {algorithm} signature")),
        })
    }

    fn max_concurrency(&self) -> Option<NonZeroUsize> {
        Some(MAX_PROGRAMS.get().copied().unwrap_or(DEFAULT_MAX_PROGRAMS))
    }
}

/// The caller verifies the signature. This only distinguishes unrelated output from a signature by the wrong key.
fn has_form_of_signature(key: &PublicKey, output: &[u8]) -> bool {
    match key {
        PublicKey::Rsa { modulus, .. } => output.len() == modulus.len(),
        // The point is one byte and two numbers, each as long as `r` or `s`.
        PublicKey::Ecdsa { point, .. } => {
            output.len() + 1 == point.len() || AnyRef::from_der(output).is_ok_and(|der| der.tag() == Tag::Sequence)
        }
        _ => output.len() == 64,
    }
}

impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // It takes no arguments, so what follows a space may be a secret that was meant as one.
        let is_there = std::path::Path::new(&self.0).exists();
        write!(f, "the signing program {}", self.0.split(|c| c == ' ' && !is_there).next().unwrap_or_default())
    }
}
