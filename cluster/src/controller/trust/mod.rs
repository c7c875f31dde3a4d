//! Publishing each own signer's CAs: as a ClusterTrustBundle, and into the objects that are marked for it.

mod keeper;
mod targets;

use std::convert::Infallible;

use csrkit::printable;
use futures_util::future::select_all;
use keeper::{Keeper, Write};
use targets::{LABEL, Target};
use tracing::info;

use super::context::Context;
use super::material::{Material, Trust};
use super::served::while_served;
use crate::client::kinds::{CA_HOLDERS, TRUST_BUNDLES};
use crate::client::object::{Key, Object, Resource};

const LONGEST_SIGNER_NAME: usize = 571;

/// Every object is looked at again when any CA file changes.
pub(super) async fn publish(context: &Context<'_>) -> Infallible {
    let bundles = |material: &Material| material.bundles.clone();
    let keep_bundles = async |served| context.rerun(bundles, async || keep_bundles(context, served).await).await;
    tokio::select! {
        never = while_served(context, TRUST_BUNDLES, "no bundle is published", keep_bundles) => never,
        never = context.rerun(bundles, async || keep_marked(context).await) => never,
    }
}

async fn keep_bundles(context: &Context<'_>, served: Resource) -> Infallible {
    let keep = async |trust: &Trust| {
        let key = Key::named(trust.object["metadata"]["name"].as_str().unwrap_or_default());
        let mut object = trust.object.clone();
        object["apiVersion"] = served.api_version().into();
        let needs =
            |found: &Object| found.decode_or_pass_over::<Target>(served)?.patch(served, found, trust).map(Write::Patch);
        let keeper = Keeper::new(context, format!("{}/{}", served.plural, key.name), served.only(&key));
        keeper.run(needs, Some((key, object))).await
    };
    let material = context.material();
    if material.bundles.is_empty() {
        return std::future::pending().await;
    }
    select_all(material.bundles.values().map(|trust| Box::pin(keep(trust)))).await.0
}

async fn keep_marked(context: &Context<'_>) -> Infallible {
    let material = context.material();
    let is_ours = |signer: &str| context.settings.published().any(|(name, _)| name == signer);
    let keep = async |resource: Resource| {
        let needs = |object: &Object| {
            let target: Target = object.decode_or_pass_over(resource)?;
            match target.signer() {
                None => Some(Write::Nothing("it lacks the annotation csrkit/signer".into())),
                // One of ours has no bundle until its file has been read.
                Some(signer) if is_ours(signer) => {
                    target.patch(resource, object, material.bundles.get(signer)?).map(Write::Patch)
                }
                Some(other) => {
                    let other: String = printable(other).chars().take(LONGEST_SIGNER_NAME).collect();
                    info!(kind = resource.kind, name = %object.key, signer = other, "leaving an object to another signer");
                    None
                }
            }
        };
        Keeper::new(context, resource.plural.into(), resource.all().label(LABEL, "true")).run(needs, None).await
    };
    select_all(CA_HOLDERS.map(|resource| Box::pin(keep(resource)))).await.0
}
