//! What Go refuses in a request that can still be read.

use alloc::string::String;
use alloc::vec::Vec;

/// Enough to show the kind of fault, without a report as long as the request.
const KEPT_PER_PART: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Part {
    Structure,
    Subject,
    AltNames,
    Extensions,
    Key,
    SignatureAlgorithm,
}

/// What one version of Go reads otherwise than the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Quirk {
    T61String,
    BmpString,
    TimeFraction,
    /// A small modulus, or a large exponent.
    RsaNumbers,
    RepeatedExtension,
    RewrittenUri,
}

#[derive(Debug)]
pub(crate) struct Defect {
    pub(crate) part: Part,
    pub(crate) problem: String,
}

#[derive(Default)]
pub(super) struct Defects(pub(super) Vec<Defect>);

impl Defects {
    pub(super) fn add(&mut self, part: Part, problem: impl Into<String>) {
        if self.0.iter().filter(|defect| defect.part == part).count() < KEPT_PER_PART {
            self.0.push(Defect { part, problem: problem.into() });
        }
    }
}
