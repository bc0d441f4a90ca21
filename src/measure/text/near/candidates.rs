//! Picks the held-out texts that may be near one learned-from text.
//!
//! If the `k`th gram that a pair shares comes after `i` others in one text, the other text
//! lacks `i - (k - 1)` of those. So in a similar pair, each of the first `1 + extra` shared
//! grams leaves both texts enough room once `extra` earlier grams are forgiven. A held-out text
//! with fewer such grams is not near.

use super::{
    NearIndex,
    postings::{Posting, Postings},
};

/// A shorter list is quicker to read than to search.
const LONG_LIST: usize = 32;
/// About how many postings can be read in the time that it takes to reject a candidate.
const POSTINGS_PER_CANDIDATE: usize = 8;

pub struct Candidates {
    /// By rank, the shared grams seen so far.
    shared: Vec<u32>,
    /// Starts with the `seen` ranks that share any.
    ranks: Vec<u32>,
    seen: usize,
}

impl Candidates {
    pub fn new(index: &NearIndex) -> Self {
        Self {
            shared: vec![0; index.profiles.len()],
            ranks: vec![0; index.profiles.len() + 1],
            seen: 0,
        }
    }

    /// The rank of each candidate for a text of `size` grams, with the postings that it took.
    pub fn find(
        &mut self,
        index: &NearIndex,
        postings: &Postings,
        size: usize,
        rarest: impl Iterator<Item = u32>,
    ) -> Vec<(u32, u32)> {
        let threshold = index.threshold;
        let too_small = index.ranks_up_to(threshold.smallest_partner(size).saturating_sub(1));
        let end = |lacked| index.ranks_up_to(threshold.largest_partner(size, lacked));
        let mut extra = threshold.extra_evidence(size);
        // Fetching every list first lets the cache misses overlap.
        let lists: Vec<_> = rarest.map(|hash| postings.list(hash)).collect();
        for (rarer, mut list) in lists.into_iter().enumerate() {
            let mut too_large = end(rarer.saturating_sub(extra));
            if list.len() > LONG_LIST {
                list = &list[count_below(list, too_small)..];
                // Forgiving a few grams can let in every text that shares a template, and then
                // it is cheaper to make do with less evidence.
                while extra > 0 && self.is_crowded(list, end(rarer), too_large) {
                    extra /= 2;
                    too_large = end(rarer.saturating_sub(extra));
                }
            }
            let need = threshold.need(size) - threshold.room_for(extra);
            self.count(list, too_large, need as f32);
        }

        let mut candidates = Vec::new();
        for &rank in &self.ranks[..std::mem::take(&mut self.seen)] {
            let shared = std::mem::take(&mut self.shared[rank as usize]);
            if shared as usize > extra {
                candidates.push((rank, shared));
            }
        }
        candidates
    }

    /// Whether reading the ranks from `start` to `end` costs more than it can save.
    fn is_crowded(&self, list: &[Posting], start: u32, end: u32) -> bool {
        let affordable = POSTINGS_PER_CANDIDATE * (self.seen + LONG_LIST);
        list.len() > affordable && count_below(list, end) > count_below(list, start) + affordable
    }

    fn count(&mut self, list: &[Posting], too_large: u32, need: f32) {
        let (shared, ranks, mut seen) = (&mut self.shared[..], &mut self.ranks[..], self.seen);
        // Neither test is predictable, so neither is a branch.
        for posting in list.iter().take_while(|posting| posting.rank < too_large) {
            let fits = posting.room >= need;
            let shared = &mut shared[posting.rank as usize];
            ranks[seen] = posting.rank;
            seen += usize::from(fits & (*shared == 0));
            *shared = shared.saturating_add(u32::from(fits));
        }
        self.seen = seen;
    }
}

fn count_below(list: &[Posting], rank: u32) -> usize {
    list.partition_point(|posting| posting.rank < rank)
}
