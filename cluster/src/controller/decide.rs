//! The controller's decisions. They call no API server, so their tests need none.

use csrkit::objects::StatusChange;
use csrkit::{
    ApprovalDecision, Approver, AwsLc, Decision, InputError, Issued, Nodes, Options, Reserved, State, Timestamp,
};
use getrandom::SysRng;

use super::material::Material;
use crate::client::api::ApiError;
use crate::client::stored::{Csr, state, to_request};
use crate::runtime::Spelling;

/// After this many transient errors in a row, a request counts as stuck.
pub(super) const PATIENCE: u32 = 6;

/// What to do with an approved request.
pub(super) enum Signing {
    Issue(Box<Issued>, StatusChange),
    /// With the condition's message.
    Fail(String, StatusChange),
    /// Only a new CA or policy can help.
    Stuck(String),
    /// The key may work again.
    Retry(String),
    /// No CA here is for its signer.
    NotOurs,
}

/// What to do about a call that failed.
#[derive(Debug, PartialEq)]
pub(super) enum Recovery {
    /// Tell the requester, and keep trying.
    Stuck,
    Retry,
    /// After a lost race the watch brings the newer version first. A proxy may say 404 too, so there is a retry.
    RetryQuietly,
}

/// Only spares work and memory: the core refuses a request in any other state too.
pub(super) fn needs_work(csr: &Csr) -> bool {
    matches!(state(csr), State::Pending | State::Approved)
}

pub(super) fn signing(csr: &Csr, material: &Material, chain: bool, now: Timestamp) -> Signing {
    let Some((signer, key)) = material.signer(&csr.spec.signer_name) else { return Signing::NotOurs };
    let options = Options::new().signer(&csr.spec.signer_name).trust_requester(true);
    let decide = || -> Result<Signing, InputError> {
        Ok(match signer.decide(&to_request(csr), &options, now, &mut SysRng, &AwsLc)? {
            Decision::Issue(unsigned) => {
                let issued = unsigned.sign(key, &mut SysRng)?;
                let status = issued.status(chain);
                Signing::Issue(issued.into(), status)
            }
            Decision::Fail(_, failed) => Signing::Fail(failed.message.clone(), StatusChange::Condition(failed)),
            Decision::Refuse(refused) | Decision::Leave(refused) => Signing::Stuck(refused.to_string()),
        })
    };
    decide().unwrap_or_else(|error| match error.is_transient() {
        true => Signing::Retry(error.to_string()),
        false => Signing::Stuck(error.to_string()),
    })
}

/// The message names the flag that keeps a request pending.
pub(super) fn approval(
    csr: &Csr,
    material: &Material,
    nodes: &Nodes,
    reserved: Option<Reserved>,
    spelling: Spelling,
) -> Result<ApprovalDecision, InputError> {
    let approver = reserved.into_iter().fold(material.approver.clone(), Approver::reserved);
    let mut decision = approver.decide(&to_request(csr), nodes, &AwsLc)?;
    if let Some(flag) = decision.option.and_then(spelling) {
        decision.message = format!("{} ({flag})", decision.message);
    }
    Ok(decision)
}

pub(super) fn recovery(error: &ApiError, attempts: u32) -> Recovery {
    if error.is_lasting() || attempts >= PATIENCE {
        Recovery::Stuck
    } else if error.is_lost_race() {
        Recovery::RetryQuietly
    } else {
        Recovery::Retry
    }
}

#[cfg(test)]
mod tests {
    use std::rc::Rc;

    use csrkit::objects::Condition;
    use csrkit::{Authority, CLIENT, KUBELET_SERVING, LEGACY_UNKNOWN, Policy};
    use k8s_openapi::ByteString;

    use super::*;
    use crate::client::stored::change_status;

    const OWN: &str = "example.com/developer";
    const YEAR: i64 = 365 * 24 * 3600;

    fn at(seconds: i64) -> Timestamp {
        Timestamp::from_unix(1_800_000_000 + seconds).unwrap()
    }

    fn material() -> Material {
        let ca = Rc::new(Authority::throwaway(at(0), &mut SysRng, &AwsLc).unwrap());
        Material {
            cas: [CLIENT, LEGACY_UNKNOWN, OWN, "example.com/removed"].map(|name| (name.into(), ca.clone())).into(),
            policy: Some(Policy::read(include_bytes!("../../../examples/policies/developers.yaml")).unwrap()),
            approver: Approver::new(),
        }
    }

    fn pending(signer: &str, usage: &str) -> Csr {
        let mut csr = Csr::default();
        csr.metadata.name = Some("a".into());
        csr.spec.request = ByteString(include_bytes!("../../../examples/user.csr").into());
        csr.spec.signer_name = signer.into();
        csr.spec.usages = Some(vec![usage.into()]);
        csr.spec.username = Some("build-robot".into());
        csr
    }

    fn approved(signer: &str, usage: &str) -> Csr {
        let mut csr = pending(signer, usage);
        change_status(&mut csr, StatusChange::Condition(Condition::approved("")));
        csr
    }

    fn outcome(csr: &Csr, now: Timestamp) -> String {
        match signing(csr, &material(), false, now) {
            Signing::Issue(issued, _) => {
                format!("issue {:?}", Vec::from_iter(issued.trust_warnings().map(|one| one.code)))
            }
            Signing::Fail(message, _) => format!("fail: {message}"),
            Signing::Stuck(message) => format!("stuck: {message}"),
            Signing::Retry(message) => format!("retry: {message}"),
            Signing::NotOurs => "not ours".into(),
        }
    }

    #[test]
    fn only_what_is_approved_and_passes_its_signer_is_issued() {
        for (csr, start) in [
            (approved(CLIENT, "client auth"), "issue []"),
            (approved(OWN, "client auth"), "issue []"),
            (approved(LEGACY_UNKNOWN, "server auth"), "issue []"),
            (approved(CLIENT, "server auth"), "fail: invalid usage for client certificate: server auth"),
            (approved(CLIENT, "from v1beta1"), "fail: invalid usage"),
            (approved(KUBELET_SERVING, "server auth"), "not ours"),
            (approved("example.com/removed", "client auth"), "stuck: ignored"),
            (pending(CLIENT, "client auth"), "stuck: ignored"),
        ] {
            let found = outcome(&csr, at(0));
            assert!(found.starts_with(start), "{}: {found}", csr.spec.signer_name);
        }
    }

    #[test]
    fn a_fault_of_the_ca_is_told_and_never_fails_a_request() {
        let csr = approved(CLIENT, "client auth");
        assert_eq!(outcome(&csr, at(-YEAR)), r#"issue ["ca-not-yet-valid"]"#);
        assert!(outcome(&csr, at(11 * YEAR)).starts_with("stuck: the CA"));
    }

    #[test]
    fn a_request_needs_no_work_once_its_status_is_written() {
        for usage in ["client auth", "server auth"] {
            let mut csr = approved(CLIENT, usage);
            assert!(needs_work(&csr));
            let (Signing::Issue(_, status) | Signing::Fail(_, status)) = signing(&csr, &material(), false, at(0))
            else {
                panic!("{usage}")
            };
            change_status(&mut csr, status);
            assert!(!needs_work(&csr));
        }
    }

    #[test]
    fn an_error_is_told_if_it_lasts_or_keeps_coming() {
        for (code, attempts, expected) in [
            (Some(403), 0, Recovery::Stuck),
            (Some(409), 0, Recovery::RetryQuietly),
            (Some(503), PATIENCE - 1, Recovery::Retry),
            (None, PATIENCE, Recovery::Stuck),
        ] {
            assert_eq!(recovery(&ApiError::with_code(code), attempts), expected, "{code:?}");
        }
    }
}
