//! One order over all grams, with those that are rare in the held-out texts first.
//!
//! Any fixed order gives the same matches, so rough counts are enough.

use super::grams::grams;

const BYTES_PER_SLOT: usize = 16;
const MAX_SLOTS: usize = 1 << 22;

pub struct Rarity {
    /// By hash, roughly the logarithm of how often its grams occur.
    levels: Vec<u8>,
}

impl Rarity {
    pub fn new(texts: &[&str]) -> Self {
        let bytes: usize = texts.iter().map(|text| text.len()).sum();
        let slots = (bytes / BYTES_PER_SLOT).min(MAX_SLOTS).next_power_of_two();
        let mut counts = vec![0_u32; slots];
        for gram in texts.iter().flat_map(|text| grams(text)) {
            let count = &mut counts[gram.hash() as usize & (slots - 1)];
            *count = count.saturating_add(1);
        }
        let level = |&count: &u32| (8.0 * (count as f32 + 1.0).log2()) as u8;
        Self {
            levels: counts.iter().map(level).collect(),
        }
    }

    /// The first `count` of `hashes` in this order. `keys` is working space.
    pub fn rarest<'k>(
        &self,
        hashes: &[u32],
        count: usize,
        keys: &'k mut Vec<u64>,
    ) -> impl ExactSizeIterator<Item = u32> + use<'k> {
        let level = |hash: u32| self.levels[hash as usize & (self.levels.len() - 1)];
        let key = |&hash: &u32| u64::from(level(hash)) << 32 | u64::from(hash);
        keys.clear();
        keys.extend(hashes.iter().map(key));
        if count < keys.len() {
            keys.select_nth_unstable(count);
            keys.truncate(count);
        }
        keys.sort_unstable();
        keys.iter().map(|&key| key as u32)
    }
}
