//! The files of one statement, scanned on every core.

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::{Arc, Mutex};

use super::batch::Batch;
use super::error::ReadError;
use super::files::{self, SourceFile};
use super::format::{Format, Harness};
use super::in_order::{InOrder, lock};
use super::reader::{Emit, Job, Reader, Summary, Unfinished, Wanted, check_required};
use crate::syntax::tree::{Column, FilePattern};

/// Below this many bytes, starting a thread costs more than it saves.
const SMALL_SOURCE_BYTES: u64 = 128 * 1024;
const JOBS_PER_THREAD: usize = 3;

#[derive(Clone, Debug)]
pub struct Source {
    files: Vec<SourceFile>,
    formats: Vec<Format>,
}

/// What a scan learned of the files that it read to the end.
#[derive(Clone, Debug, Default)]
pub struct Scanned {
    /// For each wanted field, whether any file has it.
    pub present: Vec<bool>,
    /// The names seen, for suggestions.
    pub columns: Vec<String>,
    pub unfinished: Vec<Unfinished>,
}

impl Source {
    /// Finds the files, relative to the plan's folder, and tells their formats.
    pub fn open(folder: &Path, patterns: &[FilePattern]) -> Result<Self, ReadError> {
        let files = files::expand(folder, patterns)?;
        let formats = files.iter().map(Format::of).collect::<Result<_, _>>()?;
        let source = Self { files, formats };
        source.check_one_kind()?;
        Ok(source)
    }

    pub fn files(&self) -> &[SourceFile] {
        &self.files
    }

    pub fn harness(&self) -> Option<Harness> {
        self.formats.iter().find_map(Format::harness)
    }

    /// A best guess at the columns, from the start of the first file that has any.
    pub fn column_names(&self) -> Result<Vec<Column>, ReadError> {
        for (file, format) in self.files.iter().zip(&self.formats) {
            let mut reader = format.reader(file, &[])?;
            let mut batch = Batch::default();
            let enough: Emit = &mut |_| ControlFlow::Break(());
            if let Some(job) = reader.next_job(&mut batch)? {
                job(&mut batch, enough)?;
            }
            let columns = reader.finish(&mut batch, enough)?.columns;
            if !columns.is_empty() {
                return Ok(columns);
            }
        }
        Ok(Vec::new())
    }

    /// Runs `map` on every core, and `fold` on its results in file and row order.
    ///
    /// `progress` is told how many more bytes of the files have been read. Rows before the first
    /// error are all folded, and none after it.
    pub fn scan<T: Send>(
        &self,
        wanted: &[Wanted],
        progress: &(dyn Fn(u64) + Sync),
        map: impl Fn(&Batch) -> T + Sync,
        mut fold: impl FnMut(T) -> ControlFlow<()> + Send,
    ) -> Result<Scanned, ReadError> {
        let mut tally = Tally::new(wanted);
        let mut failure = None;
        let threads = self.threads();
        let outputs = InOrder::new(threads * JOBS_PER_THREAD, |output| {
            let mut flow = ControlFlow::Continue(());
            let outcome = match output {
                Output::Mapped(mapped) => return fold(mapped),
                Output::Failed(error) => Err(error),
                Output::Ended(file, reader) => {
                    let emit: Emit = &mut |batch| {
                        if flow.is_continue() {
                            flow = fold(map(batch));
                        }
                        flow
                    };
                    let finish = |batch: &mut Batch, emit: Emit| reader.finish(batch, emit);
                    fill(&mut Batch::default(), file, wanted, emit, finish)
                        .and_then(|summary| tally.add(&self.files[file], summary))
                }
            };
            failure = outcome.err();
            if failure.is_some() {
                return ControlFlow::Break(());
            }
            flow
        });
        let cursor = Mutex::new(Cursor {
            source: self,
            wanted,
            progress,
            file: 0,
            reported: 0,
            reader: None,
        });
        let work = || outputs.guarded(|| work(&cursor, &outputs, wanted, &map));
        std::thread::scope(|scope| {
            for _ in 1..threads {
                // If the system has no thread to spare, the others do its share.
                let _ = std::thread::Builder::new().spawn_scoped(scope, work);
            }
            work();
        });
        drop(outputs);
        failure.map_or(Ok(tally.scanned), Err)
    }

    fn threads(&self) -> usize {
        if self.files.iter().map(|file| file.bytes).sum::<u64>() < SMALL_SOURCE_BYTES {
            1
        } else {
            rayon::current_num_threads()
        }
    }

    fn check_one_kind(&self) -> Result<(), ReadError> {
        let kind = |format: &Format| match format.harness() {
            Some(harness) => format!("a log of {}", harness.name()),
            None => "a plain table".into(),
        };
        let files = self.files.iter().zip(&self.formats);
        let mut files = files.filter(|(_, format)| **format != Format::Empty);
        let Some((first, format)) = files.next() else {
            return Ok(());
        };
        match files.find(|(_, other)| other.harness() != format.harness()) {
            None => Ok(()),
            Some((file, other)) => Err(ReadError::unreadable(
                &file.name,
                format!(
                    "is {}, but `{}` is {}",
                    kind(other),
                    first.name,
                    kind(format)
                ),
                "name files of one kind in each statement",
            )),
        }
    }
}

enum Output<'a, T> {
    Mapped(T),
    Ended(usize, Box<dyn Reader<'a> + 'a>),
    Failed(ReadError),
}

enum Step<'a> {
    Decode(Job<'a>),
    End(Box<dyn Reader<'a> + 'a>),
}

/// How far the files have been cut into jobs.
struct Cursor<'a> {
    source: &'a Source,
    wanted: &'a [Wanted],
    progress: &'a (dyn Fn(u64) + Sync),
    file: usize,
    reported: u64,
    reader: Option<Box<dyn Reader<'a> + 'a>>,
}

impl<'a> Cursor<'a> {
    fn advance(&mut self, batch: &mut Batch) -> Result<Step<'a>, ReadError> {
        let file = &self.source.files[self.file];
        let mut reader = match self.reader.take() {
            Some(reader) => reader,
            None => self.source.formats[self.file].reader(file, self.wanted)?,
        };
        let Some(job) = reader.next_job(batch)? else {
            (self.progress)(file.bytes - std::mem::take(&mut self.reported));
            self.file += 1;
            return Ok(Step::End(reader));
        };
        let consumed = reader.consumed().clamp(self.reported, file.bytes);
        (self.progress)(consumed - std::mem::replace(&mut self.reported, consumed));
        self.reader = Some(reader);
        Ok(Step::Decode(job))
    }
}

/// One thread's share of a scan.
fn work<'a, T>(
    cursor: &Mutex<Cursor<'a>>,
    outputs: &InOrder<Output<'a, T>, impl FnMut(Output<'a, T>) -> ControlFlow<()>>,
    wanted: &[Wanted],
    map: &impl Fn(&Batch) -> T,
) {
    let mut batch = Batch::default();
    loop {
        let mut cursor = lock(cursor);
        let (file, files) = (cursor.file, cursor.source.files.len());
        let Some(number) = (file < files).then(|| outputs.open()).flatten() else {
            return;
        };
        let step = cursor.advance(&mut batch);
        if step.is_err() {
            cursor.file = files;
        }
        drop(cursor);
        let last = match step {
            Ok(Step::Decode(job)) => {
                let emit: Emit = &mut |batch| outputs.push(number, Output::Mapped(map(batch)));
                fill(&mut batch, file, wanted, emit, job)
                    .err()
                    .map(Output::Failed)
            }
            Ok(Step::End(reader)) => Some(Output::Ended(file, reader)),
            Err(error) => Some(Output::Failed(error)),
        };
        let stopped = last.is_some_and(|last| outputs.push(number, last).is_break());
        if stopped || outputs.close(number).is_break() {
            return;
        }
    }
}

/// Lets `decode` fill a batch, and emits the rows that it leaves there.
fn fill<R>(
    batch: &mut Batch,
    file: usize,
    wanted: &[Wanted],
    emit: Emit,
    decode: impl FnOnce(&mut Batch, Emit) -> R,
) -> R {
    batch.clear();
    batch.file = file;
    batch.width = wanted.len();
    batch.commas = Arc::default();
    let outcome = decode(batch, emit);
    if !batch.is_empty() {
        // A stop is noticed when the job is closed.
        let _ = emit(batch);
    }
    outcome
}

struct Tally<'a> {
    wanted: &'a [Wanted],
    scanned: Scanned,
    named: HashSet<String>,
}

impl<'a> Tally<'a> {
    fn new(wanted: &'a [Wanted]) -> Self {
        Self {
            wanted,
            scanned: Scanned {
                present: vec![false; wanted.len()],
                ..Scanned::default()
            },
            named: HashSet::new(),
        }
    }

    fn add(&mut self, file: &SourceFile, summary: Summary) -> Result<(), ReadError> {
        check_required(&file.name, self.wanted, &summary.present, &summary.columns)?;
        for (anywhere, here) in self.scanned.present.iter_mut().zip(summary.present) {
            *anywhere |= here;
        }
        let names = summary.columns.iter().map(Column::whole_name);
        let new = names.filter(|name| self.named.insert(name.clone()));
        self.scanned.columns.extend(new);
        self.scanned.unfinished.extend(summary.unfinished);
        Ok(())
    }
}
