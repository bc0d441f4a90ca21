//! What a Jaccard threshold implies for a pair of gram sets.
//!
//! Take sets of `n` and `m` grams, where the second lacks `a` grams of the first. They reach
//! the threshold `t` when `(n - a) / (m + a) >= t`, that is when `n - (1 + t) a >= t m`. The
//! left side is the first set's *room*, and the right side is the second set's *need*.

#[derive(Clone, Copy)]
pub struct Threshold {
    exact: f64,
    /// Slightly lower, so that rounding in a filter cannot drop a pair at the threshold.
    loose: f64,
}

impl Threshold {
    pub fn new(similarity: f64) -> Self {
        Self {
            exact: similarity,
            loose: similarity * (1.0 - 1e-5),
        }
    }

    /// Division rounds as parsing does, so 4 grams of 5 reach a threshold written as 0.8.
    pub fn is_reached(self, overlap: usize, size: usize, other_size: usize) -> bool {
        overlap as f64 / (size + other_size - overlap) as f64 >= self.exact
    }

    pub fn room(self, size: usize, lacked: usize) -> f64 {
        size as f64 - self.room_for(lacked)
    }

    /// The room that it takes for a partner to lack so many grams.
    pub fn room_for(self, lacked: usize) -> f64 {
        (1.0 + self.loose) * lacked as f64
    }

    pub fn need(self, size: usize) -> f64 {
        self.loose * size as f64
    }

    pub fn smallest_partner(self, size: usize) -> usize {
        self.need(size).ceil() as usize
    }

    /// The size of the largest partner that lacks `lacked` grams of this set.
    pub fn largest_partner(self, size: usize, lacked: usize) -> usize {
        (self.room(size, lacked) / self.loose) as usize
    }

    /// The most grams of this set that a partner of the given size can lack.
    pub fn most_lacked(self, size: usize, partner: usize) -> usize {
        ((size as f64 - self.need(partner)) / self.room_for(1)) as usize
    }

    /// How many shared grams, past the first, a learned-from text asks of a candidate. Any
    /// partner shares at least that many.
    pub fn extra_evidence(self, size: usize) -> usize {
        evidence(self.need(size))
    }

    /// How many of a set's first grams must include the first `1 + extra` that it shares with
    /// any partner.
    pub fn prefix(self, size: usize, extra: usize) -> usize {
        size - self.smallest_partner(size) + 1 + extra
    }

    /// The prefix of a held-out text that serves its most demanding partner.
    pub fn indexed_prefix(self, size: usize) -> usize {
        self.prefix(size, evidence(size as f64))
    }
}

/// More evidence means more postings to read and fewer candidates to compare. The root suits
/// short texts. Long ones share many grams by chance, and cost more to compare.
fn evidence(overlap: f64) -> usize {
    (overlap.sqrt() / 2.0).max(overlap / 16.0 - 64.0) as usize
}
