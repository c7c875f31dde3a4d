//! An error that ends a command. Its variant decides the exit status.

pub(crate) use csrkit_cluster::Error;

pub(crate) type CommandResult = Result<(), Error>;
