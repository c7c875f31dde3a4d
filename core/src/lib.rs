//! Kubernetes' certificate signing, without `std`: parse a request, apply its signer's rules, and
//! issue the certificate that kube-controller-manager would.
//!
//! A [`Signer`] decides on each request. The crate has no clock, randomness, files or network, so the
//! caller passes the time and a random generator in.
//!
//! ```
//! use csrkit::{Authority, Decision, Options, Portable, Signer, Timestamp};
//!
//! # let manifest = std::fs::read("../examples/kubelet-serving.yaml")?;
//! let mut rng = getrandom::SysRng;
//! let now = Timestamp::from_unix(1_800_000_000)?;
//! let (ca, key) = Authority::throwaway(now, &mut rng, &Portable)?; // or: Authority::with_key
//! let signer = Signer::new(ca);
//!
//! let request = csrkit::read(&manifest)?.single()?;
//! match signer.decide(&request, &Options::new(), now, &mut rng, &Portable)? {
//!     Decision::Issue(unsigned) => println!("{}", unsigned.sign(&key, &mut rng)?.certificate.pem),
//!     Decision::Fail(_, condition) => panic!("mark it Failed: {}", condition.message),
//!     Decision::Refuse(why) | Decision::Leave(why) => panic!("write nothing: {why}"),
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The same can be done one step at a time: read, check, prepare, sign.
//!
//! ```
//! use csrkit::{Authority, KUBELET_SERVING, Options, Portable, Timestamp};
//!
//! # let manifest = std::fs::read("../examples/kubelet-serving.yaml")?;
//! let mut rng = getrandom::SysRng;
//! let now = Timestamp::from_unix(1_800_000_000)?;
//! let (ca, key) = Authority::throwaway(now, &mut rng, &Portable)?; // or: Authority::with_key
//! let options = Options::new().signer(KUBELET_SERVING);
//!
//! for request in csrkit::read(&manifest)? {
//!     let report = request.check(&options, &Portable)?; // every finding at once
//!     let checked = report.into_checked()?; // the only way to a `Checked`
//!     let unsigned = ca.prepare(&checked, now, &mut rng)?; // needs no key
//!     let certificate = unsigned.sign(&key, &mut rng)?; // or: finish(&signature, &Portable)
//!     assert!(certificate.pem.starts_with("-----BEGIN CERTIFICATE-----"));
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Without default features the crate is only the signing kernel, which takes exact input such as
//! [`Request::from_pem`] and [`Authority::from_pem`]. The README lists the features.

#![no_std]
#![forbid(unsafe_code)]
#![deny(missing_docs)]
// The kernel has helpers that only the tools call. Unused code is reported when all of them are built.
#![cfg_attr(not(all(feature = "ffi", feature = "host")), allow(dead_code, unreachable_pub, unused_imports))]

extern crate alloc;
#[cfg(any(feature = "std", test))]
extern crate std;

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;

// A module imports only from those listed after it. The tools come first, and each is a feature.
#[cfg(feature = "ffi-signing")]
#[doc(hidden)]
pub mod ffi;

#[cfg(feature = "doctor")]
#[doc(hidden)]
pub mod doctor;

#[cfg(feature = "inventory")]
#[doc(hidden)]
pub mod inventory;

#[cfg(feature = "kubeadm")]
mod kubeadm;

#[cfg(feature = "enroll")]
#[doc(hidden)]
pub mod enroll;

#[cfg(feature = "approval")]
mod approval;

#[cfg(feature = "trust")]
mod trust;

#[cfg(feature = "read")]
mod read;

// The kernel starts here.
mod signer;

mod issue;

mod rules;

mod request;

pub mod objects;

mod report;

mod x509;

mod crypto;

mod error;
mod json;
pub mod limits;
mod release;
#[cfg(feature = "schema")]
mod schema;
mod settings;
mod sort;
mod text;
mod time;
mod words;

#[cfg(feature = "approval")]
pub use approval::{AccessReview, ApprovalAction, ApprovalDecision, Approver, Nodes, Reserved, is_due_for_deletion};
#[cfg(feature = "aws-lc-rs")]
pub use crypto::AwsLc;
#[cfg(feature = "portable")]
pub use crypto::Portable;
pub use crypto::{Crypto, Curve, DynRng, Hash, KeyError, KeySigner, KeyType, PublicKey, Scheme, SigningKey};
#[cfg(feature = "enroll")]
pub use enroll::{
    Credential, IssueOptions, KubeconfigUpdate, NewRequest, PlainRequest, RenewalOptions, Server, Template,
    needs_renewal, renewal_time, rewrite_policy, rewrite_requests,
};
pub use error::{ErrorCode, InputError, InputErrorKind};
pub use issue::{Authority, CaKey, KeySource, NewCa, OutsideKey, Unsigned};
#[cfg(feature = "kubeadm")]
pub use kubeadm::{
    AuditedCertificate, Instruction, KubeadmConfig, NewFile, NodeRole, PkiAudit, PkiCheckOptions, PkiFolder,
    PkiInitOptions, PkiPlan, PkiRenewOptions, PkiSignOptions, RequiredAccess, RotateOptions, Rotation, RotationStep,
};
pub use rand_core;
#[cfg(feature = "read")]
pub use read::{
    Kubeconfig, ReadFile, Requests, SensitiveKind, read, read_object, read_public_key, read_subject_key,
    read_workloads, sensitive_kind,
};
#[cfg(feature = "inspect")]
pub use read::{
    Located, inspect_certificate, inspect_contents, inspect_kubeconfig, inspect_revocation_list, locate_contents,
};
pub use release::KubernetesVersion;
pub use report::{
    Certificate, CertificateInfo, Code as FindingCode, Contents, Finding, KeyInfo, KubeconfigInfo, Manifest, Purpose,
    Remedy, RequestInfo, RequestedExtension, RevocationListInfo, RevokedInfo, Severity, Source, Stage, State,
    SubjectAttribute, Unreadable, Verdict, VerificationVerdict,
};
pub use request::{Request, Workloads, contains_private_key};
pub use rules::{
    Alternative, CLIENT, Claims, KUBELET_CLIENT, KUBELET_SERVING, LEGACY_UNKNOWN, Options, Policy, Report,
};
pub use signer::{Checked, Decision, Error, Issued, Refused, Signer};
pub use text::printable;
pub use time::{Timestamp, describe_duration, parse_duration};
#[cfg(feature = "trust")]
pub use trust::{Bundle, Bundler, RevocationList, Revocations, Verification, Verifier};
pub use x509::USAGE_NAMES;
pub use zeroize::Zeroizing;

// Only csrkit's own hosts use the rest, and it may change in any release.
#[cfg(feature = "host")]
#[doc(hidden)]
pub use {
    approval::{DnsPattern, IpRange, NodeRules},
    kubeadm::{InstructionKind, StepCall, layout as pki_layout},
    read::File,
    request::Mount,
    rules::{Assessment, Coverage, is_custom_signer},
    signer::MissingNames,
    text::quote_for_shell,
    trust::{BundleInput, BundleOptions, ClusterTrustBundleOptions, PreparedRevocation, RevokeOptions, VerifyOptions},
    trust::{ClusterCas, bundle, revoke, verify},
};
