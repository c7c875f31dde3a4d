//! Which of a kubeconfig user's credentials are sent. The rules are client-go's, from which kube's differ.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use futures_util::future::BoxFuture;
use hyper::header::{AUTHORIZATION, HeaderValue};
use hyper::{Request, Response};
use k8s_openapi::jiff::Timestamp;
use kube::client::{Body, ClientBuilder, DynBody};
use kube::config::{AuthInfo, AuthProviderConfig, ExecConfig};
use kube::{Client, Config};
use secrecy::ExposeSecret;
use tokio::sync::Mutex;
use tower::BoxError;
use tower::buffer::BufferLayer;
use tower::filter::{AsyncFilterLayer, AsyncPredicate};
use tower::util::BoxService;

use super::exec_plugin;
use csrkit_store::files;

/// How long client-go goes without reading a token's file again.
const TOKEN_FILE_PERIOD: Duration = Duration::from_secs(50);
/// A token must not expire while a call is on its way.
const EXPIRY_MARGIN: Duration = Duration::from_secs(10);
const QUEUED_CALLS: usize = 1024;

type Transport = BoxService<Request<Body>, Response<Box<DynBody>>, BoxError>;

/// Adds a token to each call, and gets the next when it expires.
#[derive(Clone)]
pub(crate) struct Bearer(Arc<Mutex<Token>>);

struct Token {
    header: HeaderValue,
    refresh: Option<(Timestamp, Source)>,
}

#[derive(Clone)]
enum Source {
    File(PathBuf),
    Plugin(Box<ExecConfig>),
}

/// Leaves only a certificate, a password and impersonation in `config` for kube to send, and returns the token.
pub(crate) async fn take_over(config: &mut Config) -> Result<Option<Bearer>, String> {
    let user = &mut config.auth_info;
    let token = user.token.take().filter(|token| !token.expose_secret().is_empty());
    let token_file = user.token_file.take().filter(|path| !path.is_empty());
    let provider = user.auth_provider.take();
    let plugin = user.exec.take();

    // Anyone on the way could read them (clientcmd/client_config.go).
    if config.cluster_url.scheme_str() != Some("https") {
        user.password = None;
        return Ok(None);
    }
    let of_file = token_file.map(|path| Token::read(path.into())).filter(|read| read.is_ok() || token.is_none());
    let token = if let Some(read) = of_file {
        read?
    } else if let Some(token) = token {
        Token::lasting(token.expose_secret())?
    } else if let Some(provider) = provider {
        Token::lasting(id_token(&provider)?)?
    } else if let Some(plugin) = plugin.filter(|_| !has_other_credentials(user)) {
        let mut status = exec_plugin::run(&plugin).await?;
        let certificate = status.client_certificate_data.take().filter(|pem| !pem.is_empty());
        if let Some((certificate, key)) = certificate.zip(status.client_key_data.take()) {
            user.client_certificate_data = Some(BASE64_STANDARD.encode(certificate));
            user.client_key_data = Some(BASE64_STANDARD.encode(key).into());
            return Ok(None);
        }
        Token::of_plugin(Box::new(plugin), status)?
    } else {
        return Ok(None);
    };
    Ok(Some(Bearer(Arc::new(Mutex::new(token)))))
}

/// With these, kubectl does not run the plugin (plugin/pkg/client/auth/exec/exec.go).
fn has_other_credentials(user: &AuthInfo) -> bool {
    let given = [&user.client_certificate, &user.client_certificate_data, &user.username];
    given.into_iter().flatten().any(|value| !value.is_empty())
}

fn id_token(provider: &AuthProviderConfig) -> Result<&str, String> {
    let token = provider.config.get("id-token").map(String::as_str);
    token.ok_or_else(|| "the kubeconfig's auth-provider has no id-token: use an exec plugin instead".into())
}

impl Token {
    fn lasting(token: &str) -> Result<Self, String> {
        let mut header = HeaderValue::try_from(format!("Bearer {token}"))
            .map_err(|_| "the token has a line break or another control character in it, or at its end")?;
        header.set_sensitive(true);
        Ok(Self { header, refresh: None })
    }

    fn read(path: PathBuf) -> Result<Self, String> {
        let file = files::read(&path).map_err(|error| error.to_string())?;
        if file.trim_ascii().is_empty() {
            return Err(format!("{} holds no token", path.display()));
        }
        let token = Self::lasting(&String::from_utf8_lossy(file.trim_ascii()))?;
        Ok(Self { refresh: Some((Timestamp::now() + TOKEN_FILE_PERIOD, Source::File(path))), ..token })
    }

    fn of_plugin(plugin: Box<ExecConfig>, status: exec_plugin::Status) -> Result<Self, String> {
        let token = status.token.ok_or("the exec plugin gave neither a token nor a certificate with its key")?;
        let refresh = status.expiration_timestamp.map(|end| (end.0, Source::Plugin(plugin)));
        Ok(Self { refresh, ..Self::lasting(&token)? })
    }

    async fn refresh_if_due(&mut self) -> Result<(), String> {
        let Some((end, source)) = &self.refresh else { return Ok(()) };
        if Timestamp::now() + EXPIRY_MARGIN < *end {
            return Ok(());
        }
        match source.clone() {
            Source::Plugin(plugin) => *self = Self::of_plugin(plugin.clone(), exec_plugin::run(&plugin).await?)?,
            // The file may be gone on purpose, and the last token still good.
            Source::File(path) => {
                if let Ok(token) = Self::read(path) {
                    *self = token;
                }
            }
        }
        Ok(())
    }
}

impl Bearer {
    pub(crate) fn add_to(self, builder: ClientBuilder<Transport>) -> Client {
        // A filter clones the service below it, which takes a buffer.
        builder.with_layer(&BufferLayer::new(QUEUED_CALLS)).with_layer(&AsyncFilterLayer::new(self)).build()
    }
}

impl AsyncPredicate<Request<Body>> for Bearer {
    type Future = BoxFuture<'static, Result<Request<Body>, BoxError>>;
    type Request = Request<Body>;

    fn check(&mut self, mut request: Request<Body>) -> Self::Future {
        let token = self.0.clone();
        Box::pin(async move {
            let mut token = token.lock().await;
            token.refresh_if_due().await?;
            request.headers_mut().insert(AUTHORIZATION, token.header.clone());
            Ok(request)
        })
    }
}
