//! Seeded simulations, for the tests and the label benchmark.

use heldout::stats::{Bounds, Level, Range, Sample, assisted_bounds};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use rayon::prelude::*;

pub type Random = Xoshiro256PlusPlus;

pub const DIFFERENCES: Range = Range { lo: -1.0, hi: 1.0 };

/// The share of seeded trials in which `happens`.
pub fn chance(trials: u64, happens: impl Fn(&mut Random) -> bool + Sync) -> f64 {
    let hits = (0..trials)
        .into_par_iter()
        .filter(|&seed| happens(&mut Random::seed_from_u64(seed)));
    hits.count() as f64 / trials as f64
}

/// `units` draws of equal weight.
pub fn draw(range: Range, units: u64, mut value: impl FnMut() -> f64) -> Sample {
    Sample::new(range, 1.0, (0..units).map(|_| (value(), 1.0)))
}

/// A difference of −1, 0 or 1 with this mean, which is not 0 with chance `differing`.
pub fn difference(random: &mut Random, mean: f64, differing: f64) -> f64 {
    if !random.random_bool(differing) {
        0.0
    } else if random.random_bool((1.0 + mean / differing) / 2.0) {
        1.0
    } else {
        -1.0
    }
}

/// Bounds on `rate` from a judge's grades of `all` units, and trusted grades of the first `graded`.
pub fn judged(
    random: &mut Random,
    rate: f64,
    judge: impl Fn(&mut Random, bool) -> bool,
    (graded, all): (u64, u64),
    level: Level,
) -> Bounds {
    let mut said_yes = 0;
    let mut correction = || {
        let truth = random.random_bool(rate);
        let said = judge(random, truth);
        said_yes += u64::from(said);
        f64::from(truth) - f64::from(said)
    };
    let corrections = draw(DIFFERENCES, graded, &mut correction);
    for _ in graded..all {
        correction();
    }
    assisted_bounds(&Sample::yes_no(said_yes, all), &corrections, level)
}
