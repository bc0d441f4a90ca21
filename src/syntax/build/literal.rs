//! Numbers, dates, durations, strings and columns.

use jiff::{Timestamp, civil, tz::Offset};

use super::{Builder, spanned};
use crate::diagnostic::wording::quoted;
use crate::diagnostic::{self, Diagnostic};
use crate::syntax::grammar::{Node, Rule};
use crate::syntax::spell::{DAY, DURATION_UNITS};
use crate::syntax::tree::{Column, Instant, Number, PathStep, Spanned};

/// Small enough that adding it to any date cannot overflow.
const MAX_DURATION: i64 = 3_650_000 * DAY;

impl Builder<'_> {
    pub(super) fn number(&mut self, node: Node) -> Option<Number> {
        let value = number(node.text()).filter(|value| value.is_finite());
        self.valid(
            node,
            value,
            "is too large a number",
            "write a number below `1e308`",
        )
    }

    pub(super) fn numbers(&mut self, node: Node) -> Option<Vec<Number>> {
        node.all(Rule::number)
            .map(|number| self.number(number))
            .collect()
    }

    /// The number after a keyword that may be absent.
    pub(super) fn number_after(&mut self, node: Node, keyword: Rule) -> Option<Option<Number>> {
        self.optional(node.after(keyword), Self::number)
    }

    pub(super) fn date(&mut self, node: Node) -> Option<Spanned<Instant>> {
        let help = "write a day of the calendar as year-month-day, such as `2026-03-01` or `2026-03-01T12:00:00Z`";
        self.valid(node, instant(node.text()), "is not a valid date", help)
    }

    pub(super) fn duration(&mut self, node: Node) -> Option<Spanned<i64>> {
        let micros = DURATION_UNITS.iter().find_map(|&(suffix, unit)| {
            let micros = number(node.text().strip_suffix(suffix)?)? * unit as f64;
            (micros <= MAX_DURATION as f64).then_some(micros.round() as i64)
        });
        let help = "write a duration below 10,000 years, such as `7d`";
        self.valid(node, micros, "is too long a duration", help)
    }

    pub(super) fn column(&mut self, node: Node) -> Option<Spanned<Column>> {
        let steps = node
            .children()
            .map(|step| match (step.rule()?, step.text()) {
                (Rule::name, key) => Some(PathStep::Key(key.into())),
                (Rule::backticked, key) => Some(PathStep::Key(unquote(key))),
                (_, "*") => Some(PathStep::Every),
                (_, index) => index.parse().ok().map(PathStep::Index),
            });
        let column = steps.collect::<Option<_>>().map(Column);
        let help = "count items from `[0]`, or write `[*]` for all of them";
        self.valid(node, column, "has too large an index", help)
    }

    pub(super) fn first_column(&mut self, node: Node) -> Option<Spanned<Column>> {
        self.column(node.find(Rule::column)?)
    }

    pub(super) fn columns(&mut self, node: Node) -> Option<Vec<Spanned<Column>>> {
        node.all(Rule::column)
            .map(|column| self.column(column))
            .collect()
    }

    fn valid<T>(
        &mut self,
        node: Node,
        value: Option<T>,
        problem: &str,
        help: &str,
    ) -> Option<Spanned<T>> {
        if value.is_none() {
            let message = format!("{} {problem}", quoted(node.text()));
            let finding = Diagnostic::new(diagnostic::Rule::InvalidValue, node.span(), message);
            self.findings.push(finding.help(help));
        }
        Some(spanned(node, value?))
    }
}

/// The text between a pair of quotes or backticks, in which doubled ones stand for one.
pub fn unquote(spelling: &str) -> String {
    let (quote, doubled) = if spelling.starts_with('`') {
        ("`", "``")
    } else {
        ("\"", "\"\"")
    };
    let inside = spelling.get(1..spelling.len().saturating_sub(1));
    inside.unwrap_or_default().replace(doubled, quote)
}

fn number(spelling: &str) -> Option<f64> {
    let digits = spelling.replace('_', "");
    let Some(percent) = digits.strip_suffix('%') else {
        return digits.parse().ok();
    };
    // Dividing by 100 would round twice, and `0.7%` would differ from `0.007`.
    let (mantissa, exponent) = percent.split_once(['e', 'E']).unwrap_or((percent, "0"));
    let exponent = exponent.parse::<i64>().ok()?.saturating_sub(2);
    format!("{mantissa}e{exponent}").parse().ok()
}

/// A time with no offset is in UTC.
fn instant(spelling: &str) -> Option<Instant> {
    let (_, clock) = spelling.split_once('T').unwrap_or_default();
    let timestamp: Timestamp = if clock.contains(['Z', '+', '-']) {
        spelling.parse().ok()?
    } else {
        Offset::UTC
            .to_timestamp(spelling.parse::<civil::DateTime>().ok()?)
            .ok()?
    };
    Some(timestamp.as_microsecond())
}
