//! Labels and other texts in a compact form, since a controller holds those of every Pod.

use alloc::boxed::Box;
use alloc::collections::BTreeMap;
use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::cmp::Ordering;

use serde::Deserialize;

/// A Pod's labels, or a Service's selector. Clones share their memory.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(from = "Option<BTreeMap<String, String>>")]
pub struct Labels(Arc<Texts>);

/// A list of strings that takes only two allocations.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Texts {
    joined: Box<str>,
    ends: Box<[u32]>,
}

impl Labels {
    /// Each key with its value, in the order of the keys.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        (0..self.count()).map(|index| self.get(index))
    }

    /// The bytes of memory that their texts take.
    #[doc(hidden)]
    pub fn size(&self) -> usize {
        self.0.size()
    }

    /// How many there are.
    #[doc(hidden)]
    pub fn count(&self) -> usize {
        self.0.len() / 2
    }

    pub(super) fn contains(&self, label: (&str, &str)) -> bool {
        let (mut low, mut high) = (0, self.count());
        while low < high {
            let middle = low.midpoint(high);
            match self.get(middle).cmp(&label) {
                Ordering::Less => low = middle + 1,
                Ordering::Equal => return true,
                Ordering::Greater => high = middle,
            }
        }
        false
    }

    fn get(&self, index: usize) -> (&str, &str) {
        (self.0.get(2 * index), self.0.get(2 * index + 1))
    }
}

impl From<Option<BTreeMap<String, String>>> for Labels {
    fn from(labels: Option<BTreeMap<String, String>>) -> Self {
        let mut texts = Vec::new();
        for (key, value) in labels.iter().flatten() {
            texts.extend([key.as_str(), value.as_str()]);
        }
        Self(Texts::new(&texts).into())
    }
}

impl Texts {
    pub(super) fn new(texts: &[&str]) -> Self {
        let mut joined = String::with_capacity(texts.iter().map(|text| text.len()).sum());
        let mut ends = Vec::with_capacity(texts.len());
        for text in texts {
            joined.push_str(text);
            ends.push(joined.len() as u32);
        }
        Self { joined: joined.into(), ends: ends.into() }
    }

    pub(super) fn len(&self) -> usize {
        self.ends.len()
    }

    pub(super) fn get(&self, index: usize) -> &str {
        let start = if index == 0 { 0 } else { self.ends[index - 1] };
        self.joined.get(start as usize..self.ends[index] as usize).unwrap_or_default()
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &str> {
        (0..self.len()).map(|index| self.get(index))
    }

    pub(super) fn size(&self) -> usize {
        self.joined.len() + size_of_val(&*self.ends)
    }
}
