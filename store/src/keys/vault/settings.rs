//! Where Vault is and how to call it, as `ReadEnvironment` in Vault's `api/client.go` has it.
//!
//! No error repeats a value, which may hold a secret.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use csrkit::parse_duration;
use ureq::http::{HeaderMap, HeaderName, HeaderValue, Uri};

use super::environment::{Environment, Variable};
use crate::proxy;

/// It is shorter than the minute of the `vault` command, because pods wait for these calls.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);

pub(super) struct Settings {
    /// The address as the user gave it, for messages.
    pub(super) address: String,
    /// What comes before `/v1/`.
    pub(super) base_url: String,
    pub(super) socket: Option<PathBuf>,
    /// A proxy for every address, in place of `HTTPS_PROXY` and `NO_PROXY`.
    pub(super) proxy: Option<Uri>,
    pub(super) headers: HeaderMap,
    /// The limit for a whole call, with its retries and its redirect.
    pub(super) timeout: Duration,
    pub(super) max_retries: u32,
    pub(super) follows_redirects: bool,
    /// The advice for a certificate that is refused, if the user has asked not to verify it.
    pub(super) skip_verify_advice: Option<String>,
    /// There is a warning for each variable that the `vault` command would use, but csrkit ignores.
    pub(super) warnings: Vec<String>,
}

impl Settings {
    pub(super) fn read(environment: &Environment) -> Result<Self, String> {
        let variable = environment.get("AGENT_ADDR").or_else(|| environment.get("ADDR"));
        let variable = variable.ok_or_else(|| format!("a key in Vault needs {}", environment.name("ADDR")))?;
        let address = variable.value.trim().trim_end_matches('/').to_owned();
        let socket = address.strip_prefix("unix://").map(PathBuf::from);
        let base_url = if socket.is_some() { "http://localhost".into() } else { address.clone() };
        let url = parse_url(&base_url).ok_or_else(|| {
            format!("{} must be a URL such as https://vault:8200 or unix:///run/vault.sock", variable.name)
        })?;
        reject_unsupported(environment, socket.is_none() && url.port().is_none())?;

        let (mut warnings, mut skip_verify_advice) = (Vec::new(), None);
        if let Some(Variable { name, .. }) = environment.enabled("SKIP_VERIFY")? {
            let ignored = format!("csrkit ignores {name}, and always verifies Vault's certificate");
            let ca_variable = environment.name("CACERT");
            skip_verify_advice = Some(format!("{ignored}: put that certificate or its CA in {ca_variable}"));
            warnings.extend((url.scheme_str() == Some("https")).then_some(ignored));
        }
        if let Some(Variable { name, .. }) = environment.get("RATE_LIMIT") {
            warnings.push(format!("csrkit ignores {name}: set a rate limit quota in Vault"));
        }
        let proxy = environment.get("PROXY_ADDR").or_else(|| environment.get("HTTP_PROXY"));
        Ok(Self {
            proxy: proxy.map(|proxy| proxy::parse(&proxy.name, proxy.value.trim())).transpose()?,
            headers: headers(environment)?,
            timeout: timeout(environment)?,
            max_retries: max_retries(environment)?,
            follows_redirects: environment.enabled("DISABLE_REDIRECTS")?.is_none() && socket.is_none(),
            warnings,
            skip_verify_advice,
            address,
            base_url,
            socket,
        })
    }
}

/// Takes only an HTTP URL that a path can be appended to, and that holds no password.
pub(super) fn parse_url(text: &str) -> Option<Uri> {
    let url: Uri = text.parse().ok()?;
    (matches!(url.scheme_str(), Some("https" | "http")) && !text.contains(['@', '?', '#'])).then_some(url)
}

/// Only the variables that change a call are looked at. Others with the same prefix are for the output of the `vault`
/// command or for its server, or are Kubernetes' links to a Service called `vault`.
fn reject_unsupported(environment: &Environment, lacks_port: bool) -> Result<(), String> {
    // Vault looks for an SRV record only if the address has no port.
    let (variable, advice) = match (environment.enabled("SRV_LOOKUP")?, environment.get("WRAP_TTL")) {
        (Some(variable), _) if lacks_port => (variable, "give the port in the address"),
        (_, Some(variable)) => (variable, "leave response wrapping to the vault command"),
        _ => return Ok(()),
    };
    Err(format!("csrkit does not support {}: unset it, and {advice}", variable.name))
}

fn headers(environment: &Environment) -> Result<HeaderMap, String> {
    let mut headers = HeaderMap::new();
    // A Vault Proxy can require this one.
    headers.insert("X-Vault-Request", HeaderValue::from_static("true"));
    for (suffix, header) in [("NAMESPACE", "X-Vault-Namespace"), ("MFA", "X-Vault-MFA")] {
        if let Some(Variable { name, value }) = environment.get(suffix) {
            headers.insert(header, header_value(&name, &value)?);
        }
    }
    if let Some(Variable { name, value }) = environment.get("HEADERS") {
        let malformed = || format!("{name} must be a JSON object of header names and their values as strings");
        for (header, value) in serde_json::from_str::<BTreeMap<String, String>>(&value).map_err(|_| malformed())? {
            let header = HeaderName::try_from(header).map_err(|_| malformed())?;
            if header.as_str().starts_with("x-vault-") {
                return Err(format!("{name} may not set a header that starts with X-Vault-"));
            }
            headers.append(header, header_value(&name, &value)?);
        }
    }
    Ok(headers)
}

/// `source` says where the value comes from.
pub(super) fn header_value(source: &str, value: &str) -> Result<HeaderValue, String> {
    let mut value = HeaderValue::from_str(value.trim()).map_err(|_| format!("{source} holds a control character"))?;
    value.set_sensitive(true);
    Ok(value)
}

fn timeout(environment: &Environment) -> Result<Duration, String> {
    let Some(Variable { name, value }) = environment.get("CLIENT_TIMEOUT") else { return Ok(DEFAULT_TIMEOUT) };
    let timeout = parse_duration(&value).or_else(|_| parse_duration(&format!("{}s", value.trim())));
    let timeout = timeout.map_err(|_| format!("{name} must be a number of seconds, or a duration such as 20s"))?;
    Ok(if timeout.is_zero() { DEFAULT_TIMEOUT } else { timeout })
}

fn max_retries(environment: &Environment) -> Result<u32, String> {
    let Some(Variable { name, value }) = environment.get("MAX_RETRIES") else { return Ok(0) };
    value.trim().parse().map_err(|_| format!("{name} must be a whole number"))
}

#[cfg(test)]
mod tests {
    use super::super::environment::Product;
    use super::*;

    fn read(variables: &str) -> Result<Settings, String> {
        Settings::read(&Environment::of(Product::Vault, &format!("{variables} VAULT_ADDR=https://vault:8200/")))
    }

    #[test]
    fn the_agent_and_the_newer_proxy_variable_take_precedence() {
        assert_eq!(read("").unwrap().base_url, "https://vault:8200");
        assert_eq!(read("VAULT_AGENT_ADDR=http://agent/a").unwrap().base_url, "http://agent/a");
        assert_eq!(read("VAULT_AGENT_ADDR=unix:///run/a@b").unwrap().socket, Some("/run/a@b".into()));
        assert_eq!(read("VAULT_HTTP_PROXY=old:1").unwrap().proxy.unwrap(), "http://old:1");
        assert_eq!(read("VAULT_HTTP_PROXY=old:1 VAULT_PROXY_ADDR=https://new").unwrap().proxy.unwrap(), "https://new");
    }

    #[test]
    fn a_timeout_is_in_seconds_or_has_a_unit() {
        for (text, seconds) in [("", 10), ("0", 10), ("45", 45), ("1m30s", 90)] {
            assert_eq!(read(&format!("VAULT_CLIENT_TIMEOUT={text}")).unwrap().timeout.as_secs(), seconds);
        }
    }

    #[test]
    fn an_unsupported_or_malformed_variable_is_named_without_its_value() {
        for variables in [
            "VAULT_SKIP_VERIFY=secret",
            "VAULT_SRV_LOOKUP=true VAULT_ADDR=https://vault",
            "VAULT_WRAP_TTL=5m",
            "VAULT_ADDR=https://me:secret@vault",
            "VAULT_ADDR=https://vault?secret",
            "VAULT_AGENT_ADDR=vault:8200",
            "VAULT_PROXY_ADDR=http://[secret",
            "VAULT_CLIENT_TIMEOUT=secret",
            "VAULT_CLIENT_TIMEOUT=99999999999999999999999",
            "VAULT_MAX_RETRIES=-1",
            "VAULT_NAMESPACE=a\nsecret",
            "VAULT_HEADERS=secret",
            r#"VAULT_HEADERS={"a":1}"#,
            r#"VAULT_HEADERS={"x-vault-token":"secret"}"#,
        ] {
            let error = read(variables).err().expect(variables);
            assert!(error.contains(variables.split('=').next().unwrap()) && !error.contains("secret"), "{error}");
        }
    }

    #[test]
    fn variables_that_change_no_call_are_accepted() {
        let links = "VAULT_PORT=tcp://10.0.0.1:8200 VAULT_SERVICE_HOST=10.0.0.1 VAULT_PROXY_PORT=tcp://10.0.0.2:8100";
        assert!(read(&format!("{links} VAULT_FORMAT=json VAULT_SKIP_VERIFY=false VAULT_SRV_LOOKUP=true")).is_ok());
    }

    #[test]
    fn an_ignored_variable_gets_a_warning_if_it_would_apply() {
        for variable in ["VAULT_SKIP_VERIFY", "BAO_SKIP_VERIFY", "VAULT_RATE_LIMIT"] {
            assert!(read(&format!("{variable}=1")).unwrap().warnings.concat().contains(variable));
        }
        assert!(read("VAULT_SKIP_VERIFY=1 VAULT_ADDR=http://vault").unwrap().warnings.is_empty());
    }

    #[test]
    fn the_address_of_the_other_server_is_not_used() {
        assert_eq!(read("BAO_AGENT_ADDR=http://bao").unwrap().base_url, "https://vault:8200");
    }
}
