//! Templates, from which a pod's names are derived.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::pattern::{Kind, is_reserved};
use crate::rules::names::{is_lower_word, is_object_name, is_plain_dns_name, is_plain_text, is_plain_uri};
use crate::text::quoted;
use crate::x509::uri;

const SPIFFE: &str = "spiffe:";
const MAX_COMMON_NAME_LEN: usize = 64;
const MAX_URI_LEN: usize = 2048;
const MAX_TRUST_DOMAIN_LEN: usize = 255;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Slot {
    Namespace,
    ServiceAccount,
    Pod,
    Node,
    Service,
    Hostname,
    Subdomain,
}

/// The placeholders that have a value only while a Service selects the Pod.
pub(crate) const SERVICE_SLOTS: [Slot; 3] = [Slot::Service, Slot::Hostname, Slot::Subdomain];

const SLOTS: [(&str, Slot); 7] = [
    ("namespace", Slot::Namespace),
    ("serviceAccount", Slot::ServiceAccount),
    ("pod", Slot::Pod),
    ("node", Slot::Node),
    ("service", Slot::Service),
    ("hostname", Slot::Hostname),
    ("subdomain", Slot::Subdomain),
];

#[derive(Debug)]
pub(crate) struct Template {
    pub(crate) text: String,
    pub(crate) kind: Kind,
    start: String,
    /// Each placeholder is paired with the literal text that follows it.
    slots: Vec<(Slot, String)>,
}

impl Template {
    pub(super) fn parse(text: &str, kind: Kind) -> Result<Self, String> {
        let refuse = |problem: &str| format!("the template {} {problem}", quoted(text));
        let mut pieces = text.split('{');
        let start = pieces.next().unwrap_or_default().into();
        let slot = |piece: &str| {
            let (name, after) = piece.split_once('}')?;
            Some((SLOTS.iter().find(|(known, _)| *known == name)?.1, after.into()))
        };
        let unknown = || {
            let known = SLOTS.map(|(name, _)| format!("{{{name}}}")).join(", ");
            refuse(&format!("has a placeholder other than {known}"))
        };
        let slots = pieces.map(slot).collect::<Option<_>>().ok_or_else(unknown)?;
        let template = Self { text: text.into(), kind, start, slots };
        template.template_problem().map_or(Ok(template), |problem| Err(refuse(problem)))
    }

    pub(crate) fn has(&self, slot: Slot) -> bool {
        self.slots.iter().any(|(used, _)| *used == slot)
    }

    pub(crate) fn depends_on_services(&self) -> bool {
        SERVICE_SLOTS.iter().any(|slot| self.has(*slot))
    }

    pub(super) fn may_name_a_service(&self) -> bool {
        self.kind != Kind::Uri && !self.slots.is_empty() && namespace_of(&self.text).is_some()
    }

    /// Whether it may name a Service whose name differs from those of the Pod, its account and its own Services.
    pub(crate) fn composes_service_name(&self) -> bool {
        let is_plain = |(slot, after): &(Slot, String)| {
            self.start.is_empty() && after.starts_with('.') && !matches!(slot, Slot::Namespace | Slot::Node)
        };
        self.may_name_a_service() && !self.slots.first().is_some_and(is_plain)
    }

    pub(crate) fn is_literal(&self) -> bool {
        self.slots.is_empty()
    }

    /// Whether its names lie under the pod's own `NAMESPACE.svc`, which no other namespace's template can reach.
    pub(super) fn is_in_own_zone(&self) -> bool {
        self.kind != Kind::Uri && namespace_of(&self.text) == Some("{namespace}")
    }

    pub(super) fn is_spiffe(&self) -> bool {
        self.kind == Kind::Uri && self.text.get(..SPIFFE.len()).is_some_and(|start| start.eq_ignore_ascii_case(SPIFFE))
    }

    /// Returns None if a placeholder has no value. The error says why the name is withheld.
    pub(crate) fn fill<'a>(&self, value_of: impl Fn(Slot) -> &'a str) -> Option<Result<String, &'static str>> {
        if self.slots.iter().any(|(slot, _)| value_of(*slot).is_empty()) {
            return None;
        }
        let mut name = self.start.clone();
        for (place, (slot, after)) in self.slots.iter().enumerate() {
            let is_last = place + 1 == self.slots.len();
            let is_whole_segment = self.kind == Kind::Uri
                && name.ends_with('/')
                && !name.ends_with("//")
                && (after.starts_with('/') || after.is_empty() && is_last);
            let is_fit = if is_whole_segment || *slot == Slot::Node { is_object_name } else { is_lower_word };
            if !is_fit(value_of(*slot)) {
                return Some(Err("a name with a dot would reach into another's"));
            }
            name.extend([value_of(*slot), after]);
        }
        let host = if self.kind == Kind::Uri { uri::host(&name).unwrap_or_default() } else { &name };
        let is_foreign = namespace_of(host).is_some_and(|owner| !owner.eq_ignore_ascii_case(value_of(Slot::Namespace)));
        Some(match self.name_problem(&name) {
            Some(problem) => Err(problem),
            None if is_foreign && !self.slots.is_empty() => Err("it belongs to another namespace"),
            None => Ok(name),
        })
    }

    /// Says what is wrong with the template itself, for any pod.
    fn template_problem(&self) -> Option<&'static str> {
        let sample = self.slots.iter().fold(self.start.clone(), |name, (_, after)| name + "x" + after);
        let runs_together = |pair: &[(Slot, String)]| {
            pair.iter().any(|(slot, _)| *slot == Slot::Namespace)
                && pair[0].1.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
        };
        if sample.contains(['*', '}']) {
            Some("has a * or a stray brace, but a template makes one name and matches none")
        } else if self.slots.windows(2).any(runs_together) {
            Some("runs {namespace} together with another placeholder, so two namespaces could get one name")
        } else if self.is_spiffe() && self.depends_on_services() {
            Some("depends on Services, but a pod must have exactly one SPIFFE ID")
        } else if !self.slots.is_empty() && is_reserved(&sample) {
            Some("makes names of Kubernetes' own, which must be spelt out")
        } else {
            self.name_problem(&sample).map(|_| match self.kind {
                Kind::Uri if self.is_spiffe() => "makes no SPIFFE ID, such as spiffe://example.com/ns/{namespace}",
                _ => "makes no well-formed name",
            })
        }
    }

    fn name_problem(&self, name: &str) -> Option<&'static str> {
        let is_well_formed = match self.kind {
            Kind::Dns => is_plain_dns_name(name),
            Kind::Uri if self.is_spiffe() => name.len() <= MAX_URI_LEN && is_spiffe_id(name),
            Kind::Uri => name.contains(':') && is_plain_uri(name) && uri::reprint(name).is_ok_and(|same| same == name),
            _ => (1..=MAX_COMMON_NAME_LEN).contains(&name.chars().count()) && is_plain_text(name),
        };
        if !is_well_formed {
            return Some("it would be too long");
        }
        (!self.slots.is_empty() && is_reserved(name)).then_some("it is a name of Kubernetes' own")
    }
}

/// Returns the namespace whose Services a host name belongs to, if any.
fn namespace_of(host: &str) -> Option<&str> {
    host.rsplit('.').skip_while(|label| !label.eq_ignore_ascii_case("svc")).nth(1)
}

/// A leaf's SPIFFE ID must have a path. See `SPIFFE-ID.md` and `X509-SVID.md` in spiffe/spiffe's `standards`.
fn is_spiffe_id(uri: &str) -> bool {
    let Some((domain, path)) = uri.strip_prefix("spiffe://").and_then(|rest| rest.split_once('/')) else {
        return false;
    };
    let is_piece = |piece: &str| {
        !["", ".", ".."].contains(&piece)
            && piece.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-_".contains(&byte))
    };
    domain.len() <= MAX_TRUST_DOMAIN_LEN
        && !domain.bytes().any(|byte| byte.is_ascii_uppercase())
        && domain.split('.').chain(path.split('/')).all(is_piece)
}
