//! Power, and the units that a claim needs. These are forecasts: no verdict rests on them.

mod binomial;
mod forecast;
mod law;
mod trinomial;

pub use law::Law;

use self::binomial::Binomial;
use self::forecast::Forecast;
use super::range::Axis;
use super::{Level, Method, Range, Sample, least_units};

/// Which side of its threshold a claim puts the mean on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// The upper bound must come under the threshold.
    Below,
    /// The lower bound must clear the threshold.
    Above,
}

/// A claim, with what its units are expected to look like.
///
/// ```
/// use heldout::stats::{Law, Level, Method, Outlook, Side};
///
/// let outlook = Outlook {
///     law: Law::YesNo { rate: 0.10 },
///     side: Side::Below,
///     threshold: 0.15,
///     level: Level::new(0.05),
///     method: Method::Exact,
/// };
/// assert_eq!(outlook.units_needed(0.8), Some(304));
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Outlook {
    /// The expected values.
    pub law: Law,
    /// What is claimed of their mean.
    pub side: Side,
    /// What the mean is held against.
    pub threshold: f64,
    /// The level of the bound.
    pub level: Level,
    /// The bound that will decide. A judge helps only under [`Method::Exact`].
    pub method: Method,
}

impl Outlook {
    /// The chance that the claim passes on this many units: exact for yes/no values, else an estimate.
    pub fn power(&self, units: u64) -> f64 {
        let shares = self.law.shares();
        if units == 0 || shares.mean().is_none() {
            return 0.0;
        }
        match self.binomial(&shares) {
            Some(binomial) => binomial.power(units, self.method),
            None => Forecast::new(self, &shares).power(units),
        }
    }

    /// The units needed to pass with probability `power`, or `None` if no number will do.
    ///
    /// On yes/no values, power rises in a sawtooth, so this is the least size from which every
    /// larger one has that power too. Past a million units it may be slightly over. On other
    /// values it is an estimate. Under a textbook method `power` plays no part: the answer is the
    /// least size whose radius fits between the mean and the threshold.
    pub fn units_needed(&self, power: f64) -> Option<u64> {
        let margin = match self.side {
            Side::Below => self.threshold - self.law.mean(),
            Side::Above => self.law.mean() - self.threshold,
        };
        if margin.is_nan() || margin <= 0.0 {
            return None;
        }
        let shares = self.law.shares();
        if self.method != Method::Exact {
            let fits = |radius| radius * shares.range().width() <= margin;
            return least_units(|units| {
                self.method
                    .radius(units as f64, self.level)
                    .is_some_and(fits)
            });
        }
        match self.binomial(&shares) {
            Some(binomial) => binomial.units_needed(power),
            None => Forecast::new(self, &shares).units_needed(power),
        }
    }

    /// The direction in which values count against the claim.
    fn axis(&self, range: Range) -> Axis {
        match self.side {
            Side::Below => range.upward(),
            Side::Above => range.downward(),
        }
    }

    /// The claim as one about a count, if a count decides it.
    fn binomial(&self, shares: &Sample) -> Option<Binomial> {
        let judged = matches!(self.law, Law::Assisted { .. }) && self.method == Method::Exact;
        let axis = self.axis(shares.range());
        (shares.is_yes_no() && !judged).then(|| Binomial {
            rate: Range::UNIT.clamp(axis.position(self.law.mean())),
            threshold: Range::UNIT.clamp(axis.position(self.threshold)),
            level: self.level,
        })
    }
}
