//! The types of expressions.

use super::resolve::{Resolver, Seen};
use crate::diagnostic::wording::{counted, listed, nearest, quoted};
use crate::diagnostic::{Diagnostic, Rule, Span};
use crate::syntax::tree::{Column, Comparison, Expr, ExprKind, Name, Spanned};

/// Functions that summarize many results, and so make up the whole of a metric.
const SUMMARIES: [&str; 5] = ["f1", "macro_f1", "auc", "all", "any"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Type {
    YesNo,
    Number,
    Text,
    Date,
    /// Whatever a column holds, which only the data shows.
    Cell,
}

impl Type {
    fn noun(self) -> &'static str {
        match self {
            Self::YesNo => "a yes/no value",
            Self::Number => "a number",
            Self::Text => "text",
            Self::Date => "a date",
            Self::Cell => "a column",
        }
    }

    fn fits(self, wanted: Self) -> bool {
        self == wanted
            || self == Self::Cell
            || wanted == Self::Cell
            || (self, wanted) == (Self::YesNo, Self::Number)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Function {
    Abs,
    Min,
    Max,
    Ln,
    Lower,
    Trim,
    Contains,
    Length,
    Empty,
}

struct Signature {
    function: Function,
    name: &'static str,
    arguments: std::ops::RangeInclusive<usize>,
    takes: Type,
    gives: Type,
}

const fn signature(
    function: Function,
    name: &'static str,
    least: usize,
    most: usize,
    takes: Type,
    gives: Type,
) -> Signature {
    Signature {
        function,
        name,
        arguments: least..=most,
        takes,
        gives,
    }
}

const SIGNATURES: [Signature; 9] = [
    signature(Function::Abs, "abs", 1, 1, Type::Number, Type::Number),
    signature(
        Function::Min,
        "min",
        2,
        usize::MAX,
        Type::Number,
        Type::Number,
    ),
    signature(
        Function::Max,
        "max",
        2,
        usize::MAX,
        Type::Number,
        Type::Number,
    ),
    signature(Function::Ln, "ln", 1, 1, Type::Number, Type::Number),
    signature(Function::Lower, "lower", 1, 1, Type::Text, Type::Text),
    signature(Function::Trim, "trim", 1, 1, Type::Text, Type::Text),
    signature(
        Function::Contains,
        "contains",
        2,
        2,
        Type::Text,
        Type::YesNo,
    ),
    signature(Function::Length, "length", 1, 1, Type::Text, Type::Number),
    signature(Function::Empty, "empty", 1, 1, Type::Cell, Type::YesNo),
];

impl Function {
    pub fn named(name: &str) -> Option<Self> {
        SIGNATURES
            .iter()
            .find(|each| each.name == name)
            .map(|each| each.function)
    }
}

/// Every column that the expressions read, once each, in the order written.
pub fn columns_of<'a>(expressions: impl IntoIterator<Item = &'a Expr>) -> Vec<Spanned<Column>> {
    let mut pending: Vec<&Expr> = expressions.into_iter().collect();
    let mut columns = Vec::new();
    while let Some(expr) = pending.pop() {
        match &expr.value {
            ExprKind::Number { .. } | ExprKind::Text(_) | ExprKind::Bool(_) | ExprKind::Date(_) => {
            }
            ExprKind::Column(column) => columns.push(Spanned {
                value: column.clone(),
                span: expr.span,
            }),
            ExprKind::Not(inner) | ExprKind::Negate(inner) => pending.push(inner),
            ExprKind::And(all) | ExprKind::Or(all) | ExprKind::Call(_, all) => pending.extend(all),
            ExprKind::Compare(left, _, right) | ExprKind::Power(left, right) => {
                pending.extend([&**left, right])
            }
            ExprKind::In(item, list) => pending.extend(list.iter().chain([&**item])),
            ExprKind::Arithmetic(first, rest) => {
                pending.extend(rest.iter().map(|(_, next)| next).chain([&**first]))
            }
            ExprKind::If(branches, otherwise) => {
                pending.extend(
                    branches
                        .iter()
                        .flat_map(|(test, then)| [test, then])
                        .chain([&**otherwise]),
                );
            }
        }
    }
    columns.sort_by_key(|column| column.span);
    let mut seen = hashbrown::HashSet::new();
    columns.retain(|column| seen.insert(column.value.clone()));
    columns
}

impl Resolver<'_> {
    /// Checks a block's one `where`.
    pub(super) fn filter(&mut self, filter: &Expr, span: Span, seen: &mut Seen) -> Expr {
        self.once(seen, "where", span);
        self.expect(filter, Type::YesNo);
        filter.clone()
    }

    pub(super) fn expect(&mut self, expr: &Expr, wanted: Type) -> Type {
        let found = self.type_of(expr);
        if found.fits(wanted) {
            return found;
        }
        let spelled = self.spelled(expr.span);
        let help = match (found, wanted, &expr.value) {
            (Type::Text, _, ExprKind::Text(text))
                if wanted == Type::Date || text.parse::<f64>().is_ok() =>
            {
                format!("drop the quotes: {}", quoted(text))
            }
            (Type::Text, _, ExprKind::Text(text)) => {
                format!(
                    "quotes make text; a column with that name is written in backticks: {}",
                    quoted(text)
                )
            }
            (Type::Text, ..) => format!(
                "compare it, as in {}",
                quoted(&format!("{spelled} == \"…\""))
            ),
            (Type::Number, Type::YesNo, _) => {
                format!("compare it, as in {}", quoted(&format!("{spelled} > 0")))
            }
            _ => format!("put a column or {} here", wanted.noun()),
        };
        let message = format!(
            "{} is {}, where {} is needed",
            quoted(&spelled),
            found.noun(),
            wanted.noun()
        );
        self.mismatch(expr.span, message, help)
    }

    fn mismatch(&mut self, span: Span, message: String, help: String) -> Type {
        self.errors
            .push(Diagnostic::new(Rule::TypeMismatch, span, message).help(help));
        Type::Cell
    }

    pub(super) fn type_of(&mut self, expr: &Expr) -> Type {
        match &expr.value {
            ExprKind::Number { .. } => Type::Number,
            ExprKind::Text(_) => Type::Text,
            ExprKind::Bool(_) => Type::YesNo,
            ExprKind::Date(_) => Type::Date,
            ExprKind::Column(_) => Type::Cell,
            ExprKind::Not(inner) => self.expect_all([&**inner], Type::YesNo),
            ExprKind::And(all) | ExprKind::Or(all) => self.expect_all(all, Type::YesNo),
            ExprKind::Negate(inner) => self.expect_all([&**inner], Type::Number),
            ExprKind::Power(base, exponent) => self.expect_all([&**base, exponent], Type::Number),
            ExprKind::Arithmetic(first, rest) => self.expect_all(
                [&**first]
                    .into_iter()
                    .chain(rest.iter().map(|(_, next)| next)),
                Type::Number,
            ),
            ExprKind::Compare(left, comparison, right) => self.comparison(left, *comparison, right),
            ExprKind::In(item, list) => {
                let wanted = comparable(self.type_of(item));
                self.expect_all(list, wanted);
                Type::YesNo
            }
            ExprKind::If(branches, otherwise) => self.conditional(branches, otherwise),
            ExprKind::Call(name, arguments) => self.call(name, arguments),
        }
    }

    fn expect_all<'e>(&mut self, all: impl IntoIterator<Item = &'e Expr>, wanted: Type) -> Type {
        for expr in all {
            self.expect(expr, wanted);
        }
        wanted
    }

    fn comparison(&mut self, left: &Expr, comparison: Comparison, right: &Expr) -> Type {
        let left_type = self.type_of(left);
        let right_type = self.expect(right, comparable(left_type));
        let ordered = !matches!(comparison, Comparison::Equal | Comparison::NotEqual);
        if ordered && [left_type, right_type].contains(&Type::Text) {
            let span = if right_type == Type::Text {
                right.span
            } else {
                left.span
            };
            let message = format!(
                "`{comparison}` orders numbers and dates, but {} is text",
                quoted(&self.spelled(span))
            );
            self.mismatch(
                span,
                message,
                "write numbers and dates without quotes; compare text with `==` or `in […]`".into(),
            );
        }
        Type::YesNo
    }

    fn conditional(&mut self, branches: &[(Expr, Expr)], otherwise: &Expr) -> Type {
        self.expect_all(branches.iter().map(|(test, _)| test), Type::YesNo);
        let mut whole = None;
        for branch in branches.iter().map(|(_, then)| then).chain([otherwise]) {
            let mut found = self.expect(branch, whole.map_or(Type::Cell, comparable));
            if matches!(branch.value, ExprKind::Number { value, .. } if value == 0.0 || value == 1.0)
            {
                found = Type::YesNo;
            }
            whole = Some(match (whole.unwrap_or(found), found) {
                (Type::Cell, Type::YesNo) | (Type::YesNo, Type::Cell) => Type::Cell,
                (Type::Cell | Type::YesNo, other) | (other, _) => other,
            });
        }
        whole.unwrap_or(Type::Cell)
    }

    fn call(&mut self, name: &Name, arguments: &[Expr]) -> Type {
        let called = name.value.as_str();
        if SUMMARIES.contains(&called) {
            let message = format!(
                "`{called}` summarizes many results, so it cannot be part of an expression"
            );
            return self.mismatch(
                name.span,
                message,
                format!("give it a metric of its own: `score NAME = {called}(…)`"),
            );
        }
        let Some(signature) = SIGNATURES.iter().find(|each| each.name == called) else {
            let known = || SIGNATURES.iter().map(|each| each.name);
            let help = match nearest(called, known().chain(SUMMARIES)) {
                Some(near) => format!("did you mean `{near}`?"),
                None => format!(
                    "the functions are {}; a metric is averaged for you",
                    listed(known())
                ),
            };
            let unknown = Diagnostic::new(
                Rule::UnknownName,
                name.span,
                format!("no function is called `{called}`"),
            );
            self.errors.push(unknown.here("not a function").help(help));
            return Type::Cell;
        };
        if !signature.arguments.contains(&arguments.len()) {
            self.wrong_arity(name, *signature.arguments.start(), arguments.len());
        }
        self.expect_all(arguments, signature.takes);
        signature.gives
    }

    pub(super) fn wrong_arity(&mut self, name: &Name, wanted: usize, found: usize) {
        let message = format!(
            "`{}` takes {}, not {found}",
            name.value,
            counted(wanted as u64, "value")
        );
        self.mismatch(
            name.span,
            message,
            format!(
                "write `{}({})`",
                name.value,
                ["a", "b"][..wanted.min(2)].join(", ")
            ),
        );
    }
}

/// What a value of this type can be compared with.
fn comparable(found: Type) -> Type {
    if found == Type::YesNo {
        Type::Number
    } else {
        found
    }
}
