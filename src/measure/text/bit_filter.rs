//! A quick test that a hash is absent from a set.

/// Keeps wrong answers under 2%.
const BITS_PER_HASH: usize = 64;

/// A set of hashes that may claim one it lacks, but never denies one it has.
#[derive(Default)]
pub struct BitFilter {
    words: Vec<u64>,
}

impl BitFilter {
    /// Replaces the contents.
    pub fn fill(&mut self, hashes: &[u32]) {
        let words = (hashes.len() * BITS_PER_HASH / 64).next_power_of_two();
        self.words.clear();
        self.words.resize(words, 0);
        for &hash in hashes {
            self.words[(hash as usize / 64) & (words - 1)] |= 1 << (hash % 64);
        }
    }

    pub fn may_contain(&self, hash: u32) -> bool {
        let word = (hash as usize / 64) & self.words.len().wrapping_sub(1);
        self.words
            .get(word)
            .is_some_and(|word| word >> (hash % 64) & 1 == 1)
    }
}
