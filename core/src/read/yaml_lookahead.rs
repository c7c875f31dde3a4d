//! Feeding the YAML parser no further than the limits allow.
//!
//! It may read far ahead before it says anything: a collection in brackets could be a key, so it keeps every token
//! until that ends. The only way to stop it is to end its input.

use core::cell::Cell;

use crate::error::InputError;
use crate::limits::{self, FLOW_MARKS, MANIFEST_BYTES};

#[derive(Default)]
pub(super) struct Lookahead {
    characters_read: Cell<usize>,
    manifest_start: Cell<usize>,
    last_event_end: Cell<usize>,
    marks_since_event: Cell<usize>,
    is_flow_too_long: Cell<bool>,
}

impl Lookahead {
    pub(super) fn feed<'a>(&'a self, yaml: &'a str) -> impl Iterator<Item = char> + 'a {
        let characters = yaml.char_indices().filter(|(_, c)| *c != '\u{feff}');
        characters.take_while(move |(at, c)| self.allows(yaml, *at, *c)).map(|(_, c)| c)
    }

    /// Fails if the parser's input was cut short, so that its event is not to be believed.
    pub(super) fn check(&self, manifest_line: usize) -> Result<(), InputError> {
        if self.is_flow_too_long.get() {
            return Err(limits::flow_too_long(manifest_line));
        }
        if self.is_manifest_too_large() {
            return Err(limits::manifest_too_large(manifest_line));
        }
        Ok(())
    }

    /// `end` counts characters.
    pub(super) fn note_event(&self, end: usize) {
        self.last_event_end.set(end);
        self.marks_since_event.set(0);
    }

    pub(super) fn note_manifest(&self) {
        self.manifest_start.set(self.characters_read.get());
    }

    #[inline]
    fn allows(&self, yaml: &str, at: usize, c: char) -> bool {
        // The excepted marks occur in base64 and in names, and start no token.
        if c.is_ascii_punctuation() && !matches!(c, '+' | '/' | '=' | '.' | '_') {
            self.marks_since_event.update(|marks| marks + 1);
            if self.marks_since_event.get() > FLOW_MARKS {
                self.check_flow(&yaml[..at]);
            }
        }
        self.characters_read.update(|count| count + 1);
        !self.is_flow_too_long.get() && !self.is_manifest_too_large()
    }

    fn is_manifest_too_large(&self) -> bool {
        self.characters_read.get() - self.manifest_start.get() > MANIFEST_BYTES
    }

    /// So many marks without an event are allowed only within one scalar.
    #[cold]
    fn check_flow(&self, read: &str) {
        let count = self.characters_read.get().saturating_sub(self.last_event_end.get());
        let unreported = &read[read.char_indices().rev().take(count).last().map_or(0, |(at, _)| at)..];
        self.is_flow_too_long.update(|was_too_long| was_too_long || !is_one_scalar(unreported));
        self.marks_since_event.set(0);
    }
}

/// A long text, such as a ConfigMap's JSON, is a single token.
fn is_one_scalar(unreported: &str) -> bool {
    let value = unreported.trim_start_matches(|c: char| c.is_whitespace() || matches!(c, ':' | '-' | ','));
    match value.split_at_checked(1) {
        Some(("|" | ">", _)) => true,
        Some(("\"", rest)) => !rest.replace("\\\\", "").replace("\\\"", "").contains('"'),
        Some(("'", rest)) => !rest.replace("''", "").trim_end_matches('\'').contains('\''),
        _ => !value.contains(['[', '{']),
    }
}
