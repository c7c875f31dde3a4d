//! Signs an approved request, refuses it, or reports why it must wait.

use std::sync::Arc;

use csrkit::objects::{Condition, RequestKind, StatusChange};
use csrkit::{AwsLc, Decision, Issued, Options, Request, Timestamp, Unsigned};
use getrandom::SysRng;

use super::ca::Ca;
use super::config::LoadedConfig;
use super::context::Context;
use super::key_health;
use super::metrics::Wait;
use super::runner::{MAX_QUIET_RETRIES, Next, Turn};
use super::trust::Hold;
use crate::client::error::ApiError;

/// These retries take over a second, in which another program may sign for a signer that has no CA here.
const MAX_RETRIES_WITHOUT_CA: u32 = 3;

pub(super) enum Signing {
    Issue(Arc<Ca>, Box<Unsigned<Issued>>),
    Fail(Condition),
    /// The policy gives this Pod no certificate as it is now.
    NotAllowed(String),
    /// Only a change to the CA or the policy can help.
    Stuck(String),
    /// The clock or the source of randomness may work again.
    Retry(String),
    NoCa,
}

impl Signing {
    pub(super) fn decide(
        request: &Request,
        signer_name: &str,
        created: Option<Timestamp>,
        context: &Context<'_>,
    ) -> Self {
        match context.now(created) {
            Ok(now) => decide_at(request, signer_name, &context.config(), now),
            Err(error) => Self::Retry(error.to_string()),
        }
    }

    pub(super) async fn carry_out(
        self,
        context: &Context<'_>,
        requester: &str,
        write: impl AsyncFn(StatusChange) -> Result<(), ApiError>,
        turn: &mut Turn<'_>,
    ) -> Next {
        let signer = turn.signer;
        if let Self::Issue(ca, _) = &self {
            match context.published.get(signer).and_then(|trust| trust.hold(ca)) {
                Some(Hold::Silent) => return turn.wait_silently(Wait::Queued),
                Some(Hold::Reported(reason)) => return turn.stuck(Wait::CannotSign, &reason, Next::Wait).await,
                None => {}
            }
        }
        match self {
            Self::Issue(ca, unsigned) => match ca.sign(*unsigned).await {
                Ok(issued) => {
                    key_health::note_success(context, signer, &ca);
                    turn.write_certificate(&issued, requester, write(issued.status(context.settings.chain))).await
                }
                Err(error) => {
                    context.metrics.set_key_up(signer, false);
                    turn.stuck(Wait::CannotSign, &error.to_string(), Next::Retry).await
                }
            },
            Self::Fail(condition) => {
                // The Event comes first, since a refused request has no next turn.
                if !turn.write_event(&condition.reason, &condition.message).await && turn.attempts() < MAX_QUIET_RETRIES
                {
                    return Next::Retry;
                }
                if let Err(error) = write(StatusChange::Condition(condition.clone())).await {
                    return turn.after_error(Wait::CannotSign, &error).await;
                }
                turn.log(if condition.r#type == "Denied" { "denied" } else { "failed" }, &condition.message);
                Next::Refused
            }
            Self::NotAllowed(message) => turn.stuck(Wait::NotAllowed, &message, Next::Wait).await,
            Self::Stuck(message) => turn.stuck(Wait::CannotSign, &message, Next::Wait).await,
            Self::Retry(message) => turn.stuck(Wait::CannotSign, &message, Next::Retry).await,
            Self::NoCa if !context.settings.signs || !context.config().defines(signer) => Next::Forget,
            Self::NoCa if turn.attempts() < MAX_RETRIES_WITHOUT_CA => Next::Retry,
            Self::NoCa => {
                let message = format!("the policy defines {signer}, but the controller has no CA for it (--signer-ca)");
                turn.stuck(Wait::CannotSign, &message, Next::Wait).await
            }
        }
    }
}

fn decide_at(request: &Request, signer_name: &str, config: &LoadedConfig, now: Timestamp) -> Signing {
    let ca = match config.cas.get(signer_name) {
        Some(Ok(ca)) => ca,
        Some(Err(error)) => return Signing::Stuck(error.to_string()),
        None => return Signing::NoCa,
    };
    let signer = config.signer(signer_name, ca);
    let options = Options::new().signer(signer_name).trust_requester(true);
    match signer.decide(request, &options, now, &mut SysRng, &AwsLc) {
        Ok(Decision::Issue(unsigned)) => Signing::Issue(ca.clone(), unsigned.into()),
        Ok(Decision::Fail(_, failed)) => Signing::Fail(failed),
        Ok(Decision::Refuse(refused)) => {
            let message = refused.report().message.clone();
            match request.kind() {
                _ if refused.is_transient() => Signing::Retry(message),
                RequestKind::Pod if !refused.is_for_ca() => Signing::NotAllowed(message),
                RequestKind::Pod | RequestKind::Csr => Signing::Stuck(message),
            }
        }
        Ok(Decision::Leave(refused)) => Signing::Stuck(match request.kind() {
            RequestKind::Csr => refused.to_string(),
            RequestKind::Pod => refused.report().message.clone(),
        }),
        Err(error) if error.is_transient() => Signing::Retry(error.to_string()),
        Err(error) => Signing::Stuck(error.to_string()),
    }
}

#[cfg(test)]
mod tests {
    use csrkit::objects::CertificateSigningRequest as Csr;
    use csrkit::{Approver, Authority, CLIENT, CaKey, KUBELET_SERVING, LEGACY_UNKNOWN, Policy};

    use futures_util::FutureExt;

    use super::*;

    const CUSTOM: &str = "example.com/developer";
    const YEAR: i64 = 365 * 24 * 3600;

    fn at(seconds: i64) -> Timestamp {
        Timestamp::from_unix(1_800_000_000 + seconds).unwrap()
    }

    fn config() -> LoadedConfig {
        let (authority, key) = Authority::throwaway(at(0), &mut SysRng, &AwsLc).unwrap();
        let ca = Ok(Ca::new(authority, CaKey::Loaded(key)));
        LoadedConfig {
            cas: [CLIENT, LEGACY_UNKNOWN, CUSTOM, "example.com/removed"].map(|name| (name.into(), ca.clone())).into(),
            policy: Some(Policy::read(include_bytes!("../../../examples/policies/developers.yaml")).unwrap()),
            approver: Approver::new(),
            bundles: [].into(),
        }
    }

    fn pending(signer: &str, usage: &str) -> Csr {
        let mut csr = Csr::default();
        csr.metadata.name = "a".into();
        csr.spec.request = include_bytes!("../../../examples/user.csr").into();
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
        match decide_at(&csr.clone().into(), &csr.spec.signer_name, &config(), now) {
            Signing::Issue(ca, unsigned) => {
                let issued = ca.sign(*unsigned).now_or_never().unwrap().unwrap();
                format!("issue {:?}", Vec::from_iter(issued.trust_warnings().map(|one| one.code)))
            }
            Signing::Fail(condition) => format!("fail: {}", condition.message),
            Signing::NotAllowed(message) => format!("not allowed: {message}"),
            Signing::Stuck(message) => format!("stuck: {message}"),
            Signing::Retry(message) => format!("retry: {message}"),
            Signing::NoCa => "not ours".into(),
        }
    }

    #[test]
    fn only_what_is_approved_and_passes_its_signer_is_issued() {
        for (csr, start) in [
            (approved(CLIENT, "client auth"), "issue []"),
            (approved(CUSTOM, "client auth"), "issue []"),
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
    fn a_fault_of_the_ca_is_reported_and_never_fails_a_request() {
        let csr = approved(CLIENT, "client auth");
        assert_eq!(outcome(&csr, at(-YEAR)), r#"issue ["ca-not-yet-valid"]"#);
        assert!(outcome(&csr, at(11 * YEAR)).starts_with("stuck: the CA"));
    }
}
