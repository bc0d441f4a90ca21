//! What a team expects its units to look like.

use std::f64::consts::TAU;

use crate::stats::{Range, Sample};

/// The distribution that a unit's value is expected to follow.
#[derive(Clone, Debug, PartialEq)]
pub enum Law {
    /// 1 or 0.
    YesNo {
        /// The chance of a 1.
        rate: f64,
    },
    /// Graded values, taken to be shaped like a beta distribution.
    Spread {
        /// Their mean.
        mean: f64,
        /// Their standard deviation. It is cut to the most that the mean and the range allow.
        sd: f64,
        /// Where they lie.
        range: Range,
    },
    /// Differences between two predictors, each 0 or at an end of the range.
    Paired {
        /// The mean difference.
        mean: f64,
        /// The share that are not 0. It is raised to the least that the mean allows.
        differing: f64,
        /// Where the differences lie.
        range: Range,
    },
    /// Further draws from the units that were seen.
    Observed(Sample),
    /// Yes/no grades, with a judge that errs as often on either grade. The units planned for are
    /// those with a trusted grade.
    Assisted {
        /// The chance that the trusted grade is 1.
        rate: f64,
        /// The chance that the judge gives the trusted grade.
        agreement: f64,
        /// How many units the judge grades. No more than these can get a trusted grade.
        all_units: u64,
    },
}

impl Law {
    /// The expected value of the metric. It is NaN for an empty sample.
    pub fn mean(&self) -> f64 {
        match self {
            Self::YesNo { rate } | Self::Assisted { rate, .. } => *rate,
            Self::Spread { mean, .. } | Self::Paired { mean, .. } => *mean,
            Self::Observed(sample) => sample.mean().unwrap_or(f64::NAN),
        }
    }

    /// A few values that stand for the law, with counts that add up to 1.
    pub(super) fn shares(&self) -> Sample {
        match *self {
            Self::YesNo { rate } | Self::Assisted { rate, .. } => coin(rate),
            Self::Spread { mean, sd, range } => beta_like(mean, sd, range),
            Self::Paired {
                mean,
                differing,
                range,
            } => differences(mean, differing, range),
            Self::Observed(ref sample) => sample.scaled(1.0 / sample.count()),
        }
    }
}

pub(super) fn coin(rate: f64) -> Sample {
    Sample::counted(Range::UNIT, [(0.0, 1.0 - rate), (1.0, rate)])
}

pub(super) fn differences(mean: f64, differing: f64, range: Range) -> Sample {
    let differing = differing.max(mean / range.hi).max(mean / range.lo).min(1.0);
    let up = (mean - differing * range.lo) / range.width();
    Sample::counted(
        range,
        [
            (range.lo, differing - up),
            (0.0, 1.0 - differing),
            (range.hi, up),
        ],
    )
}

/// Gauss's three-point rule for the beta law of this mean and spread: it matches five moments.
fn beta_like(mean: f64, sd: f64, range: Range) -> Sample {
    let axis = range.upward();
    let centre = axis.position(mean);
    let widest = centre * (1.0 - centre);
    let variance = (sd / range.width()).powi(2).min(widest);
    if variance <= 0.0 {
        return Sample::counted(range, [(mean, 1.0)]);
    }
    let skew = 2.0 * (1.0 - 2.0 * centre) * variance.sqrt() / (widest + variance);
    let kurtosis = 3.0
        + (1.5 * skew * skew * (widest + variance) - 6.0 * variance) / (widest + 2.0 * variance);
    // The points, in standard deviations, are the roots of the law's third orthogonal polynomial.
    let shift = 2.0 * skew * widest / (widest + 3.0 * variance);
    let [a, b, c] = cubic_roots(-skew - shift, skew * (shift + skew) - kurtosis, shift);
    let points = [(a, b, c), (b, c, a), (c, a, b)].map(|(z, x, y)| {
        (
            axis.value(centre + z * variance.sqrt()),
            (1.0 + x * y) / ((z - x) * (z - y)),
        )
    });
    Sample::counted(range, points)
}

/// The roots of z³ + b·z² + c·z + d, when all three are real (Viète).
fn cubic_roots(b: f64, c: f64, d: f64) -> [f64; 3] {
    let radius = (b * b - 3.0 * c).sqrt() / 3.0;
    let cosine = (9.0 * b * c - 2.0 * b.powi(3) - 27.0 * d) / (54.0 * radius.powi(3));
    let angle = cosine.clamp(-1.0, 1.0).acos();
    [1.0, 2.0, 0.0].map(|turns| 2.0 * radius * ((angle + turns * TAU) / 3.0).cos() - b / 3.0)
}
