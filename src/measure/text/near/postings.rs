//! From a gram to the held-out texts that have it among their rarest.

use super::{Profile, threshold::Threshold};

const POSTINGS_PER_BUCKET: usize = 4;

#[derive(Clone, Copy, Default)]
pub struct Posting {
    /// The text's position among the profiles, which are sorted by size.
    pub rank: u32,
    /// The text's room if a partner lacks all its rarer grams. Rounding to `f32` keeps order.
    pub room: f32,
}

/// Grams whose hashes fall in one bucket share a list, which can only add candidates.
pub struct Postings {
    /// Where each bucket's list starts, and then where the last one ends.
    starts: Vec<usize>,
    postings: Vec<Posting>,
}

impl Postings {
    /// Indexes the profiles with the given ranks, which rise.
    pub fn new(profiles: &[Profile], ranks: &[u32], threshold: Threshold) -> Self {
        let chosen = || ranks.iter().map(|&rank| (rank, &profiles[rank as usize]));
        let total: usize = chosen().map(|(_, profile)| profile.rarest.len()).sum();
        let buckets = (total / POSTINGS_PER_BUCKET).next_power_of_two();

        let mut starts = vec![0; buckets + 1];
        for &hash in chosen().flat_map(|(_, profile)| &profile.rarest) {
            starts[bucket(hash, buckets)] += 1;
        }
        let mut end = 0;
        for start in &mut starts {
            end += *start;
            *start = end;
        }
        // Each list fills from its end, which leaves `starts` at the starts.
        let mut postings = vec![Posting::default(); total];
        for (rank, profile) in chosen().rev() {
            for (rarer, &hash) in profile.rarest.iter().enumerate() {
                let start = &mut starts[bucket(hash, buckets)];
                *start -= 1;
                let room = threshold.room(profile.size, rarer) as f32;
                postings[*start] = Posting { rank, room };
            }
        }
        Self { starts, postings }
    }

    /// The postings of a gram, by rising rank.
    pub fn list(&self, hash: u32) -> &[Posting] {
        let bucket = bucket(hash, self.starts.len() - 1);
        &self.postings[self.starts[bucket]..self.starts[bucket + 1]]
    }

    pub fn len(&self) -> usize {
        self.postings.len()
    }
}

/// Scrambles the hash first, because the rarest grams tend to have small hashes.
fn bucket(hash: u32, buckets: usize) -> usize {
    (u64::from(hash).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32) as usize & (buckets - 1)
}
