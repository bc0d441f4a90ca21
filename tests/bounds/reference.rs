//! Slow and plain ways to the same numbers, sharing no code with the library.

use statrs::function::factorial::ln_binomial;

/// ln P(Σ zᵢ·Eᵢ > 0), by racing the positive terms against the negative ones, one pair at a time.
pub fn ln_race(terms: &[f64]) -> f64 {
    let negatives: Vec<f64> = terms.iter().filter(|&&z| z < 0.0).map(|z| -z).collect();
    // Entry j: the log chance that the positives so far outlast the first j negatives.
    let mut wins = vec![f64::NEG_INFINITY; negatives.len() + 1];
    for p in terms.iter().filter(|&&z| z > 0.0) {
        wins[0] = 0.0;
        for (j, q) in negatives.iter().enumerate() {
            wins[j + 1] = ln_sum(
                wins[j] + (p / (p + q)).ln(),
                wins[j + 1] + (q / (p + q)).ln(),
            );
        }
    }
    wins[negatives.len()]
}

/// ln P(at most `k` of `n`), adding the binomial terms from `k` down until they stop mattering.
pub fn ln_at_most(k: u64, n: u64, p: f64) -> f64 {
    if k >= n || p <= 0.0 {
        return 0.0;
    }
    if p >= 1.0 {
        return f64::NEG_INFINITY;
    }
    let (mut term, mut sum) = (1.0, 1.0);
    for i in (1..=k).rev() {
        term *= i as f64 / (n - i + 1) as f64 * (1.0 - p) / p;
        sum += term;
        if term < 1e-18 * sum {
            break;
        }
    }
    ln_binomial(n, k) + k as f64 * p.ln() + (n - k) as f64 * (-p).ln_1p() + f64::ln(sum)
}

fn ln_sum(a: f64, b: f64) -> f64 {
    a.max(b) + (-(a - b).abs()).exp().ln_1p()
}

#[track_caller]
pub fn assert_close(found: f64, expected: f64, tolerance: f64) {
    assert!(
        (found - expected).abs() <= tolerance,
        "{found} is not within {tolerance} of {expected}"
    );
}
