//! PodCertificateRequests: one runner for each signer, since a watch can select only one.

mod missing_names;
mod workloads;

use std::convert::Infallible;
use std::time::Duration;

use csrkit::objects::{Pod, PodCertificateRequest, StatusChange};
use csrkit::{Request, State};
use futures_util::future::select_all;
use missing_names::NameWatch;
use tokio::time::sleep;
use workloads::{Cache, Changed, concern_of};

use super::context::Context;
use super::material::is_own;
use super::metrics::Wait;
use super::runner::{Kind, Next, Runner, Ticket, Turn};
use super::served::while_served;
use super::signing::Signing;
use super::view::Freshness;
use crate::client::error::ApiError;
use crate::client::events::Subject;
use crate::client::object::{Key, Object, Resource};
use crate::client::pods::{POD_REQUESTS, PODS};
use crate::client::reviews::Action;

const UID_LENGTH: usize = 36;
const ACCESS_CHECK_INTERVAL: Duration = Duration::from_secs(60);

struct Requests<'a> {
    context: &'a Context<'a>,
    served: Resource,
    cache: Cache,
    /// None if no name depends on Services.
    names: Option<NameWatch>,
}

pub(super) async fn run(context: &Context<'_>) -> Infallible {
    let material = context.material();
    let (mut signers, needs_services) = (material.pod_signers(), material.needs_services());
    let has_pod_rules = !signers.is_empty();
    // A signer with a CA here is ours even before the policy has a rule for it, so its Pods are told why they wait.
    signers.extend(material.cas.keys().filter(|name| is_own(name)).cloned());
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
    let answer = async |served: Resource| {
        let cache = Cache::new(signers.clone(), needs_services);
        let requests = Requests { context, served, cache, names: needs_services.then(NameWatch::default) };
        let runner =
            |name: &String| Runner::new(context, served.all().field("spec.signerName", name), [name.clone()].into());
        let runners: Vec<Runner<'_>> = signers.iter().map(runner).collect();
        let notify = |changed: Changed| {
            let concern = changed.concern();
            runners.iter().for_each(|runner| runner.wake(&concern));
            if let Some(names) = &requests.names {
                names.note_change(changed);
            }
        };
        let watch_names = async {
            let Some(names) = &requests.names else { return std::future::pending().await };
            names.run(context, &requests.cache, || runners.iter().all(Runner::is_listed)).await
        };
        tokio::select! {
            (never, ..) = select_all(runners.iter().map(|runner| Box::pin(runner.run(&requests)))) => never,
            never = requests.cache.follow(context, notify) => never,
            never = watch_names => never,
        }
    };
    while_served(context, POD_REQUESTS, "no pod gets a certificate", answer).await
}

/// A controller with no rule for pods needs neither their API nor these rights, so their lack raises no alarm.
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
    fn ticket(&self, object: &Object) -> Option<Ticket> {
        let (request, pod) = self.read(object)?;
        if let (State::Issued, Some(names)) = (request.state(), &self.names) {
            names.note_issued(&pod, &request, object);
        }
        (request.state() == State::Pending).then(|| Ticket {
            signer: request.signer_name().into(),
            requester: pod.namespace.as_str().into(),
            concern: Some(concern_of(&pod).into()),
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
        let cached = self.cache.pod(&pod).filter(|_| self.cache.freshness() == Freshness::Current);
        let signing = match cached.map(|cached| self.decide(&request, &pod, Some(cached))) {
            Some(issue @ Signing::Issue(..)) => issue,
            // The cache may lag, and a denial is for good.
            _ => match self.fetch_current(&pod, turn).await {
                Ok(current) if request.is_obsolete(current.as_ref()) => {
                    return self.close(&object, self.decide(&request, &pod, current), turn).await;
                }
                Ok(current) => self.decide(&request, &pod, current),
                Err(next) => return next,
            },
        };
        let write = async |change| self.context.api.answer_pod(self.served, &object, change).await;
        signing.carry_out(self.context, &format!("system:node:{}", request.node_name()), write, turn).await
    }
}

impl Requests<'_> {
    /// With the key of the Pod that it claims to be for.
    fn read(&self, object: &Object) -> Option<(PodCertificateRequest, Key)> {
        let request: PodCertificateRequest = object.decode_or_pass_over(self.served)?;
        let pod = Key::new(&object.key.namespace, request.pod_name());
        Some((request, pod))
    }

    fn decide(&self, request: &PodCertificateRequest, key: &Key, pod: Option<Pod>) -> Signing {
        let whole = Request::for_pod(request.clone(), self.cache.around(&key.namespace, pod));
        Signing::decide(&whole, request.signer_name(), self.context)
    }

    /// Nothing is wrong when a Pod has ended or is gone, so there is no Event and no count. A denial is still
    /// written, since it stops the kubelet from asking again.
    async fn close(&self, object: &Object, signing: Signing, turn: &mut Turn<'_>) -> Next {
        if let Signing::Fail(denied) = signing
            && let Err(error) = self.context.api.answer_pod(self.served, object, StatusChange::Condition(denied)).await
        {
            return turn.after_error(Wait::CannotSign, &error).await;
        }
        turn.log_uncounted("not needed", "the Pod has ended or is gone");
        Next::Forget
    }

    /// The Pod as the API server has it now, provided that the cached Services are current too.
    async fn fetch_current(&self, key: &Key, turn: &mut Turn<'_>) -> Result<Option<Pod>, Next> {
        match self.cache.freshness() {
            Freshness::Loading => Err(turn.pass(Wait::Queued)),
            Freshness::Unavailable(error) => Err(turn.stuck(Wait::CannotSign, &error, Next::Wait).await),
            Freshness::Current => match self.fetch(key).await {
                Ok(pod) if self.cache.freshness() == Freshness::Current => Ok(pod),
                Ok(_) => Err(Next::Retry),
                Err(error) => Err(turn.retry(Wait::CannotSign, &error.to_string(), error.is_lasting()).await),
            },
        }
    }

    async fn fetch(&self, key: &Key) -> Result<Option<Pod>, ApiError> {
        Ok(self.context.api.find(PODS, key).await?.map(|object| object.decode()).transpose()?)
    }
}
