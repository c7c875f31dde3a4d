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

#![no_std]
#![forbid(unsafe_code)]
#![deny(missing_docs)]

extern crate alloc;
#[cfg(any(feature = "std", test))]
extern crate std;

// A module imports only from those below it.
pub mod ffi;

pub mod doctor;

pub mod inventory;

mod kubeadm;

#[doc(hidden)]
pub mod enroll;

mod approval;

mod trust;

mod read;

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
mod text;
mod time;
mod words;

pub use approval::{AccessReview, ApprovalAction, ApprovalDecision, Approver, Nodes, Reserved, is_due_for_deletion};
#[cfg(feature = "aws-lc-rs")]
pub use crypto::AwsLc;
#[cfg(feature = "portable")]
pub use crypto::Portable;
pub use crypto::{Crypto, Curve, DynRng, Hash, KeyError, KeySigner, KeyType, PublicKey, Scheme, SigningKey};
pub use enroll::{
    Credential, KubeconfigUpdate, NewRequest, Server, Template, renewal_time, rewrite_policy, rewrite_requests,
};
pub use error::{ErrorCode, InputError, InputErrorKind};
pub use issue::{Authority, CaKey, KeySource, NewCa, OutsideKey, Unsigned};
pub use kubeadm::{
    AuditedCertificate, Instruction, KubeadmConfig, NewFile, NodeRole, PkiAudit, PkiCheckOptions, PkiFolder,
    PkiInitOptions, PkiPlan, PkiRenewOptions, PkiSignOptions, RequiredAccess, RotateOptions, Rotation, RotationStep,
};
#[doc(hidden)]
pub use kubeadm::{InstructionKind, StepCall, layout as pki_layout};
pub use rand_core;
pub use read::{
    Kubeconfig, Located, ReadFile, Requests, SensitiveKind, inspect_certificate, inspect_contents, inspect_kubeconfig,
    inspect_revocation_list, locate_contents, read, read_object, read_public_key, read_subject_key, read_workloads,
    sensitive_kind,
};
pub use release::KubernetesVersion;
pub use report::{
    Certificate, CertificateInfo, Code as FindingCode, Contents, Finding, KeyInfo, KubeconfigInfo, Manifest, Purpose,
    Remedy, RequestInfo, RequestedExtension, RevocationListInfo, RevokedInfo, Severity, Source, Stage, State,
    SubjectAttribute, Unreadable, Verdict, VerificationVerdict,
};
pub use request::{Mount, Request, Workloads, contains_private_key};
pub use rules::{
    Alternative, Assessment, CLIENT, Coverage, KUBELET_CLIENT, KUBELET_SERVING, LEGACY_UNKNOWN, Options, Policy, Report,
};
pub use signer::{Checked, Decision, Error, Issued, MissingNames, Refused, Signer};
pub use text::printable;
pub use time::{Timestamp, describe_duration, parse_duration};
pub use trust::{Bundle, Bundler, ClusterCas, RevocationList, Revocations, Verification, Verifier};
pub use x509::USAGE_NAMES;
pub use zeroize::Zeroizing;

// Only csrkit's own hosts use these.
#[doc(hidden)]
pub use approval::{DnsPattern, IpRange, NodeRules};
#[doc(hidden)]
pub use read::File;
#[doc(hidden)]
pub use rules::is_custom_signer;
#[doc(hidden)]
pub use text::quote_for_shell;
#[doc(hidden)]
pub use trust::{
    BundleInput, BundleOptions, ClusterTrustBundleOptions, PreparedRevocation, RevokeOptions, VerifyOptions, bundle,
    revoke, verify,
};
