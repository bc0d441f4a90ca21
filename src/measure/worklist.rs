//! The cases that still need a trusted label.

use super::cases::{Role, values};
use super::draw::{draw, gradable};
use super::facts::{Fact, Facts, Found};
use super::grade::Grader;
use super::held_out::HeldOut;
use super::labels::LabelKey;
use super::measurement::views;
use super::question::Question;
use super::view::{Spot, View};
use super::{Context, Stopped};
use crate::plan::{Measurement, Plan, columns_of};
use crate::syntax::tree::{Column, Spanned};
use std::collections::{BTreeMap, BTreeSet};

/// The labels that one file should hold.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Worklist {
    /// The split whose cases these are.
    pub split: String,
    /// The predictor whose results are graded, or `None` where the labels are about the cases.
    pub predictor: Option<String>,
    /// The id columns, then what the grader reads, then the columns to fill in.
    pub header: Vec<String>,
    /// How many of the last columns are to be filled in.
    pub blanks: usize,
    /// One for each label that is needed.
    pub rows: Vec<Vec<String>>,
    /// The number of cases in the split.
    pub cases: u64,
    /// Whether the plan already names a file for these labels.
    pub is_read_back: bool,
}

/// What the claims that share a file of labels need.
struct Wanted<'a> {
    view: View<'a>,
    blanks: Vec<Column>,
    hidden: Vec<Column>,
    spots: BTreeSet<Spot>,
}

pub fn list(context: &Context<'_>, splits: &[HeldOut<'_>], facts: &mut Facts) {
    let plan = context.plan;
    let mut files = BTreeMap::<(usize, Option<usize>), Wanted<'_>>::new();
    for (index, claim, _) in plan.claims().filter(|&(index, ..)| !context.refused[index]) {
        let wanted = views(plan, claim, splits, facts)
            .and_then(|read| read.map_or(Ok(None), |(_, views)| wanted(plan, claim, views)));
        match wanted {
            Ok(Some(more)) => {
                let grades_results =
                    plan.metrics[claim.metric].assisted.is_some() && more.view.results.is_some();
                let key = (claim.split, grades_results.then_some(claim.predictor));
                if let Some(all) = files.get_mut(&key) {
                    let new: Vec<_> = more
                        .blanks
                        .into_iter()
                        .filter(|column| !all.blanks.contains(column))
                        .collect();
                    all.blanks.extend(new);
                    all.hidden.extend(more.hidden);
                    all.spots.extend(more.spots);
                } else {
                    files.insert(key, more);
                }
            }
            Ok(None) => {}
            Err(stopped) => facts.found.extend(stopped.into_iter().map(|fact| Fact {
                measurements: vec![index],
                ..fact
            })),
        }
    }
    facts.worklists = files
        .iter()
        .map(|(&(_, step), wanted)| worklist(context, wanted, step))
        .collect();
}

fn wanted<'a>(
    plan: &'a Plan,
    claim: &Measurement,
    mut views: Vec<View<'a>>,
) -> Result<Option<Wanted<'a>>, Stopped> {
    let metric = &plan.metrics[claim.metric];
    let (view, cases) = (&views[0], views[0].cases);
    let judged = columns_of(metric.assisted.as_ref().map(|assisted| &assisted.judge));
    let mut read = columns_of(metric.operands().into_iter().chain(&metric.filter));
    read.extend(
        plan.gate_of(claim)
            .map(crate::plan::Gate::columns)
            .unwrap_or_default(),
    );
    let is_absent =
        |column: &Spanned<Column>| views.iter().all(|view| view.unknown(column).is_some());
    let is_label = |column: &&Spanned<Column>| {
        judged.iter().all(|other| other.value != column.value)
            && (metric.assisted.is_some() || is_absent(column) || view.is_about_case(&column.value))
    };
    let labels: Vec<_> = read.iter().filter(is_label).cloned().collect();
    let others = read
        .iter()
        .filter(|column| !is_label(column))
        .chain(&judged);
    let unknown: Stopped = others
        .flat_map(|column| views.iter().filter_map(|view| view.unknown(column)))
        .collect();
    if !unknown.is_empty() {
        return Err(unknown);
    }
    let bindings: Vec<_> = labels
        .iter()
        .map(|column| view.bind(&column.value, true))
        .collect();
    let spots: BTreeSet<Spot> = match (&metric.assisted, Grader::new(view, metric, None)) {
        (Some(assisted), Some(grader)) => {
            let drawn = draw(cases, assisted.units);
            let units = (0..cases.unit_count()).filter(|&unit| drawn[unit]);
            units
                .flat_map(|unit| gradable(&grader, unit))
                .filter_map(|(spot, done)| (!done).then_some(spot))
                .collect()
        }
        _ => {
            let question = Question {
                plan,
                metric: claim.metric,
                views: &views,
                gate: plan.gate_of(claim),
                folds: None,
                needs_bounds: true,
                graded: None,
            };
            let Some(pass) = question.pass(false) else {
                return Ok(None);
            };
            let lacks_label = |case| {
                bindings
                    .iter()
                    .any(|binding| view.cell_of_case(binding, case).is_none())
            };
            let needs_label = |case| match pass.slice_of_case(case) {
                Ok(slice) => slice.is_some() && !pass.needs_no_label(case),
                Err(_) => true,
            };
            (0..cases.len())
                .filter(|&case| !cases.is_excluded(case) && lacks_label(case) && needs_label(case))
                .map(|case| (case, None))
                .collect()
        }
    };
    if !spots.is_empty() && !cases.has_ids() {
        return Err(vec![Fact::new(
            Found::NoId,
            cases.declared.span,
            cases.split,
        )]);
    }
    let unfilled = labels.iter().zip(&bindings).filter(|(_, binding)| {
        spots
            .iter()
            .any(|&(case, row)| binding.get(case, row).is_none())
    });
    let blanks: Vec<Column> = unfilled
        .map(|(column, _)| {
            super::view::qualified(&column.value).map_or(column.value.clone(), |(_, bare)| bare)
        })
        .collect();
    let hidden = values(&judged);
    drop(bindings);
    Ok((!blanks.is_empty()).then(|| Wanted {
        view: views.swap_remove(0),
        blanks,
        hidden,
        spots,
    }))
}

fn worklist(context: &Context<'_>, wanted: &Wanted<'_>, step: Option<usize>) -> Worklist {
    let (view, cases) = (&wanted.view, wanted.view.cases);
    let results = view
        .results
        .as_ref()
        .map(|(results, _)| *results)
        .filter(|_| step.is_some());
    let key = LabelKey::new(cases, results);
    // A hash orders the rows, so that the file says nothing of the order of the results.
    let mut spots: Vec<Spot> = wanted.spots.iter().copied().collect();
    spots.sort_by_key(|&(case, row)| {
        (
            cases.unit_key(cases.unit_of(case)),
            cases.key(case),
            results
                .zip(row)
                .and_then(|(results, row)| results.repeats.get(row)),
        )
    });
    let texts: Vec<Column> = values(&Role::Text.columns(cases.declared))
        .into_iter()
        .filter(|column| !wanted.blanks.contains(column))
        .collect();
    let slots: Vec<_> = cases
        .origins
        .readers
        .iter()
        .map(|reader| [reader.id.clone(), reader.slots_of(&texts)].concat())
        .collect();
    let mut rows = cases.origins.cells(
        &spots.iter().map(|&(case, _)| case).collect::<Vec<_>>(),
        &slots,
    );
    let mut header: Vec<Column> = [values(&key.id), texts].concat();
    if let Some((results, column)) = results.zip(key.repeat) {
        let slots = [results.origins.readers[0].repeat.into_iter().collect()];
        let repeats = results.origins.cells(
            &spots.iter().filter_map(|&(_, row)| row).collect::<Vec<_>>(),
            &slots,
        );
        rows.iter_mut()
            .zip(repeats)
            .for_each(|(row, repeat)| _ = row.splice(key.id.len()..key.id.len(), repeat));
        header.insert(key.id.len(), column.value);
    }
    for column in context.shown {
        let mut binding = view.bind(column, true);
        // Labels about the cases are given blind to what was predicted.
        binding
            .sources
            .retain(|&(per, _)| step.is_some() || per == super::eval::Per::Case);
        if !binding.sources.is_empty()
            && ![&header, &wanted.hidden, &wanted.blanks]
                .iter()
                .any(|columns| columns.contains(column))
        {
            rows.iter_mut()
                .zip(&spots)
                .for_each(|(cells, &(case, row))| {
                    cells.push(binding.get(case, row).map_or("", |cell| cell.text).into())
                });
            header.push(column.clone());
        }
    }
    header.extend(wanted.blanks.iter().cloned());
    rows.iter_mut()
        .for_each(|row| row.resize(header.len(), String::new()));
    Worklist {
        split: cases.declared.name.clone(),
        predictor: step.map(|step| context.plan.steps[step].name.clone()),
        header: header.iter().map(Column::whole_name).collect(),
        blanks: wanted.blanks.len(),
        rows,
        cases: cases.len() as u64,
        is_read_back: !results
            .map_or(&cases.declared.roles.labels, |results| {
                &results.declared.labels
            })
            .is_empty(),
    }
}
