//! Finds the few name constraints that can bear on a name, so that many names need not each meet every constraint.

use alloc::vec;
use alloc::vec::Vec;
use core::mem::discriminant;

use super::mailbox;
use super::name_constraints::Subtree;

/// The constants of FNV-1a. A collision only adds a candidate.
const EMPTY_HASH: u32 = 0x811c_9dc5;
const HASH_PRIME: u32 = 0x0100_0193;

/// A hash table of subtrees. A lookup may return too many, and the caller compares each with the name.
///
/// Every lookup also returns one subtree of each kind, which shows that names of that kind are constrained.
pub(crate) struct SubtreeIndex<'a> {
    all: Vec<&'a Subtree>,
    one_of_each_kind: Vec<&'a Subtree>,
    /// The distinct masks of the IP ranges.
    masks: Vec<&'a [u8]>,
    buckets: Vec<Vec<&'a Subtree>>,
}

/// Groups of subtrees, which may overlap.
pub(crate) type Candidates<'i, 'a> = Vec<&'i [&'a Subtree]>;

impl<'a> SubtreeIndex<'a> {
    pub(crate) fn new(subtrees: &'a [Subtree]) -> Self {
        let buckets = vec![Vec::new(); 4 * subtrees.len() + 1];
        let mut index =
            Self { all: subtrees.iter().collect(), one_of_each_kind: Vec::new(), masks: Vec::new(), buckets };
        for subtree in subtrees {
            if index.one_of_each_kind.iter().all(|known| discriminant(*known) != discriminant(subtree)) {
                index.one_of_each_kind.push(subtree);
            }
            if let Subtree::Ip(range) = subtree {
                let (network, mask) = range.split_at(range.len() / 2);
                if !index.masks.contains(&mask) {
                    index.masks.push(mask);
                }
                index.insert(network_hash(network, mask), subtree);
            } else if let Some(domain) = domain_of(subtree) {
                // An empty label matches any label, so only those after it count.
                let labels = Vec::from_iter(domain.rsplit('.').take_while(|label| !label.is_empty()));
                index.insert(labels.iter().copied().fold(EMPTY_HASH, add_label), subtree);
                // A wildcard stands for the first label too.
                if let Some((_, parent)) = labels.split_last() {
                    index.insert(add_label(parent.iter().copied().fold(EMPTY_HASH, add_label), "*"), subtree);
                }
            }
        }
        index
    }

    /// Returns the subtrees that may contain a DNS name, or the host of a URI or an email address.
    pub(crate) fn for_host(&self, host: &str) -> Candidates<'_, 'a> {
        if host.split('.').skip(1).any(|label| label == "*") {
            return vec![&self.all];
        }
        let mut hash = EMPTY_HASH;
        let mut found = vec![&self.one_of_each_kind[..], self.bucket(hash)];
        for label in host.rsplit('.') {
            hash = add_label(hash, label);
            found.push(self.bucket(hash));
        }
        found
    }

    /// Returns the subtrees that may contain an IP address.
    pub(crate) fn for_address(&self, address: &[u8]) -> Candidates<'_, 'a> {
        let buckets = self.masks.iter().map(|mask| self.bucket(network_hash(address, mask)));
        buckets.chain([&self.one_of_each_kind[..]]).collect()
    }

    /// Returns the subtrees that may contain another, or be equal to it.
    pub(crate) fn for_subtree(&self, subtree: &Subtree) -> Candidates<'_, 'a> {
        match (subtree, domain_of(subtree)) {
            (Subtree::Ip(range), _) => self.for_address(&range[..range.len() / 2]),
            (_, Some(domain)) => self.for_host(domain),
            (_, None) => vec![&self.all],
        }
    }

    fn insert(&mut self, hash: u32, subtree: &'a Subtree) {
        let position = hash as usize % self.buckets.len();
        self.buckets[position].push(subtree);
    }

    fn bucket(&self, hash: u32) -> &[&'a Subtree] {
        &self.buckets[hash as usize % self.buckets.len()]
    }
}

fn domain_of(subtree: &Subtree) -> Option<&str> {
    match subtree {
        Subtree::Dns(domain) | Subtree::Uri(domain) => Some(domain),
        Subtree::Email(base) => Some(mailbox::parse(base).map_or(base, |(_, domain)| domain)),
        Subtree::Ip(_) | Subtree::Directory(_) | Subtree::Other => None,
    }
}

fn add_label(hash: u32, label: &str) -> u32 {
    label.bytes().map(|byte| byte.to_ascii_lowercase()).chain([b'.']).fold(hash, add_byte)
}

fn network_hash(address: &[u8], mask: &[u8]) -> u32 {
    address.iter().zip(mask).map(|(byte, mask)| byte & mask).fold(EMPTY_HASH, add_byte)
}

fn add_byte(hash: u32, byte: u8) -> u32 {
    (hash ^ u32::from(byte)).wrapping_mul(HASH_PRIME)
}
