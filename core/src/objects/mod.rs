//! The Kubernetes objects that a signer reads and writes, with only the fields that it needs.
//!
//! A host that has an object from an API server fills these in, and makes a [`Request`](crate::Request) of it
//! with `From`. They serialise as the API's JSON.

mod csr;

pub use csr::{CertificateSigningRequest, Condition, CsrSpec, CsrStatus, ObjectMeta, StatusChange};
