//! Which processes are killed together with a program.

/// What happens to the processes that a program starts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Children {
    /// They are killed when the run ends.
    Kill,
    /// They are killed with the program, but stay if it exits by itself, so that it can start a daemon.
    KeepAfterExit,
    /// They and the program stay in our process group, because only that group may read the terminal. Ctrl-C reaches
    /// them all, but we can kill only the program itself.
    ShareTerminal,
}
