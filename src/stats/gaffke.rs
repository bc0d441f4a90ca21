//! Finds Gaffke's bound: the point at which its tail probability falls to α.

use std::f64::consts::TAU;

use super::Level;
use super::range::Axis;
use super::sample::{Group, along};
use super::tail::{Term, ln_tail};

/// Added to every log tail, to cover the error of its quadrature.
const TAIL_ERROR: f64 = 1e-9;
/// After this many secant steps, every other step bisects, so that the search must end.
const SECANT_STEPS: u32 = 12;
const MOST_STEPS: u32 = 200;

/// The bound towards `axis.to`: always that end, or a point whose tail was found to be at most α.
pub(super) fn bound(groups: &[Group], axis: Axis, level: Level) -> f64 {
    let units = along(groups, axis);
    let usable = |unit: &Group| (unit.value + unit.weight + unit.count).is_finite();
    if units.iter().all(|unit| unit.value == 1.0)
        || !units.iter().all(usable)
        || !level.ln().is_finite()
    {
        return axis.to;
    }
    axis.value(upper(&units, level))
}

/// The terms of Gaffke's sum at `t`, for values from 0 to 1. The first is the unseen worst unit.
pub(super) fn terms(units: &[Group], t: f64) -> impl Iterator<Item = Term> + Clone {
    let unseen = Term {
        scale: 1.0 - t,
        count: 1.0,
    };
    let seen = units.iter().map(move |unit| Term {
        scale: unit.excess(t),
        count: unit.count,
    });
    std::iter::once(unseen).chain(seen)
}

fn upper(units: &[Group], level: Level) -> f64 {
    let target = depth(level.ln() - TAIL_ERROR);
    let (mean, error) = mean_and_error(units);
    let count: f64 = units.iter().map(|unit| unit.count).sum();
    // Rounding in the sums makes the depth this noisy.
    let tolerance = 1e-10 + 4e-15 * (count * units.len() as f64).sqrt().min(1e8);

    let (mut tight, mut safe) = (0.0, 1.0);
    let normal_quantile = (target.powi(2) - (TAU * target.powi(2)).ln_1p())
        .max(0.0)
        .sqrt();
    let mut t = mean + normal_quantile * error;
    let mut previous = None;
    for step in 0..MOST_STEPS {
        if !(tight < t && t < safe) || (step > SECANT_STEPS && step % 2 == 0) {
            t = f64::midpoint(tight, safe);
        }
        let excess = depth(ln_tail(terms(units, t))) - target;
        if excess >= 0.0 {
            safe = t;
        } else {
            tight = t;
        }
        if (0.0..=tolerance).contains(&excess) || safe - tight <= 1e-13 * safe {
            break;
        }
        let run = previous.map_or(error, |(last_t, last_excess)| {
            (t - last_t) / (excess - last_excess)
        });
        previous = Some((t, excess));
        t -= (excess - tolerance / 2.0) * run;
    }
    safe
}

/// Roughly how many standard errors out a tail lies. It is nearly linear in t, which suits a secant.
fn depth(ln_tail: f64) -> f64 {
    (-2.0 * ln_tail).max(0.0).sqrt()
}

/// The mean and its standard error with the unseen unit counted in, for a first guess.
fn mean_and_error(units: &[Group]) -> (f64, f64) {
    let mass = 1.0
        + units
            .iter()
            .map(|unit| unit.count * unit.weight)
            .sum::<f64>();
    let mean = terms(units, 0.0)
        .map(|term| term.count * term.scale)
        .sum::<f64>()
        / mass;
    let variance: f64 = terms(units, mean)
        .map(|term| term.count * term.scale.powi(2))
        .sum();
    (mean, variance.sqrt() / mass)
}
