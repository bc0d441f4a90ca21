//! One candidate's results beside their cases: where each column of an expression is to be found.

use super::cases::{Cases, values};
use super::cells::{Cells, Stored};
use super::eval::{At, Binding, Node, Per};
use super::facts::{Between, Fact, Found, Tally};
use super::reader::Reader;
use super::results::{Picked, Results};
use crate::diagnostic::{Example, Excerpt, Span};
use crate::plan::Dataset;
use crate::syntax::tree::{Column, Expr, PathStep, Spanned};
use rayon::prelude::*;

pub struct View<'a> {
    pub step: usize,
    pub dataset: &'a Dataset,
    pub cases: &'a Cases<'a>,
    /// `None` where the metric is read from the split's own file.
    pub results: Option<(&'a Results<'a>, Picked)>,
}

/// A case, and one of its results if it has any.
pub type Spot = (usize, Option<usize>);

/// `result.churn` and `case.churn`, taken apart.
pub fn qualified(column: &Column) -> Option<(Per, Column)> {
    match column.0.as_slice() {
        [PathStep::Key(side), rest @ ..] if matches!(rest.first(), Some(PathStep::Key(_))) => {
            match side.as_str() {
                "case" => Some((Per::Case, Column(rest.to_vec()))),
                "result" => Some((Per::Result, Column(rest.to_vec()))),
                _ => None,
            }
        }
        _ => None,
    }
}

impl<'a> View<'a> {
    /// The rows of a case. In the split's own file, the case is its one result.
    #[inline]
    pub fn rows(&self, case: usize) -> impl ExactSizeIterator<Item = Option<usize>> + Clone {
        let rows = self
            .results
            .as_ref()
            .map_or(&[0][..], |(_, picked)| picked.of(case));
        rows.iter()
            .map(|&row| self.results.is_some().then_some(row as usize))
    }

    #[inline]
    pub fn repeats(&self) -> usize {
        self.results
            .as_ref()
            .map_or(1, |(_, picked)| picked.repeats)
    }

    #[inline]
    pub fn is_errored(&self, (case, row): Spot) -> bool {
        let flag = match (&self.results, row) {
            (Some((results, _)), Some(row)) => results.errored.get(row),
            _ => self.cases.errored.get(case),
        };
        flag.is_some_and(|&errored| errored)
    }

    /// The rows that repeat another of the same case and repeat.
    pub fn duplicates(&self) -> Tally<(usize, usize)> {
        self.results
            .as_ref()
            .map(|(results, picked)| results.duplicates(picked, self.cases.len()))
            .unwrap_or_default()
    }

    pub fn fills_worst(&self) -> bool {
        self.results
            .as_ref()
            .is_some_and(|(results, _)| results.declared.missing_worst)
    }

    #[inline]
    pub fn at(&self, (case, row): Spot) -> At<'a> {
        At::new(case, row, self.cases.declared.time_format())
    }

    /// Every place that has the column: the results, their labels, the cases, their labels.
    fn holders(&self, column: &Column) -> [Option<(Per, &'a Cells)>; 4] {
        let results = self.results.as_ref().map(|(results, _)| *results);
        let tables = [
            (Per::Result, results.map(|results| &results.columns)),
            (
                Per::Result,
                results
                    .and_then(|results| results.labels.as_ref())
                    .map(|labels| &labels.columns),
            ),
            (Per::Case, Some(&self.cases.columns)),
            (
                Per::Case,
                self.cases.labels.as_ref().map(|labels| &labels.columns),
            ),
        ];
        tables.map(|(per, columns)| Some((per, columns?.get(column)?)))
    }

    /// The sources of a column. With `about_case`, or for a label, an empty cell of a result falls back on the case's.
    pub fn bind(&self, column: &Column, about_case: bool) -> Binding<'a> {
        let mut sources: Vec<_> = self.holders(column).into_iter().flatten().collect();
        if let (true, Some((per, bare))) = (sources.is_empty(), qualified(column)) {
            let one_file = self.results.is_none() || !self.cases.declared.has_file();
            sources = self
                .holders(&bare)
                .into_iter()
                .flatten()
                .filter(|&(held, _)| held == per || one_file)
                .collect();
        } else if !about_case
            && !self.is_label(column)
            && sources.first().is_some_and(|&(per, _)| per == Per::Result)
        {
            sources.retain(|&(per, _)| per == Per::Result);
        }
        Binding { sources }
    }

    pub fn compile(&self, expr: &Expr, about_case: bool) -> Node<'a> {
        Node::compile(expr, &|column| self.bind(column, about_case))
    }

    fn is_label(&self, column: &Column) -> bool {
        self.dataset.label.as_ref().map_or_else(
            || *column == Column::named("label"),
            |label| label.value == *column,
        )
    }

    /// Whether a column describes the case, and so is the same whatever was predicted.
    pub fn is_about_case(&self, column: &Column) -> bool {
        let [in_results, graded, in_cases, labelled] =
            self.holders(column).map(|holder| holder.is_some());
        let only_in_cases = self.results.is_some() && !in_results && !graded && in_cases;
        let nowhere = self.bind(column, true).sources.is_empty();
        self.is_label(column)
            || only_in_cases
            || labelled
            || nowhere
            || qualified(column).is_some_and(|(per, _)| per == Per::Case)
    }

    /// The first cell that any of a case's results, or the case, has.
    pub fn cell_of_case(&self, binding: &Binding<'a>, case: usize) -> Option<Stored<'a>> {
        self.rows(case)
            .chain([None])
            .find_map(|row| binding.get(case, row))
    }

    pub fn unknown(&self, column: &Spanned<Column>) -> Option<Fact> {
        let results = self.results.as_ref().map(|(results, _)| *results);
        // Results with no rows have no columns either, and are reported as missing.
        if !self.bind(&column.value, true).sources.is_empty()
            || results.is_some_and(|results| results.case_of.is_empty())
        {
            return None;
        }
        let own_file = self
            .cases
            .origins
            .readers
            .iter()
            .filter(|_| self.cases.declared.has_file());
        let files = results
            .iter()
            .flat_map(|results| &results.origins.readers)
            .chain(own_file)
            .flat_map(|reader| reader.file_names());
        let known = results
            .iter()
            .flat_map(|results| &results.columns.known)
            .chain(&self.cases.columns.known);
        let kind = Found::UnknownColumn {
            column: column.value.clone(),
            files: files.collect(),
            known: known.cloned().collect(),
        };
        Some(Fact::new(kind, column.span, self.cases.split))
    }

    /// The place in the plan that names these results.
    pub fn span(&self) -> Span {
        self.results
            .as_ref()
            .map_or(self.cases.declared.span, |(results, _)| {
                results.declared.span
            })
    }

    /// Quotes results, or the case where there is none, with their ids and these columns.
    pub fn quote(&self, spots: &[Spot], columns: &[Spanned<Column>]) -> Vec<Excerpt> {
        let mut columns = values(columns);
        columns.extend(
            columns
                .clone()
                .iter()
                .filter_map(|column| Some(qualified(column)?.1)),
        );
        let shown = |reader: &Reader<'_>, held: &dyn Fn(&Column) -> bool| {
            let held: Vec<Column> = columns
                .iter()
                .filter(|column| held(column))
                .cloned()
                .collect();
            let others = reader
                .slots_of(&held)
                .into_iter()
                .filter(|slot| !reader.id.contains(slot));
            reader.id.iter().copied().chain(others).collect::<Vec<_>>()
        };
        let results = self.results.as_ref().map(|(results, _)| *results);
        let quote = |&(case, row): &Spot| match results.zip(row) {
            Some((results, row))
                if columns.is_empty()
                    || columns
                        .iter()
                        .any(|column| results.columns.get(column).is_some()) =>
            {
                results.origins.excerpts(&[row], |reader| {
                    shown(reader, &|column| results.columns.get(column).is_some())
                })
            }
            _ => self.cases.origins.excerpts(&[case], |reader| {
                shown(reader, &|column| self.cases.columns.get(column).is_some())
            }),
        };
        spots.iter().flat_map(quote).collect()
    }

    pub fn examples(&self, spots: &[Spot], columns: &[Spanned<Column>]) -> Vec<Example> {
        self.quote(spots, columns)
            .into_iter()
            .map(|row| Example { row, other: None })
            .collect()
    }

    /// The results that disagree with their case, or with a file of labels, on a column that several have.
    pub fn disagreement(&self, column: &Spanned<Column>) -> Option<Fact> {
        let holders = self.holders(&column.value);
        let bindings: Vec<_> = holders
            .into_iter()
            .flatten()
            .map(|source| Binding {
                sources: vec![source],
            })
            .collect();
        if bindings.len() < 2 {
            return None;
        }
        let differing = tally_cases(self.cases, |case| {
            let differs = |&row: &Option<usize>| {
                !all_alike(bindings.iter().filter_map(|binding| binding.get(case, row)))
            };
            self.rows(case).find(differs).map(|row| (case, row))
        });
        let columns = std::slice::from_ref(column);
        let results = self.results.as_ref().map(|(results, _)| *results);
        let labels = [
            (
                holders[1],
                results.and_then(|results| results.labels.as_ref()),
            ),
            (holders[3], self.cases.labels.as_ref()),
        ];
        let labels = labels
            .into_iter()
            .find_map(|(holder, labels)| holder.and(labels));
        let other =
            |case: usize| match labels.and_then(|labels| Some((labels, labels.row_about(case)?))) {
                Some((labels, row)) => labels
                    .origins
                    .excerpts(&[row], |reader| reader.slots_of(&values(columns)))
                    .pop(),
                None => self.quote(&[(case, None)], columns).pop(),
            };
        let pairs = self
            .quote(&differing.first, columns)
            .into_iter()
            .zip(&differing.first);
        let examples = pairs
            .map(|(row, &(case, _))| Example {
                row,
                other: other(case),
            })
            .collect();
        let between = if labels.is_some() {
            Between::Labels
        } else {
            Between::ResultAndCase
        };
        let fact = Fact::new(
            Found::Disagreement {
                column: Some(column.clone()),
                between,
            },
            self.span(),
            self.cases.split,
        );
        differing
            .any()
            .then(|| fact.counting(differing.count, self.cases.len(), examples))
    }

    /// The cases on which the results of two predictors, or one's repeats, disagree about the case itself.
    pub fn disagreement_with(&self, other: &Self, column: &Spanned<Column>) -> Option<Fact> {
        let sides = [self, other].map(|view| (view, view.bind(&column.value, true)));
        if sides
            .iter()
            .all(|(_, binding)| binding.sources.iter().all(|&(per, _)| per == Per::Case))
        {
            return None;
        }
        let differing = tally_cases(self.cases, |case| {
            let cells = sides.iter().flat_map(|(view, binding)| {
                view.rows(case).filter_map(|row| binding.get(case, row))
            });
            (!all_alike(cells)).then_some(case)
        });
        let [ours, theirs] = [self, other].map(|view| {
            let spots: Vec<Spot> = differing
                .first
                .iter()
                .map(|&case| (case, view.rows(case).last().flatten()))
                .collect();
            view.quote(&spots, std::slice::from_ref(column))
        });
        let examples = ours
            .into_iter()
            .zip(theirs)
            .map(|(row, other)| Example {
                row,
                other: Some(other),
            })
            .collect();
        let kind = Found::Disagreement {
            column: Some(column.clone()),
            between: Between::Results,
        };
        differing.any().then(|| {
            Fact::new(kind, other.span(), self.cases.split).counting(
                differing.count,
                self.cases.len(),
                examples,
            )
        })
    }
}

/// Spreadsheets change line ends and spacing when they save, which is no disagreement.
fn all_alike<'a>(mut cells: impl Iterator<Item = Stored<'a>>) -> bool {
    let Some(first) = cells.next() else {
        return true;
    };
    cells.all(|cell| {
        cell.identity == first.identity
            || cell
                .text
                .split_whitespace()
                .eq(first.text.split_whitespace())
    })
}

fn tally_cases<T: Ord + Send>(
    cases: &Cases<'_>,
    find: impl Fn(usize) -> Option<T> + Sync,
) -> Tally<T> {
    let add = |mut tally: Tally<T>, case| {
        tally.extend(find(case));
        tally
    };
    let kept = (0..cases.len())
        .into_par_iter()
        .with_min_len(4096)
        .filter(|&case| !cases.is_excluded(case));
    kept.fold(Tally::default, add)
        .reduce(Tally::default, |mut all, more| {
            all.merge(more);
            all
        })
}
