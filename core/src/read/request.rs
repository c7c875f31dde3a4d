//! The requests that a file holds: bare, or inside manifests.

use alloc::borrow::Cow;
use alloc::format;
use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::ops::{Deref, Range};

use serde_json::{Map, Value};

use super::bare::Bare;
use super::client_object::{Origin, parse_object};
use super::{manifest, request_field, workloads};
use crate::error::InputError;
use crate::objects::{CertificateSigningRequest, PodCertificateRequest};
use crate::request::{Body, CsrInput, Input, POD_REQUEST_KIND, PodInput, Request, StoredCsr, Submission};

/// The requests of one input, in its order. It derefs to a slice.
#[derive(Clone, Debug, Default)]
pub struct Requests {
    pub(super) requests: Vec<Request>,
    pub(super) skipped: usize,
}

/// One manifest within the JSON of a whole input.
pub(super) struct ManifestText {
    pub(super) json: Arc<String>,
    pub(super) range: Range<usize>,
    pub(super) origin: Origin,
    /// The manifest's version, or else that of its typed list. It is empty if neither states one.
    pub(super) api_version: String,
    pub(super) in_list: bool,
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
        let request = |bare: Bare| Request { line: bare.line, ..Request::new(Body::Csr(Arc::new(bare))) };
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

/// Like [`Request::for_csr`], but a check also says exactly what is wrong if `spec.request` is not PEM.
impl From<CertificateSigningRequest> for Request {
    fn from(object: CertificateSigningRequest) -> Self {
        Self::new(Body::Csr(Arc::new(StoredCsr { object, diagnose: request_field::diagnose })))
    }
}

impl Input for Bare {}

impl CsrInput for Bare {
    fn parse_csr(&self) -> Result<Submission<'_>, InputError> {
        let der = self.der.as_ref().map_err(Clone::clone)?;
        Ok(Submission { der: Some(Cow::Borrowed(der)), findings: self.warnings(), manifest: None })
    }
}

impl Input for ManifestText {
    fn object(&self) -> Result<Option<Map<String, Value>>, InputError> {
        let mut object = parse_object(&self.json[self.range.clone()], self.origin)?;
        if !self.api_version.is_empty() && object.get("apiVersion").is_none_or(|own| own.is_null() || own == "") {
            object.insert("apiVersion".into(), self.api_version.clone().into());
        }
        Ok(Some(object))
    }
}

impl CsrInput for ManifestText {
    fn parse_csr(&self) -> Result<Submission<'_>, InputError> {
        let needs_type = self.origin == Origin::File && !self.in_list;
        Ok(manifest::parse(self.object()?.unwrap_or_default(), needs_type))
    }
}

impl PodInput for ManifestText {
    fn parse_pod(&self) -> Result<Cow<'_, PodCertificateRequest>, InputError> {
        workloads::decode(&self.json[self.range.clone()], self.origin, POD_REQUEST_KIND).map(Cow::Owned)
    }
}
