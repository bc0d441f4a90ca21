//! How much a search flatters its winner.

use super::{least_units, normal};

/// By how much the best of `candidates` is expected to beat its true mean: sd/√n × E\[max of K normals\].
///
/// This is an estimate for equally good, independent candidates, and not a bound.
pub fn optimism(sd: f64, units: f64, candidates: f64) -> f64 {
    sd / units.sqrt() * expected_maximum(candidates)
}

/// sd·√(2 ln K / n), which [`optimism()`] never exceeds.
pub fn optimism_ceiling(sd: f64, units: f64, candidates: f64) -> f64 {
    sd * (2.0 * candidates.ln() / units).sqrt()
}

/// The fewest cases at which the expected optimism is at most `optimism`.
pub fn cases_for_optimism(optimism: f64, sd: f64, candidates: f64) -> Option<u64> {
    let on_one_case = sd * expected_maximum(candidates);
    least_units(|cases| on_one_case / (cases as f64).sqrt() <= optimism)
}

/// E\[max\] = start + ∫ P(max > x) dx from a start that the maximum is sure to exceed, by midpoints.
fn expected_maximum(candidates: f64) -> f64 {
    if candidates <= 1.0 {
        return 0.0;
    }
    let candidates = candidates.min(f64::MAX);
    let typical = (2.0 * candidates.ln()).sqrt();
    // The maximum's spread shrinks as 1/typical.
    let step = 0.25 / typical.max(1.0);
    let start = typical - 10.0;
    let exceeds = |x: f64| -(candidates * (-normal::cdf(-x)).ln_1p()).exp_m1();
    let heights = (0..(20.0 / step) as u32).map(|i| exceeds(start + (f64::from(i) + 0.5) * step));
    start + step * heights.sum::<f64>()
}
