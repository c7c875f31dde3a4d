//! The patterns for one kind of name, with an index, so that a name is not compared with each of them.

use alloc::vec::Vec;
use core::ops::Deref;

use super::pattern::Pattern;
use super::requester::Requester;
use crate::sort::sort_by;

/// Trying this many patterns is faster than looking them up.
const MAX_UNINDEXED: usize = 16;

#[derive(Debug)]
pub(super) struct PatternList {
    patterns: Vec<Pattern>,
    starts: Index,
    /// Its texts are reversed.
    endings: Index,
}

/// Finds the patterns whose literal text begins a name. It ignores case, so it may find some that do not match.
#[derive(Debug)]
struct Index {
    /// Each text in lower case, with its pattern's position. They are sorted.
    entries: Vec<(Vec<u8>, usize)>,
    /// The texts' distinct lengths, from the shortest.
    lengths: Vec<usize>,
}

impl PatternList {
    pub(super) fn new(patterns: Vec<Pattern>) -> Self {
        let starts = Index::new(&patterns, |pattern| pattern.literal_start().into());
        let endings = Index::new(&patterns, |pattern| pattern.literal_end().bytes().rev().collect());
        Self { patterns, starts, endings }
    }

    /// Whether any of the patterns matches.
    pub(super) fn matches(&self, value: &str, requester: Requester<'_>) -> bool {
        let matches = |pattern: &Pattern| pattern.matches(value, requester);
        if self.len() <= MAX_UNINDEXED {
            return self.iter().any(matches);
        }
        let mut text = value.as_bytes().to_ascii_lowercase();
        let by_start = self.starts.find(&text);
        text.reverse();
        let by_ending = self.endings.find(&text);
        // Both have every pattern that matches. Host names differ at the end, and URIs at the start.
        let count = |runs: &[&[_]]| runs.iter().map(|run| run.len()).sum::<usize>();
        let fewer = if count(&by_start) < count(&by_ending) { by_start } else { by_ending };
        fewer.into_iter().flatten().any(|(_, position)| matches(&self[*position]))
    }
}

impl Deref for PatternList {
    type Target = [Pattern];

    fn deref(&self) -> &[Pattern] {
        &self.patterns
    }
}

impl Index {
    fn new(patterns: &[Pattern], text_of: fn(&Pattern) -> Vec<u8>) -> Self {
        let mut entries = Vec::new();
        let mut lengths = Vec::new();
        for (position, pattern) in patterns.iter().enumerate() {
            let text = text_of(pattern).to_ascii_lowercase();
            if let Err(at) = lengths.binary_search(&text.len()) {
                lengths.insert(at, text.len());
            }
            entries.push((text, position));
        }
        sort_by(&mut entries, |a, b| a.0.cmp(&b.0));
        Self { entries, lengths }
    }

    /// Returns one run of entries for each length.
    fn find(&self, name: &[u8]) -> Vec<&[(Vec<u8>, usize)]> {
        let mut runs = Vec::new();
        for start in self.lengths.iter().map_while(|length| name.get(..*length)) {
            let rest = &self.entries[self.entries.partition_point(|(text, _)| **text < *start)..];
            runs.push(&rest[..rest.partition_point(|(text, _)| **text == *start)]);
        }
        runs
    }
}

#[cfg(test)]
mod tests {
    use super::super::Kind;
    use super::*;

    #[test]
    fn the_index_finds_what_trying_each_pattern_does() {
        let labels = ["a", "B", "ab", "*", "a*", "*b", "{username}"];
        let texts = Vec::from_iter(labels.iter().flat_map(|left| labels.map(|right| [left, right].join("."))));
        let values = ["a", "b", "B", "ab", "aab", "Ab", "u", "c"];
        let names = Vec::from_iter(values.iter().flat_map(|left| values.map(|right| [left, right].join("."))));
        let requester = Requester::named(Some("u"));
        let mut verdicts = [0, 0];
        for kind in [Kind::Dns, Kind::Subject] {
            for chosen in texts.windows(MAX_UNINDEXED + 2) {
                let list = PatternList::new(chosen.iter().map(|text| Pattern::parse(text, kind).unwrap()).collect());
                for name in &names {
                    let expected = list.iter().any(|pattern| pattern.matches(name, requester));
                    assert_eq!(list.matches(name, requester), expected, "{name} in {chosen:?}");
                    verdicts[usize::from(expected)] += 1;
                }
            }
        }
        assert!(verdicts.iter().all(|count| *count > 500), "{verdicts:?}");
    }
}
