//! Textbook quantities that need no data. For a search, divide the level by its size first.

use super::{Level, hoeffding_radius, least_units, vc_radius};

/// The fewest cases whose [`hoeffding_radius`] is at most `radius`.
pub fn cases_for_radius(radius: f64, level: Level) -> Option<u64> {
    least_units(|cases| hoeffding_radius(cases as f64, level) <= radius)
}

/// The fewest cases after which the best candidate in the sample is within `excess` of the true best.
///
/// If every estimate is within ε of its truth, the two differ by at most 2ε.
pub fn cases_for_excess(excess: f64, level: Level) -> Option<u64> {
    cases_for_radius(excess / 2.0, level)
}

/// ⌈ln(1/α) / risk⌉: the cases after which a candidate with no errors has a true risk below `risk`.
///
/// A worse one gets through n cases with probability at most (1 − risk)ⁿ ≤ exp(−n·risk).
pub fn cases_realizable(risk: f64, level: Level) -> Option<u64> {
    least_units(|cases| cases as f64 * risk >= -level.ln())
}

/// The fewest cases whose [`vc_radius`] is at most `radius`.
pub fn cases_for_vc_radius(radius: f64, dimension: u64, level: Level) -> Option<u64> {
    least_units(|cases| vc_radius(cases as f64, dimension, level) <= radius)
}

/// The limiting excess risk of minimum-norm least squares, with unit signal and noise. Not a bound.
///
/// `ratio` is parameters per case. There is no value at 1, where the risk is infinite, or below 0.
pub fn ridgeless_risk(ratio: f64) -> Option<f64> {
    if (0.0..1.0).contains(&ratio) {
        Some(ratio / (1.0 - ratio))
    } else {
        (ratio > 1.0).then(|| 1.0 - 1.0 / ratio + 1.0 / (ratio - 1.0))
    }
}

/// A class of ±1 predictors whose Rademacher complexity is known exactly.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TextbookClass {
    /// One fixed predictor.
    Constant,
    /// Always +1, and always −1.
    TwoConstants,
    /// −1 below a threshold and +1 above it.
    Thresholds,
    /// Every labelling.
    Lookup,
}

impl TextbookClass {
    /// The most cases that [`TextbookClass::complexity`] takes.
    pub const MOST_CASES: u64 = 100_000_000;

    /// The Rademacher complexity on that many distinct inputs, from 1 to [`TextbookClass::MOST_CASES`].
    pub fn complexity(self, cases: u64) -> Option<f64> {
        if !(1..=Self::MOST_CASES).contains(&cases) {
            return None;
        }
        // E|Sₖ|/k for a walk Sₖ of k random signs.
        let drifts = (1..=cases).scan(1.0, |drift, k| {
            if k % 2 == 0 {
                *drift *= (k - 1) as f64 / k as f64;
            }
            Some(*drift)
        });
        match self {
            Self::Constant => Some(0.0),
            Self::TwoConstants => drifts.last(),
            // The best threshold gains twice the walk's maximum, whose mean is Σ E|Sₖ|/2k (Kac).
            Self::Thresholds => Some(drifts.sum::<f64>() / cases as f64),
            Self::Lookup => Some(1.0),
        }
    }
}
