//! The variables that the commands `vault` and `bao` read. Each has a `VAULT_` name and a `BAO_` name.

/// The product that a key's scheme names.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::keys) enum Product {
    Vault,
    OpenBao,
}

/// A variable that is set and not empty. It has no `Debug`, since its value may be a secret.
pub(super) struct Variable {
    /// The full name, for messages.
    pub(super) name: String,
    pub(super) value: String,
}

type Lookup = Box<dyn Fn(&str) -> Option<String>>;

pub(super) struct Environment {
    product: Product,
    /// The prefixes to try, in order.
    prefixes: Vec<&'static str>,
    lookup: Lookup,
}

impl Environment {
    pub(super) fn of_process(product: Product) -> Self {
        Self::new(product, Box::new(|name| Some(std::env::var_os(name)?.to_string_lossy().into_owned())))
    }

    fn new(product: Product, lookup: Lookup) -> Self {
        let mut prefixes = if product == Product::Vault { vec!["VAULT", "BAO"] } else { vec!["BAO", "VAULT"] };
        let address = |prefix: &str| {
            let read = |suffix| lookup(&format!("{prefix}_{suffix}")).filter(|value| !value.is_empty());
            Some(read("AGENT_ADDR").or_else(|| read("ADDR"))?.trim().trim_end_matches('/').to_owned())
        };
        match (address("VAULT"), address("BAO")) {
            // Two addresses describe two servers, and the token of one must not be sent to the other.
            (Some(vault), Some(bao)) if vault != bao => prefixes.truncate(1),
            // The only server is OpenBao, so its own token comes first.
            (None, Some(_)) => prefixes = vec!["BAO", "VAULT"],
            _ => {}
        }
        Self { product, prefixes, lookup }
    }

    /// `suffix` is the name without its prefix, such as `ADDR`.
    pub(super) fn get(&self, suffix: &str) -> Option<Variable> {
        for prefix in &self.prefixes {
            let name = format!("{prefix}_{suffix}");
            // For `bao`, an empty `BAO_` variable hides the `VAULT_` one.
            let is_hiding = self.product == Product::OpenBao && (self.lookup)(&name).is_some();
            let variable = self.unprefixed(&name);
            if variable.is_some() || is_hiding {
                return variable;
            }
        }
        None
    }

    pub(super) fn unprefixed(&self, name: &str) -> Option<Variable> {
        let value = (self.lookup)(name).filter(|value| !value.is_empty())?;
        Some(Variable { name: name.into(), value })
    }

    /// The name under which to suggest a variable that is not set.
    pub(super) fn name(&self, suffix: &str) -> String {
        format!("{}_{suffix}", self.prefixes[0])
    }

    /// The command's own settings, in the home folder.
    pub(super) fn config_file(&self) -> &'static str {
        if self.product == Product::Vault { ".vault" } else { ".bao" }
    }

    /// Returns the variable if it is true. The spellings are those of Go's `strconv.ParseBool`.
    pub(super) fn enabled(&self, suffix: &str) -> Result<Option<Variable>, String> {
        let Some(variable) = self.get(suffix) else { return Ok(None) };
        match variable.value.trim().to_ascii_lowercase().as_str() {
            "1" | "t" | "true" => Ok(Some(variable)),
            "0" | "f" | "false" => Ok(None),
            _ => Err(format!("{} must be true or false", variable.name)),
        }
    }
}

#[cfg(test)]
impl Environment {
    /// `variables` is a list of `NAME=VALUE`, separated by spaces.
    pub(super) fn of(product: Product, variables: &str) -> Self {
        let variables = variables.to_owned();
        let lookup = move |name: &str| {
            variables.split(' ').find_map(|pair| Some(pair.strip_prefix(name)?.strip_prefix('=')?.into()))
        };
        Self::new(product, Box::new(lookup))
    }
}

#[cfg(test)]
mod tests {
    use super::Product::{OpenBao, Vault};
    use super::*;

    #[test]
    fn the_scheme_decides_between_the_two_prefixes() {
        for (product, variables, token) in [
            (Vault, "VAULT_TOKEN=v BAO_TOKEN=b", Some("v")),
            (OpenBao, "VAULT_TOKEN=v BAO_TOKEN=b", Some("b")),
            (Vault, "VAULT_TOKEN= BAO_TOKEN=b", Some("b")),
            (OpenBao, "BAO_ADDR=b VAULT_TOKEN=v", Some("v")),
            (OpenBao, "VAULT_TOKEN=v BAO_TOKEN=", None),
            (Vault, "VAULT_ADDR=a/ BAO_ADDR=a BAO_TOKEN=b", Some("b")),
            (Vault, "VAULT_ADDR=v BAO_ADDR=b BAO_TOKEN=b", None),
            (OpenBao, "VAULT_ADDR=v BAO_ADDR=b VAULT_TOKEN=v", None),
            (Vault, "VAULT_AGENT_ADDR=v BAO_ADDR=b BAO_TOKEN=b", None),
            (OpenBao, "VAULT_ADDR=v BAO_AGENT_ADDR=b VAULT_TOKEN=v", None),
            (OpenBao, "VAULT_ADDR=v BAO_ADDR=v BAO_AGENT_ADDR=b VAULT_TOKEN=v", None),
            (Vault, "BAO_ADDR=b VAULT_TOKEN=v BAO_TOKEN=b", Some("b")),
        ] {
            let found = Environment::of(product, variables).get("TOKEN").map(|variable| variable.value);
            assert_eq!(found.as_deref(), token, "{variables}");
        }
    }
}
