//! One predictor's results on one split, joined to their cases.

use super::cases::{Cases, Conflicts, MAX_ROWS, within_limit};
use super::cells::Cells;
use super::facts::{Duplicates, Fact, Found, Tally};
use super::keys::{Groups, Keys};
use super::labels::Labels;
use super::reader::{Chunk, Compared, Read, Reader};
use super::table::{Columns, Growing, Origins};
use super::{Context, Stopped};
use crate::data::{Field, Harness, Place};
use crate::diagnostic::Example;
use crate::plan;
use crate::syntax::tree::{Column, Spanned};
use hashbrown::HashMap;
use std::collections::BTreeSet;
use std::sync::Arc;

/// The case of a result that has none in this split.
pub const NO_CASE: u32 = u32::MAX;

pub struct Results<'p> {
    pub declared: &'p plan::Results,
    pub origins: Origins<'p>,
    pub case_of: Vec<u32>,
    /// Each list is empty where the results have no such column.
    pub repeats: Vec<u64>,
    pub errored: Vec<bool>,
    /// The candidates in the order first seen, each with its rows.
    pub candidates: Vec<(String, Vec<u32>)>,
    pub columns: Columns,
    pub labels: Option<Labels<'p>>,
    /// Whether the rows cannot be told apart or matched to cases, so that nothing can be measured.
    pub spoiled: bool,
}

/// The results of one candidate, by case.
pub struct Picked {
    rows: Groups,
    /// The most results that any case has.
    pub repeats: usize,
}

/// What is gathered on the way, besides the results.
#[derive(Default)]
struct Gathered {
    kept: Growing,
    conflicts: Conflicts,
    positions: HashMap<String, usize>,
    strays: Keys,
    stray_places: Vec<Place>,
    /// Per row of the current chunk: its candidate, and its position among that candidate's rows.
    ordinals: Vec<u32>,
}

impl Picked {
    #[inline]
    pub fn of(&self, case: usize) -> &[u32] {
        self.rows.of(case)
    }
}

impl<'p> Results<'p> {
    /// A reader of a step's results, ready to be joined to the split.
    pub fn reader(
        context: &Context<'p>,
        declared: &'p plan::Results,
        split: usize,
    ) -> Result<Reader<'p>, Stopped> {
        let cases = &context.plan.splits[split];
        let mut reader = if cases.has_file() {
            let mut reader = Reader::open(context, split, &declared.files)?;
            declared
                .filter
                .iter()
                .for_each(|filter| reader.filter_by(filter));
            reader.read_roles(Compared::ALL, false);
            reader
        } else {
            Reader::of_cases(context, split, Some(declared), Compared::ALL)?
        };
        if declared.by_row_order.is_none() || (!cases.has_file() && cases.roles.id.is_some()) {
            reader.read_id(
                declared
                    .id
                    .as_deref()
                    .or(cases.roles.id.as_ref().map(|id| id.columns.as_slice())),
            );
        }
        [reader.repeat, reader.candidate] = [
            (&declared.repeat, Field::Repeat),
            (&declared.candidate, Field::Candidate),
        ]
        .map(|(column, field)| match column {
            Some(column) => Some(reader.want_column(column, true)),
            None => reader
                .is_log()
                .then(|| reader.want(field, declared.span, false)),
        });
        if reader.source.harness() == Some(Harness::LmEval) {
            reader.keep(&Spanned {
                value: Column::named("filter"),
                span: declared.span,
            });
        }
        Ok(reader)
    }

    /// Reads results and joins them: to the cases of the split's file or, with none, to those seen so far.
    pub fn read(
        context: &Context<'p>,
        (step, declared): (usize, &'p plan::Results),
        reader: Reader<'p>,
        cases: &mut Cases<'p>,
        found: &mut Vec<Fact>,
    ) -> Result<Self, Stopped> {
        let reader = Arc::new(reader);
        let mut results = Self {
            declared,
            origins: Origins::default(),
            case_of: Vec::new(),
            repeats: Vec::new(),
            errored: Vec::new(),
            candidates: Vec::new(),
            columns: Columns::default(),
            labels: None,
            spoiled: cases.has_duplicates,
        };
        results.origins.readers.push(reader.clone());
        let mut gathered = Gathered::default();
        let cases_before = cases.len();
        let read = match cases.declared.has_file() {
            true => results.read_beside(context, &reader, cases, &mut gathered)?,
            false => results.read_as_cases(context, &reader, cases, &mut gathered)?,
        };
        within_limit(&reader, read.selected)?;
        results.columns = std::mem::take(&mut gathered.kept).finish(&reader, &read);
        let unequal = results.unequal_counts(step, cases, cases_before);
        results.spoiled |= unequal.is_some();
        match unequal {
            Some(unequal) => found.push(unequal),
            None => {
                found.extend(cases.disagreements(std::mem::take(&mut gathered.conflicts), &reader))
            }
        }
        found.extend(strays(context, step, &reader, cases, &gathered));
        for log in read.scanned.unfinished {
            if !(declared.missing_worst && log.all_samples_known) {
                found.push(Fact::new(
                    Found::Unfinished {
                        file: log.file,
                        status: log.status,
                    },
                    declared.span,
                    cases.split,
                ));
            }
        }
        Ok(results)
    }

    fn read_beside(
        &mut self,
        context: &Context<'_>,
        reader: &Reader<'_>,
        cases: &mut Cases<'_>,
        gathered: &mut Gathered,
    ) -> Result<Read, Stopped> {
        let known = &*cases;
        let look_up = |chunk: Chunk| {
            let found: Vec<u32> = chunk
                .ids
                .iter()
                .map(|&id| known.ids.find(id).unwrap_or(NO_CASE))
                .collect();
            (chunk, found)
        };
        let mut inputs = Vec::new();
        let read = reader.read(context, look_up, |(chunk, mut found)| {
            self.sort_by_candidate(&chunk, gathered);
            if chunk.ids.is_empty() {
                found = gathered
                    .ordinals
                    .iter()
                    .map(|&nth| {
                        if (nth as usize) < known.len() {
                            nth
                        } else {
                            NO_CASE
                        }
                    })
                    .collect();
            }
            for (row, &case) in found.iter().enumerate() {
                if case != NO_CASE {
                    known.compare(case as usize, &chunk, row, &mut gathered.conflicts);
                    inputs.extend(chunk.inputs.get(row).map(|&input| (case, input)));
                } else if chunk
                    .ids
                    .get(row)
                    .is_some_and(|&id| gathered.strays.intern(id).1)
                {
                    gathered.stray_places.push(chunk.places[row]);
                }
            }
            self.append(&chunk, &found, gathered);
        })?;
        // The first log's record of each input is what later logs are held to.
        if cases.inputs.is_empty() && !inputs.is_empty() {
            cases.inputs = vec![super::keys::NO_KEY; cases.len()];
            inputs.into_iter().for_each(|(case, input)| {
                cases.inputs[case as usize] = cases.inputs[case as usize].max(input)
            });
        }
        Ok(read)
    }

    fn read_as_cases(
        &mut self,
        context: &Context<'_>,
        reader: &Arc<Reader<'p>>,
        cases: &mut Cases<'p>,
        gathered: &mut Gathered,
    ) -> Result<Read, Stopped> {
        cases.origins.readers.push(reader.clone());
        let mut found = Vec::new();
        let read = reader.read(
            context,
            |chunk| chunk,
            |chunk| {
                self.sort_by_candidate(&chunk, gathered);
                cases.make_room(context, &chunk);
                found.clear();
                for row in 0..chunk.places.len() {
                    let case = chunk
                        .ids
                        .get(row)
                        .map_or(gathered.ordinals[row], |&id| cases.ids.intern(id).0);
                    if case as usize == cases.len() {
                        cases.add(&chunk, row..row + 1);
                    } else {
                        cases.complete(case as usize, &chunk, row);
                        cases.compare(case as usize, &chunk, row, &mut gathered.conflicts);
                    }
                    found.push(case);
                }
                self.append(&chunk, &found, gathered);
            },
        )?;
        cases.time_kinds = cases.time_kinds.with(read.time_kinds);
        reader.not_empty(read)
    }

    /// Files each row of a chunk under its candidate, and notes its position there.
    fn sort_by_candidate(&mut self, chunk: &Chunk, gathered: &mut Gathered) {
        let mut position_of = |name: String| {
            *gathered.positions.entry(name).or_insert_with_key(|name| {
                self.candidates.push((name.clone(), Vec::new()));
                self.candidates.len() - 1
            })
        };
        let named: Vec<usize> = chunk
            .candidates
            .entries()
            .map(|candidate| position_of(candidate.name()))
            .collect();
        let unnamed =
            (named.is_empty() && !chunk.places.is_empty()).then(|| position_of(String::new()));
        gathered.ordinals.clear();
        for row in 0..chunk.places.len() {
            let position = chunk
                .candidates
                .entry_of(row)
                .map(|entry| named[entry])
                .or(unnamed)
                .unwrap_or(0);
            let rows = &mut self.candidates[position].1;
            gathered.ordinals.push(rows.len() as u32);
            rows.push((self.case_of.len() + row) as u32);
        }
    }

    fn append(&mut self, chunk: &Chunk, cases: &[u32], gathered: &mut Gathered) {
        if self.case_of.len() <= MAX_ROWS {
            chunk
                .places
                .iter()
                .for_each(|&place| self.origins.push(place));
            self.case_of.extend(cases);
            self.repeats.extend(&chunk.repeats);
            self.errored.extend(&chunk.errored);
            gathered.kept.append(cases.len(), &chunk.columns);
        }
    }

    fn unequal_counts(&self, step: usize, cases: &Cases<'_>, cases_before: usize) -> Option<Fact> {
        if !self.origins.readers[0].id.is_empty() {
            return None;
        }
        let expected = if cases_before > 0 {
            cases_before
        } else {
            cases.len()
        };
        let mut counts = self
            .candidates
            .iter()
            .map(|(_, rows)| rows.len())
            .chain(self.candidates.is_empty().then_some(0));
        let results = counts.find(|&count| count != expected)?;
        let span = self.declared.by_row_order.unwrap_or(self.declared.span);
        let unequal = Fact::new(
            Found::UnequalCounts {
                step,
                results: results as u64,
            },
            span,
            cases.split,
        );
        Some(unequal.counting(results.abs_diff(expected) as u64, expected, Vec::new()))
    }

    /// The names of the candidates, in byte order. Results with no candidate column have none.
    pub fn candidate_names(&self) -> Vec<String> {
        let names: BTreeSet<_> = self
            .candidates
            .iter()
            .map(|(name, _)| name)
            .filter(|name| !name.is_empty())
            .collect();
        names.into_iter().cloned().collect()
    }

    /// Groups a candidate's rows by case. With `None` there are no rows.
    pub fn pick(&self, candidate: Option<usize>, cases: usize) -> Picked {
        let rows = candidate.map_or(&[][..], |candidate| &self.candidates[candidate].1);
        let joined = rows
            .iter()
            .map(|&row| (self.case_of[row as usize], row))
            .filter(|&(case, _)| case != NO_CASE);
        let rows = Groups::new(cases, joined);
        Picked {
            repeats: rows.largest().max(1),
            rows,
        }
    }

    /// The rows that repeat an earlier row of the same case, candidate and repeat, each with that row.
    pub fn duplicates(&self, picked: &Picked, cases: usize) -> Tally<(usize, usize)> {
        let mut surplus = Tally::default();
        let mut keyed = Vec::new();
        for case in (0..cases).filter(|&case| picked.repeats > 1 && picked.of(case).len() > 1) {
            keyed.clear();
            keyed.extend(
                picked
                    .of(case)
                    .iter()
                    .map(|&row| (self.repeats.get(row as usize).copied(), row as usize)),
            );
            keyed.sort_unstable();
            for same in keyed.chunk_by(|a, b| a.0 == b.0) {
                same[1..]
                    .iter()
                    .for_each(|&(_, row)| surplus.add((row, same[0].1)));
            }
        }
        surplus
    }

    pub fn duplicates_fact(
        &self,
        step: usize,
        split: usize,
        surplus: &Tally<(usize, usize)>,
    ) -> Fact {
        let is_lm_eval = self.origins.readers[0].source.harness() == Some(Harness::LmEval);
        let filters = self
            .columns
            .get(&Column::named("filter"))
            .filter(|_| is_lm_eval)
            .into_iter()
            .flat_map(Cells::entries);
        let names: Vec<String> = filters
            .map(|filter| filter.name())
            .collect::<BTreeSet<_>>()
            .into_iter()
            .collect();
        let kind = if names.len() > 1 {
            Duplicates::Filters { step, names }
        } else {
            Duplicates::Results { step }
        };
        let examples = self
            .origins
            .pairs(&surplus.first, |reader| reader.id.clone());
        Fact::new(Found::Duplicates(kind), self.declared.span, split).counting(
            surplus.count,
            self.case_of.len(),
            examples,
        )
    }
}

/// Results whose ids are in no file of the dataset. Those of its other splits are no surprise.
fn strays(
    context: &Context<'_>,
    step: usize,
    reader: &Reader<'_>,
    cases: &Cases<'_>,
    gathered: &Gathered,
) -> Option<Fact> {
    let mut is_stray = vec![true; gathered.stray_places.len()];
    let siblings = context
        .plan
        .splits
        .iter()
        .enumerate()
        .filter(|(_, split)| split.dataset == cases.declared.dataset);
    let mut seen = BTreeSet::new();
    for (index, split) in siblings.filter(|(_, split)| split.has_file() && split.roles.id.is_some())
    {
        let files: Vec<_> = split.roles.files.iter().map(|file| &file.pattern).collect();
        if is_stray.contains(&true) && seen.insert(files) {
            let mut other = Reader::open(context, index, &split.roles.files).ok()?;
            other.read_id(split.roles.id.as_ref().map(|id| id.columns.as_slice()));
            let known = |chunk: Chunk| {
                chunk
                    .ids
                    .iter()
                    .filter_map(|&id| gathered.strays.find(id))
                    .collect::<Vec<_>>()
            };
            other
                .read(context, known, |found| {
                    found
                        .iter()
                        .for_each(|&stray| is_stray[stray as usize] = false)
                })
                .ok()?;
        }
    }
    let mut places = Tally::default();
    gathered
        .stray_places
        .iter()
        .zip(is_stray)
        .filter(|(_, stray)| *stray)
        .for_each(|(&place, _)| places.add(place));
    let examples = reader
        .excerpts(&places.first, &reader.id)
        .into_iter()
        .map(|row| Example { row, other: None })
        .collect();
    places.any().then(|| {
        Fact::new(Found::Stray { step }, reader.span, cases.split).counting(
            places.count,
            cases.len(),
            examples,
        )
    })
}
