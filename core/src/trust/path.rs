//! Finding the way from a certificate to a trusted CA.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use crate::crypto::Portable;
use crate::report::{Code, Finding};
use crate::text::quoted;
use crate::x509::ParsedCertificate;
use crate::x509::chain::{End, MAX_CANDIDATES, Next, Step, walk};

/// The CAs above a leaf, the trusted one last.
pub(crate) type Path<'a> = Vec<&'a ParsedCertificate>;

/// The index of the trusted CAs among the walk's pools.
const TRUSTED: usize = 0;

/// Of the paths from the first of `presented` to one of `roots`, the one with the fewest `faults`;
/// or why there is none.
pub(crate) fn find_path<'a>(
    presented: &'a [ParsedCertificate],
    roots: &'a [ParsedCertificate],
    faults: &dyn Fn(&[&ParsedCertificate]) -> usize,
) -> Result<Path<'a>, String> {
    if roots.iter().any(|root| root.der == presented[0].der) {
        return Ok(Vec::new());
    }
    // Only if there is no sound path is a faulty one sought, to say what is wrong.
    search(presented, roots, faults, 0).or_else(|_| search(presented, roots, faults, usize::MAX))
}

/// Why Go would not reach a sound path that there is. It judges names and usages only once it has a whole path, and so
/// may spend all its tries below a CA that [`find_path`] leaves at once.
pub(super) fn why_go_gives_up(
    presented: &[ParsedCertificate],
    roots: &[ParsedCertificate],
    findings_of: &dyn Fn(&[&ParsedCertificate]) -> Vec<Finding>,
) -> Option<String> {
    let late = [Code::CaNameConstraint, Code::CertificateUsages, Code::PolicyUnchecked].map(Code::as_str);
    let end = walk(&presented[0], &[roots, &presented[1..]], &mut |Step { chain: path, child, parent, pool }| {
        let findings = findings_of(path);
        if findings.iter().any(|finding| !late.contains(&finding.code)) || !child.is_signed_by(parent, &Portable) {
            return Next::Skip;
        }
        match (pool, findings.is_empty()) {
            (TRUSTED, true) => Next::Stop,
            (TRUSTED, false) => Next::Skip,
            _ => Next::Climb,
        }
    });
    (end == End::GaveUp).then(|| explain(end, None, presented))
}

fn search<'a>(
    presented: &'a [ParsedCertificate],
    roots: &'a [ParsedCertificate],
    faults: &dyn Fn(&[&ParsedCertificate]) -> usize,
    most_faults: usize,
) -> Result<Path<'a>, String> {
    let mut best: Option<(usize, Path<'a>)> = None;
    let mut badly_signed = None;
    let end = walk(&presented[0], &[roots, &presented[1..]], &mut |Step { chain: path, child, parent, pool }| {
        if !child.is_signed_by(parent, &Portable) {
            badly_signed.get_or_insert(child);
            return Next::Skip;
        }
        let count = faults(path);
        if count > most_faults || best.as_ref().is_some_and(|(fewest, _)| count >= *fewest) {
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
