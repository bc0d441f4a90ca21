//! Everything that a command found out about one plan. Output formats render it, and compute nothing.

use crate::diagnostic::{Diagnostic, Example, Rule, Severity};
use crate::measure::Worklist;
use crate::plan::BudgetMode;
use crate::verdict::{Claim, Verdict};
use std::path::PathBuf;

/// What was asked for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Job {
    /// Lint the plan.
    #[default]
    Check,
    /// Hold the splits against the data.
    Audit,
    /// Decide the gates.
    Run,
    /// Plan the sample sizes.
    Size,
    /// List the cases that need a label.
    Label,
}

/// How a job ended, from the best to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    /// All passed, or all is clean.
    Passed,
    /// Nothing is worse than an inconclusive claim.
    Inconclusive,
    /// A claim failed, or there is a violation.
    Failed,
    /// The job could not be done.
    Stopped,
}

impl Status {
    /// The exit status of the command.
    pub fn code(self) -> u8 {
        match self {
            Self::Passed => 0,
            Self::Failed => 1,
            Self::Stopped => 2,
            Self::Inconclusive => 3,
        }
    }
}

/// The result of one job on one plan.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Outcome {
    /// The job.
    pub job: Job,
    /// The plan's path, as it was given.
    pub path: PathBuf,
    /// The plan's text, which spans point into.
    pub text: String,
    /// The findings, in plan order, waived ones among them.
    pub diagnostics: Vec<Diagnostic>,
    /// The worst verdict of any claim. Only a run that got as far as its claims has one.
    pub verdict: Option<Verdict>,
    /// In plan order.
    pub claims: Vec<Claim>,
    /// In plan order.
    pub reports: Vec<Claim>,
    /// The chance that no verdict is wrong.
    pub confidence: f64,
    /// Whether that chance covers each claim on its own, rather than all together.
    pub per_claim: bool,
    /// Whether only "pass or not" may show. The outcome then holds nothing else that depends on the results.
    pub is_one_bit: bool,
    /// The evaluation as the plan declares it, with what the data confirmed.
    pub design: Design,
    /// One for each split that has claims measured from files.
    pub looks: Vec<Look>,
    /// The files that were read.
    pub inputs: Vec<Input>,
    /// Every leaked case, if they were asked for.
    pub leaks: Vec<Leak>,
    /// The labels that are still needed, under `label`.
    pub worklists: Vec<Worklist>,
}

impl Outcome {
    /// How the job ended.
    pub fn status(&self) -> Status {
        let of_finding = |finding: &Diagnostic| {
            if finding.rule.stops_the_job() {
                Status::Stopped
            } else {
                Status::Failed
            }
        };
        let of_claim = |claim: &Claim| match claim.verdict {
            Some(Verdict::Inconclusive)
                if claim
                    .requirement
                    .as_ref()
                    .is_some_and(|required| !required.warns) =>
            {
                Status::Inconclusive
            }
            Some(Verdict::Withheld | Verdict::Fail | Verdict::Void) => Status::Failed,
            _ => Status::Passed,
        };
        let findings = self
            .diagnostics
            .iter()
            .filter(|finding| finding.is_live_error())
            .map(of_finding);
        findings
            .chain(self.claims.iter().map(of_claim))
            .max()
            .unwrap_or(Status::Passed)
    }

    /// Whether any warning is not waived.
    pub fn has_warnings(&self) -> bool {
        self.diagnostics
            .iter()
            .any(|finding| finding.severity() == Severity::Warning && finding.waiver.is_none())
    }
}

/// The set-up of an evaluation.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Design {
    /// Every split, in plan order.
    pub splits: Vec<SplitDesign>,
    /// Every transform and predictor, in plan order.
    pub steps: Vec<StepDesign>,
    /// Each metric's name, and its declaration as the plan spells it.
    pub metrics: Vec<(String, String)>,
    /// Every pair of splits that must be apart.
    pub boundaries: Vec<BoundaryDesign>,
}

/// A split.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SplitDesign {
    /// Its name.
    pub name: String,
    /// Its dataset's name.
    pub dataset: String,
    /// Whom its cases are drawn from.
    pub population: Option<String>,
    /// What was drawn independently, as the plan spells it. `None` where each case is a unit.
    pub unit: Option<String>,
    /// The cases that were read, if it was.
    pub cases: Option<u64>,
    /// The units in them, if they were counted.
    pub units: Option<u64>,
    /// The cases that `exclude leaked` drops.
    pub excluded: u64,
}

/// A transform or a predictor.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct StepDesign {
    /// Its name.
    pub name: String,
    /// False for a transform.
    pub is_predictor: bool,
    /// The steps that it uses.
    pub uses: Vec<String>,
    /// What it learned from directly.
    pub lessons: Vec<LessonDesign>,
}

/// One way in which a step learned from a split.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LessonDesign {
    /// The split's name.
    pub split: String,
    /// `fitted`, `cross-fitted`, `selected` or `tuned`.
    pub verb: &'static str,
    /// The statement as the plan spells it.
    pub statement: String,
    /// The rules of the unwaived errors by which this lesson spoils a claim.
    pub leaks: Vec<Rule>,
}

/// Two splits that must be apart.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct BoundaryDesign {
    /// The split that was learned from.
    pub learned: String,
    /// The split that is measured on.
    pub held_out: String,
    /// What the data was compared on: `cases`, `units`, `times`, `texts`. Empty where the boundary is only declared.
    pub verified: Vec<&'static str>,
    /// The rules that found a leak across it, whether it was refused, waived or excluded.
    pub leaks: Vec<Rule>,
}

/// A run's place in a split's budget.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Look {
    /// The split's name.
    pub split: String,
    /// The team's promise.
    pub mode: BudgetMode,
    /// Which look this is, from 1. It is 0 under `looks unlimited`.
    pub number: u64,
    /// The looks taken so far.
    pub taken: u64,
    /// The looks allowed.
    pub budget: u64,
    /// Whether this run added to the ledger, which should then be committed.
    pub is_newly_recorded: bool,
    /// Where the budget was raised after a look: the confidence that remains for all the looks together.
    pub confidence_left: Option<f64>,
}

/// A file that was read.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Input {
    /// Its path, as the plan would spell it.
    pub name: String,
    /// Its size.
    pub bytes: u64,
    /// Its SHA-256 in hex, in a detailed run.
    pub sha256: Option<String>,
}

/// A held-out case that crosses a boundary.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Leak {
    /// How it does.
    pub rule: Rule,
    /// The held-out split.
    pub split: String,
    /// The case, and a row on the other side.
    pub rows: Example,
}
