//! Finds held-out texts that occur whole inside a learned-from text.
//!
//! A rolling hash spots where the head of some held-out text occurs. The texts with that head
//! are sorted, so one binary search finds all that start there, however many share a template.

use std::ops::Range;

use hashbrown::HashMap;
use memchr::memmem;

use super::{Likeness, bit_filter::BitFilter, findings::FindingsAt};

/// Shorter texts occur inside others by chance.
const MIN_CHARACTERS: usize = 50;
const HEAD_BYTES: usize = 32;

pub struct ContainedIndex<'a> {
    /// Sorted by text.
    entries: Vec<Entry<'a>>,
    /// The entries that start with each head.
    groups: HashMap<&'a [u8], Range<usize>>,
    heads: BitFilter,
    shortest: usize,
}

struct Entry<'a> {
    text: &'a [u8],
    id: u32,
    /// The longest other entry that this one starts with.
    prefix: Option<usize>,
}

impl<'a> ContainedIndex<'a> {
    pub fn new(texts: &[&'a str]) -> Self {
        let mut sorted: Vec<_> = (texts.iter().zip(0..))
            .filter(|(text, _)| text.chars().count() >= MIN_CHARACTERS)
            .map(|(text, id)| (text.as_bytes(), id))
            .collect();
        sorted.sort_unstable();

        let mut entries: Vec<Entry> = Vec::with_capacity(sorted.len());
        let mut groups = HashMap::new();
        for (position, (text, id)) in sorted.into_iter().enumerate() {
            let prefix = prefix_chain(&entries, position.checked_sub(1))
                .find(|&other| text.starts_with(entries[other].text));
            entries.push(Entry { text, id, prefix });
            let group = groups.entry(&text[..HEAD_BYTES]);
            group.or_insert(position..position).end += 1;
        }

        let mut heads = BitFilter::default();
        heads.fill(groups.keys().map(|head| RollingHash::of(head).value()));
        let shortest = entries.iter().map(|entry| entry.text.len()).min();
        Self {
            entries,
            groups,
            heads,
            shortest: shortest.unwrap_or(usize::MAX),
        }
    }

    pub fn find(&self, text: &str, findings: FindingsAt) {
        let text = text.as_bytes();
        let Some(last_start) = text.len().checked_sub(self.shortest) else {
            return;
        };
        let mut work_by_group = HashMap::new();
        let mut hash = RollingHash::of(&text[..HEAD_BYTES - 1]);
        for (start, &byte) in text[HEAD_BYTES - 1..][..=last_start].iter().enumerate() {
            hash = hash.push(byte);
            if self.heads.may_contain(hash.value()) {
                self.find_at_head(&text[start..], &mut work_by_group, findings);
            }
        }
    }

    /// In repetitive text a head occurs everywhere, and comparing from each occurrence would
    /// take quadratic time. Once that has cost as much as one linear search for each text of
    /// the group, those searches finish the job.
    fn find_at_head(
        &self,
        rest: &[u8],
        work_by_group: &mut HashMap<usize, Option<usize>>,
        findings: FindingsAt,
    ) {
        let Some(group) = self.groups.get(&rest[..HEAD_BYTES]) else {
            return;
        };
        let unfinished = work_by_group.entry(group.start).or_insert(Some(0));
        let Some(work) = unfinished else { return };
        if *work <= group.len().saturating_mul(rest.len()) {
            *work += self.find_prefixes(rest, group, findings);
            return;
        }
        *unfinished = None;
        for entry in &self.entries[group.clone()] {
            if findings.wants(entry.id, Likeness::Contained)
                && memmem::find(rest, entry.text).is_some()
            {
                findings.record(entry.id, Likeness::Contained);
            }
        }
    }

    /// Records the texts of `group` that `rest` starts with, and returns the work that it took.
    fn find_prefixes(&self, rest: &[u8], group: &Range<usize>, findings: FindingsAt) -> usize {
        let mut work = 0;
        let not_after = self.entries[group.clone()].partition_point(|entry| {
            let shared = shared_length(entry.text, rest);
            work += shared;
            entry.text.get(shared) <= rest.get(shared)
        });
        // Every prefix of `rest` is also a prefix of the last entry that sorts no later.
        let Some(last) = not_after.checked_sub(1).map(|last| group.start + last) else {
            return work;
        };
        let shared = shared_length(self.entries[last].text, rest);
        for position in prefix_chain(&self.entries, Some(last)) {
            let entry = &self.entries[position];
            work += HEAD_BYTES;
            if entry.text.len() <= shared {
                findings.record(entry.id, Likeness::Contained);
            }
        }
        work
    }
}

/// An entry and every entry that it starts with, longest first.
fn prefix_chain(entries: &[Entry], first: Option<usize>) -> impl Iterator<Item = usize> {
    std::iter::successors(first, |&position| entries[position].prefix)
}

/// The number of bytes that both start with.
fn shared_length(a: &[u8], b: &[u8]) -> usize {
    const BLOCK: usize = 32;
    let blocks = a.as_chunks::<BLOCK>().0.iter().zip(b.as_chunks().0);
    let whole = BLOCK * blocks.take_while(|(a, b)| a == b).count();
    let bytes = a[whole..].iter().zip(&b[whole..]);
    whole + bytes.take_while(|(a, b)| a == b).count()
}

/// A hash of the last `HEAD_BYTES` bytes: earlier ones have been shifted out.
#[derive(Clone, Copy)]
struct RollingHash(u64);

impl RollingHash {
    fn of(bytes: &[u8]) -> Self {
        bytes.iter().copied().fold(Self(0), Self::push)
    }

    fn push(self, byte: u8) -> Self {
        let scattered = u64::from(byte).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        Self((self.0 << (64 / HEAD_BYTES)).wrapping_add(scattered))
    }

    fn value(self) -> u32 {
        (self.0 >> 32) as u32
    }
}
