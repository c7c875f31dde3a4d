//! Answers PodCertificateRequests. Each signer has its own runner, since a watch can select only one signer.

mod certificate;
mod fetches;
mod missing_names;
mod namespace;
mod old_kubelets;
#[cfg(test)]
mod samples;
mod services;
mod store;
mod workloads;

use std::convert::Infallible;
use std::time::Duration;

use csrkit::objects::{Pod, PodCertificateRequest, RequestKind, StatusChange};
use csrkit::{Nodes, Request, State, Workloads};
use futures_util::future::select_all;
use missing_names::MissingNameReporter;
use old_kubelets::{BETA_REQUESTS, OldKubelets};
use services::TooCostly;
use store::Status;
use tokio::time::sleep;
use workloads::{Cache, wake_key_of};

use super::context::Context;
use super::metrics::Wait;
use super::runner::{Kind, Next, QueueInfo, Runner, Turn};
use super::served::{Discovery, follow_discovery};
use super::signing::Signing;
use super::view::Freshness;
use crate::client::error::ApiError;
use crate::client::events::Subject;
use crate::client::kinds::{POD_REQUESTS, PODS};
use crate::client::object::{Key, Object, Resource};
use crate::client::reviews::Action;

const UID_LENGTH: usize = 36;
const ACCESS_CHECK_INTERVAL: Duration = Duration::from_secs(60);

struct Requests<'a> {
    context: &'a Context<'a>,
    served: Resource,
    cache: &'a Cache<'a>,
    /// This is None if no name depends on Services.
    missing_names: Option<MissingNameReporter<'a>>,
    old_kubelets: OldKubelets,
}

enum Judgement {
    Needed(Signing),
    /// The Pod has ended or is gone.
    Obsolete(Signing),
}

pub(super) async fn run(context: &Context<'_>) -> Infallible {
    let config = context.config();
    let (mut signers, needs_services) = (config.pod_signers(), config.needs_services());
    let has_pod_rules = !signers.is_empty();
    // A signer with a CA here is ours even before the policy has a rule for it, so its Pods are told why they wait.
    signers.extend(config.cas.keys().filter(|name| csrkit::is_custom_signer(name)).cloned());
    if signers.is_empty() {
        return std::future::pending().await;
    }
    if !has_pod_rules {
        // Otherwise the replica would be ready, and then unready again while it lists the requests.
        let part = context.metrics.health.part(POD_REQUESTS.plural);
        part.fail("the right to list them has yet to be checked");
        while !can_follow_requests(context).await.unwrap_or(false) {
            part.recover();
            sleep(ACCESS_CHECK_INTERVAL).await;
        }
    }
    let answer = async |found: Discovery| {
        let Ok(Some(served)) = found else { return std::future::pending().await };
        let cache = &Cache::new(context, signers.clone(), needs_services);
        let missing_names = needs_services.then_some(MissingNameReporter { context, cache });
        let requests = Requests { context, served, cache, missing_names, old_kubelets: OldKubelets::default() };
        let runner =
            |name: &String| Runner::new(context, served.all().field("spec.signerName", name), [name.clone()].into());
        let runners: Vec<Runner<'_>> = signers.iter().map(runner).collect();
        let wake = |prefix: &str| runners.iter().for_each(|runner| runner.wake(prefix));
        let watch_names = async {
            let Some(names) = &requests.missing_names else { return std::future::pending().await };
            names.run(|| runners.iter().all(Runner::is_listed)).await
        };
        tokio::select! {
            (never, ..) = select_all(runners.iter().map(|runner| Box::pin(runner.run(&requests)))) => never,
            never = cache.follow(wake) => never,
            never = watch_names => never,
        }
    };
    follow_discovery(context, POD_REQUESTS, Some("no pod gets a certificate"), answer).await
}

/// A controller with no rule for pods needs neither their API nor these rights, so missing ones raise no alarm.
async fn can_follow_requests(context: &Context<'_>) -> Result<bool, ApiError> {
    for resource in [POD_REQUESTS, PODS] {
        for verb in ["list", "watch"] {
            if !context.api.allows_us(Action::new(verb, resource)).await? {
                return Ok(false);
            }
        }
    }
    Ok(context.api.discover(POD_REQUESTS).await?.is_some())
}

impl Kind for Requests<'_> {
    fn queue_info(&self, object: &Object) -> Option<QueueInfo> {
        let (request, pod) = self.read(object)?;
        if request.state() != State::Pending {
            self.old_kubelets.forget(&object.key);
        }
        if let (State::Issued, Some(names)) = (request.state(), &self.missing_names) {
            names.note_issued(&pod, &request, object);
        }
        (request.state() == State::Pending).then(|| QueueInfo {
            signer: request.signer_name().into(),
            requester: pod.namespace.as_str().into(),
            wake_key: Some(wake_key_of(&pod).into()),
        })
    }

    async fn handle(&self, object: Object, turn: &mut Turn<'_>) -> Next {
        let Some((request, pod)) = self.read(&object) else { return Next::Forget };
        if request.state() != State::Pending {
            return Next::Forget;
        }
        // The UID becomes part of the Event's name.
        let uid = request.pod_uid();
        if uid.len() == UID_LENGTH && uid.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-') {
            turn.subject = Subject { resource: PODS, key: pod.clone(), uid: uid.into() };
        }
        turn.pod = Some(pod.to_string());
        if request.has_key() || self.served != POD_REQUESTS {
            return self.answer(self.served, &object, &request, &pod, turn).await;
        }
        let object = match self.old_kubelets.read(self.context, &object, turn).await {
            Ok(object) => object,
            Err(next) => return next,
        };
        match self.read(&object) {
            Some((request, _)) if request.state() == State::Pending => {
                self.answer(BETA_REQUESTS, &object, &request, &pod, turn).await
            }
            _ => Next::Forget,
        }
    }
}

impl Requests<'_> {
    /// Returns the request, and the key of the Pod that it claims to be for.
    fn read(&self, object: &Object) -> Option<(PodCertificateRequest, Key)> {
        let request: PodCertificateRequest = object.decode_or_pass_over(self.served)?;
        let pod = Key::new(&object.key.namespace, request.pod_name());
        Some((request, pod))
    }

    fn decide(&self, request: &PodCertificateRequest, key: &Key, pod: Option<Pod>) -> Signing {
        let services = pod.as_ref().map_or(Ok(Vec::new()), |pod| self.cache.services_for(&key.namespace, pod));
        match services {
            Ok(services) => self.decide_with(request, Workloads::new(Vec::from_iter(pod), services)),
            // A denial does not depend on Services.
            Err(TooCostly) => match self.decide_with(request, Workloads::new(Vec::from_iter(pod), Vec::new())) {
                signing @ (Signing::Fail(_) | Signing::NoCa) => signing,
                _ => Signing::NotAllowed(TooCostly::MESSAGE.into()),
            },
        }
    }

    fn decide_with(&self, request: &PodCertificateRequest, workloads: Workloads) -> Signing {
        let request_with_workloads = Request::for_pod(request.clone(), workloads);
        Signing::decide(&request_with_workloads, request.signer_name(), request.created(), self.context)
    }

    /// `version` is the one that the object was read through.
    async fn answer(
        &self,
        version: Resource,
        object: &Object,
        request: &PodCertificateRequest,
        pod: &Key,
        turn: &mut Turn<'_>,
    ) -> Next {
        let write =
            async |change| self.context.api.change_status(RequestKind::Pod, version, "status", object, change).await;
        match self.judge(request, pod, turn).await {
            Ok(Judgement::Needed(signing)) => {
                signing.carry_out(self.context, &Nodes::user_name(request.node_name()), write, turn).await
            }
            // Nothing is wrong when a Pod has ended or is gone, so there is no Event and no count. A denial is still
            // written, since it stops the kubelet from asking again.
            Ok(Judgement::Obsolete(signing)) => {
                if let Signing::Fail(denied) = signing
                    && let Err(error) = write(StatusChange::Condition(denied)).await
                {
                    return turn.after_error(Wait::CannotSign, &error).await;
                }
                turn.log_uncounted("not needed", "the Pod has ended or is gone");
                Next::Forget
            }
            Err(next) => next,
        }
    }

    /// The Pod is read afresh only if the cache lacks it, or before a denial, which is permanent.
    async fn judge(&self, request: &PodCertificateRequest, key: &Key, turn: &mut Turn<'_>) -> Result<Judgement, Next> {
        let status = self.status(&key.namespace, turn).await?;
        if status == Status::Complete {
            if let Some(cached) = self.cache.pod(key, request.pod_uid()) {
                match self.decide(request, key, Some(cached)) {
                    Signing::Fail(_) => {}
                    signing => return Ok(Judgement::Needed(signing)),
                }
            }
        } else if turn.attempts() > 0 && self.cache.is_tracked(key, request.pod_uid())
            || status == Status::Unserved && self.cache.is_alive(key, request.pod_uid())
        {
            // An earlier turn has seen the Pod, and the request's claims are enough to say why it waits.
            wait_if_suspended(&status, key, turn).await?;
            match self.decide(request, key, Some(request.claimed_pod())) {
                Signing::Issue(..) | Signing::Fail(_) => {}
                refusal => return Ok(Judgement::Needed(refusal)),
            }
        } else {
            self.cache.track(key, request.pod_uid());
        }

        let pod = match self.cache.fetch(key).await {
            Ok(pod) => pod,
            Err(error) => {
                self.cache.untrack(key);
                return Err(turn.retry(Wait::CannotSign, &error.to_string(), error.is_lasting()).await);
            }
        };
        if request.is_obsolete(pod.as_ref()) {
            self.cache.untrack(key);
            return Ok(Judgement::Obsolete(self.decide(request, key, pod)));
        }
        self.cache.confirm(key, request.pod_uid());
        // The namespace or its Services may have been lost during the call.
        let status = self.status(&key.namespace, turn).await?;
        let signing = self.decide(request, key, pod);
        if !matches!(signing, Signing::Fail(_)) {
            wait_if_suspended(&status, key, turn).await?;
        }
        Ok(Judgement::Needed(signing))
    }

    /// Fails while a list that the namespace needs is missing. On success it awaits nothing, so the status is current.
    async fn status(&self, namespace: &str, turn: &mut Turn<'_>) -> Result<Status, Next> {
        self.cache.store().prioritize(namespace);
        let status = self.cache.store().status(namespace);
        match self.cache.freshness() {
            Freshness::Unavailable(error) => Err(turn.stuck(Wait::CannotSign, &error, Next::Wait).await),
            Freshness::Current if status != Status::Loading => Ok(status),
            Freshness::Current | Freshness::Loading => Err(turn.wait_silently(Wait::Queued)),
        }
    }
}

async fn wait_if_suspended(status: &Status, pod: &Key, turn: &mut Turn<'_>) -> Result<(), Next> {
    let Some(reason) = status.explain(&pod.namespace) else { return Ok(()) };
    let wait = if *status == Status::OverBudget { Wait::NotAllowed } else { Wait::CannotSign };
    Err(turn.stuck(wait, &reason, Next::Wait).await)
}
