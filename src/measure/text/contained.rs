//! Finds held-out texts that occur whole inside a learned-from text.
//!
//! Windows sampled from the learned-from text show where the head of some held-out text may
//! occur. The texts with that head are sorted, so one binary search finds all that start there,
//! however many share a template.

use std::ops::Range;

use hashbrown::HashMap;
use memchr::memmem;
use xxhash_rust::xxh3::xxh3_64;

use super::{Likeness, bit_filter::BitFilter, findings::FindingsAt};

/// Shorter texts occur inside others by chance.
const MIN_CHARACTERS: usize = 50;
const HEAD_BYTES: usize = 32;
/// The distance between sampled windows, which are as long as a head.
const STRIDE: usize = 8;
const _: () = assert!(STRIDE + HEAD_BYTES <= MIN_CHARACTERS);
/// About how many bytes can be compared in the time that it takes to search one.
const COMPARES_PER_SEARCH: usize = 16;

pub struct ContainedIndex<'a> {
    /// Sorted by text.
    entries: Vec<Entry<'a>>,
    /// By head.
    groups: HashMap<&'a [u8], Group>,
    /// The first `STRIDE` windows of every entry. One is sampled wherever the entry occurs.
    windows: BitFilter,
}

/// The entries that start with one head.
struct Group {
    entries: Range<usize>,
    longest: usize,
}

/// How far the search of one learned-from text for one group has come.
#[derive(Default)]
struct Progress {
    last_start: Option<usize>,
    /// No earlier start can show anything new.
    next_start: usize,
    /// Roughly the bytes compared so far.
    work: usize,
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
            let group = groups.entry(&text[..HEAD_BYTES]).or_insert(Group {
                entries: position..position,
                longest: 0,
            });
            group.entries.end += 1;
            group.longest = group.longest.max(text.len());
        }

        let first_windows = |entry: &Entry<'a>| entry.text.array_windows().take(STRIDE);
        let hashes: Vec<u32> = entries.iter().flat_map(first_windows).map(hash).collect();
        let mut windows = BitFilter::default();
        windows.fill(&hashes);
        Self {
            entries,
            groups,
            windows,
        }
    }

    pub fn find(&self, text: &str, findings: FindingsAt) {
        let text = text.as_bytes();
        let mut progress = HashMap::new();
        for (sampled, window) in text.array_windows().enumerate().step_by(STRIDE) {
            if !self.windows.may_contain(hash(window)) {
                continue;
            }
            for start in sampled.saturating_sub(STRIDE - 1)..=sampled {
                if let Some(group) = self.groups.get(&text[start..][..HEAD_BYTES]) {
                    let progress = progress.entry(group.entries.start).or_default();
                    self.find_at_head(text, start, group, progress, findings);
                }
            }
        }
    }

    /// In repetitive text a head occurs everywhere, and comparing from each occurrence would
    /// take quadratic time. So a stretch that repeats an earlier one is skipped, and once the
    /// work exceeds one linear search for each text of the group, those searches finish the job.
    fn find_at_head(
        &self,
        text: &[u8],
        start: usize,
        group: &Group,
        progress: &mut Progress,
        findings: FindingsAt,
    ) {
        let last_start = progress.last_start.replace(start);
        if start < progress.next_start {
            return;
        }
        let rest = &text[start..];
        let ahead = &rest[..rest.len().min(2 * group.longest)];
        let repeated = last_start.map_or(0, |last| shared_length(&text[last..], ahead));
        if repeated == rest.len() {
            progress.next_start = text.len();
        } else if repeated >= group.longest {
            progress.next_start = start + repeated - group.longest;
            progress.work += repeated;
        } else if progress.work / COMPARES_PER_SEARCH
            <= group.entries.len().saturating_mul(rest.len())
        {
            progress.work += repeated + self.find_prefixes(rest, &group.entries, findings);
        } else {
            progress.next_start = text.len();
            self.find_each(rest, &group.entries, findings);
        }
    }

    fn find_each(&self, rest: &[u8], group: &Range<usize>, findings: FindingsAt) {
        for entry in &self.entries[group.clone()] {
            if entry.text.len() <= rest.len()
                && findings.wants(entry.id, Likeness::Contained)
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

fn hash(window: &[u8; HEAD_BYTES]) -> u32 {
    xxh3_64(window) as u32
}
