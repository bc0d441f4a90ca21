//! Power and sample sizes, against exact sums and seeded simulation.

use heldout::stats::{Bounds, Law, Level, Method, Outlook, Range, Sample, Side, least_units};
use rand::{RngExt, SeedableRng};

use crate::reference::{assert_close, ln_at_most};
use crate::simulation::{DIFFERENCES, Random, chance, difference, draw, judged};

fn outlook(law: Law, threshold: f64) -> Outlook {
    let side = if law.mean() < threshold {
        Side::Below
    } else {
        Side::Above
    };
    Outlook {
        law,
        side,
        threshold,
        level: Level::new(0.05),
        method: Method::Exact,
    }
}

/// The power at every size from 0 to `most`, for an error rate below its threshold.
fn powers(rate: f64, threshold: f64, level: Level, most: u64) -> Vec<f64> {
    let mut fatal = 0;
    let mut power = |n| {
        while ln_at_most(fatal, n, threshold) < level.ln() {
            fatal += 1;
        }
        if fatal == 0 {
            0.0
        } else {
            ln_at_most(fatal - 1, n, rate).exp()
        }
    };
    (0..=most).map(&mut power).collect()
}

#[test]
fn yes_no_sizes_have_the_power_from_there_on_and_not_before() {
    let random = &mut Random::seed_from_u64(1);
    for trial in 0..150 {
        let threshold: f64 = [random.random_range(0.01..0.99), 0.5, 0.02, 0.998][trial % 4];
        let rate = (threshold
            - random.random_range(0.1..1.0) * (threshold * (1.0 - threshold)).sqrt())
        .max(0.0);
        let level = Level::new([0.05, 0.2, 1e-5][trial % 3]);
        let power = [0.8, 0.9, 0.5, 0.99, 0.2][trial % 5];
        let below = Outlook {
            level,
            ..outlook(Law::YesNo { rate }, threshold)
        };
        let needed = below.units_needed(power).unwrap();
        let exact = powers(rate, threshold, level, 2 * needed + 200);
        let last_short = exact.iter().rposition(|&found| found < power).unwrap();
        assert_eq!(needed, last_short as u64 + 1, "{below:?} at {power}");
        for units in [1, needed / 2, needed] {
            assert_close(below.power(units), exact[units as usize], 1e-8);
        }
        let above = Outlook {
            level,
            ..outlook(Law::YesNo { rate: 1.0 - rate }, 1.0 - threshold)
        };
        assert_eq!(above.units_needed(power), Some(needed));
    }
}

#[test]
fn an_observed_yes_no_sample_plans_like_its_rate() {
    let range = Range { lo: 10.0, hi: 20.0 };
    let seen = Sample::new(
        range,
        1.0,
        (0..40).map(|i| (if i < 4 { 20.0 } else { 10.0 }, 1.0)),
    );
    let expected = outlook(Law::YesNo { rate: 0.1 }, 0.2).units_needed(0.8);
    assert_eq!(
        outlook(Law::Observed(seen), 12.0).units_needed(0.8),
        expected
    );
}

#[test]
fn thin_margins_meet_the_normal_size() {
    let spread = Law::Spread {
        mean: 0.5,
        sd: 0.25,
        range: Range::UNIT,
    };
    for (law, sd) in [(Law::YesNo { rate: 0.5 }, 0.5), (spread, 0.25)] {
        for margin in [1e-5, 1e-7] {
            let needed = outlook(law.clone(), 0.5 + margin)
                .units_needed(0.8)
                .unwrap();
            assert_close(needed as f64 / (2.486_475 * sd / margin).powi(2), 1.0, 1e-3);
        }
        assert_eq!(outlook(law, 0.5 + 1e-12).units_needed(0.8), None);
    }
}

#[test]
fn no_size_proves_a_false_claim() {
    let claim = |law, threshold| Outlook {
        side: Side::Below,
        ..outlook(law, threshold)
    };
    assert_eq!(claim(Law::YesNo { rate: 0.2 }, 0.2).units_needed(0.8), None);
    assert_eq!(claim(Law::YesNo { rate: 0.3 }, 0.2).units_needed(0.8), None);
    assert_eq!(
        claim(Law::Observed(Sample::yes_no(0, 0)), 0.2).units_needed(0.8),
        None
    );
    let too_few = Law::Assisted {
        rate: 0.2,
        agreement: 0.95,
        all_units: 300,
    };
    assert_eq!(claim(too_few, 0.24).units_needed(0.8), None);
    assert!(claim(Law::YesNo { rate: 0.2 }, 0.2).power(500) <= 0.05);
}

#[test]
fn a_textbook_size_is_where_the_radius_fits() {
    let law = Law::Spread {
        mean: 3.0,
        sd: 1.0,
        range: Range { lo: 0.0, hi: 10.0 },
    };
    let claim = Outlook {
        method: Method::Hoeffding,
        ..outlook(law, 4.0)
    };
    assert_eq!(
        claim.units_needed(0.8),
        Some((40_f64.ln() / 0.02).ceil() as u64)
    );
    assert_close(claim.power(185), 0.5, 0.02);
    let claim = Outlook {
        method: Method::Hoeffding,
        ..outlook(Law::YesNo { rate: 0.3 }, 0.4)
    };
    // The radius on 400 units is 0.0679, which leaves room for 132 errors.
    assert_close(claim.power(400), ln_at_most(132, 400, 0.3).exp(), 1e-8);
}

#[test]
fn the_least_count_is_found_or_given_up() {
    for least in [1, 2, 3, 1000, 999_999_999_999_999] {
        assert_eq!(least_units(|units| units >= least), Some(least));
    }
    assert_eq!(least_units(|_| false), None);
}

/// Simulates the claim at the size forecast for 80% power.
#[track_caller]
fn assert_forecast_holds(claim: &Outlook, passes: impl Fn(&mut Random, u64) -> bool + Sync) {
    let needed = claim.units_needed(0.8).unwrap();
    assert!(claim.power(needed - 1) < 0.8001 && claim.power(needed) > 0.7999);
    let simulated = chance(1500, |random| passes(random, needed));
    assert_close(simulated, claim.power(needed), 0.03);
}

#[track_caller]
fn assert_forecast_holds_on(claim: &Outlook, sample: impl Fn(&mut Random, u64) -> Sample + Sync) {
    assert_forecast_holds(claim, |random, units| match claim.side {
        Side::Below => sample(random, units).upper(claim.level) < claim.threshold,
        Side::Above => sample(random, units).lower(claim.level) > claim.threshold,
    });
}

#[test]
fn simulation_confirms_paired_sizes() {
    for (mean, differing, threshold) in [
        (0.0, 0.1, 0.02),
        (0.1, 0.3, 0.0),
        (0.0, 0.01, 0.05),
        (0.05, 0.05, 0.0),
        (-0.3, 0.6, 0.0),
    ] {
        let claim = outlook(
            Law::Paired {
                mean,
                differing,
                range: DIFFERENCES,
            },
            threshold,
        );
        assert_forecast_holds_on(&claim, |random, units| {
            draw(DIFFERENCES, units, || difference(random, mean, differing))
        });
    }
}

#[test]
fn simulation_confirms_graded_sizes() {
    // A uniform draw to the power 1/a follows the beta law (a, 1).
    for (a, threshold) in [(1.0_f64, 0.7), (0.1, 0.16), (0.2, 0.08), (8.0, 0.8)] {
        let (mean, sd) = (a / (a + 1.0), (a / (a + 2.0)).sqrt() / (a + 1.0));
        let claim = outlook(
            Law::Spread {
                mean,
                sd,
                range: Range::UNIT,
            },
            threshold,
        );
        assert_forecast_holds_on(&claim, |random, units| {
            draw(Range::UNIT, units, || random.random::<f64>().powf(1.0 / a))
        });
    }
}

#[test]
fn simulation_confirms_sizes_from_what_was_seen() {
    let random = &mut Random::seed_from_u64(2);
    let clusters = (0..200).map(|_| {
        (
            random.random::<f64>().powi(2),
            f64::from(random.random_range(1..=5)),
        )
    });
    let rare_losses = (0..100).map(|i| (if i < 3 { 0.9 } else { f64::from(i % 5) / 50.0 }, 5.0));
    for (seen, margin) in [
        (clusters.collect::<Vec<_>>(), 0.14),
        (rare_losses.collect(), 0.04),
    ] {
        let law = Law::Observed(Sample::new(Range::UNIT, 5.0, seen.iter().copied()));
        let threshold = law.mean() + margin;
        assert_forecast_holds_on(&outlook(law, threshold), |random, units| {
            Sample::new(
                Range::UNIT,
                5.0,
                (0..units).map(|_| seen[random.random_range(0..seen.len())]),
            )
        });
    }
}

#[test]
fn simulation_confirms_assisted_sizes() {
    for (rate, agreement, all_units, threshold) in [
        (0.2, 0.95, 4000, 0.25),
        (0.9, 0.8, 1500, 0.8),
        (0.2, 1.0, 1000, 0.28),
    ] {
        let claim = outlook(
            Law::Assisted {
                rate,
                agreement,
                all_units,
            },
            threshold,
        );
        assert_forecast_holds(&claim, |random, units| {
            let judge = |random: &mut Random, truth| truth == random.random_bool(agreement);
            let Bounds { lower, upper } =
                judged(random, rate, judge, (units, all_units), claim.level);
            if rate < threshold {
                upper < threshold
            } else {
                lower > threshold
            }
        });
    }
}
