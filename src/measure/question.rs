//! One metric, asked of one or two predictors: sets up the pass, and turns its faults into facts.

use super::assemble::Assembly;
use super::eval::Halt;
use super::facts::{Fact, Found, Gap, Slice, Tally};
use super::folds::Folds;
use super::grade::Grader;
use super::units::{Accepted, Fault, Mode, Pass, Sums};
use super::value::Value;
use super::view::{Spot, View};
use crate::diagnostic::Span;
use crate::plan::{Form, Gate, Metric, Plan, Scale, columns_of};
use crate::syntax::tree::{Column, Spanned};
use hashbrown::HashMap;
use rayon::prelude::*;

/// The most slices that one `for each` may have.
pub const MAX_SLICES: usize = 100_000;

#[derive(Clone, Copy)]
pub struct Question<'a> {
    pub plan: &'a Plan,
    pub metric: usize,
    /// The predictor, then any baseline.
    pub views: &'a [View<'a>],
    pub gate: Option<&'a Gate>,
    pub folds: Option<&'a Folds>,
    pub needs_bounds: bool,
    /// For an assisted metric, the units with trusted grades. Without them, the judge's grades stand in.
    pub graded: Option<&'a [bool]>,
}

impl<'a> Question<'a> {
    pub fn metric(&self) -> &'a Metric {
        &self.plan.metrics[self.metric]
    }

    /// Every column that is read.
    pub fn columns(&self) -> Vec<Spanned<Column>> {
        let metric = self.metric();
        let mut columns = match (&metric.assisted, self.graded) {
            (Some(assisted), None) => columns_of([&assisted.judge]),
            _ => columns_of(metric.expressions()),
        };
        columns.extend(self.gate.into_iter().flat_map(Gate::columns));
        columns
    }

    /// The columns on which files that ought to agree do not.
    pub fn disagreements(&self) -> Vec<Fact> {
        let mut columns = self.columns();
        columns.extend(
            self.views[0]
                .dataset
                .label
                .clone()
                .filter(|label| columns.iter().all(|column| column.value != label.value)),
        );
        for (results, _) in self.views.iter().filter_map(|view| view.results.as_ref()) {
            let shown = results
                .labels
                .iter()
                .flat_map(|labels| labels.columns.iter())
                .map(|(column, _)| column);
            let unread: Vec<_> = shown
                .filter(|shown| columns.iter().all(|column| column.value != **shown))
                .cloned()
                .collect();
            columns.extend(unread.into_iter().map(|value| Spanned {
                value,
                span: results.declared.span,
            }));
        }
        let mut facts: Vec<Fact> = self
            .views
            .iter()
            .flat_map(|view| {
                columns
                    .iter()
                    .filter_map(|column| view.disagreement(column))
            })
            .collect();
        if let ([first, second], true) = (self.views, facts.is_empty()) {
            let of_gate = self.gate.map(Gate::columns).unwrap_or_default();
            let shared = |column: &&Spanned<Column>| {
                first.is_about_case(&column.value)
                    || of_gate.iter().any(|other| other.value == column.value)
            };
            facts.extend(
                columns
                    .iter()
                    .filter(shared)
                    .filter_map(|column| first.disagreement_with(second, column)),
            );
        }
        facts
    }

    pub fn pass(&self, keeps_units: bool) -> Option<Pass<'a>> {
        let metric = self.metric();
        let judge = metric.assisted.as_ref().map(|assisted| &assisted.judge);
        let (sides, mode) = match (self.views, self.graded) {
            ([view], Some(graded)) => (
                vec![
                    Grader::new(view, metric, None)?,
                    Grader::new(view, metric, judge)?,
                ],
                Mode::Assisted { graded },
            ),
            (views, _) => (
                views
                    .iter()
                    .map(|view| Grader::new(view, metric, judge))
                    .collect::<Option<_>>()?,
                self.mode(),
            ),
        };
        let slicing = self.gate.and_then(|gate| gate.slicing.as_ref());
        let filter = self.gate.and_then(|gate| gate.filter.as_ref());
        Some(Pass {
            cases: self.views[0].cases,
            per_unit: matches!(metric.form, Form::Mean { per_unit: true, .. }),
            filters: sides
                .iter()
                .filter_map(|side| Some(side.view.compile(filter?, true)))
                .collect(),
            slicers: sides
                .iter()
                .filter_map(|side| {
                    Some((
                        side.view.bind(&slicing?.column.value, true),
                        slicing?.column.span,
                    ))
                })
                .collect(),
            listed: slicing
                .and_then(|slicing| slicing.listed.as_ref())
                .map(|listed| listed.iter().map(|name| identity_of(&name.value)).collect()),
            folds: self.folds,
            accepted: match metric.scale {
                Scale::Ranged(range) => Accepted::Within(range),
                Scale::YesNo => Accepted::YesNo,
                // The worst value of a bare column is known only if it holds yes and no.
                Scale::Bare if self.needs_bounds || self.views.iter().any(View::fills_worst) => {
                    Accepted::YesNo
                }
                Scale::Bare | Scale::Unbounded => Accepted::Finite,
            },
            brackets: self.views.len() == 2 && self.views.iter().any(View::fills_worst),
            keeps_units,
            sides,
            mode,
        })
    }

    fn mode(&self) -> Mode<'a> {
        match self.views {
            [first, second] if self.metric().is_plain_mean() => {
                let read = |Spanned { value: column, .. }| {
                    (
                        [first, second].map(|view| view.bind(&column, false)),
                        first.is_about_case(&column) && second.is_about_case(&column),
                    )
                };
                Mode::Paired {
                    reads: columns_of(self.metric().expressions())
                        .into_iter()
                        .map(read)
                        .collect(),
                }
            }
            [_, _] => Mode::Unpaired,
            _ => Mode::Single,
        }
    }

    /// The slices in listed order, or else in byte order. With no `for each`, or no case at all, there is one.
    pub fn slices(&self, pass: &Pass<'_>, assembly: &Assembly<'_>, sums: &Sums) -> Vec<Slice> {
        let listed = self
            .gate
            .and_then(|gate| gate.slicing.as_ref()?.listed.as_ref());
        let mut names: Vec<(Option<String>, u64)> = match listed {
            Some(listed) => listed
                .iter()
                .map(|name| (Some(name.value.clone()), identity_of(&name.value)))
                .collect(),
            None => {
                let mut spellings = HashMap::<u64, &str>::new();
                let cells = pass
                    .slicers
                    .iter()
                    .flat_map(|(binding, _)| &binding.sources)
                    .flat_map(|(_, cells)| cells.entries());
                for cell in cells.filter(|cell| sums.counts.contains_key(&cell.identity)) {
                    spellings
                        .entry(cell.identity)
                        .and_modify(|least| *least = cell.text.min(least))
                        .or_insert(cell.text);
                }
                let named = |(identity, text): (u64, &str)| {
                    (
                        Some(crate::data::Cell::from_text(text).key_text().into_owned()),
                        identity,
                    )
                };
                spellings
                    .into_iter()
                    .map(named)
                    .collect::<std::collections::BTreeSet<_>>()
                    .into_iter()
                    .collect()
            }
        };
        if names.is_empty() {
            names.push((None, 0));
        }
        names
            .into_par_iter()
            .map(|(name, identity)| assembly.slice(identity, name, sums))
            .collect()
    }

    /// One fact for each cause. All the ways in which one side's results fall short make one fact.
    pub fn facts(&self, pass: &Pass<'_>, sums: &Sums) -> Vec<Fact> {
        let (cases, columns) = (pass.cases, self.columns());
        let mut facts = Vec::new();
        for (side, grader) in pass.sides.iter().enumerate() {
            let view = grader.view;
            let mut fact = |kind, span: Span, spots: &Tally<Spot>, shown: &[Spanned<Column>]| {
                facts.push(Fact::new(kind, span, cases.split).counting(
                    spots.count,
                    cases.len(),
                    view.examples(&spots.first, shown),
                ));
            };
            let within = |span: Span| -> Vec<_> {
                let spelled = columns_of(
                    self.metric()
                        .expressions()
                        .chain(self.gate.and_then(|gate| gate.filter.as_ref()))
                        .filter(|expr| expr.span.contains(span)),
                );
                let inside: Vec<_> = columns
                    .iter()
                    .filter(|column| span.contains(column.span))
                    .cloned()
                    .collect();
                if inside.is_empty() { spelled } else { inside }
            };
            let mut missing = None::<(Gap, Tally<Spot>)>;
            for (&(_, fault), spots) in sums.faults.iter().filter(|((of, _), _)| *of == side) {
                match fault {
                    Fault::Bad(Halt { span, need }) => need
                        .into_iter()
                        .for_each(|need| fact(Found::BadCell(need), span, spots, &within(span))),
                    Fault::OutOfRange => fact(
                        Found::OutOfRange {
                            metric: self.metric,
                        },
                        self.metric().span,
                        spots,
                        &columns_of(self.metric().expressions()),
                    ),
                    Fault::Spelling => fact(
                        Found::Spelling,
                        self.metric().span,
                        spots,
                        &columns_of(self.metric().expressions()),
                    ),
                    Fault::Missing(gap) => match &mut missing {
                        Some((_, all)) => all.count += spots.count,
                        None => missing = Some((gap, spots.clone())),
                    },
                }
            }
            if let Some((gap, spots)) = missing {
                let shown = match gap {
                    Gap::Empty(span) | Gap::Unplaced(span) | Gap::Unlabelled(span) => within(span),
                    _ => Vec::new(),
                };
                fact(
                    Found::Missing {
                        step: view.step,
                        gap,
                    },
                    view.span(),
                    &spots,
                    &shown,
                );
            }
        }
        if let Some(unit) = cases.declared.roles.unit.as_ref().filter(|unit| {
            unit.weighted_up_to
                .is_some_and(|cap| sums.largest_unit > cap)
        }) {
            facts.push(over_cap(pass, unit.span, sums.largest_unit));
        }
        facts
    }
}

fn over_cap(pass: &Pass<'_>, span: Span, largest: u64) -> Fact {
    let cases = pass.cases;
    let kept = |unit| cases.in_unit(unit).filter(|&case| !cases.is_excluded(case));
    let mut over = Tally::default();
    over.extend(
        (0..cases.unit_count())
            .filter(|&unit| kept(unit).count() as f64 > cases.declared.weight_cap())
            .filter_map(|unit| kept(unit).next()),
    );
    let columns = super::cases::values(&super::cases::Role::Unit.columns(cases.declared));
    let rows = cases
        .origins
        .excerpts(&over.first, |reader| reader.slots_of(&columns));
    let examples = rows
        .into_iter()
        .map(|row| crate::diagnostic::Example { row, other: None })
        .collect();
    Fact::new(Found::OverCap { largest }, span, cases.split).counting(
        over.count,
        cases.unit_count(),
        examples,
    )
}

fn identity_of(name: &str) -> u64 {
    Value::of_text(name.trim().into()).identity()
}
