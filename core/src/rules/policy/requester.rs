//! What a pattern's placeholders stand for.

use crate::rules::builtin::{NODE_PREFIX, SERVICE_ACCOUNT_PREFIX};
use crate::rules::names::{is_lower_word, is_object_name};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Placeholder {
    Username,
    Namespace,
    ServiceAccount,
    Node,
}

/// The user name of whoever made the request, if it is known.
#[derive(Clone, Copy)]
pub(crate) struct Requester<'a>(pub(crate) Option<&'a str>);

impl Placeholder {
    pub(super) fn named(name: &str) -> Option<Self> {
        Some(match name {
            "username" => Self::Username,
            "namespace" => Self::Namespace,
            "serviceAccount" => Self::ServiceAccount,
            "node" => Self::Node,
            _ => return None,
        })
    }
}

impl<'a> Requester<'a> {
    pub(super) fn value(self, placeholder: Placeholder) -> Option<&'a str> {
        let value = match placeholder {
            Placeholder::Username => self.0,
            Placeholder::Namespace => self.service_account().map(|(namespace, _)| namespace),
            Placeholder::ServiceAccount => self.service_account().map(|(_, name)| name),
            Placeholder::Node => self.node(),
        };
        value.filter(|value| !value.is_empty())
    }

    /// In a host name, `www.bob` would be under bob's name and `BOB` the same as it. A node's name is a host name itself.
    pub(super) fn value_in_host(self, placeholder: Placeholder) -> Option<&'a str> {
        let is_one_label = |value: &&str| !value.contains(|c: char| c == '.' || c.is_ascii_uppercase());
        self.value(placeholder).filter(|value| placeholder == Placeholder::Node || is_one_label(value))
    }

    pub(crate) fn node(self) -> Option<&'a str> {
        self.0?.strip_prefix(NODE_PREFIX).filter(|name| is_object_name(name))
    }

    /// Accepts only names that Kubernetes could have given, since a namespace with a dot could match another's names.
    fn service_account(self) -> Option<(&'a str, &'a str)> {
        let (namespace, name) = self.0?.strip_prefix(SERVICE_ACCOUNT_PREFIX)?.split_once(':')?;
        (is_lower_word(namespace) && is_object_name(name)).then_some((namespace, name))
    }
}
