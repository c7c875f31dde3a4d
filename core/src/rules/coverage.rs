//! Whether a check of many requests passes, and whether it has judged anything at all.

use alloc::collections::BTreeSet;
use alloc::format;
use alloc::string::String;

use super::options::Options;
use super::report::{Facts, KindFacts, Report};
use crate::error::InputError;
use crate::report::{State, Verdict};

/// What one report means for the check as a whole.
#[doc(hidden)]
#[derive(Debug)]
pub struct Assessment {
    /// Whether the check may still succeed.
    pub is_ok: bool,
    /// The signer of a request that is passed over, because it is in a List and the call does not serve it.
    pub other_signer: Option<String>,
    /// Whether to say that the request is stuck. A call that names its signers has no opinion on the others' requests.
    pub shows_setback: bool,
    is_about_pod: bool,
}

/// How much of an input was judged, so that success is not taken as an all-clear for the rest.
#[doc(hidden)]
#[derive(Debug, Default)]
pub struct Coverage {
    /// How many requests and mounts were judged.
    pub judged: usize,
    /// How many were passed over.
    pub passed_over: usize,
    /// The signers of those that were passed over.
    pub other_signers: BTreeSet<String>,
    has_pods: bool,
}

impl Report {
    /// A strict check fails on any request that it passes over, unless that already has its certificate.
    #[doc(hidden)]
    pub fn assess(&self) -> Assessment {
        let Facts { options, is_list_item, .. } = &*self.facts;
        let is_passed_over = *is_list_item && self.is_for_another_signer();
        Assessment {
            is_ok: if is_passed_over { !options.strict || self.state == Some(State::Issued) } else { self.ok },
            other_signer: if is_passed_over { self.signer_name.clone() } else { None },
            shows_setback: !is_passed_over || options.policy.is_none() && options.signer.is_none(),
            is_about_pod: matches!(self.facts.kind, KindFacts::Pod(_)),
        }
    }

    /// Whether the request is another signer's business, so that a host may pass over it in a cluster's List.
    ///
    /// A pod's signer in the domain of one of the policy's, or above or below it, is not: the policy has probably
    /// dropped or renamed it.
    #[doc(hidden)]
    pub fn is_for_another_signer(&self) -> bool {
        let Facts { spec, options, kind, .. } = &*self.facts;
        let is_in_policys_domain = || {
            let mut names = options.policy.iter().flat_map(|policy| policy.signer_names());
            names.any(|name| is_in_domain_of(name, &spec.signer_name) || is_in_domain_of(&spec.signer_name, name))
        };
        match (kind, spec.signer()) {
            _ if matches!(self.verdict, Verdict::Invalid | Verdict::Forbidden) => false,
            _ if !spec.is_served(options) => true,
            _ if spec.custom.is_some() => false,
            (KindFacts::Pod(_), _) => !is_in_policys_domain(),
            (KindFacts::Csr(_), Some(_)) if options.policy.is_some() => true,
            (KindFacts::Csr(_), Some(_)) => {
                self.verdict == Verdict::Accepted && spec.unnamed_unguarded_signer(options).is_some()
            }
            // Nobody serves a misspelt built-in signer.
            (KindFacts::Csr(_), None) => domain_of(&spec.signer_name) != "kubernetes.io",
        }
    }
}

impl Coverage {
    /// Counts one request or mount.
    pub fn add(&mut self, assessment: Assessment) {
        self.has_pods |= assessment.is_about_pod;
        match assessment.other_signer {
            Some(signer) => {
                self.passed_over += 1;
                self.other_signers.insert(signer);
            }
            None => self.judged += 1,
        }
    }

    /// Whether the check fails even with no request to its signers, because it is strict and its policy has a finding.
    pub fn fails_on_policy(options: &Options) -> bool {
        options.strict && options.policy.iter().any(|policy| policy.findings().next().is_some())
    }

    /// Fails if nothing was judged although something should have been. A healthy cluster may have no
    /// CertificateSigningRequest, or only other signers', so that alone is no error.
    pub fn require_any_judged(&self, options: &Options, has_unread_mounts: bool) -> Result<(), InputError> {
        let error = |reason| InputError::no_request(format!("nothing was judged: {reason}"));
        Err(match (options.policy.is_some(), self.has_pods) {
            _ if self.judged > 0 => return Ok(()),
            (true, true) => error("no Pod here uses a signer that this call serves"),
            (false, true) => error("only a policy says what a pod gets, so give one").with_option("policy"),
            (true, false) if self.passed_over == 0 => {
                error("the input has no request, and no running Pod that mounts a certificate")
            }
            (false, false) if has_unread_mounts => {
                error("the input has no request; to judge its Pods, give a policy").with_option("policy")
            }
            _ => return Ok(()),
        })
    }
}

fn domain_of(signer: &str) -> &str {
    signer.split('/').next().unwrap_or_default()
}

fn is_in_domain_of(signer: &str, other: &str) -> bool {
    domain_of(signer).strip_suffix(domain_of(other)).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
}
