//! Sauer and Shelah's limit on the labellings that a class can produce.

use std::f64::consts::LN_2;

use statrs::function::gamma::ln_gamma;

use super::tail::ln_binomial_cdf;

/// Σ C(`cases`, i) for i up to `dimension`: exact up to 2⁵³, and infinite past the largest `f64`.
pub fn growth(dimension: u64, cases: u64) -> f64 {
    whole_sum(dimension, cases).map_or_else(|| ln_growth(dimension, cases).exp(), |sum| sum as f64)
}

/// The natural logarithm of [`growth()`], which is finite for all arguments.
pub fn ln_growth(dimension: u64, cases: u64) -> f64 {
    if let Some(sum) = whole_sum(dimension, cases) {
        return (sum as f64).ln();
    }
    let (d, n) = (dimension as f64, cases as f64);
    if dimension > cases / 4 {
        return n * LN_2 + ln_binomial_cdf(dimension, cases, 0.5);
    }
    // Going down from the last term, each is under a third of the one before.
    let shares = (1..=dimension).rev().take(40).scan(1.0, |share, i| {
        *share *= i as f64 / (n - i as f64 + 1.0);
        Some(*share)
    });
    ln_choose(n, d) + shares.sum::<f64>().ln_1p()
}

/// The sum, unless it overflows, which it does within 128 terms.
fn whole_sum(dimension: u64, cases: u64) -> Option<u128> {
    let (mut term, mut sum) = (1_u128, 1_u128);
    for i in 0..dimension.min(cases) {
        term = term.checked_mul(u128::from(cases - i))? / u128::from(i + 1);
        sum = sum.checked_add(term)?;
    }
    Some(sum)
}

/// ln C(n, d) for large n − d. Stirling's series avoids subtracting two huge log factorials.
fn ln_choose(n: f64, d: f64) -> f64 {
    let remainder = |x: f64| 1.0 / (12.0 * x) - 1.0 / (360.0 * x.powi(3));
    let ln_falling =
        d * n.ln() - (n - d + 0.5) * (-d / n).ln_1p() - d + remainder(n) - remainder(n - d);
    ln_falling - ln_gamma(d + 1.0)
}
