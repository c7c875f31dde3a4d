//! Vault's HTTP API, at the address and with the TLS of Vault's usual variables.

use std::sync::Arc;
use std::time::Duration;

use csrkit::InputError;
use serde_json::Value;
use ureq::http::{HeaderValue, Request, Uri};
use ureq::tls::{Certificate, ClientCert, PemItem, PrivateKey, RootCerts, TlsConfig, parse_pem};
use ureq::{Agent, Proxy};

use crate::{plain, proxy};

const PATIENCE: Duration = Duration::from_secs(10);
/// As many as the controller signs at once.
const IDLE_CONNECTIONS: usize = 32;
const LONGEST_MESSAGE_CHARS: usize = 300;

pub(super) struct Client {
    agent: Agent,
    address: String,
    namespace: Option<String>,
}

#[derive(Clone)]
pub(super) struct Refusal {
    /// None if Vault did not answer.
    pub(super) status: Option<u16>,
    pub(super) message: String,
}

/// OpenBao's name for it wins, as in OpenBao's own command.
pub(super) fn variable(name: &str) -> Option<String> {
    ["BAO", "VAULT"].iter().find_map(|prefix| std::env::var(format!("{prefix}_{name}")).ok().filter(|v| !v.is_empty()))
}

impl Client {
    pub(super) fn of_environment() -> Result<Self, String> {
        let address =
            variable("ADDR").ok_or("a key in Vault needs VAULT_ADDR")?.trim().trim_end_matches('/').to_owned();
        let uri = address.parse::<Uri>().ok().filter(|uri| matches!(uri.scheme_str(), Some("https" | "http")));
        let uri =
            uri.filter(|_| !address.contains('@')).ok_or("VAULT_ADDR must be a URL such as https://vault:8200")?;
        let proxy = proxy::of_environment(&uri)?.map(|proxy| Proxy::new(&proxy.to_string())).transpose();
        let config = Agent::config_builder()
            .tls_config(tls()?)
            .proxy(proxy.map_err(|_| "the proxy is of a kind that csrkit cannot use")?)
            .timeout_global(Some(PATIENCE))
            .http_status_as_error(false)
            // The token would go to whatever host the answer names.
            .max_redirects(0)
            .max_idle_connections(IDLE_CONNECTIONS)
            .max_idle_connections_per_host(IDLE_CONNECTIONS)
            .user_agent(concat!("csrkit/", env!("CARGO_PKG_VERSION")));
        Ok(Self { agent: config.build().into(), address, namespace: variable("NAMESPACE") })
    }

    pub(super) fn call(&self, path: &str, token: Option<&str>, body: Option<&Value>) -> Result<Value, Refusal> {
        let mut request =
            Request::builder().uri(format!("{}/v1/{path}", self.address)).header("X-Vault-Request", "true");
        for (name, value) in [("X-Vault-Token", token), ("X-Vault-Namespace", self.namespace.as_deref())] {
            let Some(value) = value else { continue };
            let mut value = HeaderValue::from_str(value).map_err(|_| Refusal {
                status: Some(400),
                message: format!("{name} would hold a control character"),
            })?;
            value.set_sensitive(true);
            request = request.header(name, value);
        }
        let exchange = || {
            let mut response = match body {
                Some(body) => self.agent.run(request.method("POST").body(body.to_string())?),
                None => self.agent.run(request.body(())?),
            }?;
            Ok::<_, ureq::Error>((response.status(), response.body_mut().read_to_vec()?))
        };
        let (status, text) = exchange()
            .map_err(|error| Refusal { status: None, message: format!("cannot reach {}: {error}", self.address) })?;
        let answer: Value = serde_json::from_slice(&text).unwrap_or_default();
        if status.is_success() {
            return Ok(answer);
        }
        let mut errors = words_of(&answer["errors"]);
        // A gateway in between may repeat what it was sent.
        for secret in token.into_iter().chain(body.and_then(|body| body["jwt"].as_str())) {
            errors = errors.replace(secret, "...");
        }
        let cause = if errors.is_empty() && status == 404 { "there is no such key" } else { &errors };
        let cause: String = cause.chars().take(LONGEST_MESSAGE_CHARS).collect();
        let message = format!("Vault answers {path} with {status}: {cause}").trim_end_matches([':', ' ']).into();
        Err(Refusal { status: Some(status.as_u16()), message })
    }
}

impl From<Refusal> for InputError {
    fn from(Refusal { status, message }: Refusal) -> Self {
        // A version that is retired comes with a 500, though no retry helps.
        let needs_a_person = ["key version", "invalid peer certificate"].iter().any(|words| message.contains(words));
        let is_transient = matches!(status, None | Some(307 | 412 | 429 | 500..)) && !needs_a_person;
        Self::key_failed(message, is_transient)
    }
}

/// On one line.
fn words_of(errors: &Value) -> String {
    let errors = errors.as_array().into_iter().flatten().filter_map(Value::as_str);
    errors.flat_map(str::split_whitespace).collect::<Vec<_>>().join(" ")
}

fn tls() -> Result<TlsConfig, String> {
    let roots = match variable("CACERT") {
        Some(path) => RootCerts::new_with_certs(&certificates("VAULT_CACERT", &path)?),
        None => RootCerts::PlatformVerifier,
    };
    let identity = match (variable("CLIENT_CERT"), variable("CLIENT_KEY")) {
        (Some(certificate), Some(key)) => {
            let file = plain::read(key.as_ref()).map_err(|error| format!("VAULT_CLIENT_KEY: {error}"))?;
            let key = PrivateKey::from_pem(&file).map_err(|_| "VAULT_CLIENT_KEY holds no key in PEM")?;
            Some(ClientCert::new_with_certs(&certificates("VAULT_CLIENT_CERT", &certificate)?, key))
        }
        (None, None) => None,
        _ => return Err("VAULT_CLIENT_CERT and VAULT_CLIENT_KEY go together".into()),
    };
    let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
    Ok(TlsConfig::builder()
        .root_certs(roots)
        .client_cert(identity)
        .unversioned_rustls_crypto_provider(provider)
        .build())
}

fn certificates(variable: &str, path: &str) -> Result<Vec<Certificate<'static>>, String> {
    let file = plain::read(path.as_ref()).map_err(|error| format!("{variable}: {error}"))?;
    let certificate = |item| if let Ok(PemItem::Certificate(certificate)) = item { Some(certificate) } else { None };
    let found: Vec<_> = parse_pem(&file).filter_map(certificate).collect();
    if found.is_empty() { Err(format!("{variable} holds no certificate in PEM")) } else { Ok(found) }
}
