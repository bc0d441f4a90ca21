//! The best match so far of each held-out text, shared between threads.
//!
//! Every value only falls, so the order of writes does not matter, and a stale read costs at
//! most a needless comparison.

use std::sync::atomic::{AtomicU8, AtomicU64, Ordering::Relaxed};

use super::Likeness;

const LIKENESSES: [Likeness; 3] = [Likeness::Equal, Likeness::Near, Likeness::Contained];

pub struct Findings {
    by_id: Vec<Finding>,
}

struct Finding {
    /// A position in `LIKENESSES`, or past its end.
    strongest: AtomicU8,
    /// The smallest place for each likeness.
    places: [AtomicU64; 3],
}

impl Findings {
    pub fn new(texts: usize) -> Self {
        let nothing = |_| Finding {
            strongest: AtomicU8::new(u8::MAX),
            places: [u64::MAX; 3].map(AtomicU64::new),
        };
        Self {
            by_id: (0..texts).map(nothing).collect(),
        }
    }

    pub fn at(&self, place: u64) -> FindingsAt<'_> {
        FindingsAt {
            findings: self,
            place,
        }
    }

    pub fn best(&self, id: u32) -> Option<(Likeness, u64)> {
        let finding = &self.by_id[id as usize];
        let strongest = usize::from(finding.strongest.load(Relaxed));
        let likeness = *LIKENESSES.get(strongest)?;
        Some((likeness, finding.places[strongest].load(Relaxed)))
    }
}

/// The findings as the learned-from text at one place sees them.
#[derive(Clone, Copy)]
pub struct FindingsAt<'a> {
    findings: &'a Findings,
    pub place: u64,
}

impl FindingsAt<'_> {
    /// The place from which on this likeness cannot improve the text's match, if that is here
    /// or earlier.
    pub fn settled_from(self, id: u32, likeness: Likeness) -> Option<u64> {
        let (best, place) = self.findings.best(id)?;
        let from = if best < likeness { 0 } else { place };
        (best <= likeness && from <= self.place).then_some(from)
    }

    /// Whether this likeness at this place would improve the text's match.
    pub fn wants(self, id: u32, likeness: Likeness) -> bool {
        self.settled_from(id, likeness).is_none()
    }

    pub fn record(self, id: u32, likeness: Likeness) {
        if self.wants(id, likeness) {
            let finding = &self.findings.by_id[id as usize];
            finding.places[likeness as usize].fetch_min(self.place, Relaxed);
            finding.strongest.fetch_min(likeness as u8, Relaxed);
        }
    }
}
