//! Calls to Vault's HTTP API, each with a limit on its time and on the size of its answer.

use std::collections::BTreeSet;
use std::io::{self, Read, Write};
use std::time::{Duration, Instant};

use csrkit::InputError;
use parking_lot::Mutex;
use rustls::AlertDescription;
use serde::Deserialize;
use serde_json::Value;
use ureq::http::header::LOCATION;
use ureq::http::{Request, Response, StatusCode, Uri};
use ureq::{Agent, Body, Proxy};

use super::environment::Environment;
use super::settings::{Settings, header_value, parse_url};
use super::tls::Tls;
use super::transport;
use crate::{Backoff, proxy};

/// This matches the number of certificates that the controller signs at once.
const IDLE_CONNECTIONS: usize = 32;
/// A signature or a login takes a few kilobytes.
const MAX_ANSWER_BYTES: u64 = 64 << 10;
const MAX_ERROR_BYTES: u64 = 16 << 10;
/// glibc keeps a freed block of up to 32 MiB for the thread that used it, so large answers on many threads would add
/// up. A larger block goes back to the system, and only its written pages take memory.
const LARGE_BUFFER_BYTES: usize = 33 << 20;
const MAX_MESSAGE_CHARS: usize = 300;
/// A shorter value of a header is no secret, and hiding it would garble messages.
const MIN_SECRET_BYTES: usize = 8;
const RETRY_BACKOFF: Backoff = Backoff::new(Duration::from_secs(1), Duration::from_secs(4));

pub(super) struct Client {
    agent: Agent,
    settings: Settings,
}

#[derive(Clone, Copy)]
pub(super) struct Call<'a> {
    pub(super) path: &'a str,
    pub(super) token: Option<&'a str>,
    /// A call with a body is a POST.
    pub(super) body: Option<&'a Value>,
    pub(super) max_bytes: u64,
    /// Overrides the configured timeout.
    pub(super) timeout: Option<Duration>,
    /// Whether to keep a Vault Proxy from answering out of its cache.
    pub(super) bypasses_cache: bool,
}

impl<'a> Call<'a> {
    pub(super) fn new(path: &'a str, body: Option<&'a Value>) -> Self {
        Self { path, token: None, body, max_bytes: MAX_ANSWER_BYTES, timeout: None, bypasses_cache: false }
    }

    pub(super) fn with_token(self, token: &'a str) -> Self {
        Self { token: Some(token), ..self }
    }
}

/// The body of a successful answer. Parse it into a type that has only the fields that are needed: as a `Value`, it
/// could take thirty times its size.
pub(super) type Answer = Vec<u8>;

#[derive(Clone)]
pub(super) struct CallError {
    message: String,
    /// What the user can do about it. It is shown as a sentence after the message.
    advice: Option<String>,
    /// None if Vault gave no complete answer.
    status: Option<StatusCode>,
    /// The errors in Vault's answer, if there was one.
    from_vault: String,
    is_transient: bool,
}

impl Client {
    pub(super) fn new(environment: &Environment) -> Result<Self, String> {
        let settings = Settings::read(environment)?;
        let config = Agent::config_builder()
            .proxy(None)
            .http_status_as_error(false)
            // ureq would follow any redirect with the token.
            .max_redirects(0)
            .max_idle_connections(IDLE_CONNECTIONS)
            .max_idle_connections_per_host(IDLE_CONNECTIONS)
            .user_agent(concat!("csrkit/", env!("CARGO_PKG_VERSION")))
            .build();
        let url: Uri = settings.base_url.parse().unwrap_or_default();
        let tls = Tls::read(environment)?;
        let agent = match &settings.socket {
            Some(path) => transport::socket_agent(config, path.clone()),
            None if url.scheme_str() == Some("https") => transport::tcp_agent(config, Ok(tls?)),
            // Only a redirect or a proxy can need TLS, so an image without CAs is no reason to fail now.
            None => transport::tcp_agent(config, tls),
        };
        let client = Self { agent, settings };
        client.proxy_for(&url)?;
        client.settings.warnings.iter().for_each(|warning| warn_once(warning));
        Ok(client)
    }

    pub(super) fn call(&self, call: Call) -> Result<Answer, CallError> {
        let deadline = Instant::now() + call.timeout.unwrap_or(self.settings.timeout);
        let mut retries = 0;
        loop {
            let outcome = self.attempt(call, deadline);
            if retries == self.settings.max_retries || !outcome.as_ref().is_err_and(|error| error.is_transient) {
                return outcome;
            }
            let delay = RETRY_BACKOFF.delay(retries);
            if Instant::now() + delay >= deadline {
                return outcome;
            }
            std::thread::sleep(delay);
            retries += 1;
        }
    }

    fn attempt(&self, call: Call, deadline: Instant) -> Result<Answer, CallError> {
        let Settings { address, base_url, .. } = &self.settings;
        let mut response = self.send(base_url, address, call, deadline)?;
        if let Some(active_node) = self.redirect_target(&response, call.path) {
            response = self.send(&active_node, &active_node, call, deadline)?;
        }
        let status = response.status();
        let max_bytes = if status.is_success() { call.max_bytes } else { MAX_ERROR_BYTES };
        let body = read_body(response.body_mut(), max_bytes);
        if !status.is_success() {
            return Err(self.refusal(call, status, &body.unwrap_or_default()));
        }
        body.map_err(|error| match error {
            ureq::Error::BodyExceedsLimit(_) => {
                CallError::outage(format!("Vault's answer to {} is larger than {} KiB", call.path, max_bytes >> 10))
            }
            error => self.unreachable(address, &error),
        })
    }

    /// `address` stands for `base_url` in messages.
    fn send(&self, base_url: &str, address: &str, call: Call, deadline: Instant) -> Result<Response<Body>, CallError> {
        let url = format!("{base_url}/v1/{}", call.path).parse();
        let url: Uri = url.map_err(|_| CallError::permanent("the key's URL is too long".into()))?;
        let proxy = self.proxy_for(&url).map_err(CallError::permanent)?;
        let mut request = Request::new(());
        *request.uri_mut() = url;
        request.headers_mut().clone_from(&self.settings.headers);
        if let Some(token) = call.token {
            let token = header_value("the token", token).map_err(CallError::permanent)?;
            request.headers_mut().insert("X-Vault-Token", token);
        }
        if call.bypasses_cache {
            // The cache is keyed by the whole request, with its headers.
            let nonce = getrandom::u64().map_err(|error| CallError::outage(error.to_string()))?;
            request.headers_mut().insert("X-Csrkit-Nonce", nonce.into());
        }
        let time_left = deadline.saturating_duration_since(Instant::now());
        let mut request = self.agent.configure_request(request).proxy(proxy).timeout_global(Some(time_left)).build();
        let response = match call.body {
            Some(body) => {
                *request.method_mut() = ureq::http::Method::POST;
                self.agent.run(request.map(|()| body.to_string()))
            }
            None => self.agent.run(request),
        };
        response.map_err(|error| self.unreachable(address, &error))
    }

    fn proxy_for(&self, url: &Uri) -> Result<Option<Proxy>, String> {
        let proxy = match &self.settings {
            Settings { socket: Some(_), .. } => None,
            Settings { proxy: Some(proxy), .. } => Some(proxy.clone()),
            _ => proxy::of_environment(url)?,
        };
        let Some(proxy) = proxy else { return Ok(None) };
        match Proxy::new(&proxy.to_string()) {
            Ok(usable) if matches!(proxy.scheme_str(), Some("http" | "https")) => Ok(Some(usable)),
            _ => Err("the proxy in VAULT_PROXY_ADDR, VAULT_HTTP_PROXY or HTTPS_PROXY must be an HTTP proxy".into()),
        }
    }

    /// A standby sends the same call to the active node. Any other redirect, such as a gateway's to its login page or
    /// one that drops TLS, must not get the token.
    fn redirect_target(&self, response: &Response<Body>, path: &str) -> Option<String> {
        if !self.settings.follows_redirects || response.status() != StatusCode::TEMPORARY_REDIRECT {
            return None;
        }
        let base_url = response.headers().get(LOCATION)?.to_str().ok()?.strip_suffix(path)?.strip_suffix("/v1/")?;
        let has_tls = |url| parse_url(url).map(|url| url.scheme_str() == Some("https"));
        (has_tls(base_url)? || !has_tls(&self.settings.base_url)?).then(|| base_url.into())
    }

    fn unreachable(&self, address: &str, error: &ureq::Error) -> CallError {
        let cause = match error {
            ureq::Error::Timeout(_) => "the call timed out".into(),
            ureq::Error::Io(error) => error.to_string(),
            error => error.to_string(),
        };
        let message = format!("cannot reach {address}: {}", shortened(&cause));
        match tls_error(error) {
            Some(rustls::Error::AlertReceived(alert)) if is_client_refused(*alert) => {
                CallError::permanent(message).with_advice("Check the client certificate in VAULT_CLIENT_CERT")
            }
            // `Other` is how our own verifier refuses a certificate.
            Some(rustls::Error::InvalidCertificate(_) | rustls::Error::Other(_)) => {
                CallError { advice: self.settings.skip_verify_advice.clone(), ..CallError::permanent(message) }
            }
            _ => CallError::outage(message),
        }
    }

    fn refusal(&self, call: Call, status: StatusCode, body: &[u8]) -> CallError {
        #[derive(Default, Deserialize)]
        struct Errors {
            errors: Vec<String>,
        }
        let mut cause = serde_json::from_slice::<Errors>(body).unwrap_or_default().errors.join(" ");
        // A gateway in between may repeat what it was sent.
        let headers = self.settings.headers.iter().filter(|(name, _)| *name != "X-Vault-Namespace");
        let headers =
            headers.filter_map(|(_, value)| value.to_str().ok()).filter(|value| value.len() >= MIN_SECRET_BYTES);
        for secret in call.token.into_iter().chain(call.body.and_then(|body| body["jwt"].as_str())).chain(headers) {
            cause = cause.replace(secret, "...");
        }
        let from_vault = shortened(&cause.split_whitespace().collect::<Vec<_>>().join(" "));
        let cause = match from_vault.as_str() {
            _ if status.is_redirection() => "csrkit does not follow this redirect",
            "" if status == 404 => "there is no such key",
            cause => cause,
        };
        let separator = if cause.is_empty() { "" } else { ": " };
        let message = format!("Vault answers {} with {status}{separator}{cause}", call.path);
        // Vault answers 500 for a retired key version, although a retry cannot help.
        let is_transient = matches!(status.as_u16(), 307 | 412 | 429 | 500..) && !from_vault.contains("key version");
        CallError { message, advice: None, status: Some(status), from_vault, is_transient }
    }
}

impl CallError {
    /// A failure that may go away by itself.
    pub(super) fn outage(message: String) -> Self {
        Self { message, advice: None, status: None, from_vault: String::new(), is_transient: true }
    }

    /// A failure that no retry helps with.
    pub(super) fn permanent(message: String) -> Self {
        Self { is_transient: false, ..Self::outage(message) }
    }

    pub(super) fn with_advice(self, advice: &str) -> Self {
        Self { advice: Some(advice.into()), ..self }
    }

    pub(super) fn is_forbidden(&self) -> bool {
        self.status == Some(StatusCode::FORBIDDEN)
    }

    /// Vault has no error codes, so some causes can only be recognized by its own words.
    pub(super) fn vault_says(&self, words: &str) -> bool {
        self.from_vault.contains(words)
    }
}

impl From<CallError> for InputError {
    fn from(CallError { message, advice, is_transient, .. }: CallError) -> Self {
        Self::key_failed(advice.map(|advice| format!("{message}. {advice}")).unwrap_or(message), is_transient)
    }
}

/// Writes to the log if the command keeps one, and otherwise to stderr. Several keys may have the same warning.
fn warn_once(message: &str) {
    static GIVEN: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    if !GIVEN.lock().insert(message.into()) {
        return;
    }
    if tracing::dispatcher::has_been_set() {
        tracing::warn!("{message}");
    } else {
        let _ = writeln!(io::stderr(), "warning: {message}");
    }
}

fn tls_error(error: &ureq::Error) -> Option<&rustls::Error> {
    let ureq::Error::Io(error) = error else { return None };
    error.get_ref()?.downcast_ref()
}

/// Whether the server ended the handshake because of our certificate, or the lack of one.
fn is_client_refused(alert: AlertDescription) -> bool {
    matches!(
        alert,
        AlertDescription::AccessDenied
            | AlertDescription::BadCertificate
            | AlertDescription::CertificateExpired
            | AlertDescription::CertificateRequired
            | AlertDescription::CertificateRevoked
            | AlertDescription::CertificateUnknown
            // TLS 1.2 has no alert of its own for a missing certificate.
            | AlertDescription::HandshakeFailure
            | AlertDescription::UnknownCA
            | AlertDescription::UnsupportedCertificate
    )
}

fn read_body(body: &mut Body, max_bytes: u64) -> Result<Vec<u8>, ureq::Error> {
    let mut buffer = Vec::with_capacity(if max_bytes > MAX_ANSWER_BYTES { LARGE_BUFFER_BYTES } else { 0 });
    body.with_config().limit(max_bytes).reader().read_to_end(&mut buffer)?;
    Ok(buffer)
}

/// Decodes the `data` in which Vault wraps an answer.
pub(super) fn data_of<'a, T: Deserialize<'a>>(answer: &'a [u8]) -> serde_json::Result<T> {
    #[derive(Deserialize)]
    struct Envelope<T> {
        data: T,
    }
    Ok(serde_json::from_slice::<Envelope<T>>(answer)?.data)
}

/// Cuts a text from the server to the length that a message can hold.
pub(super) fn shortened(text: &str) -> String {
    text.chars().take(MAX_MESSAGE_CHARS).collect()
}
