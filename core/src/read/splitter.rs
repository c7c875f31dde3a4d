//! Finding the requests among other objects.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec::Vec;

use super::client_object::Origin;
use super::documents::{Document, Object, is_meant_as_request, walk};
use super::manifest::KIND;
use super::request::{Body, Request, Requests};
use super::workloads::{POD_REQUEST_KIND, PodKind, Workloads};
use crate::error::InputError;
use crate::text::{listed, quoted};

/// More would be counted, not shown, in a message.
const MAX_KINDS: usize = 100;

/// None if there is no Kubernetes object at all.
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
                let body = Body::Manifest { json: json.clone(), range, origin, api_version, in_list };
                let workloads = is_for_pod.then(Arc::default);
                found.requests.push(Request { body, workloads, file: None, line: object.line });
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

/// The Pods and Services, and how many they are.
pub(super) fn gather(json: &str, origin: Origin) -> Result<(Workloads, usize), InputError> {
    let mut places = Vec::new();
    walk(json, &mut |document| {
        if let Document::Object(object @ Object { json: text, line, .. }) = document
            && let Some(kind @ (PodKind::Pod | PodKind::Service)) = PodKind::of(&object)
            && !is_meant_as_request(&object)
        {
            let start = text.as_ptr().addr() - json.as_ptr().addr();
            places.push((kind, start..start + text.len(), line));
        }
    })?;
    let count = places.len();
    Ok((Workloads::decode(places.into_iter().map(|(kind, range, line)| (kind, &json[range], line)), origin), count))
}
