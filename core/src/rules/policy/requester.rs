//! Who asks for a certificate, and the values that this gives a pattern's placeholders.

use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::fmt;

use serde::de::{Deserialize, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};

use crate::rules::builtin::{NODE_PREFIX, SERVICE_ACCOUNT_PREFIX};
use crate::rules::names::{is_lower_word, is_object_name};

/// Named values that the caller vouches for, such as the claims of a token that it has verified.
///
/// A policy refers to one as `{claims.NAME}`. Never take them from the request or from its sender's word.
#[derive(Clone, Default)]
pub struct Claims(Vec<(String, String)>);

/// What the caller knows about whoever made the request.
#[derive(Clone, Copy)]
pub(crate) struct Requester<'a> {
    pub(crate) username: Option<&'a str>,
    claims: &'a [(String, String)],
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Placeholder {
    Username,
    Namespace,
    ServiceAccount,
    Node,
    Claim(String),
}

impl Claims {
    /// Returns whether there is no claim.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// If a name is repeated, its last value counts.
impl<N: Into<String>, V: Into<String>> FromIterator<(N, V)> for Claims {
    fn from_iter<I: IntoIterator<Item = (N, V)>>(claims: I) -> Self {
        Self(claims.into_iter().map(|(name, value)| (name.into(), value.into())).collect())
    }
}

/// The values are left out, since a token's claims may be personal.
impl fmt::Debug for Claims {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.0.iter().map(|(name, _)| name)).finish()
    }
}

impl Placeholder {
    pub(super) fn named(name: &str) -> Option<Self> {
        let is_claim_name = |claim: &&str| !claim.is_empty() && !claim.contains(['*', '{', ' ']);
        Some(match name {
            "username" => Self::Username,
            "namespace" => Self::Namespace,
            "serviceAccount" => Self::ServiceAccount,
            "node" => Self::Node,
            _ => Self::Claim(name.strip_prefix("claims.").filter(is_claim_name)?.into()),
        })
    }

    pub(super) fn is_claim(&self) -> bool {
        matches!(self, Self::Claim(_))
    }
}

impl<'a> Requester<'a> {
    pub(crate) const UNKNOWN: Self = Self::named(None);

    pub(crate) const fn named(username: Option<&'a str>) -> Self {
        Self { username, claims: &[] }
    }

    pub(crate) fn new(username: Option<&'a str>, claims: &'a Claims) -> Self {
        Self { username, claims: &claims.0 }
    }

    pub(super) fn without_username(self) -> Self {
        Self { username: None, ..self }
    }

    pub(super) fn has_claims(self) -> bool {
        !self.claims.is_empty()
    }

    pub(super) fn value(self, placeholder: &Placeholder) -> Option<&'a str> {
        let value = match placeholder {
            Placeholder::Username => self.username,
            Placeholder::Namespace => self.service_account().map(|(namespace, _)| namespace),
            Placeholder::ServiceAccount => self.service_account().map(|(_, name)| name),
            Placeholder::Node => self.node(),
            Placeholder::Claim(wanted) => {
                self.claims.iter().rfind(|(name, _)| name == wanted).map(|(_, value)| value.as_str())
            }
        };
        // A star that a caller chooses could make a wildcard, which only the policy may spell out.
        let has_star = |value: &str| placeholder.is_claim() && value.contains('*');
        value.filter(|value| !value.is_empty() && !has_star(value))
    }

    /// In a host name, `www.bob` would be under bob's name, `BOB` the same as it, and `*` would cover it.
    /// A node's name is a host name itself.
    pub(super) fn value_in_host(self, placeholder: &Placeholder) -> Option<&'a str> {
        let is_one_label = |value: &str| !value.contains(|c: char| c == '.' || c == '*' || c.is_ascii_uppercase());
        self.value(placeholder).filter(|value| *placeholder == Placeholder::Node || is_one_label(value))
    }

    pub(crate) fn node(self) -> Option<&'a str> {
        self.username?.strip_prefix(NODE_PREFIX).filter(|name| is_object_name(name))
    }

    /// Accepts only names that Kubernetes could have given, since a namespace with a dot could match another's names.
    fn service_account(self) -> Option<(&'a str, &'a str)> {
        let (namespace, name) = self.username?.strip_prefix(SERVICE_ACCOUNT_PREFIX)?.split_once(':')?;
        (is_lower_word(namespace) && is_object_name(name)).then_some((namespace, name))
    }
}

/// Takes a token's whole payload. Whole numbers and booleans become text, and any other value matches nothing.
impl<'de> Deserialize<'de> for Claims {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(ClaimsVisitor)
    }
}

struct ClaimsVisitor;

impl<'de> Visitor<'de> for ClaimsVisitor {
    type Value = Claims;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a mapping")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Claims, A::Error> {
        let mut claims = Vec::new();
        while let Some((name, ClaimValue(value))) = map.next_entry()? {
            claims.push((name, value));
        }
        Ok(Claims(claims))
    }
}

/// A claim's value as text. It is empty if the value is of another type.
#[derive(Default)]
struct ClaimValue(String);

impl<'de> Deserialize<'de> for ClaimValue {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(deserializer.deserialize_any(Self::default()).unwrap_or_default())
    }
}

impl<'de> Visitor<'de> for ClaimValue {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a claim")
    }

    fn visit_str<E>(self, text: &str) -> Result<Self, E> {
        Ok(Self(text.into()))
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Self, E> {
        Ok(Self(flag.to_string()))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Self, E> {
        Ok(Self(number.to_string()))
    }

    fn visit_u64<E>(self, number: u64) -> Result<Self, E> {
        Ok(Self(number.to_string()))
    }

    // A parser that streams its input must get past the whole value.
    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Self, A::Error> {
        IgnoredAny.visit_seq(items).map(|_| self)
    }

    fn visit_map<A: MapAccess<'de>>(self, entries: A) -> Result<Self, A::Error> {
        IgnoredAny.visit_map(entries).map(|_| self)
    }
}

#[cfg(feature = "schema")]
crate::schema::format_of!(Claims, "claims");
