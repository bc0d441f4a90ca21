//! A held-out split in memory, with its results, and the checks that concern it as a whole.

use super::boundary::cross;
use super::cases::{Cases, Role, values};
use super::facts::{Duplicates, Extent, Fact, Facts, Found, Gap, Lacking, Tally};
use super::folds::{Folds, Unfolded, leak_facts};
use super::leaks::Leaks;
use super::results::Results;
use super::view::View;
use super::{Context, Stage, Stopped};
use crate::diagnostic::Rule;
use crate::plan::{Measurement, Plan};
use hashbrown::HashMap;
use std::collections::BTreeMap;

pub struct HeldOut<'p> {
    pub cases: Cases<'p>,
    /// By step.
    pub results: BTreeMap<usize, Results<'p>>,
    pub folds: BTreeMap<usize, Folds>,
}

impl<'p> HeldOut<'p> {
    pub fn new(cases: Cases<'p>) -> Self {
        Self {
            cases,
            results: BTreeMap::new(),
            folds: BTreeMap::new(),
        }
    }

    /// Whether a step's results on this split are the ones held here.
    pub fn serves(&self, step: usize, split: usize) -> bool {
        self.cases.split == split
            && (self.cases.declared.has_file() || self.results.contains_key(&step))
    }

    fn concerns(&self, measurement: &Measurement) -> bool {
        measurement
            .predictors()
            .any(|step| self.serves(step, measurement.split))
    }

    /// One of the candidates in a step's results, or the split's own file if the step has none.
    pub fn view_of(&self, plan: &'p Plan, step: usize, candidate: Option<usize>) -> View<'_> {
        let results = self
            .results
            .get(&step)
            .map(|results| (results, results.pick(candidate, self.cases.len())));
        View {
            step,
            dataset: plan.dataset_of(self.cases.split),
            cases: &self.cases,
            results,
        }
    }

    /// A step's results as they are measured: those of its named or chosen candidate, each row once.
    /// An empty error means that the cause has been reported.
    pub fn view(&self, plan: &'p Plan, step: usize, facts: &Facts) -> Result<View<'_>, Stopped> {
        let split = self.cases.split;
        let Some(results) = self.results.get(&step) else {
            return if self.cases.has_duplicates {
                Err(Vec::new())
            } else {
                Ok(self.view_of(plan, step, None))
            };
        };
        let (declared, names) = (results.declared, results.candidate_names());
        let fact = |kind, span| Fact {
            reads_results: true,
            ..Fact::new(kind, span, split)
        };
        let named = declared.named.as_ref().map(|name| {
            (
                crate::data::Cell::from_text(&name.value)
                    .key_text()
                    .into_owned(),
                name.span,
            )
        });
        let chosen = facts
            .choices
            .get(&step)
            .map(|choice| (choice.name.clone(), declared.span));
        // A frozen winner's results may be alone in their file, with no candidate column.
        let candidate = match named.or(chosen.filter(|_| !names.is_empty())) {
            _ if results.spoiled => return Err(Vec::new()),
            Some((name, span)) => match results
                .candidates
                .iter()
                .position(|(other, _)| *other == name)
            {
                None => {
                    return Err(vec![fact(
                        Found::NoResults {
                            step,
                            lacking: Lacking::Candidate { name, known: names },
                        },
                        span,
                    )]);
                }
                found => found,
            },
            None if results.candidates.len() <= 1 => (!results.candidates.is_empty()).then_some(0),
            None => {
                return Err(match plan.steps[step].chooser() {
                    Some((lesson, _)) if plan.steps[step].results_on(lesson.split).is_some() => {
                        Vec::new()
                    }
                    Some((lesson, _)) => vec![Fact::new(
                        Found::NoResults {
                            step,
                            lacking: Lacking::Source,
                        },
                        lesson.span,
                        lesson.split,
                    )],
                    None => {
                        let surplus = results.candidates[1..]
                            .iter()
                            .map(|(_, rows)| rows.len() as u64)
                            .sum();
                        let several = fact(
                            Found::Duplicates(Duplicates::Candidates { step, names }),
                            declared.span,
                        );
                        vec![several.counting(surplus, results.case_of.len(), Vec::new())]
                    }
                });
            }
        };
        let view = self.view_of(plan, step, candidate);
        let surplus = view.duplicates();
        if surplus.any() {
            Err(vec![results.duplicates_fact(step, split, &surplus)])
        } else {
            Ok(view)
        }
    }

    pub fn hold_boundaries(&mut self, context: &Context<'_>, facts: &mut Facts) {
        let boundaries = context.plan.boundaries.iter().enumerate();
        for (index, boundary) in boundaries
            .filter(|(_, boundary)| boundary.held_out == self.cases.split)
            .collect::<Vec<_>>()
        {
            match cross(context, index, &self.cases) {
                Ok(Some(crossing)) => {
                    facts.verified[index] = Some(crossing.verified);
                    if let Some(extent) = crossing.extent {
                        facts.sizes.entry(boundary.learned).or_insert(extent);
                    }
                    self.excuse_or_report(&crossing.leaks, crossing.facts, facts);
                }
                Ok(None) => {}
                Err(stopped) => facts.found.extend(stopped),
            }
        }
    }

    fn excuse_or_report<T: Copy + Ord>(
        &mut self,
        leaks: &Leaks<T>,
        found: Vec<Fact>,
        facts: &mut Facts,
    ) {
        let excludes = self.cases.declared.exclude_leaked.is_some();
        if excludes {
            self.cases.excluded.resize(self.cases.origins.len(), false);
            leaks.exclude(&mut self.cases.excluded);
        }
        for fact in found {
            let excused = excludes
                && !matches!(
                    fact.kind,
                    Found::Leak {
                        rule: Rule::SplitOverlap,
                        ..
                    }
                );
            let fact = Fact {
                reads_results: !self.cases.declared.has_file(),
                ..fact
            };
            if excused {
                facts.excused.push(fact)
            } else {
                facts.found.push(fact)
            }
        }
    }

    pub fn hold_folds(&mut self, context: &Context<'p>, facts: &mut Facts) {
        let plan = context.plan;
        let measured = plan.measurements.iter().filter(|each| {
            self.concerns(each) && (context.stage == Stage::Run || each.requirement.is_some())
        });
        let mut steps: Vec<usize> = measured
            .filter_map(|each| Some(plan.folds_of(each)?.0))
            .collect();
        steps.sort_unstable();
        steps.dedup();
        for step in steps {
            let in_these_folds = |each: &Measurement| {
                each.split == self.cases.split
                    && plan.folds_of(each).is_some_and(|(of, ..)| of == step)
            };
            let claims = plan
                .claims()
                .filter(|(_, claim, _)| in_these_folds(claim))
                .map(|(index, ..)| index)
                .collect::<Vec<_>>();
            // The measurements report whatever stops a view.
            let Ok(view) = self.view(plan, step, facts) else {
                continue;
            };
            match folds_of(plan, &view) {
                Ok(folds) => {
                    if !claims.is_empty() {
                        let leaks = folds.leaks(&self.cases);
                        let found = leak_facts(&leaks, &self.cases, step, context.quote_all_leaks);
                        self.excuse_or_report(
                            &leaks,
                            found
                                .into_iter()
                                .map(|fact| Fact {
                                    measurements: claims.clone(),
                                    ..fact
                                })
                                .collect(),
                            facts,
                        );
                    }
                    self.folds.insert(step, folds);
                }
                // An audit reads no results, and the folds may be named only there.
                Err(_)
                    if context.stage == Stage::Audit
                        && plan.steps[step].results_on(self.cases.split).is_some() => {}
                Err(stopped) => facts.found.extend(
                    stopped
                        .into_iter()
                        .map(|fact| fact.about(plan, in_these_folds)),
                ),
            }
        }
    }

    /// Records the split's size, and looks for texts that recur within it.
    pub fn take_stock(&self, context: &Context<'_>, facts: &mut Facts) {
        let (cases, roles) = (&self.cases, &self.cases.declared.roles);
        let excluded = cases.excluded.iter().filter(|&&excluded| excluded).count() as u64;
        let extent = Extent {
            cases: cases.len() as u64,
            units: Some(cases.unit_count() as u64),
            excluded,
        };
        // Of several sets of cases, one of the wrong size is the one to remember.
        let is_planned = |extent: &Extent| {
            cases
                .declared
                .size
                .is_none_or(|size| size.cases == extent.cases)
        };
        let known = facts.sizes.entry(cases.split).or_insert(extent);
        if is_planned(known) && !cases.has_duplicates {
            *known = extent;
        }
        if cases.has_duplicates {
            facts.sizes.remove(&cases.split);
        }
        let claims: Vec<usize> = context
            .plan
            .claims()
            .filter(|(_, claim, _)| self.concerns(claim))
            .map(|(index, ..)| index)
            .collect();
        if roles.text.is_none() || roles.unit.is_some() || claims.is_empty() || cases.has_duplicates
        {
            return;
        }
        let (mut first_with, mut surplus) = (HashMap::new(), Tally::default());
        for case in (0..cases.len())
            .filter(|&case| !cases.is_excluded(case) && !cases.text(case).is_empty())
        {
            let first = *first_with.entry(cases.text(case)).or_insert(case);
            surplus.extend((first != case).then_some((case, first)));
        }
        if surplus.any() {
            let columns = values(&Role::Text.columns(cases.declared));
            let examples = cases
                .origins
                .pairs(&surplus.first, |reader| reader.slots_of(&columns));
            let fact = Fact::new(Found::RepeatedText, cases.span_of(Role::Text), cases.split)
                .counting(surplus.count, cases.len(), examples);
            facts.found.push(Fact {
                measurements: claims,
                reads_results: !cases.declared.has_file(),
                ..fact
            });
        }
    }
}

/// The folds in which a cross-fitted step's results are scored.
pub fn folds_of(plan: &Plan, view: &View<'_>) -> Result<Folds, Stopped> {
    let cases = view.cases;
    let Some((cross_fit, span)) = plan.steps[view.step].cross_fit_on(cases.split) else {
        return Err(Vec::new());
    };
    let column = &cross_fit.folds.column;
    if let Some(fact) = view
        .unknown(column)
        .or_else(|| view.disagreement(column))
        .or_else(|| view.disagreement_with(view, column))
    {
        return Err(vec![fact]);
    }
    let binding = view.bind(&column.value, true);
    let fact = |kind, span, affected: Tally<usize>| {
        let spots: Vec<_> = affected
            .first
            .iter()
            .map(|&case| (case, view.rows(case).next().flatten()))
            .collect();
        vec![Fact::new(kind, span, cases.split).counting(
            affected.count,
            cases.len(),
            view.examples(&spots, std::slice::from_ref(column)),
        )]
    };
    match Folds::new(cross_fit, cases, |case| view.cell_of_case(&binding, case)) {
        Ok(folds) if folds.count < 2 => Err(vec![Fact::new(
            Found::Inapplicable(super::facts::Obstacle::OneFold),
            span,
            cases.split,
        )]),
        Ok(folds) => Ok(folds),
        Err(Unfolded::Empty(empty)) => Err(fact(
            Found::Missing {
                step: view.step,
                gap: Gap::Unplaced(column.span),
            },
            view.span(),
            empty,
        )),
        Err(Unfolded::Bad(need, bad)) => Err(fact(Found::BadCell(need), column.span, bad)),
    }
}
