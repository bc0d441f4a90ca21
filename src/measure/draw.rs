//! Which units get trusted grades under `assisted by`.

use super::cases::Cases;
use super::facts::{Fact, Found, Gap, Obstacle, Tally};
use super::grade::Grader;
use super::view::{Spot, View};
use crate::plan::Metric;
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// Labels that teams have paid for were drawn with this seed, so it must never change.
const SEED: u64 = 0x6865_6c64_6f75_7431;

/// The units that come first by a hash of their keys. A larger draw holds every smaller one.
pub fn draw(cases: &Cases<'_>, count: u64) -> Vec<bool> {
    let kept = (0..cases.unit_count())
        .filter(|&unit| cases.in_unit(unit).any(|case| !cases.is_excluded(case)));
    let ticket = |unit: usize| {
        let key = cases.unit_key(unit).0;
        (xxh3_64_with_seed(&key.to_le_bytes(), SEED), key, unit)
    };
    let mut tickets: Vec<_> = kept.map(ticket).collect();
    tickets.sort_unstable();
    let mut drawn = vec![false; cases.unit_count()];
    tickets
        .iter()
        .take(count as usize)
        .for_each(|&(.., unit)| drawn[unit] = true);
    drawn
}

/// The results of a unit that a person could grade, each with whether that has been done.
pub fn gradable<'a>(grader: &'a Grader<'a>, unit: usize) -> impl Iterator<Item = (Spot, bool)> {
    let view = grader.view;
    let cases = view
        .cases
        .in_unit(unit)
        .filter(|&case| !view.cases.is_excluded(case));
    let spots = cases
        .flat_map(|case| view.rows(case).map(move |row| (case, row)))
        .filter(|&spot| !view.is_errored(spot));
    spots.map(|spot| {
        (
            spot,
            !grader
                .grade(&view.at(spot))
                .is_err_and(|halt| halt.need.is_none()),
        )
    })
}

/// The units whose trusted grades are used, and what is wrong with how they were picked.
pub fn graded_units(view: &View<'_>, metric: &Metric) -> (Option<Vec<bool>>, Vec<Fact>) {
    let (Some(assisted), Some(grader)) = (&metric.assisted, Grader::new(view, metric, None)) else {
        return (None, Vec::new());
    };
    let cases = view.cases;
    let fact = |kind| Fact::new(kind, assisted.span, cases.split);
    let drawn = draw(cases, assisted.units);
    let count = |units: &[bool]| units.iter().filter(|&&chosen| chosen).count() as u64;
    if count(&drawn) < assisted.units {
        return (
            None,
            vec![fact(Found::Inapplicable(Obstacle::TooFewUnits {
                units: count(&drawn),
            }))],
        );
    }
    // A drawn unit whose samples all failed has nothing to grade, and stays in the sample as missing results.
    let is_labelled = |unit: usize| {
        gradable(&grader, unit)
            .map(|(_, done)| done)
            .max()
            .unwrap_or(drawn[unit])
    };
    let labelled: Vec<bool> = (0..cases.unit_count()).map(is_labelled).collect();
    let mut undrawn = Tally::default();
    let first_label = |unit| gradable(&grader, unit).find_map(|(spot, done)| done.then_some(spot));
    undrawn.extend(
        (0..cases.unit_count())
            .filter(|&unit| !drawn[unit])
            .filter_map(first_label),
    );
    if !undrawn.any() {
        return (Some(drawn), Vec::new());
    }
    let total = count(&labelled);
    let examples = view.examples(&undrawn.first, &[]);
    let mut facts = vec![fact(Found::Undrawn { labelled: total }).counting(
        undrawn.count,
        cases.unit_count(),
        examples,
    )];
    let graded = match total.cmp(&assisted.units) {
        _ if total - undrawn.count == assisted.units => Some(drawn),
        std::cmp::Ordering::Equal => Some(labelled),
        std::cmp::Ordering::Less => {
            let gap = Gap::Unlabelled(
                metric
                    .operands()
                    .first()
                    .map_or(metric.span, |value| value.span),
            );
            facts.push(
                fact(Found::Missing {
                    step: view.step,
                    gap,
                })
                .counting(
                    assisted.units - total,
                    assisted.units as usize,
                    Vec::new(),
                ),
            );
            None
        }
        std::cmp::Ordering::Greater => {
            facts.push(fact(Found::Inapplicable(Obstacle::TooManyLabels {
                labelled: total,
            })));
            None
        }
    };
    (graded, facts)
}
