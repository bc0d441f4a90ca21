//! Pieces of the tree as a plan spells them, whatever their layout was.

use std::fmt::{self, Display, Formatter};

use jiff::Timestamp;

use super::scan::is_name;
use super::tree::{
    Calendar, Column, Comparison, Expr, ExprKind, Grouping, Instant, Operator, PathStep,
};

const SECOND: i64 = 1_000_000;
pub const DAY: i64 = 86_400 * SECOND;

/// Each suffix and its microseconds, longest first.
pub const DURATION_UNITS: [(char, i64); 4] = [
    ('d', DAY),
    ('h', 3_600 * SECOND),
    ('m', 60 * SECOND),
    ('s', SECOND),
];

/// The text in double quotes.
pub fn string_literal(text: &str) -> String {
    format!("\"{}\"", text.replace('"', "\"\""))
}

/// `2026-03-01`, or `2026-03-01T12:00:00Z` if it is not midnight.
pub fn spell_instant(instant: Instant) -> String {
    let bound = if instant < 0 {
        Timestamp::MIN
    } else {
        Timestamp::MAX
    };
    let spelling = Timestamp::from_microsecond(instant)
        .unwrap_or(bound)
        .to_string();
    spelling.trim_end_matches("T00:00:00Z").into()
}

/// `7d`, `36h`: the duration in the longest unit that divides it.
pub fn spell_duration(micros: i64) -> String {
    match DURATION_UNITS.iter().find(|(_, unit)| micros % unit == 0) {
        Some((suffix, unit)) => format!("{}{suffix}", micros / unit),
        None => format!("{}s", micros as f64 / SECOND as f64),
    }
}

impl Display for Column {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        for (position, step) in self.0.iter().enumerate() {
            match step {
                PathStep::Key(key) => {
                    let reserved =
                        position == 0 && matches!(&**key, "if" | "not" | "true" | "false");
                    let dot = if position == 0 { "" } else { "." };
                    if is_name(key) && !reserved {
                        write!(f, "{dot}{key}")?;
                    } else {
                        write!(f, "{dot}`{}`", key.replace('`', "``"))?;
                    }
                }
                PathStep::Index(index) => write!(f, "[{index}]")?,
                PathStep::Every => f.write_str("[*]")?,
            }
        }
        Ok(())
    }
}

impl Display for Grouping {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let column = &self.column.value;
        match self.calendar {
            None => column.fmt(f),
            Some(Calendar::Day) => write!(f, "day({column})"),
            Some(Calendar::Week) => write!(f, "week({column})"),
            Some(Calendar::Month) => write!(f, "month({column})"),
        }
    }
}

impl Display for Comparison {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Equal => "==",
            Self::NotEqual => "!=",
            Self::Less => "<",
            Self::LessOrEqual => "<=",
            Self::Greater => ">",
            Self::GreaterOrEqual => ">=",
        })
    }
}

impl Display for Operator {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Add => "+",
            Self::Subtract => "-",
            Self::Multiply => "*",
            Self::Divide => "/",
        })
    }
}

/// How tightly an expression holds together, loosest first.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Binding {
    If,
    Or,
    And,
    Not,
    Comparison,
    Sum,
    Product,
    Signed,
    Operand,
}

impl ExprKind {
    fn binding(&self) -> Binding {
        match self {
            Self::If(..) => Binding::If,
            Self::Or(_) => Binding::Or,
            Self::And(_) => Binding::And,
            Self::Not(_) => Binding::Not,
            Self::Compare(..) | Self::In(..) => Binding::Comparison,
            Self::Arithmetic(_, rest) => match rest.first() {
                Some((Operator::Add | Operator::Subtract, _)) => Binding::Sum,
                _ => Binding::Product,
            },
            Self::Negate(_) | Self::Power(..) => Binding::Signed,
            _ => Binding::Operand,
        }
    }
}

impl Display for ExprKind {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Self::Number { digits, .. } if digits.bytes().all(|byte| byte.is_ascii_digit()) => {
                let digits = digits.trim_start_matches('0');
                f.write_str(if digits.is_empty() { "0" } else { digits })
            }
            Self::Number { value, .. } => write!(f, "{value}"),
            Self::Text(text) => f.write_str(&string_literal(text)),
            Self::Bool(value) => write!(f, "{value}"),
            Self::Date(instant) => f.write_str(&spell_instant(*instant)),
            Self::Column(column) => column.fmt(f),
            Self::Not(inner) => write!(f, "not {}", within(inner, Binding::Not)),
            Self::Negate(inner) => write!(f, "-{}", within(inner, Binding::Signed)),
            Self::And(parts) => joined(parts, " and ", Binding::And).fmt(f),
            Self::Or(parts) => joined(parts, " or ", Binding::Or).fmt(f),
            Self::Compare(left, comparison, right) => {
                let (left, right) = (within(left, Binding::Sum), within(right, Binding::Sum));
                write!(f, "{left} {comparison} {right}")
            }
            Self::In(item, list) => {
                let list = joined(list, ", ", Binding::If);
                write!(f, "{} in [{list}]", within(item, Binding::Sum))
            }
            Self::Arithmetic(first, rest) => {
                let tighter = match self.binding() {
                    Binding::Sum => Binding::Product,
                    _ => Binding::Signed,
                };
                within(first, self.binding()).fmt(f)?;
                rest.iter().try_for_each(|(operator, operand)| {
                    write!(f, " {operator} {}", within(operand, tighter))
                })
            }
            Self::Power(base, exponent) => {
                let base = within(base, Binding::Operand);
                write!(f, "{base} ^ {}", within(exponent, Binding::Signed))
            }
            Self::If(branches, otherwise) => {
                for (condition, value) in branches {
                    write!(f, "if {} then {} else ", condition.value, value.value)?;
                }
                otherwise.value.fmt(f)
            }
            Self::Call(function, arguments) => {
                write!(
                    f,
                    "{}({})",
                    function.value,
                    joined(arguments, ", ", Binding::If)
                )
            }
        }
    }
}

/// The expression, in parentheses if it binds more loosely than its place requires.
fn within(expr: &Expr, required: Binding) -> impl Display {
    fmt::from_fn(move |f| {
        if expr.value.binding() < required {
            write!(f, "({})", expr.value)
        } else {
            expr.value.fmt(f)
        }
    })
}

fn joined(parts: &[Expr], separator: &str, required: Binding) -> impl Display {
    fmt::from_fn(move |f| {
        parts.iter().enumerate().try_for_each(|(position, part)| {
            let separator = if position == 0 { "" } else { separator };
            write!(f, "{separator}{}", within(part, required))
        })
    })
}
