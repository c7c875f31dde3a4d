//! The two forms of an ECDSA signature: DER in X.509, `r || s` for providers.

use alloc::vec::Vec;

use der::asn1::UintRef;
use der::{Decode, Encode, Sequence};

use super::Curve;

#[derive(Sequence)]
struct Signature<'a> {
    r: UintRef<'a>,
    s: UintRef<'a>,
}

pub(crate) fn der_to_fixed(curve: Curve, der: &[u8]) -> Option<Vec<u8>> {
    let Signature { r, s } = Signature::from_der(der).ok()?;
    let mut fixed = Vec::with_capacity(2 * curve.field_bytes());
    for half in [r.as_bytes(), s.as_bytes()] {
        fixed.resize(fixed.len() + curve.field_bytes().checked_sub(half.len())?, 0);
        fixed.extend_from_slice(half);
    }
    Some(fixed)
}

pub(crate) fn fixed_to_der(fixed: &[u8]) -> Option<Vec<u8>> {
    let (r, s) = fixed.split_at(fixed.len() / 2);
    Signature { r: UintRef::new(r).ok()?, s: UintRef::new(s).ok()? }.to_der().ok()
}
