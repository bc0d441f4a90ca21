//! The ways to bound a mean, and the radii of the textbook ones.

use std::f64::consts::LN_2;

use super::{Bounds, Level, Sample, ln_growth};

/// How a mean is bounded. Choose before seeing the data: the tighter of two bounds is not a bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// Gaffke's bound, [`Sample::upper`]. Only this one takes unequal weights.
    Exact,
    /// [`hoeffding_radius`].
    Hoeffding,
    /// [`hoeffding_one_sided_radius`].
    HoeffdingOneSided,
    /// [`vc_radius`].
    Vc {
        /// The VC dimension of the class that was fitted.
        dimension: u64,
    },
}

impl Method {
    /// The radius for values from 0 to 1. `Exact` has none, as its width depends on the values.
    pub fn radius(self, units: f64, level: Level) -> Option<f64> {
        match self {
            Self::Exact => None,
            Self::Hoeffding => Some(hoeffding_radius(units, level)),
            Self::HoeffdingOneSided => Some(hoeffding_one_sided_radius(units, level)),
            Self::Vc { dimension } => Some(vc_radius(units, dimension, level)),
        }
    }

    /// Bounds on the mean, each at `level`. With no units, they are the range.
    pub fn bounds(self, sample: &Sample, level: Level) -> Bounds {
        match self.radius(sample.count(), level).zip(sample.mean()) {
            Some((radius, mean)) => Bounds::around(mean, radius, sample.range()),
            None => Bounds {
                lower: sample.lower(level),
                upper: sample.upper(level),
            },
        }
    }
}

/// √(ln(2/α) / 2n): the one-sided radius at α/2, so that both sides hold at once.
pub fn hoeffding_radius(units: f64, level: Level) -> f64 {
    hoeffding_one_sided_radius(units, level.divided_by_exp(LN_2))
}

/// √(ln(1/α) / 2n).
///
/// By Hoeffding's inequality, the mean of n independent values from 0 to 1 falls short of its
/// expectation by ε with probability at most exp(−2nε²). This is the ε at which that is α.
pub fn hoeffding_one_sided_radius(units: f64, level: Level) -> f64 {
    (-level.ln() / (2.0 * units.abs())).sqrt()
}

/// √(2 ln Π(n) / n) + √(ln(1/α) / 2n), which holds for every classifier of a class at once.
///
/// The largest gap between true and sample error exceeds its expectation by the second term with
/// probability at most α (McDiarmid). That expectation is at most the Rademacher complexity of the
/// ±1 class, which Massart's lemma bounds by the first term. Π is [`growth`](super::growth()).
pub fn vc_radius(units: f64, dimension: u64, level: Level) -> f64 {
    if units <= 0.0 {
        return f64::INFINITY;
    }
    (2.0 * ln_growth(dimension, units.ceil() as u64) / units).sqrt()
        + hoeffding_one_sided_radius(units, level)
}
