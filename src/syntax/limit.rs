//! The limits on a plan's size and nesting, checked before it is parsed.

use super::scan::{Kind, Token};
use crate::diagnostic::{Diagnostic, Rule, Span};

/// The size of the largest plan.
pub const MAX_PLAN_BYTES: usize = 1 << 20;

/// Brackets may nest this deep, and so may the operators that nest without them.
const MAX_NESTING: usize = 64;

pub fn oversized(text: &str) -> Option<Diagnostic> {
    (text.len() > MAX_PLAN_BYTES).then(|| {
        let message = format!("the plan is larger than {} MiB", MAX_PLAN_BYTES >> 20);
        Diagnostic::new(Rule::LimitExceeded, Span::default(), message)
            .help("check that this file is a plan, or divide it into several")
    })
}

pub fn too_deep(tokens: &[Token]) -> Option<Diagnostic> {
    let mut nesting = Nesting::default();
    let deepest = tokens
        .iter()
        .filter(|token| token.kind != Kind::LineEnd)
        .find(|token| nesting.read(token) > MAX_NESTING)?;
    let message = format!("this expression nests more than {MAX_NESTING} deep");
    let help = "flatten it: runs of `+`, `and`, `or` and `else if` may be of any length";
    Some(Diagnostic::new(Rule::LimitExceeded, deepest.span(), message).help(help))
}

/// Something that is waiting for the end of its operand, in the order in which they end.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Open {
    SignOrPower,
    Not,
    Else,
    If,
    Bracket,
}

#[derive(Default)]
struct Nesting<'a> {
    open: Vec<Open>,
    brackets: usize,
    after_value: bool,
    previous: &'a str,
}

impl<'a> Nesting<'a> {
    /// Takes the next token, and gives the depth after it.
    fn read(&mut self, token: &Token<'a>) -> usize {
        let previous = std::mem::replace(&mut self.previous, token.text);
        let after_value = std::mem::take(&mut self.after_value);
        let is_operator = token.kind == Kind::Symbol || (after_value && token.is_infix());
        if after_value && !is_operator {
            // No expression holds two values in a row.
            self.close(Open::Bracket);
        }
        match token.text {
            "if" if previous == "else" && self.open.last() == Some(&Open::Else) => {
                self.open.pop();
                self.open.push(Open::If);
            }
            "if" if previous != "." => self.open.push(Open::If),
            "not" if previous != "." => self.open.push(Open::Not),
            _ if !is_operator => self.after_value = true,
            "(" | "[" => {
                self.open.push(Open::Bracket);
                self.brackets += 1;
            }
            ")" | "]" => {
                self.close(Open::If);
                self.brackets -= usize::from(self.open.pop().is_some());
                self.after_value = true;
            }
            "^" => self.open.push(Open::SignOrPower),
            "-" if !after_value => self.open.push(Open::SignOrPower),
            "." => {}
            "and" | "or" => self.close(Open::Not),
            "then" => self.close(Open::Else),
            "else" => {
                self.close(Open::Else);
                if let Some(last @ Open::If) = self.open.last_mut() {
                    *last = Open::Else;
                }
            }
            "," => self.close(Open::If),
            ";" | "{" | "}" | "=" => self.close(Open::Bracket),
            _ => self.close(Open::SignOrPower),
        }
        self.brackets.max(self.open.len() - self.brackets)
    }

    fn close(&mut self, up_to: Open) {
        while let Some(closed) = self.open.pop_if(|open| *open <= up_to) {
            self.brackets -= usize::from(closed == Open::Bracket);
        }
    }
}
