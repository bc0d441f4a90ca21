//! The chance of error that one bound may spend.

/// The probability α with which a one-sided bound may be wrong.
///
/// Bounds read ln α, because a large search takes α itself below the smallest `f64`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Level {
    ln: f64,
    /// Kept beside its logarithm so that 5% is reported as exactly 0.05.
    alpha: f64,
}

impl Level {
    /// The level `delta`, between 0 and 1: one minus the confidence.
    pub fn new(delta: f64) -> Self {
        Self {
            ln: delta.ln(),
            alpha: delta,
        }
    }

    /// One of `factor` equal shares. By the union bound, they err no more often together than `self`.
    #[must_use]
    pub fn divided_by(self, factor: f64) -> Self {
        Self {
            ln: self.ln - factor.ln(),
            alpha: self.alpha / factor,
        }
    }

    /// As [`Level::divided_by`], for a factor given by its natural logarithm.
    #[must_use]
    pub fn divided_by_exp(self, ln_factor: f64) -> Self {
        Self {
            ln: self.ln - ln_factor,
            alpha: self.alpha / ln_factor.exp(),
        }
    }

    /// α, which is 0 where it is too small for an `f64`.
    pub fn alpha(self) -> f64 {
        if self.alpha.is_normal() {
            self.alpha
        } else {
            self.ln.exp()
        }
    }

    /// ln α.
    pub fn ln(self) -> f64 {
        self.ln
    }
}
