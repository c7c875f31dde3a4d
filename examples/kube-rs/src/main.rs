//! Signs the approved requests to a policy's signers, and marks those that break the policy Failed.
//!
//! Run it as `kube-rs-signer ca.crt ca.key policy.yaml`. The cluster is that of your kubeconfig, or of the pod.

use std::pin::pin;
use std::time::Duration;
use std::{env, fs};

use csrkit::objects::StatusChange;
use csrkit::{Authority, AwsLc, Decision, Options, Policy, Signer, SigningKey, Timestamp};
use futures_util::TryStreamExt;
use getrandom::SysRng;
use k8s_openapi::api::certificates::v1::CertificateSigningRequest as Csr;
use kube::api::{ListParams, PostParams, WatchEvent, WatchParams};
use kube::{Api, Client, ResourceExt};

/// Each watch starts with a new list, so this is also how soon a failed write is tried again.
const WATCH_SECONDS: u32 = 60;
const RECONNECT_DELAY: Duration = Duration::from_secs(1);

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

struct Controller {
    api: Api<Csr>,
    signer: Signer,
    key: SigningKey,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let [_, certificate, key, policy] = &Vec::from_iter(env::args())[..] else {
        return Err("give the CA's certificate, its key and a policy".into());
    };
    let (ca, key) = Authority::with_key(&fs::read(certificate)?, &fs::read(key)?, None, &AwsLc)?;
    let policy = Policy::read(&fs::read(policy)?)?;
    policy.findings().for_each(|finding| eprintln!("warning: {}", finding.message));

    let api = Api::all(Client::try_default().await?);
    let controller = Controller { api, signer: Signer::new(ca).policy(policy), key };
    loop {
        if let Err(error) = controller.watch().await {
            eprintln!("the watch failed: {error}");
        }
        tokio::time::sleep(RECONNECT_DELAY).await;
    }
}

impl Controller {
    async fn watch(&self) -> Result<()> {
        let list = self.api.list(&ListParams::default()).await?;
        for csr in &list.items {
            self.answer(csr).await;
        }
        let version = list.metadata.resource_version.unwrap_or_default();
        let mut events = pin!(self.api.watch(&WatchParams::default().timeout(WATCH_SECONDS), &version).await?);
        while let Some(event) = events.try_next().await? {
            match event {
                WatchEvent::Added(csr) | WatchEvent::Modified(csr) => self.answer(&csr).await,
                WatchEvent::Error(status) => return Err(status.message.into()),
                WatchEvent::Deleted(_) | WatchEvent::Bookmark(_) => {}
            }
        }
        Ok(())
    }

    async fn answer(&self, csr: &Csr) {
        if let Err(error) = self.try_answer(csr).await {
            eprintln!("{:?}: {error}", csr.name_any());
        }
    }

    async fn try_answer(&self, csr: &Csr) -> Result<()> {
        let request = csrkit::read(&serde_json::to_vec(csr)?)?.single()?;
        // The request comes straight from the API server, which vouches for its spec.username.
        let options = Options::new().trust_requester(true);
        let decision = self.signer.decide(&request, &options, Timestamp::now()?, &mut SysRng, &AwsLc)?;
        let (answered, outcome) = match decision {
            Decision::Issue(unsigned) => {
                let issued = unsigned.sign(&self.key, &mut SysRng)?;
                (request.with_status(&issued.report, &issued.status(true))?, "issued")
            }
            Decision::Fail(refused, condition) => {
                (request.with_status(refused.report(), &StatusChange::Condition(condition))?, "marked Failed")
            }
            Decision::Refuse(refused) => return Err(refused.into()),
            // It is not approved, is answered already, or is for another signer.
            Decision::Leave(_) => return Ok(()),
        };
        // The object keeps its resourceVersion, so the write fails if someone else has changed it meanwhile.
        let answered = serde_json::from_value(serde_json::to_value(answered)?)?;
        self.api.replace_status(&csr.name_any(), &PostParams::default(), &answered).await?;
        println!("{:?}: {outcome}", csr.name_any());
        Ok(())
    }
}
