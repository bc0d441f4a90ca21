//! Predictors and transforms.

use super::names::Kind;
use super::resolve::{Resolver, Seen};
use crate::diagnostic::Span;
use crate::syntax::tree::{
    self, Block, Column, Expr, FilePattern, Grouping, Name, Number, ResultsStatement, Spanned,
    StepStatement,
};

/// Extensions of files that cannot be a harness's log, which would bring its own ids and candidates.
const PLAIN_TABLES: [&str; 3] = [".csv", ".tsv", ".parquet"];

#[derive(Debug, Default)]
pub struct Step {
    pub name: String,
    pub span: Span,
    pub is_predictor: bool,
    pub uses: Vec<Spanned<usize>>,
    pub lessons: Vec<Lesson>,
    pub features: Vec<Spanned<Column>>,
    pub class: Option<Spanned<Class>>,
    pub results: Vec<Results>,
    pub observed: Vec<Observed>,
    pub broken: bool,
}

/// One way in which a step learned from one split.
#[derive(Debug)]
pub struct Lesson {
    pub split: usize,
    pub how: Learning,
    pub span: Span,
}

#[derive(Debug)]
pub enum Learning {
    Fit,
    CrossFit(CrossFit),
    /// `among` is `None` for `all`; `by` is a metric.
    Select {
        among: Option<f64>,
        by: Option<usize>,
    },
    Tune,
}

#[derive(Debug)]
pub struct CrossFit {
    pub folds: Grouping,
    pub rolling: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Class {
    Finite(f64),
    Vc(u64),
}

#[derive(Debug, Default)]
pub struct Results {
    pub splits: Vec<usize>,
    pub files: Vec<FilePattern>,
    pub labels: Vec<FilePattern>,
    pub id: Option<Vec<Spanned<Column>>>,
    pub by_row_order: Option<Span>,
    pub filter: Option<Expr>,
    pub repeat: Option<Spanned<Column>>,
    pub candidate: Option<Spanned<Column>>,
    pub named: Option<Spanned<String>>,
    pub missing_worst: bool,
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub struct Observed {
    pub metric: usize,
    pub split: usize,
    pub count: u64,
    pub of: u64,
    pub span: Span,
}

impl Learning {
    pub fn verb(&self) -> &'static str {
        match self {
            Self::Fit => "fitted",
            Self::CrossFit(_) => "cross-fitted",
            Self::Select { .. } => "selected",
            Self::Tune => "tuned",
        }
    }
}

impl CrossFit {
    pub fn has_same_folds(&self, other: &Self) -> bool {
        self.rolling == other.rolling && self.folds.to_string() == other.folds.to_string()
    }
}

impl Step {
    pub fn results_on(&self, split: usize) -> Option<&Results> {
        self.results
            .iter()
            .find(|results| results.splits.contains(&split))
    }

    pub fn observed_on(&self, metric: usize, split: usize) -> Option<&Observed> {
        self.observed
            .iter()
            .find(|observed| (observed.metric, observed.split) == (metric, split))
    }

    pub fn lessons_on(&self, split: usize) -> impl Iterator<Item = &Lesson> {
        self.lessons
            .iter()
            .filter(move |lesson| lesson.split == split)
    }

    pub fn cross_fit_on(&self, split: usize) -> Option<(&CrossFit, Span)> {
        self.lessons_on(split).find_map(|lesson| match &lesson.how {
            Learning::CrossFit(cross_fit) => Some((cross_fit, lesson.span)),
            _ => None,
        })
    }

    /// The `select … by` that picks among the candidates in the results, with its metric.
    pub fn chooser(&self) -> Option<(&Lesson, usize)> {
        self.lessons.iter().find_map(|lesson| match lesson.how {
            Learning::Select {
                by: Some(metric), ..
            } => Some((lesson, metric)),
            _ => None,
        })
    }
}

impl Results {
    pub fn is_plain_table(&self) -> bool {
        self.files.iter().all(|file| {
            let name = file.pattern.to_lowercase();
            let name = name.trim_end_matches(".gz").trim_end_matches(".zst");
            PLAIN_TABLES
                .iter()
                .any(|extension| name.ends_with(extension))
        })
    }
}

impl Resolver<'_> {
    pub(super) fn step(&mut self, block: &Block<StepStatement>, is_predictor: bool) {
        let errors_before = self.errors.len();
        let mut step = Step {
            name: block.name.value.clone(),
            span: block.name.span,
            is_predictor,
            ..Step::default()
        };
        let mut seen = Seen::new();
        for statement in &block.statements {
            self.step_statement(statement, &mut step, &mut seen);
        }
        if !block.broken && self.errors.len() == errors_before {
            self.check_candidates(&step);
            for results in &step.results {
                results
                    .splits
                    .iter()
                    .for_each(|&split| self.check_join(results, split));
            }
        }
        step.broken = block.broken || self.errors.len() > errors_before;
        self.plan.steps.push(step);
    }

    fn step_statement(
        &mut self,
        statement: &Spanned<StepStatement>,
        step: &mut Step,
        seen: &mut Seen,
    ) {
        let span = statement.span;
        match &statement.value {
            StepStatement::Uses(names) => {
                for name in names {
                    step.uses
                        .extend(self.refer(Kind::Step, name).map(|value| Spanned {
                            value,
                            span: name.span,
                        }));
                }
            }
            StepStatement::Fit(splits) => splits
                .iter()
                .for_each(|split| self.lesson(step, split, Learning::Fit, span)),
            StepStatement::Tune(splits) => splits
                .iter()
                .for_each(|split| self.lesson(step, split, Learning::Tune, span)),
            StepStatement::CrossFit {
                split,
                folds,
                rolling,
            } => {
                self.once(seen, &format!("cross_fit on {}", split.value), span);
                self.lesson(
                    step,
                    split,
                    Learning::CrossFit(CrossFit {
                        folds: folds.clone(),
                        rolling: *rolling,
                    }),
                    span,
                );
            }
            StepStatement::Select { among, split, by } => {
                let among = among
                    .as_ref()
                    .map(|factors| self.product(factors, "the size of a search"));
                let by = by.as_ref().and_then(|metric| {
                    self.once(seen, "select … by", span);
                    self.refer(Kind::Metric, metric)
                });
                self.lesson(step, split, Learning::Select { among, by }, span);
            }
            StepStatement::Features(columns) => step.features.extend(columns.iter().cloned()),
            _ if !step.is_predictor => {
                let message = format!(
                    "`{}` is a transform, which has no class or results of its own",
                    step.name
                );
                let help = format!(
                    "move this line to the predictor that uses it, or declare `predictor {}`",
                    step.name
                );
                self.invalid(span, message, help);
            }
            StepStatement::Class(class) => {
                self.once(seen, "class", span);
                step.class = Some(Spanned {
                    value: self.class(class),
                    span,
                });
            }
            StepStatement::Results {
                splits,
                files,
                options,
            } => {
                let span = Span::new(
                    span.start,
                    files.last().map_or(span.end, |file| file.span.end),
                );
                let mut results = Results {
                    files: files.clone(),
                    span,
                    ..Results::default()
                };
                for split in splits {
                    self.once(seen, &format!("results on {}", split.value), split.span);
                    results.splits.extend(self.refer(Kind::Split, split));
                }
                self.results_options(options, &mut results);
                step.results.push(results);
            }
            StepStatement::Observed {
                metric,
                split,
                count,
                of,
            } => {
                self.once(
                    seen,
                    &format!("observed {} on {}", metric.value, split.value),
                    span,
                );
                step.observed
                    .extend(self.observed(metric, split, (count, of), span));
            }
        }
    }

    fn lesson(&mut self, step: &mut Step, split: &Name, how: Learning, span: Span) {
        step.lessons
            .extend(
                self.refer(Kind::Split, split)
                    .map(|split| Lesson { split, how, span }),
            );
    }

    fn class(&mut self, class: &tree::Class) -> Class {
        match class {
            tree::Class::Finite(factors) => {
                Class::Finite(self.product(factors, "the size of a class"))
            }
            tree::Class::Thresholds => Class::Vc(1),
            tree::Class::Vc(dimension) | tree::Class::HomogeneousHalfspaces(dimension) => {
                Class::Vc(self.whole(dimension, 1, "a dimension"))
            }
            tree::Class::Halfspaces(dimension) => {
                Class::Vc(self.whole(dimension, 1, "a dimension") + 1)
            }
        }
    }

    fn observed(
        &mut self,
        metric: &Name,
        split: &Name,
        counts: (&Number, &Number),
        span: Span,
    ) -> Option<Observed> {
        let (count, of) = (
            self.whole(counts.0, 0, "a count"),
            self.whole(counts.1, 1, "a number of cases"),
        );
        if count > of && counts.1.value >= 1.0 {
            let help =
                format!("the count comes first and the number of cases second: `{of} of {count}`");
            self.invalid(
                counts.0.span.to(counts.1.span),
                format!("{count} of {of} is more than all of them"),
                help,
            );
        }
        let (index, split) = (
            self.refer(Kind::Metric, metric),
            self.refer(Kind::Split, split),
        );
        let declared = &self.plan.metrics[index?];
        if !declared.broken
            && (!declared.is_yes_no()
                || declared.summary().is_some()
                || declared.assisted.is_some())
        {
            let message = format!(
                "`{}` is not a plain yes/no metric, so a count cannot stand for it",
                metric.value
            );
            self.invalid(
                metric.span,
                message,
                "give the value of each case with `results on …` instead",
            );
        }
        Some(Observed {
            metric: index?,
            split: split?,
            count,
            of,
            span,
        })
    }

    fn results_options(&mut self, options: &[Spanned<ResultsStatement>], results: &mut Results) {
        let mut seen = Seen::new();
        for &Spanned { ref value, span } in options {
            let statement = match value {
                ResultsStatement::Id(columns) => {
                    results.id = Some(columns.clone());
                    "id"
                }
                ResultsStatement::ByRowOrder => {
                    results.by_row_order = Some(span);
                    "by row order"
                }
                ResultsStatement::Where(filter) => {
                    results.filter = Some(self.filter(filter, span, &mut seen));
                    continue;
                }
                ResultsStatement::Repeat(column) => {
                    results.repeat = Some(column.clone());
                    "repeat"
                }
                ResultsStatement::Candidate { column, named } => {
                    (results.candidate, results.named) = (Some(column.clone()), named.clone());
                    "candidate"
                }
                ResultsStatement::Labels(files) => {
                    results.labels = files.clone();
                    "labels"
                }
                ResultsStatement::MissingWorst => {
                    results.missing_worst = true;
                    "missing worst"
                }
            };
            self.once(&mut seen, statement, span);
        }
    }

    fn check_candidates(&mut self, step: &Step) {
        for results in &step.results {
            if let (Some(column), None, None) = (&results.candidate, &results.named, step.chooser())
            {
                let (column, span) = (&column.value, column.span);
                let split = results
                    .splits
                    .first()
                    .map_or("SPLIT", |&split| &self.plan.splits[split].name);
                let help = format!(
                    "add `select among all on {split} by METRIC` to take the best, or name one with `candidate {column} = \"…\"`"
                );
                self.invalid(
                    span,
                    format!("nothing says which `{column}` is `{}`", step.name),
                    help,
                );
            }
        }
        for lesson in &step.lessons {
            let countable =
                |results: &Results| results.candidate.is_some() || !results.is_plain_table();
            if matches!(lesson.how, Learning::Select { among: None, .. })
                && !step.results_on(lesson.split).is_some_and(countable)
            {
                let split = &self.plan.splits[lesson.split].name;
                let message = format!(
                    "`{}` has no candidates on `{split}` for `all` to count",
                    step.name
                );
                let help = format!(
                    "give the number of candidates, or add `results on {split} \"…\" {{ candidate COLUMN }}`"
                );
                self.invalid(lesson.span, message, help);
            }
        }
    }

    fn check_join(&mut self, results: &Results, split: usize) {
        let split = &self.plan.splits[split];
        let (name, case_id) = (&split.name, split.roles.id.as_ref());
        let has_id = case_id.is_some() || results.id.is_some();
        let fault = match (results.by_row_order, &results.id, case_id) {
            _ if split.broken => return,
            (Some(span), ..) if results.repeat.is_some() || results.id.is_some() => (
                span,
                "results joined by row order cannot also have an `id` or repeats".into(),
                "remove `by row order`, and give the cases and the results an `id` column".into(),
            ),
            (None, _, None) if split.has_file() => (
                results.span,
                format!("nothing says which case of `{name}` each of these results belongs to"),
                "add `id COLUMN` to the dataset, or `{ by row order }` to the results if both files are in the same order".into(),
            ),
            (_, Some(columns), Some(id)) if columns.len() != id.columns.len() => (
                results.span,
                format!("the id of these results and the id of `{name}` have different numbers of columns"),
                "list the same columns, in the same order, in both `id` statements".into(),
            ),
            _ if results.repeat.is_some() && !has_id && results.is_plain_table() => (
                results.span,
                "nothing says which rows are repeats of the same case".into(),
                format!("add `id COLUMN` to the dataset of `{name}`"),
            ),
            _ => return,
        };
        let (span, message, help): (Span, String, String) = fault;
        self.invalid(span, message, help);
    }
}
