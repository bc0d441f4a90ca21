//! Picks the held-out texts that may be near one learned-from text.
//!
//! If the `k`th gram that a pair shares comes after `i` others in one text, the other text
//! lacks `i - (k - 1)` of those. So in a similar pair, each of the first `1 + extra` shared
//! grams leaves both texts enough room once `extra` earlier grams are forgiven. A held-out text
//! with fewer such grams is not near.

use std::hint::select_unpredictable;

use super::{
    NearIndex,
    postings::{Posting, Postings},
};

/// Fewer postings are quicker to read than to skip.
const SMALLEST_SKIP: usize = 4;
/// Reading this many postings is never worth avoiding.
const FEW_POSTINGS: usize = 256;

pub struct Candidates {
    /// By rank, `zero` plus the shared grams seen so far. Smaller values are left from earlier
    /// texts, which saves clearing them.
    shared: Vec<u64>,
    zero: u64,
    /// No value in `shared` is higher.
    ceiling: u64,
}

impl Candidates {
    pub fn new(index: &NearIndex) -> Self {
        Self {
            shared: vec![0; index.profiles.len()],
            zero: 0,
            ceiling: 0,
        }
    }

    /// The rank of each candidate for a text of `size` grams.
    pub fn find(
        &mut self,
        index: &NearIndex,
        postings: &Postings,
        size: usize,
        rarest: impl ExactSizeIterator<Item = u32>,
    ) -> Vec<u32> {
        let threshold = index.threshold;
        let start = index.ranks_up_to(threshold.smallest_partner(size).saturating_sub(1));
        // By the number of grams lacked, the first rank that is too large.
        let ends: Vec<u32> = (0..rarest.len())
            .map(|lacked| index.ranks_up_to(threshold.largest_partner(size, lacked)))
            .collect();
        let lackable = ends.partition_point(|&end| end > start);
        if lackable == 0 {
            return Vec::new();
        }
        let extra = threshold.extra_evidence(size);
        let usable = rarest.take(lackable + extra);
        let mut lists: Vec<_> = usable.map(|hash| postings.list(hash)).collect();
        let extra = affordable_evidence(&lists, &ends, extra);
        lists.truncate(lackable + extra);
        skip_below(&mut lists, start);

        self.zero = self.ceiling;
        self.ceiling += lists.iter().map(|list| list.len() as u64).sum::<u64>();
        let need = (threshold.need(size) - threshold.room_for(extra)) as f32;
        let (shared, zero) = (&mut self.shared[..], self.zero);
        let enough = zero + extra as u64;
        let mut candidates = Vec::new();
        for (rarer, list) in lists.into_iter().enumerate() {
            let end = ends[rarer.saturating_sub(extra)];
            for posting in list.iter().take_while(|posting| posting.rank < end) {
                let shared = &mut shared[posting.rank as usize];
                let before = zero.max(*shared);
                *shared = before + u64::from(posting.room >= need);
                // Just past `enough`. One test is predictable, where two would not be.
                if before + *shared == 2 * enough + 1 {
                    candidates.push(posting.rank);
                }
            }
        }
        candidates
    }

    /// The postings that counted toward a candidate of the last text.
    pub fn postings_read(&self, rank: u32) -> usize {
        (self.shared[rank as usize] - self.zero) as usize
    }
}

/// Forgiving a few grams can let in every text that shares a template. Then it is cheaper to
/// make do with less evidence than `extra`.
fn affordable_evidence(lists: &[&[Posting]], ends: &[u32], mut extra: usize) -> usize {
    let mut affordable = FEW_POSTINGS;
    for (rarer, list) in lists.iter().enumerate() {
        let reach = |forgiven| count_below(list, ends[rarer.saturating_sub(forgiven)]);
        if list.len() <= affordable {
            affordable += list.len();
            continue;
        }
        while reach(extra) > reach(0) + affordable {
            extra /= 2;
        }
        affordable += reach(extra);
    }
    extra
}

/// Drops nearly all postings below `rank`. The lists are searched in step, so that their cache
/// misses overlap.
fn skip_below(lists: &mut [&[Posting]], rank: u32) {
    let longest = lists.iter().map(|list| list.len()).max().unwrap_or(0);
    let mut step = longest.next_power_of_two() / 2;
    while step >= SMALLEST_SKIP {
        for list in lists.iter_mut().filter(|list| !list.is_empty()) {
            let skip = step.min(list.len());
            *list = &list[select_unpredictable(list[skip - 1].rank < rank, skip, 0)..];
        }
        step /= 2;
    }
}

fn count_below(list: &[Posting], rank: u32) -> usize {
    list.partition_point(|posting| posting.rank < rank)
}
