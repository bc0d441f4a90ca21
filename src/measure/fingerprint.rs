//! Hashes by which the ledger knows cases, results and questions.
//!
//! They depend on content alone: not on file names, formats, row order or layout. Ledgers store them,
//! so the way they are computed must never change.

use super::eval::{Binding, Per};
use super::held_out::HeldOut;
use super::keys::NO_KEY;
use super::results::NO_CASE;
use super::view::View;
use crate::plan::{BudgetMode, Gate, Measurement, Plan, columns_of};
use crate::syntax::tree::{Column, Spanned};
use rayon::prelude::*;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

pub struct SplitPrint {
    pub split: usize,
    pub size: u64,
    /// A hash for each case. A list is empty where the cases have no such thing.
    pub ids: Vec<u64>,
    pub texts: Vec<u64>,
    /// By step.
    pub results: BTreeMap<usize, ResultsPrint>,
    pub asked: Vec<Asked>,
}

#[derive(Default)]
pub struct ResultsPrint {
    /// For each set of columns that a metric reads: a hash of their names, and one of their cells.
    pub parts: BTreeSet<(u64, u64)>,
    pub files: Vec<PathBuf>,
    /// What picks these results out of the files.
    pub selection: String,
}

/// A measurement, known by what it computes and from which values.
pub struct Asked {
    pub measurement: usize,
    pub digest: u64,
}

pub struct Printer<'p> {
    plan: &'p Plan,
    splits: BTreeMap<usize, (BTreeMap<usize, ResultsPrint>, Vec<Asked>)>,
}

/// A hash of a sequence of hashes.
pub fn combined(parts: impl IntoIterator<Item = u64>) -> u64 {
    parts
        .into_iter()
        .fold(0, |hash, part| xxh3_64_with_seed(&part.to_le_bytes(), hash))
}

impl<'p> Printer<'p> {
    /// Only a split with a budget, and a claim that spends confidence or must stay hidden, is recorded.
    pub fn new(plan: &'p Plan) -> Self {
        let recorded = plan.claims().filter(|(_, claim, requirement)| {
            match plan.splits[claim.split].budget.mode {
                BudgetMode::Unlimited => false,
                mode => mode.is_one_bit() || !requirement.sample,
            }
        });
        Self {
            plan,
            splits: recorded
                .map(|(_, claim, _)| (claim.split, Default::default()))
                .collect(),
        }
    }

    pub fn add(&mut self, index: usize, held_out: &HeldOut<'_>, views: &[View<'_>]) {
        let (plan, measurement) = (self.plan, &self.plan.measurements[index]);
        let Some((results, asked)) = self.splits.get_mut(&measurement.split) else {
            return;
        };
        let of_metric = sorted(columns_of(plan.metrics[measurement.metric].expressions()));
        let mut all = of_metric.clone();
        all.extend(sorted(
            plan.gate_of(measurement)
                .map(Gate::columns)
                .unwrap_or_default(),
        ));
        all.extend(
            plan.folds_of(measurement)
                .map(|(_, cross_fit, _)| cross_fit.folds.column.value.clone()),
        );
        let mut parts = vec![xxh3_64(meaning(plan, measurement).as_bytes())];
        for view in views {
            let print = results
                .entry(view.step)
                .or_insert_with(|| origin(held_out, view));
            let names = combined(
                of_metric
                    .iter()
                    .map(|column| xxh3_64(column.to_string().as_bytes())),
            );
            if print.parts.iter().all(|&(known, _)| known != names) {
                print.parts.insert((names, outputs(view, &of_metric)));
            }
            parts.push(inputs(view, &all));
        }
        parts.extend(
            measurement
                .predictors()
                .filter_map(|step| plan.observed(step, measurement))
                .flat_map(|count| [count.count, count.of]),
        );
        asked.push(Asked {
            measurement: index,
            digest: combined(parts),
        });
    }

    pub fn finish(self, splits: &[HeldOut<'_>]) -> Vec<SplitPrint> {
        let print = |(split, (results, asked))| {
            let cases = &splits.iter().find(|each| each.cases.split == split)?.cases;
            let restarts = cases
                .declared
                .roles
                .id
                .as_ref()
                .is_some_and(|id| id.per_split);
            let salt = if restarts {
                xxh3_64(cases.declared.name.as_bytes())
            } else {
                0
            };
            let texts = match cases.declared.roles.text {
                Some(_) => (0..cases.len())
                    .map(|case| cases.text(case))
                    .filter(|text| !text.is_empty())
                    .map(|text| xxh3_64(text.as_bytes()))
                    .collect(),
                None => cases
                    .inputs
                    .iter()
                    .filter(|&&input| input != NO_KEY)
                    .map(|input| input.0 as u64)
                    .collect(),
            };
            let ids = cases
                .ids
                .all()
                .iter()
                .map(|id| id.0 as u64 ^ salt)
                .collect();
            Some(SplitPrint {
                split,
                size: cases.len() as u64,
                ids,
                texts,
                results,
                asked,
            })
        };
        self.splits.into_iter().filter_map(print).collect()
    }
}

fn sorted(columns: Vec<Spanned<Column>>) -> Vec<Column> {
    columns
        .into_iter()
        .map(|column| column.value)
        .collect::<BTreeSet<_>>()
        .into_iter()
        .collect()
}

/// What a measurement computes. The threshold is no part of it, since bounds hold for all thresholds.
fn meaning(plan: &Plan, measurement: &Measurement) -> String {
    let gate = plan.gate_of(measurement);
    let filter = gate
        .and_then(|gate| gate.filter.as_ref())
        .map(|filter| filter.value.to_string());
    let slicing = gate.and_then(|gate| gate.slicing.as_ref()).map(|slicing| {
        let listed: BTreeSet<&str> = slicing
            .listed
            .iter()
            .flatten()
            .map(|name| name.value.as_str())
            .collect();
        format!(
            "{} in {}",
            slicing.column.value,
            listed.into_iter().collect::<Vec<_>>().join("\n")
        )
    });
    let using = gate
        .and_then(|gate| gate.using.as_ref())
        .is_some_and(|using| using.value == crate::syntax::tree::Using::HoeffdingOneSided);
    let method = if measurement.needs_bounds() {
        plan.method_name(measurement)
    } else {
        "exact"
    };
    let folds = plan
        .folds_of(measurement)
        .map(|(_, cross_fit, _)| format!("{} {}", cross_fit.folds, cross_fit.rolling));
    let (metric, cap) = (
        plan.metrics[measurement.metric].meaning(),
        plan.splits[measurement.split].weight_cap(),
    );
    format!(
        "{metric};{};{};{method} {using};{};{cap}",
        filter.unwrap_or_default(),
        slicing.unwrap_or_default(),
        folds.unwrap_or_default()
    )
}

fn origin(held_out: &HeldOut<'_>, view: &View<'_>) -> ResultsPrint {
    let results = held_out.results.get(&view.step);
    let readers = results.map_or(&held_out.cases.origins.readers, |results| {
        &results.origins.readers
    });
    let declared = results.map(|results| results.declared);
    let filter = declared
        .and_then(|declared| declared.filter.as_ref())
        .map(|filter| filter.value.to_string());
    let named = declared
        .and_then(|declared| declared.named.as_ref())
        .map_or("", |name| &name.value);
    ResultsPrint {
        parts: BTreeSet::new(),
        files: readers
            .iter()
            .flat_map(|reader| reader.source.files())
            .map(|file| file.path.clone())
            .collect(),
        selection: format!(
            "{};{};{named}",
            view.cases.declared.selection(),
            filter.unwrap_or_default()
        ),
    }
}

fn row_hash(
    view: &View<'_>,
    bindings: &[Binding<'_>],
    start: u64,
    case: usize,
    row: Option<usize>,
) -> u64 {
    let id = view.cases.ids.all().get(case).map_or(0, |id| id.0 as u64);
    let cells = bindings
        .iter()
        .map(|binding| binding.get(case, row).map_or(0, |cell| cell.identity));
    combined(
        [id ^ start ^ u64::from(view.is_errored((case, row)))]
            .into_iter()
            .chain(cells),
    )
}

/// The cells that the predictor produced: those of every candidate in a search, and never a label that came later.
fn outputs(view: &View<'_>, columns: &[Column]) -> u64 {
    let mut bindings: Vec<Binding<'_>> = columns
        .iter()
        .map(|column| view.bind(column, false))
        .collect();
    let results = view.results.as_ref().map(|(results, _)| *results);
    let labels = [
        results.and_then(|results| results.labels.as_ref()),
        view.cases.labels.as_ref(),
    ];
    for binding in &mut bindings {
        let is_label = |cells| {
            labels.iter().flatten().any(|labels| {
                labels
                    .columns
                    .iter()
                    .any(|(_, other)| std::ptr::eq(cells, other))
            })
        };
        // With no ids, only the case's own cells tie a result to it.
        binding.sources.retain(|&(per, cells)| {
            !is_label(cells) && (per == Per::Result || results.is_none() || !view.cases.has_ids())
        });
    }
    let Some(results) =
        results.filter(|results| results.declared.named.is_none() && results.candidates.len() > 1)
    else {
        return sum_over(view, |case, row| row_hash(view, &bindings, 0, case, row));
    };
    let of_candidate = |(_, rows): &(String, Vec<u32>)| {
        let joined = rows
            .iter()
            .map(|&row| (results.case_of[row as usize], row as usize))
            .filter(|&(case, _)| case != NO_CASE);
        combined([joined
            .map(|(case, row)| row_hash(view, &bindings, 0, case as usize, Some(row)))
            .fold(0, u64::wrapping_add)])
    };
    results
        .candidates
        .par_iter()
        .map(of_candidate)
        .reduce(|| 0, u64::wrapping_add)
}

/// Everything that a measurement reads of the chosen candidate, with each case's unit and exclusion.
fn inputs(view: &View<'_>, columns: &[Column]) -> u64 {
    let bindings: Vec<Binding<'_>> = columns
        .iter()
        .map(|column| view.bind(column, true))
        .collect();
    let cases = view.cases;
    let unit = |case| {
        if cases.has_units() {
            cases.unit_key(cases.unit_of(case)).0 as u64
        } else {
            0
        }
    };
    sum_over(view, |case, row| {
        if cases.is_excluded(case) {
            0
        } else {
            row_hash(view, &bindings, unit(case).rotate_left(1), case, row)
        }
    })
}

fn sum_over(view: &View<'_>, hash: impl Fn(usize, Option<usize>) -> u64 + Sync) -> u64 {
    let of_case = |case| {
        view.rows(case)
            .map(|row| hash(case, row))
            .fold(0, u64::wrapping_add)
    };
    (0..view.cases.len())
        .into_par_iter()
        .with_min_len(4096)
        .map(of_case)
        .reduce(|| 0, u64::wrapping_add)
}
