//! Inspect AI: a header that plans the samples, and a sample for each id and epoch.

use std::collections::HashSet;
use std::sync::Mutex;

use super::{Dialect, Sample, check_absent, lacks};
use crate::data::cell::Cell;
use crate::data::error::ReadError;
use crate::data::in_order::lock;
use crate::data::json::{Json, Row, spellings};
use crate::data::key::Key;
use crate::data::names::alike;
use crate::data::reader::Unfinished;
use crate::syntax::tree::{Column, PathStep};

pub struct Inspect {
    file: String,
    task: String,
    model: String,
    /// The planned ids; old logs do not list them.
    ids: Option<Vec<String>>,
    epochs: u64,
    scorers: Vec<String>,
    seen: Mutex<Seen>,
}

#[derive(Default)]
struct Seen {
    samples: HashSet<(Option<Key>, u64)>,
    any_scored: bool,
}

impl Inspect {
    pub fn new(file: &str, header: Json) -> Result<Self, ReadError> {
        let eval = header.get("eval");
        if !eval.is_object() {
            let help = "use the log as Inspect wrote it";
            return Err(ReadError::unreadable(
                file,
                "has no `eval` header before its samples",
                help,
            ));
        }
        let ids = eval.get("dataset").get("sample_ids");
        let scorers = eval.get("scorers").items();
        Ok(Self {
            file: file.into(),
            task: eval.get("task").text().into(),
            model: eval.get("model").text().into(),
            ids: ids
                .is_array()
                .then(|| ids.items().map(|id| id.text().into()).collect()),
            epochs: eval.get("config").get("epochs").integer().unwrap_or(1),
            scorers: scorers
                .map(|scorer| scorer.get("name").text().into())
                .collect(),
            seen: Mutex::default(),
        })
    }

    fn known(&self, id: &str, epoch: u64) -> Sample {
        Sample {
            case_id: format!("{} {id}", self.task),
            repeat: Some(epoch),
            candidate: self.model.clone(),
            columns: vec![
                id.into(),
                epoch.to_string(),
                self.task.clone(),
                self.model.clone(),
                String::new(),
            ],
            ..Sample::default()
        }
    }
}

impl Dialect for Inspect {
    const COLUMNS: &[&str] = &["id", "epoch", "task", "model", "input"];
    const READS: &[&str] = &["id", "epoch", "input", "error", "invalidation", "scores"];

    /// `parts.right` is `scores.parts.value.right`, unless it is the sample's own.
    fn paths(&self, column: &Column) -> Vec<Column> {
        let as_score = |path: &Column| {
            let (scorer, rest) = path.0.split_at(1);
            Column([&[key("scores")], scorer, &[key("value")], rest].concat())
        };
        let own = spellings(column);
        let scores = own.iter().map(as_score).collect();
        if is_own(column) {
            [own, scores]
        } else {
            [scores, own]
        }
        .concat()
    }

    /// Inspect counts other words as 0. Here they stay text, which no metric takes for a number.
    fn respell(path: &Column, value: Json) -> Option<&'static str> {
        score_name(path)?;
        match value.0 {
            "\"C\"" | "true" => Some("1"),
            "\"I\"" | "\"N\"" | "false" => Some("0"),
            "\"P\"" => Some("0.5"),
            "NaN" => Some(""),
            _ => None,
        }
    }

    fn sample(&self, values: &[Json], row: &Row) -> Result<Sample, ReadError> {
        let [id, epoch, input, error, invalidation, scores] =
            std::array::from_fn(|index| values[index]);
        if id.is_null() {
            return Err(lacks(row, "id"));
        }
        let (id, epoch) = (
            id.text(),
            epoch.integer().ok_or_else(|| lacks(row, "epoch"))?,
        );
        let mut sample = self.known(&id, epoch);
        sample.errored = !error.is_null() || !invalidation.is_null();
        spell_input(input, &mut sample.input, &mut 0);
        sample.columns[4].clone_from(&sample.input);
        let scored = scores.items().next().is_some();
        let mut seen = lock(&self.seen);
        seen.samples.insert((Cell::from_text(&id).key(), epoch));
        seen.any_scored |= scored;
        Ok(sample)
    }

    /// Where no sample was scored, a scorer's column is empty rather than unknown.
    fn declares(&self, column: &Column) -> bool {
        let names =
            |scorer: &String| matches!(&column.0[0], PathStep::Key(name) if alike(name, scorer));
        let named = self.scorers.iter().any(names);
        if lock(&self.seen).any_scored {
            named && column.0.len() == 1
        } else {
            named || self.scorers.is_empty()
        }
    }

    fn columns(&self, paths: Vec<Column>) -> Vec<Column> {
        let mut columns: Vec<_> = paths.iter().filter_map(score_name).collect();
        for scorer in &self.scorers {
            if !columns.iter().any(|column| column.0[0] == key(scorer)) {
                columns.push(Column::named(scorer));
            }
        }
        columns.extend(paths.into_iter().filter(is_own));
        columns
    }

    fn absent(
        &self,
        header: Json,
    ) -> Result<(impl Iterator<Item = Sample>, Option<Unfinished>), ReadError> {
        let seen = std::mem::take(&mut lock(&self.seen).samples);
        let epochs = seen
            .iter()
            .map(|&(_, epoch)| epoch)
            .fold(self.epochs, u64::max);
        let ids = self.ids.as_deref().unwrap_or_default();
        let held = seen.len() as u64;
        check_absent(
            &self.file,
            epochs.saturating_mul(ids.len() as u64).saturating_sub(held),
        )?;
        let total = header.get("results").get("total_samples").integer();
        let short = self.ids.is_none() && total.is_some_and(|total| held < total);
        let status = match &*header.get("status").text() {
            "success" => short.then(|| "cut short".into()),
            "" => Some("started".into()),
            other => Some(other.into()),
        };
        let unfinished = status.map(|status| Unfinished {
            file: self.file.clone(),
            status,
            all_samples_known: self.ids.is_some(),
        });
        let planned = ids
            .iter()
            .flat_map(move |id| (1..=epochs).map(move |epoch| (id, epoch)));
        let absent =
            planned.filter(move |&(id, epoch)| !seen.contains(&(Cell::from_text(id).key(), epoch)));
        Ok((absent.map(|(id, epoch)| self.known(id, epoch)), unfinished))
    }
}

fn key(name: &str) -> PathStep {
    PathStep::Key(name.into())
}

/// Whether a column is the dataset's, which no scorer may hide.
fn is_own(column: &Column) -> bool {
    matches!(column.0.first(), Some(PathStep::Key(name)) if name == "target" || name == "metadata")
}

/// `parts.right` for `scores.parts.value.right`.
fn score_name(path: &Column) -> Option<Column> {
    match path.0.as_slice() {
        [
            PathStep::Key(scores),
            scorer,
            PathStep::Key(value),
            rest @ ..,
        ] if scores == "scores" && value == "value" => {
            Some(Column([std::slice::from_ref(scorer), rest].concat()))
        }
        _ => None,
    }
}

/// The words of a prompt or of chat messages, without the ids that differ from run to run.
fn spell_input(input: Json, out: &mut String, items: &mut usize) {
    if input.is_array() {
        input.items().for_each(|item| spell_input(item, out, items));
    } else if input.is_object() {
        for part in ["content", "text", "image", "audio", "video", "document"] {
            spell_input(input.get(part), out, items);
        }
    } else {
        input.spell(out, items);
    }
}
