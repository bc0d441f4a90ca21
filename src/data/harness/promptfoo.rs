//! promptfoo: a row for each test and column, where a column is a prompt and a provider.

use super::promptfoo_survey::{Candidate, Survey};
use super::{Dialect, Sample, check_absent, lacks};
use crate::data::error::ReadError;
use crate::data::files::SourceFile;
use crate::data::json::{Json, Layout, Row};
use crate::data::reader::Unfinished;

/// The `failureReason` of a call that failed, as against an assertion that did.
const PROVIDER_ERROR: u64 = 2;

pub struct Promptfoo {
    file: String,
    survey: Survey,
}

impl Promptfoo {
    pub fn open(file: &SourceFile, layout: Layout) -> Result<Self, ReadError> {
        Ok(Self {
            file: file.name.clone(),
            survey: Survey::of(file, layout)?,
        })
    }

    fn known(&self, index: u64, column: u64) -> Option<Sample> {
        let test = self.survey.tests.get(&index)?;
        let Candidate {
            name,
            provider,
            prompt,
        } = self.survey.candidates.get(&column)?;
        Some(Sample {
            case_id: test.case_id.clone(),
            repeat: Some(test.repeat),
            candidate: name.clone(),
            input: test.input.clone(),
            errored: false,
            columns: vec![
                provider.clone(),
                prompt.clone(),
                column.to_string(),
                index.to_string(),
            ],
        })
    }
}

impl Dialect for Promptfoo {
    const COLUMNS: &[&str] = &["provider", "prompt", "promptIdx", "testIdx"];
    const READS: &[&str] = &["failureReason", "error", "gradingResult", "response.output"];

    fn sample(&self, values: &[Json], row: &Row) -> Result<Sample, ReadError> {
        let [reason, error, grading, output] = std::array::from_fn(|index| values[index]);
        let position = self.survey.rows.get(&row.spot.number());
        let sample = position.and_then(|&(test, column)| self.known(test, column));
        // `error` is also set when an assertion fails, which older logs show only by its grading.
        let errored = match reason.integer() {
            Some(reason) => reason == PROVIDER_ERROR,
            None => !error.is_null() && grading.is_null() && output.is_null(),
        };
        Ok(Sample {
            errored,
            ..sample.ok_or_else(|| lacks(row, "testIdx"))?
        })
    }

    fn absent(
        &self,
        header: Json,
    ) -> Result<(impl Iterator<Item = Sample>, Option<Unfinished>), ReadError> {
        let Survey {
            tests, candidates, ..
        } = &self.survey;
        let filled = self.survey.filled();
        let general = || {
            tests
                .iter()
                .filter(|(_, test)| !test.restricted)
                .map(|(&index, _)| index)
        };
        let cells = general().count() as u64 * candidates.len() as u64;
        check_absent(&self.file, cells.saturating_sub(filled.len() as u64))?;
        let absent: Vec<_> = general()
            .flat_map(|test| candidates.keys().map(move |&column| (test, column)))
            .filter(|cell| !filled.contains(cell))
            .collect();
        // Of a test with no row at all, only a gap in the numbers or in the totals is left.
        let stats = header.get("stats");
        let counts = ["successes", "failures", "errors"].map(|name| stats.get(name).integer());
        let promised = counts.into_iter().flatten().fold(0, u64::saturating_add);
        let has_gap = tests
            .last_key_value()
            .is_some_and(|(&last, _)| last >= tests.len() as u64);
        let short = has_gap || promised > (self.survey.rows.len() + absent.len()) as u64;
        let unfinished = short.then(|| Unfinished {
            file: self.file.clone(),
            status: "cut short".into(),
            all_samples_known: false,
        });
        let samples = absent
            .into_iter()
            .filter_map(|(test, column)| self.known(test, column));
        Ok((samples, unfinished))
    }
}
