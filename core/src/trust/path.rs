//! Finds a path from a certificate to a trusted CA.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::ptr;

use crate::crypto::Crypto;
use crate::report::{Code, Finding};
use crate::text::quoted;
use crate::x509::ParsedCertificate;
use crate::x509::chain::{End, MAX_CANDIDATES, Next, Step, walk};

/// The CAs above a leaf, the trusted one last.
type Path<'a> = Vec<&'a ParsedCertificate>;

/// The index of the trusted CAs among the walk's pools.
const TRUSTED: usize = 0;

/// Finds the path with the fewest `faults` from the first of `presented` to one of `roots`, or says why there is none.
pub(crate) fn find_path<'a>(
    presented: &'a [ParsedCertificate],
    roots: &'a [ParsedCertificate],
    faults: &dyn Fn(&[&ParsedCertificate]) -> usize,
    crypto: &dyn Crypto,
) -> Result<Path<'a>, String> {
    if roots.iter().any(|root| root.der == presented[0].der) {
        return Ok(Vec::new());
    }
    let mut signatures = Signatures { crypto, checked: Vec::new() };
    // If no path is valid, a faulty one shows what is wrong.
    search(presented, roots, faults, 0, &mut signatures)
        .or_else(|_| search(presented, roots, faults, usize::MAX, &mut signatures))
}

/// Also fails if a valid path exists but Go would not reach it. Go checks names and usages only once it has a whole
/// path, so it may spend all its tries below a CA that [`find_path`] skips at once.
pub(super) fn find_path_like_go<'a>(
    presented: &'a [ParsedCertificate],
    roots: &'a [ParsedCertificate],
    findings_of: &dyn Fn(&[&ParsedCertificate]) -> Vec<Finding>,
    crypto: &dyn Crypto,
) -> Result<Path<'a>, String> {
    let best = find_path(presented, roots, &|path| findings_of(path).len(), crypto)?;
    if best.is_empty() || !has_many_candidates(presented, roots) || !findings_of(&best).is_empty() {
        return Ok(best);
    }
    let checked_last = [Code::CaNameConstraint, Code::CertificateUsages, Code::PolicyUnchecked];
    let end = walk(&presented[0], &[roots, &presented[1..]], &mut |Step { chain: path, child, parent, pool }| {
        let findings = findings_of(path);
        if findings.iter().any(|finding| !checked_last.contains(&finding.kind)) || !child.is_signed_by(parent, crypto) {
            return Next::Skip;
        }
        match (pool, findings.is_empty()) {
            (TRUSTED, true) => Next::Stop,
            (TRUSTED, false) => Next::Skip,
            _ => Next::Climb,
        }
    });
    if end == End::GaveUp { Err(explain(end, None, presented)) } else { Ok(best) }
}

/// Whether a walk that skips no CA would reach Go's limit. If not, no other walk does.
fn has_many_candidates(presented: &[ParsedCertificate], roots: &[ParsedCertificate]) -> bool {
    let mut visit = |step: Step<'_, '_>| if step.pool == TRUSTED { Next::Skip } else { Next::Climb };
    walk(&presented[0], &[roots, &presented[1..]], &mut visit) == End::GaveUp
}

/// Checks each signature once, however often the searches come to it.
struct Signatures<'c, 'a> {
    crypto: &'c dyn Crypto,
    checked: Vec<Link<'a>>,
}

struct Link<'a> {
    child: &'a ParsedCertificate,
    parent: &'a ParsedCertificate,
    is_signed: bool,
}

impl<'a> Signatures<'_, 'a> {
    fn is_signed(&mut self, child: &'a ParsedCertificate, parent: &'a ParsedCertificate) -> bool {
        if let Some(link) = self.checked.iter().find(|link| ptr::eq(link.child, child) && ptr::eq(link.parent, parent))
        {
            return link.is_signed;
        }
        self.checked.push_mut(Link { child, parent, is_signed: child.is_signed_by(parent, self.crypto) }).is_signed
    }
}

fn search<'a>(
    presented: &'a [ParsedCertificate],
    roots: &'a [ParsedCertificate],
    faults: &dyn Fn(&[&ParsedCertificate]) -> usize,
    max_faults: usize,
    signatures: &mut Signatures<'_, 'a>,
) -> Result<Path<'a>, String> {
    let mut best: Option<(usize, Path<'a>)> = None;
    let mut badly_signed = None;
    let end = walk(&presented[0], &[roots, &presented[1..]], &mut |Step { chain: path, child, parent, pool }| {
        if !signatures.is_signed(child, parent) {
            badly_signed.get_or_insert(child);
            return Next::Skip;
        }
        let count = faults(path);
        if count > max_faults || best.as_ref().is_some_and(|(fewest, _)| count >= *fewest) {
            return Next::Skip;
        }
        if pool != TRUSTED {
            return Next::Climb;
        }
        best = Some((count, path.to_vec()));
        if count == 0 { Next::Stop } else { Next::Skip }
    });
    best.map(|(_, path)| path).ok_or_else(|| explain(end, badly_signed, presented))
}

fn explain(end: End, badly_signed: Option<&ParsedCertificate>, presented: &[ParsedCertificate]) -> String {
    if end == End::GaveUp {
        return format!(
            "Go gives up after trying {MAX_CANDIDATES} CAs, and more than that have the names of its issuers"
        );
    }
    let Some(child) = badly_signed else {
        let top = presented.iter().rfind(|link| !link.is_self_issued()).unwrap_or(&presented[0]);
        return format!("none of the CAs is its issuer, {}", quoted(&top.issuer.describe()));
    };
    match child.signature.unknown_algorithm() {
        Some(algorithm) => format!("its chain is signed with {algorithm}, which Go does not verify"),
        None => format!(
            "a CA has the name of its issuer, {}, but another key has signed it",
            quoted(&child.issuer.describe())
        ),
    }
}
