//! lm-evaluation-harness: a file of samples for each task, beside one file of totals.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use super::{Dialect, Sample, check_absent, lacks};
use crate::data::error::ReadError;
use crate::data::files::{self, SourceFile};
use crate::data::in_order::lock;
use crate::data::json::{Document, Json, Row};
use crate::data::reader::Unfinished;
use crate::data::text_stream::TextStream;

pub struct LmEval {
    file: String,
    task: String,
    model: String,
    /// How many documents the totals say were scored.
    promised: u64,
    /// The documents seen under each filter.
    seen: Mutex<BTreeMap<String, BTreeSet<u64>>>,
}

impl LmEval {
    /// Whether the file's name and neighbours alone show it to be a file of samples.
    pub fn wrote(file: &SourceFile) -> bool {
        totals_path(&file.seen_at).is_some()
    }

    pub fn open(file: &SourceFile) -> Result<Self, ReadError> {
        let folder = std::path::absolute(&file.seen_at).ok();
        let folder = folder
            .as_deref()
            .and_then(Path::parent)
            .and_then(Path::file_name);
        let mut log = Self {
            file: file.name.clone(),
            task: task_and_stamp(&file.seen_at).unwrap_or_default().0.into(),
            model: folder
                .unwrap_or_default()
                .to_string_lossy()
                .replace("__", "/"),
            promised: 0,
            seen: Mutex::default(),
        };
        if let Some(path) = totals_path(&file.seen_at) {
            let name = Path::new(&file.name).with_file_name(path.file_name().unwrap_or_default());
            let totals = files::describe(name.to_string_lossy().into(), path)?;
            let totals = Document::new(TextStream::open(&totals)?).text()?;
            let (model, counts) = (
                Json(&totals).get("model_name"),
                Json(&totals).get("n-samples"),
            );
            log.promised = counts
                .get(&log.task)
                .get("effective")
                .integer()
                .unwrap_or(0);
            if !model.text().is_empty() {
                log.model = model.text().into();
            }
        }
        Ok(log)
    }

    fn known(&self, document: u64, filter: &str) -> Sample {
        Sample {
            case_id: format!("{} {document}", self.task),
            candidate: self.model.clone(),
            columns: vec![
                document.to_string(),
                filter.into(),
                self.task.clone(),
                self.model.clone(),
            ],
            ..Sample::default()
        }
    }
}

impl Dialect for LmEval {
    const COLUMNS: &[&str] = &["doc_id", "filter", "task", "model"];
    const READS: &[&str] = &["doc_id", "filter", "doc_hash"];
    const HAS_REPEATS: bool = false;

    fn sample(&self, values: &[Json], row: &Row) -> Result<Sample, ReadError> {
        let document = values[0].text().parse().map_err(|_| lacks(row, "doc_id"))?;
        let filter = values[1].text();
        lock(&self.seen)
            .entry(filter.to_string())
            .or_default()
            .insert(document);
        Ok(Sample {
            input: values[2].text().into(),
            ..self.known(document, &filter)
        })
    }

    /// Only filters that have a row are filled in: a plan that selects another finds no cases.
    fn absent(
        &self,
        _: Json,
    ) -> Result<(impl Iterator<Item = Sample>, Option<Unfinished>), ReadError> {
        let mut seen = std::mem::take(&mut *lock(&self.seen));
        if seen.is_empty() {
            seen.insert(String::new(), BTreeSet::new());
        }
        let lacking =
            |documents: &BTreeSet<u64>| self.promised.saturating_sub(documents.len() as u64);
        check_absent(
            &self.file,
            seen.values().map(lacking).fold(0, u64::saturating_add),
        )?;
        // The totals give a count and no ids, so take those seen under any filter, then the lowest.
        let mut all: BTreeSet<u64> = seen.values().flatten().copied().collect();
        let unseen = (0..).filter(|document| !all.contains(document));
        let unseen: Vec<_> = unseen.take(lacking(&all) as usize).collect();
        all.extend(unseen);
        let mut absent = Vec::new();
        for (filter, documents) in seen {
            let lacked = all.difference(&documents).copied();
            absent.push((
                lacked
                    .take(lacking(&documents) as usize)
                    .collect::<Vec<_>>(),
                filter,
            ));
        }
        let samples = absent.into_iter().flat_map(move |(documents, filter)| {
            documents
                .into_iter()
                .map(move |document| self.known(document, &filter))
        });
        Ok((samples, None))
    }
}

/// The two parts of `samples_<task>_<timestamp>.jsonl`. A file renamed without its timestamp
/// keeps its task.
fn task_and_stamp(path: &Path) -> Option<(&str, &str)> {
    let name = path.file_name()?.to_str()?.strip_prefix("samples_")?;
    let (stem, _) = name.rsplit_once(".json")?;
    let is_stamp = |stamp: &str| stamp.starts_with("20") && stamp.contains('T');
    let parts = stem.rsplit_once('_').filter(|(_, stamp)| is_stamp(stamp));
    Some(parts.unwrap_or((stem, "")))
}

/// The totals of the same run: two models may share a folder, but not a timestamp.
fn totals_path(samples: &Path) -> Option<PathBuf> {
    let (_, stamp) = task_and_stamp(samples).filter(|(_, stamp)| !stamp.is_empty())?;
    let ending = format!("_{stamp}.json");
    let usual = samples.with_file_name(format!("results{ending}"));
    if usual.is_file() {
        return Some(usual);
    }
    let mut names = files::names_in(samples.parent()?).into_iter();
    let name = names.find(|name| name.ends_with(&ending) && !name.starts_with("samples_"))?;
    Some(samples.with_file_name(name))
}
