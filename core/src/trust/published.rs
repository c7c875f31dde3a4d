//! Checks that a signer's published bundle works for those who trust it, and that a new bundle may replace it.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::iter::successors;

use super::bundle::Bundler;
use super::chain::{CA, dates, judge_links};
use super::path::find_path;
use crate::crypto::Crypto;
use crate::error::InputError;
use crate::issue::Authority;
use crate::time::Timestamp;
use crate::x509::ParsedCertificate;

impl Bundler {
    /// Fails unless a peer that trusts this bundle would accept what `ca` issues at `now`, sent with its intermediates.
    ///
    /// As in Go, any CA of the bundle may end a chain. [`check_root_of`](Self::check_root_of) adds what OpenSSL demands.
    #[doc(hidden)]
    pub fn check_verifies(&self, ca: &Authority, now: Timestamp, crypto: &dyn Crypto) -> Result<(), InputError> {
        let ca = ca.valid_at(now);
        check_chain(&Vec::from_iter(ca.chain()), &self.cas, now, crypto).map_err(|problem| {
            InputError::authority(format!("the bundle does not verify the CA {}: {problem}", ca.certificate().name()))
        })
    }

    /// Fails unless the chain of `ca` leads to a root of this bundle that is valid at `now`.
    #[doc(hidden)]
    pub fn check_root_of(&self, ca: &Authority, now: Timestamp, crypto: &dyn Crypto) -> Result<(), InputError> {
        self.check_root(ca.valid_at(now).chain().collect(), now, crypto)
    }

    /// Fails unless every CA of this bundle that is valid at `now` leads to such a root.
    #[doc(hidden)]
    pub fn check_roots(&self, now: Timestamp, crypto: &dyn Crypto) -> Result<(), InputError> {
        let mut intermediates = self.cas.iter().filter(|ca| !ca.is_self_issued() && date_problem(ca, now).is_none());
        intermediates.try_for_each(|ca| self.check_root([ca].into(), now, crypto))
    }

    /// Fails if publishing this bundle in the place of `current` would break the certificates that are being issued.
    ///
    /// A CA file starts with the CA that signs, so `current` must have been read [in its order](Self::in_given_order).
    /// A CA that was extended with its old key is the same CA, and one that has expired needs no protection.
    #[doc(hidden)]
    pub fn check_replaces(&self, current: &Self, now: Timestamp, crypto: &dyn Crypto) -> Result<(), InputError> {
        let Some(signing) = current.signing_ca(now) else { return Ok(()) };
        let above = current.cas.iter().filter(|ca| ca.der != signing.der);
        let chain = Vec::from_iter([signing].into_iter().chain(above));
        let has_root = |bundle: &Self| bundle.check_root(chain.clone(), now, crypto).is_ok();
        let problem = match check_chain(&chain, &self.cas, now, crypto) {
            Err(problem) => problem,
            Ok(()) if has_root(current) && !has_root(self) => "it lacks that CA's root".into(),
            Ok(()) => return Ok(()),
        };
        // A CA and its successor usually have the same name.
        Err(InputError::authority(format!(
            "the file does not verify the CA {} from {}, which signs according to the published bundle: {problem}",
            signing.name(),
            signing.not_before
        )))
    }

    /// Returns the first CA that can sign at `now`, skipping those that are only there as another CA's issuer.
    fn signing_ca(&self, now: Timestamp) -> Option<&ParsedCertificate> {
        let issuer_of = |ca: &&ParsedCertificate| {
            let issuers = self.cas.iter().filter(|issuer| !ca.is_self_issued() && ca.is_issued_by(issuer));
            issuers.max_by_key(|issuer| (date_problem(issuer, now).is_none(), issuer.not_after))
        };
        let is_issuer =
            |ca: &ParsedCertificate| self.cas.iter().any(|lower| !lower.is_self_issued() && lower.is_issued_by(ca));
        let (first, rest) = self.cas.split_first()?;
        let mut candidates =
            [first].into_iter().chain(rest.iter().filter(|ca| is_same_ca(ca, first) || !is_issuer(ca)));
        // CAs may sign each other, so the walk up the issuers needs a limit.
        candidates.find(|ca| {
            successors(Some(*ca), issuer_of).take(self.cas.len()).all(|link| date_problem(link, now).is_none())
        })
    }

    fn check_root<'a>(
        &'a self,
        mut chain: Vec<&'a ParsedCertificate>,
        now: Timestamp,
        crypto: &dyn Crypto,
    ) -> Result<(), InputError> {
        let name = chain[0].name();
        let (roots, intermediates): (Vec<_>, Vec<_>) = self.cas.iter().partition(|ca| ca.is_self_issued());
        chain.extend(intermediates);
        check_chain(&chain, &Vec::from_iter(roots.into_iter().cloned()), now, crypto).map_err(|_| {
            InputError::authority(format!(
                "the bundle has no valid root for the CA {name}, so OpenSSL, Node.js and Python reject its certificates"
            ))
        })
    }
}

/// Fails unless `trusted` verifies the certificates that the first of `chain` issues, with the rest as intermediates.
fn check_chain(
    chain: &[&ParsedCertificate],
    trusted: &[ParsedCertificate],
    now: Timestamp,
    crypto: &dyn Crypto,
) -> Result<(), String> {
    let issuer = chain[0];
    let mut first_problem = None;
    for copy in trusted.iter().filter(|ca| is_same_ca(ca, issuer)) {
        let Some(problem) = date_problem(copy, now).or_else(|| why_narrower(copy, issuer)) else { return Ok(()) };
        first_problem.get_or_insert(problem);
    }
    if issuer.is_self_issued() {
        return Err(first_problem.unwrap_or_else(|| "it has no CA with that name and key".into()));
    }
    let problems = |path: &[&ParsedCertificate]| -> Vec<String> {
        // The issuer takes a leaf's place in the search, so each path length must allow one more CA.
        let too_short = path.iter().zip(1..).find(|(ca, below)| ca.path_length.is_some_and(|allowed| allowed < *below));
        let too_short = too_short.map(|(ca, _)| format!("the CA {} allows fewer CAs below it", ca.name()));
        let date_problems = [issuer].into_iter().chain(path.iter().copied()).filter_map(|ca| date_problem(ca, now));
        let link_problems = judge_links(issuer, path).into_iter().map(|finding| finding.message);
        date_problems.chain(link_problems).chain(too_short).collect()
    };
    let sent = Vec::from_iter(chain.iter().copied().filter(|ca| !ca.is_self_issued()).cloned());
    match find_path(&sent, trusted, &|path| problems(path).len(), crypto) {
        Ok(path) => problems(&path).into_iter().next().map_or(Ok(()), Err),
        Err(problem) => Err(first_problem.unwrap_or(problem)),
    }
}

/// A certificate names its issuer, so the key alone is not enough.
pub(crate) fn is_same_ca(one: &ParsedCertificate, other: &ParsedCertificate) -> bool {
    one.raw_key == other.raw_key && one.raw_subject == other.raw_subject
}

fn date_problem(ca: &ParsedCertificate, now: Timestamp) -> Option<String> {
    dates(ca, CA, format!("the CA {}", ca.name()), "", now).map(|finding| finding.message)
}

/// Says why another certificate of the same CA may not verify everything that `issuer` signs.
fn why_narrower(copy: &ParsedCertificate, issuer: &ParsedCertificate) -> Option<String> {
    let (theirs, ours) = (&copy.name_constraints, &issuer.name_constraints);
    let allows_names = (theirs.permitted.is_empty() || theirs.permitted == ours.permitted)
        && theirs.excluded.iter().all(|names| ours.excluded.contains(names));
    let what = if copy.key_id.as_ref().zip(issuer.key_id.as_ref()).is_some_and(|(theirs, ours)| theirs != ours) {
        // OpenSSL finds an issuer by this.
        "another key identifier"
    } else if !allows_names {
        "other name constraints"
    } else if !copy.has_extended_usage("any") && copy.extended_usages != issuer.extended_usages {
        "other extended usages"
    } else {
        return None;
    };
    Some(format!("its copy of that CA has {what}"))
}
