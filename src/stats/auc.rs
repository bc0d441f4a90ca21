//! The area under the ROC curve.

use rayon::slice::ParallelSliceMut;

use super::search::boundary;
use super::{Bounds, Level};

/// The chance that a positive case outscores a negative one, with ties counting half.
#[derive(Clone, Debug, PartialEq)]
pub struct Auc {
    estimate: f64,
    smaller_class: f64,
}

impl Auc {
    /// From the scores of the positive and of the negative cases, one case per unit.
    pub fn new(mut positives: Vec<f64>, mut negatives: Vec<f64>) -> Self {
        positives.par_sort_unstable_by(f64::total_cmp);
        negatives.par_sort_unstable_by(f64::total_cmp);
        let (mut beaten, mut matched, mut half_wins) = (0, 0, 0_u128);
        for score in &positives {
            while negatives.get(beaten).is_some_and(|other| other < score) {
                beaten += 1;
            }
            while negatives.get(matched).is_some_and(|other| other <= score) {
                matched += 1;
            }
            half_wins += (beaten + matched) as u128;
        }
        let pairs = positives.len() as f64 * negatives.len() as f64;
        Self {
            estimate: half_wins as f64 / (2.0 * pairs).max(1.0),
            smaller_class: positives.len().min(negatives.len()) as f64,
        }
    }

    /// An area that has not been measured, for planning.
    pub fn assumed(estimate: f64, smaller_class: f64) -> Self {
        Self {
            estimate,
            smaller_class,
        }
    }

    /// The area in the sample, if it holds both classes.
    pub fn estimate(&self) -> Option<f64> {
        (self.smaller_class > 0.0).then_some(self.estimate)
    }

    /// How many cases the rarer class has.
    pub fn smaller_class(&self) -> u64 {
        self.smaller_class.round() as u64
    }

    /// The two p at which m·KL(estimate ‖ p) = ln(1/α), where m is the size of the smaller class.
    ///
    /// Given the labels, the estimate is an average, over ways to pair the classes, of means of m
    /// independent values from 0 to 1. By convexity it obeys the Chernoff bound of one such mean
    /// (Hoeffding, 1963): it strays to q, from a true area p, with probability at most exp(−m·KL(q ‖ p)).
    pub fn bounds(&self, level: Level) -> Bounds {
        let refuted = |p| self.smaller_class * divergence(self.estimate, p) > -level.ln();
        Bounds {
            lower: boundary(0.0, self.estimate, 60, refuted),
            upper: boundary(1.0, self.estimate, 60, refuted),
        }
    }

    /// The same area on `factor` times as many cases, for planning.
    #[must_use]
    pub fn scaled(&self, factor: f64) -> Self {
        Self::assumed(self.estimate, self.smaller_class * factor)
    }
}

/// KL(q ‖ p) between two coins.
fn divergence(q: f64, p: f64) -> f64 {
    let part = |share: f64, change: f64| {
        if share > 0.0 {
            -share * (change / share).ln_1p()
        } else {
            0.0
        }
    };
    part(q, p - q) + part(1.0 - q, q - p)
}
