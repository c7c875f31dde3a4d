//! Patterns over names.
//!
//! A general wildcard library cannot keep `*` within a label or a segment.

use alloc::string::String;
use alloc::vec::Vec;
use alloc::{format, vec};
use core::ops::Range;

use super::requester::{Placeholder, Requester};
use crate::rules::builtin::API_SERVER_KUBELET_CLIENT;
use crate::rules::names::is_host_name;
use crate::text::quoted;

const RESERVED_PREFIXES: [&str; 2] = ["system:", "kubeadm:"];
/// A pattern that starts with this allows a wildcard name. A plain star stands for one label, and never for a star.
const WILDCARD: &str = r"\*.";

/// What a pattern is matched against.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Subject,
    Dns,
    Uri,
    Email,
    /// A requester's user name or group, which is not issued.
    Identity,
}

#[derive(Clone, Debug)]
pub(crate) struct Pattern {
    pub(crate) text: String,
    kind: Kind,
    parts: Vec<Part>,
}

#[derive(Clone, Debug)]
enum Part {
    Literal(String),
    Star,
    Placeholder { placeholder: Placeholder, is_in_host: bool },
}

impl Part {
    fn is_claim(&self) -> bool {
        matches!(self, Self::Placeholder { placeholder, .. } if placeholder.is_claim())
    }

    /// Returns None for a star, and for a placeholder that has no value.
    fn text<'a>(&'a self, requester: Requester<'a>) -> Option<&'a str> {
        match self {
            Self::Literal(text) => Some(text),
            Self::Star => None,
            Self::Placeholder { placeholder, is_in_host: true } => requester.value_in_host(placeholder),
            Self::Placeholder { placeholder, is_in_host: false } => requester.value(placeholder),
        }
    }
}

impl Pattern {
    pub(crate) fn parse(text: &str, kind: Kind) -> Result<Self, String> {
        let mut parts = Vec::new();
        let mut rest = text;
        if matches!(kind, Kind::Dns | Kind::Subject)
            && let Some(domain) = text.strip_prefix(WILDCARD)
        {
            let length = literal_length(domain);
            parts.push(Part::Literal(format!("*.{}", &domain[..length])));
            rest = &domain[length..];
        }
        while !rest.is_empty() {
            let length = if rest.starts_with('*') {
                parts.push(Part::Star);
                1
            } else if rest.starts_with(['{', '}']) {
                let name =
                    rest.strip_prefix('{').and_then(|inside| inside.split_once('}')).map_or("", |(name, _)| name);
                let placeholder = Placeholder::named(name).ok_or_else(|| {
                    format!("the pattern {} has a placeholder other than {{username}}, {{namespace}}, {{serviceAccount}}, {{node}} and {{claims.NAME}}", quoted(text))
                })?;
                if kind == Kind::Identity && placeholder.is_claim() {
                    return Err(format!("the pattern {} has a claim, but an approver gets none", quoted(text)));
                }
                let length = name.len() + 2;
                let before = &text[..text.len() - rest.len()];
                parts.push(Part::Placeholder { placeholder, is_in_host: is_in_host(kind, before, &rest[length..]) });
                length
            } else {
                let length = literal_length(rest);
                parts.push(Part::Literal(rest[..length].into()));
                length
            };
            rest = &rest[length..];
        }
        let pattern = Self { text: text.into(), kind, parts };
        if kind == Kind::Dns && !is_host_name(&pattern.sample()) {
            return Err(format!("the pattern {} can match no well-formed DNS name", quoted(text)));
        }
        Ok(pattern)
    }

    /// Returns the pattern with a letter in place of each star and placeholder.
    pub(super) fn sample(&self) -> String {
        self.parts.iter().map(|part| if let Part::Literal(text) = part { text.as_str() } else { "x" }).collect()
    }

    /// Returns a pattern that matches what this one allows to any requester.
    pub(super) fn with_stars_for_placeholders(&self) -> Self {
        let widen = |part: &Part| if let Part::Literal(_) = part { part.clone() } else { Part::Star };
        Self { text: self.text.clone(), kind: self.kind, parts: self.parts.iter().map(widen).collect() }
    }

    pub(crate) fn matches(&self, value: &str, requester: Requester<'_>) -> bool {
        let (bytes, start, end) = (value.as_bytes(), self.literal_start(), self.literal_end());
        let same = |a: Option<&[u8]>, b: &str| a.is_some_and(|a| self.same(a, b.as_bytes()));
        // Most patterns fail at one of their ends.
        same(bytes.get(..start.len()), start)
            && same(bytes.len().checked_sub(end.len()).map(|at| &bytes[at..]), end)
            && self.may_yield(value)
            && self.walk(value, requester)
    }

    /// Returns the text before its first star or placeholder.
    pub(super) fn literal_start(&self) -> &str {
        if let Some(Part::Literal(text)) = self.parts.first() { text } else { "" }
    }

    /// Returns the text after its last star or placeholder.
    pub(super) fn literal_end(&self) -> &str {
        if let Some(Part::Literal(text)) = self.parts.last() { text } else { "" }
    }

    /// Returns the name of a claim that it uses, and for which the requester has no usable value.
    pub(super) fn missing_claim(&self, requester: Requester<'_>) -> Option<&str> {
        self.parts.iter().find_map(|part| match part {
            Part::Placeholder { placeholder: claim @ Placeholder::Claim(name), .. } => {
                requester.value(claim).is_none().then_some(name.as_str())
            }
            _ => None,
        })
    }

    pub(super) fn uses_username(&self) -> bool {
        self.parts.iter().any(|part| matches!(part, Part::Placeholder { .. }) && !part.is_claim())
    }

    pub(super) fn uses_claims(&self) -> bool {
        self.parts.iter().any(Part::is_claim)
    }

    /// Whether a claim is separated from another value only by text that they may hold, as in `{claims.a}-{claims.b}`.
    pub(super) fn runs_claim_together(&self) -> bool {
        let mut previous: Option<&Part> = None;
        for part in &self.parts {
            match (previous, part) {
                (Some(before), Part::Literal(text)) if self.ends_value(before, text) => previous = None,
                (_, Part::Literal(_)) => {}
                (Some(before), _) if before.is_claim() || part.is_claim() => return true,
                _ => previous = Some(part),
            }
        }
        false
    }

    /// Whether the text has a character that the part before it cannot stand for.
    fn ends_value(&self, part: &Part, text: &str) -> bool {
        let is_label = self.kind == Kind::Dns || matches!(part, Part::Placeholder { is_in_host: true, .. });
        is_label && text.contains('.')
            || self.kind == Kind::Uri && text.contains(['/', '?', '#'])
            || self.kind == Kind::Email && text.contains('@')
    }

    /// Whether the requester has a value for a placeholder, but not one that can stand in a host name.
    pub(super) fn is_unfit_for_host(&self, requester: Requester<'_>) -> bool {
        self.parts.iter().any(|part| match part {
            Part::Placeholder { placeholder, .. } => {
                requester.value(placeholder).is_some() && part.text(requester).is_none()
            }
            _ => false,
        })
    }

    /// Returns the pattern with this requester's values in place of the placeholders that have one.
    pub(super) fn filled(&self, requester: Requester<'_>) -> String {
        let text = |part: &Part| match part {
            Part::Star => Some("*".into()),
            _ => part.text(requester).map(String::from),
        };
        match self.parts.iter().map(text).collect::<Option<String>>() {
            Some(filled) if self.text.starts_with(WILDCARD) => format!("\\{filled}"),
            Some(filled) => filled,
            None => self.text.clone(),
        }
    }

    /// A star or a placeholder never matches a name that is privileged in a cluster. The policy must spell it out.
    fn may_yield(&self, value: &str) -> bool {
        match (self.kind, &self.parts[..]) {
            (_, [] | [Part::Literal(_)]) => true,
            // `system:serviceaccount:etcd:*` matches reserved names on purpose, but `*` must not match `system:anonymous`.
            (Kind::Identity, [Part::Literal(start), ..]) if has_reserved_prefix(start) => true,
            (Kind::Identity, _) => !has_reserved_prefix(value),
            _ => !is_reserved(value),
        }
    }

    /// Tracks all reachable positions at once instead of backtracking, so each part takes linear time.
    fn walk(&self, value: &str, requester: Requester<'_>) -> bool {
        let bytes = value.as_bytes();
        let authority = if self.kind == Kind::Uri { authority_of(value) } else { 0..0 };
        let may_stand_for = |at: usize, is_star: bool| match (self.kind, bytes[at]) {
            (_, b'*' | b'@') if is_star => false,
            (Kind::Dns, b'.') => !is_star,
            (Kind::Uri, b'/' | b'?' | b'#') => false,
            (Kind::Uri, b':' | b'@') => at >= authority.end,
            (Kind::Uri, b'.') => !is_star || !authority.contains(&at),
            _ => true,
        };
        let mut reached = vec![false; bytes.len() + 1];
        reached[0] = true;
        for part in &self.parts {
            let mut next = vec![false; reached.len()];
            if let Part::Star = part {
                for at in 0..bytes.len() {
                    next[at + 1] = (reached[at] || next[at]) && may_stand_for(at, true);
                }
                reached = next;
                continue;
            }
            let Some(text) = part.text(requester) else { return false };
            for start in (0..bytes.len()).filter(|start| reached[*start] && value.is_char_boundary(*start)) {
                let span = start..start + text.len();
                if bytes.get(span.clone()).is_some_and(|found| self.same(found, text.as_bytes())) {
                    next[span.end] =
                        matches!(part, Part::Literal(_)) || span.clone().all(|at| may_stand_for(at, false));
                }
            }
            reached = next;
        }
        reached[bytes.len()]
    }

    fn same(&self, a: &[u8], b: &[u8]) -> bool {
        if self.kind == Kind::Dns { a.eq_ignore_ascii_case(b) } else { a == b }
    }
}

fn literal_length(text: &str) -> usize {
    text.find(['*', '{', '}']).unwrap_or(text.len())
}

pub(super) fn is_reserved(value: &str) -> bool {
    let covers_api_server =
        |domain: &str| domain.contains(char::is_alphabetic) && is_api_server_name(&format!("kubernetes.{domain}"));
    is_reserved_subject(value) || is_api_server_name(value) || value.strip_prefix("*.").is_some_and(covers_api_server)
}

/// Whether Kubernetes or kubeadm keeps this name of a user or a group for itself.
pub(crate) fn is_reserved_subject(value: &str) -> bool {
    has_reserved_prefix(value) || value == API_SERVER_KUBELET_CLIENT
}

/// Whoever has a certificate for one of these can pose as the API server to every pod.
pub(crate) fn is_api_server_name(name: &str) -> bool {
    // Only the labels that the name has are compared, so `kubernetes` matches and `kubernetes.example.com` does not.
    name.trim_end_matches('.')
        .split('.')
        .zip(["kubernetes", "default", "svc"])
        .all(|(label, known)| label.eq_ignore_ascii_case(known))
}

fn has_reserved_prefix(value: &str) -> bool {
    RESERVED_PREFIXES
        .iter()
        .any(|prefix| value.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix)))
}

/// Whether a placeholder with this much of the pattern before and after it is part of a host name.
fn is_in_host(kind: Kind, before: &str, after: &str) -> bool {
    const AUTHORITY_ENDS: [char; 3] = ['/', '?', '#'];
    let precedes_domain = after.starts_with('.') && !after.contains('@');
    match kind {
        Kind::Identity => false,
        // Some clients still take a common name for the host's.
        Kind::Subject => precedes_domain,
        Kind::Dns => true,
        // A pattern with no @ takes the user name for the address, and any text after it lengthens the host.
        Kind::Email => !after.contains('@') && (before.contains('@') || !after.is_empty()),
        Kind::Uri => match before.split_once("//") {
            // gRPC writes a host as `dns:///HOST`.
            Some((_, path)) if path.starts_with('/') => precedes_domain,
            Some((_, authority)) => {
                let rest_of_authority = after.split(AUTHORITY_ENDS).next().unwrap_or_default();
                !authority.contains(AUTHORITY_ENDS) && !rest_of_authority.contains('@')
            }
            // A URI such as `mailto:` or `sip:` has no authority.
            None => before.contains('@') || precedes_domain,
        },
    }
}

/// Locates the host with its user and port. For a URI without a host, the range is empty.
fn authority_of(uri: &str) -> Range<usize> {
    let after_scheme = uri.find(':').map_or(0, |colon| colon + 1);
    match uri[after_scheme..].strip_prefix("//") {
        Some(rest) => after_scheme + 2..after_scheme + 2 + rest.find(['/', '?', '#']).unwrap_or(rest.len()),
        None => after_scheme..after_scheme,
    }
}
