//! Decides which splits, results and columns the plan needs, and reads them.

use super::cases::Cases;
use super::facts::{Fact, Facts, Found};
use super::held_out::HeldOut;
use super::labels::{LabelKey, Labels};
use super::reader::Reader;
use super::results::Results;
use super::view::qualified;
use super::{Context, Stage, Stopped};
use crate::plan::{Learning, columns_of};
use crate::syntax::tree::{Column, Spanned};
use std::collections::BTreeMap;

/// The columns that each step's results are read for.
type Needs = BTreeMap<usize, Vec<Spanned<Column>>>;

pub fn load<'p>(context: &Context<'p>, facts: &mut Facts) -> Vec<HeldOut<'p>> {
    let mut loaded = Vec::new();
    for (split, needs) in needs(context) {
        let read = match context.plan.splits[split].has_file() {
            true => with_file(context, split, &needs, facts).map(|held_out| vec![held_out]),
            false if context.stage == Stage::Audit => Ok(Vec::new()),
            false => from_results(context, split, &needs, facts),
        };
        match read {
            Ok(read) => loaded.extend(read),
            Err(stopped) => facts.found.extend(stopped),
        }
    }
    for held_out in &mut loaded {
        held_out.cases.settle();
        for (&step, results) in &held_out.results {
            facts
                .pools
                .insert((step, held_out.cases.split), results.candidate_names());
        }
    }
    loaded
}

/// By split. A step is listed only where its results, or the split's file in their place, are read.
fn needs(context: &Context<'_>) -> BTreeMap<usize, Needs> {
    let plan = context.plan;
    let mut needs = BTreeMap::<usize, Needs>::new();
    let mut need = |split: usize, step: usize, columns: Vec<Spanned<Column>>| {
        let folds = plan.steps[step]
            .cross_fit_on(split)
            .map(|(cross_fit, _)| cross_fit.folds.column.clone());
        let all = needs.entry(split).or_default().entry(step).or_default();
        for column in folds.into_iter().chain(
            columns
                .into_iter()
                .filter(|_| context.stage != Stage::Audit),
        ) {
            let bare = qualified(&column.value).map(|(_, value)| Spanned {
                value,
                span: column.span,
            });
            all.extend([column].into_iter().chain(bare));
        }
    };
    for measurement in plan
        .measurements
        .iter()
        .filter(|each| context.stage == Stage::Run || each.requirement.is_some())
    {
        let mut columns = columns_of(plan.metrics[measurement.metric].expressions());
        columns.extend(
            plan.gate_of(measurement)
                .into_iter()
                .flat_map(crate::plan::Gate::columns),
        );
        columns.extend(plan.dataset_of(measurement.split).label.clone());
        columns.extend(context.shown.iter().map(|column| Spanned {
            value: column.clone(),
            span: measurement.span,
        }));
        for step in measurement
            .predictors()
            .filter(|&step| plan.observed(step, measurement).is_none())
        {
            need(measurement.split, step, columns.clone());
            let has_pool = |results: &&crate::plan::Results| {
                results.named.is_none()
                    && (results.candidate.is_some() || !results.is_plain_table())
            };
            if let Some((lesson, metric)) = plan.steps[step].chooser()
                && context.stage != Stage::Audit
                && plan.steps[step]
                    .results_on(measurement.split)
                    .filter(has_pool)
                    .is_some()
                && plan.steps[step].results_on(lesson.split).is_some()
            {
                need(
                    lesson.split,
                    step,
                    columns_of(plan.metrics[metric].expressions()),
                );
            }
        }
        for (step, lesson) in plan
            .lessons(measurement)
            .filter(|_| context.stage == Stage::Run)
        {
            let counted = |results: &crate::plan::Results| {
                results.candidate.is_some()
                    || (lesson.split == measurement.split && !results.is_plain_table())
            };
            if matches!(lesson.how, Learning::Select { .. })
                && plan.steps[step]
                    .results_on(lesson.split)
                    .is_some_and(counted)
            {
                need(lesson.split, step, Vec::new());
            }
        }
    }
    let held_out = plan
        .boundaries
        .iter()
        .map(|boundary| boundary.held_out)
        .chain(plan.claims().map(|(_, claim, _)| claim.split));
    for split in held_out {
        let steps = needs.entry(split).or_default();
        if steps.is_empty() && !plan.splits[split].has_file() {
            steps.extend(
                (0..plan.steps.len())
                    .filter(|&step| plan.steps[step].results_on(split).is_some())
                    .take(1)
                    .map(|step| (step, Vec::new())),
            );
        }
    }
    needs
}

fn with_file<'p>(
    context: &Context<'p>,
    split: usize,
    needs: &Needs,
    facts: &mut Facts,
) -> Result<HeldOut<'p>, Stopped> {
    let columns: Vec<_> = needs.values().flatten().cloned().collect();
    let mut held_out = HeldOut::new(Cases::read(context, split, &columns, &mut facts.found)?);
    let mut stopped = Stopped::new();
    for (&step, columns) in needs.iter().filter(|_| context.stage != Stage::Audit) {
        let joined = open(context, split, step).and_then(|reader| {
            reader.map_or(Ok(()), |reader| {
                join(context, &mut held_out, (step, columns), reader, facts)
            })
        });
        stopped.extend(joined.err().unwrap_or_default());
    }
    if !stopped.is_empty() {
        return Err(stopped);
    }
    label_cases(context, &mut held_out, &columns, facts)?;
    Ok(held_out)
}

/// Results with ids, or joined by row order, share one set of cases. Any others have a set each.
fn from_results<'p>(
    context: &Context<'p>,
    split: usize,
    needs: &Needs,
    facts: &mut Facts,
) -> Result<Vec<HeldOut<'p>>, Stopped> {
    let in_row_order = needs.keys().any(|&step| {
        context.plan.steps[step]
            .results_on(split)
            .is_some_and(|results| results.by_row_order.is_some())
    });
    let (mut sets, mut stopped) = (BTreeMap::new(), Stopped::new());
    for (&step, columns) in needs {
        let joined = open(context, split, step).and_then(|reader| {
            let Some(reader) = reader else { return Ok(()) };
            let set = (
                reader.id.is_empty(),
                (reader.id.is_empty() && !in_row_order).then_some(step),
            );
            let held_out = sets
                .entry(set)
                .or_insert_with(|| HeldOut::new(Cases::new(context, split)));
            join(context, held_out, (step, columns), reader, facts)
        });
        stopped.extend(joined.err().unwrap_or_default());
        if !stopped.is_empty() {
            // A reading that broke off may have left the cases half built.
            sets.clear();
        }
    }
    if !stopped.is_empty() {
        return Err(stopped);
    }
    let columns: Vec<_> = needs.values().flatten().cloned().collect();
    sets.into_values()
        .map(|mut held_out| label_cases(context, &mut held_out, &columns, facts).map(|()| held_out))
        .collect()
}

fn open<'p>(
    context: &Context<'p>,
    split: usize,
    step: usize,
) -> Result<Option<Reader<'p>>, Stopped> {
    context.plan.steps[step]
        .results_on(split)
        .map(|declared| Results::reader(context, declared, split))
        .transpose()
}

fn join<'p>(
    context: &Context<'p>,
    held_out: &mut HeldOut<'p>,
    (step, columns): (usize, &[Spanned<Column>]),
    mut reader: Reader<'p>,
    facts: &mut Facts,
) -> Result<(), Stopped> {
    let split = held_out.cases.split;
    let Some(declared) = context.plan.steps[step].results_on(split) else {
        return Ok(());
    };
    let labels = Labels::open(context, split, &declared.labels)?;
    // What the grader was shown must still be what the results say, or the grades are of other results.
    let shown = labels
        .as_ref()
        .map(|labels| labels.source.column_names().unwrap_or_default())
        .unwrap_or_default();
    let columns = [
        columns,
        &shown
            .into_iter()
            .map(|value| Spanned {
                value,
                span: declared.span,
            })
            .collect::<Vec<_>>(),
    ]
    .concat();
    columns.iter().for_each(|column| reader.keep(column));
    let mut found = Vec::new();
    let mut results = Results::read(
        context,
        (step, declared),
        reader,
        &mut held_out.cases,
        &mut found,
    )?;
    if let Some(labels) = labels {
        let key = LabelKey::new(&held_out.cases, Some(&results));
        let targets = results
            .case_of
            .iter()
            .enumerate()
            .map(|(row, &case)| (case, results.repeats.get(row).copied().unwrap_or(0)));
        results.labels = Some(Labels::read(
            context,
            labels,
            (&key, &columns),
            &held_out.cases,
            targets,
            &mut found,
        )?);
    }
    let uses =
        |measurement: &crate::plan::Measurement| measurement.predictors().any(|each| each == step);
    for fact in found {
        // Where cases come from the results, rows that disagree leave every predictor's cases in doubt.
        let concerns_all =
            matches!(fact.kind, Found::Disagreement { .. }) && !held_out.cases.declared.has_file();
        facts.found.push(
            Fact {
                reads_results: true,
                ..fact
            }
            .about(context.plan, |each| {
                uses(each) || (concerns_all && each.split == split)
            }),
        );
    }
    held_out.results.insert(step, results);
    Ok(())
}

fn label_cases<'p>(
    context: &Context<'p>,
    held_out: &mut HeldOut<'p>,
    columns: &[Spanned<Column>],
    facts: &mut Facts,
) -> Result<(), Stopped> {
    let cases = &held_out.cases;
    let files = if context.stage == Stage::Audit {
        &[][..]
    } else {
        &cases.declared.roles.labels
    };
    if let Some(reader) = Labels::open(context, cases.split, files)? {
        let targets = (0..cases.len() as u32).map(|case| (case, 0));
        let key = LabelKey::new(cases, None);
        held_out.cases.labels = Some(Labels::read(
            context,
            reader,
            (&key, columns),
            cases,
            targets,
            &mut facts.found,
        )?);
    }
    Ok(())
}
