//! Which certificates Vault may present, and which one csrkit presents to it.

use std::path::Path;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use csrkit::{Purpose, Timestamp, VerificationVerdict, Verifier, Zeroizing, inspect_certificate};
use rustls::client::WebPkiServerVerifier;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{CryptoProvider, WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{ClientConfig, DigitallySignedStruct, Error, InconsistentKeys, RootCertStore, SignatureScheme};
use sha2::{Digest, Sha256};
use walkdir::WalkDir;

use super::environment::{Environment, Variable};
use crate::plain;

#[derive(Debug)]
pub(super) struct Tls {
    pub(super) config: Arc<ClientConfig>,
    /// The name to ask for and to verify, in place of the host in the address.
    pub(super) server_name: Option<ServerName<'static>>,
}

impl Tls {
    /// The outer error is a fault in a variable. The inner one says that the system has no CAs, which matters only to
    /// a call that needs TLS.
    pub(super) fn read(environment: &Environment) -> Result<Result<Self, String>, String> {
        let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
        let identity = client_identity(environment, &provider)?;
        let server_name = environment.get("TLS_SERVER_NAME").map(|Variable { name, value }| {
            ServerName::try_from(value.trim().to_owned()).map_err(|_| format!("{name} is no host name or IP address"))
        });
        let server_name = server_name.transpose()?;
        let verifier: Arc<dyn ServerCertVerifier> = match trusted_certificates(environment)? {
            Some((source, certificates)) => Arc::new(GoVerifier::new(source, certificates, &provider)?),
            None => match rustls_platform_verifier::Verifier::new(provider.clone()) {
                Ok(verifier) => Arc::new(verifier),
                Err(error) => {
                    let variable = environment.name("CACERT");
                    return Ok(Err(format!("set {variable}, since the system's CAs cannot be used: {error}")));
                }
            },
        };
        let builder = ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
        let builder =
            builder.map_err(|error| error.to_string())?.dangerous().with_custom_certificate_verifier(verifier);
        let config = match identity {
            Some(identity) => builder.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(identity))),
            None => builder.with_no_client_auth(),
        };
        Ok(Ok(Self { config: config.into(), server_name }))
    }
}

/// The name of the variable that takes precedence, and its certificates. The order is that of the `vault` command,
/// which unlike its Go library prefers `CAPATH` to `CACERT_BYTES`.
fn trusted_certificates(environment: &Environment) -> Result<Option<(String, Vec<CertificateDer<'static>>)>, String> {
    let (None, Some(Variable { name, value })) = (environment.get("CACERT"), environment.get("CAPATH")) else {
        return Ok(file_or_bytes(environment, "CACERT")?.map(|(name, pem)| (name, certificates(&pem))));
    };
    let mut found = Vec::new();
    for entry in WalkDir::new(value) {
        let path = entry.map_err(|error| format!("{name}: {error}"))?.into_path();
        // A mounted ConfigMap has links to files, and one to a folder.
        if path.is_file() {
            found.extend(certificates(&plain::read(&path).map_err(|error| format!("{name}: {error}"))?));
        }
    }
    Ok(Some((name, found)))
}

fn client_identity(environment: &Environment, provider: &CryptoProvider) -> Result<Option<CertifiedKey>, String> {
    let ((chain_name, chain), (key_name, key)) =
        match (file_or_bytes(environment, "CLIENT_CERT")?, file_or_bytes(environment, "CLIENT_KEY")?) {
            (Some(chain), Some(key)) => (chain, key),
            (None, None) => return Ok(None),
            _ => {
                let (certificate, key) = (environment.name("CLIENT_CERT"), environment.name("CLIENT_KEY"));
                return Err(format!("{certificate} and {key} go together"));
            }
        };
    let chain = certificates(&chain);
    if chain.is_empty() {
        return Err(format!("{chain_name} holds no certificate in PEM"));
    }
    let key = PrivateKeyDer::from_pem_slice(decode(&key).as_bytes());
    let key = key.map_err(|_| format!("{key_name} holds no unencrypted key in PEM"))?;
    let key = provider.key_provider.load_private_key(key).map_err(|error| format!("{key_name}: {error}"))?;
    let identity = CertifiedKey::new(chain, key);
    // Other errors are for Vault to judge: unlike rustls, it takes a certificate of version 1.
    if identity.keys_match() == Err(InconsistentKeys::KeyMismatch.into()) {
        return Err(format!("{key_name} does not belong to {chain_name}"));
    }
    Ok(Some(identity))
}

type Content = Zeroizing<Vec<u8>>;

/// Returns the variable's name, with the content of the file that it names or else the value of its `_BYTES` variant.
fn file_or_bytes(environment: &Environment, suffix: &str) -> Result<Option<(String, Content)>, String> {
    let Some(Variable { name, value }) = environment.get(suffix) else {
        return Ok(environment
            .get(&format!("{suffix}_BYTES"))
            .map(|bytes| (bytes.name, bytes.value.into_bytes().into())));
    };
    // The path is not shown, since someone may have put a key in its place.
    let content = plain::read_unnamed(Path::new(&value));
    let content = content.map_err(|error| format!("the file in {name} cannot be read: {error}"))?;
    Ok(Some((name, content)))
}

fn decode(file: &[u8]) -> Zeroizing<String> {
    charcode::UTF_8.decode(file).0.into_owned().into()
}

/// As in Go, a block that cannot be read is skipped.
fn certificates(file: &[u8]) -> Vec<CertificateDer<'static>> {
    let text = decode(file);
    CertificateDer::pem_slice_iter(text.as_bytes()).flatten().filter(|der| inspect_certificate(der).is_ok()).collect()
}

fn to_pem<'a>(certificates: impl IntoIterator<Item = &'a CertificateDer<'a>>) -> String {
    let block =
        |der| format!("-----BEGIN CERTIFICATE-----\n{}\n-----END CERTIFICATE-----\n", BASE64_STANDARD.encode(der));
    certificates.into_iter().map(block).collect()
}

/// Judges a server's chain by Go's rules, as the `vault` command does. The verifier of rustls refuses a server's
/// certificate that has `CA:TRUE`, which `openssl req -x509` sets, and one that is trusted without its issuer.
#[derive(Debug)]
struct GoVerifier {
    /// The variable that the trusted certificates come from.
    source: String,
    verifier: Verifier,
    /// It decides what the core leaves undecided, such as a chain whose CA requires an explicit policy.
    fallback: Option<Arc<WebPkiServerVerifier>>,
    algorithms: WebPkiSupportedAlgorithms,
}

impl GoVerifier {
    fn new(
        source: String,
        trusted: Vec<CertificateDer<'static>>,
        provider: &Arc<CryptoProvider>,
    ) -> Result<Self, String> {
        if trusted.is_empty() {
            return Err(format!("{source} holds no certificate in PEM"));
        }
        let verifier = Verifier::new(to_pem(&trusted).as_bytes(), Purpose::Server);
        let verifier = verifier.map_err(|error| format!("{source}: {error}"))?;
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(trusted);
        let fallback = WebPkiServerVerifier::builder_with_provider(roots.into(), provider.clone()).build().ok();
        Ok(Self { source, verifier, fallback, algorithms: provider.signature_verification_algorithms })
    }
}

impl ServerCertVerifier for GoVerifier {
    fn verify_server_cert(
        &self,
        leaf: &CertificateDer,
        intermediates: &[CertificateDer],
        name: &ServerName,
        ocsp_response: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let refusal = |cause: String| {
            let cause = std::io::Error::other(format!("invalid peer certificate for {}: {cause}", self.source));
            Error::Other(rustls::OtherError(Arc::new(cause)))
        };
        let chain = to_pem([leaf].into_iter().chain(intermediates));
        let verifier = self.verifier.clone().allowed_hostnames([name.to_str()]);
        let verification = Timestamp::now().and_then(|now| verifier.verify(chain.as_bytes(), now));
        let verification = verification.map_err(|error| refusal(error.to_string()))?;
        if verification.verdict == VerificationVerdict::Undecided
            && let Some(fallback) = &self.fallback
            && let Ok(verified) = fallback.verify_server_cert(leaf, intermediates, name, ocsp_response, now)
        {
            return Ok(verified);
        }
        if !verification.ok {
            let first_error = verification.findings.into_iter().next();
            return Err(refusal(first_error.map(|finding| finding.message).unwrap_or_default()));
        }
        // The core's reader is forgiving. What it judged must be the certificate whose key signs the handshake.
        let fingerprint: String = Sha256::digest(leaf).iter().map(|byte| format!("{byte:02x}")).collect();
        if verification.certificate.fingerprint != fingerprint {
            return Err(refusal("the certificate is malformed".into()));
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        leaf: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls12_signature(message, leaf, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        leaf: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls13_signature(message, leaf, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
