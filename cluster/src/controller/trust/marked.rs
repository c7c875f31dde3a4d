//! Writes a signer's CAs to the objects that are labelled to get them.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::rc::Rc;

use futures_util::future::select_all;

use super::need::{Cause, Need, Problem};
use super::reconciler::Reconciler;
use super::targets::{LABEL, Target};
use crate::client::kinds::CA_HOLDERS;
use crate::client::object::{Object, Resource};
use crate::controller::config::TrustBundle;
use crate::controller::context::Context;

const MAX_SIGNER_NAME_CHARS: usize = 571;

/// Each signer's CA file, by signer name. It is None until the file has been accepted.
type AcceptedFiles<'a> = BTreeMap<&'a str, Option<Rc<TrustBundle>>>;

/// Every marked object is checked again when any CA file is accepted, which also ends every back-off.
pub(crate) async fn fill_marked(context: &Context<'_>) -> Infallible {
    let accepted_files = || -> AcceptedFiles<'_> {
        context.published.iter().map(|(signer, trust)| (*signer, trust.state.borrow().accepted())).collect()
    };
    let reconcile = async |resource: Resource| {
        let accepted = accepted_files();
        let needs = |object: &Object| need(resource, object, &accepted);
        Reconciler::new(context, resource.plural.into(), resource.all().label(LABEL, "true"), &needs).run().await
    };
    let reconcile_all = async || select_all(CA_HOLDERS.map(|resource| Box::pin(reconcile(resource)))).await.0;
    context.rerun(|_| accepted_files(), reconcile_all).await
}

fn need(resource: Resource, object: &Object, accepted: &AcceptedFiles<'_>) -> Need {
    let target = match Target::of(object) {
        Ok(target) if target.is_marked() => target,
        Ok(_) => return Need::Nothing,
        Err(need) => return need,
    };
    let Some(signer) = target.signer() else {
        return Need::ManualFix("it lacks the annotation csrkit/signer. Set that to the signer's name".into());
    };
    match accepted.get(signer) {
        Some(Some(trust)) => target.need(resource, object, trust),
        // Without the signer's CAs, only an empty field is known to be wrong.
        _ if !target.has_empty_slot(resource) => Need::Nothing,
        Some(None) => {
            let text = format!("the CAs of {signer} are not published yet. The controller's log says why");
            Need::Wait(Problem { cause: Cause::Platform, text })
        }
        None => {
            let signer: String = signer.chars().take(MAX_SIGNER_NAME_CHARS).collect();
            let text =
                format!("no controller has published the signer \"{signer}\". Check the annotation csrkit/signer");
            Need::Wait(Problem { cause: Cause::Object, text })
        }
    }
}
