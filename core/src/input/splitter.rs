//! Finding the CertificateSigningRequests among other objects.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::String;
use alloc::sync::Arc;

use super::client_object::Origin;
use super::documents::{Document, Object, is_meant_as_request, walk};
use super::manifest::KIND;
use super::request::{Body, Request, Requests};
use crate::error::InputError;
use crate::text::{listed, quoted};

/// More would be counted, not shown, in a message.
const MOST_KINDS: usize = 100;

/// None if there is no Kubernetes object at all.
pub(super) fn split(json: String, origin: Origin) -> Result<Option<Requests>, InputError> {
    let json = Arc::new(json);
    let mut found = Requests::default();
    let mut other_kinds = BTreeMap::<String, usize>::new();
    let mut has_list = false;
    let mut has_loose_pem = false;
    walk(&json, &mut |document| match document {
        Document::List(kind) => has_list |= kind.is_none_or(|kind| kind == KIND),
        Document::Scalar(text) => has_loose_pem |= text.contains("CERTIFICATE REQUEST-----"),
        Document::Object(object) if is_meant_as_request(&object) => {
            let start = object.json.as_ptr().addr() - json.as_ptr().addr();
            let range = start..start + object.json.len();
            let body = Body::Manifest { json: json.clone(), range, origin, in_list: object.in_list };
            found.requests.push(Request { body, file: None, line: object.line });
        }
        Document::Object(Object { kind, .. }) => {
            found.skipped += 1;
            if let Some(kind) = kind
                && (other_kinds.len() < MOST_KINDS || other_kinds.contains_key(kind))
            {
                *other_kinds.entry(kind.into()).or_default() += 1;
            }
        }
    })?;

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
