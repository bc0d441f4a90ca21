//! What a team expects its units to look like.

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

/// Three values with the first four moments of the beta distribution of this mean and spread.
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
    let half_gap = (kurtosis - 0.75 * skew * skew).sqrt();
    let [low, high] = [skew / 2.0 - half_gap, skew / 2.0 + half_gap].map(|z| {
        (
            axis.value(centre + z * variance.sqrt()),
            1.0 / (2.0 * half_gap * z.abs()),
        )
    });
    Sample::counted(range, [low, (mean, 1.0 - low.1 - high.1), high])
}
