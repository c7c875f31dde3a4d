//! Path building: the search from a certificate up through its possible issuers.
//!
//! It follows `buildChains` in Go's `crypto/x509/verify.go`: depth first, in Go's order, and within Go's limit.

use alloc::vec::Vec;

use super::certificate::ParsedCertificate;

/// Go's `maxChainSignatureChecks`.
pub(crate) const MAX_CANDIDATES: usize = 100;

/// What the search should do after it has visited a chain.
pub(crate) enum Next {
    /// Try the issuers of its last CA.
    Climb,
    /// Try another CA in the place of its last.
    Skip,
    Stop,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum End {
    Finished,
    Stopped,
    /// There were more than [`MAX_CANDIDATES`] issuers to try.
    GaveUp,
}

/// A chain that has just grown by one CA.
pub(crate) struct Step<'s, 'a> {
    /// The CAs above the start, lowest first. The last is `parent`.
    pub(crate) chain: &'s [&'a ParsedCertificate],
    pub(crate) child: &'a ParsedCertificate,
    pub(crate) parent: &'a ParsedCertificate,
    /// The index of the pool that `parent` is from.
    pub(crate) pool: usize,
}

type Visit<'v, 'a> = dyn FnMut(Step<'_, 'a>) -> Next + 'v;

/// Visits the chains above `start` whose names match. `visit` must check the signatures.
pub(crate) fn walk<'a>(
    start: &'a ParsedCertificate,
    pools: &[&'a [ParsedCertificate]],
    visit: &mut Visit<'_, 'a>,
) -> End {
    Walk { pools, visit, chain: Vec::new(), tried: 0 }.climb(start)
}

struct Walk<'w, 'v, 'a> {
    pools: &'w [&'a [ParsedCertificate]],
    visit: &'w mut Visit<'v, 'a>,
    chain: Vec<&'a ParsedCertificate>,
    tried: usize,
}

impl<'a> Walk<'_, '_, 'a> {
    fn climb(&mut self, child: &'a ParsedCertificate) -> End {
        for (index, pool) in self.pools.iter().enumerate() {
            for parent in possible_issuers(child, pool) {
                self.tried += 1;
                if self.tried > MAX_CANDIDATES {
                    return End::GaveUp;
                }
                if is_in_chain(parent, &self.chain) {
                    continue;
                }
                self.chain.push(parent);
                let end = match (self.visit)(Step { chain: &self.chain, child, parent, pool: index }) {
                    Next::Climb => self.climb(parent),
                    Next::Skip => End::Finished,
                    Next::Stop => End::Stopped,
                };
                self.chain.pop();
                if end != End::Finished {
                    return end;
                }
            }
        }
        End::Finished
    }
}

/// Follows `findPotentialParents` in Go's `crypto/x509/cert_pool.go`, whose pools hold no certificate twice.
fn possible_issuers<'a>(child: &ParsedCertificate, pool: &'a [ParsedCertificate]) -> Vec<&'a ParsedCertificate> {
    let rank_of = |parent: &ParsedCertificate| match (&parent.key_id, &child.issuer_key_id) {
        (own, wanted) if own == wanted => 0,
        (None, _) | (_, None) => 1,
        _ => 2,
    };
    let mut found = Vec::<&ParsedCertificate>::new();
    for rank in 0..=2 {
        for parent in pool.iter().filter(|parent| parent.raw_subject == child.raw_issuer && rank_of(parent) == rank) {
            // The walk gives up before it would try more.
            if found.len() <= MAX_CANDIDATES && found.iter().all(|known| known.der != parent.der) {
                found.push(parent);
            }
        }
    }
    found
}

/// Follows Go's `alreadyInChain`. Go stops looking when only one of two certificates with the same subject and key has
/// alternative names, so the search may loop until it reaches its limit.
fn is_in_chain(candidate: &ParsedCertificate, chain: &[&ParsedCertificate]) -> bool {
    let duplicates =
        chain.iter().filter(|lower| lower.raw_subject == candidate.raw_subject && lower.raw_key == candidate.raw_key);
    duplicates
        .take_while(|lower| lower.alt_names.is_empty() == candidate.alt_names.is_empty())
        .any(|lower| lower.is_same_entity(candidate))
}
