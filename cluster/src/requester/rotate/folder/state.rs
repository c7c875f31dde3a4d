//! What the agent must still know after a restart, in a hidden file of the folder.

use std::io;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use tracing::warn;

use csrkit_store::files::{self, Readers};

/// A later version may add fields, and must keep the meaning of these.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct State {
    /// The dated files that the agent wrote, oldest first. Their names alone do not tell them from the kubelet's.
    pub(super) written: Vec<Written>,
    /// The dated files that are no longer current, and that a server may still be watching.
    pub(super) superseded: Vec<String>,
    /// Whether the files have changed since `--exec` last ran.
    pub(super) exec_pending: bool,
    /// The serial of the certificate that `ca.crt` has stopped trusting. The files do not show that it once did.
    pub(super) distrusted_serial: Option<String>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Written {
    pub(super) name: String,
    pub(super) serial: String,
}

pub(super) struct StateFile {
    path: PathBuf,
    state: State,
}

impl StateFile {
    pub(super) fn new(path: PathBuf, state: State) -> Self {
        Self { path, state }
    }

    /// A damaged file counts as empty, which deletes nothing and costs no certificate.
    pub(super) fn read(path: PathBuf) -> io::Result<Self> {
        let state = serde_json::from_slice(&files::read(&path)?).unwrap_or_else(|_| {
            warn!(file = %path.display(), "ignoring the damaged state");
            State::default()
        });
        Ok(Self::new(path, state))
    }

    pub(super) fn create(path: PathBuf) -> io::Result<Self> {
        let file = Self::new(path, State::default());
        file.write(&State::default())?;
        Ok(file)
    }

    pub(super) fn get(&self) -> &State {
        &self.state
    }

    /// Writes the file only if `change` makes a difference.
    pub(super) fn update(&mut self, change: impl FnOnce(&mut State)) -> io::Result<()> {
        let mut state = self.state.clone();
        change(&mut state);
        if state != self.state {
            self.write(&state)?;
            self.state = state;
        }
        Ok(())
    }

    fn write(&self, state: &State) -> io::Result<()> {
        let text = serde_json::to_string_pretty(state)? + "\n";
        files::write(&self.path, text.as_bytes(), Readers::Owner, true)
    }
}
