//! What each measured predictor learned from, and the boundaries that follow.

use super::{Learning, Lesson, Measurement, Plan, Step};
use crate::diagnostic::wording::{listed, thousands};
use crate::diagnostic::{Diagnostic, Rule, Span};
use crate::syntax::tree::Spanned;
use hashbrown::{HashMap, HashSet};
use std::sync::Arc;

/// The most links that all measurements together may follow through `uses`.
const MAX_LINKS: usize = 2_000_000;

/// Two splits that must be apart.
#[derive(Debug)]
pub struct Boundary {
    pub learned: usize,
    pub held_out: usize,
    /// The first statement that learns from `learned`, or the `separate`.
    pub cause: Span,
    /// The claims that a leak here spoils.
    pub claims: Vec<usize>,
}

impl Plan {
    /// Every lesson in a measurement's lineage, with the step that took it.
    pub fn lessons<'a>(
        &'a self,
        measurement: &'a Measurement,
    ) -> impl Iterator<Item = (usize, &'a Lesson)> {
        measurement.lineage.iter().flat_map(|&step| {
            self.steps[step]
                .lessons
                .iter()
                .map(move |lesson| (step, lesson))
        })
    }

    /// The lessons taken from the very split that the measurement is on.
    pub fn lessons_on_held_out<'a>(
        &'a self,
        measurement: &'a Measurement,
    ) -> impl Iterator<Item = (usize, &'a Lesson)> {
        self.lessons(measurement)
            .filter(|(_, lesson)| lesson.split == measurement.split)
    }

    /// Whether the lineage saw the split's outcomes in a way that no bound pays for.
    pub fn is_development(&self, measurement: &Measurement) -> bool {
        self.lessons_on_held_out(measurement)
            .any(|(step, lesson)| match lesson.how {
                Learning::Select { .. } => false,
                Learning::CrossFit(_) => !self.is_out_of_fold(measurement, step),
                Learning::Fit | Learning::Tune => true,
            })
    }

    /// Whether a step that is cross-fitted on the held-out split never saw the fold that is scored.
    ///
    /// That holds for a measured predictor, and for a transform that is refitted inside the folds of
    /// each predictor that uses it. Another predictor's out-of-fold outputs carry the scored fold's
    /// labels into training.
    pub fn is_out_of_fold(&self, measurement: &Measurement, step: usize) -> bool {
        let folds_of = |step: usize| {
            self.steps[step]
                .cross_fit_on(measurement.split)
                .map(|(folds, _)| folds)
        };
        measurement.predictors().all(|predictor| {
            let same_folds = folds_of(predictor)
                .zip(folds_of(step))
                .is_some_and(|(own, other)| own.has_same_folds(other));
            predictor == step
                || (same_folds && !self.steps[step].is_predictor)
                || !self.ancestry([predictor]).contains(&step)
        })
    }

    /// The steps and all that they use, each once, nearest first.
    pub fn ancestry(&self, steps: impl IntoIterator<Item = usize>) -> Vec<usize> {
        let mut seen = HashSet::new();
        let mut found: Vec<usize> = steps
            .into_iter()
            .filter(|&step| seen.insert(step))
            .collect();
        let mut next = 0;
        while let Some(&step) = found.get(next) {
            found.extend(
                self.steps[step]
                    .uses
                    .iter()
                    .map(|used| used.value)
                    .filter(|&used| seen.insert(used)),
            );
            next += 1;
        }
        found
    }
}

/// Gives each measurement its lineage, drops those that rest on something broken, and lists the boundaries.
pub(super) fn trace(
    plan: &mut Plan,
    separations: &[Spanned<(usize, usize)>],
    errors: &mut Vec<Diagnostic>,
) {
    break_cycles(&mut plan.steps, errors);
    let mut lineages = HashMap::<_, Arc<[usize]>>::new();
    let mut links = 0;
    for mut measurement in std::mem::take(&mut plan.measurements) {
        let lineage = lineages.entry((measurement.predictor, measurement.baseline));
        measurement.lineage = lineage
            .or_insert_with(|| plan.ancestry(measurement.predictors()).into())
            .clone();
        let steps = || measurement.lineage.iter().map(|&step| &plan.steps[step]);
        links += steps()
            .map(|step| 1 + step.uses.len() + step.lessons.len())
            .sum::<usize>();
        if links > MAX_LINKS {
            let message = format!(
                "the lineages of the claims have more than {} links in all",
                thousands(MAX_LINKS as u64)
            );
            errors.push(
                Diagnostic::new(Rule::LimitExceeded, measurement.span, message)
                    .help("divide the plan into several"),
            );
            plan.measurements.clear();
            break;
        }
        let mut splits = plan
            .lessons(&measurement)
            .map(|(_, lesson)| lesson.split)
            .chain([measurement.split]);
        if !steps().any(|step| step.broken) && !splits.any(|split| plan.splits[split].broken) {
            drop(splits);
            plan.measurements.push(measurement);
        }
    }
    plan.boundaries = boundaries(plan, separations);
}

fn boundaries(plan: &Plan, separations: &[Spanned<(usize, usize)>]) -> Vec<Boundary> {
    let mut boundaries = Vec::<Boundary>::new();
    let mut positions = HashMap::new();
    let mut add = |learned, held_out, cause, claim: Option<usize>| {
        let position = *positions
            .entry((learned, held_out))
            .or_insert(boundaries.len());
        if position == boundaries.len() {
            boundaries.push(Boundary {
                learned,
                held_out,
                cause,
                claims: Vec::new(),
            });
        }
        boundaries[position].claims.extend(claim);
    };
    for (index, claim, _) in plan.claims() {
        for (_, lesson) in plan
            .lessons(claim)
            .filter(|(_, lesson)| lesson.split != claim.split)
        {
            add(lesson.split, claim.split, lesson.span, Some(index));
        }
    }
    let mut separated = HashSet::new();
    for &Spanned {
        value: (learned, held_out),
        span,
    } in separations
    {
        if !plan.splits[learned].broken
            && !plan.splits[held_out].broken
            && separated.insert((learned, held_out))
        {
            add(learned, held_out, span, None);
            for (index, ..) in plan
                .claims()
                .filter(|(_, claim, _)| claim.split == held_out)
            {
                add(learned, held_out, span, Some(index));
            }
        }
    }
    for boundary in &mut boundaries {
        boundary.claims.sort_unstable();
        boundary.claims.dedup();
    }
    boundaries
}

/// Reports each cycle of `uses` once, and marks its steps as broken. Depth-first, on a stack of our own.
fn break_cycles(steps: &mut [Step], errors: &mut Vec<Diagnostic>) {
    let mut visited = vec![false; steps.len()];
    let mut depth_on_path = vec![None; steps.len()];
    let mut in_cycle = vec![false; steps.len()];
    for root in 0..steps.len() {
        let mut path = Vec::new();
        if !std::mem::replace(&mut visited[root], true) {
            depth_on_path[root] = Some(0);
            path.push((root, 0));
        }
        while let Some((step, next_use)) = path.last_mut() {
            let (step, used) = (*step, steps[*step].uses.get(*next_use).cloned());
            *next_use += 1;
            let Some(used) = used else {
                depth_on_path[step] = None;
                path.pop();
                continue;
            };
            if let Some(depth) = depth_on_path[used.value] {
                if !in_cycle[step] && !in_cycle[used.value] {
                    let members: Vec<usize> =
                        path[depth..].iter().map(|&(member, _)| member).collect();
                    members.iter().for_each(|&member| in_cycle[member] = true);
                    errors.push(cycle(steps, &members, step, &used));
                }
                steps[step].broken = true;
            } else if !std::mem::replace(&mut visited[used.value], true) {
                depth_on_path[used.value] = Some(path.len());
                path.push((used.value, 0));
            }
        }
    }
}

fn cycle(steps: &[Step], members: &[usize], last: usize, first: &Spanned<usize>) -> Diagnostic {
    let (name, user) = (&steps[first.value].name, &steps[last].name);
    let message = match &members[1..] {
        [] => format!("`{name}` uses itself, so it has no beginning to trace"),
        others => format!(
            "`{name}` uses itself through {}",
            listed(others.iter().map(|&step| &steps[step].name))
        ),
    };
    Diagnostic::new(Rule::DependencyCycle, first.span, message)
        .here("this closes the circle")
        .label(steps[first.value].span, "it starts here")
        .help(format!("remove `{name}` from what `{user}` uses; an earlier version of `{name}` needs a name of its own"))
}
