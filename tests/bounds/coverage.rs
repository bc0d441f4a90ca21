//! Bounds are wrong no more often than their level allows.

use heldout::stats::{Auc, Level, Method, Range, Sample};
use rand::RngExt;
use statrs::function::factorial::factorial;

use crate::simulation::{Random, chance, judged};

const ALPHA: f64 = 0.05;

/// The most often that either bound misses, over laws on three `(value, weight)` points.
/// Every possible sample is listed with its exact probability. Laws on two of the points are included.
fn worst_miss(points: [(f64, f64); 3], method: Method) -> f64 {
    let mut worst: f64 = 0.0;
    for n in [1, 2, 3, 5, 12, 30] {
        let outcomes: Vec<_> = splits(n)
            .map(|counts| {
                let units = points
                    .iter()
                    .zip(counts)
                    .flat_map(|(&point, count)| std::iter::repeat_n(point, count));
                let orders = factorial(n as u64)
                    / counts
                        .map(|count| factorial(count as u64))
                        .iter()
                        .product::<f64>();
                (
                    counts,
                    orders,
                    method.bounds(&Sample::new(Range::UNIT, 1.0, units), Level::new(ALPHA)),
                )
            })
            .collect();
        for law in splits(40).map(|parts| parts.map(|part| part as f64 / 40.0)) {
            let total =
                |of: fn((f64, f64)) -> f64| (0..3).map(|i| law[i] * of(points[i])).sum::<f64>();
            let truth = total(|(value, weight)| value * weight) / total(|(_, weight)| weight);
            let (mut too_low, mut too_high) = (0.0, 0.0);
            for (counts, orders, bounds) in &outcomes {
                let probability = orders
                    * (0..3)
                        .map(|i| law[i].powi(counts[i] as i32))
                        .product::<f64>();
                too_low += probability * f64::from(bounds.upper < truth);
                too_high += probability * f64::from(bounds.lower > truth);
            }
            worst = worst.max(too_low).max(too_high);
        }
    }
    worst
}

/// Every way to split `n` in three.
fn splits(n: usize) -> impl Iterator<Item = [usize; 3]> {
    (0..=n).flat_map(move |a| (0..=n - a).map(move |b| [a, b, n - a - b]))
}

#[test]
fn the_exact_bound_covers_and_wastes_little() {
    for values in [[0.0, 0.5, 1.0], [0.0, 0.02, 1.0], [0.1, 0.9, 1.0]] {
        let worst = worst_miss(values.map(|value| (value, 1.0)), Method::Exact);
        assert!(
            (0.9 * ALPHA..=ALPHA).contains(&worst),
            "{values:?} misses {worst}"
        );
    }
}

#[test]
fn the_exact_bound_covers_when_weight_goes_with_value() {
    for points in [
        [(0.0, 0.05), (0.3, 0.2), (1.0, 1.0)],
        [(0.0, 1.0), (1.0, 0.1), (1.0, 1.0)],
        [(0.2, 0.5), (0.2, 0.01), (0.9, 1.0)],
    ] {
        let worst = worst_miss(points, Method::Exact);
        assert!(worst <= ALPHA, "{points:?} misses {worst}");
    }
}

#[test]
fn hoeffdings_bound_covers() {
    assert!(
        worst_miss(
            [(0.0, 1.0), (0.5, 1.0), (1.0, 1.0)],
            Method::HoeffdingOneSided
        ) <= ALPHA
    );
}

#[test]
fn an_assisted_bound_covers_whatever_the_judge() {
    let judges: [fn(&mut Random, bool) -> bool; 3] = [
        |_, _| false,
        |random, _| random.random(),
        |random, truth| truth && random.random_bool(0.9),
    ];
    for judge in judges {
        let missed = chance(1000, |random| {
            judged(random, 0.2, judge, (100, 1000), Level::new(ALPHA)).upper < 0.2
        });
        assert!(missed <= ALPHA, "misses {missed}");
    }
}

#[test]
fn the_auc_bound_covers_when_a_few_positives_score_worst() {
    let missed = chance(2000, |random| {
        let positives = (0..30)
            .map(|_| f64::from(random.random_bool(0.9)))
            .collect();
        Auc::new(positives, vec![0.5; 200])
            .bounds(Level::new(ALPHA))
            .lower
            > 0.9
    });
    assert!((0.01..=ALPHA).contains(&missed), "misses {missed}");
}
