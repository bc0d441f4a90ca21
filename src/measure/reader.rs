//! Reads a file for one split: selects its rows, and turns their role columns into keys.

use super::cells::Cells;
use super::eval::{At, Binding, Halt, Node, Per};
use super::facts::{Fact, Found, Tally};
use super::keys::NO_KEY;
use super::labels::FORMULA_STARTS;
use super::text::normalize;
use super::value::Need;
use super::{Context, Stopped};
use crate::data::{
    Batch, Cell, Field, Key, Place, ReadError, Scanned, Source, Time, TimeError, Wanted,
    calendar_start,
};
use crate::diagnostic::{Example, Excerpt, Span};
use crate::plan::{Results, Split, columns_of};
use crate::syntax::tree::{Calendar, Column, Expr, FilePattern, Spanned};
use hashbrown::HashMap;
use std::collections::BTreeMap;
use std::ops::ControlFlow;

/// Stands for a time that a row does not have.
pub const NO_TIME: i64 = i64::MIN;

pub struct Reader<'p> {
    pub source: Source,
    pub split: usize,
    declared: &'p Split,
    /// Where the plan names the files.
    pub span: Span,
    wanted: Vec<Wanted>,
    spans: Vec<Span>,
    filters: Vec<&'p Expr>,
    filter_slots: Vec<(Column, usize)>,
    period: Option<(i64, i64)>,
    pub id: Vec<usize>,
    unit: Option<(usize, Option<Calendar>)>,
    time: Option<usize>,
    text: Vec<usize>,
    /// Whether an empty role cell is an error. Results beside a case file need not repeat its roles.
    roles_required: bool,
    needs_calendar: bool,
    pub repeat: Option<usize>,
    pub candidate: Option<usize>,
    input: Option<usize>,
    errored: Option<usize>,
    log_id: Option<usize>,
    pub kept: Vec<(Column, usize)>,
    /// Whether cells may carry the apostrophe with which we guard them against spreadsheets.
    pub guarded: bool,
}

/// Which role columns to read.
#[derive(Clone, Copy)]
pub struct Compared {
    pub unit: bool,
    pub time: bool,
    pub text: bool,
}

/// The selected rows of one batch. A list is empty where the reader has no such column.
#[derive(Default)]
pub struct Chunk {
    pub places: Vec<Place>,
    pub ids: Vec<Key>,
    pub units: Vec<Key>,
    pub times: Vec<i64>,
    pub texts: Texts,
    pub repeats: Vec<u64>,
    pub inputs: Vec<Key>,
    pub errored: Vec<bool>,
    pub candidates: Cells,
    pub columns: Vec<Cells>,
}

/// Normalized texts, end to end.
#[derive(Default)]
pub struct Texts {
    all: String,
    ends: Vec<usize>,
}

/// What a whole reading showed.
pub struct Read {
    pub scanned: Scanned,
    pub selected: u64,
    pub rows: u64,
    pub time_kinds: TimeKinds,
}

#[derive(Clone, Copy, Default)]
pub struct TimeKinds {
    pub dates: bool,
    pub numbers: bool,
}

#[derive(Default)]
struct Notes {
    faults: BTreeMap<Halt, Tally<Place>>,
    time_kinds: TimeKinds,
}

impl Compared {
    pub const ALL: Self = Self {
        unit: true,
        time: true,
        text: true,
    };
}

impl TimeKinds {
    pub fn with(self, other: Self) -> Self {
        Self {
            dates: self.dates || other.dates,
            numbers: self.numbers || other.numbers,
        }
    }

    pub fn are_mixed(self) -> bool {
        self.dates && self.numbers
    }
}

impl Texts {
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        (0..self.ends.len()).filter_map(|index| self.get(index))
    }

    pub fn get(&self, index: usize) -> Option<&str> {
        let end = *self.ends.get(index)?;
        self.all.get(
            index
                .checked_sub(1)
                .map_or(0, |previous| self.ends[previous])..end,
        )
    }
}

impl<'p> Reader<'p> {
    pub fn open(
        context: &Context<'p>,
        split: usize,
        files: &[FilePattern],
    ) -> Result<Self, Stopped> {
        let span = files
            .iter()
            .map(|file| file.span)
            .reduce(Span::to)
            .unwrap_or_default();
        let source = Source::open(context.folder, files)
            .map_err(|error| vec![Fact::new(Found::Unreadable(error), span, split)])?;
        let declared = &context.plan.splits[split];
        let mut partners = context
            .plan
            .boundaries
            .iter()
            .filter(|each| [each.learned, each.held_out].contains(&split));
        let gap_of = |split: usize| context.plan.splits[split].gap_from(declared);
        let mut reader = Self {
            source,
            split,
            declared,
            span,
            wanted: Vec::new(),
            spans: Vec::new(),
            filters: Vec::new(),
            filter_slots: Vec::new(),
            period: None,
            id: Vec::new(),
            unit: None,
            time: None,
            text: Vec::new(),
            roles_required: true,
            needs_calendar: gap_of(split) > 0
                || partners.any(|each| gap_of(each.learned).max(gap_of(each.held_out)) > 0),
            repeat: None,
            candidate: None,
            input: None,
            errored: None,
            log_id: None,
            kept: Vec::new(),
            guarded: false,
        };
        if reader.is_log() {
            [reader.input, reader.errored, reader.log_id] =
                [Field::Input, Field::Errored, Field::CaseId]
                    .map(|field| Some(reader.want(field, span, false)));
        }
        Ok(reader)
    }

    /// A reader of a split's cases: from its own files, or else from the results given.
    pub fn of_cases(
        context: &Context<'p>,
        split: usize,
        results: Option<&'p Results>,
        roles: Compared,
    ) -> Result<Self, Stopped> {
        let declared = &context.plan.splits[split];
        let mut reader = Self::open(
            context,
            split,
            results.map_or(&declared.roles.files, |results| &results.files),
        )?;
        for filter in declared
            .filter
            .iter()
            .chain(results.and_then(|results| results.filter.as_ref()))
        {
            reader.filter_by(filter);
        }
        reader.period = declared.period.map(|period| (period.from, period.until));
        reader.needs_calendar |= reader.period.is_some();
        reader.read_roles(
            Compared {
                time: roles.time || reader.period.is_some(),
                ..roles
            },
            true,
        );
        Ok(reader)
    }

    pub fn is_log(&self) -> bool {
        self.source.harness().is_some()
    }

    pub fn want(&mut self, field: Field, span: Span, required: bool) -> usize {
        if let Some(slot) = self.wanted.iter().position(|wanted| wanted.field == field) {
            self.wanted[slot].required |= required;
            return slot;
        }
        self.wanted.push(Wanted { field, required });
        self.spans.push(span);
        self.wanted.len() - 1
    }

    pub fn want_column(&mut self, column: &Spanned<Column>, required: bool) -> usize {
        self.want(Field::Column(column.value.clone()), column.span, required)
    }

    /// Keeps a column's cells, if the files have it.
    pub fn keep(&mut self, column: &Spanned<Column>) {
        let slot = self.want_column(column, false);
        if self.kept.iter().all(|&(_, kept)| kept != slot) {
            self.kept.push((column.value.clone(), slot));
        }
    }

    pub fn filter_by(&mut self, filter: &'p Expr) {
        self.filters.push(filter);
        for column in columns_of([filter]) {
            let slot = self.want_column(&column, true);
            self.filter_slots.push((column.value, slot));
        }
    }

    /// Reads ids from these columns; with none, from the harness, if the files are a log.
    pub fn read_id(&mut self, columns: Option<&[Spanned<Column>]>) {
        self.id = match columns {
            Some(columns) => columns
                .iter()
                .map(|column| self.want_column(column, true))
                .collect(),
            None => self.log_id.into_iter().collect(),
        };
    }

    pub fn read_roles(&mut self, which: Compared, required: bool) {
        let roles = &self.declared.roles;
        self.roles_required = required;
        if let Some(unit) = roles.unit.as_ref().filter(|_| which.unit) {
            self.unit = Some((
                self.want_column(&unit.grouping.column, required),
                unit.grouping.calendar,
            ));
        }
        if let Some(time) = roles.time.as_ref().filter(|_| which.time) {
            self.time = Some(self.want_column(&time.column, required));
        }
        if let Some(text) = roles.text.as_ref().filter(|_| which.text) {
            self.text = text
                .columns
                .iter()
                .map(|column| self.want_column(column, required))
                .collect();
        }
    }

    pub fn file_names(&self) -> Vec<String> {
        self.source
            .files()
            .iter()
            .map(|file| file.name.clone())
            .collect()
    }

    /// Streams the files: `map` sees chunks on any thread, and `fold` sees what it returns, in order.
    pub fn read<T: Send>(
        &self,
        context: &Context<'_>,
        map: impl Fn(Chunk) -> T + Sync,
        mut fold: impl FnMut(T) + Send,
    ) -> Result<Read, Stopped> {
        let (mut all, mut selected, mut rows) = (Notes::default(), 0, 0);
        let of_batch = |batch: &Batch| {
            let mut notes = Notes::default();
            let chunk = self.chunk(batch, &mut notes);
            (batch.len(), chunk.places.len(), notes, map(chunk))
        };
        context.progress.start(self.source.files());
        let scanned = self.source.scan(
            &self.wanted,
            &|bytes| context.progress.advance(bytes),
            of_batch,
            |mapped| {
                let (in_batch, in_chunk, notes, value): (usize, usize, Notes, T) = mapped;
                rows += in_batch as u64;
                selected += in_chunk as u64;
                notes
                    .faults
                    .into_iter()
                    .for_each(|(halt, places)| all.faults.entry(halt).or_default().merge(places));
                all.time_kinds = all.time_kinds.with(notes.time_kinds);
                fold(value);
                ControlFlow::Continue(())
            },
        );
        let scanned = scanned.map_err(|error| self.unreadable(error))?;
        let mut faults: Stopped = all
            .faults
            .iter()
            .map(|(halt, places)| self.bad_cells(*halt, places, rows))
            .collect();
        if let (true, Some(time)) = (all.time_kinds.are_mixed(), self.time) {
            faults.push(Fact::new(Found::MixedTimes, self.spans[time], self.split));
        }
        if faults.is_empty() {
            Ok(Read {
                scanned,
                selected,
                rows,
                time_kinds: all.time_kinds,
            })
        } else {
            Err(faults)
        }
    }

    /// Refuses a reading that selected nothing.
    pub fn not_empty(&self, read: Read) -> Result<Read, Stopped> {
        if read.selected > 0 {
            return Ok(read);
        }
        let selection = self
            .filters
            .last()
            .map(|filter| filter.span)
            .or(self.declared.period.map(|period| period.span));
        let span = selection.filter(|_| read.rows > 0).unwrap_or(self.span);
        let columns = self
            .filters
            .iter()
            .flat_map(|filter| self.slots_within(filter.span))
            .chain(self.time.filter(|_| self.period.is_some()));
        let first_row = self
            .first_row(&columns.collect::<Vec<_>>())
            .filter(|_| read.rows > 0);
        let examples = first_row
            .map(|row| Example { row, other: None })
            .into_iter()
            .collect();
        let empty = Fact::new(
            Found::EmptySplit {
                files: self.file_names(),
            },
            span,
            self.split,
        );
        Err(vec![empty.counting(0, read.rows as usize, examples)])
    }

    fn unreadable(&self, error: ReadError) -> Stopped {
        let span = error.wanted.map_or(self.span, |slot| self.spans[slot]);
        vec![Fact::new(Found::Unreadable(error), span, self.split)]
    }

    fn bad_cells(&self, halt: Halt, places: &Tally<Place>, rows: u64) -> Fact {
        let mut slots = self.slots_within(halt.span);
        if slots.is_empty() {
            slots.extend(self.filter_slots.iter().map(|&(_, slot)| slot));
        }
        let examples = self
            .excerpts(&places.first, &slots)
            .into_iter()
            .map(|row| Example { row, other: None });
        let bad = Fact::new(
            Found::BadCell(halt.need.unwrap_or(Need::Filled)),
            halt.span,
            self.split,
        );
        bad.counting(places.count, rows as usize, examples.collect())
    }

    fn slots_within(&self, span: Span) -> Vec<usize> {
        (0..self.spans.len())
            .filter(|&slot| span.contains(self.spans[slot]))
            .collect()
    }

    pub fn slots_of(&self, columns: &[Column]) -> Vec<usize> {
        let wanted = |column: &Column| {
            self.wanted
                .iter()
                .position(|each| matches!(&each.field, Field::Column(other) if other == column))
        };
        columns.iter().filter_map(wanted).collect()
    }

    fn chunk(&self, batch: &Batch, notes: &mut Notes) -> Chunk {
        let is_errored = |row: usize| {
            self.errored
                .is_some_and(|slot| !batch.cell(slot, row).is_missing())
        };
        let mut rows = self.filtered(batch, notes, &is_errored);
        let mut chunk = Chunk::default();
        let Notes { faults, time_kinds } = notes;
        let mut fault = |slot: usize, row: usize, need: Need| {
            let excused = need == Need::Filled
                && (is_errored(row) || !(self.roles_required || self.id.contains(&slot)));
            if !excused {
                faults
                    .entry(Halt {
                        span: self.spans[slot],
                        need: Some(need),
                    })
                    .or_default()
                    .add(batch.place(row));
            }
        };
        if let Some(slot) = self.time {
            chunk.times.reserve(rows.len());
            rows.retain(|&row| {
                let time = self.time_of(batch.cell(slot, row), self.needs_calendar, time_kinds);
                let time = time
                    .map_err(|need| fault(slot, row, need))
                    .unwrap_or(NO_TIME);
                let selected = time == NO_TIME
                    || self
                        .period
                        .is_none_or(|(from, until)| (from..until).contains(&time));
                if selected {
                    chunk.times.push(time);
                }
                selected
            });
        }
        let each = || rows.iter().copied();
        let cell = |slot: usize, row: usize| {
            if self.guarded {
                unguarded(batch.cell(slot, row))
            } else {
                batch.cell(slot, row)
            }
        };
        chunk.places = each().map(|row| batch.place(row)).collect();
        if let [first, others @ ..] = self.id.as_slice() {
            let mut key = |slot: usize, row: usize| {
                cell(slot, row).key().unwrap_or_else(|| {
                    fault(slot, row, Need::Filled);
                    self.log_id
                        .and_then(|slot| batch.cell(slot, row).key())
                        .unwrap_or(NO_KEY)
                })
            };
            chunk.ids = each()
                .map(|row| {
                    others
                        .iter()
                        .fold(key(*first, row), |id, &slot| id.and(key(slot, row)))
                })
                .collect();
        }
        if let Some((slot, calendar)) = self.unit {
            let unit = |row| {
                self.unit_of(batch.cell(slot, row), calendar)
                    .map_err(|need| fault(slot, row, need))
                    .unwrap_or(NO_KEY)
            };
            chunk.units = each().map(unit).collect();
        }
        if !self.text.is_empty() {
            chunk.texts = self.texts(batch, &rows);
        }
        if let Some(slot) = self.repeat {
            chunk.repeats = each()
                .map(|row| cell(slot, row).key().map_or(0, |key| key.0 as u64))
                .collect();
        }
        if let Some(slot) = self.candidate {
            each()
                .filter(|&row| batch.cell(slot, row).is_missing())
                .for_each(|row| fault(slot, row, Need::Filled));
            chunk.candidates = Cells::collect(each().map(|row| batch.cell(slot, row)));
        }
        if let Some(slot) = self.input {
            chunk.inputs = each()
                .map(|row| batch.cell(slot, row).key().unwrap_or(NO_KEY))
                .collect();
            chunk.errored = each().map(is_errored).collect();
        }
        chunk.columns = self
            .kept
            .iter()
            .map(|&(_, slot)| Cells::collect(each().map(|row| cell(slot, row))))
            .collect();
        chunk
    }

    /// The rows that every `where` selects. A failed sample that a `where` cannot judge stays, so that it is not lost.
    fn filtered(
        &self,
        batch: &Batch,
        notes: &mut Notes,
        is_errored: &impl Fn(usize) -> bool,
    ) -> Vec<usize> {
        let mut rows: Vec<usize> = (0..batch.len()).collect();
        let cells_of = |slot: usize| {
            Cells::collect((0..batch.len()).map(|row| batch.cell(slot, row))).with_words()
        };
        let columns: HashMap<&Column, Cells> = self
            .filter_slots
            .iter()
            .map(|(column, slot)| (column, cells_of(*slot)))
            .collect();
        let bind = |column: &Column| Binding {
            sources: columns
                .get(column)
                .map(|cells| (Per::Case, cells))
                .into_iter()
                .collect(),
        };
        for filter in &self.filters {
            let node = Node::compile(filter, &bind);
            rows.retain(|&row| {
                match node.truth(&At::new(row, None, self.declared.time_format())) {
                    Ok(selected) => selected,
                    Err(Halt { need: None, .. }) if is_errored(row) => true,
                    Err(halt) => {
                        notes.faults.entry(halt).or_default().add(batch.place(row));
                        false
                    }
                }
            });
        }
        rows
    }

    #[inline]
    fn time_of(
        &self,
        cell: Cell<'_>,
        needs_calendar: bool,
        kinds: &mut TimeKinds,
    ) -> Result<i64, Need> {
        match cell.time(self.declared.time_format()) {
            Ok(Time::Number(number)) if !needs_calendar => {
                kinds.numbers = true;
                Ok(in_order(number))
            }
            Ok(time) => {
                kinds.dates = true;
                time.instant().ok_or(Need::Calendar)
            }
            Err(error) => Err(need_of(error)),
        }
    }

    #[inline]
    fn unit_of(&self, cell: Cell<'_>, calendar: Option<Calendar>) -> Result<Key, Need> {
        let Some(calendar) = calendar else {
            return cell.key().ok_or(Need::Filled);
        };
        let start = calendar_start(
            self.time_of(cell, true, &mut TimeKinds::default())?,
            calendar,
        );
        Ok(Key(xxhash_rust::xxh3::xxh3_128(&start.to_le_bytes())))
    }

    fn texts(&self, batch: &Batch, rows: &[usize]) -> Texts {
        let mut texts = Texts::default();
        for &row in rows {
            match self.text.as_slice() {
                &[slot] => normalize(&batch.cell(slot, row).text(), &mut texts.all),
                slots => {
                    let parts: Vec<_> = slots
                        .iter()
                        .map(|&slot| batch.cell(slot, row).text())
                        .collect();
                    normalize(&parts.join(" "), &mut texts.all);
                }
            }
            texts.ends.push(texts.all.len());
        }
        texts
    }

    /// Reads the files again for the cells of a few rows, which spares keeping every row's text.
    pub fn cells_at(&self, places: &[Place], slots: &[usize]) -> HashMap<Place, Vec<String>> {
        let mut sought = places.to_vec();
        sought.sort_unstable();
        sought.dedup();
        let mut found = HashMap::new();
        let pick = |batch: &Batch| -> Vec<_> {
            let rows =
                (0..batch.len()).filter(|&row| sought.binary_search(&batch.place(row)).is_ok());
            rows.map(|row| (batch.place(row), texts_of(batch, row, slots)))
                .collect()
        };
        if !sought.is_empty() && !slots.is_empty() {
            // A failure here costs only the examples' text: the first reading has judged the files.
            let _ = self.source.scan(&self.wanted, &|_| {}, pick, |rows| {
                found.extend(rows);
                if found.len() < sought.len() {
                    ControlFlow::Continue(())
                } else {
                    ControlFlow::Break(())
                }
            });
        }
        found
    }

    pub fn excerpts(&self, places: &[Place], slots: &[usize]) -> Vec<Excerpt> {
        let cells = self.cells_at(places, slots);
        places
            .iter()
            .map(|&place| self.excerpt(place, slots, cells.get(&place).map_or(&[], Vec::as_slice)))
            .collect()
    }

    fn first_row(&self, slots: &[usize]) -> Option<Excerpt> {
        let mut first = None;
        let pick = |batch: &Batch| {
            (!batch.is_empty())
                .then(|| self.excerpt(batch.place(0), slots, &texts_of(batch, 0, slots)))
        };
        let _ = self.source.scan(&self.wanted, &|_| {}, pick, |row| {
            first = row;
            if first.is_none() {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(())
            }
        });
        first
    }

    pub fn excerpt(&self, place: Place, slots: &[usize], cells: &[String]) -> Excerpt {
        let named = slots.iter().zip(cells).map(|(&slot, cell)| {
            match (&self.wanted[slot].field, cell.as_str()) {
                (Field::Column(column), "") => format!("{} is empty", column.whole_name()),
                (Field::Column(column), _) => format!("{}: {cell}", column.whole_name()),
                _ => cell.clone(),
            }
        });
        let text = named.collect::<Vec<_>>().join(", ");
        Excerpt {
            file: self.source.files()[place.file()].name.clone(),
            line: place.line(),
            text,
        }
    }
}

fn texts_of(batch: &Batch, row: usize, slots: &[usize]) -> Vec<String> {
    slots
        .iter()
        .map(|&slot| batch.cell(slot, row).text().into_owned())
        .collect()
}

pub fn need_of(error: TimeError) -> Need {
    match error {
        TimeError::Empty => Need::Filled,
        TimeError::Ambiguous => Need::PlainTime,
        TimeError::Unreadable => Need::Time,
    }
}

/// An integer that orders as the float does.
pub fn in_order(number: f64) -> i64 {
    let bits = (number + 0.0).to_bits() as i64;
    if bits < 0 { bits ^ i64::MAX } else { bits }
}

fn unguarded(cell: Cell<'_>) -> Cell<'_> {
    match cell.as_str().and_then(|text| text.strip_prefix('\'')) {
        Some(rest) if rest.starts_with(FORMULA_STARTS) => Cell::from_text(rest),
        _ => cell,
    }
}
