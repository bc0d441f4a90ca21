//! `select … by METRIC`: picks the best of the candidates in the results.

use super::assemble::Assembly;
use super::facts::{Choice, Fact, Facts, Found, Tally};
use super::held_out::{HeldOut, folds_of};
use super::question::Question;
use super::units::Sums;
use super::{Context, Stopped};
use crate::plan::{Gate, Plan};
use crate::stats::Evidence;
use rayon::prelude::*;

/// The most candidates times cases that one search may span.
const MAX_TRIALS: u64 = 2_000_000_000;
/// Estimates this close, relatively, are equal but for rounding.
const TIE: f64 = 1e-12;

/// One candidate's showing.
pub struct Trial {
    pub name: String,
    pub evidence: Evidence,
    /// Each unit's position and value, where asked for.
    pub units: Vec<(u32, f64)>,
}

pub fn choose(context: &Context<'_>, splits: &[HeldOut<'_>], facts: &mut Facts) {
    let plan = context.plan;
    for (held_out, &step, results) in splits.iter().flat_map(|each| {
        each.results
            .iter()
            .map(move |(step, results)| (each, step, results))
    }) {
        let Some((lesson, metric)) = plan.steps[step]
            .chooser()
            .filter(|(lesson, _)| lesson.split == held_out.cases.split)
        else {
            continue;
        };
        let measured = plan.measurements.iter().any(|each| {
            plan.reads_rows(each) && each.predictors().any(|predictor| predictor == step)
        });
        if !measured
            || results.spoiled
            || results.declared.named.is_some()
            || results.candidate_names().is_empty()
        {
            continue;
        }
        let trials = match plan.metrics[metric].operands().is_empty() {
            true => Err(vec![Fact::new(
                Found::NoResults {
                    step,
                    lacking: super::Lacking::Expression { metric },
                },
                lesson.span,
                lesson.split,
            )]),
            false => try_all(plan, held_out, step, metric, None, false),
        };
        match trials {
            Ok(trials) => {
                let best = best_estimate(&trials, plan.metrics[metric].is_loss());
                let is_best = |trial: &Trial| {
                    trial
                        .evidence
                        .estimate()
                        .zip(best)
                        .is_some_and(|(own, best)| (own - best).abs() <= TIE * best.abs())
                };
                let winner = trials
                    .into_iter()
                    .filter(|trial| best.is_none() || is_best(trial))
                    .min_by(|a, b| a.name.cmp(&b.name));
                facts
                    .choices
                    .extend(winner.map(|Trial { name, evidence, .. }| {
                        (
                            step,
                            Choice {
                                name,
                                evidence,
                                best,
                            },
                        )
                    }));
            }
            Err(stopped) => {
                let about = |fact: Fact| {
                    Fact {
                        reads_results: true,
                        ..fact
                    }
                    .about(plan, |each| {
                        each.predictors().any(|predictor| predictor == step)
                    })
                };
                facts.found.extend(stopped.into_iter().map(about));
            }
        }
    }
}

pub fn best_estimate(trials: &[Trial], is_loss: bool) -> Option<f64> {
    trials
        .iter()
        .filter_map(|trial| trial.evidence.estimate())
        .reduce(if is_loss { f64::min } else { f64::max })
}

/// Measures every candidate. The faults reported are those of the first candidate that has any.
pub fn try_all(
    plan: &Plan,
    held_out: &HeldOut<'_>,
    step: usize,
    metric: usize,
    gate: Option<&Gate>,
    keeps_units: bool,
) -> Result<Vec<Trial>, Stopped> {
    let (cases, results) = (&held_out.cases, &held_out.results[&step]);
    if results.candidates.len() as u64 * cases.len() as u64 > MAX_TRIALS {
        let kind = Found::TooMany {
            what: "candidates times cases in one search",
            limit: MAX_TRIALS,
        };
        return Err(vec![Fact::new(kind, results.declared.span, cases.split)]);
    }
    let mut surplus = Tally::default();
    if results.candidates.iter().any(|(_, rows)| rows.len() > 1) {
        let each: Vec<_> = (0..results.candidates.len())
            .into_par_iter()
            .map(|candidate| held_out.view_of(plan, step, Some(candidate)).duplicates())
            .collect();
        each.into_iter().for_each(|more| surplus.merge(more));
    }
    if surplus.any() {
        return Err(vec![results.duplicates_fact(step, cases.split, &surplus)]);
    }
    let try_one = |candidate: usize, explains: bool| -> Result<Trial, Stopped> {
        let views = [held_out.view_of(plan, step, Some(candidate))];
        let folds = plan.steps[step]
            .cross_fit_on(cases.split)
            .map(|_| folds_of(plan, &views[0]))
            .transpose()?;
        let question = Question {
            plan,
            metric,
            views: &views,
            gate,
            folds: folds.as_ref(),
            needs_bounds: false,
            graded: None,
        };
        let unknown: Stopped = question
            .columns()
            .iter()
            .filter_map(|column| views[0].unknown(column))
            .collect();
        let pass = question
            .pass(keeps_units)
            .filter(|_| unknown.is_empty())
            .ok_or(unknown)?;
        let mut sums: Sums = pass.run();
        let name = results.candidates[candidate].0.clone();
        if sums.has_errors() {
            let named = |fact: Fact| Fact {
                candidate: Some(name.clone()),
                ..fact
            };
            return Err(if explains {
                question
                    .facts(&pass, &sums)
                    .into_iter()
                    .map(named)
                    .collect()
            } else {
                Vec::new()
            });
        }
        let evidence = Assembly::new(&pass, question.metric(), &mut sums)
            .slice(0, None, &sums)
            .evidence;
        Ok(Trial {
            name,
            evidence,
            units: sums
                .kept
                .iter()
                .map(|&(unit, _, value)| (unit, value))
                .collect(),
        })
    };
    let mut order: Vec<usize> = (0..results.candidates.len()).collect();
    order.sort_by_key(|&candidate| &results.candidates[candidate].0);
    let trials: Result<Vec<Trial>, _> = order
        .par_iter()
        .map(|&candidate| try_one(candidate, false))
        .collect();
    trials.map_err(|_| {
        order
            .iter()
            .find_map(|&candidate| try_one(candidate, true).err())
            .unwrap_or_default()
    })
}
