//! Datasets and their splits.

use super::Scope;
use super::resolve::{Resolver, Seen};
use crate::diagnostic::Span;
use crate::syntax::tree::{
    Block, Column, DatasetStatement, Expr, FilePattern, Grouping, Instant, Looks, Role, Spanned,
    SplitStatement,
};

const DEFAULT_SIMILARITY: f64 = 0.8;

#[derive(Debug, Default)]
pub struct Dataset {
    pub name: String,
    pub span: Span,
    pub population: Option<String>,
    pub label: Option<Spanned<Column>>,
    pub hindsight: Vec<Spanned<Column>>,
    pub divided: Option<Divided>,
}

#[derive(Clone, Copy, Debug)]
pub struct Divided {
    pub by_unit: bool,
    pub by_time: bool,
    pub span: Span,
}

#[derive(Debug, Default)]
pub struct Split {
    pub name: String,
    pub span: Span,
    pub dataset: usize,
    /// The dataset's, with the split's overrides.
    pub roles: Roles,
    pub filter: Option<Expr>,
    pub period: Option<Period>,
    pub size: Option<Size>,
    pub exclude_leaked: Option<Span>,
    pub budget: Budget,
    pub broken: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Roles {
    /// Empty where the cases come from the results.
    pub files: Vec<FilePattern>,
    /// Files of trusted labels, joined to the cases by id.
    pub labels: Vec<FilePattern>,
    pub id: Option<Id>,
    pub unit: Option<Unit>,
    pub time: Option<Time>,
    pub text: Option<Text>,
}

#[derive(Clone, Debug)]
pub struct Id {
    pub columns: Vec<Spanned<Column>>,
    pub per_split: bool,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Unit {
    pub grouping: Grouping,
    pub weighted_up_to: Option<u64>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Time {
    pub column: Spanned<Column>,
    pub format: Option<String>,
    /// In microseconds.
    pub gap: i64,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Text {
    pub columns: Vec<Spanned<Column>>,
    pub similarity: Option<f64>,
    pub span: Span,
}

/// From the first instant up to, not including, the second. An open end is the extreme of the type.
#[derive(Clone, Copy, Debug)]
pub struct Period {
    pub from: Instant,
    pub until: Instant,
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub struct Size {
    pub cases: u64,
    pub units: Option<u64>,
    pub span: Span,
}

/// How often a split's results may be looked at.
#[derive(Clone, Copy, Debug)]
pub struct Budget {
    pub looks: u64,
    pub mode: BudgetMode,
    pub span: Option<Span>,
}

/// What a team promises about its looks at a split.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BudgetMode {
    /// No predictor or claim is shaped by an earlier look.
    Fixed,
    /// Nobody sees more than "pass or not", and the split retires at its first pass.
    UntilPass,
    /// Nobody sees more than "pass or not".
    Adaptive,
    /// A regression suite: nothing is recorded.
    Unlimited,
}

impl BudgetMode {
    /// Whether only "pass or not" may show.
    pub fn is_one_bit(self) -> bool {
        matches!(self, Self::UntilPass | Self::Adaptive)
    }
}

impl Default for Budget {
    fn default() -> Self {
        Self {
            looks: 1,
            mode: BudgetMode::Fixed,
            span: None,
        }
    }
}

impl Budget {
    /// The log of how many runs the confidence is shared among.
    ///
    /// Until a pass, every history is a run of failures, so N looks are N fixed predictors. An
    /// adaptive team may branch on each bit, and the tree of its choices has 2^N − 1 nodes.
    pub fn ln_price(&self) -> f64 {
        let looks = self.looks as f64;
        match self.mode {
            BudgetMode::Fixed | BudgetMode::UntilPass => looks.ln(),
            BudgetMode::Adaptive => looks * std::f64::consts::LN_2 + (-(-looks).exp2()).ln_1p(),
            BudgetMode::Unlimited => 0.0,
        }
    }

    /// The statement that asks for this budget.
    pub fn statement(&self) -> String {
        match self.mode {
            BudgetMode::Fixed => format!("looks {}", self.looks),
            BudgetMode::UntilPass => format!("looks {} until pass", self.looks),
            BudgetMode::Adaptive => format!("looks {} adaptive", self.looks),
            BudgetMode::Unlimited => "looks unlimited".into(),
        }
    }
}

impl Split {
    pub fn has_file(&self) -> bool {
        !self.roles.files.is_empty()
    }

    /// The `unit`, unless the planned size says that each holds one case.
    pub fn clustered_by(&self) -> Option<&Unit> {
        self.roles
            .unit
            .as_ref()
            .filter(|_| self.size.is_none_or(|size| size.units != Some(size.cases)))
    }

    /// The most that one unit may weigh.
    pub fn weight_cap(&self) -> f64 {
        self.roles
            .unit
            .as_ref()
            .and_then(|unit| unit.weighted_up_to)
            .map_or(1.0, |cap| cap as f64)
    }

    /// The most units that the planned size allows.
    pub fn planned_units(&self) -> Option<u64> {
        self.size.map(|size| size.units.unwrap_or(size.cases))
    }

    /// The gap to keep from another split, in microseconds: the longer of the two.
    pub fn gap_from(&self, other: &Self) -> i64 {
        [self, other]
            .iter()
            .filter_map(|split| split.roles.time.as_ref())
            .map(|time| time.gap)
            .max()
            .unwrap_or(0)
    }

    /// From what similarity a text is near one of another split: the stricter of those declared.
    pub fn similarity_to(&self, other: &Self) -> f64 {
        let declared = [self, other]
            .into_iter()
            .filter_map(|split| split.roles.text.as_ref()?.similarity);
        declared.reduce(f64::min).unwrap_or(DEFAULT_SIMILARITY)
    }

    /// Everything that picks the split's cases out of its files, free of layout.
    pub fn selection(&self) -> String {
        let filter = self.filter.as_ref().map(|filter| filter.value.to_string());
        let time = self.roles.time.as_ref().map(|time| &time.column.value);
        let period = self
            .period
            .zip(time)
            .map(|(period, time)| format!("{time} {}..{}", period.from, period.until));
        format!(
            "{};{}",
            filter.unwrap_or_default(),
            period.unwrap_or_default()
        )
    }

    pub fn time_format(&self) -> Option<&str> {
        self.roles
            .time
            .as_ref()
            .and_then(|time| time.format.as_deref())
    }
}

impl Resolver<'_> {
    pub(super) fn dataset(&mut self, block: &Block<DatasetStatement>) {
        let errors_before = self.errors.len();
        let index = self.plan.datasets.len();
        let mut dataset = Dataset {
            name: block.name.value.clone(),
            span: block.name.span,
            ..Dataset::default()
        };
        let (mut roles, mut seen) = (Roles::default(), Seen::new());
        for &Spanned { ref value, span } in &block.statements {
            match value {
                DatasetStatement::Population(text) => {
                    self.once(&mut seen, "population", span);
                    dataset.population = Some(text.clone());
                }
                DatasetStatement::Role(role) => self.role(role, span, &mut roles, &mut seen),
                DatasetStatement::Label(column) => {
                    self.once(&mut seen, "label", span);
                    dataset.label = Some(column.clone());
                }
                DatasetStatement::Hindsight(columns) => {
                    dataset.hindsight.extend(columns.iter().cloned())
                }
                &DatasetStatement::Divided { by_unit, by_time } => {
                    self.once(&mut seen, "divided", span);
                    dataset.divided = Some(Divided {
                        by_unit,
                        by_time,
                        span,
                    });
                }
                DatasetStatement::Allow(_) | DatasetStatement::Split(_) => {}
            }
        }
        let broken = block.broken || self.errors.len() > errors_before;
        for statement in &block.statements {
            match &statement.value {
                DatasetStatement::Split(split) => self.split(split, index, roles.clone(), broken),
                DatasetStatement::Allow(allow) => {
                    self.waiver(allow, Scope::Dataset(index), statement.span)
                }
                _ => {}
            }
        }
        self.plan.datasets.push(dataset);
    }

    fn split(&mut self, block: &Block<SplitStatement>, dataset: usize, roles: Roles, broken: bool) {
        let errors_before = self.errors.len();
        let (name, span) = (block.name.value.clone(), block.name.span);
        let mut split = Split {
            name,
            span,
            dataset,
            roles,
            ..Split::default()
        };
        let mut seen = Seen::new();
        for &Spanned { ref value, span } in &block.statements {
            match value {
                SplitStatement::Role(role) => self.role(role, span, &mut split.roles, &mut seen),
                SplitStatement::Where(filter) => {
                    split.filter = Some(self.filter(filter, span, &mut seen))
                }
                SplitStatement::Period { from, until } => {
                    self.once(&mut seen, "period", span);
                    let from = from.as_ref().map_or(Instant::MIN, |from| from.value);
                    let until = until.as_ref().map_or(Instant::MAX, |until| until.value);
                    if from >= until {
                        let help = "put the earlier date first; the second date is not included";
                        self.invalid(
                            span,
                            format!("the period of `{}` is empty", split.name),
                            help,
                        );
                    }
                    split.period = Some(Period { from, until, span });
                }
                SplitStatement::Size { cases, units } => {
                    self.once(&mut seen, "size", span);
                    let cases = self.whole(cases, 1, "a size");
                    let units = units
                        .as_ref()
                        .map(|units| self.whole(units, 1, "a number of units"));
                    split.size = Some(Size { cases, units, span });
                }
                SplitStatement::ExcludeLeaked => {
                    self.once(&mut seen, "exclude leaked", span);
                    split.exclude_leaked = Some(span);
                }
                SplitStatement::Looks(looks) => {
                    self.once(&mut seen, "looks", span);
                    split.budget = self.budget(looks, span);
                }
            }
        }
        if !broken && !block.broken && self.errors.len() == errors_before {
            self.check_split(&split);
        }
        split.broken = broken || block.broken || self.errors.len() > errors_before;
        self.plan.splits.push(split);
    }

    fn check_split(&mut self, split: &Split) {
        let name = &split.name;
        if let (Some(period), None) = (split.period, &split.roles.time) {
            let message = format!("`{name}` has a period, but no time column to select by");
            self.invalid(period.span, message, "add `time COLUMN` to the dataset");
        }
        if let Some(Size {
            cases,
            units: Some(units),
            span,
        }) = split.size
        {
            if units > cases {
                let message = format!("`{name}` cannot have more units than cases");
                self.invalid(
                    span,
                    message,
                    format!("cases come first: `size {units} in {cases} units`"),
                );
            } else if units < cases && split.roles.unit.is_none() {
                let message =
                    format!("`{name}` has several cases in a unit, but no column says which");
                self.invalid(span, message, "add `unit COLUMN` to the dataset");
            }
        }
    }

    fn budget(&mut self, looks: &Looks, span: Span) -> Budget {
        let (mode, count) = match looks {
            Looks::Fixed(count) => (BudgetMode::Fixed, Some(count)),
            Looks::UntilPass(count) => (BudgetMode::UntilPass, Some(count)),
            Looks::Adaptive(count) => (BudgetMode::Adaptive, Some(count)),
            Looks::Unlimited => (BudgetMode::Unlimited, None),
        };
        Budget {
            looks: count.map_or(1, |count| self.whole(count, 1, "a number of looks")),
            mode,
            span: Some(span),
        }
    }

    fn role(&mut self, role: &Role, span: Span, roles: &mut Roles, seen: &mut Seen) {
        let statement = match role {
            Role::File(files) => {
                roles.files = files.clone();
                "file"
            }
            Role::Labels(files) => {
                roles.labels = files.clone();
                "labels"
            }
            Role::Id { columns, per_split } => {
                roles.id = Some(Id {
                    columns: columns.clone(),
                    per_split: *per_split,
                    span,
                });
                "id"
            }
            Role::Unit {
                grouping,
                weighted_up_to,
            } => {
                let weighted_up_to = weighted_up_to
                    .as_ref()
                    .map(|cap| self.whole(cap, 1, "the most cases in a unit"));
                roles.unit = Some(Unit {
                    grouping: grouping.clone(),
                    weighted_up_to,
                    span,
                });
                "unit"
            }
            Role::Time {
                column,
                format,
                gap,
            } => {
                let format = format.as_ref().map(|format| format.value.clone());
                // A split that only renames the column must not lose the dataset's gap.
                let gap = gap
                    .as_ref()
                    .map(|gap| gap.value)
                    .or(roles.time.as_ref().map(|time| time.gap));
                roles.time = Some(Time {
                    column: column.clone(),
                    format,
                    gap: gap.unwrap_or(0),
                    span,
                });
                "time"
            }
            Role::Text {
                columns,
                similarity,
            } => {
                let inherited = roles.text.as_ref().and_then(|text| text.similarity);
                let similarity = similarity
                    .as_ref()
                    .map(|share| self.share(share, "a similarity"))
                    .or(inherited);
                roles.text = Some(Text {
                    columns: columns.clone(),
                    similarity,
                    span,
                });
                "text"
            }
        };
        self.once(seen, statement, span);
    }
}
