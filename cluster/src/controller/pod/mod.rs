//! PodCertificateRequests: one runner for each signer, since a watch can select only one.

mod workloads;

use std::convert::Infallible;

use csrkit::objects::{Pod, PodCertificateRequest};
use csrkit::{Request, State};
use futures_util::future::select_all;
use workloads::{Cache, concern_of};

use super::context::Context;
use super::metrics::Wait;
use super::runner::{Kind, Next, Runner, Ticket, Turn};
use super::served::while_served;
use super::signing::Signing;
use super::view::Freshness;
use crate::client::error::ApiError;
use crate::client::events::Subject;
use crate::client::object::{Key, Object, Resource};
use crate::client::pods::{POD_REQUESTS, PODS};

const UID_LENGTH: usize = 36;

struct Requests<'a> {
    context: &'a Context<'a>,
    served: Resource,
    cache: Cache,
}

pub(super) async fn run(context: &Context<'_>) -> Infallible {
    let material = context.material();
    let (signers, needs_services) = (material.pod_signers(), material.needs_services());
    if signers.is_empty() {
        return std::future::pending().await;
    }
    let answer = async |served: Resource| {
        let requests = Requests { context, served, cache: Cache::new(signers.clone(), needs_services) };
        let runner =
            |name: &String| Runner::new(context, served.all().field("spec.signerName", name), [name.clone()].into());
        let runners: Vec<Runner<'_>> = signers.iter().map(runner).collect();
        let wake = |concern: &str| runners.iter().for_each(|runner| runner.wake(concern));
        tokio::select! {
            (never, ..) = select_all(runners.iter().map(|runner| Box::pin(runner.run(&requests)))) => never,
            never = requests.cache.follow(context, wake) => never,
        }
    };
    while_served(context, POD_REQUESTS, "no pod gets a certificate", answer).await
}

impl Kind for Requests<'_> {
    fn ticket(&self, object: &Object) -> Option<Ticket> {
        let (request, pod) = self.pending(object)?;
        Some(Ticket {
            signer: request.signer_name().into(),
            requester: pod.namespace.as_str().into(),
            concern: Some(concern_of(&pod).into()),
        })
    }

    async fn handle(&self, object: Object, turn: &mut Turn<'_>) -> Next {
        let Some((request, pod)) = self.pending(&object) else { return Next::Forget };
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
            _ => match self.decide_afresh(&request, &pod, turn).await {
                Ok(signing) => signing,
                Err(next) => return next,
            },
        };
        let write = async |change| self.context.api.answer_pod(self.served, &object, change).await;
        signing.carry_out(self.context, &format!("system:node:{}", request.node_name()), write, turn).await
    }
}

impl Requests<'_> {
    /// With the key of the Pod that it claims to be for.
    fn pending(&self, object: &Object) -> Option<(PodCertificateRequest, Key)> {
        let request: PodCertificateRequest = object.decode_or_pass_over(self.served)?;
        let pod = Key::new(&object.key.namespace, request.pod_name());
        (request.state() == State::Pending).then_some((request, pod))
    }

    fn decide(&self, request: &PodCertificateRequest, key: &Key, pod: Option<Pod>) -> Signing {
        let whole = Request::for_pod(request.clone(), self.cache.around(&key.namespace, pod));
        Signing::decide(&whole, request.signer_name(), &self.context.material())
    }

    async fn decide_afresh(
        &self,
        request: &PodCertificateRequest,
        key: &Key,
        turn: &mut Turn<'_>,
    ) -> Result<Signing, Next> {
        match self.cache.freshness() {
            Freshness::Loading => Err(turn.pass(Wait::Queued)),
            Freshness::Unavailable(error) => Ok(Signing::Stuck(error)),
            Freshness::Current => match self.fetch(key).await {
                Ok(pod) if self.cache.freshness() == Freshness::Current => Ok(self.decide(request, key, pod)),
                Ok(_) => Err(Next::Retry),
                Err(error) => Err(turn.retry(Wait::CannotSign, &error.to_string(), error.is_lasting()).await),
            },
        }
    }

    async fn fetch(&self, key: &Key) -> Result<Option<Pod>, ApiError> {
        Ok(self.context.api.find(PODS, key).await?.map(|object| object.decode()).transpose()?)
    }
}
