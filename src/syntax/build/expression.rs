//! Expressions.

use super::{Builder, first_name, spanned, unquote};
use crate::syntax::grammar::{Node, Rule};
use crate::syntax::tree::{Comparison, Expr, ExprKind, Operator};

impl Builder<'_> {
    pub(super) fn filter(&mut self, node: Node) -> Option<Expr> {
        self.expression(node.after(Rule::WHERE)?)
    }

    pub(super) fn expression(&mut self, mut node: Node) -> Option<Expr> {
        // A level of precedence with no operator is only its operand.
        while !node.is(Rule::column) && node.children().nth(1).is_none() {
            match node.children().next() {
                Some(only) => node = only,
                None => break,
            }
        }
        let kind = match node.rule()? {
            Rule::magnitude => ExprKind::Number {
                value: self.number(node)?.value,
                digits: node.text().replace('_', ""),
            },
            Rule::string => ExprKind::Text(unquote(node.text())),
            Rule::TRUE => ExprKind::Bool(true),
            Rule::FALSE => ExprKind::Bool(false),
            Rule::date => ExprKind::Date(self.date(node)?.value),
            Rule::column => ExprKind::Column(self.column(node)?.value),
            _ => {
                let operands = node.children().filter(|child| is_operand(*child));
                let operands = operands.map(|operand| self.expression(operand));
                combine(node, operands.collect::<Option<_>>()?)?
            }
        };
        Some(spanned(node, kind))
    }
}

fn combine(node: Node, mut operands: Vec<Expr>) -> Option<ExprKind> {
    Some(match node.rule()? {
        Rule::disjunction => ExprKind::Or(operands),
        Rule::conjunction => ExprKind::And(operands),
        Rule::call => ExprKind::Call(first_name(node)?, operands),
        Rule::conditional => {
            let otherwise = Box::new(operands.pop()?);
            let mut parts = operands.into_iter();
            let branches = std::iter::from_fn(|| parts.next().zip(parts.next()));
            ExprKind::If(branches.collect(), otherwise)
        }
        rule => {
            let mut rest = operands.into_iter();
            let first = Box::new(rest.next()?);
            match rule {
                Rule::group => first.value,
                Rule::inversion => ExprKind::Not(first),
                Rule::negation => ExprKind::Negate(first),
                Rule::power => ExprKind::Power(first, Box::new(rest.next()?)),
                Rule::comparison => match node.children().find_map(comparison) {
                    Some(comparison) => {
                        ExprKind::Compare(first, comparison, Box::new(rest.next()?))
                    }
                    None => ExprKind::In(first, rest.collect()),
                },
                _ => ExprKind::Arithmetic(
                    first,
                    node.children().filter_map(operator).zip(rest).collect(),
                ),
            }
        }
    })
}

fn is_operand(node: Node) -> bool {
    node.children().next().is_some()
        || matches!(
            node.rule(),
            Some(Rule::magnitude | Rule::string | Rule::date | Rule::TRUE | Rule::FALSE)
        )
}

pub(super) fn comparison(node: Node) -> Option<Comparison> {
    Some(match node.rule()? {
        Rule::EQUAL => Comparison::Equal,
        Rule::NOT_EQUAL => Comparison::NotEqual,
        Rule::LESS => Comparison::Less,
        Rule::AT_MOST => Comparison::LessOrEqual,
        Rule::GREATER => Comparison::Greater,
        Rule::AT_LEAST => Comparison::GreaterOrEqual,
        _ => return None,
    })
}

fn operator(node: Node) -> Option<Operator> {
    Some(match node.rule()? {
        Rule::PLUS => Operator::Add,
        Rule::MINUS => Operator::Subtract,
        Rule::TIMES => Operator::Multiply,
        Rule::DIVIDE => Operator::Divide,
        _ => return None,
    })
}
