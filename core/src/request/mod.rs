//! A request of any kind, before it is judged.

mod csr;
pub(crate) mod field;
pub(crate) mod lenient_base64;
mod mount;
mod pod_key;
pub(crate) mod secrets;
mod workloads;

use alloc::borrow::Cow;
use alloc::format;
use alloc::string::String;
use alloc::sync::Arc;
use core::fmt;
use core::panic::RefUnwindSafe;

pub(crate) use csr::{API_V1, API_V1BETA1, Api, KIND, Metadata, ParsedManifest, StoredCsr, Submission};
pub use mount::Mount;
pub(crate) use pod_key::{KeyFault, PodKey};
pub use secrets::contains_private_key;
pub(crate) use secrets::refuse_private_key;
use serde_json::{Map, Value};
pub use workloads::Workloads;

use crate::crypto::Crypto;
use crate::error::{InputError, InputErrorKind};
use crate::limits;
use crate::objects::{CertificateSigningRequest, PodCertificateRequest, RequestKind};
use crate::report::{RequestInfo, Source};
use crate::x509::{Csr, Proof, pem};

pub(crate) const POD_REQUEST_KIND: &str = "PodCertificateRequest";
const EXACT_PEM_RULE: &str = "the first PEM block must be a well-formed CERTIFICATE REQUEST";

/// One request, not yet judged.
#[derive(Clone)]
pub struct Request {
    pub(crate) body: Body,
    pub(crate) file: Option<Arc<str>>,
    pub(crate) line: usize,
    pub(crate) is_list_item: bool,
}

/// A request is parsed only when it is needed, so that a long List stays small and parses on all cores.
#[derive(Clone)]
pub(crate) enum Body {
    Csr(Arc<dyn CsrInput>),
    Pod(Arc<dyn PodInput>, Arc<Workloads>),
}

/// What the rules need to know of a request, by its kind.
#[allow(clippy::large_enum_variant)]
pub(crate) enum ParsedRequest<'a> {
    Csr(Submission<'a>),
    Pod(Cow<'a, PodCertificateRequest>, &'a Workloads),
}

/// An unparsed request of any kind.
pub(crate) trait Input: Send + Sync + RefUnwindSafe {
    /// Returns the manifest as it was given, or `None` for a bare request.
    fn object(&self) -> Result<Option<Map<String, Value>>, InputError> {
        Ok(None)
    }
}

pub(crate) trait CsrInput: Input {
    fn parse_csr(&self) -> Result<Submission<'_>, InputError>;
}

pub(crate) trait PodInput: Input {
    fn parse_pod(&self) -> Result<Cow<'_, PodCertificateRequest>, InputError>;
}

impl Request {
    /// A bare request from PKCS#10 in DER. A check reports it if it is malformed.
    pub fn from_der(der: &[u8]) -> Result<Self, InputError> {
        if der.len() > limits::REQUEST_BYTES {
            return Err(limits::request_too_large());
        }
        Ok(Self::new(Body::Csr(Arc::new(der.to_vec()))))
    }

    /// A bare request from PEM. As in the API server, only the first block counts, and it must be well formed.
    pub fn from_pem(pem: &[u8]) -> Result<Self, InputError> {
        if pem.len() > limits::REQUEST_BYTES {
            return Err(limits::request_too_large());
        }
        Self::from_der(&pem::decode_request(pem).ok_or_else(|| InputError::no_request(EXACT_PEM_RULE))?)
    }

    /// A CertificateSigningRequest from an API server.
    pub fn for_csr(object: CertificateSigningRequest) -> Self {
        Self::new(Body::Csr(Arc::new(StoredCsr { object, diagnose: |bytes| field::not_pem(bytes, EXACT_PEM_RULE) })))
    }

    /// A pod's request from an API server, with its Pod and the Services that may select that.
    pub fn for_pod(object: PodCertificateRequest, workloads: Workloads) -> Self {
        Self::new(Body::Pod(Arc::new(object), workloads.into()))
    }

    pub(crate) fn new(body: Body) -> Self {
        Self { body, file: None, line: 1, is_list_item: false }
    }

    /// Its kind. A bare request counts as a CertificateSigningRequest.
    #[doc(hidden)]
    pub fn kind(&self) -> RequestKind {
        match self.body {
            Body::Csr(_) => RequestKind::Csr,
            Body::Pod(..) => RequestKind::Pod,
        }
    }

    /// Whether it is a PodCertificateRequest.
    pub fn is_for_pod(&self) -> bool {
        self.kind() == RequestKind::Pod
    }

    /// Has a pod's request judged by these Pods and Services, in place of those of its own input.
    pub fn set_workloads(&mut self, workloads: &Arc<Workloads>) {
        if let Body::Pod(_, own) = &mut self.body {
            *own = workloads.clone();
        }
    }

    /// Decodes the request without judging it. Whatever can be read is read.
    pub fn inspect(&self, crypto: &dyn Crypto) -> Result<RequestInfo, InputError> {
        match self.parse()? {
            ParsedRequest::Csr(submission) => {
                let der = submission.into_der()?;
                let csr = Csr::read(&der)?;
                Ok(RequestInfo::new(&csr, csr.prove(crypto)))
            }
            ParsedRequest::Pod(object, _) => {
                PodKey::read(&object.spec, crypto).map(|key| key.info).map_err(InputError::damaged)
            }
        }
    }

    /// Whether the request shows that its requester holds the key. It asks `crypto` once at most.
    pub fn is_signature_valid(&self, crypto: &dyn Crypto) -> bool {
        match self.parse() {
            Ok(ParsedRequest::Csr(Submission { der: Some(der), .. })) => {
                Csr::parse(&der).is_ok_and(|csr| csr.prove(crypto) == Proof::Valid)
            }
            Ok(ParsedRequest::Pod(pod, _)) => PodKey::read(&pod.spec, crypto).is_ok_and(|key| key.info.signature_valid),
            _ => false,
        }
    }

    /// Where the request was read.
    pub fn source(&self) -> Source {
        Source { file: self.file.as_deref().map(String::from), line: self.line }
    }

    /// Adds where the request was read to an error about it. A fault of the CA is about no request in particular.
    pub fn locate(&self, error: InputError) -> InputError {
        if error.kind() == InputErrorKind::Authority { error } else { error.at(self.source()) }
    }

    /// Whether it is an item of a List, as `kubectl get` prints them.
    pub fn is_list_item(&self) -> bool {
        self.is_list_item
    }

    pub(crate) fn parse(&self) -> Result<ParsedRequest<'_>, InputError> {
        Ok(match &self.body {
            Body::Csr(input) => ParsedRequest::Csr(input.parse_csr()?),
            Body::Pod(input, workloads) => ParsedRequest::Pod(input.parse_pod()?, workloads),
        })
    }

    /// Parses the request for a call that takes only a CertificateSigningRequest or a bare request.
    pub(crate) fn open(&self) -> Result<Submission<'_>, InputError> {
        match &self.body {
            Body::Csr(input) => input.parse_csr(),
            Body::Pod(..) => {
                Err(InputError::call(format!("this is a {POD_REQUEST_KIND}, which is only checked and signed")))
            }
        }
    }

    /// Returns the manifest as it was given, or `None` for a bare request.
    pub(crate) fn object(&self) -> Result<Option<Map<String, Value>>, InputError> {
        match &self.body {
            Body::Csr(input) => input.object(),
            Body::Pod(input, _) => input.object(),
        }
    }
}

impl Input for PodCertificateRequest {
    fn object(&self) -> Result<Option<Map<String, Value>>, InputError> {
        Err(InputError::call("a pod's request that was given as a struct has no manifest"))
    }
}

impl PodInput for PodCertificateRequest {
    fn parse_pod(&self) -> Result<Cow<'_, PodCertificateRequest>, InputError> {
        Ok(Cow::Borrowed(self))
    }
}

/// Shows no content: a manifest may hold a private key by mistake.
impl fmt::Debug for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Request({})", self.source())
    }
}
