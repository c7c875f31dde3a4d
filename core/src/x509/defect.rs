//! What Go refuses in a request that can still be read.

use alloc::string::String;
use alloc::vec::Vec;

/// This many defects show what is wrong, and keep the report from growing with the request.
const MAX_DEFECTS_PER_PART: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Part {
    Structure,
    Subject,
    AltNames,
    Extensions,
    Key,
    SignatureAlgorithm,
}

/// Something that versions of Go parse differently.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Quirk {
    T61String,
    BmpString,
    TimeFraction,
    /// A small modulus, or a large exponent.
    RsaNumbers,
    RepeatedExtension,
    RewrittenUri,
}

impl Quirk {
    pub(super) const ALL: [Self; 6] = [
        Self::T61String,
        Self::BmpString,
        Self::TimeFraction,
        Self::RsaNumbers,
        Self::RepeatedExtension,
        Self::RewrittenUri,
    ];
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
        if self.0.iter().filter(|defect| defect.part == part).count() < MAX_DEFECTS_PER_PART {
            self.0.push(Defect { part, problem: problem.into() });
        }
    }
}
