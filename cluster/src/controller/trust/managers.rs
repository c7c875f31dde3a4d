//! What an object's `managedFields` say about who else writes the field that takes the CAs.

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::client::object::Object;

/// The name under which we write.
pub(super) const FIELD_MANAGER: &str = "csrkit";
/// These apply manifests without server-side apply, and may change to it at the next upgrade.
const CLIENT_SIDE_APPLIERS: [&str; 2] = ["helm", "kubectl-client-side-apply"];
const MAX_NAMED_MANAGERS: usize = 3;

#[derive(Default, Deserialize)]
pub(super) struct Managers<'a> {
    #[serde(borrow, rename = "managedFields")]
    entries: Vec<Manager<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Manager<'a> {
    manager: String,
    operation: String,
    subresource: String,
    time: Option<String>,
    /// This stays unparsed, since it can be nested more deeply than the parser allows.
    #[serde(borrow)]
    fields_v1: Option<&'a RawValue>,
}

impl Manager<'_> {
    fn is_ours(&self) -> bool {
        self.manager == FIELD_MANAGER && self.operation == "Update"
    }

    fn applies_manifests(&self) -> bool {
        self.operation == "Apply" || CLIENT_SIDE_APPLIERS.contains(&self.manager.as_str())
    }

    fn owns(&self, field: &str) -> bool {
        self.fields_v1.is_some_and(|fields| fields.get().contains(&format!("\"f:{field}\"")))
    }
}

impl<'a> Managers<'a> {
    /// The managers only serve to explain a conflict, so an object is still filled if they cannot be read.
    pub(super) fn of(object: &'a Object) -> Self {
        #[derive(Deserialize)]
        struct Head<'a> {
            #[serde(borrow)]
            metadata: Managers<'a>,
        }
        object.decode::<Head<'a>>().map(|head| head.metadata).unwrap_or_default()
    }

    fn others(&self) -> impl Iterator<Item = &Manager<'a>> {
        self.entries.iter().filter(|each| !each.is_ours() && each.subresource.is_empty())
    }

    /// The tool whose manifest sets `field`.
    pub(super) fn applier_of(&self, field: &str) -> Option<&str> {
        self.others().find(|each| each.applies_manifests() && each.owns(field)).map(|each| each.manager.as_str())
    }

    /// The index of our own entry, if that could make a server-side apply of the object's manifest fail.
    pub(super) fn entry_to_release(&self, field: &str) -> Option<usize> {
        self.others().find(|each| each.applies_manifests())?;
        self.entries.iter().position(|each| each.is_ours() && each.owns(field))
    }

    /// Returns a sentence about who may have changed `field`. Whoever only removes a field leaves no record of that.
    pub(super) fn suspects(&self, field: &str) -> String {
        if let Some(owner) = self.others().find(|each| each.owns(field)) {
            return format!("The field manager \"{}\" sets {field}", owner.manager);
        }
        let mut others = Vec::from_iter(self.others());
        others.sort_by(|a, b| b.time.cmp(&a.time));
        let names = Vec::from_iter(others.iter().take(MAX_NAMED_MANAGERS).map(|each| format!("\"{}\"", each.manager)));
        if names.is_empty() {
            return "The object names no other field manager, so look in the API server's audit log".into();
        }
        format!("The object's other field managers, latest first, are {}", names.join(", "))
    }
}
