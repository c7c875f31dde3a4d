//! Filling the objects that are marked to get a signer's CAs.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::rc::Rc;

use csrkit::printable;
use futures_util::future::select_all;
use tracing::info;

use super::keeper::{Keeper, Write};
use super::targets::{LABEL, Target};
use crate::client::kinds::CA_HOLDERS;
use crate::client::object::{Object, Resource};
use crate::controller::context::Context;
use crate::controller::material::Trust;

const LONGEST_SIGNER_NAME: usize = 571;

/// Every marked object is looked at again when any CA file is accepted.
pub(crate) async fn fill_marked(context: &Context<'_>) -> Infallible {
    context.rerun(|_| accepted_files(context), async || keep_marked(context).await).await
}

fn accepted_files<'a>(context: &'a Context<'_>) -> BTreeMap<&'a str, Option<Rc<Trust>>> {
    context.published.0.iter().map(|(signer, trust)| (signer.as_str(), trust.state.borrow().accepted())).collect()
}

async fn keep_marked(context: &Context<'_>) -> Infallible {
    let accepted = accepted_files(context);
    let keep = async |resource: Resource| {
        let needs = |object: &Object| {
            let target: Target = object.decode_or_pass_over(resource)?;
            match target.signer() {
                None => Some(Write::Nothing("it lacks the annotation csrkit/signer".into())),
                // One of ours has no bundle until its file has been accepted.
                Some(signer) if accepted.contains_key(signer) => {
                    target.patch(resource, object, accepted[signer].as_ref()?).map(Write::Patch)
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
