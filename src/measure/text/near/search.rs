//! Streams learned-from texts past the index, and drops held-out texts once they have matched.

use std::sync::{
    Arc, Mutex, MutexGuard, PoisonError,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

use super::{NearIndex, Profile, candidates::Candidates, grams::GramSet, postings::Postings};
use crate::measure::text::{Likeness, bit_filter::BitFilter, findings::FindingsAt};

/// About how many postings can be read in the time that it takes to index one.
const READS_PER_WRITE: usize = 4;

pub struct NearSearch<'a> {
    index: &'a NearIndex<'a>,
    unsettled: Mutex<Option<Arc<Unsettled>>>,
    /// The postings read for settled texts since `unsettled` was built.
    waste: AtomicUsize,
}

/// The postings of the texts that can still gain a near match at `from` or a later place.
///
/// Under a long template every pair may be near, and without this each learned-from text
/// would meet every held-out one.
struct Unsettled {
    postings: Postings,
    from: u64,
}

impl<'a> NearSearch<'a> {
    pub fn new(index: &'a NearIndex) -> Self {
        Self {
            index,
            unsettled: Mutex::default(),
            waste: AtomicUsize::new(0),
        }
    }

    pub fn batch(&self) -> Batch<'_> {
        Batch {
            search: self,
            unsettled: self.latest().clone(),
            candidates: Candidates::new(self.index),
            set: GramSet::default(),
            filter: BitFilter::default(),
            keys: Vec::new(),
        }
    }

    fn latest(&self) -> MutexGuard<'_, Option<Arc<Unsettled>>> {
        (self.unsettled.lock()).unwrap_or_else(PoisonError::into_inner)
    }

    /// Rebuilds the postings once settled texts have cost as much as that does.
    fn note_waste(&self, waste: usize, postings: &Postings, findings: FindingsAt) {
        let index = self.index;
        let rebuild_cost = READS_PER_WRITE * (postings.len() + index.profiles.len());
        if self.waste.fetch_add(waste, Relaxed) + waste < rebuild_cost {
            return;
        }
        let mut latest = self.latest();
        if self.waste.swap(0, Relaxed) < rebuild_cost {
            // Another thread has just done it.
            return;
        }
        let mut from = 0;
        let mut ranks = Vec::new();
        for (rank, profile) in (0..).zip(&index.profiles) {
            match findings.settled_from(profile.id, Likeness::Near) {
                Some(place) => from = from.max(place),
                None => ranks.push(rank),
            }
        }
        let postings = Postings::new(&index.profiles, &ranks, index.threshold);
        *latest = Some(Arc::new(Unsettled { postings, from }));
    }
}

/// One thread's working space.
pub struct Batch<'a> {
    search: &'a NearSearch<'a>,
    unsettled: Option<Arc<Unsettled>>,
    candidates: Candidates,
    set: GramSet,
    filter: BitFilter,
    keys: Vec<u64>,
}

impl Batch<'_> {
    pub fn find(&mut self, text: &str, findings: FindingsAt) {
        let index = self.search.index;
        let threshold = index.threshold;
        let is_usable = |unsettled: &Arc<Unsettled>| unsettled.from <= findings.place;
        let unsettled = self.unsettled.as_ref().filter(|it| is_usable(it));
        let postings = unsettled.map_or(&index.postings, |unsettled| &unsettled.postings);
        let largest = index.profiles.last().map_or(0, |profile| profile.size);
        let limit = threshold.largest_partner(largest, 0);
        if text.is_empty() || postings.len() == 0 || self.set.fill(text, limit).is_break() {
            return;
        }

        let size = self.set.hashes().len();
        let prefix = threshold.prefix(size, threshold.extra_evidence(size));
        let rarest = (index.rarity).rarest(self.set.hashes(), prefix, &mut self.keys);
        let candidates = self.candidates.find(index, postings, size, rarest);
        if candidates.is_empty() {
            return;
        }

        self.filter.fill(self.set.hashes());
        let mut waste = 0;
        for rank in candidates {
            let profile = &index.profiles[rank as usize];
            if !findings.wants(profile.id, Likeness::Near) {
                waste += self.candidates.postings_read(rank);
            } else if !lacks_too_many(
                &self.filter,
                profile,
                threshold.most_lacked(profile.size, size),
            ) && threshold.is_reached(self.set.overlap(profile.text), profile.size, size)
            {
                findings.record(profile.id, Likeness::Near);
            }
        }
        if waste > 0 {
            self.search.note_waste(waste, postings, findings);
            if let Some(latest) = self.search.latest().clone().filter(is_usable) {
                self.unsettled = Some(latest);
            }
        }
    }
}

/// Whether more than `most` of the profile's rarest grams are surely absent from `filter`.
fn lacks_too_many(filter: &BitFilter, profile: &Profile, most: usize) -> bool {
    let mut lacked = 0;
    profile.rarest.chunks(16).any(|hashes| {
        lacked += hashes
            .iter()
            .filter(|&&hash| !filter.may_contain(hash))
            .count();
        lacked > most
    })
}
