//! Files of trusted labels, as `label` writes them and a person fills them in.

use super::cases::Cases;
use super::facts::{Between, Fact, Found, Tally};
use super::reader::Reader;
use super::results::{NO_CASE, Results};
use super::table::{Columns, Growing, Origins};
use super::{Context, Stopped};
use crate::diagnostic::{Example, Span};
use crate::syntax::tree::{Column, FilePattern, Spanned};
use hashbrown::HashMap;
use std::sync::Arc;

/// The columns that stand for a harness's own id and repeat in a file of labels.
pub const LOG_ID: &str = "case";
pub const LOG_REPEAT: &str = "repeat";

/// A spreadsheet runs a cell that starts with one of these, so we write an apostrophe first, and take it off on reading.
pub const FORMULA_STARTS: [char; 6] = ['=', '+', '-', '@', '\t', '\r'];

/// Labels, laid out row for row beside the cases or the results that they are about.
pub struct Labels<'p> {
    pub columns: Columns,
    pub origins: Origins<'p>,
    /// The rows of the files for each case and repeat.
    rows: HashMap<(u32, u64), Vec<usize>>,
}

/// How a file of labels names what each row is about.
pub struct LabelKey {
    pub id: Vec<Spanned<Column>>,
    pub repeat: Option<Spanned<Column>>,
}

impl LabelKey {
    /// Labels are keyed as the results are, where they belong to results, and otherwise as the cases are.
    pub fn new(cases: &Cases<'_>, results: Option<&Results<'_>>) -> Self {
        let span = cases.declared.span;
        let named = |name| Spanned {
            value: Column::named(name),
            span,
        };
        let declared = cases
            .declared
            .roles
            .id
            .as_ref()
            .map(|id| &id.columns)
            .or(results.and_then(|results| results.declared.id.as_ref()));
        let has_repeats = |results: &Results<'_>| {
            results
                .repeats
                .iter()
                .any(|&repeat| repeat != results.repeats[0])
        };
        let repeat = results.and_then(|results| {
            results
                .declared
                .repeat
                .clone()
                .or(has_repeats(results).then(|| named(LOG_REPEAT)))
        });
        Self {
            id: declared.cloned().unwrap_or_else(|| vec![named(LOG_ID)]),
            repeat,
        }
    }
}

impl<'p> Labels<'p> {
    /// Opens files of labels. Until there are any, `label` must still work.
    pub fn open(
        context: &Context<'p>,
        split: usize,
        files: &[FilePattern],
    ) -> Result<Option<Reader<'p>>, Stopped> {
        match Reader::open(context, split, files) {
            _ if files.is_empty() => Ok(None),
            Err(_) if context.stage == super::Stage::Label => Ok(None),
            opened => opened.map(Some),
        }
    }

    /// Reads labels for `targets`, which are each a case and a repeat.
    pub fn read(
        context: &Context<'p>,
        mut reader: Reader<'p>,
        (key, columns): (&LabelKey, &[Spanned<Column>]),
        cases: &Cases<'_>,
        targets: impl Iterator<Item = (u32, u64)> + Clone,
        found: &mut Vec<Fact>,
    ) -> Result<Self, Stopped> {
        reader.guarded = true;
        reader.read_id(Some(&key.id));
        reader.repeat = key
            .repeat
            .as_ref()
            .map(|column| reader.want_column(column, true));
        columns.iter().for_each(|column| reader.keep(column));
        let reader = Arc::new(reader);
        let (mut origins, mut kept, mut rows) = (
            Origins::default(),
            Growing::default(),
            HashMap::<_, Vec<_>>::new(),
        );
        origins.readers.push(reader.clone());
        let read = reader.read(
            context,
            |chunk| chunk,
            |chunk| {
                for (row, &place) in chunk.places.iter().enumerate() {
                    let case = cases.ids.find(chunk.ids[row]).unwrap_or(NO_CASE);
                    rows.entry((case, chunk.repeats.get(row).copied().unwrap_or(0)))
                        .or_default()
                        .push(origins.len());
                    origins.push(place);
                }
                kept.append(chunk.places.len(), &chunk.columns);
            },
        )?;
        rows.retain(|&(case, _), _| case != NO_CASE);
        let mut labels = Self {
            columns: kept.finish(&reader, &read),
            origins,
            rows,
        };
        found.extend(labels.contradictions(reader.span, cases));
        let repeat_matters = u64::from(key.repeat.is_some());
        labels.columns = std::mem::take(&mut labels.columns).map(|_, cells| {
            let filled = |(case, repeat)| {
                labels
                    .rows
                    .get(&(case, repeat * repeat_matters))?
                    .iter()
                    .copied()
                    .find(|&row| cells.get(row).is_some())
            };
            let rows: Vec<_> = targets.clone().map(filled).collect();
            cells.gather(rows.into_iter())
        });
        Ok(labels)
    }

    /// A case may be listed twice, as when a batch is handed out again, but not with two different labels.
    fn contradictions(&self, span: Span, cases: &Cases<'_>) -> Vec<Fact> {
        let contradiction = |(column, cells): (&Column, &super::cells::Cells)| {
            let mut differing = Tally::default();
            for rows in self.rows.values() {
                let mut filled = rows
                    .iter()
                    .filter_map(|&row| Some((row, cells.get(row)?.identity)));
                if let Some((first, label)) = filled.next() {
                    filled
                        .filter(|&(_, other)| other != label)
                        .for_each(|(row, _)| differing.add((row, first)));
                }
            }
            let shown = |reader: &Reader<'_>| {
                [
                    reader.id.clone(),
                    reader.slots_of(std::slice::from_ref(column)),
                ]
                .concat()
            };
            let examples: Vec<Example> = self.origins.pairs(&differing.first, shown);
            let kind = Found::Disagreement {
                column: Some(Spanned {
                    value: column.clone(),
                    span,
                }),
                between: Between::Labels,
            };
            differing.any().then(|| {
                Fact::new(kind, span, cases.split).counting(differing.count, cases.len(), examples)
            })
        };
        self.columns.iter().filter_map(contradiction).collect()
    }

    /// A row of the files that is about this case.
    pub fn row_about(&self, case: usize) -> Option<usize> {
        self.rows
            .iter()
            .filter(|((about, _), _)| *about as usize == case)
            .map(|(_, rows)| rows[0])
            .min()
    }
}
