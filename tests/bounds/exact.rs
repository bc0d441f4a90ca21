//! Gaffke's bound is the number that its definition gives.

use heldout::stats::{Level, Range, Sample};
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};

use crate::reference::{assert_close, ln_at_most, ln_race};
use crate::simulation::Random;

/// How far a bound may lie from the truth, on either side.
const SLACK: f64 = 1e-9;

fn any_level(random: &mut Random) -> Level {
    let alpha = [0.5, 0.05, 0.05, 1e-3, 1e-9, 1e-40, 1e-300][random.random_range(0..7)];
    Level::new(alpha).divided_by(random.random_range(1.0..2.0))
}

fn any_units(random: &mut Random, count: usize) -> Vec<(f64, f64)> {
    let (values, weights) = (random.random_range(0..7), random.random_range(0..5));
    let shared: f64 = random.random();
    let mut unit = || {
        let (x, w): (f64, f64) = (random.random(), random.random());
        let value = match values {
            0 => x,
            1 => (x * 4.0).round() / 4.0,
            2 => x.powi(20),
            3 => 1.0 - x.powi(20),
            4 => shared,
            5 => shared * (1.0 - 1e-6 * x),
            _ => f64::from(x < shared),
        };
        let weight = match weights {
            0 => w,
            1 => 1e-12_f64.powf(w),
            2 if w < 0.95 => 1e-3,
            _ => 1.0,
        };
        (value, weight)
    };
    (0..count).map(|_| unit()).collect()
}

#[track_caller]
fn assert_solves_the_race(units: &[(f64, f64)], level: Level) {
    let sample = Sample::new(Range::UNIT, 1.0, units.iter().copied());
    for (bound, end, sign) in [
        (sample.upper(level), 1.0, 1.0),
        (sample.lower(level), 0.0, -1.0),
    ] {
        let ln_tail = |t: f64| {
            let terms: Vec<f64> = units
                .iter()
                .chain(&[(end, 1.0)])
                .map(|(x, w)| sign * w * (x - t))
                .collect();
            ln_race(&terms)
        };
        assert!(
            ln_tail(bound + sign * 1e-13) <= level.ln(),
            "{bound} is tight at {level:?} for {units:?}"
        );
        assert!(
            ln_tail(bound - sign * SLACK) >= level.ln(),
            "{bound} is loose at {level:?} for {units:?}"
        );
    }
}

#[test]
fn agrees_with_the_race_on_any_values_and_weights() {
    let random = &mut Random::seed_from_u64(1);
    for (samples, counts) in [(1500, 1..4), (1000, 4..60), (40, 60..500), (1, 2000..2500)] {
        for _ in 0..samples {
            let count = random.random_range(counts.clone());
            assert_solves_the_race(&any_units(random, count), any_level(random));
        }
    }
}

#[test]
fn agrees_with_the_race_below_the_smallest_float() {
    let random = &mut Random::seed_from_u64(2);
    for _ in 0..10 {
        assert_solves_the_race(
            &any_units(random, 800),
            Level::new(0.05).divided_by_exp(2000.0),
        );
    }
}

#[test]
fn is_clopper_pearson_on_yes_no_values() {
    let random = &mut Random::seed_from_u64(3);
    for trial in 0..1500 {
        let of = 10_f64.powf(random.random_range(0.0..9.3)).min(1e9) as u64;
        let few = (of as f64).powf(random.random()) as u64;
        let yes = [0, few, of - few, random.random_range(0..of)][trial % 4];
        let level = any_level(random);
        let sample = Sample::yes_no(yes, of);
        for (k, bound) in [
            (yes, sample.upper(level)),
            (of - yes, 1.0 - sample.lower(level)),
        ] {
            // Tiny bounds are held to a share of their distance from the estimate.
            let slack = SLACK.min(1e-3 * (bound - k as f64 / of as f64).abs() + 2e-13);
            assert!(
                k == of || ln_at_most(k, of, bound + slack) <= level.ln(),
                "tight: {k} of {of}, {level:?}"
            );
            assert!(
                ln_at_most(k, of, bound - slack) >= level.ln(),
                "loose: {k} of {of}, {level:?}"
            );
        }
    }
}

#[test]
fn meets_the_normal_bound_on_huge_samples() {
    let level = Level::new(0.025);
    let evenly = (0..200_000).map(|i| ((f64::from(i) + 0.5) / 2e5, 1.0));
    let huge = Sample::yes_no(300_000_000_000_000, 1_000_000_000_000_000);
    for sample in [Sample::new(Range::UNIT, 1.0, evenly), huge] {
        let error = sample.sd().unwrap() / (sample.units() as f64).sqrt();
        assert_close(
            (sample.upper(level) - sample.mean().unwrap()) / error,
            1.96,
            0.01,
        );
        assert_close(
            (sample.mean().unwrap() - sample.lower(level)) / error,
            1.96,
            0.01,
        );
    }
}

#[test]
fn follows_the_scale_of_values_and_weights() {
    let level = Level::new(0.05);
    let units = [(0.1, 1.0), (0.2, 0.5), (0.9, 0.25), (0.4, 1.0), (0.0, 1.0)];
    let plain = Sample::new(Range::UNIT, 1.0, units);
    for (size, cap) in [(1e308, 7.0), (1e-300, 1e300), (3.0, 1e-300)] {
        let stretch = |x: f64| size * (2.0 * x - 1.0);
        let sample = Sample::new(
            Range {
                lo: -size,
                hi: size,
            },
            cap,
            units.map(|(x, w)| (stretch(x), w * cap)),
        );
        assert_close(
            sample.upper(level),
            stretch(plain.upper(level)),
            SLACK * size,
        );
        assert_close(
            sample.lower(level),
            stretch(plain.lower(level)),
            SLACK * size,
        );
        assert_close(
            sample.mean().unwrap(),
            stretch(plain.mean().unwrap()),
            SLACK * size,
        );
        assert_close(
            sample.sd().unwrap() / 2.0,
            size * plain.sd().unwrap(),
            SLACK * size,
        );
    }
}

#[test]
fn is_the_range_when_nothing_can_be_proved() {
    let range = Range { lo: -2.0, hi: 5.0 };
    let usual = Level::new(0.05);
    let cases: [(&[(f64, f64)], Level); 6] = [
        (&[], usual),
        (&[(1.0, 0.0)], usual),
        (&[(1.0, 1e-300)], usual),
        (&[(1.0, 1.0), (f64::NAN, 1.0)], usual),
        (&[(1.0, 1.0), (2.0, 1.0)], usual.divided_by_exp(1e300)),
        (&[(1.0, 1.0)], Level::new(0.0)),
    ];
    for (units, level) in cases {
        let sample = Sample::new(range, 1.0, units.iter().copied());
        assert_eq!(
            (sample.lower(level), sample.upper(level)),
            (-2.0, 5.0),
            "{units:?}"
        );
    }
    let point = Sample::new(Range { lo: 3.0, hi: 3.0 }, 1.0, [(3.0, 1.0)]);
    assert_eq!((point.lower(usual), point.upper(usual)), (3.0, 3.0));
}

#[test]
fn a_sample_forgets_the_order_of_its_units() {
    let random = &mut Random::seed_from_u64(4);
    for distinct in [10, 100_000] {
        let mut units: Vec<(f64, f64)> = (0..60_000)
            .map(|_| (f64::from(random.random_range(0..distinct)), 0.3))
            .collect();
        units.extend([(-0.0, 0.3), (0.0, 0.3), (1.0, 0.0)]);
        let range = Range { lo: 0.0, hi: 1e5 };
        let before = Sample::new(range, 1.0, units.iter().copied());
        units.shuffle(random);
        assert!(before == Sample::new(range, 1.0, units));
        assert_eq!(before.units(), 60_002);
    }
}

#[test]
fn a_sample_describes_itself() {
    let sample = Sample::new(Range { lo: 0.0, hi: 10.0 }, 3.0, [(2.0, 3.0), (6.0, 1.0)]);
    assert_close(sample.mean().unwrap(), 3.0, 1e-15);
    assert_close(sample.sd().unwrap(), 6_f64.sqrt(), 1e-15);
    assert!(!sample.is_yes_no());
    assert!(Sample::new(Range::UNIT, 3.0, [(0.0, 3.0), (1.0, 3.0)]).is_yes_no());
    assert!(!Sample::new(Range::UNIT, 3.0, [(0.0, 3.0), (1.0, 1.0)]).is_yes_no());
    assert_eq!(Sample::yes_no(4, 40).mean(), Some(0.1));
    assert_eq!(Sample::yes_no(4, 40).scaled(2.5), Sample::yes_no(10, 100));
    assert_eq!(
        (Sample::yes_no(0, 0).mean(), Sample::yes_no(1, 1).sd()),
        (None, None)
    );
}

#[test]
fn merging_values_for_planning_barely_moves_the_bound() {
    let random = &mut Random::seed_from_u64(5);
    let level = Level::new(0.01);
    for _ in 0..50 {
        let sample = Sample::new(Range::UNIT, 1.0, any_units(random, 300));
        let (merged, upper) = (sample.scaled(1.0), sample.upper(level));
        assert_eq!(merged.units(), 300);
        assert_close(
            merged.upper(level),
            upper,
            0.05 * (upper - sample.mean().unwrap()) + SLACK,
        );
    }
}
