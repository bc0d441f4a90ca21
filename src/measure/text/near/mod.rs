//! Finds held-out texts whose 5-grams are nearly those of a learned-from text.
//!
//! Put the grams of both texts in one order, rarest first. A similar pair differs in few
//! grams, so the first ones that it shares come early in both. Only those early grams are
//! indexed and looked up, and the few pairs that share enough of them are compared in full.

mod candidates;
mod grams;
mod postings;
mod rarity;
mod search;
mod threshold;

use rayon::prelude::*;

use grams::GramSet;
use postings::Postings;
use rarity::Rarity;
pub use search::NearSearch;
use threshold::Threshold;

pub struct NearIndex<'a> {
    threshold: Threshold,
    rarity: Rarity,
    /// Sorted by size. A position here is a *rank*.
    profiles: Vec<Profile<'a>>,
    /// By size, the number of profiles that are no larger.
    ranks_by_size: Vec<u32>,
    postings: Postings,
}

struct Profile<'a> {
    id: u32,
    text: &'a str,
    /// The number of distinct grams.
    size: usize,
    /// The hashes of the rarest grams, in order.
    rarest: Box<[u32]>,
}

impl<'a> NearIndex<'a> {
    pub fn new(texts: &[&'a str], similarity: f64) -> Self {
        let threshold = Threshold::new(similarity);
        let rarity = Rarity::new(texts);
        let profile = |(set, keys): &mut (GramSet, Vec<u64>), (id, &text): (usize, &&'a str)| {
            let _ = set.fill(text, usize::MAX);
            let size = set.hashes().len();
            let rarest = rarity.rarest(set.hashes(), threshold.indexed_prefix(size), keys);
            Profile {
                id: id as u32,
                text,
                size,
                rarest: rarest.collect(),
            }
        };
        let mut profiles: Vec<_> = (texts.par_iter().enumerate().with_min_len(32))
            .map_init(Default::default, profile)
            .collect();
        profiles.sort_unstable_by_key(|profile| profile.size);

        let ranks: Vec<u32> = (0..profiles.len() as u32).collect();
        let mut ranks_by_size = Vec::new();
        for (&rank, profile) in ranks.iter().zip(&profiles) {
            ranks_by_size.resize(profile.size, rank);
        }
        Self {
            threshold,
            rarity,
            postings: Postings::new(&profiles, &ranks, threshold),
            profiles,
            ranks_by_size,
        }
    }

    pub fn search(&self) -> NearSearch<'_> {
        NearSearch::new(self)
    }

    /// The number of profiles with at most `size` grams.
    fn ranks_up_to(&self, size: usize) -> u32 {
        let all = self.profiles.len() as u32;
        self.ranks_by_size.get(size).copied().unwrap_or(all)
    }
}
