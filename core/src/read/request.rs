//! A request as it was found: bare, or inside a manifest.

use alloc::borrow::Cow;
use alloc::format;
use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::fmt;
use core::ops::{Deref, Range};

use serde_json::{Map, Value, json};

use super::bare::Bare;
use super::client_object::{Origin, parse_object};
use super::manifest::ParsedManifest;
use super::pod_key::PodKey;
use super::workloads::{self, POD_REQUEST_KIND, Workloads};
use super::{fields, request_field};
use crate::crypto::Crypto;
use crate::error::{InputError, InputErrorKind};
use crate::objects::{CertificateSigningRequest, PodCertificateRequest};
use crate::report::{Finding, RequestInfo, Source};
use crate::x509::{Csr, Proof};

/// The requests of one input, in its order. It derefs to a slice.
#[derive(Clone, Debug, Default)]
pub struct Requests {
    pub(super) requests: Vec<Request>,
    pub(super) skipped: usize,
}

/// One request, not yet judged.
#[derive(Clone)]
pub struct Request {
    pub(super) body: Body,
    /// Set for a pod's request, and for no other.
    pub(super) workloads: Option<Arc<Workloads>>,
    pub(super) file: Option<Arc<str>>,
    pub(super) line: usize,
}

#[derive(Clone)]
pub(super) enum Body {
    Bare(Bare),
    /// Left as text until it is needed, so that a long List stays small and parses on all cores.
    Manifest {
        json: Arc<String>,
        range: Range<usize>,
        origin: Origin,
        /// Its own, or else that of its typed list. Empty if neither states one.
        api_version: String,
        in_list: bool,
    },
    Stored(Arc<CertificateSigningRequest>),
    StoredForPod(Arc<PodCertificateRequest>),
}

/// All that the rules need to know of a request.
pub(crate) struct Submission<'a> {
    /// Whatever could be made out, even if the findings say that Kubernetes would not.
    pub(crate) der: Option<Cow<'a, [u8]>>,
    /// About `spec.request`, or the bare file.
    pub(crate) findings: Vec<Finding>,
    pub(crate) manifest: Option<ParsedManifest>,
}

impl<'a> Submission<'a> {
    pub(crate) fn into_der(self) -> Result<Cow<'a, [u8]>, InputError> {
        let cause = self.findings.iter().find(|finding| finding.is_error());
        self.der.ok_or_else(|| InputError::damaged(cause.map_or("there is no request", |finding| &finding.message)))
    }
}

impl Requests {
    /// Names the file that the requests came from, for their reports.
    #[must_use]
    pub fn in_file(mut self, name: &str) -> Self {
        let name = Arc::<str>::from(name);
        self.requests.iter_mut().for_each(|request| request.file = Some(name.clone()));
        self
    }

    /// How many objects of other kinds the input held.
    pub fn skipped(&self) -> usize {
        self.skipped
    }

    /// The only request, for calls that take one.
    pub fn single(self) -> Result<Request, InputError> {
        match <[Request; 1]>::try_from(self.requests) {
            Ok([request]) => Ok(request),
            Err(requests) => {
                Err(InputError::call(format!("this call takes one request, but the input holds {}", requests.len())))
            }
        }
    }

    pub(super) fn from_bare(found: Vec<Bare>) -> Self {
        let request = |bare: Bare| Request { line: bare.line, file: None, workloads: None, body: Body::Bare(bare) };
        Self { requests: found.into_iter().map(request).collect(), skipped: 0 }
    }
}

impl Deref for Requests {
    type Target = [Request];

    fn deref(&self) -> &[Request] {
        &self.requests
    }
}

impl IntoIterator for Requests {
    type Item = Request;
    type IntoIter = alloc::vec::IntoIter<Request>;

    fn into_iter(self) -> Self::IntoIter {
        self.requests.into_iter()
    }
}

impl Request {
    /// A pod's request from an API server, with its Pod and the Services that may select that.
    pub fn for_pod(object: PodCertificateRequest, workloads: Workloads) -> Self {
        Self { body: Body::StoredForPod(object.into()), workloads: Some(workloads.into()), file: None, line: 1 }
    }

    /// Whether it is a PodCertificateRequest.
    pub fn is_for_pod(&self) -> bool {
        self.workloads.is_some()
    }

    /// Has a pod's request judged by these Pods and Services, in place of those of its own input.
    pub fn set_workloads(&mut self, workloads: &Arc<Workloads>) {
        self.workloads = self.is_for_pod().then(|| workloads.clone());
    }

    /// Decodes the request without judging it. Whatever can be read is read.
    pub fn inspect(&self, crypto: &dyn Crypto) -> Result<RequestInfo, InputError> {
        if let Some((object, _)) = self.open_for_pod()? {
            return PodKey::read(&object.spec, crypto).map(|key| key.info).map_err(InputError::damaged);
        }
        let der = self.open()?.into_der()?;
        let csr =
            Csr::parse(&der).map_err(|cause| InputError::damaged(format!("the request cannot be parsed: {cause}")))?;
        Ok(RequestInfo::new(&csr, csr.prove(crypto)))
    }

    /// Whether the request shows that its requester holds the key. It asks `crypto` once at most.
    pub fn is_signature_valid(&self, crypto: &dyn Crypto) -> bool {
        if self.is_for_pod() {
            return self.inspect(crypto).is_ok_and(|info| info.signature_valid);
        }
        let der = self.open().ok().and_then(|submission| submission.der);
        der.is_some_and(|der| Csr::parse(&der).is_ok_and(|csr| csr.prove(crypto) == Proof::Valid))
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
        matches!(self.body, Body::Manifest { in_list: true, .. })
    }

    /// None for any other request.
    pub(crate) fn open_for_pod(&self) -> Result<Option<(Arc<PodCertificateRequest>, &Workloads)>, InputError> {
        let Some(workloads) = &self.workloads else { return Ok(None) };
        let object = match &self.body {
            Body::Manifest { json, range, origin, .. } => {
                Arc::new(workloads::decode(&json[range.clone()], *origin, POD_REQUEST_KIND)?)
            }
            Body::StoredForPod(object) => object.clone(),
            Body::Bare(_) | Body::Stored(_) => return Ok(None),
        };
        Ok(Some((object, workloads)))
    }

    pub(crate) fn open(&self) -> Result<Submission<'_>, InputError> {
        let wrong_kind = || InputError::call(format!("this is a {POD_REQUEST_KIND}, which is only checked and signed"));
        match &self.body {
            Body::StoredForPod(_) => Err(wrong_kind()),
            Body::Manifest { .. } if self.is_for_pod() => Err(wrong_kind()),
            Body::Bare(bare) => {
                let der = bare.der.as_ref().map_err(Clone::clone)?;
                Ok(Submission { der: Some(Cow::Borrowed(der)), findings: bare.warnings(), manifest: None })
            }
            Body::Manifest { json, range, origin, api_version, in_list } => {
                let object = parse_with_version(&json[range.clone()], *origin, api_version)?;
                let (manifest, request) = ParsedManifest::new(object, *origin == Origin::File && !in_list);
                let (der, findings) = request_field::read(request);
                Ok(Submission { der: der.map(Cow::Owned), findings, manifest: Some(manifest) })
            }
            Body::Stored(object) => {
                let (der, findings) = request_field::read_decoded(&object.spec.request);
                Ok(Submission { der: der.map(Cow::Owned), findings, manifest: Some(object.as_ref().into()) })
            }
        }
    }

    /// The manifest as it was given, with its list's version if it has none; None for a bare request.
    pub(crate) fn object(&self) -> Result<Option<Map<String, Value>>, InputError> {
        match &self.body {
            Body::Bare(_) => Ok(None),
            Body::Manifest { json, range, origin, api_version, .. } => {
                parse_with_version(&json[range.clone()], *origin, api_version).map(Some)
            }
            Body::Stored(object) => Ok(fields::object(json!(**object))),
            Body::StoredForPod(_) => {
                Err(InputError::call("a pod's request that was given as a struct has no manifest"))
            }
        }
    }
}

fn parse_with_version(json: &str, origin: Origin, api_version: &str) -> Result<Map<String, Value>, InputError> {
    let mut object = parse_object(json, origin)?;
    if !api_version.is_empty() && object.get("apiVersion").is_none_or(|own| own.is_null() || own == "") {
        object.insert("apiVersion".into(), api_version.into());
    }
    Ok(object)
}

/// For an object from an API server, which has validated it.
impl From<CertificateSigningRequest> for Request {
    fn from(object: CertificateSigningRequest) -> Self {
        Self { body: Body::Stored(Arc::new(object)), workloads: None, file: None, line: 1 }
    }
}

/// Shows no content: a manifest may hold a private key by mistake.
impl fmt::Debug for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Request({})", self.source())
    }
}
