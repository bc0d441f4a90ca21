//! The textbook quantities, against brute force and closed forms.

use std::f64::consts::{EULER_GAMMA, LN_2, PI};

use heldout::stats::{self, Auc, Bounds, Level, Method, Range, Sample, TextbookClass};
use rand::{RngExt, SeedableRng};
use statrs::function::factorial::ln_binomial;

use crate::reference::assert_close;
use crate::simulation::Random;

/// The mean over every sign vector of the best (1/n) Σ σᵢ·xᵢ among `rows`.
fn brute_complexity(rows: &[Vec<f64>]) -> f64 {
    let n = rows[0].len();
    let fit = |signs: u32, row: &Vec<f64>| -> f64 {
        row.iter()
            .enumerate()
            .map(|(i, x)| if signs >> i & 1 == 1 { *x } else { -x })
            .sum()
    };
    let best = |signs| {
        rows.iter()
            .map(|row| fit(signs, row))
            .fold(f64::MIN, f64::max)
    };
    (0..1 << n).map(best).sum::<f64>() / f64::from(1 << n) / n as f64
}

#[test]
fn a_level_survives_any_search() {
    assert_eq!(Level::new(0.05).alpha(), 0.05);
    let tiny = Level::new(0.05).divided_by(1e300).divided_by(1e300);
    assert_close(tiny.ln(), 0.05_f64.ln() - 600.0 * 10_f64.ln(), 1e-10);
    assert_eq!(tiny.alpha(), 0.0);
}

#[test]
fn radii_scale_with_the_range_and_stay_inside_it() {
    let (range, level) = (
        Range { lo: 0.0, hi: 10.0 },
        Level::new(2.0 * (-4.0_f64).exp()),
    );
    let bounds = Method::Hoeffding.bounds(&Sample::new(range, 1.0, [(1.0, 1.0); 50]), level);
    assert_eq!(bounds.lower, 0.0);
    assert_close(bounds.upper, 3.0, 1e-12);
    let whole = Bounds {
        lower: 0.0,
        upper: 10.0,
    };
    assert_eq!(
        Method::Hoeffding.bounds(&Sample::new(range, 1.0, []), level),
        whole
    );
    assert_eq!(Bounds::around(f64::NAN, 0.1, range), whole);
    let expected = (2.0 * 101_f64.ln() / 100.0).sqrt() + ((4.0 - LN_2) / 200.0).sqrt();
    assert_close(stats::vc_radius(100.0, 1, level), expected, 1e-12);
}

#[test]
fn growth_is_the_sum_of_binomials() {
    assert_eq!(stats::growth(2, 100_000_000), 5_000_000_050_000_001.0);
    assert_eq!(stats::growth(99, 53), 2_f64.powi(53));
    for cases in [0, 1, 7, 126, 130, 500, 4000] {
        for dimension in [
            0,
            1,
            30,
            cases / 4,
            cases / 4 + 1,
            cases / 2,
            cases,
            cases + 5,
        ] {
            let terms = || (0..=dimension.min(cases)).map(|i| ln_binomial(cases, i));
            let largest = terms().fold(0.0, f64::max);
            let expected = largest + terms().map(|term| (term - largest).exp()).sum::<f64>().ln();
            assert_close(stats::ln_growth(dimension, cases), expected, 1e-8);
        }
    }
    assert_close(
        stats::ln_growth(4, 1 << 60),
        240.0 * LN_2 - 24_f64.ln(),
        1e-9,
    );
    assert_close(
        stats::ln_growth(1 << 61, 1 << 62) / 2_f64.powi(62),
        LN_2,
        1e-12,
    );
}

#[test]
fn sizes_are_the_least_that_suffice() {
    let level = Level::new(0.01).divided_by(20.0);
    let ceiling = |cases: f64| Some(cases.ceil() as u64);
    assert_eq!(
        stats::cases_for_radius(0.03, level),
        ceiling(4000_f64.ln() / 0.0018)
    );
    assert_eq!(
        stats::cases_for_excess(0.03, level),
        ceiling(4000_f64.ln() / 0.00045)
    );
    assert_eq!(
        stats::cases_realizable(0.03, level),
        ceiling(2000_f64.ln() / 0.03)
    );
    assert_eq!(stats::cases_for_optimism(0.01, 1.0, 2.0), ceiling(1e4 / PI));
    assert_eq!(stats::cases_for_radius(0.0, level), None);
    for (radius, dimension) in [(0.2, 3), (0.9, 40), (1.3, 100)] {
        let least = (1..).find(|&n| stats::vc_radius(n as f64, dimension, level) <= radius);
        assert_eq!(stats::cases_for_vc_radius(radius, dimension, level), least);
    }
}

#[test]
fn rademacher_enumerates_small_samples() {
    let random = &mut Random::seed_from_u64(1);
    for (candidates, units) in [(1, 1), (3, 5), (9, 10), (20, 13), (2, 17)] {
        let losses: Vec<Vec<f64>> = (0..candidates)
            .map(|_| (0..units).map(|_| random.random()).collect())
            .collect();
        let found = stats::rademacher(&losses, Level::new(0.05));
        assert_close(found.complexity, brute_complexity(&losses), 1e-12);
        let deviation = (40_f64.ln() / 2.0 / f64::from(units)).sqrt();
        assert_close(
            found.radius,
            2.0 * found.complexity + 3.0 * deviation,
            1e-12,
        );
    }
}

#[test]
fn sampled_rademacher_lies_just_above_the_truth() {
    for units in [21, 200] {
        let thresholds: Vec<Vec<f64>> = (0..=units)
            .map(|cut| (0..units).map(|i| f64::from(i >= cut)).collect())
            .collect();
        let truth = TextbookClass::Thresholds.complexity(units).unwrap() / 2.0;
        let found = stats::rademacher(&thresholds, Level::new(0.05)).complexity;
        assert!(
            (truth..1.03 * truth).contains(&found),
            "{found} against {truth}"
        );
    }
}

#[test]
fn textbook_classes_match_brute_force() {
    for n in 1..=9_u64 {
        let row = |bits: u64| {
            (0..n)
                .map(|i| if bits >> i & 1 == 1 { 1.0 } else { -1.0 })
                .collect()
        };
        let classes: [(_, Vec<Vec<f64>>); 4] = [
            (TextbookClass::Constant, vec![row(0)]),
            (TextbookClass::TwoConstants, vec![row(0), row(u64::MAX)]),
            (
                TextbookClass::Thresholds,
                (0..=n).map(|cut| row(u64::MAX << cut)).collect(),
            ),
            (TextbookClass::Lookup, (0..1 << n).map(row).collect()),
        ];
        for (class, rows) in classes {
            assert_close(class.complexity(n).unwrap(), brute_complexity(&rows), 1e-12);
            assert_eq!(class.complexity(TextbookClass::MOST_CASES + 1), None);
        }
    }
}

#[test]
fn auc_counts_pairs_and_inverts_the_divergence() {
    let random = &mut Random::seed_from_u64(2);
    let mut scores = |count, most| -> Vec<f64> {
        (0..count)
            .map(|_| f64::from(random.random_range(0..most)))
            .collect()
    };
    let (positives, negatives) = (scores(40, 9), scores(70, 6));
    let wins = |p| {
        negatives
            .iter()
            .map(|n| f64::from(p > n) + f64::from(p == n) / 2.0)
            .sum::<f64>()
    };
    let area = positives.iter().map(wins).sum::<f64>() / 2800.0;
    let (auc, level) = (Auc::new(positives, negatives), Level::new(0.05));
    assert_eq!((auc.estimate(), auc.smaller_class()), (Some(area), 40));
    let Bounds { lower, upper } = auc.bounds(level);
    assert!(lower < area && area < upper);
    for p in [lower, upper] {
        let divergence = area * (area / p).ln() + (1.0 - area) * ((1.0 - area) / (1.0 - p)).ln();
        assert_close(40.0 * divergence, 20_f64.ln(), 1e-10);
    }
    assert_close(
        Auc::assumed(1.0, 5.0).scaled(2.0).bounds(level).lower,
        0.05_f64.powf(0.1),
        1e-12,
    );
    assert_eq!(Auc::new(vec![-0.0], vec![0.0]).estimate(), Some(0.5));
    let one_class = Auc::new(vec![1.0], Vec::new());
    assert_eq!(
        (one_class.estimate(), one_class.bounds(level)),
        (
            None,
            Bounds {
                lower: 0.0,
                upper: 1.0
            }
        )
    );
}

#[test]
fn optimism_is_the_expected_maximum() {
    assert_eq!(stats::optimism(1.0, 1.0, 1.0), 0.0);
    assert_close(stats::optimism(1.0, 1.0, 2.0), 1.0 / PI.sqrt(), 1e-9);
    assert_close(stats::optimism(6.0, 4.0, 3.0), 4.5 / PI.sqrt(), 1e-9);
    for candidates in [1e30, 1e300] {
        let ceiling = stats::optimism_ceiling(1.0, 1.0, candidates);
        // The mean of the Gumbel limit.
        let limit = ceiling - ((2.0 * PI * ceiling * ceiling).ln() / 2.0 - EULER_GAMMA) / ceiling;
        assert_close(stats::optimism(1.0, 1.0, candidates), limit, 0.005);
    }
}

#[test]
fn ridgeless_risk_peaks_at_interpolation() {
    let risks = [-1.0, 0.75, 1.0, 2.0].map(stats::ridgeless_risk);
    assert_eq!(risks, [None, Some(3.0), None, Some(1.5)]);
}

#[test]
fn tied_times_average_over_their_orders() {
    let tied = stats::lag_one_autocorrelation(&[(0, 1.0), (1, 2.0), (1, 7.0), (2, 4.0)]).unwrap();
    let orders =
        [[1.0, 2.0, 7.0, 4.0], [1.0, 7.0, 2.0, 4.0]].map(|order| in_order(&order).unwrap());
    assert!((tied - (orders[0] + orders[1]) / 2.0).abs() < 1e-12);
}

fn in_order(values: &[f64]) -> Option<f64> {
    stats::lag_one_autocorrelation(&(0..).zip(values.iter().copied()).collect::<Vec<_>>())
}

#[test]
fn autocorrelation_needs_variation() {
    assert_eq!(in_order(&[1.0, 2.0, 3.0, 4.0]), Some(0.25));
    assert_eq!(in_order(&[1.0, 0.0, 1.0, 0.0]), Some(-0.75));
    assert_eq!(in_order(&[0.1; 7]), None);
    assert_eq!(in_order(&[]), None);
}
