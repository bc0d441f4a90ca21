//! The character 5-grams of a text.

use std::ops::ControlFlow;

const GRAM_CHARACTERS: usize = 5;
const CHARACTER_BITS: usize = 21;

/// Up to five characters, packed without loss.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Gram(u128);

impl Gram {
    fn push(self, c: char) -> Self {
        // Adding one tells U+0000 from the padding of a short text.
        let pushed = self.0 << CHARACTER_BITS | u128::from(u32::from(c) + 1);
        Self(pushed & ((1 << (GRAM_CHARACTERS * CHARACTER_BITS)) - 1))
    }

    pub fn hash(self) -> u32 {
        let low = self.0 as u64 ^ 0x9E37_79B9_7F4A_7C15;
        let high = (self.0 >> 64) as u64 ^ 0xD1B5_4A32_D192_ED03;
        let product = u128::from(low) * u128::from(high);
        let folded = product as u64 ^ (product >> 64) as u64;
        (folded ^ folded >> 32) as u32
    }
}

/// Every gram in order, with repeats. A text under five characters is one gram.
pub fn grams(text: &str) -> impl Iterator<Item = Gram> {
    let mut characters = text.chars();
    let first = (characters.by_ref().take(GRAM_CHARACTERS)).fold(Gram(0), Gram::push);
    let mut next = Some(first);
    std::iter::from_fn(move || {
        let gram = next?;
        next = characters.next().map(|c| gram.push(c));
        Some(gram)
    })
}

/// The distinct grams of one text, in a table that is reused from text to text.
#[derive(Default)]
pub struct GramSet {
    grams: Vec<Gram>,
    hashes: Vec<u32>,
    /// Open addressing over positions in `grams`.
    slots: Vec<u32>,
    /// By position, whether `overlap` has counted the gram.
    counted: Vec<bool>,
}

/// A long text has far fewer distinct grams than characters, so its table grows as needed.
const FIRST_CAPACITY: usize = 1 << 18;
const VACANT: u32 = u32::MAX;

impl GramSet {
    /// Replaces the contents, or breaks off on finding more than `limit` distinct grams.
    pub fn fill(&mut self, text: &str, limit: usize) -> ControlFlow<()> {
        let most = text.chars().count().min(limit);
        let mut capacity = most.min(FIRST_CAPACITY);
        while self.fill_up_to(text, capacity).is_break() {
            if capacity == most {
                return ControlFlow::Break(());
            }
            capacity = most.min(4 * capacity);
        }
        ControlFlow::Continue(())
    }

    fn fill_up_to(&mut self, text: &str, capacity: usize) -> ControlFlow<()> {
        // A sparse table mispredicts fewer branches, for as long as it fits the cache.
        let slots = (8 * capacity).min(1 << 14).max(2 * capacity);
        self.slots.clear();
        self.slots.resize(slots.next_power_of_two(), VACANT);
        self.grams.resize(capacity, Gram(0));
        self.hashes.resize(capacity, 0);
        let (slots, found) = (&mut self.slots[..], &mut self.grams[..capacity]);
        let hashes = &mut self.hashes[..capacity];
        let mut size = 0;
        for gram in grams(text) {
            let hash = gram.hash();
            if let Err(slot) = position(slots, found, gram, hash) {
                if size == capacity {
                    return ControlFlow::Break(());
                }
                (slots[slot], found[size], hashes[size]) = (size as u32, gram, hash);
                size += 1;
            }
        }
        self.grams.truncate(size);
        self.hashes.truncate(size);
        ControlFlow::Continue(())
    }

    /// One hash for each distinct gram.
    pub fn hashes(&self) -> &[u32] {
        &self.hashes
    }

    /// The number of distinct grams shared with `text`.
    pub fn overlap(&mut self, text: &str) -> usize {
        self.counted.clear();
        self.counted.resize(self.grams.len(), false);
        for gram in grams(text) {
            if let Ok(position) = position(&self.slots, &self.grams, gram, gram.hash()) {
                self.counted[position] = true;
            }
        }
        self.counted.iter().filter(|&&counted| counted).count()
    }
}

/// The position of a gram, or else the vacant slot for it.
fn position(slots: &[u32], grams: &[Gram], gram: Gram, hash: u32) -> Result<usize, usize> {
    let mut slot = hash as usize;
    loop {
        slot &= slots.len() - 1;
        let position = slots[slot] as usize;
        match grams.get(position) {
            None => return Err(slot),
            Some(&found) if found == gram => return Ok(position),
            Some(_) => slot += 1,
        }
    }
}
