//! The cases of a held-out split, indexed so that other files can be streamed past them.

use super::facts::{Between, Duplicates, Fact, Found, Tally};
use super::keys::{Groups, Keys, NO_KEY};
use super::labels::Labels;
use super::reader::{Chunk, Compared, NO_TIME, Reader, TimeKinds};
use super::table::{Columns, Growing, Origins};
use super::{Context, Stopped};
use crate::data::{Key, Place};
use crate::diagnostic::{Example, Span};
use crate::plan::Split;
use crate::syntax::tree::{Column, Spanned};
use std::collections::BTreeMap;
use std::sync::Arc;
use xxhash_rust::xxh3::xxh3_128;

/// The most rows that one held-out split, or one predictor's results on it, may hold.
pub const MAX_ROWS: usize = 500_000_000;
const NO_UNIT: u32 = u32::MAX;

pub struct Cases<'p> {
    pub split: usize,
    pub declared: &'p Split,
    pub origins: Origins<'p>,
    /// Empty where cases have no id.
    pub ids: Keys,
    pub unit_keys: Keys,
    /// Each list is empty where the split has no such role.
    pub units: Vec<u32>,
    pub times: Vec<i64>,
    pub time_kinds: TimeKinds,
    text: String,
    text_spans: Vec<std::ops::Range<usize>>,
    pub inputs: Vec<Key>,
    pub errored: Vec<bool>,
    pub columns: Columns,
    pub labels: Option<Labels<'p>>,
    pub excluded: Vec<bool>,
    by_unit: Option<Groups>,
    /// Whether an id occurs twice, which leaves no sound way to join results.
    pub has_duplicates: bool,
}

/// A role on which two rows for one case differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Unit,
    Time,
    Text,
    Input,
}

/// Rows that differ from their case: the case, and the row's place.
pub type Conflicts = BTreeMap<Role, Tally<(u32, Place)>>;

impl Role {
    pub fn columns(self, split: &Split) -> Vec<Spanned<Column>> {
        let roles = &split.roles;
        match self {
            Self::Unit => roles
                .unit
                .iter()
                .map(|unit| unit.grouping.column.clone())
                .collect(),
            Self::Time => roles.time.iter().map(|time| time.column.clone()).collect(),
            Self::Text => roles
                .text
                .iter()
                .flat_map(|text| text.columns.clone())
                .collect(),
            Self::Input => Vec::new(),
        }
    }
}

impl<'p> Cases<'p> {
    pub fn new(context: &Context<'p>, split: usize) -> Self {
        Self {
            split,
            declared: &context.plan.splits[split],
            origins: Origins::default(),
            ids: Keys::default(),
            unit_keys: Keys::default(),
            units: Vec::new(),
            times: Vec::new(),
            time_kinds: TimeKinds::default(),
            text: String::new(),
            text_spans: Vec::new(),
            inputs: Vec::new(),
            errored: Vec::new(),
            columns: Columns::default(),
            labels: None,
            excluded: Vec::new(),
            by_unit: None,
            has_duplicates: false,
        }
    }

    /// Reads a split's own files, keeping those of `columns` that they have.
    pub fn read(
        context: &Context<'p>,
        split: usize,
        columns: &[Spanned<Column>],
        found: &mut Vec<Fact>,
    ) -> Result<Self, Stopped> {
        let mut cases = Self::new(context, split);
        let mut reader = Reader::of_cases(context, split, None, Compared::ALL)?;
        reader.read_id(
            cases
                .declared
                .roles
                .id
                .as_ref()
                .map(|id| id.columns.as_slice()),
        );
        columns.iter().for_each(|column| reader.keep(column));
        let reader = Arc::new(reader);
        cases.origins.readers.push(reader.clone());
        let (mut kept, mut repeated) = (Growing::default(), Tally::default());
        let read = reader.read(
            context,
            |chunk| chunk,
            |chunk| {
                if cases.len() > MAX_ROWS {
                    return;
                }
                cases.make_room(context, &chunk);
                for &id in &chunk.ids {
                    if let (first, false) = cases.ids.intern(id) {
                        repeated.add((cases.ids.repeat(id) as usize, first as usize));
                    }
                }
                cases.add(&chunk, 0..chunk.places.len());
                cases.errored.extend(&chunk.errored);
                kept.append(chunk.places.len(), &chunk.columns);
            },
        )?;
        let read = reader.not_empty(read)?;
        within_limit(&reader, read.selected)?;
        (cases.time_kinds, cases.columns) = (read.time_kinds, kept.finish(&reader, &read));
        if repeated.any() {
            cases.has_duplicates = true;
            let span = cases
                .declared
                .roles
                .id
                .as_ref()
                .map_or(reader.span, |id| id.span);
            let examples = cases
                .origins
                .pairs(&repeated.first, |reader| reader.id.clone());
            found.push(
                Fact::new(Found::Duplicates(Duplicates::Cases), span, split).counting(
                    repeated.count,
                    cases.len(),
                    examples,
                ),
            );
        }
        Ok(cases)
    }

    pub fn len(&self) -> usize {
        self.origins.len()
    }

    pub fn has_ids(&self) -> bool {
        !self.ids.all().is_empty()
    }

    /// Grows the index of ids by what the share of the files read so far foretells.
    pub fn make_room(&mut self, context: &Context<'_>, chunk: &Chunk) {
        self.ids
            .make_room(chunk.ids.len(), context.progress.share_read());
    }

    /// Adds rows of a chunk as new cases.
    pub fn add(&mut self, chunk: &Chunk, rows: std::ops::Range<usize>) {
        chunk.places[rows.clone()]
            .iter()
            .for_each(|&place| self.origins.push(place));
        if let Some(units) = chunk.units.get(rows.clone()) {
            let keys = &mut self.unit_keys;
            self.units.extend(units.iter().map(|&unit| {
                if unit == NO_KEY {
                    NO_UNIT
                } else {
                    keys.intern(unit).0
                }
            }));
        }
        self.times
            .extend(chunk.times.get(rows.clone()).unwrap_or_default());
        if let Some(inputs) = chunk.inputs.get(rows.clone()) {
            self.inputs.resize(self.len() - inputs.len(), NO_KEY);
            self.inputs.extend(inputs);
        }
        for text in rows.map_while(|row| chunk.texts.get(row)) {
            let span = self.store(text);
            self.text_spans.push(span);
        }
    }

    fn store(&mut self, text: &str) -> std::ops::Range<usize> {
        self.text.push_str(text);
        self.text.len() - text.len()..self.text.len()
    }

    /// Takes from a further row of a case whatever a failed sample had left unknown.
    pub fn complete(&mut self, case: usize, chunk: &Chunk, row: usize) {
        if let Some(&unit) = chunk
            .units
            .get(row)
            .filter(|&&unit| unit != NO_KEY && self.units[case] == NO_UNIT)
        {
            self.units[case] = self.unit_keys.intern(unit).0;
        }
        if let Some(&time) = chunk.times.get(row).filter(|_| self.times[case] == NO_TIME) {
            self.times[case] = time;
        }
        if let Some(text) = chunk
            .texts
            .get(row)
            .filter(|_| self.text_spans[case].is_empty())
        {
            self.text_spans[case] = self.store(text);
        }
        if let Some(&input) = chunk.inputs.get(row).filter(|_| self.input(case) == NO_KEY) {
            self.inputs.resize(self.len(), NO_KEY);
            self.inputs[case] = input;
        }
    }

    /// Notes each role on which a row differs from its case. An empty cell says nothing.
    #[inline]
    pub fn compare(&self, case: usize, chunk: &Chunk, row: usize, conflicts: &mut Conflicts) {
        let mut note = |role, differs: bool| {
            if differs {
                conflicts
                    .entry(role)
                    .or_default()
                    .add((case as u32, chunk.places[row]));
            }
        };
        note(
            Role::Unit,
            chunk
                .units
                .get(row)
                .is_some_and(|&unit| unit != NO_KEY && unit != self.unit_key(self.unit_of(case))),
        );
        note(
            Role::Time,
            chunk
                .times
                .get(row)
                .is_some_and(|&time| time != NO_TIME && time != self.times[case]),
        );
        note(
            Role::Text,
            chunk
                .texts
                .get(row)
                .is_some_and(|text| !text.is_empty() && text != self.text(case)),
        );
        note(
            Role::Input,
            chunk.inputs.get(row).is_some_and(|&input| {
                ![input, self.input(case)].contains(&NO_KEY) && input != self.input(case)
            }),
        );
    }

    /// One fact for each role on which the rows of `reader` differ from their cases.
    pub fn disagreements(&self, conflicts: Conflicts, reader: &Reader<'_>) -> Vec<Fact> {
        let fact = |(role, rows): (Role, Tally<(u32, Place)>)| {
            let columns = role.columns(self.declared);
            let shown = |reader: &Reader<'_>| {
                [reader.id.clone(), reader.slots_of(&values(&columns))].concat()
            };
            let (cases, places): (Vec<_>, Vec<_>) = rows
                .first
                .iter()
                .map(|&(case, place)| (case as usize, place))
                .unzip();
            let pairs = reader
                .excerpts(&places, &shown(reader))
                .into_iter()
                .zip(self.origins.excerpts(&cases, shown));
            let examples = pairs
                .map(|(row, other)| Example {
                    row,
                    other: Some(other),
                })
                .collect();
            let between = if self.declared.has_file() {
                Between::ResultAndCase
            } else {
                Between::Results
            };
            let kind = Found::Disagreement {
                column: columns.first().cloned(),
                between,
            };
            Fact::new(kind, reader.span, self.split).counting(rows.count, self.len(), examples)
        };
        conflicts.into_iter().map(fact).collect()
    }

    /// Ends the reading. A case known only from failed samples becomes a unit of its own.
    pub fn settle(&mut self) {
        for case in 0..self.units.len() {
            if self.units[case] == NO_UNIT {
                self.units[case] = self.unit_keys.intern(self.key(case).and(NO_KEY)).0;
            }
        }
        if !self.units.is_empty() {
            self.by_unit = Some(Groups::new(
                self.unit_count(),
                self.units.iter().copied().zip(0..),
            ));
        }
    }

    /// A case's id or, with none, its position.
    pub fn key(&self, case: usize) -> Key {
        self.ids
            .all()
            .get(case)
            .copied()
            .unwrap_or_else(|| Key(xxh3_128(&(case as u64).to_le_bytes())))
    }

    pub fn input(&self, case: usize) -> Key {
        self.inputs.get(case).copied().unwrap_or(NO_KEY)
    }

    pub fn text(&self, case: usize) -> &str {
        self.text_spans
            .get(case)
            .map_or("", |span| &self.text[span.clone()])
    }

    pub fn has_units(&self) -> bool {
        !self.units.is_empty()
    }

    pub fn unit_count(&self) -> usize {
        if self.has_units() {
            self.unit_keys.all().len()
        } else {
            self.len()
        }
    }

    #[inline]
    pub fn unit_of(&self, case: usize) -> usize {
        self.units.get(case).map_or(case, |&unit| unit as usize)
    }

    pub fn unit_key(&self, unit: usize) -> Key {
        if self.has_units() {
            self.unit_keys.all().get(unit).copied().unwrap_or(NO_KEY)
        } else {
            self.key(unit)
        }
    }

    /// The cases of a unit, excluded ones among them.
    #[inline]
    pub fn in_unit(&self, unit: usize) -> impl Iterator<Item = usize> + Clone {
        let (several, alone) = self
            .by_unit
            .as_ref()
            .map_or((&[][..], Some(unit)), |groups| (groups.of(unit), None));
        several.iter().map(|&case| case as usize).chain(alone)
    }

    #[inline]
    pub fn is_excluded(&self, case: usize) -> bool {
        self.excluded.get(case).is_some_and(|&excluded| excluded)
    }

    /// Where the plan gives a role, or else the split.
    pub fn span_of(&self, role: Role) -> Span {
        role.columns(self.declared)
            .first()
            .map_or(self.declared.span, |column| column.span)
    }
}

pub fn values(columns: &[Spanned<Column>]) -> Vec<Column> {
    columns.iter().map(|column| column.value.clone()).collect()
}

pub fn within_limit(reader: &Reader<'_>, rows: u64) -> Result<(), Stopped> {
    let too_many = Found::TooMany {
        what: "rows on one held-out split",
        limit: MAX_ROWS as u64,
    };
    if rows > MAX_ROWS as u64 {
        Err(vec![Fact::new(too_many, reader.span, reader.split)])
    } else {
        Ok(())
    }
}
