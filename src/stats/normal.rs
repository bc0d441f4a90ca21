//! The standard normal distribution. It serves estimates, never a bound.

use std::f64::consts::SQRT_2;

use statrs::function::erf::{erfc, erfc_inv};

/// P(Z ≤ z).
pub(super) fn cdf(z: f64) -> f64 {
    erfc(-z / SQRT_2) / 2.0
}

/// The z at which [`cdf`] is `probability`.
pub(super) fn quantile(probability: f64) -> f64 {
    -SQRT_2 * erfc_inv(2.0 * probability)
}
