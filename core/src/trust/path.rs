//! Finds a path from a certificate to a trusted CA.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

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
    // If no path is valid, a faulty one shows what is wrong.
    search(presented, roots, faults, 0, crypto).or_else(|_| search(presented, roots, faults, usize::MAX, crypto))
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
    if best.is_empty() || !findings_of(&best).is_empty() {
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

fn search<'a>(
    presented: &'a [ParsedCertificate],
    roots: &'a [ParsedCertificate],
    faults: &dyn Fn(&[&ParsedCertificate]) -> usize,
    max_faults: usize,
    crypto: &dyn Crypto,
) -> Result<Path<'a>, String> {
    let mut best: Option<(usize, Path<'a>)> = None;
    let mut badly_signed = None;
    let end = walk(&presented[0], &[roots, &presented[1..]], &mut |Step { chain: path, child, parent, pool }| {
        if !child.is_signed_by(parent, crypto) {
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
