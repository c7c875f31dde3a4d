//! Finds out whether two patterns, or two templates, can produce the same name.

use alloc::string::String;
use alloc::vec::Vec;

use super::pattern::Pattern;
use super::requester::Requester;

const NAMESPACE: &str = "{namespace}";

/// Finds a name that `issued` lets somebody have, and that `approved` matches.
pub(super) fn common_value(issued: &Pattern, approved: &Pattern) -> Option<String> {
    let texts = [&issued.text, &approved.text];
    let start = texts.map(|text| literal_ends(text).0).into_iter().max_by_key(|start| start.len())?;
    let end = texts.map(|text| literal_ends(text).1).into_iter().max_by_key(|end| end.len())?;
    let [first, second] = [issued.sample(), approved.sample()];
    let joined = [start, &first, &second, end].concat();
    let widened = issued.with_stars_for_placeholders();
    [first, second, joined].into_iter().find(|name| {
        let holder = Requester::named(Some(name));
        !name.is_empty()
            && approved.matches(name, holder)
            && (issued.matches(name, holder) || widened.matches(name, holder))
    })
}

/// A pattern or a template, cut at each character that no namespace can hold.
pub(super) struct Shape<'a> {
    pieces: Vec<&'a str>,
    separators: String,
}

impl<'a> Shape<'a> {
    pub(super) fn of(text: &'a str) -> Self {
        let is_separator = |c: char| !c.is_ascii_alphanumeric() && !"-{}*".contains(c);
        Self { pieces: text.split(is_separator).collect(), separators: text.matches(is_separator).collect() }
    }

    /// Whether a pattern depends on the requester's account, but does not tell its namespace from another.
    pub(super) fn confuses_namespaces(&self) -> bool {
        let has = |placeholder| self.pieces.iter().any(|piece| piece.contains(placeholder));
        let is_exact = |piece: &&str| piece.contains(NAMESPACE) && piece.matches(['{', '*']).count() == 1;
        (has("{serviceAccount}") || has(NAMESPACE)) && !has("{username}") && !self.pieces.iter().any(is_exact)
    }

    /// Whether one name can come from this template in one namespace, and from `other` in another.
    pub(super) fn crosses_namespaces(&self, other: &Self, is_served: &dyn Fn(&str) -> bool) -> bool {
        let can_be_equal = |(a, b): (&&str, &&str)| {
            let (a, b) = (a.to_ascii_lowercase(), b.to_ascii_lowercase());
            match (a.contains('{'), b.contains('{')) {
                // Only one namespace fits the same piece of both.
                _ if a == b => !a.contains(NAMESPACE),
                (false, false) => false,
                (true, false) => can_yield(&a, &b, is_served),
                (false, true) => can_yield(&b, &a, is_served),
                (true, true) => {
                    let ((a_start, a_end), (b_start, b_end)) = (literal_ends(&a), literal_ends(&b));
                    (a_start.starts_with(b_start) || b_start.starts_with(a_start))
                        && (a_end.ends_with(b_end) || b_end.ends_with(a_end))
                }
            }
        };
        // Templates mostly differ in their zones, which come last.
        self.separators == other.separators && self.pieces.iter().zip(&other.pieces).rev().all(can_be_equal)
    }
}

fn can_yield(piece: &str, literal: &str, is_served: &dyn Fn(&str) -> bool) -> bool {
    let (start, end) = literal_ends(piece);
    let value = literal.strip_prefix(start).and_then(|rest| rest.strip_suffix(end));
    value.is_some_and(|value| !value.is_empty() && (!piece.contains(NAMESPACE) || is_served(value)))
}

/// Returns the text before the first star or placeholder, and the text after the last.
fn literal_ends(text: &str) -> (&str, &str) {
    (text.split(['*', '{']).next().unwrap_or_default(), text.rsplit(['*', '}']).next().unwrap_or_default())
}
