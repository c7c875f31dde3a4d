//! YAML, transcribed to JSON as kubectl does before it sends anything.
//!
//! The JSON keeps each key and value on its YAML line, so that positions need no table. No tree is
//! built, and the limits are checked on the way: an alias costs what it expands to.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use saphyr_parser::{Event, Parser, ScalarStyle};
use serde_json::value::RawValue;

use super::pasted::{self, NO_BREAK_SPACE};
use super::yaml_lookahead::Lookahead;
use super::yaml_scalar::{write_scalar, write_string};
use crate::error::{ErrorCode, InputError};
use crate::limits::{self, INPUT_BYTES, MANIFEST_BYTES};

/// Returns one JSON value for each document.
pub(super) fn to_json(yaml: &str) -> Result<String, InputError> {
    if yaml.contains('\0') {
        // The parser would take it for the end, and lose the rest in silence.
        return Err(InputError::damaged("the YAML holds a NUL byte"));
    }
    // kubectl's KYAML is all in brackets. On the marker's line they cannot be a key, so the parser does not hold them.
    let kyaml = yaml.strip_prefix("---\n{").map(|rest| format!("\n--- {{{rest}"));
    transcribe(kyaml.as_deref().unwrap_or(yaml)).map_err(|error| match pasted::hidden_fault(yaml) {
        Some((line, cause)) if error.code() == ErrorCode::Damaged => malformed(line, cause),
        _ => error,
    })
}

fn transcribe(yaml: &str) -> Result<String, InputError> {
    let lookahead = Lookahead::default();
    let mut writer = Writer { json: String::with_capacity(yaml.len()), line: 1, manifest_line: 1, ..Writer::default() };
    for event in Parser::new_from_iter(lookahead.feed(yaml)) {
        lookahead.check(writer.manifest_line)?;
        let (event, span) = event.map_err(|error| match error.info() {
            "recursion limit exceeded" => limits::nested_too_deep(),
            cause if cause.contains("anchor") => {
                malformed(error.marker().line(), &format!("{cause}; a value that starts with * needs double quotes"))
            }
            cause => malformed(error.marker().line(), cause),
        })?;
        lookahead.note_event(span.end.index());
        if writer.starts_manifest(&event) {
            lookahead.note_manifest();
            writer.manifest_start = writer.json.len();
            writer.manifest_line = span.start.line();
        }
        writer.write(event, span.start.line())?;
    }
    Ok(writer.json)
}

fn malformed(line: usize, cause: &str) -> InputError {
    InputError::damaged(format!("the YAML is malformed at line {line}: {cause}"))
}

#[derive(Default)]
struct Writer {
    json: String,
    line: usize,
    open: Vec<Collection>,
    anchors: BTreeMap<usize, String>,
    anchored_bytes: usize,
    manifest_start: usize,
    manifest_line: usize,
}

struct Collection {
    start: usize,
    anchor: usize,
    expects: Expects,
    is_empty: bool,
    has_kind: bool,
    may_be_list: bool,
    /// Its elements are manifests, each with a size limit of its own.
    is_list: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Expects {
    Element,
    Key,
    Value,
    /// The value of a document's `kind`.
    Kind,
    /// The value of a document's `items`.
    Items,
    /// The value of `<<`.
    Merge,
}

impl Writer {
    fn starts_manifest(&self, event: &Event<'_>) -> bool {
        let in_list = self.open.last().is_some_and(|collection| collection.is_list);
        matches!(event, Event::DocumentStart(_))
            || in_list && matches!(event, Event::MappingStart(..) | Event::Alias(_))
    }

    fn write(&mut self, event: Event<'_>, line: usize) -> Result<(), InputError> {
        let expects = self.open.last().map(|collection| collection.expects);
        match event {
            Event::Scalar(key, style, anchor, _) if expects == Some(Expects::Key) => {
                self.write_key(&key, style, anchor, line)
            }
            Event::Alias(_) | Event::SequenceStart(..) | Event::MappingStart(..) if expects == Some(Expects::Key) => {
                let cause = "a key is not a plain string; is there a template such as {{ value }} left to fill in?";
                Err(malformed(line, cause))
            }
            Event::Scalar(text, style, anchor, tag) => {
                if let Some(document @ Collection { expects: Expects::Kind, .. }) = self.open.last_mut() {
                    document.may_be_list = text.ends_with("List");
                }
                let start = self.begin_value(line);
                write_scalar(&mut self.json, &text, style, tag.as_deref());
                self.end_value(start, anchor, line)
            }
            Event::Alias(anchor) => {
                let start = self.begin_value(line);
                self.json
                    .push_str(self.anchors.get(&anchor).ok_or_else(|| malformed(line, "an alias refers to itself"))?);
                if self.json.len() - self.manifest_start > MANIFEST_BYTES {
                    return Err(limits::aliases_too_large(self.manifest_line, MANIFEST_BYTES));
                }
                self.end_value(start, 0, line)
            }
            Event::SequenceStart(anchor, _) => self.open_collection(Expects::Element, anchor, line),
            Event::MappingStart(anchor, _) => self.open_collection(Expects::Key, anchor, line),
            Event::SequenceEnd | Event::MappingEnd => self.close_collection(line),
            Event::DocumentEnd => {
                self.json.push(' ');
                self.anchors.clear();
                Ok(())
            }
            _ => Ok(()),
        }
    }

    fn write_key(&mut self, key: &str, style: ScalarStyle, anchor: usize, line: usize) -> Result<(), InputError> {
        if style == ScalarStyle::Plain && key.trim_start_matches('-').starts_with(NO_BREAK_SPACE) {
            return Err(malformed(line, pasted::NO_BREAK_SPACE_FAULT));
        }
        let at_top = self.open.len() == 1;
        let Some(mapping) = self.open.last_mut() else { return Ok(()) };
        if at_top && key == "kind" && core::mem::replace(&mut mapping.has_kind, true) {
            let cause = "a second \"kind\" would replace the first; put a line of --- between manifests";
            return Err(malformed(line, cause));
        }
        if key == "<<" && style == ScalarStyle::Plain {
            mapping.expects = Expects::Merge;
            return Ok(());
        }
        mapping.expects = match key {
            "kind" if at_top => Expects::Kind,
            "items" if at_top => Expects::Items,
            _ => Expects::Value,
        };
        self.separate();
        let start = self.begin_value(line);
        write_string(&mut self.json, key);
        self.remember(start, anchor)?;
        self.json.push(':');
        Ok(())
    }

    fn open_collection(&mut self, expects: Expects, anchor: usize, line: usize) -> Result<(), InputError> {
        if self.open.len() == limits::NESTING {
            return Err(limits::nested_too_deep());
        }
        let holds_items = self.open.last().is_none_or(|parent| parent.expects == Expects::Items && parent.may_be_list);
        let start = self.begin_value(line);
        self.json.push(if expects == Expects::Key { '{' } else { '[' });
        let is_list = holds_items && expects == Expects::Element;
        self.open.push(Collection {
            start,
            anchor,
            expects,
            is_empty: true,
            has_kind: false,
            may_be_list: true,
            is_list,
        });
        Ok(())
    }

    fn close_collection(&mut self, line: usize) -> Result<(), InputError> {
        let Some(collection) = self.open.pop() else { return Ok(()) };
        self.json.push(if collection.expects == Expects::Element { ']' } else { '}' });
        self.end_value(collection.start, collection.anchor, line)
    }

    fn begin_value(&mut self, line: usize) -> usize {
        if self.open.last().is_some_and(|collection| collection.expects == Expects::Element) {
            self.separate();
        }
        while self.line < line {
            self.json.push('\n');
            self.line += 1;
        }
        self.json.len()
    }

    fn end_value(&mut self, start: usize, anchor: usize, line: usize) -> Result<(), InputError> {
        self.remember(start, anchor)?;
        match self.open.last_mut() {
            Some(mapping) if mapping.expects != Expects::Element => {
                let was_merge = core::mem::replace(&mut mapping.expects, Expects::Key) == Expects::Merge;
                if was_merge { self.merge(start, line) } else { Ok(()) }
            }
            _ => Ok(()),
        }
    }

    fn separate(&mut self) {
        if self.open.last_mut().is_some_and(|collection| !core::mem::replace(&mut collection.is_empty, false)) {
            self.json.push(',');
        }
    }

    fn remember(&mut self, start: usize, anchor: usize) -> Result<(), InputError> {
        if anchor != 0 {
            self.anchored_bytes += self.json.len() - start;
            self.anchors.insert(anchor, self.json[start..].replace('\n', ""));
        }
        if self.json.len() + self.anchored_bytes > INPUT_BYTES + INPUT_BYTES / 4 {
            return Err(limits::aliases_too_large(self.manifest_line, INPUT_BYTES));
        }
        Ok(())
    }

    /// Splices the entries in where `<<` stood. As in kubectl, the last of a key wins, and of
    /// several merged mappings the first.
    fn merge(&mut self, start: usize, line: usize) -> Result<(), InputError> {
        let value = self.json.split_off(start);
        let list: Option<Vec<&RawValue>> = serde_json::from_str(&value).ok();
        let mappings: Vec<&str> =
            list.map_or_else(|| [value.as_str()].into(), |list| list.iter().rev().map(|raw| raw.get()).collect());
        self.line -= value.matches('\n').count();
        for mapping in mappings {
            let entries = mapping.strip_prefix('{').and_then(|rest| rest.strip_suffix('}'));
            let entries = entries.ok_or_else(|| malformed(line, "<< needs a mapping or a list of mappings"))?;
            if !entries.trim().is_empty() {
                self.separate();
                self.json.extend(entries.split('\n'));
            }
        }
        Ok(())
    }
}
