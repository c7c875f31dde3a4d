//! The certificates of a CA's file, and the chains among them.

use alloc::format;
use alloc::sync::Arc;
use alloc::vec;
use alloc::vec::Vec;
use core::cmp::Reverse;

use crate::crypto::PublicKey;
use crate::error::{ErrorCode, InputError};
use crate::x509::ParsedCertificate;
use crate::x509::chain::{End, Next, Step, walk};

/// One or more certificates in their file's order: a CA, its chain, or a rotation bundle.
#[derive(Clone, Debug)]
pub(crate) struct CaFile(pub(crate) Arc<[ParsedCertificate]>);

impl CaFile {
    pub(crate) fn public_keys(&self) -> impl Iterator<Item = &PublicKey> {
        self.0.iter().filter_map(|certificate| certificate.key.as_ref().ok())
    }

    pub(crate) fn key_mismatch(&self) -> InputError {
        let message = match &*self.0 {
            [only] => format!("the key does not match the CA certificate {}", only.name()),
            all => format!("the key does not match any of the {} certificates in the CA file", all.len()),
        };
        InputError::new(ErrorCode::KeyMismatch, message)
    }

    /// Returns a chain even if it is incomplete, as among CAs that only sign each other, since their limits still apply.
    pub(super) fn any_chain(&self, start: usize) -> Vec<usize> {
        self.complete_chain(start, |_| true).unwrap_or_else(|longest| longest)
    }

    /// Finds the first chain of acceptable CAs that ends at a root, or at a CA whose issuer is not in the file.
    ///
    /// The error is the longest chain that was tried. The file is the caller's own, so no signature is checked.
    pub(super) fn complete_chain(
        &self,
        start: usize,
        is_acceptable: impl Fn(&ParsedCertificate) -> bool,
    ) -> Result<Vec<usize>, Vec<usize>> {
        let file = &*self.0;
        let own = &file[start];
        let is_top = |ca: &ParsedCertificate| ca.is_self_issued() || !file.iter().any(|parent| ca.is_issued_by(parent));
        let mut chain = vec![start];
        if is_top(own) {
            return Ok(chain);
        }
        let end = walk(own, &[file], &mut |Step { chain: above, child, parent, .. }| {
            if parent.der == own.der || !child.is_issued_by(parent) || !is_acceptable(parent) {
                return Next::Skip;
            }
            let is_complete = is_top(parent);
            if is_complete || above.len() >= chain.len() {
                chain.truncate(1);
                chain.extend(above.iter().filter_map(|ca| file.element_offset(ca)));
            }
            if is_complete { Next::Stop } else { Next::Climb }
        });
        if end == End::Stopped { Ok(chain) } else { Err(chain) }
    }

    pub(super) fn longest_lasting_first(&self) -> Vec<usize> {
        let mut indices = Vec::from_iter(0..self.0.len());
        indices.sort_by_key(|index| Reverse(self.0[*index].not_after));
        indices
    }
}
