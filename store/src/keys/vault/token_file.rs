//! A token that is kept in a file.

use std::path::{Path, PathBuf};

use csrkit::Zeroizing;

use super::client::CallError;
use super::environment::Environment;
use crate::plain::{read, read_secret};

/// The file in which `vault login` or `bao login` has left a token, if there is one.
pub(super) fn of_last_login(environment: &Environment) -> Result<Option<PathBuf>, String> {
    let in_home = |name| std::env::home_dir().map(|home| home.join(name));
    let config = environment.get("CONFIG_PATH").map(|path| path.value.into());
    // With a token helper, the file would hold the token of some earlier login.
    if let Some(config) = config.or_else(|| in_home(environment.config_file()))
        && read(&config).is_ok_and(|file| names_token_helper(&String::from_utf8_lossy(&file)))
    {
        let (config, variable) = (config.display(), environment.name("TOKEN"));
        return Err(format!(
            "csrkit does not run the token_helper in {config}: set {variable} to $(vault print token)"
        ));
    }
    Ok(environment
        .get("TOKEN_PATH")
        .map(|path| path.value.into())
        .or(in_home(".vault-token").filter(|path| path.exists())))
}

/// The file is HCL or JSON.
fn names_token_helper(config: &str) -> bool {
    config.lines().any(|line| line.trim_start_matches([' ', '\t', '{', '"']).starts_with("token_helper"))
}

/// An agent may have yet to write the file, so a missing one is an outage.
pub(super) fn read_token(path: &Path) -> Result<Zeroizing<String>, CallError> {
    // The path is not shown, since someone may have put the token there.
    let token = read_secret(path)
        .map_err(|error| CallError::outage(format!("its token's file cannot be read: {}", error.kind())))?;
    if token.trim().is_empty() {
        return Err(CallError::outage(format!("{} holds no token", path.display())));
    }
    Ok(token.trim().to_owned().into())
}
