//! Finding the requests among other objects.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::String;
use alloc::sync::Arc;

use super::client_object::Origin;
use super::documents::{Document, is_meant_as_request, walk};
use super::request::{ManifestText, Requests};
use super::workloads::{PodKind, gather};
use crate::error::InputError;
use crate::request::{Body, KIND, POD_REQUEST_KIND, Request};
use crate::text::{listed, quoted};

/// The most kinds to count for the error message, which bounds its memory.
const MAX_KINDS: usize = 100;

/// Returns `None` if there is no Kubernetes object at all.
pub(super) fn split(json: String, origin: Origin) -> Result<Option<Requests>, InputError> {
    let json = Arc::new(json);
    let mut found = Requests::default();
    let mut other_kinds = BTreeMap::<String, usize>::new();
    let mut has_list = false;
    let mut has_loose_pem = false;
    walk(&json, &mut |document| match document {
        Document::List(kind) => has_list |= kind.is_none_or(|kind| kind == KIND || kind == POD_REQUEST_KIND),
        Document::Scalar(text) => has_loose_pem |= text.contains("CERTIFICATE REQUEST-----"),
        Document::Object(object) => {
            let is_for_pod = PodKind::of(&object) == Some(PodKind::Request);
            if is_for_pod || is_meant_as_request(&object) {
                let start = object.json.as_ptr().addr() - json.as_ptr().addr();
                let range = start..start + object.json.len();
                let (api_version, in_list) = (object.api_version, object.in_list);
                let text = Arc::new(ManifestText { json: json.clone(), range, origin, api_version, in_list });
                let body = if is_for_pod { Body::Pod(text, Arc::default()) } else { Body::Csr(text) };
                found.requests.push(Request { body, file: None, line: object.line, is_list_item: in_list });
                return;
            }
            found.skipped += 1;
            if let Some(kind) = object.kind
                && (other_kinds.len() < MAX_KINDS || other_kinds.contains_key(kind))
            {
                *other_kinds.entry(kind.into()).or_default() += 1;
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
    if other_kinds.keys().eq(["Config"]) {
        return Err(InputError::no_request("this is a kubeconfig, not a certificate request"));
    }
    let held = listed(other_kinds.iter().map(|(kind, count)| format!("{count} of kind {}", quoted(kind))));
    Err(InputError::no_request(format!("there is no {KIND} here, only other objects: {held}")))
}
