//! A plan as it was written. Nothing here is resolved or checked.

use crate::diagnostic::Span;

#[derive(Clone, Debug, Default)]
pub struct Tree {
    pub declarations: Vec<Spanned<Declaration>>,
    pub comments: Vec<Span>,
}

/// A piece of the tree and its text, without surrounding space or comments.
#[derive(Clone, Debug)]
pub struct Spanned<T> {
    pub value: T,
    pub span: Span,
}

pub type Name = Spanned<String>;

/// `20%` is held as 0.2. Always finite.
pub type Number = Spanned<f64>;

/// Microseconds since the Unix epoch.
pub type Instant = i64;

#[derive(Clone, Debug)]
pub enum Declaration {
    Confidence {
        level: Number,
        per_claim: bool,
    },
    Dataset(Block<DatasetStatement>),
    Transform(Block<StepStatement>),
    Predictor(Block<StepStatement>),
    Metric(Box<Metric>),
    /// A `loss` or `score` with a syntax error, which still declares its name.
    BrokenMetric(Name),
    Gate(Block<GateStatement>),
    Report {
        metric: Name,
        predictor: Name,
        splits: Vec<Name>,
    },
    Separate {
        learned: Name,
        held_out: Name,
    },
    Allow(Allow),
}

#[derive(Clone, Debug)]
pub struct Block<S> {
    pub name: Name,
    /// The statements that parsed.
    pub statements: Vec<Spanned<S>>,
    /// Whether a syntax error lies inside, at any depth.
    pub broken: bool,
}

#[derive(Clone, Debug)]
pub enum DatasetStatement {
    Population(String),
    Role(Role),
    Label(Spanned<Column>),
    Hindsight(Vec<Spanned<Column>>),
    /// Neither for `divided randomly`.
    Divided {
        by_unit: bool,
        by_time: bool,
    },
    Split(Block<SplitStatement>),
    Allow(Allow),
}

/// The statements that a split may override.
#[derive(Clone, Debug)]
pub enum Role {
    File(Vec<FilePattern>),
    Labels(Vec<FilePattern>),
    Id {
        columns: Vec<Spanned<Column>>,
        per_split: bool,
    },
    Unit {
        grouping: Grouping,
        weighted_up_to: Option<Number>,
    },
    /// The gap is in microseconds.
    Time {
        column: Spanned<Column>,
        format: Option<Spanned<String>>,
        gap: Option<Spanned<i64>>,
    },
    Text {
        columns: Vec<Spanned<Column>>,
        similarity: Option<Number>,
    },
}

#[derive(Clone, Debug)]
pub enum SplitStatement {
    Role(Role),
    Where(Expr),
    Period {
        from: Option<Spanned<Instant>>,
        until: Option<Spanned<Instant>>,
    },
    Size {
        cases: Number,
        units: Option<Number>,
    },
    ExcludeLeaked,
    Looks(Looks),
}

#[derive(Clone, Debug)]
pub enum Looks {
    Fixed(Number),
    UntilPass(Number),
    Adaptive(Number),
    Unlimited,
}

#[derive(Clone, Debug)]
pub enum StepStatement {
    Uses(Vec<Name>),
    Fit(Vec<Name>),
    CrossFit {
        split: Name,
        folds: Grouping,
        rolling: bool,
    },
    /// `among` holds the factors of the search size, and is `None` for `all`.
    Select {
        among: Option<Vec<Number>>,
        split: Name,
        by: Option<Name>,
    },
    Tune(Vec<Name>),
    Features(Vec<Spanned<Column>>),
    Class(Class),
    Results {
        splits: Vec<Name>,
        files: Vec<FilePattern>,
        options: Vec<Spanned<ResultsStatement>>,
    },
    Observed {
        metric: Name,
        split: Name,
        count: Number,
        of: Number,
    },
}

#[derive(Clone, Debug)]
pub enum Class {
    /// The factors of the class's size.
    Finite(Vec<Number>),
    Vc(Number),
    Thresholds,
    Halfspaces(Number),
    HomogeneousHalfspaces(Number),
}

#[derive(Clone, Debug)]
pub enum ResultsStatement {
    Id(Vec<Spanned<Column>>),
    ByRowOrder,
    Where(Expr),
    Repeat(Spanned<Column>),
    Candidate {
        column: Spanned<Column>,
        named: Option<Spanned<String>>,
    },
    Labels(Vec<FilePattern>),
    MissingWorst,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MetricKind {
    Loss,
    Score,
}

#[derive(Clone, Debug)]
pub struct Metric {
    pub kind: MetricKind,
    pub name: Name,
    pub range: Option<(Number, Number)>,
    pub floor: Option<Number>,
    /// `f1(…)`, `all(…)` and the like are plain calls here.
    pub value: Option<Expr>,
    pub per_unit: Option<Span>,
    pub filter: Option<Expr>,
    pub assisted: Option<Spanned<Assisted>>,
}

#[derive(Clone, Debug)]
pub struct Assisted {
    pub judge: Expr,
    pub units: Number,
}

#[derive(Clone, Debug)]
pub enum GateStatement {
    Require(Box<Require>),
    OnInconclusiveWarn,
    Where(Expr),
    /// Listed numbers and yes/no literals are held as they were spelled.
    ForEach {
        column: Spanned<Column>,
        values: Option<Vec<Spanned<String>>>,
    },
    Using(Using),
    Expect {
        value: Number,
        sd: Option<Number>,
        differing: Option<Number>,
        agreement: Option<Number>,
        power: Option<Number>,
    },
    Allow(Allow),
}

#[derive(Clone, Debug)]
pub struct Require {
    pub sample: bool,
    pub subject: Applied,
    pub baseline: Option<Applied>,
    /// One of `<`, `<=`, `>` and `>=`.
    pub operator: Spanned<Comparison>,
    pub threshold: Number,
    pub split: Name,
}

/// `METRIC(PREDICTOR)`.
#[derive(Clone, Debug)]
pub struct Applied {
    pub metric: Name,
    pub predictor: Name,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Using {
    Exact,
    Hoeffding,
    HoeffdingOneSided,
    Rademacher,
}

#[derive(Clone, Debug)]
pub struct Allow {
    pub rule: Name,
    pub up_to: Option<Number>,
    pub reason: Spanned<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FilePattern {
    pub pattern: String,
    pub latest: bool,
    pub span: Span,
}

/// A column, or the day, week or month of a time column.
#[derive(Clone, Debug)]
pub struct Grouping {
    pub column: Spanned<Column>,
    pub calendar: Option<Calendar>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Calendar {
    Day,
    Week,
    Month,
}

/// A column name, or a path into nested data. It starts with a key.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Column(pub Vec<PathStep>);

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum PathStep {
    Key(String),
    Index(usize),
    /// `[*]`.
    Every,
}

impl Column {
    pub fn named(name: &str) -> Self {
        Self(vec![PathStep::Key(name.into())])
    }

    /// The path as one name with no backticks, as a flat table would head it.
    pub fn whole_name(&self) -> String {
        let mut name = String::new();
        for (position, step) in self.0.iter().enumerate() {
            match step {
                PathStep::Key(key) if position == 0 => name += key,
                PathStep::Key(key) => name += &format!(".{key}"),
                PathStep::Index(index) => name += &format!("[{index}]"),
                PathStep::Every => name += "[*]",
            }
        }
        name
    }
}

pub type Expr = Spanned<ExprKind>;

/// Runs of operators are flat lists, so that depth follows nesting and never length.
/// Parentheses leave no node.
#[derive(Clone, Debug)]
pub enum ExprKind {
    /// `digits` is the spelling without underscores, for integers too long for a float.
    Number {
        value: f64,
        digits: String,
    },
    Text(String),
    Bool(bool),
    Date(Instant),
    Column(Column),
    Not(Box<Expr>),
    Negate(Box<Expr>),
    And(Vec<Expr>),
    Or(Vec<Expr>),
    Compare(Box<Expr>, Comparison, Box<Expr>),
    In(Box<Expr>, Vec<Expr>),
    /// Operators of one precedence, applied from the left.
    Arithmetic(Box<Expr>, Vec<(Operator, Expr)>),
    Power(Box<Expr>, Box<Expr>),
    /// `if … then …`, each `else if … then …`, and the last `else`.
    If(Vec<(Expr, Expr)>, Box<Expr>),
    Call(Name, Vec<Expr>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
}
