//! The controller's decisions. They call no API server, so their tests need none.

use std::sync::Arc;

use csrkit::objects::Condition;
use csrkit::{
    ApprovalDecision, Approver, AwsLc, Decision, InputError, Issued, Nodes, Options, Request, Reserved, Timestamp,
    Unsigned,
};
use getrandom::SysRng;

use crate::controller::ca::Ca;
use crate::controller::material::Material;
use crate::runtime::Spelling;

/// What to do with an approved request.
pub(super) enum Signing {
    Issue(Arc<Ca>, Box<Unsigned<Issued>>),
    Fail(Condition),
    /// Only a new CA or policy can help, or a key that opens.
    Stuck(String),
    /// The clock or the source of randomness may work again.
    Retry(String),
    NoCa,
}

pub(super) fn signing(request: &Request, signer_name: &str, material: &Material, now: Timestamp) -> Signing {
    let ca = match material.cas.get(signer_name) {
        Some(Ok(ca)) => ca,
        Some(Err(error)) => return Signing::Stuck(error.to_string()),
        None => return Signing::NoCa,
    };
    let signer = material.signer(signer_name, ca);
    let options = Options::new().signer(signer_name).trust_requester(true);
    let decide = || -> Result<Signing, InputError> {
        Ok(match signer.decide(request, &options, now, &mut SysRng, &AwsLc)? {
            Decision::Issue(unsigned) => Signing::Issue(ca.clone(), unsigned.into()),
            Decision::Fail(_, failed) => Signing::Fail(failed),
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
    request: &Request,
    material: &Material,
    nodes: &Nodes,
    reserved: Option<Reserved>,
    spelling: Spelling,
) -> Result<ApprovalDecision, InputError> {
    let approver = reserved.into_iter().fold(material.approver.clone(), Approver::reserved);
    let mut decision = approver.decide(request, nodes, &AwsLc)?;
    if let Some(flag) = decision.option.and_then(spelling) {
        decision.message = format!("{} ({flag})", decision.message);
    }
    Ok(decision)
}

#[cfg(test)]
mod tests {
    use csrkit::objects::CertificateSigningRequest as Csr;
    use csrkit::{Authority, CLIENT, CaKey, KUBELET_SERVING, LEGACY_UNKNOWN, Policy};

    use futures_util::FutureExt;

    use super::*;

    const OWN: &str = "example.com/developer";
    const YEAR: i64 = 365 * 24 * 3600;

    fn at(seconds: i64) -> Timestamp {
        Timestamp::from_unix(1_800_000_000 + seconds).unwrap()
    }

    fn material() -> Material {
        let (authority, key) = Authority::throwaway(at(0), &mut SysRng, &AwsLc).unwrap();
        let ca = Ok(Ca::new(authority, CaKey::Loaded(key)));
        Material {
            cas: [CLIENT, LEGACY_UNKNOWN, OWN, "example.com/removed"].map(|name| (name.into(), ca.clone())).into(),
            policy: Some(Policy::read(include_bytes!("../../../../examples/policies/developers.yaml")).unwrap()),
            approver: Approver::new(),
        }
    }

    fn pending(signer: &str, usage: &str) -> Csr {
        let mut csr = Csr::default();
        csr.metadata.name = "a".into();
        csr.spec.request = include_bytes!("../../../../examples/user.csr").into();
        csr.spec.signer_name = signer.into();
        csr.spec.usages = vec![usage.into()];
        csr.spec.username = "build-robot".into();
        csr
    }

    fn approved(signer: &str, usage: &str) -> Csr {
        let mut csr = pending(signer, usage);
        csr.status.conditions.push(Condition::approved(""));
        csr
    }

    fn outcome(csr: &Csr, now: Timestamp) -> String {
        match signing(&csr.clone().into(), &csr.spec.signer_name, &material(), now) {
            Signing::Issue(ca, unsigned) => {
                let issued = ca.sign(*unsigned).now_or_never().unwrap().unwrap();
                format!("issue {:?}", Vec::from_iter(issued.trust_warnings().map(|one| one.code)))
            }
            Signing::Fail(condition) => format!("fail: {}", condition.message),
            Signing::Stuck(message) => format!("stuck: {message}"),
            Signing::Retry(message) => format!("retry: {message}"),
            Signing::NoCa => "not ours".into(),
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
}
