//! The core's tests, in one program, so that a change links once.

mod advice;
mod approval;
mod authorities;
mod chains;
mod common;
mod conformance;
mod enrolment;
mod ffi;
mod findings;
mod forge;
mod inputs;
mod kubeadm;
mod listed;
mod pods;
mod policies;
mod policy_findings;
mod properties;
mod published;
mod releases;
mod rewriting;
mod robustness;
mod secrets;
mod signer;
mod signing;
mod subject_constraints;
mod trust;
