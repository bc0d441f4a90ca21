//! The values that a metric can take, and bounds within them.

/// The closed interval in which every value of a metric lies.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Range {
    /// The least possible value.
    pub lo: f64,
    /// The greatest possible value.
    pub hi: f64,
}

impl Range {
    /// From 0 to 1.
    pub const UNIT: Self = Self { lo: 0.0, hi: 1.0 };

    /// `hi − lo`.
    pub fn width(self) -> f64 {
        self.hi - self.lo
    }

    /// The value in the range nearest to `x`. NaN stays NaN.
    pub fn clamp(self, x: f64) -> f64 {
        if x < self.lo {
            self.lo
        } else if x > self.hi {
            self.hi
        } else {
            x
        }
    }

    /// Whether `x` lies in the range, ends included.
    pub fn contains(self, x: f64) -> bool {
        self.lo <= x && x <= self.hi
    }

    /// The ends, as seen by a bound that moves towards `hi`.
    pub(super) fn upward(self) -> Axis {
        Axis {
            from: self.lo,
            to: self.hi,
        }
    }

    /// The ends, as seen by a bound that moves towards `lo`.
    pub(super) fn downward(self) -> Axis {
        Axis {
            from: self.hi,
            to: self.lo,
        }
    }
}

/// A lower and an upper bound. Each is one-sided, so the pair is not an interval at their level.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    /// The true value is at least this.
    pub lower: f64,
    /// The true value is at most this.
    pub upper: f64,
}

impl Bounds {
    /// `estimate` ± `radius`, where the radius is for values from 0 to 1 and is scaled to `range`.
    pub fn around(estimate: f64, radius: f64, range: Range) -> Self {
        let reach = radius * range.width();
        Self::within(estimate - reach, estimate + reach, range)
    }

    /// The bounds clamped to `range`. One that is NaN becomes the range's end, which always holds.
    pub(super) fn within(lower: f64, upper: f64, range: Range) -> Self {
        Self {
            lower: lower.max(range.lo).min(range.hi),
            upper: upper.min(range.hi).max(range.lo),
        }
    }
}

/// A range with a direction. It turns any bound into an upper bound on values from 0 to 1.
#[derive(Clone, Copy)]
pub(super) struct Axis {
    pub from: f64,
    pub to: f64,
}

impl Axis {
    /// Where `x` lies: 0 at `from` and 1 at `to`.
    pub fn position(self, x: f64) -> f64 {
        let length = self.to - self.from;
        if length.is_finite() {
            (x - self.from) / length
        } else {
            (x / 2.0 - self.from / 2.0) / (self.to / 2.0 - self.from / 2.0)
        }
    }

    /// The inverse of [`Axis::position`].
    pub fn value(self, position: f64) -> f64 {
        self.from * (1.0 - position) + self.to * position
    }
}
