//! A first pass over a promptfoo log, whose ids are positions: it names the cases and the columns.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::hash::Hash;

use super::targets;
use crate::data::error::ReadError;
use crate::data::files::SourceFile;
use crate::data::json::{Json, Layout, Paths, Picker};
use crate::data::key::Key;
use crate::diagnostic::wording::shortened;

const READS: &[&str] = &[
    "testIdx",
    "promptIdx",
    "repeatIndex",
    "repeatGroupId",
    "provider",
    "prompt",
    "vars",
    "testCase",
];

/// One run of one test, in every column.
pub struct Test {
    pub case_id: String,
    pub repeat: u64,
    /// Equal for equal `vars`.
    pub input: String,
    /// Whether the test asks for only some providers or prompts.
    pub restricted: bool,
    stated_repeat: Option<u64>,
    /// Equal for the repeats of a test.
    definition: Key,
    /// The column whose row this was read from: the lowest, whatever the order of the rows.
    column: u64,
}

/// A prompt and a provider.
pub struct Candidate {
    pub name: String,
    pub provider: String,
    pub prompt: String,
}

#[derive(Default)]
pub struct Survey {
    /// By `testIdx`.
    pub tests: BTreeMap<u64, Test>,
    /// By `promptIdx`.
    pub candidates: BTreeMap<u64, Candidate>,
    /// The test and column of each row, by its line or number.
    pub rows: HashMap<u64, (u64, u64)>,
    /// For logs from before `testIdx` and `promptIdx`: each column's position and rows so far.
    unnumbered: HashMap<(String, String), (u64, u64)>,
}

impl Survey {
    pub fn of(file: &SourceFile, layout: Layout) -> Result<Self, ReadError> {
        let paths = Paths::new(&targets(READS).collect::<Vec<_>>());
        let mut picker = Picker::new(&paths);
        let mut source = layout.open(file)?;
        let (mut survey, mut text) = (Self::default(), String::new());
        while let Some(rows) = source.next_rows(std::mem::take(&mut text).into_bytes())? {
            rows.for_each(&file.name, &mut picker, &mut text, |row| {
                survey.add(row.spot.number(), &row.values(0, READS.len()));
                Ok(())
            })?;
        }
        // The header also lists any column that has no rows.
        let header = source.header();
        for (column, prompt) in (0..).zip(Json(&header).get("prompts").items()) {
            survey
                .candidates
                .entry(column)
                .or_insert_with(|| Candidate::new(prompt.get("provider"), prompt));
        }
        survey.name_candidates();
        survey.name_cases();
        Ok(survey)
    }

    fn add(&mut self, number: u64, values: &[Json]) {
        let [
            test,
            column,
            repeat,
            group,
            provider,
            prompt,
            vars,
            test_case,
        ] = std::array::from_fn(|index| values[index]);
        let (test, column) = test.integer().zip(column.integer()).unwrap_or_else(|| {
            let Candidate {
                provider, prompt, ..
            } = Candidate::new(provider, prompt);
            let next = self.unnumbered.len() as u64;
            let (column, rows) = self
                .unnumbered
                .entry((provider, prompt))
                .or_insert((next, 0));
            *rows += 1;
            (*rows - 1, *column)
        });
        self.rows.insert(number, (test, column));
        self.candidates
            .entry(column)
            .or_insert_with(|| Candidate::new(provider, prompt));
        if self
            .tests
            .get(&test)
            .is_some_and(|known| known.column <= column)
        {
            return;
        }
        let definition = if group.is_null() {
            Key::of(&test_case.get("description").text())
                .and(Key::of(&test_case.get("assert").text()))
        } else {
            Key::of(&group.text())
        };
        let described = Test {
            case_id: String::new(),
            repeat: 0,
            input: label(if vars.is_null() {
                test_case.get("vars")
            } else {
                vars
            }),
            restricted: ["providers", "prompts"]
                .iter()
                .any(|name| test_case.get(name).is_array()),
            stated_repeat: repeat.integer(),
            definition,
            column,
        };
        self.tests.insert(test, described);
    }

    /// The provider alone where that is enough, then with the prompt, then with the position.
    fn name_candidates(&mut self) {
        let additions: [fn(u64, &Candidate) -> String; 2] = [
            |_, candidate| format!("{} / {}", candidate.name, shortened(&candidate.prompt)),
            |column, candidate| format!("{} #{column}", candidate.name),
        ];
        for longer in additions {
            let uses = tally(
                self.candidates
                    .values()
                    .map(|candidate| candidate.name.clone()),
            );
            for (&column, candidate) in &mut self.candidates {
                if candidate.name.is_empty() || uses[&candidate.name] > 1 {
                    candidate.name = longer(column, candidate)
                        .trim_start_matches([' ', '/'])
                        .into();
                }
            }
        }
    }

    /// A case is its `vars`, numbered if different tests share them.
    fn name_cases(&mut self) {
        let identity = |test: &Test| Key::of(&test.input).and(test.definition);
        let unstated = self
            .tests
            .values()
            .filter(|test| test.stated_repeat.is_none());
        let copies = tally(unstated.map(identity));
        // Older logs show repeats only as copies of a test. If most tests have none, a copy is a
        // slip in the configuration, and keeping the same repeat makes it a duplicate case.
        let repeated = 2 * copies.values().filter(|&&copies| copies > 1).count() >= copies.len();
        let mut cases = HashMap::new();
        let mut tests_with_input = HashMap::new();
        for test in self.tests.values_mut() {
            let (ordinal, runs) = cases.entry(identity(test)).or_insert_with(|| {
                let tests = tests_with_input.entry(Key::of(&test.input)).or_insert(0u64);
                *tests += 1;
                (*tests, 0)
            });
            test.repeat = test
                .stated_repeat
                .unwrap_or(if repeated { *runs } else { 0 });
            *runs += 1;
            test.case_id = match ordinal {
                1 => test.input.clone(),
                _ => format!("{} #{ordinal}", test.input),
            };
        }
    }

    pub fn filled(&self) -> HashSet<(u64, u64)> {
        self.rows.values().copied().collect()
    }
}

impl Candidate {
    fn new(provider: Json, prompt: Json) -> Self {
        let provider = first_text(provider, &["label", "id"]);
        Self {
            name: provider.clone(),
            provider,
            prompt: first_text(prompt, &["label", "display"]),
        }
    }
}

/// The first of an object's members that is not empty, or a plain value itself.
fn first_text(value: Json, names: &[&str]) -> String {
    if !value.is_object() {
        return value.text().into();
    }
    let mut texts = names.iter().map(|name| value.get(name).text());
    texts
        .find(|text| !text.is_empty())
        .unwrap_or_default()
        .into()
}

/// A short, readable text that differs wherever the `vars` do. promptfoo's own, such as
/// `__evalId`, change from run to run and are left out.
fn label(vars: Json) -> String {
    let mut members = vars.children();
    members.retain(|(name, _)| !name.starts_with("__"));
    members.sort_by(|(one, _), (other, _)| one.cmp(other));
    let spelled = members
        .iter()
        .map(|(name, value)| format!("{name}: \"{}\"", value.text().replace('"', "\"\"")));
    let whole = format!("{{{}}}", spelled.collect::<Vec<_>>().join(", "));
    match shortened(&whole) {
        short if short == whole => whole,
        short => format!("{short} {:032x}", Key::of(&whole).0),
    }
}

fn tally<T: Eq + Hash>(items: impl Iterator<Item = T>) -> HashMap<T, u64> {
    let mut counts = HashMap::new();
    items.for_each(|item| *counts.entry(item).or_insert(0) += 1);
    counts
}
