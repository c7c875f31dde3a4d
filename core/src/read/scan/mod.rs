//! The scanner, which alone decides what a file holds. Every reader is a selection of the items that it yields.

mod cluster;
mod item;
mod objects;
mod scanner;

pub(crate) use cluster::{ClusterObject, Listed, each_object};
pub(crate) use item::{Item, Location, PemSummary};
pub use objects::ReadFile;
pub(crate) use objects::scan_object;
use scanner::{Scanner, is_der_without};
pub(crate) use scanner::{Visit, scan_key};

use super::armor::Content;
use super::kubeconfig::Kubeconfig;
use crate::error::InputError;
use crate::limits;

/// Visits each item of a file in order, and keeps none. `read` opens the files that a kubeconfig names.
///
/// An error means that some items were not visited.
pub(crate) fn scan(file: &[u8], read: Option<ReadFile<'_>>, visit: Visit<'_>) -> Result<(), InputError> {
    if file.len() > limits::INPUT_BYTES {
        return Err(limits::input_too_large());
    }
    let mut scanner = Scanner::new(visit);
    let kubeconfig = if is_der_without(file, "clusters") { None } else { Kubeconfig::detect(file) };
    match kubeconfig {
        Some(Ok(kubeconfig)) => scanner.kubeconfig(kubeconfig, read),
        Some(Err(error)) => {
            scanner.emit(Item::Damaged(Content::Other, error));
            scanner.unstructured(file);
        }
        None => scanner.documents(file)?,
    }
    scanner.finish()
}
