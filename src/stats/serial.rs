//! Dependence between neighbouring values.

/// The correlation of each value with the next, or `None` if the values do not vary.
pub fn lag_one_autocorrelation(values: &[f64]) -> Option<f64> {
    // Measuring from the first value makes a constant series exactly zero, whatever the rounding.
    let first = values.first()?;
    let mean = values.iter().map(|value| value - first).sum::<f64>() / values.len() as f64;
    let deviations = || values.iter().map(|value| value - first - mean);
    let together: f64 = deviations()
        .zip(deviations().skip(1))
        .map(|(a, b)| a * b)
        .sum();
    let correlation = together / deviations().map(|a| a * a).sum::<f64>();
    correlation.is_finite().then_some(correlation)
}
