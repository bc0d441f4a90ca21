//! Finds held-out texts that recur in a stream of learned-from texts.
//!
//! Every answer is exact. Hashes only choose which pairs to compare, a collision can only add
//! a pair, and each match is confirmed on the characters themselves.

mod bit_filter;
mod contained;
mod findings;
mod near;
mod normalize;
#[cfg(test)]
mod tests;

use hashbrown::HashMap;

use contained::ContainedIndex;
use findings::Findings;
use near::{NearIndex, NearSearch};
pub use normalize::normalize;

/// How a held-out text resembles a learned-from one, strongest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Likeness {
    /// The texts are the same.
    Equal,
    /// The Jaccard similarity of their character 5-grams reaches the threshold.
    Near,
    /// The held-out text has 50 characters or more and occurs inside the other.
    Contained,
}

/// A held-out case whose text was found among the learned-from texts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TextMatch {
    /// The position of the case among the indexed texts.
    pub case: u32,
    /// Its strongest likeness to any learned-from text.
    pub likeness: Likeness,
    /// The smallest place with that likeness.
    pub place: u64,
}

/// The held-out texts, ready for any number of searches.
pub struct TextIndex<'a> {
    /// Each distinct text has one id, however many cases share it.
    ids: HashMap<&'a str, u32>,
    /// By case. An empty text has no id, so it matches nothing.
    case_ids: Vec<Option<u32>>,
    near: NearIndex<'a>,
    contained: ContainedIndex<'a>,
}

impl<'a> TextIndex<'a> {
    /// Indexes one normalized text per case. `similarity` is in (0, 1].
    pub fn new(texts: &[&'a str], similarity: f64) -> Self {
        let mut ids = HashMap::with_capacity(texts.len());
        let mut distinct = Vec::new();
        let mut id_of = |text| {
            *ids.entry(text).or_insert_with(|| {
                distinct.push(text);
                distinct.len() as u32 - 1
            })
        };
        let case_ids = texts
            .iter()
            .map(|&text| (!text.is_empty()).then(|| id_of(text)))
            .collect();
        Self {
            ids,
            case_ids,
            near: NearIndex::new(&distinct, similarity),
            contained: ContainedIndex::new(&distinct),
        }
    }

    /// Starts a search of one learned-from split.
    pub fn search(&self) -> Search<'_> {
        Search {
            index: self,
            near: self.near.search(),
            findings: Findings::new(self.ids.len()),
        }
    }
}

/// One pass of learned-from texts over a [`TextIndex`], shared between threads.
pub struct Search<'a> {
    index: &'a TextIndex<'a>,
    near: NearSearch<'a>,
    findings: Findings,
}

impl Search<'_> {
    /// Compares a batch of normalized texts, each with its place, to the held-out texts.
    ///
    /// Any order gives the same answer. Roughly rising places are the fastest, because a
    /// held-out text that has matched is not compared with later places.
    pub fn feed<'t>(&self, texts: impl IntoIterator<Item = (u64, &'t str)>) {
        let mut near = self.near.batch();
        for (place, text) in texts {
            let findings = self.findings.at(place);
            if let Some(&id) = self.index.ids.get(text) {
                findings.record(id, Likeness::Equal);
            }
            near.find(text, findings);
            self.index.contained.find(text, findings);
        }
    }

    /// The cases that matched, in order.
    pub fn finish(self) -> Vec<TextMatch> {
        (0..)
            .zip(&self.index.case_ids)
            .filter_map(|(case, &id)| {
                let (likeness, place) = self.findings.best(id?)?;
                Some(TextMatch {
                    case,
                    likeness,
                    place,
                })
            })
            .collect()
    }
}
