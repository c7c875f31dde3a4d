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
use super::documents::{Document, is_meant_as_request, walk};
use super::text::offset_in;
use super::workloads::{self, PodKind, gather};
use super::{manifest, request_field};
use crate::error::InputError;
use crate::objects::{CertificateSigningRequest, PodCertificateRequest};
use crate::request::{Body, CsrInput, Input, KIND, POD_REQUEST_KIND, PodInput, Request, StoredCsr, Submission};
use crate::text::{listed, quoted};

/// The most kinds to count for an error message, which bounds its memory.
const MAX_KINDS: usize = 100;

/// The requests of one input, in its order. It derefs to a slice.
#[derive(Clone, Debug, Default)]
pub struct Requests {
    requests: Vec<Request>,
    skipped: usize,
}

/// One manifest within the JSON of a whole input.
struct ManifestText {
    json: Arc<String>,
    range: Range<usize>,
    origin: Origin,
    /// The manifest's version, or else that of its typed list. It is empty if neither states one.
    api_version: String,
    in_list: bool,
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
        let [request] = <[Request; 1]>::try_from(self.requests).map_err(|all| {
            InputError::call(format!("this call takes one request, but the input holds {}", all.len()))
        })?;
        Ok(request)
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

/// Finds the requests among other objects. Returns `None` if there is no Kubernetes object at all.
pub(super) fn split(json: String, origin: Origin) -> Result<Option<Requests>, InputError> {
    let json = Arc::new(json);
    let mut found = Requests::default();
    let mut other_kinds = Vec::<(String, usize)>::new();
    let mut has_list = false;
    let mut has_loose_pem = false;
    walk(&json, &mut |document| match document {
        Document::List(kind) => has_list |= kind.is_none_or(|kind| kind == KIND || kind == POD_REQUEST_KIND),
        Document::Scalar(text) => has_loose_pem |= text.contains("CERTIFICATE REQUEST-----"),
        Document::Object(object) => {
            let is_for_pod = PodKind::of(&object) == Some(PodKind::Request);
            if is_for_pod || is_meant_as_request(&object) {
                let start = offset_in(&json, object.json);
                let range = start..start + object.json.len();
                let (api_version, in_list) = (object.api_version, object.in_list);
                let text = Arc::new(ManifestText { json: json.clone(), range, origin, api_version, in_list });
                let body = if is_for_pod { Body::Pod(text, Arc::default()) } else { Body::Csr(text) };
                found.requests.push(Request { body, file: None, line: object.line, is_list_item: in_list });
                return;
            }
            found.skipped += 1;
            let Some(kind) = object.kind else { return };
            match other_kinds.binary_search_by(|(known, _)| known.as_str().cmp(kind)) {
                Ok(index) => other_kinds[index].1 += 1,
                Err(index) if other_kinds.len() < MAX_KINDS => other_kinds.insert(index, (kind.into(), 1)),
                Err(_) => {}
            }
        }
    })?;
    if found.iter().any(Request::is_for_pod) {
        let (workloads, count) = gather(&json, origin)?;
        let workloads = Arc::new(workloads);
        found.requests.iter_mut().for_each(|request| request.set_workloads(&workloads));
        found.skipped -= count;
    }

    if has_list || !found.is_empty() {
        if has_loose_pem {
            return Err(InputError::damaged(
                "there is a bare PEM request among the manifests: put it in a file of its own",
            ));
        }
        return Ok(Some(found));
    }
    if other_kinds.is_empty() {
        return Ok(None);
    }
    if matches!(&other_kinds[..], [(only, _)] if only == "Config") {
        return Err(InputError::no_request("this is a kubeconfig, not a certificate request"));
    }
    let held = listed(other_kinds.iter().map(|(kind, count)| format!("{count} of kind {}", quoted(kind))));
    Err(InputError::no_request(format!("there is no {KIND} here, only other objects: {held}")))
}
