//! Dependence between neighbouring values.

/// The correlation of each value with the next in time, or `None` if the values do not vary.
///
/// `series` holds `(time, value)` pairs in sorted order. Values with the same time have no order of
/// their own, so the result is the average over every way to arrange them.
pub fn lag_one_autocorrelation(series: &[(i64, f64)]) -> Option<f64> {
    // Measuring from the first value makes a constant series exactly zero, whatever the rounding.
    let first = series.first()?.1;
    let mean = series.iter().map(|(_, value)| value - first).sum::<f64>() / series.len() as f64;
    let (mut together, mut apart, mut previous) = (0.0, 0.0, 0.0);
    for tied in series.chunk_by(|a, b| a.0 == b.0) {
        let deviations = || tied.iter().map(|(_, value)| value - first - mean);
        let (sum, squares) = (
            deviations().sum::<f64>(),
            deviations().map(|each| each * each).sum::<f64>(),
        );
        let count = tied.len() as f64;
        together += previous * sum / count + (sum * sum - squares) / count;
        apart += squares;
        previous = sum / count;
    }
    let correlation = together / apart;
    correlation.is_finite().then_some(correlation)
}
