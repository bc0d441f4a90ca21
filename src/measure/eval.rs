//! Evaluates expressions on stored columns.

use super::cells::{Cells, Stored};
use super::value::{Need, Value};
use crate::data::{Cell, Reading, TimeError};
use crate::diagnostic::Span;
use crate::plan::Function;
use crate::syntax::tree::{Column, Comparison, Expr, ExprKind, Operator};
use hashbrown::HashSet;
use std::borrow::Cow;
use std::cmp::Ordering;

/// Where a column's cells are: the first source that has a cell gives it.
#[derive(Clone, Debug, Default)]
pub struct Binding<'a> {
    pub sources: Vec<(Per, &'a Cells)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Per {
    Case,
    Result,
}

/// A case, and one of its results if it has any.
pub struct At<'a> {
    pub case: usize,
    pub result: Option<usize>,
    pub time_format: Option<&'a str>,
    /// Set when two texts were unequal only for their letter case.
    pub differed_in_case: std::cell::Cell<bool>,
}

/// Why an expression has no value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Halt {
    pub span: Span,
    /// `None` where the value is missing rather than wrong.
    pub need: Option<Need>,
}

pub struct Node<'a> {
    span: Span,
    kind: Kind<'a>,
}

enum Kind<'a> {
    Constant(Value<'static>),
    Column(Binding<'a>),
    Not(Box<Node<'a>>),
    Negate(Box<Node<'a>>),
    /// `and` stops at the first false, `or` at the first true.
    Until(bool, Vec<Node<'a>>),
    Compare(Box<[Node<'a>; 2]>, Comparison),
    In(Box<Node<'a>>, Vec<Node<'a>>),
    /// A long list of constants, by identity, with its first item to stand for their type.
    InSet(Box<[Node<'a>; 2]>, HashSet<u64>),
    Arithmetic(Box<Node<'a>>, Vec<(Operator, Node<'a>)>),
    Power(Box<[Node<'a>; 2]>),
    If(Vec<[Node<'a>; 2]>, Box<Node<'a>>),
    Call(Function, Vec<Node<'a>>),
}

const LONG_LIST: usize = 8;

impl<'a> Binding<'a> {
    #[inline]
    pub fn get(&self, case: usize, result: Option<usize>) -> Option<Stored<'a>> {
        self.sources.iter().find_map(|&(per, cells)| {
            let stored = cells.get(if per == Per::Case { case } else { result? })?;
            (cells.holds_words() || !matches!(stored.reading, Reading::NotANumber))
                .then_some(stored)
        })
    }
}

impl<'a> At<'a> {
    pub fn new(case: usize, result: Option<usize>, time_format: Option<&'a str>) -> Self {
        Self {
            case,
            result,
            time_format,
            differed_in_case: false.into(),
        }
    }
}

impl<'a> Node<'a> {
    pub fn compile(expr: &Expr, bind: &impl Fn(&Column) -> Binding<'a>) -> Self {
        let one = |expr: &Expr| Self::compile(expr, bind);
        let many = |all: &[Expr]| all.iter().map(one).collect::<Vec<_>>();
        let kind = match &expr.value {
            ExprKind::Number { value, digits } => {
                Kind::Constant(match Cell::from_text(digits).reading() {
                    long @ Reading::LongInteger(_) => Value::Text(digits.clone().into(), long),
                    _ => Value::Number(*value),
                })
            }
            ExprKind::Text(text) => Kind::Constant(Value::of_text(text.clone().into())),
            ExprKind::Bool(truth) => Kind::Constant(Value::Number(f64::from(*truth))),
            ExprKind::Date(instant) => Kind::Constant(Value::Date(*instant)),
            ExprKind::Column(column) => Kind::Column(bind(column)),
            ExprKind::Not(inner) => Kind::Not(Box::new(one(inner))),
            ExprKind::Negate(inner) => Kind::Negate(Box::new(one(inner))),
            ExprKind::And(all) => Kind::Until(false, many(all)),
            ExprKind::Or(all) => Kind::Until(true, many(all)),
            ExprKind::Compare(left, comparison, right) => {
                Kind::Compare(Box::new([one(left), one(right)]), *comparison)
            }
            ExprKind::In(item, list) => {
                let nodes = many(list);
                match nodes
                    .iter()
                    .map(Self::constant_identity)
                    .collect::<Option<HashSet<_>>>()
                {
                    Some(set) if list.len() > LONG_LIST => {
                        Kind::InSet(Box::new([one(item), one(&list[0])]), set)
                    }
                    _ => Kind::In(Box::new(one(item)), nodes),
                }
            }
            ExprKind::Arithmetic(first, rest) => Kind::Arithmetic(
                Box::new(one(first)),
                rest.iter()
                    .map(|(operator, next)| (*operator, one(next)))
                    .collect(),
            ),
            ExprKind::Power(base, exponent) => Kind::Power(Box::new([one(base), one(exponent)])),
            ExprKind::If(branches, otherwise) => Kind::If(
                branches
                    .iter()
                    .map(|(test, then)| [one(test), one(then)])
                    .collect(),
                Box::new(one(otherwise)),
            ),
            ExprKind::Call(name, arguments) => match Function::named(&name.value) {
                Some(function) => Kind::Call(function, many(arguments)),
                None => Kind::Column(Binding::default()),
            },
        };
        Self {
            span: expr.span,
            kind,
        }
    }

    fn constant_identity(&self) -> Option<u64> {
        match &self.kind {
            Kind::Constant(value) if !matches!(value, Value::Date(_)) => Some(value.identity()),
            _ => None,
        }
    }

    pub fn span(&self) -> Span {
        self.span
    }

    pub fn value(&self, at: &At<'_>) -> Result<Value<'_>, Halt> {
        Ok(match &self.kind {
            Kind::Constant(Value::Text(text, reading)) => {
                Value::Text(Cow::Borrowed(text), *reading)
            }
            Kind::Constant(value) => value.clone(),
            Kind::Column(binding) => {
                let stored = binding.get(at.case, at.result).ok_or(self.halt(None))?;
                Value::Text(Cow::Borrowed(stored.text), stored.reading)
            }
            Kind::If(branches, otherwise) => {
                return Self::branch(branches, otherwise, at)?.value(at);
            }
            Kind::Call(Function::Lower, arguments) => {
                Value::of_text(arguments[0].value(at)?.text().to_lowercase().into())
            }
            Kind::Call(Function::Trim, arguments) => {
                Value::of_text(arguments[0].value(at)?.text().trim().to_owned().into())
            }
            _ => Value::Number(self.number(at)?),
        })
    }

    pub fn truth(&self, at: &At<'_>) -> Result<bool, Halt> {
        match self.number(at) {
            Ok(number) if number == 0.0 || number == 1.0 => Ok(number == 1.0),
            Ok(_) => Err(self.halt(Some(Need::YesNo))),
            Err(halt) if halt == self.halt(Some(Need::Number)) => Err(self.halt(Some(Need::YesNo))),
            Err(halt) => Err(halt),
        }
    }

    pub fn number(&self, at: &At<'_>) -> Result<f64, Halt> {
        let number = match &self.kind {
            Kind::Not(inner) => f64::from(!inner.truth(at)?),
            Kind::Negate(inner) => -inner.number(at)?,
            Kind::Until(stop, all) => {
                f64::from(any(all, |each| Ok(each.truth(at)? == *stop))? == *stop)
            }
            Kind::Compare(sides, comparison) => {
                f64::from(compare(&sides[0], *comparison, &sides[1], at)?)
            }
            Kind::In(item, list) => f64::from(any(list, |each| {
                compare(item, Comparison::Equal, each, at)
            })?),
            Kind::InSet(nodes, set) => f64::from(
                set.contains(&nodes[0].value(at)?.identity())
                    || compare(&nodes[0], Comparison::Equal, &nodes[1], at)?,
            ),
            Kind::Arithmetic(first, rest) => {
                rest.iter()
                    .try_fold(first.number(at)?, |left, (operator, next)| {
                        let right = next.number(at)?;
                        Ok(match operator {
                            Operator::Add => left + right,
                            Operator::Subtract => left - right,
                            Operator::Multiply => left * right,
                            Operator::Divide => left / right,
                        })
                    })?
            }
            Kind::Power(sides) => sides[0].number(at)?.powf(sides[1].number(at)?),
            Kind::If(branches, otherwise) => Self::branch(branches, otherwise, at)?.number(at)?,
            Kind::Call(function, arguments) => self.call(*function, arguments, at)?,
            Kind::Constant(_) | Kind::Column(_) => self.as_number(&self.value(at)?)?,
        };
        if number.is_nan() {
            Err(self.halt(None))
        } else {
            Ok(number)
        }
    }

    fn call(&self, function: Function, arguments: &[Self], at: &At<'_>) -> Result<f64, Halt> {
        let first = &arguments[0];
        let fold = |pick: fn(f64, f64) -> f64| {
            arguments[1..]
                .iter()
                .try_fold(first.number(at)?, |best, next| {
                    Ok(pick(best, next.number(at)?))
                })
        };
        Ok(match function {
            Function::Abs => first.number(at)?.abs(),
            Function::Ln => first.number(at)?.ln(),
            Function::Min => fold(f64::min)?,
            Function::Max => fold(f64::max)?,
            Function::Contains => f64::from(
                first
                    .value(at)?
                    .text()
                    .contains(&*arguments[1].value(at)?.text()),
            ),
            Function::Length => first.value(at)?.text().chars().count() as f64,
            Function::Empty => match first.value(at) {
                Ok(value) => f64::from(value.text().is_empty() || is_nan(&value)),
                Err(Halt { need: None, .. }) => 1.0,
                Err(halt) => return Err(halt),
            },
            Function::Lower | Function::Trim => self.as_number(&self.value(at)?)?,
        })
    }

    fn branch<'n>(
        branches: &'n [[Self; 2]],
        otherwise: &'n Self,
        at: &At<'_>,
    ) -> Result<&'n Self, Halt> {
        for [test, then] in branches {
            if test.truth(at)? {
                return Ok(then);
            }
        }
        Ok(otherwise)
    }

    fn halt(&self, need: Option<Need>) -> Halt {
        Halt {
            span: self.span,
            need,
        }
    }

    fn as_number(&self, value: &Value<'_>) -> Result<f64, Halt> {
        match value {
            Value::Number(number)
            | Value::Text(_, Reading::Number(number) | Reading::LongInteger(number)) => Ok(*number),
            Value::Text(_, Reading::Missing | Reading::NotANumber) => Err(self.halt(None)),
            Value::Text(_, Reading::Ambiguous) => Err(self.halt(Some(Need::PlainNumber))),
            Value::Text(_, Reading::Text) | Value::Date(_) => Err(self.halt(Some(Need::Number))),
        }
    }

    fn as_instant(&self, value: &Value<'_>, at: &At<'_>) -> Result<i64, Halt> {
        if let Value::Date(instant) = value {
            return Ok(*instant);
        }
        match Cell::from_text(&value.text()).time(at.time_format) {
            Ok(time) => time.instant().ok_or(self.halt(Some(Need::Calendar))),
            Err(TimeError::Empty) => Err(self.halt(None)),
            Err(TimeError::Ambiguous) => Err(self.halt(Some(Need::PlainTime))),
            Err(TimeError::Unreadable) => Err(self.halt(Some(Need::Time))),
        }
    }
}

fn any<'a>(
    all: &[Node<'a>],
    holds: impl Fn(&Node<'a>) -> Result<bool, Halt>,
) -> Result<bool, Halt> {
    all.iter()
        .map(holds)
        .find(|outcome| *outcome != Ok(false))
        .unwrap_or(Ok(false))
}

fn is_nan(value: &Value<'_>) -> bool {
    matches!(value, Value::Text(text, Reading::NotANumber) if text.eq_ignore_ascii_case("nan"))
}

fn compare(
    left: &Node<'_>,
    comparison: Comparison,
    right: &Node<'_>,
    at: &At<'_>,
) -> Result<bool, Halt> {
    use Reading::{LongInteger, NotANumber, Number};
    let (a, b) = (left.value(at)?, right.value(at)?);
    let for_equality = matches!(comparison, Comparison::Equal | Comparison::NotEqual);
    let numbers = || {
        Ok(left
            .as_number(&a)?
            .partial_cmp(&right.as_number(&b)?)
            .unwrap_or(Ordering::Equal))
    };
    let instants = || Ok(left.as_instant(&a, at)?.cmp(&right.as_instant(&b, at)?));
    let order = match (&a, &b) {
        (Value::Date(_), _) | (_, Value::Date(_)) => instants()?,
        (
            Value::Text(_, LongInteger(_)),
            Value::Text(_, LongInteger(_) | Number(_)) | Value::Number(_),
        )
        | (Value::Text(_, Number(_)) | Value::Number(_), Value::Text(_, LongInteger(_))) => {
            numbers()?.then_with(|| long_order(&a, &b))
        }
        (Value::Text(_, Number(_) | NotANumber), Value::Text(_, Number(_)))
        | (Value::Text(_, Number(_)), Value::Text(_, NotANumber)) => numbers()?,
        // Two gaps in the data are not a match.
        _ if is_nan(&a) && is_nan(&b) => numbers()?,
        (Value::Text(_, Reading::Ambiguous), Value::Text(_, Number(_)))
        | (Value::Text(_, Number(_)), Value::Text(_, Reading::Ambiguous)) => numbers()?,
        (Value::Text(first, _), Value::Text(second, _)) if for_equality => {
            let equal = first == second;
            if !equal && same_but_for_case(first, second) {
                at.differed_in_case.set(true);
            }
            return Ok(equal == (comparison == Comparison::Equal));
        }
        (Value::Text(_, Reading::Text), Value::Text(_, Reading::Text)) => {
            instants().or_else(|_: Halt| numbers())?
        }
        _ => numbers()?,
    };
    Ok(match comparison {
        Comparison::Equal => order.is_eq(),
        Comparison::NotEqual => order.is_ne(),
        Comparison::Less => order.is_lt(),
        Comparison::LessOrEqual => order.is_le(),
        Comparison::Greater => order.is_gt(),
        Comparison::GreaterOrEqual => order.is_ge(),
    })
}

/// Orders two integers that round to the same float, by their digits.
fn long_order(a: &Value<'_>, b: &Value<'_>) -> Ordering {
    let digits = |value: &Value<'_>| match value {
        Value::Number(number) | Value::Text(_, Reading::Number(number)) => {
            format!("{:.0}", number.abs())
        }
        _ => Cell::from_text(&value.text())
            .key_text()
            .trim_start_matches(['+', '-', '0'])
            .to_owned(),
    };
    let (first, second) = (digits(a), digits(b));
    let magnitude = (first.len(), first).cmp(&(second.len(), second));
    if a.text().starts_with('-') {
        magnitude.reverse()
    } else {
        magnitude
    }
}

fn same_but_for_case(a: &str, b: &str) -> bool {
    if a.is_ascii() && b.is_ascii() {
        return a.eq_ignore_ascii_case(b);
    }
    a.chars()
        .flat_map(char::to_lowercase)
        .eq(b.chars().flat_map(char::to_lowercase))
}
